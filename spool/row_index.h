/* Keeps the rows of an array distinct, by finding an equal one before a row is appended. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define ROW_INDEX_NONE UINT32_MAX

typedef struct row_index row_index;

/* Two rows are equal if they start with the same `key_size` bytes, which must hold no padding and
 * must not change. Rows that `rows` has already are never found, and from now on only the index may
 * append to it. */
struct row_index *row_index_create(GArray *rows, size_t key_size);
void row_index_destroy(struct row_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(row_index, row_index_destroy)

/* Empties the array too. */
void row_index_clear(struct row_index *index);

/* Returns the place of the row that has the key, or ROW_INDEX_NONE. */
uint32_t row_index_find(struct row_index *index, const void *key);

/* Returns the place of the row that is equal to this one. Without such a row, it appends it. */
uint32_t row_index_intern(struct row_index *index, const void *row);
