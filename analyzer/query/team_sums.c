#include "analyzer/query/team_sums.h"

#include "analyzer/query/selection/parts.h"

#include <math.h>

struct kind_sums {
    const struct team_sum *kind;
    double *sums;
    uint32_t size;
    text_id label; /* of its stored rows, or 0 */
};

struct team_pass {
    struct kind_sums kinds[MOST_TEAM_SUMS];
    unsigned count;
    bool is_storing; /* otherwise there is one kind */
};

static char *label_of(const struct team_sum *kind)
{
    return g_strdup_printf("%s %s", kind->name, LPROF_VERSION);
}

static text_id find_label(const struct experiment *experiment, const struct team_sum *kind)
{
    g_autofree char *wanted = label_of(kind);
    for (guint i = 0; i < experiment->block_sums->len; i++) {
        text_id label = ROW(experiment->block_sums, block_sum, i)->label;
        if (g_str_equal(experiment_text(experiment, label), wanted))
            return label;
    }
    return 0;
}

static const struct block_sum *find_stored(const struct part *part, text_id label)
{
    const struct experiment *experiment = part->selection->experiment;
    for (guint i = 0; part->block && i < experiment->block_sums->len; i++) {
        const struct block_sum *stored = ROW(experiment->block_sums, block_sum, i);
        if (stored->label == label &&
            ROW(experiment->blocks, thread_block, stored->block) == part->block)
            return stored;
    }
    return NULL;
}

static void add_value(const struct kind_sums *to, uint32_t index, double value)
{
    bool is_maximum = to->kind->is_maximum && to->kind->is_maximum(index);
    to->sums[index] = is_maximum ? MAX(to->sums[index], value) : to->sums[index] + value;
}

static int add_stored(const struct kind_sums *to, const struct experiment *experiment,
                      const struct block_sum *stored, struct error *error)
{
    const struct block_value *values = experiment_fetch(
        experiment, EXPERIMENT_BLOCK_VALUES, stored->first_value, stored->value_rows, error);
    for (uint32_t i = 0; values && i < stored->value_rows; i++)
        if (values[i].index < to->size)
            add_value(to, values[i].index, values[i].value);
    return values ? 0 : -1;
}

static int add_part(void *data, const struct part *part, struct error *error)
{
    struct team_pass *pass = data;
    const struct block_sum *stored =
        pass->is_storing ? NULL : find_stored(part, pass->kinds->label);
    if (stored)
        return add_stored(pass->kinds, part->selection->experiment, stored, error);
    struct team *team = team_of(part->selection);
    int result;
    for (uint32_t next = 0; (result = team_next(team, &part->scope, &next, error)) > 0;)
        for (unsigned i = 0; i < pass->count; i++)
            if (pass->kinds[i].kind->add(pass->kinds[i].sums, team, error) < 0)
                return -1;
    return result;
}

static void *create_pass(const void *whole)
{
    struct team_pass *pass = g_memdup2(whole, sizeof *pass);
    for (unsigned i = 0; i < pass->count; i++)
        pass->kinds[i].sums = g_new0(double, pass->kinds[i].size);
    return pass;
}

static void destroy_pass(void *data)
{
    struct team_pass *pass = data;
    for (unsigned i = 0; i < pass->count; i++)
        g_free(pass->kinds[i].sums);
    g_free(pass);
}

static void store_sums(const struct kind_sums *from, const struct part *part)
{
    const struct experiment *experiment = part->selection->experiment;
    struct block_sum stored = {
        .block = (uint32_t)(part->block - ROW(experiment->blocks, thread_block, 0)),
        .label = from->label,
        .first_value = experiment->block_values->len,
    };
    for (uint32_t index = 0; index < from->size; index++)
        if (from->sums[index] > 0 && isfinite(from->sums[index]))
            g_array_append_val(experiment->block_values,
                               ((struct block_value){from->sums[index], index}));
    stored.value_rows = experiment->block_values->len - stored.first_value;
    g_array_append_val(experiment->block_sums, stored);
}

static void join_part(void *whole, void *data, const struct part *part)
{
    struct team_pass *pass = data;
    for (unsigned i = 0; i < pass->count; i++) {
        const struct kind_sums *from = &pass->kinds[i];
        if (pass->is_storing)
            store_sums(from, part);
        for (uint32_t index = 0; index < from->size; index++) {
            if (from->sums[index] != 0)
                add_value(&((struct team_pass *)whole)->kinds[i], index, from->sums[index]);
            from->sums[index] = 0;
        }
    }
}

static int run_pass(struct team_pass *pass, const struct selection *selection,
                    const struct scope *scope, struct error *error)
{
    const struct part_job job = {create_pass, destroy_pass, add_part, join_part,
                                 .takes_blocks = pass->kinds->label != 0};
    return parts_add_up(&job, pass, selection, scope, error);
}

int team_sums_add(const struct team_sum *kind, const struct selection *selection,
                  const struct scope *scope, double *sums, struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    if (experiment->openmp_regions->len == 0)
        return 0;
    struct team_pass pass = {
        .kinds = {{kind, .size = kind->size(experiment), find_label(experiment, kind)}},
        .count = 1};
    pass.kinds->sums = sums;
    return run_pass(&pass, selection, scope, error);
}

int team_sums_store(const struct team_sum *const kinds[MOST_TEAM_SUMS],
                    struct experiment *experiment, const struct selection *selection,
                    struct error *error)
{
    if (experiment->openmp_regions->len == 0 || experiment->blocks->len == 0)
        return 0;
    struct team_pass model = {.is_storing = true};
    for (unsigned i = 0; i < MOST_TEAM_SUMS && kinds[i]; i++, model.count++) {
        g_autofree char *label = label_of(kinds[i]);
        model.kinds[i] = (struct kind_sums){kinds[i], NULL, kinds[i]->size(experiment),
                                            experiment_intern(experiment, label)};
    }
    struct team_pass *pass = create_pass(&model);
    int result = run_pass(pass, selection, &selection->whole, error);
    destroy_pass(pass);
    return result;
}
