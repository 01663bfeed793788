"""pyFAI's azimuthal integration against its Cython methods, and silx's median filter against SciPy's."""

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator
from scipy.ndimage import median_filter
from silx.opencl.medfilt import medfilt2d

image = np.random.default_rng(1).poisson(100, (256, 256)).astype(np.float32)
detector = Detector(1e-4, 1e-4, max_shape=image.shape)
integrator = AzimuthalIntegrator(dist=0.1, poni1=0.012, poni2=0.013, detector=detector, wavelength=1e-10)

for method, tolerance in (("bbox", "csr"), 1e-6), (("no", "histogram"), 2e-3):
    found, expected = (integrator.integrate1d(image, 100, method=(*method, engine)) for engine in ("opencl", "cython"))
    assert found.method.impl_lower == "opencl"
    np.testing.assert_allclose(found.intensity, expected.intensity, rtol=tolerance)

np.testing.assert_array_equal(medfilt2d(image, 5)[2:-2, 2:-2], median_filter(image, 5)[2:-2, 2:-2])
