#include "collector/time/balanced_samples.h"

#include "common/golden_ratio.h"

#include <math.h>
#include <string.h>

/* Lets a node be picked when every one has had too much already. */
#define LEAST_WEIGHT 0.001

/* A node that has earned fewer samples says too little of the ordinary clock. */
#define FEWEST_TO_JUDGE 20

enum {
    MAX_CANDIDATES = 16,

    /* Counted from the frame at which a period's chains part. */
    BALANCED_DEPTH = 32,

    /* Nodes of the call tree that share a slot exchange a sample or so. */
    NODE_SLOTS = 1 << 14,
};

struct candidate {
    uint64_t time_ns;
    uint64_t period_ns; /* 0 for the ordinary clock, which may be in step with the program */
    size_t count;       /* 0 if it cannot be used */
    struct unwind_frame *frames;
    uint64_t path; /* a hash of its outermost frames, as far as they have been followed */
    bool is_ruled_out;
};

struct node {
    uint64_t fine_ns;  /* the periods of its fine samples */
    uint32_t picked;   /* the samples that it has got */
    uint32_t ordinary; /* and those that the ordinary clock alone would have given it */
};

struct balanced_samples {
    GRand *random;
    unsigned count;
    struct candidate candidates[MAX_CANDIDATES];
    struct node root, nodes[NODE_SLOTS];
};

struct balanced_samples *balanced_samples_create(GRand *random)
{
    struct balanced_samples *samples = g_new0(struct balanced_samples, 1);
    samples->random = random;
    return samples;
}

static void drop_candidates(struct balanced_samples *samples)
{
    while (samples->count > 0)
        g_free(samples->candidates[--samples->count].frames);
}

void balanced_samples_destroy(struct balanced_samples *samples)
{
    drop_candidates(samples);
    g_free(samples);
}

void balanced_samples_offer(struct balanced_samples *samples, const struct call_chain *chain,
                            uint64_t time_ns, uint64_t period_ns)
{
    /* So many come only if the ordinary clock's samples have been lost. */
    if (samples->count == MAX_CANDIDATES)
        drop_candidates(samples);
    struct candidate *added = &samples->candidates[samples->count++];
    *added = (struct candidate){.time_ns = time_ns, .period_ns = period_ns};
    if (!chain)
        return;
    added->count = chain->count;
    added->frames = g_memdup2(chain->frames, chain->count * sizeof *chain->frames);
}

static struct node *node_of(struct balanced_samples *samples, const struct candidate *candidate)
{
    return &samples->nodes[(candidate->path >> 32) % NODE_SLOTS];
}

static void credit(struct node *node, const struct candidate *candidate)
{
    node->fine_ns += candidate->period_ns;
    node->ordinary += candidate->period_ns == 0;
}

static double earned_samples(const struct balanced_samples *samples, const struct node *node)
{
    return (double)node->fine_ns / (double)samples->root.fine_ns * samples->root.ordinary;
}

/* Moves each candidate that has a frame at that depth on to it, and credits its node. */
static void descend(struct balanced_samples *samples, size_t depth)
{
    for (unsigned i = 0; i < samples->count; i++) {
        struct candidate *candidate = &samples->candidates[i];
        if (depth >= candidate->count)
            continue;
        struct unwind_frame frame = candidate->frames[candidate->count - 1 - depth];
        uint64_t step = frame.address ^ (uint64_t)frame.module << 48;
        candidate->path =
            ((candidate->path ^ candidate->path >> 29 ^ step) + 1) * GOLDEN_MULTIPLIER;
        credit(node_of(samples, candidate), candidate);
    }
}

static unsigned count_on_path(const struct balanced_samples *samples, uint64_t path)
{
    unsigned count = 0;
    for (unsigned i = 0; i < samples->count; i++)
        count += samples->candidates[i].path == path;
    return count;
}

/* Draws a node in proportion to what it is owed, and rules out the candidates at the others. */
static const struct candidate *draw_node(struct balanced_samples *samples)
{
    struct candidate *first = samples->candidates, *end = first + samples->count, *drawn = first;
    double total = 0;
    for (struct candidate *at = first; at < end; at++) {
        if (at->is_ruled_out)
            continue;
        const struct node *node = node_of(samples, at);
        double owed = MAX(earned_samples(samples, node) - node->picked, LEAST_WEIGHT);
        double weight = owed / count_on_path(samples, at->path);
        total += weight;
        if (g_rand_double(samples->random) * total <= weight)
            drawn = at;
    }
    for (struct candidate *at = first; at < end; at++)
        at->is_ruled_out = at->path != drawn->path;
    return drawn;
}

static const struct candidate *draw_candidate(struct balanced_samples *samples)
{
    size_t deepest = 0;
    for (unsigned i = 0; i < samples->count; i++) {
        credit(&samples->root, &samples->candidates[i]);
        deepest = MAX(deepest, samples->candidates[i].count);
    }
    const struct candidate *drawn = NULL;
    for (size_t depth = 0, parted = 0; depth < deepest && parted < BALANCED_DEPTH; depth++) {
        descend(samples, depth);
        drawn = draw_node(samples);
        node_of(samples, drawn)->picked += depth < drawn->count;
        parted += count_on_path(samples, drawn->path) < samples->count;
    }
    return drawn;
}

bool balanced_samples_pick(struct balanced_samples *samples, struct call_chain *chain,
                           uint64_t *time_ns)
{
    if (samples->count == 0)
        return false;
    balanced_samples_offer(samples, chain, *time_ns, 0);
    bool are_usable = true;
    for (unsigned i = 0; i < samples->count; i++)
        are_usable &= samples->candidates[i].count > 0;
    const struct candidate *ordinary = &samples->candidates[samples->count - 1];
    const struct candidate *drawn = are_usable ? draw_candidate(samples) : ordinary;
    if (drawn != ordinary) {
        *time_ns = drawn->time_ns;
        chain->count = drawn->count;
        memcpy(chain->frames, drawn->frames, drawn->count * sizeof *drawn->frames);
    }
    drop_candidates(samples);
    return drawn != ordinary;
}

double balanced_samples_ordinary_error(const struct balanced_samples *samples)
{
    double worst = 0;
    for (const struct node *node = samples->nodes; node < samples->nodes + NODE_SLOTS; node++) {
        double earned = node->fine_ns ? earned_samples(samples, node) : 0;
        if (earned >= FEWEST_TO_JUDGE)
            worst = MAX(worst, fabs(node->ordinary - earned) / sqrt(earned));
    }
    return worst;
}
