"""Rules of thumb on reading a result."""

import pandas as pd

from cvstudy.records.schema import SCENARIO
from studies.report.saved import SavedStudies, difference, quotient
from studies.report.verdicts import Claim, Rule


def reading_a_result(studies: SavedStudies) -> list[Rule]:
    sweep, folds, bootstrap = studies["k_sweep"], studies["unequal_folds"], studies["bootstrap"]
    seen, real = (sweep.measure(name, scheme="10-fold") for name in ("fold_se", "sd"))
    spread = [
        Claim(
            "At 10-fold, sd(fold scores)/√K is at least 90% of the real sd",
            "fold standard error / real sd",
            quotient(seen, real),
            above=0.9,
        ),
        Claim(
            "The usual 90% interval covers the conditional truth 88% of the time or more",
            "coverage",
            studies["intervals"].measure(
                "coverage", "coverage", interval="fold_t", target="conditional"
            ),
            above=0.88,
        ),
    ]
    correlations = pd.concat(
        [
            saved.measure("correlation", scheme="10-fold")
            for saved in (sweep, studies["which_truth"])
        ]
    )
    deployed = Claim(
        "The 10-fold estimate follows the conditional truth",
        "correlation of estimate and truth",
        correlations.dropna(subset="value"),
        above=0.3,
    )
    unweighted, weighted = (folds.measure("rmse", metric=m) for m in ("unweighted", "weighted"))
    weighting = Claim(
        "Ignoring fold sizes costs more than 2% in RMSE",
        "RMSE(unweighted) / RMSE(weighted)",
        quotient(unweighted, weighted, [*SCENARIO, "scheme"]),
        above=1.02,
    )

    def training(**wanted: object) -> pd.DataFrame:
        return bootstrap.measure("bias", scheme="training error", **wanted)

    linear = {"learner": "least squares"}
    optimism = [
        Claim("Training error is optimistic", "bias", training(), below=0),
        Claim(
            "It is more so with 50 rows than with 200",
            "bias(n=50) − bias(n=200)",
            difference(training(n=50, **linear), training(n=200, **linear), ["generator"]),
            below=0,
        ),
        Claim(
            "It is more so with 12 features than with 3",
            "bias(p=12) − bias(p=3)",
            difference(
                training(generator="linear, p=12"), training(generator="linear, p=3"), ["n"]
            ),
            below=0,
        ),
    ]
    return [
        Rule(
            7,
            "The spread of the fold scores shows how reliable the estimate is",
            "intervals",
            spread,
        ),
        Rule(
            8,
            "Cross-validation estimates the error of the model you deploy",
            "which_truth",
            [deployed],
        ),
        Rule(9, "Unequal folds must be weighted by their size", "unequal_folds", [weighting]),
        Rule(
            10,
            "Training error is optimistic, more so with few rows or many features",
            "bootstrap",
            optimism,
        ),
    ]
