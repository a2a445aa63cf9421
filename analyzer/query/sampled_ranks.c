#include "analyzer/query/sampled_ranks.h"

#include <string.h>

/* Only a whole word counts: the path after spool= may also hold "ranks=". */
bool ranks_were_chosen(const struct experiment *experiment)
{
    const char *params = experiment_text(experiment, experiment->run.params);
    return g_str_has_prefix(params, "ranks=") || strstr(params, " ranks=");
}

bool ranks_are_all_known(const struct experiment *experiment)
{
    return !experiment->run.missing_ranks && !ranks_were_chosen(experiment);
}
