/* The rules that advice_for tries, one for each kind of advice. Each file
 * analyzer/advice/rules/NAME.c defines `const struct advice_rule NAME_rules[]`, which ends with a
 * row of zeros. */
#pragma once

#include "analyzer/query/summary/summary.h"

/* Of a gain for which there is only an upper bound. */
#define EXPECTED_SHARE_OF_BOUND 0.25

/* What a rule writes when it applies. */
struct advice_draft {
    double gain_pct;     /* the most of the run time that the remedy could save */
    double gain_low_pct; /* the least that the evidence lets us expect; it starts as 0 */

    /* Advice is given in the order of this figure: the gain to expect. A rule that does not set it
     * gets `gain_low_pct`, or without that a part of `gain_pct`. Without any gain it comes first.
     */
    double worth_pct;

    /* The figures above are shares of the working threads' time, and advice_for takes the gaps
     * between those threads into account. This says that they are of the whole run already, and
     * come from clocks rather than samples. */
    bool includes_gaps;

    /* Patterns, separated by spaces, for the ids of other advice that this explains better. */
    const char *replaces;
    GString *evidence, *remedy;
};

/* For time that is measured to be lost, unlike a speed-up that is only hoped for. */
static inline void draft_set_loss(struct advice_draft *draft, double pct)
{
    draft->gain_pct = draft->worth_pct = pct;
}

/* For time that the program needs in part, as in MPI. Half of it is taken to be needless. */
static inline void draft_set_partly_needless(struct advice_draft *draft, double pct)
{
    draft->gain_pct = pct;
    draft->worth_pct = pct / 2;
}

struct advice_rule {
    const char *id;
    bool (*applies)(const struct summary *summary, struct advice_draft *draft);
    bool needs_samples; /* it is not tried on a run with very few */
};

/* Most rules stay silent about a smaller loss than this. */
#define LEAST_GAIN_PCT 10.0
