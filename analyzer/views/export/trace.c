#include "analyzer/query/resources/series.h"
#include "analyzer/query/timeline/call_events.h"
#include "analyzer/text/escape.h"
#include "analyzer/views/export/export.h"
#include "analyzer/views/export/frame_names.h"

#include <math.h>

enum {
    MOST_TICKS = 5 * 1000 * 1000 /* beyond this, no viewer opens the file */
};

struct tracer {
    FILE *stream;
    const struct selection *selection;
    struct grouping *frames;
    GPtrArray *names; /* of the frames, as JSON */
    char track[64];   /* the members that name the thread */
    bool has_events;
};

static void begin_event(struct tracer *tracer, char phase)
{
    fprintf(tracer->stream, "%s\n{\"ph\":\"%c\",%s", tracer->has_events ? "," : "", phase,
            tracer->track);
    tracer->has_events = true;
}

static void print_track_name(struct tracer *tracer, const char *kind, const char *name)
{
    g_autoptr(GString) quoted = g_string_new("");
    escape_json(quoted, name);
    begin_event(tracer, 'M');
    fprintf(tracer->stream, ",\"name\":\"%s_name\",\"args\":{\"name\":%s}}", kind, quoted->str);
}

/* Process ids repeat from node to node, so the trace identifies a process by its row in the
 * experiment. */
static void begin_track(struct tracer *tracer, const struct thread *thread, bool is_new_process)
{
    const struct experiment *experiment = tracer->selection->experiment;
    const struct process *process = ROW(experiment->processes, process, thread->process);
    g_snprintf(tracer->track, sizeof tracer->track, "\"pid\":%u,\"tid\":%u", thread->process + 1,
               thread->tid);
    print_track_name(tracer, "thread", experiment_text(experiment, thread->name));
    if (!is_new_process)
        return;
    g_autoptr(GString) name = g_string_new("");
    if (process->is_rank)
        g_string_printf(name, "rank %u: ", process->rank);
    g_string_append_printf(
        name, "%s (pid %u on %s)", experiment_text(experiment, thread->name), process->pid,
        experiment_text(experiment, ROW(experiment->nodes, node, process->node)->name));
    print_track_name(tracer, "process", name->str);
}

static void print_event(const struct call_event *event, void *data)
{
    struct tracer *tracer = data;
    begin_event(tracer, event->is_entry ? 'B' : 'E');
    fprintf(tracer->stream, ",\"ts\":%lld,\"name\":%s}", llround(event->moment_us),
            (const char *)tracer->names->pdata[event->frame]);
}

static int print_threads(struct tracer *tracer, struct error *error)
{
    const struct selection *selection = tracer->selection;
    uint32_t process = NO_ROW;
    for (unsigned i = 0; i < selection->threads->len; i++) {
        const struct thread *thread = ROW(selection->experiment->threads, thread,
                                          ROW(selection->threads, selected_thread, i)->thread);
        if (thread->tick_rows == 0)
            continue;
        begin_track(tracer, thread, thread->process != process);
        process = thread->process;
        if (call_events_replay(tracer->frames, thread, print_event, tracer, error) < 0)
            return -1;
    }
    return 0;
}

/* A counter keeps its value until its next event, so each is set at the start of its span. */
static int print_series(struct tracer *tracer, struct error *error)
{
    struct table *table = series_table(tracer->selection, error);
    if (!table)
        return -1;
    g_autoptr(GString) name = g_string_new("");
    for (guint i = 0; i < table->rows->len; i++) {
        const struct series_row *row = table_row(table, i);
        g_autofree char *plain = g_strjoin(" ", row->metric, row->device, NULL);
        escape_json(g_string_truncate(name, 0), plain);
        g_snprintf(tracer->track, sizeof tracer->track, "\"pid\":%u", row->process + 1);
        begin_event(tracer, 'C');
        fprintf(tracer->stream, ",\"ts\":%lld,\"name\":%s,\"args\":{\"value\":%.0f}}",
                llround(row->start_s * 1e6), name->str, row->value);
    }
    table_destroy(table);
    return 0;
}

int export_trace(FILE *stream, const struct selection *selection, struct error *error)
{
    double ticks = call_events_count_ticks(selection);
    if (ticks > MOST_TICKS)
        return error_set(error,
                         "a trace holds at most %d samples, and this one would have %.0f: choose "
                         "fewer with --ranks, --nodes or --time",
                         MOST_TICKS, ticks);
    struct grouping *frames = grouping_create(selection, GROUP_BY_FRAME);
    g_autoptr(GPtrArray) names = export_frame_names(frames, escape_json);
    struct tracer tracer = {stream, selection, frames, names, "", false};
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", stream);
    int result = print_threads(&tracer, error);
    if (result == 0)
        result = print_series(&tracer, error);
    if (result == 0)
        fputs("\n]}\n", stream);
    grouping_destroy(frames);
    return result;
}
