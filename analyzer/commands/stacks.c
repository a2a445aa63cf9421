/* lprof-h5 stacks: where every rank is now, or was at the end. */
#include "analyzer/commands/cli/open.h"
#include "analyzer/commands/cli/shared_options.h"
#include "analyzer/query/figures.h"
#include "analyzer/views/output/text.h"
#include "analyzer/views/stacks/print.h"
#include "common/message.h"

static void print_heading(const struct selection *selection, enum format format)
{
    const struct experiment *experiment = selection->experiment;
    const struct run *run = &experiment->run;
    double moment_s = MIN(seconds((double)run->sampling_end_ns), selection->window.to_s);
    if (format == FORMAT_TEXT)
        text_print_paragraph(
            0, "Where the ranks' main threads were after %.2f s, the odd ones first.", moment_s);
    if (run->missing_ranks)
        message_warning("there is no data of ranks %s",
                        experiment_text(experiment, run->missing_ranks));
    if (experiment->last_places->len == 0 || moment_s < seconds((double)run->sampling_end_ns))
        message_warning("only running threads are seen here: a rank that was asleep is shown where "
                        "it last ran");
}

static int run_stacks(const struct arguments *arguments)
{
    struct error error;
    struct filter filter;
    if (filter_from_arguments(&filter, arguments, &error) < 0)
        return fail_usage(arguments, &error);
    enum format format = arguments_choice(arguments, "format");
    struct selection *selection = open_selection(arguments->operands->pdata[0], &filter, &error);
    struct stacks *stacks = selection ? stacks_create(selection, &error) : NULL;
    int status = stacks ? EXIT_OK : fail(&error);
    if (stacks) {
        print_heading(selection, format);
        stacks_print(stacks, format);
    }
    stacks_destroy(stacks);
    close_selection(selection);
    return status;
}

static const struct command_option options[] = {
    FORMAT_OPTION(format_choices, "text, csv or json"),
    {.include = scope_filter_options},
    {0},
};

const struct command stacks_command = {
    .name = "stacks",
    .purpose = "where every rank is now, or was at the end",
    .usage = "[OPTION...] [xp=]PATH",
    .description =
        "Shows the call chain of each rank, of a job that runs, hangs or was killed. Ranks in\n"
        "the same place are shown together, and the smallest groups come first.\n",
    .examples = "  lprof-h5 stacks run.h5\n"
                "  lprof-h5 stacks --format=json run.h5 | jq -r '.rows[0].ranks'\n",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_stacks,
};
