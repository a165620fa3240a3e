"""Time the jobs of the benchmark in the tools that users would pick instead.

Usage: peers.py MNIST_DIR ROWS

Each line of input is a JSON list: the name of a job, and its arguments. The answer is a line with the seconds
that each way of doing the job took.
"""

import gzip
import json
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

MOMENTUM, DECAY = 0.9, 2e-4

Ways = dict[str, Callable[[], object]]
"""The ways to do a job, by name. Making them is not timed."""

JOBS: dict[str, Callable[..., Ways]] = {}


def job(function: Callable[..., Ways]) -> Callable[..., Ways]:
    """Register a job, which takes the images and then its own arguments."""
    JOBS[function.__name__] = function
    return function


def in_torch(work: Callable[[torch.Tensor], object], rows: torch.Tensor) -> Ways:
    """Do the work on float32 rows and on bfloat16 ones, after a warm-up on a few."""
    kinds = {"PyTorch f32": rows}
    # Without instructions for it, PyTorch's bf16 takes many minutes.
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        kinds["PyTorch bf16"] = rows.bfloat16()
    for typed in kinds.values():
        work(typed[:300])
    return {name: partial(work, typed) for name, typed in kinds.items()}


def draw(probabilities: torch.Tensor) -> torch.Tensor:
    return torch.rand_like(probabilities).lt_(probabilities)


@torch.no_grad()
def contrast(
    rows: torch.Tensor, hidden: int, batch: int, steps: int, rate: float, mean: Callable[[torch.Tensor], torch.Tensor]
) -> None:
    """An epoch of CD with momentum and weight decay. Products take the rows' type; parameters are float32."""
    visible = rows.shape[1]
    parameters = [0.01 * torch.randn(visible, hidden), torch.zeros(visible), torch.zeros(hidden)]
    velocities = [torch.zeros_like(parameter) for parameter in parameters]
    for chosen in torch.randperm(len(rows)).split(batch):
        w, a, b = (parameter.to(rows.dtype) for parameter in parameters)
        data = fantasy = rows.index_select(0, chosen)
        positive = negative = torch.addmm(b, data, w).sigmoid_()
        for _ in range(steps):
            fantasy = mean(torch.addmm(a, draw(negative), w.T))
            negative = torch.addmm(b, fantasy, w).sigmoid_()
        correlations = (data.T @ positive).addmm_(fantasy.T, negative, alpha=-1)
        ascent = [correlations, (data - fantasy).sum(0), (positive - negative).sum(0)]
        torch._foreach_mul_(velocities, MOMENTUM)
        velocities[0].sub_(parameters[0], alpha=rate * DECAY)
        torch._foreach_add_(velocities, [part.float() for part in ascent], alpha=rate / len(chosen))
        torch._foreach_add_(parameters, velocities)


@job
def binary_rbm(images: torch.Tensor, hidden: int, batch: int, steps: int) -> Ways:
    return in_torch(lambda rows: contrast(rows, hidden, batch, steps, 0.05, torch.sigmoid_), images)


def main() -> None:
    raw = gzip.decompress((Path(sys.argv[1]) / "train-images-idx3-ubyte.gz").read_bytes())
    pixels = np.frombuffer(raw, np.uint8, offset=16).reshape(-1, 784)[: int(sys.argv[2])]
    images = torch.from_numpy(pixels / np.float32(255))
    print(json.dumps(True), flush=True)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        ways = JOBS[name](images, *arguments)
        print(json.dumps({way: timeit.timeit(work, number=1) for way, work in ways.items()}), flush=True)


if __name__ == "__main__":
    main()
