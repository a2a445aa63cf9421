/* A GHashTable would need a copy of each key, and takes several times as long on a large tree. */
#include "spool/row_index.h"

#include <stdbool.h>
#include <string.h>
#include <xxhash.h>

enum {
    FEWEST_SLOTS = 64
};

struct slot {
    uint32_t hash;
    uint32_t end; /* the row's place plus one; 0 in a free slot */
};

struct row_index {
    GArray *rows;
    size_t row_size, key_size;
    struct slot *slots;
    size_t slot_count; /* a power of two, of which at most three quarters are used */

    /* Frames come in the order of their chains, so the row after the last answer is tried first. */
    uint32_t likely;
};

static void replace_slots(struct row_index *index, size_t count)
{
    index->slots = g_new0(struct slot, count);
    index->slot_count = count;
}

struct row_index *row_index_create(GArray *rows, size_t key_size)
{
    struct row_index *index = g_new(struct row_index, 1);
    *index = (struct row_index){.rows = rows,
                                .row_size = g_array_get_element_size(rows),
                                .key_size = key_size,
                                .likely = ROW_INDEX_NONE};
    replace_slots(index, FEWEST_SLOTS);
    return index;
}

void row_index_destroy(struct row_index *index)
{
    g_free(index->slots);
    g_free(index);
}

/* It keeps room for about as many rows as it had. */
void row_index_clear(struct row_index *index)
{
    g_free(index->slots);
    replace_slots(index, MAX((size_t)1 << g_bit_storage(index->rows->len), FEWEST_SLOTS));
    g_array_set_size(index->rows, 0);
    index->likely = ROW_INDEX_NONE;
}

static bool has_key(const struct row_index *index, uint32_t row, const void *key)
{
    return memcmp(index->rows->data + row * index->row_size, key, index->key_size) == 0;
}

/* Returns the slot of the row with that key, or else a free one. A NULL key matches no row. */
static struct slot *find_slot(const struct row_index *index, uint32_t hash, const void *key)
{
    for (size_t at = hash;; at++) {
        struct slot *slot = &index->slots[at & (index->slot_count - 1)];
        if (slot->end == 0 || (key && slot->hash == hash && has_key(index, slot->end - 1, key)))
            return slot;
    }
}

static uint32_t hash_of(const struct row_index *index, const void *key)
{
    return (uint32_t)XXH3_64bits(key, index->key_size);
}

uint32_t row_index_find(struct row_index *index, const void *key)
{
    if (index->likely < index->rows->len && has_key(index, index->likely, key))
        return index->likely++;
    uint32_t end = find_slot(index, hash_of(index, key), key)->end;
    if (end == 0)
        return ROW_INDEX_NONE;
    index->likely = end;
    return end - 1;
}

static void grow(struct row_index *index)
{
    g_autofree struct slot *old = index->slots;
    size_t old_count = index->slot_count;
    replace_slots(index, 2 * old_count);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].end)
            *find_slot(index, old[i].hash, NULL) = old[i];
}

uint32_t row_index_intern(struct row_index *index, const void *row)
{
    uint32_t found = row_index_find(index, row);
    if (found != ROW_INDEX_NONE)
        return found;
    if (index->rows->len >= index->slot_count / 4 * 3)
        grow(index);
    uint32_t hash = hash_of(index, row);
    index->likely = g_array_append_vals(index->rows, row, 1)->len;
    *find_slot(index, hash, NULL) = (struct slot){hash, index->rows->len};
    return index->rows->len - 1;
}
