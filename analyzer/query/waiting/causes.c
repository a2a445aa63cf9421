#include "analyzer/query/waiting/causes.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/sorted_rows.h"

#include <math.h>

struct cause_sums {
    struct table *table;
    const struct selection *selection;
    const struct mpi_places *places;
    struct cause_row empty;
    GHashTable *rows; /* from a function and a name to its row plus one */
};

struct table *causes_table(enum level level)
{
    static const struct column columns[] = {
        TABLE_COLUMN(cause_row, function, COLUMN_SYMBOL, "Function", 0),
        TABLE_COLUMN(cause_row, source, COLUMN_TEXT, "Source", 1),
        TABLE_COLUMN(cause_row, mpi_wait_s, COLUMN_SECONDS, "MPI wait(s)", 0),
        TABLE_COLUMN(cause_row, openmp_wait_s, COLUMN_SECONDS, "OpenMP wait(s)", 0),
    };
    struct table *table = table_create(sizeof(struct cause_row));
    scope_cells_add_columns(table, level, false);
    TABLE_ADD_COLUMNS(table, columns);
    return table;
}

static void add_wait(struct cause_sums *sums, const struct work_place *place, double mpi_ns,
                     double openmp_ns)
{
    const struct experiment *experiment = sums->selection->experiment;
    if (sums->selection->hidden_functions[place->function])
        return;
    size_t name = (size_t)(place->name - experiment_text(experiment, 0));
    gpointer key = GSIZE_TO_POINTER((size_t)place->function << 32 | name);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(sums->rows, key));
    if (number == 0) {
        struct cause_row *row = table_add_row(sums->table);
        *row = sums->empty;
        row->function = place->name;
        row->source = source_line_text(sums->table, experiment, place->declared);
        number = sums->table->rows->len;
        g_hash_table_insert(sums->rows, key, GUINT_TO_POINTER(number));
    }
    struct cause_row *row = table_row(sums->table, number - 1);
    row->mpi_wait_s += seconds(mpi_ns);
    row->openmp_wait_s += seconds(openmp_ns);
}

/* Threads may also wait while one of them is in MPI, or in code that no sample shows. */
static struct work_place place_of_context(const struct cause_sums *sums, uint32_t context)
{
    const struct experiment *experiment = sums->selection->experiment;
    if (sums->places->place_of[context] != NO_ROW)
        return *ROW(sums->places->places, work_place, sums->places->place_of[context]);
    uint32_t site = sums->places->site_of[context];
    uint32_t function = site == NO_ROW ? context_location(experiment, context)->function
                                       : ROW(sums->places->sites, mpi_site, site)->entry;
    text_id name = ROW(experiment->functions, function, function)->name;
    return (struct work_place){experiment_text(experiment, name), NO_SOURCE_LINE, function, NO_ROW};
}

static int longest_first(const void *first, const void *second)
{
    const struct cause_row *a = first, *b = second;
    return larger_first(fmax(a->mpi_wait_s, 0) + fmax(a->openmp_wait_s, 0),
                        fmax(b->mpi_wait_s, 0) + fmax(b->openmp_wait_s, 0));
}

void causes_fill(struct table *table, const struct lateness *lateness, const double *openmp_ns,
                 const struct selection *selection, const struct scope *scope)
{
    table_clear(table);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    bool knows_mpi = lateness->all.late_ns > 0 || lateness_is_known(&lateness->all);
    struct cause_sums sums = {table,
                              selection,
                              &lateness->places,
                              {.scope = scope_cells_of(selection, scope),
                               .mpi_wait_s = knows_mpi ? 0 : NAN,
                               .openmp_wait_s = openmp_ns ? 0 : NAN},
                              rows};
    const GArray *blames = lateness->blames;
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t thread = scope_thread(selection, scope, i)->thread;
        for (unsigned j = sorted_rows_below(blames, offsetof(struct blame, thread), thread);
             j < blames->len && ROW(blames, blame, j)->thread == thread; j++)
            add_wait(&sums, ROW(lateness->places.places, work_place, ROW(blames, blame, j)->place),
                     ROW(blames, blame, j)->wait_ns, 0);
    }
    for (uint32_t i = 0; openmp_ns && i < selection->experiment->contexts->len; i++) {
        if (openmp_ns[i] > 0) {
            struct work_place place = place_of_context(&sums, i);
            add_wait(&sums, &place, 0, openmp_ns[i]);
        }
    }
    g_array_sort(table->rows, longest_first);
}
