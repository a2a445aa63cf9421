#include "analyzer/query/summary/code.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/summary/optimisation.h"
#include "common/patterns.h"

#include <math.h>

#define LEAST_DECODED_PCT 0.2
#define LEAST_VECTOR_PCT 50.0

/* With less arithmetic among its instructions, a loop mostly does something else. */
#define LEAST_ARITHMETIC_SHARE 0.1

enum {
    NARROW_BITS = 128
};

bool code_is_generated(const struct ranking_row *row)
{
    return g_str_equal(row->module, GENERATED_MODULE);
}

bool code_is_in_math_library(const struct ranking_row *row)
{
    return g_str_equal(row->category, category_name(CATEGORY_MATH));
}

/* Rows must be added hottest first. */
static void join(struct code_group *group, const struct ranking_row *row)
{
    if (group->count++ == 0)
        group->hottest = row;
    /* Better code would not shorten the page faults and system calls beneath it. */
    group->pct += row->coverage_pct * (1 - percent(row->system_s, row->time_s) / 100);
}

static bool is_judged(const struct experiment *experiment, const struct function_work *work,
                      const struct ranking_row *row)
{
    return work_is_code(work, experiment, row->group) && !code_is_generated(row);
}

static const char *compiler_of(const struct experiment *experiment, uint32_t function)
{
    return experiment_text(experiment, ROW(experiment->functions, function, function)->compiler);
}

/* Judges each function by its compiler's flags, or else by the code of its first body. The bodies
 * are taken in their own order, so that no part of the file is inflated twice. */
static int find_unoptimised(const struct experiment *experiment, const struct function_work *work,
                            const struct table *functions, bool *is_unoptimised,
                            struct error *error)
{
    g_autofree bool *needs_code = g_new0(bool, experiment->functions->len + 1);
    for (unsigned i = 0; i < functions->rows->len; i++) {
        const struct ranking_row *row = table_row(functions, i);
        if (!is_judged(experiment, work, row))
            continue;
        enum optimisation by_flags = optimisation_by_flags(compiler_of(experiment, row->group));
        is_unoptimised[row->group] = by_flags == OPTIMISATION_OFF;
        needs_code[row->group] =
            by_flags == OPTIMISATION_UNKNOWN && row->coverage_pct >= LEAST_DECODED_PCT;
    }
    for (unsigned i = 0; i < experiment->bodies->len; i++) {
        const struct body *body = ROW(experiment->bodies, body, i);
        if (!needs_code[body->function] || body->code_size == 0)
            continue;
        needs_code[body->function] = false;
        const uint8_t *bytes = experiment_code(experiment, body, error);
        if (!bytes)
            return -1;
        struct function_code *code = function_code_decode(bytes, body->code_size);
        is_unoptimised[body->function] = code && looks_unoptimised(code);
        function_code_destroy(code);
    }
    return 0;
}

static void weigh_compiler(struct code_figures *figures, GHashTable *shares, const char *compiler,
                           double pct)
{
    double *share = g_hash_table_lookup(shares, compiler);
    if (!share)
        g_hash_table_insert(shares, (gpointer)compiler, share = g_new0(double, 1));
    *share += pct;
    if (*share > figures->compiler_pct) {
        figures->compiler = compiler;
        figures->compiler_pct = *share;
    }
}

static void weigh_functions(struct code_figures *figures, const struct experiment *experiment,
                            const struct function_work *work, const struct table *functions,
                            const bool *is_unoptimised)
{
    g_autoptr(GHashTable) compilers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned i = 0; i < functions->rows->len; i++) {
        const struct ranking_row *row = table_row(functions, i);
        const struct function *function = ROW(experiment->functions, function, row->group);
        if (!is_judged(experiment, work, row))
            continue;
        if (function->category == CATEGORY_STRING &&
            patterns_match("*memcpy* *memmove* *mempcpy*", row->name))
            join(&figures->copies, row);
        const char *compiler = compiler_of(experiment, row->group);
        if (*compiler &&
            (function->category == CATEGORY_BINARY || function->category == CATEGORY_OTHERS))
            weigh_compiler(figures, compilers, compiler, row->coverage_pct);
        if (!is_unoptimised[row->group])
            continue;
        figures->is_unoptimised_by_flags |=
            figures->unoptimised.count == 0 && optimisation_by_flags(compiler) == OPTIMISATION_OFF;
        join(&figures->unoptimised, row);
    }
}

/* Compilers often prefer 256 bits to 512 for good reasons, but a numerical library does not. */
static bool would_gain_from_width(const struct ranking_row *row, const struct loop *loop)
{
    enum loop_limit limit = row->measured.limit_kind;
    if (row->node_vector_bits <= loop->vector_bits || isnan(row->node_vector_bits))
        return false;
    if (code_is_in_math_library(row))
        return limit != LIMIT_BANDWIDTH;
    return loop->vector_bits <= NARROW_BITS && limit != LIMIT_BANDWIDTH && limit != LIMIT_STRIDE &&
           limit != LIMIT_SHORT_TRIPS && limit != LIMIT_INDIRECT;
}

static void weigh_loop(struct code_figures *figures, const struct ranking_row *row,
                       const struct loop *loop, bool is_unoptimised)
{
    join(&figures->loops, row);
    bool is_innermost = loop_is_innermost(loop);
    if (is_innermost)
        join(&figures->innermost_loops, row);
    if (row->loop.vector_pct >= LEAST_VECTOR_PCT) {
        join(&figures->vector_loops, row);
        if (loop->vector_bits <= NARROW_BITS && row->node_vector_bits > NARROW_BITS)
            join(&figures->narrow_loops, row);
        if (would_gain_from_width(row, loop) && !code_is_generated(row))
            join(code_is_in_math_library(row) ? &figures->library_loops_to_widen
                                              : &figures->loops_to_widen,
                 row);
    } else if (row->loop.vector_pct < MOST_SCALAR_VECTOR_PCT && !is_unoptimised &&
               loop->float_operations >= LEAST_ARITHMETIC_SHARE * loop->instructions) {
        join(&figures->scalar_loops, row);
        enum loop_limit limit = row->measured.limit_kind;
        if ((limit == LIMIT_ARITHMETIC || limit == LIMIT_UNKNOWN) && is_innermost &&
            !code_is_generated(row))
            join(&figures->loops_to_vectorise, row);
    }
}

int code_figures_compute(struct code_figures *figures, const struct experiment *experiment,
                         const struct function_work *work, const struct table *functions,
                         const struct table *loops, struct error *error)
{
    *figures = (struct code_figures){0};
    g_autofree bool *is_unoptimised = g_new0(bool, experiment->functions->len + 1);
    if (find_unoptimised(experiment, work, functions, is_unoptimised, error) < 0)
        return -1;
    weigh_functions(figures, experiment, work, functions, is_unoptimised);
    for (unsigned i = 0; i < loops->rows->len; i++) {
        const struct ranking_row *row = table_row(loops, i);
        const struct loop *loop = ROW(experiment->loops, loop, row->group);
        if (row->time_s > 0 && work_is_code(work, experiment, loop->function))
            weigh_loop(figures, row, loop, is_unoptimised[loop->function]);
    }
    return 0;
}
