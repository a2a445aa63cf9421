#include "collector/loops/trips.h"

#include "collector/loops/median.h"
#include "common/golden_ratio.h"

#include <glib.h>
#include <math.h>

#define MOST_REGULAR_SPREAD 1.05
#define MOST_STANDARD_ERROR 0.06
#define MOST_SKEW 0.1

enum {
    FEWEST_COUNTS = 5,
    FEWEST_PLACED = 30,
    FEWEST_PLACED_FOR_PROOF = 100,
};

void trips_add(struct trips *trips, struct loop_position position)
{
    if (position.remaining < 0)
        return;
    trips->placed++;
    trips->remaining_sum += (double)position.remaining;
    trips->most_remaining = MAX(trips->most_remaining, (double)position.remaining);
    if (position.done < 0)
        return;
    /* Reservoir sampling keeps counts from the whole run. */
    uint64_t slot = trips->counted++;
    if (slot >= KEPT_TRIP_COUNTS)
        slot = (slot * GOLDEN_MULTIPLIER >> 32) % trips->counted;
    if (slot < KEPT_TRIP_COUNTS)
        trips->counts[slot] = (float)position.done + (float)position.remaining + 1;
}

/* An entry is sampled in proportion to its length, so the mean of the entries is the harmonic mean
 * of the samples. */
static struct trip_estimate estimate_from_counts(const struct trips *trips)
{
    size_t size = MIN(trips->counted, KEPT_TRIP_COUNTS);
    double counts[KEPT_TRIP_COUNTS], sum = 0, squares = 0, total = (double)size;
    for (size_t i = 0; i < size; i++) {
        counts[i] = trips->counts[i];
        sum += 1 / counts[i];
        squares += 1 / (counts[i] * counts[i]);
    }
    double median = sort_for_median(counts, size);
    if (counts[size - 1 - size / 32] <= MOST_REGULAR_SPREAD * counts[size / 32])
        return (struct trip_estimate){median, median, true};
    double variance = (squares / (sum * sum) * total - 1) / (total - 1);
    bool is_proven = size >= FEWEST_PLACED && variance <= MOST_STANDARD_ERROR * MOST_STANDARD_ERROR;
    return (struct trip_estimate){is_proven ? total / sum : 0, median, false};
}

struct trip_estimate trips_estimate(const struct trips *trips, bool may_end_early)
{
    /* Samples spread evenly over an entry, so on average half of it remains. */
    double twice_mean = 2 * trips->remaining_sum / (double)MAX(trips->placed, 1) + 1;
    if (trips->counted >= FEWEST_COUNTS) {
        struct trip_estimate estimate = estimate_from_counts(trips);
        bool runs_to_end = !may_end_early || (trips->placed >= FEWEST_PLACED &&
                                              twice_mean <= (1 + MOST_SKEW) * estimate.rough);
        return runs_to_end ? estimate : (struct trip_estimate){0};
    }
    if (trips->placed < FEWEST_PLACED || may_end_early)
        return (struct trip_estimate){0};
    double longest = trips->most_remaining + 1;
    bool is_regular = trips->placed >= FEWEST_PLACED_FOR_PROOF &&
                      fabs(twice_mean - longest) <= MOST_SKEW * longest;
    return (struct trip_estimate){is_regular ? longest : 0, twice_mean, is_regular};
}
