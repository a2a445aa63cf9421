"""The merge and every subcommand on large inputs: many ranks, and much debug information."""

import json
import shutil
from pathlib import Path

from applications import for_seconds, prepare, since_job_ended
from measuring import Command, Settings, median_wall_s, output_of, print_row, run

RANKS_PER_NODE = 32  # as in synthesise.c


def subcommands(settings: Settings, experiment: str) -> dict[str, Command]:
    loops = json.loads(output_of([settings.lprof, "report", "-dl", "--format=json", experiment]))
    return {
        "report -df": ["report", "-df", experiment],
        "report -dl": ["report", "-dl", experiment],
        "report -df -dn": ["report", "-df", "-dn", experiment],
        "report -df -dt": ["report", "-df", "-dt", experiment],
        "report -cc": ["report", "-cc", experiment],
        "report --call-tree": ["report", "--call-tree", experiment],
        "report --call-tree -dn": ["report", "--call-tree", "-dn", experiment],
        "report --by=line": ["report", "--by=line", experiment],
        "report --by=category": ["report", "--by=category", experiment],
        "report -df --ranks=0-999": ["report", "-df", "--ranks=0-999", experiment],
        "report -df --ranks=0-49999": ["report", "-df", "--ranks=0-49999", experiment],
        "report -df --last=60": ["report", "-df", "--last=60", experiment],
        "report -df --time=0-1800": ["report", "-df", "--time=0-1800", experiment],
        "report -df --time=0-3500": ["report", "-df", "--time=0-3500", experiment],
        "report --time=0-1800": ["report", "--time=0-1800", experiment],
        "report --by=mpi-site --time=0-1800":
            ["report", "--by=mpi-site", "--time=0-1800", experiment],
        "report --by=cause --last=60": ["report", "--by=cause", "--last=60", experiment],
        "report --by=mpi-site": ["report", "--by=mpi-site", experiment],
        "report --by=cause": ["report", "--by=cause", experiment],
        "report --by=cause -dn": ["report", "--by=cause", "-dn", experiment],
        "report --by=region": ["report", "--by=region", experiment],
        "report --by=region -dn": ["report", "--by=region", "-dn", experiment],
        "stacks": ["stacks", experiment],
        "summary": ["summary", experiment],
        "annotate": ["annotate", experiment, f"--loop={loops['rows'][0]['loop_id']}"],
        "compare": ["compare", experiment, experiment],
        "compare --scaling=weak --inclusive":
            ["compare", "--scaling=weak", "--inclusive", experiment, experiment],
        "html": ["html", experiment, "-o", "report.html"],
        "export --format=folded": ["export", "--format=folded", experiment],
        "export --format=callgrind": ["export", "--format=callgrind", experiment],
        "export --format=trace --ranks=0-15":
            ["export", "--format=trace", "--ranks=0-15", experiment],
    }


def time_subcommands(settings: Settings, experiment: str, size: str, runs: int) -> None:
    for name, arguments in subcommands(settings, experiment).items():
        print_row(f"{size}: `{name}`, s", [median_wall_s([settings.lprof, *arguments], runs)],
                  at_most=None if arguments[0] == "html" else 1)


def time_unstored_reports(settings: Settings, experiment: str, ranks: int) -> None:
    """No stored sums answer these, so each is timed beside reading the rows that it needs."""
    reader = settings.build / "bench/read_rows"
    nodes = ",".join(f"n{node}" for node in range(1, ranks // RANKS_PER_NODE + 1, 2))
    reports: list[tuple[str, Command, Command]] = [
        ("`report --by=category --modules=libm*`", ["--by=category", "--modules=libm*"],
         ["counts", experiment]),
        ("`report -df --category=libm=IO`", ["-df", "--category=libm=IO"], ["counts", experiment]),
        ("`report -df` on every second node", ["-df", f"--nodes={nodes}"],
         ["counts", experiment, nodes]),
        ("`report` on every second node", [f"--nodes={nodes}"], ["measures", experiment, nodes]),
    ]
    for name, arguments, rows in reports:
        ours, floor = [], []
        for _ in range(settings.repeats):
            ours.append(run([settings.lprof, "report", *arguments, experiment]).wall_s)
            floor.append(run([reader, *rows]).wall_s)
        print_row(f"{ranks:,} ranks: {name}, s", ours, at_most=1)
        print_row("the same beside reading its rows and discarding them, s", ours, floor)


def merge_model(settings: Settings, real: str, ranks: int, what: str, most_mb: int) -> str:
    """Multiplies the real spool, times the merge's last stage, and returns the experiment."""
    experiment = f"{ranks}-{real}"
    run([settings.build / "bench/synthesise", f"{real}.spool", f"{experiment}.spool", str(ranks)])
    run(["sync", *Path(f"{experiment}.spool").iterdir()])  # as its collectors would have
    usage = run([settings.lprof, "merge", experiment])
    size = f"{ranks:,} {what}"
    print_row(f"{size}: merge's last stage, s", [usage.wall_s], at_most=4 * ranks / 10000)
    print_row(f"{size}: its CPU time, s", [usage.own_cpu_s])
    print_row(f"{size}: its memory, MB", [usage.peak_mb], at_most=most_mb)
    print_row(f"{size}: file, MB", [Path(experiment).stat().st_size / 1e6])
    return experiment


def look_at_running_job(settings: Settings, real: str, ranks: int) -> None:
    """No node has done its part of the merge yet."""
    run([settings.build / "bench/synthesise", f"{real}.spool", "running.h5.spool", str(ranks),
         "running"])
    print_row(f"{ranks:,} ranks, still running: `stacks`, s",
              [median_wall_s([settings.lprof, "stacks", "running.h5"], settings.repeats)])
    shutil.rmtree("running.h5.spool")


def many_ranks(settings: Settings) -> None:
    cp2k = prepare("cp2k")
    with_workers = ["env", "OMP_NUM_THREADS=4", "OMP_WAIT_POLICY=passive", *cp2k]
    run([*settings.lprof_record(1000, "merge=later"), *for_seconds(12, with_workers)])
    shutil.move("run.h5.spool", "workers.h5.spool")
    experiment = merge_model(settings, "workers.h5", 10000, "ranks with OpenMP workers", 300)
    time_subcommands(settings, experiment, "10,000 ranks with OpenMP workers", 1)

    run([*settings.lprof_record(1000, "merge=later"), *for_seconds(12, cp2k)])
    look_at_running_job(settings, "run.h5", 10000)
    for ranks, most_mb in ((10000, 300), (100000, 2048)):
        experiment = merge_model(settings, "run.h5", ranks, "ranks", most_mb)
        time_subcommands(settings, experiment, f"{ranks:,} ranks", 1)
        time_unstored_reports(settings, experiment, ranks)
    run([settings.lprof, "merge", "run.h5"])
    time_subcommands(settings, "run.h5", "one CP2K rank", 5)


def growth(settings: Settings) -> None:
    """At ten times the default rate, a run takes the samples of one that is ten times as long."""
    sizes = []
    for seconds in (6, 60):
        run([*settings.lprof_record(2000), *for_seconds(seconds, prepare("cp2k"))])
        sizes.append(Path("run.h5").stat().st_size / 1e6)
    print_row("CP2K's experiment with ten minutes' samples, beside one minute's, MB",
              sizes[1:], sizes[:1], at_most=2)


def debug_information(settings: Settings) -> None:
    for megabytes in (5, 500):
        run([Path(__file__).parent / "big-debug-program", "program", str(megabytes)])
        times = [1000 * since_job_ended(run([*settings.lprof_record(1000),
                                             *for_seconds(60, ["./program"])]))
                 for _ in range(settings.repeats)]
        print_row(f"job's end to the experiment, with {megabytes} MB of DWARF, ms", times)
