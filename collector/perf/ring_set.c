#include "collector/perf/ring_set.h"

#include "common/clock.h"

#include <errno.h>
#include <sched.h>
#include <sys/epoll.h>
#include <unistd.h>

/* A full ring is taken from a CPU only after it has been idle for this long. */
#define IDLE_NS (200 * NS_PER_MS)

/* How late the collector may be for a drain, on a crowded CPU, without losing records. */
#define LATENESS_NS (30 * NS_PER_MS)

struct cpu_ring {
    struct ring ring;
    bool is_full_size;
    bool was_used; /* since the last ring_set_follow_threads */
    uint64_t used_at_ns;
    uint64_t running_ns; /* the event's own figure, the only sign of use without a ring */
};

struct ring_set {
    struct events *events;
    record_handler *handle;
    void *handler_data;
    int poller;
    size_t full_bytes, spare_bytes;
    uint32_t full_count, full_limit, count;
    struct cpu_ring *cpus;
    uint64_t limit_ns, drained_ns; /* the last drain's limit, and the moment that it reached */
    uint64_t max_delay_ns;
    struct ring **ready; /* a drain's work list */
};

/* An event without a ring polls as hung up, so only events with a ring are watched. They are
 * edge-triggered, because one that has lost its hardware counter polls as failed for ever. */
static int watch(const struct ring_set *set, const struct cpu_ring *cpu, int operation)
{
    int descriptor = events_ring_descriptor(set->events, cpu->ring.cpu_index);
    struct epoll_event wanted = {.events = EPOLLIN | EPOLLET, .data.fd = descriptor};
    return cpu->ring.page ? epoll_ctl(set->poller, operation, descriptor, &wanted) : 0;
}

static int resize(struct ring_set *set, struct cpu_ring *cpu, size_t size)
{
    watch(set, cpu, EPOLL_CTL_DEL);
    ring_unmap(&cpu->ring);
    set->full_count -= cpu->is_full_size;
    cpu->is_full_size = false;
    if (size == 0)
        return 0;
    return ring_map(&cpu->ring, size) < 0 ? -1 : watch(set, cpu, EPOLL_CTL_ADD);
}

static int make_full(struct ring_set *set, struct cpu_ring *cpu, size_t size)
{
    if (resize(set, cpu, size) < 0)
        return -1;
    cpu->is_full_size = true;
    set->full_count++;
    return 0;
}

static bool holds_cpu(const GArray *cpus, uint16_t cpu)
{
    for (guint i = 0; i < cpus->len; i++) {
        if (g_array_index(cpus, uint16_t, i) == cpu)
            return true;
    }
    return false;
}

/* Full rings go to the task's own CPUs first, starting from the one that it is on. */
static int map_all(struct ring_set *set, const GArray *bound)
{
    const struct event_plan *plan = &set->events->plan;
    const struct layout *layout = &set->events->layout;
    uint32_t first = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        resize(set, &set->cpus[i], 0);
        first = plan->cpus[i] == sched_getcpu() ? i : first;
    }
    for (uint32_t step = 0; step < set->count; step++) {
        uint32_t i = (first + step) % set->count;
        bool is_full = layout->engine == ENGINE_LOW_PPN ||
                       (set->full_count < layout->full_rings && holds_cpu(bound, plan->cpus[i]));
        if ((is_full ? make_full(set, &set->cpus[i], set->full_bytes)
                     : resize(set, &set->cpus[i], set->spare_bytes)) < 0)
            return -1;
    }
    return 0;
}

static void destroy(struct ring_set *set)
{
    for (uint32_t i = 0; i < set->count; i++)
        ring_unmap(&set->cpus[i].ring);
    close(set->poller);
    g_free(set->cpus);
    g_free(set->ready);
    g_free(set);
}

struct ring_set *ring_set_create(struct events *events, record_handler *handle, void *data,
                                 struct error *error)
{
    struct ring_set *set = g_new(struct ring_set, 1);
    *set = (struct ring_set){
        .events = events,
        .handle = handle,
        .handler_data = data,
        .poller = epoll_create1(EPOLL_CLOEXEC),
        .full_bytes = events->layout.hoped_ring_bytes,
        .spare_bytes = events->layout.spare_bytes,
        .full_limit = events->layout.full_rings,
        .count = events->plan.cpu_count,
        .cpus = g_new0(struct cpu_ring, events->plan.cpu_count),
        .ready = g_new(struct ring *, events->plan.cpu_count),
    };
    for (uint32_t i = 0; i < set->count; i++)
        ring_init(&set->cpus[i].ring, events, i);
    struct epoll_event keeper = {.events = EPOLLIN, .data.fd = PROTOCOL_TASK_SOCKET};
    if (events->are_kept)
        epoll_ctl(set->poller, EPOLL_CTL_ADD, PROTOCOL_TASK_SOCKET, &keeper);

    size_t least = MAX(layout_sample_bytes(events->plan.stack_window), (size_t)getpagesize());
    for (; set->full_bytes >= least; set->full_bytes /= 2) {
        if (map_all(set, events->bound) == 0)
            return set;
        if (errno != EPERM && errno != ENOMEM)
            break;
    }
    error_set(error, "cannot map the perf rings%s",
              errno == EPERM ? ", for want of locked memory: raise `ulimit -l` to 8192" : "");
    destroy(set);
    return NULL;
}

static int take_over_events(struct ring_set *set)
{
    epoll_ctl(set->poller, EPOLL_CTL_DEL, PROTOCOL_TASK_SOCKET, NULL);
    for (uint32_t i = 0; i < set->count; i++)
        watch(set, &set->cpus[i], EPOLL_CTL_DEL);
    if (events_take_over(set->events) < 0)
        return -1;
    for (uint32_t i = 0; i < set->count; i++)
        watch(set, &set->cpus[i], EPOLL_CTL_ADD);
    return 0;
}

int ring_set_wait(struct ring_set *set, int timeout_ms)
{
    struct epoll_event ready[16];
    int count = epoll_wait(set->poller, ready, G_N_ELEMENTS(ready), timeout_ms);
    for (int i = 0; i < count; i++) {
        if (set->events->are_kept && ready[i].data.fd == PROTOCOL_TASK_SOCKET)
            return take_over_events(set) < 0 ? -1 : 1;
        /* A ring owner's hang-up says nothing about the task. */
        if (!set->events->are_kept && (ready[i].events & EPOLLHUP))
            return -1;
    }
    return MAX(count, 0);
}

/* The kernel may not wake the collector until a ring is half full. That is too late for a ring that
 * has filled as fast as this one since the last drain, unless the other half lasts for LATENESS_NS.
 */
static uint64_t max_delay_ns(const struct ring *ring, uint64_t elapsed_ns)
{
    uint64_t filling_ns = elapsed_ns * ring->size / (ring->head - ring->tail);
    if (filling_ns / 2 >= LATENESS_NS)
        return UINT64_MAX;
    return MAX(filling_ns / 4, filling_ns - MIN(filling_ns, LATENESS_NS));
}

/* The kernel writes a record, such as a mapping, before it takes the time of any record that
 * depends on it. So the time is taken before the heads are read, and later records stay behind. */
uint64_t ring_set_drain(struct ring_set *set, uint64_t limit_ns)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    now = MIN(now, limit_ns);
    uint64_t elapsed_ns = now - MIN(now, set->drained_ns);
    set->limit_ns = limit_ns;
    set->drained_ns = now;
    set->max_delay_ns = UINT64_MAX;
    uint32_t count = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        struct cpu_ring *cpu = &set->cpus[i];
        if (ring_refresh(&cpu->ring) && ring_next(&cpu->ring)) {
            cpu->was_used = true;
            set->ready[count++] = &cpu->ring;
            if (cpu->is_full_size)
                set->max_delay_ns = MIN(set->max_delay_ns, max_delay_ns(&cpu->ring, elapsed_ns));
        }
    }
    while (count) {
        uint32_t oldest = 0;
        for (uint32_t i = 1; i < count; i++) {
            if (set->ready[i]->record.time_ns < set->ready[oldest]->record.time_ns)
                oldest = i;
        }
        struct ring *ring = set->ready[oldest];
        if (ring->record.time_ns > now)
            break;
        set->handle(&ring->record, set->handler_data);
        ring_consume(ring);
        if (!ring_next(ring))
            set->ready[oldest] = set->ready[--count];
    }
    return now;
}

uint64_t ring_set_max_delay_ns(const struct ring_set *set)
{
    return set->max_delay_ns;
}

/* The kernel reports no loss for a CPU that had no ring, or whose ring was replaced. */
static void report_gap(const struct ring_set *set, const struct cpu_ring *cpu)
{
    struct record gap = {
        .kind = RECORD_LOST, .cpu = cpu->ring.cpu_index, .lost.kind = LOSS_ANYTHING};
    set->handle(&gap, set->handler_data);
}

static void note_use(struct ring_set *set, struct cpu_ring *cpu, uint64_t now)
{
    if (!cpu->ring.page) {
        uint64_t running_ns =
            events_read(set->events, set->events->clock, cpu->ring.cpu_index).running_ns;
        cpu->was_used = running_ns != cpu->running_ns;
        cpu->running_ns = running_ns;
        if (cpu->was_used)
            report_gap(set, cpu);
    }
    if (cpu->was_used)
        cpu->used_at_ns = now;
}

static bool free_full_ring(struct ring_set *set, uint64_t now)
{
    if (set->full_count < set->full_limit)
        return true;
    struct cpu_ring *idlest = NULL;
    for (struct cpu_ring *cpu = set->cpus; cpu < set->cpus + set->count; cpu++) {
        if (cpu->is_full_size && (!idlest || cpu->used_at_ns < idlest->used_at_ns))
            idlest = cpu;
    }
    if (!idlest || now - idlest->used_at_ns < IDLE_NS)
        return false;
    resize(set, idlest, set->spare_bytes);
    report_gap(set, idlest);
    return true;
}

/* The memory that the first rings found may since have gone to other tasks. When not even the least
 * useful size fits, the next ring must come from an idle CPU. */
static void enlarge(struct ring_set *set, struct cpu_ring *cpu)
{
    size_t least = MIN(set->full_bytes, set->events->layout.ring_bytes);
    for (size_t size = set->full_bytes; size >= least; size /= 2) {
        if (make_full(set, cpu, size) == 0)
            return;
    }
    set->full_limit = MAX(set->full_count, 1);
    resize(set, cpu, set->spare_bytes);
}

bool ring_set_follow_threads(struct ring_set *set)
{
    if (set->events->are_kept)
        return false; /* we could not connect them to a new ring */
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    bool was_any_used = false;
    for (struct cpu_ring *cpu = set->cpus; cpu < set->cpus + set->count; cpu++)
        note_use(set, cpu, now);
    for (struct cpu_ring *cpu = set->cpus; cpu < set->cpus + set->count; cpu++) {
        was_any_used |= cpu->was_used;
        if (cpu->was_used && !cpu->is_full_size && free_full_ring(set, now)) {
            ring_set_drain(set, set->limit_ns);
            enlarge(set, cpu);
            report_gap(set, cpu);
        }
        cpu->was_used = false;
    }
    return was_any_used && set->full_count < set->count;
}

enum record_loss ring_set_pending_loss(const struct ring_set *set, uint32_t cpu_index)
{
    const struct ring *ring = &set->cpus[cpu_index].ring;
    return MAX(ring->pending_loss, set->cpus[cpu_index].is_full_size ? LOSS_NONE : LOSS_SAMPLES);
}

bool ring_set_has_unread(const struct ring_set *set, uint32_t cpu_index)
{
    return ring_refresh(&set->cpus[cpu_index].ring);
}

size_t ring_set_bytes(const struct ring_set *set, uint32_t cpu_index)
{
    return set->cpus[cpu_index].is_full_size ? set->cpus[cpu_index].ring.size : 0;
}
