/* Instructions as text, in AT&T syntax on x86-64, with the names of callees. */
#pragma once

#include "binary/listing.h"
#include "common/error.h"

struct assembly_writer;

/* `listing` must outlive the writer. Fails if Capstone is not installed. */
struct assembly_writer *assembly_writer_create(const struct listing *listing, struct error *error);
void assembly_writer_destroy(struct assembly_writer *writer);

/* Valid until the next call. */
const char *assembly_text(struct assembly_writer *writer, uint32_t index);
