/* The one rule for which threads count: the working threads. Minima, means and deviations over
 * threads, the summary and the advice all use it. docs/reference/reports.md states it for users.
 *
 * Each thread has a role, which follows from where it spends its time. The role says how much CPU
 * time the thread needs, compared with the busiest thread of the scope in question. */
#pragma once

#include "analyzer/query/selection/filter.h"
#include "h5schema/experiment.h"

#include <math.h>

enum thread_role {
    ROLE_ORDINARY,
    ROLE_RANK_MAIN,     /* the main thread of a rank */
    ROLE_OPENMP_WORKER, /* it runs, or waits in OpenMP, for a good part of its life */
    ROLE_LAUNCHER,      /* it mostly sleeps, in a process that serves no rank */
    ROLE_MPI_PROGRESS,  /* MPI started it within a rank, and it runs none of the program's code */
};

/* A thread's figures within the time window. A window has NAN for blocked and preempted time. */
struct selected_thread {
    uint32_t thread, process;
    uint32_t rows; /* how many counts and ticks there are to read; a window needs no counts */
    uint32_t size; /* how many threads the row stands for: they ran one after another */
    double cpu_ns, system_ns, blocked_ns, preempted_ns, samples;
    double unsampled_ns;        /* the part of cpu_ns under [unsampled] */
    double elapsed_ns;          /* running or not */
    const struct share *shares; /* its time in each category */
    uint32_t share_count;
    enum thread_role role;

    /* It sleeps for most of its life while others compute, as a wrapper script does, or a main
     * thread that only joins its workers. Its sleep delays nobody, and it needs no CPU of its own.
     * A helper may still use enough CPU time to be a working thread. */
    bool is_helper;
};

/* Turns the thread's CPU time into elapsed time, by spreading its waits for a CPU evenly. */
static inline double selected_thread_stretch(const struct selected_thread *thread)
{
    return 1 + fmax(thread->preempted_ns, 0) / MAX(thread->cpu_ns, 1);
}

/* All zero if the thread spent no time in that category. */
struct share thread_share(const struct selected_thread *thread, enum category category);

/* Sets the thread's `role` and `is_helper` from its figures and shares. */
void thread_assign_role(struct selected_thread *selected, const struct experiment *experiment);

/* Call for the threads of each process, once they all have their roles. A rank's main thread is no
 * helper when there are no others to do the rank's work. */
void process_settle_roles(struct selected_thread *threads, uint32_t count);

/* What the threads of one scope are measured against. */
struct working_threshold {
    double busiest_ns;
    bool is_only_thread;
    bool counts_brief_threads; /* threads too small to count alone add up to much time */
};

/* Sets the threshold for the threads of one scope, and returns how many of them are working. A row
 * counts as all the threads that it stands for. */
uint32_t working_threads_count(const struct selected_thread *threads, uint32_t count,
                               struct working_threshold *threshold);

bool thread_is_working(const struct selected_thread *thread,
                       const struct working_threshold *threshold);

/* The working ones of some threads. */
struct working_set {
    uint32_t first_thread; /* of the experiment, or NO_ROW */
    uint32_t count;
    double cpu_ns;
};

struct working_set working_threads_of(const struct selected_thread *threads, uint32_t count,
                                      const struct working_threshold *threshold);
