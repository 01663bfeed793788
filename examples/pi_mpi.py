"""A process per node or socket with MPI: `mpiexec -n 2 -bind-to socket python pi_mpi.py`.

JetCL starts a thread for each CPU in the process's affinity mask, so the launcher's binding is all that is needed.
"""

from mpi4py import MPI
from pi_kernel import integrate, report

world = MPI.COMM_WORLD
if shares := world.gather(integrate(world.rank, world.size)):
    report(shares)
