#include "collector/unwind/unwind.h"

#include "collector/unwind/late_chains.h"
#include "collector/unwind/outer_frames.h"

/* For how long generated code is taken to stay where it is. */
#define GENERATED_CODE_LIFE_NS (4 * NS_PER_S)

/* How long samples may wait to be unwound after a request for early wake-ups or for live readings,
 * and how long each request lasts. */
#define EARLY_WAKEUP_DELAY_NS (NS_PER_MS / 2)
#define EARLY_WAKEUP_NS (30 * NS_PER_MS)
#define READING_DELAY_NS (3 * NS_PER_MS)
#define READING_NS (500 * NS_PER_MS)

/* For this long after a stack has outgrown its copy, samples wait for a few periods at most. The
 * next deep phase is then noticed while its outer frames are still there. */
#define DEEP_STACK_NS (10 * NS_PER_S)
#define DEEP_STACK_PERIODS 8
#define LEAST_DEEP_STACK_DELAY_NS (16 * NS_PER_MS)

enum {
    PREFETCHED_FRAMES = 64,
    PREFETCHED_BYTES = 256,
};

struct unwinder {
    struct rule_cache *cache;
    uint64_t early_wakeup_until_ns, reading_until_ns, deep_until_ns;
    uint64_t asking_sample_ns; /* the time of the last sample that asked for either */
    struct walk walk;
};

struct unwind_thread {
    struct outer_frames outer;
    struct unwind_module *generated;
    uint64_t generated_until_ns;
    struct late_chains late;
    uint64_t last_sample_ns;
    size_t hint_count;
    struct {
        uint64_t return_slot;
        const struct code_site *site;
    } hints[PREFETCHED_FRAMES]; /* from the last sample */
};

struct unwinder *unwinder_create(enum backtrace_mode mode)
{
    struct unwinder *unwinder = g_new0(struct unwinder, 1);
    unwinder->cache = rule_cache_create();
    unwinder->walk.mode = mode;
    unwinder->walk.sites = site_cache_create();
    unwinder->walk.live = live_memory_create();
    unwind_rule_for_frame_pointer(&unwinder->walk.frame_pointer);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    live_memory_destroy(unwinder->walk.live);
    site_cache_destroy(unwinder->walk.sites);
    rule_cache_destroy(unwinder->cache);
    g_free(unwinder);
}

/* There is nothing to read before the next sample, which comes a whole number of periods after the
 * last one if its thread keeps running. */
uint64_t unwinder_max_delay_ns(const struct unwinder *unwinder, uint64_t period_ns)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns >= MAX(unwinder->early_wakeup_until_ns, unwinder->reading_until_ns))
        return now_ns < unwinder->deep_until_ns
                   ? MAX(DEEP_STACK_PERIODS * period_ns, LEAST_DEEP_STACK_DELAY_NS)
                   : NS_PER_S;
    uint64_t least_ns =
        now_ns < unwinder->early_wakeup_until_ns ? EARLY_WAKEUP_DELAY_NS : READING_DELAY_NS;
    uint64_t next_sample_ns = period_ns - (now_ns - unwinder->asking_sample_ns) % period_ns;
    return period_ns > READING_DELAY_NS ? next_sample_ns : least_ns;
}

struct unwind_module *unwind_module_create(struct unwinder *unwinder, const struct elf_file *file)
{
    return module_create(unwinder->cache, file);
}

void unwind_module_destroy(struct unwind_module *module)
{
    module_destroy(module);
}

struct unwind_thread *unwind_thread_create(void)
{
    struct unwind_thread *thread = g_new0(struct unwind_thread, 1);
    outer_frames_init(&thread->outer);
    return thread;
}

void unwind_thread_destroy(struct unwind_thread *thread)
{
    late_chains_deinit(&thread->late);
    outer_frames_deinit(&thread->outer);
    module_destroy(thread->generated);
    g_free(thread);
}

static struct unwind_module *generated_code(struct unwinder *unwinder, struct unwind_thread *thread,
                                            uint64_t time_ns)
{
    if (time_ns >= thread->generated_until_ns) {
        module_destroy(thread->generated);
        thread->generated = module_create_generated(unwinder->cache, unwinder->walk.live);
        thread->generated_until_ns = time_ns + GENERATED_CODE_LIFE_NS;
    }
    return thread->generated;
}

static inline struct unwind_frame chain_frame(const struct stack_frame *frame)
{
    bool is_after_call = frame->is_return && !frame->site.is_trampoline;
    uint64_t address =
        frame->has_unknown_call_site ? stack_frame_function(frame) : frame->pc - is_after_call;
    return (struct unwind_frame){address - frame->mapping->bias, frame->mapping->module};
}

static void write_frames(const struct walk *walk, size_t count, struct unwind_frame *frames)
{
    for (size_t depth = 0; depth < count; depth++)
        frames[depth] = chain_frame(&walk->frames[depth]);
}

static void keep_waiting(struct unwind_thread *thread, const struct walk *walk,
                         size_t truncated_count)
{
    const struct unwind_sample *sample = walk->sample;
    if (thread->outer.undecided->len == 0 || !sample->tag)
        return;
    struct late_sample late = {sample->time_ns, sample->tag, truncated_count};
    struct unwind_frame *frames =
        late_chains_add(&thread->late, late, thread->outer.undecided, walk->count);
    if (frames)
        write_frames(walk, walk->count, frames);
}

/* The copy of the stack is not in this core's cache, and a walk learns each frame's address only
 * from the frame before, so it would take its cache misses one at a time. Outer frames seldom move,
 * so prefetch them from where they were in the last sample. */
static void prefetch_frames(const struct unwind_thread *thread, const struct unwind_sample *sample)
{
    for (size_t i = 0; i < thread->hint_count; i++) {
        __builtin_prefetch(thread->hints[i].site);
        uint64_t offset = thread->hints[i].return_slot - sample->sp;
        if (offset < sample->stack_size)
            __builtin_prefetch(sample->stack + offset);
    }
    for (size_t offset = 0; offset < MIN(sample->stack_size, PREFETCHED_BYTES); offset += 64)
        __builtin_prefetch(sample->stack + offset);
}

static void keep_hints(struct unwind_thread *thread, const struct walk *walk)
{
    thread->hint_count = MIN(walk->count - 1, PREFETCHED_FRAMES);
    for (size_t i = 0; i < thread->hint_count; i++) {
        thread->hints[i].return_slot = walk->frames[i].return_slot;
        thread->hints[i].site = walk->frames[i + 1].cached_site;
    }
}

void unwind_chain(struct unwinder *unwinder, struct unwind_thread *thread,
                  const struct unwind_sample *sample, struct call_chain *chain)
{
    struct walk *walk = &unwinder->walk;
    prefetch_frames(thread, sample);
    if (!thread->generated) /* its first sample */
        live_memory_forget(walk->live);
    walk->generated = generated_code(unwinder, thread, sample->time_ns);
    walk_begin(walk, sample);
    chain->quality = CHAIN_TRUNCATED;
    chain->count = walk->count;
    if (walk->count > 0 && walk->mode != BACKTRACE_OFF) {
        enum walk_result within_copy = walk_unwind(walk);
        if (within_copy == WALK_NO_MEMORY && sample->registers)
            unwinder->deep_until_ns = sample->time_ns + DEEP_STACK_NS;
        if (outer_frames_continue(&thread->outer, walk, within_copy) == WALK_AT_ROOT)
            chain->quality = walk->is_inferred ? CHAIN_INFERRED : CHAIN_COMPLETE;
        chain->count =
            chain->quality == CHAIN_TRUNCATED ? MIN(walk->count, walk->certain_count) : walk->count;
        chain->stack_bytes = walk->frames[walk->count - 1].sp - sample->sp;
        keep_hints(thread, walk);
        if (thread->outer.wants_early_wakeup)
            unwinder->early_wakeup_until_ns = live_memory_time(walk->live) + EARLY_WAKEUP_NS;
        if (thread->outer.wants_reading)
            unwinder->reading_until_ns = live_memory_time(walk->live) + READING_NS;
        if (thread->outer.wants_early_wakeup || thread->outer.wants_reading)
            unwinder->asking_sample_ns = sample->time_ns;
        keep_waiting(thread, walk, chain->count);
    }
    write_frames(walk, chain->count, chain->frames);
    thread->last_sample_ns = MAX(thread->last_sample_ns, sample->time_ns);
}

bool unwind_late_chain(struct unwind_thread *thread, struct late_sample *sample,
                       struct call_chain *chain)
{
    return late_chains_take(&thread->late, thread->outer.edges, thread->last_sample_ns, sample,
                            chain);
}

void unwind_drop_late_chains(struct unwind_thread *thread)
{
    late_chains_deinit(&thread->late);
}

void unwind_frame_words(struct unwinder *unwinder, size_t depth, const struct unwind_frame *frame,
                        struct frame_words *words)
{
    struct walk *walk = &unwinder->walk;
    words->count = 0;
    words->is_in_call = false;
    if (depth >= walk->count || chain_frame(&walk->frames[depth]).address != frame->address)
        return;
    const struct stack_frame *found = &walk->frames[depth];
    const struct unwind_sample *sample = walk->sample;
    words->is_in_call = found->is_return;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        words->values[words->count++] = walk_register(walk, depth, number);
    uint64_t end = MIN(found->cfa ? found->cfa - sample->sp : UINT64_MAX, sample->stack_size);
    for (uint64_t offset = found->sp - sample->sp;
         offset < end && end - offset >= sizeof(uint64_t) && words->count < FRAME_WORD_COUNT;
         offset += sizeof(uint64_t))
        memcpy(&words->values[words->count++], sample->stack + offset, sizeof(uint64_t));
}
