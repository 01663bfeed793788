"""clFFT's default plans, whose kernels pass private variables by pointer through functions with barriers."""

from ctypes import CDLL, byref, c_size_t, c_void_p

import numpy as np
import pyopencl as cl

FORWARD, TONE = -1, 37
clfft = CDLL("libclFFT.so.2")
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
assert clfft.clfftSetup(None) == 0

for n in 1024, 1000, 65536:
    signal = np.exp(2j * np.pi * TONE * np.arange(n) / n).astype(np.complex64)
    in_place = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=signal)
    plan, on_queue, buffer = c_size_t(), byref(c_void_p(queue.int_ptr)), byref(c_void_p(in_place.int_ptr))
    assert clfft.clfftCreateDefaultPlan(byref(plan), c_void_p(context.int_ptr), 1, byref(c_size_t(n))) == 0
    assert clfft.clfftEnqueueTransform(plan, FORWARD, 1, on_queue, 0, None, None, buffer, None, None) == 0
    cl.enqueue_copy(queue, signal, in_place)
    np.testing.assert_allclose(signal / n, np.arange(n) == TONE, atol=1e-6)
assert clfft.clfftTeardown() == 0
