/* A further event that the collector opens on a running thread, for a while. Its samples go to the
 * source's rings, and arrive as RECORD_EXTRA. It sees user mode only. */
#pragma once

#include "collector/perf/source.h"

struct extra_event;

/* These return NULL if the kernel refuses the event. */

/* A clock with its own period, for the thread and all that it starts from now on, on every CPU that
 * has room for samples. A faster clock copies less of the stack. */
struct extra_event *extra_clock_open(const struct source *source, pid_t tid, uint64_t period_ns);

/* The same for that thread alone. It is refused if the rings have no room for that window. */
struct extra_event *thread_clock_open(const struct source *source, pid_t tid, uint64_t period_ns,
                                      uint32_t stack_window);

/* The period that has begun is dropped. */
void thread_clock_set_period(struct extra_event *clock, uint64_t period_ns);

/* The shortest period that the kernel would not throttle. */
uint64_t extra_clock_min_period_ns(void);

/* A trigger takes one sample each time that it has been armed: at the thread's next page fault on
 * that CPU, or when it next executes `address` there. The program notices nothing. */
struct extra_event *fault_trigger_open(const struct source *source, pid_t tid, uint32_t cpu);
struct extra_event *address_trigger_open(const struct source *source, pid_t tid, uint32_t cpu,
                                         uint64_t address);

/* Only for a new trigger, or a fault trigger that has taken its sample. Never arm an address
 * trigger twice: recent kernels then trap every execution of the address, and report none. */
void trigger_arm(struct extra_event *trigger);

/* Moves an armed trigger to another address. */
void address_trigger_move(struct extra_event *trigger, uint64_t address);

bool extra_event_took(const struct extra_event *event, const struct record *sample);

/* How many perf events it consists of. */
unsigned extra_event_size(const struct extra_event *event);

/* Also removes it from the threads that have inherited it. */
void extra_event_close(struct extra_event *event);
