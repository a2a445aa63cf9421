#include "analyzer/query/openmp/team.h"

#include "analyzer/query/openmp/wall_time.h"
#include "analyzer/query/times/brief_sleeps.h"
#include "common/order.h"

#include <stdlib.h>

/* With more of a member's life asleep at unknown places, its waits are unknown. */
#define MOST_UNPLACED_SLEEP_SHARE 0.05
#define LEAST_PLACED_SLEEP_SHARE 0.5

enum context_kind {
    CONTEXT_WITHOUT_CHAIN, /* it may have been in a region, for all we know */
    CONTEXT_IN_REGION,     /* whose caller is known */
    CONTEXT_OTHER,
};

static uint8_t *find_context_kinds(const struct experiment *experiment)
{
    uint8_t *kinds = g_new0(uint8_t, experiment->contexts->len + 1);
    guint count = MIN(experiment->contexts->len, experiment->openmp_contexts->len);
    for (uint32_t context = 0; context < count; context++) {
        uint32_t region = ROW(experiment->openmp_contexts, openmp_context, context)->region;
        if (ROW(experiment->contexts, context, context)->parent != NO_ROW ||
            context_function(experiment, context)->kind < FUNCTION_SYSTEM)
            kinds[context] = region != NO_ROW && region_has_caller(experiment, region)
                                 ? CONTEXT_IN_REGION
                                 : CONTEXT_OTHER;
    }
    return kinds;
}

static void destroy(void *data)
{
    struct team *team = data;
    g_array_unref(team->members);
    g_array_unref(team->times);
    g_array_unref(team->unsorted);
    g_free(team->context_kinds);
    g_free(team);
}

struct team *team_of(const struct selection *selection)
{
    struct team *team = selection_result(selection, "team");
    if (team)
        return team;
    team = g_new(struct team, 1);
    *team = (struct team){
        .selection = selection,
        .members = g_array_new(false, false, sizeof(struct team_member)),
        .times = g_array_new(false, false, sizeof(struct team_time)),
        .process = NO_ROW,
        .unsorted = g_array_new(false, false, sizeof(struct team_time)),
        .context_kinds = find_context_kinds(selection->experiment),
    };
    selection_keep_result(selection, "team", team, destroy);
    return team;
}

static int by_thread(const void *key, const void *row)
{
    return smaller_first(*(const uint32_t *)key, ((const struct openmp_worker *)row)->thread);
}

const struct openmp_worker *openmp_worker_of(const struct experiment *experiment, uint32_t thread)
{
    const GArray *workers = experiment->openmp_workers;
    return workers->len ? bsearch(&thread, workers->data, workers->len,
                                  sizeof(struct openmp_worker), by_thread)
                        : NULL;
}

bool region_has_caller(const struct experiment *experiment, uint32_t index)
{
    const struct openmp_region *region = ROW(experiment->openmp_regions, openmp_region, index);
    return context_location(experiment, region->context)->function != region->function;
}

/* Returns whether any of the times lies in a region. */
static bool add_times(struct team *team, const struct amount_list *amounts, double *placed_sleep_ns)
{
    const struct experiment *experiment = team->selection->experiment;
    const struct openmp_context *places =
        (const struct openmp_context *)experiment->openmp_contexts->data;
    const uint8_t *kinds = team->context_kinds;
    const uint32_t member = team->members->len;
    guint count = team->unsorted->len;
    struct team_time *times =
        (struct team_time *)g_array_set_size(team->unsorted, count + amounts->count)->data;
    bool has_region = false;
    for (uint32_t i = 0, end = amounts->count; i < end; i++) {
        const struct total amount = amounts->rows[i];
        bool is_sleep = amount.measure == MEASURE_BLOCKED_NS;
        if (kinds[amount.context] == CONTEXT_WITHOUT_CHAIN)
            continue;
        struct team_time *time = &times[count++];
        time->place = places[amount.context];
        time->context = amount.context;
        time->member = member;
        time->cpu_ns = is_sleep ? 0 : amount.amount;
        time->asleep_ns = is_sleep ? amount.amount : 0;
        has_region |= kinds[amount.context] == CONTEXT_IN_REGION;
        if (is_sleep)
            *placed_sleep_ns += amount.amount;
    }
    g_array_set_size(team->unsorted, count);
    return has_region;
}

static int add_member(struct team *team, uint32_t index, struct error *error)
{
    const struct experiment *experiment = team->selection->experiment;
    struct amounts amounts;
    if (selection_amounts(&amounts, team->selection, index, error) < 0)
        return -1;
    guint first = team->unsorted->len;
    double placed_ns = 0;
    struct team_member member = {.thread = index,
                                 .is_worker = openmp_worker_of(experiment, index) != NULL};
    bool has_region = add_times(team, &amounts.times, &placed_ns);
    has_region |= add_times(team, &amounts.sleeps, &placed_ns);
    if (!has_region && !member.is_worker) {
        g_array_set_size(team->unsorted, first);
        return 0;
    }
    const struct thread *thread = ROW(experiment->threads, thread, index);
    struct wall_scale scale = wall_scale_of(thread, placed_ns);
    for (guint i = first; i < team->unsorted->len; i++) {
        struct team_time *time = ROW(team->unsorted, team_time, i);
        time->wall_ns = time->cpu_ns * scale.running + time->asleep_ns * scale.asleep;
    }
    double blocked_ns = (double)thread->blocked_ns;
    double life_ns = (double)MAX(thread->cpu_ns + thread->blocked_ns + thread->preempted_ns, 1);
    if (!member.is_worker)
        team->doubt_ns =
            MAX(team->doubt_ns, MAX(misplaced_sleep_ns(thread), blocked_ns - placed_ns));
    team->most_preempted_share =
        MAX(team->most_preempted_share, (double)thread->preempted_ns / life_ns);
    team->knows_sleep &= placed_ns + (placed_ns > 0 ? (double)thread->brief_sleep_ns : 0) >=
                             LEAST_PLACED_SLEEP_SHARE * blocked_ns ||
                         blocked_ns <= MOST_UNPLACED_SLEEP_SHARE * life_ns;
    g_array_append_val(team->members, member);
    return 0;
}

/* A counting sort, which keeps the order of the members. */
static void sort_by_region(struct team *team)
{
    const struct team_time *times = (const struct team_time *)team->unsorted->data;
    guint count = team->unsorted->len, outside = team->selection->experiment->openmp_regions->len;
    g_autofree guint *starts = g_new0(guint, outside + 2);
    for (guint i = 0; i < count; i++)
        starts[MIN(times[i].place.region, outside) + 1]++;
    for (guint region = 0; region < outside; region++)
        starts[region + 1] += starts[region];
    g_array_set_size(team->times, count);
    for (guint i = 0; i < count; i++)
        *ROW(team->times, team_time, starts[MIN(times[i].place.region, outside)]++) = times[i];
}

/* Reads the process that has the selection's thread at `index`. */
static int read_process(struct team *team, uint32_t index, struct error *error)
{
    const struct selection *selection = team->selection;
    const struct scope *all = &selection->whole;
    uint32_t process = scope_thread(selection, all, index)->process;
    while (index > 0 && scope_thread(selection, all, index - 1)->process == process)
        index--;
    team->process = NO_ROW;
    g_array_set_size(team->members, 0);
    g_array_set_size(team->unsorted, 0);
    team->knows_sleep = true;
    team->most_preempted_share = team->doubt_ns = 0;
    for (; index < all->count && scope_thread(selection, all, index)->process == process; index++)
        if (add_member(team, scope_thread(selection, all, index)->thread, error) < 0)
            return -1;
    sort_by_region(team);
    team->process = process;
    team->end = index;
    return 0;
}

static void mark_scope(struct team *team, const struct scope *scope)
{
    uint32_t first = scope_thread(team->selection, scope, 0)->thread;
    uint32_t last = scope_thread(team->selection, scope, scope->count - 1)->thread;
    for (guint i = 0; i < team->members->len; i++) {
        struct team_member *member = ROW(team->members, team_member, i);
        member->is_in_scope = member->thread >= first && member->thread <= last;
    }
}

int team_next(struct team *team, const struct scope *scope, uint32_t *next, struct error *error)
{
    const struct selection *selection = team->selection;
    while (*next < scope->count && selection->experiment->openmp_regions->len > 0) {
        /* A report for each thread asks for the same process many times in a row. */
        if (scope_thread(selection, scope, *next)->process != team->process &&
            read_process(team, scope->first + *next, error) < 0)
            return -1;
        *next = team->end - scope->first;
        if (team->times->len > 0) {
            mark_scope(team, scope);
            return 1;
        }
    }
    return 0;
}

bool team_next_region(const struct team *team, struct team_region *region)
{
    const struct team_time *last = ROW(team->times, team_time, team->times->len);
    region->times = region->end ? region->end : ROW(team->times, team_time, 0);
    if (region->times == last)
        return false;
    region->region = region->times->place.region;
    const struct team_time *end = region->times;
    unsigned roles = 0;
    for (; end < last && end->place.region == region->times->place.region; end++)
        roles |= 1U << end->place.role;
    region->end = end;
    region->roles = roles;
    return true;
}
