"""What profiling takes from the job: time on its core, start-up, and the cost of churn."""

import os
import statistics
from pathlib import Path

from measuring import PINNED, Command, Settings, output_of, perf_record, print_row, run

# Runs in the cluster, and prints the median time of a command in microseconds.
TIME_COMMAND = """
for _ in $(seq 21); do
    start=${EPOCHREALTIME/./}
    "$@" >/dev/null 2>&1 || exit
    echo $((${EPOCHREALTIME/./} - start))
    rm -f lprof_*.h5 perf.data
    sleep 0.1
done | sort -n | sed -n 11p
"""


def stolen_time(settings: Settings) -> None:
    for stack_kb in (4, 40):
        spinner: Command = [settings.build / "bench/stolen", str(settings.seconds / 15),
                            str(stack_kb)]

        def stolen(recorder: Command) -> float:
            return float(output_of([*PINNED, *recorder, *spinner]))

        rounds = [(stolen([]), stolen(settings.lprof_record(1000)), stolen(perf_record(1000)),
                   stolen([settings.build / "bench/discard", "samples", "1000"]),
                   stolen(settings.lprof_record(200))) for _ in range(settings.repeats + 2)]
        alone = statistics.median(figures[0] for figures in rounds)
        ours, perf, discard, default = ([figures[i] - alone for figures in rounds]
                                        for i in range(1, 5))
        what = f"time taken from a thread with {stack_kb} KB of stack"
        print_row(f"{what}, %", ours, perf, 0.5)
        print_row("the same beside sampling and discarding, %", ours, discard, 1.3)
        print_row("the same at the default rate, %", default, at_most=1)


def start_up(settings: Settings) -> None:
    tool = Path(__file__).parent.parent / "tools/private-slurm"
    cluster = output_of([tool, "start", f"--lprof={settings.build}", f"--owner={os.getpid()}"])

    def milliseconds(*arguments: Command) -> float:
        words = [word for part in arguments for word in part]
        return int(output_of([tool, "run", cluster.strip(), "bash", "-c", TIME_COMMAND, "bash",
                              "srun", *words, "true"])) / 1000

    ours, perf = [], []
    for _ in range(settings.repeats):
        plain = milliseconds()
        ours.append(milliseconds(["--lprof"]) - plain)
        perf.append(milliseconds(perf_record(200)) - plain)
    run([tool, "stop", cluster.strip()])
    print_row("added to `srun true`, ms", ours, at_most=15)
    print_row("the same beside perf, ms", ours, perf, 0.5)


def churn(settings: Settings) -> None:
    for kind, what in (("forks", "3,000 programs"), ("threads", "50,000 threads"),
                       ("switches", "600,000 pipe exchanges")):
        program: Command = [settings.build / "bench/churn", kind]

        def seconds(recorder: Command) -> float:
            return float(output_of([*PINNED, *recorder, *program]))

        rounds = [(seconds([]), seconds(settings.lprof_record(200)), seconds(perf_record(200)),
                   seconds([settings.build / "bench/discard", "samples", "200"]),
                   seconds([settings.build / "bench/discard", "records", "200"]))
                  for _ in range(settings.repeats + 2)]
        alone = statistics.median(figures[0] for figures in rounds)
        ours, perf, discard, records = ([figures[i] - alone for figures in rounds]
                                        for i in range(1, 5))
        print_row(f"added to {what} ({alone:.2f} s), s", ours, perf)
        print_row("the same beside sampling and discarding, s", ours, discard,
                  None if kind == "forks" else 1.2)
        print_row("the same beside discarding the records of switches too, s", ours, records)
