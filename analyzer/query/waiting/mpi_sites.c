#include "analyzer/query/waiting/mpi_sites.h"

#include "analyzer/query/figures.h"

#include <math.h>

struct table *mpi_sites_table(enum level level)
{
    static const struct column columns[] = {
        TABLE_COLUMN(mpi_site_row, call, COLUMN_TEXT, "MPI call", 0),
        TABLE_COLUMN(mpi_site_row, function, COLUMN_SYMBOL, "Function", 0),
        TABLE_COLUMN(mpi_site_row, source, COLUMN_TEXT, "Source", 0),
        TABLE_COLUMN(mpi_site_row, time_s, COLUMN_SECONDS, "Time(s)", 0),
        TABLE_COLUMN(mpi_site_row, late_s, COLUMN_SECONDS, "Late(s)", 0),
        TABLE_COLUMN(mpi_site_row, late_min_s, COLUMN_SECONDS, "At least(s)", 1),
        TABLE_COLUMN(mpi_site_row, blocked_s, COLUMN_SECONDS, "Asleep(s)", MINOR_DROP_ORDER),
    };
    struct table *table = table_create(sizeof(struct mpi_site_row));
    scope_cells_add_columns(table, level, false);
    TABLE_ADD_COLUMNS(table, columns);
    return table;
}

static unsigned count_ranks(const struct selection *selection, const struct scope *scope)
{
    unsigned ranks = 0;
    const struct process *last = NULL;
    for (uint32_t i = 0; i < scope->count; i++) {
        const struct process *process = scope_process(selection, scope, i);
        ranks += process != last && process->is_rank;
        last = process;
    }
    return ranks;
}

/* Every rank is taken to communicate equally long at a site, and to wait for the rest. */
static void put_lateness(struct mpi_site_row *row, const struct site_lateness *site, unsigned ranks)
{
    row->late_s = row->late_min_s = NAN;
    if (site->ranks == 0)
        return;
    double others_s =
        seconds(site->time_ns - site->late_ns) * MIN(ranks, site->ranks) / site->ranks;
    row->late_min_s = CLAMP(row->time_s - others_s, 0, seconds(site->late_ns));
    if (lateness_is_known(site))
        row->late_s = row->late_min_s;
}

static int longest_first(const void *first, const void *second)
{
    return larger_first(((const struct mpi_site_row *)first)->time_s,
                        ((const struct mpi_site_row *)second)->time_s);
}

void mpi_sites_fill(struct table *table, const struct lateness *lateness, const struct costs *costs,
                    const struct scope *scope)
{
    const struct selection *selection = costs->selection;
    const GArray *sites = lateness->places.sites;
    g_autofree double *running_ns = g_new0(double, sites->len + 1);
    g_autofree double *asleep_ns = g_new0(double, sites->len + 1);
    for (unsigned i = 0; i < costs->contexts->len; i++) {
        uint32_t context = g_array_index(costs->contexts, uint32_t, i);
        uint32_t site = lateness->places.site_of[context];
        if (site == NO_ROW)
            continue;
        running_ns[site] += costs_own(costs, context)[MEASURE_TIME_NS];
        /* MPI's own threads sleep all run long, and delay nobody. */
        if (ROW(sites, mpi_site, site)->caller || ROW(sites, mpi_site, site)->is_communication)
            asleep_ns[site] += costs_own(costs, context)[MEASURE_BLOCKED_NS];
    }
    table_clear(table);
    unsigned ranks = count_ranks(selection, scope);
    for (unsigned i = 0; i < sites->len; i++) {
        const struct mpi_site *site = ROW(sites, mpi_site, i);
        if (running_ns[i] + asleep_ns[i] == 0 || (selection->hidden_functions[site->function] &&
                                                  selection->hidden_functions[site->entry]))
            continue;
        struct mpi_site_row *row = table_add_row(table);
        *row = (struct mpi_site_row){
            .scope = scope_cells_of(selection, scope),
            .call = site->call,
            .function = site->caller,
            .source = source_line_text(table, selection->experiment, site->at),
            .time_s = seconds(running_ns[i] + asleep_ns[i]),
            .blocked_s = selection_knows_measure(selection, MEASURE_BLOCKED_NS)
                             ? seconds(asleep_ns[i])
                             : NAN,
        };
        put_lateness(row, &lateness->sites[i], ranks);
    }
    g_array_sort(table->rows, longest_first);
}
