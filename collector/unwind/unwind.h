/* Turns a sample's registers and stack into a call chain. One thread uses all of this. */
#pragma once

#include "binary/elf_file.h"
#include "collector/unwind/call_chain.h"
#include "collector/unwind/registers.h"
#include "collector/unwind/sample.h"
#include "common/params.h"

#include <stdbool.h>

struct unwinder;

/* What has been learnt of one thread's stack, until it execs or exits. */
struct unwind_thread;

struct unwinder *unwinder_create(enum backtrace_mode mode);
void unwinder_destroy(struct unwinder *unwinder);

/* How soon the rings should be read next, given the clock's period. It is a few milliseconds or
 * less while callers beyond the stack's copy are being read from the live process, and a
 * few periods for some time afterwards. */
uint64_t unwinder_max_delay_ns(const struct unwinder *unwinder, uint64_t period_ns);

/* `file` must outlive the module. Does no work until a frame lies in it. */
struct unwind_module *unwind_module_create(struct unwinder *unwinder, const struct elf_file *file);
void unwind_module_destroy(struct unwind_module *module);

struct unwind_thread *unwind_thread_create(void);
void unwind_thread_destroy(struct unwind_thread *thread);

/* With BACKTRACE_OFF the chain is the leaf alone, and truncated. */
void unwind_chain(struct unwinder *unwinder, struct unwind_thread *thread,
                  const struct unwind_sample *sample, struct call_chain *chain);

/* Takes the next sample of the thread whose truncated chain can now be completed, and gives the
 * whole chain. Call after unwind_chain, until it returns false. */
bool unwind_late_chain(struct unwind_thread *thread, struct late_sample *sample,
                       struct call_chain *chain);

/* For a thread whose chains are changed after unwinding: late ones would lack those changes. */
void unwind_drop_late_chains(struct unwind_thread *thread);

enum {
    FRAME_WORD_COUNT = REGISTER_COUNT + 128
};

/* What one frame's function had at hand: its registers by their DWARF numbers, and then its stack
 * from its stack pointer up. A register that is not known is 0. */
struct frame_words {
    bool is_in_call; /* otherwise it was interrupted */
    size_t count;
    uint64_t values[FRAME_WORD_COUNT];
};

/* For a frame of the chain that was unwound last, while its sample is valid. Only the sample is
 * used. There are no words unless `frame` was found at that depth. */
void unwind_frame_words(struct unwinder *unwinder, size_t depth, const struct unwind_frame *frame,
                        struct frame_words *words);
