/* A scope's call paths from the top down. Calls from different lines are different paths, and the
 * frames that start a program or a thread are left out. */
#pragma once

#include "analyzer/query/selection/scope_cells.h"

/* A path precedes those beneath it, and the longest of them comes first. */
struct call_tree_row {
    struct scope_cells scope;
    double depth;
    const char *function, *module;
    const char *label;  /* the function, indented by its depth */
    const char *source; /* of the call */
    double is_inlined;
    double inclusive_s, inclusive_pct, time_s;
    double blocked_s; /* with that of the paths beneath it */
};

struct call_tree;

/* Leaves out the paths that have less than `least_pct` of the scope's time, running or asleep. With
 * a filter on rows, it keeps the paths that lead to the chosen functions or start from them. */
struct call_tree *call_tree_create(const struct selection *selection, enum level level,
                                   double least_pct);
void call_tree_destroy(struct call_tree *tree);

struct table *call_tree_table(const struct call_tree *tree);

/* Whether a notable part of the sleep of any scope so far has no known place, and is in no row. */
bool call_tree_lacks_sleep(const struct call_tree *tree);

/* Makes that hold for the scopes of `other` too. */
void call_tree_join_doubt(struct call_tree *tree, const struct call_tree *other);

/* Replaces the table's rows, and their texts, by the scope's. */
int call_tree_compute(struct call_tree *tree, const struct scope *scope, struct error *error);
