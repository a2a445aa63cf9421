#include "analyzer/query/compare/identities.h"

#include "analyzer/query/compare/matching.h"
#include "analyzer/query/costs/frames.h"
#include "analyzer/query/rankings/loop_cells.h"

#include <string.h>

struct identities {
    struct matcher *functions, *loops;
    struct table *texts;
};

struct identities *identities_create(void)
{
    struct identities *identities = g_new(struct identities, 1);
    *identities = (struct identities){matcher_create(false), matcher_create(true), table_create(1)};
    return identities;
}

void identities_destroy(struct identities *identities)
{
    matcher_destroy(identities->functions);
    matcher_destroy(identities->loops);
    table_destroy(identities->texts);
    g_free(identities);
}

static const char *stable_name(struct table *texts, const struct experiment *experiment,
                               const struct function *function)
{
    const char *name = experiment_text(experiment, function->name);
    /* The name of unnamed code is an address, so it may match only within the same build. */
    if (function->kind == FUNCTION_UNNAMED)
        return table_format(
            texts, "%s %s", name,
            experiment_text(experiment,
                            ROW(experiment->modules, module, function->module)->build_id));
    const char *region = strstr(name, "(OpenMP region");
    return region ? table_format(texts, "%.*s(OpenMP)", (int)(region - name), name) : name;
}

static struct candidate describe_function(struct table *texts, const struct experiment *experiment,
                                          const struct function *function)
{
    const char *module =
        experiment_text(experiment, ROW(experiment->modules, module, function->module)->name);
    /* Two builds of a program may lie in different folders. */
    const char *file = source_file_name(experiment, function->file);
    const char *name = experiment_text(experiment, function->name);
    return (struct candidate){
        .name = stable_name(texts, experiment, function),
        .keys = {table_format(texts, "%s %s %s:%u", name, module, file, function->line),
                 table_format(texts, "%s %s", name, *file ? file : module)},
        .position = function->line ? function->line : function->address,
    };
}

static struct candidate describe_loop(struct table *texts, const struct experiment *experiment,
                                      const struct loop *loop, uint32_t function_identity)
{
    const struct function *function = ROW(experiment->functions, function, loop->function);
    uint32_t depth = 0;
    for (uint32_t at = loop->parent; at != NO_ROW; at = ROW(experiment->loops, loop, at)->parent)
        depth++;
    struct candidate candidate = {.name = table_format(texts, "%u", function_identity)};
    if (loop->file == NO_ROW) {
        candidate.position = loop->address;
        candidate.shape = depth;
        candidate.keys[0] = candidate.keys[1] =
            table_format(texts, "%" G_GUINT64_FORMAT " %u", loop->address - function->address,
                         loop->instructions);
        return candidate;
    }
    const char *file = source_file_name(experiment, loop->file);
    uint32_t origin = loop->file == function->file ? function->line : 0;
    candidate.position = (uint64_t)loop->first_line << 32 | depth;
    candidate.shape = depth ^ g_str_hash(file);
    candidate.keys[0] = table_format(texts, "%s %u %u", file, loop->first_line - origin, depth);
    candidate.keys[1] = table_format(texts, "%s %u", file, loop->first_line - origin);
    return candidate;
}

static uint32_t *identify_functions(struct identities *identities,
                                    const struct experiment *experiment)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    g_array_set_size(candidates, experiment->functions->len);
    for (uint32_t i = 0; i < candidates->len; i++)
        *ROW(candidates, candidate, i) = describe_function(identities->texts, experiment,
                                                           ROW(experiment->functions, function, i));
    matcher_add_run(identities->functions, candidates);
    uint32_t *result = g_new(uint32_t, candidates->len + 1);
    for (uint32_t i = 0; i < candidates->len; i++)
        result[i] = ROW(candidates, candidate, i)->identity;
    return result;
}

static uint32_t *identify_loops(struct identities *identities, const struct experiment *experiment,
                                const uint32_t *functions)
{
    g_autofree struct loop_cells *cells = loop_cells_create(experiment, identities->texts);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
    uint32_t *result =
        g_new(uint32_t, experiment->loops->len + 1); /* at first, indexes of candidates */
    for (uint32_t i = 0; i < experiment->loops->len; i++) {
        const struct loop *loop = ROW(experiment->loops, loop, i);
        uint32_t original = (uint32_t)cells[i].source_loop_id;
        result[i] = original < i ? result[original] : candidates->len;
        if (original < i)
            continue;
        struct candidate candidate =
            describe_loop(identities->texts, experiment, loop, functions[loop->function]);
        g_array_append_val(candidates, candidate);
    }
    matcher_add_run(identities->loops, candidates);
    for (uint32_t i = 0; i < experiment->loops->len; i++)
        result[i] = ROW(candidates, candidate, result[i])->identity;
    return result;
}

void identities_assign(struct identities *identities, const struct experiment *experiment,
                       uint32_t **functions, uint32_t **loops)
{
    *functions = identify_functions(identities, experiment);
    *loops = identify_loops(identities, experiment, *functions);
}
