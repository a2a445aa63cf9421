#include "analyzer/query/loops/limit.h"

#include "binary/effects.h"

#include <math.h>

/* One core of a recent server processor. */
#define INSTRUCTIONS_PER_CYCLE 4.5
#define CYCLES_PER_S 3e9
#define MEMORY_BYTES_PER_CYCLE 8.0
#define LAST_CACHE_BYTES_PER_CYCLE 20.0

/* Estimates of cycles are rough, so one must exceed another by this factor to be the limit. */
#define CLEAR_LEAD 1.25

#define LEAST_SLOWDOWN_BY_MISSES 5.0
#define LEAST_HEADROOM_FOR_TILING 4.0
#define LEAST_CALLEE_SHARE 0.4
#define LEAST_BRANCH_SHARE 0.35
#define MOST_STREAMING_FLOPS_PER_BYTE 0.5

enum {
    FEWEST_SAMPLES = 15,
    FEWEST_SAMPLES_OF_PLAIN_LOOP = 5,
    SHORTEST_LIMITING_CHAIN = 3,
    MOST_SHORT_TRIPS = 8,
    MOST_SHORT_ENTRY_INSTRUCTIONS = 120,
    CONFLICTING_STRIDE_BYTES = 1024, /* multiples of it fall on few sets of a cache */
};

/* The least that each resource needs for one iteration. */
struct cycles {
    double issue, chain, divider, memory;
};

const char *loop_limit_name(enum loop_limit limit)
{
#define LIMIT_NAME(constant, name) name,
    static const char *const names[] = {LOOP_LIMITS(LIMIT_NAME)};
    return names[limit];
}

const char *loop_data_level(const struct loop_figures *figures, double bytes)
{
    if (bytes == 0 || figures->level_2_bytes == 0)
        return NULL;
    if (bytes <= figures->level_2_bytes)
        return bytes <= figures->level_1_bytes ? "L1" : "L2";
    return bytes <= figures->last_level_bytes ? "L3" : "memory";
}

static bool exceeds_own_caches(const struct loop_figures *figures, double bytes)
{
    return figures->level_2_bytes > 0 && bytes > 2 * figures->level_2_bytes;
}

static struct cycles estimate_cycles(const struct loop *loop, const struct loop_figures *figures)
{
    struct cycles cycles = {fmax(loop->instructions / INSTRUCTIONS_PER_CYCLE, 1),
                            figures->chain_cycles, figures->divider_cycles, 0};
    double streamed = figures->footprint_bytes - figures->indirect_footprint_bytes;
    if (exceeds_own_caches(figures, streamed))
        cycles.memory = figures->streamed_bytes / (streamed > figures->last_level_bytes
                                                       ? MEMORY_BYTES_PER_CYCLE
                                                       : LAST_CACHE_BYTES_PER_CYCLE);
    return cycles;
}

static double core_cycles(const struct cycles *cycles)
{
    return fmax(cycles->issue, fmax(cycles->chain, cycles->divider));
}

/* Whether indirect loads miss the core's caches. The footprint of a loop that follows pointers is
 * unknown, so its slow iterations are taken as the sign. */
static bool gathers_from_afar(const struct loop_figures *figures, const struct cycles *cycles)
{
    if (figures->indirect_footprint_bytes > 0)
        return exceeds_own_caches(figures, figures->indirect_footprint_bytes);
    return figures->indirect_accesses > 0 && figures->iterations_per_s > 0 &&
           CYCLES_PER_S / figures->iterations_per_s >=
               LEAST_SLOWDOWN_BY_MISSES * core_cycles(cycles);
}

static bool is_short(const struct loop *loop, const struct loop_figures *figures)
{
    double trips = figures->rough_trip_count;
    return trips > 0 && trips <= MOST_SHORT_TRIPS &&
           trips * loop->instructions <= MOST_SHORT_ENTRY_INSTRUCTIONS;
}

static bool suffers_from_stride(const struct loop_figures *figures, const struct cycles *cycles)
{
    if (figures->sparse_stride_bytes == 0 || figures->level_1_bytes == 0)
        return false;
    if (exceeds_own_caches(figures, figures->footprint_bytes))
        return 2 * cycles->memory >= cycles->issue && 2 * cycles->memory >= cycles->divider;
    return fmod(figures->sparse_stride_bytes, CONFLICTING_STRIDE_BYTES) == 0 &&
           figures->footprint_bytes > figures->level_1_bytes;
}

static enum loop_limit find_core_limit(const struct loop *loop, const struct loop_figures *figures,
                                       const struct cycles *cycles)
{
    if (figures->samples_after_branch >= LEAST_BRANCH_SHARE * figures->samples)
        return LIMIT_BRANCHES;
    if (cycles->chain >= SHORTEST_LIMITING_CHAIN &&
        cycles->chain >= CLEAR_LEAD * fmax(cycles->issue, cycles->divider))
        return LIMIT_DEPENDENCY;
    if (cycles->divider >= cycles->issue &&
        (figures->indirect_accesses == 0 ||
         2 * figures->samples_after_division >= figures->samples))
        return LIMIT_DIVISION;
    bool mostly_moves_data = figures->flops + figures->conditional_flops <=
                             MOST_STREAMING_FLOPS_PER_BYTE * figures->accessed_bytes;
    if (figures->indirect_accesses > 0 &&
        (2 * loop->packed_operations <= loop->float_operations || mostly_moves_data))
        return LIMIT_INDIRECT;
    bool is_plain = figures->data_branches == 0 && loop->calls == 0 &&
                    figures->sparse_stride_bytes == 0 && cycles->memory < cycles->issue;
    bool knows_data =
        figures->accessed_bytes == 0 || loop_data_level(figures, figures->footprint_bytes) != NULL;
    return is_plain && knows_data && figures->flops > 0 ? LIMIT_ARITHMETIC : LIMIT_UNKNOWN;
}

/* A loop needs more samples if several causes must be weighed against each other, or if the size of
 * its arrays must be estimated because its trip count is unknown. */
static bool has_enough_samples(const struct loop_figures *figures)
{
    bool is_plain =
        figures->data_branches == 0 &&
        (figures->indirect_accesses > 0 ? figures->divider_cycles == 0 : figures->trip_count > 0);
    return figures->samples >= (is_plain ? FEWEST_SAMPLES_OF_PLAIN_LOOP : FEWEST_SAMPLES);
}

enum loop_limit loop_limit_find(const struct loop *loop, const struct loop_figures *figures,
                                double callee_share)
{
    if (!loop_is_innermost(loop))
        return LIMIT_UNKNOWN;
    if (loop->calls > 0 && callee_share >= LEAST_CALLEE_SHARE)
        return LIMIT_CALLS;
    if (!has_enough_samples(figures))
        return LIMIT_UNKNOWN;
    struct cycles cycles = estimate_cycles(loop, figures);
    if (gathers_from_afar(figures, &cycles) &&
        (figures->indirect_footprint_bytes > figures->last_level_bytes ||
         3 * figures->samples_after_indirect >= figures->samples))
        return LIMIT_INDIRECT;
    if (suffers_from_stride(figures, &cycles))
        return LIMIT_STRIDE;
    if (is_short(loop, figures) && cycles.divider == 0)
        return LIMIT_SHORT_TRIPS;
    if (cycles.memory >= core_cycles(&cycles) &&
        figures->samples_after_branch < LEAST_BRANCH_SHARE * figures->samples &&
        figures->flops <= MOST_STREAMING_FLOPS_PER_BYTE * figures->streamed_bytes)
        return LIMIT_BANDWIDTH;
    return find_core_limit(loop, figures, &cycles);
}

static struct speedup_range between(double low, double high)
{
    return (struct speedup_range){.low = low, .high = high};
}

/* A remedy in the core stops paying once the loop waits for memory, which may be twice as fast or
 * as slow as estimated. */
static struct speedup_range allow_for_memory(const struct cycles *cycles, double low, double high)
{
    if (cycles->memory == 0)
        return between(low, high);
    double headroom = core_cycles(cycles) / cycles->memory;
    return between(CLAMP(headroom / 2, 1, low), CLAMP(headroom * 2, 1, high));
}

/* Whether another large array is walked the right way, so that only tiling could help, while the
 * core's cache already keeps each line until the loop around comes back to it. */
static bool is_as_good_as_tiled(const struct loop_figures *figures)
{
    return exceeds_own_caches(figures, figures->dense_span_bytes) && figures->trip_count > 0 &&
           figures->trip_count * figures->streamed_bytes <= figures->level_2_bytes &&
           fmod(figures->sparse_stride_bytes, CONFLICTING_STRIDE_BYTES) != 0;
}

/* Only a measured rate proves that the loop is slower than memory would allow. */
static struct speedup_range speedup_from_stride(const struct loop_figures *figures)
{
    double dense_cycles = fmax(figures->accessed_bytes / MEMORY_BYTES_PER_CYCLE, 1);
    double headroom =
        figures->iterations_per_s > 0 ? CYCLES_PER_S / figures->iterations_per_s / dense_cycles : 0;
    if (is_as_good_as_tiled(figures) && headroom < LEAST_HEADROOM_FOR_TILING)
        return between(1, 1);
    bool is_in_memory = figures->footprint_bytes > figures->last_level_bytes;
    return between(CLAMP(headroom / 2, 1, is_in_memory ? 2 : 1.2), 60);
}

static struct speedup_range speedup_from_indirect(const struct loop_figures *figures,
                                                  const struct cycles *cycles)
{
    double bytes = figures->indirect_footprint_bytes;
    if (!gathers_from_afar(figures, cycles))
        return (struct speedup_range){1, 3, .is_in_core_caches = loop_data_level(figures, bytes)};
    /* A chain through the loads lets only one miss be under way at a time. */
    return between(1, cycles->chain >= LATENCY_LOAD ? 100 : 15);
}

struct speedup_range loop_limit_speedup(enum loop_limit limit, const struct loop *loop,
                                        const struct loop_figures *figures)
{
    struct cycles cycles = estimate_cycles(loop, figures);
    switch (limit) {
    case LIMIT_STRIDE:
        return speedup_from_stride(figures);
    case LIMIT_INDIRECT:
        return speedup_from_indirect(figures, &cycles);
    case LIMIT_BANDWIDTH:
        /* Half the data may also fit a nearer cache. */
        return between(1, 3);
    case LIMIT_BRANCHES:
        return allow_for_memory(&cycles, 1, 10);
    case LIMIT_DEPENDENCY:
        return figures->is_reduction ? allow_for_memory(&cycles, 1.5, 8)
                                     : allow_for_memory(&cycles, 1, cycles.chain / cycles.issue);
    case LIMIT_DIVISION:
        return allow_for_memory(&cycles, 1.3, 12);
    case LIMIT_SHORT_TRIPS:
        return allow_for_memory(&cycles, 1, 5);
    case LIMIT_CALLS:
        /* Once its callees are inlined, the loop may also be vectorised. */
        return between(1, 8);
    default:
        return between(1, 4);
    }
}
