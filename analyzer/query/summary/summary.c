#include "analyzer/query/summary/summary.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/waiting/mpi_places.h"

static int by_share(const void *first, const void *second)
{
    return larger_first(((const struct mpi_call *)first)->pct,
                        ((const struct mpi_call *)second)->pct);
}

/* Open MPI's MPI_Finalize ends in a tail call, so the call chain of its sleep does not name it.
 * Sleep in MPI outside any known call is therefore counted as start-up, not as communication. */
static void place_other_sleep(struct summary *summary)
{
    struct mpi_call *unknown = NULL;
    double asleep_s = seconds(summary->activity.mpi_sleep_ns);
    for (unsigned i = 0; i < summary->mpi_calls->len; i++) {
        struct mpi_call *call = ROW(summary->mpi_calls, mpi_call, i);
        if (call->name && !g_str_has_prefix(call->name, "MPI_"))
            unknown = call;
        else
            asleep_s -= call->blocked_s;
    }
    if (!unknown)
        return;
    /* Count only the working threads' sleep: MPI's own threads also sleep there, all run long. */
    unknown->blocked_s = MAX(asleep_s, 0);
    unknown->is_startup = unknown->blocked_s > unknown->time_s;
}

/* Sets each call's share of the elapsed time. Waits for a CPU are spread over the calls' CPU time,
 * so that the shares add up to MPI's. */
static void weigh_calls(struct summary *summary)
{
    GArray *calls = summary->mpi_calls;
    double cpu_s = 0, blocked_s = 0;
    for (unsigned i = 0; i < calls->len; i++) {
        blocked_s += ROW(calls, mpi_call, i)->blocked_s;
        cpu_s += ROW(calls, mpi_call, i)->time_s;
    }
    /* The calls also hold the sleep of threads that are not working, which MPI's share lacks. */
    double asleep_s = MIN(blocked_s, seconds(summary->activity.mpi_sleep_ns));
    double sleep_scale = blocked_s > 0 ? asleep_s / blocked_s : 0;
    double running_s = seconds(summary->activity.time_ns[ACTIVITY_MPI]) - asleep_s;
    double stretch = cpu_s > 0 ? MAX(running_s, 0) / cpu_s : 0;
    for (unsigned i = calls->len; i-- > 0;) {
        struct mpi_call *call = ROW(calls, mpi_call, i);
        call->pct = percent(call->time_s * stretch + call->blocked_s * sleep_scale,
                            seconds(summary->activity.elapsed_ns));
        if (!call->name)
            g_array_remove_index(calls, i);
    }
    g_array_sort(calls, by_share);
}

static void add_to_call(struct mpi_call *call, const char *name, const double *amounts)
{
    double blocked_ns = amounts[MEASURE_BLOCKED_NS];
    if (amounts[MEASURE_TIME_NS] + blocked_ns == 0)
        return;
    call->name = name;
    call->is_startup = mpi_call_starts_or_ends(name);
    call->time_s += seconds(amounts[MEASURE_TIME_NS]);
    call->blocked_s += seconds(blocked_ns);
}

static int find_mpi_calls(struct summary *summary, const struct scope *whole, struct error *error)
{
    if (summary->activity.time_ns[ACTIVITY_MPI] == 0)
        return 0;
    struct grouping *calls = grouping_create(summary->selection, GROUP_BY_MPI_CALL);
    struct costs *costs = costs_create(summary->selection);
    int result = costs_gather(costs, whole, error);
    g_array_set_size(summary->mpi_calls, calls->groups->len);
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t call = calls->owners[context];
        if (call != NO_ROW)
            add_to_call(ROW(summary->mpi_calls, mpi_call, call),
                        ROW(calls->groups, group, call)->name, costs_own(costs, context));
    }
    place_other_sleep(summary);
    weigh_calls(summary);
    costs_destroy(costs);
    grouping_destroy(calls);
    return result;
}

static double startup_ns(const struct summary *summary)
{
    double pct = 0;
    for (unsigned i = 0; i < summary->mpi_calls->len; i++)
        if (ROW(summary->mpi_calls, mpi_call, i)->is_startup)
            pct += ROW(summary->mpi_calls, mpi_call, i)->pct;
    return summary->activity.elapsed_ns * pct / 100;
}

static int judge_threads(struct summary *summary, const struct scope *whole, struct error *error)
{
    const GArray *activities = summary->activities = activity_by_thread(summary->selection);
    const struct activity *total = &summary->activity;
    summary->activity = activity_total(activities, &summary->cpus_needed);
    const double open_ns[ACTIVITY_COUNT] = {
        [ACTIVITY_MPI] = total->doubtful_mpi_ns, [ACTIVITY_IO] = total->unplaced_ns};
    for (enum activity_kind kind = 0; kind < ACTIVITY_COUNT; kind++) {
        summary->activity_pct[kind] = MIN(percent(total->time_ns[kind], total->elapsed_ns), 100);
        summary->most_pct[kind] =
            MIN(percent(total->time_ns[kind] + open_ns[kind], total->elapsed_ns), 100);
        summary->kernel_pct[kind] = percent(total->kernel_ns[kind], total->elapsed_ns);
    }
    if (find_mpi_calls(summary, whole, error) < 0)
        return -1;
    summary->efficiency = efficiency_compute(summary->selection, activities, startup_ns(summary));
    summary->gaps = gaps_find(summary->selection);
    summary->placement = placement_compute(summary->selection, activities);
    return 0;
}

static int find_excesses(struct summary *summary, const struct scope *whole, struct error *error)
{
    const struct efficiency *efficiency = &summary->efficiency;
    /* With several launches, `whole` would include other programs, so no excess is looked for. */
    if (efficiency_has_factor(efficiency, FACTOR_RANK_BALANCE) && efficiency->launches == 1 &&
        work_find_excess(&summary->rank_excess, summary->selection, &efficiency->slowest.scope,
                         whole, efficiency->ranks, error) < 0)
        return -1;
    if (!efficiency_has_factor(efficiency, FACTOR_THREAD_BALANCE))
        return 0;
    const struct rank_load *rank = &efficiency->most_uneven;
    struct scope thread = {.first = rank->busiest_thread};
    selection_next_scope(summary->selection, LEVEL_THREAD, &thread);
    return work_find_excess(&summary->thread_excess, summary->selection, &thread, &rank->scope,
                            rank->concurrency, error);
}

static int judge_code(struct summary *summary, const struct scope *whole, struct error *error)
{
    summary->work = work_of_scope(summary->selection, whole, error);
    if (!summary->work || ranking_compute(summary->functions, whole, error) < 0 ||
        ranking_compute(summary->loops, whole, error) < 0)
        return -1;
    return code_figures_compute(&summary->code, summary->selection->experiment, summary->work,
                                ranking_table(summary->functions), ranking_table(summary->loops),
                                error);
}

struct summary *summary_create(const struct selection *selection, struct error *error)
{
    struct summary *summary = g_new0(struct summary, 1);
    summary->selection = selection;
    summary->parts = g_hash_table_new(NULL, NULL);
    summary->mpi_calls = g_array_new(false, true, sizeof(struct mpi_call));
    summary->functions = ranking_create(selection, GROUP_BY_FUNCTION, LEVEL_CLUSTER);
    summary->loops = ranking_create(selection, GROUP_BY_LOOP, LEVEL_CLUSTER);
    struct scope whole = selection_whole(selection);
    if (overview_compute(selection, &summary->overview, error) < 0 ||
        judge_threads(summary, &whole, error) < 0 || find_excesses(summary, &whole, error) < 0 ||
        judge_code(summary, &whole, error) < 0) {
        summary_destroy(summary);
        return NULL;
    }
    return summary;
}

const void *summary_part(const struct summary *summary, const struct summary_part *part)
{
    if (!g_hash_table_contains(summary->parts, part))
        g_hash_table_insert(summary->parts, (void *)part, part->compute(summary));
    return g_hash_table_lookup(summary->parts, part);
}

static void destroy_part(gpointer part, gpointer figures, gpointer data G_GNUC_UNUSED)
{
    if (figures)
        ((const struct summary_part *)part)->destroy(figures);
}

void summary_destroy(struct summary *summary)
{
    if (!summary)
        return;
    g_hash_table_foreach(summary->parts, destroy_part, NULL);
    g_hash_table_unref(summary->parts);
    g_clear_pointer(&summary->activities, g_array_unref);
    g_array_unref(summary->mpi_calls);
    ranking_destroy(summary->functions);
    ranking_destroy(summary->loops);
    g_free(summary->work);
    g_free(summary);
}
