import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

from cvstudy import InputError, k_sweep
from cvstudy.analysis.budget import ranked_at_budget
from cvstudy.analysis.tables import Tables
from cvstudy.analysis.verdicts import verdicts_of
from cvstudy.generators import Linear
from cvstudy.report import Bullets, Paragraph, Picture, Plots, write_report
from cvstudy.report.display import plus_minus
from cvstudy.report.elements import Table
from cvstudy.report.figures.view import View
from cvstudy.report.study_page import findings
from cvstudy.report.study_page.questions import questions
from cvstudy.report.study_page.write import sections
from cvstudy.report.text import as_plain
from cvstudy.schemes import Resubstitution
from tests.by_hand import small_study
from tests.report import studies
from tests.report.pages import HOSTILE, answers_of, read_both

KEYS = ["generator", "n", "learner", "metric"]


def test_verdicts_agree_with_theory():
    # Majority vote is unbiased and its variance rises with K; the sample mean's falls.
    (vote,) = verdicts_of(studies.majority().tables).itertuples()
    assert (vote.variance, vote.cheapest, vote.direction) == ("rises", "2-fold", "cannot tell")
    schemes = k_sweep([2, 5, "loo"])
    mean = studies.run({"g": Linear(1)}, {"mean": DummyRegressor()}, schemes, 10, ["mse"], 3000, 1)
    (found,) = verdicts_of(mean.tables).itertuples()
    assert (found.variance, found.biased, found.direction) == ("falls", "2-fold", "pessimistic")


def test_training_error_is_optimistic_whichever_way_the_metric_runs():
    schemes = {"training": Resubstitution()}
    results = studies.run({"g": Linear(5)}, {"r": Ridge()}, schemes, 20, ["mse", "r2"], 100, 1)
    assert verdicts_of(results.tables).direction.tolist() == ["optimistic"] * 2


def test_a_study_with_partitions_says_what_repeats_gain(tmp_path):
    results = small_study(schemes=k_sweep([2]), partitions=3, replicates=100).run(1)
    results.report(tmp_path)
    share = results.budget().rmse.item() / results.budget(2).rmse.item()
    assert f"{share:.2f} times that of one run" in (tmp_path / "report.md").read_text("utf-8")


@pytest.mark.parametrize(("error", "doubted"), [(0.005, False), (0.03, True)])
def test_the_best_k_at_equal_cost_is_doubted_unless_its_lead_is_clear(error, doubted):
    # One run of 10-fold is better, but at 60 fits the mean squares are 1.1 and 1.3.
    parts = pd.DataFrame(
        {"scheme": ["2-fold", "10-fold"], "fits": [2, 10], "mse_floor": [1, 1.2]}
    ).assign(partition_part=[3, 0.6], partition_part_mcse=0.0, replicates=500, metric="mse")
    parts = parts.assign(mse_mcse=2 * error, mse_floor_mcse=2 * error)
    lead, _ = findings.on_equal_cost(ranked_at_budget(parts, 60, ["metric"]), ["metric"])
    assert "2-fold with repeats" in lead and ("may be chance" in lead) == doubted


def test_an_interval_is_faulted_only_with_the_schemes_that_clearly_fall_short():
    rows = pd.DataFrame({"scheme": ["2-fold", "loo"], "coverage": [0.8, 0.94]}).assign(
        interval="fold_t", target="conditional", level=0.95, coverage_mcse=0.01, replicates=500
    )
    (both,), (close,) = findings.on_coverage(rows), findings.on_coverage(rows[1:])
    assert both.lead.endswith("can miss the true error too often with 2-fold.")
    assert "not shown to miss" in close.lead


def test_a_u_shape_is_named_and_a_weak_step_is_not():
    tables = dict(studies.majority().tables)

    def verdict(mcse):
        compared = tables["comparisons"]
        ratio = compared.a.map({"2-fold": 1.25, "10-fold": 0.8, "loo": 1.2})
        compared = compared.assign(variance_ratio=ratio, variance_ratio_mcse=mcse * ratio)
        return verdicts_of(tables | {"comparisons": compared}).variance.item()

    # Two steps, of log 1.25 = 0.223 and log 1.2 = 0.182, each against 2.24 errors.
    assert [verdict(e) for e in (0.08, 0.09, 0.11)] == [
        "falls, then rises",
        "falls in places",
        "cannot tell",
    ]


def test_sentences_name_the_scenarios_that_differ():
    found = pd.DataFrame({"learner": list("aabb"), "n": [20, 50] * 2, "metric": "mse"})
    found = found.assign(variance=["falls", "falls", "cannot tell", "rises"])
    lead, detail = findings.on_variance(
        found, View(studies.majority().tables).rows("summary"), KEYS
    )
    assert lead.startswith("For a, more folds make the estimate steadier. For b (n=50), ")
    assert "For b (n=20), these replicates cannot tell" in detail and "every scenario" not in detail


@pytest.mark.filterwarnings("error")
def test_with_few_replicates_the_report_cannot_tell_and_draws_every_figure():
    elements = list(sections(studies.hostile().tables))
    answers = answers_of(elements)
    assert len(answers) == 6 and all("cannot tell" in answer for answer in answers.values())
    cautions = next(element for element in elements if isinstance(element, Bullets)).items
    assert "6 of 326 estimates failed" in as_plain(cautions)
    assert len([element for element in elements if isinstance(element, Picture)]) == 16
    assert not any("not drawn" in as_plain(b.text) for b in elements if isinstance(b, Paragraph))


def test_a_study_in_which_everything_failed_still_gets_its_report(tmp_path):
    names = dict(zip(HOSTILE, k_sweep(range(2, 10)).values(), strict=True))
    results = studies.run({"<i>": Linear(2)}, {"../x": studies.Broken()}, names, 40, ["mse"], 2, 1)
    write_report(results.tables, tmp_path, title="<script>")
    for parsed in read_both(tmp_path):
        assert not {"b", "i", "em", "script"} & set(parsed.names)
        assert all(text in parsed.text for text in [*HOSTILE, "too few <b>rows</b> | $x_$"])
        assert "16 of 16 estimates failed" in parsed.text


def test_redrawing_gives_the_same_bytes_and_removes_only_its_own_stale_figures(tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    figures, schemes = tmp_path / "figures", {"training": Resubstitution()}
    small = studies.run({"g": Linear(2)}, {"r": Ridge()}, schemes, 20, ["mse"], 60, 1)
    assert studies.majority().report(tmp_path) == tmp_path / "report.html"
    markdown, html = read_both(tmp_path)
    assert (
        "folds make the estimate less steady" in html.text
        and "±1.96 Monte Carlo errors" in html.text
    )
    links = [to for to in markdown.values("href") + markdown.values("src") if to[0] != "#"]
    assert "figures/tradeoff.png" in links and all((tmp_path / to).is_file() for to in links)

    (figures / "mine.png").write_bytes(b"mine")
    (figures / "tradeoff.pdf").write_bytes(b"retouched")
    small.report(tmp_path)
    assert not (figures / "tradeoff.png").exists()
    assert (figures / "mine.png").exists() and (figures / "tradeoff.pdf").exists()
    before = contents()
    write_report(Tables.load(tmp_path), tmp_path)
    assert contents() == before


def test_tables_with_no_evidence_of_nearness_name_no_scheme():
    tables = dict(studies.majority().tables)
    said = findings.on_best(verdicts_of(tables), tables["summary"], KEYS)
    assert said.lead == "Only 2-fold is shown to be near the best."
    # As 0.1.0 saved them.
    tables["best"] = tables["best"].drop(columns=["margin", "near_best"])
    assert "cannot tell" in findings.on_best(verdicts_of(tables), tables["summary"], KEYS).lead
    assert Plots(tables).best_k().data.best.tolist() == ["cannot tell"]


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "notes").write_text("keep", encoding="utf-8")
    with pytest.raises(InputError, match="is a file"):
        studies.majority().report(tmp_path / "notes")


def test_the_tables_under_the_questions_hold_the_results_own_numbers():
    results = small_study(schemes=k_sweep([2, 5]), partitions=3, replicates=100).run(1)
    elements = questions(View(results.tables), verdicts_of(results.tables))
    tables = [one.frame for one in elements if isinstance(one, Table)]
    shown = {name: list(column) for table in tables for name, column in table.items()}
    two, five = (plus_minus(row.sd, row.sd_mcse) for row in results.summary().itertuples())
    assert shown["SD, fewest folds"] == [f"2-fold: {two}"]
    assert shown["SD, most folds"] == [f"5-fold: {five}"]
    for name, rows in {
        "RMSE": results.budget().itertuples(),
        "RMSE of one run": (results.budget(k).iloc[-1] for k in (2, 5)),
    }.items():
        assert shown[name] == [plus_minus(row.rmse, row.rmse_mcse) for row in rows]
