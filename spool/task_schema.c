#include "spool/task_schema.h"

#include "common/params.h"
#include "common/schema_columns.h"
#include "common/shared_enums.h"

G_STATIC_ASSERT((int)SPOOL_HEADER == SCHEMA_HEADER_TABLE && (int)SPOOL_TEXT == SCHEMA_TEXT_TABLE);

/* About nine years in nanoseconds, and more samples than any thread has. */
#define MAX_AMOUNT (1ULL << 58)
#define AMOUNT(row, member) BELOW(row, member, MAX_AMOUNT)

static const struct schema_enum role_enum = {
    NAMES([TASK_RANK] = "rank", [TASK_SCRIPT] = "script", [TASK_LAUNCHER] = "launcher"),
};

static const struct schema_enum state_enum = {
    NAMES([TASK_RUNNING] = "running", [TASK_FINISHED] = "finished", [TASK_FAILED] = "failed"),
};

static const struct schema_enum module_kind_enum = {
    NAMES([MODULE_FILE] = "file", [MODULE_UNREADABLE] = "unreadable",
          [MODULE_GENERATED] = "generated", [MODULE_MARKER] = "marker", [MODULE_PYTHON] = "python"),
};

/* Each list has all members of its struct, in the struct's order. */

static const struct schema_column spool_header_columns[] = {
    BELOW(spool_header, start_unix_ns, INT64_MAX),
    AMOUNT(spool_header, elapsed_ns),
    NUMBER(spool_header, sampling_start_ns),
    NUMBER(spool_header, sampling_end_ns),
    AMOUNT(spool_header, collector_cpu_ns),
    NUMBER(spool_header, collector_private_bytes),
    NUMBER(spool_header, job_id),
    NUMBER(spool_header, step_id),
    ENUM(spool_header, role, role_enum),
    ENUM(spool_header, state, state_enum),
    NUMBER(spool_header, rank),
    NUMBER(spool_header, step_tasks),
    NUMBER(spool_header, collector_pid),
    ENUM(spool_header, arch, arch_enum),
    NUMBER(spool_header, vector_bits),
    NUMBER(spool_header, rate_hz),
    NUMBER(spool_header, stack_window),
    ENUM(spool_header, engine, engine_enum),
    NUMBER(spool_header, privileged),
    TEXT(spool_header, host),
    TEXT(spool_header, job_name),
    TEXT(spool_header, params),
    TEXT(spool_header, kernel),
    TEXT(spool_header, cpu_model),
    TEXT(spool_header, event),
    TEXT(spool_header, refused_event),
    TEXT(spool_header, binding),
    TEXT(spool_header, failure),
};

static const struct schema_column spool_text_byte_columns[] = {PLAIN_BYTES};

static const struct schema_column spool_cpu_columns[] = {
    NUMBER(spool_cpu, os_index),  NUMBER(spool_cpu, core),    NUMBER(spool_cpu, cache),
    NUMBER(spool_cpu, numa_node), NUMBER(spool_cpu, package),
};

static const struct schema_column spool_counter_columns[] = {
    NUMBER(spool_counter, period),
    BELOW(spool_counter, missed_ppm, SPOOL_MILLION),
    TEXT(spool_counter, name),
    NUMBER(spool_counter, is_supported),
};

static const struct schema_column spool_warning_columns[] = {
    TEXT(spool_warning, text),
};

static const struct schema_column spool_module_columns[] = {
    NUMBER(spool_module, id.is_build_id),
    BELOW(spool_module, id.size, G_SIZEOF_MEMBER(struct module_id, bytes) + 1),
    NUMBER(spool_module, id.bytes),
    ENUM(spool_module, kind, module_kind_enum),
    TEXT(spool_module, path),
};

static const struct schema_column spool_symbol_columns[] = {
    NUMBER(spool_symbol, address),
    NUMBER(spool_symbol, size),
    INDEX(spool_symbol, module, SPOOL_MODULES),
    TEXT(spool_symbol, name),
    NUMBER(spool_symbol, line),
    TEXT(spool_symbol, file),
    NUMBER(spool_symbol, first_byte),
    NUMBER(spool_symbol, code_size),
    NUMBER(spool_symbol, first_line),
    NUMBER(spool_symbol, line_rows),
};

static const struct schema_column spool_symbol_line_columns[] = {
    NUMBER(spool_symbol_line, offset),
    NUMBER(spool_symbol_line, line),
    TEXT(spool_symbol_line, file),
};

static const struct schema_column spool_context_columns[] = {
    NUMBER(spool_context, address),
    PARENT(spool_context, parent),
    INDEX(spool_context, module, SPOOL_MODULES),
};

static const struct schema_column spool_process_columns[] = {
    AMOUNT(spool_process, start_ns),    AMOUNT(spool_process, end_ns),
    NUMBER(spool_process, launch),      BELOW(spool_process, joined_processes, UINT32_MAX),
    NUMBER(spool_process, pid),         PARENT(spool_process, parent),
    NUMBER(spool_process, launch_rank), NUMBER(spool_process, launch_size),
    NUMBER(spool_process, maps_mpi),    TEXT(spool_process, command),
};

static const struct schema_column spool_thread_columns[] = {
    AMOUNT(spool_thread, start_ns),
    AMOUNT(spool_thread, end_ns),
    AMOUNT(spool_thread, cpu_ns),
    AMOUNT(spool_thread, system_ns),
    AMOUNT(spool_thread, unsampled_ns),
    AMOUNT(spool_thread, blocked_ns),
    AMOUNT(spool_thread, preempted_ns),
    AMOUNT(spool_thread, lost_samples),
    AMOUNT(spool_thread, complete_chains),
    AMOUNT(spool_thread, inferred_chains),
    NUMBER(spool_thread, switches),
    NUMBER(spool_thread, migrations),
    AMOUNT(spool_thread, joined_threads),
    AMOUNT(spool_thread, margin_ns),
    AMOUNT(spool_thread, brief_sleep_ns),
    AMOUNT(spool_thread, brief_sleep_looks),
    INDEX(spool_thread, process, SPOOL_PROCESSES),
    NUMBER(spool_thread, tid),
    TEXT(spool_thread, name),
    TEXT(spool_thread, affinity),
    NUMBER(spool_thread, last_cpu),
    NUMBER(spool_thread, cpus_used),
};

static const struct schema_column spool_count_columns[] = {
    NUMBER(spool_count, value),
    INDEX(spool_count, thread, SPOOL_THREADS),
    INDEX(spool_count, context, SPOOL_CONTEXTS),
    ENUM_OR_COUNTER(spool_count, metric, metric_enum, SPOOL_COUNTERS),
    NUMBER(spool_count, reserved),
};

static const struct schema_column spool_tick_columns[] = {
    INDEX(spool_tick, thread, SPOOL_THREADS),
    INDEX(spool_tick, context, SPOOL_CONTEXTS),
    NUMBER(spool_tick, time_ms),
};

#include "spool/tables/columns.inc"

#define DESCRIBE_TABLE(id, name, row)                                                              \
    {#name, sizeof(struct row), row##_columns, G_N_ELEMENTS(row##_columns), 0},

const struct schema_table task_schema[SPOOL_TABLE_COUNT] = {SPOOL_TABLES(DESCRIBE_TABLE)};

/* Adds up each thread's clock samples. */
static int count_samples(const struct spool_task *task, uint64_t *samples, struct error *error)
{
    for (guint i = 0; i < task->counts->len; i++) {
        const struct spool_count *count = &g_array_index(task->counts, struct spool_count, i);
        if (count->metric == METRIC_UNSAMPLED_NS)
            return error_set(error, "row %u of \"counts\" has a metric that only the merge makes",
                             i);
        if (!metric_is_clock_sample(count->metric))
            continue;
        if (count->value >= MAX_AMOUNT - samples[count->thread])
            return error_set(error, "\"value\" is out of range in row %u of \"counts\"", i);
        samples[count->thread] += count->value;
    }
    return 0;
}

static int check_sums(const struct spool_task *task, struct error *error)
{
    g_autofree uint64_t *samples = g_new0(uint64_t, task->threads->len + 1);
    if (count_samples(task, samples, error) < 0)
        return -1;
    for (guint i = 0; i < task->threads->len; i++) {
        const struct spool_thread *thread = &g_array_index(task->threads, struct spool_thread, i);
        if (thread->system_ns + thread->unsampled_ns > thread->cpu_ns)
            return error_set(error, "the parts of \"cpu_ns\" exceed it in row %u of \"threads\"",
                             i);
        if (thread->inferred_chains > thread->complete_chains ||
            thread->complete_chains > samples[i])
            return error_set(error, "row %u of \"threads\" has more call chains than samples", i);
    }
    return 0;
}

int task_schema_check(const struct spool_task *task, struct error *error)
{
    if (schema_check_text(task->text->data, task->text->len, error) < 0)
        return -1;
    if (task->counters->len > PARAMS_MAX_COUNTERS)
        return error_set(error, "it has more than %d counters", PARAMS_MAX_COUNTERS);
    uint64_t row_counts[SPOOL_TABLE_COUNT];
    for (unsigned table = 0; table < SPOOL_TABLE_COUNT; table++)
        row_counts[table] = task->tables[table]->len;
    row_counts[SPOOL_CONTEXTS] += task->first_context;
    for (unsigned table = 0; table < SPOOL_TABLE_COUNT; table++)
        if (schema_check_rows(task_schema, table, task->tables[table]->data,
                              table == SPOOL_CONTEXTS ? task->first_context : 0,
                              task->tables[table]->len, row_counts, error) < 0)
            return -1;
    return check_sums(task, error);
}
