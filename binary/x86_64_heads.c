#include "binary/x86_64_heads.h"

#include "common/golden_ratio.h"

enum {
    SLOT_BITS = 13,
    LONGEST_HEAD = 6,
};

/* It is read and written as one word, so threads need no lock. */
union head_slot {
    uint64_t word;
    struct {
        uint64_t bytes : 8 * LONGEST_HEAD, size : 4, instruction_size : 4, flow : 8;
    };
};

static union head_slot slots[1 << SLOT_BITS];

static uint64_t *slot_of(uint64_t head_bytes, unsigned size)
{
    return &slots[((head_bytes << 3 | size) * GOLDEN_MULTIPLIER) >> (64 - SLOT_BITS)].word;
}

bool x86_64_heads_find(const uint8_t *bytes, size_t size, struct x86_64_head *head)
{
    uint64_t head_bytes = 0;
    for (unsigned head_size = 1; head_size <= MIN(size, LONGEST_HEAD); head_size++) {
        head_bytes = head_bytes << 8 | bytes[head_size - 1];
        union head_slot slot = {__atomic_load_n(slot_of(head_bytes, head_size), __ATOMIC_RELAXED)};
        if (slot.bytes == head_bytes && slot.size == head_size) {
            *head = (struct x86_64_head){slot.size, slot.instruction_size, slot.flow};
            return slot.instruction_size <= size;
        }
    }
    return false;
}

void x86_64_heads_add(const uint8_t *bytes, struct x86_64_head head)
{
    if (head.size > LONGEST_HEAD)
        return;
    union head_slot slot = {
        .size = head.size, .instruction_size = head.instruction_size, .flow = head.flow};
    for (unsigned i = 0; i < head.size; i++)
        slot.bytes = (uint64_t)slot.bytes << 8 | bytes[i];
    __atomic_store_n(slot_of(slot.bytes, head.size), slot.word, __ATOMIC_RELAXED);
}
