#include "analyzer/query/selection/scope.h"

void selection_open_copy(struct selection *copy, const struct selection *selection)
{
    *copy = *selection;
    copy->original = selection;
    copy->results = NULL;
    copy->experiment = experiment_open_view(selection->experiment);
    copy->amounts = g_array_new(false, false, sizeof(struct total));
    copy->ticks = g_array_new(false, false, sizeof(struct tick));
}

void selection_close_copy(struct selection *copy)
{
    g_datalist_clear(&copy->results);
    g_array_unref(copy->amounts);
    g_array_unref(copy->ticks);
    experiment_close_view((struct experiment *)copy->experiment);
}

void *selection_result(const struct selection *selection, const char *name)
{
    return g_datalist_get_data((GData **)&selection->results, name);
}

void selection_keep_result(const struct selection *selection, const char *name, void *result,
                           GDestroyNotify destroy)
{
    g_datalist_set_data_full((GData **)&selection->results, name, result, destroy);
}

const void *selection_shared_result(const struct selection *selection, const char *name)
{
    const void *result = NULL;
    for (; selection && !result; selection = selection->original)
        result = selection_result(selection, name);
    return result;
}

/* The index of the node, process or thread that the selected thread belongs to at that level. */
static uint32_t owner_at_level(const struct selection *selection, enum level level, uint32_t index)
{
    const struct selected_thread *thread = ROW(selection->threads, selected_thread, index);
    switch (level) {
    case LEVEL_CLUSTER:
        return 0;
    case LEVEL_NODE:
        return ROW(selection->experiment->processes, process, thread->process)->node;
    case LEVEL_PROCESS:
        return thread->process;
    default:
        return thread->thread;
    }
}

bool selection_next_scope(const struct selection *selection, enum level level, struct scope *scope)
{
    *scope = (struct scope){.level = level, .first = scope->first + scope->count};
    if (scope->first >= selection->threads->len)
        return false;
    uint32_t owner = owner_at_level(selection, level, scope->first);
    while (scope->first + scope->count < selection->threads->len &&
           owner_at_level(selection, level, scope->first + scope->count) == owner) {
        const struct selected_thread *thread = scope_thread(selection, scope, scope->count++);
        scope->threads += thread->size;
        scope->cpu_ns += thread->cpu_ns;
        scope->samples += thread->samples;
    }
    scope->working_threads =
        working_threads_count(scope_thread(selection, scope, 0), scope->count, &scope->threshold);
    return true;
}

bool scope_thread_is_working(const struct selection *selection, const struct scope *scope,
                             uint32_t index)
{
    return thread_is_working(scope_thread(selection, scope, index), &scope->threshold);
}

bool scope_is_idle(const struct selection *selection, const struct scope *scope,
                   const struct scope *whole)
{
    for (uint32_t i = 0; i < scope->count; i++)
        if (scope_thread_is_working(selection, whole, scope->first + i))
            return false;
    return true;
}

bool scope_is_everything(const struct selection *selection, const struct scope *scope)
{
    return scope->count == selection->experiment->threads->len && !selection->filter.has_window;
}
