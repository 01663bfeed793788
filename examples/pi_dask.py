"""Two Dask workers on this machine, each with half of its CPUs: `python pi_dask.py`.

JetCL reads the affinity mask when OpenCL is first used, so bind each worker before that. On a cluster, start workers
with `taskset -c CPUS dask worker ADDRESS --nthreads 1` instead.
"""

import os

from dask.distributed import Client
from pi_kernel import integrate, report

WORKERS = 2


def bind(cpus: list[int]) -> None:
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cpus)


if __name__ == "__main__":
    cpus = sorted(os.sched_getaffinity(0))
    with Client(n_workers=WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        shares = []
        for part, worker in enumerate(client.nthreads()):
            client.run(bind, cpus[part * len(cpus) // WORKERS : (part + 1) * len(cpus) // WORKERS], workers=[worker])
            shares.append(client.submit(integrate, part, WORKERS, workers=[worker]))
        report(client.gather(shares))
