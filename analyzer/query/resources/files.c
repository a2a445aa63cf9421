#include "analyzer/query/resources/files.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/resources/rows.h"

#include <math.h>

/* One call of the program's, as it was seen on one file. */
struct use {
    uint32_t path, site; /* `site` is the context of the call */
    double sightings, sized_sightings, sighted_bytes, writes;
};

struct gathering {
    struct table *table;
    const struct selection *selection;
    GHashTable *rows; /* from a path to its row, plus 1 */
    GArray *uses;
    double rest_read, rest_written;
};

struct table *file_table_create(enum level level)
{
    static const struct column columns[] = {
        TABLE_COLUMN(file_row, file, COLUMN_TEXT, "File", 0),
        TABLE_COLUMN(file_row, function, COLUMN_SYMBOL, "Main user", 1),
        TABLE_COLUMN(file_row, source, COLUMN_TEXT, "Source", 3),
        TABLE_COLUMN(file_row, read_bytes, COLUMN_INTEGER, NULL, 0),
        TABLE_COLUMN(file_row, written_bytes, COLUMN_INTEGER, NULL, 0),
        TABLE_COLUMN(file_row, time_s, COLUMN_SECONDS, "Time(s)", 0),
        {NULL, "Read(MiB)", offsetof(struct file_row, read_mb), COLUMN_PERCENT, 0},
        {NULL, "Written(MiB)", offsetof(struct file_row, written_mb), COLUMN_PERCENT, 0},
        TABLE_COLUMN(file_row, access_bytes, COLUMN_INTEGER, "Bytes/call", 2),
    };
    struct table *table = table_create(sizeof(struct file_row));
    scope_cells_add_columns(table, level, false);
    TABLE_ADD_COLUMNS(table, columns);
    return table;
}

static struct file_row *add_row(struct table *table, const char *file)
{
    struct file_row *row = table_add_row(table);
    *row = (struct file_row){
        .file = file, .time_s = NAN, .access_bytes = NAN, .is_file = file[0] != '['};
    return row;
}

static struct file_row *row_of(struct gathering *gathering, text_id path)
{
    struct table *table = gathering->table;
    guint row = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->rows, GUINT_TO_POINTER(path)));
    if (row)
        return table_row(table, row - 1);
    g_hash_table_insert(gathering->rows, GUINT_TO_POINTER(path),
                        GUINT_TO_POINTER(table->rows->len + 1));
    return add_row(table, experiment_text(gathering->selection->experiment, path));
}

static void gather_process(struct gathering *gathering, const struct scope *scope, uint32_t process)
{
    const struct experiment *experiment = gathering->selection->experiment;
    const struct usage *usage = usage_of_process(experiment, process);
    gathering->rest_read += usage ? (double)usage->read_bytes : 0;
    gathering->rest_written += usage ? (double)usage->written_bytes : 0;
    uint32_t count;
    const struct file_volume *volumes = rows_of_process(experiment->file_volumes, process, &count);
    for (uint32_t i = 0; i < count && scope->level != LEVEL_THREAD; i++) {
        struct file_row *row = row_of(gathering, volumes[i].path);
        row->read_bytes += (double)volumes[i].read_bytes;
        row->written_bytes += (double)volumes[i].written_bytes;
        gathering->rest_read -= (double)volumes[i].read_bytes;
        gathering->rest_written -= (double)volumes[i].written_bytes;
    }
    const struct file_access *accesses =
        rows_of_process(experiment->file_accesses, process, &count);
    for (uint32_t i = 0; i < count; i++) {
        const struct file_access *access = &accesses[i];
        struct use use = {access->path,
                          program_frame(experiment, access->context),
                          access->sightings,
                          access->sized_sightings,
                          (double)access->sighted_bytes,
                          access->is_write ? access->sightings : 0};
        if (scope_has_thread(gathering->selection, scope, access->thread))
            g_array_append_val(gathering->uses, use);
    }
}

static int by_site_and_path(const void *first, const void *second)
{
    const struct use *a = first, *b = second;
    return a->site != b->site ? larger_first(a->site, b->site) : larger_first(a->path, b->path);
}

/* For each context, the seconds in and beneath it, running or asleep in I/O. Other sleep is left
 * out: a launcher copies the output from within the call in which it waits all run long. */
static GHashTable *inclusive_seconds(const struct costs *costs, const GArray *uses)
{
    const struct experiment *experiment = costs->selection->experiment;
    GHashTable *times = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < uses->len; i++)
        g_hash_table_insert(times, GUINT_TO_POINTER(ROW(uses, use, i)->site), g_new0(double, 1));
    /* For each listed context, the sum of the nearest site from there up, or NULL. */
    g_autofree double **sums = g_new(double *, experiment->contexts->len);
    for (guint i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t parent = ROW(experiment->contexts, context, context)->parent;
        sums[context] = g_hash_table_lookup(times, GUINT_TO_POINTER(context));
        if (!sums[context] && parent != NO_ROW)
            sums[context] = sums[parent];
        const double *own = costs_own(costs, context);
        bool is_io = context_function(experiment, context)->category == CATEGORY_IO;
        if (sums[context])
            *sums[context] += seconds(own[MEASURE_TIME_NS] + (is_io ? own[MEASURE_BLOCKED_NS] : 0));
    }
    return times;
}

static void charge(struct gathering *gathering, const struct use *use, double time_s)
{
    const struct experiment *experiment = gathering->selection->experiment;
    if (gathering->selection->hidden_functions[context_location(experiment, use->site)->function])
        return;
    struct file_row *row = row_of(gathering, use->path);
    row->time_s = (row->function ? row->time_s : 0) + time_s;
    if (row->function && time_s <= row->user_time_s)
        return;
    row->function = experiment_text(experiment, context_function(experiment, use->site)->name);
    row->source = context_source(gathering->table, experiment, use->site);
    row->user_time_s = time_s;
    row->is_written = 2 * use->writes > use->sightings;
    row->access_bytes = use->sized_sightings > 0 ? use->sighted_bytes / use->sized_sightings : NAN;
}

/* A call's time is divided among its files, by how often it was seen to use each. */
static void share_time(struct gathering *gathering, const struct costs *costs)
{
    GArray *uses = gathering->uses;
    g_array_sort(uses, by_site_and_path);
    g_autoptr(GHashTable) times = inclusive_seconds(costs, uses);
    for (guint first = 0, end = 0; first < uses->len; first = end) {
        uint32_t site = ROW(uses, use, first)->site;
        double sightings = 0, *time_s = g_hash_table_lookup(times, GUINT_TO_POINTER(site));
        for (; end < uses->len && ROW(uses, use, end)->site == site; end++)
            sightings += ROW(uses, use, end)->sightings;
        for (guint i = first; i < end;) {
            struct use sum = *ROW(uses, use, i++);
            for (; i < end && ROW(uses, use, i)->path == sum.path; i++) {
                const struct use *next = ROW(uses, use, i);
                sum.sightings += next->sightings;
                sum.sized_sightings += next->sized_sightings;
                sum.sighted_bytes += next->sighted_bytes;
                sum.writes += next->writes;
            }
            charge(gathering, &sum, *time_s * sum.sightings / MAX(sightings, 1));
        }
    }
}

static int by_time_and_bytes(const void *first, const void *second)
{
    const struct file_row *a = first, *b = second;
    int order = larger_first(fmax(a->time_s, 0), fmax(b->time_s, 0));
    return order ? order
                 : larger_first(a->read_bytes + a->written_bytes, b->read_bytes + b->written_bytes);
}

int file_table_fill(struct table *table, struct costs *costs, const struct scope *scope,
                    struct error *error)
{
    const struct selection *selection = costs->selection;
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(struct use));
    g_autoptr(GArray) processes = scope_processes(selection, scope);
    struct gathering gathering = {table, selection, rows, uses, 0, 0};
    g_array_set_size(table->rows, 0);
    for (guint i = 0; i < processes->len; i++)
        gather_process(&gathering, scope, g_array_index(processes, uint32_t, i));
    if (uses->len && costs_gather(costs, scope, error) < 0)
        return -1;
    if (uses->len)
        share_time(&gathering, costs);

    bool has_bytes = scope->level != LEVEL_THREAD && !selection->filter.has_window;
    if (has_bytes && (gathering.rest_read > 0 || gathering.rest_written > 0)) {
        struct file_row *rest = add_row(table, "[unsampled]");
        rest->read_bytes = MAX(gathering.rest_read, 0);
        rest->written_bytes = MAX(gathering.rest_written, 0);
    }
    g_array_sort(table->rows, by_time_and_bytes);
    bool needs_user = selection->filter.functions || selection->filter.modules || !has_bytes;
    for (guint i = table->rows->len; i-- > 0;) {
        struct file_row *row = table_row(table, i);
        row->scope = scope_cells_of(selection, scope);
        if (!has_bytes)
            row->read_bytes = row->written_bytes = NAN;
        row->read_mb = row->read_bytes / BYTES_PER_MIB;
        row->written_mb = row->written_bytes / BYTES_PER_MIB;
        if (needs_user && !row->function)
            g_array_remove_index(table->rows, i);
    }
    return 0;
}
