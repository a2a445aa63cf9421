#include "analyzer/query/waiting/lateness.h"

#include "analyzer/query/figures.h"
#include "analyzer/query/sampled_ranks.h"
#include "analyzer/query/waiting/stored_lateness.h"
#include "h5schema/large_array.h"

#include <math.h>

#define MOST_UNKNOWN_SHARE 0.15
#define LEAST_STEADY_SHARE 0.8
#define LEAST_SLEEP_SHARE 0.1
#define LEAST_THINNED_PERIODS 1.5

/* If calls last for fewer ticks than this, the timeline also blames the code that runs just before
 * and after the real cause. */
#define LEAST_SHARP_TICKS 8.0

enum evidence_kind {
    EVIDENCE_TOTALS,
    EVIDENCE_TIMELINE,
    EVIDENCE_COINCIDENCE,
    EVIDENCE_COUNT,
};

struct weighing {
    const struct mpi_job *job;
    struct evidence evidence[EVIDENCE_COUNT];
    double explained_ns[EVIDENCE_COUNT]; /* how much waiting each kind's blames share */

    /* By site. The time of `sleep_site` is the sum of all sleeps. */
    double *running_ns, *asleep_ns;

    bool has_all_ranks;
    double most_late_ns; /* if all others waited whenever a rank was outside MPI */
};

static struct mpi_rank describe_rank(const struct mpi_job *job, const struct scope *process)
{
    struct mpi_rank rank = {.process = *process, .thread = NO_ROW};
    for (uint32_t i = 0; i < process->count; i++) {
        const struct selected_thread *thread = scope_thread(job->selection, process, i);
        struct share mpi = thread_share(thread, CATEGORY_MPI);
        /* In a job that polls, the only sleep in MPI is that of MPI_Init. It differs from rank to
         * rank, and is left out. */
        double mpi_ns = mpi.time_ns + (job->sleeps_in_mpi ? mpi.blocked_ns : 0);
        if (thread->role == ROLE_MPI_PROGRESS || (rank.thread != NO_ROW && mpi_ns <= rank.mpi_ns))
            continue;
        rank.thread = thread->thread;
        rank.selected = thread;
        rank.mpi_ns = mpi_ns;
        rank.outside_ns = thread->elapsed_ns - mpi.time_ns - mpi.blocked_ns;
    }
    return rank;
}

static void find_ranks(struct mpi_job *job)
{
    const struct selection *selection = job->selection;
    for (struct scope process = {0}; selection_next_scope(selection, LEVEL_PROCESS, &process);) {
        struct mpi_rank rank = describe_rank(job, &process);
        if (rank.thread != NO_ROW && thread_process(selection->experiment, rank.thread)->is_rank)
            g_array_append_val(job->ranks, rank);
    }
}

/* Adds up each site's running and sleeping time, and returns whether much of it is sleep. */
static bool sum_sites(struct weighing *weighing)
{
    const struct mpi_job *job = weighing->job;
    double running_ns = 0, asleep_ns = 0;
    for (unsigned i = 0; i < job->costs->contexts->len; i++) {
        uint32_t context = g_array_index(job->costs->contexts, uint32_t, i);
        uint32_t site = communicating_site(job->places, context);
        if (site == NO_ROW)
            continue;
        const double *own = costs_own(job->costs, context);
        weighing->running_ns[site] += own[MEASURE_TIME_NS];
        weighing->asleep_ns[site] += own[MEASURE_BLOCKED_NS];
        running_ns += own[MEASURE_TIME_NS];
        asleep_ns += own[MEASURE_BLOCKED_NS];
    }
    weighing->running_ns[job->sleep_site] = asleep_ns;
    return asleep_ns > LEAST_SLEEP_SHARE * (running_ns + asleep_ns);
}

/* What the ticks say of a site's CPU time and of its sleep, in nanoseconds. Adds the time of which
 * they say something to `judged_ns`. */
static double late_by_ticks(const struct weighing *weighing, enum evidence_kind kind, uint32_t site,
                            double *judged_ns)
{
    const struct mpi_job *job = weighing->job;
    const double *shares = weighing->evidence[kind].late_shares;
    const double parts[][2] = {
        {weighing->running_ns[site], shares[site]},
        {weighing->asleep_ns[site], shares[job->sleeps_in_mpi ? job->sleep_site : site]},
    };
    double late_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (isnan(parts[i][1]))
            continue;
        late_ns += parts[i][0] * parts[i][1];
        *judged_ns += parts[i][0];
    }
    return late_ns;
}

static void weigh_site(struct weighing *weighing, uint32_t site, struct lateness *lateness)
{
    double time_ns = weighing->running_ns[site] + weighing->asleep_ns[site];
    if (time_ns == 0)
        return;
    double followed_ns = 0, paired_ns = 0;
    double steady_ns = time_ns * fmax(weighing->evidence[EVIDENCE_TOTALS].late_shares[site], 0);
    double timeline_ns = late_by_ticks(weighing, EVIDENCE_TIMELINE, site, &followed_ns);
    double coinciding_ns = late_by_ticks(weighing, EVIDENCE_COINCIDENCE, site, &paired_ns);
    bool is_followed = followed_ns > time_ns / 2;
    if (is_followed)
        coinciding_ns = MIN(coinciding_ns, timeline_ns);
    double late_ns = MAX(steady_ns, MAX(timeline_ns, coinciding_ns));
    /* The totals do not depend on the timing of ticks, so they are the best evidence of the cause
     * whenever they account for most of the wait. */
    if (steady_ns >= LEAST_STEADY_SHARE * late_ns) {
        weighing->explained_ns[EVIDENCE_TOTALS] += late_ns;
    } else {
        weighing->explained_ns[EVIDENCE_COINCIDENCE] += coinciding_ns;
        lateness->exclusive_ns += MAX(coinciding_ns - steady_ns, 0);
        weighing->explained_ns[EVIDENCE_TIMELINE] += late_ns - coinciding_ns;
    }

    double most_ns = time_ns;
    if (weighing->has_all_ranks)
        most_ns = MIN(timeline_ns + time_ns - followed_ns, weighing->most_late_ns);
    /* The site's time and the cause's are counted by different samples, so they differ by chance.
     */
    if (coinciding_ns > time_ns / 2)
        most_ns -= sqrt((time_ns + coinciding_ns) * NS_PER_SECOND /
                        MAX(weighing->job->selection->experiment->run.rate_hz, 1));
    struct site_lateness *sums[] = {&lateness->sites[site], &lateness->all};
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
        sums[i]->time_ns += time_ns;
        sums[i]->late_ns += late_ns;
        sums[i]->unknown_ns += MAX(most_ns - late_ns, 0);
    }
    lateness->sites[site].ranks += weighing->job->ranks->len;
    lateness->steady_ns += steady_ns;
}

static void add_blames(GArray *all, const GArray *blames, double wait_ns)
{
    double sum = 0;
    for (unsigned i = 0; i < blames->len; i++)
        sum += ROW(blames, blame, i)->wait_ns;
    for (unsigned i = 0; i < blames->len && wait_ns > 0; i++) {
        struct blame blame = *ROW(blames, blame, i);
        blame.wait_ns *= wait_ns / sum;
        g_array_append_val(all, blame);
    }
}

static int gather_evidence(struct weighing *weighing, struct mpi_job *job, struct error *error)
{
    struct evidence *evidence = weighing->evidence;
    if (job->ranks->len < 2)
        return 0;
    if (evidence_from_totals(&evidence[EVIDENCE_TOTALS], job, error) < 0 ||
        rank_ticks_read(job, error) < 0)
        return -1;
    if (evidence_from_timeline(&evidence[EVIDENCE_TIMELINE], job) < LEAST_SHARP_TICKS)
        evidence_from_coincidence(&evidence[EVIDENCE_COINCIDENCE], job, weighing->running_ns);
    return 0;
}

static int judge_job(struct lateness *lateness, struct mpi_job *job, struct error *error)
{
    const struct experiment *experiment = job->selection->experiment;
    g_autofree double *running_ns = g_new0(double, job->sleep_site + 1);
    g_autofree double *asleep_ns = g_new0(double, job->sleep_site + 1);
    struct weighing weighing = {
        .job = job,
        .running_ns = running_ns,
        .asleep_ns = asleep_ns,
        .has_all_ranks = ranks_are_all_known(experiment),
    };
    job->sleeps_in_mpi = sum_sites(&weighing);
    find_ranks(job);
    for (unsigned i = 0; i < job->ranks->len; i++)
        weighing.most_late_ns += ROW(job->ranks, mpi_rank, i)->outside_ns * (job->ranks->len - 1);
    for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
        struct evidence *evidence = &weighing.evidence[kind];
        evidence->late_shares = g_new(double, job->sleep_site + 1);
        evidence->blames = g_array_new(false, false, sizeof(struct blame));
        for (uint32_t site = 0; site <= job->sleep_site; site++)
            evidence->late_shares[site] = NAN;
    }
    int result = gather_evidence(&weighing, job, error);
    for (uint32_t site = 0; site < job->sleep_site; site++)
        weigh_site(&weighing, site, lateness);
    for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
        add_blames(lateness->blames, weighing.evidence[kind].blames, weighing.explained_ns[kind]);
        g_free(weighing.evidence[kind].late_shares);
        g_array_unref(weighing.evidence[kind].blames);
    }
    lateness->is_thinned |=
        job->spacing_ms >
        MAX(LEAST_THINNED_PERIODS * MS_PER_SECOND / MAX(experiment->run.rate_hz, 1), 1);
    return result;
}

static int add_launch(struct lateness *lateness, const struct selection *wanted, uint32_t launch,
                      struct error *error)
{
    bool is_only_launch = lateness->has_one_launch;
    int stored = is_only_launch ? stored_lateness_read(lateness, wanted, error) : 0;
    if (stored != 0)
        return stored;
    struct filter filter = wanted->filter;
    bool is_same = is_only_launch && wanted->threads->len == wanted->experiment->threads->len;
    filter.ranks.count = 0;
    filter.nodes = filter.modules = filter.functions = NULL;
    filter.launches = (struct ranges){is_only_launch ? 0 : 1, {{launch, launch}}};
    struct selection *own = is_same ? NULL : selection_create(wanted->experiment, &filter, error);
    if (!is_same && !own)
        return -1;
    struct mpi_job job = {
        .selection = own ? own : wanted,
        .places = &lateness->places,
        .ranks = g_array_new(false, false, sizeof(struct mpi_rank)),
        .ticks = g_array_sized_new(false, false, sizeof(struct rank_tick), 1),
        .sleep_site = lateness->places.sites->len,
    };
    job.costs = costs_create(job.selection);
    struct scope whole = selection_whole(job.selection);
    int result = costs_gather(job.costs, &whole, error) < 0 ? -1 : judge_job(lateness, &job, error);
    costs_destroy(job.costs);
    g_array_unref(job.ranks);
    g_array_unref(job.ticks);
    selection_destroy(own);
    return result;
}

/* A large job has millions of blames, so they are counted into place. Those of one thread keep
 * their order. */
static GArray *sort_by_thread(const GArray *blames, uint32_t thread_count)
{
    g_autofree uint32_t *next = g_new0(uint32_t, thread_count + 1);
    for (guint i = 0; i < blames->len; i++)
        next[ROW(blames, blame, i)->thread + 1]++;
    for (uint32_t thread = 1; thread < thread_count; thread++)
        next[thread] += next[thread - 1];
    GArray *sorted = large_array_new(sizeof(struct blame), blames->len, false);
    g_array_set_size(sorted, blames->len);
    for (guint i = 0; i < blames->len; i++)
        *ROW(sorted, blame, next[ROW(blames, blame, i)->thread]++) = *ROW(blames, blame, i);
    return sorted;
}

static int add_launches(struct lateness *lateness, const struct selection *selection,
                        struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    g_autoptr(GHashTable) all = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < experiment->processes->len; i++)
        if (ROW(experiment->processes, process, i)->is_rank)
            g_hash_table_add(all, GUINT_TO_POINTER(ROW(experiment->processes, process, i)->launch));
    lateness->has_one_launch = g_hash_table_size(all) == 1;
    for (unsigned i = 0; i < selection->threads->len && g_hash_table_size(all) > 0; i++) {
        const struct selected_thread *thread = ROW(selection->threads, selected_thread, i);
        uint32_t launch = thread_process(experiment, thread->thread)->launch;
        if (thread->cpu_ns > 0 && g_hash_table_remove(all, GUINT_TO_POINTER(launch)) &&
            add_launch(lateness, selection, launch, error) < 0)
            return -1;
    }
    return 0;
}

static void lateness_destroy(void *data)
{
    struct lateness *lateness = data;
    mpi_places_deinit(&lateness->places);
    g_free(lateness->sites);
    g_array_unref(lateness->blames);
    g_free(lateness);
}

static struct lateness *lateness_create(const struct selection *selection, struct error *error)
{
    struct lateness *lateness = g_new0(struct lateness, 1);
    mpi_places_init(&lateness->places, selection->experiment);
    lateness->sites = g_new0(struct site_lateness, lateness->places.sites->len + 1);
    lateness->blames = g_array_new(false, false, sizeof(struct blame));
    if (lateness->places.sites->len > 0 && add_launches(lateness, selection, error) < 0) {
        lateness_destroy(lateness);
        return NULL;
    }
    g_autoptr(GArray) unsorted = lateness->blames;
    lateness->blames = sort_by_thread(unsorted, selection->experiment->threads->len);
    return lateness;
}

const struct lateness *lateness_of(const struct selection *selection, struct error *error)
{
    const struct lateness *known = selection_shared_result(selection, "lateness");
    if (known)
        return known;
    struct lateness *lateness = lateness_create(selection, error);
    if (lateness)
        selection_keep_result(selection, "lateness", lateness, lateness_destroy);
    return lateness;
}

bool lateness_is_known(const struct site_lateness *site)
{
    return site->unknown_ns <= MOST_UNKNOWN_SHARE * site->time_ns;
}

char *lateness_caveat(const struct lateness *lateness)
{
    if (lateness_is_known(&lateness->all))
        return NULL;
    return g_strdup_printf(
        "For %.0f%% of the time in MPI, the samples cannot tell waiting for a late rank from "
        "communication: the calls are too short for them, or ranks are missing. %s",
        percent(lateness->all.unknown_ns, lateness->all.time_ns),
        lateness->is_thinned
            ? "This run kept only some time-stamped samples: profile a part of it with duration=."
            : "A higher sampling-rate= resolves shorter calls.");
}
