#include "h5schema/experiment.h"

#include "h5schema/large_array.h"

#include <string.h>

#define ARRAY_PLACE(id, name, row, flags) [EXPERIMENT_##id] = offsetof(struct experiment, name),
#define CREATE_ARRAY(id, name, row, flags)                                                         \
    experiment->name = g_array_new(false, true, sizeof(struct row));

struct experiment *experiment_create(void)
{
    struct experiment *experiment = g_new0(struct experiment, 1);
    EXPERIMENT_ARRAYS(CREATE_ARRAY)
    g_array_set_size(experiment->text, 1);
    experiment->text_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return experiment;
}

void experiment_destroy(struct experiment *experiment)
{
    if (!experiment)
        return;
    if (experiment->source)
        experiment->source->close(experiment->source);
    for (enum experiment_table table = EXPERIMENT_RUN + 1; table < EXPERIMENT_TABLE_COUNT;
         table++) {
        g_array_unref(experiment_array(experiment, table));
        experiment_take_store(experiment, table, NULL);
    }
    g_free(experiment->scratch.folder);
    g_hash_table_unref(experiment->text_ids);
    g_free(experiment);
}

struct experiment *experiment_open_view(const struct experiment *experiment)
{
    struct experiment *view = g_memdup2(experiment, sizeof *experiment);
    if (experiment->source)
        view->source = experiment->source->share(experiment->source);
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        if (experiment->stores[table])
            view->stores[table] = row_store_share(experiment->stores[table], &view->scratch);
    return view;
}

void experiment_close_view(struct experiment *view)
{
    if (view->source)
        view->source->close(view->source);
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        experiment_take_store(view, table, NULL);
    g_free(view);
}

static const size_t array_places[] = {EXPERIMENT_ARRAYS(ARRAY_PLACE)};

GArray *experiment_array(const struct experiment *experiment, enum experiment_table table)
{
    return *(GArray *const *)((const char *)experiment + array_places[table]);
}

void *experiment_make_rows(struct experiment *experiment, enum experiment_table table,
                           uint32_t count)
{
    GArray **array = (GArray **)((char *)experiment + array_places[table]);
    GArray *rows = large_array_new(g_array_get_element_size(*array), count, false);
    g_array_unref(*array);
    *array = rows;
    return g_array_set_size(rows, count)->data;
}

const char *experiment_rows(const struct experiment *experiment, enum experiment_table table)
{
    return table == EXPERIMENT_RUN ? (const char *)&experiment->run
                                   : experiment_array(experiment, table)->data;
}

uint64_t experiment_row_count(const struct experiment *experiment, enum experiment_table table)
{
    return table == EXPERIMENT_RUN ? 1 : experiment_array(experiment, table)->len;
}

uint64_t experiment_merged_rows(const struct experiment *experiment, enum experiment_table table)
{
    return experiment->stores[table] ? row_store_count(experiment->stores[table])
                                     : experiment_row_count(experiment, table);
}

static uint64_t unread_rows(const struct experiment *experiment, enum experiment_table table)
{
    return experiment->source ? experiment->source->unread_rows[table] : 0;
}

uint64_t experiment_all_rows(const struct experiment *experiment, enum experiment_table table)
{
    return experiment_merged_rows(experiment, table) ?: unread_rows(experiment, table);
}

int experiment_read_table(const struct experiment *experiment, enum experiment_table table,
                          struct error *error)
{
    if (experiment_merged_rows(experiment, table) > 0 || unread_rows(experiment, table) == 0)
        return 0;
    return experiment->source->read_table((struct experiment *)experiment, table, error);
}

struct row_store *experiment_new_store(struct experiment *experiment, enum experiment_table table)
{
    return row_store_create(g_array_get_element_size(experiment_array(experiment, table)),
                            &experiment->scratch);
}

void experiment_take_store(struct experiment *experiment, enum experiment_table table,
                           struct row_store *store)
{
    if (experiment->stores[table])
        row_store_destroy(experiment->stores[table]);
    experiment->stores[table] = store;
}

text_id experiment_intern(struct experiment *experiment, const char *text)
{
    if (!text || !*text)
        return 0;
    text_id known = GPOINTER_TO_UINT(g_hash_table_lookup(experiment->text_ids, text));
    if (known)
        return known;
    text_id added = experiment->text->len;
    char *copy = g_strdup(text); /* `text` may lie in the array that is about to grow */
    g_array_append_vals(experiment->text, copy, strlen(copy) + 1);
    g_hash_table_insert(experiment->text_ids, copy, GUINT_TO_POINTER(added));
    return added;
}

const void *experiment_fetch(const struct experiment *experiment, enum experiment_table table,
                             uint64_t first, uint64_t count, struct error *error)
{
    static const uint64_t no_rows;
    if (count == 0)
        return &no_rows;
    if (table == EXPERIMENT_RUN)
        return &experiment->run;
    if (experiment->stores[table]) {
        const void *rows = row_store_fetch(experiment->stores[table], first, count);
        if (!experiment->scratch.has_failed)
            return rows;
        *error = experiment->scratch.failure;
        return NULL;
    }
    GArray *array = experiment_array(experiment, table);
    if (array->len == 0)
        return experiment->source->fetch(experiment->source, table, first, count, error);
    return array->data + first * g_array_get_element_size(array);
}

const struct count *experiment_counts(const struct experiment *experiment,
                                      const struct thread *thread, struct error *error)
{
    return experiment_fetch(experiment, EXPERIMENT_COUNTS, thread->first_count, thread->count_rows,
                            error);
}

const struct tick *experiment_ticks(const struct experiment *experiment,
                                    const struct thread *thread, struct error *error)
{
    return experiment_fetch(experiment, EXPERIMENT_TICKS, thread->first_tick, thread->tick_rows,
                            error);
}

const struct loop_measure *experiment_loop_measures(const struct experiment *experiment,
                                                    const struct thread *thread,
                                                    struct error *error)
{
    return experiment_fetch(experiment, EXPERIMENT_LOOP_MEASURES, thread->first_measure,
                            thread->measure_rows, error);
}

const struct line *experiment_lines(const struct experiment *experiment, const struct body *body,
                                    struct error *error)
{
    return experiment_fetch(experiment, EXPERIMENT_LINES, body->first_line, body->line_rows, error);
}

const uint8_t *experiment_code(const struct experiment *experiment, const struct body *body,
                               struct error *error)
{
    return experiment_fetch(experiment, EXPERIMENT_CODE, body->code_offset, body->code_size, error);
}

const char *category_name(enum category category)
{
    static const char *const names[] = {CATEGORIES(ENUM_NAME)};
    return names[category];
}
