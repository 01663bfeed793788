"""Runs real applications on JetCL, and checks their results and that they launched kernels.

Python packages go into a virtual environment under --work. Debian packages must be installed already, and any that
are missing are named. Each check runs with empty caches, in a folder of its own.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TIME_LIMIT_SECONDS = 1200


@dataclass(frozen=True)
class App:
    pip: str = "numpy"
    debian: str = ""
    is_quick: bool = False


APPS = {
    "pyopencl": App("pyopencl mako", is_quick=True),
    "tinygrad": App("tinygrad numpy", "ocl-icd-opencl-dev", is_quick=True),
    "clblast": App("pyopencl", "libclblast1", is_quick=True),
    "clfft": App("pyopencl", "libclfft-dev", is_quick=True),
    "opencv": App("opencv-python-headless", "ocl-icd-opencl-dev"),
    "ffmpeg": App(debian="ffmpeg"),
    "hashcat": App(debian="ocl-icd-opencl-dev"),
    "darktable": App(debian="darktable"),
    "pyclesperanto": App("pyclesperanto"),
    "pyfai": App("pyFAI silx pyopencl scipy"),
    "sasmodels": App("sasmodels pyopencl"),
    "openmm": App("openmm", "ocl-icd-opencl-dev"),
    "boost_compute": App(debian="libboost1.74-dev ocl-icd-opencl-dev g++"),
    "mpi": App("pyopencl mpi4py mpich"),
    "dask": App("pyopencl dask[distributed]"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    driver = parser.add_mutually_exclusive_group(required=True)
    driver.add_argument("--jetcl", type=Path, help="the jetcl command")
    driver.add_argument("--other", help="to compare: a command prefix that runs a program on another driver")
    parser.add_argument("--work", type=Path, required=True, help="where packages, caches and logs go")
    parser.add_argument("--warm", action="store_true", help="keep the caches of the last run")
    parser.add_argument("apps", nargs="*", metavar="APP", help=f"quick, or some of: {' '.join(APPS)} (default: all)")
    arguments = parser.parse_args()
    if arguments.apps == ["quick"]:
        arguments.apps = [name for name, app in APPS.items() if app.is_quick]
    for name in set(arguments.apps) - set(APPS):
        parser.error(f"there is no check called '{name}'")
    return arguments


def install(apps: list[App], environment: Path) -> None:
    def is_missing(package: str) -> bool:
        return b"ok installed" not in subprocess.run(["dpkg", "-s", package], capture_output=True).stdout

    if missing := sorted(filter(is_missing, {package for app in apps for package in app.debian.split()})):
        sys.exit(f"first run: apt-get install --no-install-recommends {' '.join(missing)}")
    if not environment.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    packages = sorted({package for app in apps for package in app.pip.split()})
    subprocess.run([environment / "bin/pip", "install", "-q", "--disable-pip-version-check", *packages], check=True)


def count_launches(trace: Path) -> int:
    events = trace.read_text().splitlines()[1:] if trace.exists() else []
    return sum(json.loads(line.rstrip(","))["cat"] == "prepare" for line in events)


def run(name: str, arguments: argparse.Namespace, work: Path) -> bool:
    folder = work / "runs" / name
    if not arguments.warm:
        shutil.rmtree(folder, ignore_errors=True)
    (folder / "cache").mkdir(parents=True, exist_ok=True)
    trace, log = folder / "trace.json", folder / "log.txt"
    trace.unlink(missing_ok=True)
    variables = {
        "PATH": f"{work / 'venv/bin'}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(folder),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "JETCL_TRACE": str(trace),
        # What a check compiles or unpacks is no part of the application's caches.
        "TOOLS": str(work / "tools"),
    }
    prefix = [arguments.jetcl.resolve(), "run", "--"] if arguments.jetcl else shlex.split(arguments.other)
    settings = [f"{variable}={value}" for variable, value in variables.items()]
    command = [*prefix, "env", *settings, "timeout", str(TIME_LIMIT_SECONDS), "python", HERE / f"check_{name}.py"]
    start = time.monotonic()
    with log.open("w") as output:
        status = subprocess.run(command, cwd=folder, stdout=output, stderr=output).returncode
    seconds, launches = time.monotonic() - start, count_launches(trace)
    passed = status == 0 and (launches > 0 or not arguments.jetcl)
    print(f"| {name} | {'pass' if passed else 'FAIL'} | {seconds:.2f} | {launches or ''} |", flush=True)
    if not passed:
        print(*log.read_text().splitlines()[-15:], f"status {status}; see {log}", sep="\n", file=sys.stderr)
    return passed


def main() -> int:
    arguments = parse_arguments()
    names, work = arguments.apps or list(APPS), arguments.work.resolve()
    install([APPS[name] for name in names], work / "venv")
    (work / "tools").mkdir(exist_ok=True)
    print("| Application | Result | Seconds | Launches |\n| --- | --- | --- | --- |")
    return 0 if all([run(name, arguments, work) for name in names]) else 1


if __name__ == "__main__":
    sys.exit(main())
