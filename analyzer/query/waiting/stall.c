#include "analyzer/query/waiting/stall.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/sampled_ranks.h"
#include "analyzer/query/waiting/positions.h"

#include <math.h>

#define SHORTEST_STALL_S 3.0
#define LEAST_SHARE_OF_RUN 0.02

/* A loop that does little but call MPI also stays at one line, but it copies data. */
#define MOST_DATA_SHARE 0.02

/* Most jobs fail this test, which reads no tick. */
static bool may_end_waiting(const struct experiment *experiment)
{
    for (unsigned i = 0; i < experiment->last_places->len; i++) {
        const struct last_place *place = ROW(experiment->last_places, last_place, i);
        const struct thread *thread = ROW(experiment->threads, thread, place->thread);
        const struct process *process = thread_process(experiment, place->thread);
        if (process->is_rank && thread->tid == process->pid &&
            context_function(experiment, place->context)->category == CATEGORY_BINARY)
            return false;
    }
    return true;
}

static bool sleeps_on_other_threads(const struct positions *positions,
                                    const struct position *position)
{
    const struct experiment *experiment = positions->selection->experiment;
    for (uint32_t at = position->context; position->is_asleep && at != NO_ROW;
         at = ROW(experiment->contexts, context, at)->parent) {
        enum category category = positions->places.categories[at];
        if (category != CATEGORY_SYSTEM)
            return category == CATEGORY_PTHREAD || category == CATEGORY_OMP;
    }
    return false;
}

static bool is_waiting(const struct positions *positions, const struct position *position)
{
    if (position->context == NO_ROW)
        return false;
    if (position->is_in_mpi)
        return position->data_ticks <= MOST_DATA_SHARE * position->ticks;
    return positions->places.categories[position->context] == CATEGORY_OMP ||
           sleeps_on_other_threads(positions, position);
}

static double shortest_wait_s(const struct positions *positions, double least_s)
{
    const struct selection *selection = positions->selection;
    const struct experiment *experiment = selection->experiment;
    struct scope whole = selection_whole(selection);
    double end_s = seconds((double)experiment->run.wall_ns), wait_s = INFINITY;
    for (uint32_t i = 0; i < whole.count; i++) {
        uint32_t index = scope_thread(selection, &whole, i)->thread;
        const struct thread *thread = ROW(experiment->threads, thread, index);
        const struct process *process = thread_process(experiment, index);
        bool is_main = process->is_rank && thread->tid == process->pid;
        if (process->rank == NO_RANK || end_s - seconds((double)thread->end_ns) >= least_s ||
            !(is_main || scope_thread_is_working(selection, &whole, i)))
            continue;
        struct position position;
        struct error ignored; /* the summary has read the same file */
        if (positions_find(positions, index, &position, &ignored) < 0 ||
            !is_waiting(positions, &position) || position.for_s < least_s)
            return 0;
        wait_s = MIN(wait_s, position.for_s);
    }
    return isfinite(wait_s) ? wait_s : 0;
}

double stall_seconds(const struct selection *selection)
{
    const struct experiment *experiment = selection->experiment;
    double wall_s = seconds((double)experiment->run.wall_ns);
    double least_s = MAX(SHORTEST_STALL_S, LEAST_SHARE_OF_RUN * wall_s);
    bool has_end = selection->window.to_s >= wall_s;
    if (wall_s < least_s || !has_end || selection->threads->len < experiment->threads->len ||
        !ranks_are_all_known(experiment) || !may_end_waiting(experiment))
        return 0;
    struct positions positions;
    positions_init(&positions, selection);
    double wait_s = shortest_wait_s(&positions, least_s);
    positions_deinit(&positions);
    return wait_s;
}
