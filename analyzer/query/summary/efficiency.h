/* Load balance and parallel efficiency as POP defines them, from the time outside the runtimes. */
#pragma once

#include "analyzer/query/summary/activity.h"

/* Unattributed system time and unplaced sleep may be the program's work or a wait in a runtime.
 * Each estimate makes one assumption about that time. */
enum estimate {
    ESTIMATE_AS_WAIT,     /* it is a wait in MPI or OpenMP */
    ESTIMATE_AS_WORK,     /* it is the program's own work */
    ESTIMATE_UNDISTURBED, /* it is a wait, and preemption is left out */
    ESTIMATE_COUNT,
};

/* `parallel` is the product of the other four. */
enum factor {
    FACTOR_PARALLEL,
    FACTOR_RANK_BALANCE,
    FACTOR_COMMUNICATION,
    FACTOR_THREAD_BALANCE,
    FACTOR_THREAD_SYNCHRONISATION,
    FACTOR_COUNT,
};

struct pct_range {
    double low, high;
};

/* Means are over the ranks. */
struct loads {
    double runtime_ns;          /* of the longest rank, without MPI_Init and MPI_Finalize */
    double slowest_ns, mean_ns; /* a rank's time outside MPI */
    double busiest_thread_ns;   /* the mean useful time of each rank's busiest thread */
    double mean_thread_ns;      /* likewise of each rank's average thread */
};

struct rank_load {
    struct scope scope; /* its process */
    uint32_t rank, node;
    uint32_t concurrency;               /* how many threads it runs side by side */
    uint32_t busiest_thread;            /* within selection->threads */
    struct loads loads[ESTIMATE_COUNT]; /* as if it were the only rank */
};

struct efficiency {
    /* False when there is nothing parallel to judge; the other members are then not meaningful. */
    bool is_known;
    uint32_t launch, launches; /* of several mpirun lines, the one with most CPU time is judged */
    uint32_t ranks, nodes, threads;
    bool has_threads, uses_mpi, uses_openmp;
    double startup_ns;           /* a rank's mean time in MPI_Init and MPI_Finalize */
    double most_preempted_share; /* of any of its threads' time, from 0 to 1 */
    struct loads loads[ESTIMATE_COUNT];

    struct rank_load slowest, fastest; /* by time outside MPI */
    struct rank_load most_uneven;      /* by the difference between its threads */
    uint32_t slowest_node;
    double slowest_node_ns; /* the mean time outside MPI of that node's ranks */
};

/* `scope` is a process. */
struct rank_load efficiency_rank_load(const struct selection *selection, const GArray *activities,
                                      const struct scope *scope);

/* `startup_ns` is the sum over all selected ranks. */
struct efficiency efficiency_compute(const struct selection *selection, const GArray *activities,
                                     double startup_ns);

/* The value of a factor, and the share of the runtime that is lost to it. The loss of
 * FACTOR_PARALLEL is the sum of the other four. */
double loads_factor_pct(const struct loads *loads, enum factor factor);
double loads_loss_pct(const struct loads *loads, enum factor factor);

/* In percent, over the first two estimates. */
struct pct_range efficiency_factor(const struct efficiency *efficiency, enum factor factor);
struct pct_range efficiency_loss(const struct efficiency *efficiency, enum factor factor);

/* While one thread waits for a CPU, all others wait for it in MPI or OpenMP. Takes that part out of
 * a loss to the runtime, and returns the rest as a percentage of the time without preemption. */
double efficiency_without_preemption(const struct efficiency *efficiency, double loss_pct);

/* Whether the factor applies to the run: rank balance needs several ranks, for example. */
bool efficiency_has_factor(const struct efficiency *efficiency, enum factor factor);

/* What is lost to it in words ("rank imbalance"), and its key in JSON ("rank_balance_pct"). */
const char *factor_loss_name(enum factor factor);
const char *factor_key(enum factor factor);
