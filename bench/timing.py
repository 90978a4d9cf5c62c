"""Compile time and memory: beside ACO's, and as the input grows."""
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, mean, median

from . import library, scaling
from .measure import PHASES, TIMED_COMPILES, Ours, radv
from .pipelines import Pipeline
from .quality import ACO
from .report import median_ratio, table

# The list is repeated until a batch takes about this long, so that the start of the process counts for little.
BATCH_MICROSECONDS = 1_000_000
SCALE = 10


def report_set(name: str, compilers: list[Ours], peer: Path | None, members: list[Pipeline], rounds: int) -> None:
    """A machine's speed drifts, so what is compared is measured in turns. The median of the rounds' ratios counts."""
    lines = [pipeline.line for pipeline in members]
    phases = {ours.backend: ours.phases(lines) for ours in compilers}
    # Each round's milliseconds a pipeline, by compiler and thread count.
    batch_ms: dict[tuple[str, int], list[float]] = defaultdict(list)
    aco_microseconds: dict[str, list[float]] = defaultdict(list)
    library_rounds: list[dict[str, library.Times]] = []
    peaks_kib = {}
    for _ in range(rounds):
        compiled, peaks_kib[ACO] = radv(lines, TIMED_COMPILES)
        batch_ms[ACO, 1].append(mean(row.microseconds for row in compiled.values()) / 1000)
        for line, row in compiled.items():
            aco_microseconds[line].append(row.microseconds)
        if peer:
            library_rounds.append(library.times([peer, str(TIMED_COMPILES)], lines))
        for ours in compilers:
            batch = lines * max(1, round(BATCH_MICROSECONDS / sum(map(sum, phases[ours.backend].values()))))
            for threads in (1, 2):
                process = ours.batch(batch, threads)
                batch_ms[ours.backend, threads].append(process.seconds * 1000 / len(batch))
                peaks_kib[ours.backend] = process.peak_kib

    columns: dict[str, dict[str, str]] = {}
    for backend, times in phases.items():
        means_ms = [mean(phase) / 1000 for phase in zip(*times.values())]
        each = geometric_mean(sum(times[line]) / median(theirs) for line, theirs in aco_microseconds.items())
        columns[backend] = {
            **{f"{phase}, ms a pipeline": f"{ms:.3f}" if ms else "" for phase, ms in zip(PHASES, means_ms)},
            "  share outside it": f"{1 - means_ms[-1] / sum(means_ms):.1%}" if means_ms[-1] else "",
            "phases against ACO, geometric mean": f"{each:.3f}",
            "speed of two threads against one": f"{median_ratio(batch_ms[backend, 1], batch_ms[backend, 2]):.2f}",
        }
    for compiler in [*phases, ACO]:
        columns[compiler] = columns.get(compiler, {}) | {
            "whole compile, ms a pipeline": f"{median(batch_ms[compiler, 1]):.3f}",
            "  against ACO": f"{median_ratio(batch_ms[compiler, 1], batch_ms[ACO, 1]):.3f}",
            "peak memory, MiB": f"{peaks_kib[compiler] / 1024:.1f}",
        }
    rows = [[label, *(cells.get(label, "") for cells in columns.values())] for label in columns[compilers[0].backend]]
    table(f"{name}: compile time of {len(lines)} pipelines", ["", *columns], rows)
    if peer:
        report_library(name, library_rounds, aco_microseconds, batch_ms[ACO, 1])


def report_library(
    name: str, rounds: list[dict[str, library.Times]], aco_microseconds: dict[str, list[float]], aco_ms: list[float]
) -> None:
    whole_ms = [mean(times.whole for times in each.values()) / 1000 for each in rounds]
    ratios = [median_ratio([each[line].whole for each in rounds], theirs) for line, theirs in aco_microseconds.items()]
    rows = [
        ["whole compile, ms a pipeline", f"{median(whole_ms):.3f}"],
        ["  against ACO", f"{median_ratio(whole_ms, aco_ms):.3f}"],
        ["  each pipeline: geometric mean, worst", f"{geometric_mean(ratios):.3f}, {max(ratios):.3f}"],
    ]
    if linked := [line for line, times in rounds[0].items() if times.link]:
        shares = [median(each[line].link / each[line].parts for each in rounds) for line in linked]
        microseconds = median(mean(each[line].link for line in linked) for each in rounds)
        rows.append([f"a link, microseconds for each of {len(linked)}", f"{microseconds:.1f}"])
        rows.append(["  against its parts' compile: median, worst", f"1/{1 / median(shares):.0f}, 1/{1 / max(shares):.0f}"])
    table(f"{name}: through the C library", ["", "native"], rows)


def report_scaling(compilers: list[Ours], steps: int, rounds: int, scratch: Path) -> None:
    rows = []
    for shape in scaling.SHAPES:
        lines = [scaling.shader(shape, count, scratch) for count in (steps, SCALE * steps)]
        for ours in compilers:
            runs = [ours.phases(lines) for _ in range(rounds if ours.backend == "native" else 1)]
            short, long = ([sum(run[line]) / 1000 for run in runs] for line in lines)
            small, large = (ours.batch([line]).peak_kib / 1024 for line in lines)
            times, sizes = f"{median(short):.1f} to {median(long):.1f}", f"{small:.1f} to {large:.1f}"
            rows.append([shape, ours.backend, times, f"{median_ratio(long, short):.1f}", sizes, f"{large / small:.1f}"])
    table(f"From {steps} steps to {SCALE * steps}", ["", "back end", "ms", "ratio", "peak MiB", "ratio"], rows)
