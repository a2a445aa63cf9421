#include "collector/tasks/cpu_totals.h"

#include "collector/tasks/rows.h"
#include "common/clock.h"

/* The scheduler brings a running thread's figure up to date at least this often. */
#define SCHEDULER_TICK_NS (10 * (int64_t)NS_PER_MS)

/* The kernel rounds the children's user and system times down, each to a hundredth of a second. */
#define CHILDREN_ROUNDING_NS (20 * (int64_t)NS_PER_MS)

#define LONGEST_EXIT_NS (8 * NS_PER_S)

enum {
    CHECKS_AFTER_EXIT = 8
};

static int64_t accounted_ns(const struct accounted_time *time)
{
    return time->seen_ns + time->charged_ns;
}

void cpu_totals_end_thread(struct thread *thread)
{
    thread->process->times.own.seen_ns += thread->times.cpu_ns;
    thread->process->times.checks_due = CHECKS_AFTER_EXIT;
}

void cpu_totals_end_process(struct task *task, const struct process *process)
{
    const struct process_times *times = &process->times;
    int64_t total_ns = accounted_ns(&times->own) + accounted_ns(&times->children);
    struct process *parent = g_hash_table_lookup(task->processes, GINT_TO_POINTER(process->parent));
    if (process->pid == task->root) {
        task->root_times = *times;
        task->is_root_exiting = !task->is_root_detached;
    } else if (parent) {
        parent->times.children.seen_ns += total_ns;
        parent->times.children.row = times->own.row;
        parent->times.checks_due = CHECKS_AFTER_EXIT;
    } else {
        task->orphans_ns += total_ns;
    }
}

static void charge(const struct task *task, struct thread_row *row, int64_t time_ns)
{
    bool is_unseen = accounting_has_lost_track(task->accounting) || task->has_missed_process;
    struct thread_totals correction = {.cpu_ns = time_ns};
    *(is_unseen ? &correction.unsampled_ns : &correction.system_ns) = time_ns;
    thread_row_add_totals(row, &correction);
}

/* By how much our figure falls short of the kernel's. */
struct shortfall {
    int64_t least_ns, most_ns;
};

/* The kernel's figure may include threads and children whose records we have yet to read. Its
 * figure from the last check cannot, because the rings have been drained since. */
static struct shortfall compare(struct accounted_time *time, int64_t kernel_ns, int64_t live_ns,
                                bool has_all_records)
{
    int64_t ours_ns = accounted_ns(time) + live_ns;
    if (time->offset_ns == OFFSET_UNKNOWN)
        time->offset_ns = kernel_ns - ours_ns;
    int64_t earlier_ns = has_all_records ? kernel_ns : time->checked_kernel_ns;
    time->checked_kernel_ns = kernel_ns;
    return (struct shortfall){.least_ns = earlier_ns - time->offset_ns - ours_ns,
                              .most_ns = kernel_ns - time->offset_ns - ours_ns};
}

static void correct(const struct task *task, struct accounted_time *time, int64_t time_ns)
{
    if (!time->row)
        return;
    time->charged_ns += time_ns;
    charge(task, time->row, time_ns);
}

/* Our records count the time for which a hypervisor held a CPU, and the kernel does not. But its
 * figure for the children also lacks those that were never waited for. So we take off an excess
 * only if stolen time can explain all of it. */
static void remove_stolen_time(struct task *task, struct accounted_time *children,
                               int64_t excess_ns)
{
    if (excess_ns <= CHILDREN_ROUNDING_NS || !task->knows_stolen_time ||
        excess_ns - CHILDREN_ROUNDING_NS > (int64_t)(procfs_stolen_ns() - task->stolen_ns))
        return;
    task->stolen_ns += (uint64_t)(excess_ns - CHILDREN_ROUNDING_NS);
    correct(task, children, CHILDREN_ROUNDING_NS / 2 - excess_ns);
}

/* Returns whether the process may use more CPU time. */
static bool check_process(struct task *task, pid_t pid, struct process_times *times,
                          int64_t live_threads_ns, int64_t tolerance_ns)
{
    struct procfs_status status;
    uint64_t own_ns;
    bool has_ended = times == &task->root_times;
    if (!procfs_status(pid, pid, &status))
        return false;
    if (process_cpu_ns(pid, &own_ns)) {
        struct shortfall own = compare(&times->own, (int64_t)own_ns, live_threads_ns, has_ended);
        if (own.least_ns > tolerance_ns)
            correct(task, &times->own, own.least_ns);
        else if (own.most_ns < -tolerance_ns)
            correct(task, &times->own, own.most_ns);
    }
    /* The kernel's figure for the children may include orphans. After a late start, it includes
     * time that we are not to count. */
    struct shortfall children =
        compare(&times->children, (int64_t)status.children_ns, 0, has_ended);
    if (task->params->delay_s > 0 || task->has_attached)
        return !status.is_dead;
    if (children.least_ns > task->orphans_ns)
        correct(task, &times->children, children.least_ns - task->orphans_ns);
    else if (times->checks_due == 0 || status.is_dead)
        remove_stolen_time(task, &times->children, -children.most_ns);
    return !status.is_dead;
}

static void check_exiting_root(struct task *task)
{
    if (task->is_root_exiting)
        task->is_root_exiting = check_process(task, task->root, &task->root_times, 0, 0);
}

static void clear_sums(gpointer pid G_GNUC_UNUSED, gpointer value, gpointer data G_GNUC_UNUSED)
{
    struct process *process = value;
    process->live_threads_ns = 0;
    process->running_threads = 0;
}

static void add_to_sums(gpointer tid G_GNUC_UNUSED, gpointer value, gpointer data G_GNUC_UNUSED)
{
    const struct thread *thread = value;
    thread->process->live_threads_ns += thread->times.cpu_ns;
    thread->process->running_threads += thread->times.state == STATE_RUNNING;
}

static void check_if_due(gpointer pid G_GNUC_UNUSED, gpointer value, gpointer task)
{
    struct process *process = value;
    if (process->times.checks_due == 0 || process->is_excluded)
        return;
    process->times.checks_due--;
    check_process(task, process->pid, &process->times, process->live_threads_ns,
                  SCHEDULER_TICK_NS * (process->running_threads + 1));
}

void cpu_totals_check(struct task *task)
{
    /* Reading this is slow on a large node, so it waits until it may be needed. */
    if (!task->knows_stolen_time &&
        (g_hash_table_size(task->processes) > 1 || task->spool->processes->len > 1)) {
        task->stolen_ns = procfs_stolen_ns();
        task->knows_stolen_time = true;
    }
    g_hash_table_foreach(task->processes, clear_sums, NULL);
    g_hash_table_foreach(task->threads, add_to_sums, NULL);
    g_hash_table_foreach(task->processes, check_if_due, task);
    check_exiting_root(task);
}

void cpu_totals_finish(struct task *task)
{
    uint64_t start_ns = task_now(task), waited_ns = 0;
    for (check_exiting_root(task); task->is_root_exiting && waited_ns < LONGEST_EXIT_NS;) {
        g_usleep(50 + waited_ns / 16 / 1000);
        check_exiting_root(task);
        waited_ns = task_now(task) - start_ns;
    }
    /* The events' own total also covers orphans that ended while records were lost. */
    struct thread_row *row = task->root_times.own.row;
    if (!accounting_has_lost_track(task->accounting) || !row)
        return;
    int64_t missing_ns =
        (int64_t)source_running_ns(task->source) - task->excluded_ns - rows_ended_cpu_ns(task);
    if (missing_ns > 0) {
        charge(task, row, missing_ns);
        row->ended.lost_samples += missing_ns / (int64_t)task_period_ns(task);
    }
}
