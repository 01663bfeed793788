"""ffmpeg's OpenCL filters, which work on images, against its CPU filters where it has the same ones."""

import subprocess

import numpy as np


def frames(filters: str) -> np.ndarray:
    device = ["-init_hw_device", "opencl=o:0.0", "-filter_hw_device", "o"] if "hwupload" in filters else []
    source = ["-f", "lavfi", "-i", "testsrc2=s=320x240:d=0.12"]
    command = ["ffmpeg", "-v", "error", *device, *source, "-vf", f"format=yuv420p,{filters}", "-f", "rawvideo", "-"]
    return np.frombuffer(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout, np.uint8).astype(int)


def on_device(filters: str) -> np.ndarray:
    return frames(f"hwupload,{filters},hwdownload,format=yuv420p")


# The two kinds of filter treat the border differently, and round apart by a level.
found = on_device("avgblur_opencl=3,erosion_opencl,transpose_opencl")
assert np.mean(abs(found - frames("avgblur=3,erosion,transpose")) > 1) < 0.02

chain = "avgblur_opencl=3,unsharp_opencl,sobel_opencl,erosion_opencl,transpose_opencl,pad_opencl=256:336"
found = on_device(f"{chain},nlmeans_opencl=r=5")
# The mean and deviation that Intel's runtime gives.
np.testing.assert_allclose([found.size, found.mean(), found.std()], [387072, 20.002, 41.854], atol=0.01)
