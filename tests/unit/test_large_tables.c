/* The parts through which a large job's counts pass, under random input and failing files. */
#include "analyzer/merge/count_order.h"
#include "common/packed_rows.h"
#include "h5schema/file.h"
#include "h5schema/plane_deflate.h"
#include "tests/unit/support/random_experiment.h"

#include <glib/gstdio.h>
#include <libdeflate.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

static uint32_t below(GRand *random, uint32_t end)
{
    return g_rand_int(random) % end;
}

static struct count *random_counts(GRand *random, size_t count)
{
    struct count *rows = g_new(struct count, count + 1);
    unsigned value_shift = below(random, 64), context_shift = below(random, 32);
    uint32_t metrics = 1 + below(random, 4);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        rows[i] = (struct count){value >> value_shift, g_rand_int(random) >> context_shift,
                                 below(random, metrics)};
    }
    return rows;
}

static void packed_rows_read_back_unless_they_are_cut(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        size_t count = below(random, 800), row_size = sizeof(struct count);
        g_autofree struct count *rows = random_counts(random, count);
        g_autofree struct count *read = random_counts(random, count);
        g_autofree uint8_t *packed = g_malloc(packed_rows_bound(count, row_size));
        size_t size = packed_rows_write(packed, rows, count, row_size);
        assert_true(count <= packed_rows_most(size, row_size));
        struct cursor whole = cursor_over(packed, size);
        assert_true(packed_rows_read(&whole, read, count, row_size));
        assert_int_equal(whole.left, 0);
        assert_memory_equal(read, rows, count * row_size);
        struct cursor cut = cursor_over(packed, below(random, size));
        assert_false(packed_rows_read(&cut, read, count, row_size));
    }
}

/* Runs of any length, of bytes that are noise or so uneven that their codes get too long. */
static void fill_plane(GRand *random, uint8_t *plane, size_t size)
{
    uint32_t longest_run = 1U << 2 * below(random, 3) * below(random, 5);
    bool is_uneven = g_rand_boolean(random);
    for (size_t at = 0, run; at < size; at += run) {
        run = 1 + below(random, MIN(longest_run, size - at));
        uint32_t noise = g_rand_int(random);
        memset(plane + at, is_uneven ? __builtin_ctz(noise | 1U << 31) : (uint8_t)noise, run);
    }
}

static void planes_inflate_to_what_they_were(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    for (int round = 0; round < 600; round++) {
        size_t plane_size = 1 + below(random, round % 20 ? 1200 : 150000);
        size_t count = 1 + below(random, 6), size = plane_size * count;
        g_autofree uint8_t *planes = g_malloc(size), *inflated = g_malloc(size);
        for (size_t i = 0; i < count; i++)
            fill_plane(random, planes + i * plane_size, plane_size);
        g_autofree uint8_t *stream = g_malloc(plane_deflate_bound(plane_size, count));
        size_t stream_size = plane_deflate(planes, plane_size, count, stream);
        assert_int_equal(
            libdeflate_zlib_decompress(inflater, stream, stream_size, inflated, size, NULL),
            LIBDEFLATE_SUCCESS);
        assert_int_equal(memcmp(inflated, planes, size), 0);
    }
    libdeflate_free_decompressor(inflater);
}

static void sorted_counts_keep_each_sum(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 200; round++) {
        size_t count = below(random, 300);
        g_autofree struct count *rows = random_counts(random, count);
        uint64_t total = 0;
        for (size_t i = 0; i < count; i++)
            total += rows[i].value %= 1000;
        g_autoptr(GArray) sorted = g_array_new(false, false, sizeof *rows);
        count_order_sort(g_array_append_vals(sorted, rows, count));
        for (guint i = 0; i < sorted->len; i++) {
            const struct count *row = ROW(sorted, count, i);
            assert_true(i == 0 || row[-1].metric < row->metric ||
                        (row[-1].metric == row->metric && row[-1].context < row->context));
            uint64_t sum = 0;
            for (size_t j = 0; j < count; j++)
                if (rows[j].metric == row->metric && rows[j].context == row->context)
                    sum += rows[j].value;
            assert_int_equal(row->value, sum);
            assert_true(sum > 0);
            total -= sum;
        }
        assert_int_equal(total, 0);
    }
}

enum {
    STORED_ROWS = 60000
};

static struct row_store *fill_store(struct scratch *scratch, GRand *random,
                                    const struct count *rows)
{
    struct row_store *store = row_store_create(sizeof *rows, scratch);
    for (size_t done = 0, piece; done < STORED_ROWS; done += piece) {
        piece = below(random, MIN(20000, STORED_ROWS - done + 1));
        assert_int_equal(row_store_append(store, rows + done, piece), done);
    }
    assert_int_equal(row_store_count(store), STORED_ROWS);
    row_store_fetch(store, 0, 0); /* waits until the file is written */
    return store;
}

static void check_store(const char *folder, rlim_t file_limit)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autofree struct count *rows = random_counts(random, STORED_ROWS);
    struct scratch scratch = {.folder = (char *)folder, .memory_bytes = 1};
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIN(file_limit, usual.rlim_cur), usual.rlim_max});
    struct row_store *store = fill_store(&scratch, random, rows);
    setrlimit(RLIMIT_FSIZE, &usual);
    for (size_t round = 0, first = 0; round < 200; round++) {
        if (round % 4 == 0)
            first = below(random, STORED_ROWS);
        size_t count = below(random, MIN(20000, STORED_ROWS - first + 1));
        assert_int_equal(
            memcmp(row_store_fetch(store, first, count), rows + first, count * sizeof *rows), 0);
        first += count;
    }
    assert_false(scratch.has_failed);
    row_store_destroy(store);
}

static void a_store_reads_back_whether_or_not_its_file_can_be_written(void **state G_GNUC_UNUSED)
{
    g_autofree char *folder = g_dir_make_tmp("lprof-store-XXXXXX", NULL);
    check_store(folder, RLIM_INFINITY);
    check_store(folder, 150000);
    assert_int_equal(g_rmdir(folder), 0);
    check_store(folder, RLIM_INFINITY);
}

static void a_store_of_wide_rows_reads_back(void **state G_GNUC_UNUSED)
{
    enum {
        COUNTS_PER_ROW = 12,
        ROWS = STORED_ROWS / COUNTS_PER_ROW,
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autofree struct count *counts = random_counts(random, STORED_ROWS);
    struct scratch scratch = {.folder = (char *)g_get_tmp_dir(), .memory_bytes = 1};
    struct row_store *store = row_store_create(COUNTS_PER_ROW * sizeof *counts, &scratch);
    row_store_append(store, counts, ROWS);
    assert_int_equal(memcmp(row_store_fetch(store, 0, ROWS), counts, STORED_ROWS * sizeof *counts),
                     0);
    assert_false(scratch.has_failed);
    row_store_destroy(store);
}

static void rows_that_the_file_system_drops_are_an_error(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autofree struct count *rows = random_counts(random, STORED_ROWS);
    struct experiment *experiment = experiment_create();
    experiment->scratch.folder = g_strdup(g_get_tmp_dir());
    int descriptor = dup(STDERR_FILENO); /* the number that the store's file will get */
    close(descriptor);
    experiment_take_store(experiment, EXPERIMENT_COUNTS,
                          fill_store(&experiment->scratch, random, rows));
    assert_int_equal(pwrite(descriptor, "\0\0\0\0\0\0\0\0", 8, 100), 8);
    struct error error;
    assert_null(experiment_counts(experiment, &(struct thread){.count_rows = 10}, &error));
    assert_non_null(strstr(error.text, "has lost data"));
    experiment_destroy(experiment);
}

static struct count numbered_count(uint32_t number, uint32_t contexts)
{
    return (struct count){.value = number * 2654435761U >> 20, .context = number / 7 % contexts};
}

/* There are enough counts for the fast deflate and its threads. */
static void a_huge_table_is_written_in_order_unless_a_row_is_wild(void **state G_GNUC_UNUSED)
{
    enum {
        ROWS = 4100000
    };
    struct experiment *experiment = random_experiment(1, 20);
    uint32_t contexts = experiment->contexts->len;
    experiment->scratch.memory_bytes = SIZE_MAX;
    struct row_store *store = experiment_new_store(experiment, EXPERIMENT_COUNTS);
    for (uint32_t i = 0; i < ROWS; i++) {
        struct count count = numbered_count(i, contexts);
        row_store_append(store, &count, 1);
    }
    experiment_take_store(experiment, EXPERIMENT_COUNTS, store);
    g_autofree char *path = NULL;
    close(g_file_open_tmp("lprof-huge-XXXXXX", &path, NULL));
    struct error error;
    assert_int_equal(experiment_write(experiment, path, &error), 0);
    struct experiment *read = experiment_read(path, &error);
    assert_non_null(read);
    for (uint32_t i = 0; i < ROWS; i += 997) {
        struct count expected = numbered_count(i, contexts);
        assert_memory_equal(experiment_fetch(read, EXPERIMENT_COUNTS, i, 1, &error), &expected,
                            sizeof expected);
    }
    experiment_destroy(read);

    store = experiment_new_store(experiment, EXPERIMENT_COUNTS);
    for (uint32_t i = 0; i < 100000; i++)
        row_store_append(store, &(struct count){.context = i == 50000 ? contexts : 0}, 1);
    g_array_set_size(experiment->counts, 0);
    experiment_take_store(experiment, EXPERIMENT_COUNTS, store);
    assert_int_equal(experiment_write(experiment, path, &error), -1);
    assert_non_null(strstr(error.text, "row 50000"));
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
    experiment_destroy(experiment);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_rows_read_back_unless_they_are_cut),
        cmocka_unit_test(planes_inflate_to_what_they_were),
        cmocka_unit_test(sorted_counts_keep_each_sum),
        cmocka_unit_test(a_store_reads_back_whether_or_not_its_file_can_be_written),
        cmocka_unit_test(a_store_of_wide_rows_reads_back),
        cmocka_unit_test(rows_that_the_file_system_drops_are_an_error),
        cmocka_unit_test(a_huge_table_is_written_in_order_unless_a_row_is_wild),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
