/* A scope's amounts by group, with their spread over its threads: the figures of a ranking. */
#pragma once

#include "analyzer/query/costs/costs.h"
#include "analyzer/query/costs/grouping.h"

struct group_sum {
    uint32_t group;
    double own[MEASURES_MAX]; /* by enum measure */
    double inclusive_ns;
    struct spread spread;
};

struct group_sums;

struct group_sums *group_sums_create(const struct grouping *grouping);
void group_sums_destroy(struct group_sums *sums);

/* Says that they will be computed for the whole selection: see whole_sums.h. */
void group_sums_announce(const struct group_sums *sums);

/* Pointers to a struct group_sum for each group with any amount, by own and then inclusive time.
 * Valid until the next call. */
const GPtrArray *group_sums_compute(struct group_sums *sums, const struct scope *scope,
                                    struct error *error);
