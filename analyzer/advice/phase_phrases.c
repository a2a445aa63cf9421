#include "analyzer/advice/phase_phrases.h"

#include "analyzer/query/figures.h"
#include "analyzer/text/escape.h"
#include "analyzer/text/shorten.h"
#include "analyzer/text/shorten_apart.h"

#include <string.h>

#define LEAST_NAMED_PCT 5.0
#define LEAST_TYPICAL_PCT 50.0
#define LEAST_EXPENSE_SHARE 0.3

enum {
    MOST_PHASES_NAMED = 3
};

static const struct {
    enum activity_kind kind;
    const char *words;
} expenses[EXPENSE_COUNT] = {
    [EXPENSE_CONVERTING] = {ACTIVITY_IO, "formatting, parsing or compressing"},
    [EXPENSE_OPENING] = {ACTIVITY_IO, "opening, closing or looking up files"},
    [EXPENSE_SYNCING] = {ACTIVITY_IO, "waiting for fsync"},
    [EXPENSE_TRANSFERRING] = {ACTIVITY_IO, "reading or writing"},
    [EXPENSE_NEW_MEMORY] = {ACTIVITY_SYSTEM, "getting and freeing memory"},
    [EXPENSE_SYSTEM_CALLS] = {ACTIVITY_SYSTEM, "making system calls"},
};

static void name_destroy(void *name)
{
    g_string_free(name, true);
}

/* The names of all phases are shortened together, so that overloads stay different. */
struct phrase phrase_phase_name(const struct summary *summary, const struct phase *phase)
{
    const GArray *phases = phases_of(summary);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(name_destroy);
    guint own = 0;
    for (guint i = 0; i < phases->len; i++) {
        g_ptr_array_add(names, g_string_new(""));
        escape_plain(names->pdata[i], ROW(phases, phase, i)->function);
        own = ROW(phases, phase, i)->function == phase->function ? i : own;
    }
    shorten_apart(names, PHRASE_NAME_WIDTH, shorten_symbol);
    return phrase_format("%s%s%s", phase->is_unnamed ? "unnamed code in " : "",
                         ((GString *)names->pdata[own])->str, phase->is_own_time ? " itself" : "");
}

struct phrase phrase_work_in_phase(const struct summary *summary, uint32_t function)
{
    struct phrase work = phrase_work(summary, function);
    const GArray *phases = phases_of(summary);
    const struct phase *found = NULL;
    for (guint i = 0; phases && i < phases->len; i++) {
        if (ROW(phases, phase, i)->hottest != function)
            continue;
        if (found)
            return work;
        found = ROW(phases, phase, i);
    }
    return !found || strstr(work.text, phrase_function(found->function).text)
               ? work
               : phrase_format("%s, in the phase %s", work.text,
                               phrase_phase_name(summary, found).text);
}

struct phrase phrase_phase(const struct summary *summary, const struct phase *phase)
{
    static const char *const activities[ACTIVITY_COUNT] = {
        [ACTIVITY_MPI] = "in MPI",       [ACTIVITY_OPENMP] = "in OpenMP", [ACTIVITY_IO] = "in I/O",
        [ACTIVITY_SYSTEM] = "in System", [ACTIVITY_BLOCKED] = "asleep",
    };
    struct phrase name = phrase_phase_name(summary, phase);
    if (g_str_has_prefix(phase->function, "MPI_"))
        return name;
    for (enum activity_kind kind = 0; kind < ACTIVITY_COUNT; kind++) {
        double pct = percent(phase->activity_pct[kind], phase->inclusive_pct);
        if (activities[kind] && pct >= LEAST_TYPICAL_PCT)
            return phrase_format("%s (%.0f%% of it %s)", name.text, pct, activities[kind]);
    }
    const struct experiment *experiment = summary->selection->experiment;
    const struct function *function = ROW(experiment->functions, function, phase->hottest);
    const char *hottest = experiment_text(experiment, function->name);
    double pct = percent(phase->hottest_pct, phase->inclusive_pct);
    /* An OpenMP region's name begins with that of its function, and would only repeat it. */
    if (pct < LEAST_TYPICAL_PCT || function->kind != FUNCTION_NAMED ||
        function->category == CATEGORY_PTHREAD || g_str_equal(hottest, phase->function) ||
        function_is_stand_in(experiment, phase->hottest) || strstr(hottest, "(OpenMP region"))
        return name;
    return phrase_format("%s (%.0f%% of it in %s)", name.text, pct, phrase_function(hottest).text);
}

static int by_activity(const void *first, const void *second, void *data)
{
    enum activity_kind kind = *(enum activity_kind *)data;
    return larger_first(((const struct phase *)first)->activity_pct[kind],
                        ((const struct phase *)second)->activity_pct[kind]);
}

static void append_expenses(GString *evidence, const struct phase *phase, enum activity_kind kind,
                            bool is_named[EXPENSE_COUNT])
{
    const char *joint = " ";
    for (enum expense expense = 0; expense < EXPENSE_COUNT; expense++) {
        if (expenses[expense].kind != kind ||
            phase->expense_pct[expense] < LEAST_EXPENSE_SHARE * phase->activity_pct[kind])
            continue;
        g_string_append_printf(evidence, "%s%s", joint, expenses[expense].words);
        is_named[expense] = true;
        joint = ", and ";
    }
}

void describe_phases_in(GString *evidence, const struct summary *summary, enum activity_kind kind,
                        bool is_named[EXPENSE_COUNT])
{
    if (!phases_of(summary))
        return;
    g_autoptr(GArray) phases = g_array_copy((GArray *)phases_of(summary));
    g_array_sort_with_data(phases, by_activity, &kind);
    unsigned named = 0;
    for (; named < MIN(phases->len, MOST_PHASES_NAMED); named++) {
        const struct phase *phase = ROW(phases, phase, named);
        if (phase->activity_pct[kind] < LEAST_NAMED_PCT)
            break;
        g_string_append_printf(evidence, "%s%s spends %.0f%%%s", named ? "; " : " The phase ",
                               phrase_phase_name(summary, phase).text, phase->activity_pct[kind],
                               named ? "" : " of the run");
        append_expenses(evidence, phase, kind, is_named);
        g_string_append(evidence, kind == ACTIVITY_BLOCKED ? " asleep" : "");
    }
    g_string_append(evidence, named ? "." : "");
}
