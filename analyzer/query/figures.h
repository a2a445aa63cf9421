/* The units in which queries give their figures, and the arithmetic that they share. */
#pragma once

#include <math.h>

#define NS_PER_SECOND 1e9
#define NS_PER_MILLISECOND 1e6
#define MS_PER_SECOND 1e3

static inline double seconds(double nanoseconds)
{
    return nanoseconds / NS_PER_SECOND;
}

/* Returns 0 when `whole` is 0. */
static inline double percent(double part, double whole)
{
    return whole == 0 ? 0 : 100 * part / whole;
}

/* A comparison for sorting in descending order. */
static inline int larger_first(double first, double second)
{
    return (first < second) - (first > second);
}
