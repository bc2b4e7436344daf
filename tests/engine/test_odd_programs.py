"""Valid programs at the edges of the rewrites' patterns."""

import numpy as np
import pytest

from milrun import InputError


def test_source_after_a_target_that_joins_rows(tracer):
    t = tracer()
    x = t.transpose(t.input(2, 4, 16), perm=[1, 0, 2])
    y = t.reshape(t.linear(x, weight=t.weight(16, 16)), shape=[4, 32])
    t.check(t.add(y, t.input(4, 32)))


def test_source_of_no_rows(tracer):
    t = tracer()
    x = t.slice_by_index(t.input(4, 16), begin=[2, 0], end=[2, 16])
    t.check(t.linear(x, weight=t.weight(8, 16)))


def test_instance_norm_of_a_flat_channel(tracer):
    t = tracer()
    x = t.input(value=np.repeat(t.normal(1, 16, 1, scale=100), 40, 2))
    t.check(t.instance_norm(x), tolerance=1e-4)


@pytest.mark.filterwarnings("ignore")
def test_instance_norm_of_no_samples(tracer):
    t = tracer()
    t.flexible_size = 0
    t.check(t.instance_norm(t.input(1, 16, 0)))


def test_attention_bias_wider_than_flexible_scores(tracer):
    t = tracer()
    q, k, v, bias = t.input(1, 2, 5, 8), t.input(1, 2, 6, 8), t.input(1, 2, 6, 8), t.input(3, 2, 5, 6)
    y = t.matmul(t.softmax(t.add(t.matmul(q, k, transpose_y=True), bias), axis=-1), v)
    for var in t.values:
        if var.value is None:
            var.shape = (None, *var.shape[1:])
    t.check(y)


def test_snake_with_a_constant_of_higher_rank(tracer):
    t = tracer()
    x = t.input(1, 16, 20)
    t.check(t.add(x, t.mul(t.pow(t.sin(t.mul(x, 1.5)), np.full((1, 1, 1, 1), 2.0)), 0.5)))


def test_matmul_of_no_depth(tracer):
    t = tracer()
    t.check(t.matmul(t.input(3, 0), t.normal(0, 4)))


def test_sparse_matmul_of_no_rows(tracer):
    t = tracer()
    t.check(t.matmul(t.normal(0, 32), t.input(32, 4)))


def test_attention_refuses_keys_and_values_of_different_lengths(tracer):
    t = tracer()
    t.flexible_size = 6
    q, k, v = t.input(1, 2, 5, 8), t.input(1, 2, 6, 8), t.input(1, 2, 6, 8)
    run = t.plan(t.scaled_dot_product_attention(query=q, key=k, value=v))
    with pytest.raises(InputError, match="do not fit"):
        run(t.normal(1, 2, 5, 8), t.normal(1, 2, 1, 8), t.normal(1, 2, 6, 8))
