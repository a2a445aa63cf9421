#include "analyzer/query/selection/stored_checks.h"

#include "analyzer/query/selection/amounts.h"

#include <math.h>

/* Sums that are added up in another order differ by less than this share. */
#define ROUNDING_SHARE 1e-10

bool stored_sums_agree(double first, double second)
{
    return fabs(first - second) <= ROUNDING_SHARE * MAX(first, second);
}

bool stored_shares_hold(const struct experiment *experiment, const uint8_t *categories)
{
    if (experiment->shares->len == 0)
        return false;
    struct share stored[UNATTRIBUTED + 1] = {{0}};
    for (unsigned i = 0; i < experiment->shares->len; i++) {
        const struct share *share = ROW(experiment->shares, share, i);
        stored[share->category].time_ns += share->time_ns;
        stored[share->category].blocked_ns += share->blocked_ns;
    }
    double expected[UNATTRIBUTED + 1][MEASURE_SAMPLES] = {{0}};
    for (unsigned i = 0; i < experiment->totals->len; i++) {
        const struct total *total = ROW(experiment->totals, total, i);
        if (total->measure < MEASURE_SAMPLES)
            expected[categories[total->context]][total->measure] += total->amount;
    }
    for (uint32_t category = 0; category <= UNATTRIBUTED; category++)
        if (!stored_sums_agree(stored[category].time_ns, expected[category][MEASURE_TIME_NS]) ||
            !stored_sums_agree(stored[category].blocked_ns, expected[category][MEASURE_BLOCKED_NS]))
            return false;
    return true;
}

/* If the same threads are working as at the merge, the functions' mean times add up to those
 * threads' mean CPU time. */
bool stored_spreads_hold(const struct experiment *experiment, const struct selected_thread *threads,
                         const struct working_threshold *threshold)
{
    const GArray *spreads = experiment->function_spreads;
    double mean_ns = 0;
    for (unsigned i = 0; i < spreads->len; i++)
        mean_ns += ROW(spreads, spread, i)->mean_ns;
    struct working_set working = working_threads_of(threads, experiment->threads->len, threshold);
    return spreads->len > 0 && stored_sums_agree(mean_ns * working.count, working.cpu_ns);
}
