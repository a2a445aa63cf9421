#include "collector/unwind/call_edges.h"

enum {
    MAX_EDGES = 4096,

    /* A second caller is seen only by chance. One that makes a tenth of the calls is missed in this
     * many sightings once in 800 times. Each change of caller doubles the number. */
    TRUSTED_SIGHTINGS = 64,
    CHECKED_SIGHTINGS = 4 * TRUSTED_SIGHTINGS,

    /* An edge with more changes than this belongs to a function that has several callers. */
    MAX_CHANGES = 4,

    /* An edge that has had this many long stays, each watched to its end, is a steady one. */
    STEADY_STAYS = 3,
};

/* An edge is assumed to hold for this long after its last sighting, or for an eighth of its age if
 * that is longer. */
#define LEAST_LIFE_NS (50 * NS_PER_MS)

/* An edge with few sightings is trusted after this long, provided that no other caller was seen. */
#define MAX_UNDECIDED_NS (500 * NS_PER_MS)

/* Several regular wake-ups fall into a stay of the first length. A stay of the second loses about
 * 1% of its samples if its end is noticed late. */
#define LONG_STAY_NS (100 * NS_PER_MS)
#define LASTING_STAY_NS (2 * NS_PER_S)

struct call_edges {
    GHashTable *all;
    struct observed_edge *last_found;
};

static guint hash_edge(gconstpointer key)
{
    const struct observed_edge *edge = key;
    return (guint)(edge->cfa >> 3 ^ edge->function);
}

static gboolean edges_equal(gconstpointer first, gconstpointer second)
{
    const struct observed_edge *a = first;
    const struct observed_edge *b = second;
    return a->cfa == b->cfa && a->function == b->function;
}

struct call_edges *call_edges_create(void)
{
    struct call_edges *edges = g_new0(struct call_edges, 1);
    edges->all = g_hash_table_new_full(hash_edge, edges_equal, g_free, NULL);
    return edges;
}

void call_edges_destroy(struct call_edges *edges)
{
    g_hash_table_destroy(edges->all);
    g_free(edges);
}

struct observed_edge *call_edges_find(struct call_edges *edges, uint64_t cfa, uint64_t function)
{
    /* Each sample asks for much the same edges, in the same order. */
    struct observed_edge *last = edges->last_found, *found = last ? last->successor : NULL;
    if (!found || found->cfa != cfa || found->function != function)
        found = g_hash_table_lookup(edges->all,
                                    &(struct observed_edge){.cfa = cfa, .function = function});
    if (last && found != last)
        last->successor = found;
    return edges->last_found = found;
}

struct observed_edge *call_edges_observe(struct call_edges *edges, const struct observed_edge *seen,
                                         uint64_t time_ns)
{
    struct observed_edge *edge = call_edges_find(edges, seen->cfa, seen->function);
    if (edge && edge->return_address == seen->return_address)
        return edge;
    if (edge && edge->caller && edge->caller == seen->caller) {
        edge->return_address = seen->return_address;
        edge->has_many_calls = true;
        return edge;
    }

    struct observed_edge fresh = *seen;
    fresh.changes = edge ? edge->changes + 1 : 0;
    fresh.first_seen_ns = time_ns;
    if (edge) {
        *edge = fresh;
        return edge;
    }
    if (g_hash_table_size(edges->all) == MAX_EDGES)
        g_hash_table_remove_all(edges->all); /* `last_found` is NULL after the failed search */
    edge = g_memdup2(&fresh, sizeof fresh);
    g_hash_table_add(edges->all, edge);
    return edge;
}

void call_edge_count_sampled(struct observed_edge *edge, uint64_t time_ns)
{
    edge->sampled_sightings += edge->sampled_sightings < INT32_MAX;
    edge->first_seen_ns = MIN(edge->first_seen_ns, time_ns);
    edge->last_sampled_ns = time_ns;
}

void call_edge_count_live(struct observed_edge *edge, uint64_t read_ns)
{
    edge->live_sightings += edge->last_read_ns != read_ns && edge->live_sightings < INT32_MAX;
    edge->last_read_ns = read_ns;
}

void call_edge_extend_stay(struct observed_edge *edge, uint64_t sample, uint64_t time_ns)
{
    if (edge->last_sample + 1 < sample || !edge->stay_start_ns) {
        if (edge->stay_end_ns - edge->stay_start_ns >= LONG_STAY_NS)
            edge->long_stays += edge->long_stays < 2 * STEADY_STAYS;
        else
            edge->long_stays -= edge->long_stays > 0;
        edge->stay_start_ns = time_ns;
    }
    edge->last_sample = sample;
    edge->stay_end_ns = time_ns;
}

/* No other caller has ever taken over at the end of a stay, so once the live stack has confirmed a
 * stay, the edge holds for the rest of it. */
static bool is_steady(const struct observed_edge *edge)
{
    return edge->changes == 0 && edge->long_stays >= STEADY_STAYS;
}

static uint32_t sightings(const struct observed_edge *edge)
{
    return edge->sampled_sightings + edge->live_sightings;
}

static bool was_sampled_lately(const struct observed_edge *edge, uint64_t time_ns)
{
    uint64_t age_ns = edge->last_sampled_ns - edge->first_seen_ns;
    return edge->sampled_sightings > 0 &&
           time_ns <= edge->last_sampled_ns + MAX(LEAST_LIFE_NS, age_ns / 8);
}

static bool is_established(const struct observed_edge *edge)
{
    return sightings(edge) >= (uint32_t)TRUSTED_SIGHTINGS << edge->changes;
}

enum edge_verdict call_edge_judge(const struct observed_edge *edge, struct edge_context context)
{
    bool is_recalled =
        context.is_unbroken && (was_sampled_lately(edge, context.time_ns) || is_steady(edge));
    /* After a change, a sample that precedes the first sighting may belong to the other caller. */
    uint64_t grace_ns = edge->changes ? 0 : EDGE_FRESH_NS;
    if (edge->changes > MAX_CHANGES || edge->first_seen_ns > context.time_ns + grace_ns ||
        !(context.is_confirmed || is_recalled))
        return EDGE_REJECTED;
    return is_established(edge) ? EDGE_TRUSTED : EDGE_UNDECIDED;
}

enum edge_verdict call_edges_review(struct call_edges *edges, const struct observed_edge *then,
                                    uint64_t waited_ns)
{
    const struct observed_edge *edge = call_edges_find(edges, then->cfa, then->function);
    if (!edge || edge->changes != then->changes || edge->caller != then->caller ||
        edge->has_many_calls != then->has_many_calls)
        return EDGE_REJECTED;
    if (is_established(edge))
        return EDGE_TRUSTED;
    if (waited_ns < MAX_UNDECIDED_NS)
        return EDGE_UNDECIDED;
    return edge->changes == 0 ? EDGE_TRUSTED : EDGE_REJECTED;
}

bool call_edge_needs_checking(const struct observed_edge *edge)
{
    return edge->changes <= MAX_CHANGES && sightings(edge) < (uint32_t)CHECKED_SIGHTINGS
                                                                 << edge->changes;
}

bool call_edge_needs_confirming(const struct observed_edge *edge, uint64_t time_ns)
{
    return edge->changes <= MAX_CHANGES && !was_sampled_lately(edge, time_ns);
}

bool call_edge_needs_prompt_reading(const struct observed_edge *edge, uint64_t time_ns)
{
    bool is_lasting =
        edge->changes == 0 && edge->stay_end_ns - edge->stay_start_ns >= LASTING_STAY_NS;
    return call_edge_needs_confirming(edge, time_ns) && !is_steady(edge) && !is_lasting;
}
