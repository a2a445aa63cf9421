#include "spank/srun.h"

#include "common/libraries.h"
#include "common/message.h"
#include "common/spool/task_role.h"
#include "spank/command_line.h"
#include "spank/environment.h"
#include "spank/finisher.h"
#include "spank/options.h"
#include "spank/output.h"

#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
    unsigned components;
    char job_spool[PATH_MAX];    /* of the profiled job that runs this srun, if any */
    char chosen_spool[PATH_MAX]; /* of a heterogeneous step */
    struct channel finisher;
    bool has_finisher;
} step;

static void tell_tasks(enum task_role role, const char *folder)
{
    char value[PATH_MAX + 16];
    snprintf(value, sizeof value, "%d:%s", role, folder);
    setenv(STEP_VARIABLE, value, 1);
    setenv(STEP_PARAMS_VARIABLE, options_given()->params, 1);
}

/* Compares job ids, because a job submitted from inside a profiled job inherits the variable
 * too. */
static void find_job_spool(void)
{
    uint32_t job_id = 0;
    const char *folder = environment_split(environment_text(environ, JOB_VARIABLE, ""), &job_id);
    if (folder && job_id == environment_number(environ, "SLURM_JOB_ID", 0))
        snprintf(step.job_spool, sizeof step.job_spool, "%s", folder);
}

/* The step's --chdir, if the experiment can be there; NULL for srun's own directory. */
static const char *step_directory(const char *program, char directory[PATH_MAX])
{
    return command_line_directory(program, directory) == CHDIR_GIVEN &&
                   access(directory, W_OK | X_OK) == 0
               ? directory
               : NULL;
}

void srun_note_component(void)
{
    const struct options *options = options_given();
    step.components++;
    if (!options->is_on)
        return;
    find_job_spool();
    if (step.components == 1)
        return;

    /* The variables that srun_start sets reach only one component of a heterogeneous step. So
     * choose the spool's path now, and set them for each component. */
    struct params params;
    struct error error;
    char directory[PATH_MAX];
    options_resolve(&params, options->params, false);
    struct output_request request = {.path = options->path,
                                     .params = &params,
                                     .environment = environ,
                                     .directory = step_directory(NULL, directory)};
    if (output_choose_spool(step.chosen_spool, &request, &error) == 0)
        tell_tasks(TASK_RANK, step.chosen_spool);
    else
        step.chosen_spool[0] = '\0';
}

static enum task_role role_of(uint32_t step_id, const char *program)
{
    if (step_id == SLURM_INTERACTIVE_STEP)
        return TASK_SCRIPT;
    return program_is_mpi_daemon(program) ? TASK_LAUNCHER : TASK_RANK;
}

static bool selects_any_task(spank_t spank, const struct params *params)
{
    uint32_t tasks = 0;
    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &tasks);
    for (uint32_t rank = 0; rank < tasks; rank++)
        if (params_selects_rank(params, rank))
            return true;
    message_warning("no profile: ranks= selects none of this step's %u tasks", tasks);
    return false;
}

/* Returns 0 if Slurm does not answer, or puts the time into the tasks' environment itself. */
static time_t ask_end_time(spank_t spank)
{
    uint32_t job_id = 0;
    time_t end_time;
    spank_get_item(spank, S_JOB_ID, &job_id);
    bool is_known = SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0) &&
                    slurm_get_end_time(job_id, &end_time) == SLURM_SUCCESS;
    return is_known ? end_time : 0;
}

/* Collectors tell from this whether a task was killed for the time limit. */
static void tell_end_time(time_t end_time)
{
    char value[32];
    snprintf(value, sizeof value, "%lld", (long long)end_time);
    setenv(STEP_END_VARIABLE, value, 1);
}

static void start_experiment(spank_t spank, enum task_role role, uint32_t step_id,
                             const char *program)
{
    struct params params;
    options_resolve(&params, options_given()->params, true);
    if (role == TASK_RANK && step.components == 1 && !selects_any_task(spank, &params))
        return;
    struct error error;
    if (channel_open(&step.finisher, 1, &error) < 0) {
        message_warning("no profile: %s", error.text);
        return;
    }

    char number[16];
    char directory[PATH_MAX];
    snprintf(number, sizeof number, "%u", step_id);
    struct output_request request = {
        .path = options_given()->path,
        .params = &params,
        .environment = environ,
        .directory = step_directory(program, directory),
        .step = number,
        .job_spool = step.job_spool[0] ? step.job_spool : NULL,
        .chosen_path = step.chosen_spool[0] ? step.chosen_spool : NULL,
    };
    time_t end_time = ask_end_time(spank);
    struct spool_folder spool;
    if (output_reserve(&spool, &request) < 0)
        return;
    finisher_start(&step.finisher, FINISHER_OF_STEP, &params, spool.path, environ);
    step.has_finisher = true;
    tell_tasks(role, spool.path);
    tell_end_time(end_time);
}

void srun_start(spank_t spank)
{
    if (!options_given()->is_on)
        return;
    uint32_t step_id = 0;
    int count = 0;
    char **command = NULL;
    spank_get_item(spank, S_JOB_STEPID, &step_id);
    spank_get_item(spank, S_JOB_ARGV, &count, &command);
    const char *program = count > 0 ? command[0] : "";

    enum task_role role = role_of(step_id, program);
    if (role != TASK_RANK && step.job_spool[0])
        tell_tasks(role, step.job_spool);
    else if (role != TASK_SCRIPT)
        start_experiment(spank, role, step_id, program);
}

void srun_finish(void)
{
    if (step.has_finisher)
        finisher_run(&step.finisher, UINT_MAX);
}
