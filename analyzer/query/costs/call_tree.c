#include "analyzer/query/costs/call_tree.h"

#include "analyzer/query/categories.h"
#include "analyzer/query/costs/costs.h"
#include "analyzer/query/costs/frames.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/times/brief_sleeps.h"
#include "spool/row_index.h"

#include <math.h>

/* Deeper paths are indented no further, so that their names stay on the page. */
enum {
    DEEPEST_INDENT = 32
};

/* Of a scope's CPU time, or of a quarter of its sleep if that is more. */
#define NOTABLE_UNPLACED_SLEEP_PCT 3.0

struct path_key {
    const char *name; /* equal names have equal addresses */
    uint32_t parent;
    uint32_t function; /* that holds the code */
    struct source_line call;
};

struct call_path {
    struct path_key key;
    double own_ns, inclusive_ns, blocked_ns;
    uint32_t depth, first_child, next_sibling;
    bool is_inlined, is_within_mpi;
    bool is_beneath_chosen, leads_to_chosen; /* both include the chosen function itself */
};

/* Where a context's calls hang in the tree. */
struct call_origin {
    uint32_t path;
    struct source_line line;
};

struct call_tree {
    const struct selection *selection;
    double least_pct;
    struct table *table;
    struct costs *costs;
    bool *is_startup;
    uint8_t *categories;
    struct call_origin *origins; /* by context */
    GArray *paths, *frames;
    struct row_index *index; /* of the paths */
    bool lacks_sleep;
};

struct call_tree *call_tree_create(const struct selection *selection, enum level level,
                                   double least_pct)
{
    static const struct column columns[] = {
        TABLE_COLUMN(call_tree_row, depth, COLUMN_INTEGER, NULL, 0),
        TABLE_COLUMN(call_tree_row, function, COLUMN_SYMBOL, NULL, 0),
        {NULL, "Function", offsetof(struct call_tree_row, label), COLUMN_SYMBOL, 0},
        TABLE_COLUMN(call_tree_row, source, COLUMN_TEXT, "Called at", 0),
        TABLE_COLUMN(call_tree_row, module, COLUMN_TEXT, NULL, 0),
        TABLE_COLUMN(call_tree_row, is_inlined, COLUMN_INTEGER, NULL, 0),
        TABLE_COLUMN(call_tree_row, inclusive_pct, COLUMN_PERCENT, "Incl%", 0),
        TABLE_COLUMN(call_tree_row, inclusive_s, COLUMN_SECONDS, "Incl(s)", 1),
        TABLE_COLUMN(call_tree_row, time_s, COLUMN_SECONDS, "Own(s)", 3),
        TABLE_COLUMN(call_tree_row, blocked_s, COLUMN_SECONDS, "Asleep(s)", 2),
    };
    const struct experiment *experiment = selection->experiment;
    struct call_tree *tree = g_new(struct call_tree, 1);
    *tree = (struct call_tree){
        .selection = selection,
        .least_pct = least_pct,
        .table = table_create(sizeof(struct call_tree_row)),
        .costs = costs_create(selection),
        .is_startup = frames_find_startup(experiment),
        .categories = categories_by_context(experiment),
        .origins = g_new(struct call_origin, experiment->contexts->len),
        .paths = g_array_new(false, false, sizeof(struct call_path)),
        .frames = g_array_new(false, false, sizeof(struct source_frame)),
    };
    tree->index = row_index_create(tree->paths, sizeof(struct path_key));
    scope_cells_add_columns(tree->table, level, false);
    TABLE_ADD_COLUMNS(tree->table, columns);
    return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
    table_destroy(tree->table);
    costs_destroy(tree->costs);
    g_free(tree->is_startup);
    g_free(tree->categories);
    g_free(tree->origins);
    g_array_unref(tree->paths);
    g_array_unref(tree->frames);
    row_index_destroy(tree->index);
    g_free(tree);
}

struct table *call_tree_table(const struct call_tree *tree)
{
    return tree->table;
}

static struct call_path *path_at(const struct call_tree *tree, uint32_t path)
{
    return ROW(tree->paths, call_path, path);
}

static uint32_t find_path(struct call_tree *tree, struct call_path path)
{
    const struct call_path *parent =
        path.key.parent == NO_ROW ? NULL : path_at(tree, path.key.parent);
    path.depth = parent ? parent->depth + 1 : 0;
    path.first_child = NO_ROW;
    path.leads_to_chosen = !tree->selection->hidden_functions[path.key.function];
    path.is_beneath_chosen = path.leads_to_chosen || (parent && parent->is_beneath_chosen);
    return row_index_intern(tree->index, &path);
}

static void add_context(struct call_tree *tree, uint32_t context)
{
    const struct experiment *experiment = tree->selection->experiment;
    uint32_t caller = ROW(experiment->contexts, context, context)->parent;
    bool is_root = caller == NO_ROW || tree->is_startup[caller];
    struct call_origin origin =
        is_root ? (struct call_origin){NO_ROW, NO_SOURCE_LINE} : tree->origins[caller];
    frames_append(g_array_set_size(tree->frames, 0), experiment, context);
    for (unsigned i = tree->frames->len; i-- > 0;) {
        const struct source_frame *frame = ROW(tree->frames, source_frame, i);
        struct call_path path = {
            .key = {frame->name, origin.path, context_location(experiment, context)->function,
                    origin.line},
            .is_inlined = i + 1 < tree->frames->len,
            .is_within_mpi = !is_root && tree->categories[caller] == CATEGORY_MPI,
        };
        origin = (struct call_origin){find_path(tree, path), frame->at};
    }
    tree->origins[context] = origin;
    const double *own = costs_own(tree->costs, context);
    path_at(tree, origin.path)->own_ns += own[MEASURE_TIME_NS];
    path_at(tree, origin.path)->blocked_ns += own[MEASURE_BLOCKED_NS];
}

static void sum_up(struct call_tree *tree)
{
    for (uint32_t i = tree->paths->len; i-- > 0;) {
        struct call_path *path = path_at(tree, i);
        path->inclusive_ns += path->own_ns;
        if (path->key.parent == NO_ROW)
            continue;
        struct call_path *parent = path_at(tree, path->key.parent);
        parent->inclusive_ns += path->inclusive_ns;
        parent->blocked_ns += path->blocked_ns;
        parent->leads_to_chosen |= path->leads_to_chosen;
    }
}

static int shortest_first(const void *first, const void *second, void *tree)
{
    const struct call_path *a = path_at(tree, *(const uint32_t *)first);
    const struct call_path *b = path_at(tree, *(const uint32_t *)second);
    int order = larger_first(b->inclusive_ns, a->inclusive_ns);
    return order ? order : larger_first(b->blocked_ns, a->blocked_ns);
}

/* The brief tree does not open MPI calls, unless a filter asks for what is in them. */
static bool is_shown(const struct call_tree *tree, const struct scope *scope,
                     const struct call_path *path)
{
    const struct filter *filter = &tree->selection->filter;
    double time_ns = path->inclusive_ns + path->blocked_ns;
    if (tree->least_pct > 0 && path->is_within_mpi && !filter->functions && !filter->modules)
        return false;
    /* Helper threads sleep all run long. */
    if (path->depth == 0 && 100 * path->inclusive_ns < tree->least_pct * scope->cpu_ns)
        return false;
    return (path->leads_to_chosen || path->is_beneath_chosen) && time_ns > 0 &&
           100 * time_ns >= tree->least_pct * scope->cpu_ns;
}

/* Links the paths that are shown to their parents, and returns the first root. */
static uint32_t link_paths(struct call_tree *tree, const struct scope *scope)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < tree->paths->len; i++)
        if (is_shown(tree, scope, path_at(tree, i)))
            g_array_append_val(order, i);
    g_array_sort_with_data(order, shortest_first, tree);
    uint32_t first_root = NO_ROW;
    for (unsigned i = 0; i < order->len; i++) {
        uint32_t index = g_array_index(order, uint32_t, i);
        struct call_path *path = path_at(tree, index);
        uint32_t *first = path->key.parent == NO_ROW
                              ? &first_root
                              : &path_at(tree, path->key.parent)->first_child;
        path->next_sibling = *first;
        *first = index;
    }
    return first_root;
}

static void add_row(struct call_tree *tree, const struct scope *scope, const struct call_path *path)
{
    const struct experiment *experiment = tree->selection->experiment;
    uint32_t module = ROW(experiment->functions, function, path->key.function)->module;
    *(struct call_tree_row *)table_add_row(tree->table) = (struct call_tree_row){
        .scope = scope_cells_of(tree->selection, scope),
        .depth = path->depth,
        .function = path->key.name,
        .module = experiment_text(experiment, ROW(experiment->modules, module, module)->name),
        .label = table_format(tree->table, "%*s%s%s", (int)MIN(path->depth, DEEPEST_INDENT), "",
                              path->key.name, path->is_inlined ? " [inlined]" : ""),
        .source = source_line_text(tree->table, experiment, path->key.call),
        .is_inlined = path->is_inlined,
        .inclusive_s = seconds(path->inclusive_ns),
        .inclusive_pct = percent(path->inclusive_ns, scope->cpu_ns),
        .time_s = seconds(path->own_ns),
        .blocked_s = selection_knows_measure(tree->selection, MEASURE_BLOCKED_NS)
                         ? seconds(path->blocked_ns)
                         : NAN,
    };
}

static uint32_t next_path(const struct call_tree *tree, uint32_t path)
{
    if (path_at(tree, path)->first_child != NO_ROW)
        return path_at(tree, path)->first_child;
    while (path != NO_ROW && path_at(tree, path)->next_sibling == NO_ROW)
        path = path_at(tree, path)->key.parent;
    return path == NO_ROW ? NO_ROW : path_at(tree, path)->next_sibling;
}

static void check_sleep(struct call_tree *tree, const struct scope *scope)
{
    const struct selection *selection = tree->selection;
    double all_ns = 0, placed_ns = 0, misplaced_ns = 0;
    for (uint32_t i = 0; i < scope->count; i++) {
        const struct thread *thread =
            ROW(selection->experiment->threads, thread, scope_thread(selection, scope, i)->thread);
        all_ns += (double)thread->blocked_ns;
        misplaced_ns += misplaced_sleep_ns(thread);
    }
    for (uint32_t i = 0; i < tree->paths->len; i++)
        placed_ns += path_at(tree, i)->key.parent == NO_ROW ? path_at(tree, i)->blocked_ns : 0;
    tree->lacks_sleep |= selection_knows_measure(selection, MEASURE_BLOCKED_NS) &&
                         100 * MAX(all_ns - placed_ns, misplaced_ns) >
                             NOTABLE_UNPLACED_SLEEP_PCT * MAX(scope->cpu_ns, all_ns / 4);
}

bool call_tree_lacks_sleep(const struct call_tree *tree)
{
    return tree->lacks_sleep;
}

void call_tree_join_doubt(struct call_tree *tree, const struct call_tree *other)
{
    tree->lacks_sleep |= other->lacks_sleep;
}

int call_tree_compute(struct call_tree *tree, const struct scope *scope, struct error *error)
{
    table_clear(tree->table);
    row_index_clear(tree->index);
    if (costs_gather(tree->costs, scope, error) < 0)
        return -1;
    for (unsigned i = 0; i < tree->costs->contexts->len; i++)
        add_context(tree, g_array_index(tree->costs->contexts, uint32_t, i));
    sum_up(tree);
    check_sleep(tree, scope);
    for (uint32_t path = link_paths(tree, scope); path != NO_ROW; path = next_path(tree, path))
        add_row(tree, scope, path_at(tree, path));
    return 0;
}
