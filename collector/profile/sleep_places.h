/* Divides a thread's time asleep among the places where it slept.
 *
 * The length of every sleep is known, and the place of a long one. Of the others, looks find a
 * sample. A look misses brief sleeps more often than their time warrants, so sleeps are sorted into
 * classes, by their length and by what came before them. Each class's exact total is divided among
 * the looks that fell into it.
 *
 * Few looks find the brief waits at OpenMP's barriers and locks, and those favour the first wait
 * after a long stretch of work. But a sample just before such a sleep shows its fork: the call that
 * started the region. So samples divide those waits among the forks, and looks only within each. */
#pragma once

#include "collector/profile/profile.h"
#include "common/clock.h"

/* There are four series of classes, each from the briefest sleeps up. The last three hold only
 * brief sleeps of a thread that had just woken. In the last two, this sleep or the one before is of
 * the briefest. */
enum {
    SHORT_LENGTHS = 11,
    BRIEF_LENGTHS = 4,
    WORKING_SLEEPS = 0,
    POLLING_SLEEPS = WORKING_SLEEPS + SHORT_LENGTHS,
    STEPPING_SLEEPS = POLLING_SLEEPS + BRIEF_LENGTHS, /* as at barriers close together */
    RAPID_SLEEPS = STEPPING_SLEEPS + BRIEF_LENGTHS,   /* many in a row: a lock */
    LONG_SLEEPS = RAPID_SLEEPS + BRIEF_LENGTHS,
    SLEEP_CLASSES,
};

/* The collector nearly always sees a sleep that lasts this long. */
#define LONG_SLEEP_NS (200 * NS_PER_MS)

/* A thread that has been awake for longer has done some work. */
#define JUST_WOKEN_NS 125000

/* One that sleeps again within this time has done next to none. */
#define QUICK_TURN_NS 62500

/* What came before a thread's present sleep. */
struct sleep_history {
    uint64_t awake_ns;    /* the time since its last sleep */
    unsigned last_class;  /* of that one */
    unsigned quick_turns; /* how often in a row it has fallen asleep again at once */
    uint64_t lock_ns;     /* its time in the rapid sleeps of that row, if the last was one */
};

void sleep_history_begin(struct sleep_history *history, uint64_t awake_ns);
void sleep_history_end(struct sleep_history *history, unsigned length_class, uint64_t length_ns);

unsigned sleep_class(uint64_t length_ns, const struct sleep_history *before);

enum {
    SLEEP_SERIES = 4
};

/* The number of a class's series if its sleeps are brief, or else SLEEP_SERIES. */
unsigned sleep_brief_series(unsigned length_class);

/* Whether a look disturbs the sleeps of a class: the brief ones, except those of a thread that
 * polls, which end on a timer. */
bool sleep_is_disturbed(unsigned length_class);

/* Starts zeroed. */
struct sleep_places {
    GHashTable *by_context;
    uint64_t weight_ns[SLEEP_CLASSES], looks[SLEEP_CLASSES]; /* of all places */
    GHashTable *forks;
    uint64_t sampled[SLEEP_CLASSES]; /* the sleeps that samples have shown */
};

void sleep_places_deinit(struct sleep_places *places);

/* `weight_ns` is the sleep that a look stands for, or the exact time of a long sleep. `fork` is any
 * number that tells forks apart, or 0 outside OpenMP's waits. */
void sleep_places_add(struct sleep_places *places, uint32_t context, uint32_t fork,
                      unsigned length_class, uint64_t weight_ns);

/* A sample in that fork lay next to a brief sleep. */
void sleep_places_add_sampled(struct sleep_places *places, uint32_t fork, unsigned length_class,
                              uint64_t weight_ns);

/* Brings the thread's counts up to date, given its sleep in each class. They add up to at most
 * `blocked_ns`. */
void sleep_places_publish(struct sleep_places *places, struct profile *profile,
                          const struct profile_thread *thread, int64_t blocked_ns,
                          const int64_t sleep_ns[SLEEP_CLASSES]);
