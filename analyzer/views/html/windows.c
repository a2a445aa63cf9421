#include "analyzer/views/html/windows.h"

#include "analyzer/query/figures.h"
#include "analyzer/views/html/tables.h"

#include <math.h>

enum {
    MOST_STEPS = 10,
    MOST_SCOPES = 1000,        /* of all windows together */
    AFFORDABLE_ROWS = 6000000, /* each window reads all ticks and contexts, for each level */
};

/* The run is cut into equal steps, and every series of successive steps is a window, except the
 * whole run. */
static unsigned count_windows(unsigned steps)
{
    return steps * (steps + 1) / 2 - 1;
}

/* Whether the level divides the run further than the one above it. If not, their tables are the
 * same. */
static bool is_new_level(const struct page_run *run, enum level level)
{
    return level == LEVEL_CLUSTER || run->loads[level]->len > run->loads[level - 1]->len;
}

/* Whether the page can afford that many windows at all levels down to `finest`. */
static bool affords(const struct page_run *run, unsigned steps, enum level finest)
{
    uint64_t scopes = 0, rows = 0;
    for (enum level level = LEVEL_CLUSTER; level <= finest; level++) {
        if (!is_new_level(run, level))
            continue;
        scopes += run->loads[level]->len;
        rows += run->tick_rows + (uint64_t)run->experiment->contexts->len * run->loads[level]->len;
    }
    return count_windows(steps) * scopes <= page_run_limit(run, MOST_SCOPES) &&
           count_windows(steps) * rows <= page_run_limit(run, AFFORDABLE_ROWS);
}

static int add_level(json_t *scopes, const struct page_run *run, const struct selection *window,
                     enum level level, const json_t *titles, struct error *error)
{
    struct view views[TABLE_KINDS] = {0};
    for (unsigned kind = RANKING_KINDS; kind < TABLE_KINDS; kind++)
        if (json_object_get(titles, table_kinds[kind].key))
            views[kind] = table_kinds[kind].make(window, level);
    int result = 0;
    for (struct scope scope = {0}; result == 0 && selection_next_scope(window, level, &scope);) {
        const struct json_field fields[] = {
            {"level", json_string(page_level_name(level))},
            {"first", json_integer(scope.first)},
            {"count", json_integer(scope.count)},
            {"tables", tables_describe(run, views, &scope, MOST_SCOPES, error)},
            {0},
        };
        result = json_array_append_new(scopes, value_object(fields));
    }
    tables_destroy_views(views);
    return result;
}

static int add_window(json_t *windows, const struct page_run *run, const struct filter *filter,
                      enum level finest, const json_t *titles, struct error *error)
{
    /* This fails for a window without samples, which has no tables. */
    struct error ignored;
    struct selection *window = selection_create(run->experiment, filter, &ignored);
    if (!window)
        return 0;
    json_t *scopes = json_array();
    json_array_append_new(windows, json_pack("{so so so}", "from", value_number(filter->from_s),
                                             "to", value_number(filter->to_s), "scopes", scopes));
    int result = 0;
    for (enum level level = LEVEL_CLUSTER; result == 0 && level <= finest; level++)
        if (is_new_level(run, level))
            result = add_level(scopes, run, window, level, titles, error);
    selection_destroy(window);
    return result;
}

/* In whole milliseconds, so that --time can name it. */
static double time_of_step(const struct page_run *run, unsigned step, unsigned steps)
{
    double start_s = run->selection->window.from_s, end_s = run->selection->window.to_s;
    return rint((start_s + (end_s - start_s) * step / steps) * MS_PER_SECOND) / MS_PER_SECOND;
}

json_t *windows_describe(const struct page_run *run, const json_t *titles, struct error *error)
{
    /* The page spends its room first on tables for each rank, then on more steps, and last on
     * tables for each thread. */
    enum level finest = affords(run, MOST_STEPS / 2, LEVEL_PROCESS) ? LEVEL_PROCESS : LEVEL_CLUSTER;
    unsigned steps = json_object_size(titles) > RANKING_KINDS ? MOST_STEPS : 1;
    while (!affords(run, steps, finest))
        steps--;
    while (finest < LEVEL_THREAD && affords(run, steps, finest + 1))
        finest++;

    json_auto_t *windows = json_array();
    struct filter filter = run->selection->filter;
    filter.has_window = true;
    filter.last_s = 0;
    for (unsigned length = 1; length < steps; length++)
        for (unsigned first = 0; first + length <= steps; first++) {
            filter.from_s = time_of_step(run, first, steps);
            filter.to_s = time_of_step(run, first + length, steps);
            if (add_window(windows, run, &filter, finest, titles, error) < 0)
                return NULL;
        }
    return json_incref(windows);
}
