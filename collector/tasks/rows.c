#include "collector/tasks/rows.h"

#include "collector/tasks/entries.h"
#include "common/clock.h"

#include <xxhash.h>

#define YOUTH_NS NS_PER_S

enum {
    /* With this many rows, all new threads or processes may share. With twice as many, they share
     * whatever their names. */
    MANY_ROWS = 2048,
    MAX_UNSETTLED_THREADS = 64,
};

struct vacancy {
    uint64_t since_ns;
    uint32_t row;
};

struct rows {
    GPtrArray *threads;    /* the struct thread_row of each row */
    GHashTable *vacancies; /* by key: a GArray of them, the latest last */
};

struct rows *rows_create(void)
{
    struct rows *rows = g_new(struct rows, 1);
    *rows = (struct rows){g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    return rows;
}

/* Never 0. */
static uint64_t make_key(const char *name, uint64_t first, uint64_t second)
{
    uint64_t numbers[] = {first, second};
    return XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(numbers, sizeof numbers)) | 1;
}

static GArray *vacancies_of(struct rows *rows, uint64_t key)
{
    gpointer pointer = GSIZE_TO_POINTER(key); // NOLINT(performance-no-int-to-ptr)
    GArray *vacancies = g_hash_table_lookup(rows->vacancies, pointer);
    if (!vacancies) {
        vacancies = g_array_new(FALSE, FALSE, sizeof(struct vacancy));
        g_hash_table_insert(rows->vacancies, pointer, vacancies);
    }
    return vacancies;
}

/* Takes the row with that key which was vacated last before `start_ns`, or returns SPOOL_NONE. */
static uint32_t take_vacancy(struct rows *rows, uint64_t key, uint64_t start_ns)
{
    GArray *vacancies = key ? vacancies_of(rows, key) : NULL;
    for (guint i = vacancies ? vacancies->len : 0; i-- > 0;) {
        struct vacancy vacancy = g_array_index(vacancies, struct vacancy, i);
        if (vacancy.since_ns <= start_ns) {
            g_array_remove_index(vacancies, i);
            return vacancy.row;
        }
    }
    return SPOOL_NONE;
}

static void vacate(struct rows *rows, uint64_t key, uint32_t row, uint64_t time_ns)
{
    struct vacancy vacancy = {time_ns, row};
    if (key)
        g_array_append_val(vacancies_of(rows, key), vacancy);
}

static struct spool_process *process_in_spool(const struct task *task, uint32_t row)
{
    return &g_array_index(task->spool->processes, struct spool_process, row);
}

static void publish_process(struct task *task, const struct process *process)
{
    struct spool_process *row = process_in_spool(task, process->row);
    if (row->joined_processes) {
        row->end_ns = process->facts.end_ns;
        return;
    }
    /* A row that others may share gets the name alone, because their arguments would differ. */
    bool is_last_of_many = process->row_key && task->spool->processes->len > MANY_ROWS;
    *row = process->facts;
    row->command =
        task_text(task, process->command && !is_last_of_many ? process->command : process->name);
}

static void assign_process_row(struct task *task, struct process *process, bool has_ended)
{
    GArray *table = task->spool->processes;
    const char *name = table->len < 2 * MANY_ROWS ? process->name : "(various)";
    if (!process->needs_own_row && (has_ended || table->len >= MANY_ROWS))
        process->row_key =
            make_key(name, process->facts.launch,
                     (uint64_t)process->facts.launch_rank << 1 | process->is_excluded);
    process->row = take_vacancy(task->rows, process->row_key, process->facts.start_ns);
    if (process->row != SPOOL_NONE) {
        process_in_spool(task, process->row)->joined_processes++;
        process_in_spool(task, process->row)->command = task_text(task, name);
        return;
    }
    const struct process *parent =
        g_hash_table_lookup(task->processes, GINT_TO_POINTER(process->parent));
    process->facts.parent = parent ? parent->row : SPOOL_NONE;
    process->row = table->len;
    g_array_append_val(table, process->facts);
}

static void assign_thread_row(struct task *task, struct thread *thread, bool has_ended)
{
    const struct process *process = thread->process;
    GPtrArray *all = task->rows->threads;
    const char *name = all->len < 2 * MANY_ROWS ? thread->name : "(various)";
    if (has_ended || all->len >= MANY_ROWS || process->row_key)
        thread->row_key = make_key(name, ~(uint64_t)process->row, thread->tid == process->pid);
    uint32_t index = take_vacancy(task->rows, thread->row_key, thread->start_ns);
    if (index != SPOOL_NONE) {
        thread->row = all->pdata[index];
        thread_row_in_spool(thread->row, task->spool)->joined_threads++;
        thread_row_in_spool(thread->row, task->spool)->name = task_text(task, name);
        return;
    }
    struct spool_thread identity = {
        .start_ns = thread->start_ns, .process = process->row, .tid = (uint32_t)thread->tid};
    thread->row = thread_row_create(&task->profile, &identity);
    thread->row->profile.is_main = thread->tid == process->pid;
    g_ptr_array_add(all, thread->row);
}

/* Notes all but the times in the thread's row, and returns those. */
static struct thread_totals describe(struct task *task, const struct thread *thread)
{
    const struct thread_times *times = &thread->times;
    struct spool_thread *out = thread_row_in_spool(thread->row, task->spool);
    if (!out->joined_threads)
        out->name = task_text(task, thread->name);
    if (thread->affinity)
        out->affinity = thread->affinity;
    if (times->cpu != SPOOL_NONE)
        out->last_cpu = source_facts(task->source)->cpus[times->cpu];
    out->cpus_used = MAX(out->cpus_used, (uint32_t)times->cpus_used);
    thread->row->end_ns = MAX(thread->row->end_ns, thread->end_ns);
    thread->row->has_changed = true;
    if (thread->process->is_excluded)
        return (struct thread_totals){0};
    return accounting_totals(task->accounting, times, thread->end_ns - thread->start_ns);
}

/* The thread has ended, and its process has a row unless it is a prolog's. */
static void close_thread(struct task *task, struct thread *thread)
{
    struct process *process = thread->process;
    struct thread_totals totals = {0};
    if (!process->is_prolog) {
        if (!thread->row)
            assign_thread_row(task, thread, true);
        totals = describe(task, thread);
        thread->row->live = (struct thread_totals){0};
        thread_row_add_totals(thread->row, &totals);
        vacate(task->rows, thread->row_key, thread->row->profile.row, thread->end_ns);
    }
    if (!process->is_excluded)
        process->times.own.row = thread->row;
    entries_end(task, thread, &totals,
                make_key(thread->name, process->row_key ? SPOOL_NONE : process->row, 0));
}

static void settle_process(struct task *task, struct process *process, bool has_ended)
{
    if (process->row != SPOOL_NONE)
        return;
    assign_process_row(task, process, has_ended);
    for (guint i = 0; process->unsettled && i < process->unsettled->len; i++)
        close_thread(task, process->unsettled->pdata[i]);
    g_clear_pointer(&process->unsettled, g_ptr_array_unref);
}

void rows_settle(struct task *task, struct thread *thread)
{
    if (thread->row || thread->process->is_prolog)
        return;
    settle_process(task, thread->process, false);
    assign_thread_row(task, thread, false);
    entries_settle(task, thread);
}

void rows_settle_if_long(struct task *task, struct thread *thread)
{
    if (thread->times.cpu_ns >= (int64_t)(SHORT_LIFE_PERIODS * task_period_ns(task)))
        rows_settle(task, thread);
}

void rows_update(struct task *task, struct thread *thread, uint64_t time_ns)
{
    thread->end_ns = MAX(thread->end_ns, time_ns);
    thread->process->facts.end_ns = MAX(thread->process->facts.end_ns, time_ns);
    if (thread->end_ns - thread->start_ns >= YOUTH_NS)
        rows_settle(task, thread);
    if (thread->row)
        thread->row->live = describe(task, thread);
}

void rows_end_thread(struct task *task, struct thread *thread)
{
    struct process *process = thread->process;
    process->facts.end_ns = MAX(process->facts.end_ns, thread->end_ns);
    if (process->row != SPOOL_NONE || process->is_prolog) {
        close_thread(task, thread);
        return;
    }
    if (!process->unsettled)
        process->unsettled = g_ptr_array_new();
    g_ptr_array_add(process->unsettled, thread);
    if (process->unsettled->len > MAX_UNSETTLED_THREADS)
        settle_process(task, process, false);
}

void rows_end_process(struct task *task, struct process *process)
{
    if (process->is_prolog)
        return;
    settle_process(task, process, true);
    publish_process(task, process);
    vacate(task->rows, process->row_key, process->row, process->facts.end_ns);
}

static void publish_live_process(gpointer pid G_GNUC_UNUSED, gpointer process, gpointer task)
{
    if (((const struct process *)process)->row != SPOOL_NONE)
        publish_process(task, process);
}

uint64_t rows_publish(struct task *task)
{
    uint64_t end_ns = 0;
    g_hash_table_foreach(task->processes, publish_live_process, task);
    for (guint i = 0; i < task->rows->threads->len; i++) {
        struct thread_row *row = task->rows->threads->pdata[i];
        if (row->has_changed)
            thread_row_publish(row, &task->profile, task_period_ns(task));
        const struct spool_thread *thread = thread_row_in_spool(row, task->spool);
        struct spool_process *process = process_in_spool(task, thread->process);
        process->end_ns = MAX(process->end_ns, thread->end_ns);
        end_ns = MAX(end_ns, thread->end_ns);
    }
    return end_ns;
}

int64_t rows_ended_cpu_ns(const struct task *task)
{
    int64_t cpu_ns = 0;
    for (guint i = 0; i < task->rows->threads->len; i++)
        cpu_ns += ((const struct thread_row *)task->rows->threads->pdata[i])->ended.cpu_ns;
    return cpu_ns;
}
