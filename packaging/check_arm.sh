#!/usr/bin/env bash
# Runs some exactness tests on an emulated ARM processor. Needs micromamba and qemu-user-static.
# Arguments go to pytest. The environment is `build/arm`.
set -euo pipefail
cd "$(dirname "$0")/.."
home=$PWD/build/arm
packages=$home/lib/python3.11/site-packages

if [ ! -d "$packages/numba" ]; then
  # It reports syntax errors when it tries to start the ARM Python, which do no harm.
  micromamba create --quiet --yes --prefix "$home" --platform linux-aarch64 --channel conda-forge \
    python=3.11 libstdcxx sysroot_linux-aarch64=2.28
  python3 -m pip install --quiet --no-compile --target "$packages" --only-binary :all: \
    --python-version 3.11 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    --constraint packaging/constraints.txt h5py numba pandas platformdirs psutil pytest scikit-learn
fi

unset NUMBA_CPU_NAME NUMBA_CPU_FEATURES  # the processor's features must be detected
export MILGUI_TEST_SEEDS=1
exec qemu-aarch64-static -cpu neoverse-n1 -L "$home/aarch64-conda-linux-gnu/sysroot" \
  "$home/bin/python" -m pytest -m "slow or not slow" tests/engine/runtime/test_processor.py \
  tests/engine/methods/compute/test_eight_bit.py \
  tests/engine/methods/citation/test_{falcon_plus,exactness}.py \
  -k "on_arm or every_path or every_processors_path or folds_that_share" "$@"
