/* Advice on memory, files, GPUs and the size of the job's request. */
#include "analyzer/advice/code_advice.h"
#include "analyzer/advice/resource_phrases.h"
#include "analyzer/advice/rules.h"
#include "analyzer/query/figures.h"
#include "analyzer/query/resources/rows.h"
#include "common/patterns.h"

#include <math.h>

#define SMALL_ACCESS_BYTES 1024.0
#define LEAST_SMALL_CALLS 1000.0
#define IDLE_GPU_PCT 20.0
#define LEAST_JUDGED_S 2.0
#define LEAST_PARALLEL_PCT 50.0

/* Growth is urgent from this size, or from this share of the limit. */
#define LEAST_URGENT_BYTES (1024 * BYTES_PER_MIB)
#define LEAST_URGENT_SHARE 0.25

/* Advice that saves no time, and is not urgent, follows all that does. */
#define MINOR_WORTH_PCT 0.1

/* Memory is over-allocated if the job asked for several times its peak, and for much more. */
#define MEMORY_EXCESS 4.0
#define LEAST_SPARE_BYTES (4096 * BYTES_PER_MIB)
#define MEMORY_MARGIN 1.3
#define MEMORY_STEP_MIB 256.0

static struct phrase phrase_duration(double time_s)
{
    return time_s < 120    ? phrase_format("%.0f s", ceil(time_s))
           : time_s < 7200 ? phrase_format("%.0f minutes", time_s / 60)
                           : phrase_format("%.0f hours", time_s / 3600);
}

static bool has_ending(const struct resource_figures *figures, bool only_out_of_memory)
{
    const struct ending *worst = figures->endings->len ? ROW(figures->endings, ending, 0) : NULL;
    return worst && (only_out_of_memory ? worst->is_out_of_memory : ending_is_bad(worst));
}

static bool advise_memory_growth(const struct summary *summary, struct advice_draft *draft)
{
    const struct resource_figures *figures = resource_figures_of(summary);
    const struct node_memory *memory = &figures->fastest_growing;
    if (memory->growth_bytes_per_s == 0)
        return false;
    draft->gain_pct = NAN;
    if (!has_ending(figures, false) &&
        memory->peak_bytes < fmin(LEAST_URGENT_BYTES, LEAST_URGENT_SHARE * memory->limit_bytes))
        draft->worth_pct = MINOR_WORTH_PCT;
    g_string_printf(
        draft->evidence, "Memory on %s grows to the end of the run, by %s a second, to %s.",
        summary_node_name(summary, memory->node), phrase_bytes(memory->growth_bytes_per_s).text,
        phrase_bytes(memory->peak_bytes).text);
    if (has_ending(figures, true))
        g_string_append(draft->evidence, " Then it ran out.");
    else if (memory->limit_bytes > memory->peak_bytes)
        g_string_append_printf(
            draft->evidence, " At that rate it reaches the limit of %s after a further %s.",
            phrase_bytes(memory->limit_bytes).text,
            phrase_duration((memory->limit_bytes - memory->peak_bytes) / memory->growth_bytes_per_s)
                .text);
    if (*phrase_holder(figures).text)
        g_string_append_printf(draft->evidence, " Of the peak, %s.", phrase_holder(figures).text);
    g_string_assign(draft->remedy, "Free or reuse what is no longer needed; `report --by=memory` "
                                   "shows which code holds it.");
    return true;
}

static bool advise_small_io(const struct summary *summary, struct advice_draft *draft)
{
    const struct resource_figures *figures = resource_figures_of(summary);
    const struct file_row *worst = NULL;
    double time_s = 0;
    unsigned files = 0;
    for (guint i = 0; i < figures->files->rows->len; i++) {
        const struct file_row *file = table_row(figures->files, i);
        if (!file->is_file || !(file->access_bytes <= SMALL_ACCESS_BYTES))
            continue;
        worst = worst ? worst : file;
        time_s += file->user_time_s;
        files++;
    }
    double running_s = seconds(summary->activity.elapsed_ns - summary->activity.preempted_ns);
    draft_set_loss(draft, fmin(percent(time_s, running_s), 100));
    if (!worst || draft->gain_pct < LEAST_GAIN_PCT ||
        (worst->is_written ? figures->write_calls : figures->read_calls) < LEAST_SMALL_CALLS)
        return false;
    if (summary->activity_pct[ACTIVITY_IO] - draft->gain_pct < LEAST_GAIN_PCT)
        draft->replaces = "io-bound";
    g_string_printf(draft->evidence, "About %.0f%% of the time goes to %s", draft->gain_pct,
                    phrase_file_use(worst).text);
    if (files > 1)
        g_string_append_printf(draft->evidence, ", and to %u more file%s with small accesses",
                               files - 1, plural(files - 1));
    g_string_append_printf(draft->evidence, ". The run makes %.0f %s calls.",
                           worst->is_written ? figures->write_calls : figures->read_calls,
                           worst->is_written ? "write" : "read");
    g_string_assign(
        draft->remedy,
        "Move the data in pieces of a megabyte or so: collect the records in a buffer, and "
        "do not flush or reopen the file for each one.");
    return true;
}

static bool advise_gpu_idle(const struct summary *summary, struct advice_draft *draft)
{
    const GArray *gpus = resource_figures_of(summary)->gpus;
    const struct gpu_use *example = NULL;
    double busy_pct = 0;
    unsigned idle = 0;
    for (guint i = 0; i < gpus->len; i++) {
        const struct gpu_use *gpu = ROW(gpus, gpu_use, i);
        if (gpu->watched_s >= LEAST_JUDGED_S && gpu->busy_pct < IDLE_GPU_PCT) {
            example = gpu;
            busy_pct += gpu->busy_pct;
            idle++;
        }
    }
    if (!example)
        return false;
    draft->gain_pct = NAN;
    g_string_printf(draft->evidence,
                    "%u of %u GPU%s, as on %s, ran a kernel for only %.0f%% of the time.", idle,
                    gpus->len, plural(gpus->len), summary_node_name(summary, example->node),
                    busy_pct / idle);
    g_string_assign(draft->remedy,
                    idle < gpus->len
                        ? "Give each rank a GPU of its own (`srun --gpus-per-task=1`), or ask for "
                          "fewer."
                        : "`report -df` shows the host's work that they wait for: move it to the "
                          "GPU or overlap it, or else ask for fewer GPUs.");
    return true;
}

/* A script that only waits for its steps says nothing of what they need. */
static bool shows_its_needs(const struct summary *summary)
{
    const struct overview *overview = &summary->overview;
    const struct resource_figures *figures = resource_figures_of(summary);
    return figures->is_whole_step && !has_ending(figures, false) &&
           overview->wall_time_s >= LEAST_JUDGED_S &&
           overview->cpu_time_s >= overview->wall_time_s / 4;
}

/* A program enters its parallel regions even if it has only one thread for them. */
static double parallel_region_pct(const struct summary *summary)
{
    const struct table *functions = ranking_table(summary->functions);
    double pct = 0;
    for (guint i = 0; i < functions->rows->len; i++) {
        const struct ranking_row *row = table_row(functions, i);
        if (patterns_match("GOMP_parallel* __kmpc_fork_call", row->name))
            pct = fmax(pct, row->inclusive_pct);
    }
    return pct;
}

/* How many times as many OpenMP threads a task has cores for. A core's further hardware threads are
 * often left idle on purpose, so they do not count. Returns 0 unless that is worth advice. */
static double room_for_threads(const struct summary *summary)
{
    const struct resource_figures *figures = resource_figures_of(summary);
    uint32_t threads = MAX(figures->most_busy_threads, 1);
    if (!shows_its_needs(summary) || summary->cpus_needed > threads * summary->overview.ranks)
        return 0;
    struct node_shape shape = node_shape_of(summary->selection->experiment, 0, NULL);
    double cores =
        (double)MIN(figures->cpus_per_task, shape.cpus) * shape.cores / MAX(shape.cpus, 1);
    return cores >= 2 * threads && parallel_region_pct(summary) >= LEAST_PARALLEL_PCT
               ? cores / threads
               : 0;
}

static bool advise_too_few_threads(const struct summary *summary, struct advice_draft *draft)
{
    const struct resource_figures *figures = resource_figures_of(summary);
    double room = room_for_threads(summary);
    if (room == 0)
        return false;
    double region_pct = parallel_region_pct(summary);
    draft_set_partly_needless(draft, code_gain_pct(summary, region_pct, room));
    g_string_printf(
        draft->evidence,
        "Each task has %u CPUs and keeps only %u busy, though %.0f%% of the CPU time is "
        "in OpenMP regions.",
        figures->cpus_per_task, MAX(figures->most_busy_threads, 1), region_pct);
    g_string_assign(draft->remedy,
                    "Raise OMP_NUM_THREADS, or the program's own setting for threads, until each "
                    "core has one. Or else ask for fewer CPUs (`--cpus-per-task`).");
    return true;
}

static bool advise_over_allocated(const struct summary *summary, struct advice_draft *draft)
{
    const struct resource_figures *figures = resource_figures_of(summary);
    const struct node_memory *memory = &figures->fullest;
    if (!shows_its_needs(summary))
        return false;
    g_autoptr(GString) options = g_string_new("");
    uint32_t threads = MAX(figures->most_busy_threads, 1);
    if (2 * threads <= figures->cpus_per_task && room_for_threads(summary) == 0) {
        g_string_printf(draft->evidence,
                        "Each task has %u CPUs, and none keeps more than %u busy. ",
                        figures->cpus_per_task, threads);
        g_string_append_printf(options, " --cpus-per-task=%u", threads);
    }
    if (memory->requested_bytes >=
            MAX(MEMORY_EXCESS * memory->peak_bytes, memory->peak_bytes + LEAST_SPARE_BYTES) &&
        figures->fastest_growing.growth_bytes_per_s == 0) {
        g_string_append_printf(draft->evidence, "The job has %s on a node, and uses at most %s. ",
                               phrase_bytes(memory->requested_bytes).text,
                               phrase_bytes(memory->peak_bytes).text);
        double steps = ceil(MEMORY_MARGIN * memory->peak_bytes / BYTES_PER_MIB / MEMORY_STEP_MIB);
        g_string_append_printf(options, " --mem=%.0fM", (steps + 1) * MEMORY_STEP_MIB);
    }
    if (options->len == 0)
        return false;
    draft->gain_pct = NAN;
    draft->worth_pct = MINOR_WORTH_PCT;
    g_string_truncate(draft->evidence, draft->evidence->len - 1);
    g_string_printf(draft->remedy,
                    "Unless another step of the job needs more, `#SBATCH%s` is enough. The job may "
                    "then start sooner and cost less.",
                    options->str);
    return true;
}

const struct advice_rule resources_rules[] = {
    {"memory-growth", advise_memory_growth, false},
    {"small-io", advise_small_io, false},
    {"gpu-idle", advise_gpu_idle, false},
    {"too-few-threads", advise_too_few_threads, true},
    {"over-allocated", advise_over_allocated, false},
    {0},
};
