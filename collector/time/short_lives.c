#include "collector/time/short_lives.h"

#include "common/golden_ratio.h"

#include <math.h>

/* A clock fast enough for a shorter life would slow it down too much. */
#define MIN_TRACED_LIFE_NS 1000000

enum {
    MIN_TRACE_TICKS = 3,
    SHORT_GAP_TICKS = 2,
    POOL_LIVES = 32,
    SAMPLES_PER_LIFE = 32,
    MAX_POOLS = 128,
};

/* The latest traces of one kind and class. */
struct trace_pool {
    struct {
        double cpu_ns;
        struct traced_sample samples[SAMPLES_PER_LIFE]; /* at even steps through the life */
    } traces[POOL_LIVES];
    uint64_t lives; /* all that have been added */
};

struct short_lives {
    struct profile *profile;
    uint64_t period_ns;
    double position;
    GHashTable *pools; /* by kind plus class */
};

uint64_t life_class_limit_ns(int length_class, uint64_t period_ns)
{
    return SHORT_LIFE_PERIODS * period_ns >> 2 * length_class;
}

int life_class(uint64_t cpu_ns, uint64_t period_ns)
{
    int length_class = 0;
    while (length_class + 1 < LIFE_CLASSES &&
           cpu_ns < life_class_limit_ns(length_class + 1, period_ns))
        length_class++;
    return cpu_ns < MIN_TRACED_LIFE_NS ? NO_LIFE_CLASS : length_class;
}

static uint32_t caller_of(const struct profile *profile, uint32_t context)
{
    return g_array_index(profile->spool->contexts, struct spool_context, context).parent;
}

/* The innermost call that both contexts lie in, as a frame of the first; or SPOOL_NONE. A context
 * has a higher number than its caller. */
static uint32_t shared_call(const struct profile *profile, uint32_t first, uint32_t second)
{
    for (;;) {
        uint32_t caller = caller_of(profile, first), other = caller_of(profile, second);
        if (caller == SPOOL_NONE || other == SPOOL_NONE)
            return SPOOL_NONE;
        if (caller == other)
            return first;
        if (caller > other)
            first = caller;
        else
            second = other;
    }
}

void trace_extend(GArray **trace, struct profile *profile, struct traced_sample sample,
                  uint64_t missed_ticks)
{
    if (!*trace)
        *trace = g_array_new(FALSE, FALSE, sizeof sample);
    /* The ticks are so close together that a short gap between two samples of the same call lies
     * within that call. What entered the kernel there is not known, so it is still [system]. */
    struct traced_sample missed = {.context = SPOOL_NONE, .is_in_kernel = true};
    uint32_t call = SPOOL_NONE;
    if (missed_ticks && missed_ticks <= SHORT_GAP_TICKS && (*trace)->len)
        call = shared_call(profile, sample.context,
                           g_array_index(*trace, struct traced_sample, (*trace)->len - 1).context);
    if (call != SPOOL_NONE)
        missed = (struct traced_sample){profile_marker_beneath(profile, call, MARKER_SYSTEM),
                                        sample.quality, true};
    while (missed_ticks--)
        g_array_append_val(*trace, missed);
    g_array_append_val(*trace, sample);
}

struct short_lives *short_lives_create(struct profile *profile, uint64_t period_ns)
{
    struct short_lives *lives = g_new(struct short_lives, 1);
    *lives = (struct short_lives){profile, period_ns, g_rand_double(profile->random),
                                  g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return lives;
}

void short_lives_destroy(struct short_lives *lives)
{
    g_hash_table_unref(lives->pools);
    g_free(lives);
}

static double next_position(struct short_lives *lives)
{
    return lives->position = evenly_spread_fraction(lives->position, 1);
}

/* Each tick stands for the half period on both sides of it, and the first also for the life's first
 * half period. The ticks that were due after its last sample fell in the kernel. */
static struct traced_sample draw_from_trace(const struct short_life *life, double position)
{
    double taken = life->trace ? life->trace->len : 0;
    double due = MAX((double)life->totals.cpu_ns / (double)life->trace_period_ns - 0.5, taken);
    if (!life->trace || position * due >= taken)
        return (struct traced_sample){.context = SPOOL_NONE, .is_in_kernel = true};
    double index = position * due / taken * (taken + 0.5) - 0.5;
    return g_array_index(life->trace, struct traced_sample, (guint)CLAMP(index, 0, taken - 1));
}

static gpointer pool_key(const struct short_life *life, int length_class)
{
    return GSIZE_TO_POINTER(life->kind +
                            (uint64_t)length_class); // NOLINT(performance-no-int-to-ptr)
}

static void add_to_pool(struct short_lives *lives, const struct short_life *life)
{
    gpointer key = pool_key(life, life->traced_class);
    struct trace_pool *pool = g_hash_table_lookup(lives->pools, key);
    if (!pool) {
        if (g_hash_table_size(lives->pools) == MAX_POOLS)
            g_hash_table_remove_all(lives->pools);
        pool = g_new0(struct trace_pool, 1);
        g_hash_table_insert(lives->pools, key, pool);
    }
    size_t index = pool->lives++ % POOL_LIVES;
    double offset = g_rand_double(lives->profile->random);
    pool->traces[index].cpu_ns = (double)life->totals.cpu_ns;
    for (size_t i = 0; i < SAMPLES_PER_LIFE; i++)
        pool->traces[index].samples[i] =
            draw_from_trace(life, ((double)i + offset) / SAMPLES_PER_LIFE);
}

/* A trace's chance follows its length. */
static struct traced_sample draw_from_pool(const struct trace_pool *pool, GRand *random,
                                           double position)
{
    size_t chosen = 0;
    double total_ns = 0;
    for (size_t i = 0; i < MIN(pool->lives, POOL_LIVES); i++)
        total_ns += pool->traces[i].cpu_ns;
    double rest_ns = g_rand_double(random) * total_ns;
    while (chosen + 1 < MIN(pool->lives, POOL_LIVES) &&
           (rest_ns -= pool->traces[chosen].cpu_ns) > 0)
        chosen++;
    return pool->traces[chosen].samples[(size_t)(position * SAMPLES_PER_LIFE)];
}

/* Lives near the limit of a class fall on both sides of it, so the next classes will do too. */
static const struct trace_pool *find_pool(const struct short_lives *lives,
                                          const struct short_life *life)
{
    static const double factors[] = {1, 0.8, 1.25};
    const struct trace_pool *pool = NULL;
    for (size_t i = 0; !pool && i < G_N_ELEMENTS(factors); i++) {
        int length_class =
            life_class((uint64_t)((double)life->totals.cpu_ns * factors[i]), lives->period_ns);
        if (length_class != NO_LIFE_CLASS)
            pool = g_hash_table_lookup(lives->pools, pool_key(life, length_class));
    }
    return pool;
}

/* Draws from `pool`, or from the life's own trace if that is NULL. Returns the time in the kernel.
 */
static int64_t draw_samples(struct short_lives *lives, const struct short_life *life,
                            const struct trace_pool *pool, struct thread_row *row)
{
    int64_t period_ns = (int64_t)lives->period_ns, system_ns = 0;
    row->undrawn_ns += life->totals.cpu_ns;
    int64_t count = (row->undrawn_ns + period_ns / 2) / period_ns;
    row->undrawn_ns -= count * period_ns;
    double offset = count > 0 ? next_position(lives) : 0;
    for (int64_t i = 0; i < count; i++) {
        double position = ((double)i + offset) / (double)count;
        struct traced_sample sample = pool ? draw_from_pool(pool, lives->profile->random, position)
                                           : draw_from_trace(life, position);
        struct profile_entry entry = {
            .kind = sample.is_in_kernel ? ENTRY_KERNEL_TICK : ENTRY_SAMPLE,
            .quality = sample.quality,
            .metric = METRIC_USER_SAMPLES,
            .context = sample.context,
            .time_ns =
                life->start_ns + (uint64_t)(position * (double)(life->end_ns - life->start_ns)),
        };
        thread_row_add_entry(row, lives->profile, &entry);
        system_ns += sample.is_in_kernel ? period_ns : 0;
    }
    return system_ns;
}

bool short_lives_add(struct short_lives *lives, const struct short_life *life,
                     struct thread_row *row)
{
    const struct thread_totals *totals = &life->totals;
    bool is_traced = life->trace_period_ns &&
                     (uint64_t)totals->cpu_ns >= MIN_TRACE_TICKS * life->trace_period_ns;
    if (is_traced && life->traced_class != NO_LIFE_CLASS)
        add_to_pool(lives, life);
    const struct trace_pool *pool = is_traced ? NULL : find_pool(lives, life);
    struct thread_totals correction = {0};
    if (is_traced || pool) {
        correction.system_ns = draw_samples(lives, life, pool, row) - totals->system_ns;
        correction.unsampled_ns = -totals->unsampled_ns;
    }
    /* Other threads may differ from the traced ones. Summed over a run in which N were traced, this
     * margin is the error of a share that N draws give. */
    if (pool)
        correction.margin_ns = (int64_t)((double)totals->cpu_ns / (2 * sqrt((double)pool->lives)));
    /* The ordinary clock's ticks may all miss the same period of each life. A row's first thread
     * has no others to repeat that error. */
    else if (!is_traced && thread_row_in_spool(row, lives->profile->spool)->joined_threads)
        correction.margin_ns =
            MIN(totals->cpu_ns - totals->unsampled_ns, (int64_t)lives->period_ns);
    thread_row_add_totals(row, &correction);
    return is_traced || pool;
}
