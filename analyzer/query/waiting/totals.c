/* The evidence of the ranks' total times. */
#include "analyzer/query/figures.h"
#include "analyzer/query/waiting/evidence.h"

#include <math.h>

/* A rank is slow if its time in MPI is close to the least of all ranks: within this part of the
 * distance from the least to the mean. */
#define SLOW_PART 0.2
#define NOISE_DEVIATIONS 3.0

enum {
    MOST_RANKS_READ = 16
};

/* Adds the time of `costs`, times `weight`, to its sites and places. */
static void add_times(const struct mpi_job *job, const struct costs *costs, double weight,
                      double *site_ns, double *place_ns)
{
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        const double *own = costs_own(costs, context);
        double time_ns = weight * (own[MEASURE_TIME_NS] + own[MEASURE_BLOCKED_NS]);
        uint32_t site = communicating_site(job->places, context);
        enum category category = job->places->categories[context];
        if (site != NO_ROW)
            site_ns[site] += time_ns;
        else if (job->places->place_of[context] != NO_ROW && category != CATEGORY_OMP &&
                 category != CATEGORY_PTHREAD)
            place_ns[job->places->place_of[context]] += time_ns;
    }
}

/* Returns the ranks that wait least, or none if sampling alone could explain the differences. */
static GPtrArray *find_slow_ranks(const struct mpi_job *job, double period_ns)
{
    GPtrArray *slow = g_ptr_array_new();
    unsigned count = job->ranks->len;
    double least_ns = INFINITY, mean_ns = 0;
    for (unsigned i = 0; i < count; i++) {
        least_ns = MIN(least_ns, ROW(job->ranks, mpi_rank, i)->mpi_ns);
        mean_ns += ROW(job->ranks, mpi_rank, i)->mpi_ns / count;
    }
    if (mean_ns - least_ns <= (sqrt(2 * log(count)) + 1) * sqrt(mean_ns * period_ns))
        return slow;
    for (unsigned i = 0; i < count; i++)
        if (ROW(job->ranks, mpi_rank, i)->mpi_ns - least_ns <= SLOW_PART * (mean_ns - least_ns))
            g_ptr_array_add(slow, ROW(job->ranks, mpi_rank, i));
    return slow;
}

/* A site is judged by how much less time the slow ranks spend there than the mean. If they spend
 * more at other sites, all the differences are scaled down to the net difference. */
static void judge_sites(struct evidence *evidence, const double *mean_ns, const double *slow_ns,
                        unsigned count)
{
    double net_ns = 0, gross_ns = 0;
    for (unsigned site = 0; site < count; site++) {
        net_ns += mean_ns[site] - slow_ns[site];
        gross_ns += MAX(mean_ns[site] - slow_ns[site], 0);
    }
    for (unsigned site = 0; site < count && net_ns > 0; site++)
        if (mean_ns[site] > slow_ns[site])
            evidence->late_shares[site] = (1 - slow_ns[site] / mean_ns[site]) * net_ns / gross_ns;
}

int evidence_from_totals(struct evidence *evidence, const struct mpi_job *job, struct error *error)
{
    double period_ns = NS_PER_SECOND / MAX(job->selection->experiment->run.rate_hz, 1);
    g_autoptr(GPtrArray) slow = find_slow_ranks(job, period_ns);
    if (slow->len == 0)
        return 0;
    unsigned sites = job->places->sites->len, places = job->places->places->len;
    g_autofree double *mean_ns = g_new0(double, sites + places);
    g_autofree double *slow_ns = g_new0(double, sites + places);
    add_times(job, job->costs, 1.0 / job->ranks->len, mean_ns, mean_ns + sites);

    unsigned read = MIN(slow->len, MOST_RANKS_READ);
    struct costs *costs = costs_create(job->selection);
    int result = 0;
    for (unsigned i = 0; i < read && result == 0; i++) {
        const struct mpi_rank *rank = slow->pdata[(size_t)i * slow->len / read];
        result = costs_gather(costs, &rank->process, error);
        add_times(job, costs, 1.0 / read, slow_ns, slow_ns + sites);
    }
    costs_destroy(costs);

    judge_sites(evidence, mean_ns, slow_ns, sites);
    for (uint32_t place = 0; place < places; place++) {
        double excess_ns = slow_ns[sites + place] - mean_ns[sites + place];
        if (excess_ns <= NOISE_DEVIATIONS * sqrt(mean_ns[sites + place] * period_ns / read))
            continue;
        for (unsigned i = 0; i < slow->len; i++) {
            struct blame blame = {((struct mpi_rank *)slow->pdata[i])->thread, place, excess_ns};
            g_array_append_val(evidence->blames, blame);
        }
    }
    return result;
}
