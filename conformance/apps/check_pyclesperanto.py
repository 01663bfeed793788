"""pyclesperanto finds sixteen bright points in a stack of images."""

import numpy as np
import pyclesperanto as cle

stack = np.zeros((16, 128, 128), np.float32)
stack[8, 16::32, 16::32] = 1000

blurred = cle.gaussian_blur(cle.push(stack), sigma_x=2, sigma_y=2, sigma_z=1)
np.testing.assert_allclose(cle.pull(blurred).sum(), stack.sum(), rtol=1e-4)
assert cle.pull(cle.connected_component_labeling(cle.threshold_otsu(blurred))).max() == 16
assert not cle.pull(cle.median(cle.push(stack), radius_x=1, radius_y=1, radius_z=1)).any()
