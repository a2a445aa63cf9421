#include "analyzer/query/openmp/openmp_causes.h"

#include "common/clock.h"

struct causes {
    const struct experiment *experiment;
    const struct team *team;
    double *wait_ns_by_context;
    GArray *weights; /* a double for each time of the region in hand */
};

static double *clear_weights(struct causes *causes, const struct team_region *region)
{
    g_array_set_size(causes->weights, 0);
    return (double *)g_array_set_size(causes->weights, region->end - region->times)->data;
}

/* Divides a wait among the region's contexts by their weights. Returns false if all are zero. */
static bool charge(struct causes *causes, const struct team_region *region, double wait_ns)
{
    const double *weights = (const double *)causes->weights->data;
    double sum = 0;
    for (guint i = 0; i < causes->weights->len; i++)
        sum += weights[i];
    double scale = sum > 0 ? wait_ns / sum : 0;
    for (guint i = 0; scale > 0 && i < causes->weights->len; i++)
        causes->wait_ns_by_context[region->times[i].context] += scale * weights[i];
    return sum > 0;
}

static bool is_scopes_wait(const struct causes *causes, const struct team_time *time,
                           enum openmp_role role)
{
    return time->place.role == role && team_member_of(causes->team, time)->is_in_scope;
}

static bool is_work(const struct team_time *time)
{
    return time->place.role == OPENMP_WORK;
}

/* A wait for an unknown lock stands for itself. */
static uint32_t lock_of(const struct team_time *time)
{
    return time->place.lock != NO_ROW ? time->place.lock : time->context;
}

/* Where no code is seen to hold the lock, the call that asks for it stands for that code. */
static void charge_locks(struct causes *causes, const struct team_region *region)
{
    g_autoptr(GHashTable) done = NULL; /* most regions have no lock */
    for (const struct team_time *wait = region->times; wait < region->end; wait++) {
        if (!is_scopes_wait(causes, wait, OPENMP_LOCK_WAIT))
            continue;
        uint32_t lock = lock_of(wait);
        if (!done)
            done = g_hash_table_new(NULL, NULL);
        if (!g_hash_table_add(done, GUINT_TO_POINTER(lock)))
            continue;
        double *weights = clear_weights(causes, region), wait_ns = 0;
        for (const struct team_time *time = region->times; time < region->end; time++) {
            if (lock_of(time) == lock && is_scopes_wait(causes, time, OPENMP_LOCK_WAIT))
                wait_ns += time->wall_ns;
            else if (lock_of(time) == lock && is_work(time))
                weights[time - region->times] = time->wall_ns;
        }
        if (!charge(causes, region, wait_ns))
            causes->wait_ns_by_context[lock] += wait_ns;
    }
}

struct function_time {
    double all_ns, own_ns;
};

/* One for each function. Whoever uses them leaves them zero. */
static struct function_time *function_times_of(const struct selection *selection)
{
    struct function_time *times = selection_result(selection, "function times");
    if (!times) {
        times = g_new0(struct function_time, selection->experiment->functions->len);
        selection_keep_result(selection, "function times", times, g_free);
    }
    return times;
}

/* Weighs each context by how much longer than the average thread a late one spends in its function.
 * Returns how much waiting that explains. */
static double weigh_excess(struct causes *causes, const struct team_region *region)
{
    size_t count = (size_t)(region->end - region->times);
    g_autofree struct function_time **functions = g_new0(struct function_time *, count);
    struct function_time *by_function = function_times_of(causes->team->selection);
    double members = 0, work_ns = 0, explained_ns = 0;
    for (const struct team_time *time = region->times; time < region->end; time++) {
        members += time == region->times || time->member != time[-1].member;
        if (!is_work(time))
            continue;
        struct function_time *function =
            &by_function[context_location(causes->experiment, time->context)->function];
        function->all_ns += time->wall_ns;
        functions[time - region->times] = function;
        work_ns += time->wall_ns;
    }
    double *weights = clear_weights(causes, region);
    const struct team_time *times = region->times;
    for (guint first = 0, end = 0; first < causes->weights->len; first = end) {
        double own_ns = 0;
        for (; end < causes->weights->len && times[end].member == times[first].member; end++) {
            if (functions[end]) {
                functions[end]->own_ns += times[end].wall_ns;
                own_ns += times[end].wall_ns;
            }
        }
        for (guint i = first; i < end && own_ns > work_ns / members; i++) {
            const struct function_time *function = functions[i];
            if (function && function->own_ns > function->all_ns / members)
                weights[i] = times[i].wall_ns * (1 - function->all_ns / members / function->own_ns);
        }
        explained_ns = MAX(explained_ns, own_ns * members - work_ns);
        for (guint i = first; i < end; i++)
            if (functions[i])
                functions[i]->own_ns = 0;
    }
    for (size_t i = 0; i < count; i++)
        if (functions[i])
            functions[i]->all_ns = 0;
    return explained_ns;
}

/* Threads that are late in turn show no excess. Their waits go to all of the region's work. */
static void charge_barriers(struct causes *causes, const struct team_region *region)
{
    double scope_ns = 0, all_ns = 0;
    for (const struct team_time *time = region->times; time < region->end; time++) {
        all_ns += time->place.role == OPENMP_BARRIER_WAIT ? time->wall_ns : 0;
        scope_ns += is_scopes_wait(causes, time, OPENMP_BARRIER_WAIT) ? time->wall_ns : 0;
    }
    if (scope_ns == 0)
        return;
    double explained_ns = weigh_excess(causes, region);
    explained_ns = scope_ns * MIN(explained_ns / all_ns, 1);
    if (charge(causes, region, explained_ns))
        scope_ns -= explained_ns;
    double *weights = clear_weights(causes, region);
    for (const struct team_time *time = region->times; time < region->end; time++)
        weights[time - region->times] = is_work(time) ? time->wall_ns : 0;
    if (!charge(causes, region, scope_ns) && region->region != NO_ROW)
        causes->wait_ns_by_context
            [ROW(causes->experiment->openmp_regions, openmp_region, region->region)->context] +=
            scope_ns;
}

/* Nobody waits for what a thread does before the first worker starts. Takes that out of the weights
 * of the thread's times, which begin at `first`. */
static int leave_out_start(struct causes *causes, const struct team_region *region,
                           const struct team_time *first, uint64_t start_ns, struct error *error)
{
    const struct thread *thread =
        ROW(causes->experiment->threads, thread, team_member_of(causes->team, first)->thread);
    const struct tick *ticks = experiment_ticks(causes->experiment, thread, error);
    if (!ticks)
        return -1;
    const struct filter *filter = &causes->team->selection->filter;
    g_autoptr(GHashTable) early_ticks = g_hash_table_new(NULL, NULL); /* by context */
    double early_sleep_ns = (double)(start_ns - MIN(thread->start_ns, start_ns));
    for (uint32_t i = 0; i < thread->tick_rows && ticks[i].time_ms < start_ns / NS_PER_MS; i++) {
        gpointer key = GUINT_TO_POINTER(ticks[i].context);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(early_ticks, key));
        if (!filter->has_window || ticks[i].time_ms >= filter->from_s * 1000)
            g_hash_table_insert(early_ticks, key, GUINT_TO_POINTER(count + 1));
        early_sleep_ns -= (double)(thread->cpu_ns + thread->preempted_ns) / thread->tick_rows;
    }
    double sleep_ns = 0;
    const struct team_time *end = first;
    for (; end < region->end && end->member == first->member; end++)
        sleep_ns += end->asleep_ns > 0 ? end->wall_ns : 0;
    for (const struct team_time *time = first; time < end; time++) {
        gpointer key = GUINT_TO_POINTER(time->context);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(early_ticks, key));
        double early_share = 0;
        if (time->asleep_ns > 0)
            early_share = early_sleep_ns / sleep_ns;
        else if (count > 0 && filter->has_window) /* each time is one tick */
            early_share = !g_hash_table_insert(early_ticks, key, GUINT_TO_POINTER(count - 1));
        else if (count > 0)
            early_share = count * thread_tick_ns(thread) / time->cpu_ns;
        g_array_index(causes->weights, double, time - region->times) =
            time->wall_ns * (1 - CLAMP(early_share, 0, 1));
    }
    return 0;
}

static int charge_serial_code(struct causes *causes, const struct team_region *region,
                              struct error *error)
{
    const struct team *team = causes->team;
    uint64_t start_ns = UINT64_MAX;
    double wait_ns = 0, waiters = 0, serial_ns = 0;
    for (guint i = 0; i < team->members->len; i++) {
        const struct team_member *member = ROW(team->members, team_member, i);
        waiters += member->is_worker && member->is_in_scope;
        if (member->is_worker)
            start_ns =
                MIN(start_ns, ROW(causes->experiment->threads, thread, member->thread)->start_ns);
    }
    for (const struct team_time *time = region->times; time < region->end; time++)
        wait_ns += is_scopes_wait(causes, time, OPENMP_SERIAL_WAIT) ? time->wall_ns : 0;
    if (wait_ns == 0)
        return 0;
    const double *weights = clear_weights(causes, region);
    for (const struct team_time *time = region->times; time < region->end; time++) {
        bool is_first = time == region->times || time->member != time[-1].member;
        if (is_first && !team_member_of(team, time)->is_worker &&
            leave_out_start(causes, region, time, start_ns, error) < 0)
            return -1;
        serial_ns += weights[time - region->times];
    }
    /* The workers of nested regions also wait while other regions run. */
    charge(causes, region, MIN(wait_ns, waiters * serial_ns));
    return 0;
}

static bool has_role(const struct team_region *region, enum openmp_role role)
{
    return region->roles & 1U << role;
}

static int add_team(double *wait_ns_by_context, const struct team *team, struct error *error)
{
    g_autoptr(GArray) weights = g_array_new(false, true, sizeof(double));
    struct causes causes = {
        .experiment = team->selection->experiment, .team = team, .weights = weights};
    causes.wait_ns_by_context = wait_ns_by_context;
    for (struct team_region region = {0}; team_next_region(team, &region);) {
        if (has_role(&region, OPENMP_LOCK_WAIT))
            charge_locks(&causes, &region);
        if (has_role(&region, OPENMP_BARRIER_WAIT))
            charge_barriers(&causes, &region);
        if (has_role(&region, OPENMP_SERIAL_WAIT) && region.region == NO_ROW &&
            charge_serial_code(&causes, &region, error) < 0)
            return -1;
    }
    return 0;
}

static uint32_t count_contexts(const struct experiment *experiment)
{
    return experiment->contexts->len;
}

const struct team_sum openmp_causes_sum = {"causes", count_contexts, add_team, NULL};

int openmp_causes_add(const struct selection *selection, const struct scope *scope,
                      double *wait_ns_by_context, struct error *error)
{
    return team_sums_add(&openmp_causes_sum, selection, scope, wait_ns_by_context, error);
}
