#include "analyzer/query/times/times.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/times/breakdown.h"

static void add_columns(struct table *table, enum level level)
{
    static const struct column names[] = {
        TABLE_COLUMN(times_row, name, COLUMN_TEXT, NULL, 0),
        {NULL, "Name", offsetof(struct times_row, label), COLUMN_TEXT, 3},
    };
    static const struct column threads =
        TABLE_COLUMN(times_row, working_threads, COLUMN_INTEGER, "Threads", 6);
    static const struct column figures[] = {
        TABLE_COLUMN(times_row, cpu_s, COLUMN_SECONDS, NULL, 0),
        TABLE_COLUMN(times_row, user_s, COLUMN_SECONDS, "User(s)", 0),
        TABLE_COLUMN(times_row, system_s, COLUMN_SECONDS, "Kernel(s)", 0),
        TABLE_COLUMN(times_row, blocked_s, COLUMN_SECONDS, "Asleep(s)", 0),
        TABLE_COLUMN(times_row, preempted_s, COLUMN_SECONDS, "CPU wait(s)", 4),
        TABLE_COLUMN(times_row, mpi_wait_pct, COLUMN_PERCENT, "MPI%", 1),
        TABLE_COLUMN(times_row, omp_wait_pct, COLUMN_PERCENT, "OMP%", 1),
        TABLE_COLUMN(times_row, waiting_pct, COLUMN_PERCENT, "Waiting%", 0),
        TABLE_COLUMN(times_row, waiting_max_pct, COLUMN_PERCENT, "At most", 0),
        TABLE_COLUMN(times_row, samples, COLUMN_INTEGER, "Samples", 7),
        TABLE_COLUMN(times_row, unsampled_s, COLUMN_SECONDS, "Unsampled(s)", MINOR_DROP_ORDER),
    };
    scope_cells_add_columns(table, level, true);
    if (level >= LEVEL_PROCESS)
        TABLE_ADD_COLUMNS(table, names);
    if (level < LEVEL_THREAD)
        table_add_columns(table, &threads, 1);
    TABLE_ADD_COLUMNS(table, figures);
}

static struct times_row describe(const struct selection *selection, const struct scope *scope,
                                 const struct breakdown *times)
{
    const struct experiment *experiment = selection->experiment;
    const struct thread *first =
        ROW(experiment->threads, thread, scope_thread(selection, scope, 0)->thread);
    struct elapsed_shares shares = breakdown_elapsed_shares(times);
    return (struct times_row){
        .scope = scope_cells_of(selection, scope),
        .name = experiment_text(experiment, first->name),
        .working_threads = scope->working_threads,
        .samples = scope->samples,
        .cpu_s = seconds(times->cpu_ns),
        .user_s = seconds(MAX(times->cpu_ns - times->system_ns - times->unsampled_ns, 0)),
        .unsampled_s = seconds(times->unsampled_ns),
        .system_s = seconds(times->system_ns),
        .blocked_s = seconds(times->blocked_ns),
        .preempted_s = seconds(times->preempted_ns),
        .mpi_wait_pct = shares.mpi_wait_pct,
        .omp_wait_pct = shares.omp_wait_pct,
        .waiting_pct = shares.waiting_pct,
        .waiting_max_pct = shares.waiting_max_pct,
    };
}

struct table *times_table(const struct selection *selection, enum level level,
                          bool with_idle_scopes)
{
    struct table *table = table_create(sizeof(struct times_row));
    add_columns(table, level);
    struct scope whole = selection_whole(selection);
    for (struct scope scope = {0}; selection_next_scope(selection, level, &scope);) {
        if (!with_idle_scopes && scope_is_idle(selection, &scope, &whole))
            continue;

        struct breakdown times = breakdown_of_scope(selection, &scope);
        struct times_row *row = table_add_row(table);
        *row = describe(selection, &scope, &times);
        double joined = scope_cells_joined(&row->scope, level);
        row->label =
            joined > 0 ? table_format(table, "%s and %.0f more", row->name, joined) : row->name;
    }
    return table;
}
