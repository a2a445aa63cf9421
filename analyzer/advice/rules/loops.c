/* Advice on what limits the hot loops. */
#include "analyzer/advice/code_advice.h"
#include "analyzer/advice/phrases.h"
#include "analyzer/advice/rules.h"

#include <math.h>

/* The remedy is a change to one loop, so a smaller gain is worth it than for most advice. */
#define LEAST_LOOP_GAIN_PCT 5.0
#define LEAST_LOOP_PCT 5.0

/* A loop that calls small functions mostly takes this much of its time itself. One with less drives
 * work that is done elsewhere, unless its callees are seen to be small. */
#define LEAST_OWN_SHARE_OF_CALLER 0.15
#define MOST_SMALL_CODE_BYTES 512

static double time_pct(const struct ranking_row *row)
{
    return row->measured.limit_kind == LIMIT_CALLS ? row->known_inclusive_pct : row->coverage_pct;
}

static bool is_small(const struct experiment *experiment, uint32_t function)
{
    for (guint i = 0; i < experiment->bodies->len; i++) {
        const struct body *body = ROW(experiment->bodies, body, i);
        if (body->function == function)
            return body->code_size <= MOST_SMALL_CODE_BYTES;
    }
    return false;
}

static bool is_called_in(const struct experiment *experiment, uint32_t context, uint32_t loop)
{
    uint32_t caller = ROW(experiment->contexts, context, context)->parent;
    return caller != NO_ROW && context_location(experiment, caller)->loop == loop;
}

/* Whether all that the loop calls is short, in its own file, and without loops and calls. */
static bool could_inline_callees(const struct experiment *experiment, uint32_t loop)
{
    uint32_t function = ROW(experiment->loops, loop, loop)->function;
    uint32_t module = ROW(experiment->functions, function, function)->module;
    for (uint32_t context = 0; context < experiment->contexts->len; context++) {
        uint32_t caller = ROW(experiment->contexts, context, context)->parent;
        if (caller != NO_ROW && is_called_in(experiment, caller, loop))
            return false;
        const struct location *location = context_location(experiment, context);
        if (is_called_in(experiment, context, loop) &&
            (location->loop != NO_ROW || context_function(experiment, context)->module != module ||
             !is_small(experiment, location->function)))
            return false;
    }
    return true;
}

/* Whether a change to the loop itself could save much of its time. */
static bool does_own_work(const struct summary *summary, const struct ranking_row *row)
{
    const struct experiment *experiment = summary->selection->experiment;
    if (code_is_in_math_library(row) || code_is_generated(row))
        return false;
    if (row->coverage_pct < LEAST_OWN_SHARE_OF_CALLER * time_pct(row))
        return time_pct(row) >= LEAST_LOOP_PCT && could_inline_callees(experiment, row->group) &&
               code_is_users_own(summary, row);
    return work_is_code(summary->work, experiment,
                        ROW(experiment->loops, loop, row->group)->function);
}

/* The samples in the loop around a short one are mostly of starting and ending the short one. */
static double overhead_pct(const struct table *loops, const struct ranking_row *row)
{
    for (guint i = 0; row->measured.limit_kind == LIMIT_SHORT_TRIPS && i < loops->rows->len; i++) {
        const struct ranking_row *other = table_row(loops, i);
        if (other->loop.loop_id == row->loop.parent_id)
            return fmin(other->coverage_pct, row->coverage_pct);
    }
    return 0;
}

/* Sets the gains and starts the evidence. Returns the hottest loop with that limit, or NULL when
 * such loops are not worth advice. The least gain is that of mending only the hottest. */
static const struct ranking_row *find_limited(const struct summary *summary, enum loop_limit limit,
                                              struct advice_draft *draft)
{
    const struct table *loops = ranking_table(summary->loops);
    struct code_group group = {0};
    for (guint i = 0; i < loops->rows->len; i++) {
        const struct ranking_row *row = table_row(loops, i);
        if (row->measured.limit_kind != limit || !does_own_work(summary, row))
            continue;
        double pct = time_pct(row) * (1 - row->system_s / fmax(row->time_s, 1e-9));
        if (!group.hottest || time_pct(row) > time_pct(group.hottest)) {
            group.hottest = row;
            draft->gain_low_pct = code_gain_pct(summary, pct, row->measured.speedup.low);
        }
        group.pct += row->coverage_pct;
        draft->gain_pct +=
            code_gain_pct(summary, pct + overhead_pct(loops, row), row->measured.speedup.high);
    }
    if (!group.hottest || time_pct(group.hottest) < LEAST_LOOP_PCT ||
        draft->gain_pct < LEAST_LOOP_GAIN_PCT ||
        summary->code.unoptimised.pct >= fmax(group.pct, LEAST_LOOP_PCT))
        return NULL;
    code_describe_loops(draft->evidence, &group);
    return group.hottest;
}

/* Each remedy changes the source. For code that is not the user's, `through_input` is all that they
 * can do, and without that there is no advice. No sample tells what a setting would gain. */
static bool suggest(const struct summary *summary, const struct ranking_row *row,
                    struct advice_draft *draft, const char *in_c, const char *in_fortran,
                    const char *through_input)
{
    if (code_is_users_own(summary, row)) {
        g_string_assign(draft->remedy,
                        in_fortran && code_is_fortran(summary, row) ? in_fortran : in_c);
    } else if (through_input) {
        draft->worth_pct = WORTH_OF_SETTINGS * draft->gain_pct;
        draft->gain_pct = NAN;
        g_string_printf(draft->remedy, "%s is installed software, so look among its settings: %s",
                        row->module, through_input);
    } else {
        return false;
    }
    g_string_append_printf(draft->remedy, " `annotate --loop=%u` marks the instructions.",
                           row->group);
    return true;
}

static bool advise_stride(const struct summary *summary, struct advice_draft *draft)
{
    const struct ranking_row *row = find_limited(summary, LIMIT_STRIDE, draft);
    if (!row)
        return false;
    g_string_append_printf(draft->evidence,
                           ". Each iteration jumps %.0f bytes through %s of data, and uses little "
                           "of each cache line that it fetches.",
                           row->measured.sparse_stride_bytes,
                           phrase_bytes(row->measured.footprint_bytes).text);
    return suggest(summary, row, draft,
                   "Swap the loops so that the innermost runs over the last index, or tile them if "
                   "arrays disagree. If the loop reads one member of large structs, give that "
                   "member an array of its own.",
                   "Swap the loops so that the innermost runs over the first index, or tile them "
                   "if arrays disagree. If the loop reads one component of a derived type, give "
                   "that component an array of its own.",
                   NULL);
}

static bool advise_indirect(const struct summary *summary, struct advice_draft *draft)
{
    const struct ranking_row *row = find_limited(summary, LIMIT_INDIRECT, draft);
    if (!row)
        return false;
    g_string_append_printf(draft->evidence,
                           ". It reaches its data through an index list or pointers, in %.0f "
                           "access%s",
                           row->measured.indirect_accesses,
                           row->measured.indirect_accesses == 1 ? "" : "es");
    if (row->measured.indirect_footprint_bytes > 0)
        g_string_append_printf(draft->evidence, " spread over %s",
                               phrase_bytes(row->measured.indirect_footprint_bytes).text);
    g_string_append(draft->evidence, row->loop.vector_pct < MOST_SCALAR_VECTOR_PCT
                                         ? ", and its arithmetic is scalar."
                                         : ".");
    if (row->measured.speedup.is_in_core_caches)
        return suggest(
            summary, row, draft,
            "That fits in the core's cache. If the same elements are read again and again, "
            "copy them once into the order in which they are used, so that the loop needs no "
            "index.",
            NULL, "a vectorised variant of this kernel.");
    return suggest(summary, row, draft,
                   "Sort or renumber the data so that successive indexes lie close together, or "
                   "copy it once into the order in which it is used.",
                   NULL,
                   "sorting or renumbering the particles or cells, or a vectorised variant of "
                   "this kernel.");
}

static bool advise_bandwidth(const struct summary *summary, struct advice_draft *draft)
{
    const struct ranking_row *row = find_limited(summary, LIMIT_BANDWIDTH, draft);
    if (!row)
        return false;
    g_string_append_printf(draft->evidence,
                           ". It streams %s of data, more than a core's caches hold",
                           phrase_bytes(row->measured.footprint_bytes).text);
    if (!isnan(row->measured.gbytes_per_s))
        g_string_append_printf(draft->evidence, ", at %.1f GB/s a thread",
                               row->measured.gbytes_per_s);
    g_string_append(draft->evidence, ", so wider vectors would gain little.");
    return suggest(summary, row, draft,
                   "Move fewer bytes: fuse it with other loops over the same arrays, work on "
                   "blocks that fit the cache, or use float where that is precise enough.",
                   "Move fewer bytes: fuse it with other loops or array statements over the same "
                   "arrays, work on blocks that fit the cache, or use real(4) where that is "
                   "precise enough.",
                   "single precision, or fewer ranks on each of more nodes.");
}

static bool advise_dependency(const struct summary *summary, struct advice_draft *draft)
{
    const struct ranking_row *row = find_limited(summary, LIMIT_DEPENDENCY, draft);
    if (!row)
        return false;
    g_string_append_printf(
        draft->evidence, ". Each iteration waits about %.0f cycles for a result of the one before.",
        row->measured.chain_cycles);
    if (!row->measured.is_reduction)
        return suggest(summary, row, draft,
                       "Interleave several independent recurrences in one loop, for example by "
                       "making a loop over independent rows the innermost.",
                       NULL, NULL);
    return suggest(summary, row, draft,
                   "If it is a sum, let the compiler keep several partial sums, which changes the "
                   "rounding: accumulate in a local variable, put `#pragma omp simd "
                   "reduction(+:sum)` before the loop, and build with -fopenmp-simd.",
                   "If it is a sum, let the compiler keep several partial sums, which changes the "
                   "rounding: accumulate in a local variable, put `!$omp simd reduction(+:s)` "
                   "before the loop, and build with -fopenmp-simd.",
                   NULL);
}

static bool advise_division(const struct summary *summary, struct advice_draft *draft)
{
    const struct ranking_row *row = find_limited(summary, LIMIT_DIVISION, draft);
    if (!row)
        return false;
    g_string_append(draft->evidence,
                    ". It waits for the unit that divides and takes square roots.");
    return suggest(summary, row, draft,
                   "Where a divisor is the same in every iteration, or is used twice, compute its "
                   "reciprocal once and multiply, which changes the rounding. Otherwise vectorise "
                   "the loop (-O3 -march=native -fno-math-errno).",
                   NULL, NULL);
}

static bool advise_short_loop(const struct summary *summary, struct advice_draft *draft)
{
    const struct ranking_row *row = find_limited(summary, LIMIT_SHORT_TRIPS, draft);
    if (!row)
        return false;
    if (isnan(row->measured.trip_count))
        g_string_append(draft->evidence, ". It runs only a few iterations");
    else
        g_string_append_printf(draft->evidence, ". It runs only %.0f iteration%s",
                               row->measured.trip_count, plural(row->measured.trip_count));
    g_string_append(draft->evidence,
                    " at a time, so starting and ending it cost as much as its work.");
    return suggest(
        summary, row, draft,
        "Where the rows lie end to end, merge it with the loop around it into one long loop. "
        "Otherwise make its bound a compile-time constant. Either needs -O3 to pay.",
        "Where the columns lie end to end, merge it with the loop around it into one long loop. "
        "Otherwise make its bound a `parameter`. Either needs -O3 to pay.",
        NULL);
}

static bool advise_calls(const struct summary *summary, struct advice_draft *draft)
{
    const struct ranking_row *row = find_limited(summary, LIMIT_CALLS, draft);
    if (!row)
        return false;
    g_string_append_printf(draft->evidence,
                           ", and %.0f%% in the small functions that each iteration calls.",
                           row->known_inclusive_pct - row->coverage_pct);
    return suggest(summary, row, draft,
                   "Move calls whose result does not change out of the loop, and let the compiler "
                   "inline the others (the same file, or -flto).",
                   NULL, NULL);
}

static bool advise_branches(const struct summary *summary, struct advice_draft *draft)
{
    const struct ranking_row *row = find_limited(summary, LIMIT_BRANCHES, draft);
    if (!row)
        return false;
    g_string_append(draft->evidence,
                    ". Much of its time follows branches that depend on the data.");
    return suggest(summary, row, draft,
                   "Compute both cases and select one with `?:`, or sort the data by case.",
                   "Compute both cases and select one with `merge`, or sort the data by case.",
                   NULL);
}

const struct advice_rule loops_rules[] = {
    {"strided-access", advise_stride, true},
    {"indirect-access", advise_indirect, true},
    {"bandwidth-bound", advise_bandwidth, true},
    {"dependency-chain", advise_dependency, true},
    {"division-bound", advise_division, true},
    {"short-loop", advise_short_loop, true},
    {"calls-in-loop", advise_calls, true},
    {"data-branches", advise_branches, true},
    {0},
};
