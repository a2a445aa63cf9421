#include "collector/tasks/sleepers.h"

#include "collector/node/process_memory.h"
#include "collector/tasks/attribution.h"
#include "collector/tasks/image.h"
#include "launch/event_plan.h"

#include <sched.h>

/* The most time in the kernel that one sleep is taken to explain, and that all since the thread
 * was last found asleep are. */
#define SLEEP_COST_NS 100000ULL
#define MAX_EXPLAINED_NS 80000000ULL
#define WORTH_RETRIES_NS 20000000ULL

/* A thread that sleeps again within this time is still in the same part of the program. */
#define BRIEF_TURN_NS 500000ULL

/* The longest that a look takes, on a CPU that the collector shares. */
#define LOOK_NS 20000000ULL

/* The sleeps of a thread that often waits between pieces of work, as at barriers and locks, are
 * spread over many places. A short run needs further looks to tell them apart. Their interval
 * starts at this length, and grows by a part of the time for which such sleeps have gone on. */
#define FIRST_LOOK_INTERVAL_NS (4 * NS_PER_MS)
#define LOOK_INTERVAL_GROWTH 0.001

/* Sleeps are frequent if they come at least this often. That is judged over a longer span: if the
 * pace of the looks followed the program's steps, they would favour some part of a step. */
#define FREQUENT_SLEEP_GAP_NS (60 * NS_PER_MS)
#define PACE_MEMORY_NS (400 * NS_PER_MS)

/* At most this many threads are looked at each time, to bound the cost in a task with many. */
enum {
    MAX_LOOKS = 8
};

enum {
    MAX_RETRIES = 4,
    YIELD_PAUSE_RATIO = 20,
    COMPARED_STACK_BYTES = 8192,
};

static bool is_still_at(struct procfs_thread files, uint64_t sp, uint64_t pc)
{
    uint64_t present_sp, present_pc;
    return procfs_sleep_place(files, &present_sp, &present_pc) && present_sp == sp &&
           present_pc == pc;
}

/* The stack is the sleeper's if the thread has not run while it was read, or sleeps at the same
 * place afterwards. A thread that is woken meanwhile often has to wait for the collector's CPU. */
static bool read_sleeper(const struct task *task, struct thread *thread, struct procfs_thread files,
                         const struct process_memory *memory, struct sleep_look *look)
{
    static uint64_t stack[PLAN_MAX_WINDOW / sizeof(uint64_t)];
    uint64_t turns = procfs_turns(files);
    bool is_asleep = procfs_sleep_place(files, &look->sp, &look->pc);
    thread->times.look_ns = task_now(task);
    if (!is_asleep)
        return false;
    if (task->params->backtrace != BACKTRACE_OFF) {
        look->stack = stack;
        look->stack_size = process_memory_copy(memory, look->sp, stack, sizeof stack);
    }
    thread->times.was_woken_in_look = !is_still_at(files, look->sp, look->pc);
    return !thread->times.was_woken_in_look || (turns && procfs_turns(files) == turns);
}

static bool may_wait_for_collector(const struct task *task, const struct thread *thread)
{
    const struct thread_times *times = &thread->times;
    return times->cpu != SPOOL_NONE &&
           source_facts(task->source)->cpus[times->cpu] == sched_getcpu() &&
           (times->state == STATE_BLOCKED || times->look_ns - times->woken_ns < BRIEF_TURN_NS);
}

/* Returns false if the CPU was gone for so long that the thread has moved on to other work. The
 * rings fill meanwhile, so on a crowded CPU the collector yields only now and then. */
static bool give_way(struct task *task)
{
    uint64_t start_ns = task_now(task);
    if (start_ns < task->looks.next_yield_ns)
        return false;
    sched_yield();
    uint64_t gone_ns = task_now(task) - start_ns;
    if (gone_ns < BRIEF_TURN_NS)
        return true;
    task->looks.next_yield_ns = start_ns + gone_ns * YIELD_PAUSE_RATIO;
    return false;
}

/* Brief sleeps are hard to catch, so the files are opened beforehand, and a thread that has had
 * many gets further tries. One that was woken and waits for the collector's own CPU is let run
 * first: at a contended lock or between short regions, it is asleep again at once. */
static bool find_sleeper(struct task *task, struct thread *thread,
                         const struct process_memory *memory, struct sleep_look *look)
{
    struct procfs_thread files = procfs_thread_open(thread->process->pid, thread->tid);
    bool is_found = read_sleeper(task, thread, files, memory, look);
    bool is_held_up = may_wait_for_collector(task, thread);
    for (int i = 0; !is_found && i < MAX_RETRIES; i++) {
        if (is_held_up ? !give_way(task) : look->explained_ns < WORTH_RETRIES_NS)
            break;
        is_found = read_sleeper(task, thread, files, memory, look);
    }
    procfs_thread_close(files);
    return is_found;
}

/* Returns whether the thread was asleep. */
static bool look_at(struct task *task, struct thread *thread, const struct process_memory *memory,
                    uint64_t weight_ns, uint64_t due_ns)
{
    struct thread_times *times = &thread->times;
    struct sleep_look look = {
        .explained_ns =
            MIN((times->switches - thread->explained_switches) * SLEEP_COST_NS, MAX_EXPLAINED_NS)};
    bool is_found = find_sleeper(task, thread, memory, &look);
    times->look_weight_ns = is_found ? MAX(weight_ns, 1) : 0;
    times->look_delay_ns = times->look_ns - MIN(due_ns, times->look_ns);
    if (!is_found)
        return false;
    thread->explained_switches = times->switches;
    image_check_map(task, thread, 0, times->look_ns);
    attribute_sleep(task, thread, &look);
    return true;
}

/* A thread that sleeps often may have fallen asleep since the drain. One look is enough for a
 * sleep, unless it was late, or failed just as the sleep began. */
static bool needs_look(const struct thread *thread)
{
    const struct thread_times *times = &thread->times;
    if (times->state == STATE_BLOCKED)
        return times->look_ns <=
               times->state_start_ns + (times->look_weight_ns ? times->look_delay_ns : LOOK_NS);
    return thread->has_slept;
}

/* Only a stretch on a CPU counts as work. A thread that a look has held up would otherwise ask for
 * further looks. */
void sleepers_note_sleep(struct task *task, struct thread *thread, uint64_t time_ns)
{
    thread->has_slept = true;
    if (time_ns >= thread->times.state_start_ns + JUST_WOKEN_NS)
        task->looks.credit_ns = MIN(task->looks.credit_ns + FREQUENT_SLEEP_GAP_NS, PACE_MEMORY_NS);
}

uint64_t sleepers_look_interval_ns(struct task *task, uint64_t elapsed_ns)
{
    struct look_pace *pace = &task->looks;
    pace->credit_ns -= MIN(pace->credit_ns, elapsed_ns);
    if (pace->credit_ns < PACE_MEMORY_NS / 2)
        return UINT64_MAX;
    pace->frequent_ns += elapsed_ns;
    return FIRST_LOOK_INTERVAL_NS + (uint64_t)((double)pace->frequent_ns * LOOK_INTERVAL_GROWTH);
}

void sleepers_locate(struct task *task, uint64_t interval_ns, uint64_t due_ns)
{
    /* Reservoir sampling gives every candidate the same chance. */
    struct thread *chosen[MAX_LOOKS];
    uint32_t candidates = 0;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, task->threads);
    for (gpointer value; g_hash_table_iter_next(&threads, NULL, &value);) {
        struct thread *thread = value;
        bool is_candidate = needs_look(thread) && !thread->process->is_excluded;
        thread->has_slept = false;
        if (!is_candidate)
            continue;
        uint32_t place = candidates < MAX_LOOKS
                             ? candidates
                             : g_rand_int(task->profile.random) % (candidates + 1);
        if (place < MAX_LOOKS)
            chosen[place] = thread;
        candidates++;
    }
    uint32_t looks = MIN(candidates, MAX_LOOKS);
    struct process_memory *memory = NULL;
    for (uint32_t i = 0; i < looks; i++) {
        if (!memory)
            memory = process_memory_open(chosen[i]->tid);
        bool is_found = look_at(task, chosen[i], memory, interval_ns * candidates / looks, due_ns);
        /* Opening the memory is a third of a look's cost, so the next look may share it. A thread
         * that was not found may have ended before it was opened. */
        if (!is_found || i + 1 == looks || chosen[i + 1]->process != chosen[i]->process)
            g_clear_pointer(&memory, process_memory_close);
    }
}

bool sleepers_is_unmoved(const struct unwind_sample *look)
{
    uint8_t stack[COMPARED_STACK_BYTES];
    size_t size = MIN(look->stack_size, sizeof stack);
    struct procfs_thread files = procfs_thread_open(look->pid, look->tid);
    bool is_unmoved = process_memory_read(look->tid, look->sp, stack, size) == size &&
                      memcmp(stack, look->stack, size) == 0 &&
                      is_still_at(files, look->sp, look->pc);
    procfs_thread_close(files);
    return is_unmoved;
}
