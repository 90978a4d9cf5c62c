"""Counts the instructions that the C library runs for our own pipelines, and fails if a count has risen."""
import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from . import library, pipelines
from .report import table

RECORD = Path(__file__).parent / "instructions.json"
COUNTED_FUNCTIONS = ["lgc9_shader_module_create", "lgc9_compile", "lgc9_link"]
MAX_RISE = 0.03


def count(peer: Path, pipeline: pipelines.Pipeline, scratch: Path) -> int:
    """Two compiles, so that one finds the thread's memory in place, and as many of its parts with their links."""
    profile = scratch / "callgrind.out"
    toggles = [f"--toggle-collect={name}" for name in COUNTED_FUNCTIONS]
    library.times(["valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}", *toggles, peer, "2"], [pipeline.line])
    total = re.search(r"^totals: ([1-9]\d*)", profile.read_text(), re.MULTILINE)
    if not total:
        raise RuntimeError(f"callgrind counted nothing for {pipeline.name}")
    return int(total[1])


def count_all(bin: Path) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        peer = library.build_peer(bin, scratch)
        own = pipelines.from_glsl(pipelines.OWN_FOLDERS, scratch)
        return {pipeline.name: count(peer, pipeline, scratch) for pipeline in own}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.instructions", description=__doc__)
    parser.add_argument("bin", type=Path, help="where a release build of liblgc9.so is")
    parser.add_argument("--record", action="store_true", help=f"write the counts to {RECORD.name}")
    arguments = parser.parse_args()
    counts = count_all(arguments.bin)
    if arguments.record:
        RECORD.write_text(json.dumps(counts, indent=2) + "\n")
    recorded: dict[str, int] = json.loads(RECORD.read_text())
    if recorded.keys() != counts.keys():
        raise RuntimeError(f"{RECORD.name} is for other pipelines than {', '.join(counts)}")
    rows = [[name, f"{now:,}", f"{recorded[name]:,}", f"{now / recorded[name] - 1:+.1%}"] for name, now in counts.items()]
    table("Instructions", ["", "now", "recorded", "change"], rows)
    if risen := [name for name, now in counts.items() if now > recorded[name] * (1 + MAX_RISE)]:
        raise RuntimeError(
            f"the count for {', '.join(risen)} has risen by more than {MAX_RISE:.0%}. "
            "If that is meant, run `make instructions ARGS=--record`, and say why in the commit"
        )


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as error:
        sys.exit(f"instructions: error: {error}")
