/* The time between a job's pieces of work, in which only helpers are alive and they all sleep. A
 * script that sleeps between the programs that it runs leaves such gaps. They are in no working
 * thread's time. */
#pragma once

#include "analyzer/query/selection/selection.h"

/* All zero in a time window. */
struct gaps {
    double span_ns; /* from the first start to the last end of a thread that is no helper */

    /* A row of threads that ran one after another does not tell when each did, so this is a range.
     */
    double least_ns, most_ns;

    /* The helper whose sleep fits the gaps most closely, or NULL. */
    const struct selected_thread *sleeper;
};

struct gaps gaps_find(const struct selection *selection);
