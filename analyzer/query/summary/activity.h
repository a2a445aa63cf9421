/* What each thread did from its start to its end. */
#pragma once

#include "analyzer/query/times/breakdown.h"

enum activity_kind {
    ACTIVITY_COMPUTE,
    ACTIVITY_MPI, /* MPI, OpenMP and I/O include time asleep there */
    ACTIVITY_OPENMP,
    ACTIVITY_IO,
    ACTIVITY_SYSTEM,  /* with the time in the kernel beneath computing code */
    ACTIVITY_BLOCKED, /* asleep anywhere else */
    ACTIVITY_UNSAMPLED,
    ACTIVITY_COUNT,
};

struct activity {
    double time_ns[ACTIVITY_COUNT];   /* each with its part of the wait for a CPU */
    double elapsed_ns;                /* their sum */
    double kernel_ns[ACTIVITY_COUNT]; /* the part of each that runs in the kernel */
    double unplaced_ns;               /* [system], [unsampled] and sleep at unknown places */
    double preempted_ns;
    double useful_ns;       /* certainly outside MPI, OpenMP and the threads library */
    double doubtful_ns;     /* unplaced_ns, if it could be a wait in a runtime */
    double work_ns;         /* useful_ns without the wait for a CPU */
    double doubtful_mpi_ns; /* doubtful_ns, if the thread may call MPI */

    double mpi_sleep_ns; /* the part of its time in MPI asleep */
    double own_sleep_ns; /* the part of useful_ns asleep, as in I/O */

    bool is_working, is_helper; /* see working_threads.h; a helper's times leave out its sleep */
};

/* Whether the thread is one of those that the work is shared among, each on a CPU of its own. */
static inline bool activity_needs_cpu(const struct activity *activity)
{
    return activity->is_working && !activity->is_helper;
}

/* A struct activity for each of selection->threads. */
GArray *activity_by_thread(const struct selection *selection);

/* The sum of the working threads. Sets `*cpus_needed` to how many of them need a CPU. */
struct activity activity_total(const GArray *by_thread, uint32_t *cpus_needed);

/* The kind of activity that time in a category is. */
enum activity_kind activity_kind_of(enum category category, bool is_asleep);

/* Time in the kernel stays with MPI, OpenMP and I/O. Beneath any other code it is System. */
static inline enum activity_kind activity_in_kernel(enum activity_kind kind)
{
    return kind == ACTIVITY_COMPUTE ? ACTIVITY_SYSTEM : kind;
}

/* As a heading ("I/O"), and as a key in JSON ("io"). */
const char *activity_name(enum activity_kind kind);
const char *activity_key(enum activity_kind kind);
