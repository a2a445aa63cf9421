#include "collector/unwind/late_chains.h"

enum {
    MAX_WAITING_BYTES = 4 << 20
};

struct waiting_chain {
    struct late_sample sample;
    size_t edge_count, count;
    struct observed_edge *edges;
    struct unwind_frame frames[];
};

static size_t waiting_bytes;

static size_t bytes_for(size_t edge_count, size_t count)
{
    return edge_count * sizeof(struct observed_edge) + count * sizeof(struct unwind_frame);
}

static void release(void *data)
{
    struct waiting_chain *waiting = data;
    waiting_bytes -= bytes_for(waiting->edge_count, waiting->count);
    g_free(waiting->edges);
    g_free(waiting);
}

void late_chains_deinit(struct late_chains *late)
{
    g_queue_clear_full(&late->waiting, release);
}

struct unwind_frame *late_chains_add(struct late_chains *late, struct late_sample sample,
                                     const GArray *undecided, size_t count)
{
    if (waiting_bytes > MAX_WAITING_BYTES)
        return NULL;
    waiting_bytes += bytes_for(undecided->len, count);
    struct waiting_chain *waiting = g_malloc(sizeof *waiting + bytes_for(0, count));
    *waiting = (struct waiting_chain){sample, undecided->len, count,
                                      g_memdup2(undecided->data, bytes_for(undecided->len, 0))};
    g_queue_push_tail(&late->waiting, waiting);
    return waiting->frames;
}

static enum edge_verdict review(const struct waiting_chain *waiting, struct call_edges *edges,
                                uint64_t now_ns)
{
    enum edge_verdict verdict = EDGE_TRUSTED;
    for (size_t i = 0; i < waiting->edge_count && verdict == EDGE_TRUSTED; i++)
        verdict = call_edges_review(edges, &waiting->edges[i], now_ns - waiting->sample.time_ns);
    return verdict;
}

bool late_chains_take(struct late_chains *late, struct call_edges *edges, uint64_t now_ns,
                      struct late_sample *sample, struct call_chain *chain)
{
    enum edge_verdict verdict = EDGE_REJECTED;
    while (verdict == EDGE_REJECTED && late->waiting.length > 0) {
        const struct waiting_chain *waiting = g_queue_peek_head(&late->waiting);
        verdict = review(waiting, edges, now_ns);
        if (verdict == EDGE_TRUSTED) {
            *sample = waiting->sample;
            chain->quality = CHAIN_INFERRED;
            chain->count = waiting->count;
            memcpy(chain->frames, waiting->frames, bytes_for(0, waiting->count));
        }
        if (verdict != EDGE_UNDECIDED)
            release(g_queue_pop_head(&late->waiting));
    }
    return verdict == EDGE_TRUSTED;
}
