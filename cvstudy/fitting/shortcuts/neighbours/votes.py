"""Each training set's k nearest rows, found by walking the whole sample's ordering, and their vote.

A split's scaler multiplies each squared distance by at least `least` and at most `most`, so the
walk can stop once `least` times the ordering's distance is past the k-th that it has found.
"""

from typing import NamedTuple

import numpy as np

from cvstudy.core.arrays import BoolArray, FloatArray, IntArray
from cvstudy.fitting.kernels.compiled import inner_kernel, kernel
from cvstudy.fitting.kernels.moments import Removals

# Rows tied with the k-th are kept up to this many; a longer tie is left to a refit.
TIED_ROWS = 32
# Distances this close, relative to their size, are tied whatever the norms: scales are rounded.
RELATIVE_TIE = 1e-9
# A distance found from inner products gives a good weight only this far above its slack.
CANCELLATION = 1e6


class Search(NamedTuple):
    """B samples, and Q points for each with their (B, Q, depth) ordering."""

    X: FloatArray
    y: FloatArray
    points: FloatArray
    rows: IntArray
    distances: FloatArray
    # (B, Q): squared distances that differ by less may come out in either order.
    slack: FloatArray


class Voters(NamedTuple):
    """F models. Model f answers at the points asked[begin[f]:end[f]]."""

    asked: IntArray
    begin: IntArray
    end: IntArray
    # (F, p) weights of the squared differences.
    metric: FloatArray
    least: FloatArray
    most: FloatArray
    # Whether a refit takes its distances from inner products.
    brute: BoolArray


class Rule(NamedTuple):
    k: int
    n_classes: int
    by_distance: bool
    # Whether the ordering's distances will not do, and each candidate is measured.
    measured: bool
    # How many points of one split may scan every row before a refit is the faster way.
    scans: int


class Work(NamedTuple):
    # How often each row is in the training set, and one point's sorted list of neighbours.
    counts: FloatArray
    rows: IntArray
    distances: FloatArray
    # Each point's answer, once known, from training sets that keep its k nearest rows.
    undisturbed: FloatArray


@kernel
def vote(search: Search, voters: Voters, removals: Removals, rule: Rule, out: FloatArray) -> None:
    """Write class shares, or the mean response, on one line of `out` for each answer asked.

    A split's answers stop at the first that needs a refit, so `out` must start as NaN.
    """
    counts, length = np.ones(search.X.shape[1]), rule.k + TIED_ROWS
    undisturbed = np.empty((search.points.shape[1], out.shape[1]))
    work, line = Work(counts, np.empty(length, np.int64), np.empty(length), undisturbed), 0
    for sample in range(len(search.X)):
        undisturbed.fill(np.nan)
        for split in range(removals.first[sample], removals.first[sample + 1]):
            model = split - removals.first[0]
            for at in range(removals.starts[split], removals.starts[split + 1]):
                counts[removals.rows[at]] -= removals.weights[at]
            _answer(search, voters, rule, sample, model, work, out[line:])
            line += voters.end[model] - voters.begin[model]
            for at in range(removals.starts[split], removals.starts[split + 1]):
                counts[removals.rows[at]] = 1.0


@inner_kernel
def _answer(
    search: Search, voters: Voters, rule: Rule, sample: int, model: int, work: Work, out: FloatArray
) -> None:
    """Answer for one model, each point by the cheapest way that holds."""
    counts, rows, distances, undisturbed = work
    y, order, lengths = search.y[sample], search.rows[sample], search.distances[sample]
    k, scans = rule.k, 0
    for line in range(voters.end[model] - voters.begin[model]):
        point = voters.asked[voters.begin[model] + line]
        is_undisturbed = not rule.measured and _keeps_nearest(order, point, counts, k)
        if is_undisturbed and not np.isnan(undisturbed[point, 0]):
            _copy_line(undisturbed, point, out, line)
            continue
        slack = search.slack[sample, point] * voters.most[model]
        if not rule.measured and _read_off(order, lengths, point, slack, counts, k, rows):
            _tally(y, rows, distances, rule, out, line)
            if is_undisturbed:
                _copy_line(out, line, undisturbed, point)
            continue
        size, scanned = _gather(search, voters, rule, sample, model, point, slack, work)
        scans += scanned
        if size < k or scans > rule.scans or np.isnan(slack):
            return
        if size > k and _is_tied(y, rows, distances, size, k, slack):
            return
        if rule.by_distance and _is_blurred(distances, k, slack, voters.brute[model]):
            return
        _tally(y, rows, distances, rule, out, line)


@inner_kernel
def _keeps_nearest(order: IntArray, point: int, counts: FloatArray, k: int) -> bool:
    """Say whether each of the whole sample's k nearest rows is in the training set once."""
    changed = 0.0
    for rank in range(k):
        changed += abs(counts[order[point, rank]] - 1)
    return changed == 0


@inner_kernel
def _copy_line(source: FloatArray, line: int, target: FloatArray, at: int) -> None:
    for column in range(source.shape[1]):
        target[at, column] = source[line, column]


@inner_kernel
def _read_off(
    order: IntArray,
    lengths: FloatArray,
    point: int,
    slack: float,
    counts: FloatArray,
    k: int,
    rows: IntArray,
) -> bool:
    """List the ordering's first k training rows; say whether the last is clear of any tie."""
    size = 0
    for rank in range(order.shape[1] - 1):
        row = order[point, rank]
        copies = int(counts[row])
        if copies > 1:
            return False
        rows[size] = row
        size += copies
        if size == k:
            return bool(
                lengths[point, rank + 1] > lengths[point, rank] * (1 + RELATIVE_TIE) + slack
            )
    return False


@inner_kernel
def _gather(
    search: Search,
    voters: Voters,
    rule: Rule,
    sample: int,
    model: int,
    point: int,
    slack: float,
    work: Work,
) -> tuple[int, bool]:
    """List the k nearest training rows, copies included, and any tied with the last of them.

    Return the list's length, and whether the ordering ran out so that every row was scanned.
    """
    counts, rows, distances, _ = work
    size, reach = 0, np.inf
    for rank in range(search.rows.shape[2]):
        row, distance = search.rows[sample, point, rank], search.distances[sample, point, rank]
        if voters.least[model] * distance > reach + slack:
            return size, False
        if counts[row] > 0:
            if rule.measured:
                distance = _measure(
                    search.X, search.points, voters.metric, sample, model, point, row
                )
            size = _insert(rows, distances, size, row, distance, counts[row])
            if size >= rule.k:
                reach = distances[rule.k - 1] * (1 + RELATIVE_TIE) + slack
    if search.rows.shape[2] == len(counts):
        return size, False
    size = 0
    for row in range(len(counts)):
        if counts[row] > 0:
            distance = _measure(search.X, search.points, voters.metric, sample, model, point, row)
            if distance <= reach + slack:
                size = _insert(rows, distances, size, row, distance, counts[row])
                if size >= rule.k:
                    reach = distances[rule.k - 1] * (1 + RELATIVE_TIE) + slack
    return size, True


@inner_kernel
def _measure(
    X: FloatArray,
    points: FloatArray,
    metric: FloatArray,
    sample: int,
    model: int,
    point: int,
    row: int,
) -> float:
    total = 0.0
    for j in range(X.shape[2]):
        total += metric[model, j] * (X[sample, row, j] - points[sample, point, j]) ** 2
    return total


@inner_kernel
def _insert(
    rows: IntArray, distances: FloatArray, size: int, row: int, distance: float, copies: float
) -> int:
    """Add a row's copies to the sorted list, which drops its farthest when full."""
    for _ in range(int(copies)):
        if size == len(rows) and distance >= distances[size - 1]:
            break
        size = min(size + 1, len(rows))
        at = size - 1
        while at > 0 and distances[at - 1] > distance:
            rows[at], distances[at] = rows[at - 1], distances[at - 1]
            at -= 1
        rows[at], distances[at] = row, distance
    return size


@inner_kernel
def _is_tied(
    y: FloatArray, rows: IntArray, distances: FloatArray, size: int, k: int, slack: float
) -> bool:
    """Say whether rows with different targets compete for the last place."""
    last = distances[k - 1]
    width = last * RELATIVE_TIE + slack
    if distances[k] > last + width:
        return False
    for at in range(size):
        if abs(distances[at] - last) <= width and (
            y[rows[at]] != y[rows[k - 1]] or at == len(rows) - 1
        ):
            return True
    return False


@inner_kernel
def _is_blurred(distances: FloatArray, k: int, slack: float, brute: bool) -> bool:
    """Say whether a refit's rounding would show in the weight 1/distance of a neighbour."""
    if brute:
        return bool(distances[0] <= CANCELLATION * slack)
    for at in range(k):
        if distances[at] > 0:
            return bool(distances[at] <= slack)
    return False


@inner_kernel
def _tally(
    y: FloatArray, rows: IntArray, distances: FloatArray, rule: Rule, out: FloatArray, line: int
) -> None:
    """Weigh by 1 or by 1/distance; neighbours at distance zero take all of the latter."""
    for column in range(out.shape[1]):
        out[line, column] = 0.0
    total = 0.0
    for at in range(rule.k):
        weight = 1.0
        if rule.by_distance:
            weight = 1 / np.sqrt(distances[at]) if distances[0] > 0 else 1.0 * (distances[at] == 0)
        total += weight
        if rule.n_classes:
            out[line, int(y[rows[at]])] += weight
        else:
            out[line, 0] += weight * y[rows[at]]
    for column in range(out.shape[1]):
        out[line, column] /= total
