#include "collector/tasks/sleeps.h"

#include "collector/tasks/entries.h"
#include "collector/tasks/system_calls.h"

struct sleep_step {
    struct task *task;
    struct thread *thread;
    struct profile_entry entry;
    double count; /* of the sleeps that a sampled one stands for */
};

/* Each sleep takes about the same time in the kernel, but looks mostly find the long ones. So the
 * part of the brief ones goes to where such a sleep was last found, if that had the same cause. */
static void explain_kernel_time(struct thread_attribution *own, const struct recent_sleeps *recent)
{
    struct kernel_sighting rest = {.is_local = true, .explained_ns = recent->explained_ns};
    double sleeps = 1;
    for (unsigned series = 0; series <= SLEEP_SERIES; series++)
        sleeps += recent->counts[series];
    for (unsigned series = 0; series < SLEEP_SERIES; series++) {
        struct sleep_sighting brief = own->brief_sleeps[series];
        struct kernel_sighting part = {.is_local = true};
        part.explained_ns =
            (uint64_t)((double)recent->explained_ns * recent->counts[series] / sleeps);
        if (brief.has_cause && brief.cause == own->sleep.cause && part.explained_ns > 0) {
            kernel_places_sighting(own->kernel, brief.cause, brief.context, part);
            rest.explained_ns -= part.explained_ns;
        }
        own->sampled_sleeps[series] = 0;
    }
    kernel_places_sighting(own->kernel, own->sleep.cause, own->sleep.context, rest);
}

void sleeps_note_look(struct task *task, struct thread *thread, uint32_t context,
                      const struct recent_sleeps *recent)
{
    struct thread_attribution *own = &thread->attribution;
    own->sleep = (struct sleep_sighting){.context = context};
    if (context == SPOOL_NONE)
        return;
    if (thread->is_first && system_calls_runtime(task->system_calls, &task->chain) == CAUSE_OPENMP)
        own->sleep.fork = system_calls_fork(task->system_calls, &task->chain);
    if (!own->kernel || source_facts(task->source)->samples_kernel)
        return;
    own->sleep.cause = system_calls_cause(task->system_calls, &task->chain);
    own->sleep.has_cause = true;
    explain_kernel_time(own, recent);
}

void sleeps_note_sample(struct task *task, struct thread *thread, const struct call_chain *chain)
{
    struct thread_attribution *own = &thread->attribution;
    own->sampled_fork = chain && own->fork_waits ? system_calls_fork(task->system_calls, chain) : 0;
}

static void remember_wait(struct thread_attribution *own, bool is_brief)
{
    gpointer fork = GUINT_TO_POINTER(own->sleep.fork);
    if (!own->fork_waits)
        own->fork_waits = g_hash_table_new(NULL, NULL);
    if (is_brief || !g_hash_table_contains(own->fork_waits, fork))
        g_hash_table_insert(own->fork_waits, fork, GUINT_TO_POINTER(own->sleep.context));
}

static bool count_found(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    struct sleep_step sleep = *(const struct sleep_step *)step->arguments;
    struct thread_attribution *own = &sleep.thread->attribution;
    unsigned series = sleep_brief_series(sleep.entry.sleep_class);
    if (series < SLEEP_SERIES && own->sleep.has_cause)
        own->brief_sleeps[series] = own->sleep;
    if (own->sleep.fork)
        remember_wait(own, series < SLEEP_SERIES);
    sleep.entry.context = own->sleep.context;
    sleep.entry.fork = own->sleep.fork;
    if (sleep.entry.context != SPOOL_NONE)
        entries_add(sleep.task, sleep.thread, &sleep.entry);
    return true;
}

void sleeps_take_found(struct thread_times *times, unsigned length_class, uint64_t weight_ns,
                       void *task)
{
    struct sleep_step sleep = {
        .task = task,
        .thread = (struct thread *)times,
        .entry = {.kind = ENTRY_SLEEP, .sleep_class = length_class, .value = weight_ns}};
    BACKLOG_ADD(sleep.task->backlog, count_found, sleep);
}

/* One of the sampled sleeps between two looks is drawn to explain time in the kernel. */
static bool count_sampled(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    struct sleep_step sleep = *(const struct sleep_step *)step->arguments;
    struct thread_attribution *own = &sleep.thread->attribution;
    if (!own->sampled_fork)
        return true;
    sleep.entry.fork = own->sampled_fork;
    entries_add(sleep.task, sleep.thread, &sleep.entry);

    unsigned series = sleep_brief_series(sleep.entry.sleep_class);
    gpointer context;
    if (!g_hash_table_lookup_extended(own->fork_waits, GUINT_TO_POINTER(own->sampled_fork), NULL,
                                      &context))
        return true;
    own->sampled_sleeps[series] += sleep.count;
    if (g_rand_double(sleep.task->profile.random) * own->sampled_sleeps[series] <= sleep.count)
        own->brief_sleeps[series] = (struct sleep_sighting){
            .context = GPOINTER_TO_UINT(context), .has_cause = true, .cause = CAUSE_OPENMP};
    return true;
}

void sleeps_take_sampled(struct thread_times *times, unsigned length_class, uint64_t length_ns,
                         double count, void *task)
{
    struct sleep_step sleep = {task,
                               (struct thread *)times,
                               {.kind = ENTRY_SAMPLED_SLEEP,
                                .sleep_class = length_class,
                                .value = (uint64_t)((double)length_ns * count)},
                               count};
    if (sleep.thread->is_first)
        BACKLOG_ADD(sleep.task->backlog, count_sampled, sleep);
}
