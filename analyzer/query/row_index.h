/* Keeps the rows of an array distinct, by finding an equal one before a row is appended. */
#pragma once

#include <glib.h>
#include <stdint.h>

GHashTable *row_index_create(void);

/* Returns the place in `rows` of the row that starts with the same `key_size` bytes, which must
 * hold no padding. Without such a row, it appends this one. */
uint32_t row_index_intern(GHashTable *index, GArray *rows, const void *row, size_t key_size);
