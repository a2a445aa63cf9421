#include "spool/node_contexts.h"

#include "spool/task_schema.h"

#include <string.h>
#include <xxhash.h>

/* This runs within the job's limit on memory. Contexts beyond this many are not remembered, and are
 * joined by the merge. */
enum {
    MOST_REMEMBERED = 1 << 18
};

struct known_context {
    struct spool_context key; /* with the node's numbers for its parent and module */
    uint32_t number;
};

struct node_contexts {
    GHashTable *modules;  /* from a struct module_id to its number plus one */
    GHashTable *contexts; /* a set of struct known_context */
    uint32_t count;
};

static guint hash_module(const void *id)
{
    return (guint)XXH3_64bits(id, sizeof(struct module_id));
}

static gboolean is_same_module(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct module_id)) == 0;
}

static guint hash_context(const void *key)
{
    return (guint)XXH3_64bits(key, sizeof(struct spool_context));
}

static gboolean is_same_context(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(struct spool_context)) == 0;
}

struct node_contexts *node_contexts_create(void)
{
    struct node_contexts *contexts = g_new0(struct node_contexts, 1);
    contexts->modules = g_hash_table_new_full(hash_module, is_same_module, g_free, NULL);
    contexts->contexts = g_hash_table_new_full(hash_context, is_same_context, g_free, NULL);
    return contexts;
}

void node_contexts_destroy(struct node_contexts *contexts)
{
    g_hash_table_unref(contexts->modules);
    g_hash_table_unref(contexts->contexts);
    g_free(contexts);
}

/* 0 for the markers, and SPOOL_NONE for a module whose addresses mean nothing to other tasks. */
static uint32_t module_number(struct node_contexts *contexts, const struct spool_module *module)
{
    if (module->kind != MODULE_FILE || module->id.size == 0)
        return module->kind == MODULE_MARKER ? 0 : SPOOL_NONE;
    if (!g_hash_table_contains(contexts->modules, &module->id))
        g_hash_table_insert(contexts->modules, g_memdup2(&module->id, sizeof module->id),
                            GUINT_TO_POINTER(g_hash_table_size(contexts->modules) + 1));
    return GPOINTER_TO_UINT(g_hash_table_lookup(contexts->modules, &module->id));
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
        const struct known_context *known =
            is_shared[i] ? g_hash_table_lookup(contexts->contexts, &wanted) : NULL;
        numbers[i] = known ? known->number : wanted.number;
        if (known)
            continue;
        if (is_shared[i] && g_hash_table_size(contexts->contexts) < MOST_REMEMBERED)
            g_hash_table_add(contexts->contexts, g_memdup2(&wanted, sizeof wanted));
        rows[contexts->count++ - task->first_context] = row;
    }
    g_array_set_size(task->contexts, contexts->count - task->first_context);
    renumber_references(task, numbers);
}
