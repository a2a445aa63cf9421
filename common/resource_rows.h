/* The rows that describe memory, files and GPUs. The spool and the experiment share them, and each
 * numbers processes, threads, contexts and texts in its own way. Every row begins with its process,
 * by which the experiment sorts it. docs/reference/format-resources.md describes the columns. */
#pragma once

#include "common/enum_list.h"

#include <stdbool.h>
#include <stdint.h>

#define WAIT_STATUS_UNKNOWN UINT32_MAX

/* What one process used, what it was given, and how it ended. */
struct usage {
    uint32_t process;
    uint32_t wait_status;      /* as waitpid gives it, or WAIT_STATUS_UNKNOWN */
    uint32_t is_task;          /* it is the one that Slurm or `record` started */
    uint32_t has_all_io;       /* its I/O was counted to its end */
    uint32_t ended_at_oom;     /* it ended just when the kernel killed for lack of memory */
    uint32_t ended_at_timeout; /* it was last seen when the job's time had run out */
    uint32_t cpus_per_task;    /* as the job asked; 0 if it did not */
    uint32_t reserved;
    uint64_t peak_rss_bytes;
    uint64_t read_bytes, written_bytes, read_calls, write_calls;
    uint64_t memory_limit_bytes, requested_memory_bytes; /* for the job's part of the node, or 0 */
};

#define SERIES_METRICS(X)                                                                          \
    X(SERIES_RSS, "rss_bytes")                                                                     \
    X(SERIES_READ, "read_bytes_per_s")                                                             \
    X(SERIES_WRITTEN, "written_bytes_per_s")                                                       \
    /* The rest are the node's or a GPU's. The process only says which task saw them. */           \
    X(SERIES_NETWORK, "network_bytes_per_s")                                                       \
    X(SERIES_GPU_BUSY, "gpu_busy_pct")                                                             \
    X(SERIES_GPU_MEMORY, "gpu_memory_bytes")                                                       \
    X(SERIES_GPU_POWER, "gpu_power_w")

enum series_metric {
    SERIES_METRICS(ENUM_CONSTANT)
};

static inline const char *series_metric_name(enum series_metric metric)
{
    static const char *const names[] = {SERIES_METRICS(ENUM_NAME)};
    return names[metric];
}

/* True for the metrics of a node and of its GPUs, and false for a process's own. */
static inline bool series_metric_is_of_node(enum series_metric metric)
{
    return metric >= SERIES_NETWORK;
}

/* The highest value of a memory, or the mean of anything else, in a span of time. The spool counts
 * times from the task's start, and the experiment from the process's. */
struct series_point {
    uint32_t process;
    uint32_t metric; /* enum series_metric */
    uint32_t device; /* a text: the GPU's UUID, or "" */
    uint32_t start_ms, end_ms;
    uint32_t reserved;
    double value;
};

/* The memory that a thread first touched in one context. Both figures are estimates. */
struct holding {
    uint32_t process, thread, context;
    uint32_t accesses;   /* that were sampled; none on a machine with one NUMA node */
    uint64_t held_bytes; /* still resident at the process's peak */
    uint64_t touched_bytes;
    uint64_t used_bytes, far_bytes; /* what those stand for, and its part on another node */
};

/* The estimated part of a process's I/O that went to one file. */
struct file_volume {
    uint32_t process;
    uint32_t path;
    uint64_t read_bytes, written_bytes;
};

/* The calls on one file that a thread was seen to make in one context. */
struct file_access {
    uint32_t process, thread, context;
    uint32_t path;
    uint32_t is_write;
    uint32_t sightings;
    uint32_t sized_sightings; /* those whose size is known */
    uint32_t reserved;
    uint64_t sighted_bytes; /* what these asked for */
};

struct gpu {
    uint32_t process;
    uint32_t device, name; /* texts; the first is the UUID */
    uint32_t has_energy;
    uint64_t energy_mj;
};
