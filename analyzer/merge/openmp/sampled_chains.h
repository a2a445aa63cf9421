/* Reads the call chains as they were sampled: where they enter and leave the OpenMP runtime.
 *
 * A fork is a call that starts a parallel region. An entry is a frame of the program that the
 * runtime has called: the body of a region or of a task. A path is the functions of the first few
 * calls from an entry. */
#pragma once

#include "analyzer/merge/openmp/runtime_calls.h"

/* Describes one context. The members from `path` to `path_end` are contexts, or NO_ROW. */
struct sampled_chain {
    uint32_t path;   /* of a `path_end`: the first with the same functions from its entry on */
    uint32_t caller; /* in the runtime, and for an entry: the program's call into it */
    uint32_t fork;   /* the innermost above it */
    uint32_t entry;  /* the innermost at or above it */
    uint32_t worker_entry; /* the outermost, in the chain of a worker */
    uint32_t path_end;     /* the nearest at or above it that is within a few calls of an entry */
    uint32_t depth;        /* the calls since its entry */
    enum runtime_call_kind kind; /* in the runtime: what that was called for */
    bool is_runtime;
    bool is_rootless;    /* it is [system], or hangs from [truncated] */
    bool is_body;        /* it is an entry, and that of a region rather than a task */
    bool is_worker;      /* the runtime started the thread */
    bool is_thread_root; /* there is only the system's code at and above it */
};

struct sampled_chains {
    struct sampled_chain *of;   /* by context */
    struct runtime_call *calls; /* by location */
    uint32_t *body_callers;     /* by location of a fork: a runtime's context that calls its body */
    uint32_t context_count, location_count;
};

void sampled_chains_init(struct sampled_chains *chains, const struct experiment *experiment);
void sampled_chains_deinit(struct sampled_chains *chains);

static inline uint32_t context_parent(const struct experiment *experiment, uint32_t context)
{
    return ROW(experiment->contexts, context, context)->parent;
}

static inline uint32_t context_location_row(const struct experiment *experiment, uint32_t context)
{
    return ROW(experiment->contexts, context, context)->location;
}

/* Whether a worker is outside the body of any region or task there. */
static inline bool sampled_chain_is_idle(const struct sampled_chain *chain)
{
    return chain->is_worker && chain->worker_entry == NO_ROW;
}
