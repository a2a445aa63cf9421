/* An experiment in memory: flat tables whose rows refer to each other by index. The merge fills
 * one, the file stores it column by column, and every query reads one.
 *
 * A `text_id` is an offset into `text`, where 0 is "". Addresses are ELF addresses. Times are
 * nanoseconds, and moments count from the run's `start_unix_ns`. A parent precedes its children. */
#pragma once

#include "common/enum_list.h"
#include "common/error.h"
#include "common/metric.h"
#include "h5schema/row_store.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_ROW UINT32_MAX
#define NO_RANK UINT32_MAX

typedef uint32_t text_id;

/* Files store the values of all enumerations here by name (see schema.c). So a value may be added
 * anywhere, but never renamed. */
#define CATEGORIES(X)                                                                              \
    X(CATEGORY_BINARY, "Binary")                                                                   \
    X(CATEGORY_MPI, "MPI")                                                                         \
    X(CATEGORY_OMP, "OMP")                                                                         \
    X(CATEGORY_PTHREAD, "Pthread")                                                                 \
    X(CATEGORY_MATH, "Math")                                                                       \
    X(CATEGORY_IO, "IO")                                                                           \
    X(CATEGORY_STRING, "String")                                                                   \
    X(CATEGORY_MEMORY, "Memory")                                                                   \
    X(CATEGORY_SYSTEM, "System")                                                                   \
    X(CATEGORY_OTHERS, "Others")                                                                   \
    X(CATEGORY_PYTHON, "Python")                                                                   \
    X(CATEGORY_GPU, "GPU")

enum category {
    CATEGORIES(ENUM_CONSTANT)

    /* The number of categories. */
    CATEGORY_COUNT,
};

struct run {
    uint64_t start_unix_ns;
    uint64_t wall_ns;
    uint64_t sampling_start_ns, sampling_end_ns; /* as delay= and duration= limit it */
    uint64_t collector_cpu_ns;
    uint64_t collector_private_bytes; /* of the largest collector */
    uint32_t job_id, step_id;
    uint32_t rate_hz;
    uint32_t backtrace;                     /* enum backtrace_mode */
    uint32_t expected_ranks;                /* counts only those that ranks= selects */
    uint32_t is_complete;                   /* no rank's data is missing or cut short */
    uint32_t code_encoding;                 /* the version of the form that `code` has */
    text_id missing_ranks, cut_short_ranks; /* as "0-3,8" */
    text_id job_name, command, params, lprof_version;
};

/* A warning, with all the nodes whose collectors reported it. */
struct warning {
    text_id text;
    text_id nodes; /* as "n[1-64]" */
};

/* An extra event: row N is METRIC_FIRST_COUNTER + N. */
struct counter {
    uint64_t period;
    text_id name;
    uint32_t is_supported; /* on every node; otherwise its column is empty, not zero */
};

struct node {
    text_id name, cpu_model, kernel;
    text_id event, refused_event; /* the clock that was sampled; one that was refused, or "" */
    uint32_t arch;                /* enum arch */
    uint32_t vector_bits;
    uint32_t engine; /* enum engine */
    uint32_t stack_window;
    uint32_t is_privileged;
    uint32_t first_cpu, cpu_count; /* nodes of equal topology share their rows of `cpus` */
};

/* One hardware thread; the fields after the first are hwloc's logical indexes. */
struct cpu {
    uint32_t os_index, core, cache, numa_node, package;
};

/* Sorted by node, launch, rank and start. */
struct process {
    uint64_t start_ns, end_ns;
    uint32_t node;
    uint32_t pid;
    uint32_t launch;  /* which mpirun line, from 1 in order of time; 0 outside any */
    uint32_t rank;    /* wrappers and helpers have it too; NO_RANK for launchers and scripts */
    uint32_t is_rank; /* the one process that is the rank, not a wrapper or helper */
    uint32_t is_cut_short;
    uint32_t joined_processes; /* further ones that the row stands for; they ran after this one */
    text_id command, binding;
};

/* Sorted by process, its main thread first. */
struct thread {
    uint64_t start_ns, end_ns;
    uint64_t cpu_ns;       /* its samples times sample_ns, plus its METRIC_UNSAMPLED_NS counts */
    uint64_t system_ns;    /* the part of cpu_ns in the kernel, sampled or not */
    uint64_t unsampled_ns; /* the part of cpu_ns under [unsampled] */
    uint64_t blocked_ns;   /* its METRIC_BLOCKED_NS counts add up to at most this */
    uint64_t preempted_ns;
    uint64_t samples, lost_samples;
    uint64_t complete_chains, inferred_chains; /* the second is part of the first */
    uint64_t switches, migrations;
    uint64_t joined_threads; /* further ones that the row stands for; they ran after this one */
    uint64_t margin_ns;      /* time that may be at the wrong place, beyond the error of sampling */
    uint64_t brief_sleep_ns; /* the part of blocked_ns in sleeps under 1 ms, other than polling */
    uint64_t brief_sleep_looks;       /* how often the place of one was seen */
    uint64_t first_count, first_tick; /* its rows of `counts` and `ticks` are contiguous */
    uint64_t first_measure;           /* and so are those of `loop_measures` */
    double sample_ns;                 /* the CPU time that one of its clock samples stands for */
    uint32_t count_rows, tick_rows, measure_rows;
    uint32_t process;
    uint32_t tid;
    uint32_t last_cpu, cpus_used;
    text_id name, affinity;
};

/* The name of the module of code that was generated at run time. */
#define GENERATED_MODULE "[generated]"

struct module {
    text_id path, name, build_id;
    uint32_t arch; /* enum arch */
    uint32_t has_lines;
};

struct source_file {
    uint64_t content_hash; /* XXH3 of the file at the merge; 0 when unreadable or newer than the
                              binary */
    uint64_t built_unix_s; /* when the binary that names it was written */
    text_id path;
};

#define FUNCTION_KINDS(X)                                                                          \
    X(FUNCTION_NAMED, "named")                                                                     \
    /* Code without a symbol; its name is made from its address. */                                \
    X(FUNCTION_UNNAMED, "unnamed")                                                                 \
    /* [truncated], the root of incomplete chains. */                                              \
    X(FUNCTION_TRUNCATED, "truncated")                                                             \
    X(FUNCTION_SYSTEM, "system")                                                                   \
    X(FUNCTION_UNSAMPLED, "unsampled")

enum function_kind {
    FUNCTION_KINDS(ENUM_CONSTANT)
};

/* The function that stands for all generated code without a name. */
#define UNNAMED_GENERATED_CODE "[generated code]"

/* One row of the function report. Its cold parts, clones and partial copies belong to it. */
struct function {
    uint64_t address; /* of its first body */
    uint32_t module;
    uint32_t kind;       /* enum function_kind */
    uint32_t category;   /* enum category */
    uint32_t file, line; /* a source_file, or NO_ROW and 0 */
    text_id name;
    text_id mpi_call; /* "MPI_Send" for each C, Fortran and PMPI entry to that call */
    text_id compiler; /* DW_AT_producer, with the flags where they were recorded */
};

/* One separately compiled copy of a function, for annotation. Sorted by function. */
struct body {
    uint64_t address;
    uint64_t code_offset, code_size; /* what function_code_encode wrote, within `code` */
    uint32_t function;
    uint32_t first_line, line_rows; /* its rows of `lines` */
};

/* The source of a body's instructions from `address` up to the next row's. */
struct line {
    uint64_t address;
    uint32_t file, line; /* innermost: where inlined code was written */
};

/* One inlined call. */
struct inlined {
    uint32_t parent; /* the inlined call that holds it, or NO_ROW in the function itself */
    text_id name;
    uint32_t file, line;           /* where the inlined function is declared */
    uint32_t call_file, call_line; /* where it is called */
};

enum loop_level {
    LOOP_SINGLE,
    LOOP_INNERMOST,
    LOOP_IN_BETWEEN,
    LOOP_OUTERMOST,
};

enum loop_flag {
    LOOP_IRREDUCIBLE = 1,
    LOOP_UNRESOLVED_JUMP = 2, /* a jump's target is unknown, so the loop may be larger */
};

/* Its row index is its loop_id. The instruction figures leave out inner loops. */
struct loop {
    uint64_t address; /* of its header */
    uint32_t function, body;
    uint32_t parent;
    uint32_t level;                       /* enum loop_level */
    uint32_t flags;                       /* of enum loop_flag */
    uint32_t file, first_line, last_line; /* in the user's code; NO_ROW and 0 when unknown */
    text_id inlined_from;
    uint32_t instructions;
    uint32_t float_operations, packed_operations; /* floating-point arithmetic instructions */
    uint32_t vector_bits;                         /* the widest packed one; 0 without any */
    uint32_t fused_multiply_adds, divisions, square_roots, gathers, calls;
};

/* A sampled instruction, or the last byte of a call in a sampled chain. */
struct location {
    uint64_t address;
    uint32_t function;
    uint32_t loop;       /* the innermost, or NO_ROW */
    uint32_t inlined;    /* the innermost, or NO_ROW */
    uint32_t file, line; /* innermost */
};

/* A node of the calling-context tree that all threads share. */
struct context {
    uint32_t parent; /* NO_ROW for a root */
    uint32_t location;
};

/* One thread's amount of one metric in one context; sorted by metric, then context. */
struct count {
    uint64_t value;
    uint32_t context;
    uint32_t metric; /* enum metric */
};

/* A thread's time-stamped samples, in time order and thinned evenly: each stands for an equal part
 * of its cpu_ns less its unsampled_ns. Those in the kernel may have the [system] context. */
struct tick {
    uint32_t time_ms;
    uint32_t context;
};

/* The remaining tables are stored results: sums over all counts that the merge computes once, so
 * that reports need not. They are empty in a small experiment. Another release may have computed
 * the spreads and shares by other rules, so check them first: see stored_checks.h. */

/* What queries add up. */
#define MEASURES(X)                                                                                \
    /* CPU time, and the part of it in the kernel. */                                              \
    X(MEASURE_TIME_NS, "time_ns")                                                                  \
    X(MEASURE_SYSTEM_NS, "system_ns")                                                              \
    X(MEASURE_BLOCKED_NS, "blocked_ns")                                                            \
    X(MEASURE_SAMPLES, "samples")

enum measure {
    MEASURES(ENUM_CONSTANT)

    /* Plus the counter's index. */
    MEASURE_FIRST_COUNTER,
};

/* All threads' amount of one measure in one context. */
struct total {
    double amount;
    uint32_t context;
    uint32_t measure; /* enum measure */
};

#define SPREAD_MEMBERS                                                                             \
    double min_ns, mean_ns, max_ns, deviation_ns; /* over the working threads */                   \
    double total_ns;                              /* of all threads */                             \
    double working_blocked_ns; /* the working threads' sleep; 0 unless by category or MPI call */  \
    uint32_t min_thread, max_thread;                                                               \
    uint32_t threads /* all that spent time in it, working or not */

/* How the own time of a function, a loop or another row of a ranking is spread over threads. */
struct spread {
    SPREAD_MEMBERS;
};

/* One thread's time in one category; sorted by thread. */
struct share {
    double time_ns, system_ns, blocked_ns;
    uint32_t thread;
    uint32_t category; /* enum category, or CATEGORY_COUNT for [system] */
};

/* A row of `text` or `code`. */
struct plain_byte {
    uint8_t value;
};

#include "h5schema/tables.inc"

/* Every table but `run`, as X(ID, name, the struct of a row, flags of schema.h). A new table needs
 * a line here and the list of its columns in schema.c; in an older file it reads as empty. */
#define EXPERIMENT_ARRAYS(X)                                                                       \
    X(TEXT, text, plain_byte, TABLE_IS_REQUIRED)                                                   \
    X(CODE, code, plain_byte, TABLE_STAYS_IN_FILE)                                                 \
    X(WARNINGS, warnings, warning, 0)                                                              \
    X(COUNTERS, counters, counter, 0)                                                              \
    X(NODES, nodes, node, 0)                                                                       \
    X(CPUS, cpus, cpu, 0)                                                                          \
    X(PROCESSES, processes, process, 0)                                                            \
    X(THREADS, threads, thread, TABLE_IS_REQUIRED)                                                 \
    X(MODULES, modules, module, 0)                                                                 \
    X(SOURCE_FILES, source_files, source_file, 0)                                                  \
    X(FUNCTIONS, functions, function, 0)                                                           \
    X(BODIES, bodies, body, 0)                                                                     \
    X(LINES, lines, line, TABLE_STAYS_IN_FILE)                                                     \
    X(INLINEDS, inlineds, inlined, 0)                                                              \
    X(LOOPS, loops, loop, 0)                                                                       \
    X(LOCATIONS, locations, location, 0)                                                           \
    X(CONTEXTS, contexts, context, 0)                                                              \
    X(COUNTS, counts, count, TABLE_STAYS_IN_FILE)                                                  \
    X(TICKS, ticks, tick, TABLE_STAYS_IN_FILE)                                                     \
    X(TOTALS, totals, total, TABLE_IS_STORED_RESULT)                                               \
    X(FUNCTION_SPREADS, function_spreads, spread, TABLE_IS_STORED_RESULT)                          \
    X(LOOP_SPREADS, loop_spreads, spread, TABLE_IS_STORED_RESULT)                                  \
    X(INLINED_SPREADS, inlined_spreads, spread, TABLE_IS_STORED_RESULT)                            \
    X(LINE_SPREADS, line_spreads, spread, TABLE_IS_STORED_RESULT)                                  \
    X(MODULE_SPREADS, module_spreads, spread, TABLE_IS_STORED_RESULT)                              \
    X(CATEGORY_SPREADS, category_spreads, spread, TABLE_IS_STORED_RESULT)                          \
    X(MPI_CALL_SPREADS, mpi_call_spreads, spread, TABLE_IS_STORED_RESULT)                          \
    X(SHARES, shares, share, TABLE_IS_STORED_RESULT | TABLE_STAYS_IN_FILE)                         \
    FURTHER_h5schema_tables(X)

#define EXPERIMENT_TABLE_ID(id, name, row, flags) EXPERIMENT_##id,
#define EXPERIMENT_MEMBER(id, name, row, flags) GArray *name;

enum experiment_table {
    EXPERIMENT_RUN,
    EXPERIMENT_ARRAYS(EXPERIMENT_TABLE_ID)

    /* The number of tables. */
    EXPERIMENT_TABLE_COUNT,
};

struct experiment;

/* Supplies the rows of the tables that stay in an experiment's file. */
struct row_source {
    const void *(*fetch)(struct row_source *source, enum experiment_table table, uint64_t first,
                         uint64_t count, struct error *error);
    int (*read_table)(struct experiment *experiment, enum experiment_table table,
                      struct error *error);
    struct row_source *(*share)(struct row_source *source); /* for a view */
    void (*close)(struct row_source *source);
    const uint64_t *unread_rows; /* by table: how many are only in the file */
};

struct experiment {
    struct run run;
    EXPERIMENT_ARRAYS(EXPERIMENT_MEMBER)

    bool is_snapshot;          /* read from a spool: the job was killed, or still runs */
    GHashTable *text_ids;      /* private to experiment_intern */
    struct row_source *source; /* private: the open file, if it was read from one */

    /* The merge keeps the counts, ticks and loop measures here, and leaves their arrays empty. */
    struct row_store *stores[EXPERIMENT_TABLE_COUNT];
    struct scratch scratch;
};

struct experiment *experiment_create(void);
void experiment_destroy(struct experiment *experiment);

/* Fetching rows changes what an experiment has buffered, so every further thread needs a view. It
 * shares the experiment's tables, which must not change while it is open. */
struct experiment *experiment_open_view(const struct experiment *experiment);
void experiment_close_view(struct experiment *view);

/* Any table but EXPERIMENT_RUN. */
GArray *experiment_array(const struct experiment *experiment, enum experiment_table table);

/* Replaces the table with that many rows, whose content the caller must set. */
void *experiment_make_rows(struct experiment *experiment, enum experiment_table table,
                           uint32_t count);

/* The rows of any table that are in memory. */
const char *experiment_rows(const struct experiment *experiment, enum experiment_table table);
uint64_t experiment_row_count(const struct experiment *experiment, enum experiment_table table);

/* How many rows a table has in memory or in its store. Those left in a file are not counted. */
uint64_t experiment_merged_rows(const struct experiment *experiment, enum experiment_table table);

/* How many rows of a table experiment_fetch can supply, with those that are left in the file. */
uint64_t experiment_all_rows(const struct experiment *experiment, enum experiment_table table);

/* Fills the array of a table that stays in the file, unless that is done. No view may be open. */
int experiment_read_table(const struct experiment *experiment, enum experiment_table table,
                          struct error *error);

/* Returns an empty store for the table, which the caller fills and then gives to the experiment.
 * That frees the table's earlier store. */
struct row_store *experiment_new_store(struct experiment *experiment, enum experiment_table table);
void experiment_take_store(struct experiment *experiment, enum experiment_table table,
                           struct row_store *store);

/* Equal texts get equal ids; NULL counts as "". */
text_id experiment_intern(struct experiment *experiment, const char *text);

/* Valid until more text is interned. */
static inline const char *experiment_text(const struct experiment *experiment, text_id text)
{
    return experiment->text->data + text;
}

/* Tables that can be huge, such as `counts` and `ticks`, stay in the file, and their arrays are
 * empty. Read them through these functions. The rows are valid until more of the same table are
 * read. NULL means that the file is damaged or unreadable. Reading in order is fastest. */
const void *experiment_fetch(const struct experiment *experiment, enum experiment_table table,
                             uint64_t first, uint64_t count, struct error *error);
const struct count *experiment_counts(const struct experiment *experiment,
                                      const struct thread *thread, struct error *error);
const struct tick *experiment_ticks(const struct experiment *experiment,
                                    const struct thread *thread, struct error *error);
const struct loop_measure *experiment_loop_measures(const struct experiment *experiment,
                                                    const struct thread *thread,
                                                    struct error *error);
const struct line *experiment_lines(const struct experiment *experiment, const struct body *body,
                                    struct error *error);
const uint8_t *experiment_code(const struct experiment *experiment, const struct body *body,
                               struct error *error);

/* A pointer to a row, as in ROW(experiment->threads, thread, 3). */
#define ROW(table, type, index) (&g_array_index(table, struct type, index))

static inline const char *source_file_path(const struct experiment *experiment, uint32_t file)
{
    return experiment_text(experiment, ROW(experiment->source_files, source_file, file)->path);
}

static inline const struct process *thread_process(const struct experiment *experiment,
                                                   uint32_t thread)
{
    return ROW(experiment->processes, process, ROW(experiment->threads, thread, thread)->process);
}

/* False for [truncated], [system] and [unsampled]. */
static inline bool function_is_code(const struct function *function)
{
    return function->kind == FUNCTION_NAMED || function->kind == FUNCTION_UNNAMED;
}

static inline bool loop_is_innermost(const struct loop *loop)
{
    return loop->level == LOOP_SINGLE || loop->level == LOOP_INNERMOST;
}

/* How many threads the row stands for. */
static inline uint32_t thread_row_size(const struct thread *thread)
{
    return (uint32_t)MIN(thread->joined_threads, UINT32_MAX - 1) + 1;
}

/* The CPU time that each of a thread's ticks stands for. */
static inline double thread_tick_ns(const struct thread *thread)
{
    return (double)(thread->cpu_ns - MIN(thread->unsampled_ns, thread->cpu_ns)) / thread->tick_rows;
}

static inline const struct location *context_location(const struct experiment *experiment,
                                                      uint32_t context)
{
    return ROW(experiment->locations, location,
               ROW(experiment->contexts, context, context)->location);
}

static inline const struct function *context_function(const struct experiment *experiment,
                                                      uint32_t context)
{
    return ROW(experiment->functions, function, context_location(experiment, context)->function);
}

const char *category_name(enum category category);
