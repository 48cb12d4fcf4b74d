"""How subsets are compared: by RSS · penalty[size], with RSS as a share of y's sum of squares.

BIC = m log RSS + size · log m orders subsets as RSS · m^(size/m) does. A fixed size has the
penalty 1, and every other size an infinite one.
"""

from cvstudy.fitting.kernels.compiled import kernel

# A later subset must win by this much, so that rounding never decides between equal ones.
TIE = 1e-11
# Fits with less RSS than this are all perfect, and BIC takes the smallest.
PERFECT = 1e-10
# A column is redundant once the chosen ones leave less than this share of its sum of squares.
REDUNDANT = 1e-10


@kernel
def criterion(rss: float, penalty: float) -> float:
    return max(rss, PERFECT) * penalty


@kernel
def beats(rss: float, penalty: float, best: float) -> bool:
    return criterion(rss + TIE, penalty) < best
