"""Run Apple's op tests, which come inside coremltools, with milrun in Core ML's place.

    python tests/milrun/conformance.py [--sample N] [--seed S] [pytest options]

Only cases that reach milrun count. Those that compare with torch or TensorFlow need it installed.
Ctrl-C prints the totals so far.
"""

import argparse
import importlib.util
import logging
import os
import random
import re
import sys
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import milrun
from milrun.dtypes import COMPUTED

SUITES = ("iOS1[4-7]/test_*.py", "iOS18/test_compression.py", "iOS18/test_transformers.py")
IMPORT_TORCH = ("test_quantization.py", "test_transformers.py")
# Each group leaves out the cases whose names hold one of these, and must reach the share by itself.
GROUPS = {"all": (), "non-recurrent": ("test_recurrent",), "iOS 14 to 17": ("iOS18/",)}
REQUIRED_SHARE = 0.95
FLOAT16_ERROR = 0.01  # Apple allows 0.5 where it knows that a case is in float16

# Tests whose float32 form expects what MIL's specification does not say. They count as not passed.
DISPUTED = {
    "TestCropResize::test_builder_to_backend_ios1": "expects 7.899 where the exact value is 7.9",
    "TestNormalizationLocalResponseNorm::test_builder_to_backend_smoke": "ignores the neighbouring channels",
    "iOS15/test_image_resizing.py::TestResample::test_builder_to_backend_smoke": "counts float16's casts",
}


class Rounding(AssertionError):
    """A program with float16 tensors, held to float32's tolerance, that misses by float16's rounding."""


class Fault(Exception):
    """Something that Apple's comparison would not notice."""


def alike(planned, plain):
    if not isinstance(plain, np.ndarray):
        return planned == plain
    scale = np.abs(plain[np.isfinite(plain)].astype(float)).max(initial=1)
    same_kind = (planned.shape, planned.dtype) == (plain.shape, plain.dtype)
    return same_kind and np.allclose(planned, plain, rtol=1e-4, atol=1e-4 * scale, equal_nan=True)


def verdict(case, error):
    if isinstance(error, milrun.MilrunError):
        return "refused"
    if isinstance(error, Rounding):
        return "rounding"
    disputed = "precision='fp32'" in case and any(name in case for name in DISPUTED)
    return "disputed" if disputed and isinstance(error, AssertionError) else "wrong"


class Conformance:
    """A pytest plugin that gives each case that reaches milrun a verdict."""

    def __init__(self, sample, seed):
        self.sample, self.seed = sample, seed
        self.case = ""
        self.reached = False
        self.outcomes = {}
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
        ct.models.MLModel.predict = lambda model, data, state=None: self.predict(model.package_path, data)

    def predict(self, path, inputs):
        if path is None:
            pytest.skip("a neural network, not an ML Program")
        self.reached = True
        model = milrun.load(path)
        outputs = model.predict(inputs)
        for name, declared in model.outputs.items():
            if isinstance(outputs[name], np.ndarray) and outputs[name].dtype != COMPUTED[declared.dtype]:
                raise Fault(f"'{name}' is {outputs[name].dtype}, and is declared as {declared.dtype}")
        if "test_random" not in self.case:  # Apple's float16 tolerance would hide a fault of the planner
            for name, plain in milrun.load(path, optimize=False).predict(inputs).items():
                if not alike(outputs[name], plain):
                    raise Fault(f"'{name}' differs from what the plain ops give")
        # Core ML has no rank 0, and some cases rely on that.
        return {name: np.atleast_1d(y) if isinstance(y, np.ndarray) else y for name, y in outputs.items()}

    def compare(self, compare_backend, mlmodel, *arguments, **options):
        """Apple's comparison, unchanged. A miss is then told apart from one that float16 explains."""
        try:
            return compare_backend(mlmodel, *arguments, **options)
        except AssertionError as error:
            if not re.search("float16|fp16", f"{self.case} {mlmodel._mil_program}"):
                raise
            compare_backend(mlmodel, *arguments, **options | dict.fromkeys(("atol", "rtol"), FLOAT16_ERROR))
            raise Rounding(error) from error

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
        self.case, self.reached = item.nodeid, False
        np.random.seed(self.seed)

    def pytest_runtest_makereport(self, item, call):
        if call.when != "call":
            return
        if not self.reached:
            self.unreached += 1
        elif call.excinfo is None:
            self.outcomes[item.nodeid] = "passed"
        else:
            kind = verdict(item.nodeid, call.excinfo.value)
            self.outcomes[item.nodeid] = kind
            print(
                f"\n{kind}: {item.nodeid}\n    {' '.join(call.excinfo.exconly().split())[:300]}", flush=True
            )

    def report(self):
        """Print the totals, and say whether the bar is met."""
        met = True
        for title, left_out in GROUPS.items():
            counts = Counter(
                kind for case, kind in self.outcomes.items() if not any(part in case for part in left_out)
            )
            share = counts["passed"] / max(counts.total(), 1)
            print(
                f"{title}: {counts['passed']} of {counts.total()} passed ({share:.2%}), "
                + ", ".join(f"{counts[kind]} {kind}" for kind in ("rounding", "refused", "disputed", "wrong"))
            )
            met &= share >= REQUIRED_SHARE and not counts["wrong"]
        print(f"{self.unreached} more did not reach milrun")
        return met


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
