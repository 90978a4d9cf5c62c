"""Finds the pipelines to compile. Each is a line of .spv files, as `lgc -batch` and radv-peer read them."""
import hashlib
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

STAGES = ("vert", "tesc", "tese", "geom", "frag", "comp")
SHAPES = [
    ("vert", "tesc", "tese", "geom", "frag"),
    ("vert", "tesc", "tese", "frag"),
    ("vert", "geom", "frag"),
    ("vert", "frag"),
]
# Vulkan-Samples keeps each language's build of a sample in a folder of this name. The rest is from GLSL.
OTHER_LANGUAGES = ("hlsl", "slang")
ROOT = Path(__file__).parent.parent
# Our own pipelines that are written as an application's would be.
OWN_FOLDERS = [ROOT / "bench" / "shaders", ROOT / "demo", ROOT / "library" / "c" / "examples"]


@dataclass(frozen=True)
class Pipeline:
    name: str
    files: tuple[Path, ...]

    @property
    def line(self) -> str:
        return " ".join(map(str, self.files))

    def digest(self) -> str:
        return hashlib.sha256(b"".join(file.read_bytes() for file in self.files)).hexdigest()


Sets = dict[str, list[Pipeline]]


def compile_glsl(source: Path, folder: Path, target: str = "vulkan1.0") -> Path:
    output = folder / f"{source.name}.spv"
    subprocess.run(["glslangValidator", "--target-env", target, "--quiet", source, "-o", output], check=True)
    return output


def pair(root: Path) -> list[Pipeline]:
    """Files named NAME.STAGE.spv in one folder belong together. A compute shader stands alone."""
    families: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in sorted(root.rglob("*.spv")):
        stage = path.with_suffix("").suffix.removeprefix(".")
        if stage in STAGES:
            families[path.with_suffix("").with_suffix("")][stage] = path
    pipelines = []
    for family, stages in families.items():
        shapes = [shape for shape in SHAPES if stages.keys() >= set(shape)][:1] + [("comp",)] * ("comp" in stages)
        pipelines += [Pipeline(str(family.relative_to(root)), tuple(stages[stage] for stage in shape)) for shape in shapes]
    return pipelines


def in_folder(name: str, root: Path, excluded: re.Pattern[str] | None, scratch: Path) -> Sets:
    """A set for each language that the folder has. The files are copied, because a line cannot hold a path with a space."""
    copies = Path(tempfile.mkdtemp(dir=scratch))
    for path in root.rglob("*.spv"):
        relative = str(path.relative_to(root))
        if not (excluded and excluded.search(relative)):
            copy = copies / re.sub(r"\s", "-", relative)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    languages: Sets = defaultdict(list)
    for pipeline in pair(copies):
        folders = Path(pipeline.name).parent.parts
        languages[next((language for language in OTHER_LANGUAGES if language in folders), "glsl")].append(pipeline)
    if not languages:
        raise RuntimeError(f"{root} holds no pipeline of files named NAME.STAGE.spv")
    return {name if len(languages) == 1 else f"{name}/{language}": found for language, found in sorted(languages.items())}


def from_glsl(folders: list[Path], scratch: Path) -> list[Pipeline]:
    compiled = Path(tempfile.mkdtemp(dir=scratch))
    for folder in folders:
        for source in (source for stage in STAGES for source in folder.glob(f"*.{stage}")):
            compile_glsl(source, compiled)
    return pair(compiled)
