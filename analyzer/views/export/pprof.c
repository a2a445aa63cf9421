/* The messages and their field numbers are those of pprof's profile.proto. */
#include "analyzer/query/costs/costs.h"
#include "analyzer/query/figures.h"
#include "analyzer/text/escape.h"
#include "analyzer/views/export/export.h"
#include "analyzer/views/export/protobuf.h"

#include <libdeflate.h>
#include <math.h>

enum field {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    LOCATION_LINE = 4,
};

enum {
    COMPRESSION_LEVEL = 1
};

/* CPU time comes last, where pprof looks first. */
static const struct {
    enum measure measure;
    const char *type, *unit;
} sample_types[] = {
    {MEASURE_SAMPLES, "samples", "count"},
    {MEASURE_BLOCKED_NS, "asleep", "nanoseconds"},
    {MEASURE_TIME_NS, "cpu", "nanoseconds"},
};

struct pprof_writer {
    const struct selection *selection;
    const struct experiment *experiment;
    GString *profile;
    GHashTable *strings, *functions; /* the number of each that has been written */
};

/* `text` must outlive the writer. */
static uint64_t string_index(struct pprof_writer *writer, const char *text)
{
    gpointer index;
    if (!g_hash_table_lookup_extended(writer->strings, text, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(writer->strings));
        g_hash_table_insert(writer->strings, (gpointer)text, index);
        GString *escaped = g_string_new("");
        escape_plain(escaped, text);
        protobuf_put_bytes(writer->profile, PROFILE_STRING, escaped);
    }
    return GPOINTER_TO_UINT(index);
}

static uint64_t text_index(struct pprof_writer *writer, text_id text)
{
    return string_index(writer, experiment_text(writer->experiment, text));
}

/* A line's file is that of its function, so a function has an entry for each file of its lines. */
static uint64_t function_id(struct pprof_writer *writer, text_id name, uint32_t file)
{
    gpointer key = GSIZE_TO_POINTER((size_t)file << 32 | name);
    uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->functions, key));
    if (id)
        return id;
    id = g_hash_table_size(writer->functions) + 1;
    g_hash_table_insert(writer->functions, key, GSIZE_TO_POINTER(id));
    uint64_t name_index = text_index(writer, name);
    uint64_t file_index =
        file == NO_ROW ? 0 : string_index(writer, source_file_path(writer->experiment, file));

    /* Without a system name, pprof leaves the name as it is. */
    protobuf_put_bytes(writer->profile, PROFILE_FUNCTION,
                       PROTOBUF_MESSAGE(id, name_index, 0, file_index));
    return id;
}

/* Its lines run from the innermost inlined call out to the function itself. */
static void put_location(struct pprof_writer *writer, uint32_t index)
{
    const struct experiment *experiment = writer->experiment;
    const struct location *location = ROW(experiment->locations, location, index);
    const struct function *function = ROW(experiment->functions, function, location->function);
    GString *message = PROTOBUF_MESSAGE(index + 1, function->module + 1, location->address);
    uint32_t file = location->file, line = location->line;
    for (uint32_t at = location->inlined;;) {
        const struct inlined *call = at == NO_ROW ? NULL : ROW(experiment->inlineds, inlined, at);
        uint64_t id = function_id(writer, call ? call->name : function->name, file);
        protobuf_put_bytes(message, LOCATION_LINE, PROTOBUF_MESSAGE(id, line));
        if (!call)
            break;
        file = call->call_file;
        line = call->call_line;
        at = call->parent;
    }
    protobuf_put_bytes(writer->profile, PROFILE_LOCATION, message);
}

/* Addresses are those of the ELF file, so each mapping starts at 0. Its last four fields tell pprof
 * that all names and lines are given, and that it need not open the file. */
static void put_mapping(struct pprof_writer *writer, uint32_t index)
{
    const struct module *module = ROW(writer->experiment->modules, module, index);
    uint64_t path = text_index(writer, module->path),
             build_id = text_index(writer, module->build_id);
    protobuf_put_bytes(
        writer->profile, PROFILE_MAPPING,
        PROTOBUF_MESSAGE(index + 1, 0, INT64_MAX, 0, path, build_id, true, true, true, true));
}

/* pprof names a profile after its first mapping, which is therefore the hottest executable's. */
static void put_mappings(struct pprof_writer *writer, const struct costs *costs)
{
    uint32_t first = NO_ROW;
    double most_ns = 0;
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        const struct function *function = context_function(writer->experiment, context);
        if (function->category == CATEGORY_BINARY && costs->inclusive_ns[context] > most_ns) {
            most_ns = costs->inclusive_ns[context];
            first = function->module;
        }
    }
    if (first != NO_ROW)
        put_mapping(writer, first);
    for (uint32_t i = 0; i < writer->experiment->modules->len; i++)
        if (i != first)
            put_mapping(writer, i);
}

static void put_sample(struct pprof_writer *writer, const double *own, uint32_t leaf)
{
    GString *values = g_string_new("");
    bool is_empty = true;
    for (size_t i = 0; i < G_N_ELEMENTS(sample_types); i++) {
        if (!selection_knows_measure(writer->selection, sample_types[i].measure))
            continue;
        protobuf_put_varint(values, (uint64_t)round(own[sample_types[i].measure]));
        is_empty &= own[sample_types[i].measure] == 0;
    }
    if (is_empty) {
        g_string_free(values, true);
        return;
    }
    GString *locations = g_string_new(""), *sample = g_string_new("");
    const GArray *contexts = writer->experiment->contexts;
    for (uint32_t at = leaf; at != NO_ROW; at = ROW(contexts, context, at)->parent)
        protobuf_put_varint(locations, ROW(contexts, context, at)->location + 1);
    protobuf_put_bytes(sample, SAMPLE_LOCATIONS, locations);
    protobuf_put_bytes(sample, SAMPLE_VALUES, values);
    protobuf_put_bytes(writer->profile, PROFILE_SAMPLE, sample);
}

static void put_value_type(struct pprof_writer *writer, unsigned field, size_t index)
{
    uint64_t type = string_index(writer, sample_types[index].type);
    uint64_t unit = string_index(writer, sample_types[index].unit);
    protobuf_put_bytes(writer->profile, field, PROTOBUF_MESSAGE(type, unit));
}

static void put_header(struct pprof_writer *writer)
{
    const struct run *run = &writer->experiment->run;
    const struct time_window *window = &writer->selection->window;
    GString *profile = writer->profile;
    string_index(writer, ""); /* the format wants it first */
    for (size_t i = 0; i < G_N_ELEMENTS(sample_types); i++)
        if (selection_knows_measure(writer->selection, sample_types[i].measure))
            put_value_type(writer, PROFILE_SAMPLE_TYPE, i);
    put_value_type(writer, PROFILE_PERIOD_TYPE, G_N_ELEMENTS(sample_types) - 1);
    protobuf_put_number(profile, PROFILE_PERIOD, (uint64_t)(NS_PER_SECOND / MAX(run->rate_hz, 1)));
    protobuf_put_number(profile, PROFILE_COMMENT, text_index(writer, run->command));

    double from_ns = round(window->from_s * NS_PER_SECOND);
    double to_ns = round(window->to_s * NS_PER_SECOND);
    protobuf_put_number(profile, PROFILE_TIME_NANOS, run->start_unix_ns + (uint64_t)from_ns);
    protobuf_put_number(profile, PROFILE_DURATION_NANOS, (uint64_t)(to_ns - from_ns));
}

static int write_gzip(FILE *stream, const GString *bytes, struct error *error)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        return error_set(error, "no memory to compress the profile");
    size_t room = libdeflate_gzip_compress_bound(compressor, bytes->len);
    g_autofree void *packed = g_malloc(room);
    fwrite(packed, 1, libdeflate_gzip_compress(compressor, bytes->str, bytes->len, packed, room),
           stream);
    libdeflate_free_compressor(compressor);
    return 0;
}

static int write_profile(FILE *stream, const struct costs *costs, struct error *error)
{
    const struct experiment *experiment = costs->selection->experiment;
    g_autoptr(GString) profile = g_string_new("");
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    struct pprof_writer writer = {costs->selection, experiment, profile, strings, functions};
    put_header(&writer);
    put_mappings(&writer, costs);
    g_autofree bool *is_written = g_new0(bool, experiment->locations->len + 1);
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t location = ROW(experiment->contexts, context, context)->location;
        if (!is_written[location])
            put_location(&writer, location);
        is_written[location] = true;
        put_sample(&writer, costs_own(costs, context), context);
    }
    return write_gzip(stream, profile, error);
}

int export_pprof(FILE *stream, const struct selection *selection, struct error *error)
{
    struct costs *costs = costs_create(selection);
    struct scope whole = selection_whole(selection);
    int result = costs_gather(costs, &whole, error) < 0 ? -1 : write_profile(stream, costs, error);
    costs_destroy(costs);
    return result;
}
