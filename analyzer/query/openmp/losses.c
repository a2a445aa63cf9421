#include "analyzer/query/openmp/losses.h"

#include "analyzer/query/categories.h"
#include "analyzer/query/figures.h"

#include <math.h>

#define LEAST_IMBALANCE_PCT 15.0
#define LEAST_LOCK_WAIT_SHARE 0.1 /* of the region's work */
#define SERIALISED_SHARE 0.5      /* of the region's work, under a lock */

/* When more of the run than this is in sleeps whose place is in doubt, the regions are so short
 * that the clock's own interrupts can pull them into step with it. Equal work then looks uneven. */
#define BRIEF_SLEEPS_SHARE 0.15
#define LEAST_BRIEF_IMBALANCE_PCT 33.0

static void add_loss(struct openmp_loss *loss, double *largest_s, const struct region_row *row,
                     double most_s, double least_s)
{
    loss->most_s += most_s;
    loss->least_s += least_s;
    if (most_s > *largest_s) {
        *largest_s = most_s;
        loss->region = row;
    }
}

static void weigh_regions(struct openmp_losses *losses)
{
    const GArray *rows = regions_table(losses->regions)->rows;
    double most_uneven_s = 0, most_locked_s = 0;
    double least_imbalance_pct =
        losses->has_brief_sleeps ? LEAST_BRIEF_IMBALANCE_PCT : LEAST_IMBALANCE_PCT;
    for (guint i = 0; i < rows->len; i++) {
        const struct region_row *row = ROW(rows, region_row, i);
        losses->runtime_s += MAX(row->busiest_s, row->held_s);
        if (!row->callers || row->threads <= 1)
            continue;
        double all_threads = row->threads * row->processes;
        double barrier_s = row->barrier_wait_s / all_threads;
        double lock_s = row->lock_wait_s / all_threads;
        /* A thread that is done with a contended lock early waits at the barrier instead, and
         * sleeps for a briefly held lock may have gone unseen. */
        double unseen_s = row->is_in_doubt ? row->doubt_s : 0;
        bool is_serialised =
            row->held_s >= SERIALISED_SHARE * (row->busiest_s - row->excess_s) * row->threads &&
            (lock_s + barrier_s + unseen_s) * all_threads >= SERIALISED_SHARE * row->work_s &&
            lock_s + unseen_s > 0 && row->imbalance_pct < LEAST_IMBALANCE_PCT;
        if (is_serialised || row->lock_wait_s > LEAST_LOCK_WAIT_SHARE * row->work_s) {
            double held_s = row->held_s * (1 - 1 / row->threads);
            add_loss(&losses->locks, &most_locked_s, row,
                     is_serialised ? MIN(lock_s + barrier_s + unseen_s, held_s) : lock_s,
                     MIN(lock_s, held_s));
        } else if (row->imbalance_pct >= least_imbalance_pct && row->proven_excess_s > 0 &&
                   !(barrier_s < row->proven_excess_s / 4)) {
            add_loss(&losses->imbalance, &most_uneven_s, row, row->excess_s, row->proven_excess_s);
        }
    }
}

static bool could_be_shared(enum category category)
{
    return category != CATEGORY_MPI && category != CATEGORY_OMP && category != CATEGORY_IO &&
           category != CATEGORY_PTHREAD && category != CATEGORY_SYSTEM && category != CATEGORY_GPU;
}

/* What adds up over the teams. */
struct serial_sums {
    double processes;
    struct {
        double work_s, saved_s; /* outside all regions, and how much less if the team shared it */
    } contexts[];
};

/* Several threads that start regions may work while one of them is outside its regions, so only a
 * team with a single one is judged. */
static int add_serial_code(double *numbers, const struct team *team,
                           struct error *error G_GNUC_UNUSED)
{
    struct serial_sums *sums = (struct serial_sums *)numbers;
    sums->processes++;
    double starters = 0, threads = 2;
    for (guint i = 0; i < team->members->len; i++)
        starters += !ROW(team->members, team_member, i)->is_worker;
    if (starters != 1 || team->members->len < 2)
        return 0;
    for (struct team_region region = {0}; team_next_region(team, &region);) {
        double members = 0;
        for (const struct team_time *time = region.times; time < region.end; time++) {
            members += time == region.times || time->member != time[-1].member;
            if (region.region != NO_ROW)
                continue;
            sums->contexts[time->context].work_s += seconds(time->cpu_ns);
            sums->contexts[time->context].saved_s += seconds(time->cpu_ns) * (1 - 1 / threads);
        }
        threads = MAX(threads, members);
    }
    return 0;
}

static uint32_t count_numbers(const struct experiment *experiment)
{
    return 1 + 2 * experiment->contexts->len;
}

const struct team_sum serial_code_sum = {"serial code", count_numbers, add_serial_code, NULL};

static int weigh_serial_code(struct openmp_losses *losses, const struct selection *selection,
                             const struct scope *whole, struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    g_autofree uint8_t *categories = categories_by_context(experiment);
    g_autofree double *by_function = g_new0(double, experiment->functions->len);
    g_autofree struct serial_sums *sums = g_malloc0_n(count_numbers(experiment), sizeof(double));
    int result = team_sums_add(&serial_code_sum, selection, whole, (double *)sums, error);
    for (uint32_t context = 0; context < experiment->contexts->len; context++) {
        if (!could_be_shared(categories[context]))
            continue;
        by_function[context_location(experiment, context)->function] +=
            sums->contexts[context].work_s;
        losses->serial_work_s += sums->contexts[context].work_s / sums->processes;
        losses->serial.most_s += sums->contexts[context].saved_s / sums->processes;
    }
    for (uint32_t i = 0; i < experiment->functions->len; i++)
        if (by_function[i] > by_function[losses->serial_function])
            losses->serial_function = i;
    losses->serial_function_s = by_function[losses->serial_function] / sums->processes;
    return result;
}

static void count_estimates(struct openmp_losses *losses, const struct selection *selection)
{
    double all = 0, estimated = 0, unlinked = 0;
    for (guint i = 0; i < selection->threads->len; i++) {
        const struct openmp_worker *worker = openmp_worker_of(
            selection->experiment, ROW(selection->threads, selected_thread, i)->thread);
        if (worker) {
            all += worker->region_samples;
            estimated += worker->estimated_samples;
            unlinked += worker->unlinked_samples;
        }
    }
    losses->estimated_pct = percent(estimated, all);
    losses->unlinked_pct = percent(unlinked, all);
}

static void destroy(void *figures)
{
    regions_destroy(((struct openmp_losses *)figures)->regions);
    g_free(figures);
}

static void *compute(const struct summary *summary)
{
    const struct selection *selection = summary->selection;
    if (selection->experiment->openmp_workers->len == 0)
        return NULL;
    struct openmp_losses *losses = g_new0(struct openmp_losses, 1);
    losses->regions = regions_create(selection);
    struct scope whole = selection_whole(selection);
    struct error error;
    if (regions_compute(losses->regions, &whole, &error) < 0 ||
        regions_table(losses->regions)->rows->len == 0 ||
        weigh_serial_code(losses, selection, &whole, &error) < 0) {
        destroy(losses);
        return NULL;
    }
    losses->has_brief_sleeps = ROW(regions_table(losses->regions)->rows, region_row, 0)->doubt_s >
                               BRIEF_SLEEPS_SHARE * summary->overview.wall_time_s;
    weigh_regions(losses);
    count_estimates(losses, selection);
    /* A thread waits for a CPU, and as long again for others that wait for one. */
    const struct efficiency *efficiency = &summary->efficiency;
    double runtime_s = efficiency->is_known ? seconds(efficiency->loads->runtime_ns)
                                            : summary->overview.wall_time_s;
    losses->runtime_s -= seconds(efficiency->startup_ns);
    losses->runtime_s =
        MAX(losses->runtime_s, runtime_s * (1 - 2 * efficiency->most_preempted_share));
    return losses;
}

const struct openmp_losses *openmp_losses_of(const struct summary *summary)
{
    static const struct summary_part part = {compute, destroy};
    return summary_part(summary, &part);
}
