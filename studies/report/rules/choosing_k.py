"""Rules of thumb on choosing K."""

import pandas as pd

from cvstudy.records.schema import SCENARIO
from studies.report.catalogue import SWEEP
from studies.report.saved import SavedStudies, SavedStudy, difference, quotient
from studies.report.verdicts import Claim, Rule

RIVALS = len(SWEEP) - 1
# No claim asks for a lead of more Monte Carlo errors than this.
LONGEST_LEAD = 4.5


def rmse_over_best_rival(sweep: SavedStudy, scheme: str) -> pd.DataFrame:
    """Return, for each scenario, the scheme's largest RMSE ratio to another K.

    Its error is widened until its upper bounds clear those of the other ratios, since a rival that
    is measured roughly may be the truly best.
    """
    ratios = pd.concat(
        [sweep.rmse_ratio(scheme, rival) for rival in SWEEP if rival != scheme], ignore_index=True
    )
    scenario = [ratios[key] for key in SCENARIO]
    behind = ratios.value.groupby(scenario).transform("max") - ratios.value
    ratios["se"] = (ratios.se - behind / LONGEST_LEAD).groupby(scenario).transform("max")
    return (
        ratios.sort_values("value", ascending=False).drop_duplicates(SCENARIO).sort_values(SCENARIO)
    )


def loo_variance_claim(sweep: SavedStudy) -> Claim:
    ratios = sweep.paired("variance_ratio", "loo", "10-fold")
    return Claim(
        "Leave-one-out varies more than 10-fold", "Var(LOO) / Var(10-fold)", ratios, above=1
    )


def choosing_k(studies: SavedStudies) -> list[Rule]:
    sweep = studies["k_sweep"]
    sizes = sweep.rows().n.unique().tolist()
    small, large = [n for n in sizes if n <= 100], [n for n in sizes if n > 500]

    def covariance(scheme: str, pairs_apart: float) -> pd.DataFrame:
        """Return γ, from its part of the variance and the share of pairs in different folds."""
        part = sweep.measure("gamma_part", "decompose", scheme=scheme)
        return part.assign(value=part.value / pairs_apart, se=part.se / pairs_apart)

    bias = [
        Claim(
            "10-fold is less pessimistic than 2-fold",
            "bias(10-fold) − bias(2-fold)",
            sweep.paired("bias_diff", "10-fold", "2-fold"),
            below=0,
        ),
        Claim(
            "Leave-one-out is nearly unbiased",
            "bias / truth",
            sweep.relative_bias(scheme="loo"),
            above=-0.05,
            below=0.05,
        ),
        Claim(
            "2-fold is badly biased",
            "bias / truth",
            sweep.relative_bias(scheme="2-fold"),
            above=0.1,
        ),
    ]
    variance = [
        loo_variance_claim(sweep),
        Claim(
            "10-fold varies more than 2-fold",
            "Var(10-fold) / Var(2-fold)",
            sweep.paired("variance_ratio", "10-fold", "2-fold"),
            above=1,
        ),
    ]
    overlap = [
        Claim(
            "Folds whose training sets share no row are nearly uncorrelated",
            "correlation of the two scores of 2-fold",
            sweep.measure("fold_correlation", "decompose", scheme="2-fold"),
            above=-0.1,
            below=0.1,
        ),
        Claim(
            "Losses in different folds covary more at 20-fold than at 2-fold",
            "γ(20-fold) − γ(2-fold)",
            difference(covariance("20-fold", 19 / 20), covariance("2-fold", 1 / 2)),
            above=0,
        ),
    ]
    either = pd.concat([rmse_over_best_rival(sweep, scheme) for scheme in ("5-fold", "10-fold")])
    compromise = Claim(
        "The better of 5-fold and 10-fold is within 5% of the best K",
        "RMSE / lowest other RMSE",
        either.sort_values("value").drop_duplicates(SCENARIO).sort_values(SCENARIO),
        below=1.05,
        picked_from=RIVALS,
    )
    by_size = [
        Claim(
            "Up to 100 rows, leave-one-out is more accurate than 10-fold",
            "RMSE(LOO) / RMSE(10-fold)",
            sweep.rmse_ratio("loo", "10-fold", n=small),
            below=1,
        ),
        Claim(
            "Past 500 rows, 10-fold is within 5% of leave-one-out",
            "RMSE(10-fold) / RMSE(LOO)",
            sweep.rmse_ratio("10-fold", "loo", n=large),
            below=1.05,
        ),
        Claim(
            "Past 500 rows, 5-fold is within 5% of leave-one-out",
            "RMSE(5-fold) / RMSE(LOO)",
            sweep.rmse_ratio("5-fold", "loo", n=large),
            below=1.05,
        ),
    ]
    rows = (sweep.measure("rows_fitted", scheme=scheme) for scheme in ("20-fold", "10-fold"))
    doubling = Claim(
        "As a matter of arithmetic, doubling K doubles the rows to be fitted",
        "rows fitted, 20-fold / 10-fold",
        quotient(*rows),
        above=1.8,
        below=2.2,
    )
    return [
        Rule(1, "Bias shrinks as K grows: small for leave-one-out, bad for K=2", "k_sweep", bias),
        Rule(2, "Variance grows with K and is highest for leave-one-out", "k_sweep", variance),
        Rule(
            3,
            "Overlapping training sets are what correlates the folds",
            "variance_parts",
            overlap,
        ),
        Rule(4, "K=5 or K=10 is the best compromise", "k_sweep", [compromise]),
        Rule(
            5, "Leave-one-out suits small samples; K=5 is enough for large ones", "k_sweep", by_size
        ),
        Rule(6, "Cost grows in proportion to K, if every fold is refitted", "k_sweep", [doubling]),
    ]
