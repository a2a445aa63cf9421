/* A node's premerge gives the same experiment as its journals, whatever becomes of it. */
#include "analyzer/merge/merge.h"
#include "analyzer/merge/spool_input.h"
#include "spool/premerge.h"
#include "tests/unit/support/task_files.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    TASKS = 5,
    THREADS = 3,
    CONTEXTS = 200,
    SEED = 5,
};

struct fixture {
    char *folder, *code_path;
    GRand *random;
    struct node_file *file;
    struct error error;
};

static uint32_t below(GRand *random, uint32_t end)
{
    return g_rand_int(random) % end;
}

/* The tasks list the same modules in different orders. Their generated code has the same addresses
 * and different names. */
static void add_modules(struct spool_task *task, uint32_t rank)
{
    static const struct spool_module modules[] = {
        {.kind = MODULE_FILE, .id = {1, 1, {1}}},
        {.kind = MODULE_FILE, .id = {1, 1, {2}}},
        {.kind = MODULE_MARKER},
        {.kind = MODULE_GENERATED},
    };
    for (uint32_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        struct spool_module module = modules[(i + rank) % G_N_ELEMENTS(modules)];
        module.path = spool_task_add_text(task, "/nowhere/library");
        g_array_append_val(task->modules, module);
        struct spool_symbol symbol = {.size = 4, .module = i};
        symbol.name = spool_task_add_text(task, rank % 2 ? "odd" : "even");
        if (module.kind == MODULE_GENERATED)
            g_array_append_val(task->symbols, symbol);
    }
}

static void write_task(struct fixture *fixture, uint32_t rank, enum task_state state)
{
    GRand *random = fixture->random;
    struct spool_task task;
    spool_task_init(&task);
    *spool_task_header(&task) = (struct spool_header){
        .start_unix_ns = rank * NS_PER_MS, .state = state, .rank = rank, .step_tasks = TASKS};
    add_modules(&task, rank);
    g_array_append_vals(task.processes, &(struct spool_process){.parent = SPOOL_NONE}, 1);
    for (uint32_t i = 0; i < CONTEXTS; i++) {
        struct spool_context context = {below(random, 2), i < 4 ? SPOOL_NONE : below(random, i),
                                        below(random, task.modules->len)};
        struct spool_count count = {1 + below(random, 1000), below(random, THREADS), i,
                                    i % 3 ? METRIC_USER_SAMPLES : METRIC_BLOCKED_NS, 0};
        struct spool_tick tick = {below(random, THREADS), i, below(random, 1000)};
        g_array_append_val(task.contexts, context);
        g_array_append_val(task.counts, count);
        g_array_append_val(task.ticks, tick);
    }
    for (uint32_t i = 0; i < THREADS; i++) {
        struct spool_thread thread = {.cpu_ns = NS_PER_S, .system_ns = 1000, .tid = i};
        struct spool_last_place place = {.context = i ? below(random, CONTEXTS) : SPOOL_NONE};
        g_array_append_val(task.threads, thread);
        g_array_append_val(task.last_places, place);
    }
    struct spool_writer *writer = spool_writer_create(fixture->file, rank);
    spool_writer_stage(writer, &task);
    assert_int_equal(spool_writer_commit(writer, &fixture->error), 0);
    spool_writer_destroy(writer);
    spool_task_deinit(&task);
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new0(struct fixture, 1);
    fixture->folder = g_dir_make_tmp("lprof-premerge-XXXXXX", NULL);
    fixture->code_path = g_build_filename(fixture->folder, "n1.code", NULL);
    fixture->random = g_rand_new_with_seed(SEED);
    fixture->file = node_file_join(fixture->folder, "n1", -1);
    for (uint32_t rank = 0; rank < TASKS - 1; rank++)
        write_task(fixture, rank, TASK_FINISHED);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    node_file_destroy(fixture->file);
    int result = remove_folder(fixture->folder);
    g_rand_free(fixture->random);
    g_free(fixture->code_path);
    g_free(fixture->folder);
    g_free(fixture);
    return result;
}

static int premerge(struct fixture *fixture, uint64_t deadline_ns)
{
    return premerge_write(fixture->file, node_file_reserve(fixture->file, 0), fixture->code_path,
                          deadline_ns, &fixture->error);
}

/* The rows of the tables that depend on contexts and threads. */
static GBytes *merge(struct fixture *fixture, unsigned expected_tasks)
{
    static const enum experiment_table tables[] = {EXPERIMENT_CONTEXTS, EXPERIMENT_COUNTS,
                                                   EXPERIMENT_TICKS, EXPERIMENT_THREADS};
    struct experiment *merged =
        merge_spool(fixture->folder, &(struct merge_options){0}, &fixture->error);
    assert_non_null(merged);
    assert_int_equal(merged->threads->len, expected_tasks * THREADS);
    assert_int_equal(merged->warnings->len, 0);
    GByteArray *bytes = g_byte_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        uint64_t count = experiment_merged_rows(merged, tables[i]);
        g_byte_array_append(bytes, experiment_fetch(merged, tables[i], 0, count, &fixture->error),
                            count * g_array_get_element_size(experiment_array(merged, tables[i])));
    }
    for (guint i = 0; i < merged->last_places->len; i++)
        g_byte_array_append(bytes, (uint8_t *)&ROW(merged->last_places, last_place, i)->context,
                            sizeof(uint32_t));
    experiment_destroy(merged);
    return g_byte_array_free_to_bytes(bytes);
}

static void assert_merges_to(struct fixture *fixture, GBytes *expected)
{
    g_autoptr(GBytes) actual = merge(fixture, TASKS - 1);
    assert_true(g_bytes_equal(actual, expected));
}

static void whole_cut_or_damaged_it_gives_the_same_experiment(void **state)
{
    struct fixture *fixture = *state;
    const char *path = node_file_path(fixture->file);
    g_autoptr(GBytes) expected = merge(fixture, TASKS - 1);
    size_t start = node_file_reserve(fixture->file, 0);
    assert_int_equal(premerge(fixture, UINT64_MAX), 0);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    for (uint32_t round = 0; round < 100; round++) {
        size_t place =
            round < 48 ? size - 1 - round / 2 : start + below(fixture->random, size - start);
        bytes[place] ^= 4;
        overwrite_file(path, bytes, round % 2 ? place : size);
        bytes[place] ^= 4;
        assert_merges_to(fixture, expected);
    }

    /* Without the journals, the result can only come from the premerge. */
    overwrite_file(path, memset(bytes, 0, start), size);
    assert_merges_to(fixture, expected);
}

static void a_repeated_task_brings_only_the_chains_through_generated_code(void **state)
{
    struct fixture *fixture = *state;
    g_rand_set_seed(fixture->random, SEED);
    write_task(fixture, TASKS - 1, TASK_FINISHED);
    assert_int_equal(premerge(fixture, UINT64_MAX), 0);
    struct premerged *premerged = premerged_open(node_file_path(fixture->file));
    struct spool_task task;
    spool_task_init(&task);
    for (int i = 0; i < TASKS; i++)
        assert_true(premerged_read(premerged, &task));
    assert_in_range(task.contexts->len, 1, CONTEXTS - 1);
    for (guint i = 0; i < task.contexts->len; i++) {
        const struct spool_context *context = ROW(task.contexts, spool_context, i);
        assert_true(ROW(task.modules, spool_module, context->module)->kind == MODULE_GENERATED ||
                    (context->parent != SPOOL_NONE && context->parent >= task.first_context));
    }
    assert_false(premerged_read(premerged, &task));
    spool_task_deinit(&task);
    premerged_close(premerged);
}

static void a_task_that_starts_after_it_is_not_lost(void **state)
{
    struct fixture *fixture = *state;
    assert_int_equal(premerge(fixture, 0), -1);
    assert_int_equal(premerge(fixture, UINT64_MAX), 0);
    write_task(fixture, TASKS - 1, TASK_RUNNING);
    g_bytes_unref(merge(fixture, TASKS));
    assert_int_equal(premerge(fixture, UINT64_MAX), -1);
    g_bytes_unref(merge(fixture, TASKS));
}

/* With this many files, other threads unpack the premerges. */
static void many_nodes_give_the_same_experiment(void **state)
{
    struct fixture *fixture = *state;
    struct node_file *files[TASKS];
    unlink(node_file_path(fixture->file));
    node_file_destroy(fixture->file);
    for (uint32_t rank = 0; rank < TASKS; rank++) {
        g_autofree char *host = g_strdup_printf("n%u", rank);
        fixture->file = files[rank] = node_file_join(fixture->folder, host, -1);
        write_task(fixture, rank, TASK_FINISHED);
    }
    g_autoptr(GBytes) expected = merge(fixture, TASKS);
    for (uint32_t rank = 0; rank < TASKS; rank++) {
        fixture->file = files[rank];
        size_t start = node_file_reserve(fixture->file, 0);
        assert_int_equal(premerge(fixture, UINT64_MAX), 0);
        g_autofree char *bytes = NULL;
        gsize size = 0;
        assert_true(g_file_get_contents(node_file_path(fixture->file), &bytes, &size, NULL));
        overwrite_file(node_file_path(fixture->file), memset(bytes, 0, start), size);
        g_autoptr(GBytes) actual = merge(fixture, TASKS);
        assert_true(g_bytes_equal(actual, expected));
        if (rank + 1 < TASKS)
            node_file_destroy(fixture->file);
    }
}

/* Writes the same tasks anew, into that many files. */
static GBytes *merge_from_files(struct fixture *fixture, uint32_t files, uint32_t tasks)
{
    node_file_destroy(fixture->file);
    assert_int_equal(remove_folder(fixture->folder), 0);
    assert_int_equal(mkdir(fixture->folder, 0700), 0);
    g_rand_set_seed(fixture->random, SEED);
    for (uint32_t rank = 0; rank < tasks; rank++) {
        g_autofree char *host = g_strdup_printf("n%u", rank / (tasks / files));
        if (rank > 0 && rank % (tasks / files) == 0)
            node_file_destroy(fixture->file);
        if (rank % (tasks / files) == 0)
            fixture->file = node_file_join(fixture->folder, host, -1);
        write_task(fixture, rank, TASK_FINISHED);
    }
    return merge(fixture, tasks);
}

/* With four files, other threads join the journals' contexts. With one, nothing does. */
static void the_merge_makes_up_for_the_nodes(void **state)
{
    g_autoptr(GBytes) expected = merge_from_files(*state, 1, 12);
    g_autoptr(GBytes) actual = merge_from_files(*state, 4, 12);
    assert_true(g_bytes_equal(actual, expected));
}

static void append_function(struct fixture *fixture, uint64_t address)
{
    bool is_first;
    struct code_writer *writer = code_writer_open(fixture->code_path, &is_first, &fixture->error);
    code_writer_add(writer, &(struct code_key){.address = address}, "code", 4);
    assert_int_equal(code_writer_commit(writer, &fixture->error), 1);
    code_writer_close(writer);
}

static void add_address(const struct code_key *key, const void *bytes G_GNUC_UNUSED,
                        size_t size G_GNUC_UNUSED, void *sum)
{
    *(uint64_t *)sum += key->address;
}

static void an_index_and_the_rest_of_its_file_give_all_functions(void **state)
{
    struct fixture *fixture = *state;
    append_function(fixture, 1);
    append_function(fixture, 10);
    struct code_index index;
    code_index_init(&index);
    code_index_fill(&index, fixture->code_path);
    append_function(fixture, 100);

    struct code_store *store = code_store_create();
    uint64_t indexed = 0, all = 0;
    assert_false(code_store_read_indexed(store, node_file_path(fixture->file), &index));
    assert_true(code_store_read_indexed(store, fixture->code_path, &index));
    assert_true(code_store_read_indexed(store, "/nowhere/n2.code", &index));
    code_store_each(store, add_address, &indexed);
    assert_int_equal(
        code_store_read(store, fixture->code_path, index.covered_size, &fixture->error), 0);
    code_store_each(store, add_address, &all);
    assert_int_equal(indexed, 11);
    assert_int_equal(all, 111);
    code_store_destroy(store);
    code_index_deinit(&index);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static int ignore_task(void *data G_GNUC_UNUSED, const struct spool_task *task G_GNUC_UNUSED,
                       const char *path G_GNUC_UNUSED, struct error *error G_GNUC_UNUSED)
{
    return 0;
}

static void note_address(const struct code_key *key, const void *bytes G_GNUC_UNUSED,
                         size_t size G_GNUC_UNUSED, void *addresses)
{
    *(uint64_t *)addresses |= 1ULL << key->address;
}

/* Other threads index the files, as far as their first damage. */
static void the_code_of_many_nodes_is_read_in_full(void **state)
{
    enum {
        NODES = 6
    };
    struct fixture *fixture = *state;
    for (uint64_t node = 0; node < NODES; node++) {
        g_free(fixture->code_path);
        fixture->code_path = g_strdup_printf("%s/n%" PRIu64 ".code", fixture->folder, node);
        append_function(fixture, 0);
        append_function(fixture, 1 + 2 * node);
        FILE *file = fopen(fixture->code_path, "a");
        fputs(node % 2 ? "damage" : "", file);
        fclose(file);
        append_function(fixture, 2 + 2 * node);
    }
    struct progress progress = progress_start(false);
    struct spool_input input = {
        .add_task = ignore_task, .code = code_store_create(), .progress = &progress};
    assert_int_equal(spool_input_read(&input, fixture->folder, &fixture->error), 0);
    uint64_t addresses = 0;
    code_store_each(input.code, note_address, &addresses);
    assert_int_equal(addresses, (2U << 2 * NODES) - 1);
    code_store_destroy(input.code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(whole_cut_or_damaged_it_gives_the_same_experiment),
        TEST(a_repeated_task_brings_only_the_chains_through_generated_code),
        TEST(a_task_that_starts_after_it_is_not_lost),
        TEST(many_nodes_give_the_same_experiment),
        TEST(the_merge_makes_up_for_the_nodes),
        TEST(the_code_of_many_nodes_is_read_in_full),
        TEST(an_index_and_the_rest_of_its_file_give_all_functions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
