#include "collector/profile/sleep_places.h"

/* Each further class holds sleeps that are twice as long. */
#define BRIEFEST_CLASS_NS 125000

#define PROLONGED_WEIGHT_RATIO 8

/* A look may fail because the kernel refuses it, or because the thread has woken and waits for a
 * CPU. One success stands for at most this many looks, two for twice as many each, and so on. */
#define MAX_LOOKS_PER_SUCCESS 10.0

/* A class that should have had more looks than this, and has none, cannot be seen. */
#define MAX_LOOKS_MISSED_BY_CHANCE 5.0

struct sleep_place {
    uint64_t weight_ns[SLEEP_CLASSES];
    uint64_t published_ns;
};

unsigned sleep_class(uint64_t length_ns, uint64_t awake_ns, unsigned last_class)
{
    if (length_ns >= LONG_SLEEP_NS)
        return LONG_SLEEPS;
    unsigned length_class = 0;
    for (uint64_t limit_ns = BRIEFEST_CLASS_NS;
         length_ns >= limit_ns && length_class < SHORT_LENGTHS - 1; limit_ns *= 2)
        length_class++;
    if (awake_ns >= JUST_WOKEN_NS || length_class >= BRIEF_LENGTHS)
        return WORKING_SLEEPS + length_class;
    /* Two waits in a row, as between two regions, are not yet a lock. */
    bool is_rapid = length_class == 0 || last_class == RAPID_SLEEPS;
    return (is_rapid ? RAPID_SLEEPS : POLLING_SLEEPS) + length_class;
}

static const int briefest_classes[SLEEP_SERIES] = {WORKING_SLEEPS, POLLING_SLEEPS, RAPID_SLEEPS};

static int series_of(int index)
{
    return (index >= POLLING_SLEEPS) + (index >= RAPID_SLEEPS);
}

unsigned sleep_brief_series(unsigned length_class)
{
    int series = series_of((int)length_class);
    bool is_brief = (int)length_class < briefest_classes[series] + BRIEF_LENGTHS;
    return is_brief ? (unsigned)series : SLEEP_SERIES;
}

bool sleep_is_disturbed(unsigned length_class)
{
    unsigned series = sleep_brief_series(length_class);
    return series < SLEEP_SERIES && briefest_classes[series] != POLLING_SLEEPS;
}

void sleep_places_deinit(struct sleep_places *places)
{
    g_clear_pointer(&places->by_context, g_hash_table_unref);
}

void sleep_places_add(struct sleep_places *places, uint32_t context, unsigned length_class,
                      uint64_t weight_ns)
{
    if (!places->by_context)
        places->by_context = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct sleep_place *place = g_hash_table_lookup(places->by_context, GUINT_TO_POINTER(context));
    if (!place) {
        place = g_new0(struct sleep_place, 1);
        g_hash_table_insert(places->by_context, GUINT_TO_POINTER(context), place);
    }
    place->weight_ns[length_class] += weight_ns;
    places->weight_ns[length_class] += weight_ns;
    places->looks[length_class]++;
}

/* The sleeps and looks of one class, or of several that are treated as one. */
struct sleep_pool {
    double sleep_ns, weight_ns, looks;
};

/* A look takes a CPU from the task. If that holds up the thread that another waits for, the look
 * finds that one in a sleep that would otherwise have been one of the briefest. Such looks stand
 * for far more time than their class has, and join the briefest class. */
static int pool_of(const struct sleep_places *places, const int64_t sleep_ns[SLEEP_CLASSES],
                   int index)
{
    bool is_prolonged =
        sleep_brief_series((unsigned)index) < SLEEP_SERIES &&
        (double)places->weight_ns[index] > PROLONGED_WEIGHT_RATIO * (double)sleep_ns[index];
    return is_prolonged ? briefest_classes[series_of(index)] : index;
}

/* The nearest pool of the same series that has a look, or -1. */
static int nearest_seen(const struct sleep_pool pools[LONG_SLEEPS], int pool)
{
    int nearest = -1;
    for (int other = 0; other < LONG_SLEEPS; other++) {
        if (pools[other].looks > 0 && series_of(other) == series_of(pool) &&
            (nearest < 0 || ABS(other - pool) < ABS(nearest - pool)))
            nearest = other;
    }
    return nearest;
}

/* Finds the time that each unit of weight gets. A pool that the looks have missed by chance joins
 * its nearest neighbour. */
static void find_scales(const struct sleep_places *places, const int64_t sleep_ns[SLEEP_CLASSES],
                        double scales[SLEEP_CLASSES])
{
    struct sleep_pool pools[LONG_SLEEPS] = {0};
    for (int index = 0; index < LONG_SLEEPS; index++) {
        struct sleep_pool *pool = &pools[pool_of(places, sleep_ns, index)];
        pool->sleep_ns += (double)sleep_ns[index];
        pool->weight_ns += (double)places->weight_ns[index];
        pool->looks += (double)places->looks[index];
    }
    for (int pool = 0; pool < LONG_SLEEPS; pool++) {
        int seen = nearest_seen(pools, pool);
        double scale = seen < 0 ? 0 : pools[pool].sleep_ns / pools[seen].weight_ns;
        if (seen == pool || (seen >= 0 && scale * pools[seen].looks <= MAX_LOOKS_MISSED_BY_CHANCE))
            scales[seen] = MIN(scales[seen] + scale, MAX_LOOKS_PER_SUCCESS * pools[seen].looks);
    }
    for (int index = 0; index < LONG_SLEEPS; index++)
        scales[index] = scales[pool_of(places, sleep_ns, index)];
    scales[LONG_SLEEPS] =
        MIN((double)sleep_ns[LONG_SLEEPS] / (double)MAX(places->weight_ns[LONG_SLEEPS], 1), 1);
}

void sleep_places_publish(struct sleep_places *places, struct profile *profile,
                          const struct profile_thread *thread, int64_t blocked_ns,
                          const int64_t sleep_ns[SLEEP_CLASSES])
{
    if (!places->by_context)
        return;
    double scales[SLEEP_CLASSES] = {0}, all_ns = 0;
    find_scales(places, sleep_ns, scales);
    for (int i = 0; i < SLEEP_CLASSES; i++)
        all_ns += (double)sleep_ns[i];
    double room = MIN((double)blocked_ns / MAX(all_ns, 1), 1);

    GHashTableIter all;
    g_hash_table_iter_init(&all, places->by_context);
    for (gpointer context, value; g_hash_table_iter_next(&all, &context, &value);) {
        struct sleep_place *place = value;
        double sum_ns = 0;
        for (int i = 0; i < SLEEP_CLASSES; i++)
            sum_ns += (double)place->weight_ns[i] * scales[i];
        uint64_t time_ns = (uint64_t)(sum_ns * room);
        if (time_ns != place->published_ns)
            profile_count(profile, thread, GPOINTER_TO_UINT(context), METRIC_BLOCKED_NS,
                          time_ns - place->published_ns);
        place->published_ns = time_ns;
    }
}
