#include "collector/time/accounting.h"

#include "common/clock.h"

#include <math.h>
#include <string.h>

/* From the end of its timeout until the collector runs, on a free CPU. */
#define WAKING_NS 200000
#define LATE_LOOK_DISCOUNT 32

#define AFTER_LOCK_NS 250000

/* Streams are numbered in order of creation, so those in use rarely share a slot; when two do, a
 * fraction of one period is misplaced. */
enum {
    STREAM_SLOTS = 1 << 13
};

struct stream {
    uint64_t id;
    uint64_t phase_ns; /* running time since its last tick */
};

struct cpu_state {
    struct thread_times *thread;
    struct stream *stream;
    bool may_have_lost;
    uint64_t lost_count;
};

struct accounting {
    struct accounting_listener listener;
    uint64_t period_ns;
    bool samples_kernel;
    uint64_t gaps;
    struct stream streams[STREAM_SLOTS];
    struct cpu_state cpus[];
};

struct accounting *accounting_create(struct accounting_listener listener, uint32_t cpu_count,
                                     uint64_t period_ns, bool samples_kernel)
{
    struct accounting *accounting =
        g_malloc0(sizeof *accounting + cpu_count * sizeof accounting->cpus[0]);
    accounting->listener = listener;
    accounting->period_ns = period_ns;
    accounting->samples_kernel = samples_kernel;
    return accounting;
}

void accounting_destroy(struct accounting *accounting)
{
    g_free(accounting);
}

static void enter_state(struct thread_times *thread, enum run_state state, uint64_t time_ns)
{
    thread->state = state;
    thread->since_ns = thread->state_start_ns = MAX(thread->since_ns, time_ns);
    thread->announced_sleep_ns = 0;
    if (state == STATE_BLOCKED)
        sleep_history_begin(&thread->history, thread->state_start_ns - thread->woken_ns);
}

void accounting_start(struct accounting *accounting, struct thread_times *thread,
                      enum run_state state, uint64_t time_ns)
{
    thread->cpu = SPOOL_NONE;
    thread->reconciled_gaps = state == STATE_UNKNOWN ? 0 : accounting->gaps;
    enter_state(thread, state, time_ns);
}

/* Tells the listener of one tick for each period of system time, the last of them `phase_ns` ago.
 */
static void announce_system_time(struct accounting *accounting, struct thread_times *thread,
                                 uint64_t phase_ns)
{
    int64_t period_ns = (int64_t)accounting->period_ns;
    int64_t ticks = (thread->system_ns - thread->announced_system_ns + period_ns / 4) / period_ns;
    while (ticks-- > 0) {
        uint64_t ago_ns = phase_ns + (uint64_t)(ticks * period_ns);
        thread->announced_system_ns += period_ns;
        accounting->listener.kernel_tick(thread, thread->since_ns - MIN(ago_ns, thread->since_ns),
                                         accounting->listener.data);
    }
}

static void book_missed_ticks(struct accounting *accounting, struct thread_times *thread,
                              uint64_t missed)
{
    struct cpu_state *cpu = &accounting->cpus[thread->cpu];
    if (cpu->may_have_lost) {
        thread->unsampled_ns += missed * accounting->period_ns;
        return;
    }
    if (accounting->samples_kernel)
        return; /* the timer was held up, which says nothing of where the thread was */
    thread->system_ns += (int64_t)(missed * accounting->period_ns);
    announce_system_time(accounting, thread, cpu->stream->phase_ns);
}

/* A tick is not missed until it is this late. */
static uint64_t lateness_ns(const struct accounting *accounting)
{
    return accounting->period_ns / 4;
}

static void credit_running(struct accounting *accounting, struct thread_times *thread,
                           uint64_t elapsed_ns)
{
    struct cpu_state *cpu = &accounting->cpus[thread->cpu];
    thread->cpu_ns += (int64_t)elapsed_ns;
    cpu->stream->phase_ns += elapsed_ns;
    if (cpu->stream->phase_ns >= accounting->period_ns + lateness_ns(accounting)) {
        uint64_t missed = (cpu->stream->phase_ns - lateness_ns(accounting)) / accounting->period_ns;
        cpu->stream->phase_ns -= missed * accounting->period_ns;
        book_missed_ticks(accounting, thread, missed);
    }
    thread->lost_samples += cpu->lost_count;
    cpu->lost_count = 0;
    cpu->may_have_lost = false;
}

/* A sleep that outlasts the interval between two looks weighs as much as it lasted. One that began
 * after the look was due counts for little: it may have given the collector its CPU, or be a wait
 * for the thread that the collector holds up. But a thread that sleeps again and again, as at a
 * lock, is hardly ever found in any other sleep. */
static uint64_t short_sleep_weight_ns(const struct thread_times *thread, uint64_t length_ns,
                                      unsigned length_class)
{
    uint64_t waking_ns = length_class >= STEPPING_SLEEPS ? WAKING_NS : 0;
    bool is_late = length_class < RAPID_SLEEPS &&
                   thread->state_start_ns + thread->look_delay_ns > thread->look_ns + waking_ns;
    return is_late ? MAX(thread->look_weight_ns / LATE_LOOK_DISCOUNT, 1)
                   : MAX(length_ns, thread->look_weight_ns);
}

/* A sample shows the place of a brief sleep that follows within a window. The longer the window,
 * the likelier that is. */
static void announce_sampled_sleep(struct accounting *accounting, struct thread_times *thread,
                                   uint64_t length_ns, unsigned length_class)
{
    uint64_t window_ns = MIN(thread->history.awake_ns, JUST_WOKEN_NS);
    bool is_sampled = thread->sample_period_ns > 0 && window_ns > 0 &&
                      thread->sample_ns + window_ns > thread->state_start_ns;
    if (!is_sampled || sleep_brief_series(length_class) == SLEEP_SERIES ||
        length_class >= RAPID_SLEEPS)
        return;
    accounting->listener.sampled_sleep(thread, length_class, length_ns,
                                       (double)thread->sample_period_ns / (double)window_ns,
                                       accounting->listener.data);
}

/* A long sleep is charged to its place exactly. Short ones are sampled by the looks. */
static void credit_sleep(struct accounting *accounting, struct thread_times *thread,
                         uint64_t elapsed_ns, bool is_over)
{
    uint64_t length_ns = thread->since_ns - thread->state_start_ns;
    unsigned length_class = sleep_class(length_ns, &thread->history);
    bool is_long = length_class == LONG_SLEEPS;
    thread->blocked_ns += elapsed_ns;
    if (!is_long && !is_over)
        return;
    bool was_long = length_ns - elapsed_ns >= LONG_SLEEP_NS;
    thread->sleep_ns[length_class] += (int64_t)(was_long ? elapsed_ns : length_ns);
    if (is_over) {
        announce_sampled_sleep(accounting, thread, length_ns, length_class);
        thread->woken_ns = thread->since_ns;
        sleep_history_end(&thread->history, length_class, length_ns);
        thread->new_sleeps[sleep_brief_series(length_class)]++;
    }
    if (thread->look_weight_ns == 0 || thread->look_ns > thread->since_ns)
        return;
    /* A sleep that was mostly a wait for the look to end belongs with the briefer ones. */
    if (thread->was_woken_in_look && !is_long && thread->look_ns > thread->state_start_ns &&
        thread->look_ns - thread->state_start_ns < length_ns / 2) {
        struct sleep_history history = thread->history;
        history.last_class = RAPID_SLEEPS;
        length_class = sleep_class(thread->look_ns - thread->state_start_ns, &history);
    }
    uint64_t weight_ns = is_long ? length_ns - thread->announced_sleep_ns
                                 : short_sleep_weight_ns(thread, length_ns, length_class);
    accounting->listener.sleep(thread, length_class, weight_ns, accounting->listener.data);
    thread->announced_sleep_ns = length_ns;
    if (is_over)
        thread->look_weight_ns = 0;
}

static void credit(struct accounting *accounting, struct thread_times *thread, uint64_t time_ns,
                   bool is_over)
{
    uint64_t elapsed_ns = time_ns > thread->since_ns ? time_ns - thread->since_ns : 0;
    thread->since_ns += elapsed_ns;
    if (thread->state == STATE_RUNNING)
        credit_running(accounting, thread, elapsed_ns);
    else if (thread->state == STATE_BLOCKED)
        credit_sleep(accounting, thread, elapsed_ns, is_over);
    else if (thread->state == STATE_PREEMPTED)
        thread->preempted_ns += elapsed_ns;
}

void accounting_advance(struct accounting *accounting, struct thread_times *thread,
                        uint64_t time_ns)
{
    credit(accounting, thread, time_ns, false);
}

void accounting_lose_track(struct accounting *accounting, uint32_t cpu)
{
    struct cpu_state *state = &accounting->cpus[cpu];
    accounting->gaps++;
    if (state->thread) {
        state->stream->phase_ns = 0;
        enter_state(state->thread, STATE_UNKNOWN, 0);
    }
    *state = (struct cpu_state){.stream = state->stream};
}

bool accounting_has_lost_track(const struct accounting *accounting)
{
    return accounting->gaps > 0;
}

void accounting_lose_samples(struct accounting *accounting, uint32_t cpu, uint64_t count)
{
    accounting->cpus[cpu].may_have_lost = true;
    accounting->cpus[cpu].lost_count += count;
}

static void note_cpu(struct thread_times *thread, uint32_t cpu)
{
    uint64_t *word = &thread->cpus_seen[cpu / 64 % G_N_ELEMENTS(thread->cpus_seen)];
    uint64_t bit = 1ULL << (cpu % 64);
    thread->cpus_used += !(*word & bit);
    *word |= bit;
    thread->migrations += thread->cpu != cpu && thread->cpu != SPOOL_NONE;
    thread->cpu = cpu;
}

void accounting_run(struct accounting *accounting, struct thread_times *thread, uint32_t cpu,
                    uint64_t stream, uint64_t time_ns)
{
    struct cpu_state *state = &accounting->cpus[cpu];
    if (state->thread == thread)
        return;
    /* Either of these means that a switch went unrecorded. */
    if (state->thread)
        accounting_lose_track(accounting, cpu);
    if (thread->state == STATE_RUNNING)
        accounting_lose_track(accounting, thread->cpu);

    credit(accounting, thread, time_ns, true);
    enter_state(thread, STATE_RUNNING, time_ns);
    note_cpu(thread, cpu);
    state->thread = thread;
    state->stream = &accounting->streams[stream % STREAM_SLOTS];
    if (state->stream->id != stream)
        *state->stream = (struct stream){.id = stream};
}

void accounting_stop(struct accounting *accounting, struct thread_times *thread,
                     enum run_state state, uint64_t time_ns)
{
    credit(accounting, thread, time_ns, true);
    if (thread->state == STATE_RUNNING) {
        accounting->cpus[thread->cpu].thread = NULL;
        thread->switches += state != STATE_UNKNOWN;
    }
    enter_state(thread, state, time_ns);
}

void accounting_sample(struct accounting *accounting, struct thread_times *thread, uint32_t cpu,
                       uint64_t stream, uint64_t time_ns)
{
    bool was_tracked = accounting->cpus[cpu].thread == thread;
    accounting_run(accounting, thread, cpu, stream, time_ns);
    credit(accounting, thread, time_ns, false);
    uint64_t *phase_ns = &accounting->cpus[cpu].stream->phase_ns;
    if (!was_tracked)
        thread->cpu_ns += (int64_t)accounting->period_ns;
    else if (!accounting->samples_kernel)
        thread->system_ns += (int64_t)*phase_ns - (int64_t)accounting->period_ns;
    *phase_ns = 0;
    thread->samples++;
    announce_system_time(accounting, thread, 0);
}

/* A thread works after it has got a lock, so a sample soon after shows that whole row of sleeps. */
void accounting_note_place(struct accounting *accounting, struct thread_times *thread,
                           uint64_t time_ns, uint64_t fine_period_ns)
{
    bool is_superseded = fine_period_ns == 0 && thread->had_fine_sample;
    thread->had_fine_sample = fine_period_ns > 0;
    if (is_superseded)
        return;
    thread->sample_ns = time_ns;
    thread->sample_period_ns = fine_period_ns ? fine_period_ns : accounting->period_ns;
    const struct sleep_history *history = &thread->history;
    uint64_t row_end_ns = thread->woken_ns + QUICK_TURN_NS;
    if (history->lock_ns == 0 || time_ns < row_end_ns || time_ns > row_end_ns + AFTER_LOCK_NS)
        return;
    double count = (double)thread->sample_period_ns / AFTER_LOCK_NS * history->quick_turns;
    accounting->listener.sampled_sleep(thread, RAPID_SLEEPS,
                                       history->lock_ns / history->quick_turns, count,
                                       accounting->listener.data);
}

void accounting_reconcile(struct accounting *accounting, struct thread_times *thread,
                          uint64_t kernel_ns, uint64_t tolerance_ns, bool may_lower)
{
    if (thread->kernel_offset_ns == OFFSET_UNKNOWN)
        thread->kernel_offset_ns = (int64_t)kernel_ns - thread->cpu_ns;
    int64_t drift_ns = (int64_t)kernel_ns - thread->kernel_offset_ns - thread->cpu_ns;
    bool had_gap = thread->reconciled_gaps != accounting->gaps;
    thread->reconciled_gaps = accounting->gaps;
    if ((uint64_t)ABS(drift_ns) <= tolerance_ns || (drift_ns < 0 && !may_lower))
        return;

    thread->cpu_ns += drift_ns;
    if (had_gap && drift_ns > 0) {
        thread->unsampled_ns += (uint64_t)drift_ns;
        thread->lost_samples += (uint64_t)drift_ns / accounting->period_ns;
        return;
    }
    if (accounting->samples_kernel)
        return;
    /* Time that we counted and the kernel did not has had its ticks already. */
    thread->system_ns += drift_ns;
    thread->announced_system_ns += MIN(drift_ns, 0);
    announce_system_time(accounting, thread, 0);
}

void accounting_check_system(struct thread_times *thread, uint64_t kernel_system_ns)
{
    /* The kernel's figure comes from ticks too, as few as 100 a second. */
    const double tick_ns = 10 * NS_PER_MS;
    double kernel_ns = (double)kernel_system_ns, own_ns = (double)thread->system_ns;
    double noise_ns = 2 * tick_ns + 3 * sqrt(kernel_ns * tick_ns);
    thread->false_system_share = own_ns > kernel_ns + noise_ns ? 1 - kernel_ns / own_ns : 0;
}

/* The running time after a thread's last tick on each CPU can have been anywhere. It is shared
 * among the samples when it is too small to matter. */
static uint64_t tail_ns(const struct accounting *accounting, const struct thread_times *thread,
                        uint64_t sampled_ns)
{
    enum {
        NEGLIGIBLE_PART = 50
    };
    uint64_t covered_ns = thread->samples * accounting->period_ns;
    if (thread->samples == 0)
        return sampled_ns;
    if (sampled_ns <= covered_ns)
        return 0;
    uint64_t tail = MIN(sampled_ns - covered_ns, thread->cpus_used * accounting->period_ns);
    return tail * NEGLIGIBLE_PART > (uint64_t)thread->cpu_ns ? tail : 0;
}

struct thread_totals accounting_totals(const struct accounting *accounting,
                                       const struct thread_times *thread, uint64_t life_ns)
{
    double true_share = accounting->samples_kernel ? 0 : 1 - thread->false_system_share;
    int64_t system_ns = (int64_t)((double)thread->system_ns * true_share);
    struct thread_totals totals = {
        .cpu_ns = MAX(thread->cpu_ns, 0),
        .lost_samples = (int64_t)thread->lost_samples,
        .switches = (int64_t)thread->switches,
        .migrations = (int64_t)thread->migrations,
    };
    totals.unsampled_ns = MIN((int64_t)thread->unsampled_ns, totals.cpu_ns);
    totals.system_ns = CLAMP(system_ns, 0, totals.cpu_ns - totals.unsampled_ns);
    totals.unsampled_ns += (int64_t)tail_ns(
        accounting, thread, (uint64_t)(totals.cpu_ns - totals.unsampled_ns - totals.system_ns));
    int64_t off_cpu_ns = MAX((int64_t)life_ns - totals.cpu_ns, 0);
    totals.preempted_ns = MIN((int64_t)thread->preempted_ns, off_cpu_ns);
    totals.blocked_ns = MIN((int64_t)thread->blocked_ns, off_cpu_ns - totals.preempted_ns);
    memcpy(totals.sleep_ns, thread->sleep_ns, sizeof totals.sleep_ns);
    return totals;
}

bool accounting_is_silent(const struct accounting *accounting, const struct thread_times *thread,
                          uint64_t time_ns)
{
    return thread->state == STATE_RUNNING && time_ns > thread->since_ns &&
           accounting->cpus[thread->cpu].stream->phase_ns + time_ns - thread->since_ns >=
               accounting->period_ns + lateness_ns(accounting);
}
