"""The MPI example, with two ranks on this machine. It checks its own result and its ranks' cores."""

import subprocess
import sys
from pathlib import Path

example = Path(__file__).parents[2] / "examples/pi_mpi.py"
subprocess.run(["mpiexec", "-n", "2", "-bind-to", "hwthread", sys.executable, example], check=True)
