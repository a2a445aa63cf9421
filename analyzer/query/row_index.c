#include "analyzer/query/row_index.h"

GHashTable *row_index_create(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

uint32_t row_index_intern(GHashTable *index, GArray *rows, const void *row, size_t key_size)
{
    g_autoptr(GBytes) key = g_bytes_new(row, key_size);
    gpointer known;
    if (g_hash_table_lookup_extended(index, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_hash_table_insert(index, g_steal_pointer(&key), GUINT_TO_POINTER(rows->len));
    return g_array_append_vals(rows, row, 1)->len - 1;
}
