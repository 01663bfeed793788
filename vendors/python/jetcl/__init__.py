"""JetCL, an OpenCL driver for CPUs. PyOpenCL finds it with no help; this package only holds its files."""

import os
import sys
from pathlib import Path

LIBRARY = Path(__file__).with_name("libjetcl.so")


def main() -> None:
    """Runs the `jetcl` command."""
    os.execv(LIBRARY.with_name("jetcl"), ["jetcl", *sys.argv[1:]])
