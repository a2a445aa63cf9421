/* Advice on ranks that wait for each other. */
#include "analyzer/advice/code_advice.h"
#include "analyzer/advice/phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/waiting/causes.h"
#include "analyzer/query/waiting/stacks.h"
#include "analyzer/query/waiting/stall.h"

#include <math.h>
#include <string.h>

#define LEAST_LATE_PCT 5.0
#define MOST_PREEMPTED_SHARE 0.25

enum {
    MOST_GROUPS_NAMED = 3
};

static void name_site_and_cause(GString *evidence, const struct summary *summary,
                                const struct lateness *lateness)
{
    const struct selection *selection = summary->selection;
    unsigned latest = 0;
    for (unsigned i = 0; i < lateness->places.sites->len; i++)
        latest = lateness->sites[i].late_ns > lateness->sites[latest].late_ns ? i : latest;
    const struct mpi_site *site = ROW(lateness->places.sites, mpi_site, latest);
    struct table *causes = causes_table(LEVEL_CLUSTER);
    struct scope whole = selection_whole(selection);
    causes_fill(causes, lateness, NULL, selection, &whole);
    g_string_append_printf(
        evidence, ", mostly in %s.",
        phrase_place(site->call, source_line_text(causes, selection->experiment, site->at)).text);
    if (causes->rows->len > 0) {
        const struct cause_row *cause = table_row(causes, 0);
        g_string_append_printf(evidence, " For %s of that, the late rank runs %s.",
                               phrase_seconds(cause->mpi_wait_s).text,
                               phrase_place(cause->function, cause->source).text);
    }
    table_destroy(causes);
}

/* A rank that is slower on the whole is the subject of rank-imbalance. */
static bool judge_lateness(const struct summary *summary, const struct lateness *lateness,
                           struct advice_draft *draft)
{
    const struct efficiency *efficiency = &summary->efficiency;
    double all_ns = efficiency->ranks * efficiency->loads[ESTIMATE_AS_WAIT].runtime_ns;
    double in_turn_ns = lateness->all.late_ns - lateness->steady_ns;
    double running_ns = all_ns * (1 - efficiency->most_preempted_share);
    /* A rank that waits for a CPU is late too, but that gives it no work of its own. */
    double undisturbed_pct =
        efficiency_without_preemption(efficiency, percent(in_turn_ns, running_ns));
    if (efficiency->most_preempted_share <= MOST_PREEMPTED_SHARE)
        undisturbed_pct = MAX(undisturbed_pct, percent(lateness->exclusive_ns, running_ns));
    if (undisturbed_pct < LEAST_LATE_PCT || in_turn_ns < lateness->steady_ns / 2)
        return false;
    draft->gain_pct = MIN(percent(lateness->all.late_ns + lateness->all.unknown_ns, all_ns), 100);
    draft->worth_pct = percent(lateness->all.late_ns, all_ns);
    draft->gain_low_pct = undisturbed_pct / 2;
    if (in_turn_ns >= (lateness->all.time_ns - lateness->steady_ns) / 2)
        draft->replaces = "mpi-bound";
    g_string_printf(draft->evidence,
                    "The ranks are late in turn: together they wait %s for one that is still "
                    "outside MPI",
                    phrase_seconds(seconds(lateness->all.late_ns)).text);
    name_site_and_cause(draft->evidence, summary, lateness);
    g_string_printf(
        draft->remedy, "%s; `report --by=cause` and `--by=mpi-site` show all such waits.",
        code_has_own_calls(summary)
            ? "Share that work evenly within each step, or let the others go on meanwhile"
            : "The program is installed software, so look for its settings of load balancing, and "
              "of how the work is divided among the ranks");
    return true;
}

static bool advise_late_ranks(const struct summary *summary, struct advice_draft *draft)
{
    const struct efficiency *efficiency = &summary->efficiency;
    const struct filter *filter = &summary->selection->filter;
    if (!efficiency_has_factor(efficiency, FACTOR_COMMUNICATION) || efficiency->ranks < 2 ||
        efficiency->launches > 1 || filter->ranks.count > 0 || filter->nodes ||
        loads_loss_pct(&efficiency->loads[ESTIMATE_AS_WAIT], FACTOR_COMMUNICATION) < LEAST_LATE_PCT)
        return false;
    struct error ignored; /* the summary has read the same file */
    const struct lateness *lateness = lateness_of(summary->selection, &ignored);
    return lateness && judge_lateness(summary, lateness, draft);
}

/* Names the innermost frame, and the innermost one that has a line of the source. */
static void name_group(GString *evidence, const struct stack_group *group)
{
    const GArray *frames = group->frames;
    g_string_append_printf(evidence, " Rank%s %.60s%s: %s", plural(group->ranks->len),
                           group->rank_list, strlen(group->rank_list) > 60 ? ".." : "",
                           frames->len ? phrase_function(ROW(frames, stack_frame, 0)->function).text
                                       : "unknown");
    for (unsigned i = 1; i < frames->len; i++) {
        const struct stack_frame *frame = ROW(frames, stack_frame, i);
        if (*frame->source) {
            g_string_append_printf(evidence, " in %s",
                                   phrase_place(frame->function, frame->source).text);
            break;
        }
    }
    g_string_append_c(evidence, '.');
}

static bool advise_stalled(const struct summary *summary, struct advice_draft *draft)
{
    double stall_s = stall_seconds(summary->selection);
    struct error ignored;
    struct stacks *stacks = stall_s > 0 ? stacks_create(summary->selection, &ignored) : NULL;
    if (!stacks)
        return false;
    draft->gain_pct = NAN;
    draft->replaces = "*";
    g_string_printf(draft->evidence,
                    "The job has stopped making progress: for the last %s, every rank has waited "
                    "in one call.",
                    phrase_seconds(stall_s).text);
    for (unsigned i = 0; i < MIN(stacks->groups->len, MOST_GROUPS_NAMED); i++)
        name_group(draft->evidence, ROW(stacks->groups, stack_group, i));
    g_string_assign(draft->remedy,
                    "Look for a call that some rank skips or makes in another order; "
                    "`lprof-h5 stacks` shows where each rank is.");
    stacks_destroy(stacks);
    return true;
}

const struct advice_rule waiting_rules[] = {
    {"late-ranks", advise_late_ranks, true},
    {"stalled", advise_stalled, false},
    {0},
};
