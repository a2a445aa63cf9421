/* A queue of one thread's chains that were reported as truncated, and that can be completed once
 * there is enough evidence for their call edges. */
#pragma once

#include "collector/unwind/call_chain.h"
#include "collector/unwind/call_edges.h"

/* All zeros is an empty queue. */
struct late_chains {
    GQueue waiting; /* the oldest first */
};

void late_chains_deinit(struct late_chains *late);

/* Copies `undecided`, an array of struct observed_edge, and returns where the chain's `count`
 * frames go. NULL when the queues of all threads together are full. */
struct unwind_frame *late_chains_add(struct late_chains *late, struct late_sample sample,
                                     const GArray *undecided, size_t count);

/* Drops the chains whose edges have been rejected, and takes the next one whose edges are all
 * trusted. */
bool late_chains_take(struct late_chains *late, struct call_edges *edges, uint64_t now_ns,
                      struct late_sample *sample, struct call_chain *chain);
