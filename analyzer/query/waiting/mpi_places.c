#include "analyzer/query/waiting/mpi_places.h"

#include "analyzer/query/categories.h"
#include "spool/row_index.h"

struct place_finder {
    struct mpi_places *places;
    const struct experiment *experiment;
    struct row_index *sites, *works;
    GArray *frames;
    bool *is_startup;
    bool *leads_to_mpi; /* by function */
    uint32_t *callers;  /* by context in MPI: the context that called MPI, or NO_ROW */
};

bool mpi_call_initialises(const char *call)
{
    return g_str_equal(call, "MPI_Init") || g_str_equal(call, "MPI_Init_thread");
}

bool mpi_call_starts_or_ends(const char *call)
{
    return mpi_call_initialises(call) || g_str_equal(call, "MPI_Finalize");
}

/* MPI functions call each other. The outermost one is the call that the program made. */
static uint32_t find_site(struct place_finder *finder, uint32_t context)
{
    const struct experiment *experiment = finder->experiment;
    struct mpi_places *places = finder->places;
    uint32_t parent = ROW(experiment->contexts, context, context)->parent;
    uint32_t outer = parent == NO_ROW ? NO_ROW : places->site_of[parent];
    uint32_t caller = finder->callers[context] = outer == NO_ROW ? parent : finder->callers[parent];
    text_id call = context_function(experiment, context)->mpi_call;
    if (outer != NO_ROW && (!call || *ROW(places->sites, mpi_site, outer)->call != '['))
        return outer;

    uint32_t entry = context_location(experiment, context)->function;
    struct mpi_site site = {.call = call ? experiment_text(experiment, call) : "[no known call]",
                            .at = NO_SOURCE_LINE,
                            .function = entry,
                            .entry = entry};
    site.is_communication = call && !mpi_call_starts_or_ends(site.call);
    if (caller != NO_ROW && !finder->is_startup[caller]) {
        frames_append(g_array_set_size(finder->frames, 0), experiment, caller);
        site.caller = ROW(finder->frames, source_frame, 0)->name;
        site.at = ROW(finder->frames, source_frame, 0)->at;
        site.function = context_location(experiment, caller)->function;
        finder->leads_to_mpi[site.function] = true;
    }
    return row_index_intern(finder->sites, &site);
}

static bool serves_its_caller(const struct function *function)
{
    return function->category != CATEGORY_BINARY && function->category != CATEGORY_OTHERS &&
           function->category != CATEGORY_PYTHON;
}

static uint32_t find_place(struct place_finder *finder, uint32_t context)
{
    const struct experiment *experiment = finder->experiment;
    const struct location *location = context_location(experiment, context);
    const struct function *function = context_function(experiment, context);
    uint32_t parent = ROW(experiment->contexts, context, context)->parent;
    if (!function_is_code(function))
        return NO_ROW;
    if (serves_its_caller(function) && parent != NO_ROW && !finder->is_startup[parent] &&
        finder->places->place_of[parent] != NO_ROW)
        return finder->places->place_of[parent];

    struct work_place place = {experiment_text(experiment, function->name),
                               {function->file, function->line},
                               location->function,
                               parent};
    /* A function that calls MPI drives the steps. Its phases may have been inlined into it. */
    for (uint32_t at = location->inlined; at != NO_ROW && finder->leads_to_mpi[place.function];) {
        const struct inlined *inlined = ROW(experiment->inlineds, inlined, at);
        place.name = experiment_text(experiment, inlined->name);
        place.declared = (struct source_line){inlined->file, inlined->line};
        at = inlined->parent;
    }
    return row_index_intern(finder->works, &place);
}

void mpi_places_init(struct mpi_places *places, const struct experiment *experiment)
{
    uint32_t count = experiment->contexts->len;
    *places = (struct mpi_places){
        .sites = g_array_new(false, false, sizeof(struct mpi_site)),
        .places = g_array_new(false, false, sizeof(struct work_place)),
        .site_of = g_new(uint32_t, count),
        .place_of = g_new(uint32_t, count),
        .categories = categories_by_context(experiment),
    };
    g_autoptr(row_index) sites =
        row_index_create(places->sites, offsetof(struct mpi_site, function));
    g_autoptr(row_index) works = row_index_create(places->places, sizeof(struct work_place));
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    g_autofree bool *is_startup = frames_find_startup(experiment);
    g_autofree bool *leads_to_mpi = g_new0(bool, experiment->functions->len);
    g_autofree uint32_t *callers = g_new(uint32_t, count);
    struct place_finder finder = {places, experiment, sites,        works,
                                  frames, is_startup, leads_to_mpi, callers};
    for (uint32_t i = 0; i < count; i++)
        places->site_of[i] = places->categories[i] == CATEGORY_MPI ? find_site(&finder, i) : NO_ROW;
    for (uint32_t i = 0; i < count; i++)
        places->place_of[i] = places->site_of[i] == NO_ROW ? find_place(&finder, i) : NO_ROW;
}

void mpi_places_deinit(struct mpi_places *places)
{
    g_array_unref(places->sites);
    g_array_unref(places->places);
    g_free(places->site_of);
    g_free(places->place_of);
    g_free(places->categories);
}
