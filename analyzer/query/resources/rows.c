#include "analyzer/query/resources/rows.h"

#include "analyzer/query/costs/frames.h"
#include "analyzer/query/sorted_rows.h"
#include "common/libraries.h"
#include "common/patterns.h"

enum {
    USUAL_POINTS = 256 /* of a process, at most */
};

const void *rows_of_process(const GArray *table, uint32_t process, uint32_t *count)
{
    uint32_t first = sorted_rows_below(table, 0, process);
    size_t size = g_array_get_element_size((GArray *)table);
    for (*count = 0; first + *count < table->len &&
                     *(const uint32_t *)(table->data + (first + *count) * size) == process;)
        ++*count;
    return *count ? table->data + first * size : NULL;
}

/* The points from row `first` on that belong to one process. */
static const struct series_point *fetch_series(const struct experiment *experiment, uint64_t first,
                                               uint32_t *count, struct error *error)
{
    uint64_t rest = experiment_all_rows(experiment, EXPERIMENT_SERIES_POINTS) - first;
    *count = 0;
    for (uint64_t wanted = USUAL_POINTS;; wanted *= 2) {
        uint64_t fetched = MIN(wanted, rest);
        const struct series_point *points =
            experiment_fetch(experiment, EXPERIMENT_SERIES_POINTS, first, fetched, error);
        while (points && *count < fetched && points[*count].process == points->process)
            ++*count;
        if (!points || *count < wanted)
            return points;
    }
}

int series_visit_processes(const struct experiment *experiment, series_visitor *visit, void *data,
                           struct error *error)
{
    uint64_t rows = experiment_all_rows(experiment, EXPERIMENT_SERIES_POINTS);
    for (uint64_t first = 0; first < rows;) {
        uint32_t count;
        const struct series_point *points = fetch_series(experiment, first, &count, error);
        if (!points)
            return -1;
        visit(data, points, count);
        first += count;
    }
    return 0;
}

const struct usage *usage_of_process(const struct experiment *experiment, uint32_t process)
{
    uint32_t count;
    return rows_of_process(experiment->usages, process, &count);
}

GArray *scope_processes(const struct selection *selection, const struct scope *scope)
{
    GArray *processes = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0, last = NO_ROW; i < scope->count; i++) {
        uint32_t process = scope_thread(selection, scope, i)->process;
        if (process != last)
            g_array_append_val(processes, process);
        last = process;
    }
    return processes;
}

bool scope_has_thread(const struct selection *selection, const struct scope *scope, uint32_t thread)
{
    return scope->level != LEVEL_THREAD || scope_thread(selection, scope, 0)->thread == thread;
}

static bool is_programs(const struct experiment *experiment, const struct function *function)
{
    if (patterns_match("std::* __gnu_cxx::* *std::*allocator*",
                       experiment_text(experiment, function->name)))
        return false;
    if (function->category == CATEGORY_BINARY || function->category == CATEGORY_PYTHON)
        return true;
    const char *module =
        experiment_text(experiment, ROW(experiment->modules, module, function->module)->name);
    return function->category == CATEGORY_OTHERS && function->kind == FUNCTION_NAMED &&
           library_kind(module) == LIBRARY_UNKNOWN && !strstr(module, ".cpython-");
}

uint32_t program_frame(const struct experiment *experiment, uint32_t context)
{
    for (uint32_t frame = context; frame != NO_ROW;
         frame = ROW(experiment->contexts, context, frame)->parent) {
        if (is_programs(experiment, context_function(experiment, frame)))
            return frame;
    }
    return context;
}

const char *context_source(struct table *table, const struct experiment *experiment,
                           uint32_t context)
{
    const char *text = source_line_text(
        table, experiment,
        source_line_in_function(experiment, context_location(experiment, context)));
    return *text ? text : NULL;
}
