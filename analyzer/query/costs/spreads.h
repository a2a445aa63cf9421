/* How each group's own time is spread over a scope's threads. */
#pragma once

#include "analyzer/query/costs/grouping.h"
#include "analyzer/query/selection/amounts.h"

struct spreads;

struct spreads *spreads_create(const struct grouping *grouping);
void spreads_destroy(struct spreads *spreads);
const struct grouping *spreads_grouping(const struct spreads *spreads);

/* Starts a scope. Then add each of its threads in order. */
void spreads_clear(struct spreads *spreads);
void spreads_add_thread(struct spreads *spreads, uint32_t thread, bool is_working,
                        const struct amounts *amounts);

/* Adds a run of threads at once, from what spreads_list gave for them. Rows of other kinds of
 * grouping are ignored. Stored rows may number their groups by other rules, which shows in the
 * groups' `total_ns`. */
void spreads_add_block(struct spreads *spreads, const struct working_set *working,
                       const struct block_spread *rows, uint32_t count);
void spreads_list(const struct spreads *spreads, GArray *rows);

/* A working thread that never ran the group counts as zero. Of equals, the first thread is named.
 */
struct spread spreads_of_group(const struct spreads *spreads, uint32_t group);

/* Replaces the content of `rows` by a struct spread for each group. */
void spreads_list_by_group(const struct spreads *spreads, GArray *rows);

/* The experiment's table of stored spreads for this kind of grouping, or NULL by frame. */
GArray *spreads_stored(const struct experiment *experiment, enum grouping_kind kind);

/* MPI's own threads sleep in MPI for the whole run. The program does not wait for them, so these
 * groupings leave out the sleep of threads that are not working. */
static inline bool grouping_omits_idle_sleep(const struct grouping *grouping)
{
    return grouping->kind == GROUP_BY_CATEGORY || grouping->kind == GROUP_BY_MPI_CALL;
}
