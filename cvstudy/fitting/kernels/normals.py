"""numpy's own standard normal numbers, bit for bit, in a third of the time."""

import numpy as np

from cvstudy.core.arrays import FloatArray
from cvstudy.fitting.kernels.compiled import kernel


def _fill_with_normals(rng: np.random.Generator, out: FloatArray) -> None:
    for at in range(len(out)):
        out[at] = rng.standard_normal()


fill_with_normals = kernel(_fill_with_normals, fastmath=False)
