#include "collector/tasks/process_tree.h"

#include "collector/tasks/attribution.h"
#include "collector/tasks/bursts.h"
#include "collector/tasks/cpu_totals.h"
#include "collector/tasks/image.h"
#include "collector/tasks/observer.h"
#include "collector/tasks/probes.h"
#include "collector/tasks/rows.h"
#include "common/clock.h"

/* Before a start that is as quick as this, the task cannot have used much CPU time. */
#define BRIEF_START_NS (20 * NS_PER_MS)

#define ID_KEY(id) GINT_TO_POINTER(id)

static struct process *add_process(struct task *task, pid_t pid, pid_t parent_pid, uint64_t time_ns)
{
    const struct process *parent = g_hash_table_lookup(task->processes, ID_KEY(parent_pid));
    struct process *process = g_new(struct process, 1);
    *process = (struct process){
        .pid = pid,
        .parent = parent_pid,
        .space = address_space_create(&task->spaces, pid, parent ? parent->space : NULL),
        .has_mappings = parent && parent->has_mappings,
        .mpi_fingerprint = parent ? parent->mpi_fingerprint : task->root_fingerprint,
        .is_prolog = !task->has_program_started || (parent && parent->is_prolog),
        .is_map_stale = !parent || parent->is_map_stale,
        .facts = parent ? parent->facts : (struct spool_process){0},
        .command = parent ? g_strdup(parent->command) : NULL,
        .row = SPOOL_NONE,
        .needs_own_row = pid == task->root,
    };
    process->is_excluded = process->is_prolog || (parent && parent->is_excluded);
    process->facts.start_ns = process->facts.end_ns = time_ns;
    process->facts.pid = (uint32_t)pid;
    g_strlcpy(process->name, parent ? parent->name : "", sizeof process->name);
    g_hash_table_insert(task->processes, ID_KEY(pid), process);
    task_log(task, process, "launched", "");
    return process;
}

static struct thread *add_thread(struct task *task, struct process *process, pid_t tid,
                                 enum run_state state, uint64_t time_ns)
{
    struct thread *thread = g_new0(struct thread, 1);
    thread->tid = tid;
    thread->process = process;
    thread->is_first = tid == process->pid;
    thread->start_ns = thread->end_ns = time_ns;
    accounting_start(task->accounting, &thread->times, state, time_ns);
    process->live_threads++;
    g_hash_table_insert(task->threads, ID_KEY(tid), thread);
    return thread;
}

/* The CPU time that was used before sampling began is left out. Where we do not know how much that
 * was, the first comparison with the kernel's figure tells. */
static void set_offsets(const struct task *task, struct thread *thread, bool is_new_process)
{
    bool is_root = thread->tid == task->root;
    int64_t offset_ns = task->params->delay_s > 0 || task->has_attached ? OFFSET_UNKNOWN
                        : is_root                                       ? task->root_start_cpu_ns
                                                                        : 0;
    struct process_times *times = &thread->process->times;
    thread->times.kernel_offset_ns = offset_ns;
    if (!is_new_process)
        return;
    times->own.offset_ns = offset_ns;
    times->children.offset_ns = offset_ns == OFFSET_UNKNOWN ? OFFSET_UNKNOWN : 0;
    times->checks_due = offset_ns == OFFSET_UNKNOWN;
}

static struct thread *discover_thread(struct task *task, pid_t pid, pid_t tid, uint64_t time_ns)
{
    struct procfs_status status = {0};
    procfs_status(pid, tid, &status);
    struct process *process = g_hash_table_lookup(task->processes, ID_KEY(pid));
    bool is_new_process = !process;
    if (is_new_process) {
        process = add_process(task, pid, status.parent, time_ns);
        process->is_map_stale = true;
        image_announce(task, process, status.name);
    }
    struct thread *thread = add_thread(task, process, tid, STATE_UNKNOWN, time_ns);
    tree_rename(thread, status.name);
    set_offsets(task, thread, is_new_process);
    if (tid == task->root)
        rows_settle(task, thread);
    return thread;
}

void tree_start_program(struct task *task, uint64_t monotonic_ns)
{
    uint64_t wait_ns = task_time(task, monotonic_ns);
    task->has_program_started = true;
    task->origin_ns += wait_ns;
    spool_task_header(task->spool)->start_unix_ns += wait_ns;
    if (wait_ns > BRIEF_START_NS)
        task->root_start_cpu_ns = OFFSET_UNKNOWN;
}

struct thread *tree_thread(struct task *task, pid_t pid, pid_t tid, uint64_t time_ns)
{
    struct thread *thread = g_hash_table_lookup(task->threads, ID_KEY(tid));
    if (thread && thread->process->pid == pid)
        return thread;
    if (thread)
        tree_exit(task, thread, thread->times.since_ns);
    return discover_thread(task, pid, tid, time_ns);
}

void tree_fork(struct task *task, const struct record *fork, uint64_t time_ns)
{
    pid_t pid = fork->pid, tid = fork->tid;
    /* The id may be known already: either /proc showed this thread before its record was read, or
     * an earlier thread with the same id ended while records were lost. */
    struct thread *known = g_hash_table_lookup(task->threads, ID_KEY(tid));
    if (known && known->process->pid == pid && known->times.cpu == SPOOL_NONE)
        return;
    if (known)
        tree_exit(task, known, known->times.since_ns);

    struct process *process = g_hash_table_lookup(task->processes, ID_KEY(pid));
    if (!process)
        process = add_process(task, pid, fork->parent.pid, time_ns);
    struct thread *thread = add_thread(task, process, tid, STATE_PREEMPTED, time_ns);
    struct thread *creator = g_hash_table_lookup(task->threads, ID_KEY(fork->parent.tid));
    tree_rename(thread, creator ? creator->name : process->name);
    bursts_start_thread(task, thread, creator);
}

void tree_exec(struct task *task, struct thread *thread, const char *name, uint64_t time_ns)
{
    struct process *process = thread->process;
    g_autoptr(GList) threads =
        process->live_threads > 1 ? g_hash_table_get_values(task->threads) : NULL;
    for (GList *item = threads; item; item = item->next) {
        struct thread *other = item->data;
        if (other == thread || other->process != process)
            continue;
        /* The thread that execs takes over the first one's id, and brings its CPU time along. */
        tree_exit(task, other, time_ns);
        thread->times.kernel_offset_ns = OFFSET_UNKNOWN;
    }
    probes_close(task, thread);
    OBSERVERS_CALL(task, on_exec, process, &process->observed[slot]);
    attribution_restart_thread(task, thread);
    address_space_release(&task->spaces, process->space);
    process->space = address_space_create(&task->spaces, process->pid, NULL);
    process->has_mappings = false;
    process->is_map_stale = false;
    tree_rename(thread, name);
    image_announce(task, process, name);
}

void tree_rename(struct thread *thread, const char *name)
{
    g_strlcpy(thread->name, name, sizeof thread->name);
}

static void end_process(struct task *task, struct process *process)
{
    task_log(task, process, "finished", "");
    task->has_root_ended |= process->pid == task->root;
    rows_end_process(task, process);
    OBSERVERS_CALL(task, on_process_exit, process, &process->observed[slot]);
    if (!process->is_prolog)
        cpu_totals_end_process(task, process);
    g_hash_table_remove(task->processes, ID_KEY(process->pid));
    address_space_release(&task->spaces, process->space);
    g_free(process->command);
    g_free(process);
}

void tree_exit(struct task *task, struct thread *thread, uint64_t time_ns)
{
    struct process *process = thread->process;
    accounting_stop(task->accounting, &thread->times, STATE_UNKNOWN, time_ns);
    thread->end_ns = MAX(thread->end_ns, time_ns);
    if (process->is_excluded)
        task->excluded_ns += thread->times.cpu_ns;
    probes_close(task, thread);
    OBSERVERS_CALL(task, on_thread_exit, thread, &thread->observed[slot]);
    rows_settle_if_long(task, thread);
    bursts_end_thread(task, thread);
    cpu_totals_end_thread(thread);
    g_hash_table_remove(task->threads, ID_KEY(thread->tid));
    rows_end_thread(task, thread);
    if (--process->live_threads == 0)
        end_process(task, process);
}

static void mark_stale(gpointer pid G_GNUC_UNUSED, gpointer process, gpointer task)
{
    ((struct process *)process)->is_map_stale = true;
    image_announce(task, process, NULL);
}

void tree_lose_track(struct task *task, uint32_t cpu)
{
    accounting_lose_track(task->accounting, cpu);
    bursts_cancel(task);
    g_hash_table_foreach(task->processes, mark_stale, task);
    task->needs_rescan = true;
}

struct thread *tree_adopt(struct task *task, pid_t pid, pid_t tid, uint64_t time_ns)
{
    struct procfs_status status;
    if (!procfs_status(pid, tid, &status) || status.is_exiting)
        return NULL;
    struct thread *thread = tree_thread(task, pid, tid, time_ns);
    if (thread->times.state == STATE_UNKNOWN && status.is_asleep)
        accounting_stop(task->accounting, &thread->times, STATE_BLOCKED, time_ns);
    return thread;
}

static void adopt_threads(struct task *task, pid_t pid, uint64_t time_ns)
{
    g_autoptr(GArray) tids = procfs_threads(pid);
    for (guint i = 0; i < tids->len; i++)
        tree_adopt(task, pid, g_array_index(tids, pid_t, i), time_ns);
}

void tree_rescan(struct task *task, uint64_t time_ns)
{
    g_autoptr(GList) processes = g_hash_table_get_keys(task->processes);
    for (GList *item = processes; item; item = item->next)
        adopt_threads(task, GPOINTER_TO_INT(item->data), time_ns);
}
