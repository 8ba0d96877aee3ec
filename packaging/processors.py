"""The kinds of processor that the standalone app brings compiled code for."""

import platform

from engine.runtime.processor import arm_features

_AVX2 = "avx avx2 bmi bmi2 f16c fma lzcnt movbe popcnt"
_AVX512 = "avx512f avx512bw avx512cd avx512dq avx512vl avx512vnni"
# LLVM's name for each, and the features that it needs. The best comes first.
_X86 = [
    ("x86-64-v4", f"{_AVX2} {_AVX512}"),
    ("x86-64-v3", f"{_AVX2} avxvnni"),
    ("x86-64-v3", _AVX2),
]
_ARM = [("generic", "neon dotprod")]
KINDS = _ARM if platform.machine().lower() in ("arm64", "aarch64") else _X86


def numba_variables(name: str, features: str) -> dict[str, str]:
    wanted = ",".join(f"+{feature}" for feature in features.split())
    return {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": wanted}


def variables_for_this_machine() -> dict[str, str]:
    """Empty for any other kind of processor, which then compiles its own code."""
    found = set(arm_features()) if KINDS is _ARM else _features_from_llvm()
    fitting = (kind for kind in KINDS if found.issuperset(kind[1].split()))
    return next((numba_variables(*kind) for kind in fitting), {})


def _features_from_llvm() -> set[str]:
    from llvmlite import binding

    return {name for name, present in binding.get_host_cpu_features().items() if present}
