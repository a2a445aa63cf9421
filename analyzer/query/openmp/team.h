/* The time of one process's OpenMP threads, by region: the workers, and the threads that start
 * regions. */
#pragma once

#include "analyzer/query/selection/selection.h"

struct team_member {
    uint32_t thread;
    bool is_worker;
    bool is_in_scope;
};

/* What one member did in one context. */
struct team_time {
    struct openmp_context place;
    uint32_t context;
    uint32_t member;
    double cpu_ns, asleep_ns;
    double wall_ns; /* see wall_time.h */
};

struct team {
    const struct selection *selection;
    GArray *members;
    GArray *times; /* sorted by region, then member; those outside all regions come last */

    /* False when much of a member's sleep has no place, as in a time window. */
    bool knows_sleep;
    double most_preempted_share; /* of any member's life */

    /* A starting thread's time in brief sleeps, whose place is in doubt. */
    double doubt_ns;

    /* Private. */
    uint32_t process; /* the one that has been read, or NO_ROW */
    uint32_t end;     /* of its threads, within the selection's */
    GArray *unsorted;
    uint8_t *context_kinds;
};

/* The times of one region within a team's. */
struct team_region {
    uint32_t region; /* NO_ROW outside all regions */
    const struct team_time *times, *end;
    unsigned roles; /* a bit for each that the times have */
};

/* A selection has one team, which holds one process at a time. */
struct team *team_of(const struct selection *selection);

/* Steps through the scope's processes that have run a region; `*next` starts as 0. A team has all
 * of its process's threads, even those outside the scope. Returns 1, or 0 at the end, or -1. */
int team_next(struct team *team, const struct scope *scope, uint32_t *next, struct error *error);

/* for (struct team_region region = {0}; team_next_region(team, &region);) */
bool team_next_region(const struct team *team, struct team_region *region);

static inline const struct team_member *team_member_of(const struct team *team,
                                                       const struct team_time *time)
{
    return ROW(team->members, team_member, time->member);
}

/* False for [truncated], and for a worker's body whose caller is unknown. */
bool region_has_caller(const struct experiment *experiment, uint32_t index);

/* NULL unless the runtime started the thread. */
const struct openmp_worker *openmp_worker_of(const struct experiment *experiment, uint32_t thread);
