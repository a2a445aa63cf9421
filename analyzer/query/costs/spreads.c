#include "analyzer/query/costs/spreads.h"

#include <math.h>

/* Running statistics of one group, over the working threads that ran it. */
struct spread_tally {
    double min_ns, max_ns;
    double pivot_ns, sum_ns, sum_of_squares; /* relative to pivot_ns, for precision */
    double total_ns, working_blocked_ns;
    uint32_t min_thread, max_thread;
    uint32_t working_threads;
    uint32_t first_zero; /* position of the first working thread that did not run it */
    uint32_t threads;
    bool is_listed; /* in `tallied` */
};

/* One thread's time in one group. Successive amounts often have one group. They go to several sums
 * in turn, so that an addition need not wait for the one before it. */
struct group_time {
    double parts_ns[4];
};

struct spreads {
    const struct grouping *grouping;
    struct spread_tally *tallies;
    GArray *tallied;         /* the groups to clear */
    GArray *working_threads; /* the first thread of each row or block added so far */
    uint32_t working_count;  /* how many threads those stand for */

    /* For the thread in hand. The first two have one more element, for no group. */
    struct group_time *group_times;
    bool *has_time;
    uint32_t *thread_groups;
};

struct spreads *spreads_create(const struct grouping *grouping)
{
    struct spreads *spreads = g_new0(struct spreads, 1);
    spreads->grouping = grouping;
    spreads->tallies = g_new0(struct spread_tally, grouping->groups->len);
    spreads->tallied = g_array_new(false, false, sizeof(uint32_t));
    spreads->working_threads = g_array_new(false, false, sizeof(uint32_t));
    spreads->group_times = g_new0(struct group_time, grouping->groups->len + 1);
    spreads->has_time = g_new0(bool, grouping->groups->len + 1);
    spreads->thread_groups = g_new(uint32_t, grouping->groups->len + 2);
    return spreads;
}

void spreads_destroy(struct spreads *spreads)
{
    g_free(spreads->tallies);
    g_array_unref(spreads->tallied);
    g_array_unref(spreads->working_threads);
    g_free(spreads->group_times);
    g_free(spreads->has_time);
    g_free(spreads->thread_groups);
    g_free(spreads);
}

const struct grouping *spreads_grouping(const struct spreads *spreads)
{
    return spreads->grouping;
}

void spreads_clear(struct spreads *spreads)
{
    for (unsigned i = 0; i < spreads->tallied->len; i++)
        spreads->tallies[g_array_index(spreads->tallied, uint32_t, i)] = (struct spread_tally){0};
    g_array_set_size(spreads->tallied, 0);
    g_array_set_size(spreads->working_threads, 0);
    spreads->working_count = 0;
}

static struct spread_tally *tally_of(struct spreads *spreads, uint32_t group)
{
    struct spread_tally *tally = &spreads->tallies[group];
    if (!tally->is_listed)
        g_array_append_val(spreads->tallied, group);
    tally->is_listed = true;
    return tally;
}

/* Adds `size` working threads, whose times have that spread. */
static inline void tally_working(struct spread_tally *tally, const struct spread *spread,
                                 uint32_t size, uint32_t position)
{
    if (tally->working_threads == 0) {
        tally->pivot_ns = spread->mean_ns;
        tally->min_ns = INFINITY;
    }
    if (spread->min_ns < tally->min_ns) {
        tally->min_ns = spread->min_ns;
        tally->min_thread = spread->min_thread;
    }
    if (spread->max_ns > tally->max_ns) {
        tally->max_ns = spread->max_ns;
        tally->max_thread = spread->max_thread;
    }
    double distance = spread->mean_ns - tally->pivot_ns;
    tally->working_threads += size;
    tally->sum_ns += size * distance;
    tally->sum_of_squares +=
        size * distance * distance + size * spread->deviation_ns * spread->deviation_ns;
    tally->first_zero += tally->first_zero == position;
}

static void add_position(struct spreads *spreads, uint32_t thread, uint32_t size)
{
    g_array_append_val(spreads->working_threads, thread);
    spreads->working_count += size;
}

/* Fills `group_times`, and returns how many groups it has listed in `thread_groups`. It runs on
 * every count of a job, so no branch depends on the group. */
static uint32_t sum_by_group(struct spreads *spreads, const struct amount_list *times)
{
    const uint32_t *owners = spreads->grouping->owners;
    const struct total *rows = times->rows;
    struct group_time *group_times = spreads->group_times;
    bool *has_time = spreads->has_time;
    uint32_t *groups = spreads->thread_groups;
    uint32_t rest = spreads->grouping->groups->len, count = 0;
    has_time[rest] = true; /* so that it is never listed */
    for (uint32_t i = 0, end = times->count; i < end; i++) {
        uint32_t group = MIN(owners[rows[i].context], rest);
        groups[count] = group;
        count += !has_time[group];
        has_time[group] = true;
        group_times[group].parts_ns[i % 4] += rows[i].amount;
    }
    return count;
}

static void add_working_sleep(struct spreads *spreads, const struct amount_list *sleeps)
{
    for (uint32_t i = 0; i < sleeps->count; i++) {
        uint32_t group = spreads->grouping->owners[sleeps->rows[i].context];
        if (group != NO_ROW)
            tally_of(spreads, group)->working_blocked_ns += sleeps->rows[i].amount;
    }
}

/* The threads of a row are taken to have equal parts of its time. */
void spreads_add_thread(struct spreads *spreads, uint32_t thread, bool is_working,
                        const struct amounts *amounts)
{
    uint32_t size =
        thread_row_size(ROW(spreads->grouping->selection->experiment->threads, thread, thread));
    uint32_t group_count = sum_by_group(spreads, &amounts->times);
    for (uint32_t i = 0; i < group_count; i++) {
        uint32_t group = spreads->thread_groups[i];
        struct spread_tally *tally = tally_of(spreads, group);
        const double *parts = spreads->group_times[group].parts_ns;
        double row_ns = (parts[0] + parts[1]) + (parts[2] + parts[3]);
        double each_ns = size == 1 ? row_ns : row_ns / size;
        struct spread even = {each_ns, each_ns, each_ns, .min_thread = thread,
                              .max_thread = thread};
        tally->threads += size;
        tally->total_ns += row_ns;
        if (is_working)
            tally_working(tally, &even, size, spreads->working_threads->len);
        spreads->group_times[group] = (struct group_time){0};
        spreads->has_time[group] = false;
    }
    if (is_working)
        add_position(spreads, thread, size);
    if (is_working && grouping_omits_idle_sleep(spreads->grouping))
        add_working_sleep(spreads, &amounts->sleeps);
}

void spreads_add_block(struct spreads *spreads, const struct working_set *working,
                       const struct block_spread *rows, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct block_spread *row = &rows[i];
        if (row->grouping != spreads->grouping->kind ||
            row->group >= spreads->grouping->groups->len)
            continue;
        struct spread_tally *tally = tally_of(spreads, row->group);
        tally->threads += row->threads;
        tally->total_ns += row->total_ns;
        tally->working_blocked_ns += row->working_blocked_ns;
        if (working->count > 0 && row->max_thread != NO_ROW)
            tally_working(tally, &row->spread, working->count, spreads->working_threads->len);
    }
    if (working->count > 0)
        add_position(spreads, working->first_thread, working->count);
}

void spreads_list(const struct spreads *spreads, GArray *rows)
{
    for (unsigned i = 0; i < spreads->tallied->len; i++) {
        uint32_t group = g_array_index(spreads->tallied, uint32_t, i);
        struct block_spread row = {.spread = spreads_of_group(spreads, group),
                                   .grouping = spreads->grouping->kind,
                                   .group = group};
        g_array_append_val(rows, row);
    }
}

/* The first of the working threads that did not run the group, or NO_ROW. */
static uint32_t first_without(const struct spreads *spreads, const struct spread_tally *tally)
{
    uint32_t within_block = tally->min_ns == 0 ? tally->min_thread : NO_ROW;
    if (tally->first_zero >= spreads->working_threads->len)
        return within_block;
    return MIN(within_block, g_array_index(spreads->working_threads, uint32_t, tally->first_zero));
}

struct spread spreads_of_group(const struct spreads *spreads, uint32_t group)
{
    const struct spread_tally *tally = &spreads->tallies[group];
    if (tally->working_threads == 0)
        return (struct spread){.total_ns = tally->total_ns,
                               .working_blocked_ns = tally->working_blocked_ns,
                               .min_thread = NO_ROW,
                               .max_thread = NO_ROW,
                               .threads = tally->threads};

    double count = spreads->working_count;
    double zeros = count - tally->working_threads;
    double offset = (tally->sum_ns - zeros * tally->pivot_ns) / count;
    double mean_square =
        (tally->sum_of_squares + zeros * tally->pivot_ns * tally->pivot_ns) / count;
    return (struct spread){
        .min_ns = zeros > 0 ? 0 : tally->min_ns,
        .mean_ns = MAX(tally->pivot_ns + offset, 0),
        .max_ns = tally->max_ns,
        .deviation_ns = sqrt(MAX(mean_square - offset * offset, 0)),
        .total_ns = tally->total_ns,
        .working_blocked_ns = tally->working_blocked_ns,
        .min_thread = zeros > 0 ? first_without(spreads, tally) : tally->min_thread,
        .max_thread = tally->max_thread,
        .threads = tally->threads,
    };
}

void spreads_list_by_group(const struct spreads *spreads, GArray *rows)
{
    g_array_set_size(rows, spreads->grouping->groups->len);
    for (uint32_t group = 0; group < rows->len; group++)
        *ROW(rows, spread, group) = spreads_of_group(spreads, group);
}

GArray *spreads_stored(const struct experiment *experiment, enum grouping_kind kind)
{
    GArray *const tables[GROUP_BY_FRAME + 1] = {
        [GROUP_BY_FUNCTION] = experiment->function_spreads,
        [GROUP_BY_LOOP] = experiment->loop_spreads,
        [GROUP_BY_INLINED] = experiment->inlined_spreads,
        [GROUP_BY_LINE] = experiment->line_spreads,
        [GROUP_BY_MODULE] = experiment->module_spreads,
        [GROUP_BY_CATEGORY] = experiment->category_spreads,
        [GROUP_BY_MPI_CALL] = experiment->mpi_call_spreads,
    };
    return tables[kind];
}
