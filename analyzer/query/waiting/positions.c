#include "analyzer/query/waiting/positions.h"

#include "analyzer/query/figures.h"

#include <math.h>
#include <string.h>

void positions_init(struct positions *positions, const struct selection *selection)
{
    const struct experiment *experiment = selection->experiment;
    positions->selection = selection;
    mpi_places_init(&positions->places, experiment);
    positions->last = g_new0(const struct last_place *, experiment->threads->len + 1);
    for (unsigned i = 0; i < experiment->last_places->len; i++) {
        const struct last_place *place = ROW(experiment->last_places, last_place, i);
        positions->last[place->thread] = place;
    }
}

void positions_deinit(struct positions *positions)
{
    mpi_places_deinit(&positions->places);
    g_free(positions->last);
}

static uint32_t parent_of(const struct experiment *experiment, uint32_t context)
{
    return ROW(experiment->contexts, context, context)->parent;
}

/* What MPI does within a call changes all the time, and so does the instruction in a function. */
static uint32_t cut_at_call(const struct positions *positions, uint32_t context)
{
    const struct experiment *experiment = positions->selection->experiment;
    const uint32_t *site_of = positions->places.site_of;
    while (site_of[context] != NO_ROW && parent_of(experiment, context) != NO_ROW &&
           site_of[parent_of(experiment, context)] == site_of[context])
        context = parent_of(experiment, context);
    return context;
}

/* A sample without a whole call chain is no sign that the thread has moved. */
static bool tells_place(const struct experiment *experiment, uint32_t context)
{
    while (parent_of(experiment, context) != NO_ROW)
        context = parent_of(experiment, context);
    return function_is_code(context_function(experiment, context));
}

static bool is_same_place(const struct positions *positions, uint32_t first, uint32_t second)
{
    const struct experiment *experiment = positions->selection->experiment;
    first = cut_at_call(positions, first);
    second = cut_at_call(positions, second);
    return parent_of(experiment, first) == parent_of(experiment, second) &&
           context_function(experiment, first) == context_function(experiment, second);
}

static bool moves_data(const struct experiment *experiment, uint32_t context)
{
    const struct function *function = context_function(experiment, context);
    const char *name = experiment_text(experiment, function->name);
    return function->category == CATEGORY_STRING || strstr(name, "process_vm_") ||
           strstr(name, "writev") || strstr(name, "sendmsg");
}

int positions_find(const struct positions *positions, uint32_t thread_index,
                   struct position *position, struct error *error)
{
    const struct experiment *experiment = positions->selection->experiment;
    const struct thread *thread = ROW(experiment->threads, thread, thread_index);
    const struct tick *ticks = experiment_ticks(experiment, thread, error);
    if (!ticks)
        return -1;
    double end_s = fmin(seconds((double)thread->end_ns), positions->selection->window.to_s);
    const struct last_place *last = positions->last[thread_index];
    double since_s = last ? seconds((double)thread->end_ns - (double)last->age_ns) : end_s;
    if (since_s > end_s)
        last = NULL;
    *position = (struct position){.context = last ? last->context : NO_ROW,
                                  .is_asleep = last && last->is_asleep};
    for (uint32_t i = thread->tick_rows; i-- > 0;) {
        uint32_t context = ticks[i].context;
        if (ticks[i].time_ms / MS_PER_SECOND > end_s || !tells_place(experiment, context))
            continue;
        if (position->context == NO_ROW)
            position->context = context;
        if (!is_same_place(positions, context, position->context))
            break;
        since_s = MIN(since_s, ticks[i].time_ms / MS_PER_SECOND);
        position->ticks++;
        position->data_ticks += moves_data(experiment, context);
    }
    if (position->context == NO_ROW)
        return 0;
    position->for_s = MAX(end_s - since_s, 0);
    position->is_in_mpi = positions->places.site_of[position->context] != NO_ROW;
    position->context = cut_at_call(positions, position->context);
    return 0;
}
