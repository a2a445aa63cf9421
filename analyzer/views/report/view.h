/* One kind of table that `report` prints scope by scope, behind one interface. */
#pragma once

#include "analyzer/query/costs/grouping.h"
#include "analyzer/query/table_order.h"

struct view {
    const char *title;   /* "Functions" */
    const char *if_none; /* says why a scope has no rows */
    struct table *table;
    void *query;
    int (*compute)(void *query, const struct scope *scope, struct error *error);
    void (*destroy)(void *query);
    void (*print_text)(const struct table *table, size_t row_limit);

    /* These may be NULL. */
    row_depth *depth_of;                /* for a tree */
    const char *(*caveat)(void *query); /* what to know of the rows computed so far, or NULL */

    /* Where the caveat depends on the scopes, the first adds that of another view of the same kind.
     * The second starts anew, and is needed in a table of the page. */
    void (*join_caveat)(void *query, const void *other_query);
    void (*forget_caveat)(void *query);

    /* The command sets these. */
    struct table_order order;
    struct view (*create_again)(const void *recipe, const struct selection *selection);
    const void *recipe;
};

/* A `print_text` that shows the first rows, and says how many more there are. */
void view_print_rows(const struct table *table, size_t row_limit);

struct view view_of_ranking(const struct selection *selection, enum level level,
                            enum grouping_kind kind);

/* For these, a `row_limit` other than 0 also leaves out minor detail. */
struct view view_of_loop_tree(const struct selection *selection, enum level level,
                              size_t row_limit);
struct view view_of_calls(const struct selection *selection, enum level level, size_t row_limit,
                          bool is_sorted);
struct view view_of_call_tree(const struct selection *selection, enum level level,
                              size_t row_limit);

/* A further table of `report --by=`. Each is a file analyzer/views/tables/NAME.c that defines
 * `struct view NAME_view(const struct selection *, enum level)`. Its option is NAME with dashes for
 * underscores, in the singular or the plural. */
typedef struct view view_maker(const struct selection *selection, enum level level);

#define ENTRY(name) view_maker name##_view;
#include "analyzer/views/tables.inc"
#undef ENTRY
