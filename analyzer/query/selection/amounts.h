/* Turns a thread's counts, or its ticks within a time window, into time, samples and events. */
#pragma once

#include "analyzer/query/categories.h"
#include "analyzer/query/selection/scope.h"

/* A context may recur in a list. No amount is 0. */
struct amount_list {
    struct total *rows;
    uint32_t count;
};

struct amounts {
    struct amount_list times;        /* on a CPU */
    struct amount_list system_times; /* the part of those in the kernel */
    struct amount_list sleeps;
    struct amount_list events; /* samples, and each counter's events */
};

/* What one of the experiment's threads did within the window. Valid until the next call. */
int selection_amounts(struct amounts *amounts, const struct selection *selection, uint32_t thread,
                      struct error *error);

/* The same for the whole run, but only in the contexts for which `owners` does not have NO_ROW.
 * With NULL it is in all of them. */
int selection_owned_amounts(struct amounts *amounts, const struct selection *selection,
                            uint32_t index, const uint32_t *owners, struct error *error);

/* For each context, the category under which a struct share counts its time. These are the ones of
 * categories.h, except that [system] is UNATTRIBUTED. To be freed. */
uint8_t *amounts_share_categories(const struct experiment *experiment);

/* Appends a struct share for each of those categories in which the thread spent time. */
void amounts_append_shares(GArray *shares, uint32_t thread, const struct amounts *amounts,
                           const uint8_t *categories);
