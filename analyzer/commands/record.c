/* lprof-h5 record: what `srun --lprof` does, for a machine with no Slurm. */
#include "analyzer/commands/cli/arguments.h"
#include "analyzer/commands/record/finish_apart.h"
#include "analyzer/commands/record/program.h"
#include "analyzer/commands/record/request.h"
#include "analyzer/commands/record/running.h"
#include "analyzer/merge/publish/spool_status.h"
#include "common/message.h"
#include "spool/task.h"

#include <stdio.h>
#include <unistd.h>

struct recording {
    struct launch_task task;
    const char *experiment; /* as typed, or NULL */
    char **program;
    pid_t running; /* of --pid, or 0 */
};

/* As in MAQAO, the words of --mpi-command go before the program's. */
static int build_program(struct recording *recording, const struct arguments *arguments,
                         struct error *error)
{
    const char *launcher = arguments_text(arguments, "mpi-command");
    g_auto(GStrv) words = NULL;
    if (launcher && !g_shell_parse_argv(launcher, NULL, &words, NULL))
        return error_set(error, "bad value \"%s\" for mpi-command: expected a command", launcher);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    if (words)
        g_strv_builder_addv(command, (const char **)words);
    for (unsigned i = 0; i < arguments->operands->len; i++)
        g_strv_builder_add(command, arguments->operands->pdata[i]);
    recording->program = g_strv_builder_end(command);
    return 0;
}

static int read_pid(struct recording *recording, const char *text, struct error *error)
{
    guint64 pid;
    if (!g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &pid, NULL))
        return error_set(error, "bad value \"%s\" for --pid: expected a process id", text);
    if (recording->program[0])
        return error_set(error, "give either --pid or a program to run, not both");
    recording->running = (pid_t)pid;
    running_limit_duration(&recording->task.params);
    return 0;
}

static int read_arguments(struct recording *recording, const struct arguments *arguments,
                          struct error *error)
{
    recording->experiment = arguments_text(arguments, "xp");
    if (request_read_parameters(&recording->task.params, arguments, error) < 0 ||
        build_program(recording, arguments, error) < 0)
        return -1;
    if (arguments_given(arguments, "pid"))
        return read_pid(recording, arguments_text(arguments, "pid"), error);
    if (arguments->operands->len == 0)
        return error_set(error, "no program to run: name one after `--`");
    return 0;
}

static int reserve_spool(struct recording *recording, struct spool_folder *spool,
                         struct error *error)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    struct path_names names = {.job_id = pid,
                               .step_id = "0",
                               .job_name = recording->task.job_name,
                               .home = g_getenv("HOME")};
    return request_reserve_spool(&recording->task, recording->experiment, "lprof_%x.h5", &names,
                                 spool, error);
}

static void describe_task(struct recording *recording)
{
    struct launch_task *task = &recording->task;
    task->role = TASK_SCRIPT;
    task->step_tasks = task->node_tasks = 1;
    g_strlcpy(task->host, g_get_host_name(), sizeof task->host);
    task->host[strcspn(task->host, ".")] = '\0';
    if (!recording->running)
        g_strlcpy(task->job_name, path_base_name(recording->program[0]), sizeof task->job_name);
}

static int record_running(struct recording *recording)
{
    static struct running_task running;
    static struct spool_folder spool;
    struct error error;
    running.pid = recording->running;
    if (running_check(running.pid, recording->task.job_name, sizeof recording->task.job_name,
                      &error) < 0 ||
        reserve_spool(recording, &spool, &error) < 0)
        return fail(&error);
    running.task = recording->task;
    message_info("Profiling process %d for %g seconds to %s", running.pid,
                 running.task.params.duration_s, spool.experiment);
    if (running_collect(&running, 1, &error) < 0) {
        if (spool_has_no_task(spool.path))
            spool_folder_remove(&spool, &(struct error){0});
        return fail(&error);
    }
    return running_finish(&spool, &running.task.params);
}

static int run(const struct arguments *arguments)
{
    /* These are large, and the user's `ulimit -s` may be low. */
    static struct recording recording;
    static struct spool_folder spool;
    struct error error;
    if (read_arguments(&recording, arguments, &error) < 0)
        return fail_usage(arguments, &error);
    describe_task(&recording);
    if (recording.running)
        return record_running(&recording);
    if (program_check(recording.program[0], &error) < 0 ||
        reserve_spool(&recording, &spool, &error) < 0)
        return fail(&error);
    message_info("Profiling to %s", spool.experiment);

    struct program_outcome outcome = program_run(&recording.task, recording.program);
    if (!outcome.had_collector)
        spool_folder_remove(&spool, &error);
    else
        finish_apart(&spool,
                     &(struct finish_options){.verbose = recording.task.params.verbose,
                                              .merge_later = recording.task.params.merge_later});
    program_close(&outcome);
    return program_exit_status(outcome.wait_status);
}

static const struct command_option options[] = {
    {"xp=PATH", "the experiment file", .aliases = "o experiment experiment-path"},
    {.synopsis = "--pid=PID",
     .help = "sample that running process and its descendants, for duration=30"},
    {"--mpi-command=COMMAND", "a launcher to put before PROGRAM, such as \"mpirun -n 4\"",
     .aliases = "mc"},
    {.heading =
         "Parameters, as for srun --lprof-params (the default comes first):\n"
         "  sampling-rate=medium|lowest|low|high|highest|HZ\n"
         "                       200, 10, 50, 1000 or 2000 samples a second\n"
         "  btm=stack|fp|off     call chains from unwind tables, from frame pointers, or none\n"
         "  engine=auto|perf-low-ppn|perf-high-ppn\n"
         "  event=auto|NAME      the clock; any other event is counted beside it\n"
         "  hwc=NAME[@PERIOD],.. further events, each a report column\n"
         "  delay=SECONDS        start sampling later\n"
         "  duration=SECONDS     stop sampling after this long\n"
         "  ranks=all|0-3,64     the MPI ranks to sample\n"
         "  spool=FOLDER         where to keep data while the program runs\n"
         "  merge=auto|later     leave the merge to `lprof-h5 merge`\n"
         "  -verbose             report each process and each finishing stage"},
    {0},
};

const struct command record_command = {
    .name = "record",
    .purpose = "profile a program on a machine with no Slurm",
    .usage = "[xp=PATH] [PARAMETER...] {-- PROGRAM [ARGUMENT...] | --pid=PID}",
    .description =
        "Runs PROGRAM, samples it and all that it starts on this machine, and writes one\n"
        "experiment file: PATH, or lprof_PROGRAM.h5. An existing file is never overwritten.\n"
        "The exit status is the program's.\n",
    .examples = "  lprof-h5 record -- ./app input.dat\n"
                "  lprof-h5 record xp=run.h5 sampling-rate=high -- mpirun -n 2 ./app\n"
                "  lprof-h5 record --pid=4711 duration=10\n",
    .options = options,
    .max_operands = ANY_NUMBER,
    .runs_program = true,
    .run = run,
};
