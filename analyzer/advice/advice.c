#include "analyzer/advice/advice.h"

#include "analyzer/advice/phase_phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/trust.h"
#include "common/patterns.h"

#include <math.h>

#define LEAST_COMPUTE_PCT 20.0
#define LEAST_ADVISED_PCT 3.0
#define SHORTEST_RUN_S 1.0

/* When a fault takes nearly the whole run, much of the rest is its doing too: the calls around it,
 * and the caches that it empties. Such a gain is given the highest bound. */
#define NEARLY_ALL_PCT 90.0
#define MOST_GAIN_PCT 99.0

enum {
    FEWEST_SAMPLES_PER_RANK = 50,
    FEWEST_SAMPLES_TO_JUDGE = 40,
    GOOD_SAMPLES = 1000,
};

static bool advise_too_short(const struct summary *summary, struct advice_draft *draft)
{
    const struct overview *overview = &summary->overview;
    if (overview->samples >= MAX(FEW_SAMPLES, (double)FEWEST_SAMPLES_PER_RANK * overview->ranks))
        return false;
    draft->gain_pct = NAN;
    draft->includes_gaps = true;
    /* Sleep is measured by the clock. In a run that is long enough for start-up to matter little,
     * the lack of samples puts only the rest of the time in doubt. */
    if (overview->wall_time_s >= SHORTEST_RUN_S)
        draft->worth_pct =
            percent(overview->cpu_time_s, overview->wall_time_s * MAX(overview->ranks, 1));
    g_string_printf(draft->evidence, "The run gave %.0f sample%s", overview->samples,
                    plural(overview->samples));
    if (overview->ranks > 1)
        g_string_append_printf(draft->evidence, " for %u ranks", overview->ranks);
    g_string_append_printf(draft->evidence,
                           " in %s of CPU time, so chance and start-up weigh on every figure.",
                           phrase_seconds(overview->cpu_time_s).text);
    if (summary->activity_pct[ACTIVITY_COMPUTE] < LEAST_COMPUTE_PCT &&
        overview->wall_time_s >= SHORTEST_RUN_S)
        g_string_append(draft->evidence, " Time asleep or in the kernel gives none.");
    g_string_printf(
        draft->remedy,
        "Aim for %d samples a rank: profile a longer run, or raise sampling-rate= above "
        "%u Hz.",
        GOOD_SAMPLES, summary->selection->experiment->run.rate_hz);
    return true;
}

static const struct advice_rule measurement_rules[] = {{"too-short", advise_too_short, false}, {0}};

#define ENTRY(name) extern const struct advice_rule name##_rules[];
#include "analyzer/advice/rules.inc"
#undef ENTRY

static const struct advice_rule *const rule_sets[] = {
    measurement_rules,
#define ENTRY(name) name##_rules,
#include "analyzer/advice/rules.inc"
#undef ENTRY
};

static void advice_clear(void *data)
{
    struct advice *advice = data;
    g_free(advice->evidence);
    g_free(advice->remedy);
}

static int by_worth(const void *first, const void *second)
{
    return larger_first(((const struct advice *)first)->worth_pct,
                        ((const struct advice *)second)->worth_pct);
}

static double worth_pct(const struct advice_draft *draft)
{
    if (draft->worth_pct > 0)
        return draft->worth_pct;
    if (isnan(draft->gain_pct))
        return INFINITY;
    return draft->gain_low_pct > 0 ? MIN(draft->gain_low_pct, draft->gain_pct)
                                   : EXPECTED_SHARE_OF_BOUND * draft->gain_pct;
}

/* A bound that comes from samples holds only with their error, which is largest for a share of a
 * half. */
static double widen_bound(const struct summary *summary, double gain_pct)
{
    if (gain_pct >= NEARLY_ALL_PCT)
        return MOST_GAIN_PCT;
    double share = gain_pct / 100;
    double error_points = summary->overview.share_error_points * 2 * sqrt(share * (1 - share));
    return fmin(gain_pct + fmax(error_points, 0), MOST_GAIN_PCT);
}

/* Mending the working threads shortens no gap between them. */
static void include_gaps(struct advice_draft *draft, const struct gaps *gaps)
{
    if (draft->includes_gaps || percent(gaps->least_ns, gaps->span_ns) < LEAST_GAIN_PCT)
        return;
    draft->gain_pct *= 1 - gaps->least_ns / gaps->span_ns;
    draft->worth_pct *= 1 - gaps->least_ns / gaps->span_ns;
    draft->gain_low_pct *= 1 - gaps->most_ns / gaps->span_ns;
}

static void try_rule(const struct advice_rule *rule, const struct summary *summary, GArray *all)
{
    if (rule->needs_samples && summary->overview.samples < FEWEST_SAMPLES_TO_JUDGE)
        return;
    g_autoptr(GString) evidence = g_string_new("");
    g_autoptr(GString) remedy = g_string_new("");
    struct advice_draft draft = {.evidence = evidence, .remedy = remedy};
    if (!rule->applies(summary, &draft))
        return;
    include_gaps(&draft, &summary->gaps);
    if (draft.gain_pct < LEAST_ADVISED_PCT)
        return;
    bool has_gain = !isnan(draft.gain_pct);
    bool is_sampled = has_gain && !draft.includes_gaps;
    struct advice advice = {
        .id = rule->id,
        .gain_pct = is_sampled ? widen_bound(summary, draft.gain_pct) : draft.gain_pct,
        .gain_low_pct = has_gain ? MIN(draft.gain_low_pct, draft.gain_pct) : NAN,
        .evidence = g_strdup(evidence->str),
        .remedy = g_strdup(remedy->str),
        .worth_pct = worth_pct(&draft),
        .replaces = draft.replaces,
    };
    g_array_append_val(all, advice);
}

static bool is_replaced(const GArray *all, guint index)
{
    for (guint i = 0; i < all->len; i++) {
        const char *replaces = ROW(all, advice, i)->replaces;
        if (i != index && replaces && patterns_match(replaces, ROW(all, advice, index)->id))
            return true;
    }
    return false;
}

GArray *advice_for(const struct summary *summary)
{
    GArray *all = g_array_new(false, false, sizeof(struct advice));
    g_array_set_clear_func(all, advice_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(rule_sets); i++) {
        for (const struct advice_rule *rule = rule_sets[i]; rule->id; rule++)
            try_rule(rule, summary, all);
    }
    g_autofree bool *is_dropped = g_new0(bool, all->len + 1);
    for (guint i = 0; i < all->len; i++)
        is_dropped[i] = is_replaced(all, i);
    for (guint i = all->len; i-- > 0;) {
        if (is_dropped[i])
            g_array_remove_index(all, i);
    }
    g_array_sort(all, by_worth);
    return all;
}

struct phrase advice_title(const struct advice *advice)
{
    double low = round(advice->gain_low_pct), high = round(advice->gain_pct);
    if (isnan(high))
        return phrase_format("%s", advice->id);
    struct phrase start =
        low >= 1 && low < high ? phrase_format("%.0f to", low) : phrase_format("up to");
    return phrase_format("%s: could save %s %.0f%% of the time", advice->id, start.text, high);
}

char *advice_top_finding(const struct summary *summary)
{
    g_autoptr(GArray) all = advice_for(summary);
    const struct advice *first = all->len > 0 ? ROW(all, advice, 0) : NULL;
    if (first && g_str_equal(first->id, measurement_rules->id))
        return NULL;
    if (first)
        return g_strdup_printf("%s (%s)", first->evidence, advice_title(first).text);
    const GArray *phases = phases_of(summary);
    if (!phases || phases->len == 0)
        return NULL;
    return g_strdup_printf(
        "No fault stands out. The largest phase, with %.0f%% of the time, is %s.",
        ROW(phases, phase, 0)->inclusive_pct, phrase_phase(summary, ROW(phases, phase, 0)).text);
}

char *advice_text(const struct advice *advice)
{
    if (isnan(advice->gain_pct))
        return g_strdup_printf("%s %s", advice->evidence, advice->remedy);
    return g_strdup_printf("%s Mending it saves at most %.0f%% of the time. %s", advice->evidence,
                           advice->gain_pct, advice->remedy);
}
