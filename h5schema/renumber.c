#include "h5schema/renumber.h"

#include "h5schema/schema.h"

void experiment_reorder(struct experiment *experiment, enum experiment_table table,
                        const uint32_t *order)
{
    GArray *rows = experiment_array(experiment, table);
    size_t row_size = g_array_get_element_size(rows);
    g_autofree char *old = g_memdup2(rows->data, rows->len * row_size);
    g_autofree uint32_t *new_rows = g_new0(uint32_t, rows->len + 1);
    for (guint i = 0; i < rows->len; i++) {
        memcpy(rows->data + i * row_size, old + order[i] * row_size, row_size);
        new_rows[order[i]] = i;
    }
    for (unsigned other = EXPERIMENT_RUN + 1; other < EXPERIMENT_TABLE_COUNT; other++) {
        GArray *referring = experiment_array(experiment, other);
        for (unsigned i = 0; i < schema[other].column_count; i++) {
            const struct schema_column *column = &schema[other].columns[i];
            if (column->target == table &&
                (column->rule == RULE_ROW || column->rule == RULE_OPTIONAL_ROW))
                schema_renumber(column, referring->data, schema[other].row_size, referring->len,
                                new_rows);
        }
    }
}
