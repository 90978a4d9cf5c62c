"""Runs the compilers."""
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

RADV_PEER = Path(__file__).parent / "radv-peer"

MAX_WAVES_PER_SIMD = 10
VGPRS_PER_SIMD_LANE = 256
SGPRS_PER_SIMD = 800


@dataclass
class Compiled:
    """One pipeline. RADV's time is not split into phases."""

    phase_microseconds: list[float]
    code_bytes: int
    waves_per_simd: int

    @property
    def microseconds(self) -> float:
        return sum(self.phase_microseconds)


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


@dataclass
class Ours:
    bin: Path
    backend: str

    def phases(self, lines: list[str]) -> tuple[dict[str, Compiled], list[str]]:
        """The pipelines that compiled, and the errors of the others."""
        process = run([self.bin / "examples" / "phases", self.backend], lines)
        if not process.succeeded:
            raise RuntimeError("\n".join(process.errors))
        rows = {line: Compiled(list(map(float, times)), int(size), int(waves)) for line, *times, size, waves in process.rows}
        return rows, process.errors

    def batch(self, lines: list[str], threads: int = 1) -> Process:
        """It includes the start of the process and the reading of the files."""
        process = run([self.bin / "lgc", f"-backend={self.backend}", "-batch", "-", "-j", str(threads)], lines)
        if not process.succeeded:
            raise RuntimeError("\n".join(process.errors))
        return process


def radv(lines: list[str]) -> tuple[dict[str, Compiled], int]:
    """The pipelines that compiled, and the peak memory in KiB. A pipeline that crashes RADV is left out."""
    opening = run([RADV_PEER], [])
    if not opening.succeeded:
        raise RuntimeError("\n".join(opening.errors))
    results: dict[str, Compiled] = {}
    peak_kib = 0
    while lines:
        process = run([RADV_PEER], lines)
        peak_kib = max(peak_kib, process.peak_kib)
        places = {line.split()[0]: place for place, line in enumerate(lines)}
        done = 0
        for first_file, microseconds, size, vgprs, sgprs in (row for row in process.rows if row[0] in places):
            done = places[first_file] + 1
            waves = min(MAX_WAVES_PER_SIMD, VGPRS_PER_SIMD_LANE // int(vgprs), SGPRS_PER_SIMD // int(sgprs))
            results[lines[done - 1]] = Compiled([float(microseconds)], int(size), waves)
        lines = [] if process.succeeded else lines[done + 1 :]
    return results, peak_kib
