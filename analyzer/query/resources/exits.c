#include "analyzer/query/resources/exits.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/rank_list.h"
#include "analyzer/query/resources/rows.h"
#include "common/shell_status.h"

#include <sys/wait.h>

struct rank_ending {
    struct ending ending;
    uint32_t rank;
};

static bool may_have_died_of(const struct usage *usage, int signal)
{
    int status = (int)usage->wait_status;
    return usage->wait_status == WAIT_STATUS_UNKNOWN ||
           (WIFSIGNALED(status) && WTERMSIG(status) == signal);
}

static struct ending ending_of(const struct usage *usage)
{
    int status = (int)usage->wait_status;
    bool is_known = usage->wait_status != WAIT_STATUS_UNKNOWN;
    struct ending ending = {
        .status = is_known && WIFEXITED(status) ? WEXITSTATUS(status) : -1,
        .signal = is_known && WIFSIGNALED(status) ? WTERMSIG(status) : -1,
    };
    ending.is_out_of_time = usage->ended_at_timeout &&
                            (may_have_died_of(usage, SIGTERM) || may_have_died_of(usage, SIGKILL) ||
                             ending.status == SHELL_SIGNAL_BASE + SIGTERM);
    return ending;
}

static bool is_same_rank(const struct process *a, const struct process *b)
{
    return a->node == b->node && a->launch == b->launch && a->rank == b->rank;
}

/* A rank's exit status is that of its task, which may be a wrapper. It ran out of memory if any of
 * its processes did. */
static GArray *each_rank(const struct selection *selection)
{
    const struct experiment *experiment = selection->experiment;
    struct scope whole = selection_whole(selection);
    g_autoptr(GArray) processes = scope_processes(selection, &whole);
    GArray *all = g_array_new(false, false, sizeof(struct rank_ending));
    for (guint i = 0; i < processes->len;) {
        const struct process *first =
            ROW(experiment->processes, process, g_array_index(processes, uint32_t, i));
        const struct usage *deciding = NULL;
        bool is_out_of_memory = false;
        for (; i < processes->len; i++) {
            uint32_t row = g_array_index(processes, uint32_t, i);
            const struct process *process = ROW(experiment->processes, process, row);
            const struct usage *usage = usage_of_process(experiment, row);
            if (!is_same_rank(first, process))
                break;
            if (usage && (usage->is_task || (process->is_rank && !deciding)))
                deciding = usage;
            is_out_of_memory |= usage && usage->ended_at_oom && may_have_died_of(usage, SIGKILL);
        }
        if (!deciding)
            continue;
        struct rank_ending own = {ending_of(deciding), first->rank};
        own.ending.is_out_of_memory = is_out_of_memory;
        if (own.rank != NO_RANK || ending_is_bad(&own.ending))
            g_array_append_val(all, own);
    }
    return all;
}

bool tasks_have_succeeded(const struct selection *selection)
{
    struct scope whole = selection_whole(selection);
    g_autoptr(GArray) processes = scope_processes(selection, &whole);
    bool has_task = false;
    for (guint i = 0; i < processes->len; i++) {
        const struct usage *usage =
            usage_of_process(selection->experiment, g_array_index(processes, uint32_t, i));
        if (usage && usage->is_task && usage->wait_status != 0)
            return false;
        has_task |= usage && usage->is_task;
    }
    return has_task;
}

/* The likeliest cause of a failure comes first. */
static double order_of(const struct rank_ending *own)
{
    const struct ending *ending = &own->ending;
    int way = (ending->signal + 1) << 9 | (ending->status + 1);
    return ending->is_out_of_memory << 22 | ending->is_out_of_time << 21 | way << 1 |
           (own->rank != NO_RANK);
}

static int by_way(const void *first, const void *second)
{
    return larger_first(order_of(first), order_of(second));
}

static void clear_ending(void *ending)
{
    g_free(((struct ending *)ending)->ranks);
}

GArray *endings_of(const struct selection *selection)
{
    g_autoptr(GArray) all = each_rank(selection);
    g_array_sort(all, by_way);
    GArray *endings = g_array_new(false, false, sizeof(struct ending));
    g_array_set_clear_func(endings, clear_ending);
    for (guint first = 0, end = 0; first < all->len; first = end) {
        const struct rank_ending *group = ROW(all, rank_ending, first);
        g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint32_t));
        for (; end < all->len && by_way(ROW(all, rank_ending, end), group) == 0; end++)
            g_array_append_val(ranks, ROW(all, rank_ending, end)->rank);
        struct ending ending = group->ending;
        ending.count = end - first;
        ending.ranks = group->rank == NO_RANK ? NULL : rank_list_format(ranks);
        g_array_append_val(endings, ending);
    }
    return endings;
}
