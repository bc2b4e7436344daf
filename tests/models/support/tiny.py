"""A package small enough to build in every test: y = tanh(x Wᵀ + b), over any number of rows."""

import hashlib
import os
import signal

import numpy as np
import safetensors.numpy

from sonant_models.package import HubFile, Length, Package, Tensor

_random = np.random.default_rng(0)
WEIGHT = _random.normal(0, 0.1, (128, 96)).astype(np.float32)
BIAS = _random.normal(0, 0.1, 128).astype(np.float32)
X = _random.normal(0, 1, (1, 5, 96)).astype(np.float32)
Y = np.tanh(X @ WEIGHT.T + BIAS)
CHECKPOINT = safetensors.numpy.save({"layer.weight": WEIGHT, "layer.bias": BIAS})

_rows = Length("rows", 400)
PACKAGE = Package(
    name="tiny",
    group="tiny",
    network="tiny:network",
    recipe=1,
    probe="tiny:probe",
    weights=HubFile("tests/tiny", "1" * 40, "model.safetensors", hashlib.sha256(CHECKPOINT).hexdigest()),
    inputs={"x": Tensor((1, _rows, 96))},
    outputs={"y": Tensor((1, _rows, 128))},
    tolerance_db=30,
    extras="voices/*.bin",  # which the hub does not have: that must not stop a build
)


def network(weights, x):
    from coremltools.converters.mil import Builder as mb

    from sonant_models.networks.layers import linear

    return {"y": mb.tanh(x=linear(weights / "layer", x))}


def negated(weights, x):
    from coremltools.converters.mil import Builder as mb

    return {"y": mb.mul(x=network(weights, x)["y"], y=-1.0)}


def probe(load):
    load("tiny").predict({"x": X})


def killed(load):
    """Ends the build when the package is written, but not yet published."""
    os.kill(os.getpid(), signal.SIGKILL)
