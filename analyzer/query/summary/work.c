#include "analyzer/query/summary/work.h"

#include "analyzer/query/categories.h"
#include "analyzer/query/costs/costs.h"
#include "analyzer/query/figures.h"
#include "common/patterns.h"
#include "common/python_names.h"

#include <string.h>

#define LEAST_WORK_SHARE 0.5
#define ALONE_SHARE 0.95
#define LEAST_CALLER_SHARE 0.75
#define INSTALLED_PATHS                                                                            \
    "/usr/lib* /usr/bin/* /usr/sbin/* /lib/* /lib64/* /bin/* /opt/intel/* */site-packages/* "      \
    "*/dist-packages/* */lib/python3.*/* <frozen* <__* *conda*/lib/* *mamba*/lib/* */opt/spack/* " \
    "*/easybuild/software/* /cvmfs/*"

bool module_is_installed(const struct experiment *experiment, uint32_t module)
{
    text_id path = ROW(experiment->modules, module, module)->path;
    return patterns_match(INSTALLED_PATHS, experiment_text(experiment, path));
}

bool function_is_own_python(const struct experiment *experiment, uint32_t function)
{
    const struct function *row = ROW(experiment->functions, function, function);
    return row->category == CATEGORY_PYTHON && !function_is_stand_in(experiment, function) &&
           !(row->file != NO_ROW &&
             patterns_match(INSTALLED_PATHS, source_file_path(experiment, row->file)));
}

/* How well a function's name tells the user which part of the program runs. */
enum name_value {
    NAME_SAYS_NOTHING, /* such as GOMP_parallel and memset */
    NAME_OF_NATIVE_CODE,
    NAME_OF_INSTALLED_PYTHON,
    NAME_OF_OWN_PYTHON, /* or of a stand-in such as [import] */
};

static enum name_value value_of_name(const struct experiment *experiment, uint32_t index)
{
    const struct function *function = ROW(experiment->functions, function, index);
    if (g_str_equal(experiment_text(experiment, function->name), PYTHON_UNREAD_NAME))
        return NAME_SAYS_NOTHING;
    if (function->category == CATEGORY_PYTHON)
        return function_is_own_python(experiment, index) || function_is_stand_in(experiment, index)
                   ? NAME_OF_OWN_PYTHON
                   : NAME_OF_INSTALLED_PYTHON;
    return function->kind == FUNCTION_NAMED &&
                   (function->category == CATEGORY_BINARY || function->category == CATEGORY_OTHERS)
               ? NAME_OF_NATIVE_CODE
               : NAME_SAYS_NOTHING;
}

static bool is_python(const struct experiment *experiment, uint32_t function)
{
    return function != NO_ROW &&
           ROW(experiment->functions, function, function)->category == CATEGORY_PYTHON;
}

/* For each context of `costs`, the innermost of the functions in its chain whose names say most, or
 * NO_ROW. To be freed. */
static uint32_t *find_named_callers(const struct costs *costs)
{
    const struct experiment *experiment = costs->selection->experiment;
    g_autofree uint8_t *values = g_new(uint8_t, experiment->functions->len + 1);
    for (uint32_t i = 0; i < experiment->functions->len; i++)
        values[i] = value_of_name(experiment, i);
    uint32_t *named = g_new0(uint32_t, experiment->contexts->len + 1);
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t parent = ROW(experiment->contexts, context, context)->parent;
        uint32_t own = context_location(experiment, context)->function;
        named[context] = parent == NO_ROW ? NO_ROW : named[parent];
        if (values[own] != NAME_SAYS_NOTHING &&
            (named[context] == NO_ROW || values[own] >= values[named[context]]))
            named[context] = own;
    }
    return named;
}

/* Returns the function that called the OpenMP runtime to wait in `context`, if it did so within a
 * parallel region, as for a critical section or a lock. Otherwise, and for a call that is known to
 * be a barrier, returns NO_ROW. */
static uint32_t lock_caller(const struct experiment *experiment, const uint8_t *categories,
                            uint32_t context)
{
    for (; context != NO_ROW && categories[context] == CATEGORY_OMP;
         context = ROW(experiment->contexts, context, context)->parent)
        if (strstr(experiment_text(experiment, context_function(experiment, context)->name),
                   "barrier"))
            return NO_ROW;
    for (uint32_t at = context; at != NO_ROW; at = ROW(experiment->contexts, context, at)->parent)
        if (categories[at] == CATEGORY_OMP)
            return context_location(experiment, context)->function;
    return NO_ROW;
}

struct function_tally {
    double all_s, hottest_s;
    uint32_t hottest_context;
    double beneath_caller_s; /* of the named caller in its hottest chain */
};

static void name_callers(struct function_work *work, struct function_tally *tallies,
                         const struct costs *costs, const uint8_t *categories)
{
    const struct experiment *experiment = costs->selection->experiment;
    g_autofree uint32_t *named = find_named_callers(costs);
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        struct function_tally *tally = &tallies[context_location(experiment, context)->function];
        if (tally->hottest_s > 0 && named[context] == named[tally->hottest_context])
            tally->beneath_caller_s += seconds(costs_own(costs, context)[MEASURE_TIME_NS]);
    }
    for (uint32_t i = 0; i < experiment->functions->len; i++) {
        const struct function_tally *tally = &tallies[i];
        uint32_t caller = tally->hottest_s > 0 ? named[tally->hottest_context] : NO_ROW;
        bool is_typical = tally->beneath_caller_s >= LEAST_CALLER_SHARE * work[i].time_s;
        work[i].named_caller = is_typical && caller != i ? caller : NO_ROW;
        work[i].serves_python_or_io =
            is_python(experiment, caller) ||
            (tally->hottest_s > 0 && categories[tally->hottest_context] == CATEGORY_IO);
    }
}

static struct function_work *weigh(const struct costs *costs)
{
    const struct experiment *experiment = costs->selection->experiment;
    uint32_t count = experiment->functions->len;
    g_autofree uint8_t *categories = categories_by_context(experiment);
    g_autofree struct function_tally *tallies = g_new0(struct function_tally, count + 1);
    struct function_work *work = g_new0(struct function_work, count + 1);
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t function = context_location(experiment, context)->function;
        double time_s = seconds(costs_own(costs, context)[MEASURE_TIME_NS]);
        tallies[function].all_s += time_s;
        uint32_t caller = categories[context] == CATEGORY_OMP
                              ? lock_caller(experiment, categories, context)
                              : NO_ROW;
        if (caller != NO_ROW)
            work[caller].lock_wait_s +=
                time_s + seconds(costs_own(costs, context)[MEASURE_BLOCKED_NS]);
        if (categories[context] == CATEGORY_MPI || categories[context] == CATEGORY_OMP)
            continue;
        work[function].time_s += time_s;
        if (time_s > tallies[function].hottest_s) {
            tallies[function].hottest_s = time_s;
            tallies[function].hottest_context = context;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        work[i].share = percent(work[i].time_s, tallies[i].all_s) / 100;
    name_callers(work, tallies, costs, categories);
    return work;
}

struct function_work *work_of_scope(const struct selection *selection, const struct scope *scope,
                                    struct error *error)
{
    struct costs *costs = costs_create(selection);
    struct function_work *work = costs_gather(costs, scope, error) < 0 ? NULL : weigh(costs);
    costs_destroy(costs);
    return work;
}

bool function_is_stand_in(const struct experiment *experiment, uint32_t function)
{
    const struct function *row = ROW(experiment->functions, function, function);
    if (row->category == CATEGORY_PYTHON && *experiment_text(experiment, row->name) == '[')
        return true;
    return !function_is_code(row);
}

bool work_is_code(const struct function_work *work, const struct experiment *experiment,
                  uint32_t function)
{
    return !function_is_stand_in(experiment, function) && work[function].share >= LEAST_WORK_SHARE;
}

int work_find_excess(struct excess *excess, const struct selection *selection,
                     const struct scope *part, const struct scope *whole, uint32_t parts,
                     struct error *error)
{
    g_autofree struct function_work *of_part = work_of_scope(selection, part, error);
    g_autofree struct function_work *of_whole =
        of_part ? work_of_scope(selection, whole, error) : NULL;
    if (!of_whole)
        return -1;
    *excess = (struct excess){0};
    for (uint32_t i = 0; i < selection->experiment->functions->len; i++) {
        double time_s = of_part[i].time_s - of_whole[i].time_s / parts;
        if (time_s > excess->time_s)
            *excess =
                (struct excess){i, time_s, of_part[i].time_s >= ALONE_SHARE * of_whole[i].time_s};
    }
    return 0;
}
