"""The exponential and the logarithm, to rounding. Unlike the library's, they vectorise."""

import numpy as np

from cvstudy.fitting.kernels.compiled import inner_kernel

LOG_2 = float(np.log(2))
# A float64 holds its exponent, plus this bias, above its 52 bits of fraction.
BIAS, FRACTION_BITS = 1023, 52
ROOT_HALF_BITS = int(np.sqrt(0.5).view(np.int64))


@inner_kernel
def exp(x: float) -> float:
    """Return eˣ = 2ᵏeʳ, where |r| ≤ ½ log 2, by Taylor's series. x is under 700; e⁻⁷⁰⁰ is least."""
    x = x if x > -700.0 else -700.0
    k = np.rint(x * (1 / LOG_2))
    r = x - k * LOG_2
    tail = 1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600)))
    tail = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * tail)))
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * tail))))
    return float(series * np.int64((np.int32(k) + BIAS) << FRACTION_BITS).view(np.float64))


@inner_kernel
def log(x: float) -> float:
    """Return log x = k log 2 + 2 artanh s, where x = 2ᵏ(1 + s)/(1 - s) > 0 and |s| < 0.18."""
    bits = np.float64(x).view(np.int64)
    k = (bits - ROOT_HALF_BITS) >> FRACTION_BITS
    near_one = np.int64(bits - (k << FRACTION_BITS)).view(np.float64)
    s = (near_one - 1) / (near_one + 1)
    q = s * s
    tail = 1 / 11 + q * (1 / 13 + q * (1 / 15 + q * (1 / 17 + q * (1 / 19))))
    series = 1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * tail))))
    return float(np.int32(k) * LOG_2 + 2 * s * series)
