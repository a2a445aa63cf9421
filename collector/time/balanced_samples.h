/* Picks the sample that counts for a period of the clock, where a faster clock has taken several.
 *
 * A sample is the likelier to be picked the more its callers have been passed over. Each caller
 * then gets its part of the faster clock's samples, to within one or two, and yet there is one real
 * sample for each period. So the shares are nearly as exact as the faster clock's, although every
 * sample of the profile counts alike. */
#pragma once

#include "collector/unwind/call_chain.h"

#include <glib.h>
#include <stdbool.h>

struct balanced_samples;

/* `random` must outlive the result. */
struct balanced_samples *balanced_samples_create(GRand *random);
void balanced_samples_destroy(struct balanced_samples *samples);

/* Takes a sample of the faster clock. `chain` is NULL for one that cannot be used. */
void balanced_samples_offer(struct balanced_samples *samples, const struct call_chain *chain,
                            uint64_t time_ns, uint64_t period_ns);

/* Ends a period with the ordinary clock's sample. Returns whether it has replaced that with
 * another, which it never does in a period that has an unusable one. */
bool balanced_samples_pick(struct balanced_samples *samples, struct call_chain *chain,
                           uint64_t *time_ns);

/* How far the ordinary clock's own samples have been from the others, for the caller where that is
 * worst, in standard errors of a random sample. It grows if the program is in step with that clock.
 */
double balanced_samples_ordinary_error(const struct balanced_samples *samples);
