"""Choose each training set's features. The subset learners and their shortcut both search here."""

import numpy as np

from cvstudy.core.arrays import FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.exhaustive_search import Tree, improve
from cvstudy.fitting.kernels.gram_rows import FIRST_ROW, Gram, is_accurate, write_rows
from cvstudy.fitting.kernels.stepwise_search import Path, walk_forward
from cvstudy.fitting.kernels.subset_criterion import beats, criterion

# The bounds cut deepest with the features in stepwise order, well past the size that is wanted.
ORDERED_PER_CHOSEN = 4


def choose_subsets(
    gram: Gram, largest: IntArray, by_bic: bool, exhaustive: bool
) -> tuple[IntArray, IntArray]:
    """Return each split's features, as (F, largest) column numbers, and how many there are.

    The count is -1 where `largest` is, and where the Gram matrix is not accurate.
    """
    q, most = gram.Z.shape[2], max(0, int(largest.max()))
    chosen, counts = np.empty((len(largest), most), dtype=np.int64), np.full(len(largest), -1)
    # The first step is already exhaustive, and all the features are just one subset.
    if exhaustive and most > 1 and (by_bic or most < q - 1):
        path = Path.blank(min(ORDERED_PER_CHOSEN * most, q - 1), q)
        _best_subsets(gram, largest, by_bic, path, Tree.blank(most, q), chosen, counts)
    else:
        _stepwise_subsets(gram, largest, by_bic, Path.blank(most, q), chosen, counts)
    return chosen, counts


@kernel
def _stepwise_subsets(
    gram: Gram, largest: IntArray, by_bic: bool, path: Path, chosen: IntArray, counts: IntArray
) -> None:
    for split in range(len(largest)):
        if largest[split] >= 0 and is_accurate(gram.squares, split):
            length = walk_forward(gram, split, largest[split], path)
            penalties = _penalties(gram.sizes[split], length, by_bic)
            counts[split] = _best_start(path.rss, penalties)
            for i in range(counts[split]):
                chosen[split, i] = path.order[i]


@kernel
def _best_subsets(
    gram: Gram,
    largest: IntArray,
    by_bic: bool,
    path: Path,
    tree: Tree,
    chosen: IntArray,
    counts: IntArray,
) -> None:
    for split in range(len(largest)):
        if largest[split] < 0 or not is_accurate(gram.squares, split):
            continue
        steps = min(ORDERED_PER_CHOSEN * largest[split], len(path.order))
        length = walk_forward(gram, split, steps, path)
        most = min(length, largest[split])
        penalties = _penalties(gram.sizes[split], most, by_bic)
        size = _best_start(path.rss, penalties)
        for i in range(size):
            chosen[split, i] = i
        if most > 1:
            _complete(path.order, length)
            write_rows(gram, split, FIRST_ROW, tree.factor)
            _correlate(tree.factor, gram.squares[split], path.order, tree.tables[0])
            best = criterion(path.rss[size], penalties[size])
            size = improve(tree, penalties, 0 if by_bic else most, best, chosen[split], size)
        for i in range(size):
            chosen[split, i] = path.order[chosen[split, i]]
        counts[split] = size


@kernel
def _penalties(m: float, largest: int, by_bic: bool) -> FloatArray:
    penalties = np.empty(largest + 1)
    for size in range(largest + 1):
        penalties[size] = m ** (size / m) if by_bic else 1.0 if size == largest else np.inf
    return penalties


@inner_kernel
def _best_start(rss: FloatArray, penalties: FloatArray) -> int:
    """Return how many of the path's first features make its best subset."""
    size = 0
    for longer in range(1, len(penalties)):
        if beats(rss[longer], penalties[longer], criterion(rss[size], penalties[size])):
            size = longer
    return size


@inner_kernel
def _complete(order: IntArray, length: int) -> None:
    """Put the features that are not among the first `length` after them."""
    end = length
    for j in range(len(order)):
        is_new = True
        for i in range(length):
            is_new = is_new and order[i] != j
        if is_new:
            order[end] = j
            end += 1


@inner_kernel
def _correlate(products: FloatArray, squares: FloatArray, order: IntArray, out: FloatArray) -> None:
    """Write the upper triangle of the correlations of the ordered features, then y."""
    y = len(order)
    for i in range(y + 1):
        row = order[i] if i < y else y
        for k in range(i, y + 1):
            column = order[k] if k < y else y
            lengths = np.sqrt(squares[row]) * np.sqrt(squares[column])
            out[i, k] = products[row, column] / lengths if lengths > 0 else 0.0
    # Like the stepwise path, count a constant y as wholly unexplained.
    out[y, y] = 1.0
