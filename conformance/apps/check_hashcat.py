"""hashcat's self-test and MD5 benchmark. Its packages are unpacked, as installing them would bring another driver."""

import os
import shutil
import subprocess
from pathlib import Path

root = Path(os.environ["TOOLS"]) / "hashcat"
program = root / "usr/share/hashcat/hashcat"
if not program.exists():
    root.mkdir(exist_ok=True)
    subprocess.run(
        ["apt-get", "download", "hashcat", "hashcat-data", "libminizip1", "libxxhash0"], cwd=root, check=True
    )
    for package in root.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, root], check=True)
    # Away from its installed place, it looks for everything beside itself.
    (program.parent / "modules").unlink(missing_ok=True)
    shutil.move(root / "usr/lib/hashcat/modules", program.parent)
    shutil.copy(root / "usr/bin/hashcat", program)

# That is also where it caches kernels.
cache = program.parent / "kernels"
Path("kernels").mkdir(exist_ok=True)
cache.unlink(missing_ok=True)
cache.symlink_to(Path("kernels").resolve())

os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, root.glob("usr/lib/*-linux-*")))
run = subprocess.run([program, "-b", "-m", "0"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
print(run.stdout)
assert run.returncode == 0 and "Speed.#1" in run.stdout and "self-test failed" not in run.stdout
