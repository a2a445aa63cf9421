#include "analyzer/query/selection/amounts.h"

#include "analyzer/query/selection/kernel_shares.h"
#include "analyzer/query/selection/window_ticks.h"

static inline void put_amount(struct amount_list *list, uint32_t context, unsigned measure,
                              double value)
{
    if (value > 0)
        list->rows[list->count++] =
            (struct total){.amount = value, .context = context, .measure = measure};
}

static inline void put_count(struct amounts *amounts, const uint8_t *categories,
                             const struct count *count, double sample_ns)
{
    double value = (double)count->value;
    if (metric_is_clock_sample(count->metric)) {
        put_amount(&amounts->times, count->context, MEASURE_TIME_NS, value * sample_ns);
        put_amount(&amounts->events, count->context, MEASURE_SAMPLES, value);
        if (count->metric == METRIC_SYSTEM_SAMPLES)
            put_amount(&amounts->system_times, count->context, MEASURE_SYSTEM_NS,
                       value * sample_ns);
    } else if (count->metric == METRIC_UNSAMPLED_NS) {
        put_amount(&amounts->times, count->context, MEASURE_TIME_NS, value);
        if (categories[count->context] == UNATTRIBUTED)
            put_amount(&amounts->system_times, count->context, MEASURE_SYSTEM_NS, value);
    } else if (count->metric == METRIC_BLOCKED_NS) {
        put_amount(&amounts->sleeps, count->context, MEASURE_BLOCKED_NS, value);
    } else if (count->metric >= METRIC_FIRST_COUNTER) {
        put_amount(&amounts->events, count->context,
                   MEASURE_FIRST_COUNTER + count->metric - METRIC_FIRST_COUNTER, value);
    }
}

/* Returns empty lists, each of which can take `rows` amounts. */
static struct amounts make_room(const struct selection *selection, uint32_t rows)
{
    enum {
        LISTS = sizeof(struct amounts) / sizeof(struct amount_list)
    };
    struct total *room = ROW(g_array_set_size(selection->amounts, LISTS * rows + 1), total, 0);
    return (struct amounts){.times.rows = room,
                            .system_times.rows = room + rows,
                            .sleeps.rows = room + 2 * (size_t)rows,
                            .events.rows = room + 3 * (size_t)rows};
}

int selection_owned_amounts(struct amounts *amounts, const struct selection *selection,
                            uint32_t index, const uint32_t *owners, struct error *error)
{
    const struct thread *thread = ROW(selection->experiment->threads, thread, index);
    const struct count *counts = experiment_counts(selection->experiment, thread, error);
    if (!counts)
        return -1;
    struct amounts lists = make_room(selection, thread->count_rows); /* it stays in registers */
    const double sample_ns = thread->sample_ns;
    for (const struct count *end = counts + thread->count_rows; counts < end; counts++) {
        if (!owners || owners[counts->context] != NO_ROW)
            put_count(&lists, selection->categories, counts, sample_ns);
    }
    *amounts = lists;
    return 0;
}

static int amounts_of_ticks(struct amounts *amounts, const struct selection *selection,
                            uint32_t index, struct error *error)
{
    const struct thread *thread = ROW(selection->experiment->threads, thread, index);
    uint32_t count = 0;
    const struct tick *ticks = selection_ticks(selection, index, &count, error);
    struct kernel_shares kernel;
    if (!ticks || (count > 0 && kernel_shares_read(&kernel, selection, thread, error) < 0))
        return -1;
    struct amounts lists = make_room(selection, count);
    const double tick_ns = count > 0 ? thread_tick_ns(thread) : 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t context = ticks[i].context;
        put_amount(&lists.times, context, MEASURE_TIME_NS, tick_ns);
        put_amount(&lists.system_times, context, MEASURE_SYSTEM_NS,
                   kernel_shares_of(&kernel, context) * tick_ns);
        if (selection->categories[context] != UNATTRIBUTED)
            put_amount(&lists.events, context, MEASURE_SAMPLES, 1);
    }
    *amounts = lists;
    return 0;
}

int selection_amounts(struct amounts *amounts, const struct selection *selection, uint32_t thread,
                      struct error *error)
{
    return selection->window_ticks
               ? amounts_of_ticks(amounts, selection, thread, error)
               : selection_owned_amounts(amounts, selection, thread, NULL, error);
}

uint8_t *amounts_share_categories(const struct experiment *experiment)
{
    uint8_t *categories = categories_by_context(experiment);
    for (uint32_t context = 0; context < experiment->contexts->len; context++)
        if (context_function(experiment, context)->kind == FUNCTION_SYSTEM)
            categories[context] = UNATTRIBUTED;
    return categories;
}

/* Successive amounts often have one category. They go to several sums in turn, so that an addition
 * need not wait for the one before it. */
static void sum_by_category(double sums[UNATTRIBUTED + 1], const struct amount_list *list,
                            const uint8_t *categories)
{
    double parts[UNATTRIBUTED + 1][4] = {{0}};
#pragma GCC unroll 4
    for (uint32_t i = 0; i < list->count; i++)
        parts[categories[list->rows[i].context]][i % 4] += list->rows[i].amount;
    for (uint32_t category = 0; category <= UNATTRIBUTED; category++)
        sums[category] =
            parts[category][0] + parts[category][1] + parts[category][2] + parts[category][3];
}

void amounts_append_shares(GArray *shares, uint32_t thread, const struct amounts *amounts,
                           const uint8_t *categories)
{
    double time_ns[UNATTRIBUTED + 1], system_ns[UNATTRIBUTED + 1], blocked_ns[UNATTRIBUTED + 1];
    sum_by_category(time_ns, &amounts->times, categories);
    sum_by_category(system_ns, &amounts->system_times, categories);
    sum_by_category(blocked_ns, &amounts->sleeps, categories);
    for (uint32_t category = 0; category <= UNATTRIBUTED; category++) {
        struct share share = {
            .time_ns = time_ns[category],
            .system_ns = system_ns[category],
            .blocked_ns = blocked_ns[category],
            .thread = thread,
            .category = category,
        };
        if (share.time_ns > 0 || share.blocked_ns > 0)
            g_array_append_val(shares, share);
    }
}
