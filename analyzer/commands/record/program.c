#include "analyzer/commands/record/program.h"

#include "common/installation.h"
#include "common/message.h"
#include "common/shell_status.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int program_check(const char *name, struct error *error)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (path)
        return 0;
    if (!strchr(name, '/'))
        return error_set(error, "cannot run \"%s\": there is no such program on PATH", name);
    if (access(name, X_OK) == 0)
        errno = EISDIR;
    return error_set(error, "cannot run \"%s\": %m", name);
}

static G_GNUC_NORETURN void become_program(const struct launch_task *task, char **arguments,
                                           int notices)
{
    char collector[PATH_MAX];
    installation_of_analyzer(collector, COLLECTOR_PATH);
    struct error error;
    if (launch_collector(task,
                         &(struct launch_options){
                             .collector = collector, .notice_socket = notices, .node_memory = -1},
                         &error) < 0)
        message_warning("no profile: %s", error.text);
    execvp(arguments[0], arguments);
    message_error("cannot run \"%s\": %m", arguments[0]);
    _exit(SHELL_CANNOT_RUN);
}

/* Forwards signals to the program until it exits, except those from the terminal, which it receives
 * directly. The program is not reaped, so that the collector can still read its CPU time. */
static void wait_and_forward(pid_t program, const sigset_t *signals)
{
    siginfo_t ended = {0};
    while (waitid(P_PID, (id_t)program, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           !ended.si_pid) {
        siginfo_t received;
        if (sigwaitinfo(signals, &received) > 0 && received.si_signo != SIGCHLD &&
            received.si_code != SI_KERNEL)
            kill(program, received.si_signo);
    }
}

/* Waits only for the collector's last notice, so that the merge can start while the collector
 * exits. */
static bool wait_for_collector(int notices)
{
    struct collector_notice notice;
    bool has_started = false;
    while (TEMP_FAILURE_RETRY(recv(notices, &notice, sizeof notice, 0)) == sizeof notice) {
        has_started = true;
        if (notice.stage == COLLECTOR_SPOOL_FAILED)
            message_warning("%s", notice.text);
        if (notice.stage != COLLECTOR_STARTED)
            break;
    }
    return has_started;
}

struct program_outcome program_run(const struct launch_task *task, char **arguments)
{
    static const int taken[] = {SIGCHLD, SIGINT,  SIGQUIT, SIGTERM,
                                SIGHUP,  SIGUSR1, SIGUSR2, SIGALRM};
    struct program_outcome outcome = {.wait_status = W_EXITCODE(SHELL_CANNOT_RUN, 0),
                                      .notices = -1};
    sigset_t signals, original_mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        sigaddset(&signals, taken[i]);
    sigprocmask(SIG_BLOCK, &signals, &original_mask);
    sighandler_t original_handler = signal(SIGCHLD, SIG_DFL);

    int notices[2];
    pid_t program =
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, notices) < 0 ? -1 : fork();
    if (program < 0) {
        message_error("cannot start \"%s\": %m", arguments[0]);
        return outcome;
    }
    if (program == 0) {
        signal(SIGCHLD, original_handler);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        become_program(task, arguments, notices[1]);
    }
    close(notices[1]);
    wait_and_forward(program, &signals);
    shutdown(notices[0], SHUT_WR);

    /* Discard pending signals, such as the Ctrl-C that ended the program, so that they do not
     * interrupt the merge. A new signal still does. */
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    outcome.had_collector = wait_for_collector(notices[0]);
    outcome.notices = notices[0];
    waitpid(program, &outcome.wait_status, 0);
    return outcome;
}

void program_close(const struct program_outcome *outcome)
{
    if (outcome->notices < 0)
        return;
    wait_for_collector(outcome->notices);
    close(outcome->notices);
}

int program_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? SHELL_SIGNAL_BASE + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}
