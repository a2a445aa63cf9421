#!/usr/bin/env bats
# Memory, files, GPUs and exits, from programs with known answers.

load ../lib/common

MIB=1048576

setup_file() {
    local programs=$BATS_TEST_DIRNAME/programs
    cd "$BATS_FILE_TMPDIR" || return
    gcc -O2 -g "$programs/hold.c" -o hold
    gcc -O2 -g "$programs/transfer.c" -o transfer
    gcc -shared -fPIC -DPID_FILE="\"$PWD/gpu.pid\"" "$programs/nvml.c" -o libnvidia-ml.so.1
    gcc -shared -fPIC -x c /dev/null -o libcuda.so.1
    export PATH=$PWD:$PATH
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# advice EXPERIMENT: the ids of its advice on resources.
advice() {
    summary_value "$1" '[.advice[].id | select(test("memory-growth|small-io|gpu-idle|over-allocated"))] | join(" ")'
}

# memory_value FUNCTION COLUMN [REPORT_FLAG...]
memory_value() {
    query run.h5 "map(select(.function == \"$1\").$2) | add // 0" --by=memory "${@:3}"
}

# series_value JQ_FILTER: filters the rows of run.h5's series.
series_value() {
    lprof-h5 series --format=json run.h5 | jq -r ".rows | $1"
}

assert_leak() {
    local peak
    peak=$(lprof-h5 record xp=run.h5 -- hold "$1" 2>/dev/null | head -n 1)
    assert_near "$(summary_value run.h5 .peak_rss_bytes)" "$peak" "0.03 * $peak"
    assert_near "$(memory_value keep held_bytes)" "640 * $MIB" "0.15 * 640 * $MIB"
    assert_between "$(memory_value borrow held_bytes)" 0 "80 * $MIB"
}

@test "a leak is charged to the code that keeps the memory, at every level" {
    assert_leak leak
    assert_near "$(memory_value borrow touched_bytes)" "1280 * $MIB" "320 * $MIB"
    local level
    for level in -dn -dp -dt; do
        assert_equal "$(memory_value keep held_bytes $level)" "$(memory_value keep held_bytes)"
    done
    assert_equal "$(query run.h5 '.[0].call_chain' --by=memory)" main
    assert_contains "$(lprof-h5 report --by=memory --top=1 run.h5)" "more (--top=all)"
    assert_near "$(series_value 'map(select(.metric == "rss_bytes").value) | max')" "650 * $MIB" "40 * $MIB"
    assert_near "$(lprof-h5 export --format=trace run.h5 |
        jq '.traceEvents | map(select(.name == "rss_bytes").args.value) | max')" "650 * $MIB" "40 * $MIB"
    assert_equal "$(advice run.h5)" memory-growth
}

@test "so is a leak of huge pages" {
    assert_leak huge
}

@test "the text of series begins with memory, and leaves out a series of zeros" {
    lprof-h5 record xp=run.h5 -- sleep 1
    lprof-h5 series run.h5 >series.txt
    assert_contains "$(sed -n 2p series.txt)" rss_bytes
    assert_equal "$(series_value 'map(select(.metric == "written_bytes_per_s").value) | max')" 0
    assert_equal "$(grep -c written_bytes_per_s series.txt)" 0
    assert_contains "$(tail -n 1 series.txt)" "Series of zeros left out"
}

@test "memory that is filled once gets no advice, but a request for far more does" {
    SLURM_CPUS_PER_TASK=1 SLURM_MEM_PER_NODE=1000 lprof-h5 record xp=fitting.h5 -- hold fill 200 &
    local fitting=$!
    SLURM_CPUS_PER_TASK=8 SLURM_MEM_PER_NODE=64000 lprof-h5 record xp=run.h5 -- hold fill 200
    wait "$fitting"
    assert_equal "$(advice fitting.h5)" ""
    assert_equal "$(advice run.h5)" over-allocated
    assert_contains "$(summary_value run.h5 '.advice[].remedy')" "#SBATCH --cpus-per-task=1 --mem=768M"
}

@test "small writes are counted exactly, and their file and code are named" {
    lprof-h5 record xp=run.h5 -- transfer small
    assert_near "$(summary_value run.h5 .written_bytes)" 12000000 12000
    assert_near "$(summary_value run.h5 .write_calls)" 1500000 100
    assert_equal "$(query run.h5 '.[0] | "\(.file) \(.function) \(.access_bytes)"' --by=file)" \
        "$(pwd -P)/values.dat log_values 8"
    assert_equal "$(advice run.h5)" small-io
    assert_near "$(series_value 'map(select(.metric == "written_bytes_per_s") | .value * (.time_s - .start_s)) | add')" \
        12000000 120000
}

@test "a wait for a pipe is not blamed on the file system" {
    mkfifo pipe
    { for _ in $(seq 4); do sleep 0.4 && echo line; done >pipe; } 3>&- &
    lprof-h5 record xp=run.h5 -- wc -l pipe
    run summary_value run.h5 '.advice[] | select(.id == "io-bound")'
    assert_contains "$output" "wait for another program"
    [[ $output != *"file system"* ]]
}

@test "the I/O of a script's children is counted once, and large accesses get no advice" {
    lprof-h5 record xp=run.h5 -- sh -c 'transfer large; transfer large; head -c 1000000 state.dat >/dev/null'
    assert_near "$(summary_value run.h5 .written_bytes)" "128 * $MIB + 1000000" 100000
    assert_near "$(summary_value run.h5 .read_bytes)" "3840 * $MIB + 1000000" 200000
    assert_equal "$(advice run.h5)" ""
}

@test "the summary says how the program ended" {
    run -3 lprof-h5 record xp=failed.h5 -- sh -c 'exit 3'
    assert_equal "$(summary_value failed.h5 '.exits | map([.status, .signal, .out_of_memory]) | tojson')" "[[3,null,false]]"
    # shellcheck disable=SC2016
    run -137 lprof-h5 record xp=killed.h5 -- sh -c 'kill -KILL $$'
    assert_equal "$(summary_value killed.h5 '.exits | map([.status, .signal, .out_of_memory]) | tojson')" "[[null,9,false]]"
    assert_contains "$(lprof-h5 summary killed.h5 | head -n 4)" "killed by signal 9"
}

@test "the GPUs that Slurm gave are reported, and what they do not tell is unknown" {
    SLURM_GPUS_ON_NODE=3 CUDA_VISIBLE_DEVICES=0,GPU-idle,2 LD_LIBRARY_PATH=$BATS_FILE_TMPDIR \
        lprof-h5 record xp=run.h5 -- sleep 3.5
    assert_equal "$(summary_value run.h5 '.gpus | map([.device, .busy_pct, .power_w]) | tojson')" \
        '[["GPU-busy",90,200],["GPU-idle",0,null],["GPU-split",null,200]]'
    assert_between "$(summary_value run.h5 '.gpus[0].energy_j')" 400 "200 * $(summary_value run.h5 .wall_time_s)"
    assert_equal "$(series_value 'map(select(.metric == "gpu_memory_bytes").value) | max')" $((6 << 30))
    assert_equal "$(advice run.h5)" gpu-idle
    assert_contains "$(summary_value run.h5 '.advice[].evidence')" "1 of 3 GPUs"
}

@test "outside Slurm, only the GPU that the program computes on is reported" {
    # shellcheck disable=SC2016
    lprof-h5 record xp=run.h5 -- sh -c 'echo $$ >"$0/gpu.pid"; LD_PRELOAD=$0/libcuda.so.1 exec sleep 1' "$BATS_FILE_TMPDIR"
    assert_equal "$(summary_value run.h5 '.gpus | map(.device) | join(" ")')" GPU-busy
}

@test "an experiment without these tables has unknown figures" {
    local old=$LPROF_SOURCE/tests/reports/fixtures/version-1.h5
    assert_equal "$(summary_value "$old" '[.peak_rss_bytes, .read_bytes, .exits, .gpus] | unique | tojson')" "[null]"
    assert_equal "$(query "$old" length --by=memory) $(query "$old" length --by=file)" "0 0"
}
