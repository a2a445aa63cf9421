/* Divides what a worker did in one sampled context among the forks that it may have served. */
#pragma once

#include "analyzer/merge/openmp/forks.h"

struct division {
    const GArray *possible; /* of struct fork_weight */
    GArray *likely;         /* the part of those that the functions in the context point to */
    uint32_t ticks, proven_ticks;

    /* Private. */
    GArray *votes; /* of struct fork_weight: the ticks that each fork got */
    GArray *drawn; /* a sample of `likely` for the ticks to choose from, if that is long */
    bool is_slow;
};

/* One division serves many contexts in turn. */
struct division *division_create(void);
void division_destroy(struct division *division);

/* Starts on another context. There must be candidates, and all of them start as `likely`. */
void division_start(struct division *division, const struct candidates *candidates);

/* Call this once `likely` is final. In all of these functions, `draw` is a random number from 0
 * to 1. */
void division_settle(struct division *division, double draw);

/* All of a thread's ticks get the same `draw`, from which an even sequence is made. */
struct fork *division_place_tick(struct division *division, uint32_t time_ms, double draw);

/* Sets `parts`, of struct fork_weight, to whole numbers that add up to `value`. With `is_samples`
 * they follow the ticks where those tell, so place the ticks first. */
void division_split(const struct division *division, uint64_t value, bool is_samples, double draw,
                    GArray *parts);
