#include "analyzer/views/html/page.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/trust.h"
#include "analyzer/views/html/balance.h"
#include "analyzer/views/html/comparisons.h"
#include "analyzer/views/html/document.h"
#include "analyzer/views/html/flames.h"
#include "analyzer/views/html/heat_map.h"
#include "analyzer/views/html/hot_code.h"
#include "analyzer/views/html/rankings.h"
#include "analyzer/views/html/resources.h"
#include "analyzer/views/html/roofs.h"
#include "analyzer/views/html/summary.h"
#include "analyzer/views/html/ticks.h"
#include "analyzer/views/html/topology.h"
#include "common/params.h"

#include <math.h>

/* When the page comes out too large, the next attempt multiplies all limits by this. */
#define SHRINKAGE 0.4

/* The part of the page that several runs share equally, whatever their sizes. */
#define EQUALLY_SHARED 0.3

enum {
    LARGEST_PAGE_BYTES = 9900000,
    MOST_ATTEMPTS = 6,
    LONGEST_NAME = 1800,
    SHORTEST_CUT_NAME = 200, /* names are cut to this length on the fullest page */
    COMPARED_ROWS = 1000,
};

static json_t *describe_ranges(const struct ranges *ranges)
{
    char list[RANGES_MAX * 24];
    ranges_format(ranges, list, sizeof list);
    return value_text(ranges->count ? list : NULL);
}

/* The value of each option that narrows the page, or null. */
static json_t *describe_filter(const struct filter *filter)
{
    g_autofree char *window = isfinite(filter->to_s)
                                  ? g_strdup_printf("%.15g-%.15g", filter->from_s, filter->to_s)
                                  : g_strdup_printf("%.15g-", filter->from_s);
    const struct json_field fields[] = {
        {"launch", describe_ranges(&filter->launches)},
        {"ranks", describe_ranges(&filter->ranks)},
        {"nodes", value_text(filter->nodes)},
        {"time", value_text(filter->has_window ? window : NULL)},
        {0},
    };
    return value_object(fields);
}

static json_t *describe_start(const struct run *run)
{
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_utc((gint64)seconds((double)run->start_unix_ns));
    g_autofree char *text = g_date_time_format(start, "%Y-%m-%d %H:%M UTC");
    return value_text(text);
}

static json_t *describe_timeline(const struct page_run *run, enum level level, struct error *error)
{
    const struct json_field fields[] = {
        {"heat_map", heat_map_describe(run, level, error)},
        {"balance", balance_describe(run, level)},
        {0},
    };
    return value_object(fields);
}

static json_t *describe_run(const struct page_run *run, const char *name, const char *path,
                            struct error *error)
{
    const struct experiment *experiment = run->experiment;
    bool is_doubtful;
    g_autofree char *trust = trust_line(experiment, &run->summary->overview, &is_doubtful);
    const struct json_field fields[] = {
        {"name", value_text(name)},
        {"path", value_text(path)},
        {"command", value_text(experiment_text(experiment, experiment->run.command))},
        {"started", describe_start(&experiment->run)},
        {"filter", describe_filter(&run->selection->filter)},
        {"trust", value_text(trust)},
        {"is_doubtful", json_boolean(is_doubtful)},
        {"has_call_chains", json_boolean(experiment->run.backtrace != BACKTRACE_OFF)},
        {"summary", summary_describe(run->summary)},
        {"flames", flames_describe(run, error)},
        {"startup_frames", flames_describe_startup(run)},
        {"rank_timeline", describe_timeline(run, LEVEL_PROCESS, error)},
        {"thread_timeline", describe_timeline(run, LEVEL_THREAD, error)},
        {"resources", resources_describe(run, error)},
        {"roofs", roofs_describe(run)},
        {"topology", topology_describe(run)},
        {"hot_code", hot_code_describe(run, error)},
        {"ranks", balance_describe_ranks(run)},
        {"ticks", ticks_describe(run, error)},
        {0},
    };
    json_auto_t *described = value_object(fields);
    return described && rankings_describe(described, run, error) == 0 ? json_incref(described)
                                                                      : NULL;
}

/* Divides the page among the runs by their threads. Each also gets a fixed part, so that a small
 * run is still shown. */
static double share_of_page(const GArray *runs, const struct compared_run *run)
{
    double threads = 0;
    for (unsigned i = 0; i < runs->len; i++)
        threads += ROW(runs, compared_run, i)->summary->cpus_needed;
    return MIN(run->summary->cpus_needed / MAX(threads, 1) + EQUALLY_SHARED / runs->len, 1);
}

static json_t *describe_runs(const GArray *runs, const struct page_options *options,
                             struct texts *texts, double room, struct error *error)
{
    json_auto_t *described = json_array();
    for (unsigned i = 0; i < runs->len; i++) {
        const struct compared_run *given = ROW(runs, compared_run, i);
        struct page_run run = {
            .options = options,
            .summary = given->summary,
            .texts = texts,
            .room = room * share_of_page(runs, given),
        };
        page_run_init(&run);
        json_t *description = describe_run(&run, given->path, options->paths->pdata[i], error);
        page_run_deinit(&run);
        if (json_array_append_new(described, description) < 0)
            return NULL;
    }
    return json_incref(described);
}

static GString *build_page(const GArray *runs, const struct page_options *options, double room,
                           struct error *error)
{
    struct texts texts;
    texts_init(&texts, SHORTEST_CUT_NAME + (size_t)((LONGEST_NAME - SHORTEST_CUT_NAME) * room));
    const struct json_field fields[] = {
        {"version", json_string(LPROF_VERSION)},
        {"runs", describe_runs(runs, options, &texts, room, error)},
        {"comparisons", comparisons_describe(runs, options->scaling, &texts,
                                             (unsigned)ceil(COMPARED_ROWS * room), error)},
        {"texts", json_incref(texts.list)},
        {0},
    };
    json_auto_t *data = value_object(fields);
    texts_deinit(&texts);
    return data ? document_create(data) : NULL;
}

GString *page_create(const GArray *runs, const struct page_options *options, struct error *error)
{
    for (int attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
        GString *page = build_page(runs, options, pow(SHRINKAGE, attempts), error);
        if (!page || page->len <= LARGEST_PAGE_BYTES)
            return page;
        g_string_free(page, true);
    }
    error_set(error, "%u runs do not fit into a page of 10 MB: give fewer", runs->len);
    return NULL;
}
