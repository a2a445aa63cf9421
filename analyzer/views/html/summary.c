#include "analyzer/views/html/summary.h"

#include "analyzer/advice/advice.h"
#include "analyzer/advice/phase_phrases.h"
#include "analyzer/views/summary/facts.h"

enum {
    MOST_MPI_CALLS = 4,
    MOST_WARNINGS = 20,
};

json_t *summary_describe_activities(const struct summary *summary)
{
    json_t *activities = json_array();
    for (enum activity_kind kind = 0; kind < ACTIVITY_COUNT; kind++) {
        const struct json_field fields[] = {
            {"key", json_string(activity_key(kind))},
            {"name", json_string(activity_name(kind))},
            {"pct", value_number(summary->activity_pct[kind])},
            {"most_pct", value_number(summary->most_pct[kind])},
            {0},
        };
        json_array_append_new(activities, value_object(fields));
    }
    return activities;
}

static json_t *describe_mpi_calls(const GArray *calls)
{
    json_t *described = json_array();
    for (unsigned i = 0; i < MIN(calls->len, MOST_MPI_CALLS); i++) {
        const struct mpi_call *call = ROW(calls, mpi_call, i);
        json_array_append_new(described, json_pack("{so so}", "name", value_text(call->name), "pct",
                                                   value_number(call->pct)));
    }
    return described;
}

static json_t *describe_losses(const struct efficiency *efficiency)
{
    json_t *losses = json_array();
    for (enum factor factor = FACTOR_PARALLEL + 1; factor < FACTOR_COUNT; factor++) {
        if (!efficiency_has_factor(efficiency, factor))
            continue;
        struct pct_range range = efficiency_loss(efficiency, factor);
        json_array_append_new(losses,
                              json_pack("{ss ss so so}", "name", factor_loss_name(factor), "text",
                                        phrase_range(range).text, "low", value_number(range.low),
                                        "high", value_number(range.high)));
    }
    return losses;
}

static json_t *describe_efficiency(const struct efficiency *efficiency)
{
    return efficiency->is_known
               ? json_string(phrase_range(efficiency_factor(efficiency, FACTOR_PARALLEL)).text)
               : json_null();
}

static json_t *describe_facts(const GArray *facts)
{
    json_t *described = json_array();
    for (unsigned i = 0; i < facts->len; i++)
        json_array_append_new(described, json_pack("{ss so}", "label", ROW(facts, fact, i)->label,
                                                   "text", value_text(ROW(facts, fact, i)->text)));
    return described;
}

static json_t *describe_phase(const struct summary *summary, const struct phase *phase)
{
    json_t *activities = json_object();
    for (enum activity_kind kind = 0; kind < ACTIVITY_COUNT; kind++)
        json_object_set_new(activities, activity_key(kind),
                            value_number(phase->activity_pct[kind]));
    const struct json_field fields[] = {
        {"function", value_text(phase->function)},
        {"name", value_text(phrase_phase_name(summary, phase).text)},
        {"text", value_text(phrase_phase(summary, phase).text)},
        {"pct", value_number(phase->inclusive_pct)},
        {"activity_pct", activities},
        {0},
    };
    return value_object(fields);
}

static json_t *describe_phases(const struct summary *summary)
{
    const GArray *phases = phases_of(summary);
    json_t *described = json_array();
    for (unsigned i = 0; phases && i < phases->len; i++)
        json_array_append_new(described, describe_phase(summary, ROW(phases, phase, i)));
    return described;
}

static json_t *describe_advice(const GArray *list)
{
    json_t *described = json_array();
    for (unsigned i = 0; i < list->len; i++) {
        const struct advice *advice = ROW(list, advice, i);
        json_array_append_new(described, json_pack("{ss so so so}", "id", advice->id, "title",
                                                   value_text(advice_title(advice).text),
                                                   "evidence", value_text(advice->evidence),
                                                   "remedy", value_text(advice->remedy)));
    }
    return described;
}

static json_t *describe_warnings(const struct experiment *experiment)
{
    json_t *described = json_array();
    for (unsigned i = 0; i < MIN(experiment->warnings->len, MOST_WARNINGS); i++) {
        const struct warning *warning = ROW(experiment->warnings, warning, i);
        json_array_append_new(
            described,
            json_pack("{so so}", "nodes", value_text(experiment_text(experiment, warning->nodes)),
                      "text", value_text(experiment_text(experiment, warning->text))));
    }
    return described;
}

json_t *summary_describe(const struct summary *summary)
{
    const struct experiment *experiment = summary->selection->experiment;
    const struct overview *overview = &summary->overview;
    g_autoptr(GArray) advice = advice_for(summary);
    g_autoptr(GArray) headlines = summary_headlines(summary);
    g_autoptr(GArray) facts = summary_facts(summary);
    const struct json_field fields[] = {
        {"wall_time_s", value_number(overview->wall_time_s)},
        {"cpu_time_s", value_number(overview->cpu_time_s)},
        {"nodes", json_integer(overview->nodes)},
        {"ranks", json_integer(overview->ranks)},
        {"threads", json_integer(overview->threads)},
        {"working_threads", json_integer(overview->working_threads)},
        {"samples", value_number(overview->samples)},
        {"rate_hz", json_integer(experiment->run.rate_hz)},
        {"activities", summary_describe_activities(summary)},
        {"mpi_calls", describe_mpi_calls(summary->mpi_calls)},
        {"efficiency", describe_efficiency(&summary->efficiency)},
        {"losses", describe_losses(&summary->efficiency)},
        {"headlines", describe_facts(headlines)},
        {"has_ended_normally", json_boolean(summary_has_ended_normally(summary))},
        {"phases", describe_phases(summary)},
        {"facts", describe_facts(facts)},
        {"advice", describe_advice(advice)},
        {"warnings", describe_warnings(experiment)},
        {"warning_count", json_integer(experiment->warnings->len)},
        {0},
    };
    return value_object(fields);
}
