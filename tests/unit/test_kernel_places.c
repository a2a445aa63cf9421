/* Ticks in the kernel are placed by simulated sightings, in programs with known answers. */
#include "collector/time/kernel_places.h"

#include "common/clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define PERIOD_NS (5 * NS_PER_MS)

enum {
    TICKS = 40000,
    TICKS_PER_INSPECTION = 6,
    COMPUTING = CAUSE_COUNT, /* an activity, beside the causes */
};

struct program {
    double shares[CAUSE_COUNT + 1];
    unsigned phase_ticks; /* how long an activity lasts; 0 for much less than a tick */
    bool has_long_io;     /* only probes see it */
};

struct outcome {
    double truth[CAUSE_COUNT], placed[CAUSE_COUNT], open;
};

static unsigned draw_activity(const struct program *program, GRand *random)
{
    unsigned activity = 0;
    double rest = g_rand_double(random);
    while (activity < COMPUTING && (rest -= program->shares[activity]) >= 0)
        activity++;
    return activity;
}

/* The context of each sighting is its cause. */
static void take_ticks(struct kernel_places *places, bool is_final, struct outcome *outcome)
{
    uint64_t time_ns;
    for (uint32_t context; kernel_places_next(places, is_final, &time_ns, &context);)
        *(context == KERNEL_PLACE_UNKNOWN ? &outcome->open : &outcome->placed[context]) +=
            100.0 / TICKS;
}

/* Short calls spend three quarters of their time in the kernel, and one tick in 25 stands after
 * one. */
static struct outcome simulate(const struct program *program, GRand *random)
{
    struct kernel_places *places = kernel_places_create(PERIOD_NS, random);
    struct outcome outcome = {0};
    unsigned activity = COMPUTING;
    for (unsigned tick = 0; tick < TICKS; tick++) {
        if (program->phase_ticks == 0 || tick % program->phase_ticks == 0)
            activity = draw_activity(program, random);
        bool is_long = activity == CAUSE_IO && program->has_long_io;
        double luck = g_rand_double(random);
        if (activity != COMPUTING && (is_long || luck < 0.75)) {
            kernel_places_kernel_tick(places, tick);
            outcome.truth[activity] += 100.0 / TICKS;
        } else {
            kernel_places_user_tick(places);
            if (activity != COMPUTING && luck > 0.96)
                kernel_places_sighting(
                    places, activity, activity,
                    (struct kernel_sighting){.explained_ns = TICKS_PER_RETURN_SAMPLE * PERIOD_NS});
            else if (activity == CAUSE_MPI)
                kernel_places_runtime_tick(places, CAUSE_MPI);
        }
        bool is_in_io =
            activity == CAUSE_IO || (program->phase_ticks == 0 && program->shares[CAUSE_IO] > 0);
        if (tick % TICKS_PER_INSPECTION == 0 && is_in_io)
            kernel_places_sighting(
                places, CAUSE_IO, CAUSE_IO,
                (struct kernel_sighting){.explained_ns = 80 * NS_PER_MS, .is_local = true});
        take_ticks(places, false, &outcome);
    }
    take_ticks(places, true, &outcome);
    kernel_places_destroy(places);
    return outcome;
}

static struct program random_program(GRand *random, unsigned phase_ticks)
{
    double mpi = g_rand_double_range(random, 0.1, 0.6), io = g_rand_double_range(random, 0.1, 0.4);
    return (struct program){.shares = {[CAUSE_MPI] = mpi, [CAUSE_IO] = io},
                            .phase_ticks = phase_ticks,
                            .has_long_io = g_rand_boolean(random)};
}

static void one_cause_gets_its_time(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned phase_ticks = 0; phase_ticks < 100; phase_ticks = 3 * phase_ticks + 1) {
        struct program program = {.shares = {[CAUSE_MPI] = 0.5}, .phase_ticks = phase_ticks};
        struct outcome outcome = simulate(&program, random);
        assert_float_equal(outcome.placed[CAUSE_MPI], outcome.truth[CAUSE_MPI], 5);
        assert_float_equal(outcome.placed[CAUSE_MPI] + outcome.open, outcome.truth[CAUSE_MPI],
                           0.01);
    }
}

static void causes_in_long_phases_are_told_apart(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 10; round++) {
        struct program program = random_program(random, 60);
        struct outcome outcome = simulate(&program, random);
        assert_float_equal(outcome.placed[CAUSE_MPI], outcome.truth[CAUSE_MPI], 8);
        assert_float_equal(outcome.placed[CAUSE_IO], outcome.truth[CAUSE_IO], 8);
    }
}

static void no_cause_gets_more_than_its_time_however_they_mix(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (unsigned round = 0; round < 40; round++) {
        struct program program = random_program(random, round % 4 * (round % 4) * 2);
        struct outcome outcome = simulate(&program, random);
        assert_true(outcome.placed[CAUSE_MPI] <= outcome.truth[CAUSE_MPI] + 1);
        assert_true(outcome.placed[CAUSE_IO] <= outcome.truth[CAUSE_IO] + 1);
    }
}

/* Probes see the small messages at every inspection, and only rare samples show the polling. */
static void frequent_sightings_get_only_their_counted_time(void **state G_GNUC_UNUSED)
{
    enum {
        POLLING,
        SENDING
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int sending_pct = 1; sending_pct < 30; sending_pct *= 3) {
        struct kernel_places *places = kernel_places_create(PERIOD_NS, random);
        struct outcome outcome = {0};
        for (unsigned tick = 0; tick < TICKS; tick++) {
            double luck_pct = g_rand_double_range(random, 0, 100);
            if (luck_pct < 40 + sending_pct)
                kernel_places_kernel_tick(places, tick);
            else
                kernel_places_user_tick(places);
            if (luck_pct > 97)
                kernel_places_sighting(
                    places, CAUSE_MPI, POLLING,
                    (struct kernel_sighting){.explained_ns = TICKS_PER_RETURN_SAMPLE * PERIOD_NS});
            if (tick % TICKS_PER_INSPECTION == 0)
                kernel_places_sighting(
                    places, CAUSE_MPI, SENDING,
                    (struct kernel_sighting){.explained_ns = 80 * NS_PER_MS,
                                             .counted_ns = TICKS_PER_INSPECTION * PERIOD_NS *
                                                           sending_pct / 100,
                                             .is_local = true});
            take_ticks(places, false, &outcome);
        }
        kernel_places_destroy(places);
        assert_float_equal(outcome.placed[POLLING], 40, 4);
        assert_float_equal(outcome.placed[SENDING], sending_pct, 4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_cause_gets_its_time),
        cmocka_unit_test(causes_in_long_phases_are_told_apart),
        cmocka_unit_test(no_cause_gets_more_than_its_time_however_they_mix),
        cmocka_unit_test(frequent_sightings_get_only_their_counted_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
