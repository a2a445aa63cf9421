/* Puts Python functions and lines into the call chains of processes that have an interpreter. */
#include "collector/python/wakeups.h"
#include "collector/python/weave.h"
#include "collector/tasks/observer.h"
#include "common/clock.h"

#include <string.h>

/* What a module holds. Its row may be used again for another, so its path is remembered too. */
struct examined_module {
    spool_text path;
    struct interpreter *interpreter; /* or NULL */
    struct witnesses *witnesses;
};

struct python_observer {
    struct task *task;
    GArray *modules; /* by row */

    /* NULL until an interpreter is found. */
    struct weaver *weaver;
    struct wakeups *wakeups;
    struct live_memory *memory;
};

struct python_thread {
    struct code_map searched; /* only to notice that the process's mappings have changed */
    size_t mapping;           /* the interpreter's, as an index; `searched.count` without one */
    struct python_reading reading;
};

static void *create(struct task *task)
{
    if (task->params->backtrace == BACKTRACE_OFF)
        return NULL;
    struct python_observer *observer = g_new0(struct python_observer, 1);
    observer->task = task;
    observer->modules = g_array_new(FALSE, TRUE, sizeof(struct examined_module));
    return observer;
}

/* An interpreter is in a program or in libpython. Other libraries are not searched. */
static bool may_hold_interpreter(const char *path)
{
    const char *name = strrchr(path, '/');
    return name && (!strstr(name, ".so") || g_str_has_prefix(name, "/libpy"));
}

static void start_reading(struct python_observer *observer)
{
    observer->weaver = weaver_create(observer->task);
    observer->wakeups = wakeups_create(observer->task->source);
    observer->memory = live_memory_create();
}

/* Returns NULL unless the module holds an interpreter that we can read. */
static const struct examined_module *examine(struct python_observer *observer, uint32_t row)
{
    struct task *task = observer->task;
    if (row >= observer->modules->len)
        g_array_set_size(observer->modules, row + 1);
    struct examined_module *known = &g_array_index(observer->modules, struct examined_module, row);
    spool_text path = g_array_index(task->spool->modules, struct spool_module, row).path;
    const struct module *module =
        known->path == path ? NULL : modules_find(task->spaces.modules, row);
    if (module) {
        known->path = path;
        g_clear_pointer(&known->interpreter, interpreter_destroy);
        g_clear_pointer(&known->witnesses, witnesses_destroy);
        if (may_hold_interpreter(module->path))
            known->interpreter = interpreter_find(module->file.elf);
        if (known->interpreter && known->interpreter->version)
            known->witnesses = witnesses_create();
        else if (known->interpreter)
            spool_task_warn(task->spool,
                            "%s is a Python that lprof cannot read, so only its native frames are "
                            "shown: use CPython 3.9 to 3.15, built with the GIL",
                            module->path);
    }
    return known->path == path && known->witnesses ? known : NULL;
}

static void search_map(struct python_observer *observer, struct python_thread *thread,
                       struct code_map map)
{
    thread->searched = map;
    for (thread->mapping = 0; thread->mapping < map.count; thread->mapping++) {
        const struct code_mapping *mapping = &map.mappings[thread->mapping];
        if (mapping->unwind && examine(observer, mapping->module))
            return;
    }
}

static bool has_frame_in(const struct call_chain *chain, uint32_t module)
{
    for (size_t i = 0; i < chain->count; i++) {
        if (chain->frames[i].module == module)
            return true;
    }
    return false;
}

static void on_chain(void *state, struct thread *thread, void **own,
                     const struct unwind_sample *sample, struct call_chain *chain)
{
    struct python_observer *observer = state;
    if (!sample->map.mappings)
        return;
    struct python_thread *python = *own ? *own : (*own = g_new0(struct python_thread, 1));
    if (python->searched.mappings != sample->map.mappings ||
        python->searched.count != sample->map.count)
        search_map(observer, python, sample->map);
    if (python->mapping == sample->map.count)
        return;
    const struct code_mapping *mapping = &sample->map.mappings[python->mapping];
    const struct examined_module *known = examine(observer, mapping->module);
    const struct module *module = modules_find(observer->task->spaces.modules, mapping->module);
    if (!known || !module) {
        python->searched.count = 0;
        return;
    }
    thread->attribution.is_interpreted = true;
    if (!has_frame_in(chain, mapping->module))
        return;
    interpreter_read_functions(known->interpreter, module->file.elf);
    if (!observer->weaver)
        start_reading(observer);
    struct python_process process = {sample->pid,     known->interpreter, module->file.elf,
                                     mapping->module, mapping->bias,      observer->memory};
    if (!weaver_weave(observer->weaver, &process, known->witnesses, &python->reading, sample,
                      chain))
        return;
    unwind_drop_late_chains(thread->attribution.unwind);
    wakeups_want(observer->wakeups, thread->times.cpu, task_now(observer->task));
}

static void on_thread_free(void *state G_GNUC_UNUSED, struct thread *thread G_GNUC_UNUSED,
                           void **own)
{
    struct python_thread *python = *own;
    if (python)
        python_reading_deinit(&python->reading);
    g_clear_pointer(own, g_free);
}

static uint64_t after_drain(void *state, uint64_t time_ns)
{
    struct python_observer *observer = state;
    return observer->wakeups ? wakeups_update(observer->wakeups, time_ns) : NS_PER_S;
}

const struct observer python_observer = {
    .create = create,
    .on_chain = on_chain,
    .on_thread_free = on_thread_free,
    .after_drain = after_drain,
};
