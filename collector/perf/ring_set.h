/* The rings of all CPUs: waits for them, reads them in order of time, and under perf-high-ppn moves
 * the full rings to where the threads are. */
#pragma once

#include "collector/perf/ring.h"

struct ring_set;

/* The set and `events` last until the process exits. The rings are smaller than planned if locked
 * memory has run short. source.h describes the other functions. */
struct ring_set *ring_set_create(struct events *events, record_handler *handle, void *data,
                                 struct error *error);

/* Returns the number of rings that should be read, or -1 once the task is gone. */
int ring_set_wait(struct ring_set *set, int timeout_ms);
uint64_t ring_set_drain(struct ring_set *set, uint64_t limit_ns);
uint64_t ring_set_max_delay_ns(const struct ring_set *set);
bool ring_set_follow_threads(struct ring_set *set);
bool ring_set_has_unread(const struct ring_set *set, uint32_t cpu_index);

/* The size of the ring of a CPU; 0 if it is too small for samples. */
size_t ring_set_bytes(const struct ring_set *set, uint32_t cpu_index);

enum record_loss ring_set_pending_loss(const struct ring_set *set, uint32_t cpu_index);
