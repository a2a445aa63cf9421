#include "h5schema/pipeline.h"

#include "h5schema/thread_pool.h"

#include <sched.h>

enum {
    SLOTS_PER_THREAD = 2
};

struct pipeline_slot {
    bool is_busy;
    int result;
    struct error error;
};

struct pipeline {
    const struct pipeline_stages *stages;
    void *data;
    GThreadPool *pool; /* or NULL */
    GMutex mutex;
    GCond slot_done;
    struct pipeline_slot slots[PIPELINE_SLOTS];
};

static void work_on_slot(struct pipeline *pipeline, struct pipeline_slot *slot)
{
    slot->result =
        pipeline->stages->work(pipeline->data, (unsigned)(slot - pipeline->slots), &slot->error);
}

static void work_in_pool(void *slot_pointer, void *pipeline_pointer)
{
    struct pipeline *pipeline = pipeline_pointer;
    struct pipeline_slot *slot = slot_pointer;
    work_on_slot(pipeline, slot);
    g_mutex_lock(&pipeline->mutex);
    slot->is_busy = false;
    g_cond_signal(&pipeline->slot_done);
    g_mutex_unlock(&pipeline->mutex);
}

/* Drops the work that has not begun, and waits for the rest. */
static void stop_threads(struct pipeline *pipeline)
{
    if (pipeline->pool)
        g_thread_pool_free(g_steal_pointer(&pipeline->pool), true, true);
}

/* GLib's own count may include processors that a job is not allowed to use. */
static unsigned usable_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}

/* Returns how many slots to use. */
static unsigned start_threads(struct pipeline *pipeline)
{
    unsigned threads = MIN(usable_processors(), PIPELINE_SLOTS / SLOTS_PER_THREAD);
    if (threads > 1)
        pipeline->pool = thread_pool_create(work_in_pool, pipeline, threads);
    return pipeline->pool ? MAX(SLOTS_PER_THREAD * threads, 1) : 1;
}

static bool start_piece(struct pipeline *pipeline, unsigned index)
{
    if (!pipeline->stages->start(pipeline->data, index))
        return false;
    pipeline->slots[index].is_busy = pipeline->pool != NULL;
    if (pipeline->pool)
        g_thread_pool_push(pipeline->pool, &pipeline->slots[index], NULL);
    else
        work_on_slot(pipeline, &pipeline->slots[index]);
    return true;
}

static int finish_piece(struct pipeline *pipeline, unsigned index, struct error *error)
{
    const struct pipeline_slot *slot = &pipeline->slots[index];
    g_mutex_lock(&pipeline->mutex);
    while (slot->is_busy)
        g_cond_wait(&pipeline->slot_done, &pipeline->mutex);
    g_mutex_unlock(&pipeline->mutex);
    if (slot->result < 0) {
        *error = slot->error;
        return -1;
    }
    return pipeline->stages->finish ? pipeline->stages->finish(pipeline->data, index, error) : 0;
}

int pipeline_run(const struct pipeline_stages *stages, void *data, bool is_large,
                 struct error *error)
{
    struct pipeline pipeline = {.stages = stages, .data = data};
    g_mutex_init(&pipeline.mutex);
    g_cond_init(&pipeline.slot_done);
    unsigned slots = is_large ? start_threads(&pipeline) : 1;
    int result = 0;
    bool has_more = true;
    for (size_t started = 0, finished = 0; result == 0 && (has_more || finished < started);) {
        if (has_more && started - finished < slots) {
            has_more = start_piece(&pipeline, started % slots);
            started += has_more;
        } else {
            result = finish_piece(&pipeline, finished++ % slots, error);
        }
    }
    stop_threads(&pipeline);
    g_mutex_clear(&pipeline.mutex);
    g_cond_clear(&pipeline.slot_done);
    return result;
}
