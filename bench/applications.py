"""lprof and perf on real applications: CPU per sample, memory, file size and report times."""

import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Optional

from measuring import (PINNED, Command, Settings, Usage, finish, median_wall_s, output_of,
                       perf_record, print_row, run, start)

RATE_HZ = 1000
EIGHT_REPORTS = [f"{kind} {level}".split() for kind in ("-df", "-dl")
                 for level in ("", "-dn", "-dp", "-dt")]

# perf can take many minutes over inlined frames; a time cut short here only flatters it.
PERF_REPORT = ["timeout", "-s", "KILL", "30", "perf", "report", "--stdio", "--children"]
KILLED = (0, -9, 137)

Figures = dict[str, list[float]]


def prepare(name: str) -> list[str]:
    return output_of([Path(__file__).parent / "workloads" / name / "prepare"]).split()


def for_seconds(seconds: float, command: Command) -> Command:
    """Leaves the moment of the job's end as the time of the file "ended"."""
    script = 'timeout --foreground -s KILL "$@"; : >ended'
    return ["env", "OMP_NUM_THREADS=1", "OMPI_MCA_ess_singleton_isolated=1", "sh", "-c", script,
            "sh", str(seconds), *command]


def since_job_ended(usage: Usage) -> float:
    return usage.ended_at - Path("ended").stat().st_mtime


def collector_private_mb() -> float:
    pid = next(Path("run.h5.spool").glob("*.task")).name.split(".")[-2]
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1024


def summary(settings: Settings, experiment: str) -> dict[str, float]:
    figures: dict[str, float] = json.loads(
        output_of([settings.lprof, "summary", "--format=json", experiment]))
    return figures


def measure_lprof(settings: Settings, command: Command, figures: Figures) -> None:
    started = time.time()
    recorder = start([*PINNED, *settings.lprof_record(RATE_HZ),
                      *for_seconds(settings.seconds, command)])
    time.sleep(settings.seconds / 2)
    figures["memory at half"].append(collector_private_mb())
    run([settings.lprof, "merge", "run.h5"])
    time.sleep(max(0, started + 0.95 * settings.seconds - time.time()))
    figures["memory at end"].append(collector_private_mb())
    finishing_s = since_job_ended(finish(recorder, started, (0,)))
    figures["first table"].append(finishing_s + run([settings.lprof, "report", "run.h5"]).wall_s)
    figures["report"].append(1000 * max(median_wall_s([settings.lprof, "report", *flags, "run.h5"])
                                        for flags in EIGHT_REPORTS))
    totals, half = summary(settings, "run.h5"), summary(settings, "run_snapshot.h5")
    size, half_size = Path("run.h5").stat().st_size, Path("run_snapshot.h5").stat().st_size
    Path("run_snapshot.h5").unlink()
    figures["cpu"].append(totals["collector_cpu_s"] / totals["samples"] * 1e6)
    figures["growth"].append((size - half_size) / (totals["samples"] - half["samples"]))
    figures["lost"].append(totals["lost_samples"])
    figures["complete"].append(totals["complete_callchains_pct"])
    figures["size"].append(size / 1e6)


def measure_perf(settings: Settings, command: Command, figures: Figures) -> None:
    usage = run([*PINNED, *perf_record(RATE_HZ), *for_seconds(settings.seconds, command)])
    statistics = output_of(["perf", "report", "--stats"])
    samples = int(statistics.partition("SAMPLE events:")[2].split()[0])
    figures["cpu"].append(usage.own_cpu_s / samples * 1e6)
    figures["size"].append(Path("perf.data").stat().st_size / 1e6)
    figures["first table"].append(run([*PERF_REPORT, "--inline"], KILLED).wall_s)
    figures["report"].append(1000 * run([*PERF_REPORT, "--no-inline"], KILLED).wall_s)
    Path("perf.data").unlink()


def measure(settings: Settings, name: str, size_mb: Optional[float] = None,
            memory_mb: Optional[float] = None) -> None:
    command = prepare(name)
    ours: Figures = defaultdict(list)
    perf: Figures = defaultdict(list)
    for _ in range(settings.repeats):
        measure_lprof(settings, command, ours)
        measure_perf(settings, command, perf)
    print_row(f"{name}: recorder's CPU per sample, µs", ours["cpu"], perf["cpu"],
              0.1 if settings.seconds >= 60 else 0.2)
    print_row(f"{name}: job's end to first table, s", ours["first table"], perf["first table"],
              0.25)
    print_row(f"{name}: slowest of the eight reports, ms", ours["report"], perf["report"], 0.1)
    print_row(f"{name}: file, MB", ours["size"], at_most=size_mb)
    print_row(f"{name}: file beside perf's, MB", ours["size"], perf["size"], 0.5)
    print_row(f"{name}: bytes per further sample", ours["growth"], at_most=4)
    print_row(f"{name}: collector's private memory half way, MB", ours["memory at half"])
    print_row(f"{name}: and at the end, MB", ours["memory at end"], at_most=memory_mb)
    print_row(f"{name}: complete call chains, %", ours["complete"])
    print_row(f"{name}: lost samples", ours["lost"])
