#include "analyzer/query/costs/costs.h"

#include "analyzer/query/costs/thread_sums.h"
#include "analyzer/query/costs/whole_sums.h"

int costs_gather(struct costs *costs, const struct scope *scope, struct error *error)
{
    const struct selection *selection = costs->selection;
    if (scope_is_whole(selection, scope)) {
        const GArray *totals = whole_sums_totals(selection, error);
        if (!totals)
            return -1;
        costs_clear(costs);
        costs_add(costs, (const struct total *)totals->data, totals->len);
    } else {
        struct thread_sums sums = {.costs = costs, .block_use = BLOCKS_READ};
        if (thread_sums_gather(&sums, scope, error) < 0)
            return -1;
    }
    costs_sum_up(costs);
    return 0;
}
