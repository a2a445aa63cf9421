#include "analyzer/query/selection/selection.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/selection/kernel_shares.h"
#include "analyzer/query/selection/name_list.h"
#include "analyzer/query/selection/stored_checks.h"
#include "analyzer/query/selection/thread_shares.h"
#include "analyzer/query/selection/window_ticks.h"
#include "h5schema/large_array.h"

enum {
    PART_ROWS = 1000 * 1000
};

bool selection_knows_measure(const struct selection *selection, unsigned measure)
{
    if (measure < MEASURE_FIRST_COUNTER)
        return measure != MEASURE_BLOCKED_NS || !selection->filter.has_window;
    return !selection->filter.has_window &&
           ROW(selection->experiment->counters, counter, measure - MEASURE_FIRST_COUNTER)
               ->is_supported;
}

static struct selected_thread describe_thread(const struct selection *selection, uint32_t index)
{
    const struct thread *thread = ROW(selection->experiment->threads, thread, index);
    struct selected_thread selected = {
        .thread = index,
        .process = thread->process,
        .rows = thread->tick_rows + (selection->filter.has_window ? 0 : thread->count_rows),
        .size = thread_row_size(thread),
        .cpu_ns = (double)thread->cpu_ns,
        .unsampled_ns = (double)thread->unsampled_ns,
        .system_ns = (double)thread->system_ns,
        .blocked_ns = (double)thread->blocked_ns,
        .preempted_ns = (double)thread->preempted_ns,
        .samples = (double)thread->samples,
    };
    selected.elapsed_ns = selected.cpu_ns + selected.blocked_ns + selected.preempted_ns;
    return selected;
}

static void assign_roles(struct selection *selection)
{
    const GArray *shares = selection->shares;
    uint32_t next = 0;
    for (unsigned i = 0; i < selection->threads->len; i++) {
        struct selected_thread *selected = ROW(selection->threads, selected_thread, i);
        while (next < shares->len && ROW(shares, share, next)->thread < selected->thread)
            next++;
        selected->shares = next < shares->len ? ROW(shares, share, next) : NULL;
        for (; next < shares->len && ROW(shares, share, next)->thread == selected->thread; next++)
            selected->share_count++;
        thread_assign_role(selected, selection->experiment);
    }
    for (struct scope process = {0}; selection_next_scope(selection, LEVEL_PROCESS, &process);)
        process_settle_roles(ROW(selection->threads, selected_thread, process.first),
                             process.count);
}

/* Returns which rows of the table the list leaves out. */
static bool *hide_by_name(const struct experiment *experiment, GArray *table, size_t name_offset,
                          const char *list, const char *noun, struct error *error)
{
    g_autofree const char **names = g_new(const char *, table->len + 1);
    for (unsigned i = 0; i < table->len; i++) {
        const char *row = table->data + (size_t)i * g_array_get_element_size(table);
        names[i] = experiment_text(experiment, *(const text_id *)(row + name_offset));
    }
    bool *hidden = g_new0(bool, table->len + 1);
    if (list && name_list_hide_others(list, names, table->len, hidden, noun, error) < 0)
        g_clear_pointer(&hidden, g_free);
    return hidden;
}

static int hide_functions(struct selection *selection, struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    g_autofree bool *hidden_modules =
        hide_by_name(experiment, experiment->modules, offsetof(struct module, name),
                     selection->filter.modules, "module", error);
    if (!hidden_modules)
        return -1;
    selection->hidden_functions =
        hide_by_name(experiment, experiment->functions, offsetof(struct function, name),
                     selection->filter.functions, "function", error);
    if (!selection->hidden_functions)
        return -1;
    for (unsigned i = 0; i < experiment->functions->len; i++)
        selection->hidden_functions[i] |=
            hidden_modules[ROW(experiment->functions, function, i)->module];
    return 0;
}

static bool selects_number(const struct ranges *wanted, uint32_t number)
{
    return wanted->count == 0 || ranges_contain(wanted, number);
}

static int explain_no_threads(const struct experiment *experiment, struct error *error)
{
    uint32_t lowest_rank = NO_RANK, highest_rank = 0, launches = 0;
    for (unsigned i = 0; i < experiment->processes->len; i++) {
        const struct process *process = ROW(experiment->processes, process, i);
        launches = MAX(launches, process->launch);
        lowest_rank = MIN(lowest_rank, process->rank);
        if (process->rank != NO_RANK)
            highest_rank = MAX(highest_rank, process->rank);
    }
    g_autofree char *ranks =
        lowest_rank == NO_RANK ? g_strdup("no ranks")
                               : g_strdup_printf("ranks from %u to %u", lowest_rank, highest_rank);
    return error_set(error, "no process passes the filters: the experiment has %s and %u launch%s",
                     ranks, launches, launches == 1 ? "" : "es");
}

static int find_shares(struct selection *selection, struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    if (selection->filter.has_window || experiment->totals->len == 0)
        return thread_shares_compute(selection, error);
    if (experiment_read_table(experiment, EXPERIMENT_SHARES, error) < 0)
        return -1;
    if (!stored_shares_hold(experiment, selection->categories))
        return thread_shares_compute(selection, error);
    selection->shares = g_array_ref(experiment->shares);
    return 0;
}

static int select_threads(struct selection *selection, struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    const struct filter *filter = &selection->filter;
    g_autofree bool *hidden_nodes = hide_by_name(
        experiment, experiment->nodes, offsetof(struct node, name), filter->nodes, "node", error);
    if (!hidden_nodes)
        return -1;
    struct selected_thread *first =
        (struct selected_thread *)g_array_set_size(selection->threads, experiment->threads->len)
            ->data;
    uint32_t count = 0;
    for (uint32_t i = 0; i < experiment->threads->len; i++) {
        const struct process *process = thread_process(experiment, i);
        if (!hidden_nodes[process->node] && selects_number(&filter->ranks, process->rank) &&
            selects_number(&filter->launches, process->launch))
            first[count++] = describe_thread(selection, i);
    }
    g_array_set_size(selection->threads, count);
    if (find_shares(selection, error) < 0)
        return -1;
    assign_roles(selection);
    selection_next_scope(selection, LEVEL_CLUSTER, &selection->whole);
    if (selection->threads->len == 0 && experiment->threads->len > 0)
        return explain_no_threads(experiment, error);
    if (filter->has_window && selection->whole.cpu_ns == 0)
        return error_set(error, "no sample lies in that time window: the run took %.3f s",
                         seconds((double)experiment->run.wall_ns));
    return 0;
}

struct selection *selection_create(const struct experiment *experiment, const struct filter *filter,
                                   struct error *error)
{
    struct selection *selection = g_new0(struct selection, 1);
    selection->experiment = experiment;
    if (filter)
        selection->filter = *filter;
    if (filter && filter->last_s > 0)
        selection->filter.from_s =
            MAX(seconds((double)experiment->run.wall_ns) - filter->last_s, 0);
    selection->window = time_window_of(&experiment->run, &selection->filter);
    selection->threads =
        large_array_new(sizeof(struct selected_thread), experiment->threads->len, false);
    selection->categories = amounts_share_categories(experiment);
    for (guint i = 0; i < experiment->functions->len; i++)
        selection->has_category[ROW(experiment->functions, function, i)->category] = true;
    selection->may_have_kernel_samples =
        kernel_shares_may_be_sampled(experiment, selection->categories);
    selection->part_rows = PART_ROWS;
    if (selection->filter.has_window)
        selection->window_ticks = window_ticks_create(experiment);
    selection->ticks = g_array_new(false, false, sizeof(struct tick));
    selection->amounts = g_array_new(false, false, sizeof(struct total));
    if (hide_functions(selection, error) < 0 || select_threads(selection, error) < 0)
        g_clear_pointer(&selection, selection_destroy);
    return selection;
}

void selection_destroy(struct selection *selection)
{
    if (!selection)
        return;
    g_datalist_clear(&selection->results);
    g_array_unref(selection->threads);
    g_clear_pointer(&selection->shares, g_array_unref);
    g_array_unref(selection->amounts);
    g_array_unref(selection->ticks);
    g_clear_pointer(&selection->window_ticks, window_ticks_destroy);
    g_free(selection->categories);
    g_free(selection->hidden_functions);
    g_free(selection);
}
