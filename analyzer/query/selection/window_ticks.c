#include "analyzer/query/selection/window_ticks.h"

#include "h5schema/large_array.h"

#include <string.h>

enum {
    MOST_KEPT = 64 * 1024 * 1024
};

struct kept_ticks {
    const uint32_t *contexts; /* NULL unless the thread's are kept */
    uint32_t count;
};

struct window_ticks {
    struct time_window span;
    struct kept_ticks *by_thread;
    GArray *contexts; /* its length is all of the room */
    uint64_t used;    /* changed atomically; it may exceed the room */
};

struct window_ticks *window_ticks_create(const struct experiment *experiment,
                                         const struct time_window *span)
{
    uint64_t room = 1;
    for (guint i = 0; i < experiment->threads->len && room < MOST_KEPT; i++)
        room += ROW(experiment->threads, thread, i)->tick_rows;
    room = MIN(room, MOST_KEPT);
    struct window_ticks *window = g_new(struct window_ticks, 1);
    *window = (struct window_ticks){
        .span = *span,
        .by_thread = g_new0(struct kept_ticks, experiment->threads->len),
        .contexts = g_array_set_size(large_array_new(sizeof(uint32_t), room, false), room),
    };
    return window;
}

void window_ticks_destroy(struct window_ticks *window)
{
    g_free(window->by_thread);
    g_array_unref(window->contexts);
    g_free(window);
}

const uint32_t *window_ticks_of(const struct window_ticks *window,
                                const struct experiment *experiment, uint32_t thread, GArray *room,
                                uint32_t *count, struct error *error)
{
    *count = window->by_thread[thread].count;
    if (window->by_thread[thread].contexts)
        return window->by_thread[thread].contexts;
    const struct thread *row = ROW(experiment->threads, thread, thread);
    const struct tick *ticks = experiment_ticks(experiment, row, error);
    if (!ticks)
        return NULL;
    uint32_t *contexts = (uint32_t *)g_array_set_size(room, row->tick_rows + 1)->data, found = 0;
    for (const struct tick *end = ticks + row->tick_rows; ticks < end; ticks++)
        if (time_window_has_tick(&window->span, ticks->time_ms))
            contexts[found++] = ticks->context;
    *count = found;
    return (uint32_t *)g_array_set_size(room, found)->data;
}

void window_ticks_keep(struct window_ticks *window, uint32_t thread, const GArray *room)
{
    uint64_t first = __atomic_fetch_add(&window->used, room->len, __ATOMIC_RELAXED);
    if (first + room->len > window->contexts->len)
        return;
    uint32_t *kept = &g_array_index(window->contexts, uint32_t, first);
    memcpy(kept, room->data, room->len * sizeof *kept);
    window->by_thread[thread] = (struct kept_ticks){kept, room->len};
}
