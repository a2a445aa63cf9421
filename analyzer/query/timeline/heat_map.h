/* What each rank or thread did in each interval of the run, from its time-stamped samples. */
#pragma once

#include "analyzer/query/timeline/scope_loads.h"

/* Samples show the activities up to System: a thread that sleeps gives none. */
#define HEAT_ACTIVITY_COUNT (ACTIVITY_SYSTEM + 1)

struct heat_cell {
    double pct[HEAT_ACTIVITY_COUNT]; /* of the CPU time that the row's threads could have had */
    uint32_t top_function;           /* the one with most time, or NO_ROW without samples */
    unsigned ties;                   /* how many others have as much, within half a tick */
};

struct heat_map {
    double start_ns, column_ns;
    unsigned columns;
    struct heat_cell *cells; /* row after row */
};

/* Has a row for each struct scope_load in `rows`. Its columns cover the time that was sampled and
 * lies in the selection's window. There are at most `most_columns` of them, and at least one. */
struct heat_map *heat_map_create(const struct summary *summary, const GArray *rows,
                                 unsigned most_columns, struct error *error);
void heat_map_destroy(struct heat_map *map);
