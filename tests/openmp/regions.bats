#!/usr/bin/env bats
# OpenMP's call chains, regions and advice, against programs that time themselves. Work is judged by
# its CPU time, which other jobs on the machine do not change.

load ../lib/common

setup_file() {
    local programs=$BATS_TEST_DIRNAME/programs
    gcc -O2 -g -fopenmp "$programs/phases.c" -o "$BATS_FILE_TMPDIR/phases.gcc"
    gcc -O2 -g -fopenmp -static "$programs/phases.c" -o "$BATS_FILE_TMPDIR/phases.static" 2>/dev/null
    clang -O2 -g -fopenmp "$programs/phases.c" -o "$BATS_FILE_TMPDIR/phases.clang"
    g++ -O2 -g -fopenmp "$programs/handed.cc" -o "$BATS_FILE_TMPDIR/handed"
}

setup() {
    PATH=$BATS_FILE_TMPDIR:$PATH
    cd "$BATS_TEST_TMPDIR" || return
    export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
}

# record COMMAND...: leaves run.h5, the program's output and the folded chains.
record() {
    rm -f run.h5
    lprof-h5 record xp=run.h5 sampling-rate=high -- "$@" >output 2>messages
    lprof-h5 export --format=folded run.h5 >folded 2>messages
}

# samples PATTERN: in the chains that match.
samples() {
    awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { print sum + 0 }' folded
}

# assert_share PHASE WORK_PATTERN: the phase has as large a part of the work as the program says.
assert_share() {
    assert_near "$(jq -n "100 * $(samples ";$1;.*$2") / $(samples "$2")")" \
        "$(awk -v phase="$1" '{ all += $NF } $1 == phase { own = $NF } END { print 100 * own / all }' output)" 7
}

# region_value FUNCTION COLUMN
region_value() {
    query run.h5 "[.[] | select(.function | startswith(\"$1\"))][0].$2" --by=region --top=all
}

advice_text() {
    summary_value run.h5 ".advice[] | select(.id == \"$1\").text"
}

openmp_advice() {
    summary_value run.h5 '[.advice[].id | select(test("serial-section|lock-contention|thread-imbalance"))] | sort | join(" ")'
}

@test "a region that serves two phases is divided between them, and balance gets no advice" {
    for run in "phases.gcc 100" "phases.clang 100" "phases.gcc 10000"; do
        # shellcheck disable=SC2086
        record $run 2.5 predictor corrector
        assert_equal "$(samples 'start_thread.*relax')" 0
        assert_share predictor relax
        [[ $run == *10000 ]] || assert_equal "$(region_value sweep callers)" estimated
        assert_equal "$(openmp_advice)" ""
    done
}

# The main thread's 2,800 fine samples give the share a standard error of one point.
@test "at the default rate a faster clock picks the samples, and there is still one for each period" {
    OMP_WAIT_POLICY=active lprof-h5 record xp=run.h5 engine=perf-high-ppn -- \
        taskset -c "$(/usr/bin/python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')" \
        phases.gcc 400 8 predictor corrector >output 2>messages
    lprof-h5 export --format=folded run.h5 >folded 2>messages
    assert_share predictor relax
    assert_near "$(summary_value run.h5 '.samples / .cpu_time_s')" 195 20

    # The ordinary clock's samples are never less than a period apart.
    assert_between "$(/usr/bin/python3 -c "import h5py, numpy
gaps = numpy.diff(h5py.File('run.h5')['ticks']['time_ms'].astype(int))
print(100 * numpy.mean((0 <= gaps) & (gaps < 4)))")" 5 50
}

@test "work that phases hand to one region stays with its phase" {
    record handed
    assert_share assemble kernel
    assert_between "$(samples ';assemble;.*kernel<1>|;solve;.*kernel<0>')" 0 20
}

@test "a worker's extra work goes to the phase in which it ran" {
    record phases.gcc 20000 1.4 late_main late_worker
    assert_share late_worker '(common|extra)_work'
    assert_near "$(region_value uneven imbalance_pct)" 40 8
    assert_contains "$(advice_text thread-imbalance)" "uneven (OpenMP region"
}

# The main thread only sleeps in `nested`, a sixth of the time. Some 50 looks are needed to be sure
# that one finds it there.
@test "tasks and nested regions continue into their callers" {
    for build in gcc clang static; do
        record phases.$build 5000 3 tasks nested
        assert_share tasks '(task|inner)_work'
        assert_equal "$(samples ';main;.*;tasks;.*task_work')" "$(samples task_work)"
        assert_equal "$(samples ';main;.*;nested;.*;inner;.*inner_work')" "$(samples inner_work)"
    done
}

@test "each planted cause is named, whether threads spin or sleep" {
    for run in "gcc active" "gcc passive" "clang passive"; do
        OMP_WAIT_POLICY=${run#* } record "phases.${run% *}" 10000 1.2 late_worker serial locked late_main
        assert_equal "$(openmp_advice)" "lock-contention serial-section thread-imbalance"
        assert_contains "$(advice_text serial-section)" serial_work
        assert_contains "$(advice_text lock-contention)" "locked (OpenMP region"
        assert_equal "$(region_value uneven lock_wait_s)" 0
    done
}

@test "spinning threads' waits have names, lie beneath their regions and agree with the timers" {
    (($(nproc) >= 2)) || skip "needs two cores"
    OMP_WAIT_POLICY=active record phases.gcc 20000 1.4 late_worker serial locked
    assert_between "$(samples ';late_worker;.*region at line [0-9]+.;.OpenMP barrier wait')" 50 1e9
    assert_between "$(samples ';locked;.*;.OpenMP lock wait')" 20 1e9
    assert_between "$(samples 'start_thread;.OpenMP wait for work')" 50 1e9
    assert_between "$(samples 'libgomp[^;]*$')" 0 10
    read -r _ elapsed work _ < <(grep late_worker output)
    assert_near "$(jq -n "$(region_value uneven elapsed_s) / $elapsed")" 1 0.3
    assert_near "$(jq -n "$(region_value uneven barrier_wait_s) / (2 * $elapsed - $work)")" 1 0.4
}

@test "a time window has the regions of its time, and no figure for sleep that it cannot place" {
    record phases.gcc 10000 0.6 late_worker
    assert_equal "$(query run.h5 '.[0] | [.work_s > 0, .barrier_wait_s] | tojson' --by=region --time=0.05-)" '[true,null]'
    assert_equal "$(query run.h5 '[.[] | select(.function | startswith("uneven"))] | length' --by=region -dt)" 2
}

@test "waits are charged to the late thread's code, the lock's holder and the serial code" {
    OMP_WAIT_POLICY=active record phases.gcc 20000 1.4 late_worker serial locked
    assert_equal "$(query run.h5 'sort_by(-.openmp_wait_s)[:3] | map(.function) | sort | join(" ")' --by=cause)" \
        "extra_work held_work serial_work"
}

@test "sleeps that are too brief to place leave a region's times unknown" {
    record phases.gcc 10 0.5 predictor locked
    assert_equal "$(query run.h5 'map(select(.callers)) | map(.elapsed_s) | unique | tojson' --by=region)" "[null]"
    assert_contains "$(lprof-h5 report --by=region run.h5)" "cannot tell"
    assert_contains "$(lprof-h5 report --call-tree run.h5)" "cannot tell"
}
