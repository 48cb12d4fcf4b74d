"""`results.plot`: every figure, by name."""

from cvstudy.report.figures import best_map, decisions, distributions, parts, ratios
from cvstudy.report.figures.lines import lines
from cvstudy.report.figures.overview import overview
from cvstudy.report.figures.tradeoff import budget, cost, schemes, tradeoff
from cvstudy.report.figures.view import View


class Plots(View):
    """Figures drawn from the analyses' tables. Calling this object draws `overview`.

    Each takes the study's factors, such as learner or n, as filters: a value or a list.
    It returns a matplotlib Figure whose `data` holds the numbers and whose `note` is a caption.
    """

    __call__ = overview
    overview = overview
    lines = lines
    tradeoff = tradeoff
    schemes = schemes
    cost = cost
    budget = budget
    gaps = distributions.gaps
    estimate_vs_truth = distributions.estimate_vs_truth
    tails = distributions.tails
    variance_ratios = ratios.variance_ratios
    best_k = best_map.best_k
    variance_parts = parts.variance_parts
    partition = parts.partition
    learning_curve = parts.learning_curve
    fold_spread = parts.fold_spread
    coverage = decisions.coverage
    zip = decisions.zip_plot
    rejections = decisions.rejections
    selection = decisions.selection

    def __dir__(self) -> list[str]:
        return [name for name in vars(Plots) if not name.startswith("_")]

    def __repr__(self) -> str:
        names = ", ".join(f"{name}()" for name in self.__dir__())
        return f"Figures to call, as in results.plot.tradeoff(): {names}"
