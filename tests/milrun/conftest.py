"""Programs for milrun's tests: written as text, or built and saved by coremltools."""

import pytest


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """`compiled(inputs, ops, outputs)` is an .mlmodelc of that text."""

    def write(inputs, ops, outputs="y", attributes=""):
        folder = tmp_path_factory.mktemp("text") / "model.mlmodelc"
        (folder / "weights").mkdir(parents=True)
        function = f"func main<ios17>({inputs}) {attributes} {{\n{ops}\n}} -> ({outputs});"
        (folder / "model.mil").write_text(f"program(1.0)\n{{\n{function}\n}}\n")
        return folder

    return write


@pytest.fixture(scope="session")
def ct():
    return pytest.importorskip("coremltools")


@pytest.fixture(scope="session")
def mb(ct):
    return ct.converters.mil.Builder


@pytest.fixture(scope="session")
def packaged(ct, mb, tmp_path_factory):
    """`packaged(function, shapes)` is the .mlpackage that coremltools makes of it."""
    pytest.importorskip("coremltools.libmilstoragepython")

    def convert(function, shapes, **options):
        program = mb.program([mb.TensorSpec(shape) for shape in shapes], opset_version=ct.target.iOS17)(
            function
        )
        defaults = {"compute_precision": ct.precision.FLOAT32, "minimum_deployment_target": ct.target.iOS17}
        path = tmp_path_factory.mktemp("package") / "model.mlpackage"
        ct.convert(program, skip_model_load=True, **defaults | options).save(str(path))
        return path

    return convert
