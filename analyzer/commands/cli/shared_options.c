#include "analyzer/commands/cli/shared_options.h"

#include "analyzer/commands/cli/assigned_categories.h"
#include "analyzer/query/compare/comparison.h"
#include "analyzer/views/output/records.h"

#include <math.h>

const char *const format_choices[] = {
    [FORMAT_TEXT] = "text", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", NULL};
const char *const scaling_choices[] = {
    [SCALING_NONE] = "none", [SCALING_STRONG] = "strong", [SCALING_WEAK] = "weak", NULL};

const struct command_option scope_filter_options[] = {
    {.heading = "Categories:"},
    CATEGORY_OPTION,
    {.heading = "Filters:"},
    {"--ranks=0-3,64", "only these ranks, with their child processes", .aliases = "rank"},
    {"--nodes=n[1-4],gpu*", "only these nodes", .aliases = "node"},
    {"--launch=2", "only what the second mpirun line started", .aliases = "launches"},
    {"--time=10-60", "only this part of the run, in seconds (also 10- or -60)",
     .aliases = "window"},
    {.synopsis = "--last=SECONDS", .help = "only the end of the run, or of what has run so far"},
    {.synopsis = "--from=SECONDS"},
    {.synopsis = "--to=SECONDS"},
    {0},
};

const struct command_option row_filter_options[] = {
    {"--modules=app,libm", "only rows of these executables and libraries", .aliases = "module"},
    {"--functions=solve*", "only rows of these functions", .aliases = "function"},
    {0},
};

/* Reads "90", "1.5s", "500ms", "2m" or "1h". An empty text leaves `seconds` alone. */
static bool parse_moment(const char *text, double *seconds)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"min", 60}, {"h", 3600}};
    g_autofree char *word = g_strstrip(g_strdup(text));
    if (!*word)
        return true;
    char *suffix;
    double number = g_ascii_strtod(word, &suffix);
    for (size_t i = 0; suffix != word && i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strcasecmp(suffix, units[i].suffix) == 0) {
            *seconds = number * units[i].seconds;
            return isfinite(number) && number >= 0;
        }
    }
    return false;
}

static int parse_window(struct filter *filter, const struct arguments *arguments,
                        struct error *error)
{
    const char *window = arguments_text(arguments, "time");
    const char *from = arguments_text(arguments, "from");
    const char *to = arguments_text(arguments, "to");
    filter->has_window = window || from || to;
    filter->from_s = 0;
    filter->to_s = INFINITY;
    const char *last = arguments_text(arguments, "last");
    if (last && filter->has_window)
        return error_set(error, "--last and --time each choose a part of the run: give only one");
    if (last && !(parse_moment(last, &filter->last_s) && filter->last_s > 0))
        return error_set(error, "--last must be a time such as 30, 500ms or 2m, not \"%s\"", last);
    filter->has_window |= last != NULL;
    bool is_valid = true;
    if (window) {
        g_auto(GStrv) ends = g_strsplit_set(window, "-:,", -1);
        is_valid = g_strv_length(ends) == 2 && parse_moment(ends[0], &filter->from_s) &&
                   parse_moment(ends[1], &filter->to_s);
    }
    if (!is_valid || (from && !parse_moment(from, &filter->from_s)) ||
        (to && !parse_moment(to, &filter->to_s)) || filter->from_s >= filter->to_s)
        return error_set(error, "a time window goes from one moment to a later one, in seconds "
                                "since the start: --time=10-60, --time=10- or --time=-60");
    return 0;
}

int categories_from_arguments(struct filter *filter, const struct arguments *arguments,
                              struct error *error)
{
    filter->categories = arguments_text(arguments, "category");
    return filter->categories ? assigned_categories_check(filter->categories, error) : 0;
}

int source_folder_from_arguments(const char **folder, const struct arguments *arguments,
                                 struct error *error)
{
    *folder = arguments_text(arguments, "source-dir");
    if (*folder && !g_file_test(*folder, G_FILE_TEST_IS_DIR))
        return error_set(error, "--source-dir: %s is not a folder", *folder);
    return 0;
}

int filter_from_arguments(struct filter *filter, const struct arguments *arguments,
                          struct error *error)
{
    *filter = (struct filter){.nodes = arguments_text(arguments, "nodes")};
    if (arguments_accept(arguments, "functions")) {
        filter->modules = arguments_text(arguments, "modules");
        filter->functions = arguments_text(arguments, "functions");
    }
    const char *ranks = arguments_text(arguments, "ranks");
    if (ranks && g_ascii_strcasecmp(ranks, "all") != 0 &&
        ranges_parse(&filter->ranks, ranks, error) < 0)
        return error_set(error, "--ranks: %s", error->text);
    const char *launches = arguments_text(arguments, "launch");
    if (launches && ranges_parse(&filter->launches, launches, error) < 0)
        return error_set(error, "--launch: %s", error->text);
    if (categories_from_arguments(filter, arguments, error) < 0)
        return -1;
    return parse_window(filter, arguments, error);
}
