/* The phases of an OpenMP program are often shorter than the clock's period. A run of a few seconds
 * then has too few samples of each, and a regular one can fall into step with the clock, because a
 * sample delays it in some phases only. So its threads get a faster, irregular clock at first. See
 * balanced_samples.h for the use of that. */
#include "collector/perf/extra_event.h"
#include "collector/tasks/attribution.h"
#include "collector/tasks/observer.h"
#include "collector/tasks/system_calls.h"
#include "common/clock.h"
#include "common/golden_ratio.h"

/* A clock is closed at the first flush after this much of its thread's CPU time, unless some
 * ordinary clock has a suspicious error. A phase with 6% of a run of any length then has a standard
 * error of at most 7% of its time. The errors below are those of balanced_samples.h. */
#define FINE_CPU_NS (6 * (int64_t)NS_PER_S)
#define SUSPICIOUS_ERROR 2.75
#define PROVEN_ERROR 5

/* An ordinary clock with a shorter period gets no help, for want of room in the rings. */
#define SHORTEST_PERIOD_NS (4 * NS_PER_MS)

/* How many times as fast it is. That is drawn anew, but not often: each change drops the period
 * that has begun, and the collector gets a CPU for it in some phases more than in others. The draws
 * are spread evenly, so that a speed which is in step with the program does not come again soon. */
#define REDRAW_INTERVAL_NS (60 * NS_PER_MS)
#define LEAST_SPEED 2.5
#define MOST_SPEED 4.5

enum {
    /* More than these have enough samples together. The workers' callers are estimated from the
     * main thread's, so that keeps its clock in a team of any size. */
    MAX_RANKS = 4,
    MAX_WORKERS = 3,

    MAX_UNFIT_SAMPLES = 40,
};

struct fine_clock {
    struct extra_event *event; /* or NULL */
    pid_t tid;
    bool is_worker;
    uint64_t period_ns;
    double draw; /* from 0 for LEAST_SPEED to 1 for MOST_SPEED */
    int64_t end_cpu_ns;
    unsigned unfit_samples; /* in a row */
};

struct fine_clocks {
    struct task *task;
    uint64_t redrawn_ns;
    unsigned mains, workers; /* that have been seen */
    unsigned count;
    struct fine_clock all[MAX_RANKS + MAX_WORKERS];
};

static void *create(struct task *task)
{
    if (task->params->backtrace == BACKTRACE_OFF || task_period_ns(task) < SHORTEST_PERIOD_NS ||
        spool_task_header(task->spool)->step_tasks > MAX_RANKS)
        return NULL;
    struct fine_clocks *clocks = g_new0(struct fine_clocks, 1);
    clocks->task = task;
    return clocks;
}

static struct fine_clock *find(struct fine_clocks *clocks, pid_t tid)
{
    for (unsigned i = 0; i < clocks->count; i++) {
        if (clocks->all[i].tid == tid)
            return &clocks->all[i];
    }
    return NULL;
}

/* NULL if it has ended. */
static const struct thread *thread_of(const struct task *task, const struct fine_clock *clock)
{
    return g_hash_table_lookup(task->threads, GINT_TO_POINTER(clock->tid));
}

static uint64_t period_ns(const struct task *task, double speed)
{
    return (uint64_t)((double)task_period_ns(task) / speed);
}

/* Samples that wait for a file take memory, and Python's frames are read for the ordinary clock. */
static bool can_use_clock(const struct task *task, const struct thread *thread)
{
    return thread && !task->is_over && !thread->attribution.is_interpreted &&
           thread->times.lost_samples == 0 && backlog_wait_ns(task->backlog) < NS_PER_S / 4;
}

static void open_clock(struct fine_clocks *clocks, pid_t tid, bool is_worker)
{
    struct task *task = clocks->task;
    struct fine_clock *clock = &clocks->all[clocks->count++];
    *clock = (struct fine_clock){.tid = tid, .is_worker = is_worker};
    const struct thread *thread = thread_of(task, clock);
    if (!can_use_clock(task, thread))
        return;
    clock->end_cpu_ns = thread->times.cpu_ns + FINE_CPU_NS;
    clock->draw = g_rand_double(task->profile.random);
    clock->period_ns = period_ns(task, MOST_SPEED);
    clock->event = thread_clock_open(task->source, tid, clock->period_ns, FINE_STACK_WINDOW);
}

static void close_clock(struct fine_clock *clock)
{
    g_clear_pointer(&clock->event, extra_event_close);
}

static void add_worker(struct fine_clocks *clocks, pid_t pid, pid_t tid)
{
    if (!find(clocks, pid) && clocks->mains++ < MAX_RANKS)
        open_clock(clocks, pid, false);
    if (clocks->workers++ < MAX_WORKERS) {
        open_clock(clocks, tid, true);
        return;
    }
    for (unsigned i = 0; i < clocks->count; i++) {
        if (clocks->all[i].is_worker)
            close_clock(&clocks->all[i]);
    }
}

/* `own` marks a thread whose whole chain has shown whether it is one of OpenMP's workers. */
static void on_context(void *state, struct thread *thread, void **own,
                       const struct unwind_sample *sample, const struct call_chain *chain,
                       uint32_t context G_GNUC_UNUSED)
{
    struct fine_clocks *clocks = state;
    struct fine_clock *clock = sample->registers ? find(clocks, sample->tid) : NULL;
    if (clock) {
        clock->unfit_samples = fits_fine_window(chain) ? 0 : clock->unfit_samples + 1;
        if (clock->unfit_samples > MAX_UNFIT_SAMPLES)
            close_clock(clock);
    }
    if (*own || sample->tid == sample->pid || chain->quality == CHAIN_TRUNCATED)
        return;
    *own = thread;
    if (system_calls_fork(clocks->task->system_calls, chain) != 0)
        add_worker(clocks, sample->pid, sample->tid);
}

static bool on_extra_sample(void *state, struct thread *thread, void **own G_GNUC_UNUSED,
                            const struct record *record)
{
    struct fine_clocks *clocks = state;
    const struct fine_clock *clock = find(clocks, thread->tid);
    if (!clock || !extra_event_took(clock->event, record))
        return false;
    attribute_fine_sample(clocks->task, thread, record, clock->period_ns);
    return true;
}

static void on_inspection(void *state, uint64_t time_ns)
{
    struct fine_clocks *clocks = state;
    if (time_ns < clocks->redrawn_ns + REDRAW_INTERVAL_NS)
        return;
    clocks->redrawn_ns = time_ns;
    for (struct fine_clock *clock = clocks->all; clock < clocks->all + clocks->count; clock++) {
        if (!clock->event)
            continue;
        clock->draw = evenly_spread_fraction(clock->draw, 1);
        double speed = LEAST_SPEED + clock->draw * (MOST_SPEED - LEAST_SPEED);
        clock->period_ns = period_ns(clocks->task, speed);
        thread_clock_set_period(clock->event, clock->period_ns);
    }
}

/* Returns the worst error of an ordinary clock, and warns of it if some worker has no other. */
static double check_ordinary_clocks(const struct fine_clocks *clocks)
{
    double error = 0;
    for (unsigned i = 0; i < clocks->count; i++) {
        const struct thread *thread = thread_of(clocks->task, &clocks->all[i]);
        if (clocks->all[i].event && thread && thread->attribution.balanced)
            error = MAX(error, balanced_samples_ordinary_error(thread->attribution.balanced));
    }
    if (error > PROVEN_ERROR && clocks->workers > MAX_WORKERS)
        spool_task_warn(clocks->task->spool,
                        "the program ran in step with the sampling clock, so the samples cannot "
                        "tell how OpenMP's workers spent their time: profile it again");
    return error;
}

static void on_thread_exit(void *state, struct thread *thread, void **own G_GNUC_UNUSED)
{
    struct fine_clock *clock = find(state, thread->tid);
    if (!clock || !clock->event)
        return;
    check_ordinary_clocks(state);
    close_clock(clock);
}

static void on_flush(void *state, uint64_t time_ns G_GNUC_UNUSED, bool is_last G_GNUC_UNUSED)
{
    struct fine_clocks *clocks = state;
    bool is_suspicious = check_ordinary_clocks(clocks) > SUSPICIOUS_ERROR;
    for (struct fine_clock *clock = clocks->all; clock < clocks->all + clocks->count; clock++) {
        const struct thread *thread = thread_of(clocks->task, clock);
        if (!can_use_clock(clocks->task, thread) ||
            (thread->times.cpu_ns > clock->end_cpu_ns && !is_suspicious))
            close_clock(clock);
    }
}

const struct observer fine_clock_observer = {
    .create = create,
    .on_context = on_context,
    .on_extra_sample = on_extra_sample,
    .on_thread_exit = on_thread_exit,
    .on_inspection = on_inspection,
    .on_flush = on_flush,
};
