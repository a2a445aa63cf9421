#include "analyzer/merge/publish/publish.h"

#include "analyzer/merge/publish/spool_status.h"
#include "common/message.h"
#include "common/spool/folder_notes.h"
#include "common/sync.h"
#include "h5schema/file.h"
#include "h5schema/thread_pool.h"
#include "spool/code_file.h"
#include "spool/listing.h"
#include "spool/task_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A draft lies beside the experiment, since some file systems link only within one folder. A note
 * in the spool names it, so that the draft of a killed writer can be found. */
#define DRAFT_SUFFIX ".tmp"
#define DRAFT_NOTE ".draft" DRAFT_SUFFIX

enum {
    REMOVING_THREADS = 8
};

static int sync_path(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    int result = sync_has_failed(fsync(file)) ? -1 : 0;
    return close(file) < 0 ? -1 : result;
}

static char *draft_path(const struct spool_folder *spool, const char *name)
{
    return g_strconcat(spool->experiment, ".", name, DRAFT_SUFFIX, NULL);
}

/* Returns the path of a whole, synced file. */
static char *write_draft(const struct experiment *experiment, const struct spool_folder *spool,
                         struct error *error)
{
    g_autofree char *name = g_strdup_printf("%08x%08x", g_random_int(), g_random_int());
    g_autofree char *draft = draft_path(spool, name);

    /* A spool that cannot take the note is no reason to give up the experiment. */
    (void)spool_note_write(spool->path, name, DRAFT_NOTE, draft);
    if (experiment_write(experiment, draft, error) == 0) {
        if (sync_path(draft) == 0)
            return g_steal_pointer(&draft);
        error_set(error, "cannot write %s: %m", spool->experiment);
    }
    unlink(draft);
    return NULL;
}

static void remove_file(void *path, void *data G_GNUC_UNUSED)
{
    unlink(path);
}

/* Removing a file mostly waits for a disk or a server, so a large job's files are removed side by
 * side. Whatever this leaves is removed, or reported, with the folder. */
static void remove_many_files(const char *folder, const char *suffix)
{
    struct error ignored;
    g_autoptr(GPtrArray) paths = spool_list_files(folder, suffix, &ignored);
    GThreadPool *pool = paths && paths->len > REMOVING_THREADS
                            ? thread_pool_create(remove_file, NULL, REMOVING_THREADS)
                            : NULL;
    if (!pool)
        return;
    for (guint i = 0; i < paths->len; i++)
        g_thread_pool_push(pool, paths->pdata[i], NULL);
    g_thread_pool_free(pool, false, true);
}

static void remove_spool(const struct spool_folder *spool)
{
    g_autoptr(GPtrArray) drafts = spool_list_names(spool->path, DRAFT_NOTE);
    for (guint i = 0; i < drafts->len; i++) {
        g_autofree char *draft = draft_path(spool, drafts->pdata[i]);
        unlink(draft);
    }
    remove_many_files(spool->path, SPOOL_TASK_SUFFIX);
    remove_many_files(spool->path, SPOOL_CODE_SUFFIX);
    struct error error;
    if (spool_folder_remove(spool, &error) < 0)
        message_warning("%s", error.text);
}

/* Returns the inode and size, which tell this file from another that may later get its path. NULL
 * when there is no file. */
static char *identify(const char *path)
{
    struct stat file;
    if (stat(path, &file) < 0)
        return NULL;
    return g_strdup_printf("%ju-%jd", (uintmax_t)file.st_ino, (intmax_t)file.st_size);
}

bool publish_is_done(const struct spool_folder *spool)
{
    g_autofree char *identity = identify(spool->experiment);
    if (!identity)
        return false;

    /* A spool loses its task files before its note. So while a published spool is being removed,
     * either the note is still there or no task is left. */
    char text[PATH_MAX];
    if (!spool_note_read(spool->path, identity, SPOOL_NOTE_PUBLISHED, text) &&
        !spool_has_no_task(spool->path))
        return false;
    remove_spool(spool);
    return true;
}

/* Without hard links, two merges may both find the name free. Neither has begun to remove the spool
 * by then, so both files are whole, and it does not matter which one stays. */
int publish_file(const char *from, const char *to)
{
    if (link(from, to) == 0)
        return 0;
    struct stat existing;
    if (errno == EEXIST || lstat(to, &existing) == 0) {
        errno = EEXIST;
        return -1;
    }
    return errno == ENOENT ? rename(from, to) : -1;
}

static int link_durably(const char *draft, const char *path, struct error *error)
{
    if (publish_file(draft, path) < 0)
        return error_set(error, "cannot create %s: %m", path);
    char folder[PATH_MAX];
    path_parent(path, folder);
    (void)sync_path(folder); /* network file systems refuse this, and do not need it */
    return 0;
}

static int link_under_free_name(const char *draft, const char *wanted, char path[PATH_MAX],
                                struct error *error)
{
    struct spool_folder reservation;
    if (spool_folder_reserve(&reservation, &(struct spool_request){.experiment = wanted}, error) <
        0)
        return -1;
    g_strlcpy(path, reservation.experiment, PATH_MAX);
    int result = link_durably(draft, path, error);
    remove_spool(&reservation);
    return result;
}

static int link_experiment(const char *draft, const struct spool_folder *spool, char path[PATH_MAX],
                           struct error *error)
{
    g_autofree char *identity = identify(draft);
    if (identity)
        (void)spool_note_write(spool->path, identity, SPOOL_NOTE_PUBLISHED, spool->experiment);
    if (link_durably(draft, spool->experiment, error) == 0)
        return 1;
    bool is_taken = errno == EEXIST;
    if (publish_is_done(spool))
        return 0;
    return is_taken && link_under_free_name(draft, spool->experiment, path, error) == 0 ? 1 : -1;
}

int publish_experiment(const struct experiment *experiment, const struct spool_folder *spool,
                       char path[PATH_MAX], struct error *error)
{
    g_strlcpy(path, spool->experiment, PATH_MAX);
    g_autofree char *draft = write_draft(experiment, spool, error);
    if (!draft)
        return publish_is_done(spool) ? 0 : -1;
    int result = link_experiment(draft, spool, path, error);
    unlink(draft);
    if (result > 0)
        remove_spool(spool);
    return result;
}

int publish_snapshot(const struct experiment *experiment, const struct spool_folder *spool,
                     char path[PATH_MAX], struct error *error)
{
    char wanted[PATH_MAX];
    if (path_with_tag(spool->experiment, "_snapshot", wanted, error) < 0)
        return -1;
    g_autofree char *draft = write_draft(experiment, spool, error);
    if (!draft)
        return -1;
    int result = link_under_free_name(draft, wanted, path, error);
    unlink(draft);
    return result;
}
