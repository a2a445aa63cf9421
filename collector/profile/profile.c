#include "collector/profile/profile.h"

#include "common/clock.h"

#include <xxhash.h>

enum {
    /* Beyond the first limit only short chains add contexts, and beyond the second only leaves. */
    MANY_CONTEXTS = 1 << 19,
    MAX_CONTEXTS = 3 << 18,
    SHORT_CHAIN = 48,
    KEPT_FRAMES = 4, /* of a long chain */

    MIN_TICK_CAP = 256,
    MAX_TICK_CAP = 8192,
    STEP_TICKS = 4 << 20,      /* of one thread in each task */
    ALL_STEP_TICKS = 16 << 20, /* of all threads */
    TASK_TICKS = 1 << 18,
    RECENT_TICKS = 1 << 13,
};

struct chain_step {
    struct unwind_frame frame;
    uint32_t context;
};

void profile_init(struct profile *profile, struct spool_task *spool, uint32_t step_tasks)
{
    *profile = (struct profile){
        .spool = spool,
        .context_rows = g_hash_table_new(NULL, NULL),
        .count_rows = g_hash_table_new(NULL, NULL),
        .marker_module = spool->modules->len,
        .tick_cap = CLAMP(STEP_TICKS / MAX(step_tasks, 1), MIN_TICK_CAP, MAX_TICK_CAP),
        .shared_ticks = MIN(ALL_STEP_TICKS / MAX(step_tasks, 1), TASK_TICKS),
        .random = g_rand_new_with_seed((guint32)clock_ns(CLOCK_MONOTONIC)),
    };
    struct spool_module markers = {.kind = MODULE_MARKER};
    g_array_append_val(spool->modules, markers);
}

void profile_deinit(struct profile *profile)
{
    g_hash_table_unref(profile->context_rows);
    g_hash_table_unref(profile->count_rows);
    g_rand_free(profile->random);
}

/* The indexes hold a row's 64-bit hash in place of the row, which halves their memory. Even at the
 * limit on contexts, two hashes collide in one task out of a hundred million. */
static gpointer row_hash(const void *row, size_t size)
{
    return GSIZE_TO_POINTER(XXH3_64bits(row, size)); // NOLINT(performance-no-int-to-ptr)
}

/* SPOOL_NONE when the row is not there. */
static uint32_t find_row(GHashTable *index, const void *row, size_t size)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(index, row_hash(row, size))) - 1;
}

static uint32_t intern_row(GHashTable *index, GArray *table, const void *row, size_t size)
{
    uint32_t found = find_row(index, row, size);
    if (found != SPOOL_NONE)
        return found;
    g_array_append_vals(table, row, 1);
    g_hash_table_insert(index, row_hash(row, size), GUINT_TO_POINTER(table->len));
    return table->len - 1;
}

static uint32_t child_context(struct profile *profile, uint32_t parent,
                              const struct unwind_frame *frame, bool may_add)
{
    struct spool_context context = {
        .address = frame->address, .parent = parent, .module = frame->module};
    return may_add ? intern_row(profile->context_rows, profile->spool->contexts, &context,
                                sizeof context)
                   : find_row(profile->context_rows, &context, sizeof context);
}

uint32_t profile_leaf(struct profile *profile, const struct unwind_frame *leaf)
{
    return child_context(profile, SPOOL_NONE, leaf, true);
}

uint32_t profile_marker_beneath(struct profile *profile, uint32_t parent, enum marker marker)
{
    struct unwind_frame frame = {.address = marker, .module = profile->marker_module};
    return child_context(profile, parent, &frame, true);
}

uint32_t profile_marker(struct profile *profile, enum marker marker)
{
    return profile_marker_beneath(profile, SPOOL_NONE, marker);
}

/* Returns SPOOL_NONE if the chain is new and may not be added. `known` holds the last chain, root
 * first, which saves the look-ups for the frames that the two have in common. */
static uint32_t find_chain(struct profile *profile, GArray *known, const struct call_chain *chain,
                           bool may_add)
{
    uint32_t context =
        chain->quality == CHAIN_TRUNCATED ? profile_marker(profile, MARKER_TRUNCATED) : SPOOL_NONE;
    size_t shared = known->len;
    if (shared && g_array_index(profile->spool->contexts, struct spool_context,
                                g_array_index(known, struct chain_step, 0).context)
                          .parent != context)
        shared = 0;

    g_array_set_size(known, chain->count);
    for (size_t depth = 0; depth < chain->count; depth++) {
        struct chain_step *step = &g_array_index(known, struct chain_step, depth);
        const struct unwind_frame *frame = &chain->frames[chain->count - 1 - depth];
        if (depth >= shared || step->frame.address != frame->address ||
            step->frame.module != frame->module) {
            shared = 0;
            step->frame = *frame;
            step->context = child_context(profile, context, frame, may_add);
        }
        context = step->context;
        if (context == SPOOL_NONE) {
            g_array_set_size(known, 0);
            break;
        }
    }
    return context;
}

uint32_t profile_chain(struct profile *profile, GArray **last_chain, struct call_chain *chain)
{
    if (!*last_chain)
        *last_chain = g_array_new(FALSE, FALSE, sizeof(struct chain_step));
    guint contexts = profile->spool->contexts->len;
    bool may_add = contexts < (chain->count <= SHORT_CHAIN ? MAX_CONTEXTS : MANY_CONTEXTS);
    uint32_t context = find_chain(profile, *last_chain, chain, may_add);
    if (context != SPOOL_NONE)
        return context;
    spool_task_warn(profile->spool,
                    "a task reached the limit of %d calling contexts, so its new call chains of "
                    "over %d frames are truncated: profile a shorter span with duration=",
                    MANY_CONTEXTS, SHORT_CHAIN);
    chain->quality = CHAIN_TRUNCATED;
    chain->count = MIN(chain->count, contexts < MAX_CONTEXTS ? KEPT_FRAMES : 1);
    return find_chain(profile, *last_chain, chain, true);
}

bool profile_is_truncated(const struct profile *profile, uint32_t context)
{
    const struct spool_context *contexts = (struct spool_context *)profile->spool->contexts->data;
    while (contexts[context].parent != SPOOL_NONE)
        context = contexts[context].parent;
    return contexts[context].module == profile->marker_module;
}

bool profile_is_full(const struct profile *profile)
{
    return profile->spool->contexts->len >= MANY_CONTEXTS;
}

void profile_count(struct profile *profile, const struct profile_thread *thread, uint32_t context,
                   uint32_t metric, uint64_t value)
{
    GArray *counts = profile->spool->counts;
    struct spool_count count = {.thread = thread->row, .context = context, .metric = metric};
    uint32_t row = intern_row(profile->count_rows, counts, &count, sizeof count);
    g_array_index(counts, struct spool_count, row).value += value;
}

/* Keeps one tick of each pair at random, because keeping every second one could fall in step with
 * the program. */
static void halve_ticks(struct profile *profile, struct profile_thread *thread)
{
    GArray *table = profile->spool->ticks;
    struct spool_tick *ticks = (struct spool_tick *)table->data;
    uint32_t kept = 0, seen = 0, chosen = 0;
    for (uint32_t i = 0; i < table->len; i++) {
        bool is_own = ticks[i].thread == thread->row;
        if (is_own && seen % 2 == 0)
            chosen = g_rand_boolean(profile->random);
        if (!is_own || seen++ % 2 == chosen)
            ticks[kept++] = ticks[i];
    }
    g_array_set_size(table, kept);
    thread->kept_ticks /= 2;
    thread->stride *= 2;
}

void profile_tick(struct profile *profile, struct profile_thread *thread, uint32_t context,
                  uint64_t time_ns)
{
    GArray *ticks = profile->spool->ticks;
    if (thread->place == 0) {
        /* A main thread's ticks show which rank is late, and when each OpenMP region runs. */
        uint32_t task_cap = thread->is_main ? TASK_TICKS : profile->shared_ticks;
        uint32_t cap = ticks->len >= task_cap ? MIN_TICK_CAP : profile->tick_cap;
        if (thread->kept_ticks >= cap && thread->kept_ticks % 2 == 0)
            halve_ticks(profile, thread);
        thread->chosen_place =
            thread->stride > 1 ? g_rand_int(profile->random) % thread->stride : 0;
    }
    if (thread->place == thread->chosen_place) {
        struct spool_tick tick = {thread->row, context, (uint32_t)(time_ns / NS_PER_MS)};
        g_array_append_val(ticks, tick);
        thread->kept_ticks++;
    }
    thread->place = (thread->place + 1) % thread->stride;
}

void profile_move_sample(struct profile *profile, const struct profile_thread *thread,
                         uint32_t metric, uint64_t time_ns, uint32_t from, uint32_t to)
{
    profile_count(profile, thread, from, metric, (uint64_t)-1);
    profile_count(profile, thread, to, metric, 1);

    uint32_t time_ms = (uint32_t)(time_ns / NS_PER_MS);
    GArray *table = profile->spool->ticks;
    struct spool_tick *ticks = (struct spool_tick *)table->data;
    for (uint32_t i = table->len; i-- > 0 && table->len - i < RECENT_TICKS;) {
        if (ticks[i].thread == thread->row && ticks[i].time_ms == time_ms &&
            ticks[i].context == from) {
            ticks[i].context = to;
            return;
        }
    }
}
