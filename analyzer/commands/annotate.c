/* lprof-h5 annotate: the source and assembly of a function or a loop, with time per line. */
#include "analyzer/commands/cli/open.h"
#include "analyzer/commands/cli/shared_options.h"
#include "analyzer/query/annotate/annotator.h"
#include "analyzer/views/annotate/print.h"
#include "analyzer/views/output/records.h"
#include "analyzer/views/report/heading.h"
#include "common/message.h"

struct annotate_request {
    const char *path, *source_folder;
    struct filter filter;
    enum format format;
    uint32_t loop; /* or NO_ROW */
    bool shows_source, shows_assembly, shows_all;
};

static int parse_target(struct annotate_request *request, const struct arguments *arguments,
                        struct error *error)
{
    const GPtrArray *words = arguments->operands;
    const char *loop = arguments_text(arguments, "loop");
    request->path = words->pdata[0];
    if (words->len == 2)
        request->filter.functions = words->pdata[1];
    if (loop && request->filter.functions)
        return error_set(error, "give a function or --loop=ID, not both");
    guint64 number = NO_ROW;
    if (loop && !g_ascii_string_to_unsigned(loop, 10, 0, NO_ROW - 1, &number, NULL))
        return error_set(error, "--loop takes an id that `lprof-h5 report -dl` shows, not \"%s\"",
                         loop);
    request->loop = (uint32_t)number;
    return 0;
}

static int parse_request(struct annotate_request *request, const struct arguments *arguments,
                         struct error *error)
{
    *request = (struct annotate_request){
        .format = arguments_choice(arguments, "format"),
        .shows_source = arguments_given(arguments, "source"),
        .shows_assembly = arguments_given(arguments, "assembly"),
        .shows_all = arguments_given(arguments, "all"),
    };
    if (filter_from_arguments(&request->filter, arguments, error) < 0 ||
        parse_target(request, arguments, error) < 0 ||
        source_folder_from_arguments(&request->source_folder, arguments, error) < 0)
        return -1;
    if (request->format != FORMAT_TEXT && request->shows_source && request->shows_assembly)
        return error_set(error, "CSV and JSON hold one table: choose --source or --assembly");
    if (!request->shows_source && !request->shows_assembly) {
        request->shows_source = request->format == FORMAT_TEXT;
        request->shows_assembly = true;
    }
    return 0;
}

/* For each function, whether it ran an inlined copy of `name`. NULL when none did, or when `name`
 * also has code of its own. */
static bool *find_inlining_functions(const struct experiment *experiment, const char *name)
{
    for (guint i = 0; name && i < experiment->functions->len; i++)
        if (!g_ascii_strcasecmp(
                name, experiment_text(experiment, ROW(experiment->functions, function, i)->name)))
            return NULL;
    bool *inlines_it = NULL;
    for (guint i = 0; name && i < experiment->locations->len; i++) {
        const struct location *location = ROW(experiment->locations, location, i);
        for (uint32_t at = location->inlined; at != NO_ROW;) {
            const struct inlined *call = ROW(experiment->inlineds, inlined, at);
            at = call->parent;
            if (g_ascii_strcasecmp(name, experiment_text(experiment, call->name)) != 0)
                continue;
            inlines_it = inlines_it ? inlines_it : g_new0(bool, experiment->functions->len);
            inlines_it[location->function] = true;
        }
    }
    return inlines_it;
}

static struct selection *select_target(const struct experiment *experiment,
                                       struct annotate_request *request, struct error *error)
{
    g_autofree bool *inlines_it = find_inlining_functions(experiment, request->filter.functions);
    if (inlines_it) {
        message_info("%s was inlined: this is the hottest function that holds it",
                     request->filter.functions);
        request->filter.functions = NULL;
    }
    struct selection *selection = selection_create(experiment, &request->filter, error);
    for (guint i = 0; selection && inlines_it && i < experiment->functions->len; i++)
        selection->hidden_functions[i] |= !inlines_it[i];
    return selection;
}

static uint32_t choose_function(const struct annotate_request *request,
                                const struct selection *selection,
                                const struct annotator *annotator, struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    uint32_t function = annotator_hottest_function(annotator);
    if (function == NO_ROW) {
        error_set(error, "nothing to annotate: no function with code is selected");
        return NO_ROW;
    }
    unsigned matches = 0;
    for (guint i = 0; i < experiment->functions->len; i++)
        matches += !selection->hidden_functions[i];
    if (request->filter.functions && matches > 1)
        message_info("%u functions match \"%s\": this is the one with the most time", matches,
                     request->filter.functions);
    return function;
}

static void print_text(const struct annotate_request *request, const struct experiment *experiment,
                       uint32_t function, const struct annotation *annotation)
{
    annotation_print_heading(annotation, experiment, function, request->loop);
    if (request->shows_source)
        annotation_print_lines(annotation, request->shows_all);
    if (request->shows_assembly)
        annotation_print_instructions(annotation, request->shows_all);
}

static int print_annotation(const struct annotate_request *request,
                            const struct selection *selection, struct annotator *annotator,
                            struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    bool is_loop = request->loop != NO_ROW;
    if (is_loop && request->loop >= experiment->loops->len)
        return error_set(error, "%s has no loop %u: `lprof-h5 report -dl` lists its %u loops",
                         request->path, request->loop, experiment->loops->len);
    uint32_t function = is_loop ? ROW(experiment->loops, loop, request->loop)->function
                                : choose_function(request, selection, annotator, error);
    struct overview overview;
    if (function == NO_ROW || overview_compute(selection, &overview, error) < 0)
        return -1;
    struct annotation *annotation = is_loop ? annotate_loop(annotator, request->loop, error)
                                            : annotate_function(annotator, function, error);
    if (!annotation)
        return -1;

    for (guint i = 0; i < annotation->warnings->len; i++)
        message_warning("%s", (const char *)annotation->warnings->pdata[i]);
    heading_print_trust(experiment, &overview, request->format == FORMAT_TEXT);
    if (request->format == FORMAT_TEXT)
        print_text(request, experiment, function, annotation);
    else
        records_print(stdout, request->format,
                      request->shows_source ? annotation->lines : annotation->instructions);
    annotation_destroy(annotation);
    return 0;
}

static int run_annotate(const struct arguments *arguments)
{
    struct error error;
    struct annotate_request request;
    if (parse_request(&request, arguments, &error) < 0)
        return fail_usage(arguments, &error);
    struct experiment *experiment = open_experiment(request.path, &request.filter, &error);
    struct selection *selection = experiment ? select_target(experiment, &request, &error) : NULL;
    struct annotator *annotator =
        selection ? annotator_create(selection, request.source_folder, &error) : NULL;
    int result = annotator ? print_annotation(&request, selection, annotator, &error) : -1;
    annotator_destroy(annotator);
    selection_destroy(selection);
    experiment_destroy(experiment);
    return result < 0 ? fail(&error) : EXIT_OK;
}

static const struct command_option options[] = {
    {.synopsis = "--loop=ID", .help = "a loop, in place of a function"},
    {.synopsis = "--source", .help = "only the source"},
    {"--assembly", "only the assembly", .aliases = "asm"},
    {.synopsis = "--all", .help = "also the stretches without time"},
    SOURCE_FOLDER_OPTION,
    FORMAT_OPTION(format_choices,
                  "text, or csv or json: every instruction, or with\n--source every line"),
    {.include = scope_filter_options},
    {.include = row_filter_options},
    {0},
};

const struct command annotate_command = {
    .name = "annotate",
    .purpose = "the source and assembly of a function or loop, with time per line",
    .usage = "[OPTION...] [xp=]PATH [FUNCTION|--loop=ID]",
    .description =
        "FUNCTION is a name from `report -df`, a part of one or a pattern; without it, the\n"
        "hottest. ID is from `report -dl`. The assembly comes from the experiment, and the\n"
        "source from its files as they are now.\n",
    .examples = "  lprof-h5 annotate run.h5 solve\n"
                "  lprof-h5 annotate run.h5 --loop=12 --ranks=0\n",
    .options = options,
    .min_operands = 1,
    .max_operands = 2,
    .run = run_annotate,
};
