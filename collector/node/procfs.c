#include "collector/node/procfs.h"

#include "common/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    LINE_SIZE = 256
};

static int G_GNUC_PRINTF(1, 0) open_formatted(const char *path_format, va_list arguments)
{
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, path_format, arguments);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int procfs_open(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    int descriptor = open_formatted(path_format, arguments);
    va_end(arguments);
    return descriptor;
}

bool procfs_reread(int descriptor, char *text, size_t size)
{
    ssize_t got = pread(descriptor, text, size - 1, 0);
    text[MAX(got, 0)] = '\0';
    return got > 0;
}

/* g_file_get_contents would go through stdio and format an error for every process that has gone,
 * which doubles the cost of a fork-heavy job. */
char *procfs_read(size_t *size, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    int descriptor = open_formatted(path_format, arguments);
    va_end(arguments);
    if (descriptor < 0)
        return NULL;
    GString *content = g_string_new(NULL);
    char chunk[4096];
    ssize_t got;
    while ((got = read(descriptor, chunk, sizeof chunk)) > 0)
        g_string_append_len(content, chunk, got);
    close(descriptor);
    if (size)
        *size = content->len;
    return g_string_free(content, got < 0);
}

int64_t procfs_number(const char *path, int64_t otherwise)
{
    g_autofree char *text = procfs_read(NULL, "%s", path);
    char *end;
    int64_t number = text ? strtoll(text, &end, 10) : 0;
    return text && end != text ? number : otherwise;
}

uint64_t procfs_field(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

bool procfs_status(pid_t pid, pid_t tid, struct procfs_status *status)
{
    enum {
        PF_EXITING = 4,
        FIELD_PARENT = 4, /* numbered as in proc(5) */
        FIELD_FLAGS = 9,
        FIELD_SYSTEM_TICKS = 15,
        FIELD_CHILD_USER_TICKS = 16,
        FIELD_CHILD_SYSTEM_TICKS = 17,
        FIELD_THREADS = 20,
    };
    g_autofree char *text = procfs_read(NULL, "/proc/%d/task/%d/stat", pid, tid);
    char *name = text ? strchr(text, '(') : NULL;
    char *at = name ? strrchr(name, ')') : NULL;
    if (!at || strlen(at) < 4)
        return false;
    *at = '\0';
    g_strlcpy(status->name, name + 1, sizeof status->name);
    status->is_asleep = at[2] != 'R';
    bool is_zombie = at[2] == 'Z' || at[2] == 'X';
    uint64_t fields[FIELD_THREADS + 1];
    at += 3;
    for (int field = FIELD_PARENT; field <= FIELD_THREADS; field++)
        fields[field] = strtoull(at, &at, 10);
    status->parent = (pid_t)fields[FIELD_PARENT];
    status->is_exiting = fields[FIELD_FLAGS] & PF_EXITING;
    status->is_dead = is_zombie && fields[FIELD_THREADS] <= 1;
    uint64_t tick_ns = NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    status->system_ns = fields[FIELD_SYSTEM_TICKS] * tick_ns;
    status->children_ns =
        (fields[FIELD_CHILD_USER_TICKS] + fields[FIELD_CHILD_SYSTEM_TICKS]) * tick_ns;
    return true;
}

bool procfs_cpu_ns(pid_t pid, pid_t tid, uint64_t *cpu_ns)
{
    g_autofree char *text = procfs_read(NULL, "/proc/%d/task/%d/schedstat", pid, tid);
    *cpu_ns = text ? strtoull(text, NULL, 10) : 0;
    return *cpu_ns > 0;
}

uint64_t procfs_stolen_ns(void)
{
    enum {
        FIELD_STEAL = 8
    };
    g_autofree char *text = procfs_read(NULL, "/proc/stat");
    char *at = text ? strchr(text, ' ') : NULL;
    uint64_t ticks = 0;
    for (int field = 1; at && field <= FIELD_STEAL; field++)
        ticks = strtoull(at, &at, 10);
    return ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool process_cpu_ns(pid_t pid, uint64_t *cpu_ns)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return false;
    *cpu_ns = (uint64_t)used.tv_sec * NS_PER_S + (uint64_t)used.tv_nsec;
    return true;
}

struct procfs_thread procfs_thread_open(pid_t pid, pid_t tid)
{
    return (struct procfs_thread){procfs_open("/proc/%d/task/%d/syscall", pid, tid),
                                  procfs_open("/proc/%d/task/%d/schedstat", pid, tid)};
}

void procfs_thread_close(struct procfs_thread thread)
{
    if (thread.syscall >= 0)
        close(thread.syscall);
    if (thread.schedstat >= 0)
        close(thread.schedstat);
}

uint64_t procfs_turns(struct procfs_thread thread)
{
    char text[LINE_SIZE];
    procfs_reread(thread.schedstat, text, sizeof text);
    const char *last = strrchr(text, ' ');
    return last ? strtoull(last, NULL, 10) : 0;
}

bool procfs_sleep_place(struct procfs_thread thread, uint64_t *sp, uint64_t *pc)
{
    /* "running", or numbers of which the last two are the stack pointer and the program counter. */
    char text[LINE_SIZE];
    procfs_reread(thread.syscall, text, sizeof text);
    *sp = *pc = 0;
    for (char *at = text; (at = strstr(at, " 0x"));) {
        *sp = *pc;
        *pc = strtoull(at, &at, 16);
    }
    return *sp && *pc;
}

int64_t procfs_monotonic_offset_ns(void)
{
    /* The first line is "monotonic SECONDS NANOSECONDS". */
    g_autofree char *text = procfs_read(NULL, "/proc/self/timens_offsets");
    char *at = text ? strchr(text, ' ') : NULL;
    int64_t seconds = at ? strtoll(at, &at, 10) : 0;
    return at ? seconds * (int64_t)NS_PER_S + strtoll(at, NULL, 10) : 0;
}

bool procfs_is_ours(void)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);
    return self && strtol(self, NULL, 10) == getpid();
}

GArray *procfs_threads(pid_t pid)
{
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t tid = (pid_t)strtol(name, NULL, 10);
        g_array_append_val(tids, tid);
    }
    return tids;
}

/* "start-end rwxp offset major:minor inode path" */
static bool parse_code_mapping(char *line, struct mapped_file *mapped)
{
    char *at = line;
    mapped->start = strtoull(at, &at, 16);
    mapped->end = *at ? strtoull(at + 1, &at, 16) : 0;
    if (strlen(at) < 6 || at[3] != 'x')
        return false;
    mapped->offset = strtoull(at + 6, &at, 16);
    unsigned major = (unsigned)strtoul(at, &at, 16);
    unsigned minor = *at ? (unsigned)strtoul(at + 1, &at, 16) : 0;
    mapped->device = makedev(major, minor);
    mapped->inode = strtoull(at, &at, 10);
    mapped->path = at + strspn(at, " ");
    return mapped->start < mapped->end;
}

void procfs_each_code_mapping(pid_t tid, mapping_visitor *visit, void *data)
{
    g_autofree char *text = procfs_read(NULL, "/proc/%d/maps", tid);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        struct mapped_file mapped = {0};
        if (parse_code_mapping(line, &mapped))
            visit(&mapped, data);
    }
}
