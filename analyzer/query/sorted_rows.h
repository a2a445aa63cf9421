/* Bisection in an array of structs that is sorted by a member of type uint32_t. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* How many rows have less than `key` in the member at `offset`. */
static inline uint32_t sorted_rows_below(const GArray *rows, size_t offset, uint32_t key)
{
    size_t size = g_array_get_element_size((GArray *)rows);
    uint32_t low = 0, high = rows->len;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)(rows->data + middle * size + offset) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
