#include "analyzer/views/html/tables.h"

#include "analyzer/query/rankings/ranking.h"

#include <math.h>

enum {
    ROWS_OF_A_RANKING = 8000, /* for all scopes of one level */
    ROWS_OF_A_FURTHER_TABLE = 1000,
    FEWEST_ROWS = 12,
};

static struct view functions_view(const struct selection *selection, enum level level)
{
    return view_of_ranking(selection, level, GROUP_BY_FUNCTION);
}

static struct view loops_view(const struct selection *selection, enum level level)
{
    return view_of_ranking(selection, level, GROUP_BY_LOOP);
}

const struct table_kind table_kinds[TABLE_KINDS] = {
    {"functions", functions_view},
    {"loops", loops_view},
#define ENTRY(name) {#name, name##_view},
#include "analyzer/views/tables.inc"
#undef ENTRY
};

static json_t *describe_rows(const struct page_run *run, const struct view *view, bool is_ranking,
                             unsigned scope_count)
{
    const struct table *table = view->table;
    unsigned budget = is_ranking ? ROWS_OF_A_RANKING : ROWS_OF_A_FURTHER_TABLE;
    unsigned limit = MAX(page_run_limit(run, budget) / scope_count, FEWEST_ROWS);

    /* A third of a ranking's rows are chosen by inclusive time, so it can be sorted by that too. */
    double left_out_pct = NAN;
    g_autofree bool *is_kept =
        is_ranking ? ranking_choose_rows(table, limit - limit / 3, limit / 3, &left_out_pct) : NULL;
    json_t *rows = json_array();
    for (unsigned i = 0; i < table->rows->len; i++)
        if (is_kept ? is_kept[i] : i < limit)
            json_array_append_new(rows, value_row(run->texts, table, i));
    const struct json_field fields[] = {
        {"left_out", value_number((double)(table->rows->len - json_array_size(rows)))},
        {"left_out_pct", value_number(left_out_pct)},
        {"caveat", value_text_index(run->texts, view->caveat ? view->caveat(view->query) : NULL)},
        {"rows", rows},
        {0},
    };
    return value_object(fields);
}

json_t *tables_describe(const struct page_run *run, const struct view views[TABLE_KINDS],
                        const struct scope *scope, unsigned scope_count, struct error *error)
{
    json_auto_t *tables = json_object();
    for (unsigned kind = 0; kind < TABLE_KINDS; kind++) {
        const struct view *view = &views[kind];
        if (!view->table)
            continue;
        if (view->forget_caveat)
            view->forget_caveat(view->query);
        if (view->compute(view->query, scope, error) < 0)
            return NULL;
        json_object_set_new(tables, table_kinds[kind].key,
                            describe_rows(run, view, kind < RANKING_KINDS, scope_count));
    }
    return json_incref(tables);
}

void tables_destroy_views(const struct view views[TABLE_KINDS])
{
    for (unsigned kind = 0; kind < TABLE_KINDS; kind++)
        if (views[kind].table)
            views[kind].destroy(views[kind].query);
}
