#include "analyzer/query/selection/thread_shares.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/selection/amounts.h"
#include "analyzer/query/selection/kernel_shares.h"
#include "analyzer/query/selection/parts.h"
#include "analyzer/query/selection/window_ticks.h"
#include "h5schema/large_array.h"

#include <math.h>

enum {
    USUAL_SHARES = 8 /* of a thread */
};

/* A thread's ticks in each category, and how many of them were in the kernel. */
struct tick_counts {
    uint32_t all[UNATTRIBUTED + 1];
    double in_kernel[UNATTRIBUTED + 1];
};

static int count_ticks(struct tick_counts *counts, const struct selection *selection,
                       uint32_t thread, struct error *error)
{
    uint32_t count;
    const struct tick *ticks = selection_ticks(selection, thread, &count, error);
    if (!ticks || count == 0)
        return ticks ? 0 : -1;
    struct kernel_shares kernel;
    if (kernel_shares_read(&kernel, selection, ROW(selection->experiment->threads, thread, thread),
                           error) < 0)
        return -1;
    for (const struct tick *end = ticks + count; ticks < end; ticks++) {
        uint8_t category = selection->categories[ticks->context];
        double kernel_share = kernel_shares_of(&kernel, ticks->context);
        counts->all[category]++;
        if (kernel_share > 0)
            counts->in_kernel[category] += kernel_share;
    }
    return 0;
}

/* For how long the thread lived within the window. */
static double alive_ns(const struct selected_thread *selected, const struct thread *thread,
                       const struct time_window *window)
{
    double from_ns = MAX((double)thread->start_ns, window->from_s * NS_PER_SECOND);
    double to_ns = MIN((double)thread->end_ns, window->to_s * NS_PER_SECOND);
    /* A row of several threads has gaps between their lives. */
    double alive_share =
        selected->size > 1
            ? MIN(selected->elapsed_ns / MAX((double)(thread->end_ns - thread->start_ns), 1), 1)
            : 1;
    return alive_share * (to_ns - from_ns);
}

/* Also replaces the thread's figures by those within the window. */
static int add_window(GArray *shares, const struct selection *selection,
                      struct selected_thread *selected, struct error *error)
{
    const struct thread *thread = ROW(selection->experiment->threads, thread, selected->thread);
    struct tick_counts counts = {0};
    if (count_ticks(&counts, selection, selected->thread, error) < 0)
        return -1;
    double tick_ns = thread->tick_rows ? thread_tick_ns(thread) : 0, ticks = 0, kernel_ticks = 0;
    for (uint32_t category = 0; category <= UNATTRIBUTED; category++) {
        struct share share = {.time_ns = counts.all[category] * tick_ns,
                              .system_ns = counts.in_kernel[category] * tick_ns,
                              .thread = selected->thread,
                              .category = category};
        if (share.time_ns > 0)
            g_array_append_val(shares, share);
        ticks += counts.all[category];
        kernel_ticks += counts.in_kernel[category];
    }
    selected->cpu_ns = ticks * tick_ns;
    selected->system_ns = kernel_ticks * tick_ns;
    selected->samples = ticks - counts.all[UNATTRIBUTED];
    selected->unsampled_ns = 0;
    selected->blocked_ns = selected->preempted_ns = NAN;
    selected->elapsed_ns = MAX(alive_ns(selected, thread, &selection->window), selected->cpu_ns);
    return 0;
}

static int add_whole_run(GArray *shares, const struct selection *selection, uint32_t thread,
                         struct error *error)
{
    struct amounts amounts;
    if (selection_amounts(&amounts, selection, thread, error) < 0)
        return -1;
    amounts_append_shares(shares, thread, &amounts, selection->categories);
    return 0;
}

static int add(void *shares, const struct part *part, struct error *error)
{
    const struct selection *selection = part->selection;
    int result = 0;
    for (uint32_t i = 0; result == 0 && i < part->scope.count; i++) {
        struct selected_thread *selected =
            ROW(selection->threads, selected_thread, part->scope.first + i);
        result = selection->filter.has_window
                     ? add_window(shares, selection, selected, error)
                     : add_whole_run(shares, selection, selected->thread, error);
    }
    return result;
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
