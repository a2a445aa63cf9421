#include "analyzer/query/resources/memory.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/resources/rows.h"

#include <math.h>

enum {
    CALLERS_SHOWN = 8,
    FEWEST_ACCESSES = 20, /* to say how much lies on another NUMA node */
};

/* What one context, or one function, holds. */
struct amount {
    uint32_t context; /* for a function, the one that holds most */
    double held, touched, far, accesses, largest;
};

struct table *memory_table_create(enum level level)
{
    static const struct column columns[] = {
        TABLE_COLUMN(memory_row, function, COLUMN_SYMBOL, "Function", 0),
        TABLE_COLUMN(memory_row, source, COLUMN_TEXT, "Source", 2),
        TABLE_COLUMN(memory_row, held_bytes, COLUMN_INTEGER, NULL, 0),
        TABLE_COLUMN(memory_row, touched_bytes, COLUMN_INTEGER, NULL, 0),
        {NULL, "Held(MiB)", offsetof(struct memory_row, held_mb), COLUMN_PERCENT, 0},
        TABLE_COLUMN(memory_row, held_pct, COLUMN_PERCENT, "Held%", 1),
        {NULL, "Touched(MiB)", offsetof(struct memory_row, touched_mb), COLUMN_PERCENT, 0},
        TABLE_COLUMN(memory_row, far_bytes, COLUMN_INTEGER, NULL, 0),
        TABLE_COLUMN(memory_row, far_pct, COLUMN_PERCENT, "Far%", 1),
        TABLE_COLUMN(memory_row, call_chain, COLUMN_TEXT, "Called from", 3),
    };
    struct table *table = table_create(sizeof(struct memory_row));
    scope_cells_add_columns(table, level, false);
    TABLE_ADD_COLUMNS(table, columns);
    return table;
}

static struct amount *add_amount(GHashTable *amounts, uint32_t key, uint32_t context,
                                 const struct amount *added)
{
    struct amount *amount = g_hash_table_lookup(amounts, GUINT_TO_POINTER(key));
    if (!amount) {
        amount = g_new0(struct amount, 1);
        amount->context = context;
        g_hash_table_insert(amounts, GUINT_TO_POINTER(key), amount);
    }
    amount->held += added->held;
    amount->touched += added->touched;
    amount->far += added->far;
    amount->accesses += added->accesses;
    return amount;
}

static void add_holding(GHashTable *contexts, const struct holding *holding)
{
    double far_share = (double)holding->far_bytes / (double)MAX(holding->used_bytes, 1);
    struct amount amount = {.held = (double)holding->held_bytes,
                            .touched = (double)holding->touched_bytes,
                            .far = (double)holding->held_bytes * fmin(far_share, 1),
                            .accesses = holding->accesses};
    add_amount(contexts, holding->context, holding->context, &amount);
}

/* Adds up the holdings by context, and returns the sum of the processes' peaks. */
static double gather(const struct selection *selection, const struct scope *scope,
                     GHashTable *contexts)
{
    const struct experiment *experiment = selection->experiment;
    g_autoptr(GArray) processes = scope_processes(selection, scope);
    double peak_bytes = 0;
    for (guint i = 0; i < processes->len; i++) {
        uint32_t process = g_array_index(processes, uint32_t, i), count;
        const struct usage *usage = usage_of_process(experiment, process);
        peak_bytes += usage ? (double)usage->peak_rss_bytes : 0;
        const struct holding *holdings = rows_of_process(experiment->holdings, process, &count);
        for (uint32_t j = 0; j < count; j++) {
            if (scope_has_thread(selection, scope, holdings[j].thread))
                add_holding(contexts, &holdings[j]);
        }
    }
    return peak_bytes;
}

static const char *format_callers(struct table *table, const struct experiment *experiment,
                                  uint32_t context)
{
    g_autoptr(GString) chain = g_string_new("");
    context = ROW(experiment->contexts, context, context)->parent;
    for (unsigned shown = 0; context != NO_ROW && shown < CALLERS_SHOWN;
         context = ROW(experiment->contexts, context, context)->parent) {
        const struct function *function = context_function(experiment, context);
        if (function->category != CATEGORY_SYSTEM)
            g_string_append_printf(chain, "%s%s", shown++ ? " < " : "",
                                   experiment_text(experiment, function->name));
    }
    return chain->len ? table_format(table, "%s", chain->str) : NULL;
}

static int by_size(const void *first, const void *second)
{
    const struct memory_row *a = first, *b = second;
    int order = a->is_rest - b->is_rest;
    order = order ? order : larger_first(a->held_bytes, b->held_bytes);
    order = order ? order : larger_first(a->touched_bytes, b->touched_bytes);
    return order ? order : strcmp(a->function, b->function);
}

static struct memory_row row_of(const struct amount *amount, double peak_bytes)
{
    double far = amount->accesses >= FEWEST_ACCESSES && amount->held > 0 ? amount->far : NAN;
    return (struct memory_row){.held_bytes = amount->held,
                               .touched_bytes = amount->touched,
                               .held_pct = percent(amount->held, peak_bytes),
                               .far_bytes = far,
                               .far_pct = 100 * far / amount->held,
                               .held_mb = amount->held / BYTES_PER_MIB,
                               .touched_mb = amount->touched / BYTES_PER_MIB};
}

void memory_table_fill(struct table *table, const struct selection *selection,
                       const struct scope *scope)
{
    const struct experiment *experiment = selection->experiment;
    g_array_set_size(table->rows, 0);
    if (selection->filter.has_window)
        return;
    g_autoptr(GHashTable) contexts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double peak_bytes = gather(selection, scope, contexts), rest_bytes = peak_bytes;
    GHashTableIter items;
    g_hash_table_iter_init(&items, contexts);
    for (gpointer value; g_hash_table_iter_next(&items, NULL, &value);) {
        const struct amount *own = value;
        uint32_t frame = program_frame(experiment, own->context);
        struct amount *sum =
            add_amount(functions, context_location(experiment, frame)->function, frame, own);
        if (own->held > sum->largest) {
            sum->largest = own->held;
            sum->context = frame;
        }
        rest_bytes -= own->held;
    }
    g_hash_table_iter_init(&items, functions);
    for (gpointer key, value; g_hash_table_iter_next(&items, &key, &value);) {
        const struct amount *sum = value;
        if (selection->hidden_functions[GPOINTER_TO_UINT(key)])
            continue;
        struct memory_row *row = table_add_row(table);
        *row = row_of(sum, peak_bytes);
        row->function =
            experiment_text(experiment, context_function(experiment, sum->context)->name);
        row->source = context_source(table, experiment, sum->context);
        row->call_chain = format_callers(table, experiment, sum->context);
    }
    if (rest_bytes > 0 && scope->level != LEVEL_THREAD && !selection->filter.functions &&
        !selection->filter.modules) {
        struct memory_row *row = table_add_row(table);
        *row = row_of(&(struct amount){.held = rest_bytes, .touched = NAN}, peak_bytes);
        row->function = "[unsampled]";
        row->is_rest = true;
    }
    for (guint i = 0; i < table->rows->len; i++)
        ROW(table->rows, memory_row, i)->scope = scope_cells_of(selection, scope);
    g_array_sort(table->rows, by_size);
}
