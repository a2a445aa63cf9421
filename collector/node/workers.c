#include "collector/node/workers.h"

#include "common/clock.h"

#include <glib.h>

/* One thread is enough on a local disk. A network file system needs many requests in flight. */
#define SLOW_JOB_NS (5 * NS_PER_MS)
enum {
    MAX_THREADS = 32
};

struct workers {
    GMutex lock;
    GCond has_work, has_finished;
    GQueue waiting;
    const struct job *awaited; /* by workers_wait, or NULL */
    unsigned threads, busy_threads;
    uint64_t progress_ns; /* when a job last started, or the queue last stopped being empty */
};

struct workers *workers_create(void)
{
    return g_new0(struct workers, 1);
}

/* The lock is held before and after, but not while the job runs. */
static void run_next(struct workers *workers)
{
    struct job *job = g_queue_pop_head(&workers->waiting);
    workers->progress_ns = clock_ns(CLOCK_MONOTONIC);
    workers->busy_threads++;
    g_mutex_unlock(&workers->lock);
    job->run(job);
    g_mutex_lock(&workers->lock);
    workers->busy_threads--;
    if (job == workers->awaited)
        g_cond_signal(&workers->has_finished);
    if (job->destroy)
        job->destroy(job);
    else
        g_atomic_int_set(&job->is_done, TRUE);
}

/* A thread ends when there is no work and another thread is idle too. They would otherwise take the
 * jobs in turn, each with cold caches. */
static gpointer work(gpointer data)
{
    struct workers *workers = data;
    g_mutex_lock(&workers->lock);
    for (;;) {
        if (!g_queue_is_empty(&workers->waiting))
            run_next(workers);
        else if (workers->threads - workers->busy_threads > 1)
            break;
        else
            g_cond_wait(&workers->has_work, &workers->lock);
    }
    workers->threads--;
    g_mutex_unlock(&workers->lock);
    return NULL;
}

/* Fails when the user has reached the limit on processes. */
static bool add_thread(struct workers *workers)
{
    GThread *thread = g_thread_try_new("lprof-files", work, workers, NULL);
    if (!thread)
        return false;
    g_thread_unref(thread);
    workers->threads++;
    return true;
}

void workers_submit_all(struct workers *workers, struct job *const *jobs, unsigned count)
{
    if (count == 0)
        return;
    g_mutex_lock(&workers->lock);
    if (g_queue_is_empty(&workers->waiting))
        workers->progress_ns = clock_ns(CLOCK_MONOTONIC);
    for (unsigned i = 0; i < count; i++) {
        jobs[i]->is_done = FALSE;
        jobs[i]->destroy = NULL;
        g_queue_push_tail(&workers->waiting, jobs[i]);
        if (workers->threads == 0 && !add_thread(workers))
            run_next(workers);
    }
    g_mutex_unlock(&workers->lock);
    g_cond_signal(&workers->has_work);
}

void workers_submit(struct workers *workers, struct job *job)
{
    workers_submit_all(workers, &job, 1);
}

void workers_abandon(struct workers *workers, struct job *job, void (*destroy)(struct job *job))
{
    g_mutex_lock(&workers->lock);
    if (job_is_done(job))
        destroy(job);
    else
        job->destroy = destroy;
    g_mutex_unlock(&workers->lock);
}

void workers_grow(struct workers *workers)
{
    g_mutex_lock(&workers->lock);
    bool is_stalled = workers->busy_threads == workers->threads &&
                      clock_ns(CLOCK_MONOTONIC) - workers->progress_ns >= SLOW_JOB_NS;
    unsigned wanted =
        MIN(workers->threads + MIN(workers->waiting.length, 3 * workers->threads), MAX_THREADS);
    while (is_stalled && workers->threads < wanted && add_thread(workers))
        continue;
    g_mutex_unlock(&workers->lock);
}

bool job_is_done(const struct job *job)
{
    return g_atomic_int_get(&job->is_done);
}

bool workers_wait(struct workers *workers, const struct job *job, uint64_t timeout_ns)
{
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    while (!job_is_done(job) && clock_ns(CLOCK_MONOTONIC) - start_ns < timeout_ns) {
        workers_grow(workers);
        g_mutex_lock(&workers->lock);
        workers->awaited = job;
        if (!job_is_done(job))
            g_cond_wait_until(&workers->has_finished, &workers->lock,
                              g_get_monotonic_time() + (gint64)(SLOW_JOB_NS / 1000));
        workers->awaited = NULL;
        g_mutex_unlock(&workers->lock);
    }
    return job_is_done(job);
}
