"""The shipped report says what the committed tables support, and is not built otherwise."""

import re
import shutil
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
import pytest

from cvstudy import InputError
from cvstudy.report import Page
from studies.report import simulate, verification, write
from studies.report.catalogue import CATALOGUE
from studies.report.evidence import above, below, between, percent, side_by_side, with_error
from studies.report.known import known_values, majority_variance, mean_variance
from studies.report.manuscript import Manuscript, UnsupportedConclusions
from studies.report.saved import SavedStudies, difference, quotient

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"


def measured(values, se=0.1):
    learners = [f"m{i}" for i in range(len(values))]
    return pd.DataFrame({"generator": "g", "n": 50, "learner": learners, "value": values, "se": se})


def text_of(path):
    return path.read_text(encoding="utf-8")


@pytest.fixture
def out(tmp_path):
    """A copy of the committed results."""
    return shutil.copytree(RESULTS, tmp_path / "out", ignore=shutil.ignore_patterns("records"))


def change(path, where, **values):
    table = pd.read_csv(path)
    table.loc[table.eval(where), list(values)] = list(values.values())
    table.to_csv(path, index=False)


def hide_two_findings(out):
    change(out / "leakage" / "summary.csv", "study == 'noise' and scheme == 'leaky'", estimate=0.5)
    change(out / "other_splits" / "tables" / "pairs.csv", "a == 'holdout'", variance_ratio=1.0)


def manuscript_of(folder, template):
    (folder / "t.j2").write_text(template, encoding="utf-8")
    return Manuscript({}, folder)


@pytest.mark.parametrize(
    ("values", "is_clear"),
    [([0.2, 1], True), ([0.19, 1], False), ([-1, 1], False), ([np.nan], False), ([], False)],
)
def test_every_measurement_must_clear_its_limit(values, is_clear):
    assert bool(above(measured(values), 0)) is is_clear
    assert bool(below(measured(np.negative(values)), 0)) is is_clear


def test_a_rough_measurement_is_not_shown_to_be_small():
    assert between((0, 0.01), -0.1, 0.1)
    assert not between((0, 0.06), -0.1, 0.1)
    assert not between((0, np.nan), -0.1, 0.1)


def test_measurements_are_printed_with_their_errors():
    assert with_error((-1.2345, 0.012)) == "−1.234 ± 0.012"
    assert percent((0.1234, 0.004)) == "12.3% ± 0.4%"
    assert percent((0.1234, 0.0002)) == "12.340% ± 0.020%"
    assert percent(0.126) == "13%"
    with pytest.raises(ValueError, match="there are 2"):
        with_error(measured([1, 2]))


def test_a_table_joins_measurements_by_label_and_not_by_position():
    columns = {"a": measured([1, 2], 0), "b": measured([3, 4], 0)[::-1]}
    rows = side_by_side("Learner", "{learner}", columns).to_numpy().tolist()
    assert rows == [["m0", "1", "3"], ["m1", "2", "4"]]
    with pytest.raises(ValueError, match="Two measurements"):
        side_by_side("Data", "{generator}", columns)


def test_unpaired_errors_hold_for_any_correlation():
    a, b = measured([6.0], se=0.3), measured([2.0], se=0.1)
    assert difference(a, b)[["value", "se"]].iloc[0].tolist() == pytest.approx([4, 0.4])
    assert quotient(a, b)[["value", "se"]].iloc[0].tolist() == pytest.approx([3, 0.3])


def test_the_table_of_verdicts_is_in_order_and_links_to_each_rule(tmp_path):
    template = (
        '{{ rule(2, "Two", "False.") }}\n{{ rule(1, "One", "True.", "Do.") }}{{ verdicts() }}'
    )
    page = Page("t", manuscript_of(tmp_path, template).elements("t.j2"))
    text = text_of(page.write(tmp_path)[0])
    assert "| 1. [One](#rule-1) | **True**. Do. |\n| 2. [Two](#rule-2) | **False**. |" in text
    assert '<a id="rule-2"></a>\n\n### Rule 2: Two\n\n**False**.' in text


def test_a_check_needs_all_its_conditions_and_keeps_their_numbers(tmp_path):
    template = '{{ section("S", "s") }}{{ check([above((1, 0.1), 0), 3 < 2], "It holds", fits=3) }}'
    manuscript = manuscript_of(tmp_path, template)
    manuscript.text("t.j2")
    assert manuscript.checks()[["value", "passes"]].to_numpy().tolist() == [[1, True], [3, False]]
    with pytest.raises(UnsupportedConclusions, match=r"It holds \(s\)"):
        manuscript.require_support()


def test_a_misspelt_name_in_a_template_is_an_error(tmp_path):
    with pytest.raises(jinja2.UndefinedError):
        manuscript_of(tmp_path, "{{ studeis }}").text("t.j2")


def test_the_committed_report_is_what_the_tables_give(out):
    readme = Path(shutil.copy(ROOT / "README.md", out.parent))
    (out / "report.md").unlink()
    write.report(out, readme)
    report = text_of(out / "report.md")
    assert report == text_of(RESULTS / "report.md")
    assert text_of(readme) == text_of(ROOT / "README.md")
    assert "**Draft.**" not in report
    assert set(re.findall(r"\]\(#([^)]+)\)", report)) <= set(re.findall(r'<a id="(.+?)"', report))


def test_changed_numbers_fail_the_build_and_leave_the_report_alone(out):
    hide_two_findings(out)
    with pytest.raises(UnsupportedConclusions, match=r"(?s)\(rule-11\).*\(rule-17\)"):
        write.report(out)
    assert text_of(out / "report.md") == text_of(RESULTS / "report.md")


def test_a_trial_is_marked_as_a_draft_and_shows_its_failed_checks(out):
    hide_two_findings(out)
    change(out / "leakage" / "tables" / "settings.csv", "replicates > 0", replicates=20)
    write.report(out)
    assert "**Draft.**" in text_of(out / "report.md")
    assert "<strong>Draft.</strong>" in text_of(out / "report.html")
    checks = pd.read_csv(out / "conclusions.csv")
    assert {"rule-11", "rule-17"} <= set(checks.section[~checks.passes])


def test_the_exact_formulas_give_their_published_values():
    ks = (2, 5, 10, 60)
    of_mean = [0.041111, 0.035981, 0.035399, 0.035057]
    of_vote = [0.00677541, 0.00824939, 0.01027804, 0.02981121]
    assert [mean_variance(60, k) for k in ks] == pytest.approx(of_mean, abs=1e-6)
    assert [majority_variance(60, k) for k in ks] == pytest.approx(of_vote, abs=1e-8)


def test_a_known_value_is_contradicted_by_a_shift_and_not_confirmed_by_noise(out):
    def verdict(**values):
        where = "learner == 'majority vote' and scheme == 'loo'"
        change(out / "exact_theory" / "summary.csv", where, **values)
        known = known_values(SavedStudies(out)).set_index("quantity")
        return known.agrees["majority vote, n=60: mean of loo"]

    assert verdict(estimate=0.501, estimate_mcse=0.001) == "yes"
    assert verdict(estimate=0.505, estimate_mcse=0.001) == "no"
    assert verdict(estimate=0.5, estimate_mcse=0.05) == "unresolved"


def test_every_study_file_is_run():
    assert {path.stem for path in (ROOT / "studies").glob("*.py")} == set(CATALOGUE)


def test_one_study_can_be_run_by_name(tmp_path):
    with pytest.raises(InputError, match="unequal_folds"):
        simulate.run_all(tmp_path, 2, only=["unequal"])
    simulate.run_all(tmp_path, 2, only=["unequal_folds"], n_jobs=1)
    assert [path.name for path in tmp_path.iterdir()] == ["unequal_folds"]


def test_a_users_file_is_refused_before_any_study_runs(tmp_path):
    (tmp_path / "report.md").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match=r"report\.md"):
        simulate.run_all(tmp_path, 2)
    assert [path.name for path in tmp_path.iterdir()] == ["report.md"]


def test_verification_names_the_cell_that_differs():
    path = RESULTS / "unequal_folds" / "tables" / "checks.csv"
    values = simulate.check_values(simulate.run("unequal_folds", 2, folder=None, n_jobs=1))
    assert verification.differences(path, values, 1e-8) == []
    values.loc[5, "truth"] *= 1 + 1e-6
    (message,) = verification.differences(path, values, 1e-8)
    assert "scheme=10-fold, metric=weighted, replicate=1: truth is" in message


def test_the_committed_results_are_small():
    files = [p for p in RESULTS.rglob("*") if p.is_file() and "records" not in p.parts]
    assert sum(path.stat().st_size for path in files) < 15e6
