/* report --by=region */
#include "analyzer/query/openmp/regions.h"
#include "analyzer/views/report/view.h"

#include <math.h>

#define NOTABLE_PREEMPTED_PCT 10.0

/* The caveats are those of all scopes so far. */
struct region_query {
    struct regions *regions;
    double preempted_pct;
    bool has_doubt, lacks_sleep;
    GString *caveat;
};

static int compute(void *data, const struct scope *scope, struct error *error)
{
    struct region_query *query = data;
    int result = regions_compute(query->regions, scope, error);
    regions_drop_doubtful(query->regions);
    const GArray *rows = regions_table(query->regions)->rows;
    for (guint i = 0; i < rows->len; i++) {
        const struct region_row *row = ROW(rows, region_row, i);
        query->preempted_pct = MAX(query->preempted_pct, row->preempted_pct);
        query->has_doubt |= row->is_in_doubt;
        query->lacks_sleep |= !row->is_in_doubt && isnan(row->elapsed_s);
    }
    return result;
}

static const char *caveat(void *data)
{
    struct region_query *query = data;
    GString *text = g_string_truncate(query->caveat, 0);
    if (query->preempted_pct >= NOTABLE_PREEMPTED_PCT)
        g_string_append_printf(text,
                               " A thread waited for a CPU for %.0f%% of its life. That time is "
                               "spread over the rows by estimate, and makes the other threads wait "
                               "too.",
                               query->preempted_pct);
    if (query->has_doubt)
        g_string_append(text,
                        " The samples cannot tell the elapsed time and waits of some regions, "
                        "because the threads' sleeps are too brief to place. With "
                        "OMP_WAIT_POLICY=active they can.");
    if (query->lacks_sleep)
        g_string_append(text, " Elapsed time and waits are unknown: the threads sleep, and where "
                              "they do is not known for this span.");
    return text->len > 0 ? text->str + 1 : NULL;
}

static void join_caveat(void *data, const void *other_data)
{
    struct region_query *query = data;
    const struct region_query *other = other_data;
    query->preempted_pct = MAX(query->preempted_pct, other->preempted_pct);
    query->has_doubt |= other->has_doubt;
    query->lacks_sleep |= other->lacks_sleep;
}

static void forget_caveat(void *data)
{
    struct region_query *query = data;
    *query = (struct region_query){.regions = query->regions, .caveat = query->caveat};
}

static void destroy(void *data)
{
    struct region_query *query = data;
    regions_destroy(query->regions);
    g_string_free(query->caveat, true);
    g_free(query);
}

struct view region_view(const struct selection *selection, enum level level G_GNUC_UNUSED)
{
    struct region_query *query = g_new(struct region_query, 1);
    *query =
        (struct region_query){.regions = regions_create(selection), .caveat = g_string_new("")};
    return (struct view){
        .title = "OpenMP regions",
        .if_none = "No sample is known to lie in an OpenMP region. A run with btm=off, or one "
                   "that lprof 0.1.0 merged, does not tell.",
        .table = regions_table(query->regions),
        .query = query,
        .compute = compute,
        .destroy = destroy,
        .print_text = view_print_rows,
        .caveat = caveat,
        .join_caveat = join_caveat,
        .forget_caveat = forget_caveat,
    };
}
