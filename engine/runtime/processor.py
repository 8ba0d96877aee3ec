"""What an ARM processor can do, which LLVM does not find out by itself."""


def arm_features() -> list[str]:
    """By LLVM's names. It is empty on any other processor.

    LLVM leaves `dotprod` out of its report on Linux, and can report nothing on macOS. NumPy
    detects both features when it is imported.
    """
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    names = {"ASIMD": "neon", "ASIMDDP": "dotprod"}
    return [in_llvm for in_numpy, in_llvm in names.items() if __cpu_features__.get(in_numpy)]
