/* What lateness.h finds. */
#pragma once

#include "analyzer/query/waiting/mpi_places.h"

struct lateness {
    struct mpi_places places;
    struct site_lateness *sites;
    struct site_lateness all; /* of the sites that communicate */
    double steady_ns;         /* the part of all.late_ns for ranks that are slower on the whole */
    double exclusive_ns;      /* beyond that: for code that only the late rank runs */
    GArray *blames;           /* of struct blame, by thread */
    bool is_thinned;
    bool has_one_launch; /* then no choice of ranks changes these figures */
};
