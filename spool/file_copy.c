#include "spool/file_copy.h"

#include "common/clock.h"
#include "common/whole_io.h"
#include "spool/code_file.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 256 * 1024,

    /* The job needs the disk more than we do: a copy takes at most one part in this many of the
     * space that is free. */
    SPACE_DIVISOR = 10,
};

/* No host has a "=" in its name. */
static const char *const prefixes[] = {[COPY_BINARY] = "binary=", [COPY_DEBUG_FILE] = "debug="};

char *file_copy_path(const char *folder, const struct module_id *id, enum copy_kind kind)
{
    g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, id->bytes, id->size);
    return g_strdup_printf("%s/%s%s" SPOOL_CODE_SUFFIX, folder, prefixes[kind], name);
}

bool file_is_copy(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_prefix(name, prefixes[COPY_BINARY]) ||
           g_str_has_prefix(name, prefixes[COPY_DEBUG_FILE]);
}

static bool copy_content(int to, int from, const struct stat *status, uint64_t deadline_ns)
{
    struct statvfs disk;
    if (fstatvfs(to, &disk) == 0 && disk.f_blocks &&
        disk.f_bavail * disk.f_frsize / SPACE_DIVISOR < (uint64_t)status->st_size)
        return false;
    g_autofree char *piece = g_malloc(PIECE_SIZE);
    for (off_t done = 0; done < status->st_size;) {
        ssize_t size = whole_read(from, piece, PIECE_SIZE, (uint64_t)done);
        if (size <= 0 || whole_write(to, piece, (size_t)size, (uint64_t)done) < 0 ||
            clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            return false;
        done += size;
    }
    futimens(to, (struct timespec[]){status->st_mtim, status->st_mtim});
    return true;
}

bool file_copy_write(const char *path, int descriptor, const struct stat *status,
                     uint64_t deadline_ns)
{
    g_autofree char *draft = g_strconcat(path, ".tmp", NULL);
    /* Only we may read the copy, because others may not be allowed to read the original. */
    int copy = access(path, F_OK) == 0
                   ? -1
                   : open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (copy < 0)
        return false;
    bool is_whole = copy_content(copy, descriptor, status, deadline_ns);
    if (close(copy) == 0 && is_whole && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}
