/* The ways to sort code into the rows of a ranking. */
#pragma once

#include "analyzer/query/selection/selection.h"

/* By function, by loop and by category, a group's index is that of its function, loop or category.
 * The categories are as categories.h assigns them. By inlined function, the groups are functions as
 * written, with all their inlined and called copies. By MPI call, they hold everything beneath it.
 */
enum grouping_kind {
    STORED_GROUPINGS(ENUM_CONSTANT)

    /* Functions, and apart from them the inlined ones: the frames of a chain. */
    GROUP_BY_FRAME,
};

/* Each index is NO_ROW where it does not apply, or is unknown. */
struct group {
    const char *name;
    uint32_t function; /* NO_ROW for inlined code */
    uint32_t module;
    uint32_t file, line;
};

struct grouping {
    const struct selection *selection;
    enum grouping_kind kind;
    GArray *groups;
    uint32_t *owners; /* by context: the group whose own time it is, or NO_ROW */

    /* Private: each location's groups, and the groups by their content. */
    GArray *members;
    uint32_t *first_members;
    struct row_index *index;
};

/* The code of the selection's hidden functions is in no group, except by frame. */
struct grouping *grouping_create(const struct selection *selection, enum grouping_kind kind);
void grouping_destroy(struct grouping *grouping);

/* The groups that hold a context's own location, outermost first, as nested loops or inlined calls
 * do. None by category and by MPI call, which depend on the callers. */
const uint32_t *grouping_at(const struct grouping *grouping, uint32_t context, unsigned *count);
