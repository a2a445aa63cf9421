#include "analyzer/query/resources/series.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/resources/rows.h"

#include <math.h>

struct series_choice {
    const struct selection *selection;
    const bool *has_process, *has_node;
    GArray *rows;
};

static struct series_row row_of(const struct experiment *experiment,
                                const struct series_point *point)
{
    const struct process *process = ROW(experiment->processes, process, point->process);
    bool is_own = !series_metric_is_of_node(point->metric);
    double origin_s = seconds((double)process->start_ns);
    return (struct series_row){
        .time_s = origin_s + point->end_ms / MS_PER_SECOND,
        .start_s = origin_s + point->start_ms / MS_PER_SECOND,
        .node = experiment_text(experiment, ROW(experiment->nodes, node, process->node)->name),
        .rank = is_own && process->rank != NO_RANK ? (double)process->rank : NAN,
        .pid = is_own ? (double)process->pid : NAN,
        .metric = series_metric_name(point->metric),
        .kind = point->metric,
        .device = point->device ? experiment_text(experiment, point->device) : NULL,
        .value = point->value,
        .process = point->process,
    };
}

static void add_process(void *data, const struct series_point *points, uint32_t count)
{
    const struct series_choice *choice = data;
    const struct experiment *experiment = choice->selection->experiment;
    const struct filter *filter = &choice->selection->filter;
    if (!choice->has_node[ROW(experiment->processes, process, points->process)->node])
        return;
    for (const struct series_point *point = points; point < points + count; point++) {
        if (!series_metric_is_of_node(point->metric) && !choice->has_process[point->process])
            continue;
        struct series_row row = row_of(experiment, point);
        if (!filter->has_window || (row.time_s > filter->from_s && row.start_s < filter->to_s))
            g_array_append_val(choice->rows, row);
    }
}

struct table *series_table(const struct selection *selection, struct error *error)
{
    static const struct column columns[] = {
        TABLE_COLUMN(series_row, time_s, COLUMN_SECONDS, "Time(s)", 0),
        TABLE_COLUMN(series_row, node, COLUMN_TEXT, "Node", 0),
        TABLE_COLUMN(series_row, rank, COLUMN_INTEGER, "Rank", 0),
        TABLE_COLUMN(series_row, metric, COLUMN_TEXT, "Metric", 0),
        TABLE_COLUMN(series_row, value, COLUMN_INTEGER, "Value", 0),
        TABLE_COLUMN(series_row, pid, COLUMN_INTEGER, "PID", 1),
        TABLE_COLUMN(series_row, device, COLUMN_TEXT, "Device", 2),
        TABLE_COLUMN(series_row, start_s, COLUMN_SECONDS, NULL, 0),
    };
    const struct experiment *experiment = selection->experiment;
    struct table *table = table_create(sizeof(struct series_row));
    TABLE_ADD_COLUMNS(table, columns);
    struct scope whole = selection_whole(selection);
    g_autoptr(GArray) processes = scope_processes(selection, &whole);
    g_autofree bool *has_process = g_new0(bool, experiment->processes->len + 1);
    g_autofree bool *has_node = g_new0(bool, experiment->nodes->len + 1);
    for (guint i = 0; i < processes->len; i++) {
        uint32_t process = g_array_index(processes, uint32_t, i);
        has_process[process] = has_node[ROW(experiment->processes, process, process)->node] = true;
    }
    struct series_choice choice = {selection, has_process, has_node, table->rows};
    if (series_visit_processes(experiment, add_process, &choice, error) < 0)
        g_clear_pointer(&table, table_destroy);
    return table;
}
