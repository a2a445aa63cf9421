#include "analyzer/merge/library_helpers.h"

#include "analyzer/code/symbols/category.h"
#include "analyzer/code/symbols/debug_files.h"
#include "binary/symbol_table.h"
#include "common/libraries.h"

/* A set of categories is kept in the bits of a uint32_t. */
G_STATIC_ASSERT(CATEGORY_COUNT <= 32);

static bool is_unnamed_helper(const struct function *function)
{
    return function->kind == FUNCTION_UNNAMED && function->category == CATEGORY_SYSTEM;
}

/* `callers` has a bit for the category of each caller. A helper that the allocator calls belongs to
 * the allocator. Any other gets its callers' category only if they all agree, because the code that
 * enters the kernel is shared by `read` and `poll`, for example. */
static enum category category_of_helper(uint32_t callers)
{
    if (callers & 1U << CATEGORY_MEMORY)
        return CATEGORY_MEMORY;
    if (callers == 1U << CATEGORY_STRING)
        return CATEGORY_STRING;
    return callers == 1U << CATEGORY_IO ? CATEGORY_IO : CATEGORY_SYSTEM;
}

static void classify_by_callers(struct experiment *experiment)
{
    g_autofree uint8_t *working_for = g_new0(uint8_t, experiment->contexts->len + 1);
    g_autofree uint32_t *callers = g_new0(uint32_t, experiment->functions->len + 1);
    for (guint i = 0; i < experiment->contexts->len; i++) {
        const struct function *function = context_function(experiment, i);
        uint32_t parent = ROW(experiment->contexts, context, i)->parent;
        working_for[i] = function->category;
        if (!is_unnamed_helper(function) || parent == NO_ROW ||
            context_function(experiment, parent)->kind == FUNCTION_TRUNCATED)
            continue;
        if (context_function(experiment, parent)->module == function->module)
            working_for[i] = working_for[parent];
        callers[context_location(experiment, i)->function] |= 1U << working_for[i];
    }
    for (guint i = 0; i < experiment->functions->len; i++)
        if (callers[i])
            ROW(experiment->functions, function, i)->category = category_of_helper(callers[i]);
}

/* Returns NULL unless the file at the module's path is the one that ran. */
static struct elf_file *open_module(const struct experiment *experiment,
                                    const struct module *module)
{
    struct error ignored;
    struct elf_file *file = elf_file_open(experiment_text(experiment, module->path), &ignored);
    if (!file)
        return NULL;
    g_autofree char *id = module_id_text(elf_file_id(file));
    if (!g_str_equal(elf_file_id(file)->is_build_id ? id : "",
                     experiment_text(experiment, module->build_id)))
        g_clear_pointer(&file, elf_file_close);
    return file;
}

static enum category category_of_neighbours(const struct symbol_table *symbols,
                                            const char *module_name, uint64_t address)
{
    const uint64_t places[] = {symbol_table_next_start(symbols, address), address};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        struct code_symbol symbol;
        if (!symbol_table_before(symbols, places[i], &symbol))
            continue;
        enum category category = function_category(module_name, symbol.name);
        if (category == CATEGORY_IO || category == CATEGORY_MATH)
            return category;
    }
    return CATEGORY_OTHERS;
}

/* The entries of libgfortran's I/O and matmul end in a jump to unnamed code, so no call chain shows
 * them. The linker keeps that code next to those entries. */
static void classify_by_neighbours(struct experiment *experiment, uint32_t index)
{
    const struct module *module = ROW(experiment->modules, module, index);
    struct elf_file *file = open_module(experiment, module);
    if (!file)
        return;
    struct symbol_table *symbols = symbol_table_create(file, NULL);
    for (guint i = 0; i < experiment->functions->len; i++) {
        struct function *function = ROW(experiment->functions, function, i);
        if (function->module == index && function->kind == FUNCTION_UNNAMED && function->address)
            function->category = category_of_neighbours(
                symbols, experiment_text(experiment, module->name), function->address);
    }
    symbol_table_destroy(symbols);
    elf_file_close(file);
}

/* The versions of matmul for some processors do not lie next to its entries. They are recognised
 * by their packed arithmetic. */
static void classify_by_arithmetic(struct experiment *experiment, uint32_t module)
{
    for (guint i = 0; i < experiment->loops->len; i++) {
        const struct loop *loop = ROW(experiment->loops, loop, i);
        struct function *function = ROW(experiment->functions, function, loop->function);
        if (function->module == module && function->kind == FUNCTION_UNNAMED &&
            function->category == CATEGORY_OTHERS &&
            loop->packed_operations + loop->fused_multiply_adds > 0)
            function->category = CATEGORY_MATH;
    }
}

/* The folders in which the programs of the experiment keep libraries of their own: beside a
 * program, and in the `lib` beside its `bin`. The distribution's libraries are in /usr/lib64 or in
 * a folder beneath /usr/lib. */
static GHashTable *find_own_folders(const struct experiment *experiment)
{
    GHashTable *folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < experiment->modules->len; i++) {
        const char *path = experiment_text(experiment, ROW(experiment->modules, module, i)->path);
        if (*path != '/' || library_kind(path) != LIBRARY_NONE)
            continue;
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *prefix = g_path_get_dirname(folder);
        g_hash_table_add(folders, g_strdup(folder));
        if (!g_str_has_suffix(folder, "/bin"))
            continue;
        g_hash_table_add(folders, g_build_filename(prefix, "lib", NULL));
        if (!g_str_equal(prefix, "/usr"))
            g_hash_table_add(folders, g_build_filename(prefix, "lib64", NULL));
    }
    return folders;
}

static void classify_own_libraries(struct experiment *experiment)
{
    g_autoptr(GHashTable) folders = find_own_folders(experiment);
    g_autofree bool *is_own = g_new0(bool, experiment->modules->len + 1);
    for (guint i = 0; i < experiment->modules->len; i++) {
        const char *path = experiment_text(experiment, ROW(experiment->modules, module, i)->path);
        g_autofree char *folder = g_path_get_dirname(path);
        is_own[i] = library_kind(path) == LIBRARY_UNKNOWN && g_hash_table_contains(folders, folder);
    }
    for (guint i = 0; i < experiment->functions->len; i++) {
        struct function *function = ROW(experiment->functions, function, i);
        if (is_own[function->module] && function->category == CATEGORY_OTHERS)
            function->category = CATEGORY_BINARY;
    }
}

void library_helpers_classify(struct experiment *experiment)
{
    classify_by_callers(experiment);
    classify_own_libraries(experiment);
    for (guint i = 0; i < experiment->modules->len; i++) {
        const char *name = experiment_text(experiment, ROW(experiment->modules, module, i)->name);
        if (g_str_has_prefix(name, "libgfortran")) {
            classify_by_neighbours(experiment, i);
            classify_by_arithmetic(experiment, i);
        }
    }
}
