"""A short view of the results, for a terminal or a notebook."""

from html import escape

import pandas as pd

from cvstudy.analysis.export import formatted
from cvstudy.analysis.tables import Tables

MOST_ROWS = 60
KEYS = ["study", "generator", "n", "learner", "scheme", "metric"]
FIGURES = ["truth", "bias", "sd", "rmse"]
LEGEND = (
    "± is one Monte Carlo error. truth is the expected true error; "
    "rmse is against each sample's own."
)


def overview(summary: pd.DataFrame) -> pd.DataFrame:
    """Return the summary's main columns as text, with medians and failures where they matter."""
    heavy = summary["heavy_tail"].any()
    names = [*KEYS, *FIGURES, *(["median_gap", "tail"] if heavy else [])]
    names += ["failed"] if summary["failed"].any() else []
    return formatted(summary.filter([*names, *(f"{name}_mcse" for name in names)]))


def as_text(tables: Tables) -> str:
    title, table, remarks = _parts(tables)
    return "\n".join([title, table.to_string(index=False), *remarks])


def as_html(tables: Tables) -> str:
    title, table, remarks = _parts(tables)
    below = "".join(f"<p><small>{escape(remark)}</small></p>" for remark in remarks)
    # The classes keep notebooks from reading dollar signs in names as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(title)}</b></p>'
        f"{table.to_html(index=False, border=0)}{below}</div>"
    )


def _parts(tables: Tables) -> tuple[str, pd.DataFrame, list[str]]:
    summary, notes, scenarios = tables["summary"], tables["notes"], len(tables["scenarios"])
    counts = summary["replicates"] + summary["failed"]
    replicates = " to ".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))
    title = f"Results of {scenarios} scenario{'s' * (scenarios != 1)}, {replicates} replicates each"
    remarks = [LEGEND]
    if len(summary) > MOST_ROWS:
        remarks.insert(0, f"... and {len(summary) - MOST_ROWS:,} more rows in summary().")
    for note in notes[notes["analysis"] == "summary"].to_dict("records"):
        study = f"{note['study']}, " if "study" in note else ""
        remarks.append(f"{note['note']} ({study}{note['where']})")
    return title, overview(summary.head(MOST_ROWS)), remarks
