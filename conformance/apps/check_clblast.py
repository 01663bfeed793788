"""CLBlast's SGEMM, at a size for its direct kernel and at one for its tiled kernel."""

from ctypes import CDLL, byref, c_float, c_size_t, c_void_p

import numpy as np
import pyopencl as cl

ROW_MAJOR, NOT_TRANSPOSED = 101, 111
clblast = CDLL("libclblast.so.1")
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)

for n in 128, 1024:
    a, b, c = np.random.default_rng(n).random((3, n, n), np.float32)
    matrices = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=matrix) for matrix in (a, b, c)]
    left, right, product = ((c_void_p(m.int_ptr), c_size_t(0), c_size_t(n)) for m in matrices)
    shape = ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, *[c_size_t(n)] * 3
    on_queue = byref(c_void_p(queue.int_ptr))
    assert clblast.CLBlastSgemm(*shape, c_float(1), *left, *right, c_float(0), *product, on_queue, None) == 0
    cl.enqueue_copy(queue, c, matrices[2])
    np.testing.assert_allclose(c, a @ b, rtol=1e-3)
