/* Advice on the causes of waiting in OpenMP. */
#include "analyzer/advice/code_advice.h"
#include "analyzer/advice/phase_phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/openmp/losses.h"

/* These losses have a known place and grow with the number of threads, so smaller ones than usual
 * are worth telling. */
#define LEAST_LOSS_PCT 3.0
#define FEWEST_SERIAL_SAMPLES 20
#define LEAST_NAMED_SHARE 0.1

static bool is_notable(const struct openmp_losses *losses, const struct openmp_loss *loss)
{
    return percent(loss->most_s, losses->runtime_s) >= LEAST_LOSS_PCT;
}

static void set_gain(struct advice_draft *draft, const struct openmp_losses *losses,
                     const struct openmp_loss *loss)
{
    draft_set_loss(draft, MIN(percent(loss->most_s, losses->runtime_s), 100));
    draft->gain_low_pct = percent(loss->least_s, losses->runtime_s);
}

static struct phrase phrase_region(const struct region_row *region)
{
    struct phrase name = phrase_function(region->function);
    return region->source ? phrase_format("%s in %s", name.text, region->source) : name;
}

static bool advise_serial_section(const struct summary *summary, struct advice_draft *draft)
{
    const struct openmp_losses *losses = openmp_losses_of(summary);
    if (!losses || !is_notable(losses, &losses->serial) ||
        losses->serial_work_s * summary->selection->experiment->run.rate_hz *
                summary->overview.ranks <
            FEWEST_SERIAL_SAMPLES)
        return false;
    set_gain(draft, losses, &losses->serial);
    if (!is_notable(losses, &losses->imbalance))
        draft->replaces = "thread-imbalance";
    g_string_printf(draft->evidence,
                    "One thread computes for %s outside all OpenMP regions, while the others have "
                    "nothing to do.",
                    phrase_seconds(losses->serial_work_s).text);
    if (losses->serial_function_s >= LEAST_NAMED_SHARE * losses->serial_work_s)
        g_string_append_printf(draft->evidence, " The largest part, %s, is in %s.",
                               phrase_seconds(losses->serial_function_s).text,
                               phrase_work_in_phase(summary, losses->serial_function).text);
    g_string_printf(
        draft->remedy, "%s; `report --by=cause` lists the code that threads wait for.",
        code_thread_remedy(summary,
                           "Run that code in parallel, or use more ranks with fewer threads"));
    return true;
}

static bool advise_lock_contention(const struct summary *summary, struct advice_draft *draft)
{
    const struct openmp_losses *losses = openmp_losses_of(summary);
    if (!losses || !is_notable(losses, &losses->locks))
        return false;
    const struct region_row *region = losses->locks.region;
    set_gain(draft, losses, &losses->locks);
    if (losses->locks.most_s >= losses->imbalance.most_s)
        draft->replaces = "openmp-overhead";
    if (region->is_in_doubt)
        g_string_printf(draft->evidence,
                        "The threads of %s work for %s, and %s of that is under a critical section "
                        "or lock, for which they sleep in turn.",
                        phrase_region(region).text, phrase_seconds(region->work_s).text,
                        phrase_seconds(region->held_s * region->processes).text);
    else
        g_string_printf(
            draft->evidence,
            "The threads of %s wait %s for a critical section or lock, and work for %s.",
            phrase_region(region).text, phrase_seconds(region->lock_wait_s).text,
            phrase_seconds(region->work_s).text);
    g_string_printf(draft->remedy, "%s; `report --by=cause` shows the code that holds the lock.",
                    code_thread_remedy(summary, "Give each thread its own copy of the data, as a "
                                                "reduction does, or do less under the lock"));
    return true;
}

/* This names the region, so it replaces the advice of the same id on the threads' totals. Those may
 * even be level, as when another thread is the busiest in another region. */
static bool advise_region_imbalance(const struct summary *summary, struct advice_draft *draft)
{
    const struct openmp_losses *losses = openmp_losses_of(summary);
    if (!losses || !is_notable(losses, &losses->imbalance))
        return false;
    const struct region_row *region = losses->imbalance.region;
    set_gain(draft, losses, &losses->imbalance);
    draft->replaces = "openmp-overhead thread-imbalance";
    g_string_printf(draft->evidence,
                    "In %s, the busiest thread works for %s and the average one for %s, so the "
                    "others wait at the barrier.",
                    phrase_region(region).text, phrase_seconds(region->busiest_s).text,
                    phrase_seconds(region->busiest_s - region->excess_s).text);
    g_string_printf(draft->remedy, "%s; `report --by=region -dt` shows each thread.",
                    code_thread_remedy(summary, "Try schedule(dynamic) or smaller chunks there"));
    return true;
}

const struct advice_rule openmp_rules[] = {
    {"serial-section", advise_serial_section, true},
    {"lock-contention", advise_lock_contention, true},
    {"thread-imbalance", advise_region_imbalance, true},
    {0},
};
