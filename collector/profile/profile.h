/* Counts samples by thread and calling context, in the spool's own tables. */
#pragma once

#include "collector/unwind/unwind.h"
#include "spool/task.h"

struct profile {
    struct spool_task *spool;
    GHashTable *context_rows, *count_rows;
    uint32_t marker_module;
    uint32_t tick_cap;     /* for each thread */
    uint32_t shared_ticks; /* once the task has this many, all but main threads are thinned */
    GRand *random;
};

/* A row of the spool's threads, and how its ticks are thinned. */
struct profile_thread {
    uint32_t row;
    bool is_main; /* of its process */

    /* One tick of every `stride` is kept, at a place chosen anew for each stride. */
    uint32_t kept_ticks, stride, place, chosen_place;
};

/* `step_tasks` scales the number of ticks kept, so that the whole step's stay mergeable. */
void profile_init(struct profile *profile, struct spool_task *spool, uint32_t step_tasks);
void profile_deinit(struct profile *profile);

/* These return a row of the contexts. */
uint32_t profile_marker(struct profile *profile, enum marker marker);
uint32_t profile_marker_beneath(struct profile *profile, uint32_t parent, enum marker marker);
uint32_t profile_leaf(struct profile *profile, const struct unwind_frame *leaf);

/* A truncated chain hangs from the marker for that. Past a limit on the number of contexts, which
 * only wild recursion reaches, a new chain that is long keeps only its innermost frames, and its
 * quality is changed to match. `last_chain` is the thread's own, starts as NULL and must be freed.
 */
uint32_t profile_chain(struct profile *profile, GArray **last_chain, struct call_chain *chain);

/* Whether a context hangs from the marker for truncated chains. */
bool profile_is_truncated(const struct profile *profile, uint32_t context);

/* Whether the first limit on contexts has been reached. */
bool profile_is_full(const struct profile *profile);

void profile_count(struct profile *profile, const struct profile_thread *thread, uint32_t context,
                   uint32_t metric, uint64_t value);

/* `time_ns` counts from the task's start. */
void profile_tick(struct profile *profile, struct profile_thread *thread, uint32_t context,
                  uint64_t time_ns);

/* Takes a sample that was counted at `time_ns`, and its tick if it has one, to another context. */
void profile_move_sample(struct profile *profile, const struct profile_thread *thread,
                         uint32_t metric, uint64_t time_ns, uint32_t from, uint32_t to);
