"""The peers of machines.go: belief nets, deep and general Boltzmann machines, and a wide RBM."""

import numpy as np
import torch
from numpy.typing import NDArray
from peers import DECAY, MOMENTUM, Ways, contrast, draw, in_torch, job

Array = NDArray[np.float32]


def sigmoid(bias: torch.Tensor, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return torch.addmm(bias, x, weights).sigmoid_()


def descend(solver: torch.optim.SGD, gradients: list[torch.Tensor]) -> None:
    for parameter, gradient in zip(solver.param_groups[0]["params"], gradients, strict=True):
        parameter.grad = gradient.float()
    solver.step()


def new_layer(inputs: int, outputs: int) -> list[torch.Tensor]:
    return [0.01 * torch.randn(inputs, outputs), torch.zeros(outputs)]


@job
def up_down(images: torch.Tensor) -> Ways:
    def to_predict(x: torch.Tensor, y: torch.Tensor, weights: torch.Tensor, bias: torch.Tensor) -> list[torch.Tensor]:
        error = sigmoid(bias, x, weights).sub_(y)
        return [x.T @ error, error.sum(0)]

    @torch.no_grad()
    def epoch(rows: torch.Tensor) -> None:
        shapes = [(784, 500), (500, 500), (500, 500), (500, 784), (500, 2000)]
        parameters = [part for shape in shapes for part in new_layer(*shape)] + [torch.zeros(500)]
        solver = torch.optim.SGD(parameters, lr=5e-5, momentum=MOMENTUM, weight_decay=DECAY, fused=True)
        chains = torch.zeros(100, 2000, dtype=rows.dtype)
        for chosen in torch.randperm(len(rows)).split(100):
            up1, b1, up2, b2, down2, c1, down1, c0, w, b, a = (parameter.to(rows.dtype) for parameter in parameters)
            wake0 = rows.index_select(0, chosen)
            wake1 = draw(sigmoid(b1, wake0, up1))
            wake2 = draw(sigmoid(b2, wake1, up2))
            positive = sigmoid(b, wake2, w)
            for _ in range(3):
                sleep2 = draw(sigmoid(a, chains, w.T))
                negative = sigmoid(b, sleep2, w)
                chains = draw(negative)
            sleep1 = draw(sigmoid(c1, sleep2, down2))
            sleep0 = sigmoid(c0, sleep1, down1)
            gradients = to_predict(sleep0, sleep1, up1, b1) + to_predict(sleep1, sleep2, up2, b2)
            gradients += to_predict(wake2, wake1, down2, c1) + to_predict(wake1, wake0, down1, c0)
            correlations = (sleep2.T @ negative).addmm_(wake2.T, positive, alpha=-1)
            descend(solver, [*gradients, correlations, negative.sum(0) - positive.sum(0), sleep2.sum(0) - wake2.sum(0)])

    return in_torch(epoch, images[: len(images) // 6])


@job
def deep_machine(images: torch.Tensor) -> Ways:
    """Ours centers its gradient too, which this is spared."""

    @torch.no_grad()
    def epoch(rows: torch.Tensor) -> None:
        parameters = [*new_layer(784, 500), *new_layer(500, 1000), torch.zeros(784)]
        solver = torch.optim.SGD(parameters, lr=2e-4, weight_decay=DECAY, fused=True)
        chains = torch.zeros(100, 500, dtype=rows.dtype)
        for chosen in torch.randperm(len(rows)).split(100):
            w1, b1, w2, b2, b0 = (parameter.to(rows.dtype) for parameter in parameters)
            data = rows.index_select(0, chosen)
            from_data = torch.addmm(b1, data, w1)
            first = (2 * from_data - b1).sigmoid_()
            second = sigmoid(b2, first, w2)
            for _ in range(10):
                first = sigmoid(from_data, second, w2.T)
                second = sigmoid(b2, first, w2)
            for _ in range(5):
                bottom, top = draw(sigmoid(b0, chains, w1.T)), draw(sigmoid(b2, chains, w2))
                middle = torch.addmm(b1, bottom, w1).addmm_(top, w2.T).sigmoid_()
                chains = draw(middle)
            lower = [(bottom.T @ middle).addmm_(data.T, first, alpha=-1), middle.sum(0) - first.sum(0)]
            upper = [(middle.T @ top).addmm_(first.T, second, alpha=-1), top.sum(0) - second.sum(0)]
            descend(solver, [*lower, *upper, bottom.sum(0) - data.sum(0)])

    return in_torch(epoch, images[: len(images) // 6])


def two_phase(rows: Array, hidden: int) -> Array:
    """An epoch of a general machine. Units update one at a time, where NumPy has less overhead than PyTorch."""
    random, visible, replicas = np.random.default_rng(1), rows.shape[1], 128
    size = visible + hidden
    weights, velocity = np.zeros((size + 1, size + 1), np.float32), np.zeros((size + 1, size + 1), np.float32)

    def correlations(state: Array, first_free: int) -> Array:
        for temperature in [*np.geomspace(2, 1, 8), 1, 1, 1, 1]:
            uniform = random.random((size - first_free, state.shape[1]), np.float32).clip(min=1e-9)
            thresholds = np.log(uniform / (1 - uniform)) * np.float32(temperature)
            for unit, threshold in enumerate(thresholds, first_free):
                np.greater(weights[unit] @ state, threshold, out=state[unit])
        return state @ state.T / np.float32(state.shape[1])

    for start in range(0, len(rows), replicas):
        batch = rows[start : start + replicas]
        free = np.ones((size + 1, len(batch)), np.float32)  # the last unit stays on, and carries the biases
        free[:size] = random.integers(2, size=(size, len(batch)))
        clamped = free.copy()
        clamped[:visible] = batch.T
        velocity *= MOMENTUM
        velocity += 0.02 * (correlations(clamped, visible) - correlations(free, 0))
        weights += velocity
        np.fill_diagonal(weights, 0)
    return weights


@job
def general_machine(images: torch.Tensor) -> Ways:
    rows = torch.rand(len(images) // 6, 64).lt_(0.3).numpy()
    return {"NumPy": lambda: two_phase(rows, 16)}


@job
def wide_rbm(images: torch.Tensor) -> Ways:
    table = torch.rand(len(images) // 6, 10_000).lt_(0.005)
    return in_torch(lambda rows: contrast(rows, 100, 100, 1, 0.05, torch.sigmoid_), table)


@job
def one_row(images: torch.Tensor) -> Ways:
    *directed, top = ([part.numpy() for part in new_layer(*shape)] for shape in [(784, 500), (500, 500), (500, 2000)])
    label_weights, label_bias = 0.01 * torch.randn(10, 2000).numpy(), np.zeros(10, np.float32)

    def classify(x: Array) -> Array:
        for weights, bias in directed:
            x = np.reciprocal(1 + np.exp(-(x @ weights + bias)))
        scores = label_bias + np.log1p(np.exp(x @ top[0] + top[1] + label_weights)).sum(axis=1)
        odds: Array = np.exp(scores - scores.max())
        odds /= odds.sum()
        return odds

    row = images[0].numpy()
    return {"NumPy": lambda: [classify(row) for _ in range(1000)]}
