#include "analyzer/advice/code_advice.h"

#include "analyzer/advice/phrases.h"
#include "analyzer/query/figures.h"
#include "common/patterns.h"

#include <math.h>

#define LEAST_MENTIONED_PCT 5.0
#define LEAST_OWN_CODE_PCT 1.0

double code_share_of_work(const struct summary *summary, double cpu_pct)
{
    const double *categories = summary->overview.category_pct;
    double work_pct = 100 - categories[CATEGORY_MPI] - categories[CATEGORY_OMP];
    return MIN(cpu_pct / MAX(work_pct, 1), 1);
}

double code_asleep_pct(const struct summary *summary)
{
    const struct overview *overview = &summary->overview;
    double running_pct = percent(overview->cpu_time_s + seconds(summary->activity.preempted_ns),
                                 seconds(summary->activity.elapsed_ns));
    double running_io_pct = running_pct * overview->category_pct[CATEGORY_IO] / 100;
    return summary->activity_pct[ACTIVITY_BLOCKED] +
           MAX(summary->activity_pct[ACTIVITY_IO] - running_io_pct, 0);
}

/* By Amdahl's law. Waits for slower ranks and threads shrink along with the work. Communication,
 * barriers and other sleep do not. */
double code_gain_pct(const struct summary *summary, double cpu_pct, double speedup)
{
    double share = code_share_of_work(summary, cpu_pct);
    double busy_pct = 100;
    const enum factor fixed_factors[] = {FACTOR_COMMUNICATION, FACTOR_THREAD_SYNCHRONISATION};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_factors); i++)
        if (efficiency_has_factor(&summary->efficiency, fixed_factors[i]))
            busy_pct *= efficiency_factor(&summary->efficiency, fixed_factors[i]).high / 100;
    return MIN(100 - code_asleep_pct(summary), busy_pct) * share * (1 - 1 / speedup);
}

void code_describe_loops(GString *evidence, const struct code_group *group)
{
    g_string_printf(evidence, "%.0f%% of the CPU time is in %s", group->hottest->coverage_pct,
                    phrase_loop(group->hottest).text);
    if (group->pct - group->hottest->coverage_pct >= LEAST_MENTIONED_PCT)
        g_string_append_printf(evidence, " and %.0f%% in more loops like it",
                               group->pct - group->hottest->coverage_pct);
}

static const struct function *function_of(const struct experiment *experiment,
                                          const struct ranking_row *loop)
{
    return ROW(experiment->functions, function,
               ROW(experiment->loops, loop, loop->group)->function);
}

bool code_is_users_own(const struct summary *summary, const struct ranking_row *loop)
{
    const struct experiment *experiment = summary->selection->experiment;
    return !code_is_in_math_library(loop) &&
           !module_is_installed(experiment, function_of(experiment, loop)->module);
}

static bool runs_own_code(const struct summary *summary, bool with_python)
{
    const struct experiment *experiment = summary->selection->experiment;
    const struct table *functions = ranking_table(summary->functions);
    for (guint i = 0; i < functions->rows->len; i++) {
        const struct ranking_row *row = table_row(functions, i);
        const struct function *function = ROW(experiment->functions, function, row->group);
        if (fmax(row->inclusive_pct, row->coverage_pct) < LEAST_OWN_CODE_PCT ||
            function_is_stand_in(experiment, row->group))
            continue;
        if (function->category == CATEGORY_BINARY || function->category == CATEGORY_OTHERS
                ? !module_is_installed(experiment, function->module)
                : with_python && function_is_own_python(experiment, row->group))
            return true;
    }
    return false;
}

/* A Python script of the user's has no parallel regions, but may start threads of its own. */
const char *code_thread_remedy(const struct summary *summary, const char *in_source)
{
    if (runs_own_code(summary, !summary->efficiency.uses_openmp))
        return in_source;
    return summary->efficiency.uses_mpi
               ? "The threads are those of installed software, so try more ranks with fewer "
                 "threads each"
               : "The threads are those of installed software, so look for a setting that divides "
                 "its work, or run several cases side by side with fewer threads each";
}

bool code_has_own_calls(const struct summary *summary)
{
    return runs_own_code(summary, true);
}

const char *code_compiler(const struct summary *summary, const struct ranking_row *loop)
{
    const struct experiment *experiment = summary->selection->experiment;
    return experiment_text(experiment, function_of(experiment, loop)->compiler);
}

bool code_is_fortran(const struct summary *summary, const struct ranking_row *loop)
{
    return patterns_match("*Fortran* *flang*", code_compiler(summary, loop)) ||
           patterns_match("*.[fF]:* *.[fF][0-9][0-9]:* *.for:*", loop->source);
}
