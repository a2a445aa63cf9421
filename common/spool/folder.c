#include "common/spool/folder.h"

#include "common/spool/folder_notes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define BACK_LINK "experiment"
#define LOCK_FILE "lock.tmp"

enum {
    /* Leaves room for a number and for the suffixes of the spool and of temporary files. */
    MAX_NAME = NAME_MAX - 40,

    LOCK_PAUSE_US = 2000,
    MAX_LOCK_PAUSES = 1000,
};

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool has_parent(const struct spool_request *request)
{
    return request->parent && request->parent[0];
}

static int check_writable(const char *folder)
{
    char inside[PATH_MAX + 2];
    snprintf(inside, sizeof inside, "%s/.", folder);
    return access(inside, W_OK | X_OK);
}

int spool_folder_check_parent(const char *parent, struct error *error)
{
    if (check_writable(parent) < 0)
        return error_set(error, "cannot write to the folder spool=%s: %m", parent);
    return 0;
}

int spool_folder_check(const struct spool_request *request, struct error *error)
{
    char folder[PATH_MAX];
    path_parent(request->experiment, folder);
    if (strlen(path_base_name(request->experiment)) > MAX_NAME)
        return error_set(error, "the name of the experiment %.200s... is longer than %d bytes",
                         request->experiment, MAX_NAME);
    if (check_writable(folder) < 0)
        return error_set(error, "cannot write the experiment %s: %s: %m", request->experiment,
                         folder);
    return has_parent(request) ? spool_folder_check_parent(request->parent, error) : 0;
}

static int entry_path(const char *experiment, char entry[PATH_MAX], struct error *error)
{
    return path_format(entry, error, "%s" SPOOL_FOLDER_SUFFIX, experiment);
}

/* Compares only base names: a linked folder's name is unique, and its parent may have been
 * moved. */
static bool links_to(const char *entry, const char *folder)
{
    char target[PATH_MAX] = "";
    return readlink(entry, target, sizeof target - 1) > 0 &&
           strcmp(path_base_name(target), path_base_name(folder)) == 0;
}

/* Reads an absolute link into `target`. Sets `moved` to the path with the target's base name in the
 * folder of `neighbour`, which is where the target is if both were moved or copied together. */
static bool follow(const char *link, const char *neighbour, char target[PATH_MAX],
                   char moved[PATH_MAX])
{
    ssize_t length = readlink(link, target, PATH_MAX - 1);
    if (length <= 0 || target[0] != '/')
        return false;
    target[length] = '\0';
    struct error ignored;
    int folder_length = (int)(path_base_name(neighbour) - neighbour);
    return path_format(moved, &ignored, "%.*s%s", folder_length, neighbour,
                       path_base_name(target)) == 0;
}

static int set_back_link(const struct spool_folder *spool, struct error *error)
{
    char link[PATH_MAX];
    char draft[PATH_MAX];
    if (path_format(link, error, "%s/" BACK_LINK, spool->path) < 0 ||
        path_format(draft, error, "%s.%d.tmp", link, getpid()) < 0)
        return -1;
    if (symlink(spool->experiment, draft) < 0 || rename(draft, link) < 0)
        return error_set(error, "cannot create %s: %m", link);
    return 0;
}

/* Returns 1 when `spool` has got the name spool->experiment, and 0 when that is taken. */
static int claim_name(struct spool_folder *spool, bool is_linked, struct error *error)
{
    char entry[PATH_MAX];
    if (entry_path(spool->experiment, entry, error) < 0)
        return -1;
    if (exists(spool->experiment))
        return 0;
    if ((is_linked ? symlink(spool->path, entry) : mkdir(entry, 0777)) < 0)
        return errno == EEXIST ? 0 : error_set(error, "cannot create %s: %m", entry);

    /* Check again, because a merge may have just finished. A merge creates the experiment before it
     * removes the spool, so now that we hold the spool's name, this check is reliable. */
    if (exists(spool->experiment)) {
        (void)remove(entry);
        return 0;
    }
    if (!is_linked) {
        memcpy(spool->path, entry, sizeof spool->path);
        return 1;
    }
    if (set_back_link(spool, error) == 0)
        return 1;
    unlink(entry);
    return -1;
}

static int number_name(struct spool_folder *spool, const char *wanted, unsigned number,
                       struct error *error)
{
    char tag[16] = "";
    if (number > 0)
        snprintf(tag, sizeof tag, "_%u", number);
    return path_with_tag(wanted, tag, spool->experiment, error);
}

/* Locks the job's own spool, because each of the job's steps may rename it. Returns false if the
 * lock stays taken, as after a step was killed while holding it. The step then still gets a name,
 * but does not rename the job's spool. */
static bool lock_job_spool(const char *job_spool, char lock[PATH_MAX])
{
    struct error ignored;
    if (!job_spool || path_format(lock, &ignored, "%s/" LOCK_FILE, job_spool) < 0)
        return false;
    for (int pauses = 0; symlink(".", lock) < 0; pauses++) {
        if (errno != EEXIST || pauses == MAX_LOCK_PAUSES)
            return false;
        usleep(LOCK_PAUSE_US);
    }
    return true;
}

/* If the job's own spool holds the name `experiment`, renames it to a name with a higher number.
 * It is not inlined, so that its paths take no stack from `record` under a low `ulimit -s`. */
__attribute__((noinline)) static void move_job_spool(const struct spool_request *request,
                                                     const char *experiment, unsigned number)
{
    struct error ignored;
    struct spool_folder job;
    char entry[PATH_MAX];
    if (entry_path(experiment, entry, &ignored) < 0 || !links_to(entry, request->job_spool))
        return;
    snprintf(job.path, sizeof job.path, "%s", request->job_spool);
    int claimed = 0;
    while (claimed == 0 && number_name(&job, request->experiment, ++number, &ignored) == 0)
        claimed = claim_name(&job, true, &ignored);
    if (claimed > 0)
        unlink(entry);
}

int spool_folder_choose(char path[PATH_MAX], const char *parent, struct error *error)
{
    uint64_t unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return error_set(error, "cannot name a spool folder: %m");
    return path_format(path, error, "%s/lprof-%016" PRIx64 ".data", parent, unique);
}

static int create_linked_folder(struct spool_folder *spool, const struct spool_request *request,
                                struct error *error)
{
    char beside[PATH_MAX];
    path_parent(request->experiment, beside);
    if (request->chosen_path)
        snprintf(spool->path, sizeof spool->path, "%s", request->chosen_path);
    else if (spool_folder_choose(spool->path, has_parent(request) ? request->parent : beside,
                                 error) < 0)
        return -1;
    if (mkdir(spool->path, 0777) < 0)
        return error_set(error, "cannot create %s: %m", spool->path);
    return 0;
}

int spool_folder_reserve(struct spool_folder *spool, const struct spool_request *request,
                         struct error *error)
{
    bool is_linked = has_parent(request) || request->takes_name_last || request->chosen_path;
    if (spool_folder_check(request, error) < 0 ||
        (is_linked && create_linked_folder(spool, request, error) < 0))
        return -1;

    char lock[PATH_MAX];
    bool is_locked = lock_job_spool(request->job_spool, lock);
    int claimed = 0;
    for (unsigned number = 0; claimed == 0; number++) {
        if (number_name(spool, request->experiment, number, error) < 0)
            break;
        if (is_locked)
            move_job_spool(request, spool->experiment, number);
        claimed = claim_name(spool, is_linked, error);
    }
    if (is_locked)
        unlink(lock);
    if (claimed > 0)
        return 0;
    if (is_linked)
        rmdir(spool->path);
    return -1;
}

static bool find_by_experiment(struct spool_folder *spool)
{
    struct error ignored;
    char entry[PATH_MAX];
    if (entry_path(spool->experiment, entry, &ignored) < 0)
        return false;
    char moved[PATH_MAX];
    if (follow(entry, entry, spool->path, moved)) {
        if (exists(moved))
            memcpy(spool->path, moved, sizeof spool->path);
        return true;
    }
    struct stat status;
    memcpy(spool->path, entry, sizeof spool->path);
    return stat(entry, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool find_by_folder(struct spool_folder *spool, const char *folder)
{
    struct error ignored;
    char link[PATH_MAX];
    char moved[PATH_MAX];
    char entry[PATH_MAX];
    if (path_format(link, &ignored, "%s/" BACK_LINK, folder) < 0 ||
        !follow(link, folder, spool->experiment, moved))
        return false;
    if (entry_path(moved, entry, &ignored) == 0 && links_to(entry, folder))
        memcpy(spool->experiment, moved, sizeof spool->experiment);
    snprintf(spool->path, sizeof spool->path, "%s", folder);
    return true;
}

bool spool_folder_find(struct spool_folder *spool, const char *path)
{
    struct error ignored;
    char directory[PATH_MAX] = "";
    char absolute[PATH_MAX];
    if ((path[0] != '/' && !getcwd(directory, sizeof directory)) ||
        path_format(absolute, &ignored, "%s%s%s", directory, directory[0] ? "/" : "", path) < 0)
        return false;
    size_t length = strlen(absolute);
    while (length > 1 && absolute[length - 1] == '/')
        absolute[--length] = '\0';

    memcpy(spool->experiment, absolute, sizeof spool->experiment);
    if (fnmatch("*" SPOOL_FOLDER_SUFFIX, absolute, 0) == 0) {
        spool->experiment[length - strlen(SPOOL_FOLDER_SUFFIX)] = '\0';
        if (find_by_experiment(spool))
            return true;
        memcpy(spool->experiment, absolute, sizeof spool->experiment);
    }
    return find_by_experiment(spool) || find_by_folder(spool, absolute);
}

static void remove_matching(DIR *folder, const char *pattern)
{
    rewinddir(folder);
    for (const struct dirent *file = readdir(folder); file; file = readdir(folder))
        if (fnmatch(pattern, file->d_name, 0) == 0)
            unlinkat(dirfd(folder), file->d_name, 0);
}

int spool_folder_remove(const struct spool_folder *spool, struct error *error)
{
    /* Remove only our own kinds of file, so that a folder mistaken for a spool loses nothing
     * else. */
    static const char *const patterns[] = {
        "*.task",
        "*.code",
        "*.tmp",
        "*" SPOOL_NOTE_FAILURE,
        "*" SPOOL_NOTE_STEP,
        BACK_LINK,
        "*" SPOOL_NOTE_PUBLISHED,
    };
    DIR *folder = opendir(spool->path);
    if (folder) {
        for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
            remove_matching(folder, patterns[i]);
        closedir(folder);
    }
    if (rmdir(spool->path) < 0 && errno != ENOENT)
        return error_set(error, "cannot remove the spool folder %s: %m", spool->path);

    char entry[PATH_MAX];
    if (entry_path(spool->experiment, entry, error) < 0)
        return -1;
    if (links_to(entry, spool->path) && unlink(entry) < 0 && errno != ENOENT)
        return error_set(error, "cannot remove %s: %m", entry);
    return 0;
}
