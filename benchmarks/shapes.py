"""milrun's linear, matmul and conv on other networks' shapes, as shares of the machine's SGEMM rate."""

import json
from functools import partial

import numpy as np

from harness import SHARED, Contestant, print_table, take_turns

SIDE = 3072


def rows(cases, field, peak):
    for case in cases:
        runs = {name: partial(each, case) for name, each in field.items() if "m" in case or name != "matmul"}
        times = take_turns(runs, rounds=1, burst=3 if "m" in case else 30)
        size, expected = field["torch"].result
        for name in runs:
            np.testing.assert_allclose(field[name].result[1], expected, atol=1e-4 * np.abs(expected).max())
        depth = case["k"] if "m" in case else case["in_channels"] * case["kernel"] ** 2
        shares = {name: f"{2 * size * depth / seconds / peak:.0%}" for name, seconds in times.items()}
        against = times.pop("torch") / max(times.values())
        label = " ".join(f"{name} {number}" for name, number in case.items())
        yield label, shares["linear"], shares.get("matmul", ""), shares["torch"], f"{against:.2f}x"


def main():
    cases = json.loads((SHARED / "cases" / "shapes.json").read_text())
    with Contestant("contestants.layers:sgemm", SIDE) as blas:
        peak = 2 * SIDE**3 / take_turns({"blas": blas}, rounds=5)["blas"]
        print(f"SGEMM: {peak / 1e9:.0f} GFLOPS, by {blas.result}\n")
    with (
        Contestant("contestants.layers:milrun", "linear") as linear,
        Contestant("contestants.layers:milrun", "matmul") as matmul,
        Contestant("contestants.layers:torch", peer=True) as torch,
    ):
        field = {"linear": linear, "matmul": matmul, "torch": torch}
        header = "shape", "linear or conv", "matmul of two inputs", "torch", "our slower over torch"
        print_table(header, rows(cases["matmul"] + cases["conv2d"], field, peak))


if __name__ == "__main__":
    main()
