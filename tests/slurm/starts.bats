#!/usr/bin/env bats
# Every way in which a job starts its programs.
# shellcheck disable=SC2016,SC2154
# bats file_tags=shares-cpus

load cluster

setup_file() {
    # Only the backfill scheduler starts heterogeneous jobs.
    start_cluster --proctrack="${LPROF_PROCTRACK:-linuxproc}" --conf=LaunchParameters=use_interactive_step \
        --conf=SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
    build ranks.openmpi "$PROGRAMS/ranks.c" mpicc.openmpi
    build ranks.mpich "$PROGRAMS/ranks.c" mpicc.mpich
}

@test "each srun line of a batch script gets the next name, and the script leaves no file" {
    batch -N2 <<'END'
#SBATCH --lprof=run.h5
srun work 0.1
srun --lprof=off work 0.01
srun -N1 work 0.3
srun --lprof-params=ranks=1 work 0.1
END
    assert_files run.h5 run_1.h5 run_2.h5
    assert_ranks run.h5 "n1:0 n2:1"
    assert_steady run_1.h5 0.3
    assert_ranks run_2.h5 "n2:1"
}

@test "a script that works by itself as well takes its name last" {
    batch --lprof=run.h5 <<<'work 1.1; srun work 0.1'
    assert_files run.h5 run_1.h5
    assert_steady run.h5 0.1
    assert_steady run_1.h5 1.1
}

@test "a program that the script runs directly is profiled, and keeps its exit status" {
    batch --lprof <<<'work 0.2; exit 4'
    assert_files "lprof_$JOB.batch.h5"
    assert_steady "lprof_$JOB.batch.h5" 0.2
    assert_complete "lprof_$JOB.batch.h5" true
    assert_contains "$(admin scontrol show job "$JOB")" ExitCode=4:0
    assert_lines "$(<"$JOB.out")" 'Your experiment path is' 1
}

@test "eight steps at once get eight whole experiments" {
    batch -N2 -n8 --lprof=run.h5 <<<'for i in {1..8}; do srun -N1 -n1 --overlap work 0.05 & done; wait'
    local experiments=(run.h5 run_{1..7}.h5) experiment
    assert_files "${experiments[@]}"
    for experiment in "${experiments[@]}"; do
        assert_steady "$experiment" 0.05
        assert_complete "$experiment" true
    done
}

@test "Open MPI's mpirun gives one experiment with the true ranks of all nodes" {
    batch -N2 -n2 --lprof <<<'mpirun.openmpi --map-by node --bind-to none ranks.openmpi'
    assert_files "lprof_$JOB.batch.h5"
    assert_ranks "lprof_$JOB.batch.h5" "n1:0 n2:1"
    assert_steady "lprof_$JOB.batch.h5" 0.3
    assert_complete "lprof_$JOB.batch.h5" true
}

@test "two mpirun lines of MPICH share an experiment, and stay apart in it" {
    batch -N2 --ntasks-per-node=2 --lprof=run.h5 <<<'mpirun.mpich -n 3 ranks.mpich; mpirun.mpich -n 1 ranks.mpich'
    assert_files run.h5
    assert_ranks run.h5 "n1:0 n1:1 n2:2" --launch=1
    assert_ranks run.h5 "n1:0" --launch=2
    assert_complete run.h5 true
}

@test "under salloc, steps and mpirun are profiled as in a batch script" {
    run -5 user salloc -N2 -n2 --lprof=run.h5 sh -c \
        'srun work 0.1; mpirun.openmpi --map-by node --bind-to none ranks.openmpi; work 0.2; exit 5'
    assert_files run.h5 run_1.h5
    assert_ranks run.h5 "n1:0 n2:1"
    assert_ranks run_1.h5 "n1:0 n2:1" --launch=1
    assert_steady run_1.h5 0.5
    user salloc --lprof=only.h5 srun true
    assert_files run.h5 run_1.h5 only.h5
}

@test "salloc's interactive shell on the node is profiled" {
    user script -qec 'env SHELL=/bin/sh salloc --lprof=run.h5' /dev/null < <(echo 'work 0.2; exit'; eventually test -e run.h5 3>&-)
    assert_files run.h5
    assert_equal "$(query run.h5 'map(select(.function == "steady").node) | join(" ")' -df -dn)" n1
}

@test "array tasks name their experiments with %A and %a, or share a name safely" {
    batch --array=3,5 --lprof=%A_%a.h5 <<<'work 0.$SLURM_ARRAY_TASK_ID; srun --lprof=same.h5 true'
    assert_files same.h5 same_1.h5
    batch --array=1,2 --lprof=%A_%a.h5 <<<'srun work 0.$SLURM_ARRAY_TASK_ID'
    assert_steady "${JOB}_1.h5" 0.1
    assert_steady "${JOB}_2.h5" 0.2
}

@test "a heterogeneous step gives one experiment with the true ranks" {
    batch --lprof=run.h5 -n2 -w n1 : -n1 -w n2 <<<'srun work 0.1 : work 0.2; srun --het-group=1 work 0.1'
    assert_files run.h5 run_1.h5
    assert_ranks run.h5 "n1:0 n1:1 n2:2"
    assert_steady run.h5 0.4
    assert_complete run.h5 true
    assert_ranks run_1.h5 "n2:0"
    assert_complete run_1.h5 true
}

@test "--multi-prog" {
    printf '%s\n' "0 work 0.1" "1 work 0.3" >"$CLUSTER/tmp/programs"
    user srun -N2 --lprof=run.h5 --multi-prog "$CLUSTER/tmp/programs"
    assert_ranks run.h5 "n1:0 n2:1"
    assert_steady run.h5 0.4
}

@test "--export=NONE" {
    local work=$CLUSTER/lprof/bin/work srun
    srun=$(user which srun)
    batch --export=NONE --lprof=run.h5 --lprof-params=sampling-rate=high \
        <<<"$srun $work 0.1; $work 1.1"
    assert_files run.h5 run_1.h5
    assert_between "$(function_value run.h5 steady samples)" 60 120
    assert_between "$(function_value run_1.h5 steady samples)" 700 1300
}

@test "a requeued job keeps the experiment of its first run" {
    submit --requeue --lprof <<<'[[ $SLURM_RESTART_COUNT ]] && exec work 0.3; work 0.1 hold'
    eventually test -e ready.0
    admin scontrol requeue "$JOB"
    # A node refuses to restart a job within the same second in which it ended that job.
    eventually is_quiet
    sleep 1
    admin scontrol update "job=$JOB" StartTime=now
    eventually queue_is_empty
    assert_files "lprof_$JOB.batch.h5" "lprof_$JOB.batch_1.h5"
    assert_steady "lprof_$JOB.batch.h5" 0.1
    assert_steady "lprof_$JOB.batch_1.h5" 0.3
}

@test "an inherited option never stops a step" {
    user mkdir -m 555 locked
    batch --lprof <<<'cd locked; srun echo ran; echo status $?'
    assert_contains "$(<"$JOB.out")" $'ran\nstatus 0'
    assert_lines "$(<"$JOB.out")" 'no profile: .*Permission denied' 1
}

@test "sbatch checks a relative path where the job will run" {
    user mkdir -m 555 locked
    (cd locked && batch) <<END
#SBATCH --lprof=run.h5
#SBATCH --chdir="$PWD"
true
END
    assert_files locked run.h5
    run ! user sbatch --lprof -D locked --wrap=true
}

@test "a task in a mount namespace of its own is named from its own files" {
    user unshare -Urm true || skip "users may not create namespaces"
    user mkdir image
    user srun --lprof=run.h5 unshare -Urm sh -c 'mount -t tmpfs none image; cp "$(which work)" image/inside; image/inside 0.3'
    assert_steady run.h5 0.3
    assert_equal "$(query run.h5 '.[0].module')" inside
}
