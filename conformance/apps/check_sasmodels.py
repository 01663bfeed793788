"""Three scattering models, against the same C compiled for the host in double precision."""

import os

os.environ["SAS_OPENCL"] = "0:0"

import numpy as np
from sasmodels.core import load_model
from sasmodels.direct_model import call_kernel
from sasmodels.kernelcl import GpuModel

q = np.logspace(-3, -0.5, 200)
for name in "sphere", "cylinder", "sphere@hayter_msa":
    models = load_model(name, platform="ocl"), load_model(name, dtype="double!", platform="dll")
    # Without OpenCL, it would fall back to the host's compiler in silence.
    assert isinstance(getattr(models[0], "P", models[0]), GpuModel)
    found, expected = (call_kernel(model.make_kernel([q]), {"radius_pd": 0.1, "radius_pd_n": 10}) for model in models)
    np.testing.assert_allclose(found, expected, rtol=1e-4, err_msg=name)
