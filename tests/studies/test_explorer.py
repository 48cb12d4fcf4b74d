"""The committed explorer, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from studies.atlas.saved import Atlas

RESULTS = Path(__file__).parents[2] / "results"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PHONE = {"width": 360, "height": 740}

pytestmark = pytest.mark.skipif(
    not (CHROMIUM or os.environ.get("CVSTUDY_NEEDS_BROWSER")), reason="Chromium is not installed"
)


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "Chromium is not on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def open_page(browser):
    """Open a page with no network, and fail if it logs an error or asks for another file."""
    page, faults, requests = browser.new_page(viewport=PHONE, offline=True), [], []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
    page.on("request", lambda asked: asked.url.startswith("data:") or requests.append(asked.url))

    def opened(name):
        page.goto((RESULTS / name).as_uri())
        return page

    yield opened
    page.close()
    assert (faults, len(requests)) == ([], 1)


def pick(page, **choices):
    for name, value in choices.items():
        page.wait_for_selector("body[data-ready=true]")
        page.select_option(f"#{name}", str(value))
    page.wait_for_selector("body[data-ready=true]")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_it_shows_the_reports_recommendation_as_code_that_runs(open_page):
    page, atlas = open_page("explorer.html"), Atlas(RESULTS / "atlas")
    cases = [("classification", "error", "tree", 60), ("regression", "mse", "linear", 10)]
    for task, metric, family, fits in cases:
        pick(page, task=task, metric=metric, family=family, fits=fits)
        row = atlas.recommendations(fits, ["metric", "family"]).loc[metric, family]
        exec(page.inner_text("#code"), names := {})
        assert names["cv"].get_n_splits() == row.folds * row.repeats
        assert f"n_splits={row.folds}," in page.inner_text("#code")
        assert ("Stratified" in repr(names["cv"])) == (task == "classification")
        drawn = page.locator("#sd .mark-symbol.role-mark path").evaluate_all(
            "points => points.map(point => point.__data__.datum.value)"
        )
        curve = atlas.curves("sd", ["metric", "family"]).sort_index().loc[metric, family].value
        assert sorted(drawn) == pytest.approx(sorted(curve), abs=1e-3)
        assert fits_the_screen(page)


def test_it_offers_only_what_was_run(open_page):
    page = open_page("explorer.html")
    pick(page, metric="brier")
    assert "SVM" not in page.inner_text("#family")
    pick(page, family="forest", rows="251 to 500")
    assert "not run" in page.inner_text("#verdict")
    assert page.is_hidden("#code")
    assert page.is_hidden("#rmse")
    pick(page, rows="30 to 60")
    assert page.locator("#rmse svg").bounding_box()["width"] > 280


def test_the_report_fits_a_phone(open_page):
    assert fits_the_screen(open_page("report.html"))
