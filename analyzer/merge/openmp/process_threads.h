/* Moves the counts and ticks of one process's threads to their joined contexts, in two stages. The
 * first finds which forks the workers served, and several threads may do it for different
 * processes. The second adds the contexts to the experiment, so it takes the processes in order. */
#pragma once

#include "analyzer/merge/openmp/joined_chains.h"

/* What the first stage changes, apart from the process's own rows. Each thread needs its own. */
struct join_workspace;

/* `joined` adds to `experiment`. The arguments must outlive the result. */
struct join_workspace *join_workspace_create(struct experiment *experiment,
                                             const struct sampled_chains *sampled,
                                             struct joined_chains *joined);
void join_workspace_destroy(struct join_workspace *workspace);

struct process_join;

/* The process has the experiment's threads from `first` up to `end`. */
struct process_join *process_threads_divide(struct join_workspace *workspace, uint32_t first,
                                            uint32_t end);

/* Appends the threads' rows to `stores`, and frees `join`. `joined` adds to the merged experiment.
 */
void process_threads_write(struct process_join *join, struct joined_chains *joined,
                           struct row_store *const *stores);
