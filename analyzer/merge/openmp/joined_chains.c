#include "analyzer/merge/openmp/joined_chains.h"

#include "analyzer/merge/openmp/pair_table.h"
#include "analyzer/query/categories.h"

static const char *const wait_names[OPENMP_ROLE_COUNT] = {
    [OPENMP_BARRIER_WAIT] = "[OpenMP barrier wait]",
    [OPENMP_LOCK_WAIT] = "[OpenMP lock wait]",
    [OPENMP_SERIAL_WAIT] = "[OpenMP wait for work]",
};

/* The same places are asked for in every process, so the latest answers are kept at hand. */
struct known_place {
    uint32_t context, fork, place;
};

enum {
    KNOWN_PLACE_BITS = 16,
    KNOWN_PLACE_PROBES = 4,
    PROBE_STEP = 40503, /* far, because successive contexts fill successive entries */
};

/* The first four tables lead from a pair of numbers to a row. */
struct joined_chains {
    struct experiment *experiment;
    const struct sampled_chains *sampled;
    GHashTable *children;        /* a context's, by parent and location */
    GHashTable *frames;          /* a context's, by sampled context and fork */
    GHashTable *wait_locations;  /* by module and role */
    GHashTable *entry_locations; /* by function */
    GHashTable *estimated;       /* a set of forks */
    GByteArray *roles;           /* of the locations that were added */
    struct known_place *known_places;
};

struct joined_chains *joined_chains_create(struct experiment *experiment,
                                           const struct sampled_chains *sampled)
{
    struct joined_chains *joined = g_new(struct joined_chains, 1);
    *joined = (struct joined_chains){
        .experiment = experiment,
        .sampled = sampled,
        .children = g_hash_table_new(NULL, NULL),
        .frames = g_hash_table_new(NULL, NULL),
        .wait_locations = g_hash_table_new(NULL, NULL),
        .entry_locations = g_hash_table_new(NULL, NULL),
        .estimated = g_hash_table_new(NULL, NULL),
        .roles = g_byte_array_new(),
        .known_places = g_new0(struct known_place, 1 << KNOWN_PLACE_BITS),
    };
    for (uint32_t i = 0; i < experiment->contexts->len; i++) {
        const struct context *context = ROW(experiment->contexts, context, i);
        pair_table_keep(joined->children, pair(context->parent, context->location), i);
    }
    return joined;
}

static uint32_t child(struct joined_chains *joined, uint32_t parent, uint32_t location)
{
    uint32_t row = pair_table_find(joined->children, pair(parent, location));
    if (row != NO_ROW)
        return row;
    struct context added = {.parent = parent, .location = location};
    g_array_append_val(joined->experiment->contexts, added);
    return pair_table_keep(joined->children, pair(parent, location),
                           joined->experiment->contexts->len - 1);
}

/* Adds a location at the start of a function. */
static uint32_t add_location(struct joined_chains *joined, uint32_t index, uint8_t role)
{
    const struct function *function = ROW(joined->experiment->functions, function, index);
    struct location location = {.address = function->address,
                                .function = index,
                                .loop = NO_ROW,
                                .inlined = NO_ROW,
                                .file = function->file,
                                .line = function->line};
    g_byte_array_append(joined->roles, &role, 1);
    return g_array_append_val(joined->experiment->locations, location)->len - 1;
}

static uint32_t wait_location(struct joined_chains *joined, uint32_t module, enum openmp_role role)
{
    uint32_t row = pair_table_find(joined->wait_locations, pair(module, role));
    if (row != NO_ROW)
        return row;
    struct experiment *experiment = joined->experiment;
    struct function function = {.module = module,
                                .kind = FUNCTION_NAMED,
                                .category = CATEGORY_OMP,
                                .file = NO_ROW,
                                .name = experiment_intern(experiment, wait_names[role])};
    g_array_append_val(experiment->functions, function);
    return pair_table_keep(joined->wait_locations, pair(module, role),
                           add_location(joined, experiment->functions->len - 1, role));
}

/* Repeats beneath `onto` the runtime's frames from its caller down to the sampled `context`. */
static uint32_t copy_runtime(struct joined_chains *joined, uint32_t context, uint32_t onto)
{
    if (context == NO_ROW || !joined->sampled->of[context].is_runtime)
        return onto;
    return child(joined, copy_runtime(joined, context_parent(joined->experiment, context), onto),
                 context_location_row(joined->experiment, context));
}

/* The context beneath which `function` runs in a fork's region. For anything but the region's own
 * body, that is a frame of the body. */
static uint32_t within_region(struct joined_chains *joined, uint32_t fork, uint32_t function)
{
    uint32_t call = context_location_row(joined->experiment, fork);
    uint32_t region = joined->sampled->calls[call].region;
    uint32_t caller = copy_runtime(joined, joined->sampled->body_callers[call], fork);
    if (region == NO_ROW || region == function)
        return caller;
    uint32_t location = pair_table_find(joined->entry_locations, pair(region, 0));
    if (location == NO_ROW)
        location = pair_table_keep(joined->entry_locations, pair(region, 0),
                                   add_location(joined, region, OPENMP_WORK));
    return child(joined, caller, location);
}

/* The joined context for the frame of a sampled one. */
static uint32_t place_frame(struct joined_chains *joined, uint32_t context, uint32_t fork)
{
    const struct sampled_chain *chain = &joined->sampled->of[context];
    if (chain->entry == NO_ROW)
        return context;
    uint32_t row = pair_table_find(joined->frames, pair(context, fork));
    if (row != NO_ROW)
        return row;
    uint32_t function = context_location(joined->experiment, context)->function;
    uint32_t parent;
    if (context == chain->worker_entry && fork != NO_ROW)
        parent = within_region(joined, fork, function);
    else if (context == chain->entry && chain->fork != NO_ROW && chain->fork == chain->caller)
        parent = within_region(joined, place_frame(joined, chain->fork, fork), function);
    else
        parent = place_frame(joined, context_parent(joined->experiment, context), fork);
    return pair_table_keep(
        joined->frames, pair(context, fork),
        child(joined, parent, context_location_row(joined->experiment, context)));
}

static uint32_t find_place(struct joined_chains *joined, uint32_t context, uint32_t fork)
{
    const struct experiment *experiment = joined->experiment;
    const struct sampled_chain *chain = &joined->sampled->of[context];
    bool is_idle = sampled_chain_is_idle(chain);
    bool is_wait = chain->kind >= RUNTIME_CALL_FORK && chain->caller != NO_ROW;
    if (!chain->is_runtime || !(is_idle || is_wait))
        return place_frame(joined, context, fork);

    uint32_t first = context, parent;
    while (joined->sampled->of[context_parent(experiment, first)].is_runtime)
        first = context_parent(experiment, first);
    enum openmp_role role =
        chain->kind == RUNTIME_CALL_LOCK ? OPENMP_LOCK_WAIT : OPENMP_BARRIER_WAIT;
    if (is_idle && fork == NO_ROW) {
        role = OPENMP_SERIAL_WAIT;
        parent = context_parent(experiment, first);
    } else if (is_idle) {
        parent = within_region(joined, fork, NO_ROW);
    } else if (chain->caller == chain->fork) {
        parent = within_region(joined, place_frame(joined, chain->fork, fork), NO_ROW);
    } else {
        bool is_named = context_function(experiment, first)->kind == FUNCTION_NAMED;
        parent = place_frame(joined, is_named ? first : chain->caller, fork);
    }
    return child(joined, parent,
                 wait_location(joined, context_function(experiment, first)->module, role));
}

uint32_t joined_chains_place(struct joined_chains *joined, uint32_t context, uint32_t fork)
{
    /* The stored context is one too high, so that a zeroed entry matches nothing. */
    struct known_place *known = NULL;
    uint32_t hash = context + fork * 2654435761U;
    for (int probe = 0; probe < KNOWN_PLACE_PROBES; probe++, hash += PROBE_STEP) {
        known = &joined->known_places[hash % (1U << KNOWN_PLACE_BITS)];
        if (known->context == context + 1 && known->fork == fork)
            return known->place;
        if (known->context == 0)
            break;
    }
    *known = (struct known_place){context + 1, fork, find_place(joined, context, fork)};
    return known->place;
}

void joined_chains_mark_estimated(struct joined_chains *joined, uint32_t fork)
{
    g_hash_table_add(joined->estimated, GUINT_TO_POINTER(fork));
}

static uint32_t add_region(struct joined_chains *joined, uint32_t fork, uint32_t function)
{
    struct openmp_region region = {
        .context = fork,
        .function = function,
        .is_estimated = g_hash_table_contains(joined->estimated, GUINT_TO_POINTER(fork)),
    };
    return g_array_append_val(joined->experiment->openmp_regions, region)->len - 1;
}

void joined_chains_describe(struct joined_chains *joined)
{
    struct experiment *experiment = joined->experiment;
    const struct sampled_chains *sampled = joined->sampled;
    g_autofree uint8_t *categories = categories_by_context(experiment);
    g_autofree struct openmp_context *beneath =
        g_new0(struct openmp_context, experiment->contexts->len);
    for (uint32_t i = 0; i < experiment->contexts->len; i++) {
        struct context context = *ROW(experiment->contexts, context, i);
        struct openmp_context own = {.region = NO_ROW, .lock = NO_ROW};
        if (context.parent != NO_ROW)
            own = beneath[context.parent];
        own.role = categories[i] == CATEGORY_OMP ? OPENMP_RUNTIME : OPENMP_WORK;
        const struct runtime_call *call = NULL;
        if (context.location < sampled->location_count)
            call = &sampled->calls[context.location];
        else
            own.role = joined->roles->data[context.location - sampled->location_count];
        if (call && call->kind == RUNTIME_CALL_LOCK)
            own.lock = i;
        else if (call && call->lock != NO_ROW)
            own.lock = pair_table_find(joined->children, pair(context.parent, call->lock));
        uint32_t function = context_location(experiment, i)->function;
        if ((i < sampled->context_count && sampled->of[i].worker_entry == i) ||
            context_function(experiment, i)->kind == FUNCTION_TRUNCATED)
            own.region = add_region(joined, i, function);
        g_array_append_val(experiment->openmp_contexts, own);
        beneath[i] = own;
        if (call && call->kind == RUNTIME_CALL_FORK)
            beneath[i].region = add_region(joined, i, call->region);
    }
}

void joined_chains_destroy(struct joined_chains *joined)
{
    g_hash_table_unref(joined->children);
    g_hash_table_unref(joined->frames);
    g_hash_table_unref(joined->wait_locations);
    g_hash_table_unref(joined->entry_locations);
    g_hash_table_unref(joined->estimated);
    g_byte_array_unref(joined->roles);
    g_free(joined->known_places);
    g_free(joined);
}
