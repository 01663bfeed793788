"""Two steps of training a small convolutional net, against NumPy's forward pass."""

import os

os.environ["DEV"] = "CL"

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad import Context, Tensor, nn

random = np.random.default_rng(1)
images, labels = random.normal(size=(16, 1, 28, 28)).astype(np.float32), random.integers(0, 10, 16).astype(np.int32)
shapes = [(8, 1, 3, 3), (16, 8, 3, 3), (16 * 5 * 5, 10)]
weights = [Tensor((0.1 * random.normal(size=shape)).astype(np.float32)) for shape in shapes]


def reference_loss() -> float:
    *filters, dense = (weight.numpy() for weight in weights)
    x = images
    for kernel in filters:
        x = np.einsum("ncyxij,ocij->noyx", sliding_window_view(x, (3, 3), axis=(2, 3)), kernel).clip(0)
        x = sliding_window_view(x, (2, 2), axis=(2, 3))[:, :, ::2, ::2].max(axis=(4, 5))
    scores = x.reshape(16, -1) @ dense
    return float(np.mean(np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(16), labels]))


optimizer = nn.optim.SGD(weights, lr=0.01)
losses = []
with Context(TRAINING=1):
    for _ in range(2):
        expected = reference_loss()
        optimizer.zero_grad()
        hidden = Tensor(images).conv2d(weights[0]).relu().max_pool2d().conv2d(weights[1]).relu().max_pool2d()
        loss = (hidden.flatten(1) @ weights[2]).sparse_categorical_crossentropy(Tensor(labels)).backward()
        loss.realize(*optimizer.schedule_step())
        losses.append(loss.item())
        np.testing.assert_allclose(losses[-1], expected, rtol=1e-4)
assert reference_loss() < losses[1] < losses[0], losses
