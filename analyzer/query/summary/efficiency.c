#include "analyzer/query/summary/efficiency.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/sampled_ranks.h"
#include "analyzer/query/summary/concurrency.h"

/* If a rank's child processes use more than this share of the CPU time, the rank's own threads do
 * not show how efficient the run is. */
#define MOST_FOREIGN_SHARE 0.25

static const struct {
    const char *loss_name, *key;
} factors[FACTOR_COUNT] = {
    [FACTOR_PARALLEL] = {"any cause", "parallel_pct"},
    [FACTOR_RANK_BALANCE] = {"rank imbalance", "rank_balance_pct"},
    [FACTOR_COMMUNICATION] = {"communication", "communication_pct"},
    [FACTOR_THREAD_BALANCE] = {"thread imbalance", "thread_balance_pct"},
    [FACTOR_THREAD_SYNCHRONISATION] = {"barriers and locks", "thread_synchronisation_pct"},
};

const char *factor_loss_name(enum factor factor)
{
    return factors[factor].loss_name;
}

const char *factor_key(enum factor factor)
{
    return factors[factor].key;
}

double loads_factor_pct(const struct loads *loads, enum factor factor)
{
    switch (factor) {
    case FACTOR_RANK_BALANCE:
        return percent(loads->mean_ns, loads->slowest_ns);
    case FACTOR_COMMUNICATION:
        return percent(loads->slowest_ns, loads->runtime_ns);
    case FACTOR_THREAD_BALANCE:
        return percent(loads->mean_thread_ns, loads->busiest_thread_ns);
    case FACTOR_THREAD_SYNCHRONISATION:
        return percent(loads->busiest_thread_ns, loads->mean_ns);
    default:
        return percent(loads->mean_thread_ns, loads->runtime_ns);
    }
}

double loads_loss_pct(const struct loads *loads, enum factor factor)
{
    const double lost_ns[FACTOR_COUNT] = {
        [FACTOR_PARALLEL] = loads->runtime_ns - loads->mean_thread_ns,
        [FACTOR_COMMUNICATION] = loads->runtime_ns - loads->slowest_ns,
        [FACTOR_RANK_BALANCE] = loads->slowest_ns - loads->mean_ns,
        [FACTOR_THREAD_SYNCHRONISATION] = loads->mean_ns - loads->busiest_thread_ns,
        [FACTOR_THREAD_BALANCE] = loads->busiest_thread_ns - loads->mean_thread_ns,
    };
    return percent(lost_ns[factor], loads->runtime_ns);
}

struct pct_range efficiency_factor(const struct efficiency *efficiency, enum factor factor)
{
    double first = loads_factor_pct(&efficiency->loads[ESTIMATE_AS_WAIT], factor);
    double second = loads_factor_pct(&efficiency->loads[ESTIMATE_AS_WORK], factor);
    return (struct pct_range){MIN(first, second), MAX(first, second)};
}

struct pct_range efficiency_loss(const struct efficiency *efficiency, enum factor factor)
{
    double first = loads_loss_pct(&efficiency->loads[ESTIMATE_AS_WAIT], factor);
    double second = loads_loss_pct(&efficiency->loads[ESTIMATE_AS_WORK], factor);
    return (struct pct_range){MIN(first, second), MAX(first, second)};
}

bool efficiency_has_factor(const struct efficiency *efficiency, enum factor factor)
{
    if (!efficiency->is_known)
        return false;
    if (factor == FACTOR_RANK_BALANCE)
        return efficiency->ranks > 1;
    if (factor == FACTOR_COMMUNICATION)
        return efficiency->uses_mpi;
    return factor == FACTOR_PARALLEL || efficiency->has_threads;
}

static void choose_launch(struct efficiency *efficiency, const struct selection *selection,
                          double *foreign_share)
{
    struct launch_time {
        double ranks_ns, others_ns;
    };
    g_autoptr(GArray) launches = g_array_new(false, true, sizeof(struct launch_time));
    g_array_set_size(launches, 1);
    for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_PROCESS, &scope);) {
        const struct process *process = scope_process(selection, &scope, 0);
        if (process->rank == NO_RANK || process->launch > selection->experiment->processes->len)
            continue;
        g_array_set_size(launches, MAX(launches->len, process->launch + 1));
        struct launch_time *time = ROW(launches, launch_time, process->launch);
        *(process->is_rank ? &time->ranks_ns : &time->others_ns) += scope.cpu_ns;
    }
    for (uint32_t i = 0; i < launches->len; i++) {
        efficiency->launches += ROW(launches, launch_time, i)->ranks_ns > 0;
        if (ROW(launches, launch_time, i)->ranks_ns >
            ROW(launches, launch_time, efficiency->launch)->ranks_ns)
            efficiency->launch = i;
    }
    const struct launch_time *chosen = ROW(launches, launch_time, efficiency->launch);
    *foreign_share = chosen->others_ns / MAX(chosen->ranks_ns + chosen->others_ns, 1);
}

static double useful_ns(const struct activity *activity, enum estimate estimate)
{
    if (estimate == ESTIMATE_UNDISTURBED)
        return activity->work_ns;
    return activity->useful_ns + (estimate == ESTIMATE_AS_WORK ? activity->doubtful_ns : 0);
}

static struct loads weigh_threads(const struct activity *threads, uint32_t count,
                                  uint32_t concurrency, double main_thread_ns,
                                  enum estimate estimate)
{
    struct loads loads = {.runtime_ns = main_thread_ns};
    double mpi_ns = 0;
    for (const struct activity *thread = threads; thread < threads + count; thread++) {
        if (!activity_needs_cpu(thread))
            continue;
        loads.mean_thread_ns += useful_ns(thread, estimate) / concurrency;
        loads.busiest_thread_ns = MAX(loads.busiest_thread_ns, useful_ns(thread, estimate));
        loads.runtime_ns = MAX(loads.runtime_ns, thread->elapsed_ns);
        mpi_ns = MAX(mpi_ns, thread->time_ns[ACTIVITY_MPI] +
                                 (estimate == ESTIMATE_AS_WORK ? 0 : thread->doubtful_mpi_ns));
    }
    loads.mean_thread_ns = MIN(loads.mean_thread_ns, loads.runtime_ns);
    /* A rank with all of its samples in MPI has done some work too, and the factors divide by it.
     */
    if (mpi_ns > 0)
        loads.mean_thread_ns = MAX(loads.mean_thread_ns, 1);
    loads.busiest_thread_ns = MAX(loads.busiest_thread_ns, loads.mean_thread_ns);
    loads.mean_ns = loads.busiest_thread_ns;
    if (estimate != ESTIMATE_UNDISTURBED)
        loads.mean_ns = MAX(loads.mean_ns, loads.runtime_ns - mpi_ns);
    if (concurrency == 1)
        loads.mean_thread_ns = loads.busiest_thread_ns = loads.mean_ns;
    loads.slowest_ns = loads.mean_ns;
    return loads;
}

struct rank_load efficiency_rank_load(const struct selection *selection, const GArray *activities,
                                      const struct scope *scope)
{
    const struct process *process = scope_process(selection, scope, 0);
    const struct activity *threads = ROW(activities, activity, scope->first);
    struct rank_load rank = {
        .scope = *scope,
        .rank = process->rank,
        .node = process->node,
        .concurrency = concurrency_of_process(selection, scope, activities),
    };
    for (enum estimate estimate = 0; estimate < ESTIMATE_COUNT; estimate++)
        rank.loads[estimate] =
            weigh_threads(threads, scope->count, rank.concurrency,
                          scope_thread(selection, scope, 0)->elapsed_ns, estimate);
    double most_ns = -1;
    for (uint32_t i = 0; i < scope->count; i++) {
        if (activity_needs_cpu(&threads[i]) && threads[i].useful_ns > most_ns) {
            most_ns = threads[i].useful_ns;
            rank.busiest_thread = scope->first + i;
        }
    }
    return rank;
}

static void add_loads(struct loads *sum, const struct loads *part, double scale, uint32_t ranks)
{
    sum->runtime_ns = MAX(sum->runtime_ns, scale * part->runtime_ns);
    sum->slowest_ns = MAX(sum->slowest_ns, scale * part->slowest_ns);
    sum->mean_ns += scale * part->mean_ns / ranks;
    sum->busiest_thread_ns += scale * part->busiest_thread_ns / ranks;
    sum->mean_thread_ns += scale * part->mean_thread_ns / ranks;
}

/* Scales up the times of each rank whose data is cut short, as if it had gone on in the same way
 * for as long as the longest rank. */
static void extend_cut_short(GArray *ranks, const struct selection *selection)
{
    double longest_ns = 0;
    for (unsigned i = 0; i < ranks->len; i++)
        longest_ns = MAX(longest_ns, ROW(ranks, rank_load, i)->loads->runtime_ns);
    for (unsigned i = 0; i < ranks->len; i++) {
        struct rank_load *rank = ROW(ranks, rank_load, i);
        if (!scope_process(selection, &rank->scope, 0)->is_cut_short)
            continue;
        for (enum estimate estimate = 0; estimate < ESTIMATE_COUNT; estimate++) {
            struct loads known = rank->loads[estimate];
            rank->loads[estimate] = (struct loads){0};
            add_loads(&rank->loads[estimate], &known, longest_ns / MAX(known.runtime_ns, 1), 1);
        }
    }
}

static double unevenness_ns(const struct rank_load *rank)
{
    return rank->loads->busiest_thread_ns - rank->loads->mean_thread_ns;
}

static void add_rank(struct efficiency *efficiency, const struct rank_load *rank,
                     const GArray *activities)
{
    for (enum estimate estimate = 0; estimate < ESTIMATE_COUNT; estimate++)
        add_loads(&efficiency->loads[estimate], &rank->loads[estimate], 1, efficiency->ranks);
    if (rank->loads->mean_ns > efficiency->slowest.loads->mean_ns)
        efficiency->slowest = *rank;
    if (rank->loads->mean_ns < efficiency->fastest.loads->mean_ns)
        efficiency->fastest = *rank;
    if (unevenness_ns(rank) > unevenness_ns(&efficiency->most_uneven))
        efficiency->most_uneven = *rank;
    efficiency->threads += rank->concurrency;
    efficiency->has_threads |= rank->concurrency > 1;
    for (uint32_t i = 0; i < rank->scope.count; i++) {
        const struct activity *thread = ROW(activities, activity, rank->scope.first + i);
        if (!activity_needs_cpu(thread))
            continue;
        efficiency->uses_mpi |= thread->time_ns[ACTIVITY_MPI] > 0;
        efficiency->uses_openmp |= thread->time_ns[ACTIVITY_OPENMP] > 0;
        efficiency->most_preempted_share =
            MAX(efficiency->most_preempted_share,
                thread->preempted_ns / MAX(rank->loads->runtime_ns, 1));
    }
}

static void find_slowest_node(struct efficiency *efficiency, const GArray *ranks)
{
    for (unsigned first = 0, end = 0; first < ranks->len; first = end) {
        uint32_t node = ROW(ranks, rank_load, first)->node;
        double sum_ns = 0;
        for (; end < ranks->len && ROW(ranks, rank_load, end)->node == node; end++)
            sum_ns += ROW(ranks, rank_load, end)->loads->mean_ns;
        if (efficiency->nodes++ == 0 || sum_ns / (end - first) > efficiency->slowest_node_ns) {
            efficiency->slowest_node = node;
            efficiency->slowest_node_ns = sum_ns / (end - first);
        }
    }
}

/* Whether the launch had a single rank, rather than one that a filter or ranks= chose. */
static bool has_one_rank(const struct experiment *experiment, uint32_t launch)
{
    uint32_t ranks = 0;
    for (unsigned i = 0; i < experiment->processes->len; i++) {
        const struct process *process = ROW(experiment->processes, process, i);
        ranks += process->is_rank && process->launch == launch;
    }
    return ranks == 1 && ranks_are_all_known(experiment);
}

struct efficiency efficiency_compute(const struct selection *selection, const GArray *activities,
                                     double startup_ns)
{
    struct efficiency efficiency = {0};
    double foreign_share;
    choose_launch(&efficiency, selection, &foreign_share);
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(struct rank_load));
    uint32_t all_ranks = 0;
    for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_PROCESS, &scope);) {
        const struct process *process = scope_process(selection, &scope, 0);
        all_ranks += process->is_rank != 0;
        if (process->is_rank && process->launch == efficiency.launch) {
            struct rank_load rank = efficiency_rank_load(selection, activities, &scope);
            g_array_append_val(ranks, rank);
        }
    }
    if (ranks->len == 0)
        return efficiency;

    extend_cut_short(ranks, selection);
    efficiency.ranks = ranks->len;
    efficiency.startup_ns = startup_ns / all_ranks;
    efficiency.slowest = efficiency.fastest = efficiency.most_uneven = *ROW(ranks, rank_load, 0);
    for (unsigned i = 0; i < ranks->len; i++)
        add_rank(&efficiency, ROW(ranks, rank_load, i), activities);
    find_slowest_node(&efficiency, ranks);
    /* A single rank has nobody to communicate with, so its time in MPI is left out like start-up.
     */
    bool is_alone = efficiency.uses_mpi && has_one_rank(selection->experiment, efficiency.launch);
    efficiency.uses_mpi &= !is_alone;
    for (struct loads *loads = efficiency.loads; loads < efficiency.loads + ESTIMATE_COUNT; loads++)
        loads->runtime_ns = is_alone
                                ? loads->slowest_ns
                                : MAX(loads->slowest_ns, loads->runtime_ns - efficiency.startup_ns);
    efficiency.is_known = (efficiency.threads > 1 || efficiency.uses_mpi) &&
                          efficiency.loads->mean_thread_ns > 0 &&
                          (efficiency.uses_mpi || foreign_share <= MOST_FOREIGN_SHARE);
    return efficiency;
}

double efficiency_without_preemption(const struct efficiency *efficiency, double loss_pct)
{
    double share = efficiency->most_preempted_share;
    return share < 1 ? MAX(loss_pct - 100 * share, 0) / (1 - share) : 0;
}
