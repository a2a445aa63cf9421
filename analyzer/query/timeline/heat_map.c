#include "analyzer/query/timeline/heat_map.h"

#include "analyzer/query/categories.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/selection/kernel_shares.h"

enum {
    TICKS_PER_CELL = 6 /* with fewer, a cell would show mostly sampling noise */
};

/* The ticks of one cell form a linked list. */
struct cell_tick {
    uint32_t previous; /* in the same cell, or NO_ROW */
    uint32_t function;
    enum activity_kind activity;
    double time_ns;
    double kernel_ns; /* the part of it that is System although its caller computes */
};

struct heat_map_builder {
    const struct summary *summary;
    struct heat_map *map;
    const uint8_t *categories; /* by context */

    /* These describe the row that is being filled. */
    GArray *ticks;        /* of struct cell_tick */
    uint32_t *last_ticks; /* by column */
    double *function_ns;  /* by function; all zero between cells */
};

static const struct thread *thread_at(const struct selection *selection, const struct scope *scope,
                                      uint32_t index)
{
    return ROW(selection->experiment->threads, thread,
               scope_thread(selection, scope, index)->thread);
}

/* The time from one of a row's ticks to its next. */
static double tick_interval_ns(const struct selection *selection, const GArray *rows,
                               double sampled_ns)
{
    double ticks = 0, interval_ns = NS_PER_MILLISECOND;
    for (unsigned i = 0; i < rows->len; i++) {
        const struct scope *scope = &ROW(rows, scope_load, i)->scope;
        for (uint32_t index = 0; index < scope->count; index++) {
            const struct thread *thread = thread_at(selection, scope, index);
            ticks += thread->tick_rows;
            if (thread->tick_rows >= TICKS_PER_CELL)
                interval_ns = MAX(interval_ns, thread_tick_ns(thread));
        }
    }
    /* Rows that mostly sleep, or wait for a CPU, have fewer ticks than their rate suggests. */
    return MAX(interval_ns, sampled_ns * rows->len / MAX(ticks, 1));
}

/* Makes the columns as narrow as the number of ticks allows. */
static void divide_time(struct heat_map *map, const struct selection *selection, const GArray *rows,
                        unsigned most_columns)
{
    const struct run *run = &selection->experiment->run;
    map->start_ns = (double)run->sampling_start_ns;
    double end_ns = (double)MIN(run->wall_ns, run->sampling_end_ns);
    double interval_ns = tick_interval_ns(selection, rows, end_ns - map->start_ns);
    map->start_ns = MAX(map->start_ns, selection->window.from_s * NS_PER_SECOND);
    end_ns = MIN(end_ns, selection->window.to_s * NS_PER_SECOND);
    double span_ns = MAX(end_ns - map->start_ns, NS_PER_MILLISECOND);
    map->columns = (unsigned)MAX(MIN(span_ns / (TICKS_PER_CELL * interval_ns), most_columns), 1);
    map->column_ns = span_ns / map->columns;
}

static int add_ticks(struct heat_map_builder *builder, const struct thread *thread,
                     struct error *error)
{
    const struct experiment *experiment = builder->summary->selection->experiment;
    const struct heat_map *map = builder->map;
    struct kernel_shares kernel;
    const struct tick *ticks = experiment_ticks(experiment, thread, error);
    if (!ticks || kernel_shares_read(&kernel, builder->summary->selection, thread, error) < 0)
        return -1;
    for (uint32_t i = 0; i < thread->tick_rows; i++) {
        double column = (ticks[i].time_ms * NS_PER_MILLISECOND - map->start_ns) / map->column_ns;
        if (column < 0 || column >= map->columns)
            continue;
        struct cell_tick tick = {
            .previous = builder->last_ticks[(uint32_t)column],
            .function = context_location(experiment, ticks[i].context)->function,
            .activity = activity_kind_of(builder->categories[ticks[i].context], false),
            .time_ns = thread_tick_ns(thread),
        };
        if (tick.activity == ACTIVITY_COMPUTE)
            tick.kernel_ns = tick.time_ns * kernel_shares_of(&kernel, ticks[i].context);
        builder->last_ticks[(uint32_t)column] = builder->ticks->len;
        g_array_append_val(builder->ticks, tick);
    }
    return 0;
}

/* The CPU time that the scope's threads could have had in the column, while they lived. */
static double capacity_ns(const struct heat_map_builder *builder, const struct scope *scope,
                          uint32_t column)
{
    const struct heat_map *map = builder->map;
    double from_ns = map->start_ns + column * map->column_ns, sum_ns = 0;
    for (uint32_t i = 0; i < scope->count; i++) {
        if (!activity_needs_cpu(ROW(builder->summary->activities, activity, scope->first + i)))
            continue;
        const struct thread *thread = thread_at(builder->summary->selection, scope, i);
        double to_ns = MIN(from_ns + map->column_ns, (double)thread->end_ns);
        sum_ns += MAX(to_ns - MAX(from_ns, (double)thread->start_ns), 0);
    }
    return MAX(sum_ns, map->column_ns);
}

static struct heat_cell sum_cell(const struct heat_map_builder *builder, const struct scope *scope,
                                 uint32_t column)
{
    const struct cell_tick *ticks = (const struct cell_tick *)builder->ticks->data;
    double *function_ns = builder->function_ns;
    double activity_ns[HEAT_ACTIVITY_COUNT] = {0}, busy_ns = 0;
    struct heat_cell cell = {.top_function = NO_ROW};
    for (uint32_t at = builder->last_ticks[column]; at != NO_ROW; at = ticks[at].previous) {
        const struct cell_tick *tick = &ticks[at];
        activity_ns[tick->activity] += tick->time_ns - tick->kernel_ns;
        activity_ns[ACTIVITY_SYSTEM] += tick->kernel_ns;
        function_ns[tick->function] += tick->time_ns;
        busy_ns += tick->time_ns;
        if (cell.top_function == NO_ROW ||
            function_ns[tick->function] > function_ns[cell.top_function])
            cell.top_function = tick->function;
    }
    double top_ns = cell.top_function == NO_ROW ? 0 : function_ns[cell.top_function];
    for (uint32_t at = builder->last_ticks[column]; at != NO_ROW; at = ticks[at].previous) {
        uint32_t function = ticks[at].function;
        cell.ties +=
            function != cell.top_function && function_ns[function] > top_ns - ticks[at].time_ns / 2;
        function_ns[function] = 0;
    }

    /* A tick stands for the time just before it, which may lie in the previous column. The ticks
     * of a busy cell can therefore add up to more than its capacity. */
    double whole_ns = capacity_ns(builder, scope, column);
    for (enum activity_kind activity = 0; activity < HEAT_ACTIVITY_COUNT; activity++)
        cell.pct[activity] = percent(activity_ns[activity], MAX(whole_ns, busy_ns));
    return cell;
}

static int fill_row(struct heat_map_builder *builder, const struct scope *scope,
                    struct heat_cell *cells, struct error *error)
{
    g_array_set_size(builder->ticks, 0);
    for (uint32_t column = 0; column < builder->map->columns; column++)
        builder->last_ticks[column] = NO_ROW;
    for (uint32_t i = 0; i < scope->count; i++)
        if (add_ticks(builder, thread_at(builder->summary->selection, scope, i), error) < 0)
            return -1;
    for (uint32_t column = 0; column < builder->map->columns; column++)
        cells[column] = sum_cell(builder, scope, column);
    return 0;
}

struct heat_map *heat_map_create(const struct summary *summary, const GArray *rows,
                                 unsigned most_columns, struct error *error)
{
    const struct experiment *experiment = summary->selection->experiment;
    struct heat_map *map = g_new(struct heat_map, 1);
    divide_time(map, summary->selection, rows, most_columns);
    map->cells = g_new(struct heat_cell, (size_t)rows->len * map->columns);

    g_autofree uint8_t *categories = categories_by_context(experiment);
    g_autoptr(GArray) ticks = g_array_new(false, false, sizeof(struct cell_tick));
    g_autofree uint32_t *last_ticks = g_new(uint32_t, map->columns);
    g_autofree double *function_ns = g_new0(double, experiment->functions->len);
    struct heat_map_builder builder = {summary, map, categories, ticks, last_ticks, function_ns};
    for (size_t i = 0; map && i < rows->len; i++)
        if (fill_row(&builder, &ROW(rows, scope_load, i)->scope, map->cells + i * map->columns,
                     error) < 0)
            g_clear_pointer(&map, heat_map_destroy);
    return map;
}

void heat_map_destroy(struct heat_map *map)
{
    g_free(map->cells);
    g_free(map);
}
