#include "analyzer/merge/merge.h"

#include "analyzer/merge/library_helpers.h"
#include "analyzer/merge/module_rows.h"
#include "analyzer/merge/node_rows.h"
#include "analyzer/merge/ranks.h"
#include "analyzer/merge/spool_input.h"
#include "analyzer/merge/step.h"
#include "analyzer/merge/thread_rows.h"
#include "analyzer/query/stored.h"
#include "common/message.h"
#include "common/progress.h"
#include "h5schema/validate.h"

#define STORE_MEMORY_BYTES (8 << 20)

#define ENTRY(name) extern const struct merge_step name##_step;
#include "analyzer/merge/steps.inc"
#undef ENTRY

static const struct merge_step *const steps[] = {
#define ENTRY(name) &name##_step,
#include "analyzer/merge/steps.inc"
#undef ENTRY
    NULL,
};

struct merge {
    void *step_states[G_N_ELEMENTS(steps)];
    const struct merge_options *options;
    struct experiment *experiment;
    struct context_tree *tree;
    struct node_rows *nodes;
    struct code_store *code;
    struct process_rows processes;
    struct progress progress;
};

static void announce(struct merge *merge, const char *stage)
{
    if (!merge->options->verbose)
        return;
    progress_clear(&merge->progress);
    message_info("%s", stage);
}

static int add_task(void *data, const struct spool_task *task, const char *path,
                    struct error *error)
{
    struct merge *merge = data;
    struct experiment *experiment = merge->experiment;
    /* Even a refused task adds its contexts, because the node's next tasks refer to them. */
    const uint32_t *contexts = context_tree_add_task(merge->tree, task);
    if (!thread_rows_counters_fit(experiment, task))
        return error_set(error, "%s would give the experiment more than %d counters", path,
                         PARAMS_MAX_COUNTERS);
    struct merged_task added = {task, contexts, node_rows_add_task(merge->nodes, task),
                                experiment->processes->len, experiment->threads->len};
    thread_rows_add(experiment, merge->tree, task, contexts, added.first_process);
    process_rows_add_task(&merge->processes, task, added.node);
    for (size_t i = 0; steps[i]; i++)
        steps[i]->add_task(merge->step_states[i], &added);
    return 0;
}

static int read_spool(struct merge *merge, const char *folder, struct error *error)
{
    struct spool_input input = {.add_task = add_task,
                                .data = merge,
                                .code = merge->code,
                                .progress = &merge->progress,
                                .unread = merge->options->unread};
    if (spool_input_read(&input, folder, error) < 0)
        return -1;
    merge->processes.has_unreadable_task = input.has_unreadable_task;
    struct error *failure = &input.first_failure;
    if (input.unreadable_files > 1)
        error_set(failure, "%zu spool files could not be read; the first: %s",
                  input.unreadable_files, failure->text);
    if (input.unreadable_files)
        node_rows_warn(merge->nodes, "", failure->text);
    return 0;
}

/* Checks the finished experiment, and adds its stored results. */
static int conclude(struct experiment *experiment, const char *folder, struct error *error)
{
    if (validate_in_memory(experiment, error) < 0)
        return error_set(error, "the files in %s do not merge into a valid experiment: %s", folder,
                         error->text);
    query_store_totals(experiment);
    if (!experiment->scratch.has_failed)
        return 0;
    *error = experiment->scratch.failure;
    return -1;
}

/* The temporary files lie beside the spool folder. Within it, the name that NFS gives to an open
 * file that was deleted would keep the folder from being removed. */
static struct experiment *create_experiment(const char *folder)
{
    struct experiment *experiment = experiment_create();
    experiment->scratch.folder = g_path_get_dirname(folder);
    experiment->scratch.memory_bytes = STORE_MEMORY_BYTES;
    experiment->stores[EXPERIMENT_COUNTS] = experiment_new_store(experiment, EXPERIMENT_COUNTS);
    experiment->stores[EXPERIMENT_TICKS] = experiment_new_store(experiment, EXPERIMENT_TICKS);
    return experiment;
}

struct experiment *merge_spool(const char *folder, const struct merge_options *options,
                               struct error *error)
{
    struct experiment *experiment = create_experiment(folder);
    struct merge merge = {
        .options = options,
        .experiment = experiment,
        .tree = context_tree_create(experiment, folder),
        .nodes = node_rows_create(experiment),
        .code = code_store_create(),
        .progress = progress_start(options->show_progress),
    };
    process_rows_init(&merge.processes, experiment);
    for (size_t i = 0; steps[i]; i++)
        merge.step_states[i] = steps[i]->create(experiment);

    announce(&merge, "Reading the collectors' files");
    int result = read_spool(&merge, folder, error);
    node_rows_finish(merge.nodes);
    process_rows_align_clocks(&merge.processes);
    ranks_assign(&merge.processes);
    process_rows_sort(&merge.processes);

    announce(&merge, "Finding functions, lines and loops");
    module_rows_add(experiment, merge.tree, merge.code, &merge.progress);
    library_helpers_classify(experiment);
    for (size_t i = 0; steps[i]; i++)
        steps[i]->finish(merge.step_states[i]);
    if (result == 0)
        result = conclude(experiment, folder, error);
    progress_clear(&merge.progress);

    process_rows_deinit(&merge.processes);
    code_store_destroy(merge.code);
    node_rows_destroy(merge.nodes);
    context_tree_destroy(merge.tree);
    if (result == 0)
        return experiment;
    experiment_destroy(experiment);
    return NULL;
}
