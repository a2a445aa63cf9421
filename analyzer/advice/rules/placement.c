/* Advice on where the threads run. */
#include "analyzer/advice/phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"

#define LEAST_CONTENTION_PCT 20.0
#define LEAST_UNBOUND_PCT 50.0

/* Upper estimates of what it costs to be unbound: the time to refill a core's caches after a
 * migration, and the share of the time that is lost if remote memory is 1.5 times as slow. */
#define MIGRATION_COST_S 1e-4
#define REMOTE_MEMORY_SHARE (1.0 / 3)

/* All of the run but the threads' own work. While one of them waits for a CPU, the others wait for
 * it, and take CPUs from the rest if they spin. */
static double all_waits_pct(const struct efficiency *efficiency)
{
    return efficiency->is_known
               ? loads_loss_pct(&efficiency->loads[ESTIMATE_UNDISTURBED], FACTOR_PARALLEL)
               : 0;
}

static bool advise_oversubscribed(const struct summary *summary, struct advice_draft *draft)
{
    const struct placement *placement = &summary->placement;
    const struct oversubscription *worst = &placement->worst_oversubscription;
    if (placement->oversubscribed_nodes == 0)
        return false;
    /* While a thread waits for a CPU, the others wait for it in MPI or OpenMP. */
    double lost_pct =
        summary->efficiency.is_known
            ? efficiency_loss(&summary->efficiency, FACTOR_COMMUNICATION).low +
                  efficiency_loss(&summary->efficiency, FACTOR_THREAD_SYNCHRONISATION).low
            : 0;
    draft_set_loss(draft, MAX(worst->preempted_pct, lost_pct));
    draft->gain_pct = MAX(draft->gain_pct, all_waits_pct(&summary->efficiency));
    draft->replaces = "mpi-bound openmp-overhead unbound";
    g_string_printf(
        draft->evidence,
        "On %s, about %.0f threads share %u CPU%s (number%s %s) and wait for one for %.0f%% of "
        "the time that they could run.",
        summary_node_name(summary, worst->node), MAX(worst->threads, worst->cpu_count + 1),
        worst->cpu_count, plural(worst->cpu_count), plural(worst->cpu_count), worst->cpus,
        worst->preempted_pct);
    if (lost_pct > worst->preempted_pct)
        g_string_append_printf(draft->evidence,
                               " They also spend %.0f%% of the run waiting for each other.",
                               lost_pct);
    if (placement->oversubscribed_nodes > 1)
        g_string_append_printf(draft->evidence, " %u nodes are crowded.",
                               placement->oversubscribed_nodes);
    g_string_assign(draft->remedy,
                    worst->is_node_large_enough
                        ? "The node has a CPU for each thread, so let them use more of it: mend "
                          "the binding (`--cpu-bind`, `mpirun --bind-to`, `taskset`), or match "
                          "`srun --cpus-per-task` (`mpirun --map-by slot:PE=`) to OMP_NUM_THREADS. "
                          "If the other CPUs are not yours, start fewer ranks or threads."
                        : "The node has too few CPUs for them: start fewer threads "
                          "(OMP_NUM_THREADS, or the program's own setting) or fewer ranks on it, "
                          "until each thread has a CPU.");
    return true;
}

static bool advise_cpu_contention(const struct summary *summary, struct advice_draft *draft)
{
    const struct placement *placement = &summary->placement;
    if (placement->oversubscribed_nodes > 0 || placement->preempted_pct < LEAST_CONTENTION_PCT)
        return false;
    draft_set_loss(draft, placement->preempted_pct);
    draft->gain_pct = MAX(draft->gain_pct, all_waits_pct(&summary->efficiency));
    g_string_printf(
        draft->evidence,
        "Threads wait for a CPU for %.0f%% of the time that they could run, though they "
        "are no more than their CPUs: something else runs there, or a quota applies.",
        placement->preempted_pct);
    g_string_assign(draft->remedy, "Profile on CPUs of your own (`--exclusive`): until then, waits "
                                   "in MPI and OpenMP are overstated.");
    return true;
}

static bool advise_unbound(const struct summary *summary, struct advice_draft *draft)
{
    const struct placement *placement = &summary->placement;
    const struct efficiency *efficiency = &summary->efficiency;
    if (placement->unbound_pct < LEAST_UNBOUND_PCT)
        return false;
    /* A thread that never moved is still beside the memory that it touched first. */
    double moved_share = MIN(placement->migrations / MAX(summary->cpus_needed, 1), 1);
    double gain_pct = 100 * placement->migrations_per_s * MIGRATION_COST_S +
                      REMOTE_MEMORY_SHARE * placement->across_numa_pct * moved_share;
    draft->gain_pct =
        MIN(gain_pct, 100 * REMOTE_MEMORY_SHARE) * summary->activity_pct[ACTIVITY_COMPUTE] / 100;
    g_string_printf(
        draft->evidence,
        "Threads with %.0f%% of the CPU time are free to move (over CPUs %s%s), and did "
        "so %.0f time%s.",
        placement->unbound_pct, placement->unbound_cpus,
        placement->across_numa_pct > 0 ? ", away from their memory" : "", placement->migrations,
        plural(placement->migrations));
    g_string_printf(draft->remedy,
                    "Bind them with `srun --cpu-bind=cores` or `mpirun --bind-to core`%s.",
                    efficiency->has_threads ? ", and OMP_PLACES=cores OMP_PROC_BIND=true" : "");
    return true;
}

const struct advice_rule placement_rules[] = {
    {"oversubscribed", advise_oversubscribed, true},
    {"cpu-contention", advise_cpu_contention, true},
    {"unbound", advise_unbound, true},
    {0},
};
