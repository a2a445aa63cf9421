#include "analyzer/query/rank_list.h"

#include "common/order.h"

#include <stdbool.h>

static int by_number(const void *first, const void *second)
{
    return smaller_first(*(const uint32_t *)first, *(const uint32_t *)second);
}

char *rank_list_format(GArray *ranks)
{
    g_array_sort(ranks, by_number);
    const uint32_t *numbers = (const uint32_t *)ranks->data;
    GString *list = g_string_new("");
    for (guint first = 0, last = 0; first < ranks->len; first = ++last) {
        while (last + 1 < ranks->len && numbers[last + 1] - numbers[last] <= 1)
            last++;
        g_string_append_printf(list, "%s%u", first ? "," : "", numbers[first]);
        if (numbers[last] > numbers[first])
            g_string_append_printf(list, "-%u", numbers[last]);
    }
    return g_string_free(list, false);
}
