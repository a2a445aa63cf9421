/* The evidence on who called the outer frames of one thread. A call edge says that a function whose
 * frame is at a given address (its CFA) returns to a given caller. Only an edge that has stayed the
 * same may replace stack that was not sampled. Addresses are run-time addresses; times are
 * CLOCK_MONOTONIC. */
#pragma once

#include "common/clock.h"

#include <glib.h>
#include <stdbool.h>

/* A reading of the live stack is fresh for a sample that is at most this much older. */
#define EDGE_FRESH_NS (2 * NS_PER_MS)

struct observed_edge {
    uint64_t cfa, function;
    struct observed_edge *successor; /* the edge that was asked for after this one, last time */

    uint64_t caller, return_address; /* the calling function's entry, or 0; an address in it */
    bool has_many_calls;             /* the caller makes this call from several places */
    uint64_t caller_cfa;             /* 0 while unknown */
    uint32_t changes;                /* changes of caller; each one resets the fields below */
    uint32_t sampled_sightings, live_sightings;
    uint64_t first_seen_ns, last_sampled_ns, last_read_ns;
    uint64_t last_sample; /* the number of the thread's last sample that had this frame */

    /* A stay is an unbroken run of samples that have this frame. */
    uint64_t stay_start_ns, stay_end_ns;
    uint32_t long_stays; /* how many more of the recent ones were long than brief */
};

/* A set of struct observed_edge. It forgets everything when it has grown too large. */
typedef struct call_edges call_edges;

struct call_edges *call_edges_create(void);
void call_edges_destroy(struct call_edges *edges);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(call_edges, call_edges_destroy)

struct observed_edge *call_edges_find(struct call_edges *edges, uint64_t cfa, uint64_t function);

/* Finds or adds an edge with the first four fields of `seen`, and notes any change of caller. */
struct observed_edge *call_edges_observe(struct call_edges *edges, const struct observed_edge *seen,
                                         uint64_t time_ns);

/* Counts a sighting in a sample's own copy of the stack, or in a reading of the live one. */
void call_edge_count_sampled(struct observed_edge *edge, uint64_t time_ns);
void call_edge_count_live(struct observed_edge *edge, uint64_t read_ns);

/* The thread's sample of that number and time has this frame. */
void call_edge_extend_stay(struct observed_edge *edge, uint64_t sample, uint64_t time_ns);

/* What is known about an edge at the time of one sample. */
struct edge_context {
    uint64_t time_ns;
    bool is_unbroken;  /* the thread's previous sample had this frame too */
    bool is_confirmed; /* the live stack shows the same caller after the sample */
};

enum edge_verdict {
    EDGE_REJECTED,
    EDGE_UNDECIDED, /* too few sightings so far to rule out a second caller */
    EDGE_TRUSTED,
};

enum edge_verdict call_edge_judge(const struct observed_edge *edge, struct edge_context context);

/* Judges an undecided edge again, `waited_ns` after its sample. `then` is a copy of the edge as it
 * was at that sample. */
enum edge_verdict call_edges_review(struct call_edges *edges, const struct observed_edge *then,
                                    uint64_t waited_ns);

/* Whether each further sample should still be checked against a fresh reading. */
bool call_edge_needs_checking(const struct observed_edge *edge);

/* Whether a sample of that time can use the edge, but only if the live stack confirms it. */
bool call_edge_needs_confirming(const struct observed_edge *edge, uint64_t time_ns);

/* Whether, besides, its frame may be gone by the collector's next regular wake-up. */
bool call_edge_needs_prompt_reading(const struct observed_edge *edge, uint64_t time_ns);
