"""ARM's features, and the key under which compiled code is found."""

import platform
from types import SimpleNamespace

import numba
import pytest
from numpy._core._multiarray_umath import __cpu_features__

from engine.methods.compute.eight_bit.products import fastest_path
from engine.runtime.compiled import numba_setup
from engine.runtime.compiled.cache import CodeCache
from engine.runtime.processor import arm_features


@pytest.mark.skipif(platform.machine().lower() not in ("arm64", "aarch64"), reason="needs ARM")
def test_on_arm_the_dot_product_is_chosen_where_there_is_one():
    assert fastest_path().name == ("ARM dot product" if __cpu_features__["ASIMDDP"] else "portable")


@pytest.mark.parametrize(
    ("from_llvm", "dot_product", "chosen", "expected"),
    [
        ("+crc", True, None, "+crc,+neon,+dotprod"),
        ("", True, None, "+neon,+dotprod"),
        ("+crc", False, None, "+crc,+neon"),
        ("+crc", True, "+neon", "+neon"),
    ],
)
def test_numba_is_told_what_llvm_leaves_out(from_llvm, dot_product, chosen, expected, monkeypatch):
    monkeypatch.setitem(__cpu_features__, "ASIMD", True)
    monkeypatch.setitem(__cpu_features__, "ASIMDDP", dot_product)
    monkeypatch.setattr(numba_setup, "get_host_cpu_features", lambda: from_llvm)
    monkeypatch.setattr(numba.config, "CPU_NAME", None)
    monkeypatch.setattr(numba.config, "CPU_FEATURES", chosen)
    numba_setup.enable_arm_features()
    assert expected == numba.config.CPU_FEATURES


def test_code_is_shared_between_releases_of_macos_but_not_between_processors():
    def file_name(triple, features="+neon,+dotprod"):
        codegen = SimpleNamespace(magic_tuple=lambda: (triple, "generic", features))
        return CodeCache(arm_features)._file_name((), codegen)

    built = file_name("arm64-apple-darwin23.6.0")
    assert built == file_name("arm64-apple-darwin25.0.0")
    assert built != file_name("x86_64-apple-darwin23.6.0")
    assert built != file_name("arm64-apple-darwin23.6.0", "+neon")
