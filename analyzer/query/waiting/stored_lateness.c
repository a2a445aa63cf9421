#include "analyzer/query/waiting/stored_lateness.h"

#include "h5schema/validate.h"

#include <string.h>

void stored_lateness_write(struct experiment *experiment, const struct lateness *lateness)
{
    struct stored_lateness stored = {
        .steady_ns = lateness->steady_ns,
        .exclusive_ns = lateness->exclusive_ns,
        .blame_rows = lateness->blames->len,
        .is_thinned = lateness->is_thinned,
        .label = experiment_intern(experiment, LPROF_VERSION),
    };
    g_array_append_val(experiment->lateness, stored);
    g_array_append_vals(experiment->site_lateness, lateness->sites, lateness->places.sites->len);
    g_array_append_vals(experiment->site_lateness, &lateness->all, 1);
    g_array_append_vals(experiment->blames, lateness->blames->data, lateness->blames->len);

    /* The writer refuses negative figures. If an estimate has one, it is not stored, so that the
     * experiment can still be written. */
    static const enum experiment_table tables[] = {EXPERIMENT_LATENESS, EXPERIMENT_SITE_LATENESS,
                                                   EXPERIMENT_BLAMES};
    bool is_valid = true;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        is_valid &= validate_table_in_memory(experiment, tables[i]);
    for (size_t i = 0; !is_valid && i < G_N_ELEMENTS(tables); i++)
        g_array_set_size(experiment_array(experiment, tables[i]), 0);
}

int stored_lateness_read(struct lateness *lateness, const struct selection *selection,
                         struct error *error)
{
    const struct experiment *experiment = selection->experiment;
    guint sites = lateness->places.sites->len;
    if (experiment->lateness->len != 1 || experiment->site_lateness->len != sites + 1 ||
        selection->filter.has_window || selection->filter.categories)
        return 0;
    const struct stored_lateness *stored = ROW(experiment->lateness, stored_lateness, 0);
    if (!g_str_equal(experiment_text(experiment, stored->label), LPROF_VERSION))
        return 0;
    const struct blame *blames = experiment_fetch(experiment, EXPERIMENT_BLAMES,
                                                  stored->first_blame, stored->blame_rows, error);
    if (!blames)
        return -1;
    for (uint32_t i = 0; i < stored->blame_rows; i++)
        if (blames[i].place >= lateness->places.places->len)
            return 0;
    g_array_append_vals(lateness->blames, blames, stored->blame_rows);
    memcpy(lateness->sites, experiment->site_lateness->data, sites * sizeof *lateness->sites);
    lateness->all = *ROW(experiment->site_lateness, site_lateness, sites);
    lateness->steady_ns = stored->steady_ns;
    lateness->exclusive_ns = stored->exclusive_ns;
    lateness->is_thinned = stored->is_thinned;
    return 1;
}
