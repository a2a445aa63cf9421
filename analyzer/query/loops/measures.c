#include "analyzer/query/loops/measures.h"

#include "analyzer/query/selection/parts.h"

struct joint_measure {
    struct loop_measure busiest;
    double rated_samples, weighted_rate;
};

struct scope_measures {
    GHashTable *by_loop;
    bool is_storing; /* each block's measures go into the experiment */
};

bool loops_were_measured(const struct experiment *experiment)
{
    return !g_str_has_prefix(experiment_text(experiment, experiment->run.lprof_version), "0.1.");
}

static void add_joint(struct scope_measures *measures, const struct loop_measure *busiest,
                      double rated_samples, double weighted_rate)
{
    gpointer key = GUINT_TO_POINTER(busiest->loop);
    struct joint_measure *joint = g_hash_table_lookup(measures->by_loop, key);
    if (!joint)
        g_hash_table_insert(measures->by_loop, key, joint = g_new0(struct joint_measure, 1));
    if (joint->busiest.samples == 0 || busiest->samples > joint->busiest.samples)
        joint->busiest = *busiest;
    joint->rated_samples += rated_samples;
    joint->weighted_rate += weighted_rate;
}

static void add_row(struct scope_measures *measures, const struct loop_measure *row)
{
    add_joint(measures, row, row->iterations_per_s > 0 ? row->samples : 0,
              row->iterations_per_s * row->samples);
}

static void *create(const void *whole)
{
    struct scope_measures *measures = g_new(struct scope_measures, 1);
    measures->is_storing = whole && ((const struct scope_measures *)whole)->is_storing;
    measures->by_loop = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return measures;
}

static void destroy(void *measures)
{
    scope_measures_destroy(measures);
}

static int add_block(struct scope_measures *measures, const struct part *part, struct error *error)
{
    const struct block_measure *rows =
        experiment_fetch(part->selection->experiment, EXPERIMENT_BLOCK_MEASURES,
                         part->block->first_measure, part->block->measure_rows, error);
    for (uint32_t i = 0; rows && i < part->block->measure_rows; i++) {
        struct loop_measure busiest = {rows[i].thread, rows[i].loop, .figures = rows[i].figures};
        add_joint(measures, &busiest, rows[i].rated_samples,
                  rows[i].rated_samples * rows[i].iterations_per_s);
    }
    return rows ? 0 : -1;
}

static int add_part(void *data, const struct part *part, struct error *error)
{
    struct scope_measures *measures = data;
    const struct experiment *experiment = part->selection->experiment;
    if (part->block && !measures->is_storing)
        return add_block(measures, part, error);
    for (uint32_t i = 0; i < part->scope.count; i++) {
        const struct thread *thread = ROW(experiment->threads, thread, part_thread(part, i));
        const struct loop_measure *rows = experiment_loop_measures(experiment, thread, error);
        if (!rows)
            return -1;
        for (uint32_t at = 0; at < thread->measure_rows; at++)
            add_row(measures, &rows[at]);
    }
    return 0;
}

static gboolean move_joint(void *loop G_GNUC_UNUSED, void *value, void *whole)
{
    const struct joint_measure *joint = value;
    add_joint(whole, &joint->busiest, joint->rated_samples, joint->weighted_rate);
    return true;
}

static const struct joint_measure *find_joint(const struct scope_measures *measures, uint32_t loop)
{
    return g_hash_table_lookup(measures->by_loop, GUINT_TO_POINTER(loop));
}

static void store_block(const struct scope_measures *measures, const struct part *part)
{
    const struct experiment *experiment = part->selection->experiment;
    struct thread_block *block = (struct thread_block *)part->block;
    block->first_measure = experiment->block_measures->len;
    block->measure_rows = g_hash_table_size(measures->by_loop);
    for (uint32_t loop = 0; loop < experiment->loops->len; loop++) {
        const struct joint_measure *joint = find_joint(measures, loop);
        if (!joint)
            continue;
        struct block_measure row = {joint->busiest.thread, loop,
                                    .figures = scope_measures_of(measures, loop),
                                    .rated_samples = joint->rated_samples};
        g_array_append_val(experiment->block_measures, row);
    }
}

static void join(void *whole, void *data, const struct part *part)
{
    struct scope_measures *measures = data;
    if (measures->is_storing && part->block)
        store_block(measures, part);
    g_hash_table_foreach_remove(measures->by_loop, move_joint, whole);
}

static const struct part_job joining = {create, destroy, add_part, join, .takes_blocks = true};

static struct scope_measures *join_measures(const struct selection *selection,
                                            const struct scope *scope, struct error *error)
{
    struct scope_measures *measures = create(NULL);
    /* Like time asleep, measurements are of the whole run, and unknown for a window of time. */
    if (!selection_knows_measure(selection, MEASURE_BLOCKED_NS))
        return measures;
    const struct experiment *experiment = selection->experiment;
    if (experiment->totals->len > 0 && scope_is_everything(selection, scope)) {
        for (guint i = 0; i < experiment->joint_measures->len; i++)
            add_row(measures, ROW(experiment->joint_measures, loop_measure, i));
        return measures;
    }
    if (parts_add_up(&joining, measures, selection, scope, error) < 0)
        g_clear_pointer(&measures, scope_measures_destroy);
    return measures;
}

/* The selection keeps those of all its threads, because several rankings may ask for them. */
struct scope_measures *scope_measures_create(const struct selection *selection,
                                             const struct scope *scope, struct error *error)
{
    if (!scope_is_whole(selection, scope))
        return join_measures(selection, scope, error);
    struct scope_measures *kept = selection_result(selection, "loop measures");
    if (!kept && (kept = join_measures(selection, scope, error)))
        selection_keep_result(selection, "loop measures", kept, destroy);
    if (!kept)
        return NULL;
    struct scope_measures *shared = g_new(struct scope_measures, 1);
    *shared = (struct scope_measures){.by_loop = g_hash_table_ref(kept->by_loop)};
    return shared;
}

void scope_measures_destroy(struct scope_measures *measures)
{
    g_hash_table_unref(measures->by_loop);
    g_free(measures);
}

struct loop_figures scope_measures_of(const struct scope_measures *measures, uint32_t loop)
{
    const struct joint_measure *joint = find_joint(measures, loop);
    if (!joint)
        return (struct loop_figures){0};
    struct loop_figures figures = joint->busiest.figures;
    figures.iterations_per_s =
        joint->rated_samples ? joint->weighted_rate / joint->rated_samples : 0;
    return figures;
}

int scope_measures_store(struct experiment *experiment, const struct selection *selection,
                         struct error *error)
{
    struct scope_measures *measures = create(NULL);
    measures->is_storing = true;
    int result = parts_add_up(&joining, measures, selection, &selection->whole, error);
    for (uint32_t loop = 0; loop < experiment->loops->len; loop++) {
        const struct joint_measure *joint = find_joint(measures, loop);
        if (!joint)
            continue;
        struct loop_measure row = {joint->busiest.thread, loop,
                                   .figures = scope_measures_of(measures, loop)};
        g_array_append_val(experiment->joint_measures, row);
    }
    scope_measures_destroy(measures);
    return result;
}
