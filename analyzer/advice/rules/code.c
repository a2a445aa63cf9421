/* Advice on how the hot code was compiled, and on the library routines that it calls. */
#include "analyzer/advice/code_advice.h"
#include "analyzer/advice/phase_phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/summary/optimisation.h"
#include "common/patterns.h"

#include <math.h>
#include <string.h>

#define LEAST_GROUP_PCT 20.0
#define LEAST_HOTTEST_PCT 5.0
#define USUAL_OPTIMISER_SPEEDUP 10.0
#define FUSING_SPEEDUP 1.5
#define LEAST_LIBRARY_PCT 10.0
#define LEAST_COPYING_PCT 25.0
#define LEAST_SHARE_OF_KERNEL 0.3 /* for copying to be the cause of the time there */

enum {
    DOUBLE_BITS = 64,
    NARROWEST_VECTOR_BITS = 128,
};

static bool is_hot(const struct code_group *group)
{
    return group->pct >= LEAST_GROUP_PCT && group->hottest->coverage_pct >= LEAST_HOTTEST_PCT;
}

static bool advise_unoptimised_build(const struct summary *summary, struct advice_draft *draft)
{
    const struct code_group *group = &summary->code.unoptimised;
    if (group->pct < LEAST_GAIN_PCT)
        return false;
    draft->worth_pct = code_gain_pct(summary, group->pct, USUAL_OPTIMISER_SPEEDUP);
    draft->gain_pct = code_gain_pct(summary, group->pct, INFINITY);
    g_string_printf(draft->evidence,
                    "%.0f%% of the CPU time is in code that was built without optimisation, as its "
                    "%s show; the hottest is %s in %s.",
                    group->pct, summary->code.is_unoptimised_by_flags ? "flags" : "instructions",
                    phrase_function(group->hottest->name).text, group->hottest->module);
    g_string_assign(draft->remedy, "Rebuild with -O2 -g or -O3 -g (for CMake, "
                                   "-DCMAKE_BUILD_TYPE=RelWithDebInfo), then profile again.");
    return true;
}

static void suggest_vectorising(GString *remedy, const struct summary *summary,
                                const struct ranking_row *row)
{
    const char *flags = code_compiler(summary, row);
    bool is_fast = strstr(flags, " -Ofast");
    bool keeps_errno =
        !is_fast && !strstr(flags, " -ffast-math") && !strstr(flags, " -fno-math-errno");
    g_autoptr(GString) missing = g_string_new("");
    g_string_append(missing, is_fast || strstr(flags, " -O3") ? "" : " -O3");
    g_string_append(missing, flags_name_processor(flags) ? "" : " -march=native");
    g_string_append(missing, keeps_errno && row->loop.square_roots > 0 ? " -fno-math-errno" : "");
    if (missing->len > 0)
        g_string_printf(remedy, "Try%s, and remove", missing->str);
    else
        g_string_assign(remedy, "The flags allow vectors, so remove");
    g_string_append_printf(remedy,
                           " obstacles such as aliasing, calls and sums in memory (%s). GCC's "
                           "-fopt-info-vec-missed names them, and "
                           "`annotate --loop=%u` shows the code.",
                           code_is_fortran(summary, row) ? "`contiguous`, `!$omp simd`"
                                                         : "`restrict`, `#pragma omp simd`",
                           row->group);
}

/* There may be no such build, just as there may be no setting that helps. */
static void suggest_other_build(struct advice_draft *draft, const struct code_group *group)
{
    draft->worth_pct = fmin(draft->worth_pct, WORTH_OF_SETTINGS * group->pct);
    g_string_printf(draft->remedy,
                    "%s is installed software: use a build of it that was made for this processor, "
                    "such as your site's module.",
                    group->hottest->module);
}

/* These libraries hold routines for many processors, and choose among them when they start. Returns
 * false for any other library. */
static bool suggest_other_routines(GString *remedy, const struct summary *summary,
                                   const struct ranking_row *row)
{
    const struct experiment *experiment = summary->selection->experiment;
    bool is_x86_64 = ROW(experiment->nodes, node, 0)->arch == ARCH_X86_64;
    bool has_512 = row->node_vector_bits >= 512;
    if (strstr(row->module, "openblas"))
        g_string_printf(
            remedy,
            "OpenBLAS chose its routines for an older processor. Set OPENBLAS_CORETYPE=%s, "
            "or use a newer OpenBLAS; OPENBLAS_VERBOSE=2 prints its choice.",
            !is_x86_64 ? "ARMV8SVE"
            : has_512  ? "SkylakeX"
                       : "Haswell");
    else if (strstr(row->module, "mkl"))
        g_string_assign(
            remedy,
            "MKL chose narrower routines than the processor allows. Unset MKL_ENABLE_INSTRUCTIONS "
            "and MKL_CBWR; on a processor that is not Intel's, try BLIS or OpenBLAS.");
    return remedy->len > 0;
}

/* Code for a processor with wide vectors may also fuse multiplications and additions. That raises
 * the bound, but not the gain to expect. */
static void set_widening_gain(const struct summary *summary, const struct code_group *group,
                              double width_ratio, struct advice_draft *draft)
{
    bool may_fuse = group->hottest->loop.fused_multiply_adds == 0 &&
                    group->hottest->node_vector_bits > NARROWEST_VECTOR_BITS;
    draft->worth_pct = EXPECTED_SHARE_OF_BOUND * code_gain_pct(summary, group->pct, width_ratio);
    draft->gain_pct =
        code_gain_pct(summary, group->pct, width_ratio * (may_fuse ? FUSING_SPEEDUP : 1));
}

static bool advise_scalar_hot_loop(const struct summary *summary, struct advice_draft *draft)
{
    const struct code_group *group = &summary->code.loops_to_vectorise;
    if (!is_hot(group))
        return false;
    const struct ranking_row *hottest = group->hottest;
    double lanes = fmax(hottest->node_vector_bits, NARROWEST_VECTOR_BITS) / DOUBLE_BITS;
    set_widening_gain(summary, group, lanes, draft);
    code_describe_loops(draft->evidence, group);
    g_string_append_printf(draft->evidence,
                           ". Its arithmetic is scalar, where a vector holds %.0f doubles.", lanes);
    if (code_is_in_math_library(hottest))
        g_string_printf(draft->remedy,
                        "Link a library that is tuned for this processor in place of %s.",
                        hottest->module);
    else if (!code_is_users_own(summary, hottest))
        suggest_other_build(draft, group);
    else
        suggest_vectorising(draft->remedy, summary, hottest);
    return draft->gain_pct >= LEAST_GAIN_PCT;
}

static bool is_in_plain_blas(const struct ranking_row *row)
{
    return patterns_match("libblas.so* libblas64.so* librefblas*", row->module);
}

/* Whatever seems to limit its loops, a tuned library is blocked for the caches as well. */
static bool advise_untuned_blas(const struct summary *summary, struct advice_draft *draft)
{
    const struct table *loops = ranking_table(summary->loops);
    struct code_group group = {0};
    for (guint i = 0; i < loops->rows->len; i++) {
        const struct ranking_row *row = table_row(loops, i);
        if (!is_in_plain_blas(row) || !(row->loop.vector_pct < MOST_SCALAR_VECTOR_PCT))
            continue;
        group.hottest = group.hottest ? group.hottest : row;
        group.pct += row->coverage_pct;
    }
    if (!group.hottest || group.pct < LEAST_LIBRARY_PCT)
        return false;
    draft_set_partly_needless(draft, code_gain_pct(summary, group.pct, INFINITY));
    if (summary->code.loops_to_vectorise.hottest &&
        is_in_plain_blas(summary->code.loops_to_vectorise.hottest))
        draft->replaces = "scalar-hot-loop";
    code_describe_loops(draft->evidence, &group);
    g_string_append(draft->evidence, ". Its arithmetic is scalar, as in the reference BLAS.");
    g_string_printf(draft->remedy,
                    "Link or load OpenBLAS, BLIS or MKL in place of %s; `ldd` shows which library "
                    "a program finds.",
                    group.hottest->module);
    return true;
}

static void describe_narrow(const struct summary *summary, const struct code_group *group,
                            struct advice_draft *draft)
{
    const struct ranking_row *hottest = group->hottest;
    double bits = fmax(hottest->loop.vector_bits, NARROWEST_VECTOR_BITS);
    set_widening_gain(summary, group, hottest->node_vector_bits / bits, draft);
    code_describe_loops(draft->evidence, group);
    g_string_append_printf(draft->evidence,
                           ". Its vectors are %.0f bits wide, where the processor has %.0f.",
                           hottest->loop.vector_bits, hottest->node_vector_bits);
}

static bool advise_narrow_vectors(const struct summary *summary, struct advice_draft *draft)
{
    const struct code_group *group = &summary->code.loops_to_widen;
    if (!is_hot(group))
        return false;
    describe_narrow(summary, group, draft);
    if (!code_is_users_own(summary, group->hottest))
        suggest_other_build(draft, group);
    else
        g_string_printf(draft->remedy,
                        "Rebuild %s for this processor (-march=native on a compute node), or use a "
                        "build that was made for it.",
                        group->hottest->module);
    return draft->gain_pct >= LEAST_GAIN_PCT;
}

/* Where a setting chooses the wider routines, a smaller gain is worth telling, and more of it can
 * be expected. It has no bound: those routines also differ in their methods, and the program's own
 * code between their calls has been seen to run five times as fast. */
static bool advise_narrow_library(const struct summary *summary, struct advice_draft *draft)
{
    const struct code_group *group = &summary->code.library_loops_to_widen;
    if (group->pct < LEAST_LIBRARY_PCT)
        return false;
    describe_narrow(summary, group, draft);
    if (suggest_other_routines(draft->remedy, summary, group->hottest)) {
        draft_set_partly_needless(draft, draft->gain_pct);
        draft->gain_pct = NAN;
        return true;
    }
    suggest_other_build(draft, group);
    return is_hot(group) && draft->gain_pct >= LEAST_GAIN_PCT;
}

/* Page faults beneath a copy show that it fills new memory. Without the copy, that memory need not
 * be mapped and unmapped either, so all of the time in the kernel may go with it. */
static bool advise_copying(const struct summary *summary, struct advice_draft *draft)
{
    const struct code_group *group = &summary->code.copies;
    if (!group->hottest)
        return false;
    double faults_pct = percent(group->hottest->system_s, summary->overview.cpu_time_s);
    if (group->pct + faults_pct < LEAST_COPYING_PCT)
        return false;
    bool fills_new_memory = faults_pct >= LEAST_GAIN_PCT;
    double kernel_pct = summary->kernel_pct[ACTIVITY_SYSTEM];
    double saved_pct = group->pct + (fills_new_memory ? fmax(kernel_pct, faults_pct) : faults_pct);
    draft_set_partly_needless(draft, code_gain_pct(summary, saved_pct, INFINITY));
    if (fills_new_memory && faults_pct >= LEAST_SHARE_OF_KERNEL * kernel_pct)
        draft->replaces = "bandwidth-bound system-bound";
    else if (group->pct >= summary->code.loops.pct / 2)
        draft->replaces = "bandwidth-bound";
    g_string_printf(draft->evidence, "%.0f%% of the CPU time goes to copying memory, mostly in %s.",
                    group->pct + faults_pct,
                    phrase_work_in_phase(summary, group->hottest->group).text);
    if (fills_new_memory)
        g_string_append_printf(draft->evidence,
                               " The copies go into newly allocated memory, and the run spends "
                               "%.0f%% of its time in the kernel.",
                               kernel_pct);
    g_string_assign(draft->remedy, "Work on arrays in place or swap their roles, and give an array "
                                   "its full size at once instead of appending to it.");
    return draft->gain_pct >= LEAST_GAIN_PCT;
}

const struct advice_rule code_rules[] = {
    {"unoptimised-build", advise_unoptimised_build, true},
    {"scalar-hot-loop", advise_scalar_hot_loop, true},
    {"untuned-library", advise_untuned_blas, true},
    {"narrow-vectors", advise_narrow_vectors, true},
    {"narrow-vectors", advise_narrow_library, true},
    {"copying", advise_copying, true},
    {0},
};
