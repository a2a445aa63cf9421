/* Where the working threads were allowed to run, and how often they had to wait or move. */
#pragma once

#include "analyzer/query/summary/activity.h"

/* A set of CPUs that has too many threads. */
struct oversubscription {
    uint32_t node;
    const char *cpus; /* as "0-3" */
    uint32_t cpu_count;
    double threads;            /* how many want to run there at a time */
    double preempted_pct;      /* of the time that they wanted to run */
    bool is_node_large_enough; /* it has a CPU for each of the job's threads there */
};

/* Percentages of threads weigh each by its CPU time. */
struct placement {
    double pinned_pct;        /* on one core */
    double confined_pct;      /* on several cores of one NUMA node, which no other rank may use */
    double unbound_pct;       /* all others whose affinity is known */
    double across_numa_pct;   /* the part of unbound_pct that may change NUMA nodes */
    const char *unbound_cpus; /* an example, or NULL */
    double migrations, migrations_per_s; /* for each second of CPU time */
    double preempted_pct;                /* of the time that the threads wanted to run */

    uint32_t oversubscribed_nodes;
    struct oversubscription worst_oversubscription; /* if there are any */
};

struct placement placement_compute(const struct selection *selection, const GArray *activities);

/* Where one thread was allowed to run, and where it did. */
struct thread_placement {
    const char *allowed_cpus; /* as "0-3"; empty when unknown */
    double last_cpu;          /* NAN when unknown */
    double cpus_used, migrations;
    double preempted_s; /* NAN in a time window */
};

struct thread_placement placement_of_thread(const struct experiment *experiment,
                                            const struct selected_thread *selected);

struct node_shape {
    uint32_t cpus, cores, numa_nodes, packages; /* 0 when unknown */
};

/* Of the node's CPUs that are in `cpus`, or all for NULL. */
struct node_shape node_shape_of(const struct experiment *experiment, uint32_t node,
                                const struct ranges *cpus);
