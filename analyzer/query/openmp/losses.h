/* The time that a run loses to OpenMP's imbalance, locks and serial code, for the summary. */
#pragma once

#include "analyzer/query/openmp/regions.h"
#include "analyzer/query/summary/summary.h"

/* Seconds are of run time, in the mean process. */
struct openmp_loss {
    double most_s, least_s;          /* what mending it could save */
    const struct region_row *region; /* where most of it is; NULL without any loss */
};

struct openmp_losses {
    struct regions *regions; /* computed for the whole selection */

    /* The run time, less what other jobs' use of the CPUs may have added. */
    double runtime_s;
    struct openmp_loss imbalance, locks, serial;

    /* The threads sleep so briefly and often that a phase's share may be off by half. */
    bool has_brief_sleeps;

    double serial_work_s;     /* CPU time outside regions, MPI and I/O */
    uint32_t serial_function; /* where most of that is */
    double serial_function_s;

    /* Of the workers' samples in regions, those whose caller is an estimate or unknown. */
    double estimated_pct, unlinked_pct;
};

/* NULL when no region was sampled. The result belongs to the summary. */
const struct openmp_losses *openmp_losses_of(const struct summary *summary);

extern const struct team_sum serial_code_sum;
