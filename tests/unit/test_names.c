/* Names and categories of symbols, and the two search structures behind them. */
#include "analyzer/code/symbols/category.h"
#include "analyzer/code/symbols/range_map.h"
#include "analyzer/code/symbols/symbol_name.h"
#include "binary/sorted_keys.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void symbols_become_source_names(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"solve.part.0.constprop.12.cold", "solve", "solve"},
        {"memcpy@@GLIBC_2.14", "memcpy", "memcpy"},
        {"_ZN2ns4Grid4stepEd.isra.0", "ns::Grid::step", "ns::Grid::step(double)"},
        {"_Z3sumIfET_PS0_", "sum<float>", "sum<float>(float*)"},
        {"_Z4nameB5cxx11v", "name", "name()"},
        {"_Znwm@plt", "operator new@plt", "operator new(unsigned long)@plt"},
        {"__solver_MOD_step", "solver::step", "solver::step"},
        {"solver_mp_step_", "solver::step", "solver::step"},
        {"_QMsolverPstep", "solver::step", "solver::step"},
        {"_QMgridSgrid_implPhelper", "grid::grid_impl::helper", "grid::grid_impl::helper"},
        {"__grid.grid_impl_MOD_helper", "grid::grid_impl::helper", "grid::grid_impl::helper"},
        {"grid.grid_impl_mp_helper_", "grid::grid_impl::helper", "grid::grid_impl::helper"},
        {"_QMsolverFstepPinner", "solver::step::inner", "solver::step::inner"},
        {"_QFlegacyPinner", "legacy::inner", "legacy::inner"},
        {"_QFPinner", "inner", "inner"},
        {"_QQmain", "_QQmain", "_QQmain"},
        {"_ZL5locald.lto_priv.1", "local", "local(double)"},
        {"inner.3", "inner", "inner"},
        {"gmp_mp_add", "gmp_mp_add", "gmp_mp_add"},
        {"", "", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *brief = symbol_display_name(cases[i][0], NAME_SHORT);
        g_autofree char *full = symbol_display_name(cases[i][0], NAME_FULL);
        assert_string_equal(brief, cases[i][1]);
        assert_string_equal(full, cases[i][2]);
    }
}

static void regions_name_their_function(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"solve._omp_fn.3", "solve"},
        {"solve.omp_outlined", "solve"},
        {"solve.omp_outlined_debug__.omp_outlined.4", "solve"},
        {"_QMgridPstep..omp_par.2", "_QMgridPstep"},
        {"solve.extracted.14", "solve"},
        {"MAIN__.DIR.OMP.PARALLEL.LOOP.2", "MAIN__"},
        {".omp_outlined..3", NULL},
        {".omp_task_entry..2", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *parent = NULL;
        assert_true(symbol_is_openmp_region(cases[i][0], &parent));
        assert_int_equal(g_strcmp0(parent, cases[i][1]), 0);
    }
    assert_false(symbol_is_openmp_region("extracted.part.0", NULL));

    const char *outer = "f.omp_outlined_debug__";
    const char *inner = "f.omp_outlined_debug__.omp_outlined_debug__.2";
    const char *inner_wrapper = "f.omp_outlined_debug__.omp_outlined.3";
    assert_true(symbol_is_region_body(inner));
    assert_false(symbol_is_region_body(inner_wrapper));
    assert_true(symbol_may_wrap_region_body(inner_wrapper, inner));
    assert_false(symbol_may_wrap_region_body(inner_wrapper, outer));
    assert_false(symbol_may_wrap_region_body("f.omp_outlined", inner));
    assert_true(symbol_may_wrap_region_body(".omp_outlined..6", ".omp_outlined._debug__.5"));
}

static void functions_get_their_categories(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"app", "stream_triad", "Binary"},
        {"app", "mpi_setup_", "Binary"},
        {"app", "__log_MOD_write", "Binary"},
        {"app", "main._omp_fn.0", "Binary"},
        {"app", "memcpy@plt", "Binary"},
        {"app.solver", NULL, "Binary"},
        {"app", "__memmove_avx_unaligned_erms", "String"},
        {"app", "pthread_worker", "Binary"},
        {"app", "pthread_cond_wait", "Pthread"},
        {"app", "PMPI_Send", "MPI"},
        {"app", "gomp_barrier_wait", "OMP"},
        {"libc.so.6", "__libc_read", "IO"},
        {"libc.so.6", "_int_malloc", "Memory"},
        {"libc.so.6", "pthread_mutex_lock", "Pthread"},
        {"libc.so.6", "__strlen_evex", "String"},
        {"libc.so.6", "sched_yield", "System"},
        {"libc.so.6", NULL, "System"},
        {"[vdso]", "clock_gettime", "System"},
        {"libgomp.so.1.0.0", NULL, "OMP"},
        {"libmpich.so.12", NULL, "MPI"},
        {"mca_btl_vader.so", NULL, "MPI"},
        {"libucp.so.0", NULL, "MPI"},
        {"libopenblasp-r0.3.21.so", NULL, "Math"},
        {"libmpfr.so.6", NULL, "Others"},
        {"liblammps.so.0", "compute", "Others"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(category_name(function_category(cases[i][0], cases[i][1])),
                            cases[i][2]);
}

static void all_entries_to_an_mpi_call_have_one_name(void **state G_GNUC_UNUSED)
{
    static const char *const entries[] = {
        "MPI_Comm_rank",   "PMPI_Comm_rank",         "mpi_comm_rank_",   "pmpi_comm_rank__",
        "mpi_comm_rank",   "MPI_COMM_RANK",          "ompi_comm_rank_f", "mpi_comm_rank_f08_",
        "MPI_Comm_rank_f", "pmpir_comm_rank_f08ts_",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        g_autofree char *call = function_mpi_call("libmpi_mpifh.so.40", entries[i]);
        assert_string_equal(call, "MPI_Comm_rank");
    }
    g_autofree char *jumped_to = function_mpi_call("libmpi.so.40", "ompi_mpi_finalize");
    assert_string_equal(jumped_to, "MPI_Finalize");
    assert_null(function_mpi_call("libmpi.so.40", "ompi_request_default_wait"));
    assert_null(function_mpi_call("libmpich.so.12", "MPIR_Wait"));
    assert_null(function_mpi_call("app", "MPI_Send@plt"));
}

static void range_map_agrees_with_painting(void **state G_GNUC_UNUSED)
{
    enum {
        WIDTH = 64
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 300; round++) {
        struct range_map *map = range_map_create();
        char values[30];
        void *painted[WIDTH] = {0};
        for (size_t i = 0; i < sizeof values; i++) {
            /* End the range where the innermost range changes, so that all ranges nest. */
            int low = g_rand_int_range(random, 0, WIDTH);
            int limit = g_rand_int_range(random, low, WIDTH) + 1;
            const void *outer = painted[low];
            int high = low;
            for (; high < limit && painted[high] == outer; high++)
                painted[high] = &values[i];
            range_map_add(map, low, high, &values[i]);
        }
        for (int address = 0; address < WIDTH; address++)
            assert_ptr_equal(range_map_find(map, address), painted[address]);
        range_map_destroy(map);
    }
}

static void keys_sort_stably(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    struct keyed_value items[5000];
    for (uint32_t i = 0; i < G_N_ELEMENTS(items); i++)
        items[i] = (struct keyed_value){g_rand_int(random) & 0x83018107U, i};
    sorted_keys_sort(items, G_N_ELEMENTS(items));
    for (size_t i = 1; i < G_N_ELEMENTS(items); i++) {
        if (items[i - 1].key == items[i].key) {
            assert_true(items[i - 1].value < items[i].value);
        } else {
            assert_true(items[i - 1].key < items[i].key);
            assert_int_equal(sorted_keys_below(items, G_N_ELEMENTS(items), items[i].key), i);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_become_source_names),
        cmocka_unit_test(regions_name_their_function),
        cmocka_unit_test(functions_get_their_categories),
        cmocka_unit_test(all_entries_to_an_mpi_call_have_one_name),
        cmocka_unit_test(range_map_agrees_with_painting),
        cmocka_unit_test(keys_sort_stably),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
