"""Thirteen OpenCV operations on a UMat, against the same calls on a plain array."""

import os

os.environ["OPENCV_OPENCL_DEVICE"] = ":CPU:"

import cv2
import numpy as np

assert cv2.ocl.useOpenCL()
color = cv2.resize(np.random.default_rng(1).integers(0, 256, (60, 80, 3), np.uint8), (640, 480))
gray = cv2.cvtColor(color, cv2.COLOR_BGR2GRAY)
turn = cv2.getRotationMatrix2D((320, 240), 20, 1)

# Each operation's input, and how far apart the two results may be.
OPERATIONS = {
    "cvtColor": (lambda x: cv2.cvtColor(x, cv2.COLOR_BGR2GRAY), color, 1),
    "GaussianBlur": (lambda x: cv2.GaussianBlur(x, (7, 7), 1.5), gray, 1),
    "resize": (lambda x: cv2.resize(x, (400, 300)), color, 1),
    "medianBlur": (lambda x: cv2.medianBlur(x, 5), gray, 0),
    "warpAffine": (lambda x: cv2.warpAffine(x, turn, (640, 480), borderMode=cv2.BORDER_REPLICATE), gray, 2),
    "equalizeHist": (cv2.equalizeHist, gray, 1),
    "erode": (lambda x: cv2.erode(x, np.ones((3, 3), np.uint8)), gray, 0),
    "dft": (lambda x: cv2.dft(x, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE), gray.astype(np.float32), 1e-3),
    "add": (lambda x: cv2.add(x, x), color, 0),
    "integral": (cv2.integral, gray, 0),
    # With cl_intel_subgroups, this would take sub-groups to have 8 work-items.
    "gemm": (lambda x: cv2.gemm(x, x, 1, x, 0), gray[:256, :256].astype(np.float32) / 255, 1e-3),
    "bilateralFilter": (lambda x: cv2.bilateralFilter(x, 5, 30, 3), gray, 1),
}
for name, (operation, image, tolerance) in OPERATIONS.items():
    np.testing.assert_allclose(operation(cv2.UMat(image)).get(), operation(image), rtol=0, atol=tolerance, err_msg=name)
assert np.mean(cv2.Canny(cv2.UMat(gray), 40, 90).get() != cv2.Canny(gray, 40, 90)) < 1e-3
