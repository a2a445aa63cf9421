#include "collector/perf/events.h"

#include "collector/node/affinity.h"
#include "collector/node/procfs.h"
#include "collector/perf/thread_list.h"
#include "common/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Kernels before 5.10 count the rings of a user's other processes against each process's own limit,
 * so there a collector relies on its share of the allowance alone. Testing for this would mean
 * locking the memory, so the release decides. */
static bool charges_others_rings(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "5.10") < 0;
}

static struct layout plan_layout(const struct launch_task *task, const GArray *usable,
                                 const GArray *bound)
{
    struct rlimit memlock;
    getrlimit(RLIMIT_MEMLOCK, &memlock);
    if (task->memlock_bytes) {
        memlock.rlim_cur = MIN(task->memlock_bytes, memlock.rlim_max);
        setrlimit(RLIMIT_MEMLOCK, &memlock);
    }
    struct layout_limits limits = {
        .memlock_bytes = memlock.rlim_cur,
        .allowance_bytes = (uint64_t)(procfs_number("/proc/sys/kernel/perf_event_mlock_kb", 0) *
                                      1024 * sysconf(_SC_NPROCESSORS_ONLN)),
        .page_bytes = (uint32_t)getpagesize(),
        .node_tasks = MAX(task->node_tasks, 1),
        .usable_cpus = MAX(usable->len, 1),
        .bound_cpus = MAX(bound->len, 1),
    };
    if (memlock.rlim_cur != RLIM_INFINITY && charges_others_rings())
        limits.memlock_bytes = 0;
    if (task->role == TASK_SCRIPT && task->job_id)
        limits.allowance_bytes /= 2; /* the other half is for the steps that the script starts */
    return layout_plan(&task->params, &limits);
}

/* The period is a little shorter than the round figure, so that it cannot stay in step with a timer
 * of the program's. */
static uint64_t detuned_period_ns(uint32_t rate_hz)
{
    uint64_t parts_per_million = 11000 + clock_ns(CLOCK_MONOTONIC) % 8000;
    return NS_PER_S / rate_hz * (1000000 - parts_per_million) / 1000000;
}

/* The kernel wakes the collector for each quarter of a ring, which leaves it much time to be late.
 * At high rates those wake-ups would be most of its cost, so it waits for a half. */
static uint32_t wakeup_bytes(const struct layout *layout)
{
    enum {
        MOST_WAKEUPS_HZ = 50
    };
    uint32_t quarter = MIN(layout->ring_bytes / 2, layout->hoped_ring_bytes / 4);
    uint64_t bytes_per_s = (uint64_t)layout->rate_hz * layout_sample_bytes(layout->stack_window);
    return bytes_per_s / quarter > MOST_WAKEUPS_HZ ? 0 : quarter;
}

static void plan_clock(struct events *events, const char *name)
{
    struct error impossible;
    events->names[events->plan.clock_count] = name;
    event_name_resolve(name, &events->plan.events[events->plan.clock_count++].code, &impossible);
}

/* The kernel adapts a hardware event's period to a rate. A software event needs a fixed period,
 * because it would flood the ring before the kernel adapted it. */
static uint64_t default_period(const struct event_plan *plan, const struct event_code *code)
{
    enum {
        SOFTWARE_PERIOD = 211
    };
    if (code->type != PERF_TYPE_SOFTWARE)
        return 0;
    return event_is_clock(code) ? plan->period_ns : SOFTWARE_PERIOD;
}

static void plan_counter(struct events *events, const char *name, uint64_t period,
                         struct spool_task *spool)
{
    struct event_plan *plan = &events->plan;
    if (plan->counter_count == PARAMS_MAX_COUNTERS) {
        spool_task_warn(spool,
                        "\"%s\" was not counted: event= and hwc= may name %d counters in all", name,
                        PARAMS_MAX_COUNTERS);
        return;
    }
    uint32_t index = plan->clock_count + plan->counter_count++;
    struct planned_event *event = &plan->events[index];
    struct error error;
    events->names[index] = name;
    if (event_name_resolve(name, &event->code, &error) < 0) {
        spool_task_warn(spool, "%s", error.text);
        events->names[index] = NULL;
        event->code = (struct event_code){.type = PERF_TYPE_HARDWARE, .config = UINT32_MAX};
    }
    event->period = period ? period : default_period(plan, &event->code);
    struct spool_counter counter = {.period = event->period,
                                    .name = spool_task_add_text(spool, name)};
    g_array_append_val(spool->counters, counter);
}

/* Time always comes from a clock: any other event= becomes the first counter. */
static void plan_events(struct events *events, const struct params *params,
                        struct spool_task *spool)
{
    struct event_code code;
    struct error error;
    bool is_clock = params->event[0] && event_name_resolve(params->event, &code, &error) == 0 &&
                    event_is_clock(&code);
    plan_clock(events, is_clock ? params->event : "cpu-clock");
    if (events->plan.events[0].code.type == PERF_TYPE_HARDWARE)
        plan_clock(events, "cpu-clock");

    bool is_counter = params->event[0] && !is_clock;
    for (uint32_t i = 0; i < params->counter_count; i++)
        is_counter &= g_ascii_strcasecmp(params->counters[i].name, params->event) != 0;
    if (is_counter)
        plan_counter(events, params->event, 0, spool);
    for (uint32_t i = 0; i < params->counter_count; i++)
        plan_counter(events, params->counters[i].name, params->counters[i].period, spool);
}

/* A process that we attach to may have another cpuset than ours. Both arrays are in order. */
static void add_cpus(GArray *cpus, const GArray *more)
{
    for (guint i = 0, at = 0; i < more->len; i++) {
        uint16_t cpu = g_array_index(more, uint16_t, i);
        while (at < cpus->len && g_array_index(cpus, uint16_t, at) < cpu)
            at++;
        if (at == cpus->len || g_array_index(cpus, uint16_t, at) != cpu)
            g_array_insert_val(cpus, at, cpu);
    }
}

static void make_plan(struct events *events, const struct launch_request *request,
                      struct spool_task *spool)
{
    const struct launch_task *task = &request->task;
    g_autoptr(GArray) usable = affinity_limit();
    GArray *bound = request->is_running ? thread_list_cpus(request->pid) : affinity_of(0);
    events->bound = bound;
    add_cpus(usable, bound);
    struct layout *layout = &events->layout;
    *layout = plan_layout(task, usable, bound);
    int64_t kernel_max_hz = procfs_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
    events->plan = (struct event_plan){
        .period_ns = detuned_period_ns(layout->rate_hz),
        .counter_hz = (uint32_t)MIN(layout->rate_hz, kernel_max_hz),
        .stack_window = layout->stack_window,
        .wakeup_bytes = wakeup_bytes(layout),
        .starts_at_exec = task->params.delay_s == 0 && !request->is_running,
        .collector = getpid(),
        .cpu_count = usable->len,
    };
    memcpy(events->plan.cpus, usable->data, usable->len * sizeof events->plan.cpus[0]);
    plan_events(events, &task->params, spool);

    g_autofree char *binding = affinity_text(bound);
    struct spool_header *header = spool_task_header(spool);
    header->binding = spool_task_add_text(spool, binding);
    header->engine = layout->engine;
    header->rate_hz = layout->rate_hz;
    header->stack_window = layout->stack_window;
    if (layout->is_degraded)
        spool_task_warn(spool,
                        "locked memory is short, so samples are taken at %u Hz with %u bytes of "
                        "stack and deep call chains may be incomplete: raise `ulimit -l` to 8192",
                        layout->rate_hz, layout->stack_window);
}

static void close_event(GArray *descriptors)
{
    for (guint i = 0; i < descriptors->len; i++)
        close(g_array_index(descriptors, int, i));
    g_array_set_size(descriptors, 0);
}

static int receive_batches(struct events *events, int refusals[PLAN_RING_OWNER + 1],
                           struct error *error)
{
    for (;;) {
        struct event_batch batch;
        int descriptors[PROTOCOL_MAX_DESCRIPTORS];
        size_t count;
        if (protocol_receive(PROTOCOL_TASK_SOCKET, &batch, sizeof batch, descriptors, &count) < 0)
            return error_set(error, "the task did not hand over its perf events: %m");
        if (batch.event > PLAN_RING_OWNER)
            return 0;
        g_array_append_vals(events->descriptors[batch.event], descriptors, count);
        g_array_append_vals(events->ids[batch.event], batch.ids, batch.id_count);
        refusals[batch.event] = batch.refusal;
        if (batch.refusal) {
            close_event(events->descriptors[batch.event]);
            g_array_set_size(events->ids[batch.event], 0);
        }
    }
}

static int explain_refusal(int cause, struct error *error)
{
    int64_t paranoid = procfs_number("/proc/sys/kernel/perf_event_paranoid", 2);
    errno = cause;
    if ((cause == EACCES || cause == EPERM) && paranoid > 2)
        return error_set(error,
                         "the kernel refuses perf events (kernel.perf_event_paranoid is %" PRId64
                         "): ask the administrator for 2, or for privileged=yes in plugstack.conf",
                         paranoid);
    if (cause == EMFILE)
        return error_set(error, "too few file descriptors for perf events: raise `ulimit -n`");
    if (cause == EACCES || cause == EPERM || cause == ENOSYS)
        return error_set(error, "the kernel refuses perf events (%m): a security policy, such as a "
                                "seccomp filter, must allow perf_event_open");
    return error_set(error, "the kernel refuses perf events: %m");
}

static void record_outcome(struct events *events, const int refusals[PLAN_MAX_EVENTS],
                           struct spool_task *spool)
{
    struct spool_header *header = spool_task_header(spool);
    header->event = spool_task_add_text(spool, events->names[events->clock]);
    events->is_in_use[events->clock] = true;
    if (events->clock > 0)
        header->refused_event = spool_task_add_text(spool, events->names[0]);
    for (uint32_t i = 0; i < events->plan.counter_count; i++) {
        uint32_t event = events->plan.clock_count + i;
        bool is_unsupported =
            refusals[event] == ENOENT || refusals[event] == EINVAL || refusals[event] == EOPNOTSUPP;
        g_array_index(spool->counters, struct spool_counter, i).is_supported = !refusals[event];
        events->is_in_use[event] = !refusals[event];
        if (refusals[event] && events->names[event])
            spool_task_warn(spool, "the event \"%s\" cannot be counted (%s): its column is empty",
                            events->names[event],
                            is_unsupported ? "not supported" : strerror(refusals[event]));
    }
}

/* The keeper has our limit, and holds the ring owners and the events at the same time. */
static int check_descriptor_limit(const struct event_plan *plan, struct error *error)
{
    enum {
        OTHER_DESCRIPTORS = 16,
        ADVISED_FOR_FILES = 1000,
    };
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    uint32_t needed = plan->cpu_count * (2 + plan->counter_count);
    if (files.rlim_max >= needed + OTHER_DESCRIPTORS)
        return 0;
    return error_set(
        error, "too few file descriptors for perf events on %u CPUs: raise `ulimit -Hn` to %u",
        plan->cpu_count, needed + ADVISED_FOR_FILES);
}

/* A seccomp filter may kill whoever calls perf_event_open. We have the task's filter, so a call
 * that opens nothing gets us killed before we ask the task to make one. */
static void try_system_call(void)
{
    syscall(SYS_perf_event_open, NULL, 0, -1, -1, ULONG_MAX);
}

static int ask_task(struct events *events, int refusals[PLAN_RING_OWNER + 1], struct error *error)
{
    events->are_kept = true;
    bool has_room = check_descriptor_limit(&events->plan, error) == 0;
    if (!has_room)
        events->plan.cpu_count = 0; /* the task waits for a plan, so it gets an empty one */
    if (protocol_send(PROTOCOL_TASK_SOCKET, &events->plan, sizeof events->plan, NULL, 0) < 0)
        return error_set(error, "the task ended before its perf events were open: %m");
    return receive_batches(events, refusals, error) < 0 || !has_room ? -1 : 0;
}

/* Opens the ring owners, and finds out on ourselves which events the kernel accepts. */
static int ask_kernel(struct events *events, int refusals[PLAN_RING_OWNER + 1], struct error *error)
{
    const struct event_plan *plan = &events->plan;
    struct perf_event_attr attributes = event_plan_attributes(plan, PLAN_RING_OWNER, false);
    for (uint32_t cpu = 0; cpu < plan->cpu_count; cpu++) {
        int owner = event_open(&attributes, 0, plan->cpus[cpu]);
        if (owner < 0)
            return explain_refusal(errno, error);
        g_array_append_val(events->descriptors[PLAN_RING_OWNER], owner);
    }
    for (uint32_t event = 0; event < plan->clock_count + plan->counter_count; event++) {
        attributes = event_plan_attributes(plan, event, false);
        int trial = attributes.sample_period ? event_open(&attributes, 0, plan->cpus[0]) : -1;
        if (trial < 0)
            refusals[event] = errno;
        else
            close(trial);
    }
    return 0;
}

int events_acquire(struct events *events, const struct launch_request *request,
                   struct spool_task *spool, struct error *error)
{
    int refusals[PLAN_RING_OWNER + 1] = {0};
    for (size_t i = 0; i <= PLAN_RING_OWNER; i++) {
        events->ids[i] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        events->descriptors[i] = g_array_new(FALSE, FALSE, sizeof(int));
    }
    events->clock_offset_ns = procfs_monotonic_offset_ns();
    events->samples_kernel = request->is_privileged;
    make_plan(events, request, spool);
    events->are_wanted = events->plan.starts_at_exec;
    if (!request->is_privileged || events->plan.counter_count)
        try_system_call();
    if ((request->is_running ? ask_kernel : ask_task)(events, refusals, error) < 0)
        return -1;
    if (refusals[PLAN_RING_OWNER])
        return explain_refusal(refusals[PLAN_RING_OWNER], error);

    for (events->clock = 0; events->clock < events->plan.clock_count; events->clock++) {
        if (request->is_running ? !refusals[events->clock] : events->ids[events->clock]->len > 0) {
            record_outcome(events, refusals, spool);
            return 0;
        }
    }
    return explain_refusal(refusals[events->plan.clock_count - 1], error);
}

int events_take_over(struct events *events)
{
    int refusals[PLAN_RING_OWNER + 1];
    struct error ignored;
    close_event(events->descriptors[PLAN_RING_OWNER]);
    int result = receive_batches(events, refusals, &ignored);
    close(PROTOCOL_TASK_SOCKET);
    events->are_kept = false;
    if (events->are_wanted != (events->plan.starts_at_exec != 0))
        events_enable(events, events->are_wanted);
    return result;
}

int events_ring_descriptor(const struct events *events, uint32_t cpu_index)
{
    const GArray *owners = events->descriptors[PLAN_RING_OWNER];
    const GArray *descriptors = owners->len ? owners : events->descriptors[events->clock];
    return cpu_index < descriptors->len ? g_array_index(descriptors, int, cpu_index) : -1;
}

void events_add(struct events *events, uint32_t event, uint32_t cpu_index, int descriptor)
{
    uint64_t id = 0;
    ioctl(descriptor, PERF_EVENT_IOC_ID, &id);
    ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, events_ring_descriptor(events, cpu_index));
    g_array_append_val(events->descriptors[event], descriptor);
    if (!events->added_ids)
        events->added_ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    uint64_t *key = g_new(uint64_t, 1);
    *key = id;
    g_hash_table_insert(events->added_ids, key, GUINT_TO_POINTER(event + 1));
}

void events_connect(const struct events *events, uint32_t cpu_index)
{
    int owner = events_ring_descriptor(events, cpu_index);
    for (uint32_t event = 0; event < PLAN_MAX_EVENTS; event++) {
        const GArray *descriptors = events->descriptors[event];
        for (guint i = cpu_index; i < descriptors->len; i += events->plan.cpu_count) {
            if (g_array_index(descriptors, int, i) != owner)
                ioctl(g_array_index(descriptors, int, i), PERF_EVENT_IOC_SET_OUTPUT, owner);
        }
    }
}

void events_enable(struct events *events, bool is_enabled)
{
    events->are_wanted = is_enabled;
    for (uint32_t event = 0; event < PLAN_MAX_EVENTS; event++) {
        for (uint32_t i = 0; i < events->descriptors[event]->len; i++)
            ioctl(g_array_index(events->descriptors[event], int, i),
                  is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

struct event_reading events_read(const struct events *events, uint32_t event, uint32_t cpu_index)
{
    const GArray *descriptors = events->descriptors[event];
    struct event_reading sum = {0}, reading;
    for (guint i = cpu_index; i < descriptors->len; i += events->plan.cpu_count) {
        if (read(g_array_index(descriptors, int, i), &reading, sizeof reading) != sizeof reading)
            continue;
        sum.count += reading.count;
        sum.enabled_ns += reading.enabled_ns;
        sum.running_ns += reading.running_ns;
    }
    return sum;
}

uint64_t events_running_ns(const struct events *events, uint32_t event)
{
    uint64_t running_ns = 0;
    for (uint32_t i = 0; i < events->plan.cpu_count; i++)
        running_ns += events_read(events, event, i).running_ns;
    return running_ns;
}

void events_close(struct events *events)
{
    g_array_unref(events->bound);
    for (size_t i = 0; i <= PLAN_RING_OWNER; i++) {
        close_event(events->descriptors[i]);
        g_array_unref(events->ids[i]);
        g_array_unref(events->descriptors[i]);
    }
}
