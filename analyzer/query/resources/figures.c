#include "analyzer/query/resources/figures.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/resources/growth.h"
#include "analyzer/query/resources/rows.h"
#include "common/message.h"
#include "common/order.h"

#include <math.h>

/* A thread with less of the run's time than this needs no CPU of its own. */
#define LEAST_BUSY_SHARE 0.02

struct memory_change {
    uint64_t time_ns;
    double bytes;
};

/* What is taken from the series, in one pass over them. */
struct series_figures {
    const struct experiment *experiment;
    double *growth_bytes_per_s; /* by process */
    struct gpu_use *gpus;       /* by row of the experiment's */
};

static double or_unknown(uint64_t value)
{
    return value ? (double)value : NAN;
}

static int by_time(const void *first, const void *second)
{
    const struct memory_change *a = first, *b = second;
    return smaller_first(a->time_ns, b->time_ns) ?: larger_first(a->bytes, b->bytes);
}

static struct node_memory memory_of_node(const struct selection *selection,
                                         const struct scope *scope, const double *growths)
{
    const struct experiment *experiment = selection->experiment;
    g_autoptr(GArray) processes = scope_processes(selection, scope);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct memory_change));
    struct node_memory memory = {.limit_bytes = NAN, .requested_bytes = NAN};
    uint64_t end_ns = 0;
    for (guint i = 0; i < processes->len; i++)
        end_ns =
            MAX(end_ns,
                ROW(experiment->processes, process, g_array_index(processes, uint32_t, i))->end_ns);
    for (guint i = 0; i < processes->len; i++) {
        uint32_t row = g_array_index(processes, uint32_t, i);
        const struct process *process = ROW(experiment->processes, process, row);
        const struct usage *usage = usage_of_process(experiment, row);
        memory.node = process->node;
        if (!usage)
            continue;
        struct memory_change life[] = {{process->start_ns, (double)usage->peak_rss_bytes},
                                       {process->end_ns, -(double)usage->peak_rss_bytes}};
        g_array_append_vals(changes, life, 2);
        memory.limit_bytes = fmin(memory.limit_bytes, or_unknown(usage->memory_limit_bytes));
        memory.requested_bytes =
            fmax(memory.requested_bytes, or_unknown(usage->requested_memory_bytes));
        /* A process that ends early gives its memory back. */
        if (process->end_ns >= end_ns / 4 * 3 && !process->joined_processes)
            memory.growth_bytes_per_s += growths[row];
    }
    if (isnan(memory.limit_bytes))
        memory.limit_bytes = memory.requested_bytes;
    g_array_sort(changes, by_time);
    double bytes = 0;
    for (guint i = 0; i < changes->len; i++) {
        bytes += ROW(changes, memory_change, i)->bytes;
        memory.peak_bytes = MAX(memory.peak_bytes, bytes);
    }
    return memory;
}

static void add_nodes(struct resource_figures *figures, const struct selection *selection,
                      const double *growths)
{
    for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_NODE, &scope);) {
        struct node_memory memory = memory_of_node(selection, &scope, growths);
        if (memory.peak_bytes > fmax(figures->fullest.peak_bytes, 0))
            figures->fullest = memory;
        if (memory.growth_bytes_per_s > figures->fastest_growing.growth_bytes_per_s)
            figures->fastest_growing = memory;
    }
}

static void add_usage(struct resource_figures *figures, const struct usage *usage)
{
    if ((double)usage->peak_rss_bytes > fmax(figures->peak_rss_bytes, 0)) {
        figures->peak_rss_bytes = (double)usage->peak_rss_bytes;
        figures->largest_process = usage->process;
    }
    figures->read_bytes = fmax(figures->read_bytes, 0) + (double)usage->read_bytes;
    figures->written_bytes = fmax(figures->written_bytes, 0) + (double)usage->written_bytes;
    figures->read_calls = fmax(figures->read_calls, 0) + (double)usage->read_calls;
    figures->write_calls = fmax(figures->write_calls, 0) + (double)usage->write_calls;
    figures->is_io_exact &= usage->has_all_io != 0;
}

static struct gpu_use use_of_gpu(const struct experiment *experiment, const struct gpu *gpu,
                                 const struct series_point *points, uint32_t count)
{
    struct gpu_use use = {
        .node = ROW(experiment->processes, process, gpu->process)->node,
        .device = experiment_text(experiment, gpu->device),
        .name = experiment_text(experiment, gpu->name),
        .peak_memory_bytes = NAN,
        .energy_j = gpu->has_energy ? (double)gpu->energy_mj / 1000 : NAN,
    };
    double busy = 0, joules = 0, powered_s = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct series_point *point = &points[i];
        double span_s = (point->end_ms - point->start_ms) / MS_PER_SECOND;
        if (point->device != gpu->device)
            continue;
        if (point->metric == SERIES_GPU_BUSY) {
            busy += point->value * span_s;
            use.watched_s += span_s;
        } else if (point->metric == SERIES_GPU_POWER) {
            joules += point->value * span_s;
            powered_s += span_s;
        } else {
            use.peak_memory_bytes = fmax(use.peak_memory_bytes, point->value);
        }
    }
    use.busy_pct = use.watched_s > 0 ? busy / use.watched_s : NAN;
    use.power_w = powered_s > 0 ? joules / powered_s : NAN;
    if (!gpu->has_energy && powered_s > 0)
        use.energy_j = joules;
    return use;
}

static void add_series(void *data, const struct series_point *points, uint32_t count)
{
    const struct series_figures *series = data;
    const struct experiment *experiment = series->experiment;
    series->growth_bytes_per_s[points->process] = steady_growth(points, count);
    uint32_t gpu_count;
    const struct gpu *gpus = rows_of_process(experiment->gpus, points->process, &gpu_count);
    for (uint32_t i = 0; i < gpu_count; i++)
        series->gpus[&gpus[i] - ROW(experiment->gpus, gpu, 0)] =
            use_of_gpu(experiment, &gpus[i], points, count);
}

static void read_series(struct series_figures *series)
{
    const struct experiment *experiment = series->experiment;
    for (guint i = 0; i < experiment->gpus->len; i++)
        series->gpus[i] = use_of_gpu(experiment, ROW(experiment->gpus, gpu, i), NULL, 0);
    struct error error;
    if (series_visit_processes(experiment, add_series, series, &error) < 0)
        message_warning("the growth of memory and the use of GPUs are incomplete: %s", error.text);
}

static void add_processes(struct resource_figures *figures, const struct selection *selection,
                          const struct scope *whole, const struct gpu_use *gpus)
{
    const struct experiment *experiment = selection->experiment;
    g_autoptr(GArray) processes = scope_processes(selection, whole);
    g_autofree bool *has_node = g_new0(bool, experiment->nodes->len + 1);
    figures->is_io_exact = true;
    for (guint i = 0; i < processes->len; i++) {
        uint32_t process = g_array_index(processes, uint32_t, i);
        const struct usage *usage = usage_of_process(experiment, process);
        has_node[ROW(experiment->processes, process, process)->node] = true;
        if (usage)
            add_usage(figures, usage);
    }
    for (guint i = 0; i < experiment->gpus->len; i++)
        if (has_node[gpus[i].node])
            g_array_append_vals(figures->gpus, &gpus[i], 1);
}

static bool is_whole_step(const struct summary *summary, const struct scope *whole)
{
    const struct experiment *experiment = summary->selection->experiment;
    struct params params;
    struct error error;
    params_init(&params);
    return summary->overview.is_complete && scope_is_everything(summary->selection, whole) &&
           params_parse(&params, experiment_text(experiment, experiment->run.params), &error) ==
               0 &&
           params.ranks.count == 0 && params.delay_s == 0 && params.duration_s == 0;
}

/* Where a script or mpirun starts the ranks, its task's CPUs serve all of them. So the threads are
 * counted for each rank only if ranks are tasks, and otherwise for each node. */
static void add_cpus(struct resource_figures *figures, const struct experiment *experiment)
{
    uint32_t cpus_per_task = 0, busy_threads = 0;
    bool has_other_ranks = false;
    for (guint i = 0; i < experiment->usages->len; i++) {
        const struct usage *usage = ROW(experiment->usages, usage, i);
        cpus_per_task = MAX(cpus_per_task, usage->cpus_per_task);
        has_other_ranks |= ROW(experiment->processes, process, usage->process)->launch != 0;
    }
    const struct process *last = NULL;
    for (guint i = 0; i < experiment->threads->len; i++) {
        const struct process *process = thread_process(experiment, i);
        if (last &&
            (process->node != last->node || (!has_other_ranks && process->rank != NO_RANK &&
                                             last->rank != NO_RANK && process->rank != last->rank)))
            busy_threads = 0;
        last = process;
        busy_threads += (double)ROW(experiment->threads, thread, i)->cpu_ns >=
                        LEAST_BUSY_SHARE * (double)experiment->run.wall_ns;
        figures->most_busy_threads = MAX(figures->most_busy_threads, busy_threads);
    }
    figures->cpus_per_task = cpus_per_task;
}

static void *compute(const struct summary *summary)
{
    const struct selection *selection = summary->selection;
    struct resource_figures *figures = g_new(struct resource_figures, 1);
    *figures = (struct resource_figures){
        .endings = endings_of(selection),
        .gpus = g_array_new(false, false, sizeof(struct gpu_use)),
        .holders = memory_table_create(LEVEL_CLUSTER),
        .files = file_table_create(LEVEL_CLUSTER),
        .peak_rss_bytes = NAN,
        .fullest = {.peak_bytes = NAN, .limit_bytes = NAN, .requested_bytes = NAN},
        .read_bytes = NAN,
        .written_bytes = NAN,
        .read_calls = NAN,
        .write_calls = NAN,
    };
    const struct experiment *experiment = selection->experiment;
    if (selection->filter.has_window || experiment->usages->len == 0)
        return figures;
    g_autofree double *growths = g_new0(double, experiment->processes->len);
    g_autofree struct gpu_use *gpus = g_new(struct gpu_use, experiment->gpus->len);
    read_series(&(struct series_figures){experiment, growths, gpus});
    struct scope whole = selection_whole(selection);
    add_processes(figures, selection, &whole, gpus);
    add_nodes(figures, selection, growths);
    figures->is_whole_step = is_whole_step(summary, &whole);
    if (figures->is_whole_step)
        add_cpus(figures, experiment);
    memory_table_fill(figures->holders, selection, &whole);
    struct costs *costs = costs_create(selection);
    struct error ignored; /* the summary has read the same counts */
    file_table_fill(figures->files, costs, &whole, &ignored);
    costs_destroy(costs);
    return figures;
}

static void destroy(void *data)
{
    struct resource_figures *figures = data;
    g_array_unref(figures->endings);
    g_array_unref(figures->gpus);
    table_destroy(figures->holders);
    table_destroy(figures->files);
    g_free(figures);
}

const struct resource_figures *resource_figures_of(const struct summary *summary)
{
    static const struct summary_part part = {compute, destroy};
    return summary_part(summary, &part);
}
