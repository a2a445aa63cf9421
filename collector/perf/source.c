#include "collector/perf/source.h"

#include "collector/perf/ring_set.h"

struct source {
    struct events events;
    struct ring_set *rings;
    struct source_facts facts;
};

struct source *source_open(const struct launch_request *request, struct spool_task *spool,
                           record_handler *handle, void *data, struct error *error)
{
    struct source *source = g_new0(struct source, 1);
    struct events *events = &source->events;
    if (events_acquire(events, request, spool, error) == 0)
        source->rings = ring_set_create(events, handle, data, error);
    if (!source->rings) {
        events_close(events);
        g_free(source);
        return NULL;
    }
    source->facts = (struct source_facts){
        .period_ns = events->plan.period_ns,
        .samples_kernel = request->is_privileged,
        .starts_at_exec = events->plan.starts_at_exec,
        .cpus = events->plan.cpus,
        .cpu_count = events->plan.cpu_count,
        .stack_window = events->plan.stack_window,
        .buffer_bytes = (size_t)events->layout.full_rings * events->layout.hoped_ring_bytes,
    };
    return source;
}

const struct source_facts *source_facts(const struct source *source)
{
    return &source->facts;
}

void source_enable(struct source *source, bool is_enabled)
{
    events_enable(&source->events, is_enabled);
}

struct attachment source_attach(struct source *source, pid_t root, GHashTable *sampled)
{
    /* Until the keeper has handed the first events over, no others may come before them. */
    if (source->events.are_kept)
        return (struct attachment){.threads =
                                       g_array_new(FALSE, FALSE, sizeof(struct attached_thread))};
    return attach_process_tree(&source->events, root, sampled);
}

enum source_state source_wait(struct source *source, int timeout_ms)
{
    int filled = ring_set_wait(source->rings, timeout_ms);
    return filled < 0 ? SOURCE_ENDED : filled > 0 ? SOURCE_FILLED : SOURCE_QUIET;
}

uint64_t source_drain(struct source *source, uint64_t limit_ns)
{
    return ring_set_drain(source->rings, limit_ns);
}

uint64_t source_max_delay_ns(const struct source *source)
{
    return ring_set_max_delay_ns(source->rings);
}

bool source_follow_threads(struct source *source)
{
    return ring_set_follow_threads(source->rings);
}

enum record_loss source_pending_loss(const struct source *source, uint32_t cpu)
{
    return ring_set_pending_loss(source->rings, cpu);
}

bool source_has_stopped(const struct source *source, uint32_t cpu)
{
    /* Each read brings the time of a running event up to date. */
    const struct events *events = &source->events;
    uint64_t before_ns = events_read(events, events->clock, cpu).running_ns;
    return !events->are_kept && events_read(events, events->clock, cpu).running_ns == before_ns &&
           !ring_set_has_unread(source->rings, cpu);
}

size_t source_ring_bytes(const struct source *source, uint32_t cpu)
{
    return ring_set_bytes(source->rings, cpu);
}

int source_ring_descriptor(const struct source *source, uint32_t cpu)
{
    return events_ring_descriptor(&source->events, cpu);
}

uint64_t source_running_ns(const struct source *source)
{
    /* Every CPU's event has this figure, but one that has lost its counter cannot be read. */
    const struct events *events = &source->events;
    uint64_t enabled_ns = 0;
    for (uint32_t cpu = 0; cpu < events->plan.cpu_count && enabled_ns == 0; cpu++)
        enabled_ns = events_read(events, events->clock, cpu).enabled_ns;
    return enabled_ns;
}

double source_counter_share(const struct source *source, uint32_t counter)
{
    const struct events *events = &source->events;
    uint64_t total_ns = source_running_ns(source);
    uint64_t counting_ns = events_running_ns(events, events->plan.clock_count + counter);
    return total_ns ? (double)counting_ns / (double)total_ns : 1;
}
