/* Reads the tasks of one node's file in order: from its premerge as far as that goes, and then from
 * the collectors' journals. */
#pragma once

#include "spool/premerge.h"

struct node_tasks;

/* `path` must outlive the result. With `joins_contexts`, the journals' contexts are joined as a
 * premerge would. That takes work from the merge's main thread, and pays if another thread reads.
 */
struct node_tasks *node_tasks_open(const char *path, bool joins_contexts);
void node_tasks_close(struct node_tasks *tasks);

/* Replaces `task` with the next one, after task_order_rows, or returns false after the last. A task
 * that cannot be read is left out. */
bool node_tasks_read(struct node_tasks *tasks, struct spool_task *task);

/* Why the last task was left out, or NULL if none was. */
const struct error *node_tasks_failure(const struct node_tasks *tasks);

/* NULL if the file has no premerge. */
const struct premerged *node_tasks_premerge(const struct node_tasks *tasks);
