import os
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_vector_code_is_right_on_a_processor_without_wide_registers():
    script = """
import numba, numpy as np
from engine.methods.compute import simd
from engine.methods.compute.float32 import distance_tile, product_tile

@numba.njit
def tiles(left, right, out):
    product_tile(left, 8, right, len(left), out[0])
    distance_tile(left, 8, right, len(left), out[1])
    simd.store(out[2], 0, simd.exp2_negative(simd.load_row(out[1], 3)))

left, right = np.random.default_rng(0).random((2, 5, 32), np.float32)
out = np.zeros((3, 8, 32), np.float32)
tiles(left, right, out)
squares = ((left[:, 8:16, None] - right[:, None]) ** 2).sum(axis=0)
np.testing.assert_allclose(out[0], left[:, 8:16].T @ right, rtol=1e-6)
np.testing.assert_allclose(out[1], squares, rtol=1e-6)
np.testing.assert_allclose(out[2, 0], 2**-squares[3], rtol=1e-6)
"""
    run_python(script, NUMBA_CPU_NAME="generic")


@pytest.mark.slow
def test_every_method_can_be_imported_with_the_compiler_off():
    script = "from engine.methods.registry import METHODS; assert list(METHODS.values())"
    run_python(script, NUMBA_DISABLE_JIT="1")


def run_python(script, **variables):
    environment = {**os.environ, **variables, "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
