/* The contexts of each thread's ticks within a time window. Finding them means reading all of its
 * ticks, so they are kept for later passes as far as there is room. */
#pragma once

#include "analyzer/query/selection/time_window.h"

struct window_ticks;

struct window_ticks *window_ticks_create(const struct experiment *experiment,
                                         const struct time_window *span);
void window_ticks_destroy(struct window_ticks *window);

/* Returns those that are kept, or else replaces the content of `room`, an array of uint32_t. */
const uint32_t *window_ticks_of(const struct window_ticks *window,
                                const struct experiment *experiment, uint32_t thread, GArray *room,
                                uint32_t *count, struct error *error);

/* Takes what window_ticks_of has put into `room`. Several callers may keep different threads at
 * once. */
void window_ticks_keep(struct window_ticks *window, uint32_t thread, const GArray *room);
