/* How long each function or loop takes with all that it calls, and with its waits. */
#pragma once

#include "analyzer/query/selection/selection.h"

/* For each function and then for each loop: the elapsed seconds of the working thread that spends
 * longest beneath it. No stored sum tells this, so all counts are read. To be freed. */
double *inclusive_times_slowest(const struct selection *selection, struct error *error);
