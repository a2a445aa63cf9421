/* A scope's call chains as one tree of frames, inlined ones included. Calls from different places
 * in one function share a node. */
#pragma once

#include "analyzer/query/costs/costs.h"
#include "analyzer/query/costs/frames.h"
#include "analyzer/query/costs/grouping.h"

/* The line that makes a call; of several, the one with the longest call. */
struct call_line {
    struct source_line line;
    double longest_ns;
    bool has_others;
};

void call_line_add(struct call_line *sum, const struct call_line *part);

struct frame_node {
    uint32_t parent; /* an earlier node, or NO_ROW */
    uint32_t frame;  /* see frame_tree_frame */
    double own_ns, inclusive_ns, own_samples;
    struct call_line call;
    bool is_startup; /* see frames_find_startup */
};

struct frame_tree {
    struct grouping *frames;
    GArray *nodes; /* those with CPU time */

    /* Private. */
    struct costs *costs;
    uint32_t *nodes_by_context;
    struct row_index *index;
    GArray *source_frames;
    bool *is_startup;
};

struct frame_tree *frame_tree_create(const struct selection *selection);
void frame_tree_destroy(struct frame_tree *tree);

/* Replaces the nodes by the scope's. Filters by module and function do not apply. */
int frame_tree_compute(struct frame_tree *tree, const struct scope *scope, struct error *error);

/* Each node's own time as a whole number of sampling periods, to be freed. A node with a sample
 * has at least one. */
double *frame_tree_own_periods(const struct frame_tree *tree);

/* Its `function` is NO_ROW when it is inlined. */
static inline const struct group *frame_tree_frame(const struct frame_tree *tree, uint32_t node)
{
    return ROW(tree->frames->groups, group, ROW(tree->nodes, frame_node, node)->frame);
}
