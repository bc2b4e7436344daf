"""Python runs this in each process that has this folder on its path, as those that the tests start do."""

import os
import sys

if os.environ.get("TEST_WITHOUT_NATIVE_MODULES"):  # as on Linux for Arm
    for name in ("libcoremlpython", "libmilstoragepython", "libmodelpackage", "_deps.kmeans1d._core"):
        sys.modules[f"coremltools.{name}"] = None

if os.environ.get("TEST_MAC"):
    import coreml_double

    coreml_double.install()

if limit := os.environ.get("TEST_FILE_BYTES"):
    import resource

    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(limit), int(limit)))
