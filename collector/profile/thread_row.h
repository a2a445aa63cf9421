/* Builds one row of the spool's threads. A row usually holds one thread, but threads that run one
 * after another may share it, so that the profile does not grow with their number. */
#pragma once

#include "collector/profile/sleep_places.h"

/* The members mean what those of struct spool_thread do. They are signed, because a struct may also
 * hold a correction. */
struct thread_totals {
    int64_t cpu_ns, system_ns, unsampled_ns, margin_ns;
    int64_t blocked_ns, preempted_ns;
    int64_t sleep_ns[SLEEP_CLASSES]; /* see sleep_places.h */
    int64_t lost_samples, switches, migrations;
};

enum entry_kind {
    ENTRY_SAMPLE,
    ENTRY_KERNEL_TICK, /* a tick that brought no sample; its context is SPOOL_NONE if unknown */
    ENTRY_WHOLE_CHAIN, /* the truncated sample at `time_ns` moves from `old_context` */
    ENTRY_COUNTER,
    ENTRY_SLEEP,
    ENTRY_SAMPLED_SLEEP,
};

/* One thing that was observed of a thread. */
struct profile_entry {
    enum entry_kind kind;
    enum chain_quality quality;
    uint32_t metric, context, old_context;
    unsigned sleep_class;
    uint32_t fork; /* of a sleep; see sleep_places.h */
    uint64_t time_ns;
    uint64_t value; /* a counter's events, or the weight of a sleep */
};

struct thread_row {
    struct profile_thread profile;
    struct thread_totals ended; /* of its earlier threads, with any corrections */
    struct thread_totals live;  /* of its present thread */
    uint64_t end_ns;
    uint64_t placed_ticks; /* ticks in the kernel that count as samples of their callers */
    uint64_t complete_chains, inferred_chains;
    GArray *new_placed_ticks; /* of struct profile_entry, since it was last published; or NULL */
    struct sleep_places sleeps;
    int64_t undrawn_ns; /* see short_lives.h */
    bool has_changed;   /* since it was published */
};

/* Appends `identity` to the spool's threads. */
struct thread_row *thread_row_create(struct profile *profile, const struct spool_thread *identity);
void thread_row_destroy(struct thread_row *row);

void thread_row_add_entry(struct thread_row *row, struct profile *profile,
                          const struct profile_entry *entry);

/* Adds to `ended`. */
void thread_row_add_totals(struct thread_row *row, const struct thread_totals *totals);

/* Writes the times and counts to the spool's row. */
void thread_row_publish(struct thread_row *row, struct profile *profile, uint64_t period_ns);

static inline struct spool_thread *thread_row_in_spool(const struct thread_row *row,
                                                       const struct spool_task *spool)
{
    return &g_array_index(spool->threads, struct spool_thread, row->profile.row);
}
