#include "analyzer/merge/spool_input.h"

#include "analyzer/merge/node_tasks.h"
#include "h5schema/pipeline.h"
#include "spool/file_copy.h"
#include "spool/listing.h"

enum {
    MOST_BYTES_AHEAD = 8 << 20, /* of one file's tasks */
    FEWEST_FILES_AHEAD = 4,
};

/* What another thread has read of a file. */
struct file_ahead {
    guint number;
    const char *path;

    /* Of a task file: its first tasks. */
    struct node_tasks *source;
    GArray *tasks; /* of struct spool_task; those beyond `count` are spare */
    guint count;

    /* Of a code file that no premerge has indexed. */
    struct code_index index;
};

struct reading {
    struct spool_input *input;
    const char *folder;
    const GPtrArray *paths; /* first those of the task files, and then those of the code files */
    guint next_path;
    bool reads_ahead;
    struct file_ahead files[PIPELINE_SLOTS];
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
    if (reading->next_path == reading->paths->len)
        return false;
    reading->files[slot].number = reading->next_path;
    reading->files[slot].path = reading->paths->pdata[reading->next_path++];
    return true;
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
    for (size_t bytes = 0; bytes <= most_bytes;) {
        if (file->count == file->tasks->len)
            spool_task_init(&g_array_index(g_array_set_size(file->tasks, file->count + 1),
                                           struct spool_task, file->count));
        struct spool_task *task = &g_array_index(file->tasks, struct spool_task, file->count);
        if (!node_tasks_read(file->source, task))
            break;
        bytes += task_bytes(task);
        file->count++;
    }
}

static int open_task_file(void *data, unsigned slot, struct error *error G_GNUC_UNUSED)
{
    struct reading *reading = data;
    struct file_ahead *file = &reading->files[slot];
    file->source = node_tasks_open(file->path, reading->reads_ahead);
    unpack_tasks(file, reading->reads_ahead ? MOST_BYTES_AHEAD : 0);
    return 0;
}

/* A task that is unreadable or refused does not keep the file's others from being added. */
static int add_task_file(void *data, unsigned slot, struct error *error)
{
    struct reading *reading = data;
    struct spool_input *input = reading->input;
    struct file_ahead *file = &reading->files[slot];
    progress_update(input->progress, "Reading samples", file->number, reading->paths->len);
    bool has_refusal = false;
    for (; file->count > 0; unpack_tasks(file, 0))
        for (guint i = 0; i < file->count; i++)
            has_refusal |=
                input->add_task(input->data, &g_array_index(file->tasks, struct spool_task, i),
                                file->path, error) < 0;
    const struct error *failure = has_refusal ? error : node_tasks_failure(file->source);
    if (failure) {
        input->has_unreadable_task = true;
        note_unreadable(input, file->path, failure);
    }
    if (node_tasks_premerge(file->source))
        read_indexed_code(reading, node_tasks_premerge(file->source));
    node_tasks_close(file->source);
    return 0;
}

static int index_code_file(void *data, unsigned slot, struct error *error G_GNUC_UNUSED)
{
    struct reading *reading = data;
    struct file_ahead *file = &reading->files[slot];
    code_index_init(&file->index);
    if (reading->reads_ahead && !file_is_copy(file->path) &&
        !g_hash_table_contains(reading->indexed_sizes, file->path))
        code_index_fill(&file->index, file->path);
    return 0;
}

static int add_code_file(void *data, unsigned slot, struct error *error)
{
    struct reading *reading = data;
    struct code_store *store = reading->input->code;
    struct file_ahead *file = &reading->files[slot];
    progress_update(reading->input->progress, "Reading code", file->number, reading->paths->len);
    const uint64_t *premerged = g_hash_table_lookup(reading->indexed_sizes, file->path);
    uint64_t done = premerged ? *premerged : 0;
    if (!premerged && code_store_read_indexed(store, file->path, &file->index))
        done = file->index.covered_size;
    code_index_deinit(&file->index);
    if (!file_is_copy(file->path) && code_store_read(store, file->path, done, error) < 0)
        note_unreadable(reading->input, file->path, error);
    return 0;
}

static void read_files(struct reading *reading, const GPtrArray *paths,
                       const struct pipeline_stages *stages)
{
    reading->paths = paths;
    reading->next_path = 0;
    reading->reads_ahead = paths->len >= FEWEST_FILES_AHEAD;
    struct error noted;
    pipeline_run(stages, reading, reading->reads_ahead, &noted);
}

static void clear_task(void *task)
{
    spool_task_deinit(task);
}

static void read_tasks(struct reading *reading, const GPtrArray *paths)
{
    for (unsigned slot = 0; slot < PIPELINE_SLOTS; slot++) {
        reading->files[slot].tasks = g_array_new(false, true, sizeof(struct spool_task));
        g_array_set_clear_func(reading->files[slot].tasks, clear_task);
    }
    read_files(reading, paths,
               &(struct pipeline_stages){start_file, open_task_file, add_task_file});
    for (unsigned slot = 0; slot < PIPELINE_SLOTS; slot++)
        g_array_unref(reading->files[slot].tasks);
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
        .indexed_sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    /* The code is read after the tasks, so that it covers their samples even while collectors still
     * write. */
    read_tasks(&reading, task_paths);
    read_files(&reading, code_paths,
               &(struct pipeline_stages){start_file, index_code_file, add_code_file});
    g_hash_table_unref(reading.indexed_sizes);
    return 0;
}
