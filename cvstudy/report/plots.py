"""`results.plot`: every figure, by name."""

from collections.abc import Mapping
from typing import Unpack

import pandas as pd

from cvstudy.errors import require_choice
from cvstudy.report.figures import best_map, decisions, distributions, parts, ratios, tradeoff
from cvstudy.report.figures.view import Filters, View
from cvstudy.report.style import Chart, style


class Plots:
    """Figures drawn from the analyses' tables.

    Each takes the filters study, generator, n, learner, scheme and metric, as a value or a list.
    It returns a matplotlib Figure whose `data` holds the numbers and whose `note` is a caption.
    """

    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self._tables = tables

    def __repr__(self) -> str:
        names = (f"{name}()" for name in vars(Plots) if not name.startswith("_"))
        return f"Figures to call, as in results.plot.tradeoff(): {', '.join(names)}"

    def __call__(self, **filters: Unpack[Filters]) -> Chart:
        """Draw the main figure, `tradeoff`."""
        return self.tradeoff(**filters)

    @style()
    def tradeoff(self, *, exact: pd.DataFrame | None = None, **filters: Unpack[Filters]) -> Chart:
        """Draw bias, SD, and RMSE against both truths, along K; `schemes` if none has a K.

        `exact` adds the theory: `k`, any of `bias`, `variance`, `sd`, `rmse` and `rmse_expected`,
        and whichever keys, such as `n` or `learner`, tell its panels apart.
        """
        return tradeoff.tradeoff(View(self._tables, filters), exact)

    @style()
    def schemes(self, **filters: Unpack[Filters]) -> Chart:
        """Draw the bias and RMSE of any schemes, as dots with intervals."""
        return tradeoff.schemes(View(self._tables, filters))

    @style()
    def cost(self, *, target: str = "conditional", **filters: Unpack[Filters]) -> Chart:
        """Draw RMSE against the number of fits."""
        require_choice("target", target, tradeoff.RMSE)
        return tradeoff.cost(View(self._tables, filters), target)

    @style()
    def gaps(self, **filters: Unpack[Filters]) -> Chart:
        """Draw the distribution of estimate − conditional truth under each scheme."""
        return distributions.gaps(View(self._tables, filters))

    @style()
    def estimate_vs_truth(self, **filters: Unpack[Filters]) -> Chart:
        """Draw single replicates' estimates against their conditional truths."""
        return distributions.estimate_vs_truth(View(self._tables, filters))

    @style()
    def tails(self, **filters: Unpack[Filters]) -> Chart:
        """Draw the estimates' upper tails, beside the slopes at which moments cease to exist."""
        return distributions.tails(View(self._tables, filters))

    @style()
    def variance_ratios(
        self, a: str | pd.DataFrame | None = None, b: str | None = None, **filters: Unpack[Filters]
    ) -> Chart:
        """Draw Var(a) / Var(b) in each scenario: by default, the largest K over 10-fold.

        For a pair that the tables do not hold, pass `results.compare(a, b)`.
        """
        return ratios.variance_ratios(View(self._tables, filters), a, b)

    @style()
    def best_k(
        self,
        across: str | None = None,
        down: str | None = None,
        *,
        target: str = "conditional",
        **filters: Unpack[Filters],
    ) -> Chart:
        """Map the best scheme over two factors: by default n across, and all the others down."""
        require_choice("target", target, tradeoff.RMSE)
        return best_map.best_k(View(self._tables, filters), across, down, target)

    @style()
    def variance_parts(self, **filters: Unpack[Filters]) -> Chart:
        """Stack the variance's σ², ω and γ parts along K."""
        return parts.variance_parts(View(self._tables, filters))

    @style()
    def partition(self, **filters: Unpack[Filters]) -> Chart:
        """Stack each scheme's variance from the sample and from the partition."""
        return parts.partition(View(self._tables, filters))

    @style()
    def learning_curve(
        self, *, exact: pd.DataFrame | None = None, **filters: Unpack[Filters]
    ) -> Chart:
        """Draw the true error at each K's training size; `exact` has `train_size`, `fold_truth`."""
        return parts.learning_curve(View(self._tables, filters), exact)

    @style()
    def fold_spread(self, **filters: Unpack[Filters]) -> Chart:
        """Draw the spread of fold scores beside the real spread of the estimate."""
        return parts.fold_spread(View(self._tables, filters))

    @style()
    def coverage(self, *, target: str | None = None, **filters: Unpack[Filters]) -> Chart:
        """Draw how often each interval covers each truth, or only the `target`."""
        if target is not None:
            require_choice("target", target, decisions.TRUTH_NAMES)
        return decisions.coverage(View(self._tables, filters), target)

    @style()
    def zip(self, **filters: Unpack[Filters]) -> Chart:
        """Draw intervals around the conditional truth, ranked so that the misses come last."""
        return decisions.zip_plot(View(self._tables, filters))

    @style()
    def selection(self, **filters: Unpack[Filters]) -> Chart:
        """Draw how often each scheme picks the best learner, and what its pick loses."""
        return decisions.selection(View(self._tables, filters))
