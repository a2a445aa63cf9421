/* Continues the chains of OpenMP's workers into the code that started their regions, and names the
 * runtime's waits. It needs nothing from the collector beyond the samples. */
#include "analyzer/merge/openmp/process_threads.h"
#include "analyzer/merge/step.h"
#include "h5schema/pipeline.h"

enum {
    BATCH_ROWS = 100 * 1000, /* of counts and ticks */
    FEWEST_BATCHES = 8,      /* with fewer, copying tables for other threads does not pay */
};

/* Some successive processes. */
struct join_batch {
    struct experiment *experiment; /* a draft in a large merge */
    struct joined_chains *joined;  /* which adds to that */
    struct join_workspace *workspace;
    uint32_t first, end; /* their threads */
    GPtrArray *joins;    /* NULL until the slot is used */
};

struct openmp_merge {
    struct experiment *experiment;
    struct sampled_chains sampled;
    struct joined_chains *joined;
    bool is_large;
    uint32_t next_thread;
    struct join_batch batches[PIPELINE_SLOTS];

    /* These take the place of the experiment's counts and ticks when all processes are done. */
    struct row_store *stores[EXPERIMENT_TABLE_COUNT];
};

static void *create(struct experiment *experiment)
{
    return experiment;
}

static void add_task(void *state G_GNUC_UNUSED, const struct merged_task *task G_GNUC_UNUSED)
{
}

static bool uses_openmp(const struct experiment *experiment)
{
    for (guint i = 0; i < experiment->functions->len; i++)
        if (ROW(experiment->functions, function, i)->category == CATEGORY_OMP)
            return true;
    return false;
}

/* A draft is a view with its own copies of the tables that joined chains add to. Another thread can
 * join chains in it, and only its choice of forks is kept. */
static struct experiment *open_draft(const struct experiment *experiment)
{
    struct experiment *draft = experiment_open_view(experiment);
    draft->text = g_array_copy(experiment->text);
    draft->text_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    draft->functions = g_array_copy(experiment->functions);
    draft->locations = g_array_copy(experiment->locations);
    draft->contexts = g_array_copy(experiment->contexts);
    return draft;
}

static void close_draft(struct experiment *draft, struct experiment *experiment)
{
    if (draft->scratch.has_failed)
        experiment->scratch = draft->scratch;
    g_array_unref(draft->text);
    g_hash_table_unref(draft->text_ids);
    g_array_unref(draft->functions);
    g_array_unref(draft->locations);
    g_array_unref(draft->contexts);
    experiment_close_view(draft);
}

static void batch_init(struct join_batch *batch, const struct openmp_merge *merge)
{
    batch->experiment = merge->is_large ? open_draft(merge->experiment) : merge->experiment;
    batch->joined =
        merge->is_large ? joined_chains_create(batch->experiment, &merge->sampled) : merge->joined;
    batch->workspace = join_workspace_create(batch->experiment, &merge->sampled, batch->joined);
    batch->joins = g_ptr_array_new();
}

static void batch_deinit(struct join_batch *batch, const struct openmp_merge *merge)
{
    if (merge->is_large) {
        joined_chains_destroy(batch->joined);
        close_draft(batch->experiment, merge->experiment);
    }
    join_workspace_destroy(batch->workspace);
    g_ptr_array_unref(batch->joins);
}

static uint32_t end_of_process(const GArray *threads, uint32_t first)
{
    uint32_t end = first;
    while (end < threads->len &&
           ROW(threads, thread, end)->process == ROW(threads, thread, first)->process)
        end++;
    return end;
}

static bool start_batch(void *data, unsigned slot)
{
    struct openmp_merge *merge = data;
    struct join_batch *batch = &merge->batches[slot];
    const GArray *threads = merge->experiment->threads;
    if (merge->next_thread == threads->len)
        return false;
    if (!batch->joins)
        batch_init(batch, merge);
    uint32_t last = batch->first = merge->next_thread;
    for (uint64_t rows = 0; last + 1 < threads->len; last++)
        if ((rows += 1 + ROW(threads, thread, last)->count_rows +
                     ROW(threads, thread, last)->tick_rows) >= BATCH_ROWS)
            break;
    merge->next_thread = batch->end = end_of_process(threads, last);
    return true;
}

static int divide_batch(void *data, unsigned slot, struct error *error G_GNUC_UNUSED)
{
    struct join_batch *batch = &((struct openmp_merge *)data)->batches[slot];
    for (uint32_t first = batch->first, end; first < batch->end; first = end) {
        end = end_of_process(batch->experiment->threads, first);
        g_ptr_array_add(batch->joins, process_threads_divide(batch->workspace, first, end));
    }
    return 0;
}

static int write_batch(void *data, unsigned slot, struct error *error G_GNUC_UNUSED)
{
    struct openmp_merge *merge = data;
    GPtrArray *joins = merge->batches[slot].joins;
    for (guint i = 0; i < joins->len; i++)
        process_threads_write(joins->pdata[i], merge->joined, merge->stores);
    g_ptr_array_set_size(joins, 0);
    return 0;
}

static void finish(void *state)
{
    static const struct pipeline_stages stages = {start_batch, divide_batch, write_batch};
    struct experiment *experiment = state;
    if (!uses_openmp(experiment))
        return;
    struct openmp_merge merge = {
        .experiment = experiment,
        .is_large = experiment_merged_rows(experiment, EXPERIMENT_COUNTS) +
                        experiment_merged_rows(experiment, EXPERIMENT_TICKS) >=
                    (uint64_t)FEWEST_BATCHES * BATCH_ROWS,
        .stores[EXPERIMENT_COUNTS] = experiment_new_store(experiment, EXPERIMENT_COUNTS),
        .stores[EXPERIMENT_TICKS] = experiment_new_store(experiment, EXPERIMENT_TICKS),
    };
    sampled_chains_init(&merge.sampled, experiment);
    merge.joined = joined_chains_create(experiment, &merge.sampled);
    struct error impossible; /* a store notes its failures in the experiment's scratch */
    pipeline_run(&stages, &merge, merge.is_large, &impossible);
    for (unsigned slot = 0; slot < PIPELINE_SLOTS && merge.batches[slot].joins; slot++)
        batch_deinit(&merge.batches[slot], &merge);
    experiment_take_store(experiment, EXPERIMENT_COUNTS, merge.stores[EXPERIMENT_COUNTS]);
    experiment_take_store(experiment, EXPERIMENT_TICKS, merge.stores[EXPERIMENT_TICKS]);
    joined_chains_describe(merge.joined);
    joined_chains_destroy(merge.joined);
    sampled_chains_deinit(&merge.sampled);
}

const struct merge_step openmp_step = {create, add_task, finish};
