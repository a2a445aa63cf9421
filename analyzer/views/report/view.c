#include "analyzer/views/report/view.h"

#include "analyzer/query/costs/call_tree.h"
#include "analyzer/query/rankings/calls.h"
#include "analyzer/query/rankings/loop_tree.h"
#include "analyzer/views/output/text.h"
#include "analyzer/views/report/calls_text.h"
#include "common/order.h"

#include <math.h>
#include <string.h>

#define LEAST_LOOP_PCT 0.5
#define LEAST_PATH_PCT 1.0
#define NO_LOOPS "No sample lies in a loop."

enum {
    CHAINS_SHOWN = 3
};

/* The columns that compare threads are left out when there is only one working thread. */
static void print_ranking_rows(const struct table *table, size_t row_limit)
{
    bool has_spread = ROW(table->rows, ranking_row, 0)->working_threads > 1;
    g_autoptr(GArray) columns = g_array_copy(table->columns);
    for (unsigned i = 0; i < columns->len; i++)
        if (!has_spread && ranking_column_is_spread(ROW(columns, column, i)))
            ROW(columns, column, i)->heading = NULL;
    text_print_table(&(struct table){.columns = columns, .rows = table->rows}, row_limit);
}

static void print_top_rows(const struct table *table, size_t row_limit)
{
    print_ranking_rows(table, row_limit);
    if (row_limit == 0 || table->rows->len <= row_limit)
        return;
    double rest_pct;
    g_free(ranking_choose_rows(table, row_limit, 0, &rest_pct));
    text_print_paragraph(0, "... and %zu more with %.1f%% (--top=all)",
                         table->rows->len - row_limit, rest_pct);
}

static void print_top_of_tree(const struct table *table, size_t row_limit)
{
    size_t end = 0;
    for (size_t functions = 0; end < table->rows->len; end++)
        if (!ROW(table->rows, ranking_row, end)->loop.level && row_limit &&
            functions++ == row_limit)
            break;
    print_ranking_rows(table, end);
    if (row_limit)
        text_print_paragraph(0, "%soops under %g%% are left out (--top=all)",
                             end < table->rows->len ? "Further functions, and l" : "L",
                             LEAST_LOOP_PCT);
}

void view_print_rows(const struct table *table, size_t row_limit)
{
    text_print_table(table, row_limit);
    if (row_limit && table->rows->len > row_limit)
        text_print_paragraph(0, "... and %zu more (--top=all)", table->rows->len - row_limit);
}

/* Paths are ranked by CPU time. Sleep counts only a tenth as much, so that the paths of idle
 * threads do not push the others out of the table. */
static double path_weight(const struct call_tree_row *row)
{
    return fmax(row->inclusive_s, row->blocked_s / 10);
}

/* Shows the heaviest paths, however deep, so the hot path is open to its end. */
static void print_hot_paths(const struct table *table, size_t row_limit)
{
    double least = 0;
    if (row_limit && table->rows->len > row_limit) {
        g_autoptr(GArray) weights = g_array_new(false, false, sizeof(double));
        for (unsigned i = 0; i < table->rows->len; i++)
            g_array_append_val(weights, (double){path_weight(table_row(table, i))});
        g_array_sort(weights, largest_double_first);
        least = g_array_index(weights, double, row_limit - 1);
    }
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct call_tree_row));
    for (unsigned i = 0; i < table->rows->len; i++)
        if (path_weight(table_row(table, i)) >= least)
            g_array_append_vals(rows, table_row(table, i), 1);
    text_print_table(&(struct table){.columns = table->columns, .rows = rows}, 0);
    if (row_limit)
        text_print_paragraph(0, "Minor paths and the inside of MPI calls are left out (--top=all)");
}

static unsigned loop_depth(const void *row)
{
    return strspn(((const struct ranking_row *)row)->label, " ");
}

/* A function's callers, callees and chains lie beneath it. */
static unsigned relation_depth(const void *row)
{
    return ((const struct call_row *)row)->kind != RELATION_SELF;
}

static unsigned path_depth(const void *row)
{
    return (unsigned)((const struct call_tree_row *)row)->depth;
}

/* Defines the two functions through which a view drives the query of that name. */
#define ADAPT(name)                                                                                \
    static int compute_##name(void *query, const struct scope *scope, struct error *error)         \
    {                                                                                              \
        return name##_compute(query, scope, error);                                                \
    }                                                                                              \
    static void destroy_##name(void *query)                                                        \
    {                                                                                              \
        name##_destroy(query);                                                                     \
    }

ADAPT(ranking)
ADAPT(loop_tree)
ADAPT(calls)
ADAPT(call_tree)

struct view view_of_ranking(const struct selection *selection, enum level level,
                            enum grouping_kind kind)
{
    static const char *const titles[] = {
        [GROUP_BY_FUNCTION] = "Functions",
        [GROUP_BY_LOOP] = "Loops",
        [GROUP_BY_INLINED] = "Functions, inlined ones apart",
        [GROUP_BY_LINE] = "Source lines",
        [GROUP_BY_MODULE] = "Modules",
        [GROUP_BY_CATEGORY] = "Categories",
        [GROUP_BY_MPI_CALL] = "MPI calls",
    };
    struct ranking *ranking = ranking_create(selection, kind, level);
    return (struct view){
        .title = titles[kind],
        .if_none = kind == GROUP_BY_LOOP       ? NO_LOOPS
                   : kind == GROUP_BY_MPI_CALL ? "No sample lies in MPI."
                                               : "No samples.",
        .table = ranking_table(ranking),
        .query = ranking,
        .compute = compute_ranking,
        .destroy = destroy_ranking,
        .print_text = print_top_rows,
    };
}

struct view view_of_loop_tree(const struct selection *selection, enum level level, size_t row_limit)
{
    struct loop_tree *tree = loop_tree_create(selection, level, row_limit ? LEAST_LOOP_PCT : 0);
    return (struct view){
        .title = "Loop nests",
        .if_none = row_limit ? "No loop has a notable share of the time." : NO_LOOPS,
        .table = loop_tree_table(tree),
        .query = tree,
        .compute = compute_loop_tree,
        .destroy = destroy_loop_tree,
        .print_text = print_top_of_tree,
        .depth_of = loop_depth,
    };
}

struct view view_of_calls(const struct selection *selection, enum level level, size_t row_limit,
                          bool is_sorted)
{
    struct calls *calls =
        calls_create(selection, level, is_sorted ? 0 : row_limit, row_limit ? CHAINS_SHOWN : 0);
    return (struct view){
        .title = "Call chains",
        .if_none = "No samples.",
        .table = calls_table(calls),
        .query = calls,
        .compute = compute_calls,
        .destroy = destroy_calls,
        .print_text = calls_print_text,
        .depth_of = relation_depth,
    };
}

static const char *call_tree_caveat(void *query)
{
    return call_tree_lacks_sleep(query)
               ? "The samples cannot tell where some of the sleep was, so Asleep(s) may be too low "
                 "or too high in any row. `report --times` has all of it."
               : NULL;
}

static void join_call_tree_caveat(void *query, const void *other_query)
{
    call_tree_join_doubt(query, other_query);
}

struct view view_of_call_tree(const struct selection *selection, enum level level, size_t row_limit)
{
    struct call_tree *tree = call_tree_create(selection, level, row_limit ? LEAST_PATH_PCT : 0);
    return (struct view){
        .title = "Call tree",
        .if_none = "No samples.",
        .table = call_tree_table(tree),
        .query = tree,
        .compute = compute_call_tree,
        .destroy = destroy_call_tree,
        .print_text = print_hot_paths,
        .depth_of = path_depth,
        .caveat = call_tree_caveat,
        .join_caveat = join_call_tree_caveat,
    };
}
