/* What one collector knows of its task: its part of a "*.task" file in the spool folder.
 *
 * It is a set of tables of fixed-size rows that refer to each other by row index. A field of type
 * `spool_text` is an offset into the `text` table, where 0 is "". Times are nanoseconds since the
 * header's `start_unix_ns` unless a name says otherwise. Rows have no padding.
 *
 * A file names its tables, columns and enumerated values (see task_schema.c), so any of them may be
 * added anywhere. Only the numbers of enum marker are fixed. */
#pragma once

#include "common/metric.h"
#include "common/module_id.h"
#include "common/spool/task_role.h"

#include <glib.h>
#include <stdint.h>

#define SPOOL_NONE UINT32_MAX
#define SPOOL_MILLION 1000000
#define SPOOL_TASK_SUFFIX ".task"

typedef uint32_t spool_text;

enum task_state {
    TASK_RUNNING = 0,  /* still collecting, or killed */
    TASK_FINISHED = 1, /* collected to the task's end */
    TASK_FAILED = 2,   /* nothing, or not all, could be collected: see `failure` */
};

struct spool_header {
    uint64_t start_unix_ns;
    uint64_t elapsed_ns;        /* the time up to which data was collected */
    uint64_t sampling_start_ns; /* sampling is limited by delay= and duration= */
    uint64_t sampling_end_ns;
    uint64_t collector_cpu_ns;
    uint64_t collector_private_bytes;
    uint32_t job_id, step_id; /* 0 under `record` */
    uint32_t role;            /* enum task_role */
    uint32_t state;           /* enum task_state */
    uint32_t rank;            /* the task's number in its step */
    uint32_t step_tasks;      /* how many tasks the step has, on all nodes */
    uint32_t collector_pid;
    uint32_t arch;        /* enum arch */
    uint32_t vector_bits; /* the widest vectors that the node offers */
    uint32_t rate_hz;
    uint32_t stack_window; /* bytes */
    uint32_t engine;       /* enum engine */
    uint32_t privileged;   /* whether system time is sampled */
    spool_text host, job_name, params, kernel;
    spool_text cpu_model;     /* like `cpus`, filled by only one task of each node */
    spool_text event;         /* the clock that was sampled */
    spool_text refused_event; /* the clock that was wanted, when `event` is a fallback */
    spool_text binding;       /* the CPUs that the task may use, as "0-3,8" */
    spool_text failure;       /* the cause and its remedy, without host or rank */
};

/* One hardware thread of the node; the other fields are hwloc's logical indexes. */
struct spool_cpu {
    uint32_t os_index, core, cache, numa_node, package;
};

/* An extra event: row N is METRIC_FIRST_COUNTER + N. */
struct spool_counter {
    uint64_t period;
    uint64_t missed_ppm; /* the part of the time for which other events had its counter */
    spool_text name;
    uint32_t is_supported;
};

/* A warning for the user. It names no host or rank, so that equal warnings can be joined. */
struct spool_warning {
    spool_text text;
};

enum module_kind {
    MODULE_FILE = 0,       /* an ELF file or the vDSO; addresses are ELF addresses */
    MODULE_UNREADABLE = 1, /* a file that could not be read; addresses are file offsets */
    MODULE_GENERATED = 2, /* one process's anonymous code; run-time addresses, named by `symbols` */
    MODULE_MARKER = 3,    /* not code: the address is an enum marker */
    MODULE_PYTHON = 4,    /* a source file; an address is that of a symbol plus a line */
};

enum marker {
    MARKER_TRUNCATED = 0, /* the root of a chain that did not reach a true root */
    MARKER_SYSTEM = 1,    /* system time with no known caller */
    MARKER_UNSAMPLED = 2, /* CPU time that was not sampled: short threads, lost samples */
    MARKER_UNKNOWN = 3,   /* an address in no known mapping */
};

struct spool_module {
    struct module_id id;
    uint32_t kind; /* enum module_kind */
    spool_text path;
};

/* The size of a Python function's symbol, whose address is a multiple of it. */
#define SPOOL_FUNCTION_SPAN (1ULL << 32)

/* A function of Python, or of generated code. */
struct spool_symbol {
    uint64_t address, size;
    uint32_t module;
    spool_text name;
    uint32_t line;   /* where it is defined, or 0 */
    spool_text file; /* for generated code; "" when unknown */

    /* From a jitdump file: its rows of `symbol_code` and of `symbol_lines`. */
    uint32_t first_byte, code_size;
    uint32_t first_line, line_rows;
};

/* The source of a symbol's instructions from `offset` up to the next row's. */
struct spool_symbol_line {
    uint32_t offset, line;
    spool_text file;
};

/* A node of the calling-context tree; its parent comes before it. The address is the sampled
 * instruction's for a leaf, and the last byte of the call instruction for a caller. With btm=off
 * every context is a root. */
struct spool_context {
    uint64_t address;
    uint32_t parent; /* SPOOL_NONE for a root */
    uint32_t module;
};

/* A process from fork to exit, through all of its execs; `command` is the last image's. */
struct spool_process {
    uint64_t start_ns, end_ns;
    uint64_t launch;           /* 0, or a key shared on all nodes by the processes of one mpirun */
    uint64_t joined_processes; /* further ones that the row stands for; they ran after this one */
    uint32_t pid;
    uint32_t parent;      /* a process row, or SPOOL_NONE */
    uint32_t launch_rank; /* with `launch`: the rank that it or its ancestor was given */
    uint32_t launch_size; /* with `launch`: how many ranks it has, or 0 when unknown */
    uint32_t maps_mpi;    /* whether it loaded an MPI library */
    spool_text command;
};

/* cpu_ns = system_ns + unsampled_ns + the time that the thread's clock samples share equally.
 * Everything covers only the sampling span. */
struct spool_thread {
    uint64_t start_ns, end_ns;
    uint64_t cpu_ns;
    uint64_t system_ns;    /* in the kernel with no sample; 0 when `privileged` */
    uint64_t unsampled_ns; /* of unknown place and mode; all of cpu_ns if there is no sample */
    uint64_t blocked_ns;   /* asleep; METRIC_BLOCKED_NS counts add up to at most this */
    uint64_t preempted_ns; /* ready to run but without a CPU */
    uint64_t lost_samples;
    uint64_t complete_chains; /* samples whose chain reached a true root, inferred or not */
    uint64_t inferred_chains; /* the part for which unwind tables and stack copy were not enough */
    uint64_t switches, migrations;
    uint64_t joined_threads; /* further ones that the row stands for; they ran after this one */
    uint64_t margin_ns;      /* time that may be at the wrong place, beyond the error of sampling */
    uint64_t brief_sleep_ns; /* the part of blocked_ns in sleeps under 1 ms, other than polling */
    uint64_t brief_sleep_looks; /* how often the place of one was seen */
    uint32_t process;
    uint32_t tid;
    spool_text name;
    spool_text affinity; /* the CPUs it was last allowed, as "0-3,8"; "" when never seen */
    uint32_t last_cpu;
    uint32_t cpus_used;
};

/* At most one row for each (thread, context, metric); never METRIC_UNSAMPLED_NS. */
struct spool_count {
    uint64_t value;
    uint32_t thread, context;
    uint32_t metric; /* enum metric */
    uint32_t reserved;
};

/* Time-stamped clock ticks, thinned evenly beyond a cap for each thread, so that each of a thread's
 * ticks stands for an equal part of its CPU time. Ticks in the kernel without a
 * known caller have the MARKER_SYSTEM context. */
struct spool_tick {
    uint32_t thread, context;
    uint32_t time_ms;
};

struct spool_text_byte {
    char value;
};

#include "spool/tables.inc"

/* Every table, as X(ID, name, the struct of a row). `header` has exactly one row. A new table needs
 * a line here and the list of its columns in task_schema.c; in an older file it reads as empty. */
#define SPOOL_TABLES(X)                                                                            \
    X(HEADER, header, spool_header)                                                                \
    X(TEXT, text, spool_text_byte)                                                                 \
    X(CPUS, cpus, spool_cpu)                                                                       \
    X(COUNTERS, counters, spool_counter)                                                           \
    X(WARNINGS, warnings, spool_warning)                                                           \
    X(MODULES, modules, spool_module)                                                              \
    X(SYMBOLS, symbols, spool_symbol)                                                              \
    X(SYMBOL_CODE, symbol_code, spool_text_byte)                                                   \
    X(SYMBOL_LINES, symbol_lines, spool_symbol_line)                                               \
    X(CONTEXTS, contexts, spool_context)                                                           \
    X(PROCESSES, processes, spool_process)                                                         \
    X(THREADS, threads, spool_thread)                                                              \
    X(COUNTS, counts, spool_count)                                                                 \
    X(TICKS, ticks, spool_tick)                                                                    \
    FURTHER_spool_tables(X)

#define SPOOL_TABLE_ID(id, name, row) SPOOL_##id,
#define SPOOL_MEMBER(id, name, row) GArray *name;

enum spool_table {
    SPOOL_TABLES(SPOOL_TABLE_ID)

    /* The number of tables. */
    SPOOL_TABLE_COUNT,
};

struct spool_task {
    union {
        GArray *tables[SPOOL_TABLE_COUNT];
        struct {
            SPOOL_TABLES(SPOOL_MEMBER)
        };
    };

    /* The number of the first row of `contexts`. It is 0 except in a premerged task, which refers
     * to the contexts of the node's earlier tasks by the numbers below this. */
    uint32_t first_context;
};

/* Creates the tables. They are empty, except for a zeroed header and the empty string. */
void spool_task_init(struct spool_task *task);
void spool_task_deinit(struct spool_task *task);
spool_text spool_task_add_text(struct spool_task *task, const char *text);

/* Adds a warning, unless the task has it already. */
void spool_task_warn(struct spool_task *task, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline struct spool_header *spool_task_header(const struct spool_task *task)
{
    return &g_array_index(task->header, struct spool_header, 0);
}

/* Valid until more text is added. */
static inline const char *spool_task_text(const struct spool_task *task, spool_text text)
{
    return task->text->data + text;
}
