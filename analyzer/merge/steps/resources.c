/* Carries the tables of memory, files and GPUs to the experiment. */
#include "analyzer/merge/step.h"
#include "common/clock.h"
#include "common/order.h"

struct resource_merge {
    struct experiment *experiment;
    GHashTable *exits;    /* the struct task_exit of each of Slurm's tasks, by task_key */
    GHashTable *reported; /* the device_key of each device that some task has reported */
    GArray *tasks;        /* of struct task_usages */
};

/* The rows of one task's processes. */
struct task_usages {
    char *key;
    uint32_t first, end, root;
};

static void *create(struct experiment *experiment)
{
    struct resource_merge *merge = g_new(struct resource_merge, 1);
    *merge = (struct resource_merge){
        experiment,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_array_new(false, false, sizeof(struct task_usages)),
    };
    return merge;
}

static char *task_key(const struct merged_task *task, uint32_t pid)
{
    return g_strdup_printf("%u %u %u", task->node, spool_task_header(task->spool)->step_id, pid);
}

/* Several tasks of a node may have watched the same GPU, or its network. The first one counts. */
static bool claims_device(struct resource_merge *merge, const struct merged_task *task,
                          spool_text device)
{
    g_autofree char *key =
        g_strdup_printf("%u %s", task->node, spool_task_text(task->spool, device));
    gpointer own = GUINT_TO_POINTER(task->first_process + 1);
    if (!g_hash_table_contains(merge->reported, key))
        g_hash_table_insert(merge->reported, g_strdup(key), own);
    return g_hash_table_lookup(merge->reported, key) == own;
}

static text_id copy_text(struct resource_merge *merge, const struct merged_task *task,
                         spool_text text)
{
    return text ? experiment_intern(merge->experiment, spool_task_text(task->spool, text)) : 0;
}

static void add_usages(struct resource_merge *merge, const struct merged_task *task)
{
    const struct spool_task *spool = task->spool;
    for (guint i = 0; i < spool->task_exits->len; i++) {
        const struct task_exit *ended = ROW(spool->task_exits, task_exit, i);
        g_hash_table_insert(merge->exits, task_key(task, ended->pid),
                            g_memdup2(ended, sizeof *ended));
    }
    uint32_t first = merge->experiment->usages->len;
    for (guint i = 0; i < spool->usages->len; i++) {
        struct usage usage = *ROW(spool->usages, usage, i);
        uint32_t pid = ROW(spool->processes, spool_process, usage.process)->pid;
        if (usage.is_task) {
            struct task_usages rows = {task_key(task, pid), first, first + spool->usages->len,
                                       first + i};
            g_array_append_val(merge->tasks, rows);
        }
        usage.process += task->first_process;
        g_array_append_val(merge->experiment->usages, usage);
    }
}

static void add_devices_and_series(struct resource_merge *merge, const struct merged_task *task)
{
    const struct spool_task *spool = task->spool;
    for (guint i = 0; i < spool->gpus->len; i++) {
        struct gpu gpu = *ROW(spool->gpus, gpu, i);
        if (!claims_device(merge, task, gpu.device))
            continue;
        gpu.process += task->first_process;
        gpu.device = copy_text(merge, task, gpu.device);
        gpu.name = copy_text(merge, task, gpu.name);
        g_array_append_val(merge->experiment->gpus, gpu);
    }
    for (guint i = 0; i < spool->series_points->len; i++) {
        struct series_point point = *ROW(spool->series_points, series_point, i);
        if (point.metric >= SERIES_NETWORK && !claims_device(merge, task, point.device))
            continue;
        uint64_t origin_ms =
            ROW(spool->processes, spool_process, point.process)->start_ns / NS_PER_MS;
        point.start_ms -= (uint32_t)MIN(point.start_ms, origin_ms);
        point.end_ms -= (uint32_t)MIN(point.end_ms, origin_ms);
        point.process += task->first_process;
        point.device = copy_text(merge, task, point.device);
        g_array_append_val(merge->experiment->series_points, point);
    }
}

static void add_memory_and_files(struct resource_merge *merge, const struct merged_task *task)
{
    const struct spool_task *spool = task->spool;
    for (guint i = 0; i < spool->holdings->len; i++) {
        struct holding holding = *ROW(spool->holdings, holding, i);
        holding.process += task->first_process;
        holding.thread += task->first_thread;
        holding.context = task->contexts[holding.context];
        g_array_append_val(merge->experiment->holdings, holding);
    }
    for (guint i = 0; i < spool->file_volumes->len; i++) {
        struct file_volume volume = *ROW(spool->file_volumes, file_volume, i);
        volume.process += task->first_process;
        volume.path = copy_text(merge, task, volume.path);
        g_array_append_val(merge->experiment->file_volumes, volume);
    }
    for (guint i = 0; i < spool->file_accesses->len; i++) {
        struct file_access access = *ROW(spool->file_accesses, file_access, i);
        access.process += task->first_process;
        access.thread += task->first_thread;
        access.context = task->contexts[access.context];
        access.path = copy_text(merge, task, access.path);
        g_array_append_val(merge->experiment->file_accesses, access);
    }
}

static void add_task(void *state, const struct merged_task *task)
{
    add_usages(state, task);
    add_devices_and_series(state, task);
    add_memory_and_files(state, task);
}

/* The first member of each of these tables' rows is its process. */
static int by_process(const void *first, const void *second)
{
    return smaller_first(*(const uint32_t *)first, *(const uint32_t *)second);
}

/* What the task did after the collector's last reading counts as its first process's. */
static void apply_exit(GArray *usages, const struct task_usages *rows,
                       const struct task_exit *ended)
{
    struct usage *root = ROW(usages, usage, rows->root), *largest = root, sum = {0};
    for (uint32_t i = rows->first; i < rows->end; i++) {
        struct usage *usage = ROW(usages, usage, i);
        sum.read_bytes += usage->read_bytes;
        sum.written_bytes += usage->written_bytes;
        sum.read_calls += usage->read_calls;
        sum.write_calls += usage->write_calls;
        largest = usage->peak_rss_bytes > largest->peak_rss_bytes ? usage : largest;
    }
    root->wait_status = ended->wait_status;
    largest->peak_rss_bytes = MAX(largest->peak_rss_bytes, ended->peak_rss_bytes);
    /* Every program reads something, so no bytes mean that slurmstepd could not see the counts. */
    if (root->has_all_io || ended->io[IO_READ_BYTES] == 0)
        return;
    root->has_all_io = true;
    root->read_bytes += MAX(ended->io[IO_READ_BYTES], sum.read_bytes) - sum.read_bytes;
    root->written_bytes += MAX(ended->io[IO_WRITTEN_BYTES], sum.written_bytes) - sum.written_bytes;
    root->read_calls += MAX(ended->io[IO_READ_CALLS], sum.read_calls) - sum.read_calls;
    root->write_calls += MAX(ended->io[IO_WRITE_CALLS], sum.write_calls) - sum.write_calls;
}

static void finish(void *state)
{
    struct resource_merge *merge = state;
    struct experiment *experiment = merge->experiment;
    for (guint i = 0; i < merge->tasks->len; i++) {
        struct task_usages *rows = ROW(merge->tasks, task_usages, i);
        const struct task_exit *ended = g_hash_table_lookup(merge->exits, rows->key);
        if (ended)
            apply_exit(experiment->usages, rows, ended);
        g_free(rows->key);
    }
    /* The sort is stable, so each series stays in order of time. */
    GArray *tables[] = {experiment->usages,       experiment->series_points, experiment->holdings,
                        experiment->file_volumes, experiment->file_accesses, experiment->gpus};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_sort(tables[i], by_process);
    g_hash_table_unref(merge->exits);
    g_hash_table_unref(merge->reported);
    g_array_unref(merge->tasks);
    g_free(merge);
}

const struct merge_step resources_step = {create, add_task, finish};
