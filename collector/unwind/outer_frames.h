/* Continues chains beyond the sample's copy of the stack. The live stack is read after the sample
 * and earlier samples came before it, so neither is proof: call_edges.h weighs the evidence. */
#pragma once

#include "collector/unwind/call_edges.h"
#include "collector/unwind/walk.h"

/* The state of one thread. */
struct outer_frames {
    struct call_edges *edges;
    uint64_t samples, fruitless_wakeups;

    /* Frames above these addresses may be missing from a sample, so their edges are recorded. They
     * are the lowest limit of recent samples, of the current batch of samples, and of all. */
    uint64_t limit, batch_limit, lowest_limit;
    uint64_t touched_end; /* the end of the last copy that was too short */

    /* The results for the last sample. */
    bool wants_early_wakeup; /* the next samples need fresh readings of the live stack */
    bool wants_reading;      /* they must be unwound before their outer frames return */
    GArray *undecided;       /* copies of the undecided edges, if the chain needs only those */
};

void outer_frames_init(struct outer_frames *outer);
void outer_frames_deinit(struct outer_frames *outer);

/* Records the edges of a walk that has stopped with `result`. If it stopped at the end of the copy,
 * adds the likely callers, and counts the trusted ones as certain. Returns WALK_AT_ROOT if all are
 * trusted and the last is a root. */
enum walk_result outer_frames_continue(struct outer_frames *outer, struct walk *walk,
                                       enum walk_result result);
