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

int kernel_shares_read(struct kernel_shares *shares, const struct selection *selection,
                       const struct thread *thread, struct error *error)
{
    *shares = (struct kernel_shares){.categories = selection->categories};
    if (!selection->may_have_kernel_samples ||
        (double)thread->system_ns < LEAST_KERNEL_SHARE * (double)thread->cpu_ns)
        return 0;
    shares->counts = experiment_counts(selection->experiment, thread, error);
    shares->count_rows = thread->count_rows;
    return shares->counts ? 0 : -1;
}

static int by_metric_and_context(const void *first, const void *second)
{
    const struct count *a = first, *b = second;
    return smaller_first(a->metric, b->metric) ?: smaller_first(a->context, b->context);
}

static double count_samples(const struct kernel_shares *shares, enum metric metric,
                            uint32_t context)
{
    const struct count wanted = {.context = context, .metric = metric};
    const struct count *found =
        bsearch(&wanted, shares->counts, shares->count_rows, sizeof wanted, by_metric_and_context);
    return found ? (double)found->value : 0;
}

double kernel_shares_search(const struct kernel_shares *shares, uint32_t context)
{
    double in_kernel = count_samples(shares, METRIC_SYSTEM_SAMPLES, context);
    return in_kernel > 0
               ? in_kernel / (in_kernel + count_samples(shares, METRIC_USER_SAMPLES, context))
               : 0;
}
