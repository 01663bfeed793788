"""OpenMM's box of water with PME: its energy and forces against the CPU platform's, and then twelve steps."""

from pathlib import Path

import numpy as np
import openmm
from openmm import app, unit

water = app.PDBFile(str(Path(app.__file__).parent / "data/tip3p.pdb"))
system = app.ForceField("tip3p.xml").createSystem(
    water.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9 * unit.nanometer, constraints=app.HBonds
)


def start(platform: str) -> openmm.Context:
    integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform))
    context.setPositions(water.positions)
    return context


def measure(context: openmm.Context) -> tuple[float, np.ndarray]:
    state = context.getState(getEnergy=True, getForces=True)
    forces = state.getForces(asNumpy=True).value_in_unit_system(unit.md_unit_system)
    return state.getPotentialEnergy().value_in_unit_system(unit.md_unit_system), forces


context = start("OpenCL")
(energy, forces), (expected_energy, expected_forces) = measure(context), measure(start("CPU"))
np.testing.assert_allclose(energy, expected_energy, rtol=1e-5)
assert np.linalg.norm(forces - expected_forces) < 1e-3 * np.linalg.norm(expected_forces)
context.getIntegrator().step(12)
np.testing.assert_allclose(measure(context)[0], energy, rtol=0.2)
