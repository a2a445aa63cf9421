#include "collector/loops/sweeps.h"

#include "collector/loops/median.h"
#include "common/golden_ratio.h"

/* A longer advance has spanned a tick that fell in the kernel, and brought no sample. */
#define LONGEST_ADVANCE_IN_MEDIANS 1.75

enum {
    FEWEST_ADVANCES = 8,
    FEWEST_RESTARTS = 2,
    FEWEST_ADVANCES_IN_ONE_SWEEP = 50,
};

static void note_words(uint32_t *rises, uint32_t *falls, const struct snapshot *earlier,
                       const struct snapshot *later)
{
    for (unsigned i = 0; i < SNAPSHOT_WORDS; i++) {
        rises[i] += later->words[i] > earlier->words[i];
        falls[i] += later->words[i] < earlier->words[i];
    }
}

void sweeps_add(struct sweeps *sweeps, unsigned level, const struct nest_sample *earlier,
                const struct nest_sample *later)
{
    float advance[NEST_LEVELS] = {0}, outermost_change = 0;
    for (unsigned i = 0; i <= level; i++) {
        if (earlier->positions[i].remaining < 0 || later->positions[i].remaining < 0)
            return;
        advance[i] = (float)(earlier->positions[i].remaining - later->positions[i].remaining);
        outermost_change = advance[i] != 0 ? advance[i] : outermost_change;
    }
    sweeps->most_remaining = MAX(sweeps->most_remaining, (double)later->positions[level].remaining);
    if (outermost_change < 0) {
        sweeps->restarts++;
        note_words(sweeps->rises, sweeps->falls, &earlier->snapshot, &later->snapshot);
    } else if (later->tick == earlier->tick + 1) {
        uint64_t slot = sweeps->advance_count++;
        if (slot >= KEPT_ADVANCES)
            slot = (slot * GOLDEN_MULTIPLIER >> 32) % sweeps->advance_count;
        for (unsigned i = 0; slot < KEPT_ADVANCES && i < NEST_LEVELS; i++)
            sweeps->advances[slot][i] = advance[i];
        note_words(sweeps->changes, sweeps->changes, &earlier->snapshot, &later->snapshot);
    }
}

/* A register or a word of the stack that moves one way at each restart, and stands still otherwise,
 * counts the sweeps. It would also move in an advance that hid a whole sweep. */
static bool has_sweep_counter(const struct sweeps *sweeps)
{
    for (unsigned i = 0; sweeps->restarts >= FEWEST_RESTARTS && i < SNAPSHOT_WORDS; i++) {
        uint64_t steady = MAX(sweeps->rises[i], sweeps->falls[i]);
        if (10 * steady >= 9 * sweeps->restarts &&
            UINT64_C(10) * sweeps->changes[i] <= MIN(sweeps->restarts, sweeps->advance_count))
            return true;
    }
    return false;
}

double sweeps_iterations_per_tick(const struct sweeps *sweeps, unsigned level,
                                  const double *trip_counts, double most_per_tick)
{
    if (sweeps->advance_count < FEWEST_ADVANCES)
        return 0;
    size_t count = MIN(sweeps->advance_count, KEPT_ADVANCES);
    double advances[KEPT_ADVANCES] = {0}, inner_iterations = 1;
    for (unsigned at = 0; at <= level; at++) {
        for (size_t i = 0; i < count; i++)
            advances[i] += sweeps->advances[i][at] * inner_iterations;
        inner_iterations *= at < level ? trip_counts[at] : 1;
    }
    double median = sort_for_median(advances, count), sum = 0;
    size_t used = 0;
    for (; used < count && advances[used] <= LONGEST_ADVANCE_IN_MEDIANS * median; used++)
        sum += advances[used];

    bool is_too_long_to_hide = sweeps->most_remaining * inner_iterations + median > most_per_tick;
    bool never_restarts =
        sweeps->restarts == 0 && sweeps->advance_count >= FEWEST_ADVANCES_IN_ONE_SWEEP;
    bool is_proven = is_too_long_to_hide || never_restarts || has_sweep_counter(sweeps);
    return is_proven && median > 0 && median <= most_per_tick ? sum / (double)used : 0;
}
