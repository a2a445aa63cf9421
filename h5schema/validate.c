#include "h5schema/validate.h"

#include "common/params.h"
#include "h5schema/pipeline.h"

enum {
    CACHED_BYTES = 128 * 1024, /* the check passes over the rows once for each column */
    PIECE_BYTES = 32 * CACHED_BYTES,
};

struct table_check {
    const struct experiment *experiment;
    const uint64_t *row_counts;
    enum experiment_table table;
    uint64_t next_row, row_count;
    struct {
        uint64_t first, end;
    } pieces[PIPELINE_SLOTS];
};

static bool start_piece(void *data, unsigned slot)
{
    struct table_check *check = data;
    check->pieces[slot].first = check->next_row;
    check->next_row =
        MIN(check->next_row + PIECE_BYTES / schema[check->table].row_size, check->row_count);
    check->pieces[slot].end = check->next_row;
    return check->pieces[slot].first < check->row_count;
}

static int check_piece(void *data, unsigned slot, struct error *error)
{
    const struct table_check *check = data;
    size_t row_size = schema[check->table].row_size, step = CACHED_BYTES / row_size;
    const char *rows = experiment_rows(check->experiment, check->table);
    for (uint64_t first = check->pieces[slot].first, end = check->pieces[slot].end; first < end;
         first += step)
        if (schema_check_rows(schema, check->table, rows + first * row_size, first,
                              MIN(step, end - first), check->row_counts, error) < 0)
            return -1;
    return 0;
}

int validate_table(const struct experiment *experiment, enum experiment_table table,
                   const uint64_t *row_counts, struct error *error)
{
    static const struct pipeline_stages stages = {start_piece, check_piece, NULL};
    struct table_check check = {.experiment = experiment,
                                .row_counts = row_counts,
                                .table = table,
                                .row_count = experiment_row_count(experiment, table)};
    return pipeline_run(&stages, &check, check.row_count * schema[table].row_size > PIECE_BYTES,
                        error);
}

static bool has_all_or_no_rows(const GArray *table, const GArray *model)
{
    return table->len == 0 || table->len == model->len;
}

int validate_experiment(const struct experiment *experiment,
                        const uint64_t row_counts[EXPERIMENT_TABLE_COUNT], struct error *error)
{
    if (schema_check_text(experiment->text->data, experiment->text->len, error) < 0)
        return -1;
    if (experiment->counters->len > PARAMS_MAX_COUNTERS)
        return error_set(error, "it has more than %d counters", PARAMS_MAX_COUNTERS);
    if (!has_all_or_no_rows(experiment->function_spreads, experiment->functions) ||
        !has_all_or_no_rows(experiment->loop_spreads, experiment->loops))
        return error_set(error, "the spreads do not match the functions and loops");
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        if (validate_table(experiment, table, row_counts, error) < 0)
            return -1;
    return 0;
}

static void count_rows(const struct experiment *experiment, uint64_t *row_counts)
{
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        row_counts[table] = experiment_merged_rows(experiment, table);
}

int validate_in_memory(const struct experiment *experiment, struct error *error)
{
    uint64_t row_counts[EXPERIMENT_TABLE_COUNT];
    count_rows(experiment, row_counts);
    return validate_experiment(experiment, row_counts, error);
}

bool validate_table_in_memory(const struct experiment *experiment, enum experiment_table table)
{
    uint64_t row_counts[EXPERIMENT_TABLE_COUNT];
    count_rows(experiment, row_counts);
    struct error ignored;
    return validate_table(experiment, table, row_counts, &ignored) == 0;
}
