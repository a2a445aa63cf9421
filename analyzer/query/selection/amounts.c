#include "analyzer/query/selection/amounts.h"

#include "analyzer/query/selection/kernel_shares.h"
#include "analyzer/query/selection/window_ticks.h"

enum {
    MOST_AMOUNTS_PER_ROW = 3
};

static struct total *put_amount(struct total *amount, uint32_t context, unsigned measure,
                                double value)
{
    *amount = (struct total){.amount = value, .context = context, .measure = measure};
    return amount + 1;
}

static struct total *put_count(struct total *out, const uint8_t *categories,
                               const struct count *count, double sample_ns)
{
    double value = (double)count->value;
    switch (count->metric) {
    case METRIC_SYSTEM_SAMPLES:
        out = put_amount(out, count->context, MEASURE_SYSTEM_NS, value * sample_ns);
        /* fall through */
    case METRIC_USER_SAMPLES:
        out = put_amount(out, count->context, MEASURE_SAMPLES, value);
        return put_amount(out, count->context, MEASURE_TIME_NS, value * sample_ns);
    case METRIC_UNSAMPLED_NS:
        if (categories[count->context] == UNATTRIBUTED)
            out = put_amount(out, count->context, MEASURE_SYSTEM_NS, value);
        return put_amount(out, count->context, MEASURE_TIME_NS, value);
    case METRIC_BLOCKED_NS:
        return put_amount(out, count->context, MEASURE_BLOCKED_NS, value);
    default:
        if (count->metric < METRIC_FIRST_COUNTER)
            return out;
        return put_amount(out, count->context,
                          MEASURE_FIRST_COUNTER + count->metric - METRIC_FIRST_COUNTER, value);
    }
}

static struct total *make_room(GArray *amounts, uint32_t rows)
{
    return ROW(g_array_set_size(amounts, MOST_AMOUNTS_PER_ROW * rows + 1), total, 0);
}

const GArray *selection_owned_amounts(const struct selection *selection, uint32_t index,
                                      const uint32_t *owners, struct error *error)
{
    const struct thread *thread = ROW(selection->experiment->threads, thread, index);
    const struct count *counts = experiment_counts(selection->experiment, thread, error);
    if (!counts)
        return NULL;
    struct total *first = make_room(selection->amounts, thread->count_rows), *out = first;
    const double sample_ns = thread->sample_ns;
    for (const struct count *end = counts + thread->count_rows; counts < end; counts++) {
        if (!owners || owners[counts->context] != NO_ROW)
            out = put_count(out, selection->categories, counts, sample_ns);
    }
    return g_array_set_size(selection->amounts, out - first);
}

static const GArray *amounts_of_ticks(const struct selection *selection,
                                      const struct thread *thread, const struct tick *ticks,
                                      uint32_t count, struct error *error)
{
    struct kernel_shares kernel;
    if (count == 0)
        return g_array_set_size(selection->amounts, 0);
    if (kernel_shares_read(&kernel, selection, thread, error) < 0)
        return NULL;
    struct total *first = make_room(selection->amounts, count), *out = first;
    const double tick_ns = thread_tick_ns(thread);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t context = ticks[i].context;
        double kernel_share = kernel_shares_of(&kernel, context);
        bool is_sample = selection->categories[context] != UNATTRIBUTED;
        out = put_amount(out, context, MEASURE_TIME_NS, tick_ns);
        if (kernel_share > 0)
            out = put_amount(out, context, MEASURE_SYSTEM_NS, kernel_share * tick_ns);
        if (is_sample)
            out = put_amount(out, context, MEASURE_SAMPLES, 1);
    }
    return g_array_set_size(selection->amounts, out - first);
}

const GArray *selection_amounts(const struct selection *selection, uint32_t thread,
                                struct error *error)
{
    const struct thread *row = ROW(selection->experiment->threads, thread, thread);
    if (!selection->window_ticks)
        return selection_owned_amounts(selection, thread, NULL, error);
    uint32_t count;
    const struct tick *ticks = selection_ticks(selection, thread, &count, error);
    return ticks ? amounts_of_ticks(selection, row, ticks, count, error) : NULL;
}

uint8_t *amounts_share_categories(const struct experiment *experiment)
{
    uint8_t *categories = categories_by_context(experiment);
    for (uint32_t context = 0; context < experiment->contexts->len; context++)
        if (context_function(experiment, context)->kind == FUNCTION_SYSTEM)
            categories[context] = UNATTRIBUTED;
    return categories;
}

void amounts_sum_by_category(double sums[UNATTRIBUTED + 1][MEASURE_SAMPLES], const GArray *amounts,
                             const uint8_t *categories)
{
    for (unsigned i = 0; i < amounts->len; i++) {
        const struct total *amount = ROW(amounts, total, i);
        if (amount->measure < MEASURE_SAMPLES)
            sums[categories[amount->context]][amount->measure] += amount->amount;
    }
}

void amounts_append_shares(GArray *shares, uint32_t thread, const GArray *amounts,
                           const uint8_t *categories)
{
    double sums[UNATTRIBUTED + 1][MEASURE_SAMPLES] = {0};
    amounts_sum_by_category(sums, amounts, categories);
    for (uint32_t category = 0; category <= UNATTRIBUTED; category++) {
        struct share share = {
            .time_ns = sums[category][MEASURE_TIME_NS],
            .system_ns = sums[category][MEASURE_SYSTEM_NS],
            .blocked_ns = sums[category][MEASURE_BLOCKED_NS],
            .thread = thread,
            .category = category,
        };
        if (share.time_ns > 0 || share.blocked_ns > 0)
            g_array_append_val(shares, share);
    }
}
