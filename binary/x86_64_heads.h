/* Remembers decoded x86-64 instructions, because Zydis takes about 100 ns for each. An
 * instruction's head is all that precedes its displacement and immediates. The head decides the
 * size and the flow, and a compiler uses few heads again and again. Thread-safe. */
#pragma once

#include "binary/instruction.h"

struct x86_64_head {
    uint8_t size;
    uint8_t instruction_size;
    enum flow flow;
};

/* False unless the `size` bytes begin with a whole instruction whose head is remembered. */
bool x86_64_heads_find(const uint8_t *bytes, size_t size, struct x86_64_head *head);

/* `bytes` begin with that head. It may take the place of another. */
void x86_64_heads_add(const uint8_t *bytes, struct x86_64_head head);
