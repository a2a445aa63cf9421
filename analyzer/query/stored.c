#include "analyzer/query/stored.h"

#include "analyzer/query/costs/thread_sums.h"
#include "analyzer/query/loops/measures.h"
#include "analyzer/query/openmp/losses.h"
#include "analyzer/query/openmp/openmp_causes.h"
#include "analyzer/query/team_sums.h"
#include "analyzer/query/waiting/lateness.h"
#include "analyzer/query/waiting/stored_lateness.h"

enum {
    /* A smaller experiment stores no totals: reading its counts takes a few milliseconds, or little
     * longer than reading totals would. */
    FEWEST_COUNTS = 100 * 1000,
    FEWEST_THREADS = 8,

    /* A block has at least as many counts and ticks as take some tens of milliseconds to read.
     * Blocks are made larger where their sums would add much to the file, or to the merge's memory.
     */
    FEWEST_BLOCK_ROWS = 4 * 1000 * 1000,
    FEWEST_BLOCK_ROWS_PER_CONTEXT = 64,
    MOST_BLOCKS = 128,
    FEWEST_BLOCKS = 4,
};

static const struct team_sum *const team_sums[MOST_TEAM_SUMS] = {&openmp_causes_sum, &regions_sum,
                                                                 &serial_code_sum};

/* One pass over the counts serves the totals, all spreads and the blocks. */
static int store_sums(struct experiment *experiment, struct selection *selection,
                      uint64_t block_rows, struct error *error)
{
    struct thread_sums sums = {.costs = costs_create(selection)};
    struct grouping *groupings[GROUP_BY_FRAME];
    for (enum grouping_kind kind = 0; kind < GROUP_BY_FRAME; kind++) {
        groupings[kind] = grouping_create(selection, kind);
        sums.spreads[kind] = spreads_create(groupings[kind]);
    }
    if (block_rows > 0) {
        sums.block_use = BLOCKS_STORED;
        selection->part_rows = block_rows;
    }
    int result = thread_sums_gather(&sums, &selection->whole, error);
    costs_list(sums.costs, experiment->totals);
    costs_destroy(sums.costs);
    for (enum grouping_kind kind = 0; kind < GROUP_BY_FRAME; kind++) {
        spreads_list_by_group(sums.spreads[kind], spreads_stored(experiment, kind));
        spreads_destroy(sums.spreads[kind]);
        grouping_destroy(groupings[kind]);
    }
    return result;
}

static int store_results(struct experiment *experiment, struct selection *selection,
                         uint64_t block_rows, struct error *error)
{
    g_array_unref(experiment->shares);
    experiment->shares = g_array_ref(selection->shares);
    if (store_sums(experiment, selection, block_rows, error) < 0 ||
        scope_measures_store(experiment, selection, error) < 0)
        return -1;
    if (experiment->blocks->len == 0)
        return 0;
    const struct lateness *lateness = lateness_of(selection, error);
    if (!lateness)
        return -1;
    if (lateness->has_one_launch)
        stored_lateness_write(experiment, lateness);
    return team_sums_store(team_sums, experiment, selection, error);
}

void query_store_totals_always(struct experiment *experiment, uint64_t block_rows)
{
    struct error error;
    struct selection *selection = selection_create(experiment, NULL, &error);
    if (!selection || store_results(experiment, selection, block_rows, &error) < 0) {
        experiment->scratch.has_failed = true; /* only a store can fail */
        experiment->scratch.failure = error;
    }
    selection_destroy(selection);
}

void query_store_totals(struct experiment *experiment)
{
    uint64_t counts = experiment_merged_rows(experiment, EXPERIMENT_COUNTS);
    uint64_t rows = counts + experiment_merged_rows(experiment, EXPERIMENT_TICKS);
    uint64_t block_rows = (uint64_t)FEWEST_BLOCK_ROWS_PER_CONTEXT * experiment->contexts->len;
    block_rows = MAX(MAX(block_rows, FEWEST_BLOCK_ROWS), rows / MOST_BLOCKS);
    if (counts >= FEWEST_COUNTS && experiment->threads->len >= FEWEST_THREADS)
        query_store_totals_always(experiment, rows >= FEWEST_BLOCKS * block_rows ? block_rows : 0);
}
