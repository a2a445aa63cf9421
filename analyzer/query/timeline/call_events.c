#include "analyzer/query/timeline/call_events.h"

#define MICROSECONDS_PER_MS 1e3
#define NS_PER_MICROSECOND 1e3

struct replay {
    const struct grouping *frames;
    GArray *open, *next; /* the frames of the current and the next chain, outermost first */
    call_event_handler *handle;
    void *data;
};

/* Changes the current chain to that of `context`: leaves the frames that it lacks, and enters its
 * new ones. NO_ROW leaves all frames. */
static void move_to(struct replay *replay, uint32_t context, double moment_us)
{
    GArray *open = replay->open, *next = g_array_set_size(replay->next, 0);
    for (; context != NO_ROW;
         context = ROW(replay->frames->selection->experiment->contexts, context, context)->parent) {
        unsigned count;
        const uint32_t *frames = grouping_at(replay->frames, context, &count);
        g_array_prepend_vals(next, frames, count);
    }
    unsigned shared = 0;
    while (shared < MIN(open->len, next->len) &&
           g_array_index(open, uint32_t, shared) == g_array_index(next, uint32_t, shared))
        shared++;
    for (unsigned i = open->len; i-- > shared;)
        replay->handle(&(struct call_event){moment_us, g_array_index(open, uint32_t, i), false},
                       replay->data);
    for (unsigned i = shared; i < next->len; i++)
        replay->handle(&(struct call_event){moment_us, g_array_index(next, uint32_t, i), true},
                       replay->data);
    replay->open = next;
    replay->next = open;
}

/* Each tick stands for the CPU time just before it. If the previous tick's time ended well before
 * that, the thread was off its CPU in between, and is in no frame. */
static void replay_ticks(struct replay *replay, const struct thread *thread,
                         const struct tick *ticks)
{
    const struct time_window *window = &replay->frames->selection->window;
    double tick_us = MAX(thread_tick_ns(thread) / NS_PER_MICROSECOND, 1);
    double end_us = 0;
    for (const struct tick *tick = ticks; tick < ticks + thread->tick_rows; tick++) {
        double moment_us = tick->time_ms * MICROSECONDS_PER_MS;
        if (!time_window_has_tick(window, tick->time_ms))
            continue;
        double start_us = moment_us - tick_us;
        if (start_us > end_us + tick_us / 2 + MICROSECONDS_PER_MS)
            move_to(replay, NO_ROW, end_us);
        else
            start_us = end_us;
        move_to(replay, tick->context, start_us);
        end_us = MAX(moment_us, start_us + tick_us);
    }
    move_to(replay, NO_ROW, end_us);
}

int call_events_replay(const struct grouping *frames, const struct thread *thread,
                       call_event_handler *handle, void *data, struct error *error)
{
    const struct tick *ticks = experiment_ticks(frames->selection->experiment, thread, error);
    if (!ticks)
        return -1;
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) next = g_array_new(false, false, sizeof(uint32_t));
    replay_ticks(&(struct replay){frames, open, next, handle, data}, thread, ticks);
    return 0;
}

double call_events_count_ticks(const struct selection *selection)
{
    double ticks = 0;
    for (unsigned i = 0; i < selection->threads->len; i++) {
        const struct selected_thread *selected = ROW(selection->threads, selected_thread, i);
        ticks += selection->filter.has_window
                     ? selected->samples
                     : ROW(selection->experiment->threads, thread, selected->thread)->tick_rows;
    }
    return ticks;
}
