/* Two clocks sample simulated programs with known answers. */
#include "collector/time/balanced_samples.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define FINE_PERIOD (1 / 3.37) /* time is counted in ordinary periods */

enum {
    PERIODS = 600,
    PHASES = 4,
    DEPTH = 3,
    ROUNDS = 20,
};

static const double shares[PHASES] = {0.06, 0.19, 0.3, 0.45};

struct outcome {
    double picked[PHASES], earned[PHASES];
    double ordinary_error;
};

/* Phases follow each other in steps of that length, or at random if it is 0. No leaf comes twice.
 */
static unsigned sample_at(double time, double step, GRand *random, struct call_chain *chain)
{
    double place = step > 0 ? fmod(time, step) / step : g_rand_double(random);
    unsigned phase = 0;
    while (phase < PHASES - 1 && (place -= shares[phase]) >= 0)
        phase++;
    chain->count = DEPTH;
    chain->frames[0] = (struct unwind_frame){.address = (uint64_t)(time * 1e6)};
    chain->frames[1] = (struct unwind_frame){.address = phase};
    chain->frames[2] = (struct unwind_frame){.address = 1000};
    return phase;
}

static struct outcome simulate(double step, GRand *random)
{
    static struct call_chain chain;
    struct balanced_samples *samples = balanced_samples_create(random);
    struct outcome outcome = {0};
    double start = g_rand_double(random), fine_time = start + FINE_PERIOD / 2;
    for (int period = 1; period <= PERIODS; period++) {
        double time = start + period;
        while (fine_time < time) {
            outcome.earned[sample_at(fine_time, step, random, &chain)] += FINE_PERIOD;
            balanced_samples_offer(samples, &chain, (uint64_t)(fine_time * 1e6),
                                   (uint64_t)(FINE_PERIOD * 1e6));
            fine_time += FINE_PERIOD;
        }
        sample_at(time, step, random, &chain);
        uint64_t picked_time = (uint64_t)(time * 1e6);
        balanced_samples_pick(samples, &chain, &picked_time);
        assert_int_equal(chain.frames[0].address, picked_time);
        assert_in_range(picked_time, (uint64_t)((time - 1) * 1e6), (uint64_t)(time * 1e6));
        outcome.picked[chain.frames[1].address]++;
    }
    outcome.ordinary_error = balanced_samples_ordinary_error(samples);
    balanced_samples_destroy(samples);
    return outcome;
}

static void each_caller_gets_its_part_of_the_fine_samples(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        struct outcome outcome =
            simulate(round % 2 ? g_rand_double_range(random, 0.2, 9) : 0, random);
        for (int phase = 0; phase < PHASES; phase++)
            assert_float_equal(outcome.picked[phase], outcome.earned[phase], 3);
    }
}

static void only_a_program_in_step_shows_a_large_error(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        assert_true(simulate(0, random).ordinary_error < 4);
        assert_true(simulate(G_PI, random).ordinary_error < 1);
        assert_true(simulate(round % 2 ? 2 : 0.5, random).ordinary_error > 5);
    }
}

static void a_period_with_an_unusable_sample_keeps_its_own(void **state G_GNUC_UNUSED)
{
    static struct call_chain chain;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    struct balanced_samples *samples = balanced_samples_create(random);
    for (int round = 0; round < 10 * ROUNDS; round++) {
        uint64_t time = 2;
        sample_at(round, 0, random, &chain);
        balanced_samples_offer(samples, round % 2 ? NULL : &chain, 1, 1);
        sample_at(round + 0.5, 0, random, &chain);
        assert_false(balanced_samples_pick(samples, round % 2 ? &chain : NULL, &time));
        assert_int_equal(time, 2);
    }
    balanced_samples_destroy(samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_caller_gets_its_part_of_the_fine_samples),
        cmocka_unit_test(only_a_program_in_step_shows_a_large_error),
        cmocka_unit_test(a_period_with_an_unusable_sample_keeps_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
