/* The bounded series, the extents of page faults, steady growth and the network's counters. */
#include "analyzer/query/resources/growth.h"
#include "collector/resources/far_use.h"
#include "collector/resources/network.h"
#include "collector/resources/series.h"
#include "common/clock.h"

#include <glib/gstdio.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

#define MIB 1048576.0

static void series_keep_sums_and_peaks(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct series_point));
    struct series *series = series_create(points, 1);
    double bytes = 0, peak = 0;
    for (uint64_t start_ms = 0, end_ms; start_ms < 3600000; start_ms = end_ms) {
        end_ms = start_ms + (uint64_t)g_rand_int_range(random, 1, 200);
        double value = g_rand_double_range(random, 0, 1e9);
        bytes += value * (double)(end_ms - start_ms);
        peak = MAX(peak, value);
        for (enum series_metric metric = SERIES_RSS; metric <= SERIES_READ; metric++)
            series_add(series,
                       series_point_of(0, metric, start_ms * NS_PER_MS, end_ms * NS_PER_MS, value));
    }
    assert_true(points->len >= 256);
    assert_true(points->len <= 512);
    double kept_bytes = 0, kept_peak = 0;
    for (guint i = 0; i < points->len; i++) {
        const struct series_point *point = &g_array_index(points, struct series_point, i);
        if (point->metric == SERIES_RSS)
            kept_peak = MAX(kept_peak, point->value);
        else
            kept_bytes += point->value * (point->end_ms - point->start_ms);
    }
    assert_true(kept_peak == peak);
    assert_true(fabs(kept_bytes / bytes - 1) < 1e-9);
    series_destroy(series);
}

static double held_by(const struct extents *extents, uint32_t holding)
{
    double bytes = 0;
    for (guint i = 0; i < extents->all->len; i++) {
        const struct extent *extent = &g_array_index(extents->all, struct extent, i);
        bytes += extent->holding == holding ? (double)extent->bytes : 0;
    }
    return bytes;
}

/* Holding 0 touches two blocks and frees them, and holding 1 then keeps the upper one. */
static void reused_addresses_change_hands(void **state G_GNUC_UNUSED)
{
    enum {
        PERIOD = 127,
        BLOCK_PAGES = 2000,
        STEPS = 6000, /* more than there may be extents */
    };
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct extent));
    struct extents extents = {all, 0};
    uint64_t page = (uint64_t)getpagesize(), previous = 0, phase = 0;
    for (uint64_t step = 0; step < STEPS; step++) {
        uint64_t top = (STEPS + 2 - step) * BLOCK_PAGES;
        for (uint32_t holding = 0; holding < 2; holding++) {
            uint64_t at = top - (2 - holding) * (uint64_t)BLOCK_PAGES + phase;
            for (; at < top; at += PERIOD)
                extents_add(&extents,
                            &(struct fault){at * page, PERIOD, false, holding, &previous});
            phase = at - top;
        }
    }
    double expected = (double)STEPS * BLOCK_PAGES * (double)page;
    assert_true(all->len < STEPS);
    assert_true(fabs(held_by(&extents, 1) / expected - 1) < 0.02);
    assert_true(held_by(&extents, 0) / expected < 0.01);
}

static double growth_of(double (*shape)(double time_s))
{
    struct series_point points[200];
    for (uint32_t i = 0; i < G_N_ELEMENTS(points); i++)
        points[i] = (struct series_point){
            .start_ms = 100 * i, .end_ms = 100 * (i + 1), .value = MIB * shape((i + 1) / 10.0)};
    return steady_growth(points, G_N_ELEMENTS(points)) / MIB;
}

static double leaking(double time_s)
{
    return 500 + 50 * time_s + 20 * sin(9 * time_s);
}

static double filling(double time_s)
{
    return 500 * fmin(time_s, 14);
}

static double rising_at_the_end(double time_s)
{
    return time_s < 17 ? 500 : 500 + 900 * (time_s - 17);
}

static double sawing(double time_s)
{
    return 500 + 400 * fmod(time_s, 5);
}

static void only_steady_growth_counts(void **state G_GNUC_UNUSED)
{
    assert_true(fabs(growth_of(leaking) - 50) < 3);
    assert_true(growth_of(filling) == 0);
    assert_true(growth_of(rising_at_the_end) == 0);
    assert_true(growth_of(sawing) == 0);
}

static void network_counts_each_byte_once(void **state G_GNUC_UNUSED)
{
    static const char *const files[][2] = {
        {"net/lo/statistics/rx_bytes", "1000000"},
        {"net/eth0/device", ""},
        {"net/eth0/statistics/rx_bytes", "1"},
        {"net/eth0/statistics/tx_bytes", "2"},
        {"net/ib0/device", ""},
        {"net/ib0/type", "32"},
        {"net/ib0/statistics/rx_bytes", "50000"},
        {"infiniband/mlx5_0/ports/1/counters/port_rcv_data", "100"},
        {"infiniband/mlx5_0/ports/1/counters/port_xmit_data", "1000"},
    };
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    g_autoptr(GArray) none = network_find_counters(root);
    assert_int_equal(none->len, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(root, files[i][0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        assert_true(g_file_set_contents(path, files[i][1], -1, NULL));
    }
    g_autoptr(GArray) counters = network_find_counters(root);
    assert_int_equal(network_bytes(counters), 4403);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(root, files[i][0], NULL);
        while (strlen(path) >= strlen(root) && g_remove(path) == 0)
            *strrchr(path, '/') = '\0';
    }
}

/* A quarter of a block is far, and being slower gets as many samples as all the rest. */
static void far_memory_counts_by_its_size(void **state G_GNUC_UNUSED)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct extent));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct extents extents = {all, 0};
    uint64_t previous = 0, page = (uint64_t)getpagesize(), start = 1ULL << 32, size = 1 << 30;
    for (uint64_t offset = 255 * page; offset < size; offset += 511 * page)
        extents_add(&extents, &(struct fault){start + offset, 511, false, 0, &previous});
    struct far_use use = {0};
    struct holding holding = {0};
    double position;
    for (int i = 0; i < 4000; i++) {
        bool is_far = i % 2;
        double at = is_far ? g_rand_double(random) / 4 : g_rand_double_range(random, 0.25, 1);
        const struct extent *extent =
            extents_find(&extents, start + (uint64_t)(at * (double)size), &position);
        if (extent)
            far_use_add(&use, extent, position, is_far, &holding);
    }
    assert_in_range(holding.accesses, 3800, 4000);
    assert_in_range(100 * holding.far_bytes / holding.used_bytes, 23, 27);
    assert_null(extents_find(&extents, start - 1024 * page, &position));
    assert_null(extents_find(&extents, start + size + 1024 * page, &position));
    far_use_deinit(&use);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(series_keep_sums_and_peaks),
        cmocka_unit_test(reused_addresses_change_hands),
        cmocka_unit_test(far_memory_counts_by_its_size),
        cmocka_unit_test(only_steady_growth_counts),
        cmocka_unit_test(network_counts_each_byte_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
