#include "analyzer/query/python/python_time.h"

#include "analyzer/query/categories.h"
#include "analyzer/query/costs/costs.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/summary/work.h"
#include "common/python_names.h"

#include <math.h>

#define IMPORT_MODULE_PREFIX "<frozen importlib._bootstrap"

/* A loop over the elements of a NumPy array leaves the interpreter about a fifth of the time, and
 * calls on whole arrays next to none. */
#define LEAST_INTERPRETED_SHARE 0.08

/* What holds for a context because of itself or its callers. */
struct python_context {
    uint32_t line;     /* the location of the innermost Python frame, plus one; 0 without any */
    uint32_t own_line; /* likewise, of the innermost frame that is not an installed package's */
    bool is_import, is_lock_wait, is_unread;
    double line_ns; /* what the context itself adds to its line */
};

struct line_time {
    double interpreted_ns, all_ns;
    double bound_beneath_ns; /* of its own and the packages' bound lines, if it is the user's */
};

static bool has_python(const struct experiment *experiment)
{
    for (guint i = 0; i < experiment->functions->len; i++) {
        if (ROW(experiment->functions, function, i)->category == CATEGORY_PYTHON)
            return true;
    }
    return false;
}

static struct python_context describe(const struct experiment *experiment,
                                      const struct python_context *known, uint32_t context)
{
    const struct context *row = ROW(experiment->contexts, context, context);
    struct python_context found =
        row->parent == NO_ROW ? (struct python_context){0} : known[row->parent];
    found.line_ns = 0;
    const struct function *function = context_function(experiment, context);
    if (function->category != CATEGORY_PYTHON)
        return found;
    const char *name = experiment_text(experiment, function->name);
    text_id module = ROW(experiment->modules, module, function->module)->name;
    found.line = row->location + 1;
    if (function_is_own_python(experiment, context_location(experiment, context)->function))
        found.own_line = found.line;
    found.is_import |= g_str_equal(name, PYTHON_IMPORT_NAME) ||
                       g_str_has_prefix(experiment_text(experiment, module), IMPORT_MODULE_PREFIX);
    found.is_lock_wait |= g_str_equal(name, PYTHON_LOCK_NAME);
    found.is_unread |= g_str_equal(name, PYTHON_UNREAD_NAME);
    return found;
}

static bool is_bound(const struct line_time *line)
{
    return line->interpreted_ns > LEAST_INTERPRETED_SHARE * line->all_ns;
}

static void keep_hotter(struct python_line *hottest, const struct location *location, double pct)
{
    if (location->file != NO_ROW && pct > hottest->pct)
        *hottest = (struct python_line){location, pct};
}

static void find_bound_lines(struct python_time *time, const struct experiment *experiment,
                             const struct line_time *lines, double whole_ns)
{
    for (guint i = 0; i < experiment->locations->len; i++) {
        const struct location *location = ROW(experiment->locations, location, i);
        keep_hotter(&time->hottest_caller, location, percent(lines[i].bound_beneath_ns, whole_ns));
        if (!is_bound(&lines[i]))
            continue;
        double pct = percent(lines[i].all_ns, whole_ns);
        time->bound_pct += pct;
        keep_hotter(&time->hottest_bound, location, pct);
    }
}

static void add_up(struct python_time *time, const struct costs *costs, double whole_ns)
{
    const struct experiment *experiment = costs->selection->experiment;
    g_autofree uint8_t *categories = categories_by_context(experiment);
    g_autofree struct python_context *known =
        g_new(struct python_context, experiment->contexts->len);
    g_autofree struct line_time *lines = g_new0(struct line_time, experiment->locations->len);
    for (guint i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        struct python_context found = known[context] = describe(experiment, known, context);
        const double *own = costs_own(costs, context);
        double cpu_ns = own[MEASURE_TIME_NS], pct = percent(cpu_ns, whole_ns);
        time->import_s += found.is_import ? seconds(cpu_ns + own[MEASURE_BLOCKED_NS]) : 0;
        time->lock_wait_s += found.is_lock_wait ? seconds(cpu_ns + own[MEASURE_BLOCKED_NS]) : 0;
        time->unread_pct += found.is_unread ? pct : 0;
        if (!found.line || found.is_lock_wait)
            continue;
        bool is_interpreted = context_function(experiment, context)->category == CATEGORY_PYTHON;
        *(is_interpreted ? &time->interpreted_pct : &time->native_pct) += pct;
        if (found.is_import || categories[context] == CATEGORY_MPI)
            continue;
        lines[found.line - 1].interpreted_ns += is_interpreted ? cpu_ns : 0;
        lines[found.line - 1].all_ns += cpu_ns;
        known[context].line_ns = cpu_ns;
    }
    for (guint i = 0; i < costs->contexts->len; i++) {
        const struct python_context *found = &known[g_array_index(costs->contexts, uint32_t, i)];
        if (found->own_line && is_bound(&lines[found->line - 1]))
            lines[found->own_line - 1].bound_beneath_ns += found->line_ns;
    }
    find_bound_lines(time, experiment, lines, whole_ns);
}

static void *compute(const struct summary *summary)
{
    const struct selection *selection = summary->selection;
    if (!has_python(selection->experiment))
        return NULL;
    struct scope whole = selection_whole(selection);
    struct costs *costs = costs_create(selection);
    struct python_time *time = NULL;
    struct error unreadable; /* the summary has read the same rows already */
    if (costs_gather(costs, &whole, &unreadable) == 0) {
        time = g_new0(struct python_time, 1);
        add_up(time, costs, whole.cpu_ns);
        if (!selection_knows_measure(selection, MEASURE_BLOCKED_NS))
            time->lock_wait_s = time->import_s = NAN;
    }
    costs_destroy(costs);
    return time;
}

const struct python_time *python_time_of(const struct summary *summary)
{
    static const struct summary_part part = {compute, g_free};
    return summary_part(summary, &part);
}
