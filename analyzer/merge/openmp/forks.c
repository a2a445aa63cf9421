#include "analyzer/merge/openmp/forks.h"

#include "common/clock.h"
#include "common/order.h"

#include <math.h>

/* A fork is slow if this share of its ticks is followed by another, beyond what chance gives. */
#define LEAST_REPEAT_SHARE 0.4
#define FEWEST_TICKS_TO_JUDGE 4
#define NEGLIGIBLE_WEIGHT_SHARE 0.05

/* A thread has left its CPU if this many ticks' time passes between two of them. */
#define PAUSE_TICKS 2.5

/* A tick in a fork. */
struct moment {
    uint32_t time_ms;
    uint32_t until_ms; /* the thread is known to stay in the fork until then */
    float spacing_ms;  /* the CPU time between the thread's ticks */
    bool is_waiting;   /* the thread is in the runtime, or leaves its CPU before its next tick */
};

/* What the process has shown of one sampled context. */
struct context_facts {
    uint32_t context;
    struct fork *fork;  /* of a call: the one that it starts in a thread that is no worker */
    GArray *path_times; /* of a path: each fork's time in it, as struct fork_weight */
    struct candidates candidates; /* of an entry */
    uint64_t candidates_version;  /* they are up to date if this is the forks' `version` */
};

struct forks {
    const struct experiment *experiment;
    const struct sampled_chains *sampled;
    struct joined_chains *joined;
    GPtrArray *list;
    GHashTable *by_context;
    GHashTable *by_body; /* from a function to a GPtrArray of the forks that name it */
    uint64_t version;    /* changes whenever time is added */

    /* Each process uses the first few of `facts` again, because allocating them anew would take
     * most of a large merge's time. */
    GPtrArray *facts;
    guint used_facts;
    struct context_facts **facts_by_context; /* NULL where nothing is known */
};

GArray *fork_weights_create(void)
{
    return g_array_new(false, false, sizeof(struct fork_weight));
}

void fork_weights_append(GArray *weights, struct fork *fork, double weight)
{
    struct fork_weight added = {fork, weight};
    if (weight > 0)
        g_array_append_val(weights, added);
}

void fork_weights_add(GArray *weights, struct fork *fork, double weight)
{
    guint i = weights->len;
    while (i > 0 && ROW(weights, fork_weight, i - 1)->fork != fork)
        i--;
    if (i > 0)
        ROW(weights, fork_weight, i - 1)->weight += weight;
    else
        fork_weights_append(weights, fork, weight);
}

double fork_weights_find(const GArray *weights, const struct fork *fork)
{
    for (guint i = 0; i < weights->len; i++)
        if (ROW(weights, fork_weight, i)->fork == fork)
            return ROW(weights, fork_weight, i)->weight;
    return 0;
}

double fork_weights_sum(const GArray *weights)
{
    double sum = 0;
    for (guint i = 0; i < weights->len; i++)
        sum += ROW(weights, fork_weight, i)->weight;
    return sum;
}

static void fork_destroy(void *data)
{
    g_array_unref(((struct fork *)data)->moments);
    g_free(data);
}

static void facts_destroy(void *data)
{
    struct context_facts *facts = data;
    g_array_unref(facts->path_times);
    g_array_unref(facts->candidates.weights);
    g_free(facts);
}

static struct context_facts *add_facts(struct forks *forks, uint32_t context)
{
    if (forks->used_facts == forks->facts->len) {
        struct context_facts added = {.path_times = fork_weights_create(),
                                      .candidates.weights = fork_weights_create()};
        g_ptr_array_add(forks->facts, g_memdup2(&added, sizeof added));
    }
    struct context_facts *facts = forks->facts->pdata[forks->used_facts++];
    facts->context = context;
    facts->fork = NULL;
    facts->candidates_version = 0;
    g_array_set_size(facts->path_times, 0);
    return forks->facts_by_context[context] = facts;
}

static inline struct context_facts *facts_of(struct forks *forks, uint32_t context)
{
    struct context_facts *facts = forks->facts_by_context[context];
    return facts ? facts : add_facts(forks, context);
}

static uint32_t region_of(const struct forks *forks, const struct fork *fork)
{
    return forks->sampled->calls[context_location_row(forks->experiment, fork->context)].region;
}

static struct fork *find_fork(struct forks *forks, uint32_t context, uint32_t level)
{
    struct fork *fork = g_hash_table_lookup(forks->by_context, GUINT_TO_POINTER(context));
    if (fork)
        return fork;
    fork = g_new(struct fork, 1);
    *fork = (struct fork){.context = context,
                          .level = level,
                          .moments = g_array_new(false, false, sizeof(struct moment))};
    g_hash_table_insert(forks->by_context, GUINT_TO_POINTER(context), fork);
    g_ptr_array_add(forks->list, fork);
    if (context == NO_ROW)
        return fork;
    gpointer body = GUINT_TO_POINTER(region_of(forks, fork));
    if (!g_hash_table_contains(forks->by_body, body))
        g_hash_table_insert(forks->by_body, body, g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(forks->by_body, body), fork);
    return fork;
}

struct forks *forks_create(const struct experiment *experiment,
                           const struct sampled_chains *sampled, struct joined_chains *joined)
{
    struct forks *forks = g_new(struct forks, 1);
    *forks = (struct forks){
        .experiment = experiment,
        .sampled = sampled,
        .joined = joined,
        .list = g_ptr_array_new_with_free_func(fork_destroy),
        .by_context = g_hash_table_new(NULL, NULL),
        .by_body = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .version = 1,
        .facts = g_ptr_array_new_with_free_func(facts_destroy),
        .facts_by_context = g_new0(struct context_facts *, sampled->context_count + 1),
    };
    find_fork(forks, NO_ROW, 0);
    return forks;
}

void forks_destroy(struct forks *forks)
{
    g_ptr_array_unref(forks->list);
    g_hash_table_unref(forks->by_context);
    g_hash_table_unref(forks->by_body);
    g_ptr_array_unref(forks->facts);
    g_free(forks->facts_by_context);
    g_free(forks);
}

GPtrArray *forks_finish_process(struct forks *forks)
{
    GPtrArray *list = forks->list;
    forks->list = g_ptr_array_new_with_free_func(fork_destroy);
    g_hash_table_remove_all(forks->by_context);
    g_hash_table_remove_all(forks->by_body);
    while (forks->used_facts > 0) {
        const struct context_facts *facts = forks->facts->pdata[--forks->used_facts];
        forks->facts_by_context[facts->context] = NULL;
    }
    find_fork(forks, NO_ROW, 0);
    return list;
}

const GPtrArray *forks_list(const struct forks *forks)
{
    return forks->list;
}

/* `call` is the sampled context of a fork. */
static uint32_t place_call(struct joined_chains *joined, uint32_t call, const struct fork *served)
{
    return joined_chains_place(joined, call, served ? served->context : NO_ROW);
}

static struct fork *own_fork(struct forks *forks, uint32_t call, const struct fork *served)
{
    struct context_facts *facts = facts_of(forks, call);
    if (!served && facts->fork)
        return facts->fork;
    uint32_t level = served ? served->level : 0;
    for (uint32_t at = call; at != NO_ROW; at = forks->sampled->of[at].fork)
        level++;
    guint known = forks->list->len;
    struct fork *fork = find_fork(forks, place_call(forks->joined, call, served), level);
    if (forks->list->len > known) {
        fork->call = call;
        fork->served = served;
    }
    if (!served)
        facts->fork = fork;
    return fork;
}

/* Each fork is listed after the one that its thread served, so that one has been moved already. */
void forks_move(GPtrArray *list, struct joined_chains *joined)
{
    for (guint i = 1; i < list->len; i++) {
        struct fork *fork = list->pdata[i];
        fork->context = place_call(joined, fork->call, fork->served);
    }
}

static uint32_t shorter_path(const struct forks *forks, uint32_t path_end)
{
    return forks->sampled->of[context_parent(forks->experiment, path_end)].path_end;
}

static struct fork *outside_regions(const struct forks *forks)
{
    return forks->list->pdata[0];
}

void forks_add_time(struct forks *forks, uint32_t context, const struct fork *served,
                    double time_ns, double wall_ns)
{
    const struct sampled_chain *of = forks->sampled->of;
    forks->version++;
    if (of[context].is_rootless && of[context].is_runtime && of[context].fork == NO_ROW)
        outside_regions(forks)->wait_ns += wall_ns;
    for (uint32_t call = of[context].fork; call != NO_ROW; call = of[call].fork) {
        struct fork *fork = own_fork(forks, call, served);
        fork->elapsed_ns += wall_ns;
        if (of[context].is_runtime)
            fork->wait_ns += wall_ns;
        else
            fork->work_ns += time_ns;
    }
    for (uint32_t end = of[context].path_end; end != NO_ROW && of[end].fork != NO_ROW;
         end = shorter_path(forks, end))
        fork_weights_add(facts_of(forks, of[end].path)->path_times,
                         own_fork(forks, of[end].fork, served),
                         of[context].is_runtime ? 0 : time_ns);
}

static bool is_within(const struct forks *forks, uint32_t context, uint32_t call)
{
    do
        context = forks->sampled->of[context].fork;
    while (context != NO_ROW && context != call);
    return context == call;
}

static int by_time(const void *first, const void *second)
{
    const struct moment *a = first, *b = second;
    return smaller_first(a->time_ms, b->time_ms);
}

static void add_tick(struct forks *forks, const struct tick *tick, const struct tick *next,
                     double spacing_ms, double share, bool has_long_waits)
{
    const struct sampled_chain *of = forks->sampled->of;
    /* A thread that leaves its CPU stays where it was. */
    struct moment moment = {
        .time_ms = tick->time_ms,
        .until_ms = (uint32_t)MAX(next->time_ms - spacing_ms, tick->time_ms),
        .spacing_ms = (float)spacing_ms,
        .is_waiting = has_long_waits && (of[tick->context].is_runtime ||
                                         next->time_ms - tick->time_ms > PAUSE_TICKS * spacing_ms),
    };
    uint32_t call = of[tick->context].fork;
    if (call == NO_ROW)
        g_array_append_val(outside_regions(forks)->moments, moment);
    for (; call != NO_ROW; call = of[call].fork) {
        struct fork *fork = own_fork(forks, call, NULL);
        if (is_within(forks, next->context, call)) {
            moment.until_ms = next->time_ms;
            fork->repeats++;
        }
        fork->chance_repeats += share;
        g_array_append_val(fork->moments, moment);
    }
}

void forks_add_ticks(struct forks *forks, const struct thread *thread, const struct tick *ticks)
{
    const struct sampled_chain *of = forks->sampled->of;
    const struct tick *end = ticks + thread->tick_rows, *last = NULL;
    double placed = 0;
    bool has_forked = false;
    for (const struct tick *tick = ticks; tick < end; tick++) {
        placed += !of[tick->context].is_rootless;
        has_forked |= of[tick->context].fork != NO_ROW;
    }
    if (!has_forked)
        return;
    /* If a thread sleeps more often than it is sampled, its waits are shorter than the time between
     * two ticks. Successive ticks may still all fall into waits, when its regions recur at the
     * clock's rate. */
    bool has_long_waits = thread->switches <= thread->samples;
    double spacing_ms = MAX(thread_tick_ns(thread) / NS_PER_MS, 1);
    for (const struct tick *tick = ticks; tick < end; tick++) {
        if (of[tick->context].is_rootless)
            continue;
        if (last)
            add_tick(forks, last, tick, spacing_ms, 1 / placed, has_long_waits);
        last = tick;
    }
    if (last) /* it stays there to the end of its life */
        add_tick(forks, last,
                 &(struct tick){MAX(thread->end_ns / NS_PER_MS, last->time_ms), last->context},
                 spacing_ms, 1 / placed, has_long_waits);
    for (guint i = 0; i < forks->list->len; i++)
        g_array_sort(((struct fork *)forks->list->pdata[i])->moments, by_time);
}

/* Whether two bodies of regions or tasks were written in the same function. */
static bool are_siblings(const struct experiment *experiment, uint32_t first, uint32_t second)
{
    const char *a = experiment_text(experiment, ROW(experiment->functions, function, first)->name);
    const char *b = experiment_text(experiment, ROW(experiment->functions, function, second)->name);
    const char *end = strstr(a, " (OpenMP region");
    return end && strncmp(a, b, end - a + strlen(" (")) == 0;
}

/* Each fork's time in the path that ends at a sampled context, or NULL. */
static const GArray *times_in_path(const struct forks *forks, uint32_t path_end)
{
    const struct context_facts *facts = forks->facts_by_context[forks->sampled->of[path_end].path];
    return facts ? facts->path_times : NULL;
}

/* The share of the fork's work that its starter spent in a path. */
static double path_share(const struct fork_weight *time)
{
    return time->fork->work_ns > 0 ? time->weight / time->fork->work_ns : 0;
}

/* A region's body belongs to the forks that name it. A task, or a function that the body has jumped
 * to, belongs to those in which their starters ran it too. */
static void list_candidates(const struct forks *forks, uint32_t entry, GArray *weights)
{
    uint32_t function = context_location(forks->experiment, entry)->function;
    const GPtrArray *named = g_hash_table_lookup(forks->by_body, GUINT_TO_POINTER(function));
    for (guint i = 0; named && i < named->len; i++) {
        struct fork *fork = named->pdata[i];
        fork_weights_append(weights, fork, fork->elapsed_ns);
    }
    if (weights->len > 0)
        return;
    const GArray *times = times_in_path(forks, entry);
    for (guint i = 0; times && i < times->len; i++) {
        const struct fork_weight *time = ROW(times, fork_weight, i);
        fork_weights_append(weights, time->fork, time->fork->elapsed_ns * path_share(time));
    }
    if (weights->len > 0 || forks->sampled->of[entry].is_body)
        return;
    for (guint i = 1; i < forks->list->len; i++) {
        struct fork *fork = forks->list->pdata[i];
        uint32_t region = region_of(forks, fork);
        if (region != NO_ROW && are_siblings(forks->experiment, function, region))
            fork_weights_append(weights, fork, fork->elapsed_ns);
    }
}

const struct candidates *forks_find(struct forks *forks, uint32_t entry)
{
    struct context_facts *facts = facts_of(forks, entry);
    if (facts->candidates_version != forks->version) {
        facts->candidates_version = forks->version;
        list_candidates(forks, entry, g_array_set_size(facts->candidates.weights, 0));
        candidates_judge_pace(&facts->candidates);
    }
    return &facts->candidates;
}

/* Weighs each fork by its `path_share`. Returns false, and changes nothing, if all have none. */
static bool weigh_by_shares(GArray *weights)
{
    struct fork_weight *rows = ROW(weights, fork_weight, 0);
    guint count = weights->len, kept = 0;
    bool has_share = false;
    for (guint i = 0; i < count; i++)
        has_share |= rows[i].fork->path_share > 0;
    if (!has_share)
        return false;
    for (guint i = 0; i < count; i++) {
        struct fork *fork = rows[i].fork;
        double weight = rows[i].weight * (fork->work_ns > 0 ? fork->path_share : 1);
        rows[kept] = (struct fork_weight){fork, weight};
        kept += weight > 0;
    }
    g_array_set_size(weights, kept);
    return true;
}

/* Returns false, and changes nothing, if none of the starters ran the path. */
static bool narrow_by_path(const GArray *times, GArray *weights)
{
    if (!times)
        return false;
    for (guint i = 0; i < times->len; i++)
        ROW(times, fork_weight, i)->fork->path_share = path_share(ROW(times, fork_weight, i));
    bool is_narrowed = weigh_by_shares(weights);
    for (guint i = 0; i < times->len; i++)
        ROW(times, fork_weight, i)->fork->path_share = 0;
    return is_narrowed;
}

/* A worker is taken to work as long as the starter in each fork. Whatever it does beyond that lies
 * in the forks where the starter waits. */
static void weigh_by_work(double work_ns, GArray *weights)
{
    double extra_ns = work_ns, wait_ns = 0;
    for (guint i = 0; i < weights->len; i++) {
        extra_ns -= ROW(weights, fork_weight, i)->fork->work_ns;
        wait_ns += ROW(weights, fork_weight, i)->fork->wait_ns;
    }
    double per_wait = MAX(extra_ns, 1) / MAX(wait_ns, 1);
    for (guint i = 0; i < weights->len; i++) {
        struct fork_weight *each = ROW(weights, fork_weight, i);
        each->weight = each->fork->work_ns + per_wait * each->fork->wait_ns;
    }
}

void forks_weigh(const struct forks *forks, uint32_t context, double work_ns, GArray *weights)
{
    const struct sampled_chain *of = forks->sampled->of;
    uint32_t entry = of[context].worker_entry;
    if (weights->len < 2 || of[context].is_runtime)
        return;
    if (of[entry].is_body)
        weigh_by_work(work_ns, weights);
    for (uint32_t end = of[context].path_end; end != entry; end = shorter_path(forks, end))
        if (of[end].entry == entry && narrow_by_path(times_in_path(forks, end), weights))
            return;
}

static bool are_slow(const GArray *weights)
{
    double sum = fork_weights_sum(weights);
    for (guint i = 0; i < weights->len; i++) {
        const struct fork *fork = ROW(weights, fork_weight, i)->fork;
        if (ROW(weights, fork_weight, i)->weight < NEGLIGIBLE_WEIGHT_SHARE * sum)
            continue;
        double ticks = fork->moments->len, chance = MIN(fork->chance_repeats, 1);
        if (ticks < FEWEST_TICKS_TO_JUDGE ||
            fork->repeats / ticks - chance < LEAST_REPEAT_SHARE * (1 - chance))
            return false;
    }
    return true;
}

void candidates_judge_pace(struct candidates *candidates)
{
    candidates->are_slow = are_slow(candidates->weights);
}

static bool is_later(const struct fork *fork, guint index, uint32_t time_ms)
{
    return index == fork->moments->len || ROW(fork->moments, moment, index)->time_ms > time_ms;
}

/* How many of the fork's moments are not later than `time_ms`. A worker's ticks come in order, so
 * the last answer mostly holds. */
static guint count_until(struct fork *fork, uint32_t time_ms)
{
    guint last = fork->passed_moments;
    if (is_later(fork, last, time_ms) && (last == 0 || !is_later(fork, last - 1, time_ms)))
        return last;
    guint low = 0, high = fork->moments->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (is_later(fork, middle, time_ms))
            high = middle;
        else
            low = middle + 1;
    }
    return fork->passed_moments = low;
}

bool fork_spans(struct fork *fork, uint32_t time_ms, bool must_wait)
{
    guint count = count_until(fork, time_ms);
    const struct moment *before = count ? ROW(fork->moments, moment, count - 1) : NULL;
    return before && time_ms <= before->until_ms && (before->is_waiting || !must_wait);
}

double fork_distance(struct fork *fork, uint32_t time_ms)
{
    guint count = count_until(fork, time_ms);
    double distance = INFINITY;
    if (count > 0) {
        const struct moment *before = ROW(fork->moments, moment, count - 1);
        distance = (time_ms - MIN(before->until_ms, time_ms)) / (double)before->spacing_ms;
    }
    if (count < fork->moments->len) {
        const struct moment *after = ROW(fork->moments, moment, count);
        distance = MIN(distance, (after->time_ms - time_ms) / (double)after->spacing_ms);
    }
    return distance;
}
