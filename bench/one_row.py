"""Time NumPy on the arithmetic of BenchmarkOneRow in package models: one row through a 784-500-500-2000 net."""

import timeit
from functools import partial

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
CLASSES = 10
random = np.random.default_rng(1)


def normal(deviation: float, *shape: int) -> Array:
    return random.normal(0, deviation, shape).astype(np.float32)


DIRECTED = [(normal(784**-0.5, 784, 500), normal(0.1, 500)), (normal(500**-0.5, 500, 500), normal(0.1, 500))]
TOP_WEIGHTS, TOP_BIAS = normal(500**-0.5, 500, 2000), normal(0.1, 2000)
LABEL_WEIGHTS, LABEL_BIAS = normal(500**-0.5, CLASSES, 2000), normal(0.1, CLASSES)


def sigmoid(x: Array) -> Array:
    mean: Array = np.reciprocal(1 + np.exp(-x))
    return mean


def top_input(x: Array) -> Array:
    for weights, bias in DIRECTED:
        x = sigmoid(x @ weights + bias)
    return x @ TOP_WEIGHTS + TOP_BIAS


def probabilities(total: Array) -> Array:
    scores = LABEL_BIAS + np.log1p(np.exp(total + LABEL_WEIGHTS)).sum(axis=1)
    weights: Array = np.exp(scores - scores.max())
    weights /= weights.sum()
    return weights


def classify(x: Array) -> Array:
    return probabilities(top_input(x))


def features(x: Array) -> Array:
    total = top_input(x)
    return sigmoid(total + probabilities(total) @ LABEL_WEIGHTS)


def main() -> None:
    row = (random.random(784) < 0.19).astype(np.float32)
    for question in (classify, features):
        seconds = np.array(timeit.repeat(partial(question, row), number=1, repeat=1500))
        print(f"{question.__name__}: median {np.median(seconds) * 1e6:.0f} µs, mean {seconds.mean() * 1e6:.0f} µs")


if __name__ == "__main__":
    main()
