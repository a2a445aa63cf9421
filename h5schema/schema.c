#include "h5schema/schema.h"

#include "common/params.h"
#include "common/schema_columns.h"
#include "common/shared_enums.h"

G_STATIC_ASSERT((int)EXPERIMENT_RUN == SCHEMA_HEADER_TABLE &&
                (int)EXPERIMENT_TEXT == SCHEMA_TEXT_TABLE);

static const struct schema_enum backtrace_enum = {
    NAMES([BACKTRACE_STACK] = "stack", [BACKTRACE_FRAME_POINTER] = "fp", [BACKTRACE_OFF] = "off"),
};

static const struct schema_enum function_kind_enum = {
    NAMES(FUNCTION_KINDS(ENUM_NAME)),
    .substitute = "named",
};

static const struct schema_enum category_enum = {
    NAMES(CATEGORIES(ENUM_NAME)),
    .substitute = "Others",
};

static const struct schema_enum share_category_enum = {NAMES(CATEGORIES(ENUM_NAME) "[system]")};

static const struct schema_enum loop_level_enum = {
    NAMES([LOOP_SINGLE] = "Single", [LOOP_INNERMOST] = "Innermost", [LOOP_IN_BETWEEN] = "InBetween",
          [LOOP_OUTERMOST] = "Outermost"),
};

static const struct schema_enum measure_enum = {
    NAMES(MEASURES(ENUM_NAME)),
    .counter_count = PARAMS_MAX_COUNTERS,
};

/* Version 1 files lack every column that is added from now on, so a new column cannot be REQUIRED.
 * Where a zero would pass for a measurement, give it a DEFAULT that means "not measured". */

static const struct schema_column plain_byte_columns[] = {PLAIN_BYTES};

static const struct schema_column run_columns[] = {
    NUMBER(run, start_unix_ns),
    NUMBER(run, wall_ns, REQUIRED),
    NUMBER(run, sampling_start_ns, REQUIRED),
    NUMBER(run, sampling_end_ns, REQUIRED),
    NUMBER(run, collector_cpu_ns),
    NUMBER(run, collector_private_bytes),
    NUMBER(run, job_id),
    NUMBER(run, step_id),
    NUMBER(run, rate_hz, REQUIRED),
    ENUM(run, backtrace, backtrace_enum, REQUIRED),
    NUMBER(run, expected_ranks),
    NUMBER(run, is_complete, REQUIRED),
    TEXT(run, missing_ranks),
    TEXT(run, cut_short_ranks),
    TEXT(run, job_name),
    TEXT(run, command),
    TEXT(run, params),
    TEXT(run, lprof_version),
    NUMBER(run, code_encoding, DEFAULT(1)),
};

static const struct schema_column warning_columns[] = {
    TEXT(warning, text),
    TEXT(warning, nodes),
};

static const struct schema_column counter_columns[] = {
    NUMBER(counter, period, REQUIRED),
    TEXT(counter, name, REQUIRED),
    NUMBER(counter, is_supported, REQUIRED),
};

static const struct schema_column node_columns[] = {
    TEXT(node, name),
    TEXT(node, cpu_model),
    TEXT(node, kernel),
    TEXT(node, event),
    TEXT(node, refused_event),
    ENUM(node, arch, arch_enum),
    NUMBER(node, vector_bits),
    ENUM(node, engine, engine_enum),
    NUMBER(node, stack_window),
    NUMBER(node, is_privileged),
    SPAN(node, first_cpu, EXPERIMENT_CPUS),
    NUMBER(node, cpu_count),
};

static const struct schema_column cpu_columns[] = {
    NUMBER(cpu, os_index),  NUMBER(cpu, core),    NUMBER(cpu, cache),
    NUMBER(cpu, numa_node), NUMBER(cpu, package),
};

static const struct schema_column process_columns[] = {
    NUMBER(process, start_ns, REQUIRED),
    NUMBER(process, end_ns, REQUIRED),
    INDEX(process, node, EXPERIMENT_NODES),
    NUMBER(process, pid),
    NUMBER(process, launch),
    NUMBER(process, rank, REQUIRED),
    NUMBER(process, is_rank, REQUIRED),
    NUMBER(process, is_cut_short),
    NUMBER(process, joined_processes),
    TEXT(process, command),
    TEXT(process, binding),
};

static const struct schema_column thread_columns[] = {
    INDEX(thread, process, EXPERIMENT_PROCESSES),
    NUMBER(thread, tid),
    TEXT(thread, name),
    NUMBER(thread, start_ns, REQUIRED),
    NUMBER(thread, end_ns, REQUIRED),
    NUMBER(thread, cpu_ns, REQUIRED),
    NUMBER(thread, system_ns, REQUIRED),
    NUMBER(thread, unsampled_ns, REQUIRED),
    NUMBER(thread, blocked_ns, REQUIRED),
    NUMBER(thread, preempted_ns, REQUIRED),
    NUMBER(thread, samples, REQUIRED),
    NUMBER(thread, lost_samples, REQUIRED),
    NUMBER(thread, complete_chains, REQUIRED),
    NUMBER(thread, inferred_chains),
    NUMBER(thread, switches),
    NUMBER(thread, migrations),
    NUMBER(thread, joined_threads),
    NUMBER(thread, margin_ns),
    NUMBER(thread, brief_sleep_ns),
    NUMBER(thread, brief_sleep_looks),
    REAL(thread, sample_ns, REQUIRED),
    SPAN(thread, first_count, EXPERIMENT_COUNTS, REQUIRED),
    NUMBER(thread, count_rows, REQUIRED),
    SPAN(thread, first_tick, EXPERIMENT_TICKS, REQUIRED),
    NUMBER(thread, tick_rows, REQUIRED),
    SPAN(thread, first_measure, EXPERIMENT_LOOP_MEASURES),
    NUMBER(thread, measure_rows),
    NUMBER(thread, last_cpu),
    NUMBER(thread, cpus_used),
    TEXT(thread, affinity),
};

static const struct schema_column module_columns[] = {
    TEXT(module, path),        TEXT(module, name),
    TEXT(module, build_id),    ENUM(module, arch, arch_enum),
    NUMBER(module, has_lines),
};

static const struct schema_column source_file_columns[] = {
    TEXT(source_file, path),
    NUMBER(source_file, content_hash),
    NUMBER(source_file, built_unix_s),
};

static const struct schema_column function_columns[] = {
    TEXT(function, name, REQUIRED),
    NUMBER(function, address),
    INDEX(function, module, EXPERIMENT_MODULES),
    ENUM(function, kind, function_kind_enum, REQUIRED),
    ENUM(function, category, category_enum, REQUIRED),
    OPTIONAL(function, file, EXPERIMENT_SOURCE_FILES),
    NUMBER(function, line),
    TEXT(function, mpi_call),
    TEXT(function, compiler),
};

static const struct schema_column body_columns[] = {
    INDEX(body, function, EXPERIMENT_FUNCTIONS),        NUMBER(body, address, REQUIRED),
    SPAN(body, code_offset, EXPERIMENT_CODE, REQUIRED), NUMBER(body, code_size, REQUIRED),
    SPAN(body, first_line, EXPERIMENT_LINES, REQUIRED), NUMBER(body, line_rows, REQUIRED),
};

static const struct schema_column line_columns[] = {
    NUMBER(line, address, REQUIRED),
    OPTIONAL(line, file, EXPERIMENT_SOURCE_FILES),
    NUMBER(line, line),
};

static const struct schema_column inlined_columns[] = {
    PARENT(inlined, parent, REQUIRED),
    TEXT(inlined, name),
    OPTIONAL(inlined, file, EXPERIMENT_SOURCE_FILES),
    NUMBER(inlined, line),
    OPTIONAL(inlined, call_file, EXPERIMENT_SOURCE_FILES),
    NUMBER(inlined, call_line),
};

static const struct schema_column loop_columns[] = {
    NUMBER(loop, address, REQUIRED),
    INDEX(loop, function, EXPERIMENT_FUNCTIONS),
    INDEX(loop, body, EXPERIMENT_BODIES),
    PARENT(loop, parent, REQUIRED),
    ENUM(loop, level, loop_level_enum, REQUIRED),
    NUMBER(loop, flags),
    OPTIONAL(loop, file, EXPERIMENT_SOURCE_FILES),
    NUMBER(loop, first_line),
    NUMBER(loop, last_line),
    TEXT(loop, inlined_from),
    NUMBER(loop, instructions),
    NUMBER(loop, float_operations),
    NUMBER(loop, packed_operations),
    NUMBER(loop, vector_bits),
    NUMBER(loop, fused_multiply_adds),
    NUMBER(loop, divisions),
    NUMBER(loop, square_roots),
    NUMBER(loop, gathers),
    NUMBER(loop, calls),
};

static const struct schema_column location_columns[] = {
    NUMBER(location, address, REQUIRED),
    INDEX(location, function, EXPERIMENT_FUNCTIONS),
    OPTIONAL(location, loop, EXPERIMENT_LOOPS, REQUIRED),
    OPTIONAL(location, inlined, EXPERIMENT_INLINEDS),
    OPTIONAL(location, file, EXPERIMENT_SOURCE_FILES),
    NUMBER(location, line),
};

static const struct schema_column context_columns[] = {
    PARENT(context, parent, REQUIRED),
    INDEX(context, location, EXPERIMENT_LOCATIONS),
};

static const struct schema_column count_columns[] = {
    NUMBER(count, value, REQUIRED),
    INDEX(count, context, EXPERIMENT_CONTEXTS),
    ENUM_OR_COUNTER(count, metric, metric_enum, EXPERIMENT_COUNTERS),
};

static const struct schema_column tick_columns[] = {
    NUMBER(tick, time_ms, REQUIRED),
    INDEX(tick, context, EXPERIMENT_CONTEXTS),
};

static const struct schema_column total_columns[] = {
    REAL(total, amount, REQUIRED),
    INDEX(total, context, EXPERIMENT_CONTEXTS),
    ENUM_OR_COUNTER(total, measure, measure_enum, EXPERIMENT_COUNTERS),
};

#define SPREAD_COLUMNS(row)                                                                        \
    REAL(row, min_ns, REQUIRED), REAL(row, mean_ns, REQUIRED), REAL(row, max_ns, REQUIRED),        \
        REAL(row, deviation_ns, REQUIRED), REAL(row, total_ns), REAL(row, working_blocked_ns),     \
        OPTIONAL(row, min_thread, EXPERIMENT_THREADS),                                             \
        OPTIONAL(row, max_thread, EXPERIMENT_THREADS), NUMBER(row, threads, REQUIRED)

static const struct schema_column spread_columns[] = {SPREAD_COLUMNS(spread)};

static const struct schema_column share_columns[] = {
    INDEX(share, thread, EXPERIMENT_THREADS), ENUM(share, category, share_category_enum, REQUIRED),
    REAL(share, time_ns, REQUIRED),           REAL(share, system_ns, REQUIRED),
    REAL(share, blocked_ns, REQUIRED),
};

#include "h5schema/tables/columns.inc"

#define DESCRIBE_TABLE(id, name, row, flags)                                                       \
    [EXPERIMENT_##                                                                                 \
        id] = {#name, sizeof(struct row), row##_columns, G_N_ELEMENTS(row##_columns), flags},

const struct schema_table schema[EXPERIMENT_TABLE_COUNT] = {
    DESCRIBE_TABLE(RUN, run, run, TABLE_IS_REQUIRED) EXPERIMENT_ARRAYS(DESCRIBE_TABLE)};
