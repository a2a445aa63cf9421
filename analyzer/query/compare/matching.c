#include "analyzer/query/compare/matching.h"

#include "common/order.h"

#include <string.h>

struct matcher {
    bool trusts_order;
    GHashTable *known_by_name; /* arrays of struct candidate, each as it was last seen */
    uint32_t identities;
};

struct matcher *matcher_create(bool trusts_order)
{
    struct matcher *matcher = g_new0(struct matcher, 1);
    matcher->trusts_order = trusts_order;
    matcher->known_by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    return matcher;
}

void matcher_destroy(struct matcher *matcher)
{
    g_hash_table_unref(matcher->known_by_name);
    g_free(matcher);
}

static int by_name_and_position(const void *first, const void *second)
{
    const struct candidate *a = *(struct candidate *const *)first;
    const struct candidate *b = *(struct candidate *const *)second;
    int order = strcmp(a->name, b->name);
    return order ?: smaller_first(a->position, b->position);
}

/* The two arrays hold the candidates that are still unpaired. */
static void pair(GPtrArray *known, unsigned known_index, GPtrArray *fresh, unsigned fresh_index)
{
    struct candidate *earlier = g_ptr_array_remove_index(known, known_index);
    struct candidate *later = g_ptr_array_remove_index(fresh, fresh_index);
    later->identity = earlier->identity;
    *earlier = *later;
}

static const struct candidate *candidate_at(const GPtrArray *candidates, unsigned index)
{
    return candidates->pdata[index];
}

static void pair_in_order(GPtrArray *known, GPtrArray *fresh)
{
    if (known->len != fresh->len)
        return;
    for (unsigned i = 0; i < known->len; i++)
        if (candidate_at(known, i)->shape != candidate_at(fresh, i)->shape)
            return;
    for (unsigned i = known->len; i-- > 0;)
        pair(known, i, fresh, i);
}

static void pair_by_key(GPtrArray *known, GPtrArray *fresh, unsigned key)
{
    for (unsigned i = fresh->len; i-- > 0;) {
        for (unsigned j = known->len; j-- > 0;) {
            if (g_str_equal(candidate_at(fresh, i)->keys[key], candidate_at(known, j)->keys[key])) {
                pair(known, j, fresh, i);
                break;
            }
        }
    }
}

static void match_same_name(struct matcher *matcher, GPtrArray *fresh)
{
    const char *name = candidate_at(fresh, 0)->name;
    GArray *earlier = g_hash_table_lookup(matcher->known_by_name, name);
    if (!earlier) {
        earlier = g_array_new(false, false, sizeof(struct candidate));
        g_hash_table_insert(matcher->known_by_name, (gpointer)name, earlier);
    }
    g_autoptr(GPtrArray) known = g_ptr_array_sized_new(earlier->len);
    for (unsigned i = 0; i < earlier->len; i++)
        g_ptr_array_add(known, &g_array_index(earlier, struct candidate, i));
    g_ptr_array_sort(known, by_name_and_position);

    if (matcher->trusts_order)
        pair_in_order(known, fresh);
    for (unsigned key = 0; key < MATCH_KEYS; key++)
        pair_by_key(known, fresh, key);
    if (!matcher->trusts_order)
        pair_in_order(known, fresh);
    for (unsigned i = 0; i < fresh->len; i++) {
        struct candidate *candidate = fresh->pdata[i];
        candidate->identity = matcher->identities++;
        g_array_append_vals(earlier, candidate, 1);
    }
}

void matcher_add_run(struct matcher *matcher, GArray *candidates)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(candidates->len);
    for (unsigned i = 0; i < candidates->len; i++)
        g_ptr_array_add(sorted, &g_array_index(candidates, struct candidate, i));
    g_ptr_array_sort(sorted, by_name_and_position);
    for (unsigned at = 0; at < sorted->len;) {
        g_autoptr(GPtrArray) same_name = g_ptr_array_new();
        const char *name = candidate_at(sorted, at)->name;
        while (at < sorted->len && g_str_equal(candidate_at(sorted, at)->name, name))
            g_ptr_array_add(same_name, sorted->pdata[at++]);
        match_same_name(matcher, same_name);
    }
}
