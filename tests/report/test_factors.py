import numpy as np
import pytest
import scipy.stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge

from cvstudy import InputError, Results, grid, k_sweep, random_grid
from cvstudy.analysis.tables import Tables
from cvstudy.analysis.verdicts import verdicts_of
from cvstudy.generators import GaussianClasses, Linear
from cvstudy.report import Picture, Plots
from cvstudy.report.study_page.write import sections
from tests.report import studies
from tests.report.pages import answers_of
from tests.report.test_plots import assert_legible, curves, texts_of


def test_lines_draws_the_summary_in_panels_on_one_scale():
    results = studies.factorial()
    figure = results.plot.lines("signal", "bias", "scheme", col="learner", row="n")
    rows = results.summary().query("scheme == '2-fold'").groupby(["n", "learner"], sort=False)
    for ax, (_, panel) in zip(figure.axes, rows, strict=True):
        assert np.allclose(curves(ax)[0], panel[["signal", "bias"]])
    assert len({ax.get_ylim() for ax in figure.axes}) == 1
    assert set(figure.data.learner) == set(results.summary().learner)


def test_lines_averages_nothing_and_says_what_it_leaves_out():
    figure = studies.factorial().plot.lines("alpha", hue="scheme", n=20)
    assert [ax.get_title() for ax in figure.axes] == ["signal=0.3333", "signal=1", "signal=3"]
    assert "Rows with no alpha are left out" in figure.note


def test_a_filter_changes_no_colour():
    plot = studies.factorial().plot
    every, one = (plot.lines(hue="learner", n=20, signal=1, alpha=a).axes[0] for a in (None, 30))
    assert one.lines[0].get_color() == every.lines[1].get_color()


def test_lines_takes_a_table_of_ones_own():
    results = studies.factorial()
    means = results.summary().groupby(["signal", "k"], as_index=False).rmse.mean()
    (ax,) = results.plot.lines("k", "rmse", "signal", table=means).axes
    assert np.allclose(curves(ax)[0], means[["k", "rmse"]][:2].astype(float))


def test_the_default_figure_of_18_cases_fits_on_half_a_page():
    figure = studies.factorial().plot()
    assert_legible(figure)
    assert len(figure.axes) == 6 and figure.get_figheight() < 5 and len(figure.data) == 36


def test_problems_drawn_at_random_share_a_panel_even_with_sizes_of_their_own():
    problems = random_grid(Linear, {"signal": scipy.stats.uniform(1), "p": [2, 3]}, 6)
    runs = {
        name: studies.run({name: one}, {"r": Ridge()}, k_sweep([2]), 20 + i, None, 3)
        for i, (name, one) in enumerate(problems.items())
    }
    (ax,) = Results.stacked(runs).plot().axes
    assert len(curves(ax)[0]) == 6


def test_a_design_too_large_for_a_page_shows_a_slice_and_says_so():
    generators = grid(Linear, {"signal": [1, 2, 3], "noise": [1, 2, 3], "p": [1, 2, 3]})
    figure = studies.run(generators, {"r": Ridge()}, k_sweep([2, 3]), [9, 12, 15], None, 2).plot()
    assert len(figure.axes) == 9 and "Only the first" in figure.note


def test_leave_one_out_ends_a_stratified_sweep():
    generators = {"g": GaussianClasses(1, 1.0, fixed_counts=True)}
    schemes = k_sweep([2, 5, "loo"], stratify=True)
    results = studies.run(generators, {"d": DummyClassifier()}, schemes, 20, None, 5)
    assert curves(results.plot().axes[0], "s")[0][:, 0].tolist() == [2, 5, 20]


def test_factors_are_filters_and_axes_of_saved_tables(tmp_path):
    studies.factorial().tables.save(tmp_path)
    plot = Plots(Tables.load(tmp_path))
    assert len(plot.tradeoff(signal=1 / 3, alpha=30, n=20).data) == 2
    figure = plot.best_k("signal", "alpha", n=20)
    assert [t.get_text() for t in figure.axes[0].get_yticklabels()] == ["alpha=1", "alpha=30"]
    assert len(figure.axes[0].patches) == 6 and len(figure.data) == 9
    assert_legible(figure)
    assert verdicts_of(plot.tables).alpha.isna().sum() == 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda plot: plot.lines(x="sginal"), "Unknown factor 'sginal'.*'signal'"),
        (lambda plot: plot.lines(y="rsme"), "Unknown y 'rsme'"),
        (lambda plot: plot.lines("n", hue="n"), "given twice"),
        (lambda plot: plot.lines(signal=2), "Unknown signal 2"),
        (lambda plot: plot.lines("alpha", learner="least squares"), "has a value of 'alpha'"),
        (lambda plot: plot.selection(alpha=1), "cannot be used here"),
    ],
)
def test_wrong_roles_and_filters_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(studies.factorial().plot)


def test_ratios_of_a_factorial_study_are_one_forest():
    figure = studies.factorial().plot.variance_ratios()
    assert_legible(figure)
    assert len(figure.axes) == 1


def test_coverage_is_always_drawn_beside_width():
    results, one = studies.factorial(), {"signal": 1, "alpha": 1, "n": 20}
    rows = results.coverage().query("signal == 1 and alpha == 1 and n == 20")
    for figure in results.plot.coverage(**one), results.plot.lines(y="coverage", **one):
        assert "Mean width" in texts_of(figure)
        assert np.allclose(curves(figure.axes[-1])[0][:, 1], rows.width.unique())


def test_the_page_of_a_factorial_study_opens_by_factors_and_has_its_tests():
    page = list(sections(studies.factorial().tables))
    names = [element.name for element in page if isinstance(element, Picture)]
    assert names[:2] == ["rmse", "bias"] and "rejections" in names
    answers = " ".join(answers_of(page).values())
    assert "The fold_t interval" in answers and "paired_t test" in answers
