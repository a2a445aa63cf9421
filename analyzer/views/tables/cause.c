/* report --by=cause: the code that ran while other ranks or threads waited for it. */
#include "analyzer/query/openmp/openmp_causes.h"
#include "analyzer/query/waiting/causes.h"
#include "analyzer/views/report/waiting_query.h"

static int compute(void *data, const struct scope *scope, struct error *error)
{
    struct waiting_query *query = data;
    if (waiting_query_prepare(query, error) < 0)
        return -1;
    const struct experiment *experiment = query->selection->experiment;
    g_autofree double *openmp_ns = NULL;
    if (experiment->openmp_regions->len > 0) {
        openmp_ns = g_new0(double, experiment->contexts->len);
        if (openmp_causes_add(query->selection, scope, openmp_ns, error) < 0)
            return -1;
    }
    causes_fill(query->table, query->lateness, openmp_ns, query->selection, scope);
    for (unsigned i = 0; !query->uses_openmp && i < query->table->rows->len; i++)
        ROW(query->table->rows, cause_row, i)->openmp_wait_s = 0;
    return 0;
}

struct view cause_view(const struct selection *selection, enum level level)
{
    struct view view = waiting_query_view(selection, causes_table(level));
    view.title = "Code that others wait for";
    view.if_none = "No wait can be traced to code that ran here.";
    view.compute = compute;
    ((struct waiting_query *)view.query)->uses_openmp = selection->has_category[CATEGORY_OMP];
    return view;
}
