#!/usr/bin/env bats
# Python frames, with Debian's stripped interpreter.

load python

PYTHON=/usr/bin/python3

@test "functions and lines that alternate every millisecond match the script's timers" {
    check_alternation $PYTHON
    assert_equal "$(query run.h5 '.[] | select(.function == "tiny") | [.module, .category] | @tsv')" \
        $'alternate.py\tPython'
    assert_contains "$(query run.h5 '.[] | select(.function == "tiny").source')" \
        "alternate.py:$(grep -n '^def tiny' "$PROGRAMS/alternate.py" | cut -d: -f1)"
    assert_equal "$(query run.h5 '.[0].function' --call-tree)" "<module>"
    assert_contains "$(summary_value run.h5 '.advice[] | select(.id == "interpreter-bound")')" \
        "alternate.py:$(grep -n '# first loop' "$PROGRAMS/alternate.py" | cut -d: -f1) in two_loops"
}

@test "a collector that is late invents no chain, and counts the frames that it missed" {
    mkfifo pid
    $PYTHON "$PROGRAMS/late_collector.py" pid &
    # shellcheck disable=SC2016
    lprof-h5 record xp=run.h5 sampling-rate=highest -- sh -c 'echo $$ >pid; exec "$@"' sh \
        $PYTHON "$PROGRAMS/alternate.py" 5 >timers.json
    wait $!
    assert_alternation
    assert_between "$(summary_value run.h5 .python.unread_pct)" 20 100
}

@test "threads, generators, coroutines and child processes have their own frames" {
    check_threads $PYTHON
    assert_between "$(function_value run.h5 Wörker.run inclusive_pct)" 20 100
}

@test "a script that waits for native code is not interpreter-bound" {
    lprof-h5 record xp=run.h5 sampling-rate=high -- $PYTHON -c '
import os, time, zlib
data = os.urandom(1 << 20)
while time.thread_time() < 0.7:
    zlib.compress(data)'
    assert_between "$(summary_value run.h5 .python.native_pct)" 85 100
    assert_equal "$(summary_value run.h5 '[.advice[].id] | index("interpreter-bound")')" null
}

@test "time that is spread over a package's lines is told by the line that calls it" {
    cat >script.py <<'END'
import fractions, time
while time.thread_time() < 1:
    [fractions.Fraction(f"{i}/7") * 3 + 1 < 2 for i in range(1000)]
END
    lprof-h5 record xp=run.h5 sampling-rate=high -- $PYTHON script.py
    run summary_value run.h5 '.advice[] | select(.id == "interpreter-bound")'
    assert_contains "$output" "script.py:3 in"
    assert_contains "$output" "in the packages that the line calls"
}

@test "an interpreter that is embedded in a program is read too" {
    # shellcheck disable=SC2046
    cc -O2 -o host "$PROGRAMS/embedding.c" $($PYTHON-config --ldflags --embed)
    lprof-h5 record xp=run.h5 sampling-rate=high -- ./host
    assert_between "$(share_of_chains ';main;.*;<module>;.*spin')" 70 100
}

@test "an interpreter of an unknown version gives native frames and one warning" {
    cc -O2 -rdynamic -o python4 "$PROGRAMS/unknown_interpreter.c"
    lprof-h5 record xp=run.h5 sampling-rate=high -- ./python4
    assert_between "$(function_value run.h5 _PyEval_EvalFrameDefault coverage_pct)" 50 100
    assert_equal "$(lprof-h5 summary run.h5 2>&1 | grep -c 'is a Python that')" 1
    assert_equal "$(summary_value run.h5 .python)" null
}

@test "the offsets are those of the interpreter's own headers" {
    assert_contains "$(cat "$LPROF_SOURCE/collector/python/layouts.inc")" \
        "$("$LPROF_SOURCE/tools/python-offsets" $PYTHON | tail -n +2)"
}
