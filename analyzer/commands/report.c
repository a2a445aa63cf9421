/* lprof-h5 report: functions and loops, cluster-wide or by node, process or thread. */
#include "analyzer/commands/cli/open.h"
#include "analyzer/commands/cli/report_request.h"
#include "analyzer/query/times/times.h"
#include "analyzer/views/output/text.h"
#include "analyzer/views/report/heading.h"
#include "analyzer/views/report/scopes.h"
#include "analyzer/views/summary/text.h"
#include "common/params.h"

enum {
    ROWS_IN_ONE_TABLE = 25,
    ROWS_IN_EACH_OF_SEVERAL = 10,
    FUNCTIONS_WITH_CALLS = 5,
    PATHS_IN_CALL_TREE = 60,
};

/* Returns how many rows the section shows, or 0 for all of them. */
static size_t row_limit(const struct report_request *request, const struct section *section)
{
    if (request->format != FORMAT_TEXT)
        return 0;
    if (request->has_top)
        return request->top;
    if (section->kind == SECTION_CALLS)
        return FUNCTIONS_WITH_CALLS;
    if (section->kind == SECTION_CALL_TREE)
        return PATHS_IN_CALL_TREE;
    if (section->kind == SECTION_TIMES)
        return SCOPES_SHOWN;
    bool is_alone = request->level == LEVEL_CLUSTER && request->section_count == 1;
    return is_alone && section->kind != SECTION_LOOP_TREE ? ROWS_IN_ONE_TABLE
                                                          : ROWS_IN_EACH_OF_SEVERAL;
}

static void print_times(const struct report_request *request, const struct view *view, size_t limit)
{
    struct table *table = view->table;
    table_sort(table, view->order, NULL);
    if (request->format == FORMAT_TEXT) {
        putchar('\n');
        text_print_title("Times, and the share of them spent in MPI or OpenMP");
        view_print_rows(table, limit);
    } else {
        records_print(stdout, request->format, table);
    }
}

static void destroy_table(void *table)
{
    table_destroy(table);
}

struct view_recipe {
    const struct report_request *request;
    const struct section *section;
};

static struct view create_view(const void *recipe, const struct selection *selection)
{
    const struct report_request *request = ((const struct view_recipe *)recipe)->request;
    const struct section *section = ((const struct view_recipe *)recipe)->section;
    enum level level = request->level;
    size_t limit = row_limit(request, section);
    switch (section->kind) {
    case SECTION_TIMES: {
        struct table *table = times_table(selection, level, limit == 0);
        return (struct view){.table = table, .query = table, .destroy = destroy_table};
    }
    case SECTION_TABLE:
        return section->make_view(selection, level);
    case SECTION_CALLS:
        return view_of_calls(selection, level, limit, request->sort != NULL);
    case SECTION_CALL_TREE:
        return view_of_call_tree(selection, level, limit);
    case SECTION_LOOP_TREE:
        return view_of_loop_tree(selection, level, limit);
    default:
        return view_of_ranking(selection, level, section->grouping);
    }
}

static void list_columns(GString *names, const struct table *table)
{
    for (unsigned i = 0; i < table->columns->len; i++) {
        const char *name = ROW(table->columns, column, i)->name;
        if (name)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
    }
}

/* With several tables, --sort applies to each that has the column. */
static int choose_order(const struct report_request *request, struct view *views,
                        struct error *error)
{
    bool is_known = false;
    g_autoptr(GString) names = g_string_new("");
    for (unsigned i = 0; i < request->section_count; i++) {
        views[i].order = table_order_parse(views[i].table, request->sort);
        is_known |= views[i].order.column != NULL;
        if (i == 0)
            list_columns(names, views[i].table);
    }
    if (is_known)
        return 0;
    return error_set(error, "--sort: there is no column \"%s\"; the table has %s", request->sort,
                     names->str);
}

static int print_section(const struct report_request *request, const struct section *section,
                         const struct view *view, const struct selection *selection,
                         struct error *error)
{
    size_t limit = row_limit(request, section);
    if (section->kind == SECTION_TIMES) {
        print_times(request, view, limit);
        return 0;
    }
    return request->format == FORMAT_TEXT
               ? scopes_print_text(view, selection, request->level, limit, error)
               : scopes_print_records(view, selection, request->level, request->format, error);
}

static int print_brief_summary(const struct selection *selection, struct error *error)
{
    struct summary *summary = summary_create(selection, error);
    if (!summary)
        return -1;
    summary_print_brief(summary);
    summary_destroy(summary);
    return 0;
}

static int print_heading(const struct report_request *request, const struct selection *selection,
                         struct error *error)
{
    struct overview overview;
    if (overview_compute(selection, &overview, error) < 0)
        return -1;
    bool is_text = request->format == FORMAT_TEXT;
    bool has_summary = is_text && request->is_default;
    if (is_text)
        heading_print_run(selection, &overview);
    if (has_summary)
        heading_print_times(&overview);
    heading_print_trust(selection->experiment, &overview, is_text);
    bool has_all_rows = !request->filter.modules && !request->filter.functions;
    return has_summary && has_all_rows ? print_brief_summary(selection, error) : 0;
}

static int print_report(const struct report_request *request, const struct selection *selection,
                        struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    for (unsigned i = 0; i < request->section_count; i++)
        if ((request->sections[i].kind == SECTION_CALLS ||
             request->sections[i].kind == SECTION_CALL_TREE) &&
            experiment->run.backtrace == BACKTRACE_OFF)
            return error_set(error, "%s has no call chains: it was collected with btm=off",
                             request->path);

    struct view views[MAX_SECTIONS] = {0};
    struct view_recipe recipes[MAX_SECTIONS];
    for (unsigned i = 0; i < request->section_count; i++) {
        recipes[i] = (struct view_recipe){request, &request->sections[i]};
        views[i] = create_view(&recipes[i], selection);
        views[i].create_again = create_view;
        views[i].recipe = &recipes[i];
    }
    int result = request->sort ? choose_order(request, views, error) : 0;
    if (result == 0)
        result = print_heading(request, selection, error);
    for (unsigned i = 0; i < request->section_count; i++) {
        if (result == 0)
            result = print_section(request, &request->sections[i], &views[i], selection, error);
        views[i].destroy(views[i].query);
    }
    return result;
}

static int run_report(const struct arguments *arguments)
{
    struct error error;
    struct report_request request;
    if (report_request_parse(&request, arguments, &error) < 0)
        return fail_usage(arguments, &error);
    struct selection *selection = open_selection(request.path, &request.filter, &error);
    int result = selection ? print_report(&request, selection, &error) : -1;
    close_selection(selection);
    return result < 0 ? fail(&error) : EXIT_OK;
}

const struct command report_command = {
    .name = "report",
    .purpose = "the functions and loops that take the time",
    .usage = "[OPTION...] [xp=]PATH",
    .description = "Without options: a short summary, the top functions and the top loops.\n",
    .examples = "  lprof-h5 report run.h5\n"
                "  lprof-h5 report -dl -dp xp=run.h5\n"
                "  lprof-h5 report -cc --functions=MPI_Allreduce run.h5\n"
                "  lprof-h5 report --call-tree --last=30 run.h5\n"
                "  lprof-h5 report -df -dt --ranks=0-3 --format=csv run.h5\n",
    .options = report_options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_report,
};
