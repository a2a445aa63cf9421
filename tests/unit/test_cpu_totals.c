/* This process stands in for a task's program, and its records are made up. */
#include "collector/node/procfs.h"
#include "collector/profile/thread_row.h"
#include "collector/tasks/cpu_totals.h"
#include "common/clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define WORK_NS (100 * (int64_t)NS_PER_MS)

struct fixture {
    struct params params;
    struct task task;
    struct process process;
    struct thread_row row;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = g_new0(struct fixture, 1);
    fixture->task = (struct task){
        .params = &fixture->params,
        .accounting = accounting_create((struct accounting_listener){0}, 1, NS_PER_MS, false),
        .processes = g_hash_table_new(NULL, NULL),
        .threads = g_hash_table_new(NULL, NULL),
        .knows_stolen_time = true,
        .stolen_ns = procfs_stolen_ns(),
    };
    struct accounted_time unknown = {.offset_ns = OFFSET_UNKNOWN, .row = &fixture->row};
    fixture->process.pid = getpid();
    fixture->process.times =
        (struct process_times){.own = unknown, .children = unknown, .checks_due = 8};
    g_hash_table_insert(fixture->task.processes, GINT_TO_POINTER(getpid()), &fixture->process);
    cpu_totals_check(&fixture->task);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    g_hash_table_destroy(fixture->task.threads);
    g_hash_table_destroy(fixture->task.processes);
    accounting_destroy(fixture->task.accounting);
    g_free(fixture);
    return 0;
}

static gpointer work(gpointer data G_GNUC_UNUSED)
{
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < WORK_NS)
        continue;
    return NULL;
}

static void run_thread_and_child(void)
{
    g_thread_join(g_thread_new(NULL, work, NULL));
    if (fork() == 0) {
        work(NULL);
        _exit(0);
    }
    wait(NULL);
}

static void time_whose_records_come_late_is_counted_once(void **state)
{
    struct fixture *fixture = *state;
    struct process_times *times = &fixture->process.times;
    run_thread_and_child();
    cpu_totals_check(&fixture->task);
    times->own.seen_ns += WORK_NS;
    times->children.seen_ns += WORK_NS;
    assert_int_equal(fixture->row.ended.cpu_ns, 0);
    cpu_totals_check(&fixture->task);
    assert_true(fixture->row.ended.cpu_ns < WORK_NS);
}

static void time_without_records_is_charged(void **state)
{
    struct fixture *fixture = *state;
    run_thread_and_child();
    cpu_totals_check(&fixture->task);
    cpu_totals_check(&fixture->task);
    assert_in_range(fixture->row.ended.cpu_ns, WORK_NS * 3 / 2, WORK_NS * 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(time_whose_records_come_late_is_counted_once, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(time_without_records_is_charged, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
