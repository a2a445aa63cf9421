#include "analyzer/query/selection/name_list.h"

#include "common/ranges.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAMES_SUGGESTED = 8,
    LONGEST_NAME_SUGGESTED = 60,
};

typedef bool matcher(const char *item, const char *name);

static bool matches_host_list(const char *item, const char *name)
{
    while (*item) {
        const char *close = *item == '[' ? strchr(item, ']') : NULL;
        if (!close || !g_ascii_isdigit(*name)) {
            if (g_ascii_tolower(*item++) != g_ascii_tolower(*name++))
                return false;
            continue;
        }
        g_autofree char *numbers = g_strndup(item + 1, (size_t)(close - item - 1));
        struct ranges ranges;
        struct error ignored;
        char *rest;
        unsigned long number = strtoul(name, &rest, 10);
        if (ranges_parse(&ranges, numbers, &ignored) < 0 || number > UINT32_MAX ||
            !ranges_contain(&ranges, (uint32_t)number))
            return false;
        item = close + 1;
        name = rest;
    }
    return *name == '\0' || *name == '.' || *name == '(';
}

static bool matches_pattern(const char *item, const char *name)
{
    return matches_host_list(item, name) || fnmatch(item, name, FNM_CASEFOLD) == 0;
}

static matcher *whole_matcher(const char *item)
{
    return strpbrk(item, "*?") ? matches_pattern : matches_host_list;
}

/* Matches any part of the name, unless the match ends inside a number: "n1" must not match "n10".
 */
static bool matches_part(const char *item, const char *name)
{
    const char *found = strcasestr(name, item);
    return found &&
           !(g_ascii_isdigit(item[strlen(item) - 1]) && g_ascii_isdigit(found[strlen(item)]));
}

static bool reveal(matcher *matches, const char *item, const char *const *names, size_t count,
                   bool *hidden)
{
    bool has_match = false;
    for (size_t i = 0; i < count; i++) {
        if (matches(item, names[i])) {
            hidden[i] = false;
            has_match = true;
        }
    }
    return has_match;
}

/* Separators within brackets belong to the item. */
static size_t item_length(const char *list)
{
    size_t length = 0;
    for (int depth = 0; list[length] && (depth > 0 || !strchr(", ", list[length])); length++)
        depth += (strchr("[(<", list[length]) != NULL) - (strchr("])>", list[length]) != NULL);
    return length;
}

static int explain_no_match(const char *item, const char *const *names, size_t count,
                            const char *noun, struct error *error)
{
    g_autoptr(GString) known = g_string_new("");
    size_t next = 0;
    for (unsigned shown = 0; next < count && shown < NAMES_SUGGESTED; next++)
        if (*names[next] && strlen(names[next]) <= LONGEST_NAME_SUGGESTED)
            g_string_append_printf(known, "%s%s", shown++ ? ", " : "", names[next]);
    return error_set(error, "no %s matches \"%s\": the experiment has %s%s", noun, item,
                     known->len ? known->str : "none", next < count ? ", ..." : "");
}

int name_list_hide_others(const char *list, const char *const *names, size_t count, bool *hidden,
                          const char *noun, struct error *error)
{
    memset(hidden, true, count);
    if (!list[strspn(list, ", ")])
        return error_set(error, "the list of %ss is empty", noun);
    /* A name may itself hold spaces or commas. */
    if (reveal(whole_matcher(list), list, names, count, hidden))
        return 0;
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        g_autofree char *item = g_strndup(list, item_length(list));
        list += strlen(item);
        if (!reveal(whole_matcher(item), item, names, count, hidden) &&
            !reveal(matches_part, item, names, count, hidden))
            return explain_no_match(item, names, count, noun, error);
    }
    return 0;
}
