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

/* Successive indexes give fractions that cover 0 to 1 evenly, and do not fall into step with any
 * pattern of ranks or ticks. They come from the multiples of the golden ratio. */
static inline double evenly_spread_fraction(unsigned index)
{
    return fmod(index * 1.618033988749895, 1);
}

/* A comparison for sorting in descending order. */
static inline int larger_first(double first, double second)
{
    return (first < second) - (first > second);
}
