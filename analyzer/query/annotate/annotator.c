#include "analyzer/query/annotate/annotator.h"

#include "analyzer/query/annotate/target.h"
#include "analyzer/query/costs/costs.h"

struct annotator {
    const struct selection *selection;
    struct costs *costs;
    double whole_ns;
    struct source_texts *texts;
};

struct annotator *annotator_create(const struct selection *selection, const char *source_folder,
                                   struct error *error)
{
    struct scope whole = selection_whole(selection);
    struct annotator *annotator = g_new(struct annotator, 1);
    *annotator = (struct annotator){selection, costs_create(selection), whole.cpu_ns,
                                    source_texts_create(selection->experiment, source_folder)};
    if (costs_gather(annotator->costs, &whole, error) < 0)
        g_clear_pointer(&annotator, annotator_destroy);
    return annotator;
}

void annotator_destroy(struct annotator *annotator)
{
    if (!annotator)
        return;
    costs_destroy(annotator->costs);
    source_texts_destroy(annotator->texts);
    g_free(annotator);
}

uint32_t annotator_hottest_function(const struct annotator *annotator)
{
    const struct experiment *experiment = annotator->selection->experiment;
    const struct costs *costs = annotator->costs;
    g_autofree double *own_ns = g_new0(double, experiment->functions->len);
    for (guint i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        own_ns[context_location(experiment, context)->function] +=
            costs_own(costs, context)[MEASURE_TIME_NS];
    }
    uint32_t hottest = NO_ROW;
    for (uint32_t i = 0; i < experiment->functions->len; i++)
        if (!annotator->selection->hidden_functions[i] &&
            function_is_code(ROW(experiment->functions, function, i)) &&
            (hottest == NO_ROW || own_ns[i] > own_ns[hottest]))
            hottest = i;
    return hottest;
}

static bool target_holds(const struct annotation_target *target, const struct location *location)
{
    const struct experiment *experiment = target->experiment;
    if (!target->loop)
        return ROW(experiment->functions, function, location->function) == target->function;
    for (uint32_t at = location->loop; at != NO_ROW; at = ROW(experiment->loops, loop, at)->parent)
        if (ROW(experiment->loops, loop, at) == target->loop)
            return true;
    return false;
}

static void gather_time(const struct costs *costs, struct annotation_target *target)
{
    const struct experiment *experiment = target->experiment;
    g_autofree bool *is_in_or_beneath = g_new0(bool, experiment->contexts->len);
    struct annotation *annotation = target->annotation;
    for (guint i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t parent = ROW(experiment->contexts, context, context)->parent;
        bool is_beneath = parent != NO_ROW && is_in_or_beneath[parent];
        struct timed_location timed = {context_location(experiment, context),
                                       costs_own(costs, context)[MEASURE_TIME_NS],
                                       is_beneath ? 0 : costs->inclusive_ns[context]};
        bool is_in = target_holds(target, timed.location);
        is_in_or_beneath[context] = is_in || is_beneath;
        if (!is_in)
            continue;
        annotation->time_s += seconds(timed.own_ns);
        annotation->coverage_pct += percent(timed.own_ns, target->whole_ns);
        annotation->inclusive_pct += target_inclusive_pct(target, timed.inclusive_ns);
        g_array_append_val(target->timed, timed);
    }
}

static struct annotation *annotate(struct annotator *annotator, uint32_t function,
                                   const struct loop *loop, struct error *error)
{
    const struct experiment *experiment = annotator->selection->experiment;
    g_autoptr(GArray) timed = g_array_new(false, false, sizeof(struct timed_location));
    g_autoptr(GArray) code_lines = g_array_new(false, false, sizeof(struct line));
    struct annotation_target target = {
        .experiment = experiment,
        .function = ROW(experiment->functions, function, function),
        .loop = loop,
        .timed = timed,
        .whole_ns = annotator->whole_ns,
        .annotation = annotation_create(),
    };
    gather_time(annotator->costs, &target);
    for (uint32_t i = 0; i < experiment->bodies->len; i++) {
        const struct body *body = ROW(experiment->bodies, body, i);
        bool is_wanted = loop ? i == loop->body : body->function == function;
        if (is_wanted && body->code_size &&
            annotate_instructions(&target, i, code_lines, error) < 0) {
            annotation_destroy(target.annotation);
            return NULL;
        }
    }
    if (target.annotation->instructions->rows->len == 0 &&
        target.function->category != CATEGORY_PYTHON)
        g_ptr_array_add(target.annotation->warnings,
                        g_strdup("No assembly: the experiment keeps none for generated code, for "
                                 "files that could not be read, or for minor callers."));
    annotate_lines(&target, code_lines, annotator->texts);
    return target.annotation;
}

struct annotation *annotate_function(struct annotator *annotator, uint32_t function,
                                     struct error *error)
{
    return annotate(annotator, function, NULL, error);
}

struct annotation *annotate_loop(struct annotator *annotator, uint32_t loop, struct error *error)
{
    const struct loop *row = ROW(annotator->selection->experiment->loops, loop, loop);
    return annotate(annotator, row->function, row, error);
}
