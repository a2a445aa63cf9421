#include "collector/unwind/frame_search.h"

/* Whether that frame pointer leads from the frame at `depth` to a root. The first return address
 * must follow a direct call of the frame's function, and no later one may follow a call of another
 * function than the one beneath it. */
static bool leads_to_root(struct walk *walk, size_t depth, uint64_t frame_pointer)
{
    walk->count = depth + 1;
    walk->supposed_frame_pointer = frame_pointer;
    walk->may_read_live = false;
    enum walk_result result = walk_step(walk);
    if (result != WALK_FOUND || walk_match_call(walk, depth) != CALL_NAMES_CALLEE)
        return false;
    walk->may_read_live = true;
    while ((result = walk_step(walk)) == WALK_FOUND) {
        if (walk_match_call(walk, walk->count - 2) == CALL_NAMES_OTHER)
            return false;
    }
    return result == WALK_AT_ROOT;
}

/* Earlier calls leave return addresses behind in the unused parts of a frame, so a value counts
 * only if no other one passes the checks too. */
enum walk_result frame_search_continue(struct walk *walk)
{
    const struct unwind_sample *sample = walk->sample;
    size_t depth = walk->count - 1, certain_count = walk->certain_count;
    uint64_t found = 0;
    unsigned found_count = 0;
    for (uint64_t address = walk->frames[depth].sp;
         address - sample->sp < sample->stack_size && found_count < 2; address += sizeof address) {
        if (leads_to_root(walk, depth, address)) {
            found = address;
            found_count++;
        }
    }
    walk->certain_count = certain_count;
    walk->is_inferred = true;
    if (found_count == 1 && leads_to_root(walk, depth, found))
        return WALK_AT_ROOT;
    walk->count = depth + 1;
    walk->frames[depth].cfa = walk->supposed_frame_pointer = 0;
    return WALK_NO_REGISTER;
}
