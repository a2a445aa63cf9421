#!/usr/bin/env bats
# Threads and processes that live for a few periods of the clock, or less than one.

load collector

# assert_lives threads|processes MS. The first 0.2 s pass before any life is traced, and must be a
# small part of the run. Only some of the briefest lives are traced, so they need longer.
assert_lives() {
    local count=$((($2 < 5 ? 8000 : 4000) / $2))
    record -- lives "$1" "$count" "$2"
    assert_shares 5 early middle late
    assert_kernel_cpu_time 2
    assert_equal "$(summary_value run.h5 .threads)" $((count + 1))
    rm run.h5
}

@test "threads of 2, 5, 15 and 50 ms get the shares of their own timers" {
    for length in 2 5 15 50; do
        assert_lives threads $length
    done
}

@test "so do processes" {
    for length in 2 15; do
        assert_lives processes $length
    done
}

@test "the profile does not grow with the number of threads" {
    record -- lives threads 40000 0
    assert_equal "$(summary_value run.h5 .threads)" 40001
    assert_between "$(query run.h5 'map(.tid) | unique | length' -df -dt)" 2 20
    assert_kernel_cpu_time 2
}
