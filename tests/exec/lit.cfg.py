"""Every script here runs with each back end, whole and in parts. A RUN line adds another way to run it."""
from pathlib import Path

import lit.formats

BACKENDS = ["llvm", "native"]

here = Path(__file__).resolve().parent
lit_config.load_config(config, str(here.parent.parent / "lit" / "lit.cfg.py"))

config.name = "lgc9-exec"
config.suffixes = [".amber"]
config.test_source_root = str(here)
config.test_exec_root += "-exec"
commands = [f"lgcrun -backend={backend} {mode} %s" for backend in BACKENDS for mode in ["", "-separate"]]
config.test_format = lit.formats.ShTest(preamble_commands=commands)
