/* discard samples|records HZ COMMAND...: samples COMMAND's registers and stack as a profiler must,
 * and throws the samples away. No profiler of that kind can cost less. With "samples" it watches
 * one CPU, to which both programs must be bound.
 *
 * With "records" it asks the kernel for exactly what a collector does: also a record of each
 * context switch, thread and mapping, and on every CPU to which a thread may move. */
#include "collector/node/affinity.h"
#include "common/clock.h"
#include "launch/event_plan.h"

#include <err.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RING_BYTES = 4 << 20
};

static struct perf_event_attr clock_attributes(double rate_hz, bool has_records)
{
    const struct event_plan plan = {
        .events = {{.code = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK}}},
        .clock_count = 1,
        .period_ns = (uint64_t)(NS_PER_S / rate_hz),
        .stack_window = PLAN_MAX_WINDOW,
        .starts_at_exec = true,
    };
    struct perf_event_attr attributes = event_plan_attributes(&plan, 0, false);
    if (has_records)
        return attributes;
    attributes.context_switch = attributes.task = attributes.comm = attributes.comm_exec = 0;
    attributes.mmap = attributes.mmap2 = 0;
    return attributes;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: discard samples|records HZ COMMAND...");
    bool has_records = strcmp(argv[1], "records") == 0;
    struct perf_event_attr attributes = clock_attributes(strtod(argv[2], NULL), has_records);
    g_autoptr(GArray) usable = affinity_limit();
    int own_cpu = sched_getcpu();
    int event = event_open(&attributes, 0, own_cpu);
    struct perf_event_mmap_page *ring = mmap(NULL, RING_BYTES + (size_t)getpagesize(),
                                             PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (ring == MAP_FAILED)
        err(1, "cannot sample");
    for (guint i = 0; has_records && i < usable->len; i++) {
        int cpu = g_array_index(usable, uint16_t, i);
        if (cpu != own_cpu && event_open(&attributes, 0, cpu) < 0)
            err(1, "cannot sample CPU %d", cpu);
    }

    pid_t child = fork();
    if (child == 0) {
        execvp(argv[3], argv + 3);
        err(1, "cannot run %s", argv[3]);
    }
    while (waitpid(child, NULL, WNOHANG) == 0) {
        poll(&(struct pollfd){.fd = event, .events = POLLIN}, 1, 200);
        __atomic_store_n(&ring->data_tail, __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
    }
    return 0;
}
