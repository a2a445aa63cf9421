#include "analyzer/views/report/waiting_query.h"

static void destroy(void *data)
{
    struct waiting_query *query = data;
    table_destroy(query->table);
    costs_destroy(query->costs);
    g_free(query->caveat);
    g_free(query);
}

static const char *caveat(void *query)
{
    return ((struct waiting_query *)query)->caveat;
}

struct view waiting_query_view(const struct selection *selection, struct table *table)
{
    struct waiting_query *query = g_new(struct waiting_query, 1);
    *query = (struct waiting_query){
        .selection = selection, .table = table, .costs = costs_create(selection)};
    return (struct view){.table = table,
                         .query = query,
                         .destroy = destroy,
                         .print_text = view_print_rows,
                         .caveat = caveat};
}

int waiting_query_prepare(struct waiting_query *query, struct error *error)
{
    if (query->lateness)
        return 0;
    query->lateness = lateness_of(query->selection, error);
    if (!query->lateness)
        return -1;
    query->caveat = lateness_caveat(query->lateness);
    return 0;
}
