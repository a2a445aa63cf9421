#include "h5schema/load.h"

#include "h5schema/schema.h"

#include <string.h>

/* experiment_intern must know the texts that are there, so that equal texts keep equal ids. */
static void index_texts(struct experiment *experiment)
{
    for (text_id id = 1; id < experiment->text->len;
         id += strlen(experiment_text(experiment, id)) + 1)
        g_hash_table_insert(experiment->text_ids, g_strdup(experiment_text(experiment, id)),
                            GUINT_TO_POINTER(id));
}

int experiment_load(struct experiment *experiment, struct error *error)
{
    for (enum experiment_table table = EXPERIMENT_RUN + 1; table < EXPERIMENT_TABLE_COUNT;
         table++) {
        if (schema[table].flags & TABLE_IS_STORED_RESULT)
            g_array_set_size(experiment_array(experiment, table), 0);
        else if (experiment_all_rows(experiment, table) > G_MAXUINT / schema[table].row_size)
            return error_set(error, "the table \"%s\" is too large to be changed",
                             schema[table].name);
        else if (experiment_read_table(experiment, table, error) < 0)
            return -1;
    }
    index_texts(experiment);
    return 0;
}
