"""Times applications once they are warm, on whichever driver the loader finds. Prints `name milliseconds` lines.

Run it with the Python of `make test-apps`, after those checks have passed: `steady.py [APP...]`.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from ctypes import CDLL, byref, c_float, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

Figures = Iterator[tuple[str, float]]


def settled(step: Callable[[], object], seconds: float = 1.0) -> float:
    """The median time of the later half of the calls that fit in some seconds, after one that builds."""
    step()
    times: list[float] = []
    while sum(times) < seconds or len(times) < 4:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return median(times[len(times) // 2 :])


def clblast() -> Figures:
    import pyopencl as cl

    library, n = CDLL("libclblast.so.1"), 1024
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context)
    numbers = np.random.default_rng(1).random((3, n, n), np.float32)
    matrices = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=matrix) for matrix in numbers]
    left, right, product = ((c_void_p(m.int_ptr), c_size_t(0), c_size_t(n)) for m in matrices)
    shape = 101, 111, 111, *[c_size_t(n)] * 3

    def multiply() -> None:
        on_queue = byref(c_void_p(queue.int_ptr))
        assert library.CLBlastSgemm(*shape, c_float(1), *left, *right, c_float(0), *product, on_queue, None) == 0
        queue.finish()

    yield "clblast_sgemm", settled(multiply, 1.5)


def hashcat() -> Figures:
    """The time of a million hashes."""
    check = [sys.executable, str(Path(__file__).with_name("check_hashcat.py"))]
    speed = re.search(r"Speed.#1.*?([\d.]+) ([kMG])H/s", subprocess.check_output(check, text=True))
    assert speed
    yield "hashcat_md5", 1 / (float(speed[1]) * {"k": 1e-3, "M": 1, "G": 1e3}[speed[2]])


def openmm() -> Figures:
    import openmm
    from openmm import app

    water = app.PDBFile(str(Path(app.__file__).parent / "data/tip3p.pdb"))
    system = app.ForceField("tip3p.xml").createSystem(water.topology, app.PME, 0.9, app.HBonds)
    integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
    context.setPositions(water.positions)

    def advance() -> None:
        integrator.step(10)
        context.getState(getPositions=True)

    yield "openmm_step", settled(advance, 2.5) / 10


def opencv() -> Figures:
    os.environ["OPENCV_OPENCL_DEVICE"] = ":CPU:"
    import cv2

    pixels = cv2.resize(np.random.default_rng(1).integers(0, 256, (135, 240, 3), np.uint8), (1920, 1080))
    color, gray = cv2.UMat(pixels), cv2.cvtColor(cv2.UMat(pixels), cv2.COLOR_BGR2GRAY)
    turn = cv2.getRotationMatrix2D((960, 540), 20, 1)
    filters: dict[str, Callable[[], object]] = {
        "gray": lambda: cv2.cvtColor(color, cv2.COLOR_BGR2GRAY),
        "gaussian": lambda: cv2.GaussianBlur(gray, (7, 7), 1.5),
        "resize": lambda: cv2.resize(color, (1280, 720)),
        "median": lambda: cv2.medianBlur(gray, 5),
        "warp": lambda: cv2.warpAffine(gray, turn, (1920, 1080)),
        "erode": lambda: cv2.erode(gray, np.ones((3, 3), np.uint8)),
        "bilateral": lambda: cv2.bilateralFilter(gray, 5, 30, 3),
        "canny": lambda: cv2.Canny(gray, 40, 90),
    }

    def finish(apply: Callable[[], object]) -> None:
        apply()
        cv2.ocl.finish()

    for name, apply in filters.items():
        yield f"opencv_{name}", settled(partial(finish, apply), 0.4)


def ffmpeg() -> Figures:
    """The time that each further frame takes, uploading and downloading included."""

    def run(name: str, frames: int) -> float:
        device, source = "-init_hw_device opencl=o:0.0 -filter_hw_device o", "-f lavfi -i color=s=1280x720"
        filters = f"format=yuv420p,hwupload,{name},hwdownload,format=yuv420p"
        command = f"ffmpeg -v error {device} {source} -frames {frames} -vf {filters} -f null -"
        start = time.perf_counter()
        subprocess.run(command.split(), check=True)
        return time.perf_counter() - start

    for name in "avgblur_opencl=3", "unsharp_opencl", "sobel_opencl":
        few = min(run(name, 2), run(name, 2))
        frames = 40 if run(name, 12) - few > 0.1 else 400
        yield f"ffmpeg_{name.split('_')[0]}", (run(name, 2 + frames) - few) / frames


def tinygrad() -> Figures:
    os.environ["DEV"] = "CL"
    from tinygrad import Context, Tensor, TinyJit, nn

    random = np.random.default_rng(1)
    images = Tensor(random.normal(size=(64, 1, 28, 28)).astype(np.float32)).realize()
    labels = Tensor(random.integers(0, 10, 64).astype(np.int32)).realize()
    shapes = [(16, 1, 3, 3), (32, 16, 3, 3), (32 * 5 * 5, 10)]
    weights = [Tensor((0.1 * random.normal(size=shape)).astype(np.float32)) for shape in shapes]
    optimizer = nn.optim.SGD(weights, lr=0.01)

    def train() -> Tensor:
        optimizer.zero_grad()
        hidden = images.conv2d(weights[0]).relu().max_pool2d().conv2d(weights[1]).relu().max_pool2d()
        loss = (hidden.flatten(1) @ weights[2]).sparse_categorical_crossentropy(labels).backward()
        return loss.realize(*optimizer.schedule_step())

    step = TinyJit(train)
    with Context(TRAINING=1):
        step()
        step()
        yield "tinygrad_step", settled(lambda: step().item(), 2)


APPS = {app.__name__: app for app in (clblast, hashcat, openmm, opencv, ffmpeg, tinygrad)}
for chosen in sys.argv[1:] or APPS:
    for figure, seconds in APPS[chosen]():
        print(f"{figure} {seconds * 1e3:.3f}", flush=True)
