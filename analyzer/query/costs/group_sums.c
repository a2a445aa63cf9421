#include "analyzer/query/costs/group_sums.h"

#include "analyzer/query/costs/entries.h"
#include "analyzer/query/costs/thread_sums.h"
#include "analyzer/query/costs/whole_sums.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/selection/stored_checks.h"

struct group_sums {
    const struct grouping *grouping;
    struct entries entries;
    struct costs *costs;
    struct spreads *spreads;
    struct group_sum *by_group;
    bool *is_ranked;
    GPtrArray *ranked;
};

struct group_sums *group_sums_create(const struct grouping *grouping)
{
    struct group_sums *sums = g_new(struct group_sums, 1);
    sums->grouping = grouping;
    entries_init(&sums->entries, grouping);
    sums->costs = costs_create(grouping->selection);
    sums->spreads = spreads_create(grouping);
    sums->by_group = g_new(struct group_sum, grouping->groups->len);
    sums->is_ranked = g_new0(bool, grouping->groups->len);
    sums->ranked = g_ptr_array_new();
    return sums;
}

void group_sums_destroy(struct group_sums *sums)
{
    entries_deinit(&sums->entries);
    costs_destroy(sums->costs);
    spreads_destroy(sums->spreads);
    g_free(sums->by_group);
    g_free(sums->is_ranked);
    g_ptr_array_unref(sums->ranked);
    g_free(sums);
}

/* The stored sleep of a category or an MPI call includes that of hidden code. */
static bool may_be_stored(const struct grouping *grouping)
{
    const struct filter *filter = &grouping->selection->filter;
    const GArray *stored = spreads_stored(grouping->selection->experiment, grouping->kind);
    return stored && stored->len == grouping->groups->len &&
           !(grouping_omits_idle_sleep(grouping) && (filter->modules || filter->functions));
}

void group_sums_announce(const struct group_sums *sums)
{
    if (may_be_stored(sums->grouping))
        whole_sums_announce(sums->grouping->selection, sums->grouping->kind);
}

static struct group_sum *sum_of(struct group_sums *sums, uint32_t group)
{
    struct group_sum *sum = &sums->by_group[group];
    if (!sums->is_ranked[group]) {
        sums->is_ranked[group] = true;
        *sum = (struct group_sum){.group = group};
        g_ptr_array_add(sums->ranked, sum);
    }
    return sum;
}

static void add_context(struct group_sums *sums, uint32_t context)
{
    const double *own = costs_own(sums->costs, context);
    uint32_t owner = sums->grouping->owners[context];
    for (unsigned measure = 0; owner != NO_ROW && measure < sums->costs->measure_count; measure++)
        if (own[measure] > 0)
            sum_of(sums, owner)->own[measure] += own[measure];

    double inclusive_ns = sums->costs->inclusive_ns[context];
    struct entry_span span = sums->entries.by_context[context];
    for (uint32_t i = 0; inclusive_ns > 0 && i < span.count; i++)
        sum_of(sums, g_array_index(sums->entries.groups, uint32_t, span.first + i))->inclusive_ns +=
            inclusive_ns;
}

static int compare_hottest_first(const void *first_pointer, const void *second_pointer)
{
    const struct group_sum *first = *(const struct group_sum *const *)first_pointer;
    const struct group_sum *second = *(const struct group_sum *const *)second_pointer;
    int order = larger_first(first->own[MEASURE_TIME_NS], second->own[MEASURE_TIME_NS]);
    if (order == 0)
        order = larger_first(first->inclusive_ns, second->inclusive_ns);
    return order ? order : larger_first(second->group, first->group);
}

static void add_contexts(struct group_sums *sums)
{
    g_ptr_array_set_size(sums->ranked, 0);
    for (unsigned i = 0; i < sums->costs->contexts->len; i++)
        add_context(sums, g_array_index(sums->costs->contexts, uint32_t, i));
    for (unsigned i = 0; i < sums->ranked->len; i++)
        sums->is_ranked[((const struct group_sum *)sums->ranked->pdata[i])->group] = false;
}

static bool has_any_amount(const struct group_sum *sum)
{
    for (unsigned measure = 0; measure < MEASURES_MAX; measure++)
        if (sum->own[measure] > 0)
            return true;
    return false;
}

/* Ranks the groups of the costs, with the spreads from `known`, or else those that were gathered.
 * Returns false if those are not the spreads of these groups. Functions and loops are the file's
 * own rows, but all other groups depend on rules and filters. */
static bool rank_groups(struct group_sums *sums, const GArray *known)
{
    bool do_agree = true;
    add_contexts(sums);
    for (unsigned i = sums->ranked->len; i-- > 0;) {
        struct group_sum *sum = sums->ranked->pdata[i];
        sum->spread =
            known ? *ROW(known, spread, sum->group) : spreads_of_group(sums->spreads, sum->group);
        do_agree &= stored_sums_agree(sum->spread.total_ns, sum->own[MEASURE_TIME_NS]);
        if (!grouping_omits_idle_sleep(sums->grouping))
            continue;
        sum->own[MEASURE_BLOCKED_NS] = sum->spread.working_blocked_ns;
        if (!has_any_amount(sum))
            g_ptr_array_remove_index_fast(sums->ranked, i);
    }
    g_ptr_array_sort(sums->ranked, compare_hottest_first);
    return do_agree || sums->grouping->kind == GROUP_BY_FUNCTION ||
           sums->grouping->kind == GROUP_BY_LOOP;
}

static int gather_threads(struct group_sums *sums, const struct scope *scope, enum block_use use,
                          struct error *error)
{
    struct thread_sums gathered = {.costs = sums->costs, .block_use = use};
    gathered.spreads[sums->grouping->kind] = sums->spreads;
    if (thread_sums_gather(&gathered, scope, error) < 0)
        return -1;
    costs_sum_up(sums->costs);
    return 0;
}

/* With stored totals, the counts are read for the spreads alone. */
static int gather_without_stored_spreads(struct group_sums *sums, const struct scope *scope,
                                         struct error *error)
{
    const struct grouping *grouping = sums->grouping;
    if (!scope_is_whole(grouping->selection, scope) || !whole_sums_are_stored(grouping->selection))
        return gather_threads(sums, scope, BLOCKS_UNUSED, error);
    struct thread_sums gathered = {.costs = sums->costs, .owners = grouping->owners};
    gathered.spreads[grouping->kind] = sums->spreads;
    return thread_sums_gather(&gathered, scope, error) < 0
               ? -1
               : costs_gather(sums->costs, scope, error);
}

const GPtrArray *group_sums_compute(struct group_sums *sums, const struct scope *scope,
                                    struct error *error)
{
    const struct grouping *grouping = sums->grouping;
    if (may_be_stored(grouping) && scope_is_whole(grouping->selection, scope)) {
        const GArray *spreads = whole_sums_spreads(grouping->selection, grouping->kind, error);
        if (!spreads || costs_gather(sums->costs, scope, error) < 0)
            return NULL;
        if (rank_groups(sums, spreads))
            return sums->ranked;
    } else if (may_be_stored(grouping)) {
        if (gather_threads(sums, scope, BLOCKS_READ, error) < 0)
            return NULL;
        if (rank_groups(sums, NULL))
            return sums->ranked;
    }
    if (gather_without_stored_spreads(sums, scope, error) < 0)
        return NULL;
    rank_groups(sums, NULL);
    return sums->ranked;
}
