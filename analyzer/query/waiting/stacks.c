#include "analyzer/query/waiting/stacks.h"

#include "analyzer/query/rank_list.h"
#include "analyzer/query/selection/parts.h"
#include "common/order.h"

#include <math.h>

struct stack_finder {
    struct stacks *stacks;
    struct positions positions;
    uint32_t launch; /* the last one, whose ranks are shown */
    struct position *by_process;
    bool *is_startup;
    GHashTable *by_context, *by_text; /* to a group's index plus one */
};

static void group_clear(void *data)
{
    struct stack_group *group = data;
    g_array_unref(group->frames);
    g_array_unref(group->ranks);
}

static GArray *list_frames(const struct stack_finder *finder, const struct position *position)
{
    const struct experiment *experiment = finder->positions.selection->experiment;
    const struct mpi_places *places = &finder->positions.places;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct source_frame));
    for (uint32_t at = position->context;
         at != NO_ROW && (found->len == 0 || !finder->is_startup[at]);
         at = ROW(experiment->contexts, context, at)->parent) {
        if (at == position->context && position->is_in_mpi &&
            context_function(experiment, at)->mpi_call) {
            struct source_frame call = {ROW(places->sites, mpi_site, places->site_of[at])->call,
                                        NO_SOURCE_LINE};
            g_array_append_val(found, call);
        } else {
            frames_append(found, experiment, at);
        }
    }
    GArray *frames = g_array_new(false, false, sizeof(struct stack_frame));
    for (unsigned i = 0; i < found->len; i++) {
        const struct source_frame *from = ROW(found, source_frame, i);
        struct stack_frame frame = {from->name,
                                    source_line_text(finder->stacks->texts, experiment, from->at)};
        g_array_append_val(frames, frame);
    }
    return frames;
}

/* Ranks that compute in one function belong together, whichever of its lines they are at. */
static char *describe_frames(const GArray *frames)
{
    GString *text = g_string_new("");
    for (unsigned i = 0; i < frames->len; i++)
        g_string_append_printf(text, "%s\n%s\n", ROW(frames, stack_frame, i)->function,
                               i > 0 ? ROW(frames, stack_frame, i)->source : "");
    return g_string_free(text, false);
}

static unsigned add_group(struct stack_finder *finder, const struct position *position)
{
    g_autoptr(GArray) frames = list_frames(finder, position);
    g_autofree char *text = describe_frames(frames);
    GArray *groups = finder->stacks->groups;
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(finder->by_text, text));
    if (number > 0) {
        GArray *known = ROW(groups, stack_group, number - 1)->frames;
        if (frames->len > 0 &&
            ROW(known, stack_frame, 0)->source != ROW(frames, stack_frame, 0)->source)
            ROW(known, stack_frame, 0)->source = "";
        return number;
    }
    struct stack_group group = {.frames = g_array_ref(frames),
                                .ranks = g_array_new(false, false, sizeof(uint32_t)),
                                .for_s = NAN,
                                .is_asleep = true};
    number = g_array_append_val(groups, group)->len;
    g_hash_table_insert(finder->by_text, g_steal_pointer(&text), GUINT_TO_POINTER(number));
    return number;
}

static void add_rank(struct stack_finder *finder, uint32_t index)
{
    const struct position position = finder->by_process[index];
    gpointer key = GUINT_TO_POINTER(position.context);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(finder->by_context, key));
    if (number == 0) {
        number = add_group(finder, &position);
        g_hash_table_insert(finder->by_context, key, GUINT_TO_POINTER(number));
    }
    const struct process *process =
        ROW(finder->positions.selection->experiment->processes, process, index);
    struct stack_group *group = ROW(finder->stacks->groups, stack_group, number - 1);
    g_array_append_vals(group->ranks, &process->rank, 1);
    group->launch = process->launch;
    group->is_asleep &= position.is_asleep;
    if (position.context != NO_ROW)
        group->for_s = fmin(group->for_s, position.for_s);
}

static int smallest_first(const void *first, const void *second)
{
    const struct stack_group *a = first, *b = second;
    return smaller_first(a->ranks->len, b->ranks->len)
               ?: smaller_first(g_array_index(a->ranks, uint32_t, 0),
                                g_array_index(b->ranks, uint32_t, 0));
}

/* Whether the selection's thread at `index` is the main thread of a rank that is shown. */
static bool is_shown(const struct stack_finder *finder, uint32_t index)
{
    const struct selection *selection = finder->positions.selection;
    const struct selected_thread *thread = ROW(selection->threads, selected_thread, index);
    const struct process *process = ROW(selection->experiment->processes, process, thread->process);
    return process->is_rank && process->launch == finder->launch &&
           (index == 0 || thread[-1].process != thread->process);
}

static int find_positions(void *data, const struct part *part, struct error *error)
{
    const struct stack_finder *finder = data;
    struct positions positions = finder->positions;
    positions.selection = part->selection;
    for (uint32_t i = 0; i < part->scope.count; i++) {
        const struct selected_thread *thread = scope_thread(part->selection, &part->scope, i);
        if (is_shown(finder, part->scope.first + i) &&
            positions_find(&positions, thread->thread, &finder->by_process[thread->process],
                           error) < 0)
            return -1;
    }
    return 0;
}

static int add_ranks(struct stack_finder *finder, struct error *error)
{
    static const struct part_job job = {.add = find_positions};
    const struct selection *selection = finder->positions.selection;
    for (unsigned i = 0; i < selection->threads->len; i++) {
        const struct process *process = thread_process(
            selection->experiment, ROW(selection->threads, selected_thread, i)->thread);
        finder->launch = process->is_rank ? MAX(finder->launch, process->launch) : finder->launch;
    }
    if (parts_add_up(&job, finder, selection, &selection->whole, error) < 0)
        return -1;
    for (unsigned i = 0; i < selection->threads->len; i++)
        if (is_shown(finder, i))
            add_rank(finder, ROW(selection->threads, selected_thread, i)->process);
    return 0;
}

struct stacks *stacks_create(const struct selection *selection, struct error *error)
{
    struct stacks *stacks = g_new(struct stacks, 1);
    *stacks =
        (struct stacks){g_array_new(false, false, sizeof(struct stack_group)), table_create(1)};
    g_array_set_clear_func(stacks->groups, group_clear);
    g_autofree bool *is_startup = frames_find_startup(selection->experiment);
    g_autoptr(GHashTable) by_context = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree struct position *by_process =
        g_new(struct position, selection->experiment->processes->len);
    struct stack_finder finder = {.by_process = by_process,
                                  .stacks = stacks,
                                  .is_startup = is_startup,
                                  .by_context = by_context,
                                  .by_text = by_text};
    positions_init(&finder.positions, selection);
    int result = add_ranks(&finder, error);
    positions_deinit(&finder.positions);
    if (result < 0) {
        stacks_destroy(stacks);
        return NULL;
    }
    for (unsigned i = 0; i < stacks->groups->len; i++) {
        struct stack_group *group = ROW(stacks->groups, stack_group, i);
        g_autofree char *list = rank_list_format(group->ranks);
        group->rank_list = table_format(stacks->texts, "%s", list);
    }
    g_array_sort(stacks->groups, smallest_first);
    return stacks;
}

void stacks_destroy(struct stacks *stacks)
{
    if (!stacks)
        return;
    g_array_unref(stacks->groups);
    table_destroy(stacks->texts);
    g_free(stacks);
}
