import numpy as np
from hypothesis import given
from hypothesis import strategies as st


@given(st.integers(1, 3), st.integers(1, 3), st.integers(2, 140), st.integers(1, 70), st.integers(0, 2))
def test_self_attention_is_two_products_and_a_kernel(tracer, batch, heads, tokens, depth, biases):
    t = tracer()
    width = heads * depth
    x = t.input(batch, tokens, width)
    q, k, v = (
        t.reshape(
            t.linear(x, weight=t.weight(width, width), bias=t.normal(width)), shape=[batch, -1, heads, depth]
        )
        for _ in range(3)
    )
    scores = t.mul(t.matmul(t.transpose(q, perm=[0, 2, 1, 3]), t.transpose(k, perm=[0, 2, 3, 1])), 0.4)
    if biases:
        scores = t.add(scores, t.normal(1, heads, tokens, tokens))
    if biases > 1:
        mask = -100.0 * (t.normal(1, batch, 1, tokens, tokens) > 1) * (1 - np.eye(tokens))
        scores = t.reshape(t.add(t.reshape(scores, shape=[1, *scores.shape]), mask), shape=list(scores.shape))
    mixed = t.transpose(
        t.matmul(t.softmax(scores, axis=-1), t.transpose(v, perm=[0, 2, 1, 3])), perm=[0, 2, 1, 3]
    )
    kinds = t.check(t.linear(t.reshape(mixed, shape=[batch, -1, width]), weight=t.weight(width, width)))
    assert [kind for kind in kinds if kind not in ("reshape", "transpose", "views")] == [
        "dense_kernel",
        "attention",
        "dense_kernel",
    ]


@given(st.integers(1, 90), st.integers(2, 90), st.integers(1, 50), st.booleans())
def test_cross_attention_with_an_infinite_mask(tracer, queries, keys, width, as_one_op):
    t = tracer()
    q, k, v = t.input(2, 3, queries, 9), t.input(2, 3, keys, 9), t.input(2, 3, keys, width)
    mask = t.input(value=np.where(np.arange(keys) % 2, -np.inf, 0).astype(np.float32).reshape(1, 1, 1, keys))
    if as_one_op:
        y = t.scaled_dot_product_attention(query=q, key=k, value=v, attn_mask=mask)
    else:
        y = t.matmul(t.softmax(t.add(t.real_div(t.matmul(q, k, transpose_y=True), 3.0), mask)), v)
    assert t.check(y) == ["attention", "transpose"]


@given(
    st.integers(1, 20), st.integers(1, 3), st.integers(1, 70), st.sampled_from(["forward", "bidirectional"])
)
def test_lstm(tracer, length, batch, size, direction):
    t = tracer()
    ways = ("", "_back") if direction == "bidirectional" else ("",)
    weights = {}
    for way in ways:
        weights[f"weight_ih{way}"], weights[f"weight_hh{way}"] = (
            t.weight(4 * size, 11),
            t.weight(4 * size, size),
        )
        weights[f"bias{way}"] = t.normal(4 * size, scale=3)
    states = {name: t.input(batch, len(ways) * size) for name in ("initial_h", "initial_c")}
    outputs = t.lstm(
        t.input(length, batch, 11), direction=direction, output_sequence=True, **weights, **states
    )
    assert t.check(*outputs) == ["lstm_kernel"]
