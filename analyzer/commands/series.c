/* lprof-h5 series: memory, I/O, the network and GPUs over time. */
#include "analyzer/query/resources/series.h"

#include "analyzer/commands/cli/open.h"
#include "analyzer/commands/cli/shared_options.h"
#include "analyzer/views/output/records.h"
#include "analyzer/views/output/text.h"
#include "common/order.h"
#include "common/resource_rows.h"

/* Rows that compare equal belong to one series, and a sort keeps them in order of time. */
static int by_process(const void *first, const void *second)
{
    const struct series_row *a = first, *b = second;
    return smaller_first(a->process, b->process)
               ?: strcmp(a->metric, b->metric) ?: g_strcmp0(a->device, b->device);
}

static int by_metric(const void *first, const void *second)
{
    const struct series_row *a = first, *b = second;
    return smaller_first(a->kind, b->kind) ?: by_process(first, second);
}

/* Drops each series that is zero throughout, and returns their number. A GPU that was never busy is
 * a finding, so its series stays. The rows must be sorted. */
static unsigned drop_empty_series(GArray *rows)
{
    unsigned dropped = 0, kept = 0;
    for (unsigned first = 0, end = 0; first < rows->len; first = end) {
        const struct series_row *series = ROW(rows, series_row, first);
        bool is_shown = series->kind == SERIES_GPU_BUSY;
        for (; end < rows->len && by_process(series, ROW(rows, series_row, end)) == 0; end++)
            is_shown |= ROW(rows, series_row, end)->value > 0;
        dropped += !is_shown;
        for (unsigned i = first; is_shown && i < end; i++)
            *ROW(rows, series_row, kept++) = *ROW(rows, series_row, i);
    }
    g_array_set_size(rows, kept);
    return dropped;
}

static void print_text(struct table *table)
{
    if (table->rows->len == 0)
        text_print_paragraph(0, "No series was recorded.");
    g_array_sort(table->rows, by_metric);
    unsigned dropped = drop_empty_series(table->rows);
    text_print_table(table, 0);
    if (dropped > 0)
        text_print_paragraph(0, "Series of zeros left out: %u (--format=csv has all)", dropped);
}

static int print_series(const struct selection *selection, enum format format, struct error *error)
{
    struct table *table = series_table(selection, error);
    if (!table)
        return -1;
    if (format == FORMAT_TEXT) {
        print_text(table);
    } else {
        g_array_sort(table->rows, by_process);
        records_print(stdout, format, table);
    }
    table_destroy(table);
    return 0;
}

static int run_series(const struct arguments *arguments)
{
    struct error error;
    struct filter filter;
    if (filter_from_arguments(&filter, arguments, &error) < 0)
        return fail_usage(arguments, &error);
    struct selection *selection = open_selection(arguments->operands->pdata[0], &filter, &error);
    int result =
        selection ? print_series(selection, arguments_choice(arguments, "format"), &error) : -1;
    close_selection(selection);
    return result < 0 ? fail(&error) : EXIT_OK;
}

static const struct command_option options[] = {
    FORMAT_OPTION(format_choices, "text (the default), csv or json"),
    {.include = scope_filter_options},
    {0},
};

const struct command series_command = {
    .name = "series",
    .purpose = "memory, I/O, the network and GPUs over time",
    .usage = "[OPTION...] [xp=]PATH",
    .description =
        "Prints each process's memory and I/O, and each node's network traffic and GPUs,\n"
        "with one row for each value at each moment.\n",
    .examples = "  lprof-h5 series --ranks=0 run.h5 | grep rss_bytes\n"
                "  lprof-h5 series --format=csv run.h5 > series.csv\n",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_series,
};
