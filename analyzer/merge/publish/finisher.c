#include "analyzer/merge/publish/finisher.h"

#include "analyzer/merge/publish/closing.h"
#include "common/clock.h"
#include "common/finisher.h"
#include "common/message.h"
#include "h5schema/file.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    STALL_LIMIT_S = 30,
    WORKING_NS_PER_S = 1000000, /* well above what the watchdog itself uses */
};

static char *remedy;

static void report_unmerged(const char *cause)
{
    message_warning("the experiment was not merged%s. Reports can read its data as it is; to merge "
                    "it, run %s",
                    cause, remedy);
}

static void answer(void)
{
    send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
}

static bool is_interrupted(time_t wait_s)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    return sigtimedwait(&interrupt, NULL, &(struct timespec){.tv_sec = wait_s}) == SIGINT;
}

/* Returns once the merge should be given up, with the words that say why. */
static const char *wait_for_trouble(bool is_batch)
{
    uint64_t cpu_ns = 0;
    for (unsigned seconds = 1, stalled_s = 0; !is_interrupted(1); seconds++) {
        uint64_t now_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        stalled_s = now_ns - cpu_ns > WORKING_NS_PER_S ? 0 : stalled_s + 1;
        cpu_ns = now_ns;
        if (stalled_s >= STALL_LIMIT_S || (is_batch && seconds >= FINISHER_BATCH_LIMIT_S))
            return stalled_s > 0 ? ", because a file system is slow or hung"
                                 : " in the time that a batch job allows";
    }
    return "";
}

/* The watchdog runs in its own thread, because the merge may be stuck in the file system. */
static void *watch(void *is_batch)
{
    report_unmerged(wait_for_trouble(is_batch != NULL));
    answer();
    _exit(1);
}

static void start_watchdog(bool is_batch)
{
    is_interrupted(0); /* discard an earlier Ctrl-C, which was meant for the job */
    g_thread_unref(g_thread_new("watchdog", watch, GINT_TO_POINTER(is_batch)));
}

int finisher_serve(const char *folder, const struct finish_options *options, bool is_batch)
{
    experiment_prepare_to_write();
    char byte = 0;
    bool is_over = read(STDIN_FILENO, &byte, 1) == 1;
    remedy = closing_merge_command(folder);
    if (!is_over) {
        report_unmerged("");
        return -1;
    }
    start_watchdog(is_batch);

    /* The name of a job's own experiment is known only once the job has ended. */
    struct spool_folder spool;
    int result = spool_folder_find(&spool, folder) ? finish_run(&spool, options) : 0;
    answer();
    return result;
}
