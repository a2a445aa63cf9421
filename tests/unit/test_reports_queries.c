/* The queries against plain references that walk every count's whole chain. */
#include "analyzer/query/compare/inclusive_times.h"
#include "analyzer/query/costs/group_sums.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/loops/measures.h"
#include "analyzer/query/openmp/losses.h"
#include "analyzer/query/openmp/openmp_causes.h"
#include "analyzer/query/rankings/calls.h"
#include "analyzer/query/rankings/loop_tree.h"
#include "analyzer/query/selection/stored_checks.h"
#include "analyzer/query/stored.h"
#include "analyzer/query/times/overview.h"
#include "analyzer/query/waiting/lateness.h"
#include "h5schema/validate.h"
#include "tests/unit/support/random_experiment.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    SEEDS = 40,
    CORRUPTED_EXPERIMENTS = 1000,
    CONTEXTS = 60,
    MAX_THREADS = 27,
};

#define assert_close(value, expected)                                                              \
    assert_true(fabs((value) - (expected)) <= 1e-9 * (1 + fabs(expected)))

static struct error error;

/* Whether the row describes the location: as its own code, or with `any_depth` as code around it.
 */
static bool holds(const struct experiment *experiment, enum grouping_kind kind,
                  const struct ranking_row *row, const struct location *location, bool any_depth)
{
    const struct function *function = ROW(experiment->functions, function, location->function);
    const char *module =
        experiment_text(experiment, ROW(experiment->modules, module, function->module)->name);
    if (kind == GROUP_BY_FUNCTION)
        return row->group == location->function;
    if (kind == GROUP_BY_MODULE)
        return g_str_equal(row->name, function->kind == FUNCTION_SYSTEM
                                          ? experiment_text(experiment, function->name)
                                          : module);
    if (kind == GROUP_BY_LOOP) {
        uint32_t loop = location->loop;
        while (any_depth && loop != NO_ROW && loop != row->group)
            loop = ROW(experiment->loops, loop, loop)->parent;
        return loop == row->group;
    }
    for (uint32_t at = location->inlined, line = location->line;;) {
        const struct inlined *inlined =
            at == NO_ROW ? NULL : ROW(experiment->inlineds, inlined, at);
        char source[32];
        g_snprintf(source, sizeof source, "file0:%u", line);
        if (g_str_equal(row->name,
                        experiment_text(experiment, inlined ? inlined->name : function->name)) &&
            g_str_equal(row->module, module) &&
            (kind != GROUP_BY_LINE || g_str_equal(row->source, source)))
            return true;
        if (!inlined || !any_depth)
            return false;
        line = inlined->call_line;
        at = inlined->parent;
    }
}

static double count_ns(const struct thread *thread, const struct count *count)
{
    if (count->metric <= METRIC_SYSTEM_SAMPLES)
        return (double)count->value * thread->sample_ns;
    return count->metric == METRIC_UNSAMPLED_NS ? (double)count->value : 0;
}

struct expected {
    double own_ns, inclusive_ns, samples, blocked_ns, events;
};

static void add_thread(struct expected *sum, const struct experiment *experiment,
                       enum grouping_kind kind, const struct ranking_row *row,
                       const struct thread *thread)
{
    for (uint32_t i = 0; i < thread->count_rows; i++) {
        const struct count *count = ROW(experiment->counts, count, thread->first_count + i);
        uint32_t at = count->context;
        if (holds(experiment, kind, row, context_location(experiment, at), false)) {
            sum->own_ns += count_ns(thread, count);
            sum->samples += count->metric <= METRIC_SYSTEM_SAMPLES ? (double)count->value : 0;
            sum->blocked_ns += count->metric == METRIC_BLOCKED_NS ? (double)count->value : 0;
            sum->events += count->metric == METRIC_FIRST_COUNTER ? (double)count->value : 0;
        }
        while (at != NO_ROW &&
               !holds(experiment, kind, row, context_location(experiment, at), true))
            at = ROW(experiment->contexts, context, at)->parent;
        sum->inclusive_ns += at != NO_ROW ? count_ns(thread, count) : 0;
    }
}

static void check_spread(const struct selection *selection, const struct scope *scope,
                         const struct ranking_row *row, const double *own_s)
{
    const struct experiment *experiment = selection->experiment;
    const struct thread *threads = ROW(experiment->threads, thread, scope->first);
    uint64_t busiest_ns = 0;
    for (uint32_t i = 0; i < scope->count; i++)
        busiest_ns = MAX(busiest_ns, threads[i].cpu_ns);
    uint32_t working[MAX_THREADS], count = 0, lowest = NO_ROW, highest = NO_ROW, running = 0;
    double sum = 0, squares = 0;
    for (uint32_t i = 0; i < scope->count; i++) {
        const struct process *process = ROW(experiment->processes, process, threads[i].process);
        running += own_s[i] > 0;
        enum thread_role role = scope_thread(selection, scope, i)->role;
        bool is_main = process->is_rank && process->pid == threads[i].tid;
        bool is_idle =
            role == ROLE_MPI_PROGRESS ? scope->count > 1 : threads[i].cpu_ns * 100 < busiest_ns;
        if (!is_main && role != ROLE_OPENMP_WORKER && is_idle)
            continue;
        working[count++] = i;
        sum += own_s[i];
        lowest = lowest == NO_ROW || own_s[i] < own_s[lowest] ? i : lowest;
        highest = highest == NO_ROW || own_s[i] > own_s[highest] ? i : highest;
    }
    for (uint32_t i = 0; i < count; i++)
        squares += pow(own_s[working[i]] - sum / count, 2);
    assert_close(row->threads, running * 1.0);
    assert_close(row->working_threads, count * 1.0);
    assert_close(row->time_avg_s, sum / count);
    assert_close(row->time_stddev_s, sqrt(squares / count));
    if (count > 0 && sum > 0) {
        assert_close(row->time_min_s, own_s[lowest]);
        assert_close(row->time_max_s, own_s[highest]);
        assert_int_equal(row->min.tid, threads[lowest].tid);
        assert_int_equal(row->max.tid, threads[highest].tid);
    }
}

static void check_row(const struct selection *selection, enum grouping_kind kind,
                      const struct scope *scope, const struct ranking_row *row)
{
    const struct experiment *experiment = selection->experiment;
    struct expected sum = {0};
    double own_s[MAX_THREADS] = {0}, cpu_ns = 0;
    for (uint32_t i = 0; i < scope->count; i++) {
        const struct thread *thread = ROW(experiment->threads, thread, scope->first + i);
        double before_ns = sum.own_ns;
        add_thread(&sum, experiment, kind, row, thread);
        own_s[i] = seconds(sum.own_ns - before_ns);
        cpu_ns += (double)thread->cpu_ns;
    }
    assert_close(row->time_s, seconds(sum.own_ns));
    assert_close(row->coverage_pct, 100 * sum.own_ns / cpu_ns);
    assert_close(row->inclusive_pct, 100 * sum.inclusive_ns / cpu_ns);
    assert_close(row->samples, sum.samples);
    assert_close(row->blocked_s, seconds(sum.blocked_ns));
    assert_close(row->counters[0].events, sum.events);
    check_spread(selection, scope, row, own_s);
}

static void check_ranking(const struct selection *selection, enum grouping_kind kind,
                          enum level level)
{
    struct ranking *ranking = ranking_create(selection, kind, level);
    const GArray *rows = ranking_table(ranking)->rows;
    for (struct scope scope = {0}; selection_next_scope(selection, level, &scope);) {
        assert_int_equal(ranking_compute(ranking, &scope, &error), 0);
        double total_pct = 0;
        for (unsigned i = 0; i < rows->len; i++) {
            const struct ranking_row *row = ROW(rows, ranking_row, i);
            check_row(selection, kind, &scope, row);
            assert_true(i == 0 || row[-1].time_s >= row->time_s);
            total_pct += row->coverage_pct;
        }
        if (kind != GROUP_BY_LOOP)
            assert_close(total_pct, 100.0);
    }
    ranking_destroy(ranking);
}

/* Half of the experiments answer from stored totals. */
static void for_each_seed(void (*check)(const struct selection *))
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct experiment *experiment = random_experiment(seed, CONTEXTS);
        if (seed % 2)
            query_store_totals_always(experiment, seed % 4 * 40);
        struct selection *selection = selection_create(experiment, NULL, &error);
        check(selection);
        selection_destroy(selection);
        experiment_destroy(experiment);
    }
}

static void check_rankings(const struct selection *selection)
{
    for (enum grouping_kind kind = GROUP_BY_FUNCTION; kind <= GROUP_BY_MODULE; kind++)
        for (enum level level = LEVEL_CLUSTER; level <= LEVEL_THREAD; level++)
            check_ranking(selection, kind, level);
}

static void rankings_match_the_reference(void **state G_GNUC_UNUSED)
{
    for_each_seed(check_rankings);
}

static double ranked_seconds(const struct selection *selection, enum grouping_kind kind,
                             const char *name)
{
    struct ranking *ranking = ranking_create(selection, kind, LEVEL_CLUSTER);
    struct scope whole = selection_whole(selection);
    assert_int_equal(ranking_compute(ranking, &whole, &error), 0);
    const GArray *rows = ranking_table(ranking)->rows;
    double sum = 0;
    for (unsigned i = 0; i < rows->len; i++)
        if (!name || g_str_equal(ROW(rows, ranking_row, i)->name, name))
            sum += ROW(rows, ranking_row, i)->time_s;
    ranking_destroy(ranking);
    return sum;
}

static double seconds_beneath_mpi(const struct experiment *experiment)
{
    double sum_ns = 0;
    for (unsigned t = 0; t < experiment->threads->len; t++) {
        const struct thread *thread = ROW(experiment->threads, thread, t);
        for (uint32_t i = 0; i < thread->count_rows; i++) {
            const struct count *count = ROW(experiment->counts, count, thread->first_count + i);
            uint32_t at = count->context;
            while (at != NO_ROW && context_function(experiment, at)->category != CATEGORY_MPI)
                at = ROW(experiment->contexts, context, at)->parent;
            sum_ns += at != NO_ROW ? count_ns(thread, count) : 0;
        }
    }
    return seconds(sum_ns);
}

static void check_categories(const struct selection *selection)
{
    struct overview overview;
    assert_int_equal(overview_compute(selection, &overview, &error), 0);
    double total_pct = 0, mpi_s = seconds_beneath_mpi(selection->experiment);
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        total_pct += overview.category_pct[category];
        assert_close(overview.category_pct[category] * overview.cpu_time_s / 100,
                     ranked_seconds(selection, GROUP_BY_CATEGORY, category_name(category)));
    }
    assert_close(total_pct, 100.0);
    assert_close(overview.mpi_pct_range[0], 100 * mpi_s / overview.cpu_time_s);
    assert_close(ranked_seconds(selection, GROUP_BY_MPI_CALL, NULL), mpi_s);
    double system_pct =
        percent(ranked_seconds(selection, GROUP_BY_FUNCTION, "function0"), overview.cpu_time_s);
    double width_pct = overview.mpi_pct_range[1] - overview.mpi_pct_range[0];
    assert_true(width_pct <= system_pct + 1e-9 && (width_pct > 0 || mpi_s == 0));
}

static void categories_agree_everywhere(void **state G_GNUC_UNUSED)
{
    for_each_seed(check_categories);
}

static double seconds_within(const struct experiment *experiment, struct filter filter)
{
    struct selection *selection = selection_create(experiment, &filter, &error);
    assert_non_null(selection);
    double sum = ranked_seconds(selection, GROUP_BY_FUNCTION, NULL);
    selection_destroy(selection);
    return sum;
}

static void check_filters(const struct selection *selection)
{
    const struct experiment *experiment = selection->experiment;
    double all_s = ranked_seconds(selection, GROUP_BY_FUNCTION, NULL);
    double early_s = seconds_within(experiment, (struct filter){.has_window = true, .to_s = 0.3});
    double late_s = seconds_within(
        experiment, (struct filter){.has_window = true, .from_s = 0.3, .to_s = INFINITY});
    assert_close(early_s, 0.3 * all_s);
    assert_close(early_s + late_s, all_s);
    assert_close(seconds_within(experiment, (struct filter){.modules = "module0"}) +
                     seconds_within(experiment, (struct filter){.modules = "MODULE[1-2]"}),
                 all_s);

    double by_rank_s = 0, first_node_ns = 0;
    for (uint32_t rank = 0; rank < experiment->processes->len; rank++)
        by_rank_s += seconds_within(experiment, (struct filter){.ranks = {1, {{rank, rank}}}});
    assert_close(by_rank_s, all_s);
    for (uint32_t i = 0; i < experiment->threads->len; i++)
        if (thread_process(experiment, i)->node == 0)
            first_node_ns += (double)ROW(experiment->threads, thread, i)->cpu_ns;
    assert_close(seconds_within(experiment, (struct filter){.nodes = "n0"}),
                 seconds(first_node_ns));
}

static void filters_divide_the_whole(void **state G_GNUC_UNUSED)
{
    for_each_seed(check_filters);
}

/* The time of the chains in which `caller` calls `callee`, from the inlined function `via`. */
static double seconds_with_call(const struct experiment *experiment, const char *caller,
                                const char *callee, const char *via)
{
    double sum_ns = 0;
    for (unsigned t = 0; t < experiment->threads->len; t++) {
        const struct thread *thread = ROW(experiment->threads, thread, t);
        for (uint32_t i = 0; i < thread->count_rows; i++) {
            const struct count *count = ROW(experiment->counts, count, thread->first_count + i);
            bool has_call = false;
            for (uint32_t at = count->context, up;
                 (up = ROW(experiment->contexts, context, at)->parent) != NO_ROW; at = up) {
                uint32_t inlined = context_location(experiment, up)->inlined;
                const char *inlined_name =
                    inlined == NO_ROW
                        ? NULL
                        : experiment_text(experiment,
                                          ROW(experiment->inlineds, inlined, inlined)->name);
                has_call |=
                    g_str_equal(experiment_text(experiment, context_function(experiment, at)->name),
                                callee) &&
                    g_str_equal(experiment_text(experiment, context_function(experiment, up)->name),
                                caller) &&
                    g_strcmp0(inlined_name, via) == 0;
            }
            sum_ns += has_call ? count_ns(thread, count) : 0;
        }
    }
    return seconds(sum_ns);
}

static void check_calls(const struct selection *selection)
{
    struct calls *calls = calls_create(selection, LEVEL_CLUSTER, 0, 0);
    struct scope whole = selection_whole(selection);
    assert_int_equal(calls_compute(calls, &whole, &error), 0);
    const GArray *rows = calls_table(calls)->rows;
    assert_true(rows->len > 0);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct call_row *row = ROW(rows, call_row, i);
        if (row->kind == RELATION_SELF)
            assert_close(row->time_s, ranked_seconds(selection, GROUP_BY_FUNCTION, row->function));
        if (row->kind == RELATION_CALLER)
            assert_close(row->time_s, seconds_with_call(selection->experiment, row->name,
                                                        row->function, row->via));
        if (row->kind == RELATION_CALLEE)
            assert_close(row->time_s, seconds_with_call(selection->experiment, row->function,
                                                        row->name, row->via));
        assert_true(row->share_pct <= 100 + 1e-9);
    }
    calls_destroy(calls);
}

static void calls_match_the_reference(void **state G_GNUC_UNUSED)
{
    for_each_seed(check_calls);
}

static void check_loop_tree(const struct selection *selection)
{
    struct loop_tree *tree = loop_tree_create(selection, LEVEL_NODE, 0);
    const GArray *rows = loop_tree_table(tree)->rows;
    double sum_s = 0;
    for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_NODE, &scope);) {
        assert_int_equal(loop_tree_compute(tree, &scope, &error), 0);
        for (unsigned i = 0; i < rows->len; i++) {
            const struct ranking_row *row = ROW(rows, ranking_row, i);
            if (isnan(row->loop.loop_id))
                continue;
            const struct ranking_row *above = row - 1;
            while (!isnan(above->loop.loop_id) && above->loop.loop_id != row->loop.parent_id)
                above--;
            assert_string_equal(above->name, row->name);
            assert_int_equal(!isnan(above->loop.loop_id), !isnan(row->loop.parent_id));
            assert_true(above->inclusive_pct >= row->inclusive_pct - 1e-9);
            sum_s += row->time_s;
        }
    }
    assert_close(sum_s, ranked_seconds(selection, GROUP_BY_LOOP, NULL));
    loop_tree_destroy(tree);
}

static void loop_trees_hold_each_loop_beneath_its_parent(void **state G_GNUC_UNUSED)
{
    for_each_seed(check_loop_tree);
}

static void run_every_query(const struct experiment *experiment)
{
    struct selection *selection = selection_create(experiment, NULL, &error);
    struct overview overview;
    assert_int_equal(overview_compute(selection, &overview, &error), 0);
    struct loop_tree *tree = loop_tree_create(selection, LEVEL_NODE, 0);
    struct calls *calls = calls_create(selection, LEVEL_NODE, 0, 0);
    for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_NODE, &scope);) {
        assert_int_equal(loop_tree_compute(tree, &scope, &error), 0);
        assert_int_equal(calls_compute(calls, &scope, &error), 0);
    }
    for (enum grouping_kind kind = GROUP_BY_FUNCTION; kind <= GROUP_BY_MPI_CALL; kind++)
        ranked_seconds(selection, kind, NULL);
    calls_destroy(calls);
    loop_tree_destroy(tree);
    selection_destroy(selection);
}

static void corrupt_one_cell(struct experiment *experiment, GRand *random)
{
    enum experiment_table table =
        g_rand_int_range(random, EXPERIMENT_COUNTERS, EXPERIMENT_TABLE_COUNT);
    GArray *rows = experiment_array(experiment, table);
    if (rows->len == 0)
        return;
    uint32_t *words = (uint32_t *)rows->data;
    gint32 word_count = (gint32)(rows->len * schema[table].row_size / sizeof *words);
    words[g_rand_int_range(random, 0, word_count)] = (uint32_t)g_rand_int_range(random, -1, 12);
}

static void stored_results_hold_until_a_rule_moves_time(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct experiment *experiment = random_experiment(seed, CONTEXTS);
        query_store_totals_always(experiment, seed % 4 * 40);
        struct selection *selection = selection_create(experiment, NULL, &error);
        struct scope whole = selection_whole(selection);
        assert_ptr_equal(selection->shares, experiment->shares);
        assert_true(
            stored_spreads_hold(experiment, scope_thread(selection, &whole, 0), &whole.threshold));

        /* As if another release had counted one thread differently. */
        ROW(selection->threads, selected_thread, 0)->role =
            scope_thread_is_working(selection, &whole, 0) ? ROLE_MPI_PROGRESS : ROLE_RANK_MAIN;
        whole = selection_whole(selection);
        assert_true(
            whole.count == 1 ||
            !stored_spreads_hold(experiment, scope_thread(selection, &whole, 0), &whole.threshold));
        selection_destroy(selection);

        for (uint32_t i = 0; i < experiment->functions->len; i++)
            ROW(experiment->functions, function, i)->category = CATEGORY_MATH;
        selection = selection_create(experiment, NULL, &error);
        assert_ptr_not_equal(selection->shares, experiment->shares);
        selection_destroy(selection);
        experiment_destroy(experiment);
    }
}

/* Some loops are measured in each thread. */
static struct experiment *measured_experiment(uint32_t seed)
{
    struct experiment *experiment = random_experiment(seed, CONTEXTS);
    for (uint32_t index = 0; index < experiment->threads->len; index++) {
        struct thread *thread = ROW(experiment->threads, thread, index);
        thread->first_measure = experiment->loop_measures->len;
        for (uint32_t loop = index % 2; loop < experiment->loops->len; loop += 2) {
            struct loop_measure row = {index, loop,
                                       .figures = {.samples = 100 + (seed + 7 * index) % 13,
                                                   .trip_count = index + 1,
                                                   .iterations_per_s = 1e6 * index}};
            g_array_append_val(experiment->loop_measures, row);
            thread->measure_rows++;
        }
    }
    return experiment;
}

static void assert_same_sums(const struct selection *counted, const struct selection *stored,
                             enum grouping_kind kind)
{
    struct scope whole = selection_whole(counted);
    struct grouping *groupings[] = {grouping_create(counted, kind), grouping_create(stored, kind)};
    struct group_sums *sums[] = {group_sums_create(groupings[0]), group_sums_create(groupings[1])};
    const GPtrArray *expected = group_sums_compute(sums[0], &whole, &error);
    const GPtrArray *actual = group_sums_compute(sums[1], &whole, &error);
    assert_int_equal(actual->len, expected->len);
    for (guint i = 0; i < actual->len * expected->len; i++) {
        const struct group_sum *a = actual->pdata[i / expected->len];
        const struct group_sum *b = expected->pdata[i % expected->len];
        if (a->group != b->group)
            continue;
        for (unsigned measure = 0; measure < MEASURES_MAX; measure++)
            assert_close(a->own[measure], b->own[measure]);
        assert_close(a->inclusive_ns, b->inclusive_ns);
        assert_close(a->spread.min_ns, b->spread.min_ns);
        assert_close(a->spread.mean_ns, b->spread.mean_ns);
        assert_close(a->spread.max_ns, b->spread.max_ns);
        assert_close(a->spread.deviation_ns, b->spread.deviation_ns);
        assert_int_equal(a->spread.threads, b->spread.threads);
        assert_int_equal(a->spread.min_thread, b->spread.min_thread);
        assert_int_equal(a->spread.max_thread, b->spread.max_thread);
    }
    for (int i = 0; i < 2; i++) {
        group_sums_destroy(sums[i]);
        grouping_destroy(groupings[i]);
    }
}

static void assert_same_measures(const struct selection *counted, const struct selection *stored)
{
    struct scope whole = selection_whole(counted);
    struct scope_measures *expected = scope_measures_create(counted, &whole, &error);
    struct scope_measures *actual = scope_measures_create(stored, &whole, &error);
    for (uint32_t loop = 0; loop < counted->experiment->loops->len; loop++) {
        struct loop_figures a = scope_measures_of(actual, loop);
        struct loop_figures b = scope_measures_of(expected, loop);
        assert_close(a.trip_count, b.trip_count);
        assert_close(a.iterations_per_s, b.iterations_per_s);
    }
    scope_measures_destroy(expected);
    scope_measures_destroy(actual);
}

/* Without a filter the stored results must do alone, so the rows behind them are wiped. */
static void stored_results_give_what_the_counts_do(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct experiment *counted = measured_experiment(seed), *stored = measured_experiment(seed);
        query_store_totals_always(stored, 0);
        struct filter filter = {0};
        if (seed % 2)
            filter.functions = experiment_text(counted, ROW(counted->functions, function, 3)->name);
        for (guint i = 0; !filter.functions && i < stored->threads->len; i++)
            ROW(stored->threads, thread, i)->count_rows =
                ROW(stored->threads, thread, i)->measure_rows = 0;
        struct selection *expected = selection_create(counted, &filter, &error);
        struct selection *actual = selection_create(stored, &filter, &error);
        for (enum grouping_kind kind = 0; kind < GROUP_BY_FRAME; kind++)
            assert_same_sums(expected, actual, kind);
        assert_same_measures(expected, actual);
        selection_destroy(expected);
        selection_destroy(actual);
        experiment_destroy(counted);
        experiment_destroy(stored);
    }
}

/* Each context has a random role in one of a few regions, and some threads are workers. */
static struct experiment *openmp_experiment(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct experiment *experiment = measured_experiment(seed);
    for (uint32_t context = 1; context <= 3; context++)
        g_array_append_val(experiment->openmp_regions,
                           ((struct openmp_region){context, NO_ROW, 0}));
    for (guint i = 0; i < experiment->contexts->len; i++) {
        struct openmp_context place = {g_rand_int(random) % 4 - 1,
                                       g_rand_int(random) % OPENMP_ROLE_COUNT, NO_ROW};
        g_array_append_val(experiment->openmp_contexts, place);
    }
    for (uint32_t thread = 1; thread < experiment->threads->len; thread += 2)
        g_array_append_val(experiment->openmp_workers, ((struct openmp_worker){.thread = thread}));
    return experiment;
}

static void assert_same_team_sums(const struct selection *counted, const struct selection *stored,
                                  const struct team_sum *kind)
{
    uint32_t size = kind->size(counted->experiment);
    g_autofree double *expected = g_new0(double, size), *actual = g_new0(double, size);
    assert_int_equal(team_sums_add(kind, counted, &counted->whole, expected, &error), 0);
    assert_int_equal(team_sums_add(kind, stored, &stored->whole, actual, &error), 0);
    for (uint32_t i = 0; i < size; i++)
        assert_close(actual[i], expected[i]);
}

static void assert_same_lateness(const struct selection *counted, const struct selection *stored)
{
    const struct lateness *expected = lateness_of(counted, &error),
                          *actual = lateness_of(stored, &error);
    for (guint site = 0; site < expected->places.sites->len; site++) {
        assert_close(actual->sites[site].time_ns, expected->sites[site].time_ns);
        assert_close(actual->sites[site].late_ns, expected->sites[site].late_ns);
    }
    assert_close(actual->all.unknown_ns, expected->all.unknown_ns);
    assert_close(actual->steady_ns, expected->steady_ns);
    assert_int_equal(actual->blames->len, expected->blames->len);
    for (guint i = 0; i < expected->blames->len; i++) {
        assert_int_equal(ROW(actual->blames, blame, i)->place,
                         ROW(expected->blames, blame, i)->place);
        assert_close(ROW(actual->blames, blame, i)->wait_ns,
                     ROW(expected->blames, blame, i)->wait_ns);
    }
}

static struct filter random_filter(GRand *random, const struct experiment *experiment)
{
    uint32_t first = g_rand_int(random) % experiment->processes->len, gap = g_rand_int(random) % 9;
    struct filter filter = {
        .ranks = {2, {{first, first + gap}, {first + gap + 2, first + 9}}},
        .has_window = g_rand_int(random) % 4 == 0,
        .from_s = g_rand_double_range(random, 0, 0.4),
        .to_s = g_rand_double_range(random, 0.5, 1),
    };
    if (g_rand_int(random) % 4 == 0)
        filter.modules = experiment_text(experiment, ROW(experiment->modules, module, 1)->name);
    return filter;
}

static void parts_and_blocks_give_what_one_pass_does(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t seed = 0; seed < 2 * SEEDS; seed++) {
        struct experiment *counted = openmp_experiment(seed), *stored = openmp_experiment(seed);
        query_store_totals_always(stored, g_rand_int(random) % 300);
        struct filter filter = random_filter(random, counted);
        struct selection *expected = selection_create(counted, &filter, &error);
        struct selection *actual = selection_create(stored, &filter, &error);
        actual->part_rows = g_rand_int(random) % 300;
        assert_same_lateness(expected, actual);
        for (enum grouping_kind kind = 0; kind < GROUP_BY_FRAME; kind++)
            assert_same_sums(expected, actual, kind);
        assert_same_measures(expected, actual);
        assert_same_team_sums(expected, actual, &openmp_causes_sum);
        assert_same_team_sums(expected, actual, &regions_sum);
        assert_same_team_sums(expected, actual, &serial_code_sum);
        selection_destroy(expected);
        selection_destroy(actual);
        experiment_destroy(counted);
        experiment_destroy(stored);
    }
}

static double elapsed_beneath(const struct experiment *experiment, enum grouping_kind kind,
                              uint32_t group, const struct selected_thread *selected)
{
    const struct thread *thread = ROW(experiment->threads, thread, selected->thread);
    const struct ranking_row row = {.group = group};
    double stretch = 1 + fmax(selected->preempted_ns, 0) / MAX(selected->cpu_ns, 1), sum_ns = 0;
    for (uint32_t i = 0; i < thread->count_rows; i++) {
        const struct count *count = ROW(experiment->counts, count, thread->first_count + i);
        uint32_t at = count->context;
        while (at != NO_ROW &&
               !holds(experiment, kind, &row, context_location(experiment, at), true))
            at = ROW(experiment->contexts, context, at)->parent;
        if (at != NO_ROW)
            sum_ns += count->metric == METRIC_BLOCKED_NS ? (double)count->value
                                                         : stretch * count_ns(thread, count);
    }
    return seconds(sum_ns);
}

static void slowest_inclusive_times_match_the_reference(void **state G_GNUC_UNUSED)
{
    unsigned timed_loops = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct experiment *experiment = random_experiment(seed, 3 * CONTEXTS);
        struct selection *selection = selection_create(experiment, NULL, &error);
        if (seed % 2)
            selection->part_rows = 20 * (uint64_t)seed;
        struct scope whole = selection_whole(selection);
        g_autofree double *slowest_s = inclusive_times_slowest(selection, &error);
        uint32_t functions = experiment->functions->len;
        for (uint32_t group = 0; group < functions + experiment->loops->len; group++) {
            bool is_loop = group >= functions;
            double most_s = 0;
            for (uint32_t i = 0; i < whole.count; i++) {
                const struct selected_thread *thread = scope_thread(selection, &whole, i);
                if (scope_thread_is_working(selection, &whole, i) && !thread->is_helper)
                    most_s =
                        fmax(most_s, elapsed_beneath(experiment,
                                                     is_loop ? GROUP_BY_LOOP : GROUP_BY_FUNCTION,
                                                     is_loop ? group - functions : group, thread));
            }
            assert_close(slowest_s[group], most_s);
            timed_loops += is_loop && most_s > 0;
        }
        selection_destroy(selection);
        experiment_destroy(experiment);
    }
    assert_true(timed_loops > SEEDS);
}

/* Each process has a block here, so the counts are wiped. */
static void blocks_spare_the_counts(void **state G_GNUC_UNUSED)
{
    unsigned tried = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct experiment *counted = openmp_experiment(seed), *stored = openmp_experiment(seed);
        query_store_totals_always(stored, 1);
        for (guint i = 0; i < stored->threads->len; i++)
            ROW(stored->threads, thread, i)->count_rows = 0;
        if (stored->blocks->len > 3) {
            struct filter filter = {.ranks = {1, {{1, 9}}}};
            struct selection *expected = selection_create(counted, &filter, &error);
            struct selection *actual = selection_create(stored, &filter, &error);
            assert_same_lateness(expected, actual);
            assert_same_sums(expected, actual, GROUP_BY_LINE);
            assert_same_team_sums(expected, actual, &openmp_causes_sum);
            selection_destroy(expected);
            selection_destroy(actual);
            tried++;
        }
        experiment_destroy(counted);
        experiment_destroy(stored);
    }
    assert_true(tried > 0);
}

/* The counts are wiped after the heading's pass, so the rankings cannot make one of their own. */
static void one_pass_serves_the_heading_and_the_rankings(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct experiment *counted = measured_experiment(seed), *stored = measured_experiment(seed);
        query_store_totals_always(stored, 0);
        struct filter filter = {.ranks = {2, {{0, 0}, {2, 9}}}};
        struct selection *expected = selection_create(counted, &filter, &error);
        struct selection *actual = selection_create(stored, &filter, &error);
        ranking_destroy(ranking_create(actual, GROUP_BY_FUNCTION, LEVEL_CLUSTER));
        ranking_destroy(ranking_create(actual, GROUP_BY_LOOP, LEVEL_CLUSTER));
        assert_int_equal(overview_compute(actual, &(struct overview){0}, &error), 0);
        for (guint i = 0; i < stored->threads->len; i++)
            ROW(stored->threads, thread, i)->count_rows = 0;
        assert_same_sums(expected, actual, GROUP_BY_FUNCTION);
        assert_same_sums(expected, actual, GROUP_BY_LOOP);
        selection_destroy(expected);
        selection_destroy(actual);
        experiment_destroy(counted);
        experiment_destroy(stored);
    }
}

static void whatever_passes_validation_can_be_queried(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned accepted = 0;
    for (uint32_t seed = 0; seed < CORRUPTED_EXPERIMENTS; seed++) {
        struct experiment *experiment = random_experiment(seed, CONTEXTS);
        if (seed % 2)
            query_store_totals_always(experiment, seed % 4 * 40);
        for (int i = 0; i < 4; i++)
            corrupt_one_cell(experiment, random);
        if (validate_in_memory(experiment, &error) == 0) {
            run_every_query(experiment);
            accepted++;
        }
        experiment_destroy(experiment);
    }
    assert_in_range(accepted, CORRUPTED_EXPERIMENTS / 4, CORRUPTED_EXPERIMENTS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rankings_match_the_reference),
        cmocka_unit_test(categories_agree_everywhere),
        cmocka_unit_test(filters_divide_the_whole),
        cmocka_unit_test(calls_match_the_reference),
        cmocka_unit_test(loop_trees_hold_each_loop_beneath_its_parent),
        cmocka_unit_test(stored_results_hold_until_a_rule_moves_time),
        cmocka_unit_test(stored_results_give_what_the_counts_do),
        cmocka_unit_test(parts_and_blocks_give_what_one_pass_does),
        cmocka_unit_test(slowest_inclusive_times_match_the_reference),
        cmocka_unit_test(blocks_spare_the_counts),
        cmocka_unit_test(one_pass_serves_the_heading_and_the_rankings),
        cmocka_unit_test(whatever_passes_validation_can_be_queried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
