/* The join of OpenMP's workers to their regions gives one result, however many threads do it. */
#include "analyzer/merge/step.h"
#include "analyzer/merge/thread_rows.h"
#include "common/clock.h"
#include "common/golden_ratio.h"

#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

extern const struct merge_step openmp_step;

enum {
    CALLERS = 40, /* of the outer region; each process uses two */
    LEAVES = 12,
    THREADS = 4,
    TICKS = 500,
    FEW_PROCESSES = 200,  /* these are joined in the experiment itself */
    MANY_PROCESSES = 450, /* and these in batches, each in a draft of it */
};

/* Each has one location, with the same number. */
enum function_row {
    MAIN,
    GOMP_PARALLEL,
    START_THREAD,
    GOMP_THREAD_START,
    OUTER_BODY,
    NESTING, /* the outer body calls it, and it starts the inner region */
    INNER_BODY,
    FIRST_LEAF,
    FIRST_CALLER = FIRST_LEAF + LEAVES,
    FUNCTIONS = FIRST_CALLER + CALLERS,
};

/* The contexts in which a thread is sampled while it runs the outer region. */
struct region_contexts {
    uint32_t of[LEAVES + 2];
};

static void add_functions(struct experiment *experiment)
{
    static const struct {
        const char *name;
        enum category category;
    } known[FUNCTIONS] = {
        [GOMP_PARALLEL] = {"GOMP_parallel", CATEGORY_OMP},
        [START_THREAD] = {"start_thread", CATEGORY_PTHREAD},
        [GOMP_THREAD_START] = {"gomp_thread_start", CATEGORY_OMP},
        [OUTER_BODY] = {"solve (OpenMP region 1)", CATEGORY_BINARY},
        [INNER_BODY] = {"nest (OpenMP region 1)", CATEGORY_BINARY},
    };
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        struct function function = {.category = known[i].category,
                                    .file = NO_ROW,
                                    .name = experiment_intern(experiment, known[i].name)};
        struct location location = {
            .function = i, .loop = NO_ROW, .inlined = NO_ROW, .file = NO_ROW};
        g_array_append_val(experiment->functions, function);
        g_array_append_val(experiment->locations, location);
    }
}

static uint32_t add_context(struct experiment *experiment, uint32_t parent, uint32_t function)
{
    return g_array_append_vals(experiment->contexts, &(struct context){parent, function}, 1)->len -
           1;
}

/* Only workers start the inner region, so that the join has to add the contexts of those calls. */
static struct region_contexts add_region(struct experiment *experiment, uint32_t runtime,
                                         bool nests)
{
    struct region_contexts contexts = {.of[LEAVES] = runtime, .of[LEAVES + 1] = runtime};
    uint32_t body = add_context(experiment, runtime, OUTER_BODY);
    for (uint32_t i = 0; i < LEAVES; i++)
        contexts.of[i] = add_context(experiment, body, FIRST_LEAF + i);
    if (!nests)
        return contexts;
    uint32_t nesting = add_context(experiment, body, NESTING);
    contexts.of[LEAVES + 1] =
        add_context(experiment, add_context(experiment, nesting, GOMP_PARALLEL), INNER_BODY);
    return contexts;
}

/* The thread spends the first half of its life in `early`, and the second in `late`. */
static void add_thread(struct experiment *experiment, GRand *random,
                       const struct region_contexts *early, const struct region_contexts *late)
{
    struct thread thread = {.end_ns = TICKS * NS_PER_MS,
                            .cpu_ns = TICKS * NS_PER_MS,
                            .samples = TICKS,
                            .complete_chains = TICKS,
                            .sample_ns = NS_PER_MS,
                            .process = experiment->processes->len - 1,
                            .tid = experiment->threads->len % THREADS};
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(struct count));
    g_autoptr(GArray) ticks = g_array_new(false, false, sizeof(struct tick));
    for (uint32_t time_ms = 0; time_ms < TICKS; time_ms++) {
        const struct region_contexts *now = time_ms < TICKS / 2 ? early : late;
        uint32_t context = now->of[g_rand_int(random) % G_N_ELEMENTS(now->of)];
        g_array_append_vals(counts, &(struct count){1, context, METRIC_USER_SAMPLES}, 1);
        g_array_append_vals(ticks, &(struct tick){time_ms, context}, 1);
    }
    thread_rows_store(&thread, experiment->stores, counts, ticks);
    g_array_append_val(experiment->threads, thread);
}

/* New callers keep turning up in later batches, in another order in each. */
static uint32_t caller_of(uint32_t process, bool is_late)
{
    uint32_t mixed = process * 2654435761U >> 16;
    return 2 * (mixed % (1 + process * (CALLERS / 2) / MANY_PROCESSES)) + is_late;
}

/* The same processes always come first. */
static struct experiment *joined_job(uint32_t processes)
{
    struct experiment *experiment = experiment_create();
    experiment->scratch.memory_bytes = SIZE_MAX;
    experiment->stores[EXPERIMENT_COUNTS] = experiment_new_store(experiment, EXPERIMENT_COUNTS);
    experiment->stores[EXPERIMENT_TICKS] = experiment_new_store(experiment, EXPERIMENT_TICKS);
    add_functions(experiment);
    struct region_contexts starters[CALLERS];
    uint32_t root = add_context(experiment, NO_ROW, MAIN);
    for (uint32_t i = 0; i < CALLERS; i++) {
        uint32_t caller = add_context(experiment, root, FIRST_CALLER + i);
        starters[i] = add_region(experiment, add_context(experiment, caller, GOMP_PARALLEL), false);
    }
    root = add_context(experiment, NO_ROW, START_THREAD);
    uint32_t pool = add_context(experiment, root, GOMP_THREAD_START);
    struct region_contexts worker = add_region(experiment, pool, true), nested_worker = worker;
    nested_worker.of[0] = add_context(experiment, pool, INNER_BODY);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t i = 0; i < processes; i++) {
        g_array_set_size(experiment->processes, i + 1);
        add_thread(experiment, random, &starters[caller_of(i, false)],
                   &starters[caller_of(i, true)]);
        add_thread(experiment, random, &worker, &worker);
        add_thread(experiment, random, &worker, &worker);
        add_thread(experiment, random, &nested_worker, &nested_worker);
    }
    openmp_step.finish(openmp_step.create(experiment));
    return experiment;
}

static struct experiment *joined_on_one_processor(uint32_t processes)
{
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    struct experiment *experiment = joined_job(processes);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    return experiment;
}

static void assert_same_table(const struct experiment *a, const struct experiment *b,
                              enum experiment_table table)
{
    struct error error;
    uint64_t count = experiment_merged_rows(a, table);
    assert_true(count > 0);
    assert_int_equal(count, experiment_merged_rows(b, table));
    assert_int_equal(memcmp(experiment_fetch(a, table, 0, count, &error),
                            experiment_fetch(b, table, 0, count, &error),
                            count * g_array_get_element_size(experiment_array(a, table))),
                     0);
}

static uint64_t hash_chain(const struct experiment *experiment, uint32_t context)
{
    uint64_t hash = 1;
    for (; context != NO_ROW; context = ROW(experiment->contexts, context, context)->parent)
        hash = (hash + context_location(experiment, context)->function) * GOLDEN_MULTIPLIER;
    return hash;
}

/* It does not depend on how the contexts are numbered. */
static uint64_t hash_thread(const struct experiment *experiment, uint32_t row)
{
    struct error error;
    const struct thread *thread = ROW(experiment->threads, thread, row);
    const struct count *counts = experiment_counts(experiment, thread, &error);
    const struct tick *ticks = experiment_ticks(experiment, thread, &error);
    uint64_t hash = thread->inferred_chains;
    for (uint32_t i = 0; i < thread->count_rows; i++)
        hash += counts[i].value * hash_chain(experiment, counts[i].context);
    for (uint32_t i = 0; i < thread->tick_rows; i++)
        hash = hash * 31 + hash_chain(experiment, ticks[i].context);
    return hash;
}

static int set_up(void **state)
{
    *state = joined_job(MANY_PROCESSES);
    return 0;
}

static int tear_down(void **state)
{
    experiment_destroy(*state);
    return 0;
}

static void one_thread_and_several_give_the_same_tables(void **state)
{
    static const enum experiment_table tables[] = {
        EXPERIMENT_CONTEXTS,        EXPERIMENT_COUNTS,         EXPERIMENT_TICKS,
        EXPERIMENT_OPENMP_CONTEXTS, EXPERIMENT_OPENMP_REGIONS, EXPERIMENT_OPENMP_WORKERS};
    struct experiment *alone = joined_on_one_processor(MANY_PROCESSES);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        assert_same_table(*state, alone, tables[i]);
    experiment_destroy(alone);
}

static void drafts_change_no_call_chain(void **state)
{
    struct experiment *few = joined_job(FEW_PROCESSES);
    for (guint row = 0; row < few->threads->len; row++)
        assert_int_equal(hash_thread(*state, row), hash_thread(few, row));
    experiment_destroy(few);
}

/* NO_ROW unless the chain passes through a caller of the outer region. */
static uint32_t caller_above(const struct experiment *experiment, uint32_t context)
{
    for (; context != NO_ROW; context = ROW(experiment->contexts, context, context)->parent) {
        uint32_t function = context_location(experiment, context)->function;
        if (function >= FIRST_CALLER && function < FUNCTIONS)
            return function - FIRST_CALLER;
    }
    return NO_ROW;
}

static void work_goes_to_the_caller_of_its_moment_and_no_sample_is_lost(void **state)
{
    const struct experiment *experiment = *state;
    struct error error;
    assert_int_equal(experiment->openmp_workers->len, MANY_PROCESSES * (THREADS - 1));
    for (guint row = 0; row < experiment->threads->len; row++) {
        const struct thread *thread = ROW(experiment->threads, thread, row);
        const struct count *counts = experiment_counts(experiment, thread, &error);
        uint64_t samples = 0;
        for (uint32_t i = 0; i < thread->count_rows; i++)
            samples += counts[i].value;
        assert_int_equal(samples, TICKS);
        const struct tick *ticks = experiment_ticks(experiment, thread, &error);
        for (uint32_t i = 0; i < TICKS; i++) {
            uint32_t function = context_location(experiment, ticks[i].context)->function;
            if (function >= FIRST_LEAF && function < FIRST_CALLER)
                assert_int_equal(caller_above(experiment, ticks[i].context),
                                 caller_of(thread->process, i >= TICKS / 2));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_and_several_give_the_same_tables),
        cmocka_unit_test(drafts_change_no_call_chain),
        cmocka_unit_test(work_goes_to_the_caller_of_its_moment_and_no_sample_is_lost),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
