#include "collector/code/modules.h"

#include "common/clock.h"

#include <signal.h>
#include <string.h>

/* A file is known by its device and inode. What has no inode, as the vDSO, is known by its path and
 * by whether it lies beyond a 32-bit process's addresses. */
struct file_key {
    uint64_t device, inode;
    GQuark path;
    gboolean is_high;
};

struct module_request {
    struct job job; /* first, so that the job is the request */
    struct file_key key;
    pid_t pid, container;
    struct mapped_file mapped;
    struct module *known; /* the module that last had this key, or NULL */

    /* Written by the job. */
    bool is_known_intact;
    struct module_file opened;

    struct module *result;
    unsigned users;
};

struct modules {
    struct spool_task *spool;
    struct unwinder *unwinder;
    struct workers *workers;
    struct module_table *table;
    pid_t container; /* the oldest live process that was seen to have its own root, or 0 */
    GHashTable *all;
    GHashTable *by_key; /* the newest module of each struct file_key */
    GHashTable *by_row;
    GHashTable *requests; /* by key: those that have no final result yet */
    GPtrArray *unstarted, *late;
};

static struct file_key key_of(const struct mapped_file *mapped)
{
    return mapped->inode ? (struct file_key){.device = mapped->device, .inode = mapped->inode}
                         : (struct file_key){.path = g_quark_from_string(mapped->path),
                                             .is_high = mapped->start > UINT32_MAX};
}

static guint hash_key(gconstpointer pointer)
{
    const struct file_key *key = pointer;
    return (guint)key->inode + key->path;
}

static gboolean keys_equal(gconstpointer first, gconstpointer second)
{
    return memcmp(first, second, sizeof(struct file_key)) == 0;
}

struct modules *modules_create(struct spool_task *spool, struct unwinder *unwinder,
                               struct workers *workers)
{
    struct modules *modules = g_new(struct modules, 1);
    *modules = (struct modules){
        .spool = spool,
        .unwinder = unwinder,
        .workers = workers,
        .table = module_table_create(spool),
        .all = g_hash_table_new(NULL, NULL),
        .by_key = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL),
        .by_row = g_hash_table_new(NULL, NULL),
        .requests = g_hash_table_new(hash_key, keys_equal),
        .unstarted = g_ptr_array_new(),
        .late = g_ptr_array_new(),
    };
    return modules;
}

struct module_table *modules_table(const struct modules *modules)
{
    return modules->table;
}

struct workers *modules_workers(const struct modules *modules)
{
    return modules->workers;
}

/* A file that we hold open keeps its inode, but it may have been rewritten in place. */
static void open_file(struct job *job)
{
    struct module_request *request = (struct module_request *)job;
    const struct module *known = request->known;
    request->is_known_intact = known && known->file.elf && module_file_is_intact(&known->file);
    if (!request->is_known_intact)
        request->opened = module_file_open(request->pid, request->container, &request->mapped);
}

static bool is_anonymous(const char *path)
{
    static const char *const prefixes[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(path, prefixes[i]))
            return true;
    }
    return path[0] != '/' && strcmp(path, VDSO_PATH) != 0;
}

struct module_request *modules_request(struct modules *modules, pid_t pid,
                                       const struct mapped_file *mapped)
{
    if (is_anonymous(mapped->path))
        return NULL;
    struct file_key key = key_of(mapped);
    struct module *known = g_hash_table_lookup(modules->by_key, &key);
    if (known && known->file.is_generated && known->generation == mapped->generation &&
        g_str_has_prefix(mapped->path, known->path))
        return NULL;
    struct module_request *request = g_hash_table_lookup(modules->requests, &key);
    if (!request) {
        request = g_new(struct module_request, 1);
        *request = (struct module_request){.job.run = open_file,
                                           .key = key,
                                           .pid = pid,
                                           .mapped = *mapped,
                                           .container = modules->container,
                                           .known = known};
        request->mapped.path = g_strdup(mapped->path);
        if (request->known)
            request->known->requests++;
        g_hash_table_insert(modules->requests, &request->key, request);
        g_ptr_array_add(modules->unstarted, request);
    }
    request->users++;
    return request;
}

void modules_start_requests(struct modules *modules)
{
    workers_submit_all(modules->workers, (struct job *const *)modules->unstarted->pdata,
                       modules->unstarted->len);
    g_ptr_array_set_size(modules->unstarted, 0);
}

static void add_row(struct modules *modules, struct module *module)
{
    const struct elf_file *elf = module->file.elf;
    if (elf)
        module->unwind = unwind_module_create(modules->unwinder, elf);
    if (module->file.container && (!modules->container || kill(modules->container, 0) < 0))
        modules->container = module->file.container;
    module->row = module_table_add(modules->table, elf ? MODULE_FILE : MODULE_UNREADABLE,
                                   elf ? elf_file_id(elf) : NULL, module->path);
    g_hash_table_insert(modules->by_row, GUINT_TO_POINTER(module->row), module);
}

static struct module *add_module(struct modules *modules, const struct module_request *request,
                                 struct module_file file)
{
    struct module *module = g_new0(struct module, 1);
    module->file = file;
    module->path = module_file_path(&request->mapped);
    module->generation = request->mapped.generation;
    module->row = SPOOL_NONE;
    if (!file.is_generated)
        add_row(modules, module);
    g_hash_table_add(modules->all, module);
    g_hash_table_insert(modules->by_key, g_memdup2(&request->key, sizeof request->key), module);
    return module;
}

static void set_result(struct modules *modules, struct module_request *request)
{
    struct module *known = request->known;
    if (job_is_done(&request->job)) {
        bool is_still_unreadable = known && !known->file.elf && !request->opened.elf &&
                                   !known->file.is_generated && !request->opened.is_generated;
        request->result = known && (request->is_known_intact || is_still_unreadable)
                              ? known
                              : add_module(modules, request, request->opened);
        g_hash_table_remove(modules->requests, &request->key);
    } else {
        request->result = add_module(modules, request, (struct module_file){0});
        request->users++;
        g_ptr_array_add(modules->late, request);
    }
    request->result->requests++;
}

static struct module *release_request(struct module_request *request)
{
    struct module *module = request->result;
    module->is_kept = true;
    if (--request->users > 0)
        return module;
    module->requests--;
    if (request->known)
        request->known->requests--;
    g_free((char *)request->mapped.path);
    g_free(request);
    return module;
}

struct module *modules_finish_request(struct modules *modules, struct module_request *request,
                                      bool is_overdue)
{
    if (!request->result && !is_overdue && !job_is_done(&request->job))
        return NULL;
    if (!request->result)
        set_result(modules, request);
    return release_request(request);
}

/* Gives the stand-in of a finished request its file, or lets the known module take its place. */
static struct module *settle_late(struct modules *modules, struct module_request *request)
{
    struct module *module = request->is_known_intact ? request->known : request->result;
    if (request->opened.elf) {
        module->file = request->opened;
        add_row(modules, module);
    }
    module->is_kept = true;
    g_hash_table_insert(modules->by_key, g_memdup2(&request->key, sizeof request->key), module);
    g_hash_table_remove(modules->requests, &request->key);
    release_request(request);
    return module;
}

struct module *modules_take_late(struct modules *modules, uint32_t *old_row)
{
    for (guint i = modules->late->len; i-- > 0;) {
        struct module_request *request = modules->late->pdata[i];
        if (!job_is_done(&request->job))
            continue;
        g_ptr_array_remove_index_fast(modules->late, i);
        *old_row = request->result->row;
        struct module *module = settle_late(modules, request);
        if (module->file.elf) {
            GArray *rows = modules->spool->modules;
            g_array_index(rows, struct spool_module, *old_row) =
                g_array_index(rows, struct spool_module, module->row);
            g_hash_table_insert(modules->by_row, GUINT_TO_POINTER(*old_row), module);
            module_table_mark_sampled(modules->table, module->row); /* the two share their path */
            return module;
        }
    }
    return NULL;
}

void modules_wait(struct modules *modules, uint64_t timeout_ns)
{
    modules_start_requests(modules);
    uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + timeout_ns;
    GHashTableIter requests;
    g_hash_table_iter_init(&requests, modules->requests);
    for (gpointer job; g_hash_table_iter_next(&requests, NULL, &job);) {
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        workers_wait(modules->workers, job, deadline_ns - MIN(deadline_ns, now_ns));
    }
}

struct module *modules_find(const struct modules *modules, uint32_t row)
{
    struct module *module = g_hash_table_lookup(modules->by_row, GUINT_TO_POINTER(row));
    return module && module->file.elf ? module : NULL;
}

void modules_keep(struct modules *modules, uint32_t row)
{
    struct module *module = g_hash_table_lookup(modules->by_row, GUINT_TO_POINTER(row));
    if (module)
        module->is_kept = true;
}

void modules_unkeep_images(struct modules *modules)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, modules->all);
    for (gpointer value; g_hash_table_iter_next(&all, NULL, &value);) {
        struct module *module = value;
        module->is_kept &= !module->file.is_in_image;
    }
}

static gboolean is_unused(gpointer key G_GNUC_UNUSED, gpointer value, gpointer data G_GNUC_UNUSED)
{
    const struct module *module = value;
    return !module->is_kept && module->requests == 0;
}

void modules_remove_unkept(struct modules *modules, GPtrArray *unused)
{
    g_hash_table_foreach_remove(modules->by_key, is_unused, NULL);
    g_hash_table_foreach_remove(modules->by_row, is_unused, NULL);
    GHashTableIter all;
    g_hash_table_iter_init(&all, modules->all);
    for (gpointer value; g_hash_table_iter_next(&all, NULL, &value);) {
        struct module *module = value;
        if (is_unused(NULL, module, NULL)) {
            g_clear_pointer(&module->unwind, unwind_module_destroy);
            g_hash_table_remove(modules->by_row, GUINT_TO_POINTER(module->row));
            if (module->row != SPOOL_NONE)
                module_table_release(modules->table, module->row);
            g_ptr_array_add(unused, module);
            g_hash_table_iter_remove(&all);
        }
        module->is_kept = false;
    }
}

void module_close(struct module *module)
{
    g_clear_pointer(&module->reader, code_reader_destroy);
    g_clear_pointer(&module->functions, function_index_destroy);
    g_clear_pointer(&module->loop_functions, function_index_destroy);
    module_file_close(&module->file);
    g_mutex_clear(&module->code_lock);
    g_free(module->path);
    g_free(module);
}

void module_lock_code(struct module *module)
{
    g_mutex_lock(&module->code_lock);
    if (module->functions)
        return;
    module->functions = function_index_create(module->file.elf);
    module->reader = code_reader_create(module->functions);
}

void module_unlock_code(struct module *module)
{
    g_mutex_unlock(&module->code_lock);
}
