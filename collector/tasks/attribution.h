/* Finds the calling contexts of samples, ticks in the kernel and sleeps. All of it goes through the
 * backlog, because unwinding needs the files that were mapped before. */
#pragma once

#include "collector/tasks/task.h"

/* What the accounting finds out about a thread's time comes here too. */
struct accounting_listener attribution_listener(struct task *task);

/* A sample of the clock or of a counter. */
void attribute_sample(struct task *task, struct thread *thread, const struct record *record);

enum {
    FINE_STACK_WINDOW = 32000
};

/* Whether a sample with that much of the stack gives the whole chain. */
bool fits_fine_window(const struct call_chain *chain);

/* A sample that may count in place of the clock's next one, if both fit that window; see
 * balanced_samples.h. */
void attribute_fine_sample(struct task *task, struct thread *thread, const struct record *record,
                           uint64_t period_ns);

/* A sample of the fast clock of a burst, which has missed that many ticks since its last one. */
void attribute_trace(struct task *task, struct thread *thread, const struct record *record,
                     uint64_t missed_ticks);

/* What a probe's sample says of code that is about to enter the kernel. */
struct kernel_entry {
    bool is_fault;
    struct kernel_sighting sighting;
};

void attribute_kernel_entry(struct task *task, struct thread *thread, const struct record *record,
                            struct kernel_entry entry);

/* For an observer that needs the context of a sample of its own. `call` is a step of the backlog.
 */
struct located_call {
    void (*call)(void *state, struct thread *thread, uint32_t context, uint64_t value);
    void *state;
    uint64_t value;
};

void attribute_and_call(struct task *task, struct thread *thread, const struct record *record,
                        struct located_call call);

/* A look that found a thread asleep. */
struct sleep_look {
    uint64_t sp, pc;
    const void *stack; /* a copy from `sp` */
    size_t stack_size;
    uint64_t explained_ns; /* the time in the kernel that such sleeps may have caused lately */
};

void attribute_sleep(struct task *task, struct thread *thread, const struct sleep_look *look);

/* The thread has called exec, so what was learnt of its stack no longer holds. */
void attribution_restart_thread(struct task *task, struct thread *thread);
