"""Builds the driver and the command with Cargo, and puts them in the wheel."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CargoHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        target = root / os.environ.get("CARGO_TARGET_DIR", "target")
        subprocess.run(["make", "all", f"TARGET={target}"], cwd=root, check=True)
        build_data["force_include"] = {
            str(target / "release/libjetcl.so"): "jetcl/libjetcl.so",
            str(target / "release/jetcl"): "jetcl/jetcl",
            # The loader in PyOpenCL's wheel lives in this folder, and also looks for entries there.
            str(root / "vendors/python/pyopencl-entry"): "pyopencl/.libs/jetcl.icd",
        }
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")
