#include "analyzer/merge/context_tree.h"

#include "analyzer/code/symbols/range_map.h"
#include "common/order.h"
#include "spool/row_index.h"

#include <xxhash.h>

#define MOST_PATHS 4

/* What tells modules apart: a file by its id, if it has one, and others by their kind and path. */
struct module_key {
    struct module_id id;
    uint32_t kind;
    const char *path;
};

struct context_tree {
    struct experiment *experiment;
    const char *spool_folder;
    GPtrArray *modules;
    GHashTable *module_rows; /* from a struct module_key to a row plus one */

    /* Of struct spool_context, with the experiment's numbers. A site has no use for `parent`. */
    GArray *contexts, *sites;
    struct row_index *context_index, *site_index;

    GArray *task_rows; /* of uint32_t: what context_tree_add_task returns */
    GArray *samples;   /* of uint64_t, by context */
};

static guint hash_module_key(const void *data)
{
    const struct module_key *key = data;
    return (guint)XXH3_64bits(&key->id, sizeof key->id) + g_str_hash(key->path);
}

static gboolean is_same_module_key(const void *first, const void *second)
{
    const struct module_key *a = first, *b = second;
    return memcmp(&a->id, &b->id, sizeof a->id) == 0 && a->kind == b->kind &&
           g_str_equal(a->path, b->path);
}

static void module_destroy(void *data)
{
    struct tree_module *module = data;
    g_ptr_array_unref(module->paths);
    runtime_functions_destroy(module->functions);
    g_array_unref(module->sites);
    g_free(module);
}

struct context_tree *context_tree_create(struct experiment *experiment, const char *spool_folder)
{
    struct context_tree *tree = g_new0(struct context_tree, 1);
    tree->experiment = experiment;
    tree->spool_folder = spool_folder;
    tree->modules = g_ptr_array_new_with_free_func(module_destroy);
    tree->module_rows = g_hash_table_new_full(hash_module_key, is_same_module_key, g_free, NULL);
    tree->contexts = g_array_new(false, false, sizeof(struct spool_context));
    tree->sites = g_array_new(false, false, sizeof(struct spool_context));
    tree->context_index = row_index_create(tree->contexts, sizeof(struct spool_context));
    tree->site_index = row_index_create(tree->sites, sizeof(struct spool_context));
    tree->samples = g_array_new(false, true, sizeof(uint64_t));
    tree->task_rows = g_array_sized_new(false, false, sizeof(uint32_t), 1);
    return tree;
}

void context_tree_destroy(struct context_tree *tree)
{
    g_ptr_array_unref(tree->modules);
    g_hash_table_unref(tree->module_rows);
    row_index_destroy(tree->context_index);
    row_index_destroy(tree->site_index);
    g_array_unref(tree->contexts);
    g_array_unref(tree->sites);
    g_array_unref(tree->samples);
    g_array_unref(tree->task_rows);
    g_free(tree);
}

/* The result points to `path`. */
static struct module_key module_key(const struct spool_module *module, const char *path)
{
    if (module->kind == MODULE_FILE && module->id.size)
        return (struct module_key){module->id, MODULE_FILE, ""};
    bool is_known_by_path = module->kind != MODULE_GENERATED && module->kind != MODULE_MARKER;
    return (struct module_key){.kind = module->kind, .path = is_known_by_path ? path : ""};
}

static uint32_t add_module(struct context_tree *tree, const struct spool_module *from,
                           const char *path)
{
    struct module_key key = module_key(from, path);
    uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(tree->module_rows, &key));
    if (!row) {
        struct tree_module *added = g_new(struct tree_module, 1);
        *added = (struct tree_module){
            .id = from->id,
            .kind = from->kind,
            .spool_folder = tree->spool_folder,
            .paths = g_ptr_array_new_with_free_func(g_free),
            .functions = from->kind == MODULE_GENERATED || from->kind == MODULE_PYTHON
                             ? runtime_functions_create()
                             : NULL,
            .sites = g_array_new(false, false, sizeof(struct sampled_site)),
        };
        g_ptr_array_add(tree->modules, added);
        g_ptr_array_add(added->paths, g_strdup(path));
        key = module_key(from, added->paths->pdata[0]);
        row = tree->modules->len;
        g_hash_table_insert(tree->module_rows, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(row));
    }
    GPtrArray *paths = ((struct tree_module *)tree->modules->pdata[row - 1])->paths;
    if (paths->len < MOST_PATHS &&
        !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
        g_ptr_array_add(paths, g_strdup(path));
    return row - 1;
}

static uint32_t add_site(struct context_tree *tree, uint32_t module, uint64_t address)
{
    struct spool_context key = {.address = address, .module = module};
    uint32_t count = tree->sites->len, site = row_index_intern(tree->site_index, &key);
    if (site == count) {
        struct sampled_site added = {.address = address, .index = site};
        g_array_append_val(((struct tree_module *)tree->modules->pdata[module])->sites, added);
    }
    return site;
}

static uint32_t add_context(struct context_tree *tree, uint32_t parent, uint32_t module,
                            uint64_t address)
{
    struct spool_context key = {.address = address, .parent = parent, .module = module};
    uint32_t count = tree->contexts->len, context = row_index_intern(tree->context_index, &key);
    if (context == count) {
        struct context row = {.parent = parent, .location = add_site(tree, module, address)};
        g_array_append_val(tree->experiment->contexts, row);
    }
    return context;
}

/* What is known of one of a task's modules. */
struct task_module {
    uint32_t row;
    struct runtime_functions *functions;
    struct range_map *symbols; /* of struct spool_symbol, for Python and generated code */
};

static struct task_module *add_modules(struct context_tree *tree, const struct spool_task *task)
{
    struct task_module *modules = g_new0(struct task_module, task->modules->len + 1);
    for (guint i = 0; i < task->modules->len; i++) {
        const struct spool_module *module = ROW(task->modules, spool_module, i);
        modules[i].row = add_module(tree, module, spool_task_text(task, module->path));
        modules[i].functions =
            ((struct tree_module *)tree->modules->pdata[modules[i].row])->functions;
        if (modules[i].functions)
            modules[i].symbols = range_map_create();
    }
    for (guint i = 0; i < task->symbols->len; i++) {
        const struct spool_symbol *symbol = ROW(task->symbols, spool_symbol, i);
        if (modules[symbol->module].symbols)
            range_map_add(modules[symbol->module].symbols, symbol->address,
                          symbol->address + symbol->size, (void *)symbol);
    }
    return modules;
}

const uint32_t *context_tree_add_task(struct context_tree *tree, const struct spool_task *task)
{
    g_autofree struct task_module *modules = add_modules(tree, task);
    uint32_t *rows =
        (uint32_t *)g_array_set_size(tree->task_rows, task->first_context + task->contexts->len)
            ->data;
    for (guint i = 0; i < task->contexts->len; i++) {
        const struct spool_context *context = ROW(task->contexts, spool_context, i);
        const struct task_module *module = &modules[context->module];
        uint64_t address = context->address;
        if (module->symbols)
            address = runtime_functions_add(module->functions, task,
                                            range_map_find(module->symbols, address), address);
        uint32_t parent = context->parent == SPOOL_NONE ? NO_ROW : rows[context->parent];
        rows[task->first_context + i] = add_context(tree, parent, module->row, address);
    }
    for (guint i = 0; i < task->modules->len; i++)
        range_map_destroy(modules[i].symbols);
    return rows;
}

uint32_t context_tree_marker(struct context_tree *tree, enum marker marker)
{
    const struct spool_module markers = {.kind = MODULE_MARKER};
    return add_context(tree, NO_ROW, add_module(tree, &markers, ""), marker);
}

uint64_t *context_tree_samples(struct context_tree *tree)
{
    return (uint64_t *)g_array_set_size(tree->samples, tree->experiment->contexts->len + 1)->data;
}

static int by_address(const void *first, const void *second)
{
    const struct sampled_site *a = first;
    const struct sampled_site *b = second;
    return smaller_first(a->address, b->address);
}

/* Returns the samples of each site, by index. */
static struct sampled_site *count_samples(struct context_tree *tree, uint32_t site_count)
{
    const struct experiment *experiment = tree->experiment;
    struct sampled_site *sites = g_new0(struct sampled_site, site_count + 1);
    uint64_t *inclusive = context_tree_samples(tree);
    for (guint i = 0; i < experiment->contexts->len; i++)
        sites[ROW(experiment->contexts, context, i)->location].samples += inclusive[i];
    for (guint i = experiment->contexts->len; i-- > 0;) {
        const struct context *context = ROW(experiment->contexts, context, i);
        sites[context->location].inclusive_samples += inclusive[i];
        if (context->parent != NO_ROW)
            inclusive[context->parent] += inclusive[i];
    }
    return sites;
}

GPtrArray *context_tree_finish(struct context_tree *tree, uint32_t *site_count)
{
    *site_count = tree->sites->len;
    g_autofree struct sampled_site *counted = count_samples(tree, *site_count);
    for (guint i = 0; i < tree->modules->len; i++) {
        GArray *sites = ((struct tree_module *)tree->modules->pdata[i])->sites;
        g_array_sort(sites, by_address);
        for (guint j = 0; j < sites->len; j++) {
            struct sampled_site *site = ROW(sites, sampled_site, j);
            site->samples = counted[site->index].samples;
            site->inclusive_samples = counted[site->index].inclusive_samples;
        }
    }
    return tree->modules;
}
