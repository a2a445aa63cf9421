#include "analyzer/query/costs/grouping.h"

#include "analyzer/query/categories.h"
#include "spool/row_index.h"

G_STATIC_ASSERT(sizeof(struct group) == sizeof(char *) + 4 * sizeof(uint32_t)); /* no padding */

/* Equal names have equal addresses, because an experiment holds each text once. */
static uint32_t intern_group(struct grouping *grouping, struct group group)
{
    return row_index_intern(grouping->index, &group);
}

static struct group name_group(const char *name)
{
    return (struct group){name, NO_ROW, NO_ROW, NO_ROW, 0};
}

static struct group function_group(const struct experiment *experiment, uint32_t index)
{
    const struct function *function = ROW(experiment->functions, function, index);
    return (struct group){experiment_text(experiment, function->name), index, function->module,
                          function->file, function->line};
}

static struct group loop_group(const struct experiment *experiment, uint32_t index)
{
    const struct loop *loop = ROW(experiment->loops, loop, index);
    struct group group = function_group(experiment, loop->function);
    group.file = loop->file;
    group.line = loop->first_line;
    return group;
}

static struct group module_group(const struct experiment *experiment, uint32_t index)
{
    const struct function *function = ROW(experiment->functions, function, index);
    if (!function_is_code(function))
        return name_group(experiment_text(experiment, function->name));
    const struct module *module = ROW(experiment->modules, module, function->module);
    struct group group = name_group(experiment_text(experiment, module->name));
    group.module = function->module;
    return group;
}

static void add_numbered_groups(struct grouping *grouping)
{
    const struct experiment *experiment = grouping->selection->experiment;
    enum grouping_kind kind = grouping->kind;
    uint32_t count = kind == GROUP_BY_FUNCTION   ? experiment->functions->len
                     : kind == GROUP_BY_LOOP     ? experiment->loops->len
                     : kind == GROUP_BY_CATEGORY ? CATEGORY_COUNT
                                                 : 0;
    g_array_set_size(grouping->groups, count);
    for (uint32_t i = 0; i < count; i++)
        *ROW(grouping->groups, group, i) = kind == GROUP_BY_FUNCTION ? function_group(experiment, i)
                                           : kind == GROUP_BY_LOOP   ? loop_group(experiment, i)
                                                                     : name_group(category_name(i));
}

/* Puts the group in front of the location's others, so add them from the innermost outwards. */
static void add_member(struct grouping *grouping, uint32_t location, uint32_t group)
{
    g_array_insert_val(grouping->members, grouping->first_members[location], group);
}

static void add_frames(struct grouping *grouping, uint32_t index)
{
    const struct experiment *experiment = grouping->selection->experiment;
    const struct location *location = ROW(experiment->locations, location, index);
    bool is_by_line = grouping->kind == GROUP_BY_LINE;
    struct group holder = function_group(experiment, location->function);
    uint32_t file = location->file, line = location->line;
    for (uint32_t at = location->inlined; at != NO_ROW;) {
        const struct inlined *inlined = ROW(experiment->inlineds, inlined, at);
        struct group group = {experiment_text(experiment, inlined->name), NO_ROW, holder.module,
                              is_by_line ? file : inlined->file, is_by_line ? line : inlined->line};
        add_member(grouping, index, intern_group(grouping, group));
        file = inlined->call_file;
        line = inlined->call_line;
        at = inlined->parent;
    }
    if (is_by_line) {
        holder.file = file;
        holder.line = line;
    }
    /* Identify the function by its source position alone, so that it shares a group with its
     * inlined copies. */
    if (grouping->kind != GROUP_BY_FRAME && holder.file != NO_ROW)
        holder.function = NO_ROW;
    add_member(grouping, index, intern_group(grouping, holder));
}

static void add_members(struct grouping *grouping, uint32_t index)
{
    const struct experiment *experiment = grouping->selection->experiment;
    const struct location *location = ROW(experiment->locations, location, index);
    switch (grouping->kind) {
    case GROUP_BY_FUNCTION:
        add_member(grouping, index, location->function);
        break;
    case GROUP_BY_LOOP:
        for (uint32_t at = location->loop; at != NO_ROW;
             at = ROW(experiment->loops, loop, at)->parent)
            add_member(grouping, index, at);
        break;
    case GROUP_BY_MODULE:
        add_member(grouping, index,
                   intern_group(grouping, module_group(experiment, location->function)));
        break;
    case GROUP_BY_INLINED:
    case GROUP_BY_LINE:
    case GROUP_BY_FRAME:
        add_frames(grouping, index);
        break;
    default:
        break;
    }
}

static bool is_hidden(const struct grouping *grouping, const struct location *location)
{
    return grouping->kind != GROUP_BY_FRAME &&
           grouping->selection->hidden_functions[location->function];
}

static void assign_by_location(struct grouping *grouping)
{
    for (uint32_t context = 0; context < grouping->selection->experiment->contexts->len;
         context++) {
        unsigned count;
        const uint32_t *groups = grouping_at(grouping, context, &count);
        grouping->owners[context] = count > 0 ? groups[count - 1] : NO_ROW;
    }
}

/* MPI functions call each other. The outermost one is the call that the program made. */
static uint32_t mpi_call_of(struct grouping *grouping, uint32_t context, text_id *calls)
{
    const struct experiment *experiment = grouping->selection->experiment;
    uint32_t parent = ROW(experiment->contexts, context, context)->parent;
    calls[context] = parent != NO_ROW && calls[parent]
                         ? calls[parent]
                         : context_function(experiment, context)->mpi_call;
    const char *name =
        calls[context] ? experiment_text(experiment, calls[context]) : "[no known call]";
    return intern_group(grouping, name_group(name));
}

static void assign_by_callers(struct grouping *grouping)
{
    const struct experiment *experiment = grouping->selection->experiment;
    g_autofree uint8_t *categories = categories_by_context(experiment);
    g_autofree text_id *calls = g_new0(text_id, experiment->contexts->len);
    for (uint32_t context = 0; context < experiment->contexts->len; context++) {
        uint32_t owner = categories[context];
        if (grouping->kind == GROUP_BY_MPI_CALL)
            owner = owner == CATEGORY_MPI ? mpi_call_of(grouping, context, calls) : NO_ROW;
        grouping->owners[context] =
            is_hidden(grouping, context_location(experiment, context)) ? NO_ROW : owner;
    }
}

struct grouping *grouping_create(const struct selection *selection, enum grouping_kind kind)
{
    const struct experiment *experiment = selection->experiment;
    struct grouping *grouping = g_new(struct grouping, 1);
    *grouping = (struct grouping){
        .selection = selection,
        .kind = kind,
        .groups = g_array_new(false, false, sizeof(struct group)),
        .owners = g_new(uint32_t, experiment->contexts->len),
        .members =
            g_array_sized_new(false, false, sizeof(uint32_t), experiment->locations->len + 1),
        .first_members = g_new0(uint32_t, experiment->locations->len + 1),
    };
    add_numbered_groups(grouping);
    grouping->index = row_index_create(grouping->groups, sizeof(struct group));
    for (uint32_t i = 0; i < experiment->locations->len; i++) {
        /* Hidden code makes groups too, so that the others keep the numbers of their stored
         * spreads. */
        add_members(grouping, i);
        if (is_hidden(grouping, ROW(experiment->locations, location, i)))
            g_array_set_size(grouping->members, grouping->first_members[i]);
        grouping->first_members[i + 1] = grouping->members->len;
    }
    if (kind == GROUP_BY_CATEGORY || kind == GROUP_BY_MPI_CALL)
        assign_by_callers(grouping);
    else
        assign_by_location(grouping);
    return grouping;
}

void grouping_destroy(struct grouping *grouping)
{
    if (!grouping)
        return;
    g_array_unref(grouping->groups);
    g_free(grouping->owners);
    g_array_unref(grouping->members);
    g_free(grouping->first_members);
    row_index_destroy(grouping->index);
    g_free(grouping);
}

const uint32_t *grouping_at(const struct grouping *grouping, uint32_t context, unsigned *count)
{
    uint32_t location = ROW(grouping->selection->experiment->contexts, context, context)->location;
    *count = grouping->first_members[location + 1] - grouping->first_members[location];
    return &g_array_index(grouping->members, uint32_t, grouping->first_members[location]);
}
