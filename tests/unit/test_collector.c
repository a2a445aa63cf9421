/* The collector's bookkeeping, on simulated threads with known answers. */
#include "collector/code/address_map.h"
#include "collector/profile/profile.h"
#include "collector/tasks/mpi_identity.h"
#include "collector/tasks/sleepers.h"
#include "collector/time/accounting.h"
#include "common/clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define PERIOD_NS (5 * NS_PER_MS)

struct machine {
    struct spool_task spool;
    struct profile profile;
    struct accounting *accounting;
    struct thread_times threads[2];
    struct profile_thread profiled;
    GArray *last_chain;
    uint32_t sleep_place, sleep_fork, running_fork, sampled_fork;
    struct sleep_places sleeps;
    uint64_t kernel_ticks;
    GRand *random;
    uint64_t now_ns;
    uint64_t phases_ns[2]; /* of the simulated clock events */
};

static void count_tick(struct thread_times *thread G_GNUC_UNUSED, uint64_t time_ns G_GNUC_UNUSED,
                       void *machine)
{
    ((struct machine *)machine)->kernel_ticks++;
}

static void note_sleep(struct thread_times *thread G_GNUC_UNUSED, unsigned length_class,
                       uint64_t weight_ns, void *data)
{
    struct machine *machine = data;
    sleep_places_add(&machine->sleeps, machine->sleep_place, machine->sleep_fork, length_class,
                     weight_ns);
}

static void note_sampled_sleep(struct thread_times *thread G_GNUC_UNUSED, unsigned length_class,
                               uint64_t length_ns, double count, void *data)
{
    struct machine *machine = data;
    if (machine->sampled_fork)
        sleep_places_add_sampled(&machine->sleeps, machine->sampled_fork, length_class,
                                 (uint64_t)((double)length_ns * count));
}

static int set_up(void **state)
{
    struct machine *machine = *state = g_new0(struct machine, 1);
    spool_task_init(&machine->spool);
    profile_init(&machine->profile, &machine->spool, 1);
    g_rand_set_seed(machine->profile.random, 5);
    machine->accounting = accounting_create(
        (struct accounting_listener){count_tick, note_sleep, note_sampled_sleep, machine}, 1,
        PERIOD_NS, false);
    machine->random = g_rand_new_with_seed(6);
    machine->profiled.stride = 1;
    for (uint32_t i = 0; i < 2; i++) {
        accounting_start(machine->accounting, &machine->threads[i], STATE_PREEMPTED, 0);
    }
    return 0;
}

static int tear_down(void **state)
{
    struct machine *machine = *state;
    g_clear_pointer(&machine->last_chain, g_array_unref);
    sleep_places_deinit(&machine->sleeps);
    accounting_destroy(machine->accounting);
    profile_deinit(&machine->profile);
    spool_task_deinit(&machine->spool);
    g_rand_free(machine->random);
    g_free(machine);
    return 0;
}

/* Runs a thread for a while; ticks bring samples only when `is_sampled`. */
static void run(struct machine *machine, int thread, int stream, uint64_t length_ns,
                bool is_sampled)
{
    uint64_t *phase_ns = &machine->phases_ns[stream];
    accounting_run(machine->accounting, &machine->threads[thread], 0, stream + 1, machine->now_ns);
    while (*phase_ns + length_ns >= PERIOD_NS) {
        length_ns -= PERIOD_NS - *phase_ns;
        machine->now_ns += PERIOD_NS - *phase_ns;
        *phase_ns = 0;
        if (!is_sampled)
            continue;
        accounting_sample(machine->accounting, &machine->threads[thread], 0, stream + 1,
                          machine->now_ns);
        machine->sampled_fork = machine->running_fork;
        accounting_note_place(machine->accounting, &machine->threads[thread], machine->now_ns, 0);
    }
    *phase_ns += length_ns;
    machine->now_ns += length_ns;
}

static void stop(struct machine *machine, int thread, enum run_state state)
{
    accounting_stop(machine->accounting, &machine->threads[thread], state, machine->now_ns);
}

static struct thread_totals published(struct machine *machine, int thread)
{
    stop(machine, thread, STATE_UNKNOWN);
    return accounting_totals(machine->accounting, &machine->threads[thread], machine->now_ns);
}

static uint64_t random_ns(struct machine *machine, uint64_t most_ms)
{
    return g_rand_int(machine->random) % (most_ms * NS_PER_MS);
}

static void missed_ticks_are_system_time(void **state)
{
    struct machine *machine = *state;
    uint64_t user_ns = 0, system_ns = 0, asleep_ns = 0;
    for (int round = 0; round < 20000; round++) {
        uint64_t lengths[] = {random_ns(machine, 12), random_ns(machine, 4), random_ns(machine, 9)};
        run(machine, 0, 0, lengths[0], true);
        run(machine, 0, 0, lengths[1], false);
        stop(machine, 0, STATE_BLOCKED);
        machine->now_ns += lengths[2];
        user_ns += lengths[0];
        system_ns += lengths[1];
        asleep_ns += lengths[2];
    }
    struct thread_totals row = published(machine, 0);
    assert_int_equal(row.cpu_ns, user_ns + system_ns);
    assert_int_equal(row.blocked_ns, asleep_ns);
    assert_int_equal(row.unsampled_ns, 0);
    assert_in_range(row.system_ns, system_ns * 97 / 100, system_ns * 103 / 100);
    assert_in_range(machine->kernel_ticks, row.system_ns / PERIOD_NS - 1,
                    row.system_ns / PERIOD_NS + 1);
}

/* Such a clock misses no tick, but each comes late by the time in the kernel since the last. */
static void a_clock_that_stands_still_in_the_kernel_gives_its_ticks_too(void **state)
{
    enum {
        SAMPLES = 2000
    };
    struct machine *machine = *state;
    for (uint64_t percent = 1; percent < 100; percent += 2) {
        uint64_t delay_ns = PERIOD_NS * percent / (100 - percent);
        machine->kernel_ticks = 0;
        accounting_run(machine->accounting, &machine->threads[0], 0, 1, machine->now_ns);
        for (int i = 0; i < SAMPLES; i++) {
            machine->now_ns += PERIOD_NS + delay_ns;
            accounting_sample(machine->accounting, &machine->threads[0], 0, 1, machine->now_ns);
        }
        assert_float_equal(100.0 * (double)machine->kernel_ticks /
                               (double)(machine->kernel_ticks + SAMPLES),
                           percent, 0.2);
    }
}

static void threads_that_share_a_clock_get_no_false_system_time(void **state)
{
    struct machine *machine = *state;
    for (int round = 0; round < 5000; round++) {
        run(machine, round % 2, 0, random_ns(machine, 8), true);
        stop(machine, round % 2, STATE_PREEMPTED);
    }
    struct thread_totals first = published(machine, 0), second = published(machine, 1);
    assert_int_equal(first.system_ns + second.system_ns, 0);
    assert_int_equal(first.cpu_ns + second.cpu_ns, machine->now_ns);
    assert_int_equal(first.preempted_ns, second.cpu_ns);
}

static void lost_time_is_unsampled_and_not_system(void **state)
{
    struct machine *machine = *state;
    run(machine, 0, 0, NS_PER_S, true);
    run(machine, 0, 0, NS_PER_S, false);
    accounting_lose_samples(machine->accounting, 0, 200);
    run(machine, 0, 0, NS_PER_S, true);
    run(machine, 0, 0, NS_PER_S, false);
    accounting_lose_track(machine->accounting, 0);
    run(machine, 0, 0, NS_PER_S, true);
    accounting_reconcile(machine->accounting, &machine->threads[0], 5 * NS_PER_S, PERIOD_NS, true);
    struct thread_totals row = published(machine, 0);
    assert_int_equal(row.cpu_ns, 5 * NS_PER_S);
    assert_int_equal(row.unsampled_ns, 2 * NS_PER_S);
    assert_int_equal(row.system_ns, 0);
    assert_int_equal(row.lost_samples, 400);
}

static void ticks_that_a_hypervisor_swallowed_are_not_system_time(void **state)
{
    struct machine *machine = *state;
    run(machine, 0, 0, 2 * NS_PER_S, false);
    run(machine, 0, 0, 2 * NS_PER_S, true);
    accounting_check_system(&machine->threads[0], 1900 * NS_PER_MS);
    assert_int_equal(published(machine, 0).system_ns, 2 * NS_PER_S);
    accounting_check_system(&machine->threads[0], 500 * NS_PER_MS);
    struct thread_totals row = published(machine, 0);
    assert_int_equal(row.system_ns, 500 * NS_PER_MS);
    assert_int_equal(row.cpu_ns, 4 * NS_PER_S);
}

static void ticks_that_a_hypervisor_swallowed_lose_their_place(void **state)
{
    struct machine *machine = *state;
    struct thread_row *row = thread_row_create(&machine->profile, &(struct spool_thread){0});
    for (uint32_t context = 0; context < 2; context++) {
        struct profile_entry tick = {
            .kind = ENTRY_KERNEL_TICK, .quality = CHAIN_COMPLETE, .context = context};
        for (int i = 0; i < 50; i++)
            thread_row_add_entry(row, &machine->profile, &tick);
        row->live = (struct thread_totals){.cpu_ns = NS_PER_S,
                                           .system_ns = (50 + 10 * context) * PERIOD_NS};
        thread_row_publish(row, &machine->profile, PERIOD_NS);
    }
    const struct spool_count *counts = (struct spool_count *)machine->spool.counts->data;
    assert_int_equal(counts[0].value, 50);
    assert_int_equal(counts[1].value, 10);
    assert_int_equal(thread_row_in_spool(row, &machine->spool)->complete_chains, 60);
    assert_int_equal(thread_row_in_spool(row, &machine->spool)->system_ns, 0);
    thread_row_destroy(row);
}

static void a_thread_without_samples_is_unsampled(void **state)
{
    struct machine *machine = *state;
    run(machine, 0, 0, 3 * NS_PER_MS, true);
    struct thread_totals row = published(machine, 0);
    assert_int_equal(row.unsampled_ns, 3 * NS_PER_MS);
    assert_int_equal(row.system_ns, 0);
}

static void sleep_in(struct machine *machine, uint32_t context, uint64_t length_ns)
{
    run(machine, 0, 0, 0, true);
    stop(machine, 0, STATE_BLOCKED);
    if (random_ns(machine, 30) < length_ns) {
        machine->sleep_place = context;
        machine->threads[0].look_ns = machine->now_ns + 1;
        machine->threads[0].look_weight_ns = 30 * NS_PER_MS;
    }
    machine->now_ns += length_ns;
    accounting_advance(machine->accounting, &machine->threads[0], machine->now_ns - length_ns / 3);
}

static struct thread_totals publish_sleeps(struct machine *machine)
{
    struct thread_totals row = published(machine, 0);
    sleep_places_publish(&machine->sleeps, &machine->profile, &machine->profiled, row.blocked_ns,
                         row.sleep_ns);
    return row;
}

static uint64_t slept_at(const struct machine *machine, uint32_t context)
{
    for (guint i = 0; i < machine->spool.counts->len; i++) {
        const struct spool_count *count =
            &g_array_index(machine->spool.counts, struct spool_count, i);
        if (count->context == context)
            return count->value;
    }
    return 0;
}

static void sleeps_seen_now_and_then_stand_for_the_rest(void **state)
{
    struct machine *machine = *state;
    sleep_in(machine, 0, 10 * NS_PER_S);
    for (int round = 0; round < 100000; round++) {
        sleep_in(machine, 1, NS_PER_MS);
        sleep_in(machine, 2, 3 * NS_PER_MS);
        if (round % 1000 == 0)
            sleep_in(machine, 3, 100 * NS_PER_MS);
    }
    struct thread_totals row = publish_sleeps(machine);
    assert_int_equal(slept_at(machine, 0), 10 * NS_PER_S);
    assert_in_range(slept_at(machine, 1) / NS_PER_S, 92, 108);
    assert_in_range(slept_at(machine, 2) / NS_PER_S, 292, 308);
    assert_in_range(slept_at(machine, 3) / NS_PER_S, 9, 10);

    /* The kernel's figure for the CPU time may leave less room for sleep later. */
    for (int64_t blocked_ns = row.blocked_ns; blocked_ns > 0; blocked_ns /= 7) {
        sleep_places_publish(&machine->sleeps, &machine->profile, &machine->profiled, blocked_ns,
                             row.sleep_ns);
        uint64_t sum_ns = 0;
        for (uint32_t context = 0; context < 4; context++)
            sum_ns += slept_at(machine, context);
        assert_in_range(sum_ns, MAX(blocked_ns - 4, 0), blocked_ns);
    }
}

static void sleeps_that_no_look_can_catch_are_not_given_to_others(void **state)
{
    struct machine *machine = *state;
    for (int round = 0; round < 1000; round++) {
        sleep_in(machine, 0, 4 * NS_PER_MS);
        for (int i = 0; i < 100; i++) {
            run(machine, 0, 0, 0, true);
            stop(machine, 0, STATE_BLOCKED);
            machine->now_ns += 40000;
        }
    }
    struct thread_totals row = publish_sleeps(machine);
    assert_int_equal(row.blocked_ns, 8 * NS_PER_S);
    assert_in_range(slept_at(machine, 0), 4 * NS_PER_S - 1, 4 * NS_PER_S);
}

/* Between two sleeps at a barrier, a thread sleeps 40 times at a lock. Only the sleeps that a look
 * prolongs are seen there. */
static void a_sleep_that_a_look_prolongs_stands_for_the_briefest(void **state)
{
    struct machine *machine = *state;
    for (int round = 0; round < 10000; round++) {
        run(machine, 0, 0, NS_PER_MS, true);
        sleep_in(machine, 0, 200000);
        for (int i = 0; i < 40; i++) {
            bool is_seen = i == 20 && round % 37 == 0;
            run(machine, 0, 0, 20000, true);
            stop(machine, 0, STATE_BLOCKED);
            machine->sleep_place = 1;
            machine->threads[0].look_ns = machine->now_ns + 1;
            machine->threads[0].look_weight_ns = is_seen ? 30 * NS_PER_MS : 0;
            machine->now_ns += is_seen ? 200000 : 20000;
        }
    }
    run(machine, 0, 0, 0, true);
    publish_sleeps(machine);
    assert_in_range(slept_at(machine, 0) / NS_PER_MS, 1990, 2000);
    assert_in_range(slept_at(machine, 1) / NS_PER_MS, 8000, 8060);
}

/* The fork's only place has its number. */
static void work_and_wait(struct machine *machine, uint32_t fork, uint64_t work_ns, bool is_seen)
{
    machine->running_fork = fork;
    run(machine, 0, 0, work_ns + g_rand_int(machine->random) % (work_ns / 4), true);
    stop(machine, 0, STATE_BLOCKED);
    machine->sleep_place = machine->sleep_fork = fork;
    machine->threads[0].look_ns = machine->now_ns + 1;
    machine->threads[0].look_weight_ns = is_seen ? 30 * NS_PER_MS : 0;
    machine->now_ns += 20000;
}

/* Both forks wait for 20 microseconds at a time, the second three times as often. But looks find
 * the first ten times as often. */
static void assert_samples_divide_waits(struct machine *machine, uint64_t work_ns, bool is_lock)
{
    for (int round = 0; round < 10000; round++) {
        for (uint32_t fork = 1; fork <= 2; fork++) {
            for (int i = 0; i < (fork == 1 ? 30 : 90); i++)
                work_and_wait(machine, fork, work_ns,
                              i == 9 && round % (fork == 1 ? 10 : 100) == 0);
            if (is_lock)
                run(machine, 0, 0, NS_PER_MS, true);
        }
    }
    run(machine, 0, 0, 0, true);
    struct thread_totals row = publish_sleeps(machine);
    uint64_t placed_ns = slept_at(machine, 1) + slept_at(machine, 2);
    assert_in_range(100 * placed_ns / (uint64_t)row.blocked_ns, 90, 100);
    assert_in_range(100 * slept_at(machine, 1) / placed_ns, 21, 29);
}

static void samples_divide_waits_at_barriers_among_forks(void **state)
{
    assert_samples_divide_waits(*state, 150000, false);
}

static void samples_divide_waits_at_locks_among_forks(void **state)
{
    assert_samples_divide_waits(*state, 10000, true);
}

/* A thread polls through brief sleeps at first, and one look finds it in a longer one. Later it
 * sleeps at a lock, where the only look finds it woken and waiting for the collector's CPU. */
static void polling_does_not_take_the_sleeps_at_a_lock(void **state)
{
    struct machine *machine = *state;
    struct thread_times *thread = &machine->threads[0];
    for (int i = 0; i < 6000; i++) {
        bool is_polling = i < 1000, is_seen = is_polling ? i % 200 == 100 : i == 3000;
        run(machine, 0, 0, 20000, true);
        stop(machine, 0, STATE_BLOCKED);
        machine->sleep_place = !is_polling;
        thread->look_ns = machine->now_ns + 1;
        thread->look_weight_ns = is_seen ? 30 * NS_PER_MS : 0;
        thread->was_woken_in_look = !is_polling;
        uint64_t usual_ns = is_polling ? 160000 : 20000,
                 prolonged_ns = is_polling ? 400000 : 1500000;
        machine->now_ns += i == 100 || i == 3000 ? prolonged_ns : usual_ns;
    }
    run(machine, 0, 0, 0, true);
    publish_sleeps(machine);
    assert_in_range(slept_at(machine, 0) / NS_PER_MS, 159, 162);
    assert_in_range(slept_at(machine, 1) / NS_PER_MS, 99, 102);
}

/* A thread sleeps equally long at two places. Before the first it works for a while, during which
 * the collector gets no CPU, so the looks that fall due then find it there too. */
static void a_late_look_favours_no_place(void **state)
{
    struct machine *machine = *state;
    struct thread_times *thread = &machine->threads[0];
    const uint64_t length_ns = 2 * NS_PER_MS, interval_ns = 8 * NS_PER_MS;
    for (uint32_t i = 0; i < 20000; i++) {
        uint64_t busy_ns = i % 2 == 0 ? 2 * NS_PER_MS : 0;
        uint64_t due_ns = machine->now_ns + NS_PER_MS + random_ns(machine, 8);
        run(machine, 0, 0, NS_PER_MS + busy_ns, true);
        stop(machine, 0, STATE_BLOCKED);
        machine->sleep_place = i % 2;
        thread->look_ns = MAX(due_ns, machine->now_ns + 1);
        thread->look_delay_ns = thread->look_ns - due_ns;
        machine->now_ns += length_ns;
        thread->look_weight_ns = thread->look_ns < machine->now_ns ? interval_ns : 0;
    }
    run(machine, 0, 0, 0, true);
    publish_sleeps(machine);
    assert_in_range(slept_at(machine, 0) / NS_PER_MS, 19000, 21000);
    assert_in_range(slept_at(machine, 1) / NS_PER_MS, 19000, 21000);
}

/* Returns the interval of the looks after `seconds` of such steps, with an inspection after each.
 */
static uint64_t pace_after(struct task *task, uint64_t awake_ns, uint64_t step_ns, uint64_t seconds)
{
    struct thread thread = {0};
    uint64_t interval_ns = 0;
    for (uint64_t step = 0; step < seconds * NS_PER_S / step_ns; step++) {
        sleepers_note_sleep(task, &thread, awake_ns);
        interval_ns = sleepers_look_interval_ns(task, step_ns);
    }
    return interval_ns;
}

static void only_frequent_sleeps_after_work_get_further_looks_and_fewer_with_time(void **state)
{
    (void)state;
    struct task task = {0};
    assert_int_equal(pace_after(&task, 20000, 10 * NS_PER_MS, 2), UINT64_MAX);
    assert_int_equal(pace_after(&task, NS_PER_MS, 100 * NS_PER_MS, 2), UINT64_MAX);
    assert_in_range(pace_after(&task, NS_PER_MS, 30 * NS_PER_MS, 2) / NS_PER_MS, 5, 6);
    assert_in_range(pace_after(&task, NS_PER_MS, 30 * NS_PER_MS, 30) / NS_PER_MS, 30, 40);
    assert_int_equal(pace_after(&task, 20000, 10 * NS_PER_MS, 1), UINT64_MAX);
}

static void ticks_are_thinned_evenly_and_out_of_step(void **state)
{
    enum {
        TICKS = 1000000
    };
    struct machine *machine = *state;
    for (uint32_t i = 0; i < TICKS; i++)
        profile_tick(&machine->profile, &machine->profiled, i % 2, i * NS_PER_MS);
    GArray *ticks = machine->spool.ticks;
    uint32_t odd = 0, early = 0;
    for (guint i = 0; i < ticks->len; i++) {
        odd += g_array_index(ticks, struct spool_tick, i).context;
        early += g_array_index(ticks, struct spool_tick, i).time_ms < TICKS / 10;
    }
    assert_in_range(ticks->len, 4096, 8192);
    assert_in_range(odd, ticks->len * 45 / 100, ticks->len * 55 / 100);
    assert_in_range(early, ticks->len / 10 - 2, ticks->len / 10 + 2);
}

static void a_large_step_thins_its_workers_ticks_but_not_its_main_threads(void **state)
{
    enum {
        TASKS = 500,
        THREADS = 64,
        TICKS = 20000,
    };
    struct machine *machine = *state;
    profile_deinit(&machine->profile);
    profile_init(&machine->profile, &machine->spool, TASKS);
    g_rand_set_seed(machine->profile.random, 5);
    struct profile_thread threads[THREADS];
    for (uint32_t row = 0; row < THREADS; row++)
        threads[row] = (struct profile_thread){.row = row, .is_main = row == 0, .stride = 1};
    for (uint64_t i = 0; i < (uint64_t)TICKS * THREADS; i++)
        profile_tick(&machine->profile, &threads[i % THREADS], 0, i / THREADS * NS_PER_MS);

    assert_in_range(machine->spool.ticks->len * TASKS, 8 << 20, 17 << 20);
    assert_in_range(threads[0].kept_ticks, 4096, 8192);
    for (uint32_t row = 1; row < THREADS; row++)
        assert_in_range(threads[row].kept_ticks, 128, 2048);
}

static void a_chain_reads_back_from_its_context(void **state)
{
    struct machine *machine = *state;
    static struct call_chain chain;
    for (int round = 0; round < 20000; round++) {
        chain.quality = g_rand_boolean(machine->random) ? CHAIN_COMPLETE : CHAIN_TRUNCATED;
        chain.count = g_rand_int_range(machine->random, 1, 6);
        for (size_t i = 0; i < chain.count; i++)
            chain.frames[i] = (struct unwind_frame){g_rand_int(machine->random) % 2,
                                                    1 + g_rand_int(machine->random) % 2};
        uint32_t row = profile_chain(&machine->profile, &machine->last_chain, &chain);
        for (size_t i = 0; i < chain.count; i++) {
            const struct spool_context *context =
                &g_array_index(machine->spool.contexts, struct spool_context, row);
            assert_int_equal(context->address, chain.frames[i].address);
            assert_int_equal(context->module, chain.frames[i].module);
            row = context->parent;
        }
        assert_int_equal(row, chain.quality == CHAIN_COMPLETE
                                  ? SPOOL_NONE
                                  : profile_marker(&machine->profile, MARKER_TRUNCATED));
    }
}

static void short_chains_stay_whole_at_the_limit_on_contexts(void **state)
{
    struct machine *machine = *state;
    static struct call_chain chain;
    for (uint64_t address = 0; machine->spool.warnings->len == 0;) {
        chain.quality = CHAIN_COMPLETE;
        for (chain.count = 0; chain.count < UNWIND_MAX_FRAMES; chain.count++)
            chain.frames[chain.count] = (struct unwind_frame){address++, 1};
        profile_chain(&machine->profile, &machine->last_chain, &chain);
    }
    assert_int_equal(chain.quality, CHAIN_TRUNCATED);
    chain.quality = CHAIN_COMPLETE;
    chain.count = 20;
    assert_false(profile_is_truncated(
        &machine->profile, profile_chain(&machine->profile, &machine->last_chain, &chain)));
    assert_int_equal(chain.count, 20);
}

static void the_latest_mapping_owns_each_address(void **state)
{
    enum {
        SPACE = 64
    };
    struct machine *machine = *state;
    g_autoptr(GArray) map = address_map_create();
    uint32_t owners[SPACE] = {0};
    for (uint32_t module = 1; module < 2000; module++) {
        uint64_t start = g_rand_int(machine->random) % SPACE,
                 length = 1 + g_rand_int(machine->random) % 9;
        struct code_mapping mapping = {
            .start = start, .end = MIN(start + length, SPACE), .module = module};
        address_map_insert(map, &mapping);
        for (uint64_t address = start; address < mapping.end; address++)
            owners[address] = module;

        uint32_t found[SPACE] = {0};
        struct code_map view = address_map_view(map);
        for (size_t i = 0; i < view.count; i++) {
            assert_true(i == 0 || view.mappings[i - 1].end <= view.mappings[i].start);
            for (uint64_t address = view.mappings[i].start; address < view.mappings[i].end;
                 address++)
                found[address] = view.mappings[i].module;
        }
        assert_memory_equal(found, owners, sizeof owners);
    }
}

static void a_launchers_rank_outranks_the_tasks(void **state G_GNUC_UNUSED)
{
    static const char nested[] = "PMI_RANK=0\0XOMPI_COMM_WORLD_RANK=9\0OMPI_COMM_WORLD_RANK=3\0"
                                 "OMPI_COMM_WORLD_SIZE=4\0PMIX_NAMESPACE=17";
    static const char none[] = "PMI_RANK=x\0PMI_RANKS=1";
    struct mpi_identity identity = mpi_identity_parse(nested, sizeof nested);
    assert_true(identity.has_rank && identity.launch != 0);
    assert_int_equal(identity.rank, 3);
    assert_int_equal(identity.size, 4);
    assert_false(mpi_identity_parse(none, sizeof none).has_rank);
}

int main(void)
{
#define ON_MACHINE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        ON_MACHINE(missed_ticks_are_system_time),
        ON_MACHINE(a_clock_that_stands_still_in_the_kernel_gives_its_ticks_too),
        ON_MACHINE(short_chains_stay_whole_at_the_limit_on_contexts),
        ON_MACHINE(threads_that_share_a_clock_get_no_false_system_time),
        ON_MACHINE(lost_time_is_unsampled_and_not_system),
        ON_MACHINE(ticks_that_a_hypervisor_swallowed_are_not_system_time),
        ON_MACHINE(ticks_that_a_hypervisor_swallowed_lose_their_place),
        ON_MACHINE(a_thread_without_samples_is_unsampled),
        ON_MACHINE(sleeps_seen_now_and_then_stand_for_the_rest),
        ON_MACHINE(sleeps_that_no_look_can_catch_are_not_given_to_others),
        ON_MACHINE(a_sleep_that_a_look_prolongs_stands_for_the_briefest),
        ON_MACHINE(samples_divide_waits_at_barriers_among_forks),
        ON_MACHINE(samples_divide_waits_at_locks_among_forks),
        ON_MACHINE(polling_does_not_take_the_sleeps_at_a_lock),
        ON_MACHINE(a_late_look_favours_no_place),
        cmocka_unit_test(only_frequent_sleeps_after_work_get_further_looks_and_fewer_with_time),
        ON_MACHINE(ticks_are_thinned_evenly_and_out_of_step),
        ON_MACHINE(a_large_step_thins_its_workers_ticks_but_not_its_main_threads),
        ON_MACHINE(a_chain_reads_back_from_its_context),
        ON_MACHINE(the_latest_mapping_owns_each_address),
        cmocka_unit_test(a_launchers_rank_outranks_the_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
