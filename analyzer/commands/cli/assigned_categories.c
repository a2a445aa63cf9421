#include "analyzer/commands/cli/assigned_categories.h"

#include "analyzer/query/selection/name_list.h"
#include "common/message.h"

#include <string.h>

/* Returns CATEGORY_COUNT for an unknown name. The summary's spellings are accepted too. */
static enum category category_named(const char *name)
{
    if (g_ascii_strcasecmp(name, "I/O") == 0)
        return CATEGORY_IO;
    if (g_ascii_strcasecmp(name, "OpenMP") == 0)
        return CATEGORY_OMP;
    enum category category = 0;
    while (category < CATEGORY_COUNT && g_ascii_strcasecmp(name, category_name(category)) != 0)
        category++;
    return category;
}

static void assign(struct experiment *experiment, const char *modules, enum category category)
{
    uint32_t count = experiment->modules->len;
    g_autofree const char **names = g_new(const char *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        names[i] = experiment_text(experiment, ROW(experiment->modules, module, i)->name);
    g_autofree bool *is_other = g_new(bool, count + 1);
    struct error error;
    if (name_list_hide_others(modules, names, count, is_other, "module", &error) < 0)
        message_warning("--category: %s", error.text);
    for (uint32_t i = 0; i < experiment->functions->len; i++) {
        struct function *function = ROW(experiment->functions, function, i);
        bool is_code = function_is_code(function);
        if (is_code && !is_other[function->module])
            function->category = category;
    }
}

/* Reads each "MODULES=CATEGORY" of the list, and applies it unless `experiment` is NULL. */
static int read_list(struct experiment *experiment, const char *list, struct error *error)
{
    do {
        size_t length = strcspn(list, "=:");
        g_autofree char *modules = g_strstrip(g_strndup(list, length));
        if (!list[length] || !*modules)
            return error_set(error, "--category takes libraries and their categories, as in "
                                    "--category=libsolver=Math,libout=IO");
        list += length + 1;
        list += strspn(list, " ");
        g_autofree char *name = g_strndup(list, strcspn(list, ", "));
        enum category category = category_named(name);
        if (category == CATEGORY_COUNT) {
            g_autoptr(GString) known = g_string_new("");
            for (enum category other = 0; other < CATEGORY_COUNT; other++)
                g_string_append_printf(known, "%s%s", other ? ", " : "", category_name(other));
            return error_set(error, "--category: \"%s\" is none of %s", name, known->str);
        }
        if (experiment)
            assign(experiment, modules, category);
        list += strlen(name);
        list += strspn(list, ", ");
    } while (*list);
    return 0;
}

int assigned_categories_check(const char *list, struct error *error)
{
    return read_list(NULL, list, error);
}

void assigned_categories_apply(struct experiment *experiment, const char *list)
{
    struct error impossible;
    read_list(experiment, list, &impossible);
}
