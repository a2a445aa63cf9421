#include "analyzer/query/summary/activity.h"

#include "h5schema/large_array.h"

#include <math.h>

/* A thread is taken to spin when it runs thread routines for this share of its unplaced CPU time.
 */
#define LEAST_SPINNING_SHARE 0.05

static const struct {
    const char *name, *key;
} kinds[ACTIVITY_COUNT] = {
    [ACTIVITY_COMPUTE] = {"Compute", "compute"},       [ACTIVITY_MPI] = {"MPI", "mpi"},
    [ACTIVITY_OPENMP] = {"OpenMP", "openmp"},          [ACTIVITY_IO] = {"I/O", "io"},
    [ACTIVITY_SYSTEM] = {"System", "system"},          [ACTIVITY_BLOCKED] = {"Asleep", "blocked"},
    [ACTIVITY_UNSAMPLED] = {"Unsampled", "unsampled"},
};

const char *activity_name(enum activity_kind kind)
{
    return kinds[kind].name;
}

const char *activity_key(enum activity_kind kind)
{
    return kinds[kind].key;
}

enum activity_kind activity_kind_of(enum category category, bool is_asleep)
{
    switch (category) {
    case CATEGORY_MPI:
        return ACTIVITY_MPI;
    case CATEGORY_OMP:
        return ACTIVITY_OPENMP;
    case CATEGORY_IO:
        return ACTIVITY_IO;
    case CATEGORY_SYSTEM:
    case CATEGORY_PTHREAD:
        return is_asleep ? ACTIVITY_BLOCKED : ACTIVITY_SYSTEM;
    default:
        return is_asleep ? ACTIVITY_BLOCKED : ACTIVITY_COMPUTE;
    }
}

/* A time window has data on CPU time only. The rest of the thread's life within it is counted as
 * sleep at an unknown place. */
static void complete_window(struct breakdown *times, double elapsed_ns)
{
    times->blocked_ns = elapsed_ns - times->cpu_ns;
    times->preempted_ns = 0;
    times->elapsed_ns = elapsed_ns;
    if (isnan(times->maybe_waiting_ns))
        times->maybe_waiting_ns = breakdown_unplaced_cpu_ns(times) + times->blocked_ns;
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        times->categories[category].blocked_ns = 0;
}

static void add_running(struct activity *activity, enum category category, double user_ns,
                        double kernel_ns)
{
    enum activity_kind kind = activity_kind_of(category, false);
    enum activity_kind kernel_kind = activity_in_kernel(kind);
    activity->time_ns[kind] += user_ns;
    activity->time_ns[kernel_kind] += kernel_ns;
    activity->kernel_ns[kernel_kind] += kernel_ns;
}

static struct activity describe(const struct breakdown *times)
{
    struct activity activity = {
        .elapsed_ns = times->elapsed_ns,
        .preempted_ns = times->preempted_ns,
        .mpi_sleep_ns = times->categories[CATEGORY_MPI].blocked_ns,
        .doubtful_ns = times->maybe_waiting_ns,
    };
    double stretch = breakdown_stretch(times);
    double unplaced_cpu_ns = breakdown_unplaced_cpu_ns(times);
    if (times->categories[CATEGORY_PTHREAD].time_ns >= LEAST_SPINNING_SHARE * unplaced_cpu_ns)
        activity.doubtful_ns = MAX(activity.doubtful_ns, unplaced_cpu_ns * stretch);
    double useful_cpu_ns = activity.doubtful_ns > 0 ? -unplaced_cpu_ns : 0;
    double useful_sleep_ns = 0, unplaced_sleep_ns = times->blocked_ns;
    for (enum category category = 0; category < CATEGORY_COUNT; category++) {
        const struct category_time *part = &times->categories[category];
        double sampled_ns = part->time_ns - (category == CATEGORY_OTHERS ? times->unsampled_ns : 0);
        add_running(&activity, category, MAX(sampled_ns - part->system_ns, 0) * stretch,
                    part->system_ns * stretch);
        activity.time_ns[activity_kind_of(category, true)] += part->blocked_ns;
        unplaced_sleep_ns -= part->blocked_ns;
        if (category == CATEGORY_MPI || category == CATEGORY_OMP || category == CATEGORY_PTHREAD)
            continue;
        useful_cpu_ns += part->time_ns;
        useful_sleep_ns += part->blocked_ns;
    }
    activity.time_ns[ACTIVITY_BLOCKED] += MAX(unplaced_sleep_ns, 0);
    /* A thread that never ran has no CPU time to spread its wait for a CPU over. */
    activity.time_ns[ACTIVITY_UNSAMPLED] =
        times->cpu_ns > 0 ? times->unsampled_ns * stretch : times->preempted_ns;
    activity.unplaced_ns = unplaced_cpu_ns * stretch + MAX(unplaced_sleep_ns, 0);
    activity.useful_ns = MAX(useful_cpu_ns, 0) * stretch + useful_sleep_ns;
    activity.own_sleep_ns = useful_sleep_ns;
    activity.work_ns = MAX(useful_cpu_ns, 0) + useful_sleep_ns;
    if (activity.time_ns[ACTIVITY_MPI] > 0 || times->maybe_mpi_ns > 0)
        activity.doubtful_mpi_ns = activity.doubtful_ns;
    return activity;
}

/* A helper's sleep delays nobody, so only the time in which it wants a CPU is counted. */
static void leave_out_sleep(struct breakdown *times)
{
    times->blocked_ns = 0;
    times->elapsed_ns = times->cpu_ns + times->preempted_ns;
    times->maybe_waiting_ns =
        MIN(times->maybe_waiting_ns, breakdown_unplaced_cpu_ns(times) * breakdown_stretch(times));
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        times->categories[category].blocked_ns = 0;
}

GArray *activity_by_thread(const struct selection *selection)
{
    GArray *activities = large_array_new(sizeof(struct activity), selection->threads->len, false);
    struct scope whole = selection_whole(selection);
    for (uint32_t i = 0; i < whole.count; i++) {
        const struct selected_thread *thread = scope_thread(selection, &whole, i);
        struct breakdown times = breakdown_of_thread(selection, thread);
        if (selection->filter.has_window)
            complete_window(&times, thread->elapsed_ns);
        if (thread->is_helper)
            leave_out_sleep(&times);
        struct activity activity = describe(&times);
        activity.is_working = scope_thread_is_working(selection, &whole, i);
        activity.is_helper = thread->is_helper;
        g_array_append_val(activities, activity);
    }
    return activities;
}

struct activity activity_total(const GArray *by_thread, uint32_t *cpus_needed)
{
    struct activity total = {.is_working = true};
    *cpus_needed = 0;
    for (unsigned i = 0; i < by_thread->len; i++) {
        const struct activity *activity = ROW(by_thread, activity, i);
        if (!activity->is_working)
            continue;
        *cpus_needed += activity_needs_cpu(activity);
        for (enum activity_kind kind = 0; kind < ACTIVITY_COUNT; kind++) {
            total.time_ns[kind] += activity->time_ns[kind];
            total.kernel_ns[kind] += activity->kernel_ns[kind];
        }
        total.unplaced_ns += activity->unplaced_ns;
        total.elapsed_ns += activity->elapsed_ns;
        total.preempted_ns += activity->preempted_ns;
        total.useful_ns += activity->useful_ns;
        total.doubtful_ns += activity->doubtful_ns;
        total.doubtful_mpi_ns += activity->doubtful_mpi_ns;
        total.mpi_sleep_ns += activity->mpi_sleep_ns;
        total.own_sleep_ns += activity->own_sleep_ns;
        total.work_ns += activity->work_ns;
    }
    return total;
}
