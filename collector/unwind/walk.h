/* Unwinds one sample's stack, a frame at a time, and checks each return address against the code.
 * Addresses are run-time addresses. */
#pragma once

#include "collector/unwind/call_chain.h"
#include "collector/unwind/live_memory.h"
#include "collector/unwind/site_cache.h"
#include "common/params.h"

struct stack_frame {
    uint64_t pc, sp;
    uint64_t cfa;         /* 0 while unknown */
    uint64_t return_slot; /* where the return address was read from; 0 for a register */
    const struct code_mapping *mapping;
    const struct unwind_rule *rule; /* the one that led to the caller */
    struct code_site site;
    const struct code_site *cached_site; /* where `site` came from: only a hint for prefetching */
    bool is_return;             /* `pc` is a return address, not an interrupted instruction */
    bool has_unknown_call_site; /* the function is known, but not which of its calls this is */
};

struct walk {
    enum backtrace_mode mode;
    struct site_cache *sites;
    struct live_memory *live;
    struct unwind_rule frame_pointer;

    const struct unwind_sample *sample;
    struct unwind_module *generated; /* reads the code of mappings that have no file */
    bool may_read_live;              /* for the stack beyond the sample's copy */
    uint64_t supposed_frame_pointer; /* for a sample without registers; 0 if there is none */
    bool is_inferred;                /* some step had no table, or went beyond the copy */
    size_t count;
    size_t certain_count; /* the frames before the first guess; the rest need a root */
    struct stack_frame frames[UNWIND_MAX_FRAMES];
};

enum walk_result {
    WALK_FOUND,
    WALK_AT_ROOT,
    WALK_NO_MEMORY,   /* what is needed lies beyond the copy of the stack */
    WALK_NO_REGISTER, /* it is in a register that was not sampled or not saved */
    WALK_TOO_DEEP,
    WALK_LOST, /* there is no rule, or it leads to no return address */
};

/* Whether a call instruction leads to the function in the frame below it. */
enum call_match {
    CALL_NAMES_CALLEE,
    CALL_IS_OPEN, /* through a computed pointer: it may lead anywhere */
    CALL_NAMES_OTHER,
};

/* Makes the sample's leaf the only frame; there is none if its pc lies in no mapping. */
void walk_begin(struct walk *walk, const struct unwind_sample *sample);

/* Adds callers until something stops it; never returns WALK_FOUND. */
enum walk_result walk_unwind(struct walk *walk);

/* Adds the caller of the last frame. */
enum walk_result walk_step(struct walk *walk);

/* Adds a caller that is known by other means, and whose registers are not. */
bool walk_add_caller(struct walk *walk, uint64_t return_address);

/* A register of the frame at `depth`, from the sample alone; 0 if that does not have it. */
uint64_t walk_register(struct walk *walk, size_t depth, unsigned number);

/* Checks the call that created the frame at `depth`. Tail calls are followed. */
enum call_match walk_match_call(struct walk *walk, size_t depth);

/* The entry of a frame's function; 0 where no table tells. */
static inline uint64_t stack_frame_function(const struct stack_frame *frame)
{
    return frame->site.has_table ? frame->pc - frame->site.function_offset : 0;
}
