/* Waits for late ranks, in model jobs whose every moment is known. */
#include "analyzer/advice/advice.h"
#include "analyzer/query/waiting/causes.h"
#include "analyzer/query/waiting/stacks.h"
#include "tests/unit/support/job_model.h"

#include <math.h>

/* Contexts of job_model.c. */
enum {
    WORK = 0,
    OTHER_WORK = 1,
    WAIT = 2,
    INIT = 4,
    ASLEEP = -1,
    READING = -2, /* asleep too */
};

#define PERIOD_MS 5.0

/* In each step all ranks work, one does more while the others wait, and all communicate. */
struct stepping {
    unsigned ranks, steps;
    double work_ms, extra_ms, communication_ms;
    int late_rank; /* -1 for each rank in turn */
    bool extra_is_work, extra_is_sleep, waits_asleep;
    unsigned stride;  /* of the thinned ticks; 0 keeps all */
    double offset_ms; /* of the clock of the second node, which has half of the ranks */
};

static int activity_at(const struct stepping *job, unsigned rank, unsigned step, double within_ms)
{
    unsigned late = job->late_rank < 0 ? step % job->ranks : (unsigned)job->late_rank;
    if (within_ms < job->work_ms)
        return WORK;
    if (within_ms >= job->work_ms + job->extra_ms)
        return WAIT;
    if (rank == late)
        return job->extra_is_sleep ? READING : job->extra_is_work ? WORK : OTHER_WORK;
    return job->waits_asleep ? ASLEEP : WAIT;
}

/* `scales` stretch the steps, so that they do not keep time with the samples. */
static void add_rank(struct experiment *experiment, const struct stepping *job, unsigned rank,
                     const double *scales, GRand *random)
{
    uint32_t node = rank >= job->ranks / 2, first_tick = experiment->ticks->len;
    unsigned stride = MAX(job->stride, 1), chosen = 0, seen = 0;
    double step_ms = job->work_ms + job->extra_ms + job->communication_ms;
    double start_ms = 0, now_ms = g_rand_double_range(random, 0, PERIOD_MS) - PERIOD_MS;
    struct thread_model model = {0};
    for (unsigned step = 0; step < job->steps; step++) {
        while (now_ms + PERIOD_MS < start_ms + step_ms * scales[step]) {
            now_ms += PERIOD_MS;
            int activity = activity_at(job, rank, step, (now_ms - start_ms) / scales[step]);
            *(activity == WORK         ? &model.work
              : activity == OTHER_WORK ? &model.other_work
              : activity == WAIT       ? &model.mpi
              : activity == READING    ? &model.asleep_in_io
                                       : &model.asleep_in_mpi) += PERIOD_MS / 1000;
            if (activity == ASLEEP || activity == READING)
                continue;
            if (seen % stride == 0)
                chosen = g_rand_int(random) % stride;
            struct tick tick = {(uint32_t)(now_ms + node * job->offset_ms), (uint32_t)activity};
            if (seen++ % stride == chosen)
                g_array_append_val(experiment->ticks, tick);
        }
        start_ms += step_ms * scales[step];
    }
    job_model_add_process(experiment, node, rank)->pid = experiment->threads->len + 1;
    job_model_add_thread(experiment, model);
    struct thread *thread = ROW(experiment->threads, thread, experiment->threads->len - 1);
    thread->first_tick = first_tick;
    thread->tick_rows = experiment->ticks->len - first_tick;
}

static struct experiment *create_job(const struct stepping *job, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree double *scales = g_new(double, job->steps);
    for (unsigned i = 0; i < job->steps; i++)
        scales[i] = g_rand_double_range(random, 0.9, 1.1);
    struct experiment *experiment = job_model_create();
    for (unsigned rank = 0; rank < job->ranks; rank++)
        add_rank(experiment, job, rank, scales, random);
    return experiment;
}

/* An answer must be right. Returns in how many of the runs there is one. */
static unsigned count_answers(struct stepping job, unsigned runs)
{
    unsigned answers = 0;
    double late_s = job.steps * job.extra_ms * (job.ranks - 1) / 1000;
    double mpi_s = late_s + job.steps * job.communication_ms * job.ranks / 1000;
    for (guint32 seed = 1; seed <= runs; seed++) {
        struct error error;
        struct experiment *experiment = create_job(&job, seed);
        struct selection *selection = selection_create(experiment, NULL, &error);
        const struct lateness *lateness = lateness_of(selection, &error);
        struct table *causes = causes_table(LEVEL_CLUSTER);
        struct scope whole = selection_whole(selection);
        causes_fill(causes, lateness, NULL, selection, &whole);
        g_assert_cmpfloat(lateness->all.late_ns / 1e9, <=, late_s + 0.15 * mpi_s);
        if (lateness_is_known(&lateness->all)) {
            answers++;
            g_assert_cmpfloat(fabs(lateness->all.late_ns / 1e9 - late_s), <=, 0.15 * mpi_s);
        }
        if (lateness_is_known(&lateness->all) && late_s > 0) {
            const struct cause_row *cause = table_row(causes, 0);
            g_assert_cmpstr(cause->function, ==,
                            job.extra_is_sleep  ? "read"
                            : job.extra_is_work ? "work"
                                                : "other_work");
            g_assert_cmpfloat(fabs(cause->mpi_wait_s - late_s), <=, 0.15 * late_s);
        }
        table_destroy(causes);
        selection_destroy(selection);
        experiment_destroy(experiment);
    }
    return answers;
}

#define ASSERT_ANSWERS(least, runs, ...)                                                           \
    g_assert_cmpuint(count_answers((struct stepping){__VA_ARGS__}, runs), >=, least)

static void test_one_late_rank_of_64(void)
{
    ASSERT_ANSWERS(3, 3, 64, 50, 100, 60, 0, .late_rank = 37);
    ASSERT_ANSWERS(3, 3, 64, 10000, 0.6, 0.4, 0, .late_rank = 37);
    ASSERT_ANSWERS(3, 3, 64, 10000, 0.6, 0.4, 0, .late_rank = 37, .extra_is_work = true,
                   .stride = 16);
}

static void test_late_in_turn(void)
{
    ASSERT_ANSWERS(10, 10, 2, 60, 100, 80, 0, .late_rank = -1);
    ASSERT_ANSWERS(10, 10, 2, 60, 100, 80, 0, .late_rank = -1, .extra_is_work = true);
    ASSERT_ANSWERS(10, 10, 2, 60, 100, 80, 40, .late_rank = -1);
    ASSERT_ANSWERS(10, 10, 2, 1000, 25, 5, 0, .late_rank = -1);
    ASSERT_ANSWERS(5, 5, 16, 1000, 25, 5, 0, .late_rank = -1);
}

static void test_sleeping_ranks(void)
{
    ASSERT_ANSWERS(10, 10, 4, 60, 100, 80, 40, .late_rank = -1, .extra_is_sleep = true);
    ASSERT_ANSWERS(10, 10, 4, 60, 100, 80, 0, .late_rank = -1, .waits_asleep = true);
    ASSERT_ANSWERS(10, 10, 4, 5000, 0.6, 0.4, 0, .late_rank = 2, .waits_asleep = true);
}

static void test_communication_is_not_lateness(void)
{
    ASSERT_ANSWERS(10, 10, 8, 60, 100, 0, 50, .late_rank = -1);
    ASSERT_ANSWERS(0, 20, 2, 1000, 25, 0, 3, .late_rank = -1);
    ASSERT_ANSWERS(0, 20, 2, 10000, 0.5, 0, 0.5, .late_rank = -1);
}

static void test_short_steps_are_right_or_unknown(void)
{
    ASSERT_ANSWERS(0, 40, 2, 10000, 0.5, 0.5, 0, .late_rank = -1);
    ASSERT_ANSWERS(0, 40, 2, 10000, 0.6, 0.2, 0.2, .late_rank = -1);
}

static void test_thinned_ticks(void)
{
    ASSERT_ANSWERS(8, 10, 2, 8000, 25, 10, 0, .late_rank = -1, .stride = 8);
    ASSERT_ANSWERS(0, 10, 2, 8000, 25, 0, 10, .late_rank = -1, .stride = 8);
}

static void test_clocks_that_differ(void)
{
    ASSERT_ANSWERS(5, 5, 4, 60, 100, 0, 50, .late_rank = -1, .offset_ms = 70);
    ASSERT_ANSWERS(5, 5, 4, 60, 100, 80, 40, .late_rank = -1, .offset_ms = 2300);
}

/* Each rank's last tick is in `call`, which must not be taken for the end of start-up. */
static void test_late_initialisation(const void *call)
{
    struct error error;
    struct experiment *experiment =
        create_job(&(struct stepping){2, 60, 100, 80, .late_rank = -1}, 1);
    ROW(experiment->functions, function, INIT)->mpi_call = experiment_intern(experiment, call);
    for (guint i = 0; i < experiment->threads->len; i++) {
        const struct thread *thread = ROW(experiment->threads, thread, i);
        ROW(experiment->ticks, tick, thread->first_tick + thread->tick_rows - 1)->context = INIT;
    }
    struct selection *selection = selection_create(experiment, NULL, &error);
    g_assert_cmpfloat(fabs(lateness_of(selection, &error)->all.late_ns / 1e9 - 4.8), <, 0.7);
    selection_destroy(selection);
    experiment_destroy(experiment);
}

static void test_the_odd_rank_comes_first(void)
{
    struct error error;
    struct experiment *experiment =
        create_job(&(struct stepping){8, 1, 100, 900, .late_rank = 5}, 1);
    struct selection *selection = selection_create(experiment, NULL, &error);
    struct stacks *stacks = stacks_create(selection, &error);
    g_assert_cmpuint(stacks->groups->len, ==, 2);
    const struct stack_group *groups = ROW(stacks->groups, stack_group, 0);
    g_assert_cmpstr(groups[0].rank_list, ==, "5");
    g_assert_cmpstr(ROW(groups[0].frames, stack_frame, 0)->function, ==, "other_work");
    g_assert_cmpstr(groups[1].rank_list, ==, "0-4,6-7");
    g_assert_cmpfloat(fabs(groups[1].for_s - 0.9), <, 0.11);
    stacks_destroy(stacks);
    selection_destroy(selection);
    experiment_destroy(experiment);
}

/* Returns the text of that advice, or NULL. */
static char *find_advice(struct stepping job, const char *id)
{
    struct error error;
    struct experiment *experiment = create_job(&job, 1);
    struct selection *selection = selection_create(experiment, NULL, &error);
    struct summary *summary = summary_create(selection, &error);
    g_autoptr(GArray) all = advice_for(summary);
    char *text = NULL;
    for (unsigned i = 0; i < all->len && !text; i++)
        if (g_str_equal(ROW(all, advice, i)->id, id))
            text = advice_text(ROW(all, advice, i));
    summary_destroy(summary);
    selection_destroy(selection);
    experiment_destroy(experiment);
    return text;
}

static void test_advice(void)
{
    const struct stepping in_turn = {4, 200, 50, 50, 0, .late_rank = -1};
    const struct stepping communicating = {4, 200, 50, 0, 50, .late_rank = -1};
    const struct stepping always_one = {4, 200, 50, 50, 0, .late_rank = 1};
    g_autofree char *late = find_advice(in_turn, "late-ranks");
    g_assert_nonnull(strstr(late, "the late rank runs other_work"));
    g_assert_null(find_advice(in_turn, "mpi-bound"));
    g_autofree char *bound = find_advice(communicating, "mpi-bound");
    g_assert_nonnull(bound);
    g_assert_null(find_advice(communicating, "late-ranks"));
    g_assert_null(find_advice(always_one, "late-ranks"));
    g_assert_null(find_advice((struct stepping){4, 1, 100, 9000, .late_rank = 1}, "stalled"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lateness/one-late-rank-of-64", test_one_late_rank_of_64);
    g_test_add_func("/lateness/late-in-turn", test_late_in_turn);
    g_test_add_func("/lateness/sleeping-ranks", test_sleeping_ranks);
    g_test_add_func("/lateness/communication", test_communication_is_not_lateness);
    g_test_add_func("/lateness/short-steps", test_short_steps_are_right_or_unknown);
    g_test_add_func("/lateness/thinned-ticks", test_thinned_ticks);
    g_test_add_func("/lateness/clocks", test_clocks_that_differ);
    g_test_add_data_func("/lateness/mpi-initialized", "MPI_Initialized", test_late_initialisation);
    g_test_add_data_func("/lateness/stray-mpi-init", "MPI_Init", test_late_initialisation);
    g_test_add_func("/lateness/advice", test_advice);
    g_test_add_func("/stacks/odd-rank-first", test_the_odd_rank_comes_first);
    return g_test_run();
}
