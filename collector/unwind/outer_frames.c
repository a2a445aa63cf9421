#include "collector/unwind/outer_frames.h"

#include "collector/unwind/frame_search.h"

enum {
    /* The most stack that the kernel copies. Once a stack is three quarters as deep, the edges of
     * its outer frames are recorded in case it grows. */
    LARGEST_COPY = 64 * 1024,
    SMALLEST_PAGE = 4096,
    BATCH_SAMPLES = 512,

    /* After this many early wake-ups that completed no chain, wake early for only one sample in
     * this many. */
    FRUITLESS_WAKEUPS = 64,
};

struct inference {
    struct outer_frames *outer;
    struct walk *walk;
    enum edge_verdict verdict; /* the worst so far */
    bool is_fresh;             /* the live stack is read right after the sample */
    bool is_live;              /* the last edge was read there */
    uint64_t live_caller; /* else the function that the live stack has above that frame, or 0 */
};

void outer_frames_init(struct outer_frames *outer)
{
    *outer =
        (struct outer_frames){.edges = call_edges_create(),
                              .undecided = g_array_new(false, false, sizeof(struct observed_edge)),
                              .limit = UINT64_MAX,
                              .batch_limit = UINT64_MAX,
                              .lowest_limit = UINT64_MAX};
}

void outer_frames_deinit(struct outer_frames *outer)
{
    call_edges_destroy(outer->edges);
    g_array_unref(outer->undecided);
}

static struct observed_edge *observe(struct outer_frames *outer, const struct stack_frame *frame,
                                     uint64_t time_ns)
{
    struct observed_edge seen = {.cfa = frame->cfa,
                                 .function = stack_frame_function(frame),
                                 .caller = stack_frame_function(&frame[1]),
                                 .return_address = frame[1].pc};
    return call_edges_observe(outer->edges, &seen, time_ns);
}

static void learn_sampled_edges(struct outer_frames *outer, const struct walk *walk)
{
    size_t count = MIN(walk->count, walk->certain_count);
    for (size_t depth = count - 1; depth-- > 0 && walk->frames[depth].cfa > outer->limit;) {
        const struct stack_frame *frame = &walk->frames[depth];
        if (!frame[1].is_return)
            continue;
        struct observed_edge *edge = observe(outer, frame, walk->sample->time_ns);
        call_edge_count_sampled(edge, walk->sample->time_ns);
        edge->caller_cfa = frame[1].cfa;
        call_edge_extend_stay(edge, outer->samples, walk->sample->time_ns);
    }
}

/* Whether the live stack has the return address that the sample gave the frame at `depth`. */
static bool is_still_there(struct walk *walk, size_t depth)
{
    const struct stack_frame *frame = &walk->frames[depth];
    uint64_t word;
    return !frame->return_slot || (live_memory_stack_word(walk->live, frame->return_slot, &word) &&
                                   machine_plain_address(word) == frame[1].pc);
}

/* Whether the return address in the live stack belongs to the sampled frame, and not to a function
 * that has since taken its place. A direct call of the sampled function proves that. Any other call
 * needs signs that the frame is still there: the frame beneath it is live too, or the reading is
 * fresh, or both. */
static bool is_evidence(struct inference *inference, size_t depth)
{
    enum call_match match = walk_match_call(inference->walk, depth);
    if (match == CALL_NAMES_CALLEE)
        return true;
    if (inference->is_live)
        return match == CALL_IS_OPEN || inference->is_fresh;
    return match == CALL_IS_OPEN && inference->is_fresh &&
           (depth == 0 || is_still_there(inference->walk, depth - 1));
}

/* Adds the last frame's caller as the live stack has it. */
static struct observed_edge *read_edge(struct inference *inference, enum walk_result *result)
{
    struct walk *walk = inference->walk;
    size_t depth = walk->count - 1;
    const struct stack_frame *frame = &walk->frames[depth];
    *result = walk_step(walk);
    inference->live_caller = *result == WALK_FOUND ? stack_frame_function(&frame[1]) : 0;
    if (*result != WALK_FOUND)
        return NULL;

    struct observed_edge *known =
        call_edges_find(inference->outer->edges, frame->cfa, stack_frame_function(frame));
    bool agrees = known && known->return_address == frame[1].pc;
    if (agrees && !call_edge_needs_checking(known))
        return known;
    if (!is_evidence(inference, depth)) {
        walk->count -= !agrees;
        return agrees ? known : NULL;
    }
    /* The collector may have been held up since the reading began. */
    struct observed_edge *edge =
        agrees ? known : observe(inference->outer, frame, clock_ns(CLOCK_MONOTONIC));
    call_edge_count_live(edge, live_memory_time(walk->live));
    return edge;
}

/* Adds the last frame's caller as it was last seen. */
static struct observed_edge *recall_edge(struct inference *inference, uint64_t remembered_cfa)
{
    struct walk *walk = inference->walk;
    struct stack_frame *frame = &walk->frames[walk->count - 1];
    if (!frame->cfa || (remembered_cfa && !inference->is_live))
        frame->cfa = remembered_cfa;
    struct observed_edge *edge =
        call_edges_find(inference->outer->edges, frame->cfa, stack_frame_function(frame));
    return edge && walk_add_caller(walk, edge->return_address) ? edge : NULL;
}

static void judge(struct inference *inference, struct observed_edge *edge)
{
    struct outer_frames *outer = inference->outer;
    struct walk *walk = inference->walk;
    if (inference->verdict == EDGE_REJECTED)
        return;
    /* By the time of the reading the caller may be in another of its calls. That shows as well that
     * the caller is still there, but not which call the sample was in. */
    bool is_in_other_call =
        !inference->is_live && edge->caller && edge->caller == inference->live_caller;
    struct edge_context context = {
        .time_ns = walk->sample->time_ns,
        .is_unbroken = edge->last_sample + 1 == outer->samples,
        .is_confirmed = inference->is_live || is_in_other_call,
    };
    enum edge_verdict verdict = call_edge_judge(edge, context);
    inference->verdict = MIN(inference->verdict, verdict);
    walk->frames[walk->count - 1].has_unknown_call_site =
        edge->has_many_calls ||
        (is_in_other_call && call_edge_needs_confirming(edge, context.time_ns));
    outer->wants_early_wakeup |= context.is_confirmed && call_edge_needs_checking(edge);
    outer->wants_reading |= call_edge_needs_prompt_reading(edge, context.time_ns);
    if (verdict != EDGE_REJECTED)
        call_edge_extend_stay(edge, outer->samples, context.time_ns);
    if (verdict == EDGE_UNDECIDED)
        g_array_append_val(outer->undecided, *edge);
    if (inference->verdict == EDGE_TRUSTED && walk->certain_count + 1 == walk->count)
        walk->certain_count = walk->count;
}

/* Adds the callers beyond the copy. It continues past a doubtful edge, so that evidence for the
 * edges above it is gathered meanwhile. */
static enum walk_result infer(struct outer_frames *outer, struct walk *walk)
{
    struct inference inference = {
        .outer = outer,
        .walk = walk,
        .verdict = EDGE_TRUSTED,
        .is_fresh = live_memory_time(walk->live) <= walk->sample->time_ns + EDGE_FRESH_NS,
    };
    walk->certain_count = MIN(walk->certain_count, walk->count);
    enum walk_result result = WALK_FOUND;
    for (uint64_t remembered_cfa = 0;;) {
        struct observed_edge *edge = read_edge(&inference, &result);
        inference.is_live = edge != NULL;
        if (!edge && result != WALK_AT_ROOT)
            edge = recall_edge(&inference, remembered_cfa);
        if (!edge)
            break;
        judge(&inference, edge);
        remembered_cfa = edge->caller_cfa;
    }
    if (result != WALK_AT_ROOT || inference.verdict == EDGE_REJECTED)
        g_array_set_size(outer->undecided, 0);
    return result == WALK_AT_ROOT && inference.verdict == EDGE_TRUSTED ? result : WALK_NO_MEMORY;
}

static void reach_past_untouched_pages(struct outer_frames *outer, struct walk *walk)
{
    const struct unwind_sample *sample = walk->sample;
    uint64_t end = sample->sp + sample->stack_size;
    uint64_t wanted = MIN(walk->frames[walk->count - 1].cfa, sample->sp + LARGEST_COPY);
    if (end % SMALLEST_PAGE == 0 && end != outer->touched_end)
        live_memory_touch(walk->live, end, wanted);
    outer->touched_end = end;
}

/* Recording an edge costs as much as unwinding its frame, so the limit rises again once the stack
 * has been shallow for a while. */
static void update_limits(struct outer_frames *outer, uint64_t limit)
{
    if (++outer->samples % BATCH_SAMPLES == 0) {
        outer->limit = outer->batch_limit;
        outer->batch_limit = UINT64_MAX;
    }
    outer->limit = MIN(outer->limit, limit);
    outer->batch_limit = MIN(outer->batch_limit, limit);
    outer->lowest_limit = MIN(outer->lowest_limit, limit);
}

enum walk_result outer_frames_continue(struct outer_frames *outer, struct walk *walk,
                                       enum walk_result result)
{
    const struct unwind_sample *sample = walk->sample;
    bool is_short = result == WALK_NO_MEMORY;
    outer->wants_early_wakeup = outer->wants_reading = false;
    g_array_set_size(outer->undecided, 0);
    walk->is_inferred |= is_short;
    walk->may_read_live = is_short;
    if (!sample->registers) { /* a sleeping thread's stack does not change */
        result = is_short ? walk_unwind(walk) : result;
        return result == WALK_NO_REGISTER ? frame_search_continue(walk) : result;
    }

    uint64_t limit = sample->sp + (is_short ? sample->stack_size : LARGEST_COPY) / 4 * 3;
    bool is_deepest = limit < outer->lowest_limit;
    update_limits(outer, limit);
    learn_sampled_edges(outer, walk);
    if (is_short) {
        reach_past_untouched_pages(outer, walk);
        result = infer(outer, walk);
    }

    /* Ask for an early wake-up: by the collector's next regular one, the frames that the next
     * samples need may be gone. */
    bool is_near_limit = is_deepest && walk->frames[walk->count - 1].sp > limit;
    if ((result == WALK_NO_MEMORY || is_near_limit) && !outer->wants_early_wakeup &&
        outer->fruitless_wakeups < FRUITLESS_WAKEUPS + outer->samples / FRUITLESS_WAKEUPS) {
        outer->fruitless_wakeups++;
        outer->wants_early_wakeup = true;
    }
    return result;
}
