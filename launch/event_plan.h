/* Which perf events a task gets, as plain data, and the code that opens them. The collector makes
 * the plan; the task, or its privileged opener, carries it out. Uses libc alone. */
#pragma once

#include "common/params.h"
#include "launch/event_names.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

enum {
    PLAN_MAX_CPUS = 4096,
    PLAN_MAX_CLOCKS = 2,
    PLAN_MAX_EVENTS = PLAN_MAX_CLOCKS + PARAMS_MAX_COUNTERS,

    /* In place of an event's index: an event that is not on the task and records nothing. It lets
     * the collector map a ring before it may have the events that write there. */
    PLAN_RING_OWNER = PLAN_MAX_EVENTS,

    /* The most stack that a sample copies. It is a little under the kernel's 64 KiB, so that a ring
     * too full for another sample still has room for small records such as mmap, fork and
     * switch. */
    PLAN_MAX_WINDOW = 64000,
};

/* The fields at the start of each sample, and at the end of every other record. */
#define PLAN_RECORD_IDENTITY                                                                       \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_STREAM_ID)

struct planned_event {
    struct event_code code;

    /* For counters only. With 0 the kernel adapts the period to reach `counter_hz`, and each sample
     * records the period that was in force. */
    uint64_t period;
};

struct event_plan {
    /* The clocks in order of preference, of which one is opened, then the counters. */
    struct planned_event events[PLAN_MAX_EVENTS];
    uint32_t clock_count, counter_count;

    uint64_t period_ns;      /* the CPU time between clock ticks */
    uint32_t counter_hz;     /* for counters without a period */
    uint32_t stack_window;   /* bytes */
    uint32_t wakeup_bytes;   /* 0 for half of each ring */
    uint32_t starts_at_exec; /* otherwise the collector enables the events */
    pid_t collector;

    /* An inherited event can have a ring only when it is tied to one CPU. */
    uint32_t cpu_count;
    uint16_t cpus[PLAN_MAX_CPUS];
};

/* What a read of any of these events gives, summed over the task and all that it started. */
struct event_reading {
    uint64_t count;
    uint64_t enabled_ns; /* CPU time anywhere */
    uint64_t running_ns; /* CPU time on the event's own CPU, while it had a counter */
};

bool event_is_clock(const struct event_code *code);

/* Checks a plan against fixed limits. The privileged opener relies on this check alone. */
bool event_plan_is_valid(const struct event_plan *plan, uint32_t max_rate_hz);

/* `event` is an index into the plan's events, or PLAN_RING_OWNER. A clock that does not count gets
 * a period of 0, with errno set. */
struct perf_event_attr event_plan_attributes(const struct event_plan *plan, uint32_t event,
                                             bool samples_kernel);

/* Returns the descriptor, or -1 with errno set. It is inline because lprof-known-answers links none
 * of our code. */
static inline int event_open(struct perf_event_attr *attributes, pid_t task, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attributes, task, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* These open events on the process `task` and send them to `socket` as event batches; a refusal by
 * the kernel is sent too. They fail only when the socket does. */
int event_plan_send_ring_owners(const struct event_plan *plan, pid_t task, int socket);
int event_plan_send_clock(const struct event_plan *plan, pid_t task, bool samples_kernel,
                          int socket);
int event_plan_send_counters(const struct event_plan *plan, pid_t task, int socket);
