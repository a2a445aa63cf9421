/* The source of a task's samples and other records. It hides the perf events, their plan and their
 * rings from the rest of the collector. */
#pragma once

#include "collector/perf/attach.h"
#include "collector/perf/record.h"
#include "launch/protocol.h"
#include "spool/task.h"

struct source;

struct source_facts {
    uint64_t period_ns;   /* the CPU time between two ticks of the clock */
    bool samples_kernel;  /* otherwise a tick in the kernel brings no sample */
    bool starts_at_exec;  /* otherwise it waits for source_enable, or source_attach */
    const uint16_t *cpus; /* the kernel's number for each CPU index */
    uint32_t cpu_count;
    uint32_t stack_window; /* the most bytes of stack that a sample has */
    size_t buffer_bytes;   /* of all rings together */
};

/* Has the waiting task open its events, and notes them and any warning in `spool`. The result and
 * the arguments last until the process exits. On failure the task is left without events. */
struct source *source_open(const struct launch_request *request, struct spool_task *spool,
                           record_handler *handle, void *data, struct error *error);

const struct source_facts *source_facts(const struct source *source);
void source_enable(struct source *source, bool is_enabled);

/* Adds processes that are already running; see attach_process_tree. */
struct attachment source_attach(struct source *source, pid_t root, GHashTable *sampled);

enum source_state {
    SOURCE_QUIET,  /* the time is up */
    SOURCE_FILLED, /* a drain is due */
    SOURCE_ENDED,  /* every process that had the events from the start is gone */
};

enum source_state source_wait(struct source *source, int timeout_ms);

/* Passes every record up to now to the handler, in order of time, but none after `limit_ns`.
 * Returns the moment that it has reached. Both are in CLOCK_MONOTONIC. */
uint64_t source_drain(struct source *source, uint64_t limit_ns);

/* How soon the next drain is due if records keep coming so fast; UINT64_MAX if source_wait will
 * return in good time. */
uint64_t source_max_delay_ns(const struct source *source);

/* Moves buffer space to the CPUs that are in use. Call it after a drain, a few dozen times a
 * second. Returns true while the task runs and some CPU has too little space for samples. */
bool source_follow_threads(struct source *source);

/* What may have been dropped on a CPU since its last record. */
enum record_loss source_pending_loss(const struct source *source, uint32_t cpu);

/* Whether the clock stands still on a CPU where, by the records so far, a thread is running. The
 * program may have switched it off, or another event may have taken its hardware counter. */
bool source_has_stopped(const struct source *source, uint32_t cpu);

/* For extra_event.h: the size of a CPU's ring, which is 0 if it is too small for samples, and the
 * descriptor through which another event can write to it. */
size_t source_ring_bytes(const struct source *source, uint32_t cpu);
int source_ring_descriptor(const struct source *source, uint32_t cpu);

/* The time that the task's processes have run while the source was enabled. */
uint64_t source_running_ns(const struct source *source);

/* The part of that time for which a counter was counting. It is below 1 when the CPU has too few
 * counters, and the events take turns. */
double source_counter_share(const struct source *source, uint32_t counter);
