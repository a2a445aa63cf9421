#include "analyzer/merge/process_rows.h"

#include "common/clock.h"
#include "common/code_encoding.h"
#include "common/order.h"
#include "h5schema/renumber.h"

void process_rows_init(struct process_rows *rows, struct experiment *experiment)
{
    *rows = (struct process_rows){
        .experiment = experiment,
        .tasks = g_array_new(false, false, sizeof(struct task_facts)),
        .processes = g_array_new(false, false, sizeof(struct process_facts)),
    };
    params_init(&rows->params);
    experiment->run.code_encoding = CODE_ENCODING;
    experiment->run.lprof_version = experiment_intern(experiment, LPROF_VERSION);
}

void process_rows_deinit(struct process_rows *rows)
{
    g_array_unref(rows->tasks);
    g_array_unref(rows->processes);
}

/* Copies what is the same in all tasks of a run. */
static void describe_run(struct process_rows *rows, const struct spool_task *task)
{
    const struct spool_header *header = spool_task_header(task);
    struct run *run = &rows->experiment->run;
    struct error ignored; /* the collector has already accepted this text */
    params_init(&rows->params);
    params_parse(&rows->params, spool_task_text(task, header->params), &ignored);
    run->job_id = header->job_id;
    run->step_id = header->step_id;
    run->rate_hz = header->rate_hz;
    run->backtrace = rows->params.backtrace;
    run->job_name = experiment_intern(rows->experiment, spool_task_text(task, header->job_name));
    run->params = experiment_intern(rows->experiment, spool_task_text(task, header->params));
}

static void add_process(struct process_rows *rows, const struct spool_task *task,
                        const struct spool_process *from, uint32_t node)
{
    const struct spool_header *header = spool_task_header(task);
    struct process process = {
        .start_ns = from->start_ns,
        .end_ns = MAX(from->start_ns, from->end_ns),
        .node = node,
        .pid = from->pid,
        .joined_processes = (uint32_t)from->joined_processes,
        .is_cut_short = header->state != TASK_FINISHED,
        .command = experiment_intern(rows->experiment, spool_task_text(task, from->command)),
        .binding = experiment_intern(rows->experiment, spool_task_text(task, header->binding)),
    };
    g_array_append_val(rows->experiment->processes, process);
    struct process_facts remembered = {
        .launch = from->launch,
        .task = rows->tasks->len,
        .launch_rank = from->launch_rank,
        .launch_size = from->launch_size,
        .maps_mpi = from->maps_mpi,
    };
    g_array_append_val(rows->processes, remembered);
}

void process_rows_add_task(struct process_rows *rows, const struct spool_task *task, uint32_t node)
{
    const struct spool_header *header = spool_task_header(task);
    uint32_t first_process = rows->processes->len;
    /* A job is described by its script's task, not by the steps that the script's launchers start.
     */
    if (!rows->experiment->run.rate_hz || header->role == TASK_SCRIPT)
        describe_run(rows, task);

    struct task_facts added = {.header = *header, .has_data = task->threads->len > 0};
    for (guint i = 0; i < task->processes->len; i++) {
        add_process(rows, task, ROW(task->processes, spool_process, i), node);
        added.has_launch |= ROW(task->processes, spool_process, i)->launch != 0;
    }
    for (guint i = 0; i < task->threads->len; i++) {
        const struct spool_thread *thread = ROW(task->threads, spool_thread, i);
        uint64_t processes =
            1ULL + ROW(task->processes, spool_process, thread->process)->joined_processes;
        ROW(rows->processes, process_facts, first_process + thread->process)->cpu_ns +=
            thread->cpu_ns / processes;
    }
    g_array_append_val(rows->tasks, added);
}

static void measure_run(const struct process_rows *rows, struct run *run)
{
    uint64_t start = UINT64_MAX;
    uint64_t sampling_start = UINT64_MAX;
    uint64_t end = 0;
    uint64_t sampling_end = 0;
    for (guint i = 0; i < rows->tasks->len; i++) {
        const struct task_facts *task = ROW(rows->tasks, task_facts, i);
        const struct spool_header *header = &task->header;
        run->collector_cpu_ns += header->collector_cpu_ns;
        run->collector_private_bytes =
            MAX(run->collector_private_bytes, header->collector_private_bytes);
        if (!task->has_data)
            continue;
        uint64_t zero = header->start_unix_ns;
        start = MIN(start, zero);
        end = MAX(end, zero + header->elapsed_ns);
        sampling_start =
            MIN(sampling_start, zero + MIN(header->sampling_start_ns, header->elapsed_ns));
        sampling_end = MAX(sampling_end, zero + MIN(header->sampling_end_ns, header->elapsed_ns));
    }
    if (start == UINT64_MAX)
        return;
    run->start_unix_ns = start;
    run->wall_ns = end - start;
    run->sampling_start_ns = sampling_start - start;
    run->sampling_end_ns = sampling_end - start;
}

/* The time from the start of the run to the start of a process's task. */
static uint64_t task_delay_ns(const struct process_rows *rows, uint32_t process)
{
    uint32_t task = ROW(rows->processes, process_facts, process)->task;
    uint64_t start = ROW(rows->tasks, task_facts, task)->header.start_unix_ns;
    return start - MIN(start, rows->experiment->run.start_unix_ns);
}

void process_rows_align_clocks(const struct process_rows *rows)
{
    struct experiment *experiment = rows->experiment;
    measure_run(rows, &experiment->run);
    for (guint i = 0; i < experiment->processes->len; i++) {
        ROW(experiment->processes, process, i)->start_ns += task_delay_ns(rows, i);
        ROW(experiment->processes, process, i)->end_ns += task_delay_ns(rows, i);
    }
    struct row_store *aligned = experiment_new_store(experiment, EXPERIMENT_TICKS);
    g_autoptr(GArray) ticks = g_array_new(false, false, sizeof(struct tick));
    for (guint i = 0; i < experiment->threads->len; i++) {
        struct thread *thread = ROW(experiment->threads, thread, i);
        uint64_t delay_ns = task_delay_ns(rows, thread->process);
        thread->start_ns += delay_ns;
        thread->end_ns += delay_ns;
        const struct tick *from = row_store_fetch(experiment->stores[EXPERIMENT_TICKS],
                                                  thread->first_tick, thread->tick_rows);
        struct tick *to = (struct tick *)g_array_set_size(ticks, thread->tick_rows)->data;
        for (uint32_t j = 0; j < thread->tick_rows; j++)
            to[j] =
                (struct tick){from[j].time_ms + (uint32_t)(delay_ns / NS_PER_MS), from[j].context};
        thread->first_tick = row_store_append(aligned, to, thread->tick_rows);
    }
    experiment_take_store(experiment, EXPERIMENT_TICKS, aligned);
}

static int compare_process_rows(const void *first, const void *second, void *data)
{
    const GArray *processes = data;
    const struct process *a = ROW(processes, process, *(const uint32_t *)first);
    const struct process *b = ROW(processes, process, *(const uint32_t *)second);
    if (a->node != b->node)
        return smaller_first(a->node, b->node);
    if (a->launch != b->launch)
        return smaller_first(a->launch, b->launch);
    return a->rank != b->rank ? smaller_first(a->rank, b->rank)
                              : smaller_first(a->start_ns, b->start_ns);
}

static int compare_threads(const void *first, const void *second, void *data)
{
    const struct experiment *experiment = data;
    const GArray *processes = experiment->processes;
    const struct thread *a = ROW(experiment->threads, thread, *(const uint32_t *)first);
    const struct thread *b = ROW(experiment->threads, thread, *(const uint32_t *)second);
    if (a->process != b->process)
        return smaller_first(a->process, b->process);
    uint32_t pid = ROW(processes, process, a->process)->pid;
    return smaller_first(a->tid != pid, b->tid != pid);
}

static void sort_table(struct experiment *experiment, enum experiment_table table,
                       GCompareDataFunc compare, void *data)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < experiment_array(experiment, table)->len; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, compare, data);
    experiment_reorder(experiment, table, (const uint32_t *)order->data);
}

void process_rows_sort(const struct process_rows *rows)
{
    struct experiment *experiment = rows->experiment;
    sort_table(experiment, EXPERIMENT_PROCESSES, compare_process_rows, experiment->processes);
    sort_table(experiment, EXPERIMENT_THREADS, compare_threads, experiment);
}
