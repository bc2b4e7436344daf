"""One linear layer or convolution, from a case of `shapes.json`."""

import numpy as np


def _data(case):
    if "m" in case:
        shapes = (case["m"], case["k"]), (case["n"], case["k"])
    else:
        channels, size, kernel = case["in_channels"], case["size"], case["kernel"]
        shapes = (1, channels, size, size), (case["out_channels"], channels, kernel, kernel)
    random = np.random.default_rng(0)
    return [random.random(shape, np.float32) - np.float32(0.5) for shape in shapes]


def _by_case(build):
    """Builds a case's layer on its first call. The answer is the output's size, and a few of its numbers."""
    current = {}

    def run(case):
        if str(case) not in current:
            current.clear()
            current[str(case)] = build(case, *_data(case))
        y = np.asarray(current[str(case)]())
        return y.size, y.flat[:: y.size // 16]

    return run


def milrun(product="linear"):
    from milrun import Feature, Model
    from milrun.formats import Program
    from milrun.graph import Block, Var
    from milrun.rewrites.editor import make

    def build(case, x, weight):
        given, y = Var("x", shape=x.shape), Var("y")
        if "m" not in case:
            geometry = {"strides": np.full(2, case["stride"]), "pad": np.full(4, case["pad"])}
            op = make("conv", y, x=given, weight=weight, pad_type="custom", **geometry)
        elif product == "linear":
            op = make("linear", y, x=given, weight=weight)
        else:  # both factors are inputs, so nothing is packed beforehand
            other = Var("weight", shape=weight.shape)
            block = Block((given, other), [make("matmul", y, x=given, y=other, transpose_y=True)], (y,))
            model = Model(
                Program(block, {var.name: Feature(var.name, "fp32", var.shape) for var in block.inputs})
            )
            return lambda: model.predict({"x": x, "weight": weight})["y"]
        model = Model(Program(Block((given,), [op], (y,)), {"x": Feature("x", "fp32", x.shape)}))
        return lambda: model.predict({"x": x})["y"]

    return _by_case(build)


def torch():
    import torch
    from torch.nn.functional import conv2d, linear

    def build(case, *arrays):
        x, weight = map(torch.from_numpy, arrays)
        return lambda: (
            linear(x, weight) if "m" in case else conv2d(x, weight, None, case["stride"], case["pad"])
        )

    return _by_case(build)


def sgemm(side):
    """A large product by NumPy's BLAS. The answer names the kernel that it chose."""
    from threadpoolctl import threadpool_info

    square, out = np.ones((side, side), np.float32), np.empty((side, side), np.float32)
    kernel = ", ".join(f"{pool['internal_api']} {pool.get('architecture')}" for pool in threadpool_info())

    def run():
        np.matmul(square, square, out=out)
        return kernel

    return run
