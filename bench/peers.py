"""The registry of the peers' jobs, and those that train or sample one RBM or net in PyTorch."""

from collections.abc import Callable
from functools import partial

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


@job
def gaussian_rbm(images: torch.Tensor) -> Ways:
    return in_torch(lambda rows: contrast(rows, 500, 100, 1, 0.001, lambda x: x), torch.randn(len(images) // 3, 784))


STATES = 21


def one_hot(inputs: torch.Tensor) -> torch.Tensor:
    """Sample categorical units. With the states on the middle axis, softmax and cumsum are contiguous, and fastest."""
    below = inputs.view(len(inputs), STATES, -1).float().softmax(1).cumsum_(1)
    chosen = (below < torch.rand(len(inputs), 1, below.shape[2])).sum(1, keepdim=True).clamp_(max=STATES - 1)
    return torch.zeros(below.shape, dtype=inputs.dtype).scatter_(1, chosen, 1).view(len(inputs), -1)


@job
def categorical_rbm(images: torch.Tensor) -> Ways:
    table = one_hot(torch.zeros(len(images) // 6, STATES * 100))
    return in_torch(lambda rows: contrast(rows, 100, 100, 5, 0.05, one_hot), table)


class DReLU:
    """Double rectified units given their input. The first axis of each tensor holds the upper and the lower half."""

    SIGNS = torch.tensor([1.0, -1.0]).view(2, 1, 1)

    def __init__(self, inputs: torch.Tensor, gap: torch.Tensor, skew: torch.Tensor) -> None:
        self.sigma = 2 * torch.sigmoid(self.SIGNS * skew)
        self.cut = self.sigma * (gap - self.SIGNS * inputs.float())
        self.mass = torch.special.erfcx(self.cut * 0.5**0.5) * (torch.pi / 2) ** 0.5
        upper, lower = self.mass * self.sigma
        self.share = upper / (upper + lower)

    def draw(self) -> torch.Tensor:
        upper = torch.rand_like(self.share) < self.share
        cut = torch.where(upper, self.cut[0], self.cut[1])
        tail: torch.Tensor = torch.special.ndtri((torch.rand_like(cut) * torch.special.ndtr(-cut)).clamp_(min=1e-30))
        return (tail + cut) * torch.where(upper, -self.sigma[0], self.sigma[1])

    def statistics(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Each unit's mean, and the sums that its gap and its skew learn from."""
        mean = 1 / self.mass - self.cut
        square = 1 - self.cut * mean
        upper, lower = mean * self.sigma
        skew = torch.lerp(-square[1] * self.sigma[0], square[0] * self.sigma[1], self.share).sum(0) / 2
        return torch.lerp(-lower, upper, self.share), -torch.lerp(lower, upper, self.share).sum(0), skew


@job
def family(images: torch.Tensor) -> Ways:
    visible, hidden, batch, steps, penalty = STATES * 53, 100, 100, 10, 0.1

    @torch.no_grad()
    def epoch(rows: torch.Tensor) -> None:
        weights, gap, skew = 0.01 * torch.randn(visible, hidden), torch.zeros(hidden), torch.zeros(hidden)
        parameters = [weights, torch.zeros(visible), torch.zeros(hidden), gap, skew]
        adam = torch.optim.Adam(parameters, lr=0.005, fused=True)
        chains = rows[:batch]
        for chosen in torch.randperm(len(rows)).split(batch):
            w, a, b = (parameter.to(rows.dtype) for parameter in parameters[:3])
            data = rows.index_select(0, chosen)
            for _ in range(steps):
                states = DReLU(torch.addmm(b, chains, w), gap, skew).draw()
                chains = one_hot(torch.addmm(a, states.to(rows.dtype), w.T))
            positive, *wanted = DReLU(torch.addmm(b, data, w), gap, skew).statistics()
            negative, *found = DReLU(torch.addmm(b, chains, w), gap, skew).statistics()
            correlations = (chains.T @ negative.to(rows.dtype)).addmm_(data.T, positive.to(rows.dtype), alpha=-1)
            sums = [correlations, chains.sum(0) - data.sum(0), negative.sum(0) - positive.sum(0)]
            for parameter, total in zip(parameters, [*sums, found[0] - wanted[0], found[1] - wanted[1]], strict=True):
                parameter.grad = total.float().div_(batch)
            assert weights.grad is not None
            weights.grad.addcmul_(weights.sign(), weights.abs().mean(0), value=penalty)
            adam.step()
            by_state = weights.view(STATES, -1)
            by_state.sub_(by_state.mean(0))

    return in_torch(epoch, one_hot(torch.zeros(len(images) // 6, visible)))


@job
def convolutional_rbm(images: torch.Tensor) -> Ways:
    filters, size, side = 40, 12, 18  # the image is padded by a pixel, so that blocks of 2 divide its positions
    functional = torch.nn.functional

    def members(maps: torch.Tensor) -> torch.Tensor:
        """View channels-last maps with a block's members on axes 2 and 4."""
        return maps.permute(0, 2, 3, 1).view(len(maps), side // 2, 2, side // 2, 2, filters)

    def up(padded: torch.Tensor, w: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        # A clamp is cheaper than subtracting each block's largest input.
        maps = functional.conv2d(padded, w, b).contiguous(memory_format=torch.channels_last).clamp_(max=60).exp_()
        blocks = members(maps)
        lines = blocks[:, :, :1] + blocks[:, :, 1:]
        blocks.div_((lines[..., :1, :] + lines[..., 1:, :]).add_(1))
        return maps

    def one_in_each_block(means: torch.Tensor) -> torch.Tensor:
        states = torch.empty_like(means)
        rest = torch.rand_like(members(means)[:, :, 0, :, 0])
        for y, x in [(0, 0), (0, 1), (1, 0), (1, 1)]:
            mean = members(means)[:, :, y, :, x]
            members(states)[:, :, y, :, x] = (rest >= 0) & (rest < mean)
            rest -= mean
        return states

    @torch.no_grad()
    def epoch(rows: torch.Tensor) -> None:
        parameters = [0.01 * torch.randn(filters, 1, size, size), torch.full((1,), -2.0), torch.full((filters,), -3.6)]
        adam = torch.optim.AdamW(parameters, lr=0.01, fused=True)
        for chosen in torch.randperm(len(rows)).split(32):
            w, a, b = (parameter.to(rows.dtype) for parameter in parameters)
            data = functional.pad(rows.index_select(0, chosen).view(-1, 1, 28, 28), (0, 1, 0, 1))
            positive = up(data, w, b)
            fantasy = functional.conv_transpose2d(one_in_each_block(positive), w, a).sigmoid_()
            fantasy[:, :, 28] = fantasy[:, :, :, 28] = 0
            negative = up(fantasy, w, b)
            positive += 0.025 - positive.mean(0)
            correlate: Callable[..., torch.Tensor] = torch.nn.grad.conv2d_weight
            correlations = correlate(fantasy, w.shape, negative) - correlate(data, w.shape, positive)
            descent = [correlations, (fantasy - data).sum((0, 2, 3)), (negative - positive).sum((0, 2, 3))]
            for parameter, part in zip(parameters, descent, strict=True):
                parameter.grad = part.float().contiguous() / len(chosen)
            adam.step()

    return in_torch(epoch, images[: len(images) // 20])


@job
def fine_tuning(images: torch.Tensor) -> Ways:
    layers: list[torch.nn.Module] = []
    for inputs, outputs in [(784, 500), (500, 500), (500, 2000)]:
        layers += [torch.nn.Linear(inputs, outputs), torch.nn.Sigmoid(), torch.nn.Dropout(0.2)]
    net = torch.nn.Sequential(*layers, torch.nn.Linear(2000, 10))
    adam = torch.optim.Adam(net.parameters(), fused=True)

    def epoch(rows: torch.Tensor) -> None:
        for chosen in torch.randperm(len(rows)).split(100):
            with torch.autocast("cpu", enabled=rows.dtype == torch.bfloat16):
                cost = torch.nn.functional.cross_entropy(net(rows.index_select(0, chosen)), chosen % 10)
            adam.zero_grad()
            torch.autograd.backward(cost)
            adam.step()

    return in_torch(epoch, images[: len(images) // 3])


def any_rbm(rows: torch.Tensor) -> list[torch.Tensor]:
    """Weights and both biases, in the rows' type. Dense products take as long with any values."""
    return [0.1 * torch.randn(shape, dtype=rows.dtype) for shape in [(784, 500), (784,), (500,)]]


@job
def sampling(images: torch.Tensor) -> Ways:
    def run(rows: torch.Tensor) -> None:
        w, a, b = any_rbm(rows)
        state = rows[:100]
        for _ in range(len(rows) // 30):
            state = draw(torch.addmm(a, draw(torch.addmm(b, state, w).sigmoid_()), w.T).sigmoid_())

    return in_torch(run, images)


@job
def ais(images: torch.Tensor) -> Ways:
    def run(rows: torch.Tensor) -> None:
        w, a, b = any_rbm(rows)
        base, steps = torch.zeros_like(a), len(rows) // 30
        state, log_weights = rows[:128], torch.zeros(128, dtype=torch.float64)
        for step in range(steps):
            before, beta = step / steps, (step + 1) / steps
            inputs = torch.addmm(b, state, w).float()  # in bfloat16 the two terms of a gain would be equal
            heated = beta * inputs
            gains = torch.nn.functional.softplus(heated).sub_(torch.nn.functional.softplus(before * inputs)).sum(1)
            log_weights += gains + (beta - before) * (state @ (a - base))
            hidden = draw(heated.sigmoid_()).to(rows.dtype)
            state = draw(torch.addmm(torch.lerp(base, a, beta), hidden, w.T, alpha=beta).sigmoid_())

    return in_torch(run, images)
