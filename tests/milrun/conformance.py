"""Run Apple's op tests, which come inside coremltools, with milrun in Core ML's place.

    python tests/milrun/conformance.py [--sample N] [--seed S] [pytest options]

Only cases that reach milrun count. Those that compare with torch or TensorFlow need it installed.
Ctrl-C prints the totals so far. The exit status is 1 if a case is wrong or newly fails.
"""

import argparse
import importlib.util
import logging
import os
import random
import re
import sys
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import reference

import milrun
from milrun.dtypes import COMPUTED

SUITES = ("iOS1[4-7]/test_*.py", "iOS18/test_compression.py", "iOS18/test_transformers.py")
IMPORT_TORCH = ("test_quantization.py", "test_transformers.py")
GROUPS = {
    "all": lambda case: True,
    "Apple's default run": lambda case: "precision='fp32'" not in case.name,
    "float32 throughout": lambda case: "precision='fp32'" in case.name and not case.mixed,
    "float32 on float16 data": lambda case: case.mixed,
}
FLOAT16_TOLERANCE = 0.01  # about ten of its steps; Apple's own float16 runs allow 0.5
MISSES = ("refused", "disputed", "wrong")
CORE_ML_FAILURE = "Unable to compute the prediction using ML Program"

# The cases that may fail, and how. docs/conformance.md says why.
KNOWN_FAILURES = {
    "refused": (
        "iOS17/.*TestScatter::test_ios17_invalid_indices.*validate_indices=False",
        "iOS15/.*TestCropResize::test_builder_to_backend_smoke",
    ),
    "disputed": (
        "iOS16/.*TestCropResize::test_builder_to_backend_ios16.*'fp32'",
        "iOS17/.*TestCropResize::test_builder_to_backend_ios17.*'fp32'.*N=3",
        "iOS15/.*TestResample::test_builder_to_backend_smoke.*'fp32'",
    ),
}


@dataclass
class Case:
    name: str
    op: str = ""  # set when the case reaches milrun
    mixed: bool = False  # a program with float16 tensors, run at float32 precision
    unexplained: bool = False  # a comparison missed by more than FLOAT16_TOLERANCE
    rounded: bool = False  # it needed FLOAT16_TOLERANCE
    verdict: str = ""


class Fault(Exception):
    """Something that Apple's comparison would not notice."""


def alike(planned, plain):
    if not isinstance(plain, np.ndarray):
        return planned == plain
    scale = np.abs(plain[np.isfinite(plain)].astype(float)).max(initial=1)
    same_kind = (planned.shape, planned.dtype) == (plain.shape, plain.dtype)
    return same_kind and np.allclose(planned, plain, rtol=1e-4, atol=1e-4 * scale, equal_nan=True)


def is_known(case, kind):
    return any(re.match(pattern, case.name) for pattern in KNOWN_FAILURES.get(kind, ()))


def verdict(case, error):
    if any(isinstance(each, milrun.InputError | milrun.ModelError) for each in (error, error.__cause__)):
        return "refused"
    is_near = isinstance(error, AssertionError) and not case.unexplained
    return "disputed" if is_near and is_known(case, "disputed") else "wrong"


def operations(mlmodel):
    return mlmodel._mil_program.functions["main"].operations


def holds_float16(mlmodel):
    from coremltools.converters.mil.mil import types

    inputs = mlmodel._mil_program.functions["main"].inputs.values()
    results = (var for op in operations(mlmodel) for var in op.outputs)
    return any(var.dtype is types.fp16 for var in (*inputs, *results))


def share(counts):
    return counts["passed"] / counts.total()


def print_table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:,}" if isinstance(cell, int) else cell for cell in row), "|")


class Conformance:
    """A pytest plugin that gives each case that reaches milrun a verdict."""

    def __init__(self, sample, seed):
        self.sample, self.seed = sample, seed
        self.case = Case("")
        self.cases = []
        self.unreached = 0

    def pytest_configure(self):
        os.environ.update(PYMIL_TEST_TARGETS="mlprogram", INCLUDE_MIL_FP32_UNIT_TESTS="1", TQDM_DISABLE="1")
        logging.disable(logging.WARNING)
        warnings.simplefilter("ignore")
        import coremltools as ct
        from coremltools.converters.mil import testing_utils

        # Each conversion ends with a full collection, which would take nine tenths of the run.
        ct.converters._converters_entry.gc = SimpleNamespace(collect=lambda: None)
        testing_utils._IS_MACOS = True
        testing_utils.compare_backend = partial(self.compare, testing_utils.compare_backend)
        ct.utils._macos_version = lambda: (15, 0)
        ct.models.MLModel.predict = lambda model, data, state=None: self.predict(model, data)

    def predict(self, mlmodel, inputs):
        if (path := mlmodel.package_path) is None:
            pytest.skip("a neural network, not an ML Program")
        kinds = (op.op_type for op in operations(mlmodel))
        self.case.op = next((kind for kind in kinds if kind not in ("const", "cast")), "cast")
        model = milrun.load(path)
        try:
            outputs = model.predict(inputs)
        except milrun.InputError as error:  # in Core ML's words, which cases of bad indices look for
            raise RuntimeError(f"{CORE_ML_FAILURE}: {error}") from error
        for name, declared in model.outputs.items():
            if isinstance(outputs[name], np.ndarray) and outputs[name].dtype != COMPUTED[declared.dtype]:
                raise Fault(f"'{name}' is {outputs[name].dtype}, and is declared as {declared.dtype}")
        if "test_random" not in self.case.name:  # Apple's float16 tolerance would hide a fault of the planner
            for name, plain in milrun.load(path, optimize=False).predict(inputs).items():
                if not alike(outputs[name], plain):
                    raise Fault(f"'{name}' differs from what the plain ops give")
        # Core ML has no rank 0, and some cases rely on that.
        return {name: np.atleast_1d(y) if isinstance(y, np.ndarray) else y for name, y in outputs.items()}

    def compare(self, compare_backend, mlmodel, input_key_values, expected_outputs, dtype="fp32", **options):
        """Apple's comparison. Float16 data may miss it by float16's tolerance, if the reference agrees."""
        check = partial(compare_backend, mlmodel, input_key_values, dtype=dtype, **options)
        mixed = dtype == "fp32" and holds_float16(mlmodel)
        self.case.mixed |= mixed
        try:
            return check(expected_outputs)
        except AssertionError:
            self.case.unexplained = True
            if dtype != "fp32":
                raise
            outputs = check(expected_outputs, atol=FLOAT16_TOLERANCE, rtol=FLOAT16_TOLERANCE)
            if mixed:
                check(reference.evaluate(mlmodel._mil_program, input_key_values))
            self.case.unexplained = False
            if not mixed:
                raise
            self.case.rounded = True
            return outputs

    def pytest_collectreport(self, report):
        if report.failed:
            print(f"Cannot collect {report.nodeid}:\n{report.longreprtext}")

    @pytest.hookimpl(trylast=True)  # after -k has chosen
    def pytest_collection_modifyitems(self, items):
        """Take each test's cases in turn, so that the thousands of LSTM cases do not fill a sample."""
        random.Random(self.seed).shuffle(items)
        seen, turns = Counter(), {}
        for item in items:
            turns[item] = seen[item.cls, item.originalname] = seen[item.cls, item.originalname] + 1
        items[:] = sorted(items, key=turns.get)[: self.sample]

    def pytest_runtest_setup(self, item):
        self.case = Case(item.nodeid)
        np.random.seed(self.seed)

    def pytest_runtest_makereport(self, item, call):
        if call.when != "call":
            return
        case = self.case
        if not case.op:
            self.unreached += 1
            return
        case.verdict = verdict(case, call.excinfo.value) if call.excinfo else "passed"
        self.cases.append(case)
        if call.excinfo:
            message = " ".join(call.excinfo.exconly().split())[:300]
            print(f"\n{case.verdict}: {case.name}\n    {message}", flush=True)

    def report(self):
        """Print the totals and what is left by op, and say whether every failure is a known one."""
        groups, ops = defaultdict(Counter), defaultdict(Counter)
        for title, holds in GROUPS.items():
            for case in filter(holds, self.cases):
                groups[title][case.verdict] += 1
        for case in self.cases:
            ops[f"`{case.op}`"][case.verdict] += 1
        left = {op: counts for op, counts in sorted(ops.items()) if counts["passed"] < counts.total()}
        for heading, table in ("group", groups), ("op", left):
            rows = [
                [
                    title,
                    counts.total(),
                    counts["passed"],
                    f"{share(counts):.2%}",
                    *(counts[kind] for kind in MISSES),
                ]
                for title, counts in table.items()
            ]
            print_table([heading, "cases", "passed", "share", *MISSES], rows)
        print(f"\n{sum(case.rounded for case in self.cases):,} needed float16's tolerance.")
        print(f"{self.unreached:,} more did not reach milrun.")
        new = [case for case in self.cases if case.verdict != "passed" and not is_known(case, case.verdict)]
        for case in new:
            print(f"Newly fails ({case.verdict}): {case.name}")
        return bool(self.cases) and not new


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sample", type=int, help="run this many cases, not all")
    parser.add_argument("--seed", type=int, default=0)
    options, extra = parser.parse_known_args()
    folder = Path(importlib.util.find_spec("coremltools").origin).parent / "converters/mil/mil/ops/tests"
    plugin = Conformance(options.sample, options.seed)
    quiet = ["-q", "--tb=short", "--no-summary", "-W", "ignore", "-p", "no:cacheprovider", "--assert=plain"]
    alone = ["-c", os.devnull, f"--rootdir={folder}"]
    files = [file for suite in SUITES for file in sorted(folder.glob(suite))]
    if not importlib.util.find_spec("torch"):
        files = [file for file in files if file.name not in IMPORT_TORCH]
    status = pytest.main([*quiet, *alone, *extra, *map(str, files)], [plugin])
    return 0 if plugin.report() and status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) else 1


if __name__ == "__main__":
    sys.exit(main())
