/* The summary's figures and advice, and scaling, on jobs whose every second is known. */
#include "analyzer/advice/advice.h"
#include "analyzer/advice/verdict.h"
#include "analyzer/query/compare/comparison.h"
#include "analyzer/query/summary/optimisation.h"
#include "analyzer/query/times/times.h"
#include "analyzer/query/trust.h"
#include "tests/unit/support/job_model.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define THREAD(...) job_model_add_thread(job, (struct thread_model){__VA_ARGS__})
#define RANK(node, rank, ...) (job_model_add_process(job, node, rank), THREAD(__VA_ARGS__))
#define assert_close(value, expected) assert_float_equal(value, expected, 0.1)
#define assert_says(text, part) assert_non_null(strstr(text, part))

static struct experiment *job;
static GPtrArray *experiments, *selections, *summaries;
static GArray *last_advice;

static int set_up(void **state)
{
    (void)state;
    experiments = g_ptr_array_new_with_free_func((GDestroyNotify)experiment_destroy);
    selections = g_ptr_array_new_with_free_func((GDestroyNotify)selection_destroy);
    summaries = g_ptr_array_new_with_free_func((GDestroyNotify)summary_destroy);
    g_ptr_array_add(experiments, job = job_model_create());
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    g_clear_pointer(&last_advice, g_array_unref);
    g_ptr_array_unref(summaries);
    g_ptr_array_unref(selections);
    g_ptr_array_unref(experiments);
    return 0;
}

/* Ends the job and starts another. `ids`, unless NULL, is all of the advice in its order. */
static const struct summary *summarise(const char *ids)
{
    struct error error;
    struct selection *selection = selection_create(job, NULL, &error);
    struct summary *summary = summary_create(selection, &error);
    g_ptr_array_add(selections, selection);
    g_ptr_array_add(summaries, summary);
    g_ptr_array_add(experiments, job = job_model_create());
    g_clear_pointer(&last_advice, g_array_unref);
    last_advice = advice_for(summary);
    g_autoptr(GString) given = g_string_new("");
    for (unsigned i = 0; i < last_advice->len; i++)
        g_string_append_printf(given, "%s%s", i ? " " : "", ROW(last_advice, advice, i)->id);
    if (ids)
        assert_string_equal(given->str, ids);
    return summary;
}

/* Of the job that was summarised last. */
static const struct advice *first_advice(void)
{
    return ROW(last_advice, advice, 0);
}

/* A bound is the share that is lost, and the error of sampling for a share of that size. */
static void assert_bound(double lost_pct)
{
    const struct summary *summary = summaries->pdata[summaries->len - 1];
    double error_points = summary->overview.share_error_points;
    assert_close(first_advice()->gain_pct,
                 lost_pct + error_points * sqrt(lost_pct * (100 - lost_pct)) / 50);
}

static void launchers_wrappers_and_helpers_are_no_imbalance(void **state)
{
    (void)state;
    RANK(0, NO_RANK, .work = 0.3, .asleep_unseen = 10, .affinity = "0-7");
    for (uint32_t rank = 0; rank < 2; rank++) {
        job_model_add_process(job, rank, rank)->is_rank = false;
        THREAD(.work = 0.1, .asleep_in_io = 10, .affinity = "0-7");
        RANK(rank, rank, .work = 9.8, .mpi = 0.2);
        THREAD(.mpi = 3, .asleep_in_mpi = 7, .affinity = "0-7");
        THREAD(.other_work = 0.5, .asleep_in_join = 9.5, .affinity = "0-7");
    }
    const struct summary *summary = summarise("");
    /* In each rank the wrapper and the last thread work too, but only the main one needs a CPU. */
    assert_int_equal(summary->overview.working_threads, 6);
    assert_int_equal(summary->efficiency.threads, 2);
    assert_float_equal(summary->activity_pct[ACTIVITY_MPI], 100 * 0.2 / 10.6, 0.001);
    assert_close(summary->activity_pct[ACTIVITY_BLOCKED] + summary->activity_pct[ACTIVITY_IO], 0);
    assert_close(efficiency_factor(&summary->efficiency, FACTOR_PARALLEL).low, 98);
}

static void brief_threads_count_only_when_together_they_matter(void **state)
{
    (void)state;
    for (uint32_t rank = 0; rank < 2; rank++) {
        RANK(0, rank, .work = 9.8, .mpi = 0.2);
        THREAD(.other_work = 0.005);
    }
    assert_int_equal(summarise("")->overview.working_threads, 2);

    RANK(0, 0, .work = 10);
    for (int i = 0; i < 200; i++)
        THREAD(.other_work = 0.025, .system = 0.025, .start = 0.05 * i);
    const struct summary *summary = summarise(NULL);
    assert_int_equal(summary->overview.working_threads, 201);
    assert_close(summary->activity_pct[ACTIVITY_SYSTEM], 25);
}

static void reports_and_the_summary_count_the_same_threads(void **state)
{
    (void)state;
    RANK(0, 0, .work = 10);
    THREAD(.asleep_in_openmp = 10);
    THREAD(.mpi = 10);
    const struct summary *summary = summarise("thread-imbalance");
    const struct ranking_row *work = table_row(ranking_table(summary->functions), 0);
    assert_string_equal(work->name, "work");
    assert_close(work->working_threads, 2);
    assert_close(work->time_avg_s, 5);
    assert_close(summary->activity_pct[ACTIVITY_OPENMP], 50);
    assert_close(summary->activity_pct[ACTIVITY_MPI], 0);
}

static void imbalance_is_found_however_ranks_wait(void **state)
{
    (void)state;
    const struct thread_model waits[] = {
        {.work = 5, .mpi = 5},
        {.work = 5, .asleep_in_mpi = 5},
        {.work = 5, .mpi = 0.5, .mpi_poll = 0.5, .system = 4},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        job_model_add_process(job, 0, 0);
        job_model_add_thread(job, waits[i]);
        RANK(1, 1, .work = 5, .other_work = 5);
        const struct summary *summary = summarise("rank-imbalance");
        struct pct_range balance = efficiency_factor(&summary->efficiency, FACTOR_RANK_BALANCE);
        assert_close(balance.low, 75);
        assert_close(balance.high, 75 + 5 * waits[i].system);
        assert_bound(25);
        assert_says(first_advice()->evidence, "rank 1 on n1");
        assert_says(first_advice()->evidence, "other_work");
        assert_int_equal(summary->efficiency.slowest_node, 1);
    }
}

static void system_time_alone_proves_no_imbalance(void **state)
{
    (void)state;
    RANK(0, 0, .work = 9.9, .mpi = 0.1);
    RANK(0, 1, .work = 5, .system = 4.9, .mpi = 0.1);
    summarise("");
}

static void preemption_is_neither_imbalance_nor_communication(void **state)
{
    (void)state;
    RANK(0, 0, .work = 5, .preempted = 5);
    RANK(0, 1, .work = 5, .mpi = 5);
    summarise("cpu-contention");
    RANK(0, 0, .work = 3, .mpi = 3, .preempted = 6);
    RANK(0, 1, .work = 3, .mpi = 3, .preempted = 6);
    summarise("cpu-contention");
}

static void start_up_is_not_communication(void **state)
{
    (void)state;
    RANK(0, 0, .work = 2, .mpi_init = 3);
    RANK(0, 1, .work = 2, .mpi_init = 3);
    assert_close(efficiency_factor(&summarise("")->efficiency, FACTOR_PARALLEL).low, 100);
}

static void ranks_without_a_sample_of_work_are_mpi_bound(void **state)
{
    (void)state;
    RANK(0, 0, .mpi = 10);
    RANK(0, 1, .mpi = 10);
    assert_true(summarise("mpi-bound")->efficiency.is_known);
}

static void communication_in_the_kernel_is_a_range(void **state)
{
    (void)state;
    RANK(0, 0, .work = 2, .mpi = 1.5, .system = 6.5);
    RANK(1, 1, .work = 2, .mpi = 1.5, .system = 6.5);
    const struct summary *summary = summarise("mpi-bound");
    assert_says(first_advice()->evidence, "15-80%");
    assert_close(summary->most_pct[ACTIVITY_MPI], 80);
}

static void chance_among_many_ranks_is_no_imbalance(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t rank = 0; rank < 2000; rank++) {
        double work = 0;
        for (int sample = 0; sample < 100; sample++)
            work += g_rand_double(random) < 0.8 ? 0.005 : 0;
        RANK(rank / 8, rank, .work = work, .mpi = 0.5 - work);
    }
    assert_true(efficiency_factor(&summarise("")->efficiency, FACTOR_RANK_BALANCE).high < 90);
}

static void lost_data_and_other_launches_are_no_imbalance(void **state)
{
    (void)state;
    RANK(0, 0, .work = 9, .mpi = 1);
    job_model_add_process(job, 1, 1)->is_cut_short = true;
    THREAD(.work = 2.7, .mpi = 0.3);
    summarise("");
    for (uint32_t i = 0; i < 4; i++) {
        job_model_add_process(job, 0, i % 2)->launch = i < 2 ? 1 : 2;
        THREAD(.work = i < 2 ? 1 : 9, .start = i < 2 ? 0 : 1);
    }
    assert_int_equal(summarise("")->efficiency.launch, 2);
}

static void threads_that_follow_one_another_share_a_place(void **state)
{
    (void)state;
    RANK(0, 0, .work = 0.1, .asleep_in_join = 10);
    for (int phase = 0; phase < 100; phase++) {
        THREAD(.work = 0.1, .start = 0.1 * phase, .affinity = "0");
        THREAD(.work = 0.1, .start = 0.1 * phase, .affinity = "1");
    }
    assert_int_equal(summarise("")->efficiency.threads, 2);
}

static void imbalance_is_found_however_threads_wait(void **state)
{
    (void)state;
    const struct thread_model waits[] = {
        {.work = 1, .openmp = 9},
        {.work = 1, .asleep_in_openmp = 9},
        {.work = 1, .openmp = 0.5, .asleep_unseen = 8.5},
        {.work = 1}, /* it ends early */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
        RANK(0, 0, .work = 1, .other_work = 9);
        job_model_add_thread(job, waits[i]);
        summarise("thread-imbalance");
        const struct advice *advice = first_advice();
        assert_bound(45);
        assert_says(advice->evidence, "other_work, which the others hardly run");
    }
}

static void placement_follows_the_topology(void **state)
{
    (void)state;
    static const struct {
        const char *first, *second, *ids;
        double preempted;
        unsigned migrations;
    } cases[] = {
        {"0-1", "2-3", "", 0, 20000},
        {"0-3", "0-3", "unbound", 0, 20000},
        {"0-3", "0-3", "", 0, 1000}, /* these cost 1% */
        {"2-5", "0,7", "unbound", 0, 1},
        {"2-5", "0,7", "", 0, 0}, /* they never left their memory */
        {"0", "0", "oversubscribed", 10, 0},
        {"0", "1", "cpu-contention", 10, 0},
        {"", "", "", 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (uint32_t rank = 0; rank < 2; rank++)
            RANK(0, rank, .work = 10, .preempted = cases[i].preempted,
                 .migrations = cases[i].migrations,
                 .affinity = rank ? cases[i].second : cases[i].first);
        summarise(cases[i].ids);
    }
    RANK(0, 0, .work = 10, .preempted = 5, .affinity = "0-1");
    THREAD(.work = 10, .preempted = 5, .affinity = "0");
    THREAD(.work = 10, .preempted = 5, .affinity = "1");
    summarise("oversubscribed");
    assert_says(first_advice()->evidence, "3 threads share 2 CPUs");
    assert_says(first_advice()->remedy, "mend the binding");
    job_model_add_process(job, 0, 0)->binding = experiment_intern(job, "0-7");
    for (int i = 0; i < 16; i++)
        THREAD(.work = 1, .preempted = 1, .affinity = "");
    summarise("oversubscribed");
    assert_says(first_advice()->remedy, "too few CPUs");
    RANK(0, 0, .work = 10, .affinity = "0-7");
    summarise("");
}

static void other_faults_have_their_advice(void **state)
{
    (void)state;
    RANK(0, 0, .work = 2, .asleep_in_io = 8);
    summarise("io-bound");
    RANK(0, 0, .work = 2, .system = 8);
    summarise("system-bound");
    RANK(0, 0, .work = 2, .asleep_in_join = 8);
    summarise("mostly-asleep");
    RANK(0, 0, .work = 4, .openmp = 6);
    THREAD(.work = 4, .openmp = 6);
    summarise("openmp-overhead");
    RANK(0, 0, .work = 0.1);
    RANK(0, 1, .mpi = 0.05);
    summarise("too-short");
    summarise("too-short"); /* no process at all */
}

static void few_samples_do_not_hide_what_the_clock_measured(void **state)
{
    (void)state;
    RANK(0, 0, .work = 0.5, .asleep_in_io = 9.5);
    summarise("io-bound too-short");
    RANK(0, 0, .work = 0.1, .asleep_in_io = 0.7);
    summarise("too-short io-bound");
    RANK(0, 0, .work = 0.9, .asleep_in_io = 0.4);
    summarise("too-short io-bound");
}

static void threads_that_wait_for_their_main_one_s_io_hide_none_of_it(void **state)
{
    (void)state;
    RANK(0, 0, .work = 4, .asleep_in_io = 6);
    for (int i = 0; i < 7; i++)
        THREAD(.work = 4, .openmp = 6);
    summarise(NULL);
    assert_string_equal(first_advice()->id, "io-bound");
    assert_bound(60);
}

static void the_slowest_rank_s_io_and_time_of_unknown_cause_bound_the_gain(void **state)
{
    (void)state;
    RANK(0, 0, .work = 5, .asleep_in_io = 5);
    for (uint32_t rank = 1; rank < 4; rank++)
        RANK(0, rank, .work = 5, .mpi = 5);
    summarise("io-bound rank-imbalance");
    assert_says(first_advice()->evidence, "but 50% in rank 0");
    assert_bound(50);
    RANK(0, 0, .work = 3, .asleep_in_io = 6, .system = 1);
    summarise("io-bound");
    assert_bound(70);
}

static void idle_cpus_are_put_to_use_only_by_a_program_with_regions(void **state)
{
    (void)state;
    for (int has_regions = 0; has_regions < 2; has_regions++) {
        RANK(0, 0, .work = has_regions ? 2 : 10, .region = has_regions ? 8 : 0);
        g_array_append_vals(job->usages, &(struct usage){.cpus_per_task = 4}, 1);
        summarise(has_regions ? "too-few-threads" : "over-allocated");
    }
    assert_bound(60);
}

static void brief_processes_are_advised_against_only_if_they_take_much_time(void **state)
{
    (void)state;
    for (int is_long = 0; is_long < 2; is_long++) {
        RANK(0, 0, .work = is_long ? 100 : 0.5, .asleep_in_join = 3);
        job_model_add_process(job, 0, NO_RANK)->joined_processes = 2999;
        THREAD(.unsampled = 3, .joined = 2999);
        summarise(is_long ? "" : "many-processes");
        if (!is_long)
            assert_says(first_advice()->evidence, "3000 processes that each use only 1.0 ms");
    }
}

static void a_driver_s_sleep_between_its_children_is_found(void **state)
{
    (void)state;
    for (int pause_s = 0; pause_s <= 3; pause_s += 3) {
        RANK(0, NO_RANK, .work = 0.01, .asleep_in_join = 4 + 3 * pause_s);
        ROW(job->threads, thread, 0)->name = experiment_intern(job, "driver");
        for (int i = 0; i < 8; i++) { /* two at a time */
            int round = i / 2;
            RANK(0, NO_RANK, .work = 0.5, .asleep_in_io = 0.5, .start = round * (1 + pause_s));
        }
        summarise(pause_s ? "mostly-asleep io-bound" : "io-bound");
    }
    assert_says(first_advice()->evidence, "sleeps for 8.99 s of 13.0 s");
    assert_says(first_advice()->evidence, "`driver`");
    assert_close(first_advice()->gain_pct, 100.0 * 9 / 13);
    assert_float_equal(ROW(last_advice, advice, 1)->worth_pct, 50.0 * 4 / 13, 0.5);
}

static void brief_threads_in_turn_are_neither_a_short_run_nor_a_wide_one(void **state)
{
    (void)state;
    RANK(0, 0, .work = 0.05, .asleep_in_join = 2.4);
    THREAD(.unsampled = 2.4, .joined = 2999);
    const struct summary *summary = summarise("many-threads");
    assert_says(first_advice()->evidence, "3000 threads that each use only 0.80 ms");
    assert_string_equal(phrase_working_threads(summary).text, "3001 threads, about 1 at a time,");
    RANK(0, 0, .work = 10);
    for (int i = 0; i < 7; i++)
        THREAD(.work = 10);
    assert_string_equal(phrase_working_threads(summarise("")).text, "the 8 working threads");
}

static void a_script_that_waits_for_its_steps_leaves_no_gaps(void **state)
{
    (void)state;
    RANK(0, NO_RANK, .work = 1);
    RANK(0, NO_RANK, .work = 0.01, .asleep_in_join = 20, .start = 1);
    ROW(job->threads, thread, 1)->name = experiment_intern(job, "srun");
    RANK(0, NO_RANK, .work = 1, .start = 21);
    summarise("");
}

static void too_many_threads_explain_their_waits_for_each_other(void **state)
{
    (void)state;
    job_model_add_process(job, 0, 0);
    for (int i = 0; i < 6; i++)
        THREAD(.work = 1, .preempted = 2, .asleep_in_openmp = 27, .affinity = "0");
    summarise("oversubscribed");
    assert_close(first_advice()->worth_pct, 90);
    assert_close(first_advice()->gain_pct, 99);
    job_model_add_process(job, 0, 0);
    for (int i = 0; i < 4; i++)
        THREAD(.work = 2, .openmp = 3, .preempted = 5, .affinity = "0-1");
    summarise("oversubscribed");
    assert_bound(80); /* with a CPU for each, a thread needs only the time of its work */
}

static void joined_threads_and_processes_are_counted(void **state)
{
    (void)state;
    RANK(0, 0, .work = 10);
    job_model_add_process(job, 0, NO_RANK)->joined_processes = 39;
    THREAD(.other_work = 4, .joined = 39);
    const struct summary *summary = summarise(NULL);
    assert_int_equal(summary->overview.processes, 41);
    assert_int_equal(summary->overview.threads, 41);
    assert_int_equal(summary->overview.working_threads, 41);
    const struct ranking_row *row = table_row(ranking_table(summary->functions), 1);
    assert_close(row->threads, 40);
    assert_float_equal(row->time_max_s, 0.1, 1e-6);
    assert_float_equal(row->time_avg_s, 4.0 / 41, 1e-6);
    struct table *times = times_table(summary->selection, LEVEL_THREAD, true);
    assert_says(((struct times_row *)table_row(times, 1))->label, "and 39 more");
    table_destroy(times);
}

static void the_stated_error_holds_the_margin_and_unsampled_time(void **state)
{
    (void)state;
    RANK(0, 0, .work = 8, .unsampled = 1, .system = 1, .margin = 0.5);
    const struct summary *summary = summarise("");
    assert_close(summary->overview.share_error_points, 18); /* 2.5 + 10 + 5, rounded up */
    g_autofree char *trust = trust_line(summary->selection->experiment, &summary->overview, NULL);
    assert_says(trust, "shares within 18 points");
    assert_says(trust, "10.0% of the time in the kernel without a known caller");
    RANK(0, 0, .work = 0.125, .margin = 0.0125);
    assert_close(summarise(NULL)->overview.share_error_points, 30);
}

static void unsampled_time_is_neither_user_time_nor_compute(void **state)
{
    (void)state;
    RANK(0, 0, .work = 4, .unsampled = 6);
    const struct summary *summary = summarise("");
    assert_close(summary->activity_pct[ACTIVITY_COMPUTE], 40);
    assert_close(summary->activity_pct[ACTIVITY_UNSAMPLED], 60);
    struct table *times = times_table(summary->selection, LEVEL_CLUSTER, true);
    assert_close(((struct times_row *)table_row(times, 0))->user_s, 4);
    table_destroy(times);
}

static void time_of_unknown_cause_widens_the_range_of_io(void **state)
{
    (void)state;
    RANK(0, 0, .work = 3, .io_kernel = 2, .asleep_in_io = 1, .system = 2, .asleep_unseen = 1,
         .unsampled = 1);
    const struct summary *summary = summarise(NULL);
    assert_close(summary->activity_pct[ACTIVITY_IO], 30);
    assert_close(summary->kernel_pct[ACTIVITY_IO], 20);
    assert_close(summary->most_pct[ACTIVITY_IO], 70);
    assert_close(summary->most_pct[ACTIVITY_MPI], 40);
}

static void page_faults_beneath_the_program_are_system_time(void **state)
{
    (void)state;
    RANK(0, 0, .work = 2.5, .faults = 7.5);
    const struct summary *summary = summarise("system-bound");
    assert_close(summary->activity_pct[ACTIVITY_COMPUTE], 25);
    assert_close(summary->activity_pct[ACTIVITY_SYSTEM], 75);
}

static void page_faults_are_system_time_in_a_window_too(void **state)
{
    (void)state;
    RANK(0, 0, .work = 2.5, .faults = 7.5);
    for (uint32_t second = 0; second < 10; second++)
        g_array_append_vals(job->ticks, &(struct tick){.time_ms = 1000 * second}, 1);
    ROW(job->threads, thread, 0)->tick_rows = job->ticks->len;
    struct error error;
    struct selection *selection =
        selection_create(job, &(struct filter){.has_window = true, .to_s = 4}, &error);
    struct summary *summary = summary_create(selection, &error);
    g_ptr_array_add(selections, selection);
    g_ptr_array_add(summaries, summary);
    assert_close(summary->activity_pct[ACTIVITY_SYSTEM], 75);
}

static void a_waiting_pool_thread_leaves_its_place_to_others(void **state)
{
    (void)state;
    for (int is_joined = 0; is_joined < 2; is_joined++) {
        RANK(0, 0, .work = 9);
        THREAD(.work = 4, .asleep_in_openmp = 5);
        if (is_joined)
            THREAD(.work = 5, .start = 0.4, .joined = 9);
        for (int step = 0; !is_joined && step < 10; step++)
            THREAD(.work = 0.5, .start = 0.4 + 0.9 * step);
        const struct efficiency *efficiency = &summarise(NULL)->efficiency;
        assert_int_equal(efficiency->threads, 2);
        assert_close(efficiency_factor(efficiency, FACTOR_THREAD_BALANCE).low, 100);
    }
    RANK(0, 0, .work = 9);
    THREAD(.work = 9);
    THREAD(.work = 4, .start = 1);
    assert_int_equal(summarise(NULL)->efficiency.threads, 3);
}

static void a_pool_s_spinning_is_no_work(void **state)
{
    (void)state;
    for (int unknown = 0; unknown <= 6; unknown += 6) {
        RANK(0, 0, .work = 10);
        THREAD(.spin = 2, .yield = 8 - unknown, .system = unknown);
        const struct summary *summary = summarise("thread-imbalance");
        assert_close(efficiency_factor(&summary->efficiency, FACTOR_PARALLEL).low, 50);
    }
}

static void a_single_rank_does_not_communicate(void **state)
{
    (void)state;
    RANK(0, 0, .work = 2, .mpi = 0.1, .system = 0.2, .asleep_unseen = 0.1);
    assert_false(summarise("")->efficiency.is_known);
    job->run.params = experiment_intern(job, "spool=/scratch/ranks=1");
    RANK(0, 0, .work = 2, .mpi = 2);
    assert_false(summarise("")->efficiency.is_known);
    job->run.params = experiment_intern(job, "ranks=0");
    RANK(0, 0, .work = 2, .mpi = 2);
    summarise("mpi-bound");
}

static void factors_multiply_and_losses_add_up(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 200; trial++) {
        for (uint32_t rank = 0; rank < 3; rank++) {
            job_model_add_process(job, 0, rank);
            for (int left = g_rand_int_range(random, 1, 4); left > 0; left--)
                THREAD(.work = 0.1 + g_rand_double(random), .system = g_rand_double(random),
                       .mpi = g_rand_double(random), .asleep_in_openmp = g_rand_double(random),
                       .preempted = g_rand_double(random), .asleep_unseen = g_rand_double(random),
                       .mpi_init = g_rand_double(random), .faults = g_rand_double(random),
                       .unsampled = g_rand_double(random),
                       .overcounted_sleep = 2 * g_rand_double(random),
                       .start = g_rand_double(random));
        }
        const struct summary *summary = summarise(NULL);
        for (enum estimate estimate = 0; estimate < ESTIMATE_COUNT; estimate++) {
            const struct loads *loads = &summary->efficiency.loads[estimate];
            double product = 100, lost = 0;
            for (enum factor factor = FACTOR_PARALLEL + 1; factor < FACTOR_COUNT; factor++) {
                assert_true(loads_factor_pct(loads, factor) <= 100.001);
                product *= loads_factor_pct(loads, factor) / 100;
                lost += loads_loss_pct(loads, factor);
            }
            assert_close(product, loads_factor_pct(loads, FACTOR_PARALLEL));
            assert_close(100 - lost, product);
        }
        double sum = 0;
        for (enum activity_kind kind = 0; kind < ACTIVITY_COUNT; kind++) {
            sum += summary->activity_pct[kind];
            assert_true(summary->kernel_pct[kind] <= summary->activity_pct[kind] + 1e-9);
            assert_true(summary->activity_pct[kind] <= summary->most_pct[kind]);
        }
        double calls_pct = 0;
        for (unsigned i = 0; i < summary->mpi_calls->len; i++)
            calls_pct += ROW(summary->mpi_calls, mpi_call, i)->pct;
        assert_true(calls_pct <= summary->activity_pct[ACTIVITY_MPI] + 1e-6);
        assert_close(sum, 100);
    }
}

static void assert_scaling(const struct summary *one, const struct summary *two,
                           const char *culprit, double lost_s)
{
    struct error error;
    const struct compared_run runs[] = {{.path = "two", .summary = two},
                                        {.path = "one", .summary = one}};
    struct comparison *comparison = comparison_create(runs, 2, SCALING_STRONG, &error);
    const struct compared_row *row = ROW(comparison->functions, compared_row, 0);
    assert_string_equal(row->function, culprit);
    assert_close(row->cells[1].change_s, lost_s);
    assert_close(ROW(comparison->runs, compared_run, 1)->lost_s, lost_s);
    assert_true(row[1].cells[1].is_noise);
    g_autofree char *verdict = comparison_verdict(comparison);
    assert_says(verdict, culprit);
    comparison_destroy(comparison);
}

static void scaling_blames_the_cause_and_not_the_wait(void **state)
{
    (void)state;
    RANK(0, 0, .work = 16, .other_work = 4);
    const struct summary *one = summarise("");
    RANK(0, 0, .work = 8, .other_work = 4);
    THREAD(.work = 8, .openmp = 4);
    assert_scaling(one, summarise(NULL), "other_work", 2);
    RANK(0, 0, .work = 8, .other_work = 4);
    RANK(0, 1, .work = 8, .mpi_poll = 4);
    assert_scaling(one, summarise(NULL), "other_work", 2);
    RANK(0, 0, .work = 8, .other_work = 2, .mpi_poll = 3);
    RANK(0, 1, .work = 8, .other_work = 2, .mpi = 3);
    assert_scaling(one, summarise(NULL), "[MPI]", 3);
}

static char *scaling_verdict(const struct summary *one, const struct summary *two)
{
    struct error error;
    const struct compared_run runs[] = {{.path = "one", .summary = one},
                                        {.path = "two", .summary = two}};
    struct comparison *comparison = comparison_create(runs, 2, SCALING_STRONG, &error);
    for (unsigned i = 0; i < comparison->functions->len; i++) {
        const struct compared_row *row = ROW(comparison->functions, compared_row, i);
        assert_false(row->cells[1].efficiency_pct > 101);
    }
    char *verdict = comparison_verdict(comparison);
    comparison_destroy(comparison);
    return verdict;
}

static void scaling_tells_serial_from_uneven_and_serialised_code(void **state)
{
    (void)state;
    RANK(0, 0, .other_work = 8, .mpi_init = 2);
    const struct summary *one = summarise(NULL);
    const struct {
        struct thread_model first, second;
        const char *words;
    } cases[] = {
        {{.other_work = 8, .mpi_init = 0.1}, {.openmp = 8}, "one thread runs it alone"},
        {{.other_work = 7}, {.other_work = 1, .openmp = 6}, "share it unevenly"},
        {{.region = 4, .lock = 4}, {.region = 4, .lock = 4}, "wait for their turn"},
        {{.region = 4, .openmp = 4}, {.region = 4, .lock = 4}, "4.00 s: its threads wait"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        job_model_add_process(job, 0, 0);
        job_model_add_thread(job, cases[i].first);
        job_model_add_thread(job, cases[i].second);
        g_autofree char *verdict = scaling_verdict(one, summarise(NULL));
        assert_says(verdict, "other_work loses the most");
        assert_says(verdict, cases[i].words);
    }
}

static void a_run_that_was_sampled_in_part_blames_no_function(void **state)
{
    (void)state;
    RANK(0, 0, .work = 8);
    const struct summary *one = summarise(NULL);
    RANK(0, 0, .work = 1);
    THREAD(.work = 1);
    job->run.wall_ns *= 4;
    g_autofree char *verdict = scaling_verdict(one, summarise(NULL));
    assert_says(verdict,
                "efficiency of 100%. two was sampled only in the window from 0.000 s to 1.00 s");
}

/* Rank 778 is not the slowest overall, and sleeps where the others do not. */
static void inclusive_scaling_finds_one_straggler_among_thousands(void **state)
{
    (void)state;
    RANK(0, 0, .work = 8, .other_work = 1, .mpi = 1);
    const struct summary *one = summarise(NULL);
    for (uint32_t rank = 0; rank < 3000; rank++)
        if (rank == 778)
            RANK(rank / 8, rank, .work = 1, .other_work = 3, .mpi = 1, .asleep_in_mpi = 5);
        else
            RANK(rank / 8, rank, .work = 8, .other_work = 1, .mpi = 1);
    struct error error;
    const struct compared_run runs[] = {{.path = "one", .summary = one},
                                        {.path = "many", .summary = summarise(NULL)}};
    struct comparison *comparison = comparison_create_inclusive(runs, 2, SCALING_WEAK, &error);
    const struct compared_row *rows = ROW(comparison->functions, compared_row, 0);
    assert_string_equal(rows[0].function, "MPI_Wait");
    assert_close(rows[0].cells[1].time_s, 6);
    assert_string_equal(rows[1].function, "other_work");
    assert_close(rows[1].cells[1].time_s, 3);
    comparison_destroy(comparison);
}

static void flags_tell_the_optimisation(void **state)
{
    (void)state;
    static const struct {
        const char *producer;
        enum optimisation expected;
    } cases[] = {
        {"GNU C17 12.2.0 -mtune=generic -march=x86-64 -g", OPTIMISATION_OFF},
        {"GNU Fortran2008 12.2.0 -g -O2 -O0 -fPIC", OPTIMISATION_OFF},
        {"GNU C++17 12.2.0 -g -O0 -Ofast", OPTIMISATION_ON},
        {"GNU C17 12.2.0 -g -O", OPTIMISATION_ON},
        {"GNU C17 12.2.0", OPTIMISATION_UNKNOWN},
        {"GNU AS 2.40", OPTIMISATION_UNKNOWN},
        {"Debian clang version 14.0.6", OPTIMISATION_UNKNOWN},
        {"Intel(R) Fortran 23.0 -g -xHost", OPTIMISATION_UNKNOWN},
        {"", OPTIMISATION_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(optimisation_by_flags(cases[i].producer), cases[i].expected);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(launchers_wrappers_and_helpers_are_no_imbalance),
        TEST(brief_threads_count_only_when_together_they_matter),
        TEST(reports_and_the_summary_count_the_same_threads),
        TEST(imbalance_is_found_however_ranks_wait),
        TEST(system_time_alone_proves_no_imbalance),
        TEST(preemption_is_neither_imbalance_nor_communication),
        TEST(start_up_is_not_communication),
        TEST(ranks_without_a_sample_of_work_are_mpi_bound),
        TEST(communication_in_the_kernel_is_a_range),
        TEST(chance_among_many_ranks_is_no_imbalance),
        TEST(lost_data_and_other_launches_are_no_imbalance),
        TEST(threads_that_follow_one_another_share_a_place),
        TEST(imbalance_is_found_however_threads_wait),
        TEST(placement_follows_the_topology),
        TEST(other_faults_have_their_advice),
        TEST(few_samples_do_not_hide_what_the_clock_measured),
        TEST(threads_that_wait_for_their_main_one_s_io_hide_none_of_it),
        TEST(the_slowest_rank_s_io_and_time_of_unknown_cause_bound_the_gain),
        TEST(idle_cpus_are_put_to_use_only_by_a_program_with_regions),
        TEST(brief_processes_are_advised_against_only_if_they_take_much_time),
        TEST(a_driver_s_sleep_between_its_children_is_found),
        TEST(brief_threads_in_turn_are_neither_a_short_run_nor_a_wide_one),
        TEST(a_script_that_waits_for_its_steps_leaves_no_gaps),
        TEST(too_many_threads_explain_their_waits_for_each_other),
        TEST(joined_threads_and_processes_are_counted),
        TEST(the_stated_error_holds_the_margin_and_unsampled_time),
        TEST(unsampled_time_is_neither_user_time_nor_compute),
        TEST(time_of_unknown_cause_widens_the_range_of_io),
        TEST(page_faults_beneath_the_program_are_system_time),
        TEST(page_faults_are_system_time_in_a_window_too),
        TEST(a_waiting_pool_thread_leaves_its_place_to_others),
        TEST(a_pool_s_spinning_is_no_work),
        TEST(a_single_rank_does_not_communicate),
        TEST(factors_multiply_and_losses_add_up),
        TEST(scaling_blames_the_cause_and_not_the_wait),
        TEST(scaling_tells_serial_from_uneven_and_serialised_code),
        TEST(a_run_that_was_sampled_in_part_blames_no_function),
        TEST(inclusive_scaling_finds_one_straggler_among_thousands),
        TEST(flags_tell_the_optimisation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
