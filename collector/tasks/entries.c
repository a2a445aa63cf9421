#include "collector/tasks/entries.h"

#include "collector/tasks/observer.h"

struct row_step {
    struct task *task;
    struct thread *thread;
    struct short_life life;
};

void entries_add(struct task *task, struct thread *thread, const struct profile_entry *entry)
{
    struct thread_attribution *own = &thread->attribution;
    if (own->row) {
        thread_row_add_entry(own->row, &task->profile, entry);
        return;
    }
    if (!own->entries)
        own->entries = g_array_new(FALSE, FALSE, sizeof *entry);
    g_array_append_vals(own->entries, entry, 1);
}

static void add_kernel_ticks(struct task *task, struct thread *thread, bool is_final)
{
    G_STATIC_ASSERT(KERNEL_PLACE_UNKNOWN == SPOOL_NONE);
    struct kernel_places *places = thread->attribution.kernel;
    struct profile_entry entry = {.kind = ENTRY_KERNEL_TICK};
    while (places && kernel_places_next(places, is_final, &entry.time_ns, &entry.context)) {
        bool is_cut =
            entry.context != SPOOL_NONE && profile_is_truncated(&task->profile, entry.context);
        entry.quality = is_cut ? CHAIN_TRUNCATED : CHAIN_COMPLETE;
        entries_add(task, thread, &entry);
    }
}

void entries_add_kernel_ticks(struct task *task, struct thread *thread)
{
    add_kernel_ticks(task, thread, false);
}

static void release_entries(struct task *task, struct thread *thread, bool keeps_ticks)
{
    struct thread_attribution *own = &thread->attribution;
    own->row = thread->row;
    for (guint i = 0; own->entries && i < own->entries->len; i++) {
        const struct profile_entry *entry = &g_array_index(own->entries, struct profile_entry, i);
        if (keeps_ticks || entry->kind == ENTRY_COUNTER || entry->kind == ENTRY_SLEEP)
            thread_row_add_entry(own->row, &task->profile, entry);
    }
    g_clear_pointer(&own->entries, g_array_unref);
    g_clear_pointer(&own->trace, g_array_unref);
}

static bool settle(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct row_step *settled = step->arguments;
    release_entries(settled->task, settled->thread, true);
    return true;
}

void entries_settle(struct task *task, struct thread *thread)
{
    struct row_step settled = {.task = task, .thread = thread};
    BACKLOG_ADD(task->backlog, settle, settled);
}

static bool end(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct row_step *ended = step->arguments;
    struct thread *thread = ended->thread;
    struct thread_attribution *own = &thread->attribution;
    add_kernel_ticks(ended->task, thread, true);
    struct short_life life = ended->life;
    life.trace = own->trace;
    bool is_redrawn =
        thread->row && !own->row && short_lives_add(ended->task->short_lives, &life, thread->row);
    if (thread->row)
        release_entries(ended->task, thread, !is_redrawn);
    OBSERVERS_CALL(ended->task, on_thread_free, thread, &thread->observed[slot]);
    g_clear_pointer(&own->unwind, unwind_thread_destroy);
    g_clear_pointer(&own->last_chain, g_array_unref);
    g_clear_pointer(&own->balanced, balanced_samples_destroy);
    g_clear_pointer(&own->fork_waits, g_hash_table_unref);
    g_clear_pointer(&own->kernel, kernel_places_destroy);
    g_clear_pointer(&own->entries, g_array_unref);
    g_free(thread);
    return true;
}

void entries_end(struct task *task, struct thread *thread, const struct thread_totals *totals,
                 uint64_t kind)
{
    struct row_step ended = {task,
                             thread,
                             {.start_ns = thread->start_ns,
                              .end_ns = thread->end_ns,
                              .totals = *totals,
                              .kind = kind,
                              .trace_period_ns = thread->trace_period_ns,
                              .traced_class = thread->traced_class}};
    BACKLOG_ADD(task->backlog, end, ended);
}
