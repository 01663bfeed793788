"""Runs piglit's OpenCL kernel tests on whichever driver the loader finds: `jetcl run -- python3 run.py`.

Every test must pass but those in remaining.txt, which must not, so that the list stays true.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIME_LIMIT_SECONDS = 300


def run_test(piglit: Path, test: Path) -> tuple[str, str]:
    """Gives the test's result and its output."""
    command = [str(piglit / "bin/cl-program-tester"), str(test)]
    try:
        ended = subprocess.run(command, cwd=piglit, capture_output=True, timeout=TIME_LIMIT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return "timeout", ""
    output = (ended.stdout + ended.stderr).decode(errors="replace")
    results = re.findall(r'^PIGLIT: \{"result": "(\w+)"', output, re.MULTILINE)
    return results[-1] if results else "crash", output


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--piglit", type=Path, default=next(Path("/usr/lib").glob("*/piglit"), None))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("filter", nargs="?", default="", help="run only the tests whose path holds this text")
    arguments = parser.parse_args()
    if arguments.piglit is None:
        parser.error("piglit is not installed: name its folder with --piglit")

    lines = (Path(__file__).parent / "remaining.txt").read_text().splitlines()
    remaining = {line for line in lines if line and not line.startswith("#")}
    folders = [arguments.piglit / "tests/cl/program", arguments.piglit / "generated_tests/cl"]
    files = sorted(path for folder in folders for path in folder.rglob("*") if arguments.filter in str(path))
    tests = [path for path in files if path.suffix in (".cl", ".program_test")]

    passes = surprises = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for test, (result, output) in zip(tests, pool.map(lambda test: run_test(arguments.piglit, test), tests)):
            passes += result == "pass"
            if (result == "pass") == (test.name in remaining):
                surprises += 1
                print(f"{test.name}: {result}", *output.splitlines()[-12:], sep="\n    ", flush=True)
    print(f"{passes} of {len(tests)} pass, and {surprises} results are not as listed")
    return int(surprises > 0 or not tests)


if __name__ == "__main__":
    sys.exit(main())
