#include "analyzer/views/report/heading.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/trust.h"
#include "analyzer/views/output/text.h"
#include "common/message.h"

#include <math.h>

#define LEAST_SHOWN_PCT 0.5

enum {
    INDENT = sizeof "Trust: " - 1
};

static void append_count(GString *line, uint32_t count, const char *noun, const char *ending)
{
    g_string_append_printf(line, "%s%u %s%s", line->len ? ", " : "", count, noun,
                           count == 1 ? "" : ending);
}

/* Appends the collection parameters that left a part of the run unsampled. */
static void append_collection_limits(GString *line, const struct experiment *experiment)
{
    g_auto(GStrv) words = g_strsplit(experiment_text(experiment, experiment->run.params), " ", -1);
    const char *joint = " with";
    for (char **word = words; *word; word++) {
        if (g_str_has_prefix(*word, "delay=") || g_str_has_prefix(*word, "duration=") ||
            g_str_has_prefix(*word, "ranks=")) {
            g_string_append_printf(line, "%s %s", joint, *word);
            joint = "";
        }
    }
}

void heading_print_run(const struct selection *selection, const struct overview *overview)
{
    const struct experiment *experiment = selection->experiment;
    const struct filter *filter = &selection->filter;
    if (experiment->run.command)
        text_print_title("%s", experiment_text(experiment, experiment->run.command));

    g_autoptr(GString) line = g_string_new("");
    append_count(line, overview->nodes, "node", "s");
    append_count(line, overview->ranks, "rank", "s");
    if (overview->processes != overview->ranks)
        append_count(line, overview->processes, "process", "es");
    append_count(line, overview->threads, "thread", "s");
    if (overview->working_threads != overview->threads)
        g_string_append_printf(line, " (%u working)", overview->working_threads);
    if (selection->threads->len != experiment->threads->len)
        g_string_append(line, " selected");
    g_string_append_printf(line, "; %.3f s elapsed, sampled at %u Hz", overview->wall_time_s,
                           experiment->run.rate_hz);
    append_collection_limits(line, experiment);
    if (filter->has_window)
        g_string_append_printf(line, "; only from %g s to %g s", selection->window.from_s,
                               round(selection->window.to_s * MS_PER_SECOND) / MS_PER_SECOND);
    if (filter->modules)
        g_string_append_printf(line, "; only modules %s", filter->modules);
    if (filter->functions)
        g_string_append_printf(line, "; only functions %s", filter->functions);
    text_print_paragraph(INDENT, "Run:   %s", line->str);
}

static void append_categories(GString *line, const struct overview *overview)
{
    bool is_shown[CATEGORY_COUNT] = {false};
    for (unsigned shown = 0;; shown++) {
        int largest = -1;
        for (int i = 0; i < CATEGORY_COUNT; i++)
            if (!is_shown[i] &&
                (largest < 0 || overview->category_pct[i] > overview->category_pct[largest]))
                largest = i;
        if (largest < 0 || overview->category_pct[largest] < LEAST_SHOWN_PCT)
            return;
        is_shown[largest] = true;
        g_string_append_printf(line, "%s%s %.1f%%", shown ? ", " : ": ", category_name(largest),
                               overview->category_pct[largest]);
        const double *range = overview->mpi_pct_range;
        if (largest == CATEGORY_MPI && range[1] - range[0] >= LEAST_SHOWN_PCT)
            g_string_append_printf(line, " (up to %.1f%% with time of unknown cause)", range[1]);
    }
}

void heading_print_times(const struct overview *overview)
{
    g_autoptr(GString) line = g_string_new("");
    append_categories(line, overview);
    double kernel_pct = percent(overview->system_time_s, overview->cpu_time_s);
    if (kernel_pct - overview->unattributed_pct >= LEAST_SHOWN_PCT)
        g_string_append_printf(line, "; %.1f%% of it in the kernel", kernel_pct);
    text_print_paragraph(INDENT, "CPU:   %.3f s%s", overview->cpu_time_s, line->str);

    const struct breakdown *times = &overview->breakdown;
    if (!(times->elapsed_ns > 0))
        return;
    g_string_truncate(line, 0);
    struct elapsed_shares shares = breakdown_elapsed_shares(times);
    if (shares.waiting_max_pct >= LEAST_SHOWN_PCT) {
        g_string_append_printf(line, "; in MPI or OpenMP %.1f%%", shares.waiting_pct);
        if (shares.waiting_max_pct - shares.waiting_pct >= LEAST_SHOWN_PCT)
            g_string_append_printf(line, " to %.1f%%", shares.waiting_max_pct);
    }
    text_print_paragraph(INDENT,
                         "Time:  working threads are asleep %.1f%%, waiting for a CPU %.1f%%%s",
                         shares.blocked_pct, shares.preempted_pct, line->str);
}

void heading_print_trust(const struct experiment *experiment, const struct overview *overview,
                         bool is_text)
{
    bool is_doubtful;
    g_autofree char *line = trust_line(experiment, overview, &is_doubtful);
    if (is_text)
        text_print_paragraph(INDENT, "%s", line);
    else
        (is_doubtful ? message_warning : message_info)("%s", line);

    /* When there are no samples, the collectors' warnings are the only explanation, so show them.
     */
    for (unsigned i = 0; overview->samples == 0 && i < experiment->warnings->len; i++) {
        const struct warning *warning = ROW(experiment->warnings, warning, i);
        message_warning("%s%s%s", experiment_text(experiment, warning->nodes),
                        warning->nodes ? ": " : "", experiment_text(experiment, warning->text));
    }
}
