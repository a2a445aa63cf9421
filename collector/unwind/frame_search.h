/* Finds the frame pointer of a sleeping thread, whose registers are unknown. It is needed above a
 * frame of computed size, as alloca and automatic arrays make, unless a callee has saved it. */
#pragma once

#include "collector/unwind/walk.h"

/* Continues a walk that has stopped with WALK_NO_REGISTER. Returns WALK_AT_ROOT, or else leaves the
 * frames as they were. */
enum walk_result frame_search_continue(struct walk *walk);
