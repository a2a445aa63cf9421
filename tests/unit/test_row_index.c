/* The index gives the places that a search from the first row on would. */
#include "spool/row_index.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

enum {
    SEEDS = 40,
    STEPS = 3000,
};

struct row {
    uint32_t parent, frame; /* the key */
    uint32_t first_step;
};

static uint32_t search(const GArray *rows, const struct row *wanted)
{
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        if (row->parent == wanted->parent && row->frame == wanted->frame)
            return i;
    }
    return ROW_INDEX_NONE;
}

static void agrees_with_a_search(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
        g_autoptr(row_index) index = row_index_create(rows, offsetof(struct row, first_step));
        struct row row = {0};
        for (uint32_t step = 0; step < STEPS; step++) {
            if (g_rand_int_range(random, 0, STEPS) == 0) {
                row_index_clear(index);
                assert_int_equal(rows->len, 0);
            }
            /* Runs of successive frames recur, as chains do. */
            if (g_rand_boolean(random))
                row = (struct row){g_rand_int_range(random, 0, 1 + (int)seed),
                                   g_rand_int_range(random, 0, 50), 0};
            row.frame++;
            row.first_step = step;
            uint32_t count = rows->len, expected = search(rows, &row);
            if (g_rand_boolean(random))
                assert_int_equal(row_index_find(index, &row), expected);
            bool is_new = expected == ROW_INDEX_NONE;
            uint32_t place = row_index_intern(index, &row);
            assert_int_equal(place, is_new ? count : expected);
            assert_int_equal(rows->len, count + is_new);
            assert_int_equal(g_array_index(rows, struct row, place).first_step == step, is_new);
        }
    }
}

static void ignores_earlier_rows(void **state G_GNUC_UNUSED)
{
    const struct row row = {0};
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof row);
    g_array_append_val(rows, row);
    g_autoptr(row_index) index = row_index_create(rows, sizeof row);
    assert_int_equal(row_index_find(index, &row), ROW_INDEX_NONE);
    assert_int_equal(row_index_intern(index, &row), 1);
    assert_int_equal(row_index_intern(index, &row), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_search),
                                       cmocka_unit_test(ignores_earlier_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
