"""A cached plan is used when it is the package's own, and rebuilt whenever it might not be."""

import os
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest

import milrun
from milrun import fingerprint, formats

WIDTH = 96
PROGRAM = """program(1.0) {{
    func main<ios16>(tensor<fp32, [3, {0}]> x) {{
        tensor<fp32, [{0}, {0}]> w = const()[val = tensor<fp32, [{0}, {0}]>(
            BLOBFILE(path = tensor<string, []>("@model_path/weights.bin"), offset = tensor<uint64, []>(0)))];
        tensor<fp32, [3, {0}]> product = linear(x = x, weight = w);
        tensor<fp32, [3, {0}]> y = sin(x = product);
    }} -> (y, w);
}}"""
X = np.random.default_rng(0).standard_normal((3, WIDTH), np.float32)


def write_package(folder, seed):
    weight = np.random.default_rng(seed).standard_normal((WIDTH, WIDTH), np.float32) / 10
    folder.mkdir(exist_ok=True)
    (folder / "model.mil").write_text(PROGRAM.format(WIDTH))
    header = struct.pack("<IIQQ", 0xDEADBEEF, 2, weight.nbytes, 64).ljust(64, b"\0")
    (folder / "weights.bin").write_bytes(header + weight.tobytes())
    return weight


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A package whose plan is cached. `check` loads it, holds it to NumPy, and says if it was read afresh."""

    class Site:
        package, cache, reads = tmp_path / "model", tmp_path / "cache", 0
        weight = write_package(package, 1)

        def check(self, tolerance=1e-5, **options):
            before = self.reads
            result = milrun.load(self.package, cache=self.cache, **options).predict({"x": X})
            np.testing.assert_allclose(result["y"], np.sin(X @ self.weight.T), atol=tolerance)
            np.testing.assert_array_equal(result["w"], self.weight)
            result["w"][:] = 0  # the caller's own
            return "read" if self.reads > before else "mapped"

    def counted(path, read=formats.read):
        site.reads += 1
        return read(path)

    site = Site()
    monkeypatch.setattr(formats, "read", counted)
    assert site.check() == "read"
    return site


def test_a_plan_serves_again_after_a_move_and_an_archive(site, tmp_path):
    assert site.check() == "mapped"
    site.package = site.package.rename(tmp_path / "moved")
    for file in site.package.iterdir():
        os.utime(file, ns=(0, file.stat().st_mtime_ns // 10**9 * 10**9))
    assert site.check() == "mapped"


def test_each_kind_of_product_has_its_own_plan(site):
    for products in milrun.available_products()[:-1]:
        assert [site.check(0.05, products=products) for _ in range(2)] == ["read", "mapped"]
    assert site.check() == "mapped"


def test_one_changed_weight_makes_a_new_plan(site):
    file = site.package / "weights.bin"
    changed = file.stat().st_mtime_ns + 10**9
    site.weight.flat[2000] = 1
    file.write_bytes(file.read_bytes()[:64] + site.weight.tobytes())
    os.utime(file, ns=(0, changed))
    assert [site.check(), site.check()] == ["read", "mapped"]


def test_another_package_of_the_same_sizes_and_times_makes_a_new_plan(site):
    times = {file: file.stat().st_mtime_ns for file in site.package.iterdir()}
    site.weight = write_package(site.package, 2)
    for file, time in times.items():
        os.utime(file, ns=(0, time))
    assert site.check() == "read"


@pytest.mark.parametrize(("name", "value"), [("CODE", "another"), ("platform", lambda: "another")])
def test_another_release_or_processor_makes_a_new_plan(site, monkeypatch, name, value):
    monkeypatch.setattr(fingerprint, name, value)
    assert [site.check(), site.check()] == ["read", "mapped"]
    assert len(list(site.cache.iterdir())) == 1


@pytest.mark.parametrize(
    "damage", [lambda d: b"", lambda d: d[:50], lambda d: d[:-1], lambda d: d[:300] + b"?" * 9 + d[309:]]
)
def test_a_damaged_plan_is_made_again(site, damage):
    (file,) = site.cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [site.check(), site.check()] == ["read", "mapped"]


def test_a_cache_that_cannot_be_written_costs_only_time(site):
    shutil.rmtree(site.cache)
    site.cache.touch()
    assert [site.check(), site.check()] == ["read", "read"]


def test_a_missing_package_is_not_served_from_its_plan(site):
    shutil.rmtree(site.package)
    with pytest.raises(milrun.ModelError, match="no such folder"):
        site.check()


def test_a_start_from_the_caches_imports_no_compiler_and_no_reader(site):
    program = (
        "import sys, milrun;"
        f"milrun.load(sys.argv[1], cache=sys.argv[2]).predict({{'x': [[0] * {WIDTH}] * 3}});"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", program, site.package, site.cache], text=True)
    assert "milrun.kernels.dense" in modules.split()
    assert not {"numba", "milrun.formats.text", "google.protobuf"} & set(modules.split())
