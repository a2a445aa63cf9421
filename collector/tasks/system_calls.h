/* What a process's code says of its system calls. */
#pragma once

#include "collector/code/address_space.h"
#include "collector/time/kernel_places.h"

struct system_calls;

/* `spaces` must outlive the result, which lasts until the process exits. */
struct system_calls *system_calls_create(const struct address_spaces *spaces);

/* Whether a sample with that leaf and those registers stands just after a system call. */
bool system_calls_returned(const struct system_calls *calls, const struct unwind_frame *leaf,
                           const uint64_t *registers);

/* How many ticks in the kernel such a sample can explain. */
unsigned system_calls_return_ticks(const struct system_calls *calls,
                                   const struct unwind_frame *leaf);

/* CAUSE_MPI beneath a call into MPI, CAUSE_OPENMP in that runtime, and otherwise CAUSE_OTHER. */
enum kernel_cause system_calls_runtime(struct system_calls *calls, const struct call_chain *chain);

/* A hash of the calls that lead into the OpenMP runtime, which is the same for a region's work and
 * its waits. It is 0 outside the runtime, and for a truncated chain. */
uint32_t system_calls_fork(struct system_calls *calls, const struct call_chain *chain);

/* The cause of the system call in which the chain ends. */
enum kernel_cause system_calls_cause(struct system_calls *calls, const struct call_chain *chain);

/* The run-time address of a function of the process's C library, or 0. */
uint64_t system_calls_find(struct system_calls *calls, const struct address_space *space,
                           const char *name);

/* The symbol of a frame in the C library; NULL elsewhere, and where it has none. */
const char *system_calls_c_function(struct system_calls *calls, const struct unwind_frame *frame);
