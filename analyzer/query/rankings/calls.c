#include "analyzer/query/rankings/calls.h"

#include "analyzer/query/costs/frame_tree.h"
#include "analyzer/query/figures.h"
#include "common/order.h"

#include <stdlib.h>
#include <string.h>

/* Time that relates a function to another frame, such as a caller or callee. For a chain, `other`
 * is a node of the tree. */
struct call_edge {
    uint32_t function;
    enum relation relation;
    uint32_t other, via;
    double time_ns;
    struct call_line call;
};

struct function_total {
    double own_ns, inclusive_ns;
    uint32_t function;
    uint32_t first_edge;
};

struct calls {
    const struct selection *selection;
    unsigned function_limit, chain_limit;
    struct frame_tree *tree;
    struct table *table;
    GArray *edges;
    uint32_t *holders; /* by node: the nearest node at or above it that is not inlined */
};

struct calls *calls_create(const struct selection *selection, enum level level,
                           unsigned function_limit, unsigned chain_limit)
{
    static const struct column columns[] = {
        TABLE_COLUMN(call_row, function, COLUMN_SYMBOL, NULL, 0),
        TABLE_COLUMN(call_row, module, COLUMN_TEXT, NULL, 0),
        TABLE_COLUMN(call_row, relation, COLUMN_TEXT, NULL, 0),
        TABLE_COLUMN(call_row, name, COLUMN_SYMBOL, NULL, 0),
        TABLE_COLUMN(call_row, via, COLUMN_SYMBOL, NULL, 0),
        TABLE_COLUMN(call_row, time_s, COLUMN_SECONDS, NULL, 0),
        TABLE_COLUMN(call_row, coverage_pct, COLUMN_PERCENT, NULL, 0),
        TABLE_COLUMN(call_row, share_pct, COLUMN_PERCENT, NULL, 0),
        TABLE_COLUMN(call_row, inclusive_pct, COLUMN_PERCENT, NULL, 0),
        TABLE_COLUMN(call_row, source, COLUMN_TEXT, NULL, 0),
    };
    struct calls *calls = g_new(struct calls, 1);
    *calls = (struct calls){
        .selection = selection,
        .function_limit = function_limit ? function_limit : UINT_MAX,
        .chain_limit = chain_limit ? chain_limit : UINT_MAX,
        .tree = frame_tree_create(selection),
        .table = table_create(sizeof(struct call_row)),
        .edges = g_array_new(false, false, sizeof(struct call_edge)),
    };
    scope_cells_add_columns(calls->table, level, false);
    TABLE_ADD_COLUMNS(calls->table, columns);
    return calls;
}

void calls_destroy(struct calls *calls)
{
    frame_tree_destroy(calls->tree);
    table_destroy(calls->table);
    g_array_unref(calls->edges);
    g_free(calls->holders);
    g_free(calls);
}

struct table *calls_table(const struct calls *calls)
{
    return calls->table;
}

static const struct frame_node *node_at(const struct calls *calls, uint32_t node)
{
    return ROW(calls->tree->nodes, frame_node, node);
}

static uint32_t caller_of(const struct calls *calls, uint32_t node)
{
    uint32_t parent = node_at(calls, node)->parent;
    return parent == NO_ROW ? NO_ROW : calls->holders[parent];
}

static void add_edge(struct calls *calls, uint32_t node, enum relation relation, uint32_t other,
                     uint32_t via, double time_ns, const struct call_line *call)
{
    struct call_edge edge = {frame_tree_frame(calls->tree, node)->function,
                             relation,
                             other,
                             via,
                             time_ns,
                             call ? *call : (struct call_line){.line = NO_SOURCE_LINE}};
    if (!calls->selection->hidden_functions[edge.function])
        g_array_append_val(calls->edges, edge);
}

/* The inlined frame that makes the call, or NO_ROW. */
static uint32_t via_of(const struct calls *calls, uint32_t node)
{
    uint32_t parent = node_at(calls, node)->parent;
    return parent == caller_of(calls, node) ? NO_ROW : node_at(calls, parent)->frame;
}

static bool have_same_caller(const struct calls *calls, uint32_t inner, uint32_t outer)
{
    uint32_t outer_caller = caller_of(calls, outer);
    return outer_caller != NO_ROW && via_of(calls, inner) == via_of(calls, outer) &&
           node_at(calls, outer_caller)->frame == node_at(calls, caller_of(calls, inner))->frame;
}

/* In a recursive chain the same call appears more than once. Only the outermost one counts, because
 * its time includes that of the others. */
static void add_call(struct calls *calls, uint32_t index)
{
    const struct frame_node *node = node_at(calls, index);
    uint32_t caller = caller_of(calls, index);
    bool is_outermost = true;
    for (uint32_t at = caller; at != NO_ROW; at = caller_of(calls, at)) {
        if (node_at(calls, at)->frame != node->frame)
            continue;
        if (have_same_caller(calls, index, at))
            return;
        is_outermost = false;
    }
    if (is_outermost)
        add_edge(calls, index, RELATION_CHAIN, index, NO_ROW, node->inclusive_ns, &node->call);
    if (caller == NO_ROW)
        return;
    uint32_t via = via_of(calls, index);
    add_edge(calls, index, RELATION_CALLER, node_at(calls, caller)->frame, via, node->inclusive_ns,
             &node->call);
    add_edge(calls, caller, RELATION_CALLEE, node->frame, via, node->inclusive_ns, &node->call);
}

static void add_node(struct calls *calls, uint32_t index)
{
    const struct frame_node *node = node_at(calls, index);
    bool is_inlined = frame_tree_frame(calls->tree, index)->function == NO_ROW;
    uint32_t holder = calls->holders[index] = is_inlined ? calls->holders[node->parent] : index;
    if (!is_inlined)
        add_call(calls, index);
    if (node->own_ns == 0)
        return;
    add_edge(calls, holder, RELATION_SELF, NO_ROW, NO_ROW, node->own_ns, NULL);
    if (is_inlined)
        add_edge(calls, holder, RELATION_INLINED, node->frame, NO_ROW, node->own_ns, &node->call);
}

/* Sorting the edges is most of the work, so those of functions with too little own time to be shown
 * are dropped first. */
static void drop_minor_functions(struct calls *calls)
{
    guint function_count = calls->selection->experiment->functions->len;
    if (calls->function_limit >= function_count)
        return;
    GArray *edges = calls->edges;
    g_autofree double *own_ns = g_new0(double, function_count);
    for (guint i = 0; i < edges->len; i++)
        if (ROW(edges, call_edge, i)->relation == RELATION_SELF)
            own_ns[ROW(edges, call_edge, i)->function] += ROW(edges, call_edge, i)->time_ns;
    g_autofree double *sorted_ns = g_memdup2(own_ns, function_count * sizeof *own_ns);
    qsort(sorted_ns, function_count, sizeof *sorted_ns, largest_double_first);
    guint kept = 0;
    for (guint i = 0; i < edges->len; i++)
        if (own_ns[ROW(edges, call_edge, i)->function] >= sorted_ns[calls->function_limit - 1])
            *ROW(edges, call_edge, kept++) = *ROW(edges, call_edge, i);
    g_array_set_size(edges, kept);
}

static int compare_identities(const void *first, const void *second)
{
    return memcmp(first, second, offsetof(struct call_edge, time_ns));
}

static int compare_for_display(const void *first_pointer, const void *second_pointer)
{
    const struct call_edge *first = first_pointer, *second = second_pointer;
    int order = larger_first(second->function, first->function);
    if (order == 0)
        order = larger_first(second->relation, first->relation);
    return order ? order : larger_first(first->time_ns, second->time_ns);
}

static void join_equal_edges(GArray *edges)
{
    g_array_sort(edges, compare_identities);
    unsigned kept = 0;
    for (unsigned i = 0; i < edges->len; i++) {
        if (kept > 0 &&
            compare_identities(ROW(edges, call_edge, kept - 1), ROW(edges, call_edge, i)) == 0) {
            ROW(edges, call_edge, kept - 1)->time_ns += ROW(edges, call_edge, i)->time_ns;
            call_line_add(&ROW(edges, call_edge, kept - 1)->call, &ROW(edges, call_edge, i)->call);
        } else {
            *ROW(edges, call_edge, kept++) = *ROW(edges, call_edge, i);
        }
    }
    g_array_sort(g_array_set_size(edges, kept), compare_for_display);
}

static int compare_totals(const void *first_pointer, const void *second_pointer)
{
    const struct function_total *first = first_pointer, *second = second_pointer;
    int order = larger_first(first->own_ns, second->own_ns);
    return order ? order : larger_first(first->inclusive_ns, second->inclusive_ns);
}

static GArray *rank_functions(const GArray *edges)
{
    GArray *totals = g_array_new(false, false, sizeof(struct function_total));
    for (uint32_t i = 0; i < edges->len;) {
        struct function_total total = {.function = ROW(edges, call_edge, i)->function,
                                       .first_edge = i};
        for (; i < edges->len && ROW(edges, call_edge, i)->function == total.function; i++) {
            const struct call_edge *edge = ROW(edges, call_edge, i);
            total.own_ns += edge->relation == RELATION_SELF ? edge->time_ns : 0;
            total.inclusive_ns += edge->relation == RELATION_CHAIN ? edge->time_ns : 0;
        }
        g_array_append_val(totals, total);
    }
    g_array_sort(totals, compare_totals);
    return totals;
}

static const char *frame_name(const struct calls *calls, uint32_t frame)
{
    return frame == NO_ROW ? NULL : ROW(calls->tree->frames->groups, group, frame)->name;
}

static const char *name_chain(const struct calls *calls, uint32_t node)
{
    g_autoptr(GString) chain = g_string_new("");
    while ((node = node_at(calls, node)->parent) != NO_ROW) {
        const struct group *frame = frame_tree_frame(calls->tree, node);
        g_string_append(chain, chain->len ? CALL_CHAIN_SEPARATOR : "");
        g_string_append(chain, frame->name);
        g_string_append(chain, frame->function == NO_ROW ? " [inlined]" : "");
    }
    return g_string_chunk_insert(calls->table->texts, chain->str);
}

static const char *list_chain_lines(const struct calls *calls, uint32_t index)
{
    g_autoptr(GString) lines = g_string_new("");
    for (const struct frame_node *node = node_at(calls, index); node->parent != NO_ROW;) {
        const char *line =
            source_line_text(calls->table, calls->selection->experiment, node->call.line);
        g_string_append_printf(lines, "%s%s", line, CALL_CHAIN_SEPARATOR);
        node = node_at(calls, node->parent);
        if (node->parent != NO_ROW && node_at(calls, node->parent)->is_startup)
            break;
    }
    return g_string_chunk_insert(calls->table->texts, lines->str);
}

static void add_row(struct calls *calls, const struct scope *scope,
                    const struct function_total *total, const struct call_edge *edge)
{
    static const char *const relations[] = {"self", "caller", "callee", "inlined", "chain"};
    const struct experiment *experiment = calls->selection->experiment;
    const struct function *function = ROW(experiment->functions, function, total->function);
    *(struct call_row *)table_add_row(calls->table) = (struct call_row){
        .scope = scope_cells_of(calls->selection, scope),
        .kind = edge->relation,
        .function = experiment_text(experiment, function->name),
        .module =
            experiment_text(experiment, ROW(experiment->modules, module, function->module)->name),
        .relation = relations[edge->relation],
        .name = edge->relation == RELATION_CHAIN ? name_chain(calls, edge->other)
                                                 : frame_name(calls, edge->other),
        .via = frame_name(calls, edge->via),
        .source = source_line_text(calls->table, experiment, edge->call.line),
        .has_other_sources = edge->call.has_others,
        .chain_lines = edge->relation == RELATION_CHAIN && calls->chain_limit != UINT_MAX
                           ? list_chain_lines(calls, edge->other)
                           : NULL,
        .time_s = seconds(edge->time_ns),
        .coverage_pct = percent(edge->time_ns, scope->cpu_ns),
        .share_pct = percent(edge->time_ns, total->inclusive_ns),
        .inclusive_pct = percent(total->inclusive_ns, scope->cpu_ns),
    };
}

static void add_function(struct calls *calls, const struct scope *scope,
                         const struct function_total *total)
{
    add_row(
        calls, scope, total,
        &(struct call_edge){
            .relation = RELATION_SELF, .other = NO_ROW, .via = NO_ROW, .time_ns = total->own_ns});
    /* A function without own time only appears within the chains of others, so its own chains are
     * listed only when --functions names it. */
    bool wants_chains = total->own_ns > 0 || calls->selection->filter.functions;
    unsigned chains_left = wants_chains ? calls->chain_limit : 0;
    for (uint32_t i = total->first_edge; i < calls->edges->len; i++) {
        const struct call_edge *edge = ROW(calls->edges, call_edge, i);
        bool is_chain = edge->relation == RELATION_CHAIN;
        if (edge->function != total->function || (is_chain && chains_left-- == 0))
            break;
        if (edge->relation != RELATION_SELF &&
            (!is_chain || node_at(calls, edge->other)->parent != NO_ROW))
            add_row(calls, scope, total, edge);
    }
}

int calls_compute(struct calls *calls, const struct scope *scope, struct error *error)
{
    table_clear(calls->table);
    g_array_set_size(calls->edges, 0);
    if (frame_tree_compute(calls->tree, scope, error) < 0)
        return -1;
    calls->holders = g_renew(uint32_t, calls->holders, calls->tree->nodes->len);
    for (uint32_t node = 0; node < calls->tree->nodes->len; node++)
        add_node(calls, node);
    drop_minor_functions(calls);
    join_equal_edges(calls->edges);

    g_autoptr(GArray) totals = rank_functions(calls->edges);
    for (unsigned i = 0; i < MIN(totals->len, calls->function_limit); i++)
        add_function(calls, scope, ROW(totals, function_total, i));
    return 0;
}
