#include "analyzer/merge/openmp/sampled_chains.h"

#include "analyzer/merge/openmp/pair_table.h"
#include "analyzer/query/categories.h"
#include "common/patterns.h"

/* One region may run whatever function it is passed. The first this many calls beneath its entry
 * tell such uses apart. */
enum {
    PATH_DEPTH = 4
};

static const char *function_name(const struct experiment *experiment, uint32_t context)
{
    return experiment_text(experiment, context_function(experiment, context)->name);
}

/* Whether that frame of the runtime runs regions rather than tasks. In a worker of GCC's runtime it
 * is the thread's first. */
static bool calls_bodies(const struct sampled_chains *chains, const struct experiment *experiment,
                         uint32_t context)
{
    uint32_t parent = context_parent(experiment, context);
    return (parent != NO_ROW && chains->of[parent].is_thread_root) ||
           g_str_has_prefix(function_name(experiment, context), "GOMP_parallel") ||
           g_str_equal(function_name(experiment, context), "__kmp_invoke_microtask");
}

/* In a static program, the C library's functions have the program's category. */
static bool starts_threads(const struct experiment *experiment, uint32_t context,
                           enum category category)
{
    return category == CATEGORY_SYSTEM || category == CATEGORY_PTHREAD ||
           patterns_match("clone clone3 __clone* thread_start start_thread",
                          function_name(experiment, context));
}

static void find_boundaries(struct sampled_chains *chains, const struct experiment *experiment)
{
    static const struct sampled_chain above_roots = {.path = NO_ROW,
                                                     .caller = NO_ROW,
                                                     .fork = NO_ROW,
                                                     .entry = NO_ROW,
                                                     .worker_entry = NO_ROW,
                                                     .path_end = NO_ROW,
                                                     .is_thread_root = true};
    g_autofree uint8_t *categories = categories_by_context(experiment);
    g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL); /* by shorter path and function */
    for (uint32_t i = 0; i < chains->context_count; i++) {
        uint32_t parent = context_parent(experiment, i);
        const struct sampled_chain *above = parent == NO_ROW ? &above_roots : &chains->of[parent];
        struct sampled_chain *chain = &chains->of[i];
        *chain = *above;
        chain->is_runtime = categories[i] == CATEGORY_OMP;
        chain->is_body = false;
        chain->is_rootless |= context_function(experiment, i)->kind > FUNCTION_UNNAMED;
        chain->is_thread_root =
            above->is_thread_root && starts_threads(experiment, i, categories[i]);
        if (chain->is_runtime) {
            chain->is_worker |= above->is_thread_root && parent != NO_ROW &&
                                !g_str_has_prefix(function_name(experiment, parent), "_dl_");
            if (!above->is_runtime)
                chain->caller = above->is_thread_root ? NO_ROW : parent;
            continue;
        }
        chain->depth++;
        if (above->is_runtime) {
            chain->entry = i;
            chain->is_body = calls_bodies(chains, experiment, parent);
            chain->path = NO_ROW;
            chain->depth = 0;
            if (sampled_chain_is_idle(above))
                chain->worker_entry = i;
        }
        if (chain->entry != NO_ROW && chain->depth < PATH_DEPTH) {
            gpointer key = pair(chain->path, context_location(experiment, i)->function);
            chain->path = pair_table_find(paths, key);
            if (chain->path == NO_ROW)
                chain->path = pair_table_keep(paths, key, i);
            chain->path_end = i;
        }
    }
}

/* Finds what each call into the runtime is for. Where a function ends in a jump to the runtime, its
 * caller's code does not show that. The name of the runtime's first frame then decides, unless
 * other callers are known to take a lock through the same function. */
static void find_calls(struct sampled_chains *chains, const struct experiment *experiment,
                       const enum runtime_call_kind *kinds)
{
    g_autofree bool *calls_runtime = g_new0(bool, chains->location_count + 1);
    g_autoptr(GArray) first_frames = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < chains->context_count; i++) {
        const struct sampled_chain *chain = &chains->of[i];
        if (chain->is_runtime && chain->caller != NO_ROW &&
            chain->caller == context_parent(experiment, i) &&
            context_function(experiment, chain->caller)->kind != FUNCTION_TRUNCATED) {
            calls_runtime[context_location_row(experiment, chain->caller)] = true;
            g_array_append_val(first_frames, i);
        }
    }
    chains->calls = runtime_calls_find(experiment, calls_runtime);
    g_autofree bool *takes_lock = g_new0(bool, experiment->functions->len);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < first_frames->len; i++) {
            uint32_t frame = g_array_index(first_frames, uint32_t, i);
            uint32_t function = context_location(experiment, frame)->function;
            struct runtime_call *call =
                &chains->calls[context_location_row(experiment, chains->of[frame].caller)];
            takes_lock[function] |= call->kind == RUNTIME_CALL_LOCK;
            if (call->kind == RUNTIME_CALL_UNKNOWN)
                call->kind = takes_lock[function] ? RUNTIME_CALL_LOCK : kinds[function];
        }
    }
}

static void note_entry(struct sampled_chains *chains, const struct experiment *experiment,
                       uint32_t entry)
{
    uint32_t parent = context_parent(experiment, entry);
    uint32_t fork = context_location_row(experiment, chains->of[entry].caller);
    if (chains->body_callers[fork] == NO_ROW)
        chains->body_callers[fork] = parent;
    if (chains->calls[fork].region == NO_ROW &&
        strstr(function_name(experiment, entry), "(OpenMP region"))
        chains->calls[fork].region = context_location(experiment, entry)->function;
}

static void find_forks(struct sampled_chains *chains, const struct experiment *experiment,
                       const enum runtime_call_kind *kinds)
{
    for (uint32_t i = 0; i < chains->context_count; i++) {
        struct sampled_chain *chain = &chains->of[i];
        uint32_t parent = context_parent(experiment, i);
        if (parent == NO_ROW)
            continue;
        chain->fork = chains->of[parent].fork;
        if (chain->is_runtime) {
            enum runtime_call_kind own = kinds[context_location(experiment, i)->function];
            chain->kind = chain->caller == parent
                              ? chains->calls[context_location_row(experiment, parent)].kind
                              : chains->of[parent].kind;
            if (chain->caller == parent && chain->kind == RUNTIME_CALL_FORK)
                chain->fork = parent;
            if (own != RUNTIME_CALL_UNKNOWN)
                chain->kind = own;
        } else if (chain->is_body && chain->fork != NO_ROW && chain->fork == chain->caller) {
            note_entry(chains, experiment, i);
        }
    }
}

/* A sleeping thread's chain may end within the runtime. It waits for what other chains wait for in
 * the same function. */
static void classify_truncated(struct sampled_chains *chains, const struct experiment *experiment)
{
    g_autofree uint8_t *seen =
        g_new0(uint8_t, experiment->functions->len); /* a bit for each kind */
    for (uint32_t i = 0; i < chains->context_count; i++) {
        const struct sampled_chain *chain = &chains->of[i];
        enum runtime_call_kind kind =
            chain->kind == RUNTIME_CALL_FORK || sampled_chain_is_idle(chain) ? RUNTIME_CALL_BARRIER
                                                                             : chain->kind;
        if (chain->is_runtime && kind != RUNTIME_CALL_UNKNOWN)
            seen[context_location(experiment, i)->function] |= 1U << kind;
    }
    for (uint32_t i = 0; i < chains->context_count; i++) {
        struct sampled_chain *chain = &chains->of[i];
        const struct location *location = context_location(experiment, i);
        if (!chain->is_runtime || chain->kind != RUNTIME_CALL_UNKNOWN || chain->caller == NO_ROW ||
            context_function(experiment, chain->caller)->kind != FUNCTION_TRUNCATED ||
            context_function(experiment, i)->category != CATEGORY_OMP)
            continue;
        if (seen[location->function] == 1U << RUNTIME_CALL_BARRIER)
            chain->kind = RUNTIME_CALL_BARRIER;
        else if (seen[location->function] == 1U << RUNTIME_CALL_LOCK)
            chain->kind = RUNTIME_CALL_LOCK;
    }
}

void sampled_chains_init(struct sampled_chains *chains, const struct experiment *experiment)
{
    *chains = (struct sampled_chains){
        .of = g_new0(struct sampled_chain, experiment->contexts->len + 1),
        .body_callers = g_new(uint32_t, experiment->locations->len + 1),
        .context_count = experiment->contexts->len,
        .location_count = experiment->locations->len,
    };
    for (uint32_t i = 0; i < chains->location_count; i++)
        chains->body_callers[i] = NO_ROW;
    g_autofree enum runtime_call_kind *kinds =
        g_new0(enum runtime_call_kind, experiment->functions->len);
    for (uint32_t i = 0; i < experiment->functions->len; i++) {
        const struct function *function = ROW(experiment->functions, function, i);
        if (function->category == CATEGORY_OMP)
            kinds[i] = runtime_call_kind_of(experiment_text(experiment, function->name));
    }
    find_boundaries(chains, experiment);
    find_calls(chains, experiment, kinds);
    find_forks(chains, experiment, kinds);
    classify_truncated(chains, experiment);
}

void sampled_chains_deinit(struct sampled_chains *chains)
{
    g_free(chains->of);
    g_free(chains->calls);
    g_free(chains->body_callers);
}
