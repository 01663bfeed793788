"""PyOpenCL's generated kernels: random numbers, elementwise, reduction, scan and sort."""

import numpy as np
import pyopencl as cl
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import algorithm, array, clmath, clrandom, scan

COUNT = 1 << 18
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)

reals = clrandom.PhiloxGenerator(context, seed=1).uniform(queue, COUNT, np.float32)
host = reals.get()
assert_allclose(host[:2], [0.44954032, 0.2688976], rtol=1e-6)
assert_allclose(array.sum(reals).get(), host.sum(dtype=np.float64), rtol=1e-5)
assert_allclose(clmath.sin(reals).get(), np.sin(host), atol=1e-6)

pairs = host.view(np.complex64)
on_device = array.to_device(queue, pairs)
assert_allclose((on_device * on_device).get(), pairs * pairs, atol=1e-6)

integers = (host * 1000).astype(np.int32)
running_sum = scan.InclusiveScanKernel(context, integers.dtype, "a + b", neutral="0")
assert_array_equal(running_sum(array.to_device(queue, integers)).get(), np.cumsum(integers))

sort = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
(ordered,), _ = sort(array.to_device(queue, integers), key_bits=10)
assert_array_equal(ordered.get(), np.sort(integers))
