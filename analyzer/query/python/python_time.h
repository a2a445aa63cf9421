/* Where the time of a Python program goes. Percentages are of all CPU time. */
#pragma once

#include "analyzer/query/summary/summary.h"

struct python_line {
    const struct location *location; /* NULL if there is none */
    double pct;                      /* with the native code that it calls */
};

struct python_time {
    double interpreted_pct;
    double native_pct; /* beneath Python frames */
    double unread_pct; /* in chains that lack some of their Python frames */

    /* Running and asleep, summed over threads; NAN within a time window, where sleep is unknown. */
    double lock_wait_s, import_s;

    /* The lines outside imports on which the interpreter takes a good part of the time. Such a line
     * may call native code, but only for moments. */
    double bound_pct;
    struct python_line hottest_bound;
    struct python_line hottest_caller; /* the user's line with most of that time in and under it */
};

/* NULL when no Python code was seen. */
const struct python_time *python_time_of(const struct summary *summary);
