"""The study files, and what the report keeps of each."""

from importlib import import_module
from itertools import combinations

import cvstudy

ALWAYS_SAVED = ["summary", "scenarios", "schemes", "metrics", "settings", "problems"]

# By study file: its other tables, and the pairs of schemes that are compared on the same samples.
CATALOGUE: dict[str, tuple[list[str], list[tuple[str, str]]]] = {
    "unstable": ([], [(a, "10-fold") for a in ("2-fold", "3-fold", "5-fold", "20-fold", "loo")]),
    "exact_theory": ([], []),
    "variance_parts": (["decompose"], []),
    "which_truth": (["estimate_truth"], []),
    "intervals": (["coverage"], []),
    "unequal_folds": ([], []),
    "bootstrap": ([], [("corrected 5-fold", "5-fold"), ("bootstrap .632+", "10-fold")]),
    "other_splits": (
        ["decompose"],
        [(a, "10-fold") for a in ("holdout", "10 random tenths", "10 random fifths", "5x10-fold")],
    ),
    "model_choice": (["selection"], []),
    "imbalance": ([], list(combinations(["stratified 10-fold", "10-fold", "loo"], 2))),
    "time_order": ([], [("forward", "shuffled 10-fold")]),
    "groups_and_shift": ([], [("grouped 10-fold", "10-fold")]),
    "leakage": ([], [("leaky", "proper")]),
    "tuning": ([], [("best score", "nested")]),
    "oversampling": ([], [("leaky", "proper")]),
    "pooled_auc": ([], []),
    "out_of_bag": ([], [("out-of-bag", "10-fold")]),
}


def studies_in(stem: str) -> dict[str, cvstudy.Study]:
    study = import_module(f"studies.{stem}").study
    return study if isinstance(study, dict) else {stem: study}
