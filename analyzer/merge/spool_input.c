#include "analyzer/merge/spool_input.h"

#include "h5schema/pipeline.h"
#include "spool/file_copy.h"
#include "spool/listing.h"
#include "spool/premerge.h"
#include "spool/task_file.h"
#include "spool/task_order.h"

enum {
    MOST_BYTES_AHEAD = 8 << 20, /* of one file's tasks */
    FEWEST_FILES_AHEAD = 4,
};

/* The first tasks of a file's premerge, which another thread has unpacked. */
struct file_ahead {
    guint path;
    struct premerged *premerged; /* or NULL */
    GArray *tasks;               /* of struct spool_task; those beyond `count` are spare */
    guint count;
    bool has_ended;
};

struct reading {
    struct spool_input *input;
    const char *folder;
    const GPtrArray *task_paths;
    guint next_path;
    struct file_ahead files[PIPELINE_SLOTS];
    struct spool_task task;
    GHashTable *indexed_sizes; /* from a code file's path to how much of it an index has covered */
};

static void note_unreadable(struct spool_input *input, const char *path, const struct error *error)
{
    if (input->unreadable_files++ == 0)
        input->first_failure = *error;
    if (input->unread)
        g_ptr_array_add(input->unread, g_strdup(path));
}

static void read_indexed_code(struct reading *reading, const struct premerged *premerged)
{
    const struct code_index *index = premerged_code_index(premerged);
    g_autofree char *path = g_build_filename(reading->folder, premerged_code_name(premerged), NULL);
    if (code_store_read_indexed(reading->input->code, path, index))
        g_hash_table_insert(reading->indexed_sizes, g_steal_pointer(&path),
                            g_memdup2(&index->covered_size, sizeof index->covered_size));
}

static bool start_file(void *data, unsigned slot)
{
    struct reading *reading = data;
    reading->files[slot].path = reading->next_path++;
    return reading->files[slot].path < reading->task_paths->len;
}

static size_t task_bytes(const struct spool_task *task)
{
    size_t bytes = 0;
    for (int table = 0; table < SPOOL_TABLE_COUNT; table++)
        bytes += (size_t)task->tables[table]->len * g_array_get_element_size(task->tables[table]);
    return bytes;
}

/* Replaces the file's tasks with its next ones, of which there is at least one unless it ends. */
static void unpack_tasks(struct file_ahead *file, size_t most_bytes)
{
    file->count = 0;
    for (size_t bytes = 0; bytes <= most_bytes && !file->has_ended;) {
        if (file->count == file->tasks->len)
            spool_task_init(&g_array_index(g_array_set_size(file->tasks, file->count + 1),
                                           struct spool_task, file->count));
        struct spool_task *task = &g_array_index(file->tasks, struct spool_task, file->count);
        file->has_ended = !premerged_read(file->premerged, task);
        if (file->has_ended)
            break;
        task_order_rows(task);
        bytes += task_bytes(task);
        file->count++;
    }
}

static int open_file(void *data, unsigned slot, struct error *error G_GNUC_UNUSED)
{
    struct reading *reading = data;
    struct file_ahead *file = &reading->files[slot];
    file->premerged = premerged_open(reading->task_paths->pdata[file->path]);
    file->has_ended = !file->premerged;
    unpack_tasks(file, reading->task_paths->len >= FEWEST_FILES_AHEAD ? MOST_BYTES_AHEAD : 0);
    return 0;
}

/* Returns how many tasks were added. */
static unsigned add_premerged_tasks(const struct reading *reading, struct file_ahead *file,
                                    const char *path)
{
    struct error ignored; /* a refused task is read again from its journal, and reported then */
    unsigned done = 0;
    for (; file->count > 0; unpack_tasks(file, 0))
        for (guint i = 0; i < file->count; i++, done++)
            if (reading->input->add_task(reading->input->data,
                                         &g_array_index(file->tasks, struct spool_task, i), path,
                                         &ignored) < 0)
                return done;
    return done;
}

/* Returns whether that was all of the file. Either way, `done` is how many tasks were added. */
static bool read_premerged(struct reading *reading, struct file_ahead *file, const char *path,
                           unsigned *done)
{
    if (!file->premerged)
        return false;
    *done = add_premerged_tasks(reading, file, path);
    bool is_whole = *done == premerged_headers(file->premerged)->len;
    read_indexed_code(reading, file->premerged);
    premerged_close(file->premerged);
    return is_whole;
}

/* A task that cannot be read does not keep the file's others from being added. */
static int read_journals(struct reading *reading, const char *path, unsigned first,
                         struct error *error)
{
    struct task_reader *reader = task_reader_open(path, error);
    if (!reader)
        return -1;
    int result = 0;
    for (unsigned i = first; i < task_reader_count(reader); i++) {
        if (task_reader_read(reader, i, &reading->task, error) < 0) {
            result = -1;
            continue;
        }
        task_order_rows(&reading->task);
        if (reading->input->add_task(reading->input->data, &reading->task, path, error) < 0)
            result = -1;
    }
    task_reader_close(reader);
    return result;
}

static int add_file(void *data, unsigned slot, struct error *error)
{
    struct reading *reading = data;
    struct file_ahead *file = &reading->files[slot];
    const char *path = reading->task_paths->pdata[file->path];
    progress_update(reading->input->progress, "Reading samples", file->path,
                    reading->task_paths->len);
    unsigned done = 0;
    if (!read_premerged(reading, file, path, &done) &&
        read_journals(reading, path, done, error) < 0) {
        reading->input->has_unreadable_task = true;
        note_unreadable(reading->input, path, error);
    }
    return 0;
}

static void clear_task(void *task)
{
    spool_task_deinit(task);
}

static void read_tasks(struct reading *reading)
{
    static const struct pipeline_stages stages = {start_file, open_file, add_file};
    for (unsigned slot = 0; slot < PIPELINE_SLOTS; slot++) {
        reading->files[slot].tasks = g_array_new(false, true, sizeof(struct spool_task));
        g_array_set_clear_func(reading->files[slot].tasks, clear_task);
    }
    struct error noted;
    pipeline_run(&stages, reading, reading->task_paths->len >= FEWEST_FILES_AHEAD, &noted);
    for (unsigned slot = 0; slot < PIPELINE_SLOTS; slot++)
        g_array_unref(reading->files[slot].tasks);
}

static void read_code(struct reading *reading, const GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        progress_update(reading->input->progress, "Reading code", i, paths->len);
        const char *path = paths->pdata[i];
        const uint64_t *indexed = g_hash_table_lookup(reading->indexed_sizes, path);
        struct error error;
        if (!file_is_copy(path) &&
            code_store_read(reading->input->code, path, indexed ? *indexed : 0, &error) < 0)
            note_unreadable(reading->input, path, &error);
    }
}

int spool_input_read(struct spool_input *input, const char *folder, struct error *error)
{
    g_autoptr(GPtrArray) task_paths = spool_list_files(folder, SPOOL_TASK_SUFFIX, error);
    g_autoptr(GPtrArray) code_paths = spool_list_files(folder, SPOOL_CODE_SUFFIX, error);
    if (!task_paths || !code_paths)
        return -1;
    struct reading reading = {
        .input = input,
        .folder = folder,
        .task_paths = task_paths,
        .indexed_sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    spool_task_init(&reading.task);
    /* The code is read after the tasks, so that it covers their samples even while collectors still
     * write. */
    read_tasks(&reading);
    read_code(&reading, code_paths);
    spool_task_deinit(&reading.task);
    g_hash_table_unref(reading.indexed_sizes);
    return 0;
}
