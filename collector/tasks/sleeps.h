/* Turns what looks and samples show of a thread's sleeps into entries of its profile, and into
 * sightings for its time in the kernel. See sleep_places.h and kernel_places.h. */
#pragma once

#include "collector/tasks/task.h"

/* A thread's sleeps since a look last found it. */
struct recent_sleeps {
    uint32_t counts[SLEEP_SERIES + 1]; /* by sleep_brief_series */
    uint64_t explained_ns;             /* the time in the kernel that they may have caused */
};

/* These two are called from steps of the backlog. The look's chain is in `task->chain`, and its
 * context may be SPOOL_NONE. The sample's chain may be NULL. */
void sleeps_note_look(struct task *task, struct thread *thread, uint32_t context,
                      const struct recent_sleeps *recent);
void sleeps_note_sample(struct task *task, struct thread *thread, const struct call_chain *chain);

/* These two are the accounting's listeners. */
void sleeps_take_found(struct thread_times *times, unsigned length_class, uint64_t weight_ns,
                       void *task);
void sleeps_take_sampled(struct thread_times *times, unsigned length_class, uint64_t length_ns,
                         double count, void *task);
