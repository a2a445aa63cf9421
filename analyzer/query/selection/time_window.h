/* The part of the run that a filter chooses. Without a choice it is the whole run. */
#pragma once

#include "analyzer/query/selection/filter.h"
#include "h5schema/experiment.h"

struct time_window {
    double from_s, to_s;     /* since the run's start, and no later than its end */
    uint64_t from_ms, to_ms; /* private */
};

struct time_window time_window_of(const struct run *run, const struct filter *filter);

/* A tick on the border of two windows belongs to the later one. */
static inline bool time_window_has_tick(const struct time_window *window, uint32_t time_ms)
{
    return time_ms - window->from_ms < window->to_ms - window->from_ms;
}
