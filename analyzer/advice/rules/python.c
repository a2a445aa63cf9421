/* Advice on Python code. */
#include "analyzer/advice/code_advice.h"
#include "analyzer/advice/phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/python/python_time.h"

#include <math.h>

#define LEAST_BOUND_PCT 20.0
#define LEAST_LINE_PCT 5.0
#define LEAST_LOCK_WAIT_PCT 25.0

/* Of the working threads' time. The measured wait also holds that of threads that do no work. */
static double lock_wait_pct(const struct summary *summary, const struct python_time *time)
{
    double pct = percent(time->lock_wait_s, seconds(summary->activity.elapsed_ns));
    return fmin(fmax(pct, 0), summary->activity_pct[ACTIVITY_BLOCKED]);
}

/* Waits in MPI and for the GIL shrink along with the work, but other sleep does not. */
static double gain_pct(const struct summary *summary, const struct python_time *time,
                       double cpu_pct)
{
    double fixed_pct = code_asleep_pct(summary) - lock_wait_pct(summary, time);
    return (100 - fixed_pct) * code_share_of_work(summary, cpu_pct);
}

static double inclusive_pct(const struct summary *summary, uint32_t function)
{
    const struct table *functions = ranking_table(summary->functions);
    for (guint i = 0; i < functions->rows->len; i++) {
        const struct ranking_row *row = table_row(functions, i);
        if (row->group == function)
            return row->known_inclusive_pct;
    }
    return 0;
}

static const char *line_remedy(bool is_own, bool is_spread)
{
    if (is_spread)
        return "Most of that is in the packages that the line calls. If it calls them for each row "
               "or element, use their operations on whole arrays. Otherwise call them less often, "
               "or use one that works in native code. `report --call-tree` shows the calls.";
    if (is_own)
        return "Replace the loop around it by operations on whole arrays (NumPy), or compile the "
               "function (Numba, Cython). `annotate` shows its lines.";
    return "That line is in an installed package. Call the function less often, or use one that "
           "does its work in native code, such as one for a binary format in place of text. "
           "`report -cc` shows who calls.";
}

static bool advise_interpreter_bound(const struct summary *summary, struct advice_draft *draft)
{
    const struct python_time *time = python_time_of(summary);
    if (!time || time->bound_pct < LEAST_BOUND_PCT)
        return false;
    /* Time that is spread over many lines of a package is best told by the user's call. */
    bool is_spread = time->hottest_caller.pct > 2 * time->hottest_bound.pct;
    const struct python_line *hottest = is_spread ? &time->hottest_caller : &time->hottest_bound;
    if (hottest->pct < LEAST_LINE_PCT)
        return false;
    const struct experiment *experiment = summary->selection->experiment;
    uint32_t function = hottest->location->function;
    const char *path = source_file_path(experiment, hottest->location->file);
    g_autofree char *file = g_path_get_basename(path);
    bool is_own = function_is_own_python(experiment, function);
    /* A package's function can only be replaced as a whole, with all that it calls. */
    if (is_own && !is_spread)
        draft_set_loss(draft, gain_pct(summary, time, time->bound_pct));
    else
        draft->gain_pct =
            gain_pct(summary, time, fmax(time->bound_pct, inclusive_pct(summary, function)));
    /* If a package's lines hold most of the I/O, they format the values for it, as savetxt does. */
    double io_pct = summary->overview.category_pct[CATEGORY_IO];
    if (!is_own && time->bound_pct + io_pct / 2 > 100)
        draft->replaces = "io-bound";
    g_string_printf(draft->evidence,
                    "%.0f%% of the CPU time is on lines that Python interprets step by step; "
                    "%s:%u in %s takes %.0f%%.",
                    time->bound_pct, file, hottest->location->line,
                    phrase_work(summary, function).text, hottest->pct);
    g_string_assign(draft->remedy, line_remedy(is_own, is_spread));
    return draft->gain_pct >= LEAST_GAIN_PCT;
}

static bool advise_gil_bound(const struct summary *summary, struct advice_draft *draft)
{
    const struct python_time *time = python_time_of(summary);
    if (!time || lock_wait_pct(summary, time) < LEAST_LOCK_WAIT_PCT)
        return false;
    draft_set_loss(draft, lock_wait_pct(summary, time));
    draft->replaces = "mostly-asleep";
    g_string_printf(draft->evidence,
                    "Only one thread at a time can run Python code, and the threads wait %.0f%% of "
                    "their time for their turn (the GIL).",
                    draft->gain_pct);
    g_string_assign(draft->remedy, "Use processes in place of threads, each with a CPU of its own: "
                                   "ProcessPoolExecutor, multiprocessing or mpi4py.");
    return true;
}

const struct advice_rule python_rules[] = {
    {"gil-bound", advise_gil_bound, true},
    {"interpreter-bound", advise_interpreter_bound, true},
    {0},
};
