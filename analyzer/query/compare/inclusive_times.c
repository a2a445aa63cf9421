#include "analyzer/query/compare/inclusive_times.h"

#include "analyzer/query/costs/entries.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/selection/amounts.h"
#include "analyzer/query/selection/parts.h"

enum {
    BATCH_THREADS = 8
};

/* Several threads share one pass over the tree of contexts, which costs more than reading them. */
struct batch_time {
    double ns[BATCH_THREADS];
};

/* The groups are the functions and then the loops. */
struct inclusive_sums {
    const struct experiment *experiment;
    struct entries functions, loops; /* shared by all parts */
    double *slowest_s;               /* by group */

    /* These are all zero between batches. */
    struct batch_time *context_times, *group_times;
    bool *has_time; /* by context */
};

static uint32_t count_groups(const struct experiment *experiment)
{
    return experiment->functions->len + experiment->loops->len;
}

static void *create(const void *whole)
{
    struct inclusive_sums *sums = g_memdup2(whole, sizeof *sums);
    const struct experiment *experiment = sums->experiment;
    sums->slowest_s = g_new0(double, count_groups(experiment) + 1);
    sums->context_times = g_new0(struct batch_time, experiment->contexts->len);
    sums->group_times = g_new0(struct batch_time, count_groups(experiment) + 1);
    sums->has_time = g_new0(bool, experiment->contexts->len);
    return sums;
}

static void destroy(void *data)
{
    struct inclusive_sums *sums = data;
    g_free(sums->slowest_s);
    g_free(sums->context_times);
    g_free(sums->group_times);
    g_free(sums->has_time);
    g_free(sums);
}

static inline struct batch_time *time_of(const struct inclusive_sums *sums, uint32_t context)
{
    sums->has_time[context] = true;
    return &sums->context_times[context];
}

static void add_amounts(const struct inclusive_sums *sums, unsigned member,
                        const struct amount_list *amounts, double scale)
{
    for (uint32_t i = 0; i < amounts->count; i++)
        time_of(sums, amounts->rows[i].context)->ns[member] += scale * amounts->rows[i].amount;
}

static inline void add_time(struct batch_time *sum, struct batch_time time)
{
#pragma GCC unroll 8
    for (unsigned member = 0; member < BATCH_THREADS; member++)
        sum->ns[member] += time.ns[member];
}

static inline void add_to_groups(struct batch_time *group_times, const struct entries *entries,
                                 uint32_t context, struct batch_time time)
{
    struct entry_span span = entries->by_context[context];
    for (uint32_t i = 0; i < span.count; i++)
        add_time(&group_times[g_array_index(entries->groups, uint32_t, span.first + i)], time);
}

/* Hands the context's time to its caller and to the groups that it enters. */
static void pass_up(const struct inclusive_sums *sums, uint32_t context)
{
    struct batch_time time = sums->context_times[context];
    sums->context_times[context] = (struct batch_time){0};
    sums->has_time[context] = false;
    uint32_t parent = ROW(sums->experiment->contexts, context, context)->parent;
    if (parent != NO_ROW)
        add_time(time_of(sums, parent), time);
    add_to_groups(sums->group_times, &sums->functions, context, time);
    add_to_groups(sums->group_times + sums->experiment->functions->len, &sums->loops, context,
                  time);
}

/* A context comes after its caller, so they are taken from the last to the first. */
static void finish_batch(const struct inclusive_sums *sums)
{
    for (uint32_t context = sums->experiment->contexts->len; context-- > 0;)
        if (sums->has_time[context])
            pass_up(sums, context);
    for (uint32_t group = 0; group < count_groups(sums->experiment); group++) {
        double most_ns = 0;
        for (unsigned member = 0; member < BATCH_THREADS; member++)
            most_ns = MAX(most_ns, sums->group_times[group].ns[member]);
        sums->slowest_s[group] = MAX(sums->slowest_s[group], seconds(most_ns));
        sums->group_times[group] = (struct batch_time){0};
    }
}

static int add(void *sums, const struct part *part, struct error *error)
{
    unsigned members = 0;
    for (uint32_t i = 0; i < part->scope.count; i++) {
        const struct selected_thread *thread = scope_thread(part->selection, &part->scope, i);
        if (!scope_thread_is_working(part->selection, &part->scope, i) || thread->is_helper)
            continue;
        struct amounts amounts;
        if (selection_amounts(&amounts, part->selection, thread->thread, error) < 0)
            return -1;
        add_amounts(sums, members, &amounts.times, selected_thread_stretch(thread));
        add_amounts(sums, members, &amounts.sleeps, 1);
        members = (members + 1) % BATCH_THREADS;
        if (members == 0)
            finish_batch(sums);
    }
    if (members > 0)
        finish_batch(sums);
    return 0;
}

static void join(void *whole_pointer, void *data, const struct part *part G_GNUC_UNUSED)
{
    const struct inclusive_sums *whole = whole_pointer, *sums = data;
    for (uint32_t group = 0; group < count_groups(whole->experiment); group++) {
        whole->slowest_s[group] = MAX(whole->slowest_s[group], sums->slowest_s[group]);
        sums->slowest_s[group] = 0;
    }
}

static void find_entries(struct entries *entries, const struct selection *selection,
                         enum grouping_kind kind)
{
    struct grouping *grouping = grouping_create(selection, kind);
    entries_init(entries, grouping);
    grouping_destroy(grouping);
}

double *inclusive_times_slowest(const struct selection *selection, struct error *error)
{
    static const struct part_job job = {create, destroy, add, join, false};
    struct inclusive_sums shared = {.experiment = selection->experiment};
    find_entries(&shared.functions, selection, GROUP_BY_FUNCTION);
    find_entries(&shared.loops, selection, GROUP_BY_LOOP);
    struct inclusive_sums *sums = create(&shared);
    struct scope whole = selection_whole(selection);
    double *slowest_s = parts_add_up(&job, sums, selection, &whole, error) < 0
                            ? NULL
                            : g_steal_pointer(&sums->slowest_s);
    destroy(sums);
    entries_deinit(&shared.functions);
    entries_deinit(&shared.loops);
    return slowest_s;
}
