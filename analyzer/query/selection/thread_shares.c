#include "analyzer/query/selection/thread_shares.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/selection/amounts.h"
#include "analyzer/query/selection/parts.h"
#include "analyzer/query/selection/window_ticks.h"
#include "h5schema/large_array.h"

#include <math.h>

enum {
    USUAL_SHARES = 8 /* of a thread */
};

static void limit_to_window(struct selected_thread *selected, const struct thread *thread,
                            const struct time_window *window, const GArray *amounts)
{
    double sums[MEASURE_FIRST_COUNTER] = {0};
    for (unsigned i = 0; i < amounts->len; i++)
        sums[ROW(amounts, total, i)->measure] += ROW(amounts, total, i)->amount;
    selected->cpu_ns = sums[MEASURE_TIME_NS];
    selected->system_ns = sums[MEASURE_SYSTEM_NS];
    selected->samples = sums[MEASURE_SAMPLES];
    selected->unsampled_ns = 0;
    selected->blocked_ns = selected->preempted_ns = NAN;
    double from_ns = MAX((double)thread->start_ns, window->from_s * NS_PER_SECOND);
    double to_ns = MIN((double)thread->end_ns, window->to_s * NS_PER_SECOND);
    /* A row of several threads has gaps between their lives. */
    double alive_share =
        selected->size > 1
            ? MIN(selected->elapsed_ns / MAX((double)(thread->end_ns - thread->start_ns), 1), 1)
            : 1;
    selected->elapsed_ns = MAX(alive_share * (to_ns - from_ns), selected->cpu_ns);
}

static int add(void *shares, const struct part *part, struct error *error)
{
    const struct selection *selection = part->selection;
    for (uint32_t i = 0; i < part->scope.count; i++) {
        struct selected_thread *selected =
            ROW(selection->threads, selected_thread, part->scope.first + i);
        const GArray *amounts = selection_amounts(selection, selected->thread, error);
        if (!amounts)
            return -1;
        amounts_append_shares(shares, selected->thread, amounts, selection->categories);
        if (!selection->window_ticks)
            continue;
        window_ticks_keep(selection->window_ticks, selected->thread, selection->contexts);
        limit_to_window(selected, ROW(selection->experiment->threads, thread, selected->thread),
                        &selection->window, amounts);
    }
    return 0;
}

static void *create(const void *whole G_GNUC_UNUSED)
{
    return g_array_new(false, false, sizeof(struct share));
}

static void destroy(void *shares)
{
    g_array_unref(shares);
}

static void join(void *whole, void *data, const struct part *part G_GNUC_UNUSED)
{
    GArray *shares = data;
    g_array_append_vals(whole, shares->data, shares->len);
    g_array_set_size(shares, 0);
}

int thread_shares_compute(struct selection *selection, struct error *error)
{
    static const struct part_job job = {create, destroy, add, join, .takes_blocks = false};
    selection->shares = large_array_new(sizeof(struct share),
                                        (size_t)USUAL_SHARES * selection->threads->len, false);
    struct scope all = {.count = selection->threads->len};
    return parts_add_up(&job, selection->shares, selection, &all, error);
}
