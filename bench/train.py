"""Compiles our own shaders with an instrumented build, for scripts/pgo. No benchmark's applications are among them."""
import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from . import library, pipelines
from .measure import Ours

SCRIPTS = pipelines.ROOT / "tests" / "exec"
SHADER = re.compile(r"^SHADER (\w+) \w+ GLSL.*?\n(.*?)^END", re.DOTALL | re.MULTILINE)
SUFFIXES = {
    "vertex": "vert",
    "tessellation_control": "tesc",
    "tessellation_evaluation": "tese",
    "geometry": "geom",
    "fragment": "frag",
    "compute": "comp",
}
# The tests reach the rarer paths, but must not make them look common.
WEIGHT_OF_TYPICAL = 10


def from_tests(folder: Path) -> list[pipelines.Pipeline]:
    """The first shader of each stage in each script."""
    for script in sorted(SCRIPTS.glob("*.amber")):
        for stage, text in SHADER.findall(script.read_text()):
            source = folder / f"{script.stem}.{SUFFIXES[stage]}"
            if not source.exists():
                source.write_text(text)
                pipelines.compile_glsl(source, folder, "vulkan1.1")
    return pipelines.pair(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.train", description=__doc__)
    parser.add_argument("bin", type=Path, help="where the instrumented lgc and liblgc9.so are")
    bin = parser.parse_args().bin
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        tests = [pipeline.line for pipeline in from_tests(scratch)]
        typical = [pipeline.line for pipeline in pipelines.from_glsl(pipelines.OWN_FOLDERS, scratch)]
        Ours(bin, "native").batch(tests + typical * WEIGHT_OF_TYPICAL)
        library.times([library.build_peer(bin, scratch), str(WEIGHT_OF_TYPICAL)], typical)


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"train: error: {error}")
