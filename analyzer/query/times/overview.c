#include "analyzer/query/times/overview.h"

#include "analyzer/query/costs/costs.h"
#include "analyzer/query/figures.h"

#include <math.h>

/* Ranks count by their numbers. Each mpirun line numbers its ranks from 0, so several processes may
 * share one. */
static void count_processes(const struct selection *selection, struct overview *overview)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    const struct process *last = NULL;
    for (guint i = 0; i < selection->threads->len; i++) {
        const struct process *process = ROW(selection->experiment->processes, process,
                                            ROW(selection->threads, selected_thread, i)->process);
        if (process == last)
            continue;
        overview->nodes += !last || process->node != last->node;
        overview->processes += 1 + process->joined_processes;
        if (process->rank != NO_RANK)
            overview->ranks += g_hash_table_add(ranks, GUINT_TO_POINTER(process->rank));
        last = process;
    }
}

static void count_samples(const struct selection *selection, const struct scope *whole,
                          struct overview *overview)
{
    const struct experiment *experiment = selection->experiment;
    double samples = 0, complete = 0, inferred = 0;
    for (uint32_t i = 0; i < whole->count; i++) {
        const struct thread *thread =
            ROW(experiment->threads, thread, scope_thread(selection, whole, i)->thread);
        samples += (double)thread->samples;
        complete += (double)thread->complete_chains;
        inferred += (double)thread->inferred_chains;
        overview->lost_samples += (double)thread->lost_samples;
    }
    bool has_chains = samples > 0 && experiment->run.backtrace != BACKTRACE_OFF;
    overview->complete_callchains_pct = has_chains ? percent(complete, samples) : NAN;
    overview->inferred_callchains_pct = has_chains ? percent(inferred, samples) : NAN;
}

/* The 95% sampling error of a share of one half, which is the widest, plus all the time that may
 * belong elsewhere. It is rounded up to two digits. */
static double share_error_points(const struct selection *selection, const struct scope *whole)
{
    if (whole->samples == 0)
        return 100;
    double misplaced_ns = 0;
    for (uint32_t i = 0; i < whole->count; i++) {
        const struct selected_thread *selected = scope_thread(selection, whole, i);
        const struct thread *thread = ROW(selection->experiment->threads, thread, selected->thread);
        double selected_share = selected->cpu_ns / MAX((double)thread->cpu_ns, 1);
        misplaced_ns += selected_share * ((double)thread->margin_ns + (double)thread->unsampled_ns);
    }
    double points = 100 / sqrt(whole->samples) + percent(misplaced_ns, whole->cpu_ns);
    return points < 10 ? ceil(10 * points) / 10 : MIN(ceil(points), 100);
}

static int weigh_unknown_code(const struct selection *selection, const struct scope *whole,
                              struct overview *overview, struct error *error)
{
    struct costs *costs = costs_create(selection);
    int result = costs_gather(costs, whole, error);
    double by_kind_ns[FUNCTION_UNSAMPLED + 1] = {0};
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        by_kind_ns[context_function(selection->experiment, context)->kind] +=
            costs_own(costs, context)[MEASURE_TIME_NS];
    }
    costs_destroy(costs);
    overview->unnamed_pct = percent(by_kind_ns[FUNCTION_UNNAMED], whole->cpu_ns);
    overview->unsampled_pct = percent(by_kind_ns[FUNCTION_UNSAMPLED], whole->cpu_ns);
    return result;
}

int overview_compute(const struct selection *selection, struct overview *overview,
                     struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    struct scope whole = selection_whole(selection);
    struct breakdown breakdown = breakdown_of_scope(selection, &whole);
    *overview = (struct overview){
        .is_complete = experiment->run.is_complete,
        .threads = whole.threads,
        .working_threads = whole.working_threads,
        .samples = whole.samples,
        .unattributed_pct = percent(breakdown.unattributed_ns, breakdown.cpu_ns),
        .share_error_points = share_error_points(selection, &whole),
        .wall_time_s = seconds((double)experiment->run.wall_ns),
        .cpu_time_s = seconds(breakdown.cpu_ns),
        .system_time_s = seconds(breakdown.system_ns),
        .collector_cpu_s = seconds((double)experiment->run.collector_cpu_ns),
        .blocked_time_s = seconds(breakdown.blocked_ns),
        .breakdown = breakdown,
    };
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        overview->category_pct[category] =
            percent(breakdown.categories[category].time_ns, breakdown.cpu_ns);
    breakdown_mpi_pct_range(&breakdown, overview->mpi_pct_range);
    count_processes(selection, overview);
    count_samples(selection, &whole, overview);
    return weigh_unknown_code(selection, &whole, overview, error);
}
