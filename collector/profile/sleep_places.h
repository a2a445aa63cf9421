/* Divides a thread's time asleep among the places where it slept.
 *
 * The length of every sleep is known, and the place of a long one. Of the others, looks find a
 * sample. A look misses brief sleeps more often than their time warrants, so sleeps are sorted into
 * classes, by their length and by what came before them. Each class's exact total is divided among
 * the looks that fell into it. */
#pragma once

#include "collector/profile/profile.h"
#include "common/clock.h"

/* There are three series of classes, each from the briefest sleeps up. The last two hold only brief
 * sleeps of a thread that had just woken. */
enum {
    SHORT_LENGTHS = 11,
    BRIEF_LENGTHS = 4,
    WORKING_SLEEPS = 0,
    POLLING_SLEEPS = WORKING_SLEEPS + SHORT_LENGTHS,
    RAPID_SLEEPS = POLLING_SLEEPS + BRIEF_LENGTHS, /* it or the last is of the briefest: a lock */
    LONG_SLEEPS = RAPID_SLEEPS + BRIEF_LENGTHS,
    SLEEP_CLASSES,
};

/* The collector nearly always sees a sleep that lasts this long. */
#define LONG_SLEEP_NS (200 * NS_PER_MS)

/* A thread that has been awake for longer has done some work. */
#define JUST_WOKEN_NS 125000

/* `awake_ns` is the time since the thread's last sleep, and `last_class` is the class of that one.
 */
unsigned sleep_class(uint64_t length_ns, uint64_t awake_ns, unsigned last_class);

enum {
    SLEEP_SERIES = 3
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
};

void sleep_places_deinit(struct sleep_places *places);

/* `weight_ns` is the sleep that a look stands for, or the exact time of a long sleep. */
void sleep_places_add(struct sleep_places *places, uint32_t context, unsigned length_class,
                      uint64_t weight_ns);

/* Brings the thread's counts up to date, given its sleep in each class. They add up to at most
 * `blocked_ns`. */
void sleep_places_publish(struct sleep_places *places, struct profile *profile,
                          const struct profile_thread *thread, int64_t blocked_ns,
                          const int64_t sleep_ns[SLEEP_CLASSES]);
