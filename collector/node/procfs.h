/* What the collector reads from /proc. A process may be gone at any moment, so all of it can fail.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A descriptor for reading, or -1. */
int procfs_open(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/* What an open file holds now, as a string of up to `size` bytes; false if that is empty. */
bool procfs_reread(int descriptor, char *text, size_t size);

/* A whole file, with a terminator after `size` bytes (`size` may be NULL); NULL on failure. */
char *procfs_read(size_t *size, const char *path_format, ...) G_GNUC_PRINTF(2, 3);

/* The number that a file starts with, or `otherwise`. */
int64_t procfs_number(const char *path, int64_t otherwise);

/* The number after the first `label` in `text`; 0 if there is none, or `text` is NULL. */
uint64_t procfs_field(const char *text, const char *label);

struct procfs_status {
    char name[32];
    pid_t parent;
    uint64_t system_ns;
    uint64_t children_ns; /* the CPU time of the children that the process has waited for */
    bool is_asleep;
    bool is_exiting; /* or dead and not yet reaped */
    bool is_dead;    /* its whole process is, and uses no more CPU time */
};

bool procfs_status(pid_t pid, pid_t tid, struct procfs_status *status);

/* The scheduler's own account of a thread's CPU time. */
bool procfs_cpu_ns(pid_t pid, pid_t tid, uint64_t *cpu_ns);

/* For how long a hypervisor has held the node's CPUs since it started, in sum. */
uint64_t procfs_stolen_ns(void);

/* The CPU time of all threads that a process has had. */
bool process_cpu_ns(pid_t pid, uint64_t *cpu_ns);

/* A thread's files, held open for readings that must follow each other closely. */
struct procfs_thread {
    int syscall, schedstat;
};

struct procfs_thread procfs_thread_open(pid_t pid, pid_t tid);
void procfs_thread_close(struct procfs_thread thread);

/* The user-mode place of a sleeping thread; false when it runs or waits for a CPU, or the kernel
 * will not say. */
bool procfs_sleep_place(struct procfs_thread thread, uint64_t *sp, uint64_t *pc);

/* How often the thread has been given a CPU; 0 if the kernel does not count that. */
uint64_t procfs_turns(struct procfs_thread thread);

/* What our time namespace adds to the machine's CLOCK_MONOTONIC. */
int64_t procfs_monotonic_offset_ns(void);

/* False if /proc belongs to another PID namespace, so that its numbers mean other processes. */
bool procfs_is_ours(void);

/* A new array of pid_t. */
GArray *procfs_threads(pid_t pid);

#define VDSO_PATH "[vdso]"

/* An executable mapping, as the kernel describes it in a record or in /proc. */
struct mapped_file {
    uint64_t start, end, offset;
    uint64_t device, inode;
    uint64_t generation; /* 0 when unknown */
    const char *path;
};

typedef void mapping_visitor(const struct mapped_file *mapped, void *data);
void procfs_each_code_mapping(pid_t tid, mapping_visitor *visit, void *data);
