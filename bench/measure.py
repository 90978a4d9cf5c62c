"""Runs the compilers."""
import json
import subprocess
import time
from dataclasses import dataclass, fields
from pathlib import Path

RADV_PEER = Path(__file__).parent / "radv-peer"
BACKENDS = ["native", "llvm"]
PHASES = ["front end", "passes", "back end", "LLVM's code generator"]
# The quickest of this many compiles counts, as in phases.rs.
TIMED_COMPILES = 3


@dataclass(frozen=True)
class Stage:
    """What a compiler says of one hardware stage."""

    code_bytes: int
    vgprs: int
    sgprs: int
    lds_bytes: int
    scratch_bytes: int


@dataclass
class RadvRow:
    microseconds: float
    # 0 for a graphics pipeline.
    workgroup_lanes: int
    stages: list[Stage]


class Refused(Exception):
    pass


@dataclass
class Process:
    succeeded: bool
    rows: list[list[str]]
    errors: list[str]
    seconds: float
    peak_kib: int


def run(command: list[str | Path], lines: list[str]) -> Process:
    """GNU time reports the memory: a child of Python itself would start at Python's size."""
    start = time.perf_counter()
    result = subprocess.run(
        ["time", "--quiet", "--format=%M", *command],
        input="".join(f"{line}\n" for line in lines),
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    *errors, peak_kib = result.stderr.splitlines()
    rows = [row.split("\t") for row in result.stdout.splitlines()]
    return Process(result.returncode == 0, rows, errors, seconds, int(peak_kib))


def rows_of_each(command: list[str | Path], lines: list[str]) -> list[list[str]]:
    """For a program that prints a row for each line, and leaves out those that it cannot compile."""
    process = run(command, lines)
    if not process.succeeded or len(process.rows) < len(lines):
        raise RuntimeError("\n".join(process.errors))
    return process.rows


@dataclass
class Ours:
    bin: Path
    backend: str

    def stages(self, files: tuple[Path, ...]) -> list[Stage]:
        command = [self.bin / "lgc", f"-backend={self.backend}", "-stats=json", "-o", "/dev/null", *files]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            raise Refused(result.stderr.strip().partition("\n")[0] or f"status {result.returncode}")
        return [Stage(*(stage[field.name] for field in fields(Stage))) for stage in json.loads(result.stdout)["stages"]]

    def phases(self, lines: list[str]) -> dict[str, list[float]]:
        """The microseconds of each of PHASES, for each line."""
        rows = rows_of_each([self.bin / "examples" / "phases", self.backend], lines)
        return {line: list(map(float, times[: len(PHASES)])) for line, *times in rows}

    def batch(self, lines: list[str], threads: int = 1) -> Process:
        """It includes the start of the process and the reading of the files."""
        process = run([self.bin / "lgc", f"-backend={self.backend}", "-batch", "-", "-j", str(threads)], lines)
        if not process.succeeded:
            raise RuntimeError("\n".join(process.errors))
        return process


def radv(lines: list[str], timed_compiles: int) -> tuple[dict[str, RadvRow], int]:
    """The pipelines that compiled, and the peak memory in KiB. A pipeline that crashes RADV is left out."""
    opening = run([RADV_PEER], [])
    if not opening.succeeded:
        raise RuntimeError("\n".join(opening.errors))
    results: dict[str, RadvRow] = {}
    peak_kib = 0
    while lines:
        process = run([RADV_PEER, str(timed_compiles)], lines)
        peak_kib = max(peak_kib, process.peak_kib)
        places = {line.split()[0]: place for place, line in enumerate(lines)}
        done = 0
        for first_file, microseconds, lanes, *cells in (row for row in process.rows if row[0] in places):
            done = places[first_file] + 1
            stages = [Stage(*map(int, cell.split(","))) for cell in cells]
            results[lines[done - 1]] = RadvRow(float(microseconds), int(lanes), stages)
        lines = [] if process.succeeded else lines[done + 1 :]
    return results, peak_kib
