#include "collector/tasks/probes.h"

#include "collector/node/procfs.h"
#include "collector/perf/extra_event.h"
#include "collector/tasks/attribution.h"
#include "collector/tasks/observer.h"
#include "collector/tasks/system_calls.h"
#include "common/clock.h"
#include "launch/sample_registers.h"

/* Triggers are closed after this long without time in the kernel, and a breakpoint stays with a
 * function for this long after it has explained much. A rare call keeps it only briefly. */
#define PATIENCE_NS (2 * NS_PER_S)
#define RARE_CALL_PATIENCE_NS (100 * NS_PER_MS)

/* A sample stands for the calls that would be made in this span, at the rate that its delay
 * suggests, and explains at most the span's length. The costs are generous: they are limits. */
#define EXPLAINED_SPAN_NS (80 * NS_PER_MS)
#define CALL_COST_NS 4000
#define FAULT_COST_NS 16000
#define BYTE_COST_NS 2

/* What a call on a socket rarely exceeds, and a byte of it. */
#define COUNTED_CALL_NS 15000
#define COUNTED_BYTE_NS 1

/* In a virtual machine, a breakpoint's sample comes this long after the call. */
#define TRAP_NS 20000

/* A trigger that fires after a silence of this length marks the start of a phase. */
#define ONSET_NS (2 * (int64_t)NS_PER_MS)

enum {
    MAX_PROBED_THREADS = 8,
    BREAKPOINTS = 3, /* x86-64 has four, and one is left for a debugger */
    TRIGGERS = BREAKPOINTS + 1,
    FAULT_TRIGGER = BREAKPOINTS,

    /* Every switch of a thread must also switch its breakpoints. Its sleeps show where it is. */
    MAX_RECENT_SWITCHES = 60,
    MIN_KERNEL_PERCENT = 2,
    REMEMBERED_SAMPLES = 4,
    UNKNOWN_BYTES = 64 * 1024,
    NO_SIZE = -1,
    NO_BYTES = -2,
};

enum transfer {
    TRANSFERS_NOTHING,
    READS_FILE,
    WRITES_FILE,
};

static const struct {
    const char *name;
    int size_argument;
    enum transfer transfer; /* with the descriptor that is its first argument */
} functions[] = {
    {"write", 2, WRITES_FILE},
    {"read", 2, READS_FILE},
    {"process_vm_readv", NO_SIZE, TRANSFERS_NOTHING},
    {"open", NO_BYTES, TRANSFERS_NOTHING},
    {"pwrite64", 2, WRITES_FILE},
    {"pread64", 2, READS_FILE},
    {"writev", NO_SIZE, WRITES_FILE},
    {"readv", NO_SIZE, READS_FILE},
    {"stat", NO_BYTES, TRANSFERS_NOTHING},
    {"munmap", NO_SIZE, TRANSFERS_NOTHING},
    {"madvise", NO_SIZE, TRANSFERS_NOTHING},
};

struct probe {
    struct extra_event *trigger; /* or NULL */
    bool is_refused;
    size_t function;
    bool is_armed;
    bool has_found;     /* it has fired soon at this function */
    uint64_t wanted_ns; /* the later, the longer it stays with its function */
    uint64_t armed_ns;
    int64_t armed_cpu_ns;

    /* Its last samples in a row that had the same stack pointer and instruction. */
    uint64_t sp, pc;
    unsigned samples;
    double mean_share;
};

struct probes {
    uint64_t addresses[G_N_ELEMENTS(functions)]; /* 0 for a function that was not found */
    uint64_t wanted_ns[G_N_ELEMENTS(functions)]; /* until when; 0 unless it has fired */
    size_t next_function;
    uint32_t cpu;   /* to which the triggers belong */
    bool has_fired; /* since the last inspection, and soon enough to explain much */
    uint64_t busy_ns;
    uint64_t counted_ns[2]; /* for all reads and for all writes, when they were last counted */
    struct probe all[TRIGGERS];
};

static void close_triggers(struct probes *probes)
{
    for (int i = 0; i < TRIGGERS; i++) {
        g_clear_pointer(&probes->all[i].trigger, extra_event_close);
        probes->all[i].is_armed = probes->all[i].is_refused = false;
    }
}

void probes_close(struct task *task, struct thread *thread)
{
    if (!thread->probes)
        return;
    close_triggers(thread->probes);
    g_clear_pointer(&thread->probes, g_free);
    task->probed_threads--;
}

static void start_probing(struct task *task, struct thread *thread)
{
    struct probes *probes = thread->probes = g_new0(struct probes, 1);
    task->probed_threads++;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        probes->addresses[i] =
            system_calls_find(task->system_calls, thread->process->space, functions[i].name);
    for (int i = 0; i < BREAKPOINTS; i++)
        probes->all[i].function = probes->next_function++;
    probes->cpu = thread->times.cpu;
}

static bool is_watched(const struct probes *probes, size_t function)
{
    bool is_found = false;
    for (int i = 0; i < BREAKPOINTS; i++)
        is_found |= probes->all[i].function == function;
    return is_found;
}

static void move(struct probes *probes, struct probe *probe, size_t function, uint64_t wanted_ns)
{
    probe->function = function;
    probe->has_found = false;
    probe->wanted_ns = wanted_ns;
    address_trigger_move(probe->trigger, probes->addresses[function]);
}

/* Once the time is explained, a breakpoint returns to a function that a search took it from. */
static void try_another_function(struct probes *probes, struct probe *probe, uint64_t time_ns)
{
    for (size_t function = 0; probes->has_fired && function < G_N_ELEMENTS(functions); function++) {
        if (probes->wanted_ns[function] > time_ns && !is_watched(probes, function)) {
            move(probes, probe, function, probes->wanted_ns[function]);
            return;
        }
    }
    for (size_t tries = 0; tries < G_N_ELEMENTS(functions); tries++) {
        size_t function = probes->next_function++ % G_N_ELEMENTS(functions);
        if (probes->addresses[function] && !is_watched(probes, function)) {
            move(probes, probe, function, time_ns);
            return;
        }
    }
}

static void arm(struct task *task, const struct thread *thread, int index)
{
    struct probes *probes = thread->probes;
    struct probe *probe = &probes->all[index];
    uint64_t address = probes->addresses[probe->function];
    if (index == FAULT_TRIGGER && !probe->trigger)
        probe->trigger = fault_trigger_open(task->source, thread->tid, probes->cpu);
    else if (index != FAULT_TRIGGER && address)
        probe->trigger = address_trigger_open(task->source, thread->tid, probes->cpu, address);
    probe->is_refused = !probe->trigger;
    probe->is_armed = probe->trigger != NULL;
    if (probe->trigger)
        trigger_arm(probe->trigger);
}

/* While the thread is in the kernel, the breakpoint that has been silent for longest tries another
 * function. It stays if it has fired lately and other triggers explain the time, because phases
 * recur. If none explains it, all breakpoints move that have not fired lately. */
static void search(struct probes *probes, uint64_t time_ns)
{
    struct probe *longest = NULL;
    for (struct probe *probe = probes->all; probe < probes->all + BREAKPOINTS; probe++) {
        if (probe->is_armed && (!longest || probe->wanted_ns < longest->wanted_ns))
            longest = probe;
    }
    for (struct probe *probe = probes->all; probe < probes->all + BREAKPOINTS; probe++) {
        bool is_stale = probe->is_armed && probe->wanted_ns < time_ns;
        if (probes->has_fired ? probe == longest && is_stale : probe == longest || is_stale)
            try_another_function(probes, probe, time_ns);
    }
}

static void arm_triggers(struct task *task, struct thread *thread)
{
    struct probes *probes = thread->probes;
    probes->has_fired = false;
    for (int i = 0; i < TRIGGERS; i++) {
        struct probe *probe = &probes->all[i];
        if (!probe->is_armed && !probe->is_refused)
            arm(task, thread, i);
        probe->armed_ns = task_now(task);
        probe->armed_cpu_ns = thread->times.cpu_ns;
    }
}

bool probes_update(struct task *task, struct thread *thread, uint64_t time_ns)
{
    const struct thread_times *times = &thread->times;
    int64_t new_system_ns = times->announced_system_ns - thread->probed_system_ns;
    thread->probed_system_ns = times->announced_system_ns;
    bool is_busy = new_system_ns > 0;
    if (thread->recent_switches > MAX_RECENT_SWITCHES ||
        (thread->probes && !is_busy && time_ns > thread->probes->busy_ns + PATIENCE_NS)) {
        probes_close(task, thread);
        return false;
    }
    bool is_worthwhile = new_system_ns > (int64_t)task_period_ns(task) ||
                         (is_busy && times->system_ns * 100 > times->cpu_ns * MIN_KERNEL_PERCENT);
    if (!thread->probes && is_worthwhile && task->probed_threads < MAX_PROBED_THREADS &&
        !thread->process->is_excluded && times->cpu != SPOOL_NONE &&
        backlog_is_empty(task->backlog))
        start_probing(task, thread);
    struct probes *probes = thread->probes;
    if (!probes)
        return false;
    if (is_busy)
        probes->busy_ns = time_ns;
    if (is_busy && probes->cpu != times->cpu) {
        close_triggers(probes);
        probes->cpu = times->cpu;
    }
    if (is_busy)
        search(probes, time_ns);
    arm_triggers(task, thread);
    return is_busy;
}

static uint64_t argument_of(const uint64_t *registers, int index)
{
#if defined(__x86_64__)
    static const int arguments[] = {PERF_REG_X86_DI, PERF_REG_X86_SI, PERF_REG_X86_DX};
#else
    static const int arguments[] = {PERF_REG_ARM64_X0, PERF_REG_ARM64_X1, PERF_REG_ARM64_X2};
#endif
    return registers[arguments[index]];
}

static double cost_ns(const struct probe *probe, const uint64_t *registers)
{
    int argument = functions[probe->function].size_argument;
    uint64_t bytes = argument == NO_SIZE ? UNKNOWN_BYTES : 0;
    if (argument >= 0)
        bytes = argument_of(registers, argument);
    return CALL_COST_NS + (double)bytes * BYTE_COST_NS;
}

bool probes_file_call(const struct thread *thread, const struct record *record,
                      struct file_call *call)
{
    const uint64_t *registers = record->sample.registers;
    for (int i = 0; thread->probes && registers && i < BREAKPOINTS; i++) {
        /* The trigger may have been moved since, so the sample's own address names the function. */
        if (!extra_event_took(thread->probes->all[i].trigger, record))
            continue;
        for (size_t function = 0; function < G_N_ELEMENTS(functions); function++) {
            if (thread->probes->addresses[function] != registers[SAMPLE_REGISTER_PC])
                continue;
            int size = functions[function].size_argument;
            *call = (struct file_call){(int)argument_of(registers, 0),
                                       functions[function].transfer == WRITES_FILE,
                                       size >= 0 ? argument_of(registers, size) : 0};
            return functions[function].transfer != TRANSFERS_NOTHING;
        }
    }
    return false;
}

/* One delay is a poor measure of a rate: the trigger may have been armed during a pause. So a place
 * that keeps firing explains at least its mean share. */
static double steady_share(struct probe *probe, const uint64_t *registers, double share)
{
    if (probe->sp != registers[SAMPLE_REGISTER_SP] || probe->pc != registers[SAMPLE_REGISTER_PC])
        probe->samples = 0;
    probe->sp = registers[SAMPLE_REGISTER_SP];
    probe->pc = registers[SAMPLE_REGISTER_PC];
    probe->samples += probe->samples < REMEMBERED_SAMPLES;
    probe->mean_share += (share - probe->mean_share) / probe->samples;
    return MAX(share, probe->mean_share);
}

/* The registers do not tell the size of a readv or writev, so its sample explains far too much of a
 * small message. The kernel's counts say what such calls can have cost since the last sample. */
static uint64_t count_transfers_ns(const struct thread *thread, bool is_write)
{
    g_autofree char *io =
        procfs_read(NULL, "/proc/%d/task/%d/io", thread->process->pid, thread->tid);
    uint64_t earlier_ns = thread->probes->counted_ns[is_write];
    uint64_t all_ns = thread->probes->counted_ns[is_write] =
        procfs_field(io, is_write ? "syscw:" : "syscr:") * COUNTED_CALL_NS +
        procfs_field(io, is_write ? "wchar:" : "rchar:") * COUNTED_BYTE_NS;
    return io ? all_ns - earlier_ns + COUNTED_CALL_NS : 0;
}

static void keep_function(struct probes *probes, struct probe *probe, uint64_t until_ns)
{
    probe->wanted_ns = probes->wanted_ns[probe->function] = MAX(probe->wanted_ns, until_ns);
}

bool probes_take_sample(struct task *task, struct thread *thread, const struct record *record)
{
    int index = 0;
    while (thread->probes && index < TRIGGERS &&
           !extra_event_took(thread->probes->all[index].trigger, record))
        index++;
    if (!thread->probes || index == TRIGGERS)
        return false;
    struct file_call call;
    if (probes_file_call(thread, record, &call))
        OBSERVERS_CALL(task, on_extra_sample, thread, &thread->observed[slot], record);
    struct probe *probe = &thread->probes->all[index];
    uint64_t time_ns = task_time(task, record->time_ns);
    bool was_armed = probe->is_armed;
    probe->is_armed = false;
    if (index != FAULT_TRIGGER) {
        keep_function(thread->probes, probe, time_ns + RARE_CALL_PATIENCE_NS);
        g_clear_pointer(&probe->trigger, extra_event_close);
    }
    if (!was_armed || !record->sample.registers)
        return true;

    accounting_advance(task->accounting, &thread->times, time_ns);
    int64_t delay_ns =
        MIN((int64_t)(time_ns - probe->armed_ns), thread->times.cpu_ns - probe->armed_cpu_ns);
    bool is_fault = index == FAULT_TRIGGER;
    double share =
        is_fault ? FAULT_COST_NS / (double)MAX(delay_ns, 1)
                 : cost_ns(probe, record->sample.registers) / (double)MAX(delay_ns - TRAP_NS, 1);
    share = steady_share(probe, record->sample.registers, MIN(share, 1));
    bool explains_much = share > 0.5;
    thread->probes->has_fired |= explains_much;
    if (!is_fault && explains_much)
        keep_function(thread->probes, probe, time_ns + PATIENCE_NS);
    /* The first sample after a search also speaks for the time that the search took. */
    struct kernel_entry entry = {is_fault,
                                 {.explained_ns = (uint64_t)(share * EXPLAINED_SPAN_NS),
                                  .is_local = probe->has_found,
                                  .is_onset = delay_ns > ONSET_NS}};
    if (!is_fault && functions[probe->function].size_argument == NO_SIZE &&
        functions[probe->function].transfer != TRANSFERS_NOTHING)
        entry.sighting.counted_ns =
            count_transfers_ns(thread, functions[probe->function].transfer == WRITES_FILE);
    probe->has_found |= explains_much;
    attribute_kernel_entry(task, thread, record, entry);
    return true;
}
