/* Reads an experiment file: the small tables at once, the large ones when a query asks for rows. */
#include "common/message.h"
#include "h5schema/file.h"
#include "h5schema/identify.h"
#include "h5schema/newer_content.h"
#include "h5schema/pipeline.h"
#include "h5schema/stored_table.h"
#include "h5schema/validate.h"

enum {
    PIECE_CHUNKS = 16 /* of a table that is read whole, which one thread takes at a time */
};

struct open_file {
    char *path;
    hid_t id;
    struct stored_table tables[EXPERIMENT_TABLE_COUNT];
    uint64_t row_counts[EXPERIMENT_TABLE_COUNT], unread_rows[EXPERIMENT_TABLE_COUNT];
};

/* The chunks of a table that stays in the file which were read last. */
struct row_window {
    GArray *rows;
    uint64_t start;
};

struct file_reader {
    struct row_source source; /* first, so that a pointer to it points to the reader too */
    struct open_file *file;
    bool owns_file;
    struct row_window windows[EXPERIMENT_TABLE_COUNT];
    struct chunk_buffers *buffers;
};

/* A table on its way into memory. */
struct table_reading {
    struct stored_table *stored;
    char *rows;
    size_t row_size;
    uint64_t next_row;
    struct {
        uint64_t first, end;
        struct chunk_buffers *buffers;
    } pieces[PIPELINE_SLOTS];
};

/* Makes the window start with the chunk that holds `first`, keeping what it has of the rest. */
static int move_window(struct file_reader *reader, enum experiment_table table, uint64_t first,
                       uint64_t end, struct error *error)
{
    struct stored_table *stored = &reader->file->tables[table];
    struct row_window *window = &reader->windows[table];
    uint64_t start = first - first % stored->chunk_rows;
    bool overlaps = start >= window->start && start < window->start + window->rows->len;
    g_array_remove_range(window->rows, 0, overlaps ? start - window->start : window->rows->len);
    window->start = start;

    uint64_t kept = window->rows->len;
    end = (end + stored->chunk_rows - 1) / stored->chunk_rows * stored->chunk_rows;
    end = MIN(end, stored->row_count);
    char *rows = g_array_set_size(window->rows, end - start)->data + kept * schema[table].row_size;
    if (stored_table_read(stored, reader->buffers, start + kept, end, rows, error) == 0 &&
        schema_check_rows(schema, table, rows, start + kept, end - start - kept,
                          reader->file->row_counts, error) == 0)
        return 0;
    g_array_set_size(window->rows, 0);
    return identify_damage(reader->file->path, error);
}

static const void *fetch_rows(struct row_source *source, enum experiment_table table,
                              uint64_t first, uint64_t count, struct error *error)
{
    struct file_reader *reader = (struct file_reader *)source;
    struct row_window *window = &reader->windows[table];
    if (!window->rows)
        window->rows = g_array_new(false, false, schema[table].row_size);
    bool is_in_window =
        first >= window->start && first + count <= window->start + window->rows->len;
    if (!is_in_window && move_window(reader, table, first, first + count, error) < 0)
        return NULL;
    return window->rows->data + (first - window->start) * schema[table].row_size;
}

static void close_file(struct open_file *file)
{
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        stored_table_close(&file->tables[table]);
    H5Fclose(file->id);
    g_free(file->path);
    g_free(file);
}

static void close_reader(struct row_source *source)
{
    struct file_reader *reader = (struct file_reader *)source;
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        g_clear_pointer(&reader->windows[table].rows, g_array_unref);
    chunk_buffers_destroy(reader->buffers);
    if (reader->owns_file)
        close_file(reader->file);
    g_free(reader);
}

static bool start_piece(void *data, unsigned slot)
{
    struct table_reading *reading = data;
    const struct stored_table *stored = reading->stored;
    if (reading->next_row == stored->row_count)
        return false;
    if (!reading->pieces[slot].buffers)
        reading->pieces[slot].buffers = chunk_buffers_create();
    reading->pieces[slot].first = reading->next_row;
    reading->next_row =
        MIN(reading->next_row + PIECE_CHUNKS * stored->chunk_rows, stored->row_count);
    reading->pieces[slot].end = reading->next_row;
    return true;
}

static int read_piece(void *data, unsigned slot, struct error *error)
{
    const struct table_reading *reading = data;
    uint64_t first = reading->pieces[slot].first;
    return stored_table_read(reading->stored, reading->pieces[slot].buffers, first,
                             reading->pieces[slot].end, reading->rows + first * reading->row_size,
                             error);
}

static int read_whole_table(struct open_file *file, enum experiment_table table,
                            struct experiment *experiment, struct error *error)
{
    static const struct pipeline_stages stages = {start_piece, read_piece, NULL};
    struct stored_table *stored = &file->tables[table];
    if (table == EXPERIMENT_RUN && stored->row_count != 1)
        return error_set(error, "\"run\" does not have exactly one row");
    if (stored->row_count >= NO_ROW)
        return error_set(error, "\"%s\" has too many rows", schema[table].name);
    struct table_reading reading = {
        .stored = stored,
        .rows = table == EXPERIMENT_RUN
                    ? (void *)&experiment->run
                    : experiment_make_rows(experiment, table, stored->row_count),
        .row_size = schema[table].row_size,
        .pieces[0].buffers = ((struct file_reader *)experiment->source)->buffers,
    };
    bool is_large = stored->row_count > PIECE_CHUNKS * stored->chunk_rows;
    int result = pipeline_run(&stages, &reading, is_large && !stored->has_unknown_names, error);
    for (unsigned slot = 1; slot < PIPELINE_SLOTS; slot++)
        chunk_buffers_destroy(reading.pieces[slot].buffers);
    return result;
}

static int read_remaining_table(struct experiment *experiment, enum experiment_table table,
                                struct error *error)
{
    struct open_file *file = ((struct file_reader *)experiment->source)->file;
    if (read_whole_table(file, table, experiment, error) < 0 ||
        validate_table(experiment, table, file->row_counts, error) < 0) {
        experiment_make_rows(experiment, table, 0);
        return identify_damage(file->path, error);
    }
    file->unread_rows[table] = 0;
    return 0;
}

static struct row_source *share_reader(struct row_source *source);

static struct row_source *create_reader(struct open_file *file, bool owns_file)
{
    struct file_reader *reader = g_new(struct file_reader, 1);
    *reader = (struct file_reader){
        .source = {fetch_rows, read_remaining_table, share_reader, close_reader, file->unread_rows},
        .file = file,
        .owns_file = owns_file,
        .buffers = chunk_buffers_create(),
    };
    return &reader->source;
}

static struct row_source *share_reader(struct row_source *source)
{
    return create_reader(((struct file_reader *)source)->file, false);
}

/* The other stored results are of no use without the totals, and opening a table takes a while. */
static bool is_useless(const struct open_file *file, enum experiment_table table)
{
    return table > EXPERIMENT_TOTALS && (schema[table].flags & TABLE_IS_STORED_RESULT) &&
           file->row_counts[EXPERIMENT_TOTALS] == 0;
}

static int read_tables(struct open_file *file, uint64_t version, struct experiment *experiment,
                       struct error *error)
{
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++) {
        struct stored_table *stored = &file->tables[table];
        if (is_useless(file, table))
            continue;
        if (stored_table_open(stored, file->id, version, &schema[table], error) < 0)
            return -1;
        file->row_counts[table] = stored->row_count;
        /* Rows with unknown values must be found, and dealt with, before any query runs. */
        if ((schema[table].flags & TABLE_STAYS_IN_FILE) && !stored->has_unknown_names)
            file->unread_rows[table] = stored->row_count;
        else if (read_whole_table(file, table, experiment, error) < 0)
            return -1;
    }
    return 0;
}

static int refuse_as_newer(const struct open_file *file, enum experiment_table table,
                           struct error *error)
{
    return error_set(error,
                     "%s was written by a newer lprof (its \"%s\" has values that this lprof-h5 "
                     "neither knows nor can leave out): upgrade lprof-h5",
                     file->path, schema[table].name);
}

static int drop_unknown_metrics(struct open_file *file, struct experiment *experiment,
                                struct error *error)
{
    if (schema_check_rows(schema, EXPERIMENT_THREADS, experiment->threads->data, 0,
                          experiment->threads->len, file->row_counts, error) < 0)
        return identify_damage(file->path, error);
    if (!newer_content_drop_metrics(experiment))
        return refuse_as_newer(file, EXPERIMENT_COUNTS, error);
    message_warning("%s has metrics that only a newer lprof-h5 knows: they are left out",
                    file->path);
    return 0;
}

/* Queries compute from the counts what a newer lprof stored in terms that this one lacks. */
static void drop_unknown_results(struct open_file *file, struct experiment *experiment)
{
    bool is_unknown = false;
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        if (schema[table].flags & TABLE_IS_STORED_RESULT)
            is_unknown |= file->tables[table].met_unknown_value;
    for (enum experiment_table table = 0; is_unknown && table < EXPERIMENT_TABLE_COUNT; table++) {
        if (schema[table].flags & TABLE_IS_STORED_RESULT) {
            g_array_set_size(experiment_array(experiment, table), 0);
            file->tables[table].met_unknown_value = false;
        }
    }
}

static int read_experiment(struct open_file *file, uint64_t version, struct experiment *experiment,
                           struct error *error)
{
    if (read_tables(file, version, experiment, error) < 0)
        return identify_damage(file->path, error);
    drop_unknown_results(file, experiment);
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        if (file->tables[table].met_unknown_value && table != EXPERIMENT_COUNTS)
            return refuse_as_newer(file, table, error);
    if (file->tables[EXPERIMENT_COUNTS].met_unknown_value &&
        drop_unknown_metrics(file, experiment, error) < 0)
        return -1;
    if (validate_experiment(experiment, file->row_counts, error) < 0)
        return identify_damage(file->path, error);
    if (newer_content_drop_code(experiment))
        message_warning("%s has machine code that only a newer lprof-h5 can decode: it is left out",
                        file->path);
    return 0;
}

struct experiment *experiment_read(const char *path, struct error *error)
{
    uint64_t version = 0;
    hid_t id = identify_and_open(path, &version, error);
    if (id < 0)
        return NULL;
    struct open_file *file = g_new0(struct open_file, 1);
    file->path = g_strdup(path);
    file->id = id;
    struct experiment *experiment = experiment_create();
    experiment->source = create_reader(file, true);
    if (read_experiment(file, version, experiment, error) == 0)
        return experiment;
    experiment_destroy(experiment);
    return NULL;
}
