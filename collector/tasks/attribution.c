#include "collector/tasks/attribution.h"

#include "collector/code/address_map.h"
#include "collector/tasks/entries.h"
#include "collector/tasks/observer.h"
#include "collector/tasks/sleeps.h"
#include "collector/tasks/system_calls.h"
#include "common/clock.h"
#include "launch/sample_registers.h"

/* In this much of a thread's first CPU time, the kernel mostly starts it and loads its program.
 * That must not be charged to code which enters the kernel later. */
#define STARTING_NS (5 * (int64_t)NS_PER_MS)

/* The step's bytes are the copy of the stack. */
struct sample_step {
    struct task *task;
    struct thread *thread;
    const struct address_space *space;
    uint64_t monotonic_ns;
    uint64_t amount; /* a counter's events, a trace's missed ticks, or a fine sample's period */
    struct kernel_entry entry;
    struct located_call located;
    struct recent_sleeps sleeps; /* of a look */
    uint32_t counter;
    bool is_in_kernel, is_asleep, has_registers;
    uint64_t registers[SAMPLE_REGISTER_COUNT];
};

struct thread_step {
    struct task *task;
    struct thread *thread;
    struct profile_entry entry;
};

/* Leaves the chain in `task->chain`. The unwinder points to `sample` while observers read that. */
static void unwind_step(const struct backlog_step *step, uint32_t tag, struct unwind_sample *sample)
{
    const struct sample_step *taken = step->arguments;
    struct task *task = taken->task;
    struct thread_attribution *own = &taken->thread->attribution;
    *sample = (struct unwind_sample){
        .pid = taken->space->pid,
        .tid = taken->thread->tid,
        .time_ns = taken->monotonic_ns,
        .tag = tag,
        .map = address_map_view(taken->space->map),
        .registers = taken->is_asleep ? NULL : taken->registers,
        .pc = taken->registers[SAMPLE_REGISTER_PC],
        .sp = taken->registers[SAMPLE_REGISTER_SP],
        .stack = step->bytes,
        .stack_size = step->size,
    };
    if (!own->unwind)
        own->unwind = unwind_thread_create();
    unwind_chain(task->unwinder, own->unwind, sample, &task->chain);
}

/* Returns SPOOL_NONE when the program counter is in no mapping. The chain stays in `task->chain`.
 */
static uint32_t find_context(const struct backlog_step *step, uint32_t tag)
{
    const struct sample_step *taken = step->arguments;
    struct task *task = taken->task;
    struct thread *thread = taken->thread;
    struct thread_attribution *own = &thread->attribution;
    if (!taken->has_registers && !taken->is_asleep)
        return SPOOL_NONE;
    struct unwind_sample sample;
    unwind_step(step, tag, &sample);
    if (task->chain.count == 0)
        return SPOOL_NONE;
    task->native_leaf = task->chain.frames[0];
    OBSERVERS_CALL(task, on_chain, thread, &thread->observed[slot], &sample, &task->chain);
    uint32_t context = task->params->backtrace == BACKTRACE_OFF
                           ? profile_leaf(&task->profile, &task->chain.frames[0])
                           : profile_chain(&task->profile, &own->last_chain, &task->chain);
    if (tag || taken->is_asleep)
        OBSERVERS_CALL(task, on_context, thread, &thread->observed[slot], &sample, &task->chain,
                       context);
    return context;
}

/* The same, but a sample without a place gets a marker. */
static struct traced_sample locate_sample(const struct backlog_step *step, uint32_t tag)
{
    const struct sample_step *taken = step->arguments;
    struct task *task = taken->task;
    uint32_t context = find_context(step, tag);
    if (context != SPOOL_NONE)
        return (struct traced_sample){context, task->chain.quality, false};
    task->chain.count = 0;
    /* In the kernel this is usual, and nothing is missing: exec and exit have no caller. */
    if (taken->is_in_kernel)
        return (struct traced_sample){profile_marker(&task->profile, MARKER_SYSTEM), CHAIN_COMPLETE,
                                      true};
    return (struct traced_sample){profile_marker(&task->profile, MARKER_UNKNOWN), CHAIN_TRUNCATED,
                                  false};
}

static struct kernel_places *kernel_places_of(struct task *task, struct thread *thread)
{
    if (!thread->attribution.kernel)
        thread->attribution.kernel =
            kernel_places_create(task_period_ns(task), task->profile.random);
    return thread->attribution.kernel;
}

/* The code of `task->chain` has been seen to enter the kernel. */
static void note_sighting(const struct sample_step *taken, uint32_t context,
                          struct kernel_entry entry)
{
    struct task *task = taken->task;
    if (source_facts(task->source)->samples_kernel)
        return;
    enum kernel_cause cause = entry.is_fault
                                  ? system_calls_runtime(task->system_calls, &task->chain)
                                  : system_calls_cause(task->system_calls, &task->chain);
    kernel_places_sighting(kernel_places_of(task, taken->thread), cause, context, entry.sighting);
}

static void note_user_tick(const struct sample_step *taken, uint32_t context)
{
    struct task *task = taken->task;
    struct kernel_places *places = taken->thread->attribution.kernel;
    if (places) {
        kernel_places_user_tick(places);
        entries_add_kernel_ticks(task, taken->thread);
    }
    if (task->chain.count == 0)
        return;
    if (system_calls_returned(task->system_calls, &task->native_leaf, taken->registers)) {
        unsigned ticks = system_calls_return_ticks(task->system_calls, &task->native_leaf);
        note_sighting(taken, context,
                      (struct kernel_entry){.sighting.explained_ns = ticks * task_period_ns(task)});
    } else if (places && kernel_places_watches_runtimes(places)) {
        enum kernel_cause runtime = system_calls_runtime(task->system_calls, &task->chain);
        if (runtime != CAUSE_OTHER)
            kernel_places_runtime_tick(places, runtime);
    }
}

/* Moves samples from their truncated chains to their whole ones. The tag is the metric plus 1. */
static void take_late_chains(struct task *task, struct thread *thread)
{
    struct thread_attribution *own = &thread->attribution;
    struct call_chain *chain = &task->chain;
    for (struct late_sample late; own->unwind && unwind_late_chain(own->unwind, &late, chain);) {
        struct profile_entry entry = {.kind = ENTRY_WHOLE_CHAIN,
                                      .metric = late.tag - 1,
                                      .context =
                                          profile_chain(&task->profile, &own->last_chain, chain),
                                      .time_ns = task_time(task, late.time_ns)};
        /* At the limit on contexts, the truncated chain might not be found again. */
        if (profile_is_full(&task->profile))
            continue;
        chain->quality = CHAIN_TRUNCATED;
        chain->count = late.truncated_count;
        entry.old_context = profile_chain(&task->profile, &own->last_chain, chain);
        entries_add(task, thread, &entry);
    }
}

bool fits_fine_window(const struct call_chain *chain)
{
    return chain->count > 0 && chain->quality == CHAIN_COMPLETE &&
           chain->stack_bytes < FINE_STACK_WINDOW;
}

/* May put a sample of the fine clock in place of `entry`, whose chain is in `task->chain`. */
static void balance(const struct sample_step *taken, struct profile_entry *entry)
{
    struct task *task = taken->task;
    struct thread_attribution *own = &taken->thread->attribution;
    if (!own->balanced || own->is_interpreted || taken->is_in_kernel)
        return;
    struct call_chain *chain = fits_fine_window(&task->chain) ? &task->chain : NULL;
    if (!balanced_samples_pick(own->balanced, chain, &entry->time_ns))
        return;
    entry->context = profile_chain(&task->profile, &own->last_chain, &task->chain);
    entry->quality = task->chain.quality;
}

static bool count_tick(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct sample_step *taken = step->arguments;
    uint32_t metric = taken->is_in_kernel ? METRIC_SYSTEM_SAMPLES : METRIC_USER_SAMPLES;
    struct traced_sample place = locate_sample(step, metric + 1);
    struct profile_entry entry = {.kind = ENTRY_SAMPLE,
                                  .quality = place.quality,
                                  .metric = metric,
                                  .context = place.context,
                                  .time_ns = task_time(taken->task, taken->monotonic_ns)};
    note_user_tick(taken, place.context);
    sleeps_note_sample(taken->task, taken->thread, &taken->task->chain);
    balance(taken, &entry);
    entries_add(taken->task, taken->thread, &entry);
    take_late_chains(taken->task, taken->thread);
    return true;
}

static bool offer_fine_sample(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct sample_step *taken = step->arguments;
    struct task *task = taken->task;
    struct thread_attribution *own = &taken->thread->attribution;
    if (!own->balanced)
        own->balanced = balanced_samples_create(task->profile.random);
    struct unwind_sample sample;
    if (taken->has_registers)
        unwind_step(step, 0, &sample);
    bool is_usable = taken->has_registers && fits_fine_window(&task->chain);
    sleeps_note_sample(task, taken->thread, is_usable ? &task->chain : NULL);
    balanced_samples_offer(own->balanced, is_usable ? &task->chain : NULL,
                           task_time(task, taken->monotonic_ns), taken->amount);
    take_late_chains(task, taken->thread);
    return true;
}

static bool count_events(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct sample_step *taken = step->arguments;
    entries_add(taken->task, taken->thread,
                &(struct profile_entry){.kind = ENTRY_COUNTER,
                                        .metric = METRIC_FIRST_COUNTER + taken->counter,
                                        .context = locate_sample(step, 0).context,
                                        .value = taken->amount});
    return true;
}

static bool extend_trace(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct sample_step *taken = step->arguments;
    trace_extend(&taken->thread->attribution.trace, &taken->task->profile, locate_sample(step, 0),
                 taken->amount);
    return true;
}

static bool count_kernel_entry(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct sample_step *taken = step->arguments;
    uint32_t context = find_context(step, 0);
    if (context != SPOOL_NONE)
        note_sighting(taken, context, taken->entry);
    return true;
}

static bool locate_for_observer(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct sample_step *taken = step->arguments;
    taken->located.call(taken->located.state, taken->thread, locate_sample(step, 0).context,
                        taken->located.value);
    return true;
}

static bool count_look(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct sample_step *taken = step->arguments;
    sleeps_note_look(taken->task, taken->thread, find_context(step, 0), &taken->sleeps);
    return true;
}

static void add_sample_step(bool (*run)(const struct backlog_step *, bool),
                            struct sample_step taken, const struct record *record)
{
    taken.space = taken.thread->process->space;
    taken.monotonic_ns = record->time_ns;
    taken.is_in_kernel = record->sample.is_in_kernel;
    taken.has_registers = record->sample.registers != NULL;
    if (taken.has_registers)
        memcpy(taken.registers, record->sample.registers, sizeof taken.registers);
    backlog_add(taken.task->backlog,
                (struct backlog_step){run, &taken, record->sample.stack, sizeof taken,
                                      record->sample.stack_size});
}

void attribute_sample(struct task *task, struct thread *thread, const struct record *record)
{
    struct sample_step taken = {.task = task,
                                .thread = thread,
                                .amount = record->sample.period,
                                .counter = record->sample.counter};
    add_sample_step(taken.counter == RECORD_CLOCK ? count_tick : count_events, taken, record);
    if (taken.counter == RECORD_CLOCK)
        accounting_note_place(task->accounting, &thread->times, task_time(task, record->time_ns),
                              0);
}

void attribute_fine_sample(struct task *task, struct thread *thread, const struct record *record,
                           uint64_t period_ns)
{
    add_sample_step(offer_fine_sample,
                    (struct sample_step){.task = task, .thread = thread, .amount = period_ns},
                    record);
    accounting_note_place(task->accounting, &thread->times, task_time(task, record->time_ns),
                          period_ns);
}

void attribute_trace(struct task *task, struct thread *thread, const struct record *record,
                     uint64_t missed_ticks)
{
    add_sample_step(extend_trace,
                    (struct sample_step){.task = task, .thread = thread, .amount = missed_ticks},
                    record);
}

void attribute_kernel_entry(struct task *task, struct thread *thread, const struct record *record,
                            struct kernel_entry entry)
{
    struct sample_step taken = {.task = task, .thread = thread, .entry = entry};
    add_sample_step(count_kernel_entry, taken, record);
}

void attribute_and_call(struct task *task, struct thread *thread, const struct record *record,
                        struct located_call call)
{
    add_sample_step(locate_for_observer,
                    (struct sample_step){.task = task, .thread = thread, .located = call}, record);
}

void attribute_sleep(struct task *task, struct thread *thread, const struct sleep_look *look)
{
    struct sample_step taken = {
        .task = task,
        .thread = thread,
        .space = thread->process->space,
        .sleeps.explained_ns = look->explained_ns,
        .is_asleep = true,
        .registers = {[SAMPLE_REGISTER_SP] = look->sp, [SAMPLE_REGISTER_PC] = look->pc}};
    memcpy(taken.sleeps.counts, thread->times.new_sleeps, sizeof taken.sleeps.counts);
    memset(thread->times.new_sleeps, 0, sizeof taken.sleeps.counts);
    backlog_add(task->backlog, (struct backlog_step){count_look, &taken, look->stack, sizeof taken,
                                                     look->stack_size});
}

static bool count_kernel_tick(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct thread_step *tick = step->arguments;
    kernel_places_kernel_tick(kernel_places_of(tick->task, tick->thread), tick->entry.time_ns);
    entries_add_kernel_ticks(tick->task, tick->thread);
    return true;
}

static bool count_starting_tick(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    const struct thread_step *tick = step->arguments;
    entries_add(tick->task, tick->thread,
                &(struct profile_entry){.kind = ENTRY_KERNEL_TICK,
                                        .context = SPOOL_NONE,
                                        .time_ns = tick->entry.time_ns});
    return true;
}

static void take_kernel_tick(struct thread_times *times, uint64_t time_ns, void *task)
{
    struct thread_step tick = {task, (struct thread *)times, {.time_ns = time_ns}};
    tick.task->kernel_ticks++;
    int64_t used_ns =
        times->announced_system_ns + (int64_t)(times->samples * task_period_ns(tick.task));
    if (!tick.thread->process->is_excluded)
        BACKLOG_ADD(tick.task->backlog,
                    used_ns <= STARTING_NS ? count_starting_tick : count_kernel_tick, tick);
}

struct accounting_listener attribution_listener(struct task *task)
{
    return (struct accounting_listener){take_kernel_tick, sleeps_take_found, sleeps_take_sampled,
                                        task};
}

static bool restart_thread(const struct backlog_step *step, bool is_overdue G_GNUC_UNUSED)
{
    struct thread *thread = ((const struct thread_step *)step->arguments)->thread;
    g_clear_pointer(&thread->attribution.unwind, unwind_thread_destroy);
    return true;
}

void attribution_restart_thread(struct task *task, struct thread *thread)
{
    struct thread_step restart = {.thread = thread};
    BACKLOG_ADD(task->backlog, restart_thread, restart);
}
