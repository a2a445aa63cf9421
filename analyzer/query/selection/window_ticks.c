#include "analyzer/query/selection/window_ticks.h"

#include "h5schema/large_array.h"

#include <string.h>

enum {
    MOST_KEPT = 40 * 1024 * 1024
};

struct kept_ticks {
    const struct tick *ticks; /* NULL unless the thread's are kept */
    uint32_t count;
};

struct window_ticks {
    struct kept_ticks *by_thread;
    GArray *ticks; /* its length is all of the room */
    uint64_t used; /* changed atomically; it may exceed the room */
};

struct window_ticks *window_ticks_create(const struct experiment *experiment)
{
    uint64_t room = MIN(experiment_all_rows(experiment, EXPERIMENT_TICKS) + 1, MOST_KEPT);
    struct window_ticks *window = g_new(struct window_ticks, 1);
    *window = (struct window_ticks){
        .by_thread = g_new0(struct kept_ticks, experiment->threads->len),
        .ticks = g_array_set_size(large_array_new(sizeof(struct tick), room, false), room),
    };
    return window;
}

void window_ticks_destroy(struct window_ticks *window)
{
    g_free(window->by_thread);
    g_array_unref(window->ticks);
    g_free(window);
}

static void keep(struct window_ticks *window, uint32_t thread, const struct tick *ticks,
                 uint32_t count)
{
    uint64_t first = __atomic_fetch_add(&window->used, count, __ATOMIC_RELAXED);
    if (first + count > window->ticks->len)
        return;
    struct tick *kept = memcpy(ROW(window->ticks, tick, first), ticks, count * sizeof *ticks);
    window->by_thread[thread] = (struct kept_ticks){kept, count};
}

const struct tick *selection_ticks(const struct selection *selection, uint32_t thread,
                                   uint32_t *count, struct error *error)
{
    struct window_ticks *window = selection->window_ticks;
    if (window && window->by_thread[thread].ticks) {
        *count = window->by_thread[thread].count;
        return window->by_thread[thread].ticks;
    }
    const struct thread *row = ROW(selection->experiment->threads, thread, thread);
    const struct tick *ticks = experiment_ticks(selection->experiment, row, error);
    *count = row->tick_rows;
    if (!ticks || !window)
        return ticks;
    const struct time_window span = selection->window;
    struct tick *first = ROW(g_array_set_size(selection->ticks, row->tick_rows + 1), tick, 0);
    struct tick *out = first;
    for (const struct tick *end = ticks + row->tick_rows; ticks < end; ticks++)
        if (time_window_has_tick(&span, ticks->time_ms))
            *out++ = *ticks;
    *count = (uint32_t)(out - first);
    keep(window, thread, first, *count);
    return first;
}
