#include "collector/profile/backlog.h"

#include "common/clock.h"

#include <glib.h>
#include <string.h>

struct waiting_step {
    GList link; /* its data points back here */
    struct backlog_step step;
    uint64_t added_ns;
    size_t footprint;
    uint64_t copies[];
};

struct backlog {
    GQueue steps;
    size_t bytes, max_bytes;
    uint64_t max_wait_ns;
};

struct backlog *backlog_create(size_t max_bytes, uint64_t max_wait_ns)
{
    struct backlog *backlog = g_new(struct backlog, 1);
    *backlog = (struct backlog){.max_bytes = max_bytes, .max_wait_ns = max_wait_ns};
    return backlog;
}

static void drop_oldest(struct backlog *backlog)
{
    struct waiting_step *oldest = g_queue_pop_head_link(&backlog->steps)->data;
    backlog->bytes -= oldest->footprint;
    g_free(oldest);
}

void backlog_destroy(struct backlog *backlog)
{
    while (!backlog_is_empty(backlog))
        drop_oldest(backlog);
    g_free(backlog);
}

static struct waiting_step *copy_step(struct backlog_step step)
{
    size_t argument_words = (step.arguments_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    size_t footprint = sizeof(struct waiting_step) + argument_words * sizeof(uint64_t) + step.size;
    struct waiting_step *waiting = g_malloc(footprint);
    *waiting = (struct waiting_step){.link.data = waiting,
                                     .step = step,
                                     .added_ns = clock_ns(CLOCK_MONOTONIC),
                                     .footprint = footprint};
    waiting->step.arguments = memcpy(waiting->copies, step.arguments, step.arguments_size);
    if (step.size)
        waiting->step.bytes = memcpy(waiting->copies + argument_words, step.bytes, step.size);
    return waiting;
}

void backlog_add(struct backlog *backlog, struct backlog_step step)
{
    if (backlog_is_empty(backlog) && step.run(&step, false))
        return;
    struct waiting_step *waiting = copy_step(step);
    g_queue_push_tail_link(&backlog->steps, &waiting->link);
    backlog->bytes += waiting->footprint;
    if (backlog->bytes > backlog->max_bytes)
        backlog_run(backlog);
}

static void run_steps(struct backlog *backlog, uint64_t max_wait_ns)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    for (struct waiting_step *oldest; (oldest = g_queue_peek_head(&backlog->steps));) {
        bool is_overdue = backlog->bytes > backlog->max_bytes ||
                          now_ns - MIN(oldest->added_ns, now_ns) >= max_wait_ns;
        if (!oldest->step.run(&oldest->step, is_overdue))
            return;
        drop_oldest(backlog);
    }
}

void backlog_run(struct backlog *backlog)
{
    run_steps(backlog, backlog->max_wait_ns);
}

void backlog_finish(struct backlog *backlog)
{
    run_steps(backlog, 0);
}

bool backlog_is_empty(const struct backlog *backlog)
{
    return backlog->steps.length == 0;
}

uint64_t backlog_wait_ns(const struct backlog *backlog)
{
    const struct waiting_step *oldest = backlog->steps.head ? backlog->steps.head->data : NULL;
    return oldest ? clock_ns(CLOCK_MONOTONIC) - oldest->added_ns : 0;
}
