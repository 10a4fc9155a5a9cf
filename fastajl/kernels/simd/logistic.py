"""The logistic function, in a form that vectorises."""

import math

import numpy as np
from numpy import float32

from fastajl.kernels.jit import inline
from fastajl.kernels.simd.vectors import power_of_two

# Beyond this σ is 0 or 1 in float32, and smaller gradients would soon be slow denormals.
SATURATED = 20.0


@inline
def sigmoid(x: float32) -> float32:
    """σ(x) to float32 precision, with no library call, so that a loop over it vectorises."""
    x = x if x > float32(-SATURATED) else float32(-SATURATED)
    x = x if x < float32(SATURATED) else float32(SATURATED)
    whole = np.floor(float32(0.5) - x * float32(1 / math.log(2)))
    rest = -x - whole * float32(math.log(2))
    series = float32(1 / 120) + rest * float32(1 / 720)
    series = float32(1 / 6) + rest * (float32(1 / 24) + rest * series)
    series = float32(1) + rest * (float32(1) + rest * (float32(0.5) + rest * series))
    return float32(1) / (float32(1) + series * power_of_two(np.int32(whole)))
