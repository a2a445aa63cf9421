/* Says of each context which call into MPI it lies beneath, or else which of the program's
 * functions it works for. */
#pragma once

#include "analyzer/query/costs/frames.h"

/* A line that calls MPI. */
struct mpi_site {
    const char *call, *caller; /* `caller` is NULL where the call chain has none */
    struct source_line at;
    uint32_t function; /* that holds the calling code, or else the MPI function */
    uint32_t entry;    /* the MPI function */

    /* False for MPI_Init, MPI_Finalize and time in MPI outside any known call. */
    bool is_communication;
};

/* A function of the program on one call path, with the runtimes and the C library beneath it. */
struct work_place {
    const char *name;
    struct source_line declared;
    uint32_t function; /* that holds its code */
    uint32_t caller;   /* a context, or NO_ROW */
};

struct mpi_places {
    GArray *sites, *places;

    /* By context. At most one is not NO_ROW; [system] and [unsampled] have neither. */
    uint32_t *site_of, *place_of;
    uint8_t *categories;
};

/* Whether the call starts MPI. Libraries ask MPI_Initialized at any time, and it is no such call.
 */
bool mpi_call_initialises(const char *call);
bool mpi_call_starts_or_ends(const char *call);

void mpi_places_init(struct mpi_places *places, const struct experiment *experiment);
void mpi_places_deinit(struct mpi_places *places);

/* The site of a context that communicates; otherwise NO_ROW. */
static inline uint32_t communicating_site(const struct mpi_places *places, uint32_t context)
{
    uint32_t site = places->site_of[context];
    return site != NO_ROW && ROW(places->sites, mpi_site, site)->is_communication ? site : NO_ROW;
}
