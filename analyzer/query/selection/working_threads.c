#include "analyzer/query/selection/working_threads.h"

#include "analyzer/query/categories.h"

/* A thread is working if it has this share of the CPU time of the scope's busiest thread. A
 * launcher needs more, because in a short run mpirun would reach the first share just by starting
 * up. */
#define WORKING_SHARE 0.01
#define LAUNCHER_WORKING_SHARE 0.25

/* Threads below WORKING_SHARE count if together they have this share of the scope's CPU time. */
#define BRIEF_THREADS_SHARE 0.1

/* A launcher sleeps more than this many times as long as it runs. */
#define LAUNCHER_SLEEP_FACTOR 3

/* A helper runs, or waits in a parallel runtime, for at most this share of its life. */
#define MOST_HELPER_SHARE 0.2

/* A progress thread may have samples outside MPI, up to this share of its time in MPI. */
#define MOST_PROGRESS_CODE_SHARE 0.01

struct runtime_times {
    double mpi_cpu_ns, mpi_sleep_ns, openmp_cpu_ns, openmp_sleep_ns;
    double other_sleep_ns; /* at a known place outside MPI and OpenMP */
    double code_ns;        /* CPU time outside the runtimes and the system */
};

struct share thread_share(const struct selected_thread *thread, enum category category)
{
    for (uint32_t i = 0; i < thread->share_count; i++)
        if (thread->shares[i].category == category)
            return thread->shares[i];
    return (struct share){0};
}

static struct runtime_times sum_shares(const struct share *shares, uint32_t count)
{
    struct runtime_times times = {0};
    for (uint32_t i = 0; i < count; i++) {
        const struct share *share = &shares[i];
        if (share->category == CATEGORY_MPI) {
            times.mpi_cpu_ns += share->time_ns;
            times.mpi_sleep_ns += share->blocked_ns;
        } else if (share->category == CATEGORY_OMP) {
            times.openmp_cpu_ns += share->time_ns;
            times.openmp_sleep_ns += share->blocked_ns;
        } else if (share->category != UNATTRIBUTED) {
            times.other_sleep_ns += share->blocked_ns;
            if (share->category != CATEGORY_SYSTEM && share->category != CATEGORY_PTHREAD)
                times.code_ns += share->time_ns;
        }
    }
    return times;
}

static bool uses_openmp(const struct runtime_times *times)
{
    return times->openmp_cpu_ns + times->openmp_sleep_ns > 0;
}

/* The time in which the thread runs, is ready to, or waits for the program's other ranks and
 * threads. MPI's own threads live in MPI too, so time there counts only for a rank's main thread.
 */
static double engaged_ns(const struct selected_thread *thread, const struct runtime_times *times,
                         bool is_rank_main)
{
    double ready_ns = thread->cpu_ns + (thread->preempted_ns > 0 ? thread->preempted_ns : 0);
    /* Where the place of a sleep is unknown, an OpenMP thread is taken to wait in OpenMP. */
    double outside_mpi_ns = uses_openmp(times)
                                ? thread->elapsed_ns - times->other_sleep_ns - times->mpi_sleep_ns
                                : ready_ns;
    if (is_rank_main)
        return outside_mpi_ns + times->mpi_sleep_ns;
    return outside_mpi_ns - times->mpi_cpu_ns * ready_ns / MAX(thread->cpu_ns, 1);
}

void thread_assign_role(struct selected_thread *selected, const struct experiment *experiment)
{
    const struct thread *thread = ROW(experiment->threads, thread, selected->thread);
    const struct process *process = thread_process(experiment, selected->thread);
    bool is_main = selected->thread == 0 || thread[-1].process != thread->process;
    bool is_rank_main = is_main && process->is_rank;
    struct runtime_times times = sum_shares(selected->shares, selected->share_count);
    selected->is_helper =
        engaged_ns(selected, &times, is_rank_main) <= MOST_HELPER_SHARE * selected->elapsed_ns;

    if (is_rank_main)
        selected->role = ROLE_RANK_MAIN;
    else if (uses_openmp(&times) && !selected->is_helper)
        selected->role = ROLE_OPENMP_WORKER;
    else if (process->rank == NO_RANK &&
             thread->blocked_ns > LAUNCHER_SLEEP_FACTOR * thread->cpu_ns)
        selected->role = ROLE_LAUNCHER;
    else if (process->is_rank && selected->is_helper &&
             times.code_ns < MOST_PROGRESS_CODE_SHARE * (times.mpi_cpu_ns + times.mpi_sleep_ns))
        selected->role = ROLE_MPI_PROGRESS;
    else
        selected->role = ROLE_ORDINARY;
}

void process_settle_roles(struct selected_thread *threads, uint32_t count)
{
    double others_ns = 0;
    for (uint32_t i = 1; i < count; i++)
        others_ns += threads[i].is_helper ? 0 : threads[i].elapsed_ns;
    if (threads->role == ROLE_RANK_MAIN && others_ns <= MOST_HELPER_SHARE * threads->elapsed_ns)
        threads->is_helper = false;
}

static bool may_be_brief(const struct selected_thread *thread)
{
    return thread->role == ROLE_ORDINARY && !thread->is_helper;
}

uint32_t working_threads_count(const struct selected_thread *threads, uint32_t count,
                               struct working_threshold *threshold)
{
    double all_ns = 0, busiest_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        all_ns += threads[i].cpu_ns;
        busiest_ns = MAX(busiest_ns, threads[i].cpu_ns);
    }
    *threshold = (struct working_threshold){.busiest_ns = busiest_ns, .is_only_thread = count == 1};
    uint32_t working = 0, brief = 0;
    double brief_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (thread_is_working(&threads[i], threshold)) {
            working += threads[i].size;
        } else if (may_be_brief(&threads[i])) {
            brief += threads[i].size;
            brief_ns += threads[i].cpu_ns;
        }
    }
    threshold->counts_brief_threads = brief_ns > BRIEF_THREADS_SHARE * all_ns;
    return working + (threshold->counts_brief_threads ? brief : 0);
}

bool thread_is_working(const struct selected_thread *thread,
                       const struct working_threshold *threshold)
{
    switch (thread->role) {
    case ROLE_RANK_MAIN:
    case ROLE_OPENMP_WORKER:
        return true;
    case ROLE_LAUNCHER:
        return thread->cpu_ns >= LAUNCHER_WORKING_SHARE * threshold->busiest_ns;
    case ROLE_MPI_PROGRESS:
        return threshold->is_only_thread;
    default:
        return thread->cpu_ns >= WORKING_SHARE * threshold->busiest_ns ||
               (threshold->counts_brief_threads && may_be_brief(thread));
    }
}

struct working_set working_threads_of(const struct selected_thread *threads, uint32_t count,
                                      const struct working_threshold *threshold)
{
    struct working_set working = {.first_thread = NO_ROW};
    for (uint32_t i = 0; i < count; i++) {
        if (!thread_is_working(&threads[i], threshold))
            continue;
        working.first_thread = MIN(working.first_thread, threads[i].thread);
        working.count += threads[i].size;
        working.cpu_ns += threads[i].cpu_ns;
    }
    return working;
}
