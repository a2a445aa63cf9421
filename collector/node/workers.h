/* Threads for the work that may wait for a file, so that the sampling loop never does. Only the
 * sampling loop calls these functions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct workers;

/* The caller owns a job, and must keep it until it is done or abandoned. */
struct job {
    void (*run)(struct job *job);
    int is_done;
    void (*destroy)(struct job *job); /* set by workers_abandon */
};

/* The result lasts until the process exits. No thread starts before the first job. */
struct workers *workers_create(void);

void workers_submit(struct workers *workers, struct job *job);

/* The same for several, at the cost of one wake-up. */
void workers_submit_all(struct workers *workers, struct job *const *jobs, unsigned count);

/* Gives up a job whose result is no longer wanted. `destroy` frees it once it is done. */
void workers_abandon(struct workers *workers, struct job *job, void (*destroy)(struct job *job));

/* Starts more threads if jobs have been held up behind slow ones. Call it every few milliseconds
 * while a job is awaited. */
void workers_grow(struct workers *workers);

/* Once this is true, the caller may read what the job wrote. */
bool job_is_done(const struct job *job);

/* Sleeps until the job is done or the time is up, and returns job_is_done. */
bool workers_wait(struct workers *workers, const struct job *job, uint64_t timeout_ns);
