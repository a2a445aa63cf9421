#include "collector/resources/holders.h"

#include "collector/profile/thread_row.h"
#include "collector/resources/far_use.h"
#include "collector/resources/fault_sampler.h"
#include "collector/tasks/attribution.h"
#include "collector/tasks/rows.h"
#include "common/clock.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#define DRAIN_INTERVAL_NS (30 * NS_PER_MS)
#define RETUNE_INTERVAL_NS (40 * NS_PER_MS)
#define GROWTH_LASTS_NS NS_PER_S
#define TOUCHING_LASTS_NS (100 * NS_PER_MS)
#define RATE_MEMORY_S 0.5
#define PAGE_PRESENT (1ULL << 63)

enum {
    /* Sampling starts when a process has touched this much, and stops after this long without. */
    LEAST_TOUCHED_BYTES = 8 << 20,
    PATIENCE_S = 10,
    MAX_SAMPLERS = 64,

    /* For each thread and second, at most: while the process reaches new peaks, and at other times.
     */
    GROWING_SAMPLES = 400,
    STEADY_SAMPLES = 10,
    MIN_SMALL_PERIOD = 127,
    FIRST_PERIOD = 511,

    /* Checks of what is resident take one part in this many of the time. */
    CHECK_SPACING = 500,

    /* These are also checked whenever memory shrinks, before their addresses are used again. */
    YOUNG_EXTENTS = 8,
};

struct sampled_thread {
    struct holders *holders;
    struct thread *thread;
    struct fault_sampler *sampler;
    uint32_t row;
};

struct residency_check {
    struct job job; /* first, so that the job is the check */
    pid_t pid;
    bool is_full;
    GArray *extents, *freed; /* a copy of the extents, and the numbers of those that are gone */
    uint64_t cost_ns;
};

struct holders {
    struct task *task;
    struct holders_budget *budget;
    const struct process *process;
    uint32_t row;
    unsigned references;
    GPtrArray *threads;       /* of struct sampled_thread */
    GHashTable *last_extents; /* by thread row: see `previous` of struct fault */
    struct extents extents;
    struct far_use far_use;
    GArray *peak; /* the extents at the peak, with the bytes that they were given */
    struct residency_check *check; /* while one runs */

    uint64_t period;
    bool has_huge_pages;
    bool is_unchecked;     /* memory has been freed since the last check began */
    uint64_t unseen_bytes; /* resident, and touched while nothing was sampled */
    uint64_t peak_bytes;   /* anonymous, when `peak` was taken */
    struct gauges last;
    uint64_t tuned_faults;
    double faults_per_s;
    uint64_t tuned_ns, grown_ns, faulted_ns, next_check_ns;
};

struct located_fault {
    struct holders *holders;
    uint32_t thread_row;
    uint64_t period;
};

struct holders_budget holders_budget_create(void)
{
    /* The task's own rings come first, and keep room to move. A part of them is charged to the
     * user's allowance, and not to our limit. */
    struct rlimit locked;
    getrlimit(RLIMIT_MEMLOCK, &locked);
    g_autofree char *status = procfs_read(NULL, "/proc/self/status");
    uint64_t used = procfs_field(status, "VmPin:") * 1024;
    uint64_t room = (locked.rlim_cur - MIN(locked.rlim_cur, used)) / 4 * 3 / FAULT_RING_BYTES;
    return (struct holders_budget){(unsigned)MIN(room, MAX_SAMPLERS), g_hash_table_new(NULL, NULL)};
}

static void close_thread(gpointer data)
{
    struct sampled_thread *sampled = data;
    fault_sampler_close(sampled->sampler);
    sampled->holders->budget->samplers_left++;
    g_free(sampled);
}

struct holders *holders_create(struct task *task, struct holders_budget *budget,
                               const struct process *process)
{
    struct holders *holders = g_new(struct holders, 1);
    *holders = (struct holders){
        .task = task,
        .budget = budget,
        .process = process,
        .row = process->row,
        .references = 1,
        .threads = g_ptr_array_new_with_free_func(close_thread),
        .last_extents = g_hash_table_new(NULL, NULL),
        .extents = {g_array_new(FALSE, FALSE, sizeof(struct extent)), 0},
        .peak = g_array_new(FALSE, FALSE, sizeof(struct extent)),
        .period = FIRST_PERIOD,
        .tuned_ns = process->facts.start_ns,
    };
    return holders;
}

static void unreference(struct holders *holders)
{
    if (--holders->references)
        return;
    g_ptr_array_unref(holders->threads);
    g_hash_table_unref(holders->last_extents);
    g_array_unref(holders->extents.all);
    far_use_deinit(&holders->far_use);
    g_array_unref(holders->peak);
    g_free(holders);
}

static struct holding *holding_at(const struct holders *holders, uint32_t row)
{
    return &g_array_index(holders->task->spool->holdings, struct holding, row);
}

static uint32_t holding_row(struct holders *holders, uint32_t thread, uint32_t context)
{
    GArray *table = holders->task->spool->holdings;
    gpointer key = GSIZE_TO_POINTER((uint64_t)thread << 32 | context); // NOLINT(*-int-to-ptr)
    guint row = GPOINTER_TO_UINT(g_hash_table_lookup(holders->budget->rows, key));
    if (!row) {
        struct holding holding = {.process = holders->row, .thread = thread, .context = context};
        row = g_array_append_val(table, holding)->len;
        g_hash_table_insert(holders->budget->rows, key, GUINT_TO_POINTER(row));
    }
    return row - 1;
}

static void add_fault(void *state, struct thread *thread G_GNUC_UNUSED, uint32_t context,
                      uint64_t address)
{
    g_autofree struct located_fault *located = state;
    struct holders *holders = located->holders;
    gpointer key = GUINT_TO_POINTER(located->thread_row);
    uint64_t previous = GPOINTER_TO_SIZE(g_hash_table_lookup(holders->last_extents, key));
    struct fault fault = {address, located->period, holders->has_huge_pages,
                          holding_row(holders, located->thread_row, context), &previous};
    holding_at(holders, fault.holding)->touched_bytes += extents_add(&holders->extents, &fault);
    g_hash_table_insert(holders->last_extents, key, GSIZE_TO_POINTER(previous)); // NOLINT(*-to-ptr)
    unreference(holders);
}

static void locate_fault(const struct record *sample, uint64_t address, void *data)
{
    struct sampled_thread *sampled = data;
    struct located_fault *located = g_new(struct located_fault, 1);
    *located = (struct located_fault){sampled->holders, sampled->row, sample->sample.period};
    sampled->holders->references++;
    attribute_and_call(sampled->holders->task, sampled->thread, sample,
                       (struct located_call){add_fault, located, address});
}

static void drain(struct sampled_thread *sampled)
{
    fault_sampler_drain(sampled->sampler, locate_fault, sampled);
}

static int index_of(const struct holders *holders, const struct thread *thread)
{
    for (guint i = 0; i < holders->threads->len; i++) {
        if (((const struct sampled_thread *)holders->threads->pdata[i])->thread == thread)
            return (int)i;
    }
    return -1;
}

static void sample_if_busy(gpointer tid G_GNUC_UNUSED, gpointer value, gpointer data)
{
    struct holders *holders = data;
    struct thread *thread = value;
    if (thread->process != holders->process || !thread->row ||
        (thread->times.state == STATE_BLOCKED && !thread->has_slept) ||
        holders->budget->samplers_left == 0 || index_of(holders, thread) >= 0)
        return;
    struct fault_sampler *sampler = fault_sampler_open(
        thread->tid, holders->period, source_facts(holders->task->source)->stack_window);
    if (!sampler)
        return;
    holders->budget->samplers_left--;
    struct sampled_thread *sampled = g_new(struct sampled_thread, 1);
    *sampled = (struct sampled_thread){holders, thread, sampler, thread->row->profile.row};
    g_ptr_array_add(holders->threads, sampled);
}

/* Faults come in bursts, so the period follows their recent highest rate. It is one
 * less than a power of two, to keep in step with no array's size. */
static void retune(struct holders *holders, const struct gauges *gauges, uint64_t time_ns)
{
    double elapsed_s = (double)(time_ns - holders->tuned_ns) / NS_PER_S;
    double faults = (double)(gauges->faults - holders->tuned_faults);
    holders->tuned_faults = gauges->faults;
    holders->tuned_ns = time_ns;
    if (faults == 0)
        return;
    holders->faults_per_s =
        MAX(faults / elapsed_s, holders->faults_per_s * exp(-elapsed_s / RATE_MEMORY_S));
    bool is_growing = time_ns < holders->grown_ns + GROWTH_LASTS_NS;
    double wanted = holders->faults_per_s / (is_growing ? GROWING_SAMPLES : STEADY_SAMPLES) /
                    MAX(holders->threads->len, 1);
    if (wanted < 2.0 * (double)holders->period && wanted > (double)holders->period / 2)
        return;
    holders->period = holders->has_huge_pages ? 1 : MIN_SMALL_PERIOD;
    while ((double)holders->period * 1.5 < wanted)
        holders->period = 2 * holders->period + 1;
    for (guint i = 0; i < holders->threads->len; i++)
        fault_sampler_set_period(((struct sampled_thread *)holders->threads->pdata[i])->sampler,
                                 holders->period);
}

/* Only a page that is known to be absent counts as gone: the process may have ended. */
static bool is_gone(int pagemap, uint64_t address)
{
    uint64_t entry;
    off_t offset = (off_t)(address / (uint64_t)getpagesize() * sizeof entry);
    return pread(pagemap, &entry, sizeof entry, offset) == sizeof entry && !(entry & PAGE_PRESENT);
}

static void check_residency(struct job *job)
{
    struct residency_check *check = (struct residency_check *)job;
    uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int pagemap = procfs_open("/proc/%d/pagemap", check->pid);
    for (guint i = 0; pagemap >= 0 && i < check->extents->len; i++) {
        const struct extent *extent = &g_array_index(check->extents, struct extent, i);
        /* The last fault may still be under way, so the highest address proves nothing. */
        if (is_gone(pagemap, extent->low))
            g_array_append_val(check->freed, extent->number);
    }
    close(pagemap);
    check->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
}

static void start_check(struct holders *holders, bool is_full)
{
    const GArray *all = holders->extents.all;
    guint count = is_full ? all->len : MIN(all->len, YOUNG_EXTENTS);
    holders->check = g_new(struct residency_check, 1);
    *holders->check = (struct residency_check){
        .job.run = check_residency,
        .pid = holders->process->pid,
        .is_full = is_full,
        .extents = g_array_new(FALSE, FALSE, sizeof(struct extent)),
        .freed = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
    };
    g_array_append_vals(holders->check->extents,
                        &g_array_index(all, struct extent, all->len - count), count);
    holders->is_unchecked &= !is_full;
    workers_submit(holders->task->workers, &holders->check->job);
}

static void destroy_check(struct job *job)
{
    struct residency_check *check = (struct residency_check *)job;
    g_array_unref(check->extents);
    g_array_unref(check->freed);
    g_free(check);
}

static void finish_check(struct holders *holders, uint64_t time_ns)
{
    struct residency_check *check = g_steal_pointer(&holders->check);
    extents_remove(&holders->extents, check->freed);
    if (check->is_full)
        holders->next_check_ns = time_ns + CHECK_SPACING * check->cost_ns;
    destroy_check(&check->job);
}

static uint64_t bytes_of(const GArray *extents)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < extents->len; i++)
        bytes += g_array_index(extents, struct extent, i).bytes;
    return bytes;
}

/* The samples give the shares, and the kernel gives the total. What small pages leave unexplained
 * stays unknown, because the kernel itself touches some, as in read(). */
static void note_peak(struct holders *holders, uint64_t anonymous_bytes)
{
    holders->peak_bytes = anonymous_bytes;
    for (guint i = 0; i < holders->peak->len; i++) {
        const struct extent *old = &g_array_index(holders->peak, struct extent, i);
        holding_at(holders, old->holding)->held_bytes -= old->bytes;
    }
    g_array_unref(holders->peak);
    holders->peak = g_array_copy(holders->extents.all);
    double scale = (double)(anonymous_bytes - MIN(holders->unseen_bytes, anonymous_bytes)) /
                   (double)MAX(bytes_of(holders->peak), 1);
    if (scale > (holders->has_huge_pages ? 64 : 1.1))
        scale = 1;
    for (guint i = 0; i < holders->peak->len; i++) {
        struct extent *extent = &g_array_index(holders->peak, struct extent, i);
        extent->bytes = (uint64_t)((double)extent->bytes * scale);
        struct holding *holding = holding_at(holders, extent->holding);
        holding->held_bytes += extent->bytes;
        holding->touched_bytes = MAX(holding->touched_bytes, holding->held_bytes);
    }
}

/* Notes what the change in the gauges tells. Returns whether the process has touched much. */
static bool take_reading(struct holders *holders, const struct gauges *gauges, uint64_t time_ns)
{
    uint64_t page = (uint64_t)getpagesize();
    uint64_t now = gauges->anonymous_bytes, before = holders->last.anonymous_bytes;
    uint64_t growth = now - MIN(now, before);
    uint64_t small_bytes = (gauges->faults - holders->last.faults) * page;
    bool is_much = MAX(growth, small_bytes) >= 64 * page;
    holders->has_huge_pages |= growth > 2 * small_bytes + LEAST_TOUCHED_BYTES / 2;
    holders->is_unchecked |=
        small_bytes + before > now + now / 64 || (holders->has_huge_pages && is_much);
    if (holders->threads->len == 0)
        holders->unseen_bytes += growth;
    holders->unseen_bytes = MIN(holders->unseen_bytes, now);
    if (gauges->peak_bytes > holders->last.peak_bytes)
        holders->grown_ns = time_ns;
    if (is_much)
        holders->faulted_ns = time_ns;
    holders->last = *gauges;
    return is_much && MAX(now, gauges->faults * page) >= LEAST_TOUCHED_BYTES;
}

uint64_t holders_update(struct holders *holders, const struct gauges *gauges, uint64_t time_ns)
{
    bool has_shrunk = gauges->anonymous_bytes < holders->last.anonymous_bytes;
    bool is_touching = take_reading(holders, gauges, time_ns);
    for (guint i = 0; i < holders->threads->len; i++)
        drain(holders->threads->pdata[i]);
    if (time_ns >= holders->tuned_ns + RETUNE_INTERVAL_NS)
        retune(holders, gauges, time_ns);
    if (is_touching && holders->threads->len < holders->process->live_threads)
        g_hash_table_foreach(holders->task->threads, sample_if_busy, holders);
    else if (time_ns > holders->faulted_ns + PATIENCE_S * NS_PER_S && holders->threads->len > 1)
        g_ptr_array_set_size(holders->threads, 1);

    if (holders->check && job_is_done(&holders->check->job))
        finish_check(holders, time_ns);
    uint64_t anonymous = gauges->anonymous_bytes;
    bool is_growing = time_ns < holders->grown_ns + GROWTH_LASTS_NS;
    bool is_explained = bytes_of(holders->extents.all) <= anonymous + anonymous / 8;
    bool is_checked = !holders->is_unchecked && !(holders->check && holders->check->is_full);
    if (anonymous > holders->peak_bytes + holders->peak_bytes / 256 && (is_explained || is_checked))
        note_peak(holders, anonymous);
    bool is_due = holders->is_unchecked &&
                  (time_ns >= holders->next_check_ns || (is_growing && !is_explained));
    if (!holders->check && holders->extents.all->len && (is_due || (has_shrunk && is_growing)))
        start_check(holders, is_due);
    return is_growing && time_ns < holders->faulted_ns + TOUCHING_LASTS_NS && holders->threads->len
               ? DRAIN_INTERVAL_NS
               : UINT64_MAX;
}

void holders_add_access(struct holders *holders, const struct memory_access *access)
{
    double position;
    const struct extent *extent = extents_find(&holders->extents, access->address, &position);
    if (extent)
        far_use_add(&holders->far_use, extent, position, access->is_far,
                    holding_at(holders, extent->holding));
}

void holders_end_thread(struct holders *holders, const struct thread *thread)
{
    int index = index_of(holders, thread);
    if (index < 0)
        return;
    drain(holders->threads->pdata[index]);
    g_ptr_array_remove_index(holders->threads, (guint)index);
}

void holders_restart(struct holders *holders)
{
    g_ptr_array_set_size(holders->threads, 0);
    g_array_set_size(holders->extents.all, 0);
    holders->unseen_bytes = holders->last.anonymous_bytes = 0;
}

void holders_release(struct holders *holders)
{
    g_ptr_array_set_size(holders->threads, 0);
    if (holders->check)
        workers_abandon(holders->task->workers, &holders->check->job, destroy_check);
    unreference(holders);
}
