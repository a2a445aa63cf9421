#include "analyzer/query/costs/thread_sums.h"

#include "analyzer/query/selection/parts.h"
#include "analyzer/query/selection/stored_checks.h"

static void clear(struct thread_sums *sums)
{
    costs_clear(sums->costs);
    for (enum grouping_kind kind = 0; kind <= GROUP_BY_FRAME; kind++)
        if (sums->spreads[kind])
            spreads_clear(sums->spreads[kind]);
}

static void *create(const void *whole_pointer)
{
    const struct thread_sums *whole = whole_pointer;
    struct thread_sums *sums = g_new0(struct thread_sums, 1);
    sums->costs = costs_create(whole->costs->selection);
    sums->owners = whole->owners;
    for (enum grouping_kind kind = 0; kind <= GROUP_BY_FRAME; kind++)
        if (whole->spreads[kind])
            sums->spreads[kind] = spreads_create(spreads_grouping(whole->spreads[kind]));
    return sums;
}

static void destroy(void *data)
{
    struct thread_sums *sums = data;
    costs_destroy(sums->costs);
    for (enum grouping_kind kind = 0; kind <= GROUP_BY_FRAME; kind++)
        g_clear_pointer(&sums->spreads[kind], spreads_destroy);
    g_free(sums);
}

static bool has_spreads(const struct thread_sums *sums)
{
    for (enum grouping_kind kind = 0; kind <= GROUP_BY_FRAME; kind++)
        if (sums->spreads[kind])
            return true;
    return false;
}

static struct working_set working_set_of(const struct part *part)
{
    return working_threads_of(scope_thread(part->selection, &part->scope, 0), part->scope.count,
                              &part->scope.threshold);
}

static void add_spreads(struct thread_sums *sums, const struct working_set *working,
                        const struct block_spread *rows, uint32_t count)
{
    for (enum grouping_kind kind = 0; kind <= GROUP_BY_FRAME; kind++)
        if (sums->spreads[kind])
            spreads_add_block(sums->spreads[kind], working, rows, count);
}

/* Which threads are working depends on the scope, so a block's spreads may not be the scope's. */
static bool block_holds(const struct thread_block *block, const struct working_set *working)
{
    return block->working_threads == working->count &&
           stored_sums_agree(block->working_ns, working->cpu_ns);
}

static int add_block(struct thread_sums *sums, const struct part *part,
                     const struct working_set *working, struct error *error)
{
    const struct experiment *experiment = part->selection->experiment;
    const struct thread_block *block = part->block;
    uint32_t spread_rows = has_spreads(sums) ? block->spread_rows : 0;
    const struct total *totals = experiment_fetch(experiment, EXPERIMENT_BLOCK_TOTALS,
                                                  block->first_total, block->total_rows, error);
    const struct block_spread *spreads = experiment_fetch(experiment, EXPERIMENT_BLOCK_SPREADS,
                                                          block->first_spread, spread_rows, error);
    if (!totals || !spreads)
        return -1;
    costs_add(sums->costs, totals, block->total_rows);
    add_spreads(sums, working, spreads, spread_rows);
    return 0;
}

static int add_thread(struct thread_sums *sums, const struct part *part, uint32_t index,
                      struct error *error)
{
    const struct selection *selection = part->selection;
    uint32_t thread = part_thread(part, index);
    struct amounts amounts;
    if ((sums->owners ? selection_owned_amounts(&amounts, selection, thread, sums->owners, error)
                      : selection_amounts(&amounts, selection, thread, error)) < 0)
        return -1;
    costs_add(sums->costs, amounts.times.rows, amounts.times.count);
    costs_add(sums->costs, amounts.system_times.rows, amounts.system_times.count);
    costs_add(sums->costs, amounts.sleeps.rows, amounts.sleeps.count);
    costs_add(sums->costs, amounts.events.rows, amounts.events.count);
    bool is_working = scope_thread_is_working(selection, &part->scope, index);
    for (enum grouping_kind kind = 0; kind <= GROUP_BY_FRAME; kind++)
        if (sums->spreads[kind])
            spreads_add_thread(sums->spreads[kind], thread, is_working, &amounts);
    return 0;
}

static int add(void *data, const struct part *part, struct error *error)
{
    struct thread_sums *sums = data;
    if (part->block) {
        struct working_set working = working_set_of(part);
        if (!has_spreads(sums) || block_holds(part->block, &working))
            return add_block(sums, part, &working, error);
    }
    for (uint32_t i = 0; i < part->scope.count; i++)
        if (add_thread(sums, part, i, error) < 0)
            return -1;
    return 0;
}

static void store_block(const struct part *part, const struct working_set *working,
                        const GArray *totals, const GArray *spreads)
{
    const struct experiment *experiment = part->selection->experiment;
    struct thread_block block = {
        .first_thread = part_thread(part, 0),
        .thread_rows = part->scope.count,
        .first_total = experiment->block_totals->len,
        .total_rows = totals->len,
        .first_spread = experiment->block_spreads->len,
        .spread_rows = spreads->len,
        .working_threads = working->count,
        .working_ns = working->cpu_ns,
    };
    g_array_append_val(experiment->blocks, block);
    g_array_append_vals(experiment->block_totals, totals->data, totals->len);
    g_array_append_vals(experiment->block_spreads, spreads->data, spreads->len);
}

static void join(void *whole_pointer, void *data, const struct part *part)
{
    struct thread_sums *whole = whole_pointer, *sums = data;
    g_autoptr(GArray) totals = g_array_new(false, false, sizeof(struct total));
    g_autoptr(GArray) spreads = g_array_new(false, false, sizeof(struct block_spread));
    costs_list(sums->costs, totals);
    for (enum grouping_kind kind = 0; kind <= GROUP_BY_FRAME; kind++)
        if (sums->spreads[kind])
            spreads_list(sums->spreads[kind], spreads);
    clear(sums);

    struct working_set working = working_set_of(part);
    costs_add(whole->costs, (const struct total *)totals->data, totals->len);
    add_spreads(whole, &working, (const struct block_spread *)spreads->data, spreads->len);
    if (whole->block_use == BLOCKS_STORED)
        store_block(part, &working, totals, spreads);
}

int thread_sums_gather(struct thread_sums *sums, const struct scope *scope, struct error *error)
{
    const struct part_job job = {create, destroy, add, join, sums->block_use == BLOCKS_READ};
    clear(sums);
    return parts_add_up(&job, sums, sums->costs->selection, scope, error);
}
