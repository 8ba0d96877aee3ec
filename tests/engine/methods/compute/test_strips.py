import numpy as np
import pytest

from engine.methods.compute.float32 import to_strips
from engine.methods.compute.frame import FARTHEST, Frame


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("dtype", "order"), [("f8", "C"), ("f4", "C"), ("f8", "F")])
def test_strips_hold_the_framed_values_to_the_last_bit(dtype, order):
    random = np.random.default_rng(0)
    matrix = np.array(random.normal(size=(45, 37)), dtype, order=order)
    matrix[2, 3], matrix[9, 30], matrix[44, 12] = 1e38, -1e38, 1e20
    features = np.delete(np.arange(37), [10, 11])
    frame = Frame(features, random.normal(size=35), 100 * random.random(35))
    expected = np.clip((matrix[:, features] - frame.centre) * frame.scale, -FARTHEST, FARTHEST)
    found = np.vstack([strip.T for strip in to_strips(matrix, frame)])
    assert np.array_equal(found[:45], expected.astype(np.float32))
    assert not found[45:].any()
