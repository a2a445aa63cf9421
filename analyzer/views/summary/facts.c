#include "analyzer/views/summary/facts.h"

#include "analyzer/advice/phrases.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/resources/exits.h"
#include "analyzer/query/summary/optimisation.h"

#define LEAST_SHOWN_PCT 0.5

enum {
    HOTTEST_FUNCTIONS = 3
};

static const char *separator(const GString *text, const char *between)
{
    return text->len > 0 ? between : "";
}

static void describe_mpi_calls(GString *text, const struct summary *summary)
{
    g_string_append(text, phrase_mpi_calls(summary, true).text);
}

static void describe_efficiency(GString *text, const struct summary *summary)
{
    const struct efficiency *efficiency = &summary->efficiency;
    if (!efficiency_has_factor(efficiency, FACTOR_PARALLEL))
        return;
    g_string_assign(text, phrase_range(efficiency_factor(efficiency, FACTOR_PARALLEL)).text);
    bool is_first = true;
    for (enum factor factor = FACTOR_PARALLEL + 1; factor < FACTOR_COUNT; factor++) {
        if (!efficiency_has_factor(efficiency, factor))
            continue;
        g_string_append_printf(text, is_first ? "; %s is lost to %s" : ", %s to %s",
                               phrase_range(efficiency_loss(efficiency, factor)).text,
                               factor_loss_name(factor));
        is_first = false;
    }
    if (efficiency->launches > 1)
        g_string_append_printf(text, " (launch %u, the largest of %u; --launch= picks another)",
                               efficiency->launch, efficiency->launches);
}

static void describe_slowest(GString *text, const struct summary *summary)
{
    const struct efficiency *efficiency = &summary->efficiency;
    if (!efficiency_has_factor(efficiency, FACTOR_RANK_BALANCE))
        return;
    g_string_printf(text, "%s, with %s outside MPI (mean %s, least %s)",
                    phrase_rank(summary, &efficiency->slowest).text,
                    phrase_seconds(seconds(efficiency->loads->slowest_ns)).text,
                    phrase_seconds(seconds(efficiency->loads->mean_ns)).text,
                    phrase_seconds(seconds(efficiency->fastest.loads->mean_ns)).text);
    if (efficiency->nodes > 1 && efficiency->nodes < efficiency->ranks)
        g_string_append_printf(text, "; node %s, with %s a rank",
                               summary_node_name(summary, efficiency->slowest_node),
                               phrase_seconds(seconds(efficiency->slowest_node_ns)).text);
}

static void describe_hottest(GString *text, const struct summary *summary)
{
    const struct table *functions = ranking_table(summary->functions);
    for (unsigned i = 0, shown = 0; i < functions->rows->len && shown < HOTTEST_FUNCTIONS; i++) {
        const struct ranking_row *row = table_row(functions, i);
        if (row->coverage_pct < LEAST_SHOWN_PCT ||
            !work_is_code(summary->work, summary->selection->experiment, row->group))
            continue;
        g_string_append_printf(text, "%s%s %.0f%%", separator(text, ", "),
                               phrase_work(summary, row->group).text, row->coverage_pct);
        shown++;
    }
    if (text->len > 0)
        g_string_append(text, " (of the CPU time)");
}

static void describe_loops(GString *text, const struct summary *summary)
{
    const struct code_figures *code = &summary->code;
    if (code->loops.count == 0)
        return;
    g_string_printf(text, "%.0f%% of the CPU time; innermost %.0f%%, vectorised %.0f%%",
                    code->loops.pct, code->innermost_loops.pct, code->vector_loops.pct);
    const struct ranking_row *hottest = code->vector_loops.hottest;
    if (code->vector_loops.pct >= LEAST_SHOWN_PCT && hottest->node_vector_bits > 0)
        g_string_append_printf(text, " (the hottest uses %.0f of %.0f bits)",
                               hottest->loop.vector_bits, hottest->node_vector_bits);
}

/* Whether a compiler flag affects the speed of the code. */
static bool affects_speed(const char *flag)
{
    static const char *const prefixes[] = {
        "-O",     "-march",    "-mcpu",       "-mavx",    "-msse4",     "-mprefer",
        "-x",     "-ffast",    "-fopenmp",    "-qopenmp", "-flto",      "-fno-math",
        "-ftree", "-fno-tree", "-fno-inline", "-funroll", "-fsanitize", "-fcheck",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(flag, prefixes[i]))
            return true;
    return false;
}

static void describe_compiler(GString *text, const struct summary *summary)
{
    const struct code_figures *code = &summary->code;
    if (code->compiler_pct < LEAST_SHOWN_PCT) {
        if (code->loops.count > 0)
            g_string_append(text, "unknown: the hot code has no debug information (-g)");
        return;
    }
    /* GCC records -march=native as the processor's name followed by all its features. The name is
     * enough. */
    bool names_processor = flags_name_processor(code->compiler);
    g_auto(GStrv) words = g_strsplit(code->compiler, " ", -1);
    bool is_in_flags = false;
    for (char **word = words; *word; word++) {
        is_in_flags |= **word == '-';
        bool is_implied = names_processor &&
                          (g_str_has_prefix(*word, "-mavx") || g_str_has_prefix(*word, "-msse"));
        if (!is_in_flags || (affects_speed(*word) && !is_implied))
            g_string_append_printf(text, "%s%s", separator(text, " "), *word);
    }
    g_string_append_printf(text, " (%.0f%% of the CPU time)", code->compiler_pct);
}

static void describe_node(GString *text, const struct summary *summary)
{
    const struct selection *selection = summary->selection;
    const struct experiment *experiment = selection->experiment;
    if (selection->threads->len == 0)
        return;
    uint32_t node =
        thread_process(experiment, ROW(selection->threads, selected_thread, 0)->thread)->node;
    struct node_shape shape = node_shape_of(experiment, node, NULL);
    if (shape.cpus == 0)
        return;
    g_string_printf(text, "%s: %s; %u socket%s, %u NUMA node%s, %u core%s, %u CPU%s",
                    summary_node_name(summary, node),
                    experiment_text(experiment, ROW(experiment->nodes, node, node)->cpu_model),
                    shape.packages, plural(shape.packages), shape.numa_nodes,
                    plural(shape.numa_nodes), shape.cores, plural(shape.cores), shape.cpus,
                    plural(shape.cpus));
}

static void describe_binding(GString *text, const struct summary *summary)
{
    const struct placement *placement = &summary->placement;
    const struct {
        const char *name;
        double pct;
    } kinds[] = {
        {"pinned to a core", placement->pinned_pct},
        {"bound to their rank's cores", placement->confined_pct},
        {"unbound", placement->unbound_pct},
    };
    if (summary->overview.working_threads == 0)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].pct >= LEAST_SHOWN_PCT)
            g_string_append_printf(text, "%s%.0f%% %s", separator(text, ", "), kinds[i].pct,
                                   kinds[i].name);
    g_string_append_printf(text, "%s%.0f migration%s; waiting for a CPU %.0f%%",
                           separator(text, "; "), placement->migrations,
                           plural(placement->migrations), placement->preempted_pct);
    if (placement->oversubscribed_nodes > 0)
        g_string_append_printf(text, "; %u node%s oversubscribed", placement->oversubscribed_nodes,
                               plural(placement->oversubscribed_nodes));
}

static void fact_clear(void *fact)
{
    g_free(((struct fact *)fact)->text);
}

static GArray *facts_create(void)
{
    GArray *facts = g_array_new(false, false, sizeof(struct fact));
    g_array_set_clear_func(facts, fact_clear);
    return facts;
}

GArray *summary_headlines(const struct summary *summary)
{
    GArray *facts = facts_create();
    for (const struct summary_topic *const *topic = summary_topics; *topic; topic++) {
        if ((*topic)->add_headlines)
            (*topic)->add_headlines(facts, summary);
    }
    return facts;
}

bool summary_has_ended_normally(const struct summary *summary)
{
    g_autoptr(GArray) headlines = summary_headlines(summary);
    return headlines->len == 0 && summary->overview.is_complete &&
           tasks_have_succeeded(summary->selection);
}

GArray *summary_facts(const struct summary *summary)
{
    static const struct {
        const char *label;
        void (*describe)(GString *text, const struct summary *summary);
    } topics[] = {
        {"MPI calls", describe_mpi_calls}, {"Efficiency", describe_efficiency},
        {"Slowest", describe_slowest},     {"Hottest", describe_hottest},
        {"Loops", describe_loops},         {"Compiler", describe_compiler},
        {"Node", describe_node},           {"Binding", describe_binding},
    };
    GArray *facts = facts_create();
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        g_autoptr(GString) text = g_string_new("");
        topics[i].describe(text, summary);
        if (text->len > 0)
            facts_add(facts, topics[i].label, g_steal_pointer(&text));
    }
    for (const struct summary_topic *const *topic = summary_topics; *topic; topic++) {
        if ((*topic)->add_facts)
            (*topic)->add_facts(facts, summary);
    }
    return facts;
}
