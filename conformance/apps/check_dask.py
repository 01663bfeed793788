"""The Dask example, with two workers on this machine. It checks its own result and its workers' cores."""

import subprocess
import sys
from pathlib import Path

subprocess.run([sys.executable, Path(__file__).parents[2] / "examples/pi_dask.py"], check=True)
