/* Turns a thread's counts, or its ticks within a time window, into time, samples and events. */
#pragma once

#include "analyzer/query/categories.h"
#include "analyzer/query/selection/scope.h"

/* What one of the experiment's threads did within the window: an array of struct total, in which a
 * context may recur. Valid until the next call. */
const GArray *selection_amounts(const struct selection *selection, uint32_t thread,
                                struct error *error);

/* The same for the whole run, but only in the contexts for which `owners` does not have NO_ROW.
 * With NULL it is in all of them. */
const GArray *selection_owned_amounts(const struct selection *selection, uint32_t index,
                                      const uint32_t *owners, struct error *error);

/* For each context, the category under which a struct share counts its time. These are the ones of
 * categories.h, except that [system] is UNATTRIBUTED. To be freed. */
uint8_t *amounts_share_categories(const struct experiment *experiment);

/* Adds the times among `amounts` to the sums of those categories. */
void amounts_sum_by_category(double sums[UNATTRIBUTED + 1][MEASURE_SAMPLES], const GArray *amounts,
                             const uint8_t *categories);

/* Appends a struct share for each of those categories in which the thread spent time. */
void amounts_append_shares(GArray *shares, uint32_t thread, const GArray *amounts,
                           const uint8_t *categories);
