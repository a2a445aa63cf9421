/* The experiment file: what is written comes back, and damage is never taken for data. */
#include "analyzer/query/resources/rows.h"
#include "analyzer/query/stored.h"
#include "h5schema/file.h"
#include "h5schema/schema.h"
#include "tests/unit/support/random_experiment.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    CONTEXTS_OVER_SEVERAL_CHUNKS = 50 * 1000,
    CORRUPTIONS = 400,
};

static struct error error;
static char *path;

static void assert_same_rows(enum experiment_table table, const void *first, const void *second,
                             size_t count)
{
    for (size_t row = 0; row < count; row++) {
        for (unsigned i = 0; i < schema[table].column_count; i++) {
            size_t offset = row * schema[table].row_size + schema[table].columns[i].offset;
            assert_memory_equal((const char *)first + offset, (const char *)second + offset,
                                schema[table].columns[i].size);
        }
    }
}

static bool compare_whole_table(const struct experiment *written, const struct experiment *read,
                                enum experiment_table table)
{
    size_t count = experiment_row_count(written, table);
    assert_int_equal(experiment_all_rows(read, table), count);
    if (experiment_read_table(read, table, &error) < 0)
        return false;
    assert_int_equal(experiment_row_count(read, table), count);
    assert_same_rows(table, experiment_rows(written, table), experiment_rows(read, table), count);
    return true;
}

/* False when a part that stayed in the file cannot be read. */
static bool compare(const struct experiment *written, const struct experiment *read)
{
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++) {
        size_t count =
            schema[table].flags & TABLE_STAYS_IN_FILE ? 0 : experiment_row_count(written, table);
        assert_int_equal(experiment_row_count(read, table), count);
        assert_same_rows(table, experiment_rows(written, table), experiment_rows(read, table),
                         count);
    }
    /* Visit the threads forwards and then backwards, so that the reader's window moves both ways.
     */
    for (unsigned i = 0, count = written->threads->len; i < 2 * count; i++) {
        const struct thread *thread =
            ROW(written->threads, thread, i < count ? i : 2 * count - 1 - i);
        const struct count *counts = experiment_counts(read, thread, &error);
        const struct tick *ticks = experiment_ticks(read, thread, &error);
        if (!counts || !ticks)
            return false;
        assert_same_rows(EXPERIMENT_COUNTS, counts, experiment_counts(written, thread, &error),
                         thread->count_rows);
        assert_same_rows(EXPERIMENT_TICKS, ticks, experiment_ticks(written, thread, &error),
                         thread->tick_rows);
    }
    for (unsigned i = 0; i < written->bodies->len; i++) {
        const struct body *body = ROW(written->bodies, body, i);
        const struct line *lines = experiment_lines(read, body, &error);
        const uint8_t *code = experiment_code(read, body, &error);
        if (!lines || !code)
            return false;
        assert_same_rows(EXPERIMENT_LINES, lines, experiment_lines(written, body, &error),
                         body->line_rows);
        assert_same_rows(EXPERIMENT_CODE, code, experiment_code(written, body, &error),
                         body->code_size);
    }
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++)
        if (!compare_whole_table(written, read, table))
            return false;
    return true;
}

/* A member that is added to a struct, but not to the schema, would silently not be stored. */
static void columns_cover_their_structs(void **state G_GNUC_UNUSED)
{
    for (enum experiment_table table = 0; table < EXPERIMENT_TABLE_COUNT; table++) {
        unsigned size = 0, alignment = 1;
        for (unsigned i = 0; i < schema[table].column_count; i++) {
            /* The reader unshuffles whole words, except in a table of plain bytes. */
            assert_true(schema[table].row_size == 1 || schema[table].columns[i].size % 4 == 0);
            size += schema[table].columns[i].size;
            alignment = MAX(alignment, schema[table].columns[i].size);
        }
        assert_int_equal((size + alignment - 1) / alignment * alignment, schema[table].row_size);
    }
}

static void what_is_written_comes_back(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < 8; seed++) {
        struct experiment *written =
            seed == 0 ? experiment_create()
                      : random_experiment(seed, seed == 1 ? CONTEXTS_OVER_SEVERAL_CHUNKS : 50);
        if (seed % 2)
            query_store_totals_always(written, seed % 4 * 40);
        assert_int_equal(experiment_write(written, path, &error), 0);
        struct experiment *read = experiment_read(path, &error);
        assert_non_null(read);
        assert_true(compare(written, read));
        experiment_destroy(read);
        experiment_destroy(written);
    }
}

/* Each point's value is its row. */
static void check_series(void *next_row, const struct series_point *points, uint32_t count)
{
    assert_int_equal(count, points->end_ms);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(points[i].value, (*(uint32_t *)next_row)++);
}

static void each_process_series_is_visited_whole(void **state G_GNUC_UNUSED)
{
    static const uint32_t sizes[] = {256, 1, 20000, 0, 255, 512};
    for (uint32_t seed = 0; seed < G_N_ELEMENTS(sizes); seed++) {
        struct experiment *written = random_experiment(seed, 50);
        GArray *points = written->series_points;
        for (uint32_t process = 0; process < written->processes->len; process++) {
            uint32_t size = sizes[(seed + process) % G_N_ELEMENTS(sizes)];
            for (uint32_t i = 0; i < size; i++) {
                struct series_point point = {process, .end_ms = size, .value = points->len};
                g_array_append_val(points, point);
            }
        }
        assert_int_equal(experiment_write(written, path, &error), 0);
        struct experiment *read = experiment_read(path, &error);
        uint32_t visited = 0;
        assert_int_equal(series_visit_processes(read, check_series, &visited, &error), 0);
        assert_int_equal(visited, points->len);
        experiment_destroy(read);
        experiment_destroy(written);
    }
}

static void damage_is_refused_or_harmless(void **state G_GNUC_UNUSED)
{
    struct experiment *written = random_experiment(1, 50);
    assert_int_equal(experiment_write(written, path, &error), 0);
    g_autofree char *intact = NULL;
    size_t size;
    assert_true(g_file_get_contents(path, &intact, &size, NULL));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned refused = 0;
    for (unsigned i = 0; i < CORRUPTIONS; i++) {
        g_autofree uint8_t *damaged = g_memdup2(intact, size);
        size_t place = (size_t)g_rand_int_range(random, 0, (gint32)size);
        bool is_cut = i % 8 == 0;
        damaged[place] ^= (uint8_t)g_rand_int_range(random, 1, 256);
        FILE *stream = fopen(path, "w");
        fwrite(damaged, 1, is_cut ? place : size, stream);
        assert_int_equal(fclose(stream), 0);
        struct experiment *read = experiment_read(path, &error);
        assert_false(read && is_cut);
        if (!read || !compare(written, read)) {
            assert_non_null(strstr(error.text, path));
            refused++;
        }
        experiment_destroy(read);
    }
    assert_in_range(refused, CORRUPTIONS / 2, CORRUPTIONS);
    experiment_destroy(written);
}

static void an_inconsistent_experiment_is_not_written(void **state G_GNUC_UNUSED)
{
    struct experiment *experiment = random_experiment(1, 50);
    ROW(experiment->contexts, context, 7)->parent = 7;
    unlink(path);
    assert_int_equal(experiment_write(experiment, path, &error), -1);
    assert_non_null(strstr(error.text, "\"parent\" is out of range in row 7 of \"contexts\""));
    assert_int_equal(access(path, F_OK), -1);
    experiment_destroy(experiment);
}

static void a_failed_write_names_its_cause_and_leaves_nothing(void **state G_GNUC_UNUSED)
{
    struct experiment *experiment = random_experiment(1, 50);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    g_setenv("TZ", "XYZ-1", true); /* HDF5 looks for a file of that name, which sets errno */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, limit.rlim_max});
    int result = experiment_write(experiment, path, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_int_equal(result, -1);
    assert_non_null(strstr(error.text, "File too large"));
    assert_int_equal(access(path, F_OK), -1);
    experiment_destroy(experiment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_cover_their_structs),
        cmocka_unit_test(what_is_written_comes_back),
        cmocka_unit_test(each_process_series_is_visited_whole),
        cmocka_unit_test(damage_is_refused_or_harmless),
        cmocka_unit_test(an_inconsistent_experiment_is_not_written),
        cmocka_unit_test(a_failed_write_names_its_cause_and_leaves_nothing),
    };
    close(g_file_open_tmp("lprof-XXXXXX.h5", &path, NULL));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    g_free(path);
    return failures;
}
