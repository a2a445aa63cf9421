#include "analyzer/merge/thread_rows.h"

#include "analyzer/merge/count_order.h"
#include "common/params.h"

struct task_copy {
    struct experiment *experiment;
    struct context_tree *tree;
    const struct spool_task *task;
    const uint32_t *contexts;
    uint32_t *metrics;             /* from the task's numbers to the experiment's */
    guint counts_done, ticks_done; /* how many of the task's rows are copied so far */
    GArray *counts, *ticks;        /* the rows of the thread that is being copied */
};

/* The number of counters when there is none of that name. */
static uint32_t find_counter(const struct experiment *experiment, const char *name)
{
    uint32_t row = 0;
    while (row < experiment->counters->len &&
           strcmp(experiment_text(experiment, ROW(experiment->counters, counter, row)->name),
                  name) != 0)
        row++;
    return row;
}

bool thread_rows_counters_fit(const struct experiment *experiment, const struct spool_task *task)
{
    guint count = experiment->counters->len;
    for (guint i = 0; i < task->counters->len; i++) {
        const char *name = spool_task_text(task, ROW(task->counters, spool_counter, i)->name);
        count += find_counter(experiment, name) == experiment->counters->len;
    }
    return count <= PARAMS_MAX_COUNTERS;
}

static uint32_t counter_row(struct experiment *experiment, const struct spool_task *task,
                            const struct spool_counter *counter)
{
    const char *name = spool_task_text(task, counter->name);
    uint32_t row = find_counter(experiment, name);
    if (row == experiment->counters->len) {
        struct counter added = {.period = counter->period,
                                .name = experiment_intern(experiment, name),
                                .is_supported = true};
        g_array_append_val(experiment->counters, added);
    }
    ROW(experiment->counters, counter, row)->is_supported &= counter->is_supported != 0;
    return row;
}

static uint32_t *map_metrics(struct experiment *experiment, const struct spool_task *task)
{
    uint32_t *metrics = g_new(uint32_t, METRIC_FIRST_COUNTER + task->counters->len);
    for (uint32_t metric = 0; metric < METRIC_FIRST_COUNTER; metric++)
        metrics[metric] = metric;
    for (guint i = 0; i < task->counters->len; i++)
        metrics[METRIC_FIRST_COUNTER + i] =
            METRIC_FIRST_COUNTER +
            counter_row(experiment, task, ROW(task->counters, spool_counter, i));
    return metrics;
}

/* Events that take turns on the CPU's counters see only part of the run. */
static uint64_t scaled_value(const struct spool_task *task, const struct spool_count *count)
{
    if (count->metric < METRIC_FIRST_COUNTER)
        return count->value;
    uint64_t missed_ppm =
        ROW(task->counters, spool_counter, count->metric - METRIC_FIRST_COUNTER)->missed_ppm;
    double scaled = (double)count->value * SPOOL_MILLION / (double)(SPOOL_MILLION - missed_ppm);
    return missed_ppm ? (uint64_t)MIN(scaled, (double)INT64_MAX) : count->value;
}

/* Returns how many of the thread's samples were taken in the kernel. */
static uint64_t copy_counts(struct task_copy *copy, uint32_t from_thread, struct thread *thread)
{
    const GArray *counts = copy->task->counts;
    guint first = copy->counts_done, end = first;
    while (end < counts->len && ROW(counts, spool_count, end)->thread == from_thread)
        end++;
    copy->counts_done = end;

    struct count *to = (struct count *)g_array_set_size(copy->counts, end - first)->data;
    uint64_t *context_samples = context_tree_samples(copy->tree);
    uint64_t samples = 0, system_samples = 0;
    for (guint i = first; i < end; i++) {
        const struct spool_count from = *ROW(counts, spool_count, i);
        uint32_t context = copy->contexts[from.context];
        *to++ =
            (struct count){scaled_value(copy->task, &from), context, copy->metrics[from.metric]};
        if (metric_is_clock_sample(from.metric)) {
            samples += from.value;
            context_samples[context] += from.value;
        }
        if (from.metric == METRIC_SYSTEM_SAMPLES)
            system_samples += from.value;
    }
    thread->samples = samples;
    return system_samples;
}

static void copy_ticks(struct task_copy *copy, uint32_t from_thread)
{
    const GArray *ticks = copy->task->ticks;
    guint first = copy->ticks_done, end = first;
    while (end < ticks->len && ROW(ticks, spool_tick, end)->thread == from_thread)
        end++;
    copy->ticks_done = end;

    struct tick *to = (struct tick *)g_array_set_size(copy->ticks, end - first)->data;
    for (guint i = first; i < end; i++) {
        const struct spool_tick *from = ROW(ticks, spool_tick, i);
        *to++ = (struct tick){from->time_ms, copy->contexts[from->context]};
    }
}

static void add_unsampled(struct task_copy *copy, enum marker marker, uint64_t time_ns)
{
    if (time_ns == 0)
        return;
    struct count count = {time_ns, context_tree_marker(copy->tree, marker), METRIC_UNSAMPLED_NS};
    g_array_append_val(copy->counts, count);
}

/* Divides all of the thread's CPU time between its samples, [system] and [unsampled]. */
static void share_time(struct task_copy *copy, const struct spool_thread *from,
                       uint64_t system_samples, struct thread *thread)
{
    uint64_t system_ns = MIN(from->system_ns, from->cpu_ns);
    uint64_t rest_ns = from->cpu_ns - system_ns;
    thread->unsampled_ns = thread->samples ? MIN(from->unsampled_ns, rest_ns) : rest_ns;
    if (thread->samples)
        thread->sample_ns = (double)(rest_ns - thread->unsampled_ns) / (double)thread->samples;
    thread->system_ns = system_ns + (uint64_t)((double)system_samples * thread->sample_ns);
    add_unsampled(copy, MARKER_SYSTEM, system_ns);
    add_unsampled(copy, MARKER_UNSAMPLED, thread->unsampled_ns);
}

void thread_rows_store(struct thread *thread, struct row_store *const *stores, GArray *counts,
                       const GArray *ticks)
{
    count_order_sort(counts);
    thread->first_count = row_store_append(stores[EXPERIMENT_COUNTS], counts->data, counts->len);
    thread->count_rows = counts->len;
    thread->first_tick = row_store_append(stores[EXPERIMENT_TICKS], ticks->data, ticks->len);
    thread->tick_rows = ticks->len;
}

static void copy_thread(struct task_copy *copy, uint32_t row, uint32_t first_process)
{
    const struct spool_thread *from = ROW(copy->task->threads, spool_thread, row);
    struct thread thread = {
        .start_ns = from->start_ns,
        .end_ns = MAX(from->start_ns, from->end_ns),
        .cpu_ns = from->cpu_ns,
        .blocked_ns = from->blocked_ns,
        .preempted_ns = from->preempted_ns,
        .lost_samples = from->lost_samples,
        .complete_chains = from->complete_chains,
        .inferred_chains = from->inferred_chains,
        .switches = from->switches,
        .migrations = from->migrations,
        .joined_threads = from->joined_threads,
        .margin_ns = from->margin_ns,
        .brief_sleep_ns = from->brief_sleep_ns,
        .brief_sleep_looks = from->brief_sleep_looks,
        .process = first_process + from->process,
        .tid = from->tid,
        .last_cpu = from->last_cpu,
        .cpus_used = from->cpus_used,
        .name = experiment_intern(copy->experiment, spool_task_text(copy->task, from->name)),
        .affinity =
            experiment_intern(copy->experiment, spool_task_text(copy->task, from->affinity)),
    };
    share_time(copy, from, copy_counts(copy, row, &thread), &thread);
    copy_ticks(copy, row);
    thread_rows_store(&thread, copy->experiment->stores, copy->counts, copy->ticks);
    g_array_append_val(copy->experiment->threads, thread);
}

void thread_rows_add(struct experiment *experiment, struct context_tree *tree,
                     const struct spool_task *task, const uint32_t *contexts,
                     uint32_t first_process)
{
    struct task_copy copy = {
        .experiment = experiment,
        .tree = tree,
        .task = task,
        .contexts = contexts,
        .metrics = map_metrics(experiment, task),
        .counts = g_array_new(false, false, sizeof(struct count)),
        .ticks = g_array_new(false, false, sizeof(struct tick)),
    };
    for (guint row = 0; row < task->threads->len; row++)
        copy_thread(&copy, row, first_process);
    g_free(copy.metrics);
    g_array_unref(copy.counts);
    g_array_unref(copy.ticks);
}
