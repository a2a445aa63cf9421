/* Advice on time that goes to the operating system, or to sleep. */
#include "analyzer/advice/phase_phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/resources/figures.h"

#include <math.h>

#define LEAST_IO_PCT 20.0
#define LEAST_BOUND_PCT 30.0
#define LEAST_ASLEEP_PCT 50.0
#define LEAST_GAPS_PCT 20.0
#define LEAST_JUDGED_S 0.5
#define MOST_BRIEF_PROCESS_S 0.005
#define MOST_BRIEF_THREAD_S 0.001
#define FEWEST_BRIEF_LIVES 200
#define LEAST_BRIEF_LIVES_PCT 30.0
#define LEAST_WAITING_CALL_S 0.025
#define MOST_WAITING_CALL_BYTES 65536

static const char *const remedies[EXPENSE_COUNT] = {
    [EXPENSE_CONVERTING] = "Write results less often, and in a binary format without compression.",
    [EXPENSE_OPENING] = "Open each file once and keep it open, or keep what it holds in memory.",
    [EXPENSE_SYNCING] =
        "Call fsync less often: write fewer checkpoints, or commit more database rows at once.",
    [EXPENSE_TRANSFERRING] =
        "Read and write less, or in larger pieces, or use a faster file system.",
    [EXPENSE_NEW_MEMORY] =
        "Allocate large arrays once and reuse them: the kernel clears each new page.",
    [EXPENSE_SYSTEM_CALLS] = "Make fewer and larger system calls.",
};

static bool is_long_enough(const struct summary *summary)
{
    return seconds(summary->activity.elapsed_ns) >= LEAST_JUDGED_S * summary->cpus_needed;
}

/* A job with little I/O has no list of files, but its calls may be too slow for what they move. */
static bool waits_for_other_end(const struct summary *summary)
{
    const struct resource_figures *figures = resource_figures_of(summary);
    double io_s = seconds(summary->activity.time_ns[ACTIVITY_IO]);
    const struct file_row *top = figures->files->rows->len ? table_row(figures->files, 0) : NULL;
    if (top && top->time_s > io_s / 2)
        return !top->is_file && !top->is_written;
    double calls = figures->read_calls + figures->write_calls;
    return io_s > calls * LEAST_WAITING_CALL_S &&
           figures->read_bytes + figures->written_bytes < calls * MOST_WAITING_CALL_BYTES;
}

static const char *remedy_for(const struct summary *summary, enum expense expense)
{
    return expense == EXPENSE_TRANSFERRING && waits_for_other_end(summary)
               ? "The calls mostly wait for another program, a server or a device. Speed that up, "
                 "or do other work meanwhile."
               : remedies[expense];
}

/* Adds the phases that spend time in the activity to the evidence, and the remedy for each thing
 * that they spend it on. Returns false if there is no such remedy. */
static bool blame_phases(const struct summary *summary, enum activity_kind kind,
                         struct advice_draft *draft)
{
    bool is_named[EXPENSE_COUNT] = {false};
    describe_phases_in(draft->evidence, summary, kind, is_named);
    for (enum expense expense = 0; expense < EXPENSE_COUNT; expense++) {
        if (is_named[expense])
            g_string_append_printf(draft->remedy, "%s ", remedy_for(summary, expense));
    }
    return draft->remedy->len > 0;
}

/* The other threads of a rank wait for its main thread, and the other ranks for the slowest. So an
 * activity of that rank's main thread may cost the run more than its share of all threads' time. */
static double slowest_rank_pct(const struct summary *summary, enum activity_kind kind)
{
    if (!efficiency_has_factor(&summary->efficiency, FACTOR_RANK_BALANCE))
        return 0;
    const struct activity *main_thread =
        ROW(summary->activities, activity, summary->efficiency.slowest.scope.first);
    return percent(main_thread->time_ns[kind], main_thread->elapsed_ns);
}

static double leading_pct(const struct summary *summary, enum activity_kind kind)
{
    return MAX(summary->activity_pct[kind], phases_activity_pct(summary, kind));
}

/* If a phase that is mostly I/O runs less often, all the rest of it is saved too. The rest of one
 * that is mostly in the kernel may be slow because the kernel has emptied the caches. */
static double whole_phases_pct(const struct summary *summary, enum activity_kind kind)
{
    const GArray *phases = phases_of(summary);
    double pct = 0;
    for (guint i = 0; phases && i < phases->len; i++) {
        const struct phase *phase = ROW(phases, phase, i);
        double part_pct = phase->activity_pct[kind];
        pct += part_pct >= phase->inclusive_pct / 2 && !phase->is_own_time ? phase->inclusive_pct
                                                                           : part_pct;
    }
    return pct;
}

static bool advise_io_bound(const struct summary *summary, struct advice_draft *draft)
{
    double mean_pct = leading_pct(summary, ACTIVITY_IO);
    double slowest_pct = slowest_rank_pct(summary, ACTIVITY_IO);
    draft_set_loss(draft, fmax(mean_pct, slowest_pct));
    if (draft->gain_pct < LEAST_IO_PCT || !is_long_enough(summary))
        return false;
    draft->gain_pct = fmax(draft->gain_pct, whole_phases_pct(summary, ACTIVITY_IO));
    /* Time of unknown cause may be I/O too. */
    draft->gain_pct += summary->most_pct[ACTIVITY_IO] - summary->activity_pct[ACTIVITY_IO];
    g_string_printf(draft->evidence, "Input and output take %.0f%% of the time", mean_pct);
    if (slowest_pct >= mean_pct + LEAST_GAIN_PCT)
        g_string_append_printf(draft->evidence, ", but %.0f%% in %s, the slowest", slowest_pct,
                               phrase_rank(summary, &summary->efficiency.slowest).text);
    g_string_append_c(draft->evidence, '.');
    if (!blame_phases(summary, ACTIVITY_IO, draft))
        g_string_assign(draft->remedy,
                        "Read and write less, in larger pieces and in a binary format. ");
    g_string_append(draft->remedy, "`report --by=file` shows the files.");
    return true;
}

static bool advise_system_bound(const struct summary *summary, struct advice_draft *draft)
{
    const struct breakdown *times = &summary->overview.breakdown;
    draft_set_loss(draft, summary->activity_pct[ACTIVITY_SYSTEM]);
    draft->gain_pct =
        fmax(leading_pct(summary, ACTIVITY_SYSTEM), slowest_rank_pct(summary, ACTIVITY_SYSTEM));
    draft->gain_pct = fmax(draft->gain_pct, whole_phases_pct(summary, ACTIVITY_SYSTEM));
    /* Time in the kernel without a known caller may be MPI, OpenMP or a pool of threads polling
     * there. If so, they also get samples of their own, and this advice would be wrong. */
    const struct category_time *parts = times->categories;
    bool could_be_polling = summary->activity.doubtful_ns > 0 &&
                            parts[CATEGORY_MPI].time_ns + parts[CATEGORY_OMP].time_ns +
                                    parts[CATEGORY_PTHREAD].time_ns >=
                                times->unattributed_ns / 10;
    double unknown_pct = summary->overview.unattributed_pct;
    double kernel_pct = summary->kernel_pct[ACTIVITY_SYSTEM] -
                        percent(parts[CATEGORY_PTHREAD].system_ns, times->cpu_ns);
    if (kernel_pct - (could_be_polling ? unknown_pct : 0) < LEAST_BOUND_PCT ||
        !is_long_enough(summary))
        return false;
    g_string_printf(draft->evidence,
                    "Threads spend %.0f%% of their time in the kernel, outside MPI and I/O.",
                    summary->kernel_pct[ACTIVITY_SYSTEM]);
    if (!blame_phases(summary, ACTIVITY_SYSTEM, draft))
        g_string_assign(draft->remedy, "Make fewer and larger system calls, and reuse memory. ");
    g_string_append(draft->remedy,
                    unknown_pct < kernel_pct / 2
                        ? "The Kernel column of `report -df` shows where."
                        : "Where the administrator sets privileged=yes, the reports name the "
                          "callers.");
    return true;
}

static bool advise_mostly_asleep(const struct summary *summary, struct advice_draft *draft)
{
    const struct efficiency *efficiency = &summary->efficiency;
    double asleep_pct = summary->activity_pct[ACTIVITY_BLOCKED];
    /* Leave out sleep that may be in MPI or OpenMP, or that waits for a slower thread: other rules
     * cover those. */
    double explained_pct = percent(summary->activity.doubtful_ns, summary->activity.elapsed_ns);
    if (efficiency->is_known)
        explained_pct += loads_loss_pct(efficiency->loads, FACTOR_THREAD_BALANCE);
    if (asleep_pct - explained_pct < LEAST_ASLEEP_PCT || !is_long_enough(summary) ||
        summary->selection->filter.has_window)
        return false;
    draft_set_loss(draft, asleep_pct);
    g_string_printf(
        draft->evidence,
        "Threads are asleep for %.0f%% of their time outside MPI, OpenMP and I/O: on locks, "
        "timers, devices or other processes.",
        asleep_pct);
    blame_phases(summary, ACTIVITY_BLOCKED, draft);
    g_string_assign(draft->remedy, "Shorten what they wait for, or do other work meanwhile. The "
                                   "Asleep column of `report --call-tree` shows the calls.");
    return true;
}

static bool advise_gaps(const struct summary *summary, struct advice_draft *draft)
{
    const struct experiment *experiment = summary->selection->experiment;
    const struct gaps *gaps = &summary->gaps;
    double least_pct = percent(gaps->least_ns, gaps->span_ns);
    /* What a filter leaves out may have run in the gaps. */
    if (least_pct < LEAST_GAPS_PCT || seconds(gaps->least_ns) < LEAST_JUDGED_S ||
        summary->selection->threads->len != experiment->threads->len)
        return false;
    /* The same pause may also come before the first piece of work and after the last. */
    double run_ns = fmax((double)experiment->run.wall_ns, gaps->span_ns);
    draft->gain_pct = percent(gaps->most_ns + run_ns - gaps->span_ns, run_ns);
    draft->worth_pct = least_pct;
    draft->includes_gaps = true;
    g_string_printf(draft->evidence,
                    "Between its pieces of work, the whole job sleeps for %s of %s. The phases and "
                    "the threads' times leave that out.",
                    phrase_seconds(seconds(gaps->least_ns)).text,
                    phrase_seconds(seconds(gaps->span_ns)).text);
    if (gaps->sleeper) {
        text_id name = ROW(experiment->threads, thread, gaps->sleeper->thread)->name;
        g_string_append_printf(draft->evidence, " Most of it seems to pass in `%s`.",
                               phrase_function(experiment_text(experiment, name)).text);
    }
    g_string_assign(draft->remedy,
                    "Look in the script or driver for a pause, for polling at long intervals, or "
                    "for a command that waits for a disk or a server. Shorten that, or run the "
                    "next piece meanwhile. `report --times -dt` shows who sleeps.");
    return true;
}

/* Processes this brief give hardly any samples, so their number and CPU time are the evidence. */
static bool advise_many_processes(const struct summary *summary, struct advice_draft *draft)
{
    const struct selection *selection = summary->selection;
    double count = 0, cpu_s = 0;
    for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_PROCESS, &scope);) {
        const struct process *process =
            thread_process(selection->experiment, scope_thread(selection, &scope, 0)->thread);
        double processes = 1 + process->joined_processes;
        if (!process->is_rank && seconds(scope.cpu_ns) < processes * MOST_BRIEF_PROCESS_S) {
            count += processes;
            cpu_s += seconds(scope.cpu_ns);
        }
    }
    double pct = percent(cpu_s, summary->overview.wall_time_s * MAX(summary->overview.ranks, 1));
    if (count < FEWEST_BRIEF_LIVES || pct < LEAST_BRIEF_LIVES_PCT || selection->filter.has_window)
        return false;
    draft->gain_pct = NAN;
    draft->worth_pct = pct;
    draft->includes_gaps = true;
    draft->replaces = summary->gaps.least_ns > cpu_s * NS_PER_SECOND
                          ? "too-short system-bound"
                          : "too-short mostly-asleep system-bound";
    g_string_printf(draft->evidence,
                    "The job starts %.0f processes that each use only %.1f ms of CPU time, and "
                    "together %s. In so brief a life, starting the process is much of the cost.",
                    count, MS_PER_SECOND * cpu_s / count, phrase_seconds(cpu_s).text);
    g_string_assign(draft->remedy, "Give one process many items at once, or do that work within "
                                   "the program that starts them.");
    return true;
}

/* Neither a longer run nor a higher rate would give these threads more samples. */
static bool advise_many_threads(const struct summary *summary, struct advice_draft *draft)
{
    const struct selection *selection = summary->selection;
    double count = 0, cpu_s = 0;
    for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_PROCESS, &scope);) {
        for (uint32_t i = 1; i < scope.count; i++) {
            const struct selected_thread *thread = scope_thread(selection, &scope, i);
            if (seconds(thread->cpu_ns) < thread->size * MOST_BRIEF_THREAD_S) {
                count += thread->size;
                cpu_s += seconds(thread->cpu_ns);
            }
        }
    }
    double pct = percent(cpu_s, summary->overview.cpu_time_s);
    if (count < FEWEST_BRIEF_LIVES || pct < LEAST_BRIEF_LIVES_PCT || selection->filter.has_window)
        return false;
    draft->gain_pct = NAN;
    draft->worth_pct = EXPECTED_SHARE_OF_BOUND * pct;
    draft->replaces = "too-short";
    g_string_printf(draft->evidence,
                    "The job starts %.0f threads that each use only %.2f ms of CPU time, and "
                    "together %s. Each must be created and ended, and so brief a life gives hardly "
                    "any samples.",
                    count, MS_PER_SECOND * cpu_s / count, phrase_seconds(cpu_s).text);
    g_string_assign(draft->remedy, "Keep a pool of threads, or give each thread more work. A "
                                   "profile then also shows what they do.");
    return true;
}

const struct advice_rule system_rules[] = {
    {"io-bound", advise_io_bound, false},
    {"system-bound", advise_system_bound, false},
    {"mostly-asleep", advise_mostly_asleep, false},
    {"mostly-asleep", advise_gaps, false},
    {"many-processes", advise_many_processes, false},
    {"many-threads", advise_many_threads, false},
    {0},
};
