"""Measures lprof beside perf, and prints a Markdown table. See docs/performance.md."""

import argparse
import contextlib
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Callable

import applications
import overhead
import scale
from measuring import Settings, print_heading

PARTS: dict[str, Callable[[Settings], None]] = {
    "lammps": partial(applications.measure, name="lammps"),
    "gromacs": partial(applications.measure, name="gromacs", memory_mb=16),
    "cp2k": partial(applications.measure, name="cp2k", size_mb=3),
    "stolen": overhead.stolen_time,
    "start": overhead.start_up,
    "churn": overhead.churn,
    "ranks": scale.many_ranks,
    "growth": scale.growth,
    "dwarf": scale.debug_information,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--seconds", type=int, default=60, help="the length of each run")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part not in PARTS:
            parser.error(f"unknown part {part!r}: the parts are {', '.join(PARTS)}")

    settings = Settings(arguments.build.resolve(), arguments.seconds, arguments.repeats)
    print_heading()
    for part in arguments.parts or PARTS:
        os.sync()  # so that no part waits for the disk to take the gigabytes of the one before
        with tempfile.TemporaryDirectory(prefix="lprof-bench-") as folder, contextlib.chdir(folder):
            PARTS[part](settings)


if __name__ == "__main__":
    main()
