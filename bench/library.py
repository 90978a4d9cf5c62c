"""Runs the native back end through the C library, as a driver would."""
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .measure import rows_of_each

SOURCE = Path(__file__).parent / "library-peer.c"
INCLUDE = Path(__file__).parent.parent / "library" / "c" / "include"
SONAME = "liblgc9.so.0"


@dataclass(frozen=True)
class Times:
    """In microseconds. The last two are 0 unless the pipeline links as two parts."""

    whole: float
    parts: float
    link: float


def build_peer(bin: Path, folder: Path) -> Path:
    peer, library = folder / "library-peer", folder / SONAME
    library.symlink_to((bin / "liblgc9.so").resolve(strict=True))
    subprocess.run(["cc", "-O2", "-I", INCLUDE, SOURCE, library, f"-Wl,-rpath,{folder}", "-o", peer], check=True)
    return peer


def times(command: list[str | Path], lines: list[str]) -> dict[str, Times]:
    """`command` ends with the peer and its argument."""
    return {line: Times(*map(float, cells)) for line, (_, *cells) in zip(lines, rows_of_each(command, lines))}
