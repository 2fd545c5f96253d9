"""Time a function or a whole process, and word the result as a row of the table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")
# A child inherits its parent's peak memory, so a small process stands between.
_MEASURE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)"
)
_RSS_PER_GIGABYTE = 1e9 if sys.platform == "darwin" else 1e6


class Row(NamedTuple):
    work: str
    ours: str
    other: str = ""
    result: str = ""


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    processor_seconds: float
    gigabytes: float
    output: str = field(repr=False)


@dataclass(frozen=True)
class Bench:
    folder: Path
    scale: float
    released: Path | None  # a checkout of the release to compare with

    def size(self, full: int, least: int) -> int:
        return max(round(full * self.scale), least)

    def repeats(self, full: int) -> range:
        return range(self.size(full, 1) if self.scale < 1 else full)

    def python(self, *arguments: object, checkout: Path | None = None) -> Run:
        """Run a fresh Python in the folder, with the installed dxduck or that of a checkout."""
        command = [sys.executable, "-S", "-c", _MEASURE, sys.executable, *map(str, arguments)]
        variables = os.environ | ({"PYTHONPATH": str(checkout)} if checkout else {})
        seconds, done = timed(
            lambda: subprocess.run(
                command, capture_output=True, text=True, cwd=self.folder, env=variables
            )
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        processor_seconds, peak = map(float, done.stderr.split()[-2:])
        return Run(seconds, processor_seconds, peak / _RSS_PER_GIGABYTE, done.stdout)

    def dxduck(self, *arguments: object, checkout: Path | None = None) -> Run:
        return self.python("-m", "dxduck", *arguments, checkout=checkout)

    def side(self, name: str, checkout: Path | None = None) -> Run:
        """Run a function of sides.py, which finds no study from an earlier run."""
        (self.folder / "study.duckdb").unlink(missing_ok=True)
        return self.python(Path(__file__).absolute().with_name("sides.py"), name, checkout=checkout)


def timed(work: Callable[[], Result], repeats: range = range(1)) -> tuple[float, Result]:
    """Return the best time, and the result."""
    seconds = []
    for _ in repeats:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def faster(work: str, ours: float, peer: str, theirs: float) -> Row:
    return Row(
        work, f"{ours:.2f} s", f"{peer}: {theirs:.2f} s", f"{theirs / ours:.1f} times the speed"
    )


def within(work: str, ours: float, base: str, theirs: float) -> Row:
    return Row(
        work, f"{ours:.2f} s", f"{base}: {theirs:.2f} s", f"{ours / theirs:.2f} times the time"
    )
