#include "analyzer/merge/openmp/process_threads.h"

#include "analyzer/merge/openmp/division.h"
#include "analyzer/merge/thread_rows.h"
#include "analyzer/query/openmp/wall_time.h"

#include <math.h>

/* A part of a sampled count, and the fork that the thread served with it. */
struct served_count {
    struct count count;
    struct fork *fork; /* NULL while that is unknown, and in a thread that is no worker */
};

struct member {
    struct thread *thread;
    struct openmp_worker worker;
    bool is_worker;
    struct wall_scale scale;
    GArray *sampled; /* of struct count */
    GArray *counts;  /* of struct served_count */
    GArray *ticks;
    struct fork **tick_forks;
    guint told_counts; /* the forks have heard of those before this */
};

/* What is noted of a sampled context while one thread is worked on. A note holds only in the round
 * that it names, so a new round clears all notes at once. */
struct context_note {
    uint64_t served_round;  /* the context has been dealt with */
    uint64_t divided_round; /* it has a division */
    struct division *division;
};

struct join_workspace {
    struct experiment *experiment;
    const struct sampled_chains *sampled;
    struct forks *forks;
    struct context_note *notes; /* by sampled context */
    uint64_t round;
    GPtrArray *divisions; /* each round uses the first few again */
    guint used_divisions;
    uint64_t *work_ns; /* by function of an entry: one worker's work beneath it */
};

struct process_join {
    struct join_workspace *workspace;
    GPtrArray *fork_list; /* once the workers are divided */
    GRand *random;        /* while the workers are divided */
    struct member *members, *last;
};

struct join_workspace *join_workspace_create(struct experiment *experiment,
                                             const struct sampled_chains *sampled,
                                             struct joined_chains *joined)
{
    struct join_workspace *workspace = g_new(struct join_workspace, 1);
    *workspace = (struct join_workspace){
        .experiment = experiment,
        .sampled = sampled,
        .forks = forks_create(experiment, sampled, joined),
        .notes = g_new0(struct context_note, sampled->context_count + 1),
        .divisions = g_ptr_array_new_with_free_func((GDestroyNotify)division_destroy),
        .work_ns = g_new0(uint64_t, experiment->functions->len + 1),
    };
    return workspace;
}

void join_workspace_destroy(struct join_workspace *workspace)
{
    forks_destroy(workspace->forks);
    g_free(workspace->notes);
    g_ptr_array_unref(workspace->divisions);
    g_free(workspace->work_ns);
    g_free(workspace);
}

static const struct sampled_chain *chain_of(const struct process_join *join, uint32_t context)
{
    return &join->workspace->sampled->of[context];
}

static double time_ns(const struct member *member, const struct count *count)
{
    if (metric_is_clock_sample(count->metric))
        return (double)count->value * member->thread->sample_ns;
    return count->metric == METRIC_BLOCKED_NS ? (double)count->value : 0;
}

static double wall_ns(const struct member *member, const struct count *count)
{
    return time_ns(member, count) *
           (count->metric == METRIC_BLOCKED_NS ? member->scale.asleep : member->scale.running);
}

static const struct count *sampled_counts(const struct member *member)
{
    return (const struct count *)member->sampled->data;
}

static GArray *copy_rows(const struct experiment *experiment, enum experiment_table table,
                         uint64_t first, uint32_t count)
{
    guint row_size = g_array_get_element_size(experiment_array(experiment, table));
    GArray *rows =
        g_array_sized_new(false, false, row_size, count + 1); /* its data is never NULL */
    return g_array_append_vals(rows, row_store_fetch(experiment->stores[table], first, count),
                               count);
}

static void member_init(struct member *member, const struct process_join *join, uint32_t index)
{
    const struct experiment *experiment = join->workspace->experiment;
    struct thread *thread = ROW(experiment->threads, thread, index);
    *member = (struct member){
        .thread = thread,
        .worker.thread = index,
        .sampled =
            copy_rows(experiment, EXPERIMENT_COUNTS, thread->first_count, thread->count_rows),
        .counts = g_array_new(false, false, sizeof(struct served_count)),
        .ticks = copy_rows(experiment, EXPERIMENT_TICKS, thread->first_tick, thread->tick_rows),
        .tick_forks = g_new0(struct fork *, thread->tick_rows + 1),
    };
    const struct count *counts = sampled_counts(member);
    bool is_worker = false;
    double placed_sleep_ns = 0;
    for (uint32_t i = 0; i < thread->count_rows; i++) {
        is_worker |= chain_of(join, counts[i].context)->is_worker;
        if (counts[i].metric == METRIC_BLOCKED_NS)
            placed_sleep_ns += (double)counts[i].value;
    }
    member->is_worker = is_worker && thread->tid != thread_process(experiment, index)->pid;
    member->scale = wall_scale_of(thread, placed_sleep_ns);
}

static void tell_forks(struct process_join *join, struct member *member)
{
    for (; member->told_counts < member->counts->len; member->told_counts++) {
        const struct served_count *served = ROW(member->counts, served_count, member->told_counts);
        forks_add_time(join->workspace->forks, served->count.context, served->fork,
                       time_ns(member, &served->count), wall_ns(member, &served->count));
    }
}

static void note_estimate(struct member *member, const struct division *division, uint64_t samples)
{
    if (division->possible->len == 1)
        return;
    double proven = division->ticks ? (double)division->proven_ticks / division->ticks : 0;
    member->worker.estimated_samples += (uint32_t)round((double)samples * (1 - proven));
    for (guint i = 0; proven < 1 && i < division->possible->len; i++)
        ROW(division->possible, fork_weight, i)->fork->is_estimated = true;
}

static struct context_note *note_of(const struct process_join *join, uint32_t context)
{
    return &join->workspace->notes[context];
}

static void start_round(const struct process_join *join)
{
    join->workspace->round++;
    join->workspace->used_divisions = 0;
}

static struct division *start_division(const struct process_join *join, uint32_t context,
                                       const struct candidates *candidates)
{
    struct join_workspace *workspace = join->workspace;
    if (workspace->used_divisions == workspace->divisions->len)
        g_ptr_array_add(workspace->divisions, division_create());
    struct context_note *note = note_of(join, context);
    note->divided_round = workspace->round;
    note->division = workspace->divisions->pdata[workspace->used_divisions++];
    division_start(note->division, candidates);
    return note->division;
}

/* NULL unless the context has got one in this round. */
static struct division *division_of(const struct process_join *join, uint32_t context)
{
    const struct context_note *note = note_of(join, context);
    return note->divided_round == join->workspace->round ? note->division : NULL;
}

static void append_parts(struct member *member, struct count count, const GArray *parts)
{
    guint first = member->counts->len;
    g_array_set_size(member->counts, first + parts->len);
    for (guint i = 0; i < parts->len; i++) {
        count.value = (uint64_t)ROW(parts, fork_weight, i)->weight;
        *ROW(member->counts, served_count, first + i) =
            (struct served_count){count, ROW(parts, fork_weight, i)->fork};
    }
}

/* Places the ticks and counts of the contexts that have a division. */
static void divide(struct process_join *join, struct member *member)
{
    GRand *random = join->random;
    double draw = g_rand_double(random);
    for (uint32_t i = 0; i < member->thread->tick_rows; i++) {
        const struct tick *tick = ROW(member->ticks, tick, i);
        struct division *division = division_of(join, tick->context);
        if (division)
            member->tick_forks[i] = division_place_tick(division, tick->time_ms, draw);
    }
    g_autoptr(GArray) parts = fork_weights_create();
    for (uint32_t i = 0; i < member->thread->count_rows; i++) {
        struct count count = sampled_counts(member)[i];
        const struct division *division = division_of(join, count.context);
        if (!division)
            continue;
        bool is_samples = metric_is_clock_sample(count.metric);
        if (is_samples && !sampled_chain_is_idle(chain_of(join, count.context)))
            note_estimate(member, division, count.value);
        division_split(division, count.value, is_samples, g_rand_double(random), parts);
        append_parts(member, count, parts);
    }
}

/* Starts a round in which is_served tells the contexts that the member's served counts have. */
static void note_served(const struct process_join *join, const struct member *member)
{
    start_round(join);
    for (guint i = 0; i < member->counts->len; i++)
        note_of(join, ROW(member->counts, served_count, i)->count.context)->served_round =
            join->workspace->round;
}

static bool is_served(const struct process_join *join, uint32_t context)
{
    return note_of(join, context)->served_round == join->workspace->round;
}

static uint64_t *work_beneath(const struct process_join *join, uint32_t entry)
{
    return &join->workspace
                ->work_ns[context_location(join->workspace->experiment, entry)->function];
}

static void sum_work(const struct process_join *join, const struct member *member)
{
    const struct count *counts = sampled_counts(member);
    for (uint32_t i = 0; i < member->thread->count_rows; i++)
        if (chain_of(join, counts[i].context)->worker_entry != NO_ROW)
            *work_beneath(join, chain_of(join, counts[i].context)->worker_entry) = 0;
    for (uint32_t i = 0; i < member->thread->count_rows; i++) {
        const struct sampled_chain *chain = chain_of(join, counts[i].context);
        if (chain->worker_entry != NO_ROW && !chain->is_runtime)
            *work_beneath(join, chain->worker_entry) += (uint64_t)time_ns(member, &counts[i]);
    }
}

/* Divides the worker's time in those bodies for which a fork is known by now. */
static void divide_bodies(struct process_join *join, struct member *member)
{
    struct forks *forks = join->workspace->forks;
    note_served(join, member);
    sum_work(join, member);
    for (uint32_t i = 0; i < member->thread->count_rows; i++) {
        uint32_t context = sampled_counts(member)[i].context;
        uint32_t entry = chain_of(join, context)->worker_entry;
        if (entry == NO_ROW || is_served(join, context))
            continue;
        note_of(join, context)->served_round = join->workspace->round;
        const struct candidates *candidates = forks_find(forks, entry);
        if (candidates->weights->len == 0)
            continue;
        struct division *division = start_division(join, context, candidates);
        forks_weigh(forks, context, (double)*work_beneath(join, entry), division->likely);
        division_settle(division, g_rand_double(join->random));
    }
    divide(join, member);
}

/* An idle worker is at a region's last barrier for as long as the region outlasts its own part in
 * it. For the rest of its life it waits for the next region. */
static GArray *weigh_idleness(const struct process_join *join, const struct member *member)
{
    uint32_t level = UINT32_MAX;
    for (guint i = 0; i < member->counts->len; i++) {
        const struct served_count *served = ROW(member->counts, served_count, i);
        served->fork->served_ns += wall_ns(member, &served->count);
        level = MIN(level, served->fork->level);
    }
    const struct thread *thread = member->thread;
    double outside_ns = (double)(thread->cpu_ns + thread->blocked_ns + thread->preempted_ns);
    GArray *weights = fork_weights_create();
    const GPtrArray *forks = forks_list(join->workspace->forks);
    struct fork *outside = forks->pdata[0];
    double known_ns = 1, barriers_ns = 0;
    for (guint i = 1; i < forks->len; i++) {
        const struct fork *fork = forks->pdata[i];
        known_ns += fork->level == 1 ? fork->elapsed_ns : 0;
    }
    for (guint i = 1; i < forks->len; i++) {
        struct fork *fork = forks->pdata[i];
        double served_ns = fork->served_ns;
        fork->served_ns = 0;
        if (fork->level != (member->counts->len ? level : 1))
            continue;
        double elapsed_ns = fork->elapsed_ns * (1 + outside->wait_ns / known_ns);
        outside_ns -= elapsed_ns;
        barriers_ns += elapsed_ns - served_ns;
        fork_weights_append(weights, fork, elapsed_ns - served_ns);
    }
    /* A fork that got too many of the worker's samples has them from the others, whose barriers
     * then seem longer. The time between the regions has no such error. */
    double scale = MAX(barriers_ns, 1) / MAX(fork_weights_sum(weights), 1);
    for (guint i = 0; i < weights->len; i++)
        ROW(weights, fork_weight, i)->weight *= scale;
    fork_weights_append(weights, outside, MAX(outside_ns, 1));
    return weights;
}

static void divide_idleness(struct process_join *join, struct member *member)
{
    g_autoptr(GArray) weights = weigh_idleness(join, member);
    struct candidates candidates = {.weights = weights};
    candidates_judge_pace(&candidates);
    start_round(join);
    for (uint32_t i = 0; i < member->thread->count_rows; i++) {
        uint32_t context = sampled_counts(member)[i].context;
        if (sampled_chain_is_idle(chain_of(join, context)))
            division_settle(start_division(join, context, &candidates),
                            g_rand_double(join->random));
    }
    divide(join, member);
}

/* Adds the counts that have not been divided as they are. */
static void keep_other_counts(const struct process_join *join, struct member *member)
{
    note_served(join, member);
    for (uint32_t i = 0; i < member->thread->count_rows; i++) {
        struct served_count served = {.count = sampled_counts(member)[i]};
        bool is_done = is_served(join, served.count.context);
        if (!is_done)
            g_array_append_val(member->counts, served);
        if (metric_is_clock_sample(served.count.metric) &&
            chain_of(join, served.count.context)->worker_entry != NO_ROW) {
            member->worker.region_samples += served.count.value;
            member->worker.unlinked_samples += is_done ? 0 : served.count.value;
        }
    }
}

static uint32_t place(const struct process_join *join, struct joined_chains *joined,
                      const struct member *member, uint32_t context, const struct fork *fork)
{
    if (!member->is_worker && chain_of(join, context)->is_worker)
        return context;
    return joined_chains_place(joined, context, fork ? fork->context : NO_ROW);
}

/* Reuses the array of the member's sampled counts, and frees the member. */
static void write_member(struct process_join *join, struct joined_chains *joined,
                         struct row_store *const *stores, struct member *member)
{
    struct thread *thread = member->thread;
    for (uint32_t i = 0; i < thread->tick_rows; i++) {
        struct tick *tick = ROW(member->ticks, tick, i);
        tick->context = place(join, joined, member, tick->context, member->tick_forks[i]);
    }
    GArray *counts = member->sampled;
    if (member->is_worker)
        g_array_set_size(counts, member->counts->len);
    for (guint i = 0; i < counts->len; i++) {
        struct count *count = ROW(counts, count, i);
        const struct fork *fork = NULL;
        if (member->is_worker) {
            *count = ROW(member->counts, served_count, i)->count;
            fork = ROW(member->counts, served_count, i)->fork;
        }
        count->context = place(join, joined, member, count->context, fork);
    }
    thread_rows_store(thread, stores, counts, member->ticks);
    thread->inferred_chains =
        MIN(thread->inferred_chains + member->worker.estimated_samples, thread->complete_chains);
    if (member->is_worker)
        g_array_append_val(join->workspace->experiment->openmp_workers, member->worker);
    g_array_unref(member->sampled);
    g_array_unref(member->counts);
    g_array_unref(member->ticks);
    g_free(member->tick_forks);
}

/* Finds the forks that the workers have served. */
static void divide_workers(struct process_join *join, struct member *members,
                           const struct member *last)
{
    for (struct member *member = members; member < last; member++) {
        if (member->is_worker)
            continue;
        keep_other_counts(join, member);
        tell_forks(join, member);
        forks_add_ticks(join->workspace->forks, member->thread,
                        (const struct tick *)member->ticks->data);
    }
    /* A worker may start a nested region, which is known only once its own chain is joined. */
    for (guint known = 0; known < forks_list(join->workspace->forks)->len;) {
        known = forks_list(join->workspace->forks)->len;
        for (struct member *member = members; member < last; member++)
            if (member->is_worker)
                divide_bodies(join, member);
        for (struct member *member = members; member < last; member++)
            tell_forks(join, member);
    }
    for (struct member *member = members; member < last; member++) {
        if (member->is_worker) {
            divide_idleness(join, member);
            keep_other_counts(join, member);
        }
    }
}

struct process_join *process_threads_divide(struct join_workspace *workspace, uint32_t first,
                                            uint32_t end)
{
    struct process_join *join = g_new(struct process_join, 1);
    *join = (struct process_join){
        .workspace = workspace,
        .members = g_new(struct member, end - first),
    };
    join->last = join->members + (end - first);
    bool has_worker = false;
    for (uint32_t i = 0; i < end - first; i++) {
        member_init(&join->members[i], join, first + i);
        has_worker |= join->members[i].is_worker;
    }
    if (has_worker) {
        /* The seed is fixed, so that the same spool always gives the same experiment. */
        join->random = g_rand_new_with_seed(first + 1);
        divide_workers(join, join->members, join->last);
        g_rand_free(join->random);
    }
    join->fork_list = forks_finish_process(workspace->forks);
    return join;
}

void process_threads_write(struct process_join *join, struct joined_chains *joined,
                           struct row_store *const *stores)
{
    forks_move(join->fork_list, joined);
    for (guint i = 0; i < join->fork_list->len; i++) {
        const struct fork *fork = join->fork_list->pdata[i];
        if (fork->is_estimated)
            joined_chains_mark_estimated(joined, fork->context);
    }
    for (struct member *member = join->members; member < join->last; member++)
        write_member(join, joined, stores, member);
    g_ptr_array_unref(join->fork_list);
    g_free(join->members);
    g_free(join);
}
