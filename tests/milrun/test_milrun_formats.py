"""The readers: what Apple's writers wrote comes back, and damage is named."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import milrun
from milrun.bits import unpack_bits
from milrun.formats import schema

WEIGHT = np.arange(24, dtype=np.float32).reshape(6, 4)
X = np.array([[1, -2, 3, 0.5]], np.float32)
MODEL, WEIGHTS = "Data/com.apple.CoreML/model.mlmodel", "Data/com.apple.CoreML/weights/weight.bin"
SHAPES = arrays.array_shapes(min_dims=0, max_dims=3, max_side=3)


def blob_op(path="@model_path/weights/weight.bin", kind="tensor<fp32, [6, 4]>"):
    blob = f'BLOBFILE(path = string("{path}"), offset = uint64(64))'
    return f"{kind} w = const()[val = {kind}({blob})];\ntensor<fp32, [1, 6]> y = linear(weight = w, x = x);"


@pytest.fixture(scope="module")
def package(packaged, mb):
    return packaged(lambda x: mb.linear(x=x, weight=WEIGHT, name="y"), [(1, 4)])


@pytest.fixture(scope="module")
def text(compiled, package):
    folder = compiled("tensor<fp32, [1, 4]> x", blob_op())
    shutil.copy(package / WEIGHTS, folder / "weights")
    return folder


@pytest.fixture(scope="module")
def rewritten(package, text, tmp_path_factory):
    """`rewritten(file, change)` is a copy of the model that holds `file`, with its bytes changed."""

    def rewrite(name, change):
        source = text if name == "model.mil" else package
        copy = shutil.copytree(source, tmp_path_factory.mktemp("damaged") / source.name)
        (copy / name).write_bytes(change((source / name).read_bytes()))
        return copy

    return rewrite


def test_both_formats_give_the_same_product(package, text):
    for path in (package, text):
        np.testing.assert_allclose(milrun.load(path).predict({"x": X})["y"], X @ WEIGHT.T)


def test_the_schema_is_part_of_apples(ct):
    def compare(ours, theirs, seen):
        for field in ours.fields if ours.name not in seen else ():
            twin = theirs.fields_by_name[field.name]
            kind = twin.TYPE_INT32 if twin.enum_type else twin.type
            assert (field.number, field.type, field.is_repeated) == (twin.number, kind, twin.is_repeated)
            if field.message_type:
                compare(field.message_type, twin.message_type, seen | {ours.name})

    compare(schema.ModelMessage.DESCRIPTOR, ct.proto.Model_pb2.Model.DESCRIPTOR, set())
    for number, name in schema.DATA_TYPES.items():
        assert (
            ct.proto.MIL_pb2.DataType.Name(number)
            == name.replace("fp", "float").replace("bf", "bfloat").upper()
        )


@given(st.sampled_from(["float16", "float32", "int32", "uint8", "bool"]), st.data())
def test_text_constants_come_back_exactly(compiled, dtype, data):
    def spell(value):
        if isinstance(value, list):
            return f"[{', '.join(map(spell, value))}]"
        return value.hex() if isinstance(value, float) else str(value).lower()

    array = data.draw(arrays.arrays(dtype, SHAPES))
    kind = f"tensor<{dtype.replace('float', 'fp')}, {list(array.shape)}>"
    path = compiled("", f"{kind} y = const()[val = {kind}({spell(array.tolist())})];")
    np.testing.assert_array_equal(milrun.load(path).predict({})["y"], array)


@given(st.sampled_from([1, 2, 3, 4, 6, 8]), st.booleans(), st.data())
def test_bits_unpack_as_coremltools_packs_them(ct, bits, signed, data):
    from coremltools.optimize._utils import pack_elements_into_bits

    low = -(2 ** (bits - 1)) if signed else 0
    values = data.draw(st.lists(st.integers(low, low + 2**bits - 1), min_size=1))
    packed = pack_elements_into_bits(np.array(values, np.int8 if signed else np.uint8), bits)
    assert unpack_bits(packed, bits, len(values), signed).tolist() == values


@settings(max_examples=25)
@given(share=st.floats(0, 1))
@pytest.mark.parametrize("name", ["Manifest.json", MODEL, WEIGHTS, "model.mil"])
def test_a_file_cut_anywhere_is_refused(rewritten, name, share):
    path = rewritten(name, lambda whole: whole[: int(share * (len(whole.rstrip()) - 1))])
    with pytest.raises(milrun.ModelError, match=name.split("/")[-1]):
        milrun.load(path)


@given(share=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255))
@pytest.mark.parametrize("name", ["Manifest.json", MODEL, WEIGHTS, "model.mil"])
def test_a_changed_byte_gives_outputs_or_our_own_error(rewritten, name, share, byte):
    def change(whole):
        at = int(share * len(whole))
        return whole[:at] + bytes([byte]) + whole[at + 1 :]

    try:
        model = milrun.load(rewritten(name, change))
        assert model.predict({"x": X}).keys() == model.outputs.keys()
    except milrun.MilrunError as error:
        assert str(error)


@pytest.mark.parametrize("route", ["parent", "absolute", "link"])
def test_a_weight_path_out_of_the_package_is_refused(compiled, package, tmp_path, route):
    outside = shutil.copy(package / WEIGHTS, tmp_path / "weight.bin")
    paths = {"parent": f"@model_path/../../{tmp_path.name}/weight.bin", "absolute": outside}
    folder = compiled("tensor<fp32, [1, 4]> x", blob_op(paths.get(route, "@model_path/weights/link.bin")))
    (folder / "weights/link.bin").symlink_to(outside)
    with pytest.raises(milrun.ModelError, match="leads out of the package"):
        milrun.load(folder)


def test_a_manifest_that_leads_out_is_refused(rewritten, package):
    manifest = {"rootModelIdentifier": "a", "itemInfoEntries": {"a": {"path": str(package / MODEL)}}}
    with pytest.raises(milrun.ModelError, match="leads out of the package"):
        milrun.load(rewritten("Manifest.json", lambda _: json.dumps(manifest).encode()))


def test_a_link_to_the_whole_package_is_followed(package, tmp_path):
    (tmp_path / "link").symlink_to(package)
    assert list(milrun.load(tmp_path / "link").outputs) == ["y"]


def test_a_weight_of_the_wrong_size_is_refused(rewritten):
    with pytest.raises(milrun.ModelError, match=r"line 4: .*\[6, 5\] has 96 bytes, not 120"):
        milrun.load(rewritten("model.mil", lambda whole: whole.replace(b"[6, 4]", b"[6, 5]")))


def test_what_is_no_package_is_named(tmp_path):
    with pytest.raises(milrun.ModelError, match="no such folder"):
        milrun.load(tmp_path / "absent.mlpackage")
    with pytest.raises(milrun.ModelError, match=r"expected an \.mlpackage"):
        milrun.load(tmp_path)


def test_loading_needs_neither_coremltools_nor_scipy(package):
    blocked = "import sys; sys.modules.update(coremltools=None, scipy=None); import milrun"
    code = f"{blocked}; print(milrun.load(sys.argv[1]).predict({{'x': [[1, 0, 0, 0]]}})['y'].tolist())"
    done = subprocess.run([sys.executable, "-c", code, package], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[[0.0, 4.0, 8.0, 12.0, 16.0, 20.0]]\n", "")
