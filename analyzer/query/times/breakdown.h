/* Where all of a thread's time went: by category as categories.h assigns it, and running, in the
 * kernel, asleep or waiting for a CPU. */
#pragma once

#include "analyzer/query/selection/selection.h"

struct category_time {
    double time_ns;    /* CPU time; over all categories it adds up to cpu_ns */
    double system_ns;  /* the part of it in the kernel */
    double blocked_ns; /* asleep there; over all categories at most the breakdown's blocked_ns */
};

/* Within a time window, every figure that needs time off the CPU is NAN. */
struct breakdown {
    struct category_time categories[CATEGORY_COUNT];
    double cpu_ns, system_ns;
    double unattributed_ns; /* [system]: kernel time with no known caller, within CATEGORY_SYSTEM */
    double unsampled_ns;    /* [unsampled], within CATEGORY_OTHERS */
    double maybe_mpi_ns;    /* the part of those two which could be MPI's */
    double blocked_ns, preempted_ns;

    double elapsed_ns;       /* CPU, blocked and preempted time */
    double mpi_wait_ns;      /* the part of it in MPI: spinning, asleep or preempted */
    double omp_wait_ns;      /* likewise in the OpenMP runtime */
    double maybe_waiting_ns; /* time that may also be a runtime's: [system], [unsampled] and
                                unplaced sleep */
};

/* The factor that adds a thread's waits for a CPU to its CPU time. A thread can be preempted
 * anywhere, so the waits are spread evenly over all that it runs. */
static inline double breakdown_stretch(const struct breakdown *breakdown)
{
    return 1 + breakdown->preempted_ns / MAX(breakdown->cpu_ns, 1);
}

/* The CPU time of which no sample shows the code: [system] and [unsampled]. */
static inline double breakdown_unplaced_cpu_ns(const struct breakdown *breakdown)
{
    return breakdown->unattributed_ns + breakdown->unsampled_ns;
}

struct breakdown breakdown_of_thread(const struct selection *selection,
                                     const struct selected_thread *thread);

/* Adds up a scope. CPU time is that of all its threads. Figures that include time off the CPU are
 * of its working threads only, because idle threads that sleep all run long would dominate them. */
struct breakdown breakdown_of_scope(const struct selection *selection, const struct scope *scope);

/* Percentages of a breakdown's elapsed time. */
struct elapsed_shares {
    double blocked_pct, preempted_pct;
    double mpi_wait_pct, omp_wait_pct;
    double waiting_pct;     /* in either runtime */
    double waiting_max_pct; /* with the time that could be theirs */
};

struct elapsed_shares breakdown_elapsed_shares(const struct breakdown *breakdown);

/* MPI's share of the CPU time: what the samples prove, and that plus what could be MPI's. */
void breakdown_mpi_pct_range(const struct breakdown *breakdown, double range[2]);
