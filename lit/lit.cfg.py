"""lit's configuration. `make lit` runs it; docs/testing.md says how to run one test."""
import os
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent.parent
commands = Path(lit_config.params.get("bin", root / "target" / "debug")).resolve()
llvm_tools = Path(lit_config.params.get("llvm", "/usr/lib/llvm-22/bin"))
if not (commands / "lgcrun").exists():
    lit_config.fatal(f"{commands} has no commands: run `make build`")

config.name = "lgc9"
config.test_format = lit.formats.ShTest()
config.suffixes = [".lgc", ".ll", ".s", ".test", ".amber", ".pipe", ".spvasm", ".hlsl"]
config.suffixes += [".vert", ".tesc", ".tese", ".geom", ".frag", ".comp"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "lit")
config.test_exec_root = str(commands / "lit")
config.environment["PATH"] = os.pathsep.join([str(commands), str(llvm_tools), os.environ["PATH"]])
config.substitutions.append(("%{root}", str(root)))
