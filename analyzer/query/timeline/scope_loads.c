#include "analyzer/query/timeline/scope_loads.h"

#include "analyzer/query/figures.h"
#include "common/order.h"

static void measure_thread(const struct summary *summary, struct scope_load *load)
{
    const struct activity *activity = ROW(summary->activities, activity, load->scope.first);
    load->is_compared = activity_needs_cpu(activity);
    load->elapsed_ns = activity->elapsed_ns;
    load->useful_ns = activity->useful_ns;
    load->doubtful_ns = activity->doubtful_ns;
}

/* Sets the load to the mean of the scope's ranks. */
static void measure_ranks(const struct summary *summary, struct scope_load *load)
{
    const GArray *activities = summary->activities;
    unsigned ranks = 0;
    for (struct scope process = {.first = load->scope.first};
         selection_next_scope(summary->selection, LEVEL_PROCESS, &process) &&
         process.first < load->scope.first + load->scope.count;) {
        bool needs_cpu = false;
        for (uint32_t i = 0; i < process.count; i++)
            needs_cpu |= activity_needs_cpu(ROW(activities, activity, process.first + i));
        if (!needs_cpu)
            continue;
        struct rank_load rank = efficiency_rank_load(summary->selection, activities, &process);
        load->elapsed_ns += rank.loads[ESTIMATE_AS_WAIT].runtime_ns;
        load->useful_ns += rank.loads[ESTIMATE_AS_WAIT].mean_ns;
        load->doubtful_ns +=
            rank.loads[ESTIMATE_AS_WORK].mean_ns - rank.loads[ESTIMATE_AS_WAIT].mean_ns;
        ranks++;
    }
    load->is_compared = ranks > 0;
    load->elapsed_ns /= MAX(ranks, 1U);
    load->useful_ns /= MAX(ranks, 1U);
    load->doubtful_ns /= MAX(ranks, 1U);
}

static int compare_order(const void *first_pointer, const void *second_pointer)
{
    const struct scope_load *first = first_pointer, *second = second_pointer;
    return smaller_first(first->order, second->order);
}

/* Sorts the compared scopes from the slowest to the fastest, and then the others by falling CPU
 * time. */
static int compare_slowest_first(const void *first_pointer, const void *second_pointer)
{
    const struct scope_load *first = *(const struct scope_load *const *)first_pointer;
    const struct scope_load *second = *(const struct scope_load *const *)second_pointer;
    if (first->is_compared != second->is_compared)
        return second->is_compared - first->is_compared;
    if (first->extreme != second->extreme)
        return (int)first->extreme - (int)second->extreme;
    if (first->meets_slowest_rank != second->meets_slowest_rank)
        return second->meets_slowest_rank - first->meets_slowest_rank;
    return first->is_compared ? larger_first(first->useful_ns, second->useful_ns)
                              : larger_first(first->scope.cpu_ns, second->scope.cpu_ns);
}

static GPtrArray *sort_slowest_first(GArray *loads, unsigned *compared_count)
{
    GPtrArray *sorted = g_ptr_array_sized_new(loads->len);
    *compared_count = 0;
    for (unsigned i = 0; i < loads->len; i++) {
        g_ptr_array_add(sorted, ROW(loads, scope_load, i));
        *compared_count += ROW(loads, scope_load, i)->is_compared;
    }
    g_ptr_array_sort(sorted, compare_slowest_first);
    return sorted;
}

static void mark_extremes(GArray *loads)
{
    unsigned compared;
    g_autoptr(GPtrArray) sorted = sort_slowest_first(loads, &compared);
    if (compared < 2)
        return;
    ((struct scope_load *)sorted->pdata[0])->extreme = EXTREME_SLOWEST;
    ((struct scope_load *)sorted->pdata[compared - 1])->extreme = EXTREME_FASTEST;
}

/* Marks the ranks that the summary found, since it allows for several launches and for ranks that
 * were cut short. */
static void mark_extreme_ranks(GArray *loads, const struct efficiency *efficiency)
{
    for (unsigned i = 0; i < loads->len; i++) {
        struct scope_load *load = ROW(loads, scope_load, i);
        if (load->scope.first == efficiency->slowest.scope.first)
            load->extreme = EXTREME_SLOWEST;
        else if (load->scope.first == efficiency->fastest.scope.first)
            load->extreme = EXTREME_FASTEST;
    }
}

GArray *scope_loads_list(const struct summary *summary, enum level level)
{
    const struct selection *selection = summary->selection;
    GArray *loads = g_array_new(false, false, sizeof(struct scope_load));
    for (struct scope scope = {0}; selection_next_scope(selection, level, &scope);) {
        if (scope.cpu_ns == 0)
            continue;
        const struct process *process = scope_process(selection, &scope, 0);
        struct scope_load load = {.scope = scope, .extreme = EXTREME_NONE};
        (level == LEVEL_THREAD ? measure_thread : measure_ranks)(summary, &load);
        if (level >= LEVEL_PROCESS)
            load.order = process->rank == NO_RANK ? UINT64_MAX
                                                  : (uint64_t)process->launch << 32 | process->rank;
        g_array_append_val(loads, load);
    }
    g_array_sort(loads, compare_order);
    if (level == LEVEL_PROCESS && summary->efficiency.ranks > 1)
        mark_extreme_ranks(loads, &summary->efficiency);
    else
        mark_extremes(loads);
    const struct scope *slowest = &summary->efficiency.slowest.scope;
    for (unsigned i = 0; summary->efficiency.ranks > 1 && i < loads->len; i++) {
        struct scope_load *load = ROW(loads, scope_load, i);
        load->meets_slowest_rank = load->scope.first < slowest->first + slowest->count &&
                                   slowest->first < load->scope.first + load->scope.count;
    }
    return loads;
}

GArray *scope_loads_within(const GArray *loads, const struct scope *outer)
{
    GArray *within = g_array_new(false, false, sizeof(struct scope_load));
    for (unsigned i = 0; i < loads->len; i++) {
        const struct scope_load *load = ROW(loads, scope_load, i);
        if (load->scope.first >= outer->first && load->scope.first < outer->first + outer->count)
            g_array_append_vals(within, load, 1);
    }
    return within;
}

static void keep_chosen(GArray *loads, const bool *is_chosen)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < loads->len; i++)
        if (is_chosen[i])
            *ROW(loads, scope_load, kept++) = *ROW(loads, scope_load, i);
    g_array_set_size(loads, kept);
}

void scope_loads_keep_compared(GArray *loads)
{
    g_autofree bool *is_chosen = g_new(bool, loads->len);
    for (unsigned i = 0; i < loads->len; i++)
        is_chosen[i] = ROW(loads, scope_load, i)->is_compared;
    keep_chosen(loads, is_chosen);
}

/* Chooses `wanted` of the `available` compared scopes that are not chosen yet, evenly spaced. */
static void choose_evenly(const GArray *loads, bool *is_chosen, unsigned wanted, unsigned available)
{
    unsigned credit = available - 1;
    for (unsigned i = 0; i < loads->len; i++) {
        if (is_chosen[i] || !ROW(loads, scope_load, i)->is_compared)
            continue;
        credit += wanted;
        is_chosen[i] = credit >= available;
        if (is_chosen[i])
            credit -= available;
    }
}

void scope_loads_narrow(GArray *loads, unsigned limit)
{
    limit = MAX(limit, 2U);
    if (loads->len <= limit)
        return;
    unsigned compared;
    g_autoptr(GPtrArray) sorted = sort_slowest_first(loads, &compared);
    bool compared_fit = compared <= limit;
    unsigned slowest = compared_fit ? limit : MAX(limit / 4, MIN(limit - 1, 2U));
    unsigned fastest = compared_fit ? 0 : MAX(limit / 8, 1U);

    g_autofree bool *is_chosen = g_new0(bool, loads->len);
    for (unsigned i = 0; i < sorted->len; i++)
        is_chosen[(struct scope_load *)sorted->pdata[i] - ROW(loads, scope_load, 0)] =
            i < slowest || (i < compared && i >= compared - fastest);
    if (!compared_fit)
        choose_evenly(loads, is_chosen, limit - slowest - fastest, compared - slowest - fastest);
    keep_chosen(loads, is_chosen);
}
