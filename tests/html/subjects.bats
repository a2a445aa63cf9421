#!/usr/bin/env bats
# The views that only some runs have.
# shellcheck disable=SC2016 # jq has its own variables

load html

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "advice on Python leads to its source, whose lines have the times of annotate" {
    lprof-h5 record xp=run.h5 sampling-rate=high -- \
        /usr/bin/python3 "$BATS_TEST_DIRNAME/programs/squares.py"
    lprof-h5 html run.h5
    browse report.html click '[data-id=interpreter-bound] .evidence a' \
        texts '[data-source="squares.py:9"] td' click '#tab-flame' texts '.frame.paint-python'
    assert_contains "$(seen 1 '.[3]')" "total += number * number % 7"
    assert_near "$(seen 1 '.[0]')" "$(lprof-h5 annotate --source --format=json run.h5 squares |
        jq '.rows[] | select(.line == 9).coverage_pct')" 0.051
    assert_contains "$(seen 2)" '"squares"'
}

@test "a note on a process's regions is not repeated for the processes after it" {
    build gcc amdahl -fopenmp
    build gcc branches
    OMP_NUM_THREADS=2 lprof-h5 record xp=run.h5 -- \
        taskset -c "$(grep -oP 'Cpus_allowed_list:\s*\K\d+' /proc/self/status)" \
        sh -c './amdahl && ./branches && true'
    lprof-h5 html run.h5
    assert_equal "$(page_data report.html '.texts as $texts | [.runs[0].levels.process.scopes[] |
        .tables.region.caveat | values | $texts[.] | contains("waited for a CPU")]')" '[true]'
}

@test "memory and I/O lie under the timeline, and a loop under its roof" {
    build gcc hoard
    lprof-h5 record xp=run.h5 sampling-rate=highest -- ./hoard
    lprof-h5 ceilings >node.ceilings
    lprof-h5 html run.h5 --ceilings=node.ceilings
    local curves='.runs[0].resources | .column_s as $step | .combined[]'
    assert_between "$(page_data report.html "$curves | select(.metric == \"rss_bytes\").values |
        max / 1048576")" 64 72
    assert_near "$(page_data report.html "$curves | select(.metric == \"written_bytes_per_s\") |
        .values | add * \$step / 1048576")" 8 0.1

    browse report.html click '#tab-timeline' hover '[data-metric=rss_bytes]' texts '#tooltip div' \
        click '#level-process' texts '.curve-title' \
        click '#tab-roofline' texts 'td[data-key=ceiling_pct]' texts '#roofline .roof' \
        hover '#roofline circle' texts '#tooltip div' click '#tab-by-memory' texts 'td.symbol' \
        click '#from' type 1000 key Enter texts '#nearest' click '#tab-roofline' texts 'main p'
    assert_contains "$(seen 1 '.[1]')" "iB: the highest of any process"
    assert_contains "$(seen 2 '.[0]')" "MiB, rank 0"
    assert_near "$(seen 3 '.[0]')" "$(lprof-h5 roofline --ceilings=node.ceilings --format=json run.h5 |
        jq '.rows[0].ceiling_pct')" 0.051
    assert_equal "$(seen 4 length)" 2
    assert_contains "$(seen 5 '.[0]')" " of scale"
    assert_equal "$(seen 6 '.[0]')" "$(query run.h5 '.[0].function' --by=memory)"
    assert_contains "$(seen 7)" "from start to end"
    assert_contains "$(seen 8)" "No measured loop ran"
    run -1 lprof-h5 html run.h5 --ceilings=absent
    assert_contains "$output" absent
}

@test "each GPU has its curve, so that a busy one does not hide an idle one" {
    gcc -shared -fPIC "$LPROF_SOURCE/tests/resources/programs/nvml.c" -o libnvidia-ml.so.1
    SLURM_GPUS_ON_NODE=2 CUDA_VISIBLE_DEVICES=0,1 LD_LIBRARY_PATH=$PWD \
        lprof-h5 record xp=run.h5 -- sleep 2
    lprof-h5 html run.h5
    browse report.html click '#tab-timeline' texts '.curve-title' print \
        '[...document.querySelectorAll("[data-metric=gpu_busy_pct] .area")].map(area =>
            Math.round(100 * area.getBBox().height))'
    assert_contains "$(seen 1)" "GPU memory up to 6.0 GiB"
    assert_contains "$(seen 1)" "GPU power up to 200 W"
    assert_equal "$(seen 2)" "[90,0]"
}

@test "the page of a killed job opens with that" {
    run lprof-h5 record xp=run.h5 -- sh -c 'sleep 0.2; kill -KILL $$'
    lprof-h5 html run.h5
    browse report.html texts 'main > :first-child'
    assert_contains "$(seen 1)" KILL
}
