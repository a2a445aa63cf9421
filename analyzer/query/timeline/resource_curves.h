/* The series of memory, I/O, the network and GPUs, brought onto one grid of time. The caller
 * must first bring `series_points` into memory, with experiment_read_table. */
#pragma once

#include "analyzer/query/selection/selection.h"

enum {
    CURVE_COLUMNS = 120
};

/* How the curves of all processes, nodes or GPUs become one. */
enum curve_combination {
    COMBINE_HIGHEST,
    COMBINE_SUM,
    COMBINE_MEAN,
};

/* One metric of one process, node or GPU. A column without a measurement is NAN. */
struct curve {
    enum series_metric metric;
    text_id device;
    double values[CURVE_COLUMNS];
};

/* The columns cover the run, or the selection's window. */
struct curve_grid {
    double start_s, column_s;
};

struct curve_grid curve_grid_of(const struct selection *selection);

/* An array of struct curve: a process's own metrics, or those of a node and its GPUs. */
GArray *curves_of_scope(const struct selection *selection, const struct scope *scope);

/* An array with one struct curve for each metric that was measured, over the whole selection. */
GArray *curves_combined(const struct selection *selection);

enum curve_combination curve_combination_of(enum series_metric metric);
