"""The model as the store sees it, and the variations on it that tests need."""

import hashlib
import os
import signal
from dataclasses import replace
from functools import partial

import numpy as np
import safetensors.numpy

from sonant_models.package import HubFile, Length, Model, Package, Tensor, Variant

_random = np.random.default_rng(0)
WEIGHT = _random.normal(0, 0.1, (128, 96)).astype(np.float32)
BIAS = _random.normal(0, 0.1, 128).astype(np.float32)
X = _random.normal(0, 1, (1, 5, 96)).astype(np.float32)
Y = np.tanh(X @ WEIGHT.T + BIAS)
CHECKPOINT = safetensors.numpy.save({"layer.weight": WEIGHT, "layer.bias": BIAS})


def network(weights, x):
    from coremltools.converters.mil import Builder as mb

    from sonant_models.builder.layers import linear

    return {"y": mb.tanh(x=linear(weights / "layer", x))}


def negated(weights, x):
    from coremltools.converters.mil import Builder as mb

    return {"y": mb.mul(x=network(weights, x)["y"], y=-1.0)}


def pad(inputs, rows):
    return {"x": np.pad(inputs["x"], [(0, 0), (0, rows - inputs["x"].shape[1]), (0, 0)])}


def crop(outputs, rows):
    return {"y": outputs["y"][:, :rows]}


def twice(load, x):
    """A chain, whose first result is far larger than its last."""
    return load("tiny").predict({"x": load("tiny").predict({"x": x})["y"][..., :96]})["y"][0, 0]


def probe(load):
    load("tiny").predict({"x": X})


def probe_new(load):
    load("new").predict({"x": X})


def killed(load):
    """Ends the build when the package is written, but not yet published."""
    os.kill(os.getpid(), signal.SIGKILL)


def faulty(load):
    return {}["no such layer"]


def squares():
    return np.arange(3) ** 2


_rows = Length("rows", 400)
_file = partial(HubFile, "tests/tiny", "1" * 40)
PACKAGE = Package(
    name="tiny",
    network="tiny.packages:network",
    version=1,
    inputs={"x": Tensor((1, _rows, 96))},
    outputs={"y": Tensor((1, _rows, 128))},
    tolerance_db=30,
)
_few_rows = Length("rows", 128, only=(16, 128))
_PADDED = replace(PACKAGE, name="tiny-padded", inputs={"x": Tensor((1, _few_rows, 96))})
VARIANT = Variant(_PADDED, _few_rows.only, pad, crop)
MODEL = Model(
    "tiny",
    (PACKAGE,),
    _file("model.safetensors", hashlib.sha256(CHECKPOINT).hexdigest()),
    (probe,),
    extras=(_file("voices/published.bin"), _file("voices/withdrawn.bin")),  # the hub has only the first
)
MODELS = (MODEL,)
