/* Advice on hot code that has no names. */
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"

#include <math.h>

#define LEAST_UNNAMED_PCT 25.0

/* Names gain no time by themselves. They are worth this much of the time that they would explain,
 * when the advice is put in order. */
#define WORTH_OF_NAMES 0.2

/* The user needs no names inside a library whose purpose is known, or which is entered by a
 * function that has one, nor beneath a line of Python. */
static bool needs_name(const struct summary *summary, uint32_t index)
{
    const struct experiment *experiment = summary->selection->experiment;
    const struct function *function = ROW(experiment->functions, function, index);
    const struct function_work *work = &summary->work[index];
    bool has_named_entry =
        work->named_caller != NO_ROW &&
        ROW(experiment->functions, function, work->named_caller)->module == function->module;
    return function->kind == FUNCTION_UNNAMED &&
           (function->category == CATEGORY_BINARY ||
            (function->category == CATEGORY_OTHERS && !has_named_entry)) &&
           ROW(experiment->modules, module, function->module)->path && !work->serves_python_or_io;
}

static uint32_t find_most_unnamed(const struct summary *summary, double *pct)
{
    const struct experiment *experiment = summary->selection->experiment;
    g_autofree double *by_module = g_new0(double, experiment->modules->len + 1);
    double work_s = 0;
    uint32_t most = 0;
    for (uint32_t i = 0; i < experiment->functions->len; i++) {
        uint32_t module = ROW(experiment->functions, function, i)->module;
        work_s += summary->work[i].time_s;
        by_module[module] += needs_name(summary, i) ? summary->work[i].time_s : 0;
        most = by_module[module] > by_module[most] ? module : most;
    }
    *pct = percent(by_module[most], summary->overview.cpu_time_s);
    return percent(by_module[most], work_s) >= LEAST_UNNAMED_PCT ? most : NO_ROW;
}

static bool advise_no_symbols(const struct summary *summary, struct advice_draft *draft)
{
    const struct experiment *experiment = summary->selection->experiment;
    double pct;
    uint32_t index = find_most_unnamed(summary, &pct);
    if (index == NO_ROW || pct < LEAST_GAIN_PCT)
        return false;
    const struct module *module = ROW(experiment->modules, module, index);
    const char *path = experiment_text(experiment, module->path);
    draft->gain_pct = NAN;
    draft->worth_pct = WORTH_OF_NAMES * pct;
    g_string_printf(draft->evidence,
                    "%.0f%% of the CPU time is in code without names, because %s is stripped of "
                    "its symbols.",
                    pct, path);
    if (!module->build_id) {
        g_string_assign(draft->remedy, "Build it with -g, and without -s or `strip`. Then profile "
                                       "again.");
        return true;
    }
    g_string_printf(
        draft->remedy,
        module_is_installed(experiment, index)
            ? "Install its debug package (PACKAGE-dbgsym on Debian and Ubuntu, PACKAGE-debuginfo "
              "on Red Hat and SUSE), or run `debuginfod-find debuginfo %s`. Then `lprof-h5 "
              "symbols EXPERIMENT` puts the names in, without a new run. If there is no such "
              "package, build it with -g."
            : "If you have the file as it was before `strip`, `lprof-h5 symbols EXPERIMENT FILE` "
              "adds the names without a new run, as it does after `debuginfod-find debuginfo %s`. "
              "Otherwise build it with -g, and without -s or `strip`.",
        experiment_text(experiment, module->build_id));
    return true;
}

const struct advice_rule symbols_rules[] = {
    {"no-symbols", advise_no_symbols, true},
    {0},
};
