/* Everything that `lprof-h5 summary` knows, as data. Texts belong to it or to the experiment. */
#pragma once

#include "analyzer/query/rankings/ranking.h"
#include "analyzer/query/summary/code.h"
#include "analyzer/query/summary/efficiency.h"
#include "analyzer/query/summary/gaps.h"
#include "analyzer/query/summary/placement.h"
#include "analyzer/query/summary/work.h"
#include "analyzer/query/times/overview.h"

struct mpi_call {
    const char *name;
    double time_s, blocked_s; /* CPU time, and time asleep */
    bool is_startup;          /* MPI_Init or MPI_Finalize */
    double pct;               /* of the working threads' time, as in activity_pct */
};

struct summary {
    const struct selection *selection;
    struct overview overview;

    GArray *activities;                  /* a struct activity for each selected thread */
    uint32_t cpus_needed;                /* how many of the working threads are no helpers */
    struct activity activity;            /* the sum of the working threads */
    double activity_pct[ACTIVITY_COUNT]; /* of its elapsed time */
    double most_pct[ACTIVITY_COUNT];     /* for MPI and I/O, with the time that could be theirs */
    double kernel_pct[ACTIVITY_COUNT];   /* the part of activity_pct in the kernel */
    struct gaps gaps;
    GArray *mpi_calls; /* of struct mpi_call, the longest first */

    struct efficiency efficiency;
    struct excess rank_excess;   /* of efficiency.slowest */
    struct excess thread_excess; /* of the busiest thread of efficiency.most_uneven */
    struct placement placement;

    struct ranking *functions, *loops; /* cluster-wide, already computed */
    struct function_work *work;
    struct code_figures code;

    GHashTable *parts; /* private to summary_part */
};

/* The selection must outlive it, and hide no functions. */
struct summary *summary_create(const struct selection *selection, struct error *error);
void summary_destroy(struct summary *summary);

/* Figures that only some topics and advice need, computed when first asked for. */
struct summary_part {
    void *(*compute)(const struct summary *summary); /* may return NULL */
    void (*destroy)(void *figures);
};

/* The result belongs to the summary. */
const void *summary_part(const struct summary *summary, const struct summary_part *part);
