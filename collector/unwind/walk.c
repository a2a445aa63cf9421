#include "collector/unwind/walk.h"

#include <glib.h>

#define LARGEST_FRAME (16ULL << 30)

static const struct code_mapping *find_mapping(struct code_map map, uint64_t address)
{
    size_t low = 0;
    for (size_t high = map.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (map.mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map.count && map.mappings[low].start <= address ? &map.mappings[low] : NULL;
}

static struct unwind_module *module_of(const struct walk *walk, const struct stack_frame *frame)
{
    return frame->mapping->unwind ? frame->mapping->unwind : walk->generated;
}

static struct code_location location_of(const struct stack_frame *frame)
{
    uint64_t bias = frame->mapping->unwind ? frame->mapping->bias : 0;
    return (struct code_location){frame->pc - bias, frame->is_return};
}

/* Finds the mapping and the site of a frame whose pc is set. `nearby` is the callee's mapping,
 * which usually holds the caller too. */
static inline bool locate(struct walk *walk, struct stack_frame *frame,
                          const struct code_mapping *nearby)
{
    uint64_t address = frame->pc - frame->is_return;
    bool is_nearby = nearby && address - nearby->start < nearby->end - nearby->start;
    frame->mapping = is_nearby ? nearby : find_mapping(walk->sample->map, address);
    if (!frame->mapping)
        return false;
    frame->cfa = 0;
    frame->has_unknown_call_site = false;
    static const struct code_site unasked;
    frame->cached_site =
        walk->mode == BACKTRACE_OFF
            ? &unasked
            : site_cache_get(walk->sites, module_of(walk, frame), location_of(frame));
    frame->site = *frame->cached_site;
    /* Interpreters in generated code push return addresses of their own making. */
    return !frame->is_return || frame->site.follows_call || frame->site.is_trampoline ||
           !frame->mapping->unwind;
}

void walk_begin(struct walk *walk, const struct unwind_sample *sample)
{
    walk->sample = sample;
    walk->may_read_live = walk->is_inferred = false;
    walk->supposed_frame_pointer = 0;
    walk->certain_count = UNWIND_MAX_FRAMES;
    live_memory_select(walk->live, sample);
    walk->frames[0] = (struct stack_frame){.pc = sample->pc, .sp = sample->sp};
    walk->count = locate(walk, &walk->frames[0], NULL);
}

static inline enum walk_result read_word(struct walk *walk, uint64_t address, uint64_t *word)
{
    const struct unwind_sample *sample = walk->sample;
    uint64_t offset = address - sample->sp;
    if (offset < sample->stack_size && sample->stack_size - offset >= sizeof *word) {
        memcpy(word, sample->stack + offset, sizeof *word);
        return WALK_FOUND;
    }
    bool is_read = walk->may_read_live && live_memory_stack_word(walk->live, address, word);
    return is_read ? WALK_FOUND : WALK_NO_MEMORY;
}

static enum walk_result read_register(struct walk *walk, size_t depth, unsigned number,
                                      uint64_t *value);

/* The rule's base plus its offset, in the frame at `depth`. */
static inline enum walk_result sum(struct walk *walk, size_t depth, struct register_rule rule,
                                   uint64_t *value)
{
    enum walk_result result = WALK_FOUND;
    if (rule.kind == RULE_UNKNOWN)
        return WALK_NO_REGISTER;
    if (rule.base == BASE_CFA)
        *value = walk->frames[depth].cfa;
    else if (rule.base == REGISTER_SP)
        *value = walk->frames[depth].sp;
    else
        result = read_register(walk, depth, rule.base, value);
    if (result == WALK_FOUND)
        *value += (uint64_t)(int64_t)rule.offset;
    return result;
}

static inline enum walk_result apply_register_rule(struct walk *walk, size_t depth,
                                                   struct register_rule rule, uint64_t *value)
{
    enum walk_result result = sum(walk, depth, rule, value);
    return result == WALK_FOUND && rule.kind == RULE_LOAD ? read_word(walk, *value, value) : result;
}

/* In an epilogue, a table may still name the stack slot of a register that has been restored. */
static bool was_restored(struct walk *walk, size_t depth, struct register_rule rule)
{
    const struct stack_frame *frame = &walk->frames[depth];
    uint64_t slot;
    return !frame->is_return && rule.kind == RULE_LOAD &&
           sum(walk, depth, rule, &slot) == WALK_FOUND && slot < frame->sp;
}

/* Registers are restored only when asked for, which few frames do. */
static enum walk_result read_register(struct walk *walk, size_t depth, unsigned number,
                                      uint64_t *value)
{
    while (depth-- > 0) {
        const struct unwind_rule *rule = walk->frames[depth].rule;
        if ((rule->changed & (1U << number)) && !was_restored(walk, depth, rule->registers[number]))
            return apply_register_rule(walk, depth, rule->registers[number], value);
    }
    if (!walk->sample->registers) {
        *value = number == REGISTER_FP ? walk->supposed_frame_pointer : 0;
        return *value ? WALK_FOUND : WALK_NO_REGISTER;
    }
    *value = walk->sample->registers[machine_sample_index(number)];
    return WALK_FOUND;
}

uint64_t walk_register(struct walk *walk, size_t depth, unsigned number)
{
    uint64_t value = 0;
    walk->may_read_live = false;
    bool is_kept = !walk->frames[depth].is_return || (REGISTERS_KEPT_BY_CALLEES & (1U << number));
    return is_kept && read_register(walk, depth, number, &value) == WALK_FOUND ? value : 0;
}

/* On AArch64 a frame record may lie anywhere in its frame, so following one leaves the caller's
 * stack pointer unknown. The caller's own record then shows where its frame is. */
static enum walk_result find_cfa(struct walk *walk, size_t depth, const struct unwind_rule *rule,
                                 uint64_t *cfa)
{
    if (RETURN_ADDRESS_PUSH == 0 && depth > 0 && rule->cfa.base == REGISTER_SP &&
        walk->frames[depth - 1].rule->kind == UNWIND_RULE_FRAME_POINTER) {
        struct register_rule saved = rule->registers[REGISTER_FP];
        if (saved.kind != RULE_LOAD || saved.base != BASE_CFA)
            return WALK_LOST;
        return sum(walk, depth, (struct register_rule){-saved.offset, REGISTER_FP, RULE_SUM}, cfa);
    }
    enum walk_result result = apply_register_rule(walk, depth, rule->cfa, cfa);
    if (result == WALK_FOUND)
        *cfa += (uint64_t)(int64_t)rule->cfa_addend;
    return result;
}

/* Fills in the frame above `depth`, without counting it. */
static inline enum walk_result try_rule(struct walk *walk, size_t depth,
                                        const struct unwind_rule *rule)
{
    struct stack_frame *frame = &walk->frames[depth];
    struct stack_frame *caller = frame + 1;
    enum walk_result result = find_cfa(walk, depth, rule, &caller->sp);
    if (result != WALK_FOUND)
        return result;

    /* A function that has made a call has a frame, and has put its return address there. */
    caller->is_return = rule->kind != UNWIND_RULE_SIGNAL;
    bool is_loaded = rule->return_address.kind == RULE_LOAD;
    uint64_t size = caller->sp - frame->sp;
    if ((caller->is_return && size > LARGEST_FRAME) || (frame->is_return && !is_loaded) ||
        (frame->is_return && size == 0))
        return WALK_LOST;

    frame->rule = rule;
    frame->cfa = caller->sp;
    result = sum(walk, depth, rule->return_address, &caller->pc);
    frame->return_slot = is_loaded ? caller->pc : 0;
    if (result == WALK_FOUND && is_loaded)
        result = read_word(walk, caller->pc, &caller->pc);
    if (result != WALK_FOUND)
        return result;
    caller->pc = machine_plain_address(caller->pc);
    return locate(walk, caller, frame->mapping) ? WALK_FOUND : WALK_LOST;
}

enum call_match walk_match_call(struct walk *walk, size_t depth)
{
    const struct stack_frame *frame = &walk->frames[depth];
    const struct stack_frame *caller = frame + 1;
    uint64_t named = caller->pc + (uint64_t)(int64_t)caller->site.callee_offset;
    if (named == caller->pc ||
        (caller->site.is_callee_slot && !live_memory_word(walk->live, named, &named)))
        return CALL_IS_OPEN;
    if (named == stack_frame_function(frame))
        return CALL_NAMES_CALLEE;

    const struct code_mapping *mapping = find_mapping(walk->sample->map, named);
    if (!mapping || !mapping->unwind)
        return frame->site.has_table ? CALL_NAMES_OTHER : CALL_IS_OPEN;
    named -= mapping->bias;
    if (!frame->site.has_table)
        return module_has_table(mapping->unwind, named) ? CALL_NAMES_OTHER : CALL_IS_OPEN;
    bool leads_there =
        mapping == frame->mapping &&
        module_leads_to(mapping->unwind, named, stack_frame_function(frame) - mapping->bias);
    return leads_there ? CALL_NAMES_CALLEE : CALL_NAMES_OTHER;
}

/* A wrong table may lead to a return address that an earlier call left behind. */
static bool is_suspect_leaf(const struct stack_frame *frame)
{
    const struct stack_frame *caller = frame + 1;
    return !frame->is_return && caller->site.callee_offset && !caller->site.is_callee_slot &&
           caller->pc + (uint64_t)(int64_t)caller->site.callee_offset !=
               stack_frame_function(frame);
}

static enum walk_result retry_with_code_rule(struct walk *walk, size_t depth,
                                             enum walk_result by_table)
{
    struct stack_frame *frame = &walk->frames[depth];
    const struct unwind_rule *first = frame->site.rule;
    uint64_t first_cfa = frame->cfa;
    const struct unwind_rule *second =
        by_table == WALK_NO_REGISTER
            ? module_prologue_rule(module_of(walk, frame), location_of(frame))
            : module_epilogue_rule(module_of(walk, frame), location_of(frame));
    if (!second || unwind_rules_agree(first, second))
        return by_table;
    if (try_rule(walk, depth, second) == WALK_FOUND &&
        (by_table != WALK_FOUND || frame->cfa != first_cfa))
        return WALK_FOUND;
    frame->cfa = 0;
    return try_rule(walk, depth, first);
}

static enum walk_result follow_frame_pointer(struct walk *walk, size_t depth)
{
    /* If the function keeps no frame record, this follows its caller's and skips a frame. The call
     * before the return address then leads to another function. */
    enum walk_result result = try_rule(walk, depth, &walk->frame_pointer);
    if (result == WALK_FOUND && walk_match_call(walk, depth) == CALL_NAMES_OTHER)
        return WALK_LOST;
    return result;
}

static enum walk_result find_caller(struct walk *walk, size_t depth)
{
    const struct stack_frame *frame = &walk->frames[depth];
    const struct unwind_rule *rule = frame->site.rule;
    if (frame->site.is_dead_end)
        return WALK_LOST;
    if (!rule || (walk->mode == BACKTRACE_FRAME_POINTER && !frame->site.has_table &&
                  frame->is_return && rule->kind == UNWIND_RULE_CODE))
        return follow_frame_pointer(walk, depth);
    if (rule->kind == UNWIND_RULE_ROOT)
        return WALK_AT_ROOT;

    enum walk_result result = try_rule(walk, depth, rule);
    if (result == WALK_FOUND ? is_suspect_leaf(frame) : result != WALK_NO_MEMORY)
        result = retry_with_code_rule(walk, depth, result);
    if (result == WALK_LOST && rule->kind == UNWIND_RULE_CODE && !frame->site.has_table)
        return follow_frame_pointer(walk, depth);
    return result;
}

enum walk_result walk_step(struct walk *walk)
{
    size_t depth = walk->count - 1;
    if (walk->count == UNWIND_MAX_FRAMES)
        return WALK_TOO_DEEP;
    enum walk_result result = find_caller(walk, depth);
    if (result != WALK_FOUND)
        return result;

    const struct stack_frame *frame = &walk->frames[depth];
    enum unwind_rule_kind kind = frame->rule->kind;
    if (kind == UNWIND_RULE_CODE || kind == UNWIND_RULE_FRAME_POINTER) {
        bool is_trusted =
            walk->mode == BACKTRACE_FRAME_POINTER ||
            (kind == UNWIND_RULE_CODE && frame->mapping->unwind && frame[1].mapping->unwind);
        walk->is_inferred = true;
        if (!is_trusted)
            walk->certain_count = MIN(walk->certain_count, walk->count);
    }
    walk->count++;
    return WALK_FOUND;
}

static enum walk_result step_until_stopped(struct walk *walk)
{
    enum walk_result result = WALK_FOUND;
    while (result == WALK_FOUND)
        result = walk_step(walk);
    return result;
}

/* Replaces the table's rule for the frame at `depth` with the one from the code, if that gives
 * another caller. */
static bool overrule_table(struct walk *walk, size_t depth)
{
    struct stack_frame *frame = &walk->frames[depth];
    if (frame->rule->kind != UNWIND_RULE_TABLE)
        return false;
    const struct unwind_rule *seen =
        module_epilogue_rule(module_of(walk, frame), location_of(frame));
    if (!seen || unwind_rules_agree(seen, frame->rule))
        return false;

    struct stack_frame before[] = {frame[0], frame[1]};
    if (try_rule(walk, depth, seen) != WALK_FOUND ||
        (frame[1].pc == before[1].pc && frame[1].sp == before[1].sp)) {
        memcpy(frame, before, sizeof before);
        return false;
    }
    walk->count = depth + 2;
    walk->certain_count = MIN(walk->certain_count, depth + 1);
    walk->is_inferred = true;
    return true;
}

/* A wrong table may lead through several left-over frames before the walk gets lost. */
enum walk_result walk_unwind(struct walk *walk)
{
    enum walk_result result = step_until_stopped(walk);
    for (size_t depth = 0; result == WALK_LOST && depth + 1 < walk->count; depth++) {
        if (overrule_table(walk, depth))
            result = step_until_stopped(walk);
    }
    return result;
}

bool walk_add_caller(struct walk *walk, uint64_t return_address)
{
    static const struct unwind_rule forgets_all = {.kind = UNWIND_RULE_CODE, .changed = UINT32_MAX};
    if (walk->count == UNWIND_MAX_FRAMES)
        return false;
    struct stack_frame *frame = &walk->frames[walk->count - 1];
    frame->rule = &forgets_all;
    frame->return_slot = 0;
    frame[1] = (struct stack_frame){.pc = return_address, .sp = frame->cfa, .is_return = true};
    if (!locate(walk, &frame[1], frame->mapping))
        return false;
    walk->count++;
    return true;
}
