"""Rules of thumb on leakage and tuning."""

from studies.report.saved import SavedStudies, quotient
from studies.report.verdicts import Claim, Rule


def leakage_and_tuning(studies: SavedStudies) -> list[Rule]:
    leakage, tuning = studies["leakage"], studies["tuning"]
    leak = quotient(
        leakage.paired("bias_diff", "leaky", "proper"), leakage.measure("truth", scheme="proper")
    )
    nesting = [
        Claim(
            "The best tuned score is optimistic",
            "bias",
            tuning.measure("bias", scheme="best score"),
            below=0,
        ),
        Claim(
            "It is below the nested estimate",
            "best score − nested",
            tuning.paired("bias_diff", "best score", "nested"),
            below=0,
        ),
        Claim(
            "Nested cross-validation is not optimistic by over 2%",
            "bias / truth",
            tuning.relative_bias(scheme="nested"),
            above=-0.02,
        ),
    ]
    return [
        Rule(
            17,
            "Preprocessing outside the folds makes the score optimistic",
            "leakage",
            [
                Claim(
                    "The leak lowers the estimated error by over 2%",
                    "(leaky − proper) / truth",
                    leak,
                    below=-0.02,
                )
            ],
        ),
        Rule(
            18,
            "The best tuned score is optimistic, and nesting removes that bias",
            "tuning",
            nesting,
        ),
    ]
