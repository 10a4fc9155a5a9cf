"""The processor that Numba compiles for."""

from typing import Any

import numba
from llvmlite import binding

_config: Any = numba.config
NAME: str = _config.CPU_NAME or binding.get_host_cpu_name()
FEATURES: str = _config.CPU_FEATURES
if FEATURES is None:
    try:
        FEATURES = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every platform
        FEATURES = ""

LINE = 64  # bytes in a cache line
# Floats in a vector register, and how many registers there are. Two of NEON's count as one.
LANES, REGISTERS = (16, 32) if "+avx512f" in FEATURES else (8, 16)
