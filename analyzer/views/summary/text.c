#include "analyzer/views/summary/text.h"

#include "analyzer/advice/advice.h"
#include "analyzer/advice/phase_phrases.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/openmp/losses.h"
#include "analyzer/query/trust.h"
#include "analyzer/views/output/text.h"
#include "analyzer/views/report/heading.h"
#include "analyzer/views/summary/facts.h"

#include <math.h>
#include <stdio.h>

#define LEAST_DOUBT_PCT 1.0
#define LEAST_PRINTED_PCT 0.05 /* less would print as "0.0%" */

enum {
    LABEL_WIDTH = sizeof "Efficiency: " - 1,
    WARNING_INDENT = sizeof "Warning: " - 1,
    HEADLINE_WIDTH = sizeof "Ended: " - 1,
    PHASE_INDENT = sizeof "  100%  " - 1,
    ADVICE_INDENT = 3,
    MOST_LEADING_ADVICE = 3,
    BAR_WIDTH = 30,
    MOST_WARNINGS = 10,
};

static void print_activity(const struct summary *summary)
{
    putchar('\n');
    text_print_title("Where the time of %s went (%s in all)", phrase_working_threads(summary).text,
                     phrase_seconds(seconds(summary->activity.elapsed_ns)).text);
    for (enum activity_kind kind = 0; kind < ACTIVITY_COUNT; kind++) {
        double pct = summary->activity_pct[kind];
        if (kind == ACTIVITY_UNSAMPLED && pct < LEAST_PRINTED_PCT)
            continue;
        g_autofree char *bar = g_strnfill(lround(fmin(fmax(pct, 0), 100) * BAR_WIDTH / 100), '#');
        g_autoptr(GString) line = g_string_new("");
        g_string_printf(line, "  %-9s%5.1f%%  %s", activity_name(kind), pct, bar);
        if (summary->kernel_pct[kind] >= LEAST_DOUBT_PCT)
            g_string_append_printf(line, "  (%.1f%% in the kernel)", summary->kernel_pct[kind]);
        if (summary->most_pct[kind] - pct >= LEAST_DOUBT_PCT)
            g_string_append_printf(line, "  (up to %.1f%% with time of unknown cause)",
                                   summary->most_pct[kind]);
        if (kind == ACTIVITY_BLOCKED && summary->selection->filter.has_window)
            g_string_append(line, "  (in a time window, with waits for a CPU)");
        text_print_paragraph(LABEL_WIDTH, "%s", line->str);
    }
}

static void print_warnings(const struct experiment *experiment)
{
    const GArray *warnings = experiment->warnings;
    for (unsigned i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++) {
        const struct warning *warning = ROW(warnings, warning, i);
        text_print_paragraph(
            WARNING_INDENT, "Warning: %s%s%s", experiment_text(experiment, warning->nodes),
            warning->nodes ? ": " : "", experiment_text(experiment, warning->text));
    }
    if (warnings->len > MOST_WARNINGS)
        text_print_paragraph(0, "Further warnings left out: %u (--format=json)",
                             warnings->len - MOST_WARNINGS);
}

static void print_facts(const GArray *facts, int label_width)
{
    for (unsigned i = 0; i < facts->len; i++) {
        g_autofree char *label = g_strconcat(ROW(facts, fact, i)->label, ":", NULL);
        text_print_paragraph((size_t)label_width, "%-*s%s", label_width, label,
                             ROW(facts, fact, i)->text);
    }
}

static void print_headlines(const struct summary *summary)
{
    g_autoptr(GArray) headlines = summary_headlines(summary);
    print_facts(headlines, HEADLINE_WIDTH);
    if (summary_has_ended_normally(summary))
        text_print_paragraph(0, "Ended: normally");
}

static void print_phases(const struct summary *summary)
{
    const GArray *phases = phases_of(summary);
    if (!phases || phases->len == 0)
        return;
    putchar('\n');
    text_print_title("Main phases, each with all that it calls");
    for (unsigned i = 0; i < phases->len; i++)
        text_print_paragraph(PHASE_INDENT, "  %3.0f%%  %s", ROW(phases, phase, i)->inclusive_pct,
                             phrase_phase(summary, ROW(phases, phase, i)).text);
    const struct openmp_losses *openmp = openmp_losses_of(summary);
    if (openmp && openmp->has_brief_sleeps)
        text_print_paragraph(
            0, "The samples cannot tell these shares well, because the threads' "
               "sleeps are too brief to place. With OMP_WAIT_POLICY=active they can.");
}

static void print_advice(const GArray *all, unsigned first, unsigned end)
{
    for (unsigned i = first; i < MIN(end, all->len); i++) {
        const struct advice *advice = ROW(all, advice, i);
        putchar('\n');
        text_print_title("Advice %u, %s", i + 1, advice_title(advice).text);
        text_print_paragraph(ADVICE_INDENT, "%*s%s", ADVICE_INDENT, "", advice->evidence);
        text_print_paragraph(ADVICE_INDENT, "%*s%s", ADVICE_INDENT, "", advice->remedy);
    }
}

/* The answer comes first and its details follow. The trust line comes first too if it holds a
 * doubt, since that affects the answer. */
void summary_print(const struct summary *summary)
{
    const struct experiment *experiment = summary->selection->experiment;
    bool is_doubtful;
    g_free(trust_line(experiment, &summary->overview, &is_doubtful));
    heading_print_run(summary->selection, &summary->overview);
    print_headlines(summary);
    if (is_doubtful)
        heading_print_trust(experiment, &summary->overview, true);
    if (summary->overview.samples > 0) /* without samples, the heading has listed them */
        print_warnings(experiment);
    print_phases(summary);
    g_autoptr(GArray) advice = advice_for(summary);
    print_advice(advice, 0, MOST_LEADING_ADVICE);
    if (advice->len == 0) {
        putchar('\n');
        text_print_paragraph(0, "No advice: no fault stands out. To save time, see whether the "
                                "program's settings let its largest phase run less often. "
                                "`lprof-h5 report --call-tree` divides the time further.");
    }

    if (summary->activity.elapsed_ns > 0)
        print_activity(summary);
    g_autoptr(GArray) facts = summary_facts(summary);
    putchar('\n');
    print_facts(facts, LABEL_WIDTH);
    if (!is_doubtful) {
        putchar('\n');
        heading_print_trust(experiment, &summary->overview, true);
    }
    print_advice(advice, MOST_LEADING_ADVICE, advice->len);
}

void summary_print_brief(const struct summary *summary)
{
    g_autoptr(GString) line = g_string_new("");
    if (summary->efficiency.is_known)
        g_string_printf(
            line, "efficiency %s; ",
            phrase_range(efficiency_factor(&summary->efficiency, FACTOR_PARALLEL)).text);
    g_autoptr(GArray) advice = advice_for(summary);
    for (unsigned i = 0; i < advice->len; i++)
        g_string_append_printf(line, "%s%s", i > 0 ? ", " : "", ROW(advice, advice, i)->id);
    if (advice->len > 0)
        text_print_paragraph(sizeof "Advice: " - 1, "Advice: %s (`lprof-h5 summary` explains)",
                             line->str);
}
