/* What the threads that start regions show of one process's forks: for how long each lasted, what
 * ran in it, and when. From that follows which fork a worker served. */
#pragma once

#include "analyzer/merge/openmp/joined_chains.h"

struct fork {
    uint32_t context; /* a joined one; NO_ROW stands for the time outside all regions */
    uint32_t level;   /* 1 for a region that is not nested */
    double elapsed_ns;
    double wait_ns;    /* the part in the runtime */
    double work_ns;    /* the starter's time outside the runtime, without its waits for a CPU */
    double served_ns;  /* room for a sum over one worker's time */
    bool is_estimated; /* some of the workers' time was given to it by an estimate */
    uint64_t draws;    /* of the divisions in which it is the first candidate */

    /* Private. */
    uint32_t call;             /* the sampled context that it was made from */
    const struct fork *served; /* and the fork that its thread served then, or NULL */
    GArray *moments;
    guint passed_moments; /* at the time that was last asked about */
    double repeats, chance_repeats;
    double path_share; /* of its work, while one path is looked at; otherwise 0 */
};

/* A fork, and how likely it is beside others. */
struct fork_weight {
    struct fork *fork;
    double weight;
};

/* These take an array of struct fork_weight, in which each fork occurs at most once. A new fork is
 * left out unless its weight is positive. */
GArray *fork_weights_create(void);
void fork_weights_append(GArray *weights, struct fork *fork, double weight);
void fork_weights_add(GArray *weights, struct fork *fork, double weight);
double fork_weights_find(const GArray *weights, const struct fork *fork);
double fork_weights_sum(const GArray *weights);

/* The forks that a worker may serve beneath one entry. */
struct candidates {
    GArray *weights; /* by their lengths */
    bool are_slow;   /* they last long enough for the ticks to show which one runs at a moment */
};

/* Sets `are_slow` from the weights. */
void candidates_judge_pace(struct candidates *candidates);

struct forks;

/* The arguments must outlive the result, which serves one process after another. */
struct forks *forks_create(const struct experiment *experiment,
                           const struct sampled_chains *sampled, struct joined_chains *joined);
void forks_destroy(struct forks *forks);

/* Hands the process's forks_list to the caller, and starts on the next process. */
GPtrArray *forks_finish_process(struct forks *forks);

/* Gives the forks of such a list their contexts in other joined chains. */
void forks_move(GPtrArray *list, struct joined_chains *joined);

/* Of struct fork. The first is the time outside all regions; its `wait_ns` is the time in the
 * runtime with truncated chains. */
const GPtrArray *forks_list(const struct forks *forks);

/* Adds a thread's time to the forks that it has made itself. `served` is the fork that its
 * chain is joined to, or NULL. */
void forks_add_time(struct forks *forks, uint32_t context, const struct fork *served,
                    double time_ns, double wall_ns);

/* Adds the ticks of a thread that is no worker. */
void forks_add_ticks(struct forks *forks, const struct thread *thread, const struct tick *ticks);

/* The forks that a worker may serve beneath an entry. Valid until more time is added. */
const struct candidates *forks_find(struct forks *forks, uint32_t entry);

/* Weighs a copy of those anew by what the worker does in a sampled context, and drops any that its
 * calls rule out. `work_ns` is all of its work beneath entries of the same function. */
void forks_weigh(const struct forks *forks, uint32_t context, double work_ns, GArray *weights);

/* Whether the ticks on both sides of the moment lie in the fork. With `must_wait`, its starter must
 * also be waiting then. */
bool fork_spans(struct fork *fork, uint32_t time_ms, bool must_wait);

/* The time to the fork's nearest tick, in units of the time between ticks. */
double fork_distance(struct fork *fork, uint32_t time_ms);
