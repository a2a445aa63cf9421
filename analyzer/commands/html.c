/* lprof-h5 html: one or more runs as a page that works offline. */
#include "analyzer/commands/cli/open.h"
#include "analyzer/commands/cli/shared_options.h"
#include "analyzer/views/html/destination.h"
#include "analyzer/views/html/page.h"
#include "common/message.h"
#include "common/spool/folder_name.h"

#include <string.h>

static void close_run(void *run)
{
    close_summary(((struct compared_run *)run)->summary);
}

static GArray *open_runs(const GPtrArray *paths, const struct filter *filter, struct error *error)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct compared_run));
    g_array_set_clear_func(runs, close_run);
    for (unsigned i = 0; i < paths->len; i++) {
        struct compared_run run = {
            .path = paths->pdata[i],
            .summary = open_summary(paths->pdata[i], filter, error),
        };
        if (!run.summary)
            return NULL;
        g_array_append_val(runs, run);
    }
    return g_steal_pointer(&runs);
}

/* Folders are left out unless they are what tells the runs apart. */
static void shorten_names(GArray *runs)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < runs->len; i++) {
        const char *name = path_base_name(ROW(runs, compared_run, i)->path);
        if (!*name || !g_hash_table_add(names, (gpointer)name))
            return;
    }
    for (unsigned i = 0; i < runs->len; i++)
        ROW(runs, compared_run, i)->path = path_base_name(ROW(runs, compared_run, i)->path);
}

static int write_page(const GPtrArray *paths, const struct filter *filter,
                      const struct page_options *options, const char *output, struct error *error)
{
    if (destination_check(output, error) < 0)
        return -1;
    g_autoptr(GArray) runs = open_runs(paths, filter, error);
    if (!runs)
        return -1;
    shorten_names(runs);
    g_autoptr(GString) page = page_create(runs, options, error);
    if (!page || destination_write(output, page, error) < 0)
        return -1;
    if (strcmp(output, "-") != 0)
        message_info("Wrote %s (%.1f MB): open it in any browser", output, page->len / 1e6);
    return 0;
}

static int run_html(const struct arguments *arguments)
{
    struct error error;
    struct filter filter;
    const GPtrArray *paths = arguments->operands;
    if (filter_from_arguments(&filter, arguments, &error) < 0)
        return fail_usage(arguments, &error);
    if (arguments_given(arguments, "scaling") && paths->len < 2) {
        error_set(&error, "--scaling needs two or more experiments");
        return fail_usage(arguments, &error);
    }
    struct ceilings ceilings;
    const char *ceilings_path = arguments_text(arguments, "ceilings");
    if (ceilings_path && ceilings_read(&ceilings, ceilings_path, &error) < 0)
        return fail(&error);
    struct page_options page = {
        .paths = paths,
        .scaling = arguments_choice(arguments, "scaling"),
        .ceilings = ceilings_path ? &ceilings : NULL,
        .omits_source = arguments_given(arguments, "no-source"),
    };
    if (source_folder_from_arguments(&page.source_folder, arguments, &error) < 0)
        return fail(&error);
    const char *output = arguments_text(arguments, "output") ?: "report.html";
    return write_page(paths, &filter, &page, output, &error) < 0 ? fail(&error) : EXIT_OK;
}

static const struct command_option options[] = {
    {.synopsis = "-o, --output=FILE", .help = "the page (report.html); - is standard output"},
    {"--scaling=strong|weak", "offer only this kind of scaling", .choices = scaling_choices},
    SOURCE_FOLDER_OPTION,
    {.synopsis = "--no-source", .help = "keep the text of source lines out of the page"},
    {.synopsis = "--ceilings=FILE", .help = "the roofline's roofs, from `lprof-h5 ceilings`"},
    {.include = scope_filter_options},
    {0},
};

const struct command html_command = {
    .name = "html",
    .purpose = "everything in one page for a browser",
    .usage = "[OPTION...] [xp=]PATH... [-o FILE]",
    .description =
        "Writes one file that works offline: the summary, every table at all four levels,\n"
        "annotated hot code, the call tree, a flame graph, a timeline and each node's topology.\n"
        "Several runs add a comparison, with scaling plots if their sizes differ.\n",
    .examples = "  lprof-h5 html run.h5 -o run.html\n"
                "  lprof-h5 html --scaling=strong 1.h5 2.h5 4.h5 -o scaling.html\n",
    .options = options,
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .run = run_html,
};
