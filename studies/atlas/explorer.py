"""One offline page on which a reader picks a learner and a budget. It only looks numbers up."""

from importlib.resources import files
from itertools import product
from pathlib import Path

import jinja2
import pandas as pd
import vl_convert

from studies.atlas import choices
from studies.atlas.design import REPLICATES
from studies.atlas.means import at_folds, geometric_mean, repeated
from studies.atlas.saved import FAMILY_NAMES, MANY_FITS, METRICS, SIZES, Atlas

FITS = (10, 20, 60, 200)
ANY = "any"
# With fewer problems than this in either half, the choice is made over all sizes.
LEAST_PROBLEMS = 5
BY = ["metric", "family", "rows"]
VEGA_LITE = "6.4"


def page(atlas: Atlas) -> str:
    views: dict[str, dict] = {}
    for pooled in [], ["rows"], ["family"], ["family", "rows"]:
        cells = atlas.cells.assign(**dict.fromkeys(pooled, ANY))
        for quantity in "bias", "sd", "rmse":
            _add(views, quantity, atlas.curves(quantity, BY, cells))
        for fits in FITS:
            rows = repeated(cells, fits)
            ratios = rows.rmse / at_folds(rows, "rmse", source=cells)
            _add(views, str(fits), geometric_mean(rows, ratios, [*BY, "folds"]))
            _add_choices(views, cells, fits)
    for (metric, family, rows), fits in product(atlas.cells.groupby(BY).groups, FITS):
        for name in family, ANY:
            wide = views[f"{metric}|{name}|{ANY}"]["choices"].get(str(fits))
            views[f"{metric}|{name}|{rows}"]["choices"].setdefault(str(fits), wide)
    jinja = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    template = Path(__file__).with_name("explorer.html.j2").read_text(encoding="utf-8")
    return jinja.from_string(template).render(
        views=views,
        metrics=METRICS,
        families=FAMILY_NAMES,
        sizes=SIZES,
        fits=FITS,
        usual_fits=MANY_FITS,
        replicates=REPLICATES,
        css=files("cvstudy.report").joinpath("page.css").read_text(encoding="utf-8"),
        library=vl_convert.javascript_bundle(vl_version=VEGA_LITE),
    )


def _add(views: dict[str, dict], name: str, measured: pd.DataFrame) -> None:
    for (*key, folds), value, se, problems in measured.fillna(0).itertuples():
        view = views.setdefault("|".join(key), {"curves": {}, "choices": {}, "problems": problems})
        view["curves"].setdefault(name, []).append([folds, round(value, 3), round(se, 3)])


def _add_choices(views: dict[str, dict], cells: pd.DataFrame, fits: int) -> None:
    choosing = cells[cells.chooses].groupby(BY).problem.nunique()
    for row in choices.recommendations(cells, fits, BY).itertuples():
        if min(row.problems, choosing[row.Index]) >= LEAST_PROBLEMS:
            views["|".join(row.Index)]["choices"][str(fits)] = {
                "k": int(row.folds),
                "repeats": int(row.repeats),
                "loss": round(row.value - 1, 3),
                "se": round(row.se, 3),
                "problems": row.problems,
                "rows": row.Index[-1],
            }
