/* What the unwinder returns. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    UNWIND_MAX_FRAMES = 1024
};

/* The address is the module's own: the sampled instruction for the leaf and for a frame that a
 * signal interrupted, and the last byte of the call instruction for a caller. An inferred caller
 * that makes the same call from several places has the address of its entry. */
struct unwind_frame {
    uint64_t address;
    uint32_t module;
};

enum chain_quality {
    CHAIN_COMPLETE,  /* it reaches a true root by unwind tables and sampled stack alone */
    CHAIN_INFERRED,  /* it reaches a true root, through frames that were inferred and verified */
    CHAIN_TRUNCATED, /* it stops at the last frame that is certain */
};

struct call_chain {
    enum chain_quality quality;
    uint64_t stack_bytes; /* from the leaf's stack pointer to the root's, if it is complete */
    size_t count;         /* 0 when the pc lies in no mapping */
    struct unwind_frame frames[UNWIND_MAX_FRAMES]; /* the leaf first */
};

/* An earlier sample whose chain was truncated, and whose callers have since been confirmed. */
struct late_sample {
    uint64_t time_ns;
    uint32_t tag;
    size_t truncated_count; /* the frames that its chain had */
};
