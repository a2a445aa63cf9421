#include "analyzer/query/selection/time_window.h"

#include "analyzer/query/figures.h"

#include <math.h>

/* The first time of a tick that is not before the moment. */
static uint64_t first_ms_from(double moment_s)
{
    uint64_t time_ms = (uint64_t)CLAMP(moment_s * MS_PER_SECOND - 1, 0, UINT32_MAX);
    while (time_ms <= UINT32_MAX && (double)time_ms / MS_PER_SECOND < moment_s)
        time_ms++;
    return time_ms;
}

struct time_window time_window_of(const struct run *run, const struct filter *filter)
{
    double from_s = filter->has_window ? filter->from_s : 0;
    double to_s = filter->has_window ? MAX(filter->to_s, from_s) : INFINITY;
    double wall_s = seconds((double)run->wall_ns);
    return (struct time_window){MIN(from_s, wall_s), MIN(to_s, wall_s), first_ms_from(from_s),
                                first_ms_from(to_s)};
}
