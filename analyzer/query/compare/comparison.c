#include "analyzer/query/compare/comparison.h"

#include "analyzer/query/compare/identities.h"
#include "analyzer/query/compare/inclusive_times.h"
#include "analyzer/query/costs/frames.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/openmp/openmp_causes.h"
#include "analyzer/query/sampled_ranks.h"
#include "common/params.h"

#include <math.h>

/* A change is noise within this many standard deviations. With two, one unchanged row in twenty
 * would be marked as changed. */
#define NOISE_DEVIATIONS 3.0

/* Sampling may miss this share of a run at its start or its end before that matters. */
#define MOST_UNSAMPLED_SHARE 0.05

static const struct experiment *experiment_of(const struct compared_run *run)
{
    return run->summary->selection->experiment;
}

static int by_threads(const void *first, const void *second)
{
    return larger_first(((const struct compared_run *)second)->threads,
                        ((const struct compared_run *)first)->threads);
}

static double growth_of(const struct comparison *comparison, unsigned run)
{
    return (double)ROW(comparison->runs, compared_run, run)->threads /
           ROW(comparison->runs, compared_run, 0)->threads;
}

/* The factor by which the first run's times would change in this run, if scaling were ideal. */
static double ideal_factor(const struct comparison *comparison, unsigned run)
{
    return comparison->scaling == SCALING_STRONG ? 1 / growth_of(comparison, run) : 1;
}

struct judgement {
    double change_s, speedup, efficiency_pct;
};

static struct judgement judge(const struct comparison *comparison, unsigned run, double first_s,
                              double time_s)
{
    double ideal_s = first_s * ideal_factor(comparison, run);
    struct judgement judgement = {time_s - ideal_s, NAN, NAN};
    if (first_s <= 0 || time_s <= 0)
        return judgement;
    judgement.speedup =
        first_s / time_s * (comparison->scaling == SCALING_WEAK ? growth_of(comparison, run) : 1);
    if (comparison->scaling != SCALING_NONE)
        judgement.efficiency_pct = percent(ideal_s, time_s);
    return judgement;
}

/* The number of threads that ran side by side. When the work is not in the ranks' own threads, as
 * with a pool of processes, this is the mean number of working threads. */
static uint32_t count_threads(const struct summary *summary)
{
    if (summary->efficiency.is_known)
        return summary->efficiency.threads;
    const struct run *run = &summary->selection->experiment->run;
    double sampled_ns = MAX((double)run->sampling_end_ns - (double)run->sampling_start_ns, 1);
    return (uint32_t)CLAMP(round(summary->activity.elapsed_ns / sampled_ns), 1, UINT32_MAX);
}

/* The same delay= in all runs leaves out their set-up. Any other limit leaves out different work.
 */
static const struct compared_run *find_partly_sampled(const GArray *runs)
{
    double earliest_ns = INFINITY;
    for (unsigned i = 0; i < runs->len; i++)
        earliest_ns = MIN(earliest_ns,
                          (double)experiment_of(ROW(runs, compared_run, i))->run.sampling_start_ns);
    for (unsigned i = 0; i < runs->len; i++) {
        const struct run *run = &experiment_of(ROW(runs, compared_run, i))->run;
        double missed_ns = (double)run->sampling_start_ns - earliest_ns + (double)run->wall_ns -
                           (double)run->sampling_end_ns;
        if (missed_ns > MOST_UNSAMPLED_SHARE * (double)run->wall_ns)
            return ROW(runs, compared_run, i);
    }
    return NULL;
}

static int add_runs(struct comparison *comparison, const struct compared_run *runs, unsigned count,
                    struct error *error)
{
    for (const struct compared_run *given = runs; given < runs + count; given++) {
        if (comparison->scaling != SCALING_NONE && given->threads == 0 &&
            ranks_were_chosen(experiment_of(given)))
            return error_set(error,
                             "%s holds only the ranks that ranks= chose, so its size is unknown: "
                             "give each run's with `compare --threads=`",
                             given->path);
        struct compared_run run = {
            .path = given->path,
            .summary = given->summary,
            .threads = given->threads ? given->threads : count_threads(given->summary),
            .elapsed_s = given->summary->overview.wall_time_s,
        };
        g_array_append_val(comparison->runs, run);
    }
    if (comparison->scaling != SCALING_NONE)
        g_array_sort(comparison->runs, by_threads);
    comparison->partly_sampled = find_partly_sampled(comparison->runs);
    for (unsigned i = 0; i < count; i++) {
        struct compared_run *run = ROW(comparison->runs, compared_run, i);
        struct judgement judgement =
            judge(comparison, i, ROW(comparison->runs, compared_run, 0)->elapsed_s, run->elapsed_s);
        run->growth = growth_of(comparison, i);
        run->lost_s = judgement.change_s;
        run->speedup = judgement.speedup;
        run->efficiency_pct = judgement.efficiency_pct;
    }
    return 0;
}

static void row_clear(void *row)
{
    g_free(((struct compared_row *)row)->cells);
}

static GArray *rows_create(void)
{
    GArray *rows = g_array_new(false, true, sizeof(struct compared_row));
    g_array_set_clear_func(rows, row_clear);
    return rows;
}

static struct compared_row *row_at(const struct comparison *comparison, GArray *rows,
                                   uint32_t identity)
{
    g_array_set_size(rows, MAX(rows->len, identity + 1));
    struct compared_row *row = ROW(rows, compared_row, identity);
    if (!row->cells)
        row->cells = g_new0(struct compared_cell, comparison->runs->len);
    return row;
}

/* How many threads the run's CPU time is divided among; with ranks=, fewer than it had. */
static double sampled_threads(const struct compared_run *run)
{
    return MIN(run->threads, count_threads(run->summary));
}

/* The time that the run loses to a runtime even on its busiest rank or thread. */
static double runtime_loss_s(const struct compared_run *run, enum factor factor)
{
    const struct efficiency *efficiency = &run->summary->efficiency;
    const struct loads *loads = &efficiency->loads[ESTIMATE_AS_WORK];
    if (!(factor == FACTOR_COMMUNICATION ? efficiency->uses_mpi : efficiency->uses_openmp))
        return 0;
    double undisturbed_s = seconds(loads->runtime_ns) * (1 - efficiency->most_preempted_share);
    return undisturbed_s *
           efficiency_without_preemption(efficiency, loads_loss_pct(loads, factor)) / 100;
}

/* Threads that take turns in a critical section each run it for a part of the time, and wait for
 * the rest. Such code takes a thread's time in it together with its waits, and at most as long as
 * one thread of each rank would need. Returns what that adds to `slowest_s`. */
static double time_for_turns_s(const struct compared_run *run, const struct ranking_row *row,
                               uint32_t function, double slowest_s)
{
    const struct function_work *work = &run->summary->work[function];
    if (work->lock_wait_s == 0 || work->time_s == 0)
        return 0;
    double with_waits_s =
        row->time_s * (1 + work->lock_wait_s / work->time_s) / sampled_threads(run);
    double serial_s = row->time_s / MAX(run->summary->efficiency.ranks, 1);
    if (with_waits_s <= slowest_s || serial_s <= slowest_s)
        return 0;
    /* Locks are not fair. A thread that gets all its turns early waits at the region's end instead,
     * which hides up to half of the waits when the code is wholly serialised, and none when it is
     * hardly so. */
    double seen_share = (with_waits_s - slowest_s) / (serial_s - slowest_s);
    return MIN(seen_share * (1 + 2 * seen_share), 1) * (serial_s - slowest_s);
}

static void add_to_cell(struct compared_cell *cell, const struct comparison *comparison,
                        const struct compared_run *run, const struct ranking_row *from,
                        uint32_t function)
{
    double share = run->summary->work[function].share;
    cell->cpu_s += share * from->time_s;
    cell->samples += share * from->samples;
    /* Under scaling, a row's time is that of its slowest thread, with two exceptions. Threads that
     * run one after another each hold only a part of the time, so the mean is a lower bound. And
     * [system] always uses the mean, because most of it may belong to a thread that only waits. */
    double mean_s = from->time_s / sampled_threads(run);
    bool is_system =
        ROW(experiment_of(run)->functions, function, function)->kind == FUNCTION_SYSTEM;
    double slowest_s = is_system ? mean_s : fmax(from->time_max_s, mean_s);
    if (comparison->scaling == SCALING_NONE) {
        cell->time_s += share * from->time_s;
        return;
    }
    double turns_s = time_for_turns_s(run, from, function, slowest_s);
    cell->turns_s += share * turns_s;
    cell->time_s += share * (slowest_s + turns_s);
}

/* Such functions would only repeat the time of the program's calls, row after row. */
static bool is_inside_runtime(const struct compared_run *run, uint32_t index)
{
    const struct experiment *experiment = experiment_of(run);
    const struct function *function = ROW(experiment->functions, function, index);
    return (function->category == CATEGORY_MPI && !function->mpi_call) ||
           function->category == CATEGORY_OMP || function_is_startup(experiment, function);
}

static void add_inclusive(struct compared_cell *cell, const struct compared_run *run,
                          const struct ranking_row *from, const double *slowest_s)
{
    cell->cpu_s += from->inclusive_s;
    cell->samples += from->inclusive_s * experiment_of(run)->run.rate_hz;
    cell->time_s += slowest_s ? slowest_s[from->group] : from->inclusive_s;
}

static void add_ranking(struct comparison *comparison, unsigned index, enum compared_kind kind,
                        const uint32_t *identities, const double *slowest_s)
{
    const struct compared_run *run = ROW(comparison->runs, compared_run, index);
    bool is_loop = kind == COMPARED_LOOP;
    GArray *rows = is_loop ? comparison->loops : comparison->functions;
    const struct table *table =
        ranking_table(is_loop ? run->summary->loops : run->summary->functions);
    for (unsigned i = 0; i < table->rows->len; i++) {
        const struct ranking_row *from = table_row(table, i);
        uint32_t function =
            is_loop ? ROW(experiment_of(run)->loops, loop, from->group)->function : from->group;
        if (comparison->is_inclusive ? from->inclusive_s == 0 || is_inside_runtime(run, function)
                                     : from->time_s == 0 || run->summary->work[function].share == 0)
            continue;
        struct compared_row *row = row_at(comparison, rows, identities[from->group]);
        if (row->cells[index].cpu_s == 0)
            *row = (struct compared_row){kind,         from->name,         from->module,
                                         from->source, from->loop.loop_id, row->cells};
        if (comparison->is_inclusive)
            add_inclusive(&row->cells[index], run, from, slowest_s);
        else
            add_to_cell(&row->cells[index], comparison, run, from, function);
    }
}

static int add_rankings(struct comparison *comparison, unsigned index, const uint32_t *functions,
                        const uint32_t *loops, struct error *error)
{
    const struct compared_run *run = ROW(comparison->runs, compared_run, index);
    if (comparison->is_inclusive && experiment_of(run)->run.backtrace == BACKTRACE_OFF)
        return error_set(error, "%s has no call chains: it was collected with btm=off", run->path);
    g_autofree double *slowest_s = NULL;
    if (comparison->is_inclusive && comparison->scaling != SCALING_NONE) {
        slowest_s = inclusive_times_slowest(run->summary->selection, error);
        if (!slowest_s)
            return -1;
    }
    add_ranking(comparison, index, COMPARED_FUNCTION, functions, slowest_s);
    add_ranking(comparison, index, COMPARED_LOOP, loops,
                slowest_s ? slowest_s + experiment_of(run)->functions->len : NULL);
    return 0;
}

static struct compared_cell *wait_cell(struct comparison *comparison, uint32_t identity,
                                       const char *name, unsigned run)
{
    struct compared_row *row = row_at(comparison, comparison->functions, identity);
    *row = (struct compared_row){COMPARED_WAIT, name, .loop_id = NAN, .cells = row->cells};
    row->cells[run] = (struct compared_cell){.cpu_s = NAN, .samples = NAN};
    return &row->cells[run];
}

static void add_runtimes(struct comparison *comparison, unsigned index, uint32_t first_row)
{
    const struct category_time *times =
        ROW(comparison->runs, compared_run, index)->summary->overview.breakdown.categories;
    struct compared_cell *mpi = wait_cell(comparison, first_row, "[MPI]", index);
    mpi->cpu_s = mpi->time_s = seconds(times[CATEGORY_MPI].time_ns);
    struct compared_cell *openmp = wait_cell(comparison, first_row + 1, "[OpenMP]", index);
    openmp->cpu_s = openmp->time_s = seconds(times[CATEGORY_OMP].time_ns);
}

static struct compared_cell *cell_with_time(GArray *rows, uint32_t identity, unsigned run)
{
    struct compared_cell *cells =
        identity < rows->len ? ROW(rows, compared_row, identity)->cells : NULL;
    return cells && cells[run].cpu_s > 0 ? &cells[run] : NULL;
}

/* Sets each row's `waits_s` to all the waiting in OpenMP that its code caused. */
static int find_openmp_waits(struct comparison *comparison, unsigned index,
                             const uint32_t *functions, const uint32_t *loops, struct error *error)
{
    const struct selection *selection =
        ROW(comparison->runs, compared_run, index)->summary->selection;
    const struct experiment *experiment = selection->experiment;
    if (comparison->scaling == SCALING_NONE || comparison->is_inclusive ||
        experiment->openmp_regions->len == 0)
        return 0;
    g_autofree double *wait_ns = g_new0(double, experiment->contexts->len);
    struct scope whole = selection_whole(selection);
    if (openmp_causes_add(selection, &whole, wait_ns, error) < 0)
        return -1;
    for (uint32_t context = 0; context < experiment->contexts->len; context++) {
        const struct location *location = context_location(experiment, context);
        struct compared_cell *cells[] = {
            cell_with_time(comparison->functions, functions[location->function], index),
            location->loop == NO_ROW
                ? NULL
                : cell_with_time(comparison->loops, loops[location->loop], index),
        };
        for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
            if (cells[i])
                cells[i]->waits_s += seconds(wait_ns[context]);
    }
    return 0;
}

/* Code takes as long as the threads' work in it together with their waits for it. Where threads are
 * late in turn, that exceeds the slowest one's time. Moves at most `most_s` of such time into the
 * rows, and returns how much. */
static double charge_openmp_waits(GArray *rows, unsigned index, double threads, double most_s)
{
    double sum_s = 0;
    for (unsigned i = 0; i < rows->len; i++) {
        struct compared_cell *cell = cell_with_time(rows, i, index);
        if (cell) {
            cell->waits_s = MAX((cell->cpu_s + cell->waits_s) / threads - cell->time_s, 0);
            sum_s += cell->waits_s;
        }
    }
    for (unsigned i = 0; i < rows->len && sum_s > 0; i++) {
        struct compared_cell *cell = cell_with_time(rows, i, index);
        if (cell) {
            cell->waits_s *= MIN(most_s / sum_s, 1);
            cell->time_s += cell->waits_s;
        }
    }
    return MIN(sum_s, most_s);
}

/* Waits for a slower rank or thread, or for a turn, are left out, because the functions' rows hold
 * that time. */
static void add_waits(struct comparison *comparison, unsigned index, uint32_t first_row)
{
    const struct compared_run *run = ROW(comparison->runs, compared_run, index);
    const struct summary *summary = run->summary;
    double threads = sampled_threads(run), turns_s = 0;
    for (uint32_t i = 0; i < first_row; i++) {
        const struct compared_row *row = ROW(comparison->functions, compared_row, i);
        turns_s += row->cells ? row->cells[index].turns_s : 0;
    }
    double openmp_s = MAX(runtime_loss_s(run, FACTOR_THREAD_SYNCHRONISATION) - turns_s, 0);
    charge_openmp_waits(comparison->loops, index, threads, openmp_s);
    openmp_s -= charge_openmp_waits(comparison->functions, index, threads, openmp_s);
    const struct {
        const char *name;
        double time_s;
    } waits[] = {
        {"[MPI]", runtime_loss_s(run, FACTOR_COMMUNICATION)},
        {"[OpenMP]", openmp_s},
        {"[MPI start-up]", seconds(summary->efficiency.startup_ns)},
        {"[asleep]", seconds(summary->activity.own_sleep_ns) / threads},
        {"[preempted]", seconds(summary->activity.preempted_ns) / threads},
    };
    for (uint32_t i = 0; i < G_N_ELEMENTS(waits); i++)
        wait_cell(comparison, first_row + i, waits[i].name, index)->time_s = waits[i].time_s;
}

/* The number of samples is taken to follow a Poisson distribution. One period is added, so that a
 * difference of a single sample is always noise. */
static double variance_of(const struct compared_run *run, const struct compared_cell *cell)
{
    double period_s = cell->samples > 0 ? cell->cpu_s / cell->samples
                                        : 1.0 / MAX(experiment_of(run)->run.rate_hz, 1);
    return period_s * (cell->time_s + period_s);
}

static void judge_row(const struct comparison *comparison, struct compared_row *row)
{
    double first_variance = variance_of(ROW(comparison->runs, compared_run, 0), row->cells);
    for (unsigned i = 0; i < comparison->runs->len; i++) {
        const struct compared_run *run = ROW(comparison->runs, compared_run, i);
        struct compared_cell *cell = &row->cells[i];
        struct judgement judgement = judge(comparison, i, row->cells->time_s, cell->time_s);
        cell->change_s = judgement.change_s;
        /* A wait is no work that threads could share, so it has no ideal to be measured by. */
        bool is_rated = !comparison->partly_sampled &&
                        (row->kind != COMPARED_WAIT || comparison->scaling == SCALING_NONE);
        cell->speedup = is_rated ? judgement.speedup : NAN;
        cell->efficiency_pct = is_rated ? judgement.efficiency_pct : NAN;
        /* The largest of many noisy times tends to be further from the truth than any single one,
         * so allow more deviations for more threads. */
        double deviations = comparison->scaling == SCALING_NONE
                                ? NOISE_DEVIATIONS
                                : MAX(NOISE_DEVIATIONS, sqrt(2 * log(run->threads)) + 1);
        double variance =
            variance_of(run, cell) + pow(ideal_factor(comparison, i), 2) * first_variance;
        cell->is_noise = fabs(cell->change_s) <= deviations * sqrt(variance);
    }
}

static int by_change(const void *first, const void *second, void *data)
{
    const struct comparison *comparison = data;
    double a = comparison_last_cell(comparison, first)->change_s;
    double b = comparison_last_cell(comparison, second)->change_s;
    return comparison->scaling == SCALING_NONE ? larger_first(fabs(a), fabs(b))
                                               : larger_first(a, b);
}

static void finish_rows(struct comparison *comparison, GArray *rows)
{
    for (unsigned i = rows->len; i-- > 0;) {
        struct compared_row *row = ROW(rows, compared_row, i);
        bool has_time = false;
        for (unsigned run = 0; row->cells && run < comparison->runs->len; run++)
            has_time |= row->cells[run].time_s > 0;
        if (has_time)
            judge_row(comparison, row);
        else
            g_array_remove_index_fast(rows, i);
    }
    g_array_sort_with_data(rows, by_change, comparison);
}

static struct comparison *create(const struct compared_run *runs, unsigned count,
                                 enum scaling scaling, bool is_inclusive, struct error *error)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        scaling,       is_inclusive,  g_array_new(false, false, sizeof(struct compared_run)),
        rows_create(), rows_create(), NULL};
    if (add_runs(comparison, runs, count, error) < 0) {
        comparison_destroy(comparison);
        return NULL;
    }
    struct identities *identities = identities_create();
    bool has_failed = false;
    for (unsigned i = 0; i < count && !has_failed; i++) {
        g_autofree uint32_t *functions = NULL;
        g_autofree uint32_t *loops = NULL;
        identities_assign(identities, experiment_of(ROW(comparison->runs, compared_run, i)),
                          &functions, &loops);
        has_failed = add_rankings(comparison, i, functions, loops, error) < 0 ||
                     find_openmp_waits(comparison, i, functions, loops, error) < 0;
    }
    identities_destroy(identities);
    if (has_failed) {
        comparison_destroy(comparison);
        return NULL;
    }
    uint32_t first_wait = comparison->functions->len;
    for (unsigned i = 0; i < count && !is_inclusive; i++)
        (scaling == SCALING_NONE ? add_runtimes : add_waits)(comparison, i, first_wait);
    finish_rows(comparison, comparison->functions);
    finish_rows(comparison, comparison->loops);
    return comparison;
}

struct comparison *comparison_create(const struct compared_run *runs, unsigned count,
                                     enum scaling scaling, struct error *error)
{
    return create(runs, count, scaling, false, error);
}

struct comparison *comparison_create_inclusive(const struct compared_run *runs, unsigned count,
                                               enum scaling scaling, struct error *error)
{
    return create(runs, count, scaling, true, error);
}

void comparison_destroy(struct comparison *comparison)
{
    if (!comparison)
        return;
    g_array_unref(comparison->runs);
    g_array_unref(comparison->functions);
    g_array_unref(comparison->loops);
    g_free(comparison);
}
