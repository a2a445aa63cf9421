#include "analyzer/query/compare/inclusive_times.h"

#include "analyzer/query/costs/costs.h"
#include "analyzer/query/costs/entries.h"
#include "analyzer/query/figures.h"

#include <math.h>

enum {
    MOST_THREADS = 1024
};

struct inclusive_sums {
    struct costs *costs;
    struct entries entries;
    double *context_ns, *group_ns; /* of one thread; all zero between threads */
    double *slowest_s;
};

/* Waits for a CPU are spread evenly over what the thread runs. */
static void add_thread(struct inclusive_sums *sums, const struct selected_thread *thread,
                       unsigned group_count)
{
    double stretch = 1 + fmax(thread->preempted_ns, 0) / MAX(thread->cpu_ns, 1);
    const struct costs *costs = sums->costs;
    for (unsigned i = costs->contexts->len; i-- > 0;) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t parent = ROW(costs->selection->experiment->contexts, context, context)->parent;
        const double *own = costs_own(costs, context);
        double time_ns =
            sums->context_ns[context] + stretch * own[MEASURE_TIME_NS] + own[MEASURE_BLOCKED_NS];
        sums->context_ns[context] = 0;
        if (parent != NO_ROW)
            sums->context_ns[parent] += time_ns;
        struct entry_span span = sums->entries.by_context[context];
        for (uint32_t j = 0; j < span.count; j++)
            sums->group_ns[g_array_index(sums->entries.groups, uint32_t, span.first + j)] +=
                time_ns;
    }
    for (unsigned group = 0; group < group_count; group++) {
        sums->slowest_s[group] = MAX(sums->slowest_s[group], seconds(sums->group_ns[group]));
        sums->group_ns[group] = 0;
    }
}

double *inclusive_times_slowest(const struct selection *selection, enum grouping_kind kind,
                                uint32_t wanted_thread, struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    struct grouping *grouping = grouping_create(selection, kind);
    struct inclusive_sums sums = {
        .costs = costs_create(selection),
        .context_ns = g_new0(double, experiment->contexts->len),
        .group_ns = g_new0(double, grouping->groups->len),
        .slowest_s = g_new0(double, grouping->groups->len + 1),
    };
    entries_init(&sums.entries, grouping);
    struct scope whole = selection_whole(selection);
    uint32_t stride = whole.count / MOST_THREADS + 1;
    uint32_t wanted_process =
        whole.count ? scope_thread(selection, &whole, wanted_thread)->process : NO_ROW;
    for (uint32_t i = 0; sums.slowest_s && i < whole.count; i++) {
        const struct selected_thread *thread = scope_thread(selection, &whole, i);
        if ((thread->process % stride != 0 && thread->process != wanted_process) ||
            !scope_thread_is_working(selection, &whole, i) || thread->is_helper)
            continue;
        struct scope scope = {.first = i};
        selection_next_scope(selection, LEVEL_THREAD, &scope);
        if (costs_gather(sums.costs, &scope, error) < 0)
            g_clear_pointer(&sums.slowest_s, g_free);
        else
            add_thread(&sums, thread, grouping->groups->len);
    }
    entries_deinit(&sums.entries);
    costs_destroy(sums.costs);
    g_free(sums.context_ns);
    g_free(sums.group_ns);
    grouping_destroy(grouping);
    return sums.slowest_s;
}
