#include "launch/event_plan.h"

#include "common/clock.h"
#include "launch/protocol.h"
#include "launch/sample_registers.h"

#include <errno.h>
#include <unistd.h>

bool event_is_clock(const struct event_code *code)
{
    if (code->config1 || code->config2)
        return false;
    if (code->type == PERF_TYPE_HARDWARE)
        return code->config == PERF_COUNT_HW_REF_CPU_CYCLES;
    return code->type == PERF_TYPE_SOFTWARE &&
           (code->config == PERF_COUNT_SW_CPU_CLOCK || code->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_plan_is_valid(const struct event_plan *plan, uint32_t max_rate_hz)
{
    if (plan->clock_count < 1 || plan->clock_count > PLAN_MAX_CLOCKS ||
        plan->counter_count > PARAMS_MAX_COUNTERS || plan->cpu_count > PLAN_MAX_CPUS ||
        plan->stack_window > PLAN_MAX_WINDOW || max_rate_hz == 0)
        return false;
    for (uint32_t i = 0; i < plan->clock_count; i++) {
        if (!event_is_clock(&plan->events[i].code))
            return false;
    }
    for (uint32_t i = 1; i < plan->cpu_count; i++) {
        if (plan->cpus[i] <= plan->cpus[i - 1])
            return false;
    }
    /* The collector shifts the period by up to a few percent, so that sampling does not stay in
     * step with periodic code. */
    return plan->period_ns >= NS_PER_S / max_rate_hz * 95 / 100 && plan->period_ns <= NS_PER_S;
}

static struct perf_event_attr counting_attributes(const struct event_code *code)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = code->type,
        .config = code->config,
        .config1 = code->config1,
        .config2 = code->config2,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}

/* All events that share a ring must agree on these. */
static struct perf_event_attr ring_attributes(const struct event_plan *plan,
                                              const struct event_code *code)
{
    struct perf_event_attr attributes = counting_attributes(code);
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    attributes.watermark = 1;
    attributes.wakeup_watermark = plan->wakeup_bytes;
    attributes.disabled = 1;
    return attributes;
}

/* Samples hold only the user's registers and stack, so they cannot leak a kernel address. */
static struct perf_event_attr sampling_attributes(const struct event_plan *plan,
                                                  const struct event_code *code)
{
    struct perf_event_attr attributes = ring_attributes(plan, code);
    attributes.sample_type = PLAN_RECORD_IDENTITY | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = SAMPLE_REGISTER_MASK;
    /* With a stack size of 0, the kernel writes more to the ring than it has reserved. */
    attributes.sample_stack_user = plan->stack_window ? plan->stack_window : sizeof(uint64_t);
    attributes.sample_id_all = 1;
    attributes.inherit = 1;
    attributes.enable_on_exec = plan->starts_at_exec != 0;
    return attributes;
}

/* How many events a hardware clock counts in `period_ns`, measured on a short spin; 0 with errno
 * set when it cannot be opened or does not count, as in some virtual machines. */
static uint64_t measure_period(const struct event_code *code, uint64_t period_ns)
{
    enum {
        TRIES = 4,
        SPIN_NS = 250000
    };
    struct perf_event_attr attributes = counting_attributes(code);
    attributes.pinned = 1;
    int descriptor = event_open(&attributes, 0, -1);
    if (descriptor < 0)
        return 0;

    /* An interrupt can only lower the measured rate, so keep the highest of the tries. */
    double per_ns = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        struct event_reading before, after;
        if (read(descriptor, &before, sizeof before) != sizeof before)
            break;
        for (uint64_t end = clock_ns(CLOCK_MONOTONIC) + SPIN_NS; clock_ns(CLOCK_MONOTONIC) < end;)
            continue;
        if (read(descriptor, &after, sizeof after) != sizeof after)
            break;
        double running_ns = (double)(after.running_ns - before.running_ns);
        if (running_ns > 0 && (double)(after.count - before.count) > per_ns * running_ns)
            per_ns = (double)(after.count - before.count) / running_ns;
    }
    close(descriptor);
    errno = EOPNOTSUPP;
    return (uint64_t)(per_ns * (double)period_ns);
}

static int send_refusal(int socket, uint32_t event, int cause)
{
    struct event_batch batch = {.event = event, .refusal = cause};
    return protocol_send(socket, &batch, sizeof batch, NULL, 0) < 0 ? -1 : 0;
}

/* Sends a few descriptors at a time, so that the task's limit on open files does not matter.
 * Returns 1 when the event is open on every CPU, 0 when it was refused, and -1. */
static int send_event(const struct event_plan *plan, uint32_t event,
                      struct perf_event_attr *attributes, pid_t task, int socket)
{
    for (uint32_t next = 0; next < plan->cpu_count;) {
        int descriptors[PROTOCOL_MAX_DESCRIPTORS];
        size_t count = 0;
        int refusal = 0;
        while (count < PROTOCOL_MAX_DESCRIPTORS && next < plan->cpu_count && !refusal) {
            descriptors[count] = event_open(attributes, task, plan->cpus[next]);
            if (descriptors[count] >= 0) {
                count++;
                next++;
            } else if (errno == EMFILE && count > 0) {
                break;
            } else {
                refusal = errno;
            }
        }
        struct event_batch batch = {.event = event};
        int result = refusal ? send_refusal(socket, event, refusal)
                             : protocol_send(socket, &batch, sizeof batch, descriptors, count);
        while (count)
            close(descriptors[--count]);
        if (refusal || result < 0)
            return result;
    }
    return 1;
}

static struct perf_event_attr clock_attributes(const struct event_plan *plan,
                                               const struct event_code *code, bool samples_kernel)
{
    bool is_hardware = code->type == PERF_TYPE_HARDWARE;
    struct perf_event_attr attributes = sampling_attributes(plan, code);
    attributes.sample_period =
        is_hardware ? measure_period(code, plan->period_ns) : plan->period_ns;
    attributes.exclude_kernel = !samples_kernel;
    /* A clock that took turns with other events would miss ticks without a sign. */
    attributes.pinned = is_hardware;
    attributes.mmap = attributes.mmap2 = 1;
    attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    attributes.context_switch = 1;
    return attributes;
}

static struct perf_event_attr counter_attributes(const struct event_plan *plan,
                                                 const struct planned_event *counter)
{
    struct perf_event_attr attributes = sampling_attributes(plan, &counter->code);
    attributes.sample_period = counter->period;
    if (counter->period == 0) {
        attributes.freq = 1;
        attributes.sample_freq = plan->counter_hz;
        attributes.sample_type |= PERF_SAMPLE_PERIOD;
    }
    return attributes;
}

struct perf_event_attr event_plan_attributes(const struct event_plan *plan, uint32_t event,
                                             bool samples_kernel)
{
    static const struct event_code nothing = {.type = PERF_TYPE_SOFTWARE,
                                              .config = PERF_COUNT_SW_DUMMY};
    if (event == PLAN_RING_OWNER)
        return ring_attributes(plan, &nothing);
    return event < plan->clock_count
               ? clock_attributes(plan, &plan->events[event].code, samples_kernel)
               : counter_attributes(plan, &plan->events[event]);
}

int event_plan_send_ring_owners(const struct event_plan *plan, pid_t task, int socket)
{
    struct perf_event_attr attributes = event_plan_attributes(plan, PLAN_RING_OWNER, false);
    return send_event(plan, PLAN_RING_OWNER, &attributes, task, socket) < 0 ? -1 : 0;
}

int event_plan_send_clock(const struct event_plan *plan, pid_t task, bool samples_kernel,
                          int socket)
{
    int result = 0;
    for (uint32_t event = 0; event < plan->clock_count && result == 0; event++) {
        struct perf_event_attr attributes = event_plan_attributes(plan, event, samples_kernel);
        result = attributes.sample_period ? send_event(plan, event, &attributes, task, socket)
                                          : send_refusal(socket, event, errno);
    }
    return result < 0 ? -1 : 0;
}

int event_plan_send_counters(const struct event_plan *plan, pid_t task, int socket)
{
    for (uint32_t i = 0; i < plan->counter_count; i++) {
        uint32_t event = plan->clock_count + i;
        struct perf_event_attr attributes = event_plan_attributes(plan, event, false);
        if (send_event(plan, event, &attributes, task, socket) < 0)
            return -1;
    }
    return 0;
}
