#include "collector/profile/thread_row.h"

#include "common/clock.h"

/* The checks against the kernel's figures are not more exact than this. */
#define LEAST_FALSE_TICKS_NS (30 * (int64_t)NS_PER_MS)

struct thread_row *thread_row_create(struct profile *profile, const struct spool_thread *identity)
{
    struct thread_row *row = g_new0(struct thread_row, 1);
    row->profile = (struct profile_thread){.row = profile->spool->threads->len, .stride = 1};
    g_array_append_vals(profile->spool->threads, identity, 1);
    return row;
}

void thread_row_destroy(struct thread_row *row)
{
    sleep_places_deinit(&row->sleeps);
    g_clear_pointer(&row->new_placed_ticks, g_array_unref);
    g_free(row);
}

static void add_sample(struct thread_row *row, struct profile *profile,
                       const struct profile_entry *entry, uint32_t metric)
{
    profile_count(profile, &row->profile, entry->context, metric, 1);
    profile_tick(profile, &row->profile, entry->context, entry->time_ns);
    row->complete_chains += entry->quality != CHAIN_TRUNCATED;
    row->inferred_chains += entry->quality == CHAIN_INFERRED;
}

void thread_row_add_entry(struct thread_row *row, struct profile *profile,
                          const struct profile_entry *entry)
{
    row->has_changed = true;
    switch (entry->kind) {
    case ENTRY_SAMPLE:
        add_sample(row, profile, entry, entry->metric);
        break;
    case ENTRY_KERNEL_TICK:
        if (entry->context == SPOOL_NONE) {
            profile_tick(profile, &row->profile, profile_marker(profile, MARKER_SYSTEM),
                         entry->time_ns);
            break;
        }
        add_sample(row, profile, entry, METRIC_SYSTEM_SAMPLES);
        row->placed_ticks++;
        if (!row->new_placed_ticks)
            row->new_placed_ticks = g_array_new(FALSE, FALSE, sizeof *entry);
        g_array_append_vals(row->new_placed_ticks, entry, 1);
        break;
    case ENTRY_WHOLE_CHAIN:
        profile_move_sample(profile, &row->profile, entry->metric, entry->time_ns,
                            entry->old_context, entry->context);
        row->complete_chains++;
        row->inferred_chains++;
        break;
    case ENTRY_COUNTER:
        profile_count(profile, &row->profile, entry->context, entry->metric, entry->value);
        break;
    case ENTRY_SLEEP:
        sleep_places_add(&row->sleeps, entry->context, entry->fork, entry->sleep_class,
                         entry->value);
        break;
    case ENTRY_SAMPLED_SLEEP:
        sleep_places_add_sampled(&row->sleeps, entry->fork, entry->sleep_class, entry->value);
        break;
    }
}

static struct thread_totals sum(const struct thread_totals *a, const struct thread_totals *b)
{
    struct thread_totals both = {
        .cpu_ns = a->cpu_ns + b->cpu_ns,
        .system_ns = a->system_ns + b->system_ns,
        .unsampled_ns = a->unsampled_ns + b->unsampled_ns,
        .margin_ns = a->margin_ns + b->margin_ns,
        .blocked_ns = a->blocked_ns + b->blocked_ns,
        .preempted_ns = a->preempted_ns + b->preempted_ns,
        .lost_samples = a->lost_samples + b->lost_samples,
        .switches = a->switches + b->switches,
        .migrations = a->migrations + b->migrations,
    };
    for (int i = 0; i < SLEEP_CLASSES; i++)
        both.sleep_ns[i] = a->sleep_ns[i] + b->sleep_ns[i];
    return both;
}

void thread_row_add_totals(struct thread_row *row, const struct thread_totals *totals)
{
    row->ended = sum(&row->ended, totals);
    row->has_changed = true;
}

/* Ticks that are missed while a hypervisor holds the CPU look like time in the kernel, and may have
 * been given a place by the time that the kernel's figures show otherwise. It is not known which of
 * the recent ones they were, so they are drawn at random. */
static void withdraw_false_ticks(struct thread_row *row, struct profile *profile, int64_t system_ns,
                                 uint64_t period_ns)
{
    g_autoptr(GArray) recent = g_steal_pointer(&row->new_placed_ticks);
    int64_t excess_ns = (int64_t)(row->placed_ticks * period_ns) - system_ns;
    if (!recent || excess_ns < LEAST_FALSE_TICKS_NS)
        return;
    for (; excess_ns >= (int64_t)period_ns && recent->len > 0; excess_ns -= (int64_t)period_ns) {
        guint index = g_rand_int(profile->random) % recent->len;
        const struct profile_entry *tick = &g_array_index(recent, struct profile_entry, index);
        profile_count(profile, &row->profile, tick->context, METRIC_SYSTEM_SAMPLES, (uint64_t)-1);
        row->complete_chains -= tick->quality != CHAIN_TRUNCATED;
        row->inferred_chains -= tick->quality == CHAIN_INFERRED;
        row->placed_ticks--;
        g_array_remove_index_fast(recent, index);
    }
}

static void publish_brief_sleeps(struct spool_thread *out, const struct sleep_places *places,
                                 const struct thread_totals *all)
{
    int64_t brief_ns = 0;
    out->brief_sleep_looks = 0;
    for (unsigned i = 0; i < SLEEP_CLASSES; i++) {
        /* In an OpenMP region, what looks like polling is a wait for another thread. */
        if (sleep_is_disturbed(i) || places->sampled[i] > 0) {
            brief_ns += all->sleep_ns[i];
            out->brief_sleep_looks += places->looks[i] + places->sampled[i];
        }
    }
    out->brief_sleep_ns = (uint64_t)MIN(brief_ns, all->blocked_ns);
}

void thread_row_publish(struct thread_row *row, struct profile *profile, uint64_t period_ns)
{
    struct thread_totals all = sum(&row->ended, &row->live);
    struct spool_thread *out = thread_row_in_spool(row, profile->spool);
    int64_t cpu_ns = MAX(all.cpu_ns, 0);
    int64_t unsampled_ns = CLAMP(all.unsampled_ns, 0, cpu_ns);
    withdraw_false_ticks(row, profile, all.system_ns, period_ns);
    int64_t unplaced_ns = all.system_ns - (int64_t)(row->placed_ticks * period_ns);
    out->cpu_ns = (uint64_t)cpu_ns;
    out->unsampled_ns = (uint64_t)unsampled_ns;
    out->system_ns = (uint64_t)CLAMP(unplaced_ns, 0, cpu_ns - unsampled_ns);
    out->margin_ns = (uint64_t)CLAMP(all.margin_ns, 0, cpu_ns);
    out->blocked_ns = (uint64_t)all.blocked_ns;
    publish_brief_sleeps(out, &row->sleeps, &all);
    out->preempted_ns = (uint64_t)all.preempted_ns;
    out->lost_samples = (uint64_t)all.lost_samples;
    out->switches = (uint64_t)all.switches;
    out->migrations = (uint64_t)all.migrations;
    out->complete_chains = row->complete_chains;
    out->inferred_chains = row->inferred_chains;
    /* A thread runs on in the kernel after its exit record. */
    out->end_ns =
        MAX(row->end_ns, out->start_ns + out->cpu_ns + out->blocked_ns + out->preempted_ns);
    sleep_places_publish(&row->sleeps, profile, &row->profile, all.blocked_ns, all.sleep_ns);
    row->has_changed = false;
}
