#include "analyzer/advice/phrases.h"

#include "analyzer/text/escape.h"
#include "analyzer/text/shorten.h"

#include <math.h>

#define LEAST_RANGE_POINTS 2.5
#define LEAST_CALL_PCT 0.5
#define LEAST_UNKNOWN_CALL_PCT 10.0

enum {
    MOST_CALLS = 3,
    LEAST_THREADS_IN_TURN = 5, /* for each that works at a time */
};

struct phrase phrase_format(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase phrase_range(struct pct_range range)
{
    return range.high - range.low < LEAST_RANGE_POINTS
               ? phrase_format("%.0f%%", (range.low + range.high) / 2)
               : phrase_format("%.0f-%.0f%%", range.low, range.high);
}

struct phrase phrase_seconds(double time_s)
{
    return phrase_format("%.*f s", time_s < 1 ? 3 : time_s < 10 ? 2 : time_s < 100 ? 1 : 0, time_s);
}

struct phrase phrase_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    int decimals = unit == 0 || bytes >= 100 ? 0 : bytes >= 10 ? 1 : 2;
    return phrase_format("%.*f %s", decimals, bytes, bytes == 1 && !unit ? "byte" : units[unit]);
}

struct phrase phrase_function(const char *name)
{
    g_autoptr(GString) text = g_string_new("");
    escape_plain(text, name);
    shorten_symbol(text, PHRASE_NAME_WIDTH);
    return phrase_format("%s", text->str);
}

struct phrase phrase_place(const char *function, const char *source)
{
    return source && *source ? phrase_format("%s (%s)", phrase_function(function).text, source)
                             : phrase_function(function);
}

static struct phrase phrase_row(const struct experiment *experiment, uint32_t function)
{
    return phrase_function(
        experiment_text(experiment, ROW(experiment->functions, function, function)->name));
}

struct phrase phrase_work(const struct summary *summary, uint32_t function)
{
    const struct experiment *experiment = summary->selection->experiment;
    uint32_t caller = summary->work[function].named_caller;
    return caller == NO_ROW ? phrase_row(experiment, function)
                            : phrase_format("%s under %s", phrase_row(experiment, function).text,
                                            phrase_row(experiment, caller).text);
}

struct phrase phrase_loop(const struct ranking_row *loop)
{
    if (!*loop->source)
        return phrase_format("loop %u of %s (in %s)", loop->group, phrase_function(loop->name).text,
                             loop->module);
    g_autoptr(GRegex) one_line = g_regex_new(":(\\d+)-\\1$", G_REGEX_RAW, 0, NULL);
    g_autofree char *source = g_regex_replace(one_line, loop->source, -1, 0, ":\\1", 0, NULL);
    return phrase_format("loop %u of %s", loop->group, phrase_place(loop->name, source).text);
}

const char *summary_node_name(const struct summary *summary, uint32_t node)
{
    const struct experiment *experiment = summary->selection->experiment;
    return experiment_text(experiment, ROW(experiment->nodes, node, node)->name);
}

struct phrase phrase_rank(const struct summary *summary, const struct rank_load *rank)
{
    return phrase_format("rank %u on %s", rank->rank, summary_node_name(summary, rank->node));
}

struct phrase phrase_working_threads(const struct summary *summary)
{
    uint32_t count = summary->overview.working_threads;
    double working_ns = summary->gaps.span_ns - summary->gaps.least_ns;
    double at_a_time = working_ns > 0 ? fmax(summary->activity.elapsed_ns / working_ns, 1) : count;
    return count >= LEAST_THREADS_IN_TURN * at_a_time && count > 0
               ? phrase_format("%u threads, about %.0f at a time,", count, at_a_time)
               : phrase_format("the %u working thread%s", count, plural(count));
}

struct phrase phrase_mpi_calls(const struct summary *summary, bool with_startup)
{
    g_autoptr(GString) text = g_string_new("");
    for (unsigned i = 0, shown = 0; i < summary->mpi_calls->len && shown < MOST_CALLS; i++) {
        const struct mpi_call *call = ROW(summary->mpi_calls, mpi_call, i);
        bool is_worth_naming =
            g_str_has_prefix(call->name, "MPI_") || call->pct >= LEAST_UNKNOWN_CALL_PCT;
        if (call->pct >= LEAST_CALL_PCT && is_worth_naming && (with_startup || !call->is_startup))
            g_string_append_printf(text, "%s%s %.0f%%", shown++ ? ", " : "", call->name, call->pct);
    }
    return phrase_format("%s", text->str);
}
