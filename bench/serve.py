"""Time the jobs of the benchmark in the tools that users would pick instead.

Usage: serve.py MNIST_DIR ROWS

Each line of input is a JSON list: the name of a job, and its arguments. The answer is a line with the seconds
that each way of doing the job took, or null if the job failed.
"""

import gzip
import json
import sys
import timeit
import traceback
from collections.abc import Callable
from pathlib import Path

import file_peers  # noqa: F401 (it registers its jobs)
import machine_peers  # noqa: F401
import numpy as np
import torch
from peers import JOBS


def seconds(work: Callable[[], object]) -> float:
    """Like referee.go, repeat a run that is too brief to trust."""
    times = [timeit.timeit(work, number=1)]
    while times[-1] <= 0.1 and len(times) < 3:
        times.append(timeit.timeit(work, number=1))
    return min(times)


def main() -> None:
    raw = gzip.decompress((Path(sys.argv[1]) / "train-images-idx3-ubyte.gz").read_bytes())
    pixels = np.frombuffer(raw, np.uint8, offset=16).reshape(-1, 784)[: int(sys.argv[2])]
    images = torch.from_numpy(pixels / np.float32(255))
    print(json.dumps(True), flush=True)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        times = None
        try:
            times = {way: seconds(work) for way, work in JOBS[name](images, *arguments).items()}
        except Exception:  # noqa: BLE001 (the other jobs can still run)
            traceback.print_exc()
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    main()
