/* One pass over a scope's threads, which gives their costs and the spreads of some groupings. */
#pragma once

#include "analyzer/query/costs/context_costs.h"
#include "analyzer/query/costs/spreads.h"

enum block_use {
    BLOCKS_UNUSED,
    BLOCKS_READ,   /* the caller must check that their groups are these: see spreads.h */
    BLOCKS_STORED, /* each part of the scope is appended to the experiment's blocks */
};

/* The caller makes and owns the costs and spreads. */
struct thread_sums {
    struct costs *costs;
    struct spreads *spreads[GROUP_BY_FRAME + 1]; /* by kind; NULL for those not wanted */
    enum block_use block_use;

    /* Unless NULL, only what a grouping owns is added up, which is enough for its spreads. See
     * selection_owned_amounts. */
    const uint32_t *owners;
};

/* Replaces what the costs and spreads hold by the scope's. */
int thread_sums_gather(struct thread_sums *sums, const struct scope *scope, struct error *error);
