"""The peers of commands.go. Each goes from files to files in the present folder, but has its model in memory already.

Where no other tool has our model, the peer is the usual scikit-learn model for the same question.
"""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from machine_peers import new_layer, sigmoid, two_phase
from peers import JOBS, Ways, contrast, draw, in_torch, job
from scipy.sparse import csr_matrix
from sklearn import decomposition, ensemble, impute, linear_model, mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sparse import ease

warnings.simplefilter("ignore", ConvergenceWarning)


@job
def in_folder(_: torch.Tensor, folder: str, name: str, *arguments: str) -> Ways:
    os.chdir(folder)
    return JOBS[name](*arguments)


@job
def reading(name: str) -> Ways:
    if name.endswith(".npy"):
        return {"NumPy": lambda: np.load(name)}
    return {"pandas": lambda: pd.read_csv(name), "pyarrow": lambda: pd.read_csv(name, engine="pyarrow")}


def numbers(name: str) -> Any:
    """A table with its categories as indicators."""
    return pd.get_dummies(pd.read_csv(name), dtype=float)


def write(rows: Any) -> None:
    pd.DataFrame(rows).to_csv("peer.csv", index=False, float_format="%.6g")


@job
def fit_table() -> Ways:
    return {"IterativeImputer": lambda: impute.IterativeImputer().fit(numbers("table.csv"))}


@job
def complete_table() -> Ways:
    model = impute.IterativeImputer().fit(numbers("blanks.csv"))
    return {"IterativeImputer": lambda: write(model.transform(numbers("blanks.csv")))}


@job
def predict_table() -> Ways:
    def inputs() -> Any:
        return pd.get_dummies(pd.read_csv("table.csv").drop(columns="class"))

    model = ensemble.HistGradientBoostingClassifier().fit(inputs(), pd.read_csv("table.csv")["class"])
    return {"gradient boosting": lambda: write(model.predict_proba(inputs()))}


@job
def score_table() -> Ways:
    model = ensemble.IsolationForest().fit(numbers("table.csv"))
    return {"IsolationForest": lambda: write(model.score_samples(numbers("blanks.csv").fillna(0)))}


@job
def transform_table() -> Ways:
    model = decomposition.PCA().fit(numbers("table.csv"))
    return {"PCA": lambda: np.save("peer.npy", model.transform(numbers("table.csv")))}


@job
def sample_table() -> Ways:
    model = mixture.GaussianMixture(10, max_iter=5).fit(numbers("table.csv"))
    return {"GaussianMixture": lambda: write(model.sample(1000)[0])}


def on_pixels(work: Callable[[torch.Tensor], torch.Tensor | None], reduced: bool = True) -> Ways:
    """Read the images, and save any answer. Our answers are float32, so only training may be reduced to bfloat16."""

    def whole(like: torch.Tensor) -> None:
        answer = work(torch.from_numpy(np.load("pixels.npy")).to(like.dtype))
        if answer is not None:
            np.save("peer.npy", answer.numpy())

    if reduced:
        return in_torch(whole, torch.zeros(1))
    return {"PyTorch f32": lambda: whole(torch.zeros(1))}


@job
def fit_pixels() -> Ways:
    return on_pixels(lambda rows: contrast(rows, 500, 100, 1, 0.05, torch.sigmoid_))


@job
def transform_pixels() -> Ways:
    weights, bias = new_layer(784, 500)
    return on_pixels(lambda rows: sigmoid(bias, rows, weights), reduced=False)


@job
def score_pixels() -> Ways:
    (w, b), a = new_layer(784, 500), torch.zeros(784)
    return on_pixels(lambda rows: -(rows @ a) - torch.nn.functional.softplus(torch.addmm(b, rows, w)).sum(1), reduced=False)


@job
def sample_pixels() -> Ways:
    (w, b), a = new_layer(784, 500), torch.zeros(784)

    def run() -> None:
        state = torch.zeros(100, 784)
        for _ in range(1000):
            state = draw(sigmoid(a, draw(sigmoid(b, state, w)), w.T))
        np.save("peer.npy", state.numpy())

    return {"PyTorch f32": run}


@job
def copy_weights() -> Ways:
    np.savez("given.npz", *new_layer(784, 500))
    return {"NumPy": lambda: np.savez("peer.npz", **np.load("given.npz"))}


@job
def fit_stack() -> Ways:
    def run(rows: torch.Tensor) -> None:
        contrast(rows, 500, 100, 1, 0.05, torch.sigmoid_)
        weights, bias = (part.to(rows.dtype) for part in new_layer(784, 500))
        contrast(sigmoid(bias, rows, weights), 500, 100, 1, 0.05, torch.sigmoid_)

    return on_pixels(run)


def new_net() -> torch.nn.Module:
    layers: list[torch.nn.Module] = []
    for inputs in 784, 500:
        layers += [torch.nn.Linear(inputs, 500), torch.nn.Sigmoid(), torch.nn.Dropout(0.2)]
    return torch.nn.Sequential(*layers, torch.nn.Linear(500, 10))


@job
def fit_net() -> Ways:
    net = new_net()

    def run(rows: torch.Tensor) -> None:
        labels = torch.from_numpy(np.loadtxt("labels.csv", np.int64))
        adam = torch.optim.Adam(net.parameters(), fused=True)
        for chosen in torch.randperm(len(rows)).split(100):
            with torch.autocast("cpu", enabled=rows.dtype == torch.bfloat16):
                cost = torch.nn.functional.cross_entropy(net(rows.index_select(0, chosen)), labels[chosen])
            adam.zero_grad()
            torch.autograd.backward(cost)
            adam.step()

    return on_pixels(run)


@job
def predict_net() -> Ways:
    net = new_net().eval().requires_grad_(False)
    return on_pixels(lambda rows: net(rows).softmax(1), reduced=False)


@job
def fit_machine() -> Ways:
    return {"NumPy": lambda: np.save("peer.npy", two_phase(pd.read_csv("bits.csv").to_numpy(np.float32), 8))}


@job
def predict_bits() -> Ways:
    table = pd.read_csv("bits.csv")
    model = linear_model.LogisticRegression().fit(table.iloc[:, :-1], table["class"])
    return {"logistic regression": lambda: write(model.predict_proba(pd.read_csv("bits.csv").iloc[:, :-1]))}


def chosen_items() -> Any:
    pairs = pd.read_csv("pairs.csv")
    return csr_matrix((np.ones(len(pairs), np.float32), (pairs["user"], pairs["item"])))


@job
def fit_tastes() -> Ways:
    return {"EASE, one penalty": lambda: ease(chosen_items(), 50)}


@job
def recommend() -> Ways:
    seen = chosen_items()
    weights = torch.randn(seen.shape[1], seen.shape[1]).numpy()

    def run() -> None:
        scores = seen @ weights
        scores[seen.nonzero()] = -np.inf
        best, items = torch.from_numpy(scores).topk(10)
        write({"user": np.arange(len(scores)).repeat(10), "item": items.numpy().ravel(), "score": best.numpy().ravel()})

    return {"EASE": run}


def posts() -> list[str]:
    return Path("posts.txt").read_text().splitlines()


def new_nmf() -> Any:
    return make_pipeline(TfidfVectorizer(max_features=2000), decomposition.NMF(50, init="nndsvd", tol=1e-2, random_state=0))


@job
def fit_themes() -> Ways:
    return {"NMF": lambda: new_nmf().fit(posts())}


@job
def transform_posts() -> Ways:
    model = new_nmf().fit(posts()[:1000])
    return {"NMF": lambda: np.save("peer.npy", model.transform(posts()))}


@job
def anneal() -> Ways:
    """Metropolis on 128 replicas, with the grid's two colours in turn."""

    def run() -> None:
        couplings = torch.from_numpy(np.loadtxt("torus.txt", np.float32, skiprows=1)[:, 2])
        side = round((len(couplings) / 2) ** 0.5)
        right, below = couplings.view(side, side, 2).permute(2, 0, 1).contiguous()
        black = (torch.arange(side)[:, None] + torch.arange(side)) % 2 == 0
        spins = torch.randn(128, side, side).sign_()
        for temperature in np.geomspace(3, 0.2, 100):
            thresholds = torch.rand_like(spins).log_().mul_(temperature / 2)
            for colour in black, ~black:
                field = (spins * right).roll(1, 2).add_((spins * below).roll(1, 1))
                field.addcmul_(spins.roll(-1, 2), right).addcmul_(spins.roll(-1, 1), below)
                spins = torch.where((field.mul_(spins) > thresholds) & colour, -spins, spins)

    return {"PyTorch f32": run}
