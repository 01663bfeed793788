"""darktable builds all of its programs, and exports a picture as it does without OpenCL."""

import re
import subprocess
from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 640, 480
rows, columns = np.mgrid[:HEIGHT, :WIDTH]
picture = np.stack([rows / HEIGHT, columns / WIDTH, (rows ^ columns) % 64 / 64], axis=-1).astype("<f4")
Path("in.pfm").write_bytes(f"PF\n{WIDTH} {HEIGHT}\n-1.0\n".encode() + picture.tobytes())


def export(name: str, *options: str) -> tuple[np.ndarray, str]:
    Path(name).unlink(missing_ok=True)
    command = ["darktable-cli", "in.pfm", name, "--core", *options]
    log = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return np.frombuffer(Path(name).read_bytes()[-picture.nbytes :], "<f4"), log


# A CPU device starts out disabled, by the eighth field of the line that the first run writes for it.
subprocess.run(["darktable-cltest"], stdout=subprocess.DEVNULL, check=True)
settings = Path.home() / ".config/darktable/darktablerc"
settings.write_text(re.sub(r"^(cldevice_v4_[^=]*=(?:\S+ ){7})1", r"\g<1>0", settings.read_text(), flags=re.MULTILINE))
# The next run times the device, and turns OpenCL off if it is no faster than the CPU that it is.
subprocess.run(["darktable-cltest"], stdout=subprocess.DEVNULL, check=True)

found, log = export("device.pfm", "--conf", "opencl=TRUE", "-d", "opencl", "-d", "perf")
print(log)
assert "on GPU" in log and "could not build" not in log and "could not create kernel" not in log
np.testing.assert_allclose(found, export("host.pfm", "--disable-opencl")[0], atol=1 / 255)
