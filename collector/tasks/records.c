#include "collector/tasks/records.h"

#include "collector/tasks/attribution.h"
#include "collector/tasks/bursts.h"
#include "collector/tasks/image.h"
#include "collector/tasks/late_start.h"
#include "collector/tasks/observer.h"
#include "collector/tasks/probes.h"
#include "collector/tasks/process_tree.h"
#include "collector/tasks/rows.h"
#include "collector/tasks/sleepers.h"
#include "launch/sample_registers.h"

static bool offer_to_observers(struct task *task, struct thread *thread,
                               const struct record *record)
{
    for (unsigned slot = 0; slot < task->observer_count; slot++) {
        const struct running_observer *observer = &task->observers[slot];
        if (observer->hooks->on_extra_sample &&
            observer->hooks->on_extra_sample(observer->state, thread, &thread->observed[slot],
                                             record))
            return true;
    }
    return false;
}

static void take_sample(struct task *task, struct thread *thread, const struct record *record,
                        uint64_t time_ns)
{
    if (record->sample.counter == RECORD_CLOCK) {
        task->has_clock_stopped = false;
        task->kernel_ticks += record->sample.is_in_kernel;
        accounting_sample(task->accounting, &thread->times, record->cpu, record->stream, time_ns);
        rows_settle_if_long(task, thread);
    }
    if (thread->process->is_excluded)
        return;
    /* During an exec, the kernel has replaced the mappings but not yet the user's registers. */
    bool has_pc = record->sample.registers && !record->sample.is_in_kernel;
    image_check_map(task, thread, has_pc ? record->sample.registers[SAMPLE_REGISTER_PC] : 0,
                    time_ns);
    if (record->sample.counter != RECORD_EXTRA)
        attribute_sample(task, thread, record);
    else if (!probes_take_sample(task, thread, record) && !offer_to_observers(task, thread, record))
        bursts_take_sample(task, thread, record);
}

static void take_loss(struct task *task, const struct record *record)
{
    bursts_cancel(task);
    if (record->lost.kind == LOSS_ANYTHING)
        tree_lose_track(task, record->cpu);
    else
        accounting_lose_samples(task->accounting, record->cpu, record->lost.count);
}

/* When the kernel takes the events away at an exec, it records an exit before any mapping. */
static void note_detachment(struct task *task, const struct process *exiting, uint64_t time_ns)
{
    if (exiting->has_mappings || exiting->is_map_stale || exiting->is_prolog)
        return;
    task->has_missed_process = true;
    task->is_root_detached |= exiting->pid == task->root;
    late_start_watch(task, exiting->pid, time_ns);
}

static void take_thread_record(struct task *task, const struct record *record, uint64_t time_ns)
{
    struct thread *thread = tree_thread(task, record->pid, record->tid, time_ns);
    switch (record->kind) {
    case RECORD_SAMPLE:
        take_sample(task, thread, record, time_ns);
        break;
    case RECORD_SWITCH_IN:
        bursts_switch_in(task, thread, record->cpu);
        accounting_run(task->accounting, &thread->times, record->cpu, record->stream, time_ns);
        break;
    case RECORD_SWITCH_OUT:
        if (!record->is_preempted) {
            task->last_activity_ns = time_ns;
            sleepers_note_sleep(task, thread, time_ns);
        }
        accounting_stop(task->accounting, &thread->times,
                        record->is_preempted ? STATE_PREEMPTED : STATE_BLOCKED, time_ns);
        break;
    case RECORD_EXEC:
        task->last_activity_ns = time_ns;
        tree_exec(task, thread, record->name, time_ns);
        accounting_run(task->accounting, &thread->times, record->cpu, record->stream, time_ns);
        break;
    case RECORD_RENAME:
        tree_rename(thread, record->name);
        break;
    case RECORD_MAPPING:
        image_map(task, thread->process, &record->mapping);
        break;
    default:
        note_detachment(task, thread->process, time_ns);
        tree_exit(task, thread, time_ns);
        break;
    }
}

void records_handle(const struct record *record, void *data)
{
    struct task *task = data;
    if (task->is_over)
        return;
    if (record->kind == RECORD_LOST) {
        take_loss(task, record);
        return;
    }
    if (record->pid <= 0 || record->tid <= 0)
        return; /* a thread that has been reaped has no id */
    if (!task->has_program_started && record->pid == task->root)
        tree_start_program(task, record->time_ns);
    if (record->kind == RECORD_FORK)
        tree_fork(task, record, task_time(task, record->time_ns));
    else
        take_thread_record(task, record, task_time(task, record->time_ns));
}
