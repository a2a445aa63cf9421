/* Each thread's ticks within a time window. Finding them means reading all ticks, so they are kept
 * for later passes as far as there is room. */
#pragma once

#include "analyzer/query/selection/scope.h"

struct window_ticks *window_ticks_create(const struct experiment *experiment);
void window_ticks_destroy(struct window_ticks *window);

/* The ticks of one of the experiment's threads that lie in the selection's window, which are all of
 * them if it has none. Valid until ticks are read again. The parts of a scope may call it at the
 * same time, each for its own threads. */
const struct tick *selection_ticks(const struct selection *selection, uint32_t thread,
                                   uint32_t *count, struct error *error);
