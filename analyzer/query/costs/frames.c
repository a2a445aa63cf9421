#include "analyzer/query/costs/frames.h"

#include <string.h>

const char *source_file_name(const struct experiment *experiment, uint32_t file)
{
    const char *path = file == NO_ROW ? "" : source_file_path(experiment, file);
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *source_line_text(struct table *table, const struct experiment *experiment,
                             struct source_line line)
{
    if (line.file == NO_ROW || line.line == 0)
        return "";
    return table_format(table, "%s:%u", source_file_name(experiment, line.file), line.line);
}

struct source_line source_line_in_function(const struct experiment *experiment,
                                           const struct location *location)
{
    struct source_line line = {location->file, location->line};
    for (uint32_t at = location->inlined; at != NO_ROW;) {
        const struct inlined *inlined = ROW(experiment->inlineds, inlined, at);
        line = (struct source_line){inlined->call_file, inlined->call_line};
        at = inlined->parent;
    }
    return line;
}

void frames_append(GArray *frames, const struct experiment *experiment, uint32_t context)
{
    const struct location *location = context_location(experiment, context);
    struct source_frame frame = {.at = {location->file, location->line}};
    for (uint32_t at = location->inlined; at != NO_ROW;) {
        const struct inlined *inlined = ROW(experiment->inlineds, inlined, at);
        frame.name = experiment_text(experiment, inlined->name);
        g_array_append_val(frames, frame);
        frame.at = (struct source_line){inlined->call_file, inlined->call_line};
        at = inlined->parent;
    }
    frame.name = experiment_text(experiment, context_function(experiment, context)->name);
    g_array_append_val(frames, frame);
}

/* A stripped C library leaves some of these functions without a name. */
bool function_is_startup(const struct experiment *experiment, const struct function *function)
{
    static const char *const names[] = {"_start", "start_thread", "thread_start",
                                        "clone",  "clone3",       NULL};
    const char *name = experiment_text(experiment, function->name);
    if (function->kind == FUNCTION_UNNAMED)
        return function->category == CATEGORY_SYSTEM || function->category == CATEGORY_PTHREAD;
    return g_strv_contains(names, name) || g_str_has_prefix(name, "__libc_start_") ||
           g_str_has_prefix(name, "__clone");
}

/* Whether the context is the first Python frame of a script that the `python` command runs. */
static bool starts_script(const struct experiment *experiment, uint32_t context)
{
    if (context_function(experiment, context)->category != CATEGORY_PYTHON)
        return false;
    while ((context = ROW(experiment->contexts, context, context)->parent) != NO_ROW) {
        const struct function *caller = context_function(experiment, context);
        const char *name = experiment_text(experiment, caller->name);
        if (caller->category == CATEGORY_PYTHON || g_str_equal(name, "Py_FinalizeEx"))
            return false;
        if (g_str_equal(name, "Py_RunMain"))
            return true;
    }
    return false;
}

bool *frames_find_startup(const struct experiment *experiment)
{
    bool *is_startup = g_new(bool, experiment->contexts->len + 1);
    for (uint32_t context = 0; context < experiment->contexts->len; context++) {
        uint32_t parent = ROW(experiment->contexts, context, context)->parent;
        const struct function *function = context_function(experiment, context);
        is_startup[context] =
            (parent == NO_ROW || is_startup[parent]) && function_is_startup(experiment, function);
        /* A stripped program's `_start` is known by what it calls. */
        if (parent != NO_ROW && ROW(experiment->contexts, context, parent)->parent == NO_ROW &&
            context_function(experiment, parent)->kind == FUNCTION_UNNAMED &&
            g_str_has_prefix(experiment_text(experiment, function->name), "__libc_start_main"))
            is_startup[context] = is_startup[parent] = true;
        if (!starts_script(experiment, context))
            continue;
        for (; parent != NO_ROW; parent = ROW(experiment->contexts, context, parent)->parent)
            is_startup[parent] = true;
    }
    return is_startup;
}
