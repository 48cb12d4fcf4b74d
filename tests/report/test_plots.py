import itertools
import pickle
import subprocess
import sys
from io import BytesIO

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from cvstudy import InputError
from cvstudy.report import NARROW, WIDE, Plots
from tests.report import studies

FIGURES = [name for name in vars(Plots) if not name.startswith("_")]


def texts_of(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def curves(ax, marker="o"):
    return [line.get_xydata() for line in ax.lines if line.get_marker() == marker]


def assert_legible(figure):
    """Nothing is clipped or under 8 points, and no titles, labels or panels collide."""
    figure.draw_without_rendering()
    assert figure.get_figwidth() in (NARROW, WIDE)
    assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 8
    ink = figure.get_tightbbox()
    assert np.all(ink.min >= -0.01) and np.all(ink.max <= figure.get_size_inches() + 0.01)
    parts = [*figure.axes, *figure.legends, *figure.texts]
    boxes = [part.get_tightbbox().padded(-1) for part in parts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_holds_up_under_hostile_names_and_failures(name):
    figure = getattr(studies.hostile().plot, name)()
    assert_legible(figure)
    assert any("$x_$†" in text for text in texts_of(figure))
    assert "one fixed data set" in figure.note and "40 replicates" in figure.note
    assert len(figure.data) > 0


def test_tradeoff_draws_the_summary():
    results = studies.full()
    rows = results.summary().query("learner == 'ridge'")
    bias, sd, rmse = results.plot.tradeoff(learner="ridge").axes
    drawn = [curves(bias)[0], curves(sd)[0], curves(rmse)[0]]
    dashed = [line.get_xydata() for line in rmse.lines if line.is_dashed()]
    columns = ["bias", "sd", "rmse", "rmse_expected"]
    for points, column in zip([*drawn, *dashed], columns, strict=True):
        assert np.allclose(points, rows[["k", column]].to_numpy(float))
    ringed = {k for line in rmse.lines if line.get_mfc() == "none" for k in line.get_xdata()}
    assert ringed == set(results.best().query("learner == 'ridge' and near_best").k) != set()


def test_a_heavy_tail_is_a_marked_median_that_leaves_the_axis_alone():
    results = studies.full()
    two, five, *_ = results.summary().query("learner == 'least squares'").itertuples()
    assert two.heavy_tail and two.median_gap > 10 * five.bias
    figure = results.plot.tradeoff(learner="least squares")
    bias, sd, _ = figure.axes
    assert bias.get_ylim()[1] < 2 * five.bias
    assert f"↑{two.median_gap:.3g}" in texts_of(bias)
    assert "∞" in texts_of(sd) and np.isnan(curves(sd)[0][0, 1])
    assert "Median, as the tail is heavy" in texts_of(figure)


def test_exact_values_are_drawn_in_their_own_panel():
    exact = pd.DataFrame({"learner": "ridge", "k": [10, 5], "variance": [0.16, 0.25]})
    figure = studies.full().plot.tradeoff(exact=exact)
    (drawn,) = [points for ax in figure.axes for points in curves(ax, "x")]
    assert np.allclose(drawn, [[5, 0.5], [10, 0.4]])
    assert curves(figure.axes[4], "x")


def test_variance_ratios_agree_with_compare_either_way_round():
    results = studies.full()
    far = results.compare("5-fold", "loo")
    for pair, expected in [
        ((), results.compare("loo", "10-fold")),
        (("10-fold", "loo"), results.compare("10-fold", "loo")),
        ((far,), far),
    ]:
        drawn = results.plot.variance_ratios(*pair).data.sort_values("learner")
        columns = ["variance_ratio", "variance_ratio_mcse"]
        assert np.allclose(drawn[columns], expected[columns])


def test_stacked_parts_reach_the_variance():
    results = studies.full()
    (ax,) = results.plot.variance_parts(learner="ridge").axes
    heights = np.reshape([bar.get_height() for bar in ax.patches], (3, -1))
    assert np.allclose(heights.sum(axis=0), results.summary().query("learner == 'ridge'").variance)


def test_the_map_names_the_best_k():
    assert studies.majority().plot.best_k().data.best.tolist() == ["2"]
    assert studies.majority(20).plot.best_k().data.best.tolist() == ["cannot tell"]


def test_forty_scenarios_each_get_a_panel():
    tables = dict(studies.majority().tables)
    copies = [tables["summary"].assign(generator=f"{studies.LONG}{i}") for i in range(40)]
    plot = Plots(tables | {"summary": pd.concat(copies, ignore_index=True)})
    figure = plot.tradeoff()
    assert len({ax.get_title() for ax in figure.axes}) == 40
    assert figure.get_figheight() < 25
    with pytest.raises(InputError, match="limit is 400"):
        many = [copy.assign(n=n) for copy in copies for n in range(60, 66)]
        Plots(tables | {"summary": pd.concat(many, ignore_index=True)}).schemes()


def test_schemes_without_k_are_drawn_by_name_in_colours_that_no_filter_changes():
    plot = studies.without_k().plot
    whole, part = plot.tradeoff().axes[0], plot.schemes(scheme=["training"]).axes[0]
    assert [t.get_text() for t in whole.get_yticklabels()] == ["holdout", "bootstrap", "training"]
    assert whole.lines[2].get_color() == part.lines[0].get_color() != whole.lines[0].get_color()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda plot: plot.gaps(learner="lasso"), "'lasso'; use one of 'majority'"),
        (lambda plot: plot.gaps(n=[60, 7]), "Unknown n 7; use one of 60"),
        (lambda plot: plot.gaps(model="x"), "Unknown filter 'model'"),
        (lambda plot: plot.gaps(scheme=[]), "loosen the filters"),
        (lambda plot: plot.coverage(), r"Study\(intervals="),
        (lambda plot: plot.partition(), r"Study\(partitions=2\)"),
        (lambda plot: plot.learning_curve(), r"Study\(fold_truth=True\)"),
        (lambda plot: plot.variance_ratios("2-fold", "loo"), r"results\.compare"),
        (lambda plot: plot.best_k(scheme="loo"), "among all of a study's schemes"),
        (lambda plot: plot.cost(target="true"), "'conditional', 'expected'"),
        (lambda plot: plot.tradeoff(exact=[1]), "gives no curve"),
    ],
)
def test_bad_requests_say_what_to_do(call, message):
    with pytest.raises(InputError, match=message):
        call(studies.majority().plot)


def test_a_figure_keeps_its_style_outside_and_leaves_the_users_alone():
    def png(figure):
        figure.savefig(buffer := BytesIO(), format="png")
        return buffer.getvalue()

    plain = png(studies.majority().plot.gaps())
    with mpl.rc_context({"font.size": 30, "xtick.labelsize": 25, "axes.facecolor": "red"}):
        assert png(studies.majority().plot.gaps()) == plain
        assert studies.majority().plot.gaps()._repr_png_()[0] == plain
        assert mpl.rcParams["font.size"] == 30


def test_drawing_never_touches_pyplot():
    code = (
        "import pickle, sys; from cvstudy.report import Plots;"
        "Plots(pickle.load(sys.stdin.buffer)).gaps()._repr_png_();"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    tables = pickle.dumps(dict(studies.majority().tables))
    subprocess.run([sys.executable, "-c", code], input=tables, check=True)
