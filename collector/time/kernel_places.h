/* Decides which code caused a thread's ticks in the kernel. Without privileges those ticks bring no
 * sample, but their moments are known, and so are moments at which code was seen to enter the
 * kernel. Each such sighting can explain a limited amount of time.
 *
 * A tick is charged to a sighting near it, and only as far as the sightings of other causes near it
 * could not explain it too. The rest stays without a caller. So the time of each cause is a lower
 * bound, even where causes alternate much faster than the clock ticks. Nearness is measured in the
 * thread's CPU time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum kernel_cause {
    CAUSE_MPI,
    CAUSE_OPENMP,
    CAUSE_IO,
    CAUSE_OTHER, /* page faults and other system calls */
    CAUSE_COUNT,
};

/* A sample just after a system call instruction explains this many ticks. For short calls there are
 * 10 to 30 ticks in the kernel for each such sample, and about 3 for a reading of a clock. */
enum {
    TICKS_PER_RETURN_SAMPLE = 40,
    TICKS_PER_CLOCK_RETURN_SAMPLE = 4,
};

#define KERNEL_PLACE_UNKNOWN UINT32_MAX

struct kernel_places;

/* `random` must outlive the result. */
struct kernel_places *kernel_places_create(uint64_t period_ns, GRand *random);
void kernel_places_destroy(struct kernel_places *places);

/* Give it every tick of the thread, in order, and call kernel_places_next after each. */
void kernel_places_kernel_tick(struct kernel_places *places, uint64_t time_ns);
void kernel_places_user_tick(struct kernel_places *places);

struct kernel_sighting {
    uint64_t explained_ns; /* the time in the kernel that the code may have caused */

    /* If not 0, a closer limit that a count of the calls gives. Further ticks go to the cause's
     * other sightings, where it has any. */
    uint64_t counted_ns;

    /* It is of a kind that comes at every inspection while its cause lasts, and so says nothing of
     * ticks further away. */
    bool is_local;
    bool is_onset; /* the code is known not to have entered the kernel just before */
};

/* The code of `context` has just been seen to enter the kernel. */
void kernel_places_sighting(struct kernel_places *places, enum kernel_cause cause, uint32_t context,
                            struct kernel_sighting sighting);

/* Whether a parallel runtime has been seen to enter the kernel lately. If so, tell
 * kernel_places_runtime_tick of the ticks in it: each shows that it is probably doing so now. */
bool kernel_places_watches_runtimes(const struct kernel_places *places);
void kernel_places_runtime_tick(struct kernel_places *places, enum kernel_cause runtime);

/* Takes the next tick whose surroundings are known, or with `is_final` any that is left. Its
 * context is KERNEL_PLACE_UNKNOWN where the evidence leaves it open. */
bool kernel_places_next(struct kernel_places *places, bool is_final, uint64_t *time_ns,
                        uint32_t *context);
