#include "analyzer/views/html/heat_map.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/timeline/heat_map.h"

#include <math.h>

enum {
    MOST_ROWS = 256,
    MOST_CELLS = 24000,
    MOST_COLUMNS = 200,
};

/* ACTIVITIES in page/heat_map.js has the order of enum activity_kind. */
static json_t *describe_cell(const struct page_run *run, const struct heat_cell *cell)
{
    const struct experiment *experiment = run->experiment;
    json_t *described = json_array();
    for (enum activity_kind activity = 0; activity < HEAT_ACTIVITY_COUNT; activity++)
        json_array_append_new(described, value_number(rint(cell->pct[activity])));
    const char *name = NULL;
    if (cell->top_function != NO_ROW)
        name = experiment_text(experiment,
                               ROW(experiment->functions, function, cell->top_function)->name);
    json_array_append_new(described, value_text_index(run->texts, name));
    if (cell->ties > 0)
        json_array_append_new(described, json_integer(cell->ties));
    return described;
}

static json_t *describe_rows(const struct page_run *run, const GArray *loads,
                             const struct heat_map *map)
{
    json_t *rows = json_array();
    const struct heat_cell *cell = map->cells;
    for (unsigned i = 0; i < loads->len; i++) {
        json_t *cells = json_array();
        for (unsigned column = 0; column < map->columns; column++)
            json_array_append_new(cells, describe_cell(run, cell++));
        json_t *row = page_run_describe_scope(run, ROW(loads, scope_load, i));
        json_object_set_new(row, "cells", cells);
        json_array_append_new(rows, row);
    }
    return rows;
}

GArray *heat_map_choose_rows(const struct page_run *run, enum level level, unsigned *total)
{
    GArray *loads = g_array_copy(run->loads[level]);
    scope_loads_keep_compared(loads);
    if (total)
        *total = loads->len;
    scope_loads_narrow(loads, MIN(page_run_affordable_scopes(run, loads, run->tick_rows),
                                  page_run_limit(run, MOST_ROWS)));
    return loads;
}

json_t *heat_map_describe(const struct page_run *run, enum level level, struct error *error)
{
    unsigned total;
    g_autoptr(GArray) loads = heat_map_choose_rows(run, level, &total);
    unsigned most_columns =
        MIN(MOST_COLUMNS, page_run_limit(run, MOST_CELLS) / MAX(loads->len, 1U));
    struct heat_map *map = heat_map_create(run->summary, loads, most_columns, error);
    if (!map)
        return NULL;
    json_t *described = json_pack("{so si so so}", "rows", describe_rows(run, loads, map), "total",
                                  total, "start_s", value_number(seconds(map->start_ns)),
                                  "column_s", value_number(seconds(map->column_ns)));
    heat_map_destroy(map);
    return described;
}
