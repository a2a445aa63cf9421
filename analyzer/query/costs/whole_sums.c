#include "analyzer/query/costs/whole_sums.h"

#include "analyzer/query/costs/thread_sums.h"
#include "analyzer/query/selection/stored_checks.h"

/* An array is NULL until it has been added up. */
struct whole_sums {
    GArray *totals;
    GArray *spreads[GROUP_BY_FRAME];
    bool is_announced[GROUP_BY_FRAME];
};

static void destroy(void *data)
{
    struct whole_sums *whole = data;
    g_clear_pointer(&whole->totals, g_array_unref);
    for (enum grouping_kind kind = 0; kind < GROUP_BY_FRAME; kind++)
        g_clear_pointer(&whole->spreads[kind], g_array_unref);
    g_free(whole);
}

static struct whole_sums *whole_sums_of(const struct selection *selection)
{
    if (!selection_result(selection, "whole sums"))
        selection_keep_result(selection, "whole sums", g_new0(struct whole_sums, 1), destroy);
    return selection_result(selection, "whole sums");
}

void whole_sums_announce(const struct selection *selection, enum grouping_kind kind)
{
    whole_sums_of(selection)->is_announced[kind] = true;
}

/* Adds up whatever is announced and still missing. */
static int add_up(struct whole_sums *whole, const struct selection *selection, struct error *error)
{
    struct thread_sums sums = {.costs = costs_create(selection), .block_use = BLOCKS_READ};
    struct grouping *groupings[GROUP_BY_FRAME] = {0};
    for (enum grouping_kind kind = 0; kind < GROUP_BY_FRAME; kind++) {
        if (!whole->is_announced[kind] || whole->spreads[kind])
            continue;
        groupings[kind] = grouping_create(selection, kind);
        sums.spreads[kind] = spreads_create(groupings[kind]);
    }
    int result = thread_sums_gather(&sums, &selection->whole, error);
    if (result == 0 && !whole->totals) {
        whole->totals = g_array_new(false, false, sizeof(struct total));
        costs_list(sums.costs, whole->totals);
    }
    costs_destroy(sums.costs);
    for (enum grouping_kind kind = 0; kind < GROUP_BY_FRAME; kind++) {
        if (!groupings[kind])
            continue;
        if (result == 0) {
            whole->spreads[kind] = g_array_new(false, false, sizeof(struct spread));
            spreads_list_by_group(sums.spreads[kind], whole->spreads[kind]);
        }
        spreads_destroy(sums.spreads[kind]);
        grouping_destroy(groupings[kind]);
    }
    return result;
}

bool whole_sums_are_stored(const struct selection *selection)
{
    return selection->experiment->totals->len > 0 &&
           scope_is_everything(selection, &selection->whole);
}

const GArray *whole_sums_totals(const struct selection *selection, struct error *error)
{
    if (whole_sums_are_stored(selection))
        return selection->experiment->totals;
    struct whole_sums *whole = whole_sums_of(selection);
    if (!whole->totals)
        add_up(whole, selection, error);
    return whole->totals;
}

const GArray *whole_sums_spreads(const struct selection *selection, enum grouping_kind kind,
                                 struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    if (whole_sums_are_stored(selection) &&
        stored_spreads_hold(experiment, scope_thread(selection, &selection->whole, 0),
                            &selection->whole.threshold))
        return spreads_stored(experiment, kind);
    struct whole_sums *whole = whole_sums_of(selection);
    whole->is_announced[kind] = true;
    if (!whole->spreads[kind])
        add_up(whole, selection, error);
    return whole->spreads[kind];
}
