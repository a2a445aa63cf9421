/* The evidence of the order of each rank's ticks. A rank is taken to be outside MPI from one tick
 * to the next if both find it there. A call that lasts longer than that cannot hide in between. */
#include "analyzer/query/waiting/evidence.h"

#include <math.h>

/* A site's calls are long enough if this share of its ticks is followed by another tick there. Some
 * of that happens by chance, as often as the site's share of all ticks. So the share must also lie
 * this far on the way from chance to certainty. */
#define LEAST_STAYING_SHARE 0.6
#define LEAST_SHARE_BEYOND_CHANCE 0.5
#define MOST_OUTSTAYING_SHARE 0.1

enum {
    FEWEST_TICKS = 10,
    CELLS_PER_TICK = 4,
    MOST_CELLS = 1 << 22,
};

struct site_tally {
    double ticks, staying, late;

    /* Late ticks that follow, in one call, a tick at which all ranks were in MPI. Real ranks
     * leave a call together, so many of these mean that the ticks show a false order: the clocks
     * differ, or short steps beat against the sampling period. */
    double outstaying;
};

/* Time in equal cells. */
struct rank_timeline {
    const struct mpi_job *job;
    double start_ms, cell_ms;
    size_t cell_count;
    double *working; /* how many ranks are outside MPI */
    double *waits;   /* the sum, over the earlier cells, of waiting ranks for each working one */
    struct site_tally *tallies;
};

static size_t cell_at(const struct rank_timeline *timeline, double time_ms)
{
    double cell = (time_ms - timeline->start_ms) / timeline->cell_ms;
    return (size_t)CLAMP(cell, 0, (double)timeline->cell_count - 1);
}

static void add_span(const struct rank_timeline *timeline, double *steps, double from_ms,
                     double to_ms)
{
    steps[cell_at(timeline, from_ms)]++;
    steps[cell_at(timeline, to_ms)]--;
}

static void count_working(struct rank_timeline *timeline)
{
    const struct mpi_job *job = timeline->job;
    for (unsigned i = 0; i < job->ranks->len; i++) {
        const struct mpi_rank *rank = ROW(job->ranks, mpi_rank, i);
        const struct rank_tick *ticks = rank_ticks(job, rank);
        for (uint32_t j = 1; j < rank->tick_count; j++)
            if (ticks[j - 1].place != NO_ROW && ticks[j].place != NO_ROW)
                add_span(timeline, timeline->working, ticks[j - 1].time_ms, ticks[j].time_ms);
    }
    for (size_t cell = 1; cell < timeline->cell_count; cell++)
        timeline->working[cell] += timeline->working[cell - 1];
}

/* A call's polling and its sleep are one stay. */
static bool is_same_call(const struct mpi_job *job, uint32_t site, uint32_t next)
{
    return next != NO_ROW && (next == site || next == job->sleep_site || site == job->sleep_site);
}

static void tally_rank(struct rank_timeline *timeline, const struct mpi_rank *rank)
{
    const struct rank_tick *ticks = rank_ticks(timeline->job, rank);
    bool were_all_in = false;
    for (uint32_t i = 0; i < rank->tick_count; i++) {
        if (ticks[i].site == NO_ROW)
            continue;
        struct site_tally *tally = &timeline->tallies[ticks[i].site];
        bool is_late = timeline->working[cell_at(timeline, ticks[i].time_ms)] > 0;
        bool stays = i + 1 < rank->tick_count &&
                     is_same_call(timeline->job, ticks[i].site, ticks[i + 1].site);
        tally->ticks++;
        tally->staying += stays;
        tally->late += is_late;
        tally->outstaying += is_late && were_all_in && stays;
        were_all_in = stays && (were_all_in || !is_late);
    }
}

static bool is_resolved(const struct rank_timeline *timeline, const struct site_tally *tally)
{
    double staying = tally->staying / tally->ticks;
    double chance = tally->ticks / timeline->job->ticks->len;
    return tally->ticks >= FEWEST_TICKS && staying >= LEAST_STAYING_SHARE &&
           staying - chance >= LEAST_SHARE_BEYOND_CHANCE * (1 - chance) &&
           tally->outstaying <= MOST_OUTSTAYING_SHARE * MAX(tally->late, tally->ticks / 10);
}

static void sum_waits(struct rank_timeline *timeline, const double *late_shares)
{
    const struct mpi_job *job = timeline->job;
    for (unsigned i = 0; i < job->ticks->len; i++) {
        const struct rank_tick *tick = ROW(job->ticks, rank_tick, i);
        if (tick->site != NO_ROW && !isnan(late_shares[tick->site]))
            add_span(timeline, timeline->waits, tick->time_ms - job->spacing_ms / 2,
                     tick->time_ms + job->spacing_ms / 2);
    }
    double waiting = 0, sum = 0;
    for (size_t cell = 0; cell < timeline->cell_count; cell++) {
        waiting += timeline->waits[cell];
        timeline->waits[cell] = sum;
        sum += timeline->working[cell] > 0 ? waiting / timeline->working[cell] : 0;
    }
}

static void add_blame(GArray *blames, struct blame blame)
{
    struct blame *last = blames->len ? ROW(blames, blame, blames->len - 1) : NULL;
    if (last && last->thread == blame.thread && last->place == blame.place)
        last->wait_ns += blame.wait_ns;
    else if (blame.wait_ns > 0)
        g_array_append_val(blames, blame);
}

/* Each half of the time between two ticks goes to the nearer one. */
static void blame_rank(const struct rank_timeline *timeline, const struct mpi_rank *rank,
                       GArray *blames)
{
    const struct rank_tick *ticks = rank_ticks(timeline->job, rank);
    for (uint32_t i = 1; i < rank->tick_count; i++) {
        if (ticks[i - 1].place == NO_ROW || ticks[i].place == NO_ROW)
            continue;
        double from_ms = ticks[i - 1].time_ms, to_ms = ticks[i].time_ms;
        double middle = timeline->waits[cell_at(timeline, (from_ms + to_ms) / 2)];
        add_blame(blames, (struct blame){rank->thread, ticks[i - 1].place,
                                         middle - timeline->waits[cell_at(timeline, from_ms)]});
        add_blame(blames, (struct blame){rank->thread, ticks[i].place,
                                         timeline->waits[cell_at(timeline, to_ms)] - middle});
    }
}

double evidence_from_timeline(struct evidence *evidence, const struct mpi_job *job)
{
    double start_ms = INFINITY, end_ms = 0;
    for (unsigned i = 0; i < job->ticks->len; i++) {
        start_ms = MIN(start_ms, ROW(job->ticks, rank_tick, i)->time_ms);
        end_ms = MAX(end_ms, ROW(job->ticks, rank_tick, i)->time_ms);
    }
    if (end_ms <= start_ms)
        return 0;
    double cell_ms = MAX(job->spacing_ms / CELLS_PER_TICK, (end_ms - start_ms) / MOST_CELLS);
    size_t cell_count = (size_t)((end_ms - start_ms) / cell_ms) + 2;
    g_autofree double *working = g_new0(double, cell_count);
    g_autofree double *waits = g_new0(double, cell_count);
    g_autofree struct site_tally *tallies = g_new0(struct site_tally, job->sleep_site + 1);
    struct rank_timeline timeline = {job, start_ms, cell_ms, cell_count, working, waits, tallies};
    count_working(&timeline);
    for (unsigned i = 0; i < job->ranks->len; i++)
        tally_rank(&timeline, ROW(job->ranks, mpi_rank, i));

    double ticks = 0, calls = 0;
    for (uint32_t site = 0; site <= job->sleep_site; site++) {
        if (!is_resolved(&timeline, &tallies[site]))
            continue;
        evidence->late_shares[site] = tallies[site].late / tallies[site].ticks;
        ticks += tallies[site].ticks;
        calls += tallies[site].ticks - tallies[site].staying;
    }
    if (ticks == 0)
        return 0;
    sum_waits(&timeline, evidence->late_shares);
    for (unsigned i = 0; i < job->ranks->len; i++)
        blame_rank(&timeline, ROW(job->ranks, mpi_rank, i), evidence->blames);
    return ticks / MAX(calls, 1);
}
