/* Multiplies a real spool into that of a one-hour job of any size, through the real writer:
 *
 *     synthesise REAL.h5.spool NEW.h5.spool RANKS [running]
 *
 * Each node's part of the merge is done as its last collector would, unless the job is running.
 * Each thread gets its own random choice of the contexts in which a real thread was sampled.
 * Where the real task has several busy threads, such as OpenMP's workers, they take turns. */
#include "common/message.h"
#include "spool/premerge.h"
#include "spool/task_file.h"

#include <glib/gstdio.h>
#include <math.h>

#define HOUR_NS 3600000000000ULL
#define ROW(table, type, index) (&g_array_index(table, struct type, index))

enum {
    RANKS_PER_NODE = 32,
    THREADS = 4,
    CONTEXTS_PER_THREAD = 1000,
    FEWEST_CONTEXTS = 100, /* of a real thread that counts as busy */
    RATE_HZ = 200,
    SERIES_SPANS = 16, /* the most that a collector keeps in a large job */
};

struct model_thread {
    uint32_t row;
    GArray *sampled; /* the rows of its sampled contexts */
};

struct model {
    struct spool_task task; /* the real task with the most contexts */
    GArray *threads;        /* of struct model_thread */
    struct code_store *code;
    GRand *random;
    bool is_running;
};

static int read_model_file(struct model *model, const char *path, struct error *error)
{
    if (g_str_has_suffix(path, SPOOL_CODE_SUFFIX))
        return code_store_read(model->code, path, 0, error);
    if (!g_str_has_suffix(path, SPOOL_TASK_SUFFIX))
        return 0;
    struct task_reader *reader = task_reader_open(path, error);
    if (!reader)
        return -1;
    struct spool_task task;
    spool_task_init(&task);
    int status = task_reader_count(reader) ? task_reader_read(reader, 0, &task, error) : 0;
    task_reader_close(reader);
    if (status == 0 && task.contexts->len > model->task.contexts->len) {
        struct spool_task smaller = model->task;
        model->task = task;
        task = smaller;
    }
    spool_task_deinit(&task);
    return status;
}

static GArray *sampled_contexts(const struct spool_task *task, uint32_t thread)
{
    GArray *sampled = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < task->counts->len; i++) {
        const struct spool_count *count = ROW(task->counts, spool_count, i);
        if (count->thread == thread && g_hash_table_add(seen, GUINT_TO_POINTER(count->context)))
            g_array_append_val(sampled, count->context);
    }
    return sampled;
}

static void clear_model_thread(void *thread)
{
    g_array_unref(((struct model_thread *)thread)->sampled);
}

static const struct model_thread *model_of(const struct model *model, uint32_t thread)
{
    return ROW(model->threads, model_thread, thread % model->threads->len);
}

static int read_model(struct model *model, const char *folder, struct error *error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return error_set(error, "cannot read %s: %m", folder);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (read_model_file(model, path, error) < 0)
            return -1;
    }
    for (uint32_t row = 0; row < model->task.threads->len; row++) {
        struct model_thread thread = {row, sampled_contexts(&model->task, row)};
        if (thread.sampled->len >= FEWEST_CONTEXTS)
            g_array_append_val(model->threads, thread);
        else
            clear_model_thread(&thread);
    }
    if (model->threads->len == 0 || model_of(model, 0)->sampled->len < CONTEXTS_PER_THREAD)
        return error_set(
            error,
            "%s has no main thread with %d sampled contexts: record for longer, or at a "
            "higher rate",
            folder, CONTEXTS_PER_THREAD);
    return 0;
}

/* Returns the task's row for one of the model's contexts, adding it and its callers if they are
 * new. `rows` has that row plus one for each context copied so far. */
static uint32_t copy_context(const struct model *model, struct spool_task *task, uint32_t *rows,
                             uint32_t from)
{
    if (from == SPOOL_NONE)
        return SPOOL_NONE;
    if (!rows[from]) {
        struct spool_context context = *ROW(model->task.contexts, spool_context, from);
        context.parent = copy_context(model, task, rows, context.parent);
        rows[from] = g_array_append_val(task->contexts, context)->len;
    }
    return rows[from] - 1;
}

/* A collector thins a thread's ticks to between half of its cap and the cap. */
static uint32_t ticks_per_thread(uint32_t ranks)
{
    return CLAMP(4000000 / ranks, 256, 8192) * 3 / 4;
}

static void add_thread(struct model *model, struct spool_task *task, uint32_t *rows)
{
    uint32_t row = task->threads->len;
    const GArray *choices = model_of(model, row)->sampled;
    uint32_t *sampled = (uint32_t *)choices->data;
    int contexts = (int)MIN(choices->len, CONTEXTS_PER_THREAD);
    struct spool_thread thread = {.end_ns = HOUR_NS, .cpu_ns = HOUR_NS, .tid = 1000 + row};
    for (int i = 0; i < contexts; i++) {
        int pick = g_rand_int_range(model->random, i, (int)choices->len);
        uint32_t from = sampled[pick];
        sampled[pick] = sampled[i];
        sampled[i] = from;
        struct spool_count count = {
            .value = g_rand_int_range(model->random, 1, 2 * 3600 * RATE_HZ / contexts),
            .metric = METRIC_USER_SAMPLES,
            .thread = row,
            .context = copy_context(model, task, rows, from),
        };
        thread.complete_chains += count.value;
        g_array_append_val(task->counts, count);
    }
    g_array_append_val(task->threads, thread);

    uint32_t ticks = ticks_per_thread(spool_task_header(task)->step_tasks);
    for (uint32_t i = 0; i < ticks; i++) {
        uint32_t from = sampled[g_rand_int_range(model->random, 0, contexts)];
        struct spool_tick tick = {row, rows[from] - 1, (uint32_t)(3600000ULL * i / ticks)};
        g_array_append_val(task->ticks, tick);
    }
}

/* Loops are measured in every thread. The model's other rows are those of its process. */
static void add_observations(const struct model *model, struct spool_task *task, uint32_t *rows)
{
    const struct spool_task *real = &model->task;
    for (uint32_t thread = 0; thread < THREADS; thread++) {
        for (guint i = 0; i < real->loop_measures->len; i++) {
            struct spool_loop_measure measure = *ROW(real->loop_measures, spool_loop_measure, i);
            if (measure.thread != model_of(model, thread)->row)
                continue;
            measure.thread = thread;
            measure.context = copy_context(model, task, rows, measure.context);
            measure.samples = round(measure.samples * g_rand_double_range(model->random, 1, 2));
            measure.iterations_per_s *= g_rand_double_range(model->random, 0.9, 1.1);
            g_array_append_val(task->loop_measures, measure);
        }
        struct spool_last_place place = {.time_ns = HOUR_NS};
        g_array_append_val(task->last_places, place);
    }
    for (guint i = 0; i < real->loop_marks->len; i++) {
        struct spool_loop_mark mark = *ROW(real->loop_marks, spool_loop_mark, i);
        mark.context = copy_context(model, task, rows, mark.context);
        g_array_append_val(task->loop_marks, mark);
    }
    struct usage usage = {.is_task = true, .has_all_io = true, .peak_rss_bytes = 1 << 30};
    g_array_append_val(task->usages, usage);
    for (uint32_t i = 0; i < (SERIES_WRITTEN + 1) * SERIES_SPANS; i++) {
        uint32_t span_ms = HOUR_NS / NS_PER_MS / SERIES_SPANS, span = i % SERIES_SPANS;
        struct series_point point = {.metric = i / SERIES_SPANS,
                                     .start_ms = span * span_ms,
                                     .end_ms = (span + 1) * span_ms,
                                     .value = g_rand_int_range(model->random, 0, 1 << 30)};
        g_array_append_val(task->series_points, point);
    }
}

static void make_task(struct model *model, struct spool_task *task, uint32_t rank, uint32_t ranks)
{
    static const enum spool_table shared[] = {SPOOL_HEADER, SPOOL_TEXT, SPOOL_CPUS, SPOOL_MODULES};
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++) {
        const GArray *from = model->task.tables[shared[i]];
        g_array_append_vals(g_array_set_size(task->tables[shared[i]], 0), from->data, from->len);
    }
    g_autofree char *host = g_strdup_printf("n%u", rank / RANKS_PER_NODE + 1);
    struct spool_header *header = spool_task_header(task);
    header->elapsed_ns = header->sampling_end_ns = HOUR_NS;
    header->role = TASK_RANK;
    header->state = model->is_running ? TASK_RUNNING : TASK_FINISHED;
    header->rank = rank;
    header->step_tasks = ranks;
    header->rate_hz = RATE_HZ;
    header->params = 0;
    header->host = spool_task_add_text(task, host);

    struct spool_process process = {.end_ns = HOUR_NS, .pid = 1000, .parent = SPOOL_NONE};
    process.command = spool_task_add_text(task, "synthetic");
    g_array_append_val(task->processes, process);
    g_autofree uint32_t *rows = g_new0(uint32_t, model->task.contexts->len);
    for (int thread = 0; thread < THREADS; thread++)
        add_thread(model, task, rows);
    add_observations(model, task, rows);
}

static int write_task(struct model *model, struct node_file *file, uint32_t rank, uint32_t ranks,
                      struct error *error)
{
    struct spool_task task;
    spool_task_init(&task);
    make_task(model, &task, rank, ranks);
    struct spool_writer *writer = spool_writer_create(file, rank);
    spool_writer_stage(writer, &task);
    int status = spool_writer_commit(writer, error);
    spool_writer_destroy(writer);
    spool_task_deinit(&task);
    return status;
}

static void add_code(const struct code_key *key, const void *bytes, size_t size, void *writer)
{
    code_writer_add(writer, key, bytes, size);
}

static int write_code(const struct model *model, const char *path, struct error *error)
{
    bool is_first = false;
    struct code_writer *writer = code_writer_open(path, &is_first, error);
    if (!writer)
        return -1;
    code_store_each(model->code, add_code, writer);
    int status = code_writer_commit(writer, error);
    code_writer_close(writer);
    return status;
}

static int write_node(struct model *model, const char *folder, uint32_t first_rank, uint32_t ranks,
                      struct error *error)
{
    g_autofree char *host = g_strdup_printf("n%u", first_rank / RANKS_PER_NODE + 1);
    g_autofree char *code_path = g_strdup_printf("%s/%s" SPOOL_CODE_SUFFIX, folder, host);
    struct node_file *file = node_file_join(folder, host, -1);
    int status = write_code(model, code_path, error);
    for (uint32_t rank = first_rank; status >= 0 && rank < MIN(first_rank + RANKS_PER_NODE, ranks);
         rank++)
        status = write_task(model, file, rank, ranks, error);
    uint64_t end = 0;
    if (status >= 0 && !model->is_running && node_file_leave(file, &end))
        status = premerge_write(file, end, code_path, UINT64_MAX, error);
    node_file_destroy(file);
    return status;
}

static int synthesise(struct model *model, char **arguments, struct error *error)
{
    guint64 ranks = 0;
    if (!g_ascii_string_to_unsigned(arguments[3], 10, 1, 1000000, &ranks, NULL))
        return error_set(error, "'%s' is not a number of ranks from 1 to 1000000", arguments[3]);
    if (read_model(model, arguments[1], error) < 0)
        return -1;
    const char *folder = arguments[2];
    if (g_mkdir(folder, 0777) < 0)
        return error_set(error, "cannot create %s: %m", folder);
    for (uint32_t rank = 0; rank < ranks; rank += RANKS_PER_NODE)
        if (write_node(model, folder, rank, (uint32_t)ranks, error) < 0)
            return -1;
    return 0;
}

int main(int count, char **arguments)
{
    bool is_running = count == 5 && g_str_equal(arguments[4], "running");
    if (count != 4 && !is_running) {
        message_error("usage: synthesise REAL.h5.spool NEW.h5.spool RANKS [running]");
        return 2;
    }
    struct model model = {
        .threads = g_array_new(false, false, sizeof(struct model_thread)),
        .code = code_store_create(),
        .random = g_rand_new_with_seed(1),
        .is_running = is_running,
    };
    g_array_set_clear_func(model.threads, clear_model_thread);
    spool_task_init(&model.task);
    struct error error;
    int status = synthesise(&model, arguments, &error);
    if (status < 0)
        message_error("%s", error.text);
    spool_task_deinit(&model.task);
    g_array_unref(model.threads);
    code_store_destroy(model.code);
    g_rand_free(model.random);
    return status < 0;
}
