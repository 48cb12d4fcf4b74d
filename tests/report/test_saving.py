from io import BytesIO

import matplotlib as mpl
import numpy as np
import pandas as pd
from PIL import Image

from cvstudy.report import NARROW, Chart, band, k_axis, key, legend, save_figure, style, wrap


def small_chart():
    data = pd.DataFrame({"k": [2, 5, 10], "bias": [0.5, 0.2, 0.1], "mcse": 0.05})
    with style():
        chart = Chart(NARROW, 1.5, data)
        ax = chart.subplots()
        band(ax, data.k, data.bias, data.mcse)
        k_axis(ax, data.k, n=10)
        ax.set_title("$x_$")
        legend(chart, {"_first": key(color="k")})
    return chart


def test_files_repeat_byte_for_byte_whatever_the_users_settings(tmp_path, monkeypatch):
    chart = small_chart()
    first = [path.read_bytes() for path in save_figure(chart, tmp_path, "a")]
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with mpl.rc_context({"font.size": 30, "savefig.bbox": "tight", "lines.linewidth": 9}):
        for again in chart, small_chart():
            assert [path.read_bytes() for path in save_figure(again, tmp_path, "b")] == first
        assert mpl.rcParams["font.size"] == 30


def test_the_small_png_looks_like_a_plain_savefig(tmp_path):
    saved, plain = save_figure(small_chart(), tmp_path, "a"), BytesIO()
    small_chart().savefig(plain)
    ours, theirs = (np.asarray(Image.open(f).convert("RGB"), float) for f in (saved.png, plain))
    assert np.abs(ours - theirs).mean() < 1
    assert ours[0, 0].tolist() == [255, 255, 255]
    assert saved.png.stat().st_size < 0.6 * plain.tell()
    assert pd.read_csv(saved.csv).bias.tolist() == [0.5, 0.2, 0.1]


def test_a_band_is_196_errors_wide_and_the_axis_names_leave_one_out():
    chart = small_chart()
    (ax,) = chart.axes
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert np.allclose([heights.min(), heights.max()], [0.1 - 0.098, 0.5 + 0.098])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2", "5", "LOO"]
    assert chart.legends[0].get_texts()[0].get_text() == "_first"


@style()
def test_crowded_k_labels_give_way():
    ax = Chart(1.6, 1).subplots()
    k_axis(ax, [*range(2, 30), 1000], n=1000)
    shown = [label for label in ax.get_xticklabels() if label.get_text()]
    assert {"2", "10", "LOO"} <= {label.get_text() for label in shown}
    boxes = [label.get_window_extent() for label in shown]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_shortened_names_keep_their_ends():
    for lines in 1, 2:
        assert wrap("word " * 40 + "A", 1.5, lines) != wrap("word " * 40 + "B", 1.5, lines)
