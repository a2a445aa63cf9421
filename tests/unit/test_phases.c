/* The phases of programs whose call chains are written out, and the advice that names them. */
#include "analyzer/advice/advice.h"
#include "analyzer/advice/code_advice.h"
#include "analyzer/advice/phase_phrases.h"
#include "analyzer/views/summary/facts.h"
#include "common/params.h"
#include "common/python_names.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define assert_says(text, part) assert_non_null(strstr(text, part))
#define START "_start __libc_start_main "

enum {
    RATE_HZ = 200,
    SAMPLE_NS = 5000000,
};

static struct experiment *job;
static struct selection *selection;
static struct summary *summary;

static int set_up(void **state)
{
    (void)state;
    job = experiment_create();
    job->run = (struct run){.rate_hz = RATE_HZ, .is_complete = true};
    struct module module = {.name = experiment_intern(job, "app"),
                            .path = experiment_intern(job, "/home/me/app"),
                            .build_id = experiment_intern(job, "abcd")};
    struct module c_library = {.name = experiment_intern(job, "libc.so.6")};
    g_array_append_val(job->modules, module);
    g_array_append_val(job->modules, c_library);
    g_array_set_size(job->nodes, 1);
    *ROW(job->nodes, node, 0) = (struct node){0};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    g_clear_pointer(&summary, summary_destroy);
    g_clear_pointer(&selection, selection_destroy);
    experiment_destroy(job);
    return 0;
}

static void install(void)
{
    ROW(job->modules, module, 0)->path = experiment_intern(job, "/usr/bin/app");
}

/* The name tells the category, and "?" begins that of unnamed code. */
static uint32_t function_named(const char *name)
{
    text_id text = experiment_intern(job, name);
    for (uint32_t i = 0; i < job->functions->len; i++)
        if (ROW(job->functions, function, i)->name == text)
            return i;
    const char *const io[] = {"fprintf", "open", "fsync", "writev", NULL};
    struct function function = {
        .kind = name[0] == '?' ? FUNCTION_UNNAMED : FUNCTION_NAMED,
        .category = strcasestr(name, "MPI_")          ? CATEGORY_MPI
                    : g_str_has_prefix(name, "GOMP_") ? CATEGORY_OMP
                    : name[0] == '['                  ? CATEGORY_PYTHON
                    : g_str_has_prefix(name, "py_")   ? CATEGORY_PYTHON
                    : g_str_has_prefix(name, "_")     ? CATEGORY_SYSTEM
                    : g_strv_contains(io, name)       ? CATEGORY_IO
                    : g_str_equal(name, "exp")        ? CATEGORY_MATH
                    : g_str_equal(name, "memcpy")     ? CATEGORY_STRING
                                                      : CATEGORY_BINARY,
        .file = NO_ROW,
        .name = text,
        .mpi_call = g_str_has_prefix(name, "MPI_") ? text : 0,
    };
    if (strstr(name, "_installed")) {
        struct source_file file = {.path = experiment_intern(job, "/opt/lib/python3.12/x.py")};
        function.file = g_array_append_val(job->source_files, file)->len - 1;
    }
    if (g_str_equal(name, "writev"))
        function.module = 1;
    struct location location = {
        .function = job->functions->len, .loop = NO_ROW, .inlined = NO_ROW, .file = NO_ROW};
    g_array_append_val(job->locations, location);
    return g_array_append_val(job->functions, function)->len - 1;
}

static uint32_t context_of(const char *chain)
{
    g_auto(GStrv) names = g_strsplit(chain, " ", -1);
    uint32_t parent = NO_ROW;
    for (char **name = names; *name; name++) {
        const char *full_name = g_str_equal(*name, "unread") ? PYTHON_UNREAD_NAME
                                : g_str_equal(*name, "gil")  ? PYTHON_LOCK_NAME
                                                             : *name;
        struct context context = {parent, function_named(full_name)};
        for (parent = 0; parent < job->contexts->len; parent++)
            if (memcmp(ROW(job->contexts, context, parent), &context, sizeof context) == 0)
                break;
        if (parent == job->contexts->len)
            g_array_append_val(job->contexts, context);
    }
    return parent;
}

static void start_thread(void)
{
    struct thread thread = {.process = job->processes->len - 1,
                            .first_count = job->counts->len,
                            .sample_ns = SAMPLE_NS};
    g_array_append_val(job->threads, thread);
}

static void start_rank(void)
{
    struct process process = {.rank = job->processes->len, .is_rank = true};
    g_array_append_val(job->processes, process);
    start_thread();
}

/* Adds to the last thread. */
static void spend(enum metric metric, double time_s, const char *chain)
{
    if (job->threads->len == 0)
        start_rank();
    struct thread *thread = ROW(job->threads, thread, job->threads->len - 1);
    uint64_t samples = (uint64_t)llround(time_s * RATE_HZ), time_ns = samples * SAMPLE_NS;
    bool is_asleep = metric == METRIC_BLOCKED_NS;
    struct count count = {is_asleep ? time_ns : samples, context_of(chain), metric};
    g_array_append_val(job->counts, count);
    thread->count_rows++;
    thread->complete_chains = thread->samples += is_asleep ? 0 : samples;
    *(is_asleep ? &thread->blocked_ns : &thread->cpu_ns) += time_ns;
    thread->system_ns += metric == METRIC_SYSTEM_SAMPLES ? time_ns : 0;
    thread->end_ns += time_ns;
    job->run.sampling_end_ns = job->run.wall_ns = MAX(job->run.wall_ns, thread->end_ns);
}

static void run(double time_s, const char *chain)
{
    spend(METRIC_USER_SAMPLES, time_s, chain);
}

static void summarise(void)
{
    struct error error;
    selection = selection_create(job, NULL, &error);
    summary = summary_create(selection, &error);
}

static void assert_phases(const char *expected)
{
    summarise();
    const GArray *phases = phases_of(summary);
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < phases->len; i++)
        g_string_append_printf(text, "%s%.0f %s", i ? "; " : "",
                               ROW(phases, phase, i)->inclusive_pct,
                               phrase_phase(summary, ROW(phases, phase, i)).text);
    assert_string_equal(text->str, expected);
}

static char *first_advice(const char *id)
{
    g_autoptr(GArray) all = advice_for(summary);
    assert_string_equal(all->len ? ROW(all, advice, 0)->id : "", id);
    return advice_text(ROW(all, advice, 0));
}

static void drivers_are_divided_and_kernels_are_not(void **state)
{
    (void)state;
    run(10, START "main read_input");
    run(30, START "main script loop forces pair");
    run(20, START "main script loop forces pair exp");
    run(10, START "main script loop forces pair distance");
    run(22, START "main script loop move");
    run(8, START "main script loop");
    assert_phases("60 forces (50% of it in pair); 22 move; 10 read_input; 8 loop itself");
    g_autofree char *finding = advice_top_finding(summary);
    assert_says(finding, "with 60% of the time, is forces");
}

static void an_installed_program_s_largest_phase_points_to_its_input(void **state)
{
    (void)state;
    install();
    run(40, START "main steps solver smooth");
    run(30, START "main steps solver restrict");
    run(20, START "main steps solver prolong");
    run(10, START "main steps move");
    summarise();
    g_autofree char *text = first_advice("costly-phase");
    assert_says(text, "smooth, takes 40% of the run, and its caller solver takes 90%");
    assert_says(text, "tolerance");
    assert_null(strstr(text, "saves"));
}

static void a_costly_phase_is_told_by_its_hottest_function(void **state)
{
    (void)state;
    install();
    run(70, START "main steps forces plain_kernel");
    run(30, START "main steps move");
    summarise();
    g_autofree char *text = first_advice("costly-phase");
    assert_says(text, "forces, takes 70% of the run. Its hottest function is plain_kernel.");
    assert_null(strstr(text, "vectorised"));

    struct loop loop = {.function = function_named("plain_kernel")};
    g_array_append_val(job->loops, loop);
    struct ranking_row row = {.coverage_pct = 70};
    summary->code.scalar_loops.hottest = &row;
    g_autofree char *scalar = first_advice("costly-phase");
    assert_says(scalar, "plain_kernel, whose arithmetic is scalar");
    assert_says(scalar, "vectorised variant");
}

static void one_rank_s_extra_work_in_many_functions_is_traced_to_its_phase(void **state)
{
    (void)state;
    run(60, START "main solve");
    for (int i = 0; i < 8; i++)
        run(5, phrase_format(START "main save pack_%d", i).text);
    start_rank();
    run(60, START "main solve");
    run(40, START "main MPI_Wait");
    summarise();
    g_autofree char *text = first_advice("rank-imbalance");
    assert_says(text, "in the phase save, which the others hardly run");
    assert_says(text, "less often");
}

static void a_phase_of_one_rank_counts_in_full_unless_the_others_make_up_for_it(void **state)
{
    run(84, START "main solve");
    run(16, START "main save");
    start_rank();
    run(84, START "main solve");
    run(16, START "main MPI_Wait");
    summarise();
    g_autofree char *text = first_advice("rank-imbalance");
    assert_says(text, "in the phase save, which the others hardly run");
    assert_says(text, "at most 16%");

    tear_down(state);
    set_up(state);
    for (int rank = 0; rank < 2; rank++) {
        start_rank();
        run(83, START "main solve");
        run(16 - rank, rank ? START "main mesh" : START "main save");
        run(1 + rank, START "main MPI_Wait");
    }
    summarise();
    g_autoptr(GArray) all = advice_for(summary);
    assert_int_equal(all->len, 0);
}

static void one_rank_s_output_could_be_saved_whole(void **state)
{
    (void)state;
    run(70, START "main solve");
    run(18, START "main save");
    run(12, START "main save fprintf");
    start_rank();
    run(70, START "main solve");
    run(30, START "main MPI_Wait");
    summarise();
    g_autofree char *text = first_advice("rank-imbalance");
    assert_says(text, "at most 30%");
}

static void a_loop_of_one_line_has_no_range(void **state)
{
    (void)state;
    struct ranking_row loop = {.group = 3, .name = "solve", .source = "a.c:13-13"};
    assert_string_equal(phrase_loop(&loop).text, "loop 3 of solve (a.c:13)");
    loop.source = "a.c:13-131";
    assert_string_equal(phrase_loop(&loop).text, "loop 3 of solve (a.c:13-131)");
}

static void output_is_one_phase_and_gets_its_remedy(void **state)
{
    (void)state;
    run(40, START "main save save_mesh fprintf");
    run(30, START "main save save_fields fprintf");
    run(30, START "main solve");
    assert_phases("70 save (100% of it in I/O); 30 solve");
    g_autofree char *text = first_advice("io-bound");
    assert_says(text, "save spends 70% of the run formatting");
    assert_says(text, "binary format");
    assert_null(strstr(text, "fsync"));
}

static void a_stripped_main_s_callee_is_not_taken_for_it(void **state)
{
    (void)state;
    run(70, "?start __libc_start_main ?main save save_all fprintf");
    run(30, "?start __libc_start_main ?main solve");
    assert_phases("70 save (100% of it in I/O); 30 solve");
}

static void a_main_program_that_mostly_writes_is_divided(void **state)
{
    (void)state;
    run(98, START "main program save fprintf");
    run(2, START "main program solve");
    assert_phases("98 save (100% of it in I/O)");
}

static void sleep_counts_and_each_kind_of_io_has_its_remedy(void **state)
{
    (void)state;
    run(20, START "main solve");
    spend(METRIC_SYSTEM_SAMPLES, 30, START "main poll_settings open");
    spend(METRIC_BLOCKED_NS, 50, START "main checkpoint fsync");
    assert_phases("50 checkpoint (100% of it in I/O); 30 poll_settings (100% of it in I/O); "
                  "20 solve");
    g_autofree char *text = first_advice("io-bound");
    assert_says(text, "checkpoint spends 50% of the run waiting for fsync; poll_settings spends "
                      "30% opening");
    assert_says(text, "keep it open");
    assert_null(strstr(text, "binary format"));
}

static void a_serial_phase_counts_by_the_clock(void **state)
{
    (void)state;
    run(60, START "main sweep GOMP_parallel body");
    run(40, START "main edges");
    start_thread();
    run(60, START "main sweep GOMP_parallel body");
    run(40, "GOMP_wait");
    assert_phases("60 sweep (100% of it in body); 40 edges");
}

static void a_function_with_several_callers_is_one_phase(void **state)
{
    (void)state;
    run(10, START "main solve");
    run(50, START "main steps solve solve");
    run(40, START "main steps MPI_Wait");
    assert_phases("60 solve; 40 MPI_Wait");
}

static void python_s_phases_are_its_own_functions(void **state)
{
    (void)state;
    run(40, START "main evaluate py_module evaluate py_energy add");
    run(30, START "main evaluate py_module evaluate py_energy ?1");
    run(30, START "main evaluate py_module evaluate py_parse");
    assert_phases("70 py_energy (57% of it in add); 30 py_parse");
    assert_string_equal(phrase_work(summary, function_named("add")).text, "add under py_energy");
    g_autoptr(GArray) advice = advice_for(summary);
    for (guint i = 0; i < advice->len; i++)
        assert_string_not_equal(ROW(advice, advice, i)->id, "no-symbols");
}

static void the_interpreter_s_start_and_end_are_no_phases(void **state)
{
    (void)state;
    run(10, START "main Py_BytesMain Py_InitializeFromConfig");
    run(50, START "main Py_BytesMain Py_RunMain py_module py_energy");
    run(20, START "main Py_BytesMain Py_RunMain py_module py_sum mpi_wrapper MPI_Allreduce");
    run(10, START "main Py_BytesMain Py_RunMain Py_FinalizeEx ?1");
    run(10, START "main Py_BytesMain Py_RunMain Py_FinalizeEx ompi_mpi_internal");
    assert_phases("50 py_energy; 20 py_sum (100% of it in MPI)");
}

static void unread_frames_neither_divide_a_phase_nor_describe_it(void **state)
{
    (void)state;
    run(60, START "main py_module py_remember py_wrapper py_stack");
    run(10, START "main py_module py_remember py_wrapper unread");
    run(10, START "main py_module py_step");
    run(20, START "main py_module py_step unread");
    assert_phases("70 py_remember (86% of it in py_stack); 30 py_step");
}

static void unread_frames_are_not_among_the_hottest_functions(void **state)
{
    (void)state;
    run(60, START "main py_module py_step unread");
    run(40, START "main py_module py_step");
    summarise();
    g_autoptr(GArray) facts = summary_facts(summary);
    assert_string_equal(ROW(facts, fact, 0)->label, "Hottest");
    assert_string_equal(ROW(facts, fact, 0)->text, "py_step 40% (of the CPU time)");
}

static void beneath_unread_frames_a_function_has_its_only_known_callers(void **state)
{
    (void)state;
    run(40, START "main unread py_save ?1");
    run(20, START "main py_module py_save ?1");
    run(10, START "main unread py_helper");
    run(15, START "main py_module py_step py_helper");
    run(15, START "main py_module py_check py_helper");
    assert_phases(
        "60 py_save; 15 py_step (100% of it in py_helper); 15 py_check (100% of it in py_helper)");
}

static void the_user_s_python_is_named_before_a_package_s(void **state)
{
    (void)state;
    run(100,
        START "main py_installed_thread py_installed_worker py_grow py_installed_stack memcpy");
    assert_phases("100 py_grow (100% of it in memcpy)");
    assert_string_equal(phrase_work(summary, function_named("memcpy")).text,
                        "memcpy under py_grow");
}

static void threads_that_wait_for_the_gil_are_sent_to_processes(void **state)
{
    (void)state;
    start_rank();
    for (int thread = 0; thread < 2; thread++) {
        if (thread > 0)
            start_thread();
        run(10, START "main py_module ?1");
        spend(METRIC_BLOCKED_NS, 10, START "main py_module gil _wait");
    }
    summarise();
    g_autofree char *text = first_advice("gil-bound");
    assert_says(text, "wait 50% of their time");
}

static void messages_through_sockets_are_told_from_other_communication(void **state)
{
    (void)state;
    for (int rank = 0; rank < 2; rank++) {
        start_rank();
        run(40, START "main solve");
        run(5, START "main log writev");
        run(25, START "main MPI_Send");
        run(30, START "main MPI_Send writev");
    }
    summarise();
    g_autofree char *text = first_advice("mpi-bound");
    assert_says(text, "sockets for 30% of the CPU time");
    assert_says(text, "shared memory is faster");
}

static void installed_software_is_not_told_to_change_its_messages_or_regions(void **state)
{
    (void)state;
    for (int rank = 0; rank < 2; rank++) {
        start_rank();
        run(10, START "main solve");
        run(90, START "main MPI_Send");
    }
    summarise();
    g_autofree char *own = first_advice("mpi-bound");
    assert_says(own, "Send fewer");
    assert_string_equal(code_thread_remedy(summary, "Edit it"), "Edit it");
    install();
    g_autofree char *installed = first_advice("mpi-bound");
    assert_null(strstr(installed, "Send fewer"));
    assert_says(installed, "settings");
    assert_says(code_thread_remedy(summary, "Edit it"), "more ranks with fewer threads");
}

static void copying_into_new_memory_explains_the_time_in_the_kernel(void **state)
{
    (void)state;
    run(20, START "main step");
    run(20, START "main grow memcpy");
    spend(METRIC_SYSTEM_SAMPLES, 40, START "main grow memcpy");
    spend(METRIC_SYSTEM_SAMPLES, 20, START "main grow _munmap");
    summarise();
    g_autoptr(GArray) all = advice_for(summary);
    assert_int_equal(all->len, 1);
    assert_string_equal(ROW(all, advice, 0)->id, "copying");
    assert_float_equal(ROW(all, advice, 0)->gain_pct, 80.5, 0.5);
}

static void a_bound_holds_the_whole_output_phase_and_code_beside_it_counts_in_full(void **state)
{
    (void)state;
    run(40, START "main dump fprintf");
    run(20, START "main dump");
    run(40, START "main step memcpy");
    summarise();
    g_autoptr(GArray) all = advice_for(summary);
    assert_string_equal(ROW(all, advice, 0)->id, "io-bound");
    assert_float_equal(ROW(all, advice, 0)->gain_pct, 60.5, 0.5);
    assert_string_equal(ROW(all, advice, 1)->id, "copying");
    assert_float_equal(ROW(all, advice, 1)->gain_pct, 40.5, 0.5);
}

static void a_bound_holds_the_whole_phase_that_faults_pages_in(void **state)
{
    (void)state;
    run(20, START "main temporaries");
    spend(METRIC_SYSTEM_SAMPLES, 60, START "main temporaries");
    run(20, START "main step");
    summarise();
    g_autoptr(GArray) all = advice_for(summary);
    assert_string_equal(ROW(all, advice, 0)->id, "system-bound");
    assert_float_equal(ROW(all, advice, 0)->gain_pct, 80.5, 0.5);
}

static void mpi_outside_a_known_call_stays_with_its_caller(void **state)
{
    (void)state;
    run(70, START "main solve");
    run(20, START "main mpi_wrapper MPI_Wait");
    run(10, START "main ompi_mpi_internal");
    assert_phases("70 solve; 20 MPI_Wait; 10 main itself (100% of it in MPI)");
}

static void stripped_code_is_told_how_to_get_names(void **state)
{
    (void)state;
    install();
    run(80, "?start __libc_start_main ?main ?solve");
    run(20, "?start __libc_start_main ?main ?solve exp");
    assert_phases("80 unnamed code in app; 20 exp");
    g_autofree char *text = first_advice("no-symbols");
    assert_says(text, "debuginfod-find debuginfo abcd");
}

static void copying_is_traced_to_its_phase(void **state)
{
    (void)state;
    run(40, START "main py_module py_remember py_stack ?1 memcpy");
    run(20, START "main py_module py_other");
    run(40, START "main py_module py_step exp");
    summarise();
    g_autofree char *text = first_advice("copying");
    assert_says(text, "40% of the CPU time goes to copying memory, mostly in memcpy under "
                      "py_stack, in the phase py_remember");
}

static void a_library_s_caller_is_named_only_if_it_has_most_of_it(void **state)
{
    (void)state;
    run(6, START "main a exp");
    run(4, START "main b exp");
    run(9, START "main a memcpy");
    run(1, START "main b memcpy");
    summarise();
    assert_string_equal(phrase_work(summary, function_named("exp")).text, "exp");
    assert_string_equal(phrase_work(summary, function_named("memcpy")).text, "memcpy under a");
}

static void some_ranks_of_a_large_job_stand_for_all(void **state)
{
    (void)state;
    for (int rank = 0; rank < 4096; rank++) {
        start_rank();
        run(1, rank % 4 == 0 ? START "main mesh" : START "main pairs");
    }
    summarise();
    assert_int_equal(phases_of(summary)->len, 2);
    assert_float_equal(ROW(phases_of(summary), phase, 0)->inclusive_pct, 75, 2);
}

static void without_call_chains_there_are_no_phases(void **state)
{
    (void)state;
    job->run.backtrace = BACKTRACE_OFF;
    run(10, "solve");
    summarise();
    assert_null(phases_of(summary));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(drivers_are_divided_and_kernels_are_not),
        TEST(an_installed_program_s_largest_phase_points_to_its_input),
        TEST(a_costly_phase_is_told_by_its_hottest_function),
        TEST(one_rank_s_extra_work_in_many_functions_is_traced_to_its_phase),
        TEST(a_phase_of_one_rank_counts_in_full_unless_the_others_make_up_for_it),
        TEST(one_rank_s_output_could_be_saved_whole),
        TEST(a_loop_of_one_line_has_no_range),
        TEST(output_is_one_phase_and_gets_its_remedy),
        TEST(a_stripped_main_s_callee_is_not_taken_for_it),
        TEST(a_main_program_that_mostly_writes_is_divided),
        TEST(sleep_counts_and_each_kind_of_io_has_its_remedy),
        TEST(a_serial_phase_counts_by_the_clock),
        TEST(a_function_with_several_callers_is_one_phase),
        TEST(python_s_phases_are_its_own_functions),
        TEST(the_interpreter_s_start_and_end_are_no_phases),
        TEST(unread_frames_neither_divide_a_phase_nor_describe_it),
        TEST(unread_frames_are_not_among_the_hottest_functions),
        TEST(beneath_unread_frames_a_function_has_its_only_known_callers),
        TEST(the_user_s_python_is_named_before_a_package_s),
        TEST(threads_that_wait_for_the_gil_are_sent_to_processes),
        TEST(messages_through_sockets_are_told_from_other_communication),
        TEST(installed_software_is_not_told_to_change_its_messages_or_regions),
        TEST(copying_into_new_memory_explains_the_time_in_the_kernel),
        TEST(a_bound_holds_the_whole_output_phase_and_code_beside_it_counts_in_full),
        TEST(a_bound_holds_the_whole_phase_that_faults_pages_in),
        TEST(mpi_outside_a_known_call_stays_with_its_caller),
        TEST(stripped_code_is_told_how_to_get_names),
        TEST(copying_is_traced_to_its_phase),
        TEST(a_library_s_caller_is_named_only_if_it_has_most_of_it),
        TEST(some_ranks_of_a_large_job_stand_for_all),
        TEST(without_call_chains_there_are_no_phases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
