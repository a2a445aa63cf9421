/* The curves of memory, I/O, the network and GPUs under the timeline. */
#pragma once

#include "analyzer/views/html/page_run.h"

json_t *resources_describe(const struct page_run *run, struct error *error);
