#include "collector/resources/gauges.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 2048,

    FIELD_PARENT = 4, /* numbered as in proc(5) */
    FIELD_MINOR_FAULTS = 10,
    FIELD_THREADS = 20,
    FIELD_RSS_PAGES = 24,
    FIELD_EXIT_CODE = 52,
};

void gauges_open(struct gauges *gauges, pid_t pid)
{
    *gauges = (struct gauges){.pid = pid,
                              .stat_file = procfs_open("/proc/%d/stat", pid),
                              .io_file = procfs_open("/proc/%d/io", pid)};
}

void gauges_close(struct gauges *gauges)
{
    close(gauges->stat_file);
    close(gauges->io_file);
}

static void read_memory(struct gauges *gauges)
{
    g_autofree char *status = procfs_read(NULL, "/proc/%d/status", gauges->pid);
    uint64_t peak_bytes = procfs_field(status, "\nVmHWM:") * 1024;
    gauges->peak_bytes = MAX(gauges->peak_bytes, peak_bytes);
    if (peak_bytes)
        gauges->anonymous_bytes =
            (procfs_field(status, "\nRssAnon:") + procfs_field(status, "\nRssShmem:")) * 1024;
}

bool gauges_read(struct gauges *gauges)
{
    static const char *const io_names[IO_COUNTS] = {"rchar:", "wchar:", "syscr:", "syscw:"};
    char text[TEXT_SIZE];
    char *at = procfs_reread(gauges->stat_file, text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!at || strlen(at) < 4)
        return false;
    bool is_zombie = at[2] == 'Z';
    uint64_t fields[FIELD_EXIT_CODE + 1];
    at += 3;
    for (int field = FIELD_PARENT; field <= FIELD_EXIT_CODE; field++)
        fields[field] = strtoull(at, &at, 10);
    uint64_t rss_bytes = fields[FIELD_RSS_PAGES] * (uint64_t)getpagesize();
    bool has_changed =
        rss_bytes != gauges->rss_bytes || fields[FIELD_MINOR_FAULTS] != gauges->faults;
    gauges->rss_bytes = rss_bytes;
    gauges->faults = fields[FIELD_MINOR_FAULTS];
    if (has_changed && rss_bytes)
        read_memory(gauges);

    /* Whoever may not read the I/O is shown 0 in place of the exit code. */
    if (!procfs_reread(gauges->io_file, text, sizeof text))
        return true;
    for (int i = 0; i < IO_COUNTS; i++)
        gauges->io[i] = procfs_field(text, io_names[i]);
    gauges->is_dead = is_zombie && fields[FIELD_THREADS] <= 1;
    gauges->wait_status = (uint32_t)fields[FIELD_EXIT_CODE];
    return true;
}
