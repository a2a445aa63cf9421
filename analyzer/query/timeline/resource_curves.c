#include "analyzer/query/timeline/resource_curves.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/resources/rows.h"

#include <math.h>

/* Curves that are being added up. `weights` has a curve of weights for each in `sums`. */
struct curve_sums {
    GArray *sums, *weights;
};

enum curve_combination curve_combination_of(enum series_metric metric)
{
    if (metric == SERIES_RSS || metric == SERIES_GPU_MEMORY)
        return COMBINE_HIGHEST;
    return metric == SERIES_GPU_BUSY ? COMBINE_MEAN : COMBINE_SUM;
}

struct curve_grid curve_grid_of(const struct selection *selection)
{
    const struct time_window *window = &selection->window;
    double span_s = fmax(window->to_s - window->from_s, 1 / MS_PER_SECOND);
    return (struct curve_grid){window->from_s, span_s / CURVE_COLUMNS};
}

static struct curve_sums sums_create(void)
{
    return (struct curve_sums){g_array_new(false, false, sizeof(struct curve)),
                               g_array_new(false, false, sizeof(struct curve))};
}

/* The index of that curve, which is added if it is new. */
static unsigned sums_find(struct curve_sums *curves, enum series_metric metric, text_id device)
{
    for (unsigned i = 0; i < curves->sums->len; i++)
        if (ROW(curves->sums, curve, i)->metric == metric &&
            ROW(curves->sums, curve, i)->device == device)
            return i;
    struct curve empty = {.metric = metric, .device = device};
    g_array_append_val(curves->weights, empty);
    return g_array_append_val(curves->sums, empty)->len - 1;
}

static void sums_add(struct curve_sums *curves, unsigned index, unsigned column, double value,
                     double weight)
{
    struct curve *sum = ROW(curves->sums, curve, index);
    sum->values[column] = curve_combination_of(sum->metric) == COMBINE_HIGHEST
                              ? fmax(sum->values[column], value)
                              : sum->values[column] + value * weight;
    ROW(curves->weights, curve, index)->values[column] += weight;
}

/* Returns the curves, with the sums of the metrics that `is_mean` divided by their weights. */
static GArray *sums_finish(struct curve_sums *curves, bool (*is_mean)(enum series_metric))
{
    for (unsigned i = 0; i < curves->sums->len; i++) {
        struct curve *sum = ROW(curves->sums, curve, i);
        for (unsigned column = 0; column < CURVE_COLUMNS; column++) {
            double weight = ROW(curves->weights, curve, i)->values[column];
            if (weight == 0)
                sum->values[column] = NAN;
            else if (is_mean(sum->metric))
                sum->values[column] /= weight;
        }
    }
    g_array_unref(curves->weights);
    return curves->sums;
}

/* A point weighs in each column as the part of the column that it covers. */
static void add_point(struct curve_sums *curves, const struct curve_grid *grid, double origin_s,
                      const struct series_point *point)
{
    double from = (origin_s + point->start_ms / MS_PER_SECOND - grid->start_s) / grid->column_s;
    double to = (origin_s + point->end_ms / MS_PER_SECOND - grid->start_s) / grid->column_s;
    if (to <= 0 || from >= CURVE_COLUMNS)
        return;
    unsigned index = sums_find(curves, point->metric, point->device);
    for (unsigned column = (unsigned)fmax(from, 0); column < fmin(to, CURVE_COLUMNS); column++)
        sums_add(curves, index, column, point->value, fmin(to, column + 1) - fmax(from, column));
}

/* Several tasks may have seen the same node or GPU. A process's rate is not a mean of what was
 * seen, as it moves no bytes in the part of a column in which it does not live. */
static bool is_mean_over_time(enum series_metric metric)
{
    return series_metric_is_of_node(metric) && curve_combination_of(metric) != COMBINE_HIGHEST;
}

GArray *curves_of_scope(const struct selection *selection, const struct scope *scope)
{
    const struct experiment *experiment = selection->experiment;
    struct curve_grid grid = curve_grid_of(selection);
    struct curve_sums curves = sums_create();
    uint32_t own =
        ROW(experiment->threads, thread, scope_thread(selection, scope, 0)->thread)->process;
    uint32_t node = ROW(experiment->processes, process, own)->node;

    /* A node's series may have been recorded by a task that is not selected. */
    uint32_t first = own, end = own + 1;
    bool wants_node = scope->level == LEVEL_NODE;
    while (wants_node && first > 0 && ROW(experiment->processes, process, first - 1)->node == node)
        first--;
    while (wants_node && end < experiment->processes->len &&
           ROW(experiment->processes, process, end)->node == node)
        end++;

    for (uint32_t process = first; process < end; process++) {
        double origin_s = seconds((double)ROW(experiment->processes, process, process)->start_ns);
        uint32_t count;
        const struct series_point *points =
            rows_of_process(experiment->series_points, process, &count);
        for (uint32_t i = 0; i < count; i++)
            if (series_metric_is_of_node(points[i].metric) == wants_node)
                add_point(&curves, &grid, origin_s, &points[i]);
    }
    return sums_finish(&curves, is_mean_over_time);
}

static bool is_mean_over_devices(enum series_metric metric)
{
    return curve_combination_of(metric) == COMBINE_MEAN;
}

static void add_curve(struct curve_sums *combined, const struct curve *curve)
{
    unsigned index = sums_find(combined, curve->metric, 0);
    for (unsigned column = 0; column < CURVE_COLUMNS; column++)
        if (!isnan(curve->values[column]))
            sums_add(combined, index, column, curve->values[column], 1);
}

GArray *curves_combined(const struct selection *selection)
{
    struct curve_sums combined = sums_create();
    for (enum level level = LEVEL_NODE; level <= LEVEL_PROCESS; level++)
        for (struct scope scope = {0}; selection_next_scope(selection, level, &scope);) {
            g_autoptr(GArray) curves = curves_of_scope(selection, &scope);
            for (unsigned i = 0; i < curves->len; i++)
                add_curve(&combined, ROW(curves, curve, i));
        }
    return sums_finish(&combined, is_mean_over_devices);
}
