/* How much of each of a thread's ticks was spent in the kernel. A tick does not say so itself. It
 * is divided as all of the thread's samples in its context are. */
#pragma once

#include "analyzer/query/categories.h"
#include "analyzer/query/selection/scope.h"

struct count_span {
    const struct count *rows;
    uint32_t count;
};

/* Valid until the experiment's counts are read again. Its members are private. */
struct kernel_shares {
    const uint8_t *categories;
    struct count_span user, system; /* the thread's samples in either mode */
};

/* False if the stored totals show that no sample of any thread was taken in the kernel.
 * `categories` is what amounts_share_categories gives. */
bool kernel_shares_may_be_sampled(const struct experiment *experiment, const uint8_t *categories);

int kernel_shares_read(struct kernel_shares *shares, const struct selection *selection,
                       const struct thread *thread, struct error *error);

/* Private: looks the context up in the counts. */
double kernel_shares_search(const struct kernel_shares *shares, uint32_t context);

/* From 0 to 1, for a tick in that context. */
static inline double kernel_shares_of(const struct kernel_shares *shares, uint32_t context)
{
    if (shares->categories[context] == UNATTRIBUTED)
        return 1;
    return shares->system.count ? kernel_shares_search(shares, context) : 0;
}
