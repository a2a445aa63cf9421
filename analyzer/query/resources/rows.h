/* Ways into the tables of common/resource_rows.h. */
#pragma once

#include "analyzer/query/selection/selection.h"
#include "analyzer/query/table.h"

#define BYTES_PER_MIB 1048576.0

/* The rows of one process, in any of those tables that is in memory. */
const void *rows_of_process(const GArray *table, uint32_t process, uint32_t *count);

/* Calls `visit` with the series of each process that has any, in order. The table stays in the
 * file meanwhile. */
typedef void series_visitor(void *data, const struct series_point *points, uint32_t count);
int series_visit_processes(const struct experiment *experiment, series_visitor *visit, void *data,
                           struct error *error);

/* NULL for a process that was not measured. */
const struct usage *usage_of_process(const struct experiment *experiment, uint32_t process);

/* A new array of uint32_t: the processes that have a thread in the scope, in order. */
GArray *scope_processes(const struct selection *selection, const struct scope *scope);

/* Whether a thread of one of those processes is in the scope. */
bool scope_has_thread(const struct selection *selection, const struct scope *scope,
                      uint32_t thread);

/* The innermost frame of the context's chain that is the program's own, and not that of a runtime
 * or a general library. Without one, the context itself. */
uint32_t program_frame(const struct experiment *experiment, uint32_t context);

/* "solve.c:40", which lives as long as the table, or NULL. */
const char *context_source(struct table *table, const struct experiment *experiment,
                           uint32_t context);
