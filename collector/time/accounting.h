/* Accounts for all of each thread's time, from context switches and the clock's samples.
 *
 * Switches give the time running, asleep and waiting for a CPU. The clock ticks once for each
 * period of running time, and an unprivileged event drops the ticks that fall in the kernel: so a
 * tick that was due and brought no sample is system time, at a known moment in a known thread.
 * A hardware clock stands still in the kernel instead, and the delay of its tick is system time.
 * Threads of one process may swap their copies of the event when one follows another on a CPU, so
 * the time since the last tick belongs to the copy (the "stream"), not to the thread.
 *
 * Times count from the task's start. */
#pragma once

#include "collector/profile/thread_row.h"

#include <stdbool.h>

enum run_state {
    STATE_UNKNOWN, /* after lost records; nothing is credited until the next one */
    STATE_RUNNING,
    STATE_PREEMPTED,
    STATE_BLOCKED,
};

#define OFFSET_UNKNOWN INT64_MIN

struct thread_times {
    enum run_state state;
    uint64_t since_ns; /* everything up to here is credited */
    uint32_t cpu;      /* the index of the last CPU that it ran on, or SPOOL_NONE */
    uint64_t cpus_seen[8], cpus_used;

    int64_t cpu_ns, system_ns;   /* signed, because the tick after a late one comes early */
    int64_t announced_system_ns; /* the part that the listener has heard of, as ticks */
    uint64_t unsampled_ns, blocked_ns, preempted_ns;
    int64_t sleep_ns[SLEEP_CLASSES]; /* the part of blocked_ns in sleeps that are over, or long */
    uint32_t new_sleeps[SLEEP_SERIES + 1]; /* by sleep_brief_series, since a look last found it */
    uint64_t samples, lost_samples, switches, migrations;

    /* The start of the present state, and how much of a sleep the listener has heard of. */
    uint64_t state_start_ns, announced_sleep_ns;
    uint64_t woken_ns; /* the end of the last sleep that is over */
    struct sleep_history history;

    /* Its last sample, of the fine clock while it has one, and that clock's period. */
    uint64_t sample_ns, sample_period_ns;
    bool had_fine_sample; /* since the ordinary clock's last */

    /* The last time that the thread was looked at. If it was asleep at a known place, the look
     * stands for `look_weight_ns` of sleep. That is 0 otherwise, and once the sleep is over. */
    uint64_t look_ns, look_weight_ns;
    uint64_t look_delay_ns; /* for how long the look was overdue */
    bool was_woken_in_look; /* from then on, it only waited for a CPU */

    /* For accounting_reconcile. */
    int64_t kernel_offset_ns; /* the kernel's figure when cpu_ns was 0, or OFFSET_UNKNOWN */
    uint64_t reconciled_gaps;
    double false_system_share; /* from accounting_check_system */
};

struct accounting;

/* Hears of the time that needs a place in the profile. */
struct accounting_listener {
    /* A tick fell in the kernel at that moment, and brought no sample. */
    void (*kernel_tick)(struct thread_times *thread, uint64_t time_ns, void *data);

    /* The sleep in which the thread was last seen is over, or is long and has gone on. See
     * sleep_places_add. */
    void (*sleep)(struct thread_times *thread, unsigned length_class, uint64_t weight_ns,
                  void *data);

    /* A brief sleep lay next to the thread's last sample. It stands for `count` such sleeps.
     */
    void (*sampled_sleep)(struct thread_times *thread, unsigned length_class, uint64_t length_ns,
                          double count, void *data);
    void *data;
};

struct accounting *accounting_create(struct accounting_listener listener, uint32_t cpu_count,
                                     uint64_t period_ns, bool samples_kernel);
void accounting_destroy(struct accounting *accounting);

void accounting_start(struct accounting *accounting, struct thread_times *thread,
                      enum run_state state, uint64_t time_ns);

/* The thread is known to be running on `cpu`, with that stream, from a switch or any other sign. */
void accounting_run(struct accounting *accounting, struct thread_times *thread, uint32_t cpu,
                    uint64_t stream, uint64_t time_ns);

/* The thread leaves its CPU, or exits with STATE_UNKNOWN. */
void accounting_stop(struct accounting *accounting, struct thread_times *thread,
                     enum run_state state, uint64_t time_ns);

/* A tick of the clock brought a sample. */
void accounting_sample(struct accounting *accounting, struct thread_times *thread, uint32_t cpu,
                       uint64_t stream, uint64_t time_ns);

/* The listener has been given the place of a sample: of the thread's fine clock, or of the ordinary
 * one if that period is 0. */
void accounting_note_place(struct accounting *accounting, struct thread_times *thread,
                           uint64_t time_ns, uint64_t fine_period_ns);

/* The ticks that `cpu` has missed since its last record may have been lost, up to `count`. */
void accounting_lose_samples(struct accounting *accounting, uint32_t cpu, uint64_t count);

/* Records of any kind may have been lost on `cpu`. */
void accounting_lose_track(struct accounting *accounting, uint32_t cpu);
bool accounting_has_lost_track(const struct accounting *accounting);

/* Credits the time up to now, given that every record until then has been seen. */
void accounting_advance(struct accounting *accounting, struct thread_times *thread,
                        uint64_t time_ns);

/* Adopts the scheduler's figure for the thread's CPU time where ours is further from it than
 * `tolerance_ns`. The difference is unsampled time after lost records; otherwise it is the cost of
 * the switches themselves, or time stolen by a hypervisor. */
void accounting_reconcile(struct accounting *accounting, struct thread_times *thread,
                          uint64_t kernel_ns, uint64_t tolerance_ns, bool may_lower);

/* Ticks are also missed while a hypervisor holds the CPU, or another event the clock's counter.
 * Where our system time exceeds the kernel's by more than chance allows, the excess goes back to
 * the samples. */
void accounting_check_system(struct thread_times *thread, uint64_t kernel_system_ns);

/* The thread's figures so far, given that it has lived for `life_ns`. */
struct thread_totals accounting_totals(const struct accounting *accounting,
                                       const struct thread_times *thread, uint64_t life_ns);

/* Whether the clock has missed a tick of a running thread by `time_ns`. */
bool accounting_is_silent(const struct accounting *accounting, const struct thread_times *thread,
                          uint64_t time_ns);
