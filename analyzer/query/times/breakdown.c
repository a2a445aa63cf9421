#include "analyzer/query/times/breakdown.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/selection/amounts.h"

#include <math.h>

static void add_share(struct breakdown *breakdown, const struct share *share)
{
    bool is_unattributed = share->category == UNATTRIBUTED;
    struct category_time *category =
        &breakdown->categories[is_unattributed ? CATEGORY_SYSTEM : share->category];
    category->time_ns += share->time_ns;
    category->system_ns += share->system_ns;
    if (is_unattributed)
        breakdown->unattributed_ns += share->time_ns;
    else
        category->blocked_ns += share->blocked_ns;
}

static bool was_in(const struct breakdown *breakdown, enum category category)
{
    return breakdown->categories[category].time_ns > 0 ||
           breakdown->categories[category].blocked_ns > 0;
}

/* Returns the thread's sleep at unknown places. The total is exact and the places are a sample, so
 * where they add up to more, as they can in version 1, they are scaled down to it. */
static double fit_sleep(struct breakdown *breakdown)
{
    double placed_ns = 0;
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        placed_ns += breakdown->categories[category].blocked_ns;
    double scale = isnan(breakdown->blocked_ns)        ? NAN
                   : placed_ns > breakdown->blocked_ns ? breakdown->blocked_ns / placed_ns
                                                       : 1;
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        breakdown->categories[category].blocked_ns *= scale;
    return scale < 1 ? 0 : breakdown->blocked_ns - placed_ns;
}

static void complete(struct breakdown *breakdown, const struct selected_thread *thread,
                     bool is_rank, const bool *has_category)
{
    breakdown->cpu_ns = thread->cpu_ns;
    breakdown->system_ns = thread->system_ns;
    breakdown->unsampled_ns =
        MIN(thread->unsampled_ns, breakdown->categories[CATEGORY_OTHERS].time_ns);
    breakdown->blocked_ns = thread->blocked_ns;
    breakdown->preempted_ns = thread->preempted_ns;
    breakdown->elapsed_ns = thread->cpu_ns + thread->blocked_ns + thread->preempted_ns;

    double unplaced_sleep_ns = fit_sleep(breakdown);
    double stretch = breakdown_stretch(breakdown);
    const struct category_time *mpi = &breakdown->categories[CATEGORY_MPI];
    const struct category_time *omp = &breakdown->categories[CATEGORY_OMP];
    breakdown->mpi_wait_ns = mpi->time_ns * stretch + mpi->blocked_ns;
    breakdown->omp_wait_ns = omp->time_ns * stretch + omp->blocked_ns;

    bool may_use_mpi = was_in(breakdown, CATEGORY_MPI) || (is_rank && has_category[CATEGORY_MPI]);
    if (may_use_mpi)
        breakdown->maybe_mpi_ns = breakdown_unplaced_cpu_ns(breakdown);
    if (may_use_mpi || has_category[CATEGORY_OMP])
        breakdown->maybe_waiting_ns =
            breakdown_unplaced_cpu_ns(breakdown) * stretch + MAX(unplaced_sleep_ns, 0);
}

struct breakdown breakdown_of_thread(const struct selection *selection,
                                     const struct selected_thread *thread)
{
    struct breakdown breakdown = {0};
    for (uint32_t share = 0; share < thread->share_count; share++)
        add_share(&breakdown, &thread->shares[share]);
    complete(&breakdown, thread,
             ROW(selection->experiment->processes, process, thread->process)->is_rank,
             selection->has_category);
    return breakdown;
}

static void add_cpu_time(struct breakdown *sum, const struct breakdown *part)
{
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        sum->categories[category].time_ns += part->categories[category].time_ns;
        sum->categories[category].system_ns += part->categories[category].system_ns;
    }
    sum->cpu_ns += part->cpu_ns;
    sum->system_ns += part->system_ns;
    sum->unattributed_ns += part->unattributed_ns;
    sum->unsampled_ns += part->unsampled_ns;
    sum->maybe_mpi_ns += part->maybe_mpi_ns;
}

static void add_elapsed_time(struct breakdown *sum, const struct breakdown *part)
{
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        sum->categories[category].blocked_ns += part->categories[category].blocked_ns;
    sum->blocked_ns += part->blocked_ns;
    sum->preempted_ns += part->preempted_ns;
    sum->elapsed_ns += part->elapsed_ns;
    sum->mpi_wait_ns += part->mpi_wait_ns;
    sum->omp_wait_ns += part->omp_wait_ns;
    sum->maybe_waiting_ns += part->maybe_waiting_ns;
}

struct breakdown breakdown_of_scope(const struct selection *selection, const struct scope *scope)
{
    struct breakdown sum = {0};
    for (uint32_t i = 0; i < scope->count; i++) {
        struct breakdown own = breakdown_of_thread(selection, scope_thread(selection, scope, i));
        add_cpu_time(&sum, &own);
        if (scope_thread_is_working(selection, scope, i))
            add_elapsed_time(&sum, &own);
    }
    return sum;
}

struct elapsed_shares breakdown_elapsed_shares(const struct breakdown *breakdown)
{
    double elapsed_ns = breakdown->elapsed_ns;
    double waiting_ns = breakdown->mpi_wait_ns + breakdown->omp_wait_ns;
    return (struct elapsed_shares){
        .blocked_pct = percent(breakdown->blocked_ns, elapsed_ns),
        .preempted_pct = percent(breakdown->preempted_ns, elapsed_ns),
        .mpi_wait_pct = percent(breakdown->mpi_wait_ns, elapsed_ns),
        .omp_wait_pct = percent(breakdown->omp_wait_ns, elapsed_ns),
        .waiting_pct = percent(waiting_ns, elapsed_ns),
        .waiting_max_pct = percent(waiting_ns + breakdown->maybe_waiting_ns, elapsed_ns),
    };
}

void breakdown_mpi_pct_range(const struct breakdown *breakdown, double range[2])
{
    double proven_ns = breakdown->categories[CATEGORY_MPI].time_ns;
    range[0] = percent(proven_ns, breakdown->cpu_ns);
    range[1] = percent(proven_ns + breakdown->maybe_mpi_ns, breakdown->cpu_ns);
}
