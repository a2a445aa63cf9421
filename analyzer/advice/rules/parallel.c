/* Advice on time lost in MPI and OpenMP. */
#include "analyzer/advice/code_advice.h"
#include "analyzer/advice/phase_phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"
#include "common/libraries.h"
#include "common/patterns.h"

#include <math.h>

#define MOST_UNDISTURBED_BALANCE_PCT 93.0
#define LEAST_PROVEN_PCT 1.0
#define LEAST_RUNTIME_LOSS_PCT 25.0
#define LEAST_POSSIBLE_MPI_LOSS_PCT 40.0
#define LEAST_CULPRIT_SHARE 0.2 /* of the extra time of a slow rank or thread */
#define LEAST_ALONE_SHARE 0.9
#define LEAST_OUTPUT_SHARE 0.25 /* of a phase, in I/O, for it to be taken for output */
#define LEAST_SOCKET_PCT 10.0
#define SOCKET_CALLS "readv writev *recv *recvfrom *recvmsg *send *sendto *sendmsg"

/* Of `count` equal times, the largest measurement exceeds the mean through sampling noise alone.
 * Returns a bound on that excess. */
static double noise_ns(const struct summary *summary, const struct loads *loads, double time_ns,
                       uint32_t count)
{
    double period_ns = NS_PER_SECOND / MAX(summary->selection->experiment->run.rate_hz, 1);
    double share = MIN(time_ns / loads->runtime_ns, 1);
    return (sqrt(2 * log(count)) + 1) * sqrt(time_ns * period_ns * (1 - share)) + 2 * period_ns;
}

/* An imbalance is reported only if it is large, exceeds sampling noise, does not lie wholly in time
 * of unknown cause, and remains when waits for a CPU are taken out. */
static bool is_imbalanced(const struct summary *summary, enum factor factor, double mean_ns,
                          uint32_t count)
{
    const struct efficiency *efficiency = &summary->efficiency;
    const struct loads *loads = &efficiency->loads[ESTIMATE_AS_WAIT];
    double chance_pct = percent(noise_ns(summary, loads, mean_ns, count), loads->runtime_ns);
    return efficiency_has_factor(efficiency, factor) &&
           loads_loss_pct(loads, factor) >= MAX(LEAST_GAIN_PCT, chance_pct) &&
           efficiency_loss(efficiency, factor).low >= LEAST_PROVEN_PCT &&
           loads_factor_pct(&efficiency->loads[ESTIMATE_UNDISTURBED], factor) <=
               MOST_UNDISTURBED_BALANCE_PCT;
}

/* Where a slow rank or thread spends its extra time. */
struct culprit {
    struct phrase name; /* empty if the extra time is spread over much code, or is time asleep */
    bool is_alone;      /* the others hardly run it */
};

static struct culprit blame_function(const struct summary *summary, const struct excess *excess,
                                     double difference_ns)
{
    if (excess->time_s <= LEAST_CULPRIT_SHARE * seconds(difference_ns) ||
        function_is_stand_in(summary->selection->experiment, excess->function))
        return (struct culprit){0};
    return (struct culprit){phrase_work_in_phase(summary, excess->function), excess->is_alone};
}

static double mean_work_pct(const struct phase *phase)
{
    return phase->inclusive_pct - phase->activity_pct[ACTIVITY_MPI];
}

static bool is_run_alone(const struct summary *summary, const struct phase *phase)
{
    return phase->slowest_rank_pct >=
           LEAST_ALONE_SHARE * mean_work_pct(phase) * summary->efficiency.ranks;
}

/* A large phase that only the slowest rank runs, as output often is, and that the others do not
 * make up for; or NULL. Sharing it would save only a part of it, but doing without it saves all. */
static const struct phase *find_lone_phase(const struct summary *summary)
{
    const struct efficiency *efficiency = &summary->efficiency;
    if (!efficiency_has_factor(efficiency, FACTOR_RANK_BALANCE) || efficiency->launches > 1 ||
        !efficiency->uses_mpi)
        return NULL;
    double loss_pct = loads_loss_pct(&efficiency->loads[ESTIMATE_UNDISTURBED], FACTOR_RANK_BALANCE);
    const GArray *phases = phases_of(summary);
    for (guint i = 0; phases && i < phases->len; i++) {
        const struct phase *phase = ROW(phases, phase, i);
        if (phase->slowest_rank_pct >= LEAST_GAIN_PCT && is_run_alone(summary, phase) &&
            loss_pct >= (phase->slowest_rank_pct - mean_work_pct(phase)) / 2)
            return phase;
    }
    return NULL;
}

static struct culprit blame_phase(const struct summary *summary, double difference_pct)
{
    const GArray *phases = phases_of(summary);
    struct culprit culprit = {0};
    double most_pct = LEAST_CULPRIT_SHARE * difference_pct;
    for (guint i = 0; phases && i < phases->len; i++) {
        const struct phase *phase = ROW(phases, phase, i);
        double mean_pct = mean_work_pct(phase);
        if (phase->slowest_rank_pct - mean_pct <= most_pct)
            continue;
        most_pct = phase->slowest_rank_pct - mean_pct;
        culprit.name = phrase_format("the phase %s", phrase_phase_name(summary, phase).text);
        culprit.is_alone = is_run_alone(summary, phase);
    }
    return culprit;
}

static void describe_culprit(GString *evidence, const struct culprit *culprit)
{
    if (*culprit->name.text)
        g_string_append_printf(evidence, " Its largest excess is in %s%s.", culprit->name.text,
                               culprit->is_alone ? ", which the others hardly run" : "");
}

static bool advise_rank_imbalance(const struct summary *summary, struct advice_draft *draft)
{
    const struct efficiency *efficiency = &summary->efficiency;
    const struct loads *loads = &efficiency->loads[ESTIMATE_AS_WAIT];
    bool is_large = is_imbalanced(summary, FACTOR_RANK_BALANCE, loads->mean_ns, efficiency->ranks);
    const struct phase *lone = find_lone_phase(summary);
    if (!is_large && !lone)
        return false;
    draft_set_loss(draft, efficiency_loss(efficiency, FACTOR_RANK_BALANCE).high);
    if (lone && (!is_large ||
                 lone->activity_pct[ACTIVITY_IO] >= LEAST_OUTPUT_SHARE * mean_work_pct(lone))) {
        /* Output need not be shared: it can be left out. The rank's time of unknown cause may
         * belong to that phase too. */
        const struct activity *slowest =
            ROW(summary->activities, activity, efficiency->slowest.scope.first);
        draft->gain_pct =
            fmax(draft->gain_pct,
                 lone->slowest_rank_pct + percent(slowest->unplaced_ns, slowest->elapsed_ns));
    }
    g_string_printf(draft->evidence,
                    "The slowest is %s: it works for %s outside MPI and the average rank for %s, "
                    "so the others %s.",
                    phrase_rank(summary, &efficiency->slowest).text,
                    phrase_seconds(seconds(loads->slowest_ns)).text,
                    phrase_seconds(seconds(loads->mean_ns)).text,
                    efficiency->uses_mpi ? "wait for it" : "finish early");
    const struct loads *work = &efficiency->loads[ESTIMATE_UNDISTURBED];
    double difference_ns = work->slowest_ns - work->mean_ns;
    struct culprit culprit = blame_function(summary, &summary->rank_excess, difference_ns);
    if (!is_large) {
        culprit = (struct culprit){
            phrase_format("the phase %s", phrase_phase_name(summary, lone).text), true};
    } else if (!*culprit.name.text && efficiency->launches == 1) {
        culprit = blame_phase(summary, percent(difference_ns, work->runtime_ns));
    }
    describe_culprit(draft->evidence, &culprit);
    g_string_printf(draft->remedy,
                    "Share the work more evenly among the ranks, with the program's own load "
                    "balancing if it has any.%s `report -df -dp --ranks=%u,%u` "
                    "sets the slowest beside the fastest.",
                    culprit.is_alone ? " If it is one rank's task, as output often is, doing it "
                                       "less often may save the most."
                                     : "",
                    efficiency->slowest.rank, efficiency->fastest.rank);
    return true;
}

static bool advise_thread_imbalance(const struct summary *summary, struct advice_draft *draft)
{
    const struct efficiency *efficiency = &summary->efficiency;
    const struct loads *loads = &efficiency->loads[ESTIMATE_AS_WAIT];
    const struct rank_load *rank = &efficiency->most_uneven;
    if (!is_imbalanced(summary, FACTOR_THREAD_BALANCE, loads->mean_thread_ns, rank->concurrency))
        return false;
    const struct selection *selection = summary->selection;
    uint32_t thread = ROW(selection->threads, selected_thread, rank->busiest_thread)->thread;
    bool is_main = rank->busiest_thread == rank->scope.first;
    draft_set_loss(draft, efficiency_loss(efficiency, FACTOR_THREAD_BALANCE).high);
    g_string_printf(draft->evidence,
                    "In %s, thread %u%s works for %s and the average of the %u threads for %s.",
                    phrase_rank(summary, rank).text,
                    ROW(selection->experiment->threads, thread, thread)->tid,
                    is_main ? " (the main one)" : "",
                    phrase_seconds(seconds(rank->loads->busiest_thread_ns)).text, rank->concurrency,
                    phrase_seconds(seconds(rank->loads->mean_thread_ns)).text);
    const struct loads *work = &rank->loads[ESTIMATE_UNDISTURBED];
    struct culprit culprit = blame_function(summary, &summary->thread_excess,
                                            work->busiest_thread_ns - work->mean_thread_ns);
    describe_culprit(draft->evidence, &culprit);
    const char *in_source =
        is_main && culprit.is_alone
            ? "Run the serial code in parallel, or use more ranks with fewer threads"
        : efficiency->uses_openmp
            ? "Try schedule(dynamic) or smaller chunks, and shorten serial sections"
            : "Share the work more evenly among the threads";
    g_string_printf(draft->remedy, "%s; `report -df -dt --ranks=%u` shows each thread.",
                    code_thread_remedy(summary, in_source), rank->rank);
    return true;
}

static const struct mpi_call *longest_call(const struct summary *summary)
{
    for (unsigned i = 0; i < summary->mpi_calls->len; i++) {
        const struct mpi_call *call = ROW(summary->mpi_calls, mpi_call, i);
        if (!call->is_startup && g_str_has_prefix(call->name, "MPI_"))
            return call;
    }
    return NULL;
}

/* The share of the CPU time in which MPI reads and writes sockets. */
static double socket_pct(const struct summary *summary)
{
    const struct table *functions = ranking_table(summary->functions);
    double pct = 0;
    for (guint i = 0; i < functions->rows->len; i++) {
        const struct ranking_row *row = table_row(functions, i);
        if (row->time_s > 0 && library_kind(row->module) == LIBRARY_C &&
            patterns_match(SOCKET_CALLS, row->name))
            pct += row->coverage_pct * (1 - summary->work[row->group].share);
    }
    return pct;
}

static void suggest_other_transport(const struct summary *summary, struct advice_draft *draft)
{
    double pct = socket_pct(summary);
    if (pct < LEAST_SOCKET_PCT)
        return;
    g_string_append_printf(draft->evidence,
                           " The messages go over TCP: MPI reads and writes sockets for %.0f%% of "
                           "the CPU time.",
                           pct);
    g_string_printf(draft->remedy,
                    "%s is faster: look for a setting that forces TCP (OMPI_MCA_btl, UCX_TLS, "
                    "FI_PROVIDER, I_MPI_FABRICS), or use your site's MPI. ",
                    summary->selection->experiment->nodes->len == 1
                        ? "Within one node, shared memory"
                        : "If the cluster has a network such as InfiniBand, that");
}

static bool advise_mpi_bound(const struct summary *summary, struct advice_draft *draft)
{
    const struct efficiency *efficiency = &summary->efficiency;
    struct pct_range loss = efficiency_loss(efficiency, FACTOR_COMMUNICATION);
    const double *pct = summary->activity_pct;
    /* Over TCP, MPI waits mostly in the kernel, where samples cannot tell who called. A small
     * proven loss together with much system time is therefore enough. */
    bool is_likely =
        efficiency_without_preemption(efficiency, loss.high) >= LEAST_POSSIBLE_MPI_LOSS_PCT &&
        loss.low >= LEAST_GAIN_PCT / 2 &&
        pct[ACTIVITY_MPI] + pct[ACTIVITY_SYSTEM] >= LEAST_POSSIBLE_MPI_LOSS_PCT;
    if (!efficiency_has_factor(efficiency, FACTOR_COMMUNICATION) ||
        (efficiency_without_preemption(efficiency, loss.low) < LEAST_RUNTIME_LOSS_PCT &&
         !is_likely))
        return false;
    draft_set_partly_needless(draft, loss.high);
    g_string_printf(draft->evidence, "Even the busiest rank spends %s of the run in MPI",
                    phrase_range(loss).text);
    const struct mpi_call *longest = longest_call(summary);
    g_autofree char *call_filter =
        g_strconcat(longest ? " --functions=" : "", longest ? longest->name : "", NULL);
    struct phrase calls = phrase_mpi_calls(summary, false);
    g_string_append_printf(draft->evidence, *calls.text ? " (of all threads' time: %s)." : ".%s",
                           calls.text);
    if (loss.high - loss.low >= LEAST_GAIN_PCT)
        g_string_append(draft->evidence,
                        " The upper figure holds if the time of unknown cause is MPI's.");
    suggest_other_transport(summary, draft);
    g_string_append_printf(
        draft->remedy,
        "%s; ranks that are slow in turn look the same. `report -cc%s` shows who calls.",
        code_has_own_calls(summary)
            ? "Send fewer and larger messages, overlap them with computation, or give each rank "
              "more work"
            : "The program is installed software, so look for its settings of how often the ranks "
              "exchange data or sum it up, or give each rank more work",
        call_filter);
    return true;
}

static bool advise_openmp_overhead(const struct summary *summary, struct advice_draft *draft)
{
    const struct efficiency *efficiency = &summary->efficiency;
    struct pct_range loss = efficiency_loss(efficiency, FACTOR_THREAD_SYNCHRONISATION);
    if (!efficiency_has_factor(efficiency, FACTOR_THREAD_SYNCHRONISATION) ||
        summary->activity_pct[ACTIVITY_OPENMP] < LEAST_RUNTIME_LOSS_PCT ||
        efficiency_without_preemption(efficiency, loss.low) < LEAST_RUNTIME_LOSS_PCT)
        return false;
    draft_set_partly_needless(draft, loss.high);
    g_string_printf(draft->evidence,
                    "Even a rank's busiest thread spends %s of the run in the OpenMP runtime.",
                    phrase_range(loss).text);
    g_string_printf(
        draft->remedy,
        "%s; threads that are slow in turn look the same. `report -cc` shows who calls.",
        code_thread_remedy(
            summary,
            "Make parallel regions fewer and larger, and avoid barriers and critical sections"));
    return true;
}

const struct advice_rule parallel_rules[] = {
    {"rank-imbalance", advise_rank_imbalance, true},
    {"thread-imbalance", advise_thread_imbalance, true},
    {"mpi-bound", advise_mpi_bound, true},
    {"openmp-overhead", advise_openmp_overhead, true},
    {0},
};
