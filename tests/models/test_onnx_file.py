"""Our reader of ONNX files agrees with the onnx library."""

import numpy as np
import onnx
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sonant_models.builder.onnx_file import read_graph

names = st.text(st.characters(codec="utf-8"), min_size=1, max_size=200)
tensors = arrays(st.sampled_from(["<f4", "<i4", "<i8"]), array_shapes(min_dims=0, min_side=0, max_side=9))


@given(st.dictionaries(names, tensors, max_size=4), st.lists(st.lists(names, max_size=3), max_size=3))
def test_nodes_and_weights_are_read_as_written(tmp_path_factory, weights, inputs):
    nodes = [
        onnx.helper.make_node("LSTM", each, ["y"], f"/layer{n}", alpha=0.5) for n, each in enumerate(inputs)
    ]
    written = [onnx.numpy_helper.from_array(array, name) for name, array in weights.items()]
    path = tmp_path_factory.mktemp("onnx") / "model.onnx"
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "graph", [], [], written)), path)
    found, read = read_graph(path)
    assert found == [(f"/layer{n}", "LSTM", each, ["y"]) for n, each in enumerate(inputs)]
    assert read.keys() == weights.keys()
    for name, array in weights.items():
        np.testing.assert_array_equal(read[name], array, strict=True)
