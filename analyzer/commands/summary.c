#include "analyzer/commands/cli/open.h"
#include "analyzer/commands/cli/shared_options.h"
#include "analyzer/views/summary/json.h"
#include "analyzer/views/summary/text.h"

enum {
    JSON_DIGITS = 15
};

static const char *const formats[] = {"text", "json", NULL};

static void print_json(const struct summary *summary)
{
    json_t *root = summary_json(summary);
    json_dumpf(root, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(JSON_DIGITS));
    putchar('\n');
    json_decref(root);
}

static int run_summary(const struct arguments *arguments)
{
    struct error error;
    struct filter filter;
    if (filter_from_arguments(&filter, arguments, &error) < 0)
        return fail_usage(arguments, &error);
    const char *path = arguments->operands->pdata[0];
    unsigned format = arguments_choice(arguments, "format");

    struct summary *summary = open_summary(path, &filter, &error);
    if (!summary)
        return fail(&error);
    (format == 0 ? summary_print : print_json)(summary);
    close_summary(summary);
    return EXIT_OK;
}

static const struct command_option options[] = {
    FORMAT_OPTION(formats, "text or json"),
    {.include = scope_filter_options},
    {0},
};

const struct command summary_command = {
    .name = "summary",
    .purpose = "where the time went, and what to try",
    .usage = "[OPTION...] [xp=]PATH",
    .description =
        "How the job ended, its main phases, and the things most worth doing. Then the details:\n"
        "where the time went, efficiency, loops, compiler, binding, memory and I/O.\n",
    .examples = "  lprof-h5 summary run.h5\n"
                "  lprof-h5 summary --time=30- run.h5\n"
                "  lprof-h5 summary --format=json run.h5 | jq -r '.advice[].id'\n",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_summary,
};
