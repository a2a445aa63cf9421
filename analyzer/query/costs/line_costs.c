#include "analyzer/query/costs/line_costs.h"

#include "analyzer/query/costs/costs.h"
#include "analyzer/query/costs/entries.h"
#include "analyzer/query/costs/frames.h"
#include "analyzer/query/figures.h"

/* Inlined code counts at the line that calls it, so that a function stays in one file. */
static uint32_t line_in_function(const struct experiment *experiment,
                                 const struct location *location)
{
    struct source_line at = source_line_in_function(experiment, location);
    const struct function *function = ROW(experiment->functions, function, location->function);
    return at.file == function->file ? at.line : function->line;
}

static void add_line(GArray *lines, const struct experiment *experiment, uint32_t context,
                     uint32_t callee, double time_ns)
{
    const struct location *location = context_location(experiment, context);
    struct cost_line line = {location->function, line_in_function(experiment, location), callee,
                             time_ns};
    if (time_ns > 0)
        g_array_append_val(lines, line);
}

static int by_line(const void *first, const void *second)
{
    const struct cost_line *a = first, *b = second;
    if (a->function != b->function)
        return larger_first(b->function, a->function);
    return a->line != b->line ? larger_first(b->line, a->line) : larger_first(a->callee, b->callee);
}

/* Programs that read the format add up all calls to a function to get its inclusive time. Recursive
 * calls are therefore left out, or they would be counted twice. */
static GArray *list_lines(const struct costs *costs)
{
    const struct experiment *experiment = costs->selection->experiment;
    struct grouping *functions = grouping_create(costs->selection, GROUP_BY_FUNCTION);
    struct entries entries;
    entries_init(&entries, functions);
    GArray *lines = g_array_new(false, false, sizeof(struct cost_line));
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t caller = ROW(experiment->contexts, context, context)->parent;
        add_line(lines, experiment, context, NO_ROW, costs_own(costs, context)[MEASURE_TIME_NS]);
        if (caller != NO_ROW && entries.by_context[context].count > 0)
            add_line(lines, experiment, caller, context_location(experiment, context)->function,
                     costs->inclusive_ns[context]);
    }
    entries_deinit(&entries);
    grouping_destroy(functions);
    g_array_sort(lines, by_line);
    return lines;
}

static GArray *join_equal_lines(GArray *lines)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < lines->len; i++) {
        const struct cost_line *line = ROW(lines, cost_line, i);
        if (kept > 0 && by_line(ROW(lines, cost_line, kept - 1), line) == 0)
            ROW(lines, cost_line, kept - 1)->time_ns += line->time_ns;
        else
            *ROW(lines, cost_line, kept++) = *line;
    }
    return g_array_set_size(lines, kept);
}

GArray *line_costs(const struct selection *selection, struct error *error)
{
    struct costs *costs = costs_create(selection);
    struct scope whole = selection_whole(selection);
    GArray *lines =
        costs_gather(costs, &whole, error) < 0 ? NULL : join_equal_lines(list_lines(costs));
    costs_destroy(costs);
    return lines;
}
