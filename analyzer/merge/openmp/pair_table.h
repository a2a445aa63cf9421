/* A hash table from a pair of numbers to a row. Create it with g_hash_table_new(NULL, NULL). */
#pragma once

#include "h5schema/experiment.h"

static inline gpointer pair(uint32_t first, uint32_t second)
{
    /* GLib hashes only the low half of a pointer, so that half depends on both numbers. */
    uint64_t key = (uint64_t)first << 32 | (second + first * 2654435761U);
    return GSIZE_TO_POINTER(key); // NOLINT(performance-no-int-to-ptr)
}

/* NO_ROW when the table lacks the key. */
static inline uint32_t pair_table_find(GHashTable *table, gpointer key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key)) - 1;
}

/* Returns `row`. */
static inline uint32_t pair_table_keep(GHashTable *table, gpointer key, uint32_t row)
{
    g_hash_table_insert(table, key, GUINT_TO_POINTER(row + 1));
    return row;
}
