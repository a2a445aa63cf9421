#include "analyzer/query/timeline/tick_tree.h"

#include "analyzer/query/categories.h"
#include "spool/row_index.h"

#include <string.h>

struct tick_tree_builder {
    const struct selection *selection;
    const bool *is_detailed;
    const uint8_t *categories; /* by context */
    struct tick_tree *tree;
    struct row_index *sites, *nodes;
    uint32_t *nodes_by_context;
    GArray *chain; /* scratch space */
    GRand *random;
};

static uint32_t node_of(struct tick_tree_builder *builder, uint32_t context)
{
    const struct experiment *experiment = builder->selection->experiment;
    uint32_t at = context;
    g_array_set_size(builder->chain, 0);
    for (; at != NO_ROW && builder->nodes_by_context[at] == NO_ROW;
         at = ROW(experiment->contexts, context, at)->parent)
        g_array_append_val(builder->chain, at);

    uint32_t parent = at == NO_ROW ? NO_ROW : builder->nodes_by_context[at];
    for (unsigned i = builder->chain->len; i-- > 0;) {
        at = g_array_index(builder->chain, uint32_t, i);
        const struct location *location = context_location(experiment, at);
        struct tick_site site = {location->function, location->inlined, location->loop,
                                 builder->categories[at], NO_ROW};
        if (builder->is_detailed[site.function])
            site.location = ROW(experiment->contexts, context, at)->location;
        struct tick_node node = {parent, row_index_intern(builder->sites, &site)};
        parent = row_index_intern(builder->nodes, &node);
        builder->nodes_by_context[at] = parent;
    }
    return parent;
}

static int add_thread(struct tick_tree_builder *builder, uint32_t index, struct error *error)
{
    const struct selection *selection = builder->selection;
    const struct thread *thread = ROW(selection->experiment->threads, thread,
                                      ROW(selection->threads, selected_thread, index)->thread);
    const struct tick *ticks = experiment_ticks(selection->experiment, thread, error);
    if (!ticks)
        return -1;
    struct tick_tree *tree = builder->tree;
    struct tick_thread kept = {index, tree->ticks->len, 0, thread_tick_ns(thread) * tree->stride};
    for (uint64_t block = 0; block < thread->tick_rows; block += tree->stride) {
        /* A fixed place in each block could fall into step with the program's own rhythm. */
        uint64_t at = block + g_rand_int(builder->random) % tree->stride;
        if (at >= thread->tick_rows)
            break;
        if (!time_window_has_tick(&selection->window, ticks[at].time_ms))
            continue;
        struct kept_tick tick = {ticks[at].time_ms, node_of(builder, ticks[at].context)};
        g_array_append_val(tree->ticks, tick);
        kept.count++;
    }
    g_array_append_val(tree->threads, kept);
    return 0;
}

static struct tick_tree *build(const struct selection *selection,
                               const struct tick_request *request, unsigned stride,
                               struct error *error)
{
    struct tick_tree *tree = g_new(struct tick_tree, 1);
    *tree = (struct tick_tree){
        .stride = stride,
        .sites = g_array_new(false, false, sizeof(struct tick_site)),
        .nodes = g_array_new(false, false, sizeof(struct tick_node)),
        .ticks = g_array_new(false, false, sizeof(struct kept_tick)),
        .threads = g_array_new(false, false, sizeof(struct tick_thread)),
    };
    size_t contexts = selection->experiment->contexts->len + 1;
    g_autofree uint8_t *categories = categories_by_context(selection->experiment);
    g_autoptr(row_index) sites = row_index_create(tree->sites, sizeof(struct tick_site));
    g_autoptr(row_index) nodes = row_index_create(tree->nodes, sizeof(struct tick_node));
    g_autofree uint32_t *nodes_by_context = g_new(uint32_t, contexts);
    memset(nodes_by_context, 0xff, contexts * sizeof *nodes_by_context); /* NO_ROW */
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct tick_tree_builder builder = {
        selection, request->is_detailed, categories, tree,   sites,
        nodes,     nodes_by_context,     chain,      random,
    };
    for (unsigned i = 0; tree && i < request->loads->len; i++) {
        const struct scope *scope = &ROW(request->loads, scope_load, i)->scope;
        for (uint32_t index = 0; tree && index < scope->count; index++)
            if (add_thread(&builder, scope->first + index, error) < 0)
                g_clear_pointer(&tree, tick_tree_destroy);
    }
    return tree;
}

/* The stride that is certainly needed. Nothing is certain of a window before it has been read. */
static unsigned least_stride(const struct selection *selection, const GArray *loads,
                             unsigned most_ticks)
{
    uint64_t ticks = 0;
    for (unsigned i = 0; !selection->filter.has_window && i < loads->len; i++) {
        const struct scope *scope = &ROW(loads, scope_load, i)->scope;
        for (uint32_t index = 0; index < scope->count; index++)
            ticks += ROW(selection->experiment->threads, thread,
                         scope_thread(selection, scope, index)->thread)
                         ->tick_rows;
    }
    return (unsigned)MAX((ticks + most_ticks - 1) / most_ticks, 1);
}

struct tick_tree *tick_tree_create(const struct selection *selection,
                                   const struct tick_request *request, struct error *error)
{
    unsigned most_ticks = request->most_ticks, most_nodes = request->most_nodes;
    for (unsigned stride = least_stride(selection, request->loads, most_ticks);;) {
        struct tick_tree *tree = build(selection, request, stride, error);
        if (!tree || (tree->ticks->len <= most_ticks && tree->nodes->len <= most_nodes))
            return tree;
        stride *= 1 + MAX(tree->ticks->len / most_ticks, tree->nodes->len / most_nodes);
        tick_tree_destroy(tree);
    }
}

void tick_tree_destroy(struct tick_tree *tree)
{
    g_array_unref(tree->sites);
    g_array_unref(tree->nodes);
    g_array_unref(tree->ticks);
    g_array_unref(tree->threads);
    g_free(tree);
}
