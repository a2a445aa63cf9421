/* Memory, I/O, the network and GPUs over time. */
#pragma once

#include "analyzer/query/selection/selection.h"
#include "analyzer/query/table.h"

/* The value for the span from `start_s` to `time_s`. */
struct series_row {
    double time_s, start_s;
    const char *node;
    double rank, pid; /* unknown for the node's and its GPUs' series */
    const char *metric, *device;
    double value;
    enum series_metric kind;
    uint32_t process; /* whose task saw it */
};

/* By process, and in order of time within each series. */
struct table *series_table(const struct selection *selection, struct error *error);
