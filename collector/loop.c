#include "collector/loop.h"

#include "collector/tasks/bursts.h"
#include "collector/tasks/cpu_totals.h"
#include "collector/tasks/image.h"
#include "collector/tasks/late_start.h"
#include "collector/tasks/observer.h"
#include "collector/tasks/process_tree.h"
#include "collector/tasks/records.h"
#include "collector/tasks/rows.h"
#include "collector/tasks/sleepers.h"
#include "collector/tasks/system_calls.h"
#include "collector/tasks/thread_poll.h"
#include "common/clock.h"

#include <poll.h>

/* The collector inspects the task on a timer of its own, to find sleeping threads, new processes
 * and threads that move. Each wake-up takes tens of microseconds from the job, so the timer slows
 * down while there are none of those. */
#define INSPECTION_INTERVAL_NS (30 * NS_PER_MS)
#define CALM_INSPECTION_INTERVAL_NS (100 * NS_PER_MS)
#define CALM_AFTER_NS (500 * NS_PER_MS)

/* A calm inspection waits this long for a drain, so that one wake-up serves both. */
#define CALM_PATIENCE_NS (45 * NS_PER_MS)

/* After the task's end, files that are still being opened get this long. */
#define LAST_OPEN_NS (5 * NS_PER_S)

#define FIRST_FLUSH_NS (250 * NS_PER_MS)

enum phase {
    PHASE_DELAY,
    PHASE_SAMPLING,
    PHASE_OVER,
};

/* Times count from the task's start. */
struct collection {
    struct task *task;
    struct writer *writer;
    enum phase phase;
    uint64_t now_ns, next_drain_ns, next_inspection_ns, next_flush_ns, next_phase_ns;
    uint64_t last_inspection_ns, inspection_patience_ns;
    uint64_t last_look_ns, next_look_ns, look_interval_ns; /* for sleeping threads */
    uint64_t timeout_ns; /* when the last wait for records was to end */
    struct error *error;
    bool has_failed; /* to attach */
};

#define ENTRY(name) extern const struct observer name##_observer;
#include "collector/observers.inc"
#undef ENTRY

static void start_observers(struct task *task)
{
    static const struct observer *const all[MAX_OBSERVERS + 1] = {
#define ENTRY(name) &name##_observer,
#include "collector/observers.inc"
#undef ENTRY
        NULL,
    };
    task->observers = g_new(struct running_observer, MAX_OBSERVERS);
    for (size_t i = 0; all[i]; i++) {
        void *state = all[i]->create(task);
        if (state)
            task->observers[task->observer_count++] = (struct running_observer){all[i], state};
    }
}

/* Returns how soon the next drain is needed. */
static uint64_t after_drain(struct task *task, uint64_t time_ns)
{
    uint64_t delay_ns = bursts_update(task);
    delay_ns = MIN(delay_ns, source_max_delay_ns(task->source));
    for (unsigned i = 0; i < task->observer_count; i++) {
        const struct running_observer *observer = &task->observers[i];
        uint64_t wanted_ns = observer->hooks->after_drain
                                 ? observer->hooks->after_drain(observer->state, time_ns)
                                 : delay_ns;
        delay_ns = MIN(delay_ns, wanted_ns);
    }
    return delay_ns;
}

static uint64_t seconds_to_ns(double seconds)
{
    return (uint64_t)(seconds * NS_PER_S);
}

static void drain(struct collection *collection)
{
    /* The span of duration= ends on time, however late the collector is. */
    struct task *task = collection->task;
    bool had_started = task->has_program_started;
    bool has_deadline = had_started && collection->phase == PHASE_SAMPLING &&
                        collection->next_phase_ns != UINT64_MAX;
    uint64_t limit_ns = has_deadline ? task->origin_ns + collection->next_phase_ns : UINT64_MAX;
    uint64_t reached_ns = source_drain(task->source, limit_ns);
    collection->now_ns = task_time(task, reached_ns);
    if (task->has_program_started && !had_started) {
        /* The task's times have started again. */
        collection->last_inspection_ns = collection->next_inspection_ns = 0;
        collection->last_look_ns = 0;
        collection->next_look_ns = UINT64_MAX;
        collection->next_flush_ns = FIRST_FLUSH_NS;
    }
    address_spaces_update(&task->spaces);
    uint64_t delay_ns =
        collection->phase == PHASE_SAMPLING ? after_drain(task, collection->now_ns) : NS_PER_S;
    collection->next_drain_ns =
        collection->now_ns +
        MIN(delay_ns, unwinder_max_delay_ns(task->unwinder, task_period_ns(task)));
    struct spool_header *header = spool_task_header(collection->task->spool);
    header->elapsed_ns = collection->now_ns;
    if (collection->phase == PHASE_DELAY)
        header->sampling_start_ns = collection->now_ns;
    if (collection->phase != PHASE_OVER)
        header->sampling_end_ns = collection->now_ns;
}

static void start_sampling(struct collection *collection)
{
    struct task *task = collection->task;
    double duration_s = task->params->duration_s;
    if (task->was_running) {
        collection->has_failed =
            late_start_attach(task, &collection->now_ns, collection->error) < 0;
        spool_task_header(task->spool)->sampling_start_ns = collection->now_ns;
        task->needs_rescan = true;
    } else if (!source_facts(task->source)->starts_at_exec) {
        source_enable(task->source, true);
        tree_thread(task, task->root, task->root, collection->now_ns);
        task->needs_rescan = true;
    }
    collection->phase = PHASE_SAMPLING;
    collection->last_inspection_ns = collection->last_look_ns = collection->now_ns;
    collection->next_inspection_ns =
        collection->now_ns + (task->needs_rescan ? 0 : INSPECTION_INTERVAL_NS / 4);
    collection->next_phase_ns =
        duration_s > 0 ? collection->now_ns + seconds_to_ns(duration_s) : UINT64_MAX;
}

static void stop_sampling(struct collection *collection, bool has_root_exited)
{
    bursts_cancel(collection->task);
    thread_poll_finish(collection->task, collection->now_ns);
    collection->task->is_root_exiting &= has_root_exited;
    cpu_totals_finish(collection->task);
    collection->task->is_over = true;
    collection->phase = PHASE_OVER;
    collection->next_phase_ns = UINT64_MAX;
}

static void change_phase(struct collection *collection)
{
    if (collection->phase == PHASE_DELAY) {
        start_sampling(collection);
        return;
    }
    source_enable(collection->task->source, false);
    stop_sampling(collection, false);
}

/* An interval varies at random, so that it cannot stay in step with a rhythm of the program's. */
static uint64_t varied_ns(const struct collection *collection, uint64_t interval_ns)
{
    GRand *random = collection->task->profile.random;
    return (uint64_t)((double)interval_ns * g_rand_double_range(random, 0.5, 1.5));
}

/* Frequent looks keep to their own timetable, however late one of them is. The program decides when
 * the collector gets a CPU, and must not decide when the next look is due. */
static void look_if_due(struct collection *collection)
{
    uint64_t interval_ns = 0;
    while (collection->next_look_ns <= collection->now_ns) {
        interval_ns = collection->next_look_ns - collection->last_look_ns;
        collection->last_look_ns = collection->next_look_ns;
        collection->next_look_ns += varied_ns(collection, collection->look_interval_ns);
    }
    if (interval_ns > 0)
        sleepers_locate(collection->task, interval_ns, collection->timeout_ns);
}

/* Without a timetable, each inspection has a look. */
static void look_at_inspection(struct collection *collection)
{
    uint64_t now_ns = collection->now_ns;
    if (collection->next_look_ns == UINT64_MAX) {
        sleepers_locate(collection->task, now_ns - collection->last_look_ns,
                        collection->timeout_ns);
        collection->last_look_ns = now_ns;
    }
    collection->look_interval_ns =
        sleepers_look_interval_ns(collection->task, now_ns - collection->last_inspection_ns);
    if (collection->look_interval_ns >= INSPECTION_INTERVAL_NS)
        collection->next_look_ns = UINT64_MAX;
    else if (collection->next_look_ns == UINT64_MAX)
        collection->next_look_ns = now_ns + varied_ns(collection, collection->look_interval_ns);
}

static void inspect(struct collection *collection)
{
    struct task *task = collection->task;
    if (task->needs_rescan)
        tree_rescan(task, collection->now_ns);
    task->needs_rescan = false;
    if (collection->phase == PHASE_SAMPLING)
        late_start_update(task, collection->now_ns);
    look_at_inspection(collection);
    collection->last_inspection_ns = collection->now_ns;
    thread_poll_active(task, collection->now_ns);
    cpu_totals_check(task);
    image_read_announced(task);
    if (collection->phase == PHASE_SAMPLING)
        OBSERVERS_CALL(task, on_inspection, collection->now_ns);
    bool may_miss_threads =
        collection->phase == PHASE_SAMPLING && source_follow_threads(task->source);
    bool is_calm = !may_miss_threads && collection->now_ns > task->last_activity_ns + CALM_AFTER_NS;
    uint64_t interval_ns = is_calm ? CALM_INSPECTION_INTERVAL_NS : INSPECTION_INTERVAL_NS;
    collection->inspection_patience_ns = is_calm ? CALM_PATIENCE_NS : 0;
    collection->next_inspection_ns = collection->now_ns - collection->inspection_patience_ns / 2 +
                                     varied_ns(collection, interval_ns);
}

/* A killed job loses at most a second and a half, or under 1% of a long run. The interval varies,
 * so that a node's collectors do not all save the same new functions at once. */
static void flush(struct collection *collection)
{
    struct task *task = collection->task;
    thread_poll_all(task, collection->now_ns);
    thread_poll_counters(task, false);
    rows_publish(task);
    OBSERVERS_CALL(task, on_flush, collection->now_ns, false);
    writer_flush(collection->writer, &task->spaces);
    uint64_t interval_ns =
        MAX(CLAMP(collection->now_ns, FIRST_FLUSH_NS, NS_PER_S), collection->now_ns / 200);
    collection->next_flush_ns =
        collection->now_ns +
        (uint64_t)((double)interval_ns * g_rand_double_range(task->profile.random, 1, 1.4));
}

/* A process lives on after its main thread has exited, as long as it has another thread. */
static bool is_alive(pid_t pid)
{
    g_autoptr(GArray) tids = procfs_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        struct procfs_status status;
        if (procfs_status(pid, g_array_index(tids, pid_t, i), &status) && !status.is_exiting)
            return true;
    }
    return false;
}

static bool is_told_to_end(void)
{
    struct pollfd notices = {.fd = PROTOCOL_NOTICE_SOCKET, .events = POLLIN};
    return poll(&notices, 1, 0) > 0;
}

/* A record usually tells of the task's end. /proc is asked as well if the events are or were off,
 * or if records were lost. */
static bool has_task_ended(struct collection *collection)
{
    struct task *task = collection->task;
    if (task->was_running)
        return collection->has_failed || collection->phase == PHASE_OVER || is_told_to_end() ||
               (g_hash_table_size(task->processes) == 0 && !is_alive(task->root));
    bool may_miss_exit = collection->phase != PHASE_SAMPLING || task->params->delay_s > 0 ||
                         task->spool->processes->len == 0 ||
                         accounting_has_lost_track(task->accounting);
    if (!(task->has_root_ended || may_miss_exit) || is_alive(task->root))
        return false;
    /* Under srun --wait-for-children, the task's children carry on until the plugin says so. */
    return is_told_to_end();
}

static int milliseconds_until(const struct collection *collection, uint64_t time_ns)
{
    uint64_t now_ns = task_now(collection->task);
    return time_ns > now_ns ? (int)((time_ns - now_ns) / NS_PER_MS + 1) : 0;
}

/* Sleeps until a drain is due, and returns false if the task is gone. Meanwhile it runs the backlog
 * as files become ready, at intervals that grow with the wait. */
static bool wait_for_records(struct collection *collection)
{
    struct task *task = collection->task;
    for (;;) {
        uint64_t drain_ns = MIN(collection->next_drain_ns, collection->next_inspection_ns +
                                                               collection->inspection_patience_ns);
        drain_ns = MIN(drain_ns, collection->next_look_ns);
        if (task->has_program_started)
            drain_ns = MIN(drain_ns, collection->next_phase_ns);
        uint64_t retry_ns = backlog_is_empty(task->backlog)
                                ? UINT64_MAX
                                : task_now(task) + backlog_wait_ns(task->backlog) / 4;
        int timeout_ms = milliseconds_until(collection, MIN(drain_ns, retry_ns));
        collection->timeout_ns = task_now(task) + (uint64_t)timeout_ms * NS_PER_MS;
        enum source_state state = source_wait(task->source, timeout_ms);
        if (state != SOURCE_QUIET || drain_ns <= retry_ns)
            return state != SOURCE_ENDED;
        workers_grow(task->workers);
        address_spaces_update(&task->spaces);
    }
}

/* Once the first events are gone, the task goes on if a setuid starter has taken them away. */
static bool outlives_events(struct collection *collection)
{
    struct task *task = collection->task;
    drain(collection);
    return task->has_missed_process &&
           (is_alive(task->root) || g_hash_table_size(task->processes) > 0);
}

static void finish(struct collection *collection, bool is_detached)
{
    struct task *task = collection->task;
    bool has_seen_end = collection->phase == PHASE_SAMPLING && !is_detached &&
                        task->has_root_ended && g_hash_table_size(task->processes) == 0;
    if (collection->phase == PHASE_SAMPLING)
        stop_sampling(collection, !is_detached && !is_alive(task->root));
    late_start_finish(task);
    modules_wait(task->spaces.modules, LAST_OPEN_NS);
    backlog_finish(task->backlog);
    address_spaces_update(&task->spaces);
    thread_poll_counters(task, true);

    /* The task ends with its last thread, however late the collector notices. */
    struct spool_header *header = spool_task_header(task->spool);
    uint64_t end_ns = rows_publish(task);
    if (has_seen_end)
        header->elapsed_ns = header->sampling_end_ns = end_ns;
    header->elapsed_ns = MAX(header->elapsed_ns, end_ns);
    OBSERVERS_CALL(task, on_flush, header->elapsed_ns, true);
}

int loop_run(struct task *task, struct writer *writer, struct error *error)
{
    struct collection collection = {
        .task = task,
        .writer = writer,
        .error = error,
        .next_drain_ns = UINT64_MAX,
        .next_look_ns = UINT64_MAX,
        .next_phase_ns = seconds_to_ns(task->params->delay_s),
    };
    task->system_calls = system_calls_create(&task->spaces);
    task->rows = rows_create();
    task->bursts = bursts_create();
    start_observers(task);
    if (collection.next_phase_ns == 0)
        start_sampling(&collection);
    flush(&collection);

    while (wait_for_records(&collection) || outlives_events(&collection)) {
        drain(&collection);
        if (task->has_program_started && collection.now_ns >= collection.next_phase_ns)
            change_phase(&collection);
        look_if_due(&collection);
        if (collection.now_ns < collection.next_inspection_ns)
            continue;
        workers_grow(task->workers);
        bool is_flush_due = collection.now_ns >= collection.next_flush_ns ||
                            address_spaces_hold_unused_image(&task->spaces);
        if (is_flush_due && !writer_is_busy(writer))
            flush(&collection);
        if (!writer_is_busy(writer))
            writer_sync_if_due(writer);
        if (has_task_ended(&collection))
            break;
        inspect(&collection);
    }

    drain(&collection);
    if (collection.phase == PHASE_DELAY)
        spool_task_warn(task->spool,
                        "the program ended before delay= had passed, so nothing was sampled");
    bool is_detached =
        !task->was_running &&
        ((task->is_root_detached && !task->has_root_successor) || is_alive(task->root));
    finish(&collection, is_detached);
    if (collection.has_failed)
        return -1;
    return is_detached ? error_set(error, DETACHED_TEXT) : 0;
}
