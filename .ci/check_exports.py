"""Check that other tools read what dbnrun writes.

Usage: check_exports.py DBNRUN

Python's safetensors must open every fixture, and onnxruntime must give dbnrun's own answers within 1e-4.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from safetensors import safe_open

FIXTURES = Path(__file__).parent.parent / "cmd/dbnrun/testdata/fixtures/v1"
COMMANDS = {"features": "transform", "probabilities": "predict", "predictions": "predict"}


def dbnrun(*arguments: object) -> Any:
    return json.loads(subprocess.check_output([sys.argv[1], *map(str, arguments), "--json"]))


def table_input(schema: Any, path: Path) -> list[list[float]]:
    def value(column: Any, text: str) -> float:
        return float(column["categories"].index(text) if "categories" in column else text)

    with path.open() as file:
        return [[value(column, row[column["name"]]) for column in schema["columns"]] for row in csv.DictReader(file)]


def export(model: Path, exported: Path) -> Any:
    dbnrun("export", model, "--out", exported)
    onnx.checker.check_model(str(exported), full_check=True)
    return onnxruntime.InferenceSession(str(exported))


def check_export(model: Path, kind: str, data: Path, exported: Path) -> None:
    session = export(model, exported)
    schema = json.loads(session.get_modelmeta().custom_metadata_map["schema"])
    if kind == "topics":
        rows = [[line.split().count(word) for word in schema] for line in data.read_text().splitlines()]
        given = np.array(rows, np.float32)
    else:
        given = np.array(table_input(schema, data), np.float32)
    compare(session, given, model, data)


def check_convolutional(folder: Path) -> None:
    """A stack and a classifier for each layout of images, with blocks that overhang them."""
    random = np.random.default_rng(1)
    data, labels, model = folder / "images.npy", folder / "labels.npy", folder / "conv.safetensors"
    np.save(labels, np.arange(12) % 3)
    for shape, units in [((9, 8), "binary"), ((8, 9, 3), "gaussian"), ((3, 9, 8), "binary")]:
        images = random.integers(0, 256, (12, *shape), np.uint8)
        np.save(data, images)
        layers = ["--filters", "5,4", "--size", "3,2", "--units", units, "--epochs", 5, "--rate", 0.1]
        for labelled in [[], ["--labels", labels, "--finetune-epochs", 5]]:
            dbnrun("train", "conv", "--data", data, *layers, *labelled, "--out", model, "--quiet")
            session = export(model, folder / "conv.onnx")
            compare(session, images.reshape(len(images), -1).astype(np.float32), model, data)


def compare(session: Any, given: Any, model: Path, data: Path) -> None:
    for output, theirs in zip(session.get_outputs(), session.run(None, {"input": given}), strict=True):
        ours = np.array(dbnrun(COMMANDS[output.name], model, "--data", data)[output.name]).reshape(theirs.shape)
        difference = np.abs(ours - theirs).max()
        print(f"{model.name} {output.name}: largest difference {difference:.1e}")
        if not difference <= 1e-4:
            sys.exit("too large")


def check_table_model(folder: Path) -> None:
    """Its columns have categories, codes, bins, a spike at an end and one within."""
    random, data, model = np.random.default_rng(1), folder / "table.csv", folder / "table.safetensors"
    size = random.normal(size=300)
    columns = {
        "colour": random.choice(["red", "green", "blue"], len(size)),
        "code": random.choice([1, 2, 4], len(size)),
        "size": size.astype(np.float32).astype(float),
        "cost": np.maximum(np.exp(size) - 1, 0).round(2),
        "change": (size * random.integers(2, size=len(size)) + 0).astype(np.float32).astype(float),
        "label": np.where(size + random.normal(size=len(size)) > 0, "high", "low"),
    }
    with data.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    dbnrun("train", "rbm", "--data", data, "--label-column", "label", "--epochs", 10, "--out", model, "--quiet")
    check_export(model, "table", data, folder / "table.onnx")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        check_table_model(Path(folder))
    kinds = set()
    for model in sorted(FIXTURES.glob("*.safetensors")):
        with safe_open(str(model), "numpy") as file:
            kind, names = file.metadata()["kind"], file.keys()
            if not all(np.isfinite(file.get_tensor(name)).all() for name in names):
                sys.exit(f"{model.name} holds values that are not finite")
        kinds.add(kind)
        if kind not in ("bm", "ratings"):
            with tempfile.TemporaryDirectory() as folder:
                data = FIXTURES / ("posts.txt" if kind == "topics" else "fruit.csv")
                check_export(model, kind, data, Path(folder) / "model.onnx")
    with tempfile.TemporaryDirectory() as folder:
        check_convolutional(Path(folder))
    if kinds != {"rbm", "dbn", "bm", "classifier", "regressor", "autoencoder", "ratings", "topics"}:
        sys.exit(f"the fixtures have only these kinds: {sorted(kinds)}")


if __name__ == "__main__":
    main()
