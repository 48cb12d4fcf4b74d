"""The shipped report's verdicts follow from the committed tables, by the stated rule."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cvstudy import InputError
from cvstudy.report.text import as_markdown, as_plain
from studies.report import simulate, verification
from studies.report.answer import headlines
from studies.report.catalogue import CATALOGUE
from studies.report.known import known_values, majority_variance, mean_variance
from studies.report.questions import QUESTIONS
from studies.report.rules import all_rules
from studies.report.rules.choosing_k import rmse_over_best_rival
from studies.report.saved import SavedStudies, difference, quotient
from studies.report.verdicts import Claim, Rule

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"


def measured(values, se=0.1, replicates=1000):
    learners = [f"m{i}" for i in range(len(values))]
    columns = {"generator": "g", "n": 50, "learner": learners, "replicates": replicates}
    return pd.DataFrame(columns | {"value": values, "se": se})


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([1, 1, 0], "holds"),
        ([-1, -1, 0.1], "fails"),
        ([1, 1, -1], "depends"),
        ([1, 0.1, 0], "unresolved"),
        ([np.nan], "unresolved"),
        # 2.1 errors would do for one case, but not when the risk is shared among three.
        ([0.21], "holds"),
        ([0.21, 0.21, 0.21], "unresolved"),
    ],
)
def test_a_claims_verdict(values, verdict):
    assert Claim("", "", measured(values), above=0).verdict == verdict
    assert Claim("", "", measured(np.negative(values)), below=0).verdict == verdict


def test_a_rule_needs_all_its_claims_and_names_what_it_depends_on():
    holds, open_, mixed = (Claim("it", "", measured(v), above=0) for v in ([1], [0], [1, 1, -1]))
    assert Rule(1, "", "", [holds, holds]).verdict == "holds"
    assert Rule(1, "", "", [mixed, Claim("", "", measured([-1]), above=0)]).verdict == "fails"
    assert Rule(1, "", "", [holds, open_]).verdict == "unresolved"
    assert Rule(1, "", "", [holds, mixed]).qualifier.endswith("by learner: shown false only for m2")


def test_unpaired_errors_hold_for_any_correlation():
    a, b = measured([6.0], se=0.3), measured([2.0], se=0.1)
    assert difference(a, b)[["value", "se"]].iloc[0].tolist() == pytest.approx([4, 0.4])
    assert quotient(a, b)[["value", "se"]].iloc[0].tolist() == pytest.approx([3, 0.3])


def test_the_exact_formulas_give_their_published_values():
    ks = (2, 5, 10, 60)
    of_mean = [0.041111, 0.035981, 0.035399, 0.035057]
    of_vote = [0.00677541, 0.00824939, 0.01027804, 0.02981121]
    assert [mean_variance(60, k) for k in ks] == pytest.approx(of_mean, abs=1e-6)
    assert [majority_variance(60, k) for k in ks] == pytest.approx(of_vote, abs=1e-8)


def test_every_study_file_is_run_and_has_a_section():
    files = {path.stem for path in (ROOT / "studies").glob("*.py")}
    assert files == set(CATALOGUE) == {question.stem for question in QUESTIONS}


def test_the_committed_pages_state_what_the_tables_give():
    studies, report = SavedStudies(RESULTS), (RESULTS / "report.md").read_text(encoding="utf-8")
    rules = all_rules(studies)
    assert [rule.number for rule in rules] == list(range(1, 19))
    for rule in rules:
        assert f"Rule {rule.number} ({rule.verdict})" in report
    for line in headlines(studies):
        assert as_markdown(line) in report
        assert as_markdown(line) in (ROOT / "README.md").read_text(encoding="utf-8")


def test_no_known_value_is_contradicted_and_a_rough_one_is_not_confirmed():
    known = known_values(SavedStudies(RESULTS))
    assert "no" not in set(known.agrees)
    assert set(known.agrees[known.source == "Exact theory"]) == {"yes"}
    rough = known.se > 0.07 * known.known.abs()
    assert set(known.agrees[rough & (known.known > 0) & (known.allowance < known.se)]) == {
        "unresolved"
    }


def test_a_roughly_measured_rival_keeps_a_scheme_from_being_called_near_the_best():
    class Sweep:
        def rmse_ratio(self, scheme, rival):
            return measured([0.98], se=0.2) if rival == "loo" else measured([1.0], se=0.001)

    ratios = rmse_over_best_rival(Sweep(), "10-fold")
    assert Claim("", "", ratios, below=1.05).verdict == "unresolved"


def test_a_users_file_is_refused_before_any_study_runs(tmp_path):
    (tmp_path / "report.md").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match=r"report\.md"):
        simulate.run_all(tmp_path, 2)
    assert [path.name for path in tmp_path.iterdir()] == ["report.md"]


def test_with_twenty_replicates_the_report_cannot_tell(tmp_path):
    out = shutil.copytree(
        RESULTS, tmp_path / "out", ignore=shutil.ignore_patterns("records", "figures")
    )
    for path in out.rglob("*.csv"):
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        if "replicates" in table:
            table.assign(replicates=20).to_csv(path, index=False)
    studies = SavedStudies(out)
    assert {rule.verdict for rule in all_rules(studies)} == {"unresolved"}
    assert "cannot tell" in as_plain(headlines(studies))


def test_verification_names_the_cell_that_differs():
    path = RESULTS / "unequal_folds" / "tables" / "checks.csv"
    values = simulate.check_values(simulate.run("unequal_folds", 2, folder=None, n_jobs=1))
    assert verification.differences(path, values, 1e-8) == []
    values.loc[5, "truth"] *= 1 + 1e-6
    (message,) = verification.differences(path, values, 1e-8)
    assert "scheme=10-fold, metric=weighted, replicate=1: truth is" in message


def test_the_committed_results_are_small():
    files = [p for p in RESULTS.rglob("*") if p.is_file() and "records" not in p.parts]
    assert sum(path.stat().st_size for path in files) < 10e6
