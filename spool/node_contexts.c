#include "spool/node_contexts.h"

#include "spool/row_index.h"
#include "spool/task_schema.h"

/* This runs within the job's limit on memory. Contexts beyond this many are not remembered, and are
 * joined by the merge. */
enum {
    MOST_REMEMBERED = 3 << 17
};

struct known_context {
    struct spool_context key; /* with the node's numbers for its parent and module */
    uint32_t number;
};

struct node_contexts {
    GArray *modules; /* of struct module_id; a module's number is its place plus one */
    GArray *known;   /* of struct known_context */
    struct row_index *module_index, *known_index;
    uint32_t count;
};

struct node_contexts *node_contexts_create(void)
{
    struct node_contexts *contexts = g_new0(struct node_contexts, 1);
    contexts->modules = g_array_new(false, false, sizeof(struct module_id));
    contexts->known = g_array_new(false, false, sizeof(struct known_context));
    contexts->module_index = row_index_create(contexts->modules, sizeof(struct module_id));
    contexts->known_index = row_index_create(contexts->known, sizeof(struct spool_context));
    return contexts;
}

void node_contexts_destroy(struct node_contexts *contexts)
{
    row_index_destroy(contexts->module_index);
    row_index_destroy(contexts->known_index);
    g_array_unref(contexts->modules);
    g_array_unref(contexts->known);
    g_free(contexts);
}

/* 0 for the markers, and SPOOL_NONE for a module whose addresses mean nothing to other tasks. */
static uint32_t module_number(struct node_contexts *contexts, const struct spool_module *module)
{
    if (module->kind != MODULE_FILE || module->id.size == 0)
        return module->kind == MODULE_MARKER ? 0 : SPOOL_NONE;
    return row_index_intern(contexts->module_index, &module->id) + 1;
}

static void renumber_references(struct spool_task *task, const uint32_t *numbers)
{
    for (int table = 0; table < SPOOL_TABLE_COUNT; table++) {
        for (unsigned i = 0; i < task_schema[table].column_count; i++) {
            const struct schema_column *column = &task_schema[table].columns[i];
            if (column->target == SPOOL_CONTEXTS)
                schema_renumber(column, task->tables[table]->data, task_schema[table].row_size,
                                task->tables[table]->len, numbers);
        }
    }
}

void node_contexts_join(struct node_contexts *contexts, struct spool_task *task)
{
    g_autofree uint32_t *modules = g_new0(uint32_t, task->modules->len + 1);
    for (guint i = 0; i < task->modules->len; i++)
        modules[i] = module_number(contexts, &g_array_index(task->modules, struct spool_module, i));

    struct spool_context *rows = (struct spool_context *)task->contexts->data;
    g_autofree uint32_t *numbers = g_new0(uint32_t, task->contexts->len + 1);
    g_autofree bool *is_shared = g_new0(bool, task->contexts->len + 1);
    task->first_context = contexts->count;
    for (guint i = 0; i < task->contexts->len; i++) {
        struct spool_context row = rows[i];
        bool is_root = row.parent == SPOOL_NONE;
        is_shared[i] = modules[row.module] != SPOOL_NONE && (is_root || is_shared[row.parent]);
        row.parent = is_root ? SPOOL_NONE : numbers[row.parent];
        struct known_context wanted = {{row.address, row.parent, modules[row.module]},
                                       contexts->count};
        uint32_t known =
            is_shared[i] ? row_index_find(contexts->known_index, &wanted) : ROW_INDEX_NONE;
        if (known != ROW_INDEX_NONE) {
            numbers[i] = g_array_index(contexts->known, struct known_context, known).number;
            continue;
        }
        numbers[i] = wanted.number;
        if (is_shared[i] && contexts->known->len < MOST_REMEMBERED)
            row_index_intern(contexts->known_index, &wanted);
        rows[contexts->count++ - task->first_context] = row;
    }
    g_array_set_size(task->contexts, contexts->count - task->first_context);
    renumber_references(task, numbers);
}
