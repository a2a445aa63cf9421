#include "analyzer/query/selection/parts.h"

#include "h5schema/pipeline.h"

struct part_slot {
    struct selection selection; /* a copy */
    struct part part;
    void *sums; /* NULL until the slot is used */
};

struct part_cutter {
    const struct selection *selection;
    const struct scope *scope;
    const GArray *blocks; /* NULL if none is to be used */
    uint32_t next, next_block;
};

struct part_run {
    const struct part_job *job;
    void *whole;
    struct part_cutter cutter;
    struct part_slot slots[PIPELINE_SLOTS];
};

/* The block that begins with that thread of the scope, if the scope has all of it. */
static const struct thread_block *block_at(struct part_cutter *cutter, uint32_t index)
{
    const struct selected_thread *first = scope_thread(cutter->selection, cutter->scope, index);
    for (; cutter->blocks && cutter->next_block < cutter->blocks->len; cutter->next_block++) {
        const struct thread_block *block = ROW(cutter->blocks, thread_block, cutter->next_block);
        if (block->first_thread < first->thread)
            continue;
        uint32_t last = block->thread_rows - 1;
        bool is_inside = block->first_thread == first->thread &&
                         last < cutter->scope->count - index &&
                         first[last].thread == first->thread + last;
        return is_inside ? block : NULL;
    }
    return NULL;
}

static uint32_t end_of_plain_part(struct part_cutter *cutter)
{
    const struct selection *selection = cutter->selection;
    uint32_t end = cutter->next;
    for (uint64_t rows = 0; end < cutter->scope->count; end++) {
        const struct selected_thread *thread = scope_thread(selection, cutter->scope, end);
        if (end > cutter->next && thread->process != thread[-1].process &&
            (rows >= selection->part_rows || block_at(cutter, end)))
            break;
        rows += thread->rows;
    }
    return end;
}

static struct part cut_part(struct part_cutter *cutter)
{
    const struct scope *scope = cutter->scope;
    const struct thread_block *block = block_at(cutter, cutter->next);
    struct scope own = {
        .level = scope->level,
        .first = scope->first + cutter->next,
        .count = block ? block->thread_rows : end_of_plain_part(cutter) - cutter->next,
        .threshold = scope->threshold,
    };
    cutter->next += own.count;
    return (struct part){cutter->selection, own, block};
}

static bool start_part(void *data, unsigned index)
{
    struct part_run *run = data;
    struct part_slot *slot = &run->slots[index];
    if (run->cutter.next == run->cutter.scope->count)
        return false;
    if (!slot->sums) {
        selection_open_copy(&slot->selection, run->cutter.selection);
        slot->sums = run->job->create ? run->job->create(run->whole) : run->whole;
    }
    slot->part = cut_part(&run->cutter);
    slot->part.selection = &slot->selection;
    return true;
}

static int add_part(void *data, unsigned index, struct error *error)
{
    const struct part_run *run = data;
    return run->job->add(run->slots[index].sums, &run->slots[index].part, error);
}

static int join_part(void *data, unsigned index, struct error *error G_GNUC_UNUSED)
{
    const struct part_run *run = data;
    if (run->job->join)
        run->job->join(run->whole, run->slots[index].sums, &run->slots[index].part);
    return 0;
}

int parts_add_up(const struct part_job *job, void *whole, const struct selection *selection,
                 const struct scope *scope, struct error *error)
{
    static const struct pipeline_stages stages = {start_part, add_part, join_part};
    if (scope->count == 0)
        return 0;
    bool takes_blocks = job->takes_blocks && !selection->filter.has_window;
    const struct part_cutter cutter = {selection, scope,
                                       takes_blocks ? selection->experiment->blocks : NULL, 0, 0};
    struct part_cutter trial = cutter;
    struct part first = cut_part(&trial);
    if (first.scope.count == scope->count)
        return job->add(whole, &first, error);

    g_autofree struct part_run *run = g_new(struct part_run, 1);
    *run = (struct part_run){.job = job, .whole = whole, .cutter = cutter};
    int result = pipeline_run(&stages, run, true, error);
    for (unsigned i = 0; i < PIPELINE_SLOTS && run->slots[i].sums; i++) {
        if (job->destroy)
            job->destroy(run->slots[i].sums);
        selection_close_copy(&run->slots[i].selection);
    }
    return result;
}
