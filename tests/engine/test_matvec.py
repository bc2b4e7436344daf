import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import milrun


@given(lengths=st.lists(st.sampled_from([0, 1, 7, 4096, 9000]), max_size=4), steps=st.integers(1, 4))
def test_blocks_of_bytes_times_a_vector(lengths, steps):
    random = np.random.default_rng(0)
    vector = random.normal(size=32 * steps)
    blocks = [
        (random.integers(-128, 128, (len(vector), rows), np.int8).T, random.normal(size=(rows, 2)))
        for rows in lengths
    ]
    expected = [codes @ vector * scales[:, 0] + scales[:, 1] for codes, scales in blocks]
    np.testing.assert_allclose(
        milrun.quantized_matvec(blocks, vector), np.concatenate([[], *expected]), atol=0.01
    )


@pytest.mark.parametrize(
    ("codes", "scales", "length"),
    [
        (np.zeros((3, 33), np.int8), np.zeros((3, 2)), 33),
        (np.zeros((3, 64), np.int8), np.zeros((3, 2)), 32),
        (np.zeros((3, 32), np.int8), np.zeros((2, 2)), 32),
        (np.zeros((3, 32), np.uint8), np.zeros((3, 2)), 32),
    ],
)
def test_what_does_not_fit_is_refused(codes, scales, length):
    with pytest.raises(milrun.InputError):
        milrun.quantized_matvec([(codes, scales)], np.zeros(length))
