/* Threads for work that can also be done without them, as under a low `ulimit -u`. */
#pragma once

#include <glib.h>

/* Starts all of the threads at once, so that pushing work cannot fail. Returns NULL if they cannot
 * be started. */
static inline GThreadPool *thread_pool_create(GFunc work, void *data, unsigned threads)
{
    g_autoptr(GError) failure = NULL;
    GThreadPool *pool = g_thread_pool_new(work, data, (int)threads, true, &failure);
    if (pool && failure)
        g_thread_pool_free(g_steal_pointer(&pool), true, true);
    return pool;
}
