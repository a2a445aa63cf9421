#include "collector/profile/sleep_places.h"

/* Each further class holds sleeps that are twice as long. */
#define BRIEFEST_CLASS_NS 125000

/* Fewer waits in a row, as between two regions, are not yet a lock. */
#define FEWEST_LOCK_TURNS 3

#define PROLONGED_WEIGHT_RATIO 8

/* A look may fail because the kernel refuses it, or because the thread has woken and waits for a
 * CPU. One success stands for at most this many looks, two for twice as many each, and so on. */
#define MAX_LOOKS_PER_SUCCESS 10.0

/* A class that should have had more looks than this, and has none, cannot be seen. */
#define MAX_LOOKS_MISSED_BY_CHANCE 5.0

/* If looks found none of a fork's sleeps in some class, those go to its other places. */
#define UNSEEN_CLASS_WEIGHT 0.001

#define FEWEST_SAMPLED_SLEEPS 3

/* Only wild recursion has more. Past this, samples count for known forks alone. */
#define MOST_FORKS 10000

struct sampled_fork {
    double sampled_ns[SLEEP_CLASSES];
    double weight; /* room for a sum over its places */
};

struct sleep_place {
    struct sampled_fork *fork; /* or NULL */
    uint64_t weight_ns[SLEEP_CLASSES];
    double found_ns, found_class_ns[SLEEP_CLASSES]; /* what the looks give it */
    double time_ns;
    uint64_t published_ns;
};

void sleep_history_begin(struct sleep_history *history, uint64_t awake_ns)
{
    history->awake_ns = awake_ns;
    history->quick_turns = awake_ns < QUICK_TURN_NS ? history->quick_turns + 1 : 0;
    if (history->quick_turns == 0)
        history->lock_ns = 0;
}

void sleep_history_end(struct sleep_history *history, unsigned length_class, uint64_t length_ns)
{
    bool is_rapid = length_class >= RAPID_SLEEPS && length_class < LONG_SLEEPS;
    history->last_class = length_class;
    history->lock_ns = is_rapid ? history->lock_ns + length_ns : 0;
}

unsigned sleep_class(uint64_t length_ns, const struct sleep_history *before)
{
    if (length_ns >= LONG_SLEEP_NS)
        return LONG_SLEEPS;
    unsigned length_class = 0;
    for (uint64_t limit_ns = BRIEFEST_CLASS_NS;
         length_ns >= limit_ns && length_class < SHORT_LENGTHS - 1; limit_ns *= 2)
        length_class++;
    if (before->awake_ns >= JUST_WOKEN_NS || length_class >= BRIEF_LENGTHS)
        return WORKING_SLEEPS + length_class;
    if (length_class > 0 && before->last_class != RAPID_SLEEPS &&
        before->last_class != STEPPING_SLEEPS)
        return POLLING_SLEEPS + length_class;
    return (before->quick_turns >= FEWEST_LOCK_TURNS ? RAPID_SLEEPS : STEPPING_SLEEPS) +
           length_class;
}

static const int briefest_classes[SLEEP_SERIES] = {WORKING_SLEEPS, POLLING_SLEEPS, STEPPING_SLEEPS,
                                                   RAPID_SLEEPS};

static int series_of(int index)
{
    return (index >= POLLING_SLEEPS) + (index >= STEPPING_SLEEPS) + (index >= RAPID_SLEEPS);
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
    g_clear_pointer(&places->forks, g_hash_table_unref);
}

/* Makes the table, and a zeroed value of that size, if need be. */
static void *value_at(GHashTable **table, uint32_t key, size_t size)
{
    if (!*table)
        *table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    void *value = g_hash_table_lookup(*table, GUINT_TO_POINTER(key));
    if (!value) {
        value = g_malloc0(size);
        g_hash_table_insert(*table, GUINT_TO_POINTER(key), value);
    }
    return value;
}

void sleep_places_add(struct sleep_places *places, uint32_t context, uint32_t fork,
                      unsigned length_class, uint64_t weight_ns)
{
    struct sleep_place *place = value_at(&places->by_context, context, sizeof *place);
    place->fork = fork ? value_at(&places->forks, fork, sizeof *place->fork) : NULL;
    place->weight_ns[length_class] += weight_ns;
    places->weight_ns[length_class] += weight_ns;
    places->looks[length_class]++;
}

void sleep_places_add_sampled(struct sleep_places *places, uint32_t fork, unsigned length_class,
                              uint64_t weight_ns)
{
    if (places->forks && g_hash_table_size(places->forks) >= MOST_FORKS &&
        !g_hash_table_contains(places->forks, GUINT_TO_POINTER(fork)))
        return;
    struct sampled_fork *sampled = value_at(&places->forks, fork, sizeof *sampled);
    sampled->sampled_ns[length_class] += (double)weight_ns;
    places->sampled[length_class]++;
}

/* The sleeps and looks of one class, or of several that are treated as one. */
struct sleep_pool {
    double sleep_ns, weight_ns, looks;
};

static bool has_looks(const struct sleep_places *places, int briefest_class)
{
    uint64_t looks = 0;
    for (int i = 0; i < BRIEF_LENGTHS; i++)
        looks += places->looks[briefest_class + i];
    return looks > 0;
}

/* A look takes a CPU from the task. If that holds up the thread that another waits for, the look
 * finds that one in a sleep that would otherwise have been one of the briefest. Such looks stand
 * for far more time than their class has, and join the briefest class. */
static int pool_of(const struct sleep_places *places, const int64_t sleep_ns[SLEEP_CLASSES],
                   int index)
{
    bool is_prolonged =
        sleep_brief_series((unsigned)index) < SLEEP_SERIES &&
        (double)places->weight_ns[index] > PROLONGED_WEIGHT_RATIO * (double)sleep_ns[index];
    int pool = is_prolonged ? briefest_classes[series_of(index)] : index;
    /* Where no look has found close barriers, such sleeps are the first turns at a lock. */
    return pool == STEPPING_SLEEPS && !has_looks(places, STEPPING_SLEEPS) ? RAPID_SLEEPS : pool;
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

static void divide_by_looks(struct sleep_place *place, const double scales[SLEEP_CLASSES])
{
    place->found_ns = 0;
    for (unsigned i = 0; i < SLEEP_CLASSES; i++) {
        place->found_class_ns[i] = (double)place->weight_ns[i] * scales[i];
        place->found_ns += place->found_class_ns[i];
    }
    place->time_ns = place->found_ns;
}

static double weight_in_fork(const struct sleep_place *place, unsigned index)
{
    return place->found_class_ns[index] + UNSEEN_CLASS_WEIGHT * (place->found_ns + 1);
}

/* Divides anew what the looks have given to the waits of forks in one class. */
static void divide_by_samples(const GPtrArray *waits, unsigned index)
{
    struct sleep_place **places = (struct sleep_place **)waits->pdata;
    double found_ns = 0, sampled_ns = 0;
    for (guint i = 0; i < waits->len; i++)
        places[i]->fork->weight = 0;
    for (guint i = 0; i < waits->len; i++) {
        struct sampled_fork *fork = places[i]->fork;
        sampled_ns += fork->weight == 0 ? fork->sampled_ns[index] : 0;
        fork->weight += weight_in_fork(places[i], index);
        found_ns += places[i]->found_class_ns[index];
    }
    for (guint i = 0; sampled_ns > 0 && i < waits->len; i++) {
        struct sleep_place *place = places[i];
        double fork_ns = found_ns * place->fork->sampled_ns[index] / sampled_ns;
        place->time_ns += fork_ns * weight_in_fork(place, index) / place->fork->weight -
                          place->found_class_ns[index];
    }
}

static void divide(struct sleep_places *places, const int64_t sleep_ns[SLEEP_CLASSES])
{
    double scales[SLEEP_CLASSES] = {0};
    find_scales(places, sleep_ns, scales);
    g_autoptr(GPtrArray) waits = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, places->by_context);
    for (gpointer value; g_hash_table_iter_next(&all, NULL, &value);) {
        struct sleep_place *place = value;
        divide_by_looks(place, scales);
        if (place->fork)
            g_ptr_array_add(waits, place);
    }
    for (unsigned index = 0; index < SLEEP_CLASSES; index++) {
        if (places->sampled[index] >= FEWEST_SAMPLED_SLEEPS)
            divide_by_samples(waits, index);
    }
}

void sleep_places_publish(struct sleep_places *places, struct profile *profile,
                          const struct profile_thread *thread, int64_t blocked_ns,
                          const int64_t sleep_ns[SLEEP_CLASSES])
{
    if (!places->by_context)
        return;
    divide(places, sleep_ns);
    double all_ns = 0;
    for (int i = 0; i < SLEEP_CLASSES; i++)
        all_ns += (double)sleep_ns[i];
    double room = MIN((double)blocked_ns / MAX(all_ns, 1), 1);

    GHashTableIter all;
    g_hash_table_iter_init(&all, places->by_context);
    for (gpointer context, value; g_hash_table_iter_next(&all, &context, &value);) {
        struct sleep_place *place = value;
        uint64_t time_ns = (uint64_t)(MAX(place->time_ns, 0) * room);
        if (time_ns != place->published_ns)
            profile_count(profile, thread, GPOINTER_TO_UINT(context), METRIC_BLOCKED_NS,
                          time_ns - place->published_ns);
        place->published_ns = time_ns;
    }
}
