/* The totals and spreads of all of a selection's threads. With a filter that the stored results do
 * not cover, adding them up is most of a report's work. So one pass serves all the rankings that
 * have announced themselves by then, and the selection keeps its results. */
#pragma once

#include "analyzer/query/costs/grouping.h"

/* Says that whole_sums_spreads will be asked for this kind. */
void whole_sums_announce(const struct selection *selection, enum grouping_kind kind);

/* Whether the experiment stores the selection's totals, so that they cost nothing. */
bool whole_sums_are_stored(const struct selection *selection);

/* An array of struct total, with callers before the contexts beneath them. */
const GArray *whole_sums_totals(const struct selection *selection, struct error *error);

/* A struct spread for each group. They may come from stored blocks, so the caller must check that
 * the groups are the same: see spreads.h. */
const GArray *whole_sums_spreads(const struct selection *selection, enum grouping_kind kind,
                                 struct error *error);
