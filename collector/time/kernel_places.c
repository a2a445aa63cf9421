#include "collector/time/kernel_places.h"

#include "common/clock.h"

#include <math.h>

/* The thread's CPU time is cut into slots of one tick, or of this length if ticks are shorter. */
#define MIN_SLOT_NS (5 * NS_PER_MS)

#define CREDIT_AFTER_ONSET 0.001
#define CREDIT_WHEN_SPENT 1e-7

enum {
    /* A tick is explained from the slots within one of these distances: the least that has enough
     * evidence. */
    NEAR = 5,
    FURTHER = 20,
    FURTHEST = 64,
    SLOTS = 2 * FURTHEST + 2,

    TICKS_PER_RUNTIME_TICK = 8, /* in the kernel, that one tick in a runtime may account for */
    RUNTIME_MEMORY = 400,       /* for how many slots a runtime's sighting is remembered */
};

/* Amounts are in ticks. */
struct time_slot {
    float kernel_ticks;
    float explained[CAUSE_COUNT];     /* by the sightings of each cause */
    float explained_far[CAUSE_COUNT]; /* by those of them that are not local */
    float suspected[CAUSE_COUNT];     /* by the ticks in a runtime */
    uint32_t contexts[CAUSE_COUNT];   /* of one of those sightings */
    float unspent[CAUSE_COUNT];       /* of its counted time, in whole ticks */
    bool has_onset[CAUSE_COUNT];
};

struct waiting_tick {
    uint64_t slot, time_ns;
};

/* What the evidence says of the ticks of one slot. */
struct slot_verdict {
    uint64_t slot;
    unsigned distance;
    double shares[CAUSE_COUNT];
};

struct kernel_places {
    GRand *random;
    uint64_t period_ns, slot_ticks;
    uint64_t ticks, slot;               /* slots are numbered from SLOTS */
    uint64_t sighted_slot[CAUSE_COUNT]; /* the last of each cause; 0 for none */
    GArray *waiting;
    guint first_waiting;
    struct slot_verdict verdict;
    struct time_slot slots[SLOTS];
};

struct kernel_places *kernel_places_create(uint64_t period_ns, GRand *random)
{
    struct kernel_places *places = g_new0(struct kernel_places, 1);
    places->random = random;
    places->period_ns = period_ns;
    places->slot_ticks = MAX((MIN_SLOT_NS + period_ns / 2) / period_ns, 1);
    places->slot = SLOTS;
    places->waiting = g_array_new(FALSE, FALSE, sizeof(struct waiting_tick));
    return places;
}

void kernel_places_destroy(struct kernel_places *places)
{
    g_array_unref(places->waiting);
    g_free(places);
}

static struct time_slot *slot_at(struct kernel_places *places, uint64_t slot)
{
    return &places->slots[slot % SLOTS];
}

void kernel_places_user_tick(struct kernel_places *places)
{
    if (++places->ticks % places->slot_ticks == 0)
        *slot_at(places, ++places->slot) = (struct time_slot){0};
}

void kernel_places_kernel_tick(struct kernel_places *places, uint64_t time_ns)
{
    kernel_places_user_tick(places);
    slot_at(places, places->slot)->kernel_ticks++;
    struct waiting_tick tick = {places->slot, time_ns};
    g_array_append_val(places->waiting, tick);
}

/* Rounds up or down by chance, since many a sighting is worth a small part of a tick. */
static float counted_ticks(struct kernel_places *places, uint64_t counted_ns)
{
    if (counted_ns == 0)
        return INFINITY;
    return (float)floor((double)counted_ns / (double)places->period_ns +
                        g_rand_double(places->random));
}

void kernel_places_sighting(struct kernel_places *places, enum kernel_cause cause, uint32_t context,
                            struct kernel_sighting sighting)
{
    struct time_slot *slot = slot_at(places, places->slot);
    float ticks = (float)sighting.explained_ns / (float)places->period_ns;
    slot->explained[cause] += ticks;
    slot->explained_far[cause] += sighting.is_local ? 0 : ticks;
    slot->has_onset[cause] |= sighting.is_onset && ticks >= 1;
    float unspent = counted_ticks(places, sighting.counted_ns);
    if (slot->unspent[cause] == 0 ||
        (unspent > 0 && g_rand_double(places->random) * slot->explained[cause] <= ticks)) {
        slot->contexts[cause] = context;
        slot->unspent[cause] = unspent;
    }
    if (ticks >= 1)
        places->sighted_slot[cause] = places->slot;
}

static bool was_sighted_lately(const struct kernel_places *places, enum kernel_cause cause)
{
    return places->sighted_slot[cause] &&
           places->slot - places->sighted_slot[cause] < RUNTIME_MEMORY;
}

bool kernel_places_watches_runtimes(const struct kernel_places *places)
{
    return was_sighted_lately(places, CAUSE_MPI) || was_sighted_lately(places, CAUSE_OPENMP);
}

void kernel_places_runtime_tick(struct kernel_places *places, enum kernel_cause runtime)
{
    if (was_sighted_lately(places, runtime))
        slot_at(places, places->slot)->suspected[runtime] += TICKS_PER_RUNTIME_TICK;
}

static float explained_at(struct kernel_places *places, uint64_t slot, uint64_t centre, int cause)
{
    bool is_near = slot + NEAR >= centre && slot <= centre + NEAR;
    return is_near ? slot_at(places, slot)->explained[cause]
                   : slot_at(places, slot)->explained_far[cause];
}

/* Returns false if the slots within the verdict's distance hold too little evidence. A local
 * sighting that is too far away to explain a tick still keeps other causes from claiming it. */
static bool weigh(struct kernel_places *places, struct slot_verdict *verdict)
{
    double kernel_ticks = 0, claims[CAUSE_COUNT] = {0}, limits[CAUSE_COUNT] = {0};
    uint64_t last = MIN(verdict->slot + verdict->distance, places->slot);
    for (uint64_t at = verdict->slot - verdict->distance; at <= last; at++) {
        const struct time_slot *slot = slot_at(places, at);
        kernel_ticks += slot->kernel_ticks;
        for (int cause = 0; cause < CAUSE_COUNT; cause++) {
            claims[cause] +=
                explained_at(places, at, verdict->slot, cause) + slot->suspected[cause];
            limits[cause] += slot->explained[cause] + slot->suspected[cause];
        }
    }
    double all_claims = 0, all_limits = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        all_claims += claims[cause];
        all_limits += limits[cause];
    }
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        double unrivalled = kernel_ticks - (all_limits - limits[cause]);
        verdict->shares[cause] = MAX(MIN(claims[cause], unrivalled), 0) / kernel_ticks;
    }
    return all_claims >= kernel_ticks;
}

/* The causes that have a local sighting which explains a tick, or with `is_local` false the others
 * that have as much evidence as a tick in a runtime gives; as a set of bits. */
static unsigned causes_in(const struct time_slot *slot, bool is_local)
{
    unsigned causes = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        float ticks = is_local ? slot->explained[cause] - slot->explained_far[cause]
                               : slot->explained_far[cause] + slot->suspected[cause];
        causes |= (unsigned)(ticks >= (is_local ? 1 : TICKS_PER_RUNTIME_TICK)) << cause;
    }
    return causes;
}

/* Whether causes alternate faster than the clock ticks. Most samples of one then lie right beside a
 * local sighting of another, and a few slots without its samples do not show that it has paused. */
static bool are_causes_interleaved(struct kernel_places *places, uint64_t centre)
{
    enum {
        BESIDE = 2
    };
    unsigned sampled[CAUSE_COUNT] = {0}, beside_rival[CAUSE_COUNT] = {0};
    for (uint64_t at = centre - FURTHEST + BESIDE;
         at + BESIDE <= MIN(centre + FURTHEST, places->slot); at++) {
        unsigned causes = causes_in(slot_at(places, at), false), rivals = 0;
        for (uint64_t other = at - BESIDE; causes && other <= at + BESIDE; other++)
            rivals |= causes_in(slot_at(places, other), true);
        for (int cause = 0; causes >> cause; cause++) {
            sampled[cause] += causes >> cause & 1;
            beside_rival[cause] += (causes >> cause & 1) && (rivals & ~(1U << cause));
        }
    }
    bool is_interleaved = false;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        is_interleaved |= beside_rival[cause] >= 2 && 2 * beside_rival[cause] > sampled[cause];
    return is_interleaved;
}

static void judge(struct kernel_places *places, uint64_t slot)
{
    static const unsigned distances[] = {NEAR, FURTHER, FURTHEST};
    for (size_t i = are_causes_interleaved(places, slot); i < G_N_ELEMENTS(distances); i++) {
        places->verdict = (struct slot_verdict){.slot = slot, .distance = distances[i]};
        if (weigh(places, &places->verdict))
            return;
    }
}

/* Draws one of the cause's sightings, nearly always the nearest that explains much. Code that
 * started after the tick, or that has had its counted time, is the last choice. */
static uint32_t draw_context(struct kernel_places *places, enum kernel_cause cause)
{
    const struct slot_verdict *verdict = &places->verdict;
    uint64_t last = MIN(verdict->slot + FURTHEST, places->slot);
    struct time_slot *drawn = NULL;
    double total = 0, credit = 1;
    for (uint64_t at = verdict->slot - FURTHEST; at <= last; at++) {
        if (at > verdict->slot && slot_at(places, at)->has_onset[cause])
            credit = CREDIT_AFTER_ONSET;
        double explained = explained_at(places, at, verdict->slot, cause);
        if (explained == 0)
            continue;
        double distance = 0.5 + ABS((double)at - (double)verdict->slot);
        double weight = credit * MIN(explained / (double)places->slot_ticks, 2 * NEAR) /
                        (distance * distance * distance);
        weight *= slot_at(places, at)->unspent[cause] > 0 ? 1 : CREDIT_WHEN_SPENT;
        total += weight;
        if (g_rand_double(places->random) * total <= weight)
            drawn = slot_at(places, at);
    }
    if (!drawn)
        return KERNEL_PLACE_UNKNOWN;
    drawn->unspent[cause] = MAX(drawn->unspent[cause] - 1, 0);
    return drawn->contexts[cause];
}

bool kernel_places_next(struct kernel_places *places, bool is_final, uint64_t *time_ns,
                        uint32_t *context)
{
    if (places->first_waiting == places->waiting->len)
        return false;
    struct waiting_tick tick =
        g_array_index(places->waiting, struct waiting_tick, places->first_waiting);
    if (!is_final && places->slot <= tick.slot + FURTHEST)
        return false;
    if (++places->first_waiting * 2 >= places->waiting->len) {
        g_array_remove_range(places->waiting, 0, places->first_waiting);
        places->first_waiting = 0;
    }
    if (places->verdict.slot != tick.slot)
        judge(places, tick.slot);

    *time_ns = tick.time_ns;
    *context = KERNEL_PLACE_UNKNOWN;
    double draw = g_rand_double(places->random);
    for (int cause = 0; cause < CAUSE_COUNT && draw >= 0; cause++) {
        draw -= places->verdict.shares[cause];
        if (draw < 0)
            *context = draw_context(places, cause);
    }
    return true;
}
