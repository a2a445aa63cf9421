/* Finds where threads sleep. A context-switch record has no stack, so from time to time
 * the collector looks at the threads that may be asleep, and reads the stacks of those that are.
 * Nothing is stopped or signalled. Where the kernel refuses to show a stack, the sleep keeps its
 * length but has no place. */
#pragma once

#include "collector/tasks/task.h"

/* The thread falls asleep. Call this before the accounting hears of it. */
void sleepers_note_sleep(struct task *task, struct thread *thread, uint64_t time_ns);

/* How often to look until the next inspection; UINT64_MAX if the looks at inspections are enough.
 * Call at each inspection, with the time since the last. */
uint64_t sleepers_look_interval_ns(struct task *task, uint64_t elapsed_ns);

/* Call just after a drain. `interval_ns` has passed since the last call, and `due_ns` is when the
 * collector had asked to be woken. */
void sleepers_locate(struct task *task, uint64_t interval_ns, uint64_t due_ns);

/* Whether the thread of a look still sleeps at the same place, with the same stack. */
bool sleepers_is_unmoved(const struct unwind_sample *look);
