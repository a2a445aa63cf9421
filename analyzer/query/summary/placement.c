#include "analyzer/query/summary/placement.h"

#include "analyzer/query/figures.h"

#include <math.h>

/* A thread needs a CPU of its own if it runs, or is ready to, for this share of the time that the
 * node's busiest thread does. */
#define BUSY_SHARE 0.3
#define LEAST_EXCESS_THREADS 0.5
#define LEAST_OVERSUBSCRIBED_PREEMPTED_PCT 10.0

struct cpu_set {
    const char *text;
    struct ranges cpus;
    struct node_shape shape;
};

/* The working threads of one node that share an affinity. */
struct cpu_demand {
    const struct cpu_set *set;
    uint32_t process;
    bool has_several_ranks;
    double cpu_ns, preempted_ns;
    double placed_ns;          /* the part of cpu_ns in threads whose own affinity is known */
    double demand_ns;          /* busy threads' lifetimes, plus the others' runnable time */
    uint64_t start_ns, end_ns; /* of the busy threads */
};

struct placement_totals {
    const struct selection *selection;
    const GArray *activities;
    GHashTable *sets; /* by the node's shape and the affinity; NULL for an unreadable one */
    double cpu_ns, preempted_ns, pinned_ns, confined_ns, unbound_ns, across_numa_ns;
    struct placement placement;
};

struct node_shape node_shape_of(const struct experiment *experiment, uint32_t node_index,
                                const struct ranges *cpus)
{
    const struct node *node = ROW(experiment->nodes, node, node_index);
    g_autoptr(GHashTable) cores = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) numa_nodes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) packages = g_hash_table_new(NULL, NULL);
    struct node_shape shape = {0};
    for (uint32_t i = 0; i < node->cpu_count; i++) {
        const struct cpu *cpu = ROW(experiment->cpus, cpu, node->first_cpu + i);
        if (cpus && !ranges_contain(cpus, cpu->os_index))
            continue;
        shape.cpus++;
        shape.cores += g_hash_table_add(cores, GUINT_TO_POINTER(cpu->core));
        shape.numa_nodes += g_hash_table_add(numa_nodes, GUINT_TO_POINTER(cpu->numa_node));
        shape.packages += g_hash_table_add(packages, GUINT_TO_POINTER(cpu->package));
    }
    return shape;
}

/* A thread may end before the collector reads its affinity. The task's binding is then an upper
 * bound, which mpirun or OpenMP may have narrowed. */
static text_id allowed_cpus(const struct experiment *experiment, const struct thread *thread)
{
    return thread->affinity ?: ROW(experiment->processes, process, thread->process)->binding;
}

struct thread_placement placement_of_thread(const struct experiment *experiment,
                                            const struct selected_thread *selected)
{
    const struct thread *thread = ROW(experiment->threads, thread, selected->thread);
    return (struct thread_placement){
        .allowed_cpus = experiment_text(experiment, allowed_cpus(experiment, thread)),
        .last_cpu = thread->cpus_used ? (double)thread->last_cpu : NAN,
        .cpus_used = thread->cpus_used,
        .migrations = (double)thread->migrations,
        .preempted_s = seconds(selected->preempted_ns),
    };
}

static const struct cpu_set *find_set(struct placement_totals *totals, uint32_t node,
                                      text_id affinity)
{
    const struct experiment *experiment = totals->selection->experiment;
    gpointer key =
        GSIZE_TO_POINTER((size_t)ROW(experiment->nodes, node, node)->first_cpu << 32 | affinity);
    struct cpu_set *set = NULL;
    if (g_hash_table_lookup_extended(totals->sets, key, NULL, (gpointer *)&set))
        return set;
    set = g_new0(struct cpu_set, 1);
    set->text = experiment_text(experiment, affinity);
    struct error ignored;
    if (ranges_parse(&set->cpus, set->text, &ignored) == 0)
        set->shape = node_shape_of(experiment, node, &set->cpus);
    if (set->shape.cpus == 0)
        g_clear_pointer(&set, g_free);
    g_hash_table_insert(totals->sets, key, set);
    return set;
}

static bool lies_within(const struct cpu_set *inner, const struct cpu_set *outer)
{
    if (inner->shape.cpus >= outer->shape.cpus)
        return inner == outer;
    uint32_t at = 0;
    for (uint32_t i = 0; i < inner->cpus.count; i++) {
        while (at < outer->cpus.count && outer->cpus.items[at].last < inner->cpus.items[i].last)
            at++;
        if (at == outer->cpus.count || outer->cpus.items[at].first > inner->cpus.items[i].first)
            return false;
    }
    return true;
}

static struct cpu_demand *demand_on(GArray *all, const struct cpu_set *set, uint32_t process)
{
    for (unsigned i = all->len; i-- > 0;)
        if (ROW(all, cpu_demand, i)->set == set)
            return ROW(all, cpu_demand, i);
    struct cpu_demand added = {.set = set, .process = process, .start_ns = UINT64_MAX};
    return ROW(g_array_append_val(all, added), cpu_demand, all->len - 1);
}

/* NULL for one that is not working. */
static const struct thread *working_thread(const struct placement_totals *totals, uint32_t index)
{
    const struct selection *selection = totals->selection;
    return ROW(totals->activities, activity, index)->is_working
               ? ROW(selection->experiment->threads, thread,
                     ROW(selection->threads, selected_thread, index)->thread)
               : NULL;
}

static double wanted_ns(const struct thread *thread)
{
    return thread ? (double)thread->cpu_ns + (double)thread->preempted_ns : 0;
}

static bool are_different_ranks(const struct experiment *experiment, uint32_t first,
                                uint32_t second)
{
    const struct process *a = ROW(experiment->processes, process, first);
    const struct process *b = ROW(experiment->processes, process, second);
    return a->launch == b->launch && a->rank != b->rank && a->rank != NO_RANK && b->rank != NO_RANK;
}

static GArray *gather_demands(struct placement_totals *totals, const struct scope *scope,
                              uint32_t node)
{
    double busiest_ns = 0;
    for (uint32_t i = 0; i < scope->count; i++)
        busiest_ns = MAX(busiest_ns, wanted_ns(working_thread(totals, scope->first + i)));
    GArray *all = g_array_new(false, false, sizeof(struct cpu_demand));
    for (uint32_t i = 0; i < scope->count; i++) {
        const struct thread *thread = working_thread(totals, scope->first + i);
        if (!thread)
            continue;
        totals->cpu_ns += (double)thread->cpu_ns;
        totals->preempted_ns += (double)thread->preempted_ns;
        totals->placement.migrations += (double)thread->migrations;
        const struct cpu_set *set =
            find_set(totals, node, allowed_cpus(totals->selection->experiment, thread));
        if (!set)
            continue;
        struct cpu_demand *demand = demand_on(all, set, thread->process);
        demand->has_several_ranks |=
            are_different_ranks(totals->selection->experiment, demand->process, thread->process);
        demand->process = thread->process;
        demand->cpu_ns += (double)thread->cpu_ns;
        demand->placed_ns += thread->affinity ? (double)thread->cpu_ns : 0;
        demand->preempted_ns += (double)thread->preempted_ns;
        bool is_busy = activity_needs_cpu(ROW(totals->activities, activity, scope->first + i)) &&
                       wanted_ns(thread) >= BUSY_SHARE * busiest_ns;
        demand->demand_ns +=
            is_busy ? (double)thread->end_ns - (double)thread->start_ns : wanted_ns(thread);
        demand->start_ns = MIN(demand->start_ns, is_busy ? thread->start_ns : UINT64_MAX);
        demand->end_ns = MAX(demand->end_ns, is_busy ? thread->end_ns : 0);
    }
    return all;
}

/* Of the threads that may run only within `set`, or of all for NULL. */
static struct cpu_demand sum_demands(const GArray *all, const struct cpu_set *set)
{
    struct cpu_demand sum = {.start_ns = UINT64_MAX};
    for (unsigned i = 0; i < all->len; i++) {
        const struct cpu_demand *part = ROW(all, cpu_demand, i);
        if (set && !lies_within(part->set, set))
            continue;
        sum.cpu_ns += part->cpu_ns;
        sum.preempted_ns += part->preempted_ns;
        sum.demand_ns += part->demand_ns;
        sum.start_ns = MIN(sum.start_ns, part->start_ns);
        sum.end_ns = MAX(sum.end_ns, part->end_ns);
    }
    return sum;
}

static double threads_at_a_time(const struct cpu_demand *demand)
{
    return demand->demand_ns / (double)(demand->end_ns - demand->start_ns);
}

/* Considers the threads that may run only within `set`, and returns whether they are too many for
 * its CPUs. */
static bool is_oversubscribed(const GArray *all, const struct cpu_set *set,
                              struct oversubscription *load)
{
    struct cpu_demand sum = sum_demands(all, set);
    if (sum.end_ns <= sum.start_ns)
        return false;
    load->cpus = set->text;
    load->cpu_count = set->shape.cpus;
    load->threads = threads_at_a_time(&sum);
    load->preempted_pct = percent(sum.preempted_ns, sum.cpu_ns + sum.preempted_ns);
    return load->threads >= load->cpu_count + LEAST_EXCESS_THREADS &&
           load->preempted_pct >= LEAST_OVERSUBSCRIBED_PREEMPTED_PCT;
}

static void judge_binding(struct placement_totals *totals, const struct cpu_demand *demand,
                          uint32_t node)
{
    const struct node_shape *shape = &demand->set->shape;
    bool is_anywhere =
        shape->cpus == ROW(totals->selection->experiment->nodes, node, node)->cpu_count;
    if (demand->placed_ns == 0)
        return;
    if (shape->cores == 1) {
        totals->pinned_ns += demand->placed_ns;
    } else if (shape->numa_nodes == 1 && !is_anywhere && !demand->has_several_ranks) {
        totals->confined_ns += demand->placed_ns;
    } else {
        totals->unbound_ns += demand->placed_ns;
        totals->across_numa_ns += shape->numa_nodes > 1 ? demand->placed_ns : 0;
        totals->placement.unbound_cpus = demand->set->text;
    }
}

static void add_node(struct placement_totals *totals, const struct scope *scope)
{
    const struct selection *selection = totals->selection;
    uint32_t node = scope_process(selection, scope, 0)->node;
    g_autoptr(GArray) all = gather_demands(totals, scope, node);
    bool has_excess = false;
    for (unsigned i = 0; i < all->len; i++) {
        judge_binding(totals, ROW(all, cpu_demand, i), node);
        struct oversubscription load = {.node = node};
        if (!is_oversubscribed(all, ROW(all, cpu_demand, i)->set, &load))
            continue;
        has_excess = true;
        struct cpu_demand whole = sum_demands(all, NULL);
        uint32_t cpus = ROW(selection->experiment->nodes, node, node)->cpu_count;
        load.is_node_large_enough =
            load.cpu_count < cpus && threads_at_a_time(&whole) < cpus + LEAST_EXCESS_THREADS;
        if (load.preempted_pct > totals->placement.worst_oversubscription.preempted_pct)
            totals->placement.worst_oversubscription = load;
    }
    totals->placement.oversubscribed_nodes += has_excess;
}

struct placement placement_compute(const struct selection *selection, const GArray *activities)
{
    g_autoptr(GHashTable) sets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct placement_totals totals = {
        .selection = selection, .activities = activities, .sets = sets};
    for (struct scope scope = {0}; selection_next_scope(selection, LEVEL_NODE, &scope);)
        add_node(&totals, &scope);
    struct placement *placement = &totals.placement;
    placement->pinned_pct = percent(totals.pinned_ns, totals.cpu_ns);
    placement->confined_pct = percent(totals.confined_ns, totals.cpu_ns);
    placement->unbound_pct = percent(totals.unbound_ns, totals.cpu_ns);
    placement->across_numa_pct = percent(totals.across_numa_ns, totals.cpu_ns);
    placement->migrations_per_s = placement->migrations / seconds(MAX(totals.cpu_ns, 1));
    placement->preempted_pct = percent(totals.preempted_ns, totals.cpu_ns + totals.preempted_ns);
    return *placement;
}
