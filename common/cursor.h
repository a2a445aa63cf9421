/* A bounds-checked reader for all little-endian binary input. A read past the end gives zeros and
 * sets `failed`, so a parser needs to check only once, after its last read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

/* The next `size` bytes, unaligned, or NULL. */
static inline const void *cursor_take(struct cursor *cursor, size_t size)
{
    if (cursor->failed || size > cursor->left) {
        cursor->failed = true;
        cursor->left = 0;
        return NULL;
    }
    const void *taken = cursor->at;
    if (size) /* an empty cursor may be over NULL */
        cursor->at += size;
    cursor->left -= size;
    return taken;
}

/* An unsigned integer of at most 8 bytes. */
static inline uint64_t cursor_integer(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const void *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_integer(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_integer(cursor, 8);
}

/* A cursor over the next `size` bytes, which has failed if they are not there. */
static inline struct cursor cursor_split(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return (struct cursor){.at = bytes, .left = bytes ? size : 0, .failed = cursor->failed};
}

/* DWARF's unsigned integer of variable length. It may have ten bytes, which hold 64 bits. */
static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
    uint64_t value = 0;
    for (size_t shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_integer(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    cursor->failed = true;
    cursor->left = 0;
    return 0;
}

/* A string with its terminator, or "". */
static inline const char *cursor_string(struct cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    const char *text = cursor_take(cursor, length + 1);
    return text ? text : "";
}
