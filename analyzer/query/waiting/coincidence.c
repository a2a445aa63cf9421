/* The evidence of ticks that different ranks took at nearly the same moment. Such pairs are a fair
 * sample of all moments, even when the ticks have been thinned. */
#include "analyzer/query/waiting/evidence.h"
#include "binary/sorted_keys.h"

#include <math.h>

/* A place causes waits if, while one rank runs it, this share of the ranks that run something else
 * are in MPI, both just before and just after. Code that merely precedes or follows a call passes
 * this test on one side only. */
#define LEAST_WAITING_SHARE 0.35
#define LEAST_ONE_SIDED_SHARE 0.7

/* Outside the causes, ranks must be found at the same place more often than by chance: 0 is chance,
 * and 1 is always. If they are not, the steps are too short for "nearly the same moment" to mean
 * anything. */
#define LEAST_AGREEMENT 0.3

enum {
    FEWEST_PAIRS = 8
};

enum side {
    SIDE_BEFORE,
    SIDE_AFTER,
    SIDE_COUNT,
};

/* What other ranks did near the ticks of one place. */
struct place_pairs {
    double ticks;
    struct {
        double all, same, in_mpi;
    } sides[SIDE_COUNT];
    double waiting_ranks; /* for each rank that runs the place; 0 unless it is a cause */
};

/* The ticks from one moment to another. */
struct tick_window {
    size_t first, end;
    uint32_t in_mpi;
    uint32_t *by_place;
};

struct pairing {
    const struct mpi_job *job;
    struct keyed_value *order; /* the ticks by time */
    int64_t reach_ms;
    struct place_pairs *pairs;
};

static const struct rank_tick *tick_at(const struct pairing *pairing, size_t position)
{
    return ROW(pairing->job->ticks, rank_tick, pairing->order[position].value);
}

static uint32_t *counter_of(struct tick_window *window, const struct rank_tick *tick)
{
    return tick->place == NO_ROW ? &window->in_mpi : &window->by_place[tick->place];
}

static void move_window(const struct pairing *pairing, struct tick_window *window, int64_t from_ms,
                        int64_t to_ms)
{
    size_t count = pairing->job->ticks->len;
    for (; window->end < count && (int64_t)pairing->order[window->end].key <= to_ms; window->end++)
        ++*counter_of(window, tick_at(pairing, window->end));
    for (; (int64_t)pairing->order[window->first].key < from_ms; window->first++)
        --*counter_of(window, tick_at(pairing, window->first));
}

static void count_pairs(const struct pairing *pairing)
{
    unsigned places = pairing->job->places->places->len;
    g_autofree uint32_t *counters = g_new0(uint32_t, (size_t)SIDE_COUNT * places + 1);
    struct tick_window windows[SIDE_COUNT] = {{.by_place = counters},
                                              {.by_place = counters + places}};
    for (size_t i = 0; i < pairing->job->ticks->len; i++) {
        const struct rank_tick *tick = tick_at(pairing, i);
        if (tick->place == NO_ROW)
            continue;
        struct place_pairs *pairs = &pairing->pairs[tick->place];
        pairs->ticks++;
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            struct tick_window *window = &windows[side];
            int64_t from_ms = tick->time_ms - (side == SIDE_BEFORE ? pairing->reach_ms : 0);
            move_window(pairing, window, from_ms, from_ms + pairing->reach_ms);
            pairs->sides[side].all += (double)(window->end - window->first - 1);
            pairs->sides[side].same += window->by_place[tick->place] - 1;
            pairs->sides[side].in_mpi += window->in_mpi;
        }
    }
}

static double count_waiting_ranks(const struct place_pairs *pairs, double ranks)
{
    double least_share = 1, all = 0, same = 0;
    unsigned sides = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        double elsewhere = pairs->sides[side].all - pairs->sides[side].same;
        all += pairs->sides[side].all;
        same += pairs->sides[side].same;
        if (elsewhere < FEWEST_PAIRS)
            continue;
        least_share = MIN(least_share, pairs->sides[side].in_mpi / elsewhere);
        sides++;
    }
    /* Code that most ranks run at once delays the others only as it starts and ends, and the ticks
     * are too coarse to show that. */
    if (sides == 0 || pairs->ticks < FEWEST_PAIRS || same > all / 2 ||
        least_share < (sides == SIDE_COUNT ? LEAST_WAITING_SHARE : LEAST_ONE_SIDED_SHARE))
        return 0;
    double running = 1 + (ranks - 1) * same / all;
    return (ranks - running) / running;
}

static bool ranks_keep_step(const struct pairing *pairing)
{
    double all = 0, same = 0, by_chance = 0;
    for (unsigned place = 0; place < pairing->job->places->places->len; place++) {
        const struct place_pairs *pairs = &pairing->pairs[place];
        for (enum side side = 0; side < SIDE_COUNT && pairs->waiting_ranks == 0; side++) {
            all += pairs->sides[side].all;
            same += pairs->sides[side].same;
            by_chance += pairs->sides[side].all * pairs->ticks / pairing->job->ticks->len;
        }
    }
    return all >= FEWEST_PAIRS && same - by_chance >= LEAST_AGREEMENT * (all - by_chance);
}

static bool is_cause(const struct pairing *pairing, const struct rank_tick *tick)
{
    return tick->place != NO_ROW && pairing->pairs[tick->place].waiting_ranks > 0;
}

/* Returns the sum of the waits. */
static double add_blames(const struct pairing *pairing, GArray *blames)
{
    const struct mpi_job *job = pairing->job;
    double sum_ns = 0;
    for (unsigned i = 0; i < job->ranks->len; i++) {
        const struct mpi_rank *rank = ROW(job->ranks, mpi_rank, i);
        const struct rank_tick *ticks = rank_ticks(job, rank);
        for (const struct rank_tick *tick = ticks; tick < ticks + rank->tick_count; tick++) {
            if (!is_cause(pairing, tick))
                continue;
            struct blame blame = {rank->thread, tick->place,
                                  rank->tick_ns * pairing->pairs[tick->place].waiting_ranks};
            g_array_append_val(blames, blame);
            sum_ns += blame.wait_ns;
        }
    }
    return sum_ns;
}

/* Divides the waits among the sites whose ticks lie near those of the causes. */
static void judge_sites(const struct pairing *pairing, double wait_ns, const double *site_ns,
                        double *late_shares)
{
    const struct mpi_job *job = pairing->job;
    g_autofree double *near = g_new0(double, job->sleep_site + 1);
    double all_near = 0;
    for (size_t i = 0, cause = 0; i < job->ticks->len; i++) {
        const struct rank_tick *tick = tick_at(pairing, i);
        if (tick->site == NO_ROW)
            continue;
        while (cause < job->ticks->len &&
               ((int64_t)pairing->order[cause].key < tick->time_ms - pairing->reach_ms ||
                !is_cause(pairing, tick_at(pairing, cause))))
            cause++;
        if (cause < job->ticks->len &&
            (int64_t)pairing->order[cause].key <= tick->time_ms + pairing->reach_ms) {
            near[tick->site]++;
            all_near++;
        }
    }
    for (uint32_t site = 0; site <= job->sleep_site; site++)
        if (near[site] > 0 && site_ns[site] > 0)
            late_shares[site] = MIN(wait_ns * near[site] / all_near / site_ns[site], 1);
}

void evidence_from_coincidence(struct evidence *evidence, const struct mpi_job *job,
                               const double *site_ns)
{
    unsigned places = job->places->places->len;
    g_autofree struct keyed_value *order = g_new(struct keyed_value, job->ticks->len + 1);
    g_autofree struct place_pairs *pairs = g_new0(struct place_pairs, places + 1);
    for (unsigned i = 0; i < job->ticks->len; i++)
        order[i] = (struct keyed_value){ROW(job->ticks, rank_tick, i)->time_ms, i};
    sorted_keys_sort(order, job->ticks->len);
    int64_t period_ms = 1000 / MAX(job->selection->experiment->run.rate_hz, 1);
    struct pairing pairing = {job, order, period_ms / 2, pairs};
    count_pairs(&pairing);
    for (unsigned place = 0; place < places; place++)
        pairs[place].waiting_ranks = count_waiting_ranks(&pairs[place], job->ranks->len);
    if (ranks_keep_step(&pairing))
        judge_sites(&pairing, add_blames(&pairing, evidence->blames), site_ns,
                    evidence->late_shares);
}
