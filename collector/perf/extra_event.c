#include "collector/perf/extra_event.h"

#include "common/clock.h"
#include "launch/event_plan.h"
#include "launch/sample_registers.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A ring must hold a fast clock's samples for this long. */
#define RING_SPAN_NS (40 * NS_PER_MS)

struct extra_event {
    struct perf_event_attr attributes;
    GArray *descriptors;
    uint64_t first_id, last_id; /* the kernel numbers events in the order of opening */
};

static struct extra_event *create(uint32_t type, uint64_t config, uint64_t period,
                                  uint32_t stack_window)
{
    struct extra_event *event = g_new0(struct extra_event, 1);
    event->descriptors = g_array_new(FALSE, FALSE, sizeof(int));
    event->attributes = (struct perf_event_attr){
        .size = sizeof event->attributes,
        .type = type,
        .config = config,
        .sample_period = period,
        .sample_type = PLAN_RECORD_IDENTITY | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = SAMPLE_REGISTER_MASK,
        .sample_stack_user = MAX(stack_window / sizeof(uint64_t), 1) * sizeof(uint64_t),
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    return event;
}

static bool open_on_cpu(struct extra_event *event, const struct source *source, pid_t tid,
                        uint32_t cpu)
{
    int descriptor = event_open(&event->attributes, tid, source_facts(source)->cpus[cpu]);
    if (descriptor < 0)
        return false;
    g_array_append_val(event->descriptors, descriptor);
    bool is_ready =
        ioctl(descriptor, PERF_EVENT_IOC_ID, &event->last_id) == 0 &&
        ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, source_ring_descriptor(source, cpu)) == 0;
    if (event->descriptors->len == 1)
        event->first_id = event->last_id;
    return is_ready;
}

static uint32_t affordable_window(const struct source *source, uint64_t period_ns)
{
    const struct source_facts *facts = source_facts(source);
    uint64_t window = facts->stack_window;
    for (uint32_t cpu = 0; cpu < facts->cpu_count; cpu++) {
        if (source_ring_bytes(source, cpu))
            window = MIN(window, source_ring_bytes(source, cpu) * period_ns / RING_SPAN_NS);
    }
    return (uint32_t)window;
}

static struct extra_event *open_clock(const struct source *source, pid_t tid, uint64_t period_ns,
                                      uint32_t stack_window, bool is_inherited)
{
    struct extra_event *clock =
        create(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, period_ns, stack_window);
    clock->attributes.inherit = is_inherited;
    for (uint32_t cpu = 0; clock && cpu < source_facts(source)->cpu_count; cpu++) {
        if (source_ring_bytes(source, cpu) && !open_on_cpu(clock, source, tid, cpu))
            g_clear_pointer(&clock, extra_event_close);
    }
    return clock;
}

struct extra_event *extra_clock_open(const struct source *source, pid_t tid, uint64_t period_ns)
{
    return open_clock(source, tid, period_ns, affordable_window(source, period_ns), true);
}

struct extra_event *thread_clock_open(const struct source *source, pid_t tid, uint64_t period_ns,
                                      uint32_t stack_window)
{
    bool has_room = affordable_window(source, period_ns) >= stack_window;
    return has_room ? open_clock(source, tid, period_ns, stack_window, false) : NULL;
}

void thread_clock_set_period(struct extra_event *clock, uint64_t period_ns)
{
    for (guint i = 0; i < clock->descriptors->len; i++)
        ioctl(g_array_index(clock->descriptors, int, i), PERF_EVENT_IOC_PERIOD, &period_ns);
}

uint64_t extra_clock_min_period_ns(void)
{
    int64_t max_hz = procfs_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
    return 2 * NS_PER_S / (uint64_t)MAX(max_hz, 1);
}

static struct extra_event *open_trigger(struct extra_event *trigger, const struct source *source,
                                        pid_t tid, uint32_t cpu)
{
    trigger->attributes.disabled = 1;
    if (source_ring_bytes(source, cpu) == 0 || !open_on_cpu(trigger, source, tid, cpu))
        g_clear_pointer(&trigger, extra_event_close);
    return trigger;
}

struct extra_event *fault_trigger_open(const struct source *source, pid_t tid, uint32_t cpu)
{
    return open_trigger(create(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1,
                               source_facts(source)->stack_window),
                        source, tid, cpu);
}

struct extra_event *address_trigger_open(const struct source *source, pid_t tid, uint32_t cpu,
                                         uint64_t address)
{
    struct extra_event *trigger =
        create(PERF_TYPE_BREAKPOINT, 0, 1, source_facts(source)->stack_window);
    trigger->attributes.bp_type = HW_BREAKPOINT_X;
    trigger->attributes.bp_addr = address;
#if defined(__x86_64__)
    trigger->attributes.bp_len = sizeof(long);
#else
    trigger->attributes.bp_len = HW_BREAKPOINT_LEN_4;
#endif
    return open_trigger(trigger, source, tid, cpu);
}

void trigger_arm(struct extra_event *trigger)
{
    ioctl(g_array_index(trigger->descriptors, int, 0), PERF_EVENT_IOC_REFRESH, 1);
}

void address_trigger_move(struct extra_event *trigger, uint64_t address)
{
    /* The trigger may have fired since the last drain. The kernel would then enable it without a
     * limit on its samples, so it is moved while disabled, and enabled again only if it has not. */
    int descriptor = g_array_index(trigger->descriptors, int, 0);
    uint64_t hits;
    trigger->attributes.bp_addr = address;
    ioctl(descriptor, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &trigger->attributes);
    if (read(descriptor, &hits, sizeof hits) == sizeof hits && hits == 0)
        ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0);
}

bool extra_event_took(const struct extra_event *event, const struct record *sample)
{
    return event && sample->sample.event_id >= event->first_id &&
           sample->sample.event_id <= event->last_id;
}

unsigned extra_event_size(const struct extra_event *event)
{
    return event->descriptors->len;
}

void extra_event_close(struct extra_event *event)
{
    for (guint i = 0; i < event->descriptors->len; i++)
        close(g_array_index(event->descriptors, int, i));
    g_array_unref(event->descriptors);
    g_free(event);
}
