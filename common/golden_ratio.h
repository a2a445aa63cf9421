/* Multiples of the golden ratio, which spread out more evenly than random numbers do. */
#pragma once

#include <math.h>
#include <stdint.h>

/* For a multiplicative hash, whose high bits are the good ones. */
#define GOLDEN_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* Successive indexes give fractions that cover 0 to 1 evenly, and do not fall into step with any
 * pattern of ranks or ticks. Index 0 gives `start`. */
static inline double evenly_spread_fraction(double start, uint64_t index)
{
    double sum = start + (double)index * 0.6180339887498949;
    return sum - floor(sum);
}
