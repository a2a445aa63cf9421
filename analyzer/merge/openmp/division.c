#include "analyzer/merge/openmp/division.h"

#include "common/golden_ratio.h"

#include <math.h>

/* A tick is not given to a short fork whose own ticks are this many further away than another's. */
#define MOST_DISTANCE 200.0

/* A tick is compared with at most this many forks, which bounds the cost of the merge. */
#define MOST_FORKS_FOR_TICKS 64

struct division *division_create(void)
{
    struct division *division = g_new(struct division, 1);
    *division = (struct division){.likely = fork_weights_create(),
                                  .votes = fork_weights_create(),
                                  .drawn = fork_weights_create()};
    return division;
}

void division_destroy(struct division *division)
{
    g_array_unref(division->likely);
    g_array_unref(division->votes);
    g_array_unref(division->drawn);
    g_free(division);
}

static GArray *emptied(GArray *array)
{
    return array->len ? g_array_set_size(array, 0) : array;
}

void division_start(struct division *division, const struct candidates *candidates)
{
    const GArray *possible = candidates->weights;
    *division = (struct division){
        .possible = possible,
        .likely = g_array_append_vals(emptied(division->likely), possible->data, possible->len),
        .votes = emptied(division->votes),
        .drawn = emptied(division->drawn),
        .is_slow = possible->len <= MOST_FORKS_FOR_TICKS && candidates->are_slow,
    };
}

void division_settle(struct division *division, double draw)
{
    if (division->likely->len > MOST_FORKS_FOR_TICKS)
        division_split(division, MOST_FORKS_FOR_TICKS, false, draw, division->drawn);
}

/* Returns a fork in which the starter was seen both before and after that moment, or NULL. A fork
 * that the worker's code does not point to counts only if the starter was waiting in it. Otherwise
 * the two ticks probably hit different runs of a short region. */
static struct fork *spanning_fork(const struct division *division, uint32_t time_ms)
{
    for (guint i = 0; i < division->possible->len; i++) {
        struct fork *fork = ROW(division->possible, fork_weight, i)->fork;
        if (fork_spans(fork, time_ms, fork_weights_find(division->likely, fork) == 0))
            return fork;
    }
    return NULL;
}

/* Draws by weight among the forks that are at most `slack` further away than the nearest. There are
 * at most MOST_FORKS_FOR_TICKS of them. */
static struct fork *draw_fork(const GArray *weights, uint32_t time_ms, double slack, double draw)
{
    double distances[MOST_FORKS_FOR_TICKS];
    double nearest = INFINITY, sum = 0;
    for (guint i = 0; i < weights->len; i++) {
        distances[i] = fork_distance(ROW(weights, fork_weight, i)->fork, time_ms);
        nearest = MIN(nearest, distances[i]);
    }
    /* A fork without ticks, whose starter only slept in it, may run at any time. */
    for (guint i = 0; i < weights->len; i++) {
        if (isinf(distances[i]) && slack > 0)
            distances[i] = nearest;
        if (distances[i] <= nearest + slack)
            sum += ROW(weights, fork_weight, i)->weight;
    }
    struct fork *chosen = NULL;
    double rest = draw * sum;
    for (guint i = 0; i < weights->len && rest >= 0; i++) {
        if (distances[i] <= nearest + slack) {
            chosen = ROW(weights, fork_weight, i)->fork;
            rest -= ROW(weights, fork_weight, i)->weight;
        }
    }
    return chosen;
}

/* The ticks that choose among the same forks share one sequence of draws. Were other regions' ticks
 * to take draws from it, theirs would be no more even than random ones. */
static double next_draw(const struct division *division, double start)
{
    return evenly_spread_fraction(start, ROW(division->possible, fork_weight, 0)->fork->draws++);
}

struct fork *division_place_tick(struct division *division, uint32_t time_ms, double draw)
{
    struct fork *fork = NULL;
    division->ticks++;
    if (division->possible->len == 1) {
        division->proven_ticks++;
        return ROW(division->possible, fork_weight, 0)->fork;
    }
    draw = next_draw(division, draw);
    if (division->is_slow)
        fork = spanning_fork(division, time_ms);
    division->proven_ticks += fork != NULL;
    if (!fork)
        fork = draw_fork(division->drawn->len ? division->drawn : division->likely, time_ms,
                         division->is_slow ? 0 : MOST_DISTANCE, draw);
    fork_weights_add(division->votes, fork, 1);
    return fork;
}

void division_split(const struct division *division, uint64_t value, bool is_samples, double draw,
                    GArray *parts)
{
    bool follows_ticks = is_samples && division->votes->len && !division->drawn->len &&
                         (division->is_slow || division->ticks == value);
    const GArray *weights = follows_ticks ? division->votes : division->likely;
    double sum = fork_weights_sum(weights), passed = 0, given = 0;
    g_array_set_size(parts, weights->len);
    guint count = 0;
    for (guint i = 0; i < weights->len; i++) {
        passed += ROW(weights, fork_weight, i)->weight;
        double due = i + 1 == weights->len ? (double)value
                                           : MIN(floor((double)value * passed / sum + draw), value);
        *ROW(parts, fork_weight, count) =
            (struct fork_weight){ROW(weights, fork_weight, i)->fork, due - given};
        count += due > given;
        given = due;
    }
    g_array_set_size(parts, count);
}
