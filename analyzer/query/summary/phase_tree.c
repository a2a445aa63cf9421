/* The contexts are first reduced to a tree of the functions that the program's author knows. Then,
 * from the top down, a function that has most of the run is replaced by its callees for as long as
 * that leads to one that drives several pieces of work. */
#include "analyzer/query/summary/phase_tree.h"

#include "analyzer/query/costs/frames.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/summary/work.h"
#include "common/python_names.h"
#include "spool/row_index.h"

/* Shares of the whole run. */
#define LEAST_DIVIDED_SHARE 0.5
#define LEAST_CALLEE_SHARE 0.03
#define LEAST_WHOLE_SHARE 0.9

/* Shares of one function's time. */
#define MOST_OWN_SHARE_OF_DRIVER 0.25
#define LEAST_IO_SHARE_OF_OUTPUT 0.7
#define LEAST_IO_SHARE_OF_PURE_OUTPUT 0.95
#define LEAST_SHARE_OF_SOLE_CALLEE 0.99

enum {
    ROOT
};

struct phase_node {
    const char *name;
    uint32_t parent;
    bool is_unnamed;

    /* The members above tell the nodes apart. */
    bool is_library; /* a call of MPI, of I/O or the like, whose inside is of no interest */
    uint32_t module; /* of a named function that is no library */
    bool is_own_python;
    bool is_outermost; /* of the program's functions: not even an unnamed one calls it */
    double own_ns, inclusive_ns, io_ns;

    uint32_t large_callees;
    bool calls_program; /* one of the large callees is no library */
    bool leads_to_driver, leads_to_own_python, is_divided;
    uint32_t phase;
};

/* Where the functions that a context calls hang in the tree. */
struct phase_origin {
    uint32_t node;
    bool is_in_python;
    bool is_in_program; /* the start-up frames are behind */
};

struct phase_tree {
    const struct experiment *experiment;
    GArray *nodes, *frames;
    struct row_index *index;
    GHashTable *by_name; /* a function's only node, or ROOT if it has several */
    bool has_python;     /* some Python frames were read */
};

static struct phase_node *node_at(const struct phase_tree *tree, uint32_t node)
{
    return ROW(tree->nodes, phase_node, node);
}

static uint32_t find_node(struct phase_tree *tree, struct phase_node node)
{
    uint32_t count = tree->nodes->len, found = row_index_intern(tree->index, &node);
    if (found == count) {
        bool is_first = !g_hash_table_contains(tree->by_name, node.name);
        g_hash_table_insert(tree->by_name, (gpointer)node.name,
                            GUINT_TO_POINTER(is_first ? found : ROOT));
    }
    return found;
}

/* The C library and the threads library are left open, since they call the program back. */
static bool is_library(enum category category)
{
    return category == CATEGORY_MPI || category == CATEGORY_IO || category == CATEGORY_MATH ||
           category == CATEGORY_STRING || category == CATEGORY_MEMORY || category == CATEGORY_GPU;
}

static uint32_t find_library_node(struct phase_tree *tree, uint32_t parent,
                                  const struct function *function)
{
    const struct experiment *experiment = tree->experiment;
    bool is_unnamed = function->kind == FUNCTION_UNNAMED;
    text_id name = is_unnamed           ? ROW(experiment->modules, module, function->module)->name
                   : function->mpi_call ? function->mpi_call
                                        : function->name;
    return find_node(tree, (struct phase_node){.name = experiment_text(experiment, name),
                                               .parent = parent,
                                               .is_library = true,
                                               .is_unnamed = is_unnamed});
}

/* A Python program's phases are its Python functions and never the interpreter's, not even while
 * the `python` command starts and ends. */
static bool enters_python(const struct phase_tree *tree, uint32_t context)
{
    const struct function *function = context_function(tree->experiment, context);
    const char *name = experiment_text(tree->experiment, function->name);
    return tree->has_python &&
           (function->category == CATEGORY_PYTHON || g_str_equal(name, "Py_BytesMain") ||
            g_str_equal(name, "Py_RunMain"));
}

/* Nobody knows which phase called the Python frames that could not be read. */
static bool is_unread(const struct phase_node *node)
{
    return node->name && g_str_equal(node->name, PYTHON_UNREAD_NAME);
}

static struct phase_origin add_frames(struct phase_tree *tree, struct phase_origin origin,
                                      uint32_t context, enum category category)
{
    const struct experiment *experiment = tree->experiment;
    const struct function *function = context_function(experiment, context);
    const char *name = experiment_text(experiment, function->name);
    bool is_python = function->category == CATEGORY_PYTHON;
    /* Beneath unread frames, a function has the callers that it has whenever they can be read. */
    if (is_python && is_unread(node_at(tree, origin.node))) {
        origin.node = GPOINTER_TO_UINT(g_hash_table_lookup(tree->by_name, name)) ?: origin.node;
        return origin;
    }
    if (node_at(tree, origin.node)->is_library || category == CATEGORY_OMP)
        return origin;
    /* Time in MPI outside any known call stays with the function that entered the library. */
    if (category == CATEGORY_MPI ? !function->mpi_call : origin.is_in_python && !is_python)
        return origin;
    /* What lies beneath unread frames would seem to be called from above them. */
    if (is_library(category) || (is_python && g_str_equal(name, PYTHON_UNREAD_NAME))) {
        origin.node = find_library_node(tree, origin.node, function);
    } else if (function->kind == FUNCTION_NAMED) {
        frames_append(g_array_set_size(tree->frames, 0), experiment, context);
        for (unsigned i = tree->frames->len; i-- > 0;) {
            name = ROW(tree->frames, source_frame, i)->name;
            origin.node = find_node(tree, (struct phase_node){.name = name,
                                                              .parent = origin.node,
                                                              .module = function->module});
            node_at(tree, origin.node)->is_outermost |= !origin.is_in_program;
            origin.is_in_program = true;
        }
        node_at(tree, origin.node)->is_own_python =
            function_is_own_python(experiment, context_location(experiment, context)->function);
    }
    origin.is_in_program = true;
    return origin;
}

static uint32_t add_time(struct phase_tree *tree, struct phase_origin origin, uint32_t context,
                         enum category category, double time_ns)
{
    const struct experiment *experiment = tree->experiment;
    const struct function *function = context_function(experiment, context);
    text_id module = ROW(experiment->modules, module, function->module)->name;
    uint32_t node = origin.node;
    if (node == ROOT && function->kind == FUNCTION_UNNAMED && module && !origin.is_in_python &&
        category != CATEGORY_MPI)
        node = find_node(tree, (struct phase_node){.name = experiment_text(experiment, module),
                                                   .is_unnamed = true});
    node_at(tree, node)->own_ns += time_ns;
    node_at(tree, node)->io_ns += category == CATEGORY_IO ? time_ns : 0;
    return node;
}

static void find_origins(struct phase_tree *tree, struct phase_origin *origins,
                         const uint8_t *categories)
{
    const struct experiment *experiment = tree->experiment;
    g_autofree bool *is_startup = frames_find_startup(experiment);
    for (uint32_t context = 0; context < experiment->contexts->len; context++) {
        uint32_t caller = ROW(experiment->contexts, context, context)->parent;
        struct phase_origin origin =
            caller == NO_ROW ? (struct phase_origin){.node = ROOT} : origins[caller];
        if (!origin.is_in_python && !node_at(tree, origin.node)->is_library &&
            enters_python(tree, context))
            origin = (struct phase_origin){.node = ROOT, .is_in_python = true};
        origins[context] =
            is_startup[context] ? origin : add_frames(tree, origin, context, categories[context]);
    }
}

/* Returns the node that has each context's own time, to be freed. */
static uint32_t *add_contexts(struct phase_tree *tree, const uint8_t *categories,
                              const struct context_time *times)
{
    uint32_t count = tree->experiment->contexts->len;
    g_autofree struct phase_origin *origins = g_new0(struct phase_origin, count + 1);
    find_origins(tree, origins, categories);
    /* Only now are all callers known that could stand for unread Python frames. */
    if (tree->has_python)
        find_origins(tree, origins, categories);
    uint32_t *nodes = g_new0(uint32_t, count + 1);
    for (uint32_t context = 0; context < count; context++)
        nodes[context] = add_time(tree, origins[context], context, categories[context],
                                  context_time_ns(&times[context]));
    return nodes;
}

static bool is_driver(const struct phase_node *node)
{
    return node->large_callees >= 2 && node->calls_program &&
           node->own_ns <= MOST_OWN_SHARE_OF_DRIVER * node->inclusive_ns;
}

/* Output is one phase to its user, however many routines share it. A function that is nearly the
 * whole run is more likely a program that does much I/O. */
static bool is_output(const struct phase_node *node, double all_ns)
{
    bool is_whole = node->inclusive_ns >= LEAST_WHOLE_SHARE * all_ns;
    return node->io_ns >= node->inclusive_ns *
                              (is_whole ? LEAST_IO_SHARE_OF_PURE_OUTPUT : LEAST_IO_SHARE_OF_OUTPUT);
}

static void sum_up(struct phase_tree *tree, double all_ns)
{
    for (uint32_t i = tree->nodes->len; i-- > ROOT + 1;) {
        struct phase_node *node = node_at(tree, i), *parent = node_at(tree, node->parent);
        node->inclusive_ns += node->own_ns;
        parent->inclusive_ns += node->inclusive_ns;
        parent->io_ns += node->io_ns;
        if (node->inclusive_ns >= LEAST_CALLEE_SHARE * all_ns && !is_unread(node)) {
            parent->large_callees++;
            parent->calls_program |= !node->is_library;
        }
        node->leads_to_driver = (node->leads_to_driver || is_driver(node)) &&
                                !is_output(node, all_ns) &&
                                node->inclusive_ns > LEAST_DIVIDED_SHARE * all_ns;
        parent->leads_to_driver |= node->leads_to_driver;
        parent->leads_to_own_python |= (node->is_own_python || node->leads_to_own_python) &&
                                       node->inclusive_ns > LEAST_DIVIDED_SHARE * all_ns;
    }
}

/* A function that several drivers call is one phase. `known` holds the largest node of each. */
static void join_phase(struct phase_tree *tree, GArray *phases, GHashTable *known,
                       struct phase_node *node, double all_ns)
{
    gpointer key =
        GSIZE_TO_POINTER((size_t)node->name << 2 | node->is_unnamed << 1 | node->is_divided);
    const struct phase_node *largest = g_hash_table_lookup(known, key);
    node->phase = largest ? largest->phase : g_array_set_size(phases, phases->len + 1)->len - 1;
    if (largest && largest->inclusive_ns >= node->inclusive_ns)
        return;
    g_hash_table_insert(known, key, node);
    const struct phase_node *driver = node_at(tree, node->parent);
    *ROW(phases, phase, node->phase) = (struct phase){
        .function = node->name,
        .is_unnamed = node->is_unnamed,
        .is_own_time = node->is_divided,
        .module = node->is_library || node->is_unnamed ? NO_ROW : node->module,
        .driver = driver->name,
        .driver_pct = percent(driver->inclusive_ns, all_ns),
    };
}

/* That a main program has all of the time tells nobody anything. Fortran's is called by `main`. */
static bool is_main(const struct phase_node *node, const struct phase_node *parent)
{
    return node->is_outermost ||
           (parent->is_outermost && g_str_equal(parent->name, "main") &&
            node->inclusive_ns >= LEAST_SHARE_OF_SOLE_CALLEE * parent->inclusive_ns);
}

static void choose_phases(struct phase_tree *tree, GArray *phases, double all_ns)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (uint32_t i = ROOT + 1; i < tree->nodes->len; i++) {
        struct phase_node *node = node_at(tree, i);
        const struct phase_node *parent = node_at(tree, node->parent);
        if (!parent->is_divided) {
            node->phase = parent->phase;
            continue;
        }
        if (is_unread(node)) {
            node->phase = NO_ROW;
            continue;
        }
        /* A pool of workers or a solver from a package only calls the user's function. */
        bool is_framework = node->leads_to_own_python && !node->is_own_python;
        node->is_divided = node->leads_to_driver || is_framework ||
                           (is_main(node, parent) && node->large_callees > 0 &&
                            node->inclusive_ns > LEAST_DIVIDED_SHARE * all_ns);
        join_phase(tree, phases, known, node, all_ns);
    }
}

uint32_t *phase_tree_divide(GArray *phases, const struct experiment *experiment,
                            const uint8_t *categories, const struct context_time *times,
                            bool has_python)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(struct phase_node));
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    struct phase_node root = {.is_divided = true, .phase = NO_ROW};
    g_array_append_val(nodes, root);
    g_autoptr(row_index) index = row_index_create(nodes, offsetof(struct phase_node, is_library));
    struct phase_tree tree = {experiment, nodes, frames, index, by_name, has_python};

    uint32_t *owners = add_contexts(&tree, categories, times);
    double all_ns = 0;
    for (uint32_t i = 0; i < nodes->len; i++)
        all_ns += node_at(&tree, i)->own_ns;
    sum_up(&tree, all_ns);
    choose_phases(&tree, phases, all_ns);
    for (uint32_t context = 0; context < experiment->contexts->len; context++)
        owners[context] = node_at(&tree, owners[context])->phase;
    return owners;
}
