/* Tables that several threads compute are those that one thread does, in the same order. */
#include "analyzer/query/selection/selection.h"
#include "analyzer/views/output/records.h"
#include "analyzer/views/report/scope_tables.h"
#include "tests/unit/support/random_experiment.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    SEEDS = 20,
    CONTEXTS = 60,
    SCOPES = 50,
    PART_ROWS = 500, /* some ten times a thread's rows */
};

enum view_kind {
    VIEW_FUNCTIONS,
    VIEW_LOOP_TREE,
    VIEW_CALLS,
    VIEW_CAUSES,
    VIEW_MPI_SITES,
    VIEW_CALL_TREE,
    VIEW_REGIONS,
    VIEW_FILES,
    VIEW_KINDS
};

static struct error error;
static int created_views;

static struct view create_view(const void *kind, const struct selection *selection)
{
    g_atomic_int_inc(&created_views);
    switch (*(const enum view_kind *)kind) {
    case VIEW_FUNCTIONS:
        return view_of_ranking(selection, LEVEL_THREAD, GROUP_BY_FUNCTION);
    case VIEW_LOOP_TREE:
        return view_of_loop_tree(selection, LEVEL_THREAD, 0);
    case VIEW_CALLS:
        return view_of_calls(selection, LEVEL_THREAD, 0, true);
    case VIEW_CAUSES:
        return cause_view(selection, LEVEL_THREAD);
    case VIEW_CALL_TREE:
        return view_of_call_tree(selection, LEVEL_THREAD, 0);
    case VIEW_REGIONS:
        return region_view(selection, LEVEL_THREAD);
    case VIEW_FILES:
        return file_view(selection, LEVEL_THREAD);
    default:
        return mpi_site_view(selection, LEVEL_THREAD);
    }
}

struct taker {
    struct records *records;
    unsigned taken, wanted;
};

static bool take(void *data, const struct table *table, const struct scope *scope G_GNUC_UNUSED)
{
    struct taker *taker = data;
    records_add(taker->records, table);
    return ++taker->taken < taker->wanted;
}

/* The experiment has few threads, so they recur. */
static GArray *many_scopes(const struct selection *selection)
{
    GArray *scopes = g_array_new(false, false, sizeof(struct scope));
    while (scopes->len < SCOPES) {
        for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_THREAD, &scope);)
            g_array_append_val(scopes, scope);
    }
    return scopes;
}

/* The caveat follows the rows. */
static char *csv_of(struct selection *selection, enum view_kind kind, bool has_threads,
                    unsigned wanted)
{
    created_views = 0;
    struct view view = create_view(&kind, selection);
    view.create_again = create_view;
    view.recipe = &kind;
    view.order = table_order_parse(view.table, "function");
    selection->part_rows = has_threads ? PART_ROWS : UINT32_MAX;

    char *csv = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&csv, &size);
    struct taker taker = {records_begin(stream, FORMAT_CSV, view.table), .wanted = wanted};
    g_autoptr(GArray) scopes = many_scopes(selection);
    assert_int_equal(scope_tables_compute(&view, selection, scopes, take, &taker, &error), 0);
    assert_int_equal(taker.taken, MIN(wanted, scopes->len));
    assert_int_equal(created_views > 1, has_threads);
    records_end(taker.records, true);
    const char *caveat = view.caveat ? view.caveat(view.query) : NULL;
    fputs(caveat ? caveat : "", stream);
    fclose(stream);
    view.destroy(view.query);
    return csv;
}

static void copies_give_what_one_view_does(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct experiment *experiment = random_experiment(seed, CONTEXTS);
        /* Sleep without a place gives the call tree a caveat, here for the last thread alone. */
        struct thread *last = ROW(experiment->threads, thread, experiment->threads->len - 1);
        last->blocked_ns += last->cpu_ns + last->blocked_ns;
        struct selection *selection = selection_create(experiment, NULL, &error);
        unsigned wanted = seed % 2 ? UINT_MAX : 2 + seed;
        for (enum view_kind kind = 0; experiment->threads->len > 1 && kind < VIEW_KINDS; kind++) {
            g_autofree char *actual = csv_of(selection, kind, true, wanted);
            g_autofree char *expected = csv_of(selection, kind, false, wanted);
            assert_string_equal(actual, expected);
        }
        selection_destroy(selection);
        experiment_destroy(experiment);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_give_what_one_view_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
