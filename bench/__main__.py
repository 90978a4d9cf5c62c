"""Compares both back ends with RADV's ACO, in one run. docs/performance.md explains the figures."""
import argparse
import re
import sys
import tempfile
from pathlib import Path

from . import library, pipelines, quality, timing
from .measure import BACKENDS, Ours

HEAVY = "heavy"


def named_folder(word: str) -> tuple[str, Path]:
    name, _, path = ("", "", word) if Path(word).is_dir() or "=" not in word else word.partition("=")
    if not Path(path).is_dir():
        raise argparse.ArgumentTypeError(f"{path} is not a folder")
    return name or Path(path).resolve().name, Path(path)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    add = parser.add_argument
    add("folders", type=named_folder, nargs="*", metavar="[NAME=]FOLDER", help="a set of NAME.STAGE.spv files, in depth")
    add("--bin", type=Path, default=Path("target/release"), help="where the build is")
    add("--backend", choices=BACKENDS, help="measure this one alone")
    add("--exclude", type=re.compile, help="paths to leave out")
    add("--quick", action="store_true", help="compare the code, and time nothing")
    add("--aco-cache", type=Path, metavar="FILE", help="keep the figures of ACO's code here")
    add("--rounds", type=int, default=5, help="how often to time everything")
    add("--steps", type=int, default=50, help="the shorter scaling shaders' length; 0 leaves them out")
    add("--each", action="store_true", help="list every pipeline, not just the heavy ones")
    arguments = parser.parse_intermixed_args()
    names = [HEAVY, *(name for name, _ in arguments.folders)]
    if len(set(names)) < len(names):
        parser.error(f"the sets' names must differ: {', '.join(names)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1; --quick times nothing")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    compilers = [Ours(arguments.bin, backend) for backend in BACKENDS if arguments.backend in (None, backend)]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        sets: pipelines.Sets = {}
        for name, root in arguments.folders:
            sets |= pipelines.in_folder(name, root, arguments.exclude, scratch)
        sets[HEAVY] = pipelines.from_glsl([Path(__file__).parent / "shaders"], scratch)
        results = quality.compile_all(compilers, sets, arguments.aco_cache)
        if not results:
            raise RuntimeError("no pipeline compiled with every compiler")
        for name in sets if arguments.each else [HEAVY]:
            quality.report_each(name, compilers, sets[name], results)
        quality.report_sets(compilers, sets, results)
        if arguments.quick:
            return
        peer = library.build_peer(arguments.bin, scratch) if arguments.backend != "llvm" else None
        for name, members in sets.items():
            if taken := [pipeline for pipeline in members if pipeline in results]:
                timing.report_set(name, compilers, peer, taken, arguments.rounds)
        if arguments.steps:
            timing.report_scaling(compilers, arguments.steps, arguments.rounds, scratch)


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as error:
        sys.exit(f"bench: error: {error}")
