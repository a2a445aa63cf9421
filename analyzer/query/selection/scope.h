/* A selection's threads, and their division into scopes. selection.h makes one. */
#pragma once

#include "analyzer/query/selection/time_window.h"
#include "analyzer/query/selection/working_threads.h"

enum level {
    LEVEL_CLUSTER,
    LEVEL_NODE,
    LEVEL_PROCESS,
    LEVEL_THREAD,
};

/* The selected threads of the whole run, one node, one process, or one thread. */
struct scope {
    enum level level;
    uint32_t first, count;             /* within selection->threads */
    uint32_t threads, working_threads; /* a row counts as all the threads that it stands for */
    struct working_threshold threshold;
    double cpu_ns, samples;
};

struct selection {
    const struct experiment *experiment;
    struct filter filter;
    struct time_window window;
    GArray *threads; /* of struct selected_thread, in the experiment's order */
    struct scope whole;
    GArray *shares;                    /* of struct share: those of `threads`, and perhaps others */
    uint8_t *categories;               /* by context: see amounts_share_categories */
    bool has_category[CATEGORY_COUNT]; /* whether any function of the experiment has it */
    bool *hidden_functions;            /* their rows are left out; their time stays in the totals */
    uint64_t part_rows;                /* how many counts and ticks make a part: see parts.h */

    /* Private to this folder. */
    const struct selection *original; /* of a copy; otherwise NULL */
    GData *results;
    struct window_ticks *window_ticks; /* NULL without a time window */
    bool may_have_kernel_samples;
    GArray *amounts, *ticks; /* room for those of one thread */
};

/* Another thread can run queries on the copy. */
void selection_open_copy(struct selection *copy, const struct selection *selection);
void selection_close_copy(struct selection *copy);

/* A query keeps a result with the selection, under a name, so as to compute it only once. It is
 * NULL until then. Each copy has its own results. */
void *selection_result(const struct selection *selection, const char *name);
void selection_keep_result(const struct selection *selection, const char *name, void *result,
                           GDestroyNotify destroy);

/* For a result that never changes, a copy can use the original's. */
const void *selection_shared_result(const struct selection *selection, const char *name);

static inline struct scope selection_whole(const struct selection *selection)
{
    return selection->whole;
}

/* Steps through the scopes of a level: for (struct scope s = {0}; selection_next_scope(...);) */
bool selection_next_scope(const struct selection *selection, enum level level, struct scope *scope);

static inline const struct selected_thread *scope_thread(const struct selection *selection,
                                                         const struct scope *scope, uint32_t index)
{
    return ROW(selection->threads, selected_thread, scope->first + index);
}

/* The process of the scope's thread at `index`. */
static inline const struct process *scope_process(const struct selection *selection,
                                                  const struct scope *scope, uint32_t index)
{
    return ROW(selection->experiment->processes, process,
               scope_thread(selection, scope, index)->process);
}

/* By the rule of working_threads.h. `index` counts from the scope's first thread. */
bool scope_thread_is_working(const struct selection *selection, const struct scope *scope,
                             uint32_t index);

/* True when none of its threads is a working thread of `whole`, as in launchers and helpers. */
bool scope_is_idle(const struct selection *selection, const struct scope *scope,
                   const struct scope *whole);

/* True when the scope has all of the selection's threads. */
static inline bool scope_is_whole(const struct selection *selection, const struct scope *scope)
{
    return scope->count == selection->threads->len;
}

/* True when the scope is every thread for the whole run, which the stored totals describe. */
bool scope_is_everything(const struct selection *selection, const struct scope *scope);
