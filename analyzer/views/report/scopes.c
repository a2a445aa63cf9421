#include "analyzer/views/report/scopes.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/selection/scope_cells.h"
#include "analyzer/views/output/text.h"
#include "analyzer/views/report/scope_tables.h"
#include "common/message.h"

#include <math.h>

static void append_process(GString *title, const struct scope_cells *cells)
{
    if (!isnan(cells->rank))
        g_string_append_printf(title, ", %srank %.0f", cells->is_rank != 0 ? "" : "helper of ",
                               cells->rank);
    if (cells->launch > 1)
        g_string_append_printf(title, " in launch %.0f", cells->launch);
    g_string_append_printf(title, ", pid %.0f", cells->pid);
}

static void print_title(const struct view *view, const struct selection *selection,
                        const struct scope *scope)
{
    const struct experiment *experiment = selection->experiment;
    const struct thread *thread =
        ROW(experiment->threads, thread, scope_thread(selection, scope, 0)->thread);
    struct scope_cells cells = scope_cells_of(selection, scope);
    g_autoptr(GString) title = g_string_new(view->title);
    if (scope->level == LEVEL_CLUSTER)
        g_string_append(title, ", cluster-wide");
    else
        g_string_append_printf(title, " on %s", cells.node);
    if (scope->level >= LEVEL_PROCESS)
        append_process(title, &cells);
    if (scope->level == LEVEL_THREAD)
        g_string_append_printf(title, ", tid %.0f", cells.tid);
    if (scope->level >= LEVEL_PROCESS && thread->name)
        g_string_append_printf(title, " (%s)", experiment_text(experiment, thread->name));
    if (scope_cells_joined(&cells, scope->level) > 0)
        g_string_append_printf(title, " and %.0f more that ran after it",
                               scope_cells_joined(&cells, scope->level));
    g_string_append_printf(title, ": %.3f s of CPU", seconds(scope->cpu_ns));
    if (scope->working_threads > 1)
        g_string_append_printf(title, ", %u working threads", scope->working_threads);
    putchar('\n');
    text_print_title("%s", title->str);
}

struct text_output {
    const struct view *view;
    const struct selection *selection;
    size_t row_limit;
};

static bool print_table(void *data, const struct table *table, const struct scope *scope)
{
    const struct text_output *output = data;
    print_title(output->view, output->selection, scope);
    if (table->rows->len > 0)
        output->view->print_text(table, output->row_limit);
    else
        text_print_paragraph(0, "%s", output->view->if_none);
    return !ferror(stdout);
}

static const char *caveat_of(const struct view *view)
{
    return view->caveat ? view->caveat(view->query) : NULL;
}

int scopes_print_text(const struct view *view, const struct selection *selection, enum level level,
                      size_t row_limit, struct error *error)
{
    static const char *const nouns[] = {
        [LEVEL_NODE] = "nodes", [LEVEL_PROCESS] = "processes", [LEVEL_THREAD] = "threads"};
    struct scope whole = selection_whole(selection);
    unsigned idle = 0, beyond = 0;
    g_autoptr(GArray) shown = g_array_new(false, false, sizeof(struct scope));
    for (struct scope scope = {0}; selection_next_scope(selection, level, &scope);) {
        if (row_limit && scope_is_idle(selection, &scope, &whole))
            idle++;
        else if (row_limit && shown->len == SCOPES_SHOWN)
            beyond++;
        else
            g_array_append_val(shown, scope);
    }
    struct text_output output = {view, selection, row_limit};
    if (scope_tables_compute(view, selection, shown, print_table, &output, error) < 0)
        return -1;
    if (caveat_of(view))
        text_print_paragraph(0, "%s", caveat_of(view));
    if (idle > 0 || beyond > 0)
        putchar('\n');
    if (idle > 0)
        text_print_paragraph(0, "Nearly idle %s left out: %u (--top=all)", nouns[level], idle);
    if (beyond > 0)
        text_print_paragraph(0, "Further %s left out: %u (--ranks=, --nodes= or --top=all)",
                             nouns[level], beyond);
    return 0;
}

static bool add_records(void *records, const struct table *table,
                        const struct scope *scope G_GNUC_UNUSED)
{
    records_add(records, table);
    return !ferror(stdout);
}

int scopes_print_records(const struct view *view, const struct selection *selection,
                         enum level level, enum format format, struct error *error)
{
    struct records *records = records_begin(stdout, format, view->table);
    g_autoptr(GArray) scopes = g_array_new(false, false, sizeof(struct scope));
    for (struct scope scope = {0}; selection_next_scope(selection, level, &scope);)
        g_array_append_val(scopes, scope);
    int result = scope_tables_compute(view, selection, scopes, add_records, records, error);
    records_end(records, result == 0);
    if (caveat_of(view))
        message_info("%s", caveat_of(view));
    return result;
}
