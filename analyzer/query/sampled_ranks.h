/* Whether an experiment describes all of its job's ranks. */
#pragma once

#include "h5schema/experiment.h"

/* True if the parameter ranks= said which ranks to sample. */
bool ranks_were_chosen(const struct experiment *experiment);

/* False then, and also if the data of a rank is missing. */
bool ranks_are_all_known(const struct experiment *experiment);
