#include "analyzer/views/html/resources.h"

#include "analyzer/query/timeline/resource_curves.h"
#include "analyzer/views/html/heat_map.h"

#include <math.h>

enum {
    MOST_PROCESSES = 128,
    MOST_NODES = 16,
};

static json_t *describe_curves(const struct page_run *run, const GArray *curves)
{
    static const char *const combinations[] = {
        [COMBINE_HIGHEST] = "highest",
        [COMBINE_SUM] = "sum",
        [COMBINE_MEAN] = "mean",
    };
    json_t *described = json_array();
    for (unsigned i = 0; i < curves->len; i++) {
        const struct curve *curve = ROW(curves, curve, i);
        json_t *values = json_array();
        for (unsigned column = 0; column < CURVE_COLUMNS; column++)
            json_array_append_new(values, value_number(rint(curve->values[column])));
        json_array_append_new(described,
                              json_pack("{ss ss so so}", "metric",
                                        series_metric_name(curve->metric), "combination",
                                        combinations[curve_combination_of(curve->metric)], "device",
                                        value_text(experiment_text(run->experiment, curve->device)),
                                        "values", values));
    }
    return described;
}

static void add_scopes(json_t *scopes, const struct page_run *run, const GArray *loads)
{
    for (unsigned i = 0; i < loads->len; i++) {
        const struct scope_load *load = ROW(loads, scope_load, i);
        g_autoptr(GArray) curves = curves_of_scope(run->selection, &load->scope);
        if (curves->len == 0)
            continue;
        json_t *scope = page_run_describe_scope(run, load);
        json_object_set_new(scope, "curves", describe_curves(run, curves));
        json_array_append_new(scopes, scope);
    }
}

json_t *resources_describe(const struct page_run *run, struct error *error)
{
    if (experiment_read_table(run->experiment, EXPERIMENT_SERIES_POINTS, error) < 0)
        return NULL;
    unsigned most_processes = page_run_limit(run, MOST_PROCESSES);
    g_autoptr(GArray) processes = run->loads[LEVEL_PROCESS]->len <= most_processes
                                      ? g_array_copy(run->loads[LEVEL_PROCESS])
                                      : heat_map_choose_rows(run, LEVEL_PROCESS, NULL);
    scope_loads_narrow(processes, most_processes);
    g_autoptr(GArray) nodes = g_array_copy(run->loads[LEVEL_NODE]);
    scope_loads_narrow(nodes, page_run_limit(run, MOST_NODES));
    json_t *scopes = json_array();
    add_scopes(scopes, run, processes);
    add_scopes(scopes, run, nodes);

    g_autoptr(GArray) combined = curves_combined(run->selection);
    struct curve_grid grid = curve_grid_of(run->selection);
    return json_pack("{so so so so}", "start_s", value_number(grid.start_s), "column_s",
                     value_number(grid.column_s), "combined", describe_curves(run, combined),
                     "scopes", scopes);
}
