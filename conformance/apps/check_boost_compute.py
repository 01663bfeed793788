"""Compiles and runs boost_compute.cpp."""

import os
import subprocess
from pathlib import Path

source, program = Path(__file__).with_name("boost_compute.cpp"), Path(os.environ["TOOLS"]) / "boost_compute"
if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
    subprocess.run(["g++", "-O1", "-w", source, "-o", program, "-lOpenCL"], check=True)
subprocess.run([program], check=True)
