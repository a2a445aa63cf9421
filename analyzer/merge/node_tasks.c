#include "analyzer/merge/node_tasks.h"

#include "spool/node_contexts.h"
#include "spool/task_file.h"
#include "spool/task_order.h"

struct node_tasks {
    const char *path;
    unsigned next;
    struct premerged *premerged; /* or NULL */

    bool reads_journals;
    struct task_reader *journals;   /* NULL if they are not needed, or cannot be opened */
    struct node_contexts *contexts; /* or NULL */

    bool has_failed;
    struct error failure;
};

static void open_journals(struct node_tasks *tasks)
{
    tasks->reads_journals = true;
    tasks->journals = task_reader_open(tasks->path, &tasks->failure);
    tasks->has_failed = !tasks->journals;
}

struct node_tasks *node_tasks_open(const char *path, bool joins_contexts)
{
    struct node_tasks *tasks = g_new(struct node_tasks, 1);
    *tasks = (struct node_tasks){.path = path,
                                 .premerged = premerged_open(path),
                                 .contexts = joins_contexts ? node_contexts_create() : NULL};
    if (!tasks->premerged)
        open_journals(tasks);
    return tasks;
}

void node_tasks_close(struct node_tasks *tasks)
{
    g_clear_pointer(&tasks->premerged, premerged_close);
    g_clear_pointer(&tasks->journals, task_reader_close);
    g_clear_pointer(&tasks->contexts, node_contexts_destroy);
    g_free(tasks);
}

static bool read_journal(struct node_tasks *tasks, struct spool_task *task)
{
    while (tasks->journals && tasks->next < task_reader_count(tasks->journals)) {
        if (task_reader_read(tasks->journals, tasks->next++, task, &tasks->failure) < 0) {
            tasks->has_failed = true;
            continue;
        }
        if (tasks->contexts)
            node_contexts_join(tasks->contexts, task);
        return true;
    }
    return false;
}

static bool read_unordered(struct node_tasks *tasks, struct spool_task *task)
{
    if (!tasks->reads_journals) {
        if (tasks->next == premerged_headers(tasks->premerged)->len)
            return false;
        if (premerged_read(tasks->premerged, task)) {
            tasks->next++;
            return true;
        }
        open_journals(tasks);
    }
    return read_journal(tasks, task);
}

bool node_tasks_read(struct node_tasks *tasks, struct spool_task *task)
{
    if (!read_unordered(tasks, task))
        return false;
    task_order_rows(task);
    return true;
}

const struct error *node_tasks_failure(const struct node_tasks *tasks)
{
    return tasks->has_failed ? &tasks->failure : NULL;
}

const struct premerged *node_tasks_premerge(const struct node_tasks *tasks)
{
    return tasks->premerged;
}
