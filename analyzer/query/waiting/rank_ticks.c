/* Reads the ranks' ticks, fills in their sleeps, and brings their nodes' clocks into line. */
#include "analyzer/query/figures.h"
#include "analyzer/query/selection/parts.h"
#include "analyzer/query/selection/window_ticks.h"
#include "analyzer/query/sorted_rows.h"
#include "analyzer/query/waiting/evidence.h"
#include "common/golden_ratio.h"
#include "h5schema/large_array.h"

#include <math.h>

#define MOST_UNTHINNED_PERIODS 1.3
#define LEAST_MPI_SHARE_OF_GAPS 0.7
#define LEAST_SLEEP_SHARE 0.02

/* One of the places where a rank sleeps. */
struct sleep_choice {
    uint32_t site, place;
    double sum_ns; /* its time and that of the earlier ones */
};

/* What a tick in one context means. */
struct context_meaning {
    uint32_t site, place;
    bool is_initialising;
};

/* The ticks of some of the job's ranks. Those ranks' `first_tick` counts within them. */
struct tick_reader {
    const struct mpi_job *job;
    const struct context_meaning *meanings;
    GArray *ticks;
    unsigned first_rank, end_rank;
};

/* The times of the first and the last tick of a typical rank. */
struct rank_span {
    double first_ms, last_ms;
};

static int rising(const void *first, const void *second)
{
    return larger_first(*(const double *)second, *(const double *)first);
}

static double median(GArray *values)
{
    g_array_sort(values, rising);
    return values->len ? g_array_index(values, double, values->len / 2) : NAN;
}

static bool is_thinned(const struct mpi_job *job)
{
    return job->spacing_ms >
           MOST_UNTHINNED_PERIODS *
               MAX(MS_PER_SECOND / MAX(job->selection->experiment->run.rate_hz, 1), 1);
}

/* Lists the places where the rank sleeps. The list stays empty if the gaps between its ticks have
 * other causes, such as thinning or waits for a CPU. */
static int find_sleeps(const struct mpi_job *job, const struct selection *selection,
                       const struct mpi_rank *rank, GArray *sleeps, struct error *error)
{
    const struct selected_thread *thread = rank->selected;
    double own_ns = thread->blocked_ns - thread_share(thread, CATEGORY_MPI).blocked_ns;
    g_array_set_size(sleeps, 0);
    if (job->sleeps_in_mpi) {
        g_array_append_val(sleeps, ((struct sleep_choice){job->sleep_site, NO_ROW, 1}));
        return 0;
    }
    if (is_thinned(job) ||
        !(own_ns > MAX(thread->preempted_ns, LEAST_SLEEP_SHARE * thread->elapsed_ns)))
        return 0;
    struct amounts amounts;
    if (selection_amounts(&amounts, selection, rank->thread, error) < 0)
        return -1;
    double sum_ns = 0;
    for (uint32_t i = 0; i < amounts.sleeps.count; i++) {
        const struct total *amount = &amounts.sleeps.rows[i];
        struct sleep_choice sleep = {NO_ROW, job->places->place_of[amount->context], 0};
        if (sleep.place == NO_ROW)
            continue;
        sleep.sum_ns = sum_ns += amount->amount;
        g_array_append_val(sleeps, sleep);
    }
    return 0;
}

/* The clock ticks only while a thread runs, so a sleep is a gap between ticks. Which sleep it was
 * is unknown, so the gap is filled with ticks of all sleeps, in proportion to their lengths. */
static void fill_sleep(const struct mpi_job *job, GArray *ticks, const GArray *sleeps,
                       double from_ms, double to_ms)
{
    long count = lround((to_ms - from_ms) / job->spacing_ms);
    for (long i = 1; i < count; i++) {
        double point_ns = evenly_spread_fraction(0, ticks->len) *
                          ROW(sleeps, sleep_choice, sleeps->len - 1)->sum_ns;
        const struct sleep_choice *sleep = ROW(sleeps, sleep_choice, 0);
        while (sleep->sum_ns < point_ns)
            sleep++;
        struct rank_tick tick = {
            (uint32_t)(from_ms + (to_ms - from_ms) * (double)i / (double)count), sleep->site,
            sleep->place};
        g_array_append_val(ticks, tick);
    }
}

static struct context_meaning *find_meanings(const struct mpi_job *job)
{
    guint count = job->selection->experiment->contexts->len;
    struct context_meaning *meanings = g_new(struct context_meaning, count);
    for (uint32_t context = 0; context < count; context++) {
        uint32_t site = job->places->site_of[context];
        meanings[context] = (struct context_meaning){
            communicating_site(job->places, context), job->places->place_of[context],
            site != NO_ROW && mpi_call_initialises(ROW(job->places->sites, mpi_site, site)->call)};
    }
    return meanings;
}

/* The caller of a tick in the kernel is an estimate, so a stray one may name MPI_Init long after
 * it. The end is where its ticks lead furthest over those that cannot precede it. */
static uint32_t end_of_initialisation(const struct tick_reader *reader, const struct tick *ticks,
                                      uint32_t count)
{
    uint32_t end = 0;
    int64_t lead = 0, most_lead = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct context_meaning *meaning = &reader->meanings[ticks[i].context];
        if (!meaning->is_initialising) {
            lead -= meaning->site != NO_ROW || (end > 0 && meaning->place != NO_ROW);
        } else if (++lead > most_lead) {
            most_lead = lead;
            end = i + 1;
        }
    }
    return end;
}

/* Keeps the ticks after MPI_Init that lie in the program or in a call that communicates. */
static void add_ticks(struct tick_reader *reader, struct mpi_rank *rank, const struct tick *ticks,
                      uint32_t count, const GArray *sleeps)
{
    uint32_t start = end_of_initialisation(reader, ticks, count);
    guint end = rank->first_tick = reader->ticks->len;
    g_array_set_size(reader->ticks, end + count);
    for (uint32_t i = start; i < count; i++) {
        const struct context_meaning *meaning = &reader->meanings[ticks[i].context];
        struct rank_tick tick = {ticks[i].time_ms, meaning->site, meaning->place};
        if (sleeps->len > 0 && end > rank->first_tick) {
            fill_sleep(reader->job, g_array_set_size(reader->ticks, end), sleeps,
                       ticks[i - 1].time_ms, tick.time_ms);
            end = reader->ticks->len;
            g_array_set_size(reader->ticks, end + count);
        }
        if (tick.site != NO_ROW || tick.place != NO_ROW)
            *ROW(reader->ticks, rank_tick, end++) = tick;
    }
    rank->tick_count = g_array_set_size(reader->ticks, end)->len - rank->first_tick;
}

/* How many of the job's ranks lie before the selection's thread at `index`. */
static unsigned ranks_before(const struct mpi_job *job, uint32_t index)
{
    return sorted_rows_below(job->ranks, offsetof(struct mpi_rank, process.first), index);
}

static int read_part(void *data, const struct part *part, struct error *error)
{
    struct tick_reader *reader = data;
    g_autoptr(GArray) sleeps = g_array_new(false, false, sizeof(struct sleep_choice));
    reader->first_rank = ranks_before(reader->job, part->scope.first);
    reader->end_rank = ranks_before(reader->job, part->scope.first + part->scope.count);
    for (unsigned i = reader->first_rank; i < reader->end_rank; i++) {
        struct mpi_rank *rank = ROW(reader->job->ranks, mpi_rank, i);
        if (find_sleeps(reader->job, part->selection, rank, sleeps, error) < 0)
            return -1;
        uint32_t count;
        const struct tick *ticks = selection_ticks(part->selection, rank->thread, &count, error);
        if (!ticks)
            return -1;
        add_ticks(reader, rank, ticks, count, sleeps);
    }
    return 0;
}

static void *create_reader(const void *whole)
{
    struct tick_reader *reader = g_memdup2(whole, sizeof *reader);
    reader->ticks = g_array_new(false, false, sizeof(struct rank_tick));
    return reader;
}

static void destroy_reader(void *reader)
{
    g_array_unref(((struct tick_reader *)reader)->ticks);
    g_free(reader);
}

static void join_part(void *whole_pointer, void *data, const struct part *part G_GNUC_UNUSED)
{
    struct tick_reader *whole = whole_pointer, *reader = data;
    for (unsigned i = reader->first_rank; i < reader->end_rank; i++)
        ROW(whole->job->ranks, mpi_rank, i)->first_tick += whole->ticks->len;
    g_array_append_vals(whole->ticks, reader->ticks->data, reader->ticks->len);
    g_array_set_size(reader->ticks, 0);
}

/* Gaps can be taken for sleeps in MPI only if no tick was dropped, and little else made gaps. */
static bool can_place_sleeps(const struct mpi_job *job)
{
    double mpi_sleep_ns = 0, gaps_ns = 0;
    for (unsigned i = 0; i < job->ranks->len; i++) {
        const struct selected_thread *thread = ROW(job->ranks, mpi_rank, i)->selected;
        gaps_ns += thread->blocked_ns + thread->preempted_ns;
        mpi_sleep_ns += thread_share(thread, CATEGORY_MPI).blocked_ns;
    }
    return !is_thinned(job) && mpi_sleep_ns >= LEAST_MPI_SHARE_OF_GAPS * gaps_ns;
}

static uint32_t node_of(const struct mpi_job *job, unsigned rank)
{
    return thread_process(job->selection->experiment, ROW(job->ranks, mpi_rank, rank)->thread)
        ->node;
}

static struct rank_span span_of_ranks(const struct mpi_job *job, unsigned first, unsigned end)
{
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(double));
    for (unsigned i = first; i < end; i++) {
        const struct mpi_rank *rank = ROW(job->ranks, mpi_rank, i);
        if (rank->tick_count == 0)
            continue;
        g_array_append_val(starts, (double){rank_ticks(job, rank)->time_ms});
        g_array_append_val(ends, (double){rank_ticks(job, rank)[rank->tick_count - 1].time_ms});
    }
    return (struct rank_span){median(starts), median(ends)};
}

/* All ranks leave MPI_Init together, and mostly reach MPI_Finalize together. Where a node seems to
 * do both late, or both early, by about the same time, its clock is off by that much. */
static void align_clocks(struct mpi_job *job)
{
    struct rank_span all = span_of_ranks(job, 0, job->ranks->len);
    for (unsigned first = 0, end = 0; first < job->ranks->len; first = end) {
        while (end < job->ranks->len && node_of(job, end) == node_of(job, first))
            end++;
        struct rank_span own = span_of_ranks(job, first, end);
        double at_start = own.first_ms - all.first_ms, at_end = own.last_ms - all.last_ms;
        if (!(fabs(at_start) > 2 * job->spacing_ms &&
              fabs(at_start - at_end) <= MAX(fabs(at_start) / 2, 2 * job->spacing_ms)))
            continue;
        const struct mpi_rank *last = ROW(job->ranks, mpi_rank, end - 1);
        for (uint32_t i = ROW(job->ranks, mpi_rank, first)->first_tick;
             i < last->first_tick + last->tick_count; i++) {
            uint32_t *time_ms = &ROW(job->ticks, rank_tick, i)->time_ms;
            *time_ms = (uint32_t)CLAMP(*time_ms - at_start, 0, UINT32_MAX);
        }
    }
}

int rank_ticks_read(struct mpi_job *job, struct error *error)
{
    static const struct part_job reading = {create_reader, destroy_reader, read_part, join_part,
                                            .takes_blocks = false};
    const struct experiment *experiment = job->selection->experiment;
    size_t tick_count = 1;
    g_autoptr(GArray) spacings = g_array_new(false, false, sizeof(double));
    for (unsigned i = 0; i < job->ranks->len; i++) {
        struct mpi_rank *rank = ROW(job->ranks, mpi_rank, i);
        const struct thread *thread = ROW(experiment->threads, thread, rank->thread);
        if (thread->tick_rows == 0)
            continue;
        tick_count += thread->tick_rows;
        rank->tick_ns = thread_tick_ns(thread);
        g_array_append_val(spacings, (double){rank->tick_ns / NS_PER_MILLISECOND});
    }
    job->spacing_ms = fmax(median(spacings), 1);
    if (job->sleeps_in_mpi && !can_place_sleeps(job))
        return 0;
    g_autofree struct context_meaning *meanings = find_meanings(job);
    g_array_unref(job->ticks);
    job->ticks = large_array_new(sizeof(struct rank_tick), tick_count, false);
    struct tick_reader reader = {.job = job, .meanings = meanings, .ticks = job->ticks};
    if (parts_add_up(&reading, &reader, job->selection, &job->selection->whole, error) < 0)
        return -1;
    if (!job->selection->filter.has_window)
        align_clocks(job);
    return 0;
}
