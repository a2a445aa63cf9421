#include "collector/unwind/site_cache.h"

#include "common/golden_ratio.h"

#include <glib.h>

enum {
    SET_BITS = 12,
    WAYS = 2,
};

struct cached_site {
    uint64_t key; /* 0 while unused */
    struct code_site site;
};

struct site_cache {
    /* Leaf addresses are many and return addresses recur, so each kind has its own half of the
     * cache and cannot evict the other. */
    struct cached_site sets[2][1 << SET_BITS][WAYS];
};

struct site_cache *site_cache_create(void)
{
    return g_new0(struct site_cache, 1);
}

void site_cache_destroy(struct site_cache *cache)
{
    g_free(cache);
}

const struct code_site *site_cache_get(struct site_cache *cache, struct unwind_module *module,
                                       struct code_location location)
{
    uint64_t key = location.address ^ module_serial(module) * 0xd6e8feb86659fd93ULL;
    size_t index = (key * GOLDEN_MULTIPLIER) >> (64 - SET_BITS);
    struct cached_site *set = cache->sets[location.is_return][index];
    if (set[0].key == key)
        return &set[0].site;
    if (set[1].key == key)
        return &set[1].site;
    set[1] = set[0];
    set[0] = (struct cached_site){key, module_describe(module, location)};
    return &set[0].site;
}
