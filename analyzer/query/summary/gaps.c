#include "analyzer/query/summary/gaps.h"

#include "analyzer/query/figures.h"
#include "common/patterns.h"

/* While these sleep, the job works in processes that the experiment may lack. */
#define REMOTE_LAUNCHERS "srun ssh"

/* A helper explains the gaps if it sleeps for this share of them. */
#define LEAST_SLEEPER_SHARE 0.8

struct work_interval {
    double start_ns, end_ns;
};

static int by_start(const void *first, const void *second)
{
    return larger_first(((const struct work_interval *)second)->start_ns,
                        ((const struct work_interval *)first)->start_ns);
}

static double covered_ns(GArray *intervals)
{
    g_array_sort(intervals, by_start);
    double time_ns = 0, end_ns = 0;
    for (guint i = 0; i < intervals->len; i++) {
        const struct work_interval *interval = ROW(intervals, work_interval, i);
        time_ns += MAX(interval->end_ns - MAX(interval->start_ns, end_ns), 0);
        end_ns = MAX(end_ns, interval->end_ns);
    }
    return time_ns;
}

/* Those that started it wait for the sleeper, and so sleep longer still. */
static const struct selected_thread *find_sleeper(const struct selection *selection, double gaps_ns)
{
    const struct selected_thread *sleeper = NULL;
    for (guint i = 0; i < selection->threads->len; i++) {
        const struct selected_thread *thread = ROW(selection->threads, selected_thread, i);
        if (thread->is_helper && thread->blocked_ns >= LEAST_SLEEPER_SHARE * gaps_ns &&
            (!sleeper || thread->blocked_ns < sleeper->blocked_ns))
            sleeper = thread;
    }
    return sleeper;
}

struct gaps gaps_find(const struct selection *selection)
{
    if (selection->filter.has_window)
        return (struct gaps){0};
    g_autoptr(GArray) intervals = g_array_new(false, false, sizeof(struct work_interval));
    struct work_interval span = {.start_ns = G_MAXDOUBLE};
    double untimed_ns = 0, longest_untimed_ns = 0; /* work whose moments are unknown */
    for (guint i = 0; i < selection->threads->len; i++) {
        const struct selected_thread *selected = ROW(selection->threads, selected_thread, i);
        const struct thread *thread = ROW(selection->experiment->threads, thread, selected->thread);
        struct work_interval life = {(double)thread->start_ns, (double)thread->end_ns};
        const char *name = experiment_text(selection->experiment, thread->name);
        if (selected->is_helper && !patterns_match(REMOTE_LAUNCHERS, name)) {
            untimed_ns += selected->cpu_ns + selected->preempted_ns;
            continue;
        }
        span.start_ns = MIN(span.start_ns, life.start_ns);
        span.end_ns = MAX(span.end_ns, life.end_ns);
        if (selected->size == 1) {
            g_array_append_val(intervals, life);
        } else {
            untimed_ns += selected->elapsed_ns;
            longest_untimed_ns = MAX(longest_untimed_ns, selected->elapsed_ns);
        }
    }
    double timed_ns = covered_ns(intervals);
    struct gaps gaps = {.span_ns = MAX(span.end_ns - span.start_ns, 0)};
    gaps.least_ns = MAX(gaps.span_ns - timed_ns - untimed_ns, 0);
    gaps.most_ns = MAX(gaps.span_ns - MAX(timed_ns, longest_untimed_ns), 0);
    gaps.sleeper = gaps.least_ns > 0 ? find_sleeper(selection, gaps.least_ns) : NULL;
    return gaps;
}
