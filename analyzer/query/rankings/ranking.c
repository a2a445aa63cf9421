#include "analyzer/query/rankings/ranking.h"

#include "analyzer/query/costs/frames.h"
#include "analyzer/query/costs/group_sums.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/loops/measures.h"

#include <math.h>

struct ranking {
    const struct selection *selection;
    struct grouping *grouping;
    struct group_sums *sums;
    struct table *table;
    struct loop_cells *loops;
    uint32_t divisors[PARAMS_MAX_COUNTERS];

    /* Caches of formatted texts, filled when a row first needs them. */
    const char **sources;       /* by group */
    const char **thread_labels; /* by thread */
    GHashTable *vector_labels;
};

struct ranking *ranking_create(const struct selection *selection, enum grouping_kind kind,
                               enum level level)
{
    const struct experiment *experiment = selection->experiment;
    struct ranking *ranking = g_new0(struct ranking, 1);
    ranking->selection = selection;
    ranking->grouping = grouping_create(selection, kind);
    ranking->sums = group_sums_create(ranking->grouping);
    if (level == LEVEL_CLUSTER)
        group_sums_announce(ranking->sums);
    ranking->table = ranking_table_create(selection, kind, level);
    if (kind == GROUP_BY_LOOP)
        ranking->loops = loop_cells_create(experiment, ranking->table);
    counters_find_divisors(experiment, ranking->divisors);
    ranking->sources = g_new0(const char *, ranking->grouping->groups->len);
    ranking->thread_labels = g_new0(const char *, experiment->threads->len);
    ranking->vector_labels = g_hash_table_new(NULL, NULL);
    return ranking;
}

void ranking_destroy(struct ranking *ranking)
{
    if (!ranking)
        return;
    group_sums_destroy(ranking->sums);
    grouping_destroy(ranking->grouping);
    table_destroy(ranking->table);
    g_free(ranking->loops);
    g_free(ranking->sources);
    g_free(ranking->thread_labels);
    g_hash_table_unref(ranking->vector_labels);
    g_free(ranking);
}

struct table *ranking_table(const struct ranking *ranking)
{
    return ranking->table;
}

static const char *format_source(const struct ranking *ranking, uint32_t index)
{
    const struct experiment *experiment = ranking->selection->experiment;
    const struct group *group = ROW(ranking->grouping->groups, group, index);
    const char *source = source_line_text(ranking->table, experiment,
                                          (struct source_line){group->file, group->line});
    if (!*source || !ranking->loops)
        return source;
    return table_format(ranking->table, "%s-%u", source,
                        ROW(experiment->loops, loop, index)->last_line);
}

static void name_row(struct ranking_row *row, const struct ranking *ranking)
{
    const struct experiment *experiment = ranking->selection->experiment;
    const struct group *group = ROW(ranking->grouping->groups, group, row->group);
    if (!ranking->sources[row->group])
        ranking->sources[row->group] = format_source(ranking, row->group);
    row->name = row->label = group->name;
    row->source = ranking->sources[row->group];
    if (group->module != NO_ROW)
        row->module =
            experiment_text(experiment, ROW(experiment->modules, module, group->module)->name);
    if (group->function != NO_ROW)
        row->category =
            category_name(ROW(experiment->functions, function, group->function)->category);
}

static void put_amounts(struct ranking_row *row, const struct ranking *ranking,
                        const struct scope *scope, const struct group_sum *sum)
{
    const struct selection *selection = ranking->selection;
    bool has_chains = selection->experiment->run.backtrace != BACKTRACE_OFF;
    row->coverage_pct = percent(sum->own[MEASURE_TIME_NS], scope->cpu_ns);
    row->known_inclusive_pct = percent(sum->inclusive_ns, scope->cpu_ns);
    row->inclusive_pct = has_chains ? row->known_inclusive_pct : NAN;
    row->inclusive_s = has_chains ? seconds(sum->inclusive_ns) : NAN;
    row->time_s = seconds(sum->own[MEASURE_TIME_NS]);
    row->system_s = seconds(sum->own[MEASURE_SYSTEM_NS]);
    row->blocked_s = selection_knows_measure(selection, MEASURE_BLOCKED_NS)
                         ? seconds(sum->own[MEASURE_BLOCKED_NS])
                         : NAN;
    row->samples = sum->own[MEASURE_SAMPLES];
    counters_fill(row->counters, selection, ranking->divisors, sum->own);
}

/* "r3" for the main thread of rank 3, "r3/4711" for its thread 4711, "4711" outside any rank. */
static const char *label_thread(const struct ranking *ranking, uint32_t thread)
{
    if (thread == NO_ROW)
        return NULL;
    const char **label = &ranking->thread_labels[thread];
    if (*label)
        return *label;
    struct scope_cells cells = scope_cells_of_thread(ranking->selection->experiment, thread);
    if (isnan(cells.rank))
        *label = table_format(ranking->table, "%.0f", cells.tid);
    else if (cells.is_rank != 0 && cells.tid == cells.pid)
        *label = table_format(ranking->table, "r%.0f", cells.rank);
    else
        *label = table_format(ranking->table, "r%.0f/%.0f", cells.rank, cells.tid);
    return *label;
}

static void put_spread(struct ranking_row *row, const struct ranking *ranking,
                       const struct spread *spread)
{
    const struct experiment *experiment = ranking->selection->experiment;
    row->time_min_s = seconds(spread->min_ns);
    row->time_avg_s = seconds(spread->mean_ns);
    row->time_max_s = seconds(spread->max_ns);
    row->time_stddev_s = seconds(spread->deviation_ns);
    row->threads = spread->threads;
    row->min = scope_cells_of_thread(experiment, spread->min_thread);
    row->max = scope_cells_of_thread(experiment, spread->max_thread);
    row->min_label = label_thread(ranking, spread->min_thread);
    row->max_label = label_thread(ranking, spread->max_thread);
}

/* The vector width that every node of the scope offers; 0 when unknown. */
static uint32_t offered_vector_bits(const struct selection *selection, const struct scope *scope)
{
    const struct experiment *experiment = selection->experiment;
    uint32_t bits = UINT32_MAX;
    for (uint32_t i = 0; i < scope->count; i++) {
        uint32_t node = scope_process(selection, scope, i)->node;
        bits = MIN(bits, ROW(experiment->nodes, node, node)->vector_bits);
    }
    return bits;
}

static const char *label_vectors(const struct ranking *ranking, uint32_t used, uint32_t offered)
{
    gpointer key = GSIZE_TO_POINTER((size_t)used << 32 | offered);
    const char *label = g_hash_table_lookup(ranking->vector_labels, key);
    if (label)
        return label;
    label = used == 0      ? "scalar"
            : offered == 0 ? table_format(ranking->table, "%u", used)
                           : table_format(ranking->table, "%u/%u", used, offered);
    g_hash_table_insert(ranking->vector_labels, key, (gpointer)label);
    return label;
}

static void put_loop(struct ranking_row *row, const struct ranking *ranking, uint32_t offered_bits)
{
    row->loop = ranking->loops ? ranking->loops[row->group] : no_loop_cells;
    row->node_vector_bits = offered_bits ? (double)offered_bits : NAN;
    if (row->loop.float_operations > 0) {
        bool is_scalar = row->loop.vector_pct < MOST_SCALAR_VECTOR_PCT;
        uint32_t used_bits = is_scalar ? 0 : (uint32_t)row->loop.vector_bits;
        row->vector_label = label_vectors(ranking, used_bits, offered_bits);
    }
}

static int put_measures(const struct ranking *ranking, const struct scope *scope,
                        struct error *error)
{
    const struct experiment *experiment = ranking->selection->experiment;
    struct scope_measures *measures = scope_measures_create(ranking->selection, scope, error);
    if (!measures)
        return -1;
    for (guint i = 0; i < ranking->table->rows->len; i++) {
        struct ranking_row *row = table_row(ranking->table, i);
        struct loop_figures figures = scope_measures_of(measures, row->group);
        double callee_share = 1 - row->coverage_pct / row->known_inclusive_pct;
        row->measured = measured_cells_of(ROW(experiment->loops, loop, row->group), &figures,
                                          callee_share, loops_were_measured(experiment));
    }
    scope_measures_destroy(measures);
    return 0;
}

int ranking_compute(struct ranking *ranking, const struct scope *scope, struct error *error)
{
    g_array_set_size(ranking->table->rows, 0);
    if (scope->cpu_ns == 0)
        return 0;
    const GPtrArray *sums = group_sums_compute(ranking->sums, scope, error);
    if (!sums)
        return -1;
    struct scope_cells scope_cells = scope_cells_of(ranking->selection, scope);
    uint32_t offered_bits = offered_vector_bits(ranking->selection, scope);
    g_array_set_size(ranking->table->rows, sums->len);
    for (unsigned i = 0; i < sums->len; i++) {
        const struct group_sum *sum = sums->pdata[i];
        struct ranking_row *row = table_row(ranking->table, i);
        row->scope = scope_cells;
        row->group = sum->group;
        row->working_threads = scope->working_threads;
        name_row(row, ranking);
        put_amounts(row, ranking, scope, sum);
        put_spread(row, ranking, &sum->spread);
        put_loop(row, ranking, offered_bits);
    }
    return ranking->loops ? put_measures(ranking, scope, error) : 0;
}

static int compare_inclusive(const void *first, const void *second)
{
    return larger_first((*(const struct ranking_row *const *)first)->known_inclusive_pct,
                        (*(const struct ranking_row *const *)second)->known_inclusive_pct);
}

bool *ranking_choose_rows(const struct table *table, size_t by_own_time, size_t by_inclusive_time,
                          double *left_out_pct)
{
    bool *is_chosen = g_new(bool, table->rows->len);
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (unsigned i = 0; i < table->rows->len; i++) {
        is_chosen[i] = i < by_own_time;
        if (!is_chosen[i])
            g_ptr_array_add(rest, table_row(table, i));
    }
    if (by_inclusive_time > 0)
        g_ptr_array_sort(rest, compare_inclusive);
    *left_out_pct = 0;
    for (unsigned i = 0; i < rest->len; i++) {
        const struct ranking_row *row = rest->pdata[i];
        if (i < by_inclusive_time)
            is_chosen[row - ROW(table->rows, ranking_row, 0)] = true;
        else
            *left_out_pct += row->coverage_pct;
    }
    return is_chosen;
}
