#include "analyzer/query/costs/frame_tree.h"

#include "analyzer/query/figures.h"
#include "spool/row_index.h"

#include <math.h>

struct frame_tree *frame_tree_create(const struct selection *selection)
{
    struct frame_tree *tree = g_new(struct frame_tree, 1);
    tree->frames = grouping_create(selection, GROUP_BY_FRAME);
    tree->nodes = g_array_new(false, false, sizeof(struct frame_node));
    tree->costs = costs_create(selection);
    tree->nodes_by_context = g_new(uint32_t, selection->experiment->contexts->len);
    tree->index = row_index_create(tree->nodes, offsetof(struct frame_node, own_ns));
    tree->source_frames = g_array_new(false, false, sizeof(struct source_frame));
    tree->is_startup = frames_find_startup(selection->experiment);
    return tree;
}

void frame_tree_destroy(struct frame_tree *tree)
{
    if (!tree)
        return;
    grouping_destroy(tree->frames);
    g_array_unref(tree->nodes);
    costs_destroy(tree->costs);
    g_free(tree->nodes_by_context);
    row_index_destroy(tree->index);
    g_array_unref(tree->source_frames);
    g_free(tree->is_startup);
    g_free(tree);
}

void call_line_add(struct call_line *sum, const struct call_line *part)
{
    bool has_others = sum->has_others || part->has_others ||
                      (sum->longest_ns > 0 && !source_lines_equal(sum->line, part->line));
    if (part->longest_ns > sum->longest_ns)
        *sum = *part;
    sum->has_others = has_others;
}

static void add_context(struct frame_tree *tree, uint32_t context)
{
    const struct experiment *experiment = tree->costs->selection->experiment;
    uint32_t caller = ROW(experiment->contexts, context, context)->parent;
    uint32_t node = caller == NO_ROW ? NO_ROW : tree->nodes_by_context[caller];
    unsigned count;
    const uint32_t *frames = grouping_at(tree->frames, context, &count);
    frames_append(g_array_set_size(tree->source_frames, 0), experiment, context);
    struct call_line call = {NO_SOURCE_LINE, tree->costs->inclusive_ns[context], false};
    if (caller != NO_ROW)
        call.line = (struct source_line){context_location(experiment, caller)->file,
                                         context_location(experiment, caller)->line};
    for (unsigned i = 0; i < count; i++) {
        node =
            row_index_intern(tree->index, &(struct frame_node){.parent = node, .frame = frames[i]});
        call_line_add(&ROW(tree->nodes, frame_node, node)->call, &call);
        call.line = ROW(tree->source_frames, source_frame, count - 1 - i)->at;
        ROW(tree->nodes, frame_node, node)->is_startup = tree->is_startup[context];
        ROW(tree->nodes, frame_node, node)->inclusive_ns += tree->costs->inclusive_ns[context];
    }
    const double *own = costs_own(tree->costs, context);
    ROW(tree->nodes, frame_node, node)->own_ns += own[MEASURE_TIME_NS];
    ROW(tree->nodes, frame_node, node)->own_samples += own[MEASURE_SAMPLES];
    tree->nodes_by_context[context] = node;
}

int frame_tree_compute(struct frame_tree *tree, const struct scope *scope, struct error *error)
{
    row_index_clear(tree->index);
    if (costs_gather(tree->costs, scope, error) < 0)
        return -1;
    for (unsigned i = 0; i < tree->costs->contexts->len; i++) {
        uint32_t context = g_array_index(tree->costs->contexts, uint32_t, i);
        if (tree->costs->inclusive_ns[context] > 0)
            add_context(tree, context);
    }
    return 0;
}

static double mean_period_ns(const struct frame_tree *tree, const struct experiment *experiment)
{
    double time_ns = 0, samples = 0;
    for (unsigned i = 0; i < tree->nodes->len; i++) {
        const struct frame_node *node = ROW(tree->nodes, frame_node, i);
        time_ns += node->own_samples > 0 ? node->own_ns : 0;
        samples += node->own_samples;
    }
    return samples > 0 ? time_ns / samples : NS_PER_SECOND / MAX(experiment->run.rate_hz, 1);
}

double *frame_tree_own_periods(const struct frame_tree *tree)
{
    double period_ns = mean_period_ns(tree, tree->costs->selection->experiment);
    double *periods = g_new(double, tree->nodes->len);
    for (unsigned i = 0; i < tree->nodes->len; i++) {
        const struct frame_node *node = ROW(tree->nodes, frame_node, i);
        periods[i] = MAX(round(node->own_ns / period_ns), node->own_samples > 0);
    }
    return periods;
}
