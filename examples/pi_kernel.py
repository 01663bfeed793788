"""One process's share of integrating 4 / (1 + x * x) from 0 to 1, which gives pi."""

import math
import os
import socket
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyopencl as cl

ITEMS, STEPS = 1 << 16, 1 << 10
SOURCE = """
kernel void integrate(global double *sums, double start, double step, int steps) {
    double sum = 0;
    for (int i = 0; i < steps; i++) {
        double x = start + step * (get_global_id(0) * steps + i + 0.5);
        sum += 4 / (1 + x * x);
    }
    sums[get_global_id(0)] = sum * step;
}
"""


@dataclass
class Share:
    area: float
    host: str
    compute_units: int
    cpus: set[int]  # Those that the driver's threads may run on.


def integrate(part: int, parts: int) -> Share:
    platform = next(platform for platform in cl.get_platforms() if platform.name == "JetCL")
    queue = cl.CommandQueue(cl.Context(platform.get_devices()))
    sums = np.empty(ITEMS)
    buffer = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, sums.nbytes)
    kernel = cl.Kernel(cl.Program(queue.context, SOURCE).build(), "integrate")
    kernel(
        queue, (ITEMS,), None, buffer, np.double(part / parts), np.double(1 / (parts * ITEMS * STEPS)), np.intc(STEPS)
    )
    cl.enqueue_copy(queue, sums, buffer)

    workers = [task for task in Path("/proc/self/task").iterdir() if (task / "comm").read_text().startswith("jetcl")]
    cpus = {cpu for worker in workers for cpu in os.sched_getaffinity(int(worker.name))}
    return Share(sums.sum(), socket.gethostname(), queue.device.max_compute_units, cpus)


def report(shares: list[Share]) -> None:
    for index, share in enumerate(shares):
        print(f"process {index} on {share.host}: {share.compute_units} compute units, CPUs {sorted(share.cpus)}")
    pi = sum(share.area for share in shares)
    print(f"pi = {pi:.12f}")
    used = [(share.host, cpu) for share in shares for cpu in share.cpus]
    assert math.isclose(pi, math.pi), "the sum is wrong"
    assert used and len(used) == len(set(used)), "processes share CPUs: bind each to its own"
