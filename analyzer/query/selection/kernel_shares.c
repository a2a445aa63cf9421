#include "analyzer/query/selection/kernel_shares.h"

#include "common/order.h"

#include <stdlib.h>

/* With less of its CPU time in the kernel, a thread's counts are not worth reading. */
#define LEAST_KERNEL_SHARE 0.01

bool kernel_shares_may_be_sampled(const struct experiment *experiment, const uint8_t *categories)
{
    for (guint i = 0; i < experiment->totals->len; i++) {
        const struct total *total = ROW(experiment->totals, total, i);
        if (total->measure == MEASURE_SYSTEM_NS && categories[total->context] != UNATTRIBUTED)
            return true;
    }
    return experiment->totals->len == 0;
}

/* A thread's counts of one metric lie together. */
static struct count_span counts_of(const struct count *counts, uint32_t count, enum metric metric)
{
    uint32_t first = 0;
    while (first < count && counts[first].metric != metric)
        first++;
    uint32_t end = first;
    while (end < count && counts[end].metric == metric)
        end++;
    return (struct count_span){counts + first, end - first};
}

int kernel_shares_read(struct kernel_shares *shares, const struct selection *selection,
                       const struct thread *thread, struct error *error)
{
    *shares = (struct kernel_shares){.categories = selection->categories};
    if (!selection->may_have_kernel_samples ||
        (double)thread->system_ns < LEAST_KERNEL_SHARE * (double)thread->cpu_ns)
        return 0;
    const struct count *counts = experiment_counts(selection->experiment, thread, error);
    if (!counts)
        return -1;
    shares->user = counts_of(counts, thread->count_rows, METRIC_USER_SAMPLES);
    shares->system = counts_of(counts, thread->count_rows, METRIC_SYSTEM_SAMPLES);
    return 0;
}

static int by_context(const void *context, const void *count)
{
    return smaller_first(*(const uint32_t *)context, ((const struct count *)count)->context);
}

static double count_samples(struct count_span span, uint32_t context)
{
    const struct count *found = bsearch(&context, span.rows, span.count, sizeof *found, by_context);
    return found ? (double)found->value : 0;
}

double kernel_shares_search(const struct kernel_shares *shares, uint32_t context)
{
    double in_kernel = count_samples(shares->system, context);
    return in_kernel > 0 ? in_kernel / (in_kernel + count_samples(shares->user, context)) : 0;
}
