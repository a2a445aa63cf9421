/* All that the collector knows of its task while it runs. Times count from the task's start. */
#pragma once

#include "collector/code/address_space.h"
#include "collector/perf/source.h"
#include "collector/profile/profile.h"
#include "collector/time/accounting.h"
#include "collector/time/balanced_samples.h"
#include "collector/time/kernel_places.h"
#include "collector/time/short_lives.h"

enum {
    NAME_SIZE = 16, /* the kernel's limit on a thread's name */
    MAX_OBSERVERS = 8,
};

/* How much of a process's CPU time we have accounted for; see cpu_totals.h. */
struct accounted_time {
    int64_t seen_ns;           /* by records, in threads or children that have ended */
    int64_t charged_ns;        /* on top of that, because the kernel counted more */
    int64_t offset_ns;         /* the kernel's figure when ours was 0, or OFFSET_UNKNOWN */
    int64_t checked_kernel_ns; /* the kernel's figure at the last check */
    struct thread_row *row;    /* of the thread or child that ended last, or NULL */
};

struct process_times {
    struct accounted_time own, children;
    unsigned checks_due; /* after an exit, the kernel's figures may take a while to show it */
};

struct process {
    pid_t pid, parent;
    pid_t starter; /* see struct attached_thread */
    uint32_t live_threads;
    struct address_space *space;
    uint64_t mpi_fingerprint;
    bool is_excluded;   /* by ranks= */
    bool is_prolog;     /* it was started before the program, and gets no row */
    bool was_adopted;   /* it was running before it got its events */
    bool has_mappings;  /* since its last exec */
    bool is_map_stale;  /* it may have mapped code whose record was lost */
    bool has_new_image; /* its command and rank are yet to be read */
    uint64_t map_read_ns;
    struct process_times times;
    int64_t live_threads_ns; /* room for a sum */
    unsigned running_threads;
    void *observed[MAX_OBSERVERS]; /* see observer.h */

    /* See rows.h. */
    struct spool_process facts;
    char name[NAME_SIZE];
    char *command;        /* NULL until it has been read */
    uint32_t row;         /* SPOOL_NONE while it is young */
    uint64_t row_key;     /* 0 unless a later process may share the row */
    bool needs_own_row;   /* it is the first process, or may be a rank */
    GPtrArray *unsettled; /* its threads that have ended while it had no row; or NULL */
};

struct sleep_sighting {
    uint32_t context;
    uint32_t fork; /* see system_calls_fork; 0 unless a first thread waits in OpenMP */
    bool has_cause;
    enum kernel_cause cause;
};

/* Only the steps of the backlog use this part of a thread. What is a pointer starts as NULL. */
struct thread_attribution {
    struct unwind_thread *unwind;
    GArray *last_chain;
    struct kernel_places *kernel;
    struct balanced_samples *balanced;
    bool is_interpreted;                              /* its chains get Python's frames */
    struct sleep_sighting sleep;                      /* where it was last found asleep */
    struct sleep_sighting brief_sleeps[SLEEP_SERIES]; /* likewise, by sleep_brief_series */
    double sampled_sleeps[SLEEP_SERIES]; /* how many those were drawn from, since the last look */
    GHashTable *fork_waits;              /* from a fork to a context in which it was found asleep */
    uint32_t sampled_fork;               /* of its last sample */
    GArray *entries;        /* of struct profile_entry: what was seen while it was young */
    GArray *trace;          /* of struct traced_sample */
    struct thread_row *row; /* where its entries go; NULL while it is young */
};

struct thread {
    struct thread_times times; /* first, so that the accounting's listener can find the thread */
    pid_t tid;
    bool is_first; /* of its process, which the backlog's steps may outlive */
    struct process *process;
    uint64_t start_ns, end_ns;
    char name[NAME_SIZE];
    spool_text affinity;

    struct thread_row *row; /* NULL while it is young; see rows.h */
    uint64_t row_key;       /* 0 unless a later thread may share the row */

    uint64_t polled_switches;    /* its switches at the last poll */
    uint64_t checked_switches;   /* when its CPU time was last checked */
    uint64_t inspected_switches; /* at the last inspection */
    uint64_t explained_switches; /* when it was last found asleep */
    uint64_t recent_switches;    /* between the last two inspections */
    bool has_slept;              /* since the last look */
    bool was_gone;               /* at the last poll */

    struct probes *probes; /* or NULL */
    int64_t probed_system_ns;

    /* See bursts.h. */
    uint32_t forks;
    uint32_t burst; /* the one whose clock it has, or 0 */
    uint32_t hosted_burst;
    bool is_awaited;
    int64_t traced_cpu_ns;    /* at the last sample of its trace */
    uint64_t trace_period_ns; /* these two are set at its exit */
    int traced_class;

    struct thread_attribution attribution;
    void *observed[MAX_OBSERVERS]; /* see observer.h */
};

/* See sleepers.h. */
struct look_pace {
    uint64_t credit_ns;   /* rises with each sleep after work, and falls with time */
    uint64_t frequent_ns; /* for how long such sleeps have been frequent, in all */
    uint64_t next_yield_ns;
};

struct task {
    const struct params *params;
    uint64_t end_unix_s; /* see struct launch_task */
    struct spool_task *spool;
    struct source *source;
    struct workers *workers;
    struct backlog *backlog;
    struct address_spaces spaces;
    struct accounting *accounting;
    struct unwinder *unwinder;
    struct profile profile;
    struct call_chain chain;         /* room to unwind in */
    struct unwind_frame native_leaf; /* of that chain, before any observer changed it */

    struct short_lives *short_lives;
    struct system_calls *system_calls;
    struct rows *rows;
    struct bursts *bursts;
    unsigned probed_threads;
    struct running_observer *observers;
    unsigned observer_count;

    uint64_t origin_ns;        /* the task's start, in CLOCK_MONOTONIC */
    pid_t root;                /* its first process */
    int64_t root_start_cpu_ns; /* what it used before it became the program, or OFFSET_UNKNOWN */
    struct process_times root_times; /* once it has ended */
    uint64_t root_fingerprint;
    bool is_over;             /* duration= has passed, and further records are ignored */
    bool has_program_started; /* the first process has called exec */
    bool has_root_ended;
    bool is_root_exiting;      /* it has ended, but may still use CPU time in the kernel */
    bool has_clock_stopped;    /* until its next sample */
    bool has_missed_process;   /* the kernel took the events away from one */
    bool is_root_detached;     /* the kernel took the events away from it */
    bool has_root_successor;   /* it, or a process that it started, was picked up again */
    bool was_running;          /* it ran before the collector did, and may outlive it */
    bool has_attached;         /* some process was running before it got its events */
    bool needs_rescan;         /* threads may have started unrecorded */
    uint64_t last_activity_ns; /* when a thread last fell asleep or a program started */
    struct look_pace looks;
    uint64_t kernel_ticks; /* the ticks that have fallen in the kernel, in all threads */
    bool knows_stolen_time;
    uint64_t stolen_ns;  /* the node's stolen time that can explain no further excess */
    int64_t excluded_ns; /* the CPU time of the prolog, and of the ranks that ranks= leaves out */
    int64_t orphans_ns;  /* that of the processes which outlived their parents */

    GHashTable *processes, *threads; /* the live ones, by pid and by tid */
    GArray *new_images;              /* the pids of the processes with `has_new_image` */
    GArray *watched;                 /* see late_start.c; or NULL */
    GHashTable *texts;               /* from a name or command to its spool_text */
};

/* Call while the task waits for us. The arguments last until the process exits. */
void task_init(struct task *task, const struct launch_request *request, struct spool_task *spool,
               struct source *source, struct workers *workers);

/* Adds a text to the spool, unless this function has added it before. */
spool_text task_text(struct task *task, const char *text);

/* Tells the user, under -verbose, what has happened to a process. */
void task_log(const struct task *task, const struct process *process, const char *event,
              const char *detail);

/* Turns a moment of CLOCK_MONOTONIC into the time since the task's start. */
static inline uint64_t task_time(const struct task *task, uint64_t monotonic_ns)
{
    return monotonic_ns - MIN(monotonic_ns, task->origin_ns);
}

uint64_t task_now(const struct task *task);

static inline uint64_t task_period_ns(const struct task *task)
{
    return source_facts(task->source)->period_ns;
}
