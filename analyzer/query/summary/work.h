/* Each function's CPU time outside MPI and OpenMP. For example, `poll` does not count as work when
 * MPI_Wait calls it. */
#pragma once

#include "analyzer/query/selection/selection.h"

/* An array of these is indexed by function. */
struct function_work {
    double time_s;
    double share;       /* of the function's own time, from 0 to 1 */
    double lock_wait_s; /* in the OpenMP runtime, spinning or asleep, when called from a region */

    /* Of unnamed code or a library routine: the program's function that has most of its time
     * beneath it, or NO_ROW. In a Python program that is a Python function, if possible one of the
     * user's own, and installed Python functions have such a caller too. */
    uint32_t named_caller;
    bool serves_python_or_io; /* in its hottest chain */
};

/* To be freed. */
struct function_work *work_of_scope(const struct selection *selection, const struct scope *scope,
                                    struct error *error);

/* Whether a package manager put the file there, so that its source is not the user's to change. */
bool module_is_installed(const struct experiment *experiment, uint32_t module);

/* Whether the row is no real code, as [system] and [unread Python frames] are not. */
bool function_is_stand_in(const struct experiment *experiment, uint32_t function);

/* Whether it is a Python function that the user wrote. */
bool function_is_own_python(const struct experiment *experiment, uint32_t function);

/* Whether it is mostly work, and no stand-in. */
bool work_is_code(const struct function_work *work, const struct experiment *experiment,
                  uint32_t function);

/* The function in which a slow rank or thread exceeds the average by the most. */
struct excess {
    uint32_t function; /* meaningless when time_s is 0 */
    double time_s;     /* its CPU time there beyond the average */
    bool is_alone;     /* the others hardly run it */
};

/* `whole` consists of `parts` ranks or threads, and `part` is the slow one. */
int work_find_excess(struct excess *excess, const struct selection *selection,
                     const struct scope *part, const struct scope *whole, uint32_t parts,
                     struct error *error);
