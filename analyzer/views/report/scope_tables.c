#include "analyzer/views/report/scope_tables.h"

#include "h5schema/pipeline.h"

enum {
    /* With fewer, copying the view does not pay. */
    FEWEST_SCOPES = 32,

    /* Smaller scopes share the file's chunks, which each thread would then decompress again. */
    MOST_SCOPES_IN_PART = 256,
};

struct table_slot {
    struct selection selection; /* `experiment` is NULL until it is opened */
    struct view view;
    const struct scope *scope;
};

struct table_run {
    const struct view *view;
    const struct selection *selection;
    const GArray *scopes;
    guint next;
    table_taker *take;
    void *data;
    bool is_stopped;
    struct table_slot slots[PIPELINE_SLOTS];
};

static int compute_table(const struct view *view, const struct scope *scope, struct error *error)
{
    if (view->compute(view->query, scope, error) < 0)
        return -1;
    table_sort(view->table, view->order, view->depth_of);
    return 0;
}

/* A scope of `part_rows` or more is already divided among threads. */
static bool are_worth_threads(const struct selection *selection, const GArray *scopes)
{
    if (scopes->len < FEWEST_SCOPES)
        return false;
    uint64_t rows = 0;
    for (guint i = 0; i < scopes->len; i++) {
        const struct scope *scope = ROW(scopes, scope, i);
        for (uint32_t thread = 0; thread < scope->count; thread++)
            rows += scope_thread(selection, scope, thread)->rows;
    }
    uint64_t mean_rows = rows / scopes->len;
    return mean_rows < selection->part_rows &&
           mean_rows >= selection->part_rows / MOST_SCOPES_IN_PART;
}

static bool start_scope(void *data, unsigned index)
{
    struct table_run *run = data;
    if (run->is_stopped || run->next == run->scopes->len)
        return false;
    struct table_slot *slot = &run->slots[index];
    if (!slot->selection.experiment)
        selection_open_copy(&slot->selection, run->selection);
    slot->scope = ROW(run->scopes, scope, run->next++);
    return true;
}

static int compute_scope(void *data, unsigned index, struct error *error)
{
    struct table_run *run = data;
    struct table_slot *slot = &run->slots[index];
    if (!slot->view.query) {
        slot->view = run->view->create_again(run->view->recipe, &slot->selection);
        slot->view.order = run->view->order;
    }
    return compute_table(&slot->view, slot->scope, error);
}

static int hand_over_table(void *data, unsigned index, struct error *error G_GNUC_UNUSED)
{
    struct table_run *run = data;
    const struct table_slot *slot = &run->slots[index];
    if (run->is_stopped)
        return 0;
    if (run->view->join_caveat)
        run->view->join_caveat(run->view->query, slot->view.query);
    run->is_stopped = !run->take(run->data, slot->view.table, slot->scope);
    return 0;
}

static int compute_rest_on_threads(struct table_run *run, struct error *error)
{
    static const struct pipeline_stages stages = {start_scope, compute_scope, hand_over_table};
    int result = pipeline_run(&stages, run, true, error);
    for (struct table_slot *slot = run->slots; slot < run->slots + PIPELINE_SLOTS; slot++) {
        if (slot->view.query)
            slot->view.destroy(slot->view.query);
        if (slot->selection.experiment)
            selection_close_copy(&slot->selection);
    }
    return result;
}

/* The view itself always does the first scope. That gives the selection the results that all
 * scopes share. */
int scope_tables_compute(const struct view *view, const struct selection *selection,
                         const GArray *scopes, table_taker *take, void *data, struct error *error)
{
    g_autofree struct table_run *run = g_new(struct table_run, 1);
    *run = (struct table_run){view, selection, scopes, .take = take, .data = data};
    guint own_scopes = are_worth_threads(selection, scopes) ? 1 : scopes->len;
    while (run->next < own_scopes && !run->is_stopped) {
        const struct scope *scope = ROW(scopes, scope, run->next++);
        if (compute_table(view, scope, error) < 0)
            return -1;
        run->is_stopped = !take(data, view->table, scope);
    }
    return own_scopes < scopes->len ? compute_rest_on_threads(run, error) : 0;
}
