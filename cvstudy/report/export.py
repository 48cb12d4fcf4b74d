"""Tables for papers, as CSV or LaTeX, with each number rounded by its Monte Carlo error."""

import os
import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from cvstudy.errors import InputError, require_path, require_text
from cvstudy.records.outputs import write_files
from cvstudy.report.display import MISSING, formatted, rounded, value_columns, with_mcse
from cvstudy.report.tables import csv_text, guarded, guarded_text
from cvstudy.report.wide import Columns, stacked_headers, widened

# pdfLaTeX stops at these signs unless they are set as mathematics.
_MATH = {
    "αβγδεζηθικλμµνξπρστυφχψω": "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda "
    "mu mu nu xi pi rho sigma tau upsilon phi chi psi omega",
    "ΓΔΘΛΞΠΣΥΦΨΩ": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
    "≤≥≠≈∞ℓ√": "leq geq neq approx infty ell surd",
}
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        sign: f"$\\{name}$"
        for signs, names in _MATH.items()
        for sign, name in zip(signs, names.split(), strict=True)
    }
    | {sign: f"$_{digit}$" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break these would be read as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        '"': r"\texttt{\char34}",
        "²": "$^2$",
        "±": r"$\pm$",
        MISSING: "--",
    }
)


def to_csv(table: pd.DataFrame, path: str | os.PathLike[str] | None = None) -> str:
    """Return the table as CSV, each number and its error rounded, and write it if given a path."""
    table = _flat(table)
    texts = guarded(table)
    for name in value_columns(table):
        if is_float_dtype(table[name]):
            pairs = [rounded(*pair) for pair in with_mcse(table, name)]
            texts[name] = [value for value, _ in pairs]
            if f"{name}_mcse" in table:
                texts[f"{name}_mcse"] = [error for _, error in pairs]
    return _delivered(csv_text(texts.rename(columns=guarded_text)), path)


def to_latex(
    table: pd.DataFrame,
    path: str | os.PathLike[str] | None = None,
    *,
    rows: Columns = (),
    columns: Columns = (),
    values: Columns = (),
    caption: str | None = None,
    label: str | None = None,
) -> str:
    """Return a booktabs `tabular` of "value ± error" cells, and write it if given a path.

    With `values`, the table is wide: a line for each combination of `rows`, and grouped headers
    for those of `columns`. A `caption` or a `label` puts it in a `table` environment.
    """
    require_text("caption", caption)
    require_text("label", label)
    if any(np.size(names) for names in (rows, columns, values) if names is not None):
        table = widened(_flat(table), rows, columns, values)
    headers, table = stacked_headers(table)
    table = _flat(table)
    names = value_columns(table)
    numeric = [is_numeric_dtype(table[n]) and not is_bool_dtype(table[n]) for n in names]
    body = [
        " & ".join(
            _math(cell) if number else _escaped(cell)
            for cell, number in zip(row, numeric, strict=True)
        )
        + r" \\"
        for row in formatted(table).to_numpy()
    ]
    alignment = "".join("r" if number else "l" for number in numeric)
    lines = [
        *(rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"),
        *_header_lines([headers.get(name, (str(name),)) for name in names]),
        *(r"\midrule", *body, r"\bottomrule", r"\end{tabular}"),
    ]
    return _delivered("\n".join([*_floated(lines, caption, label), ""]), path)


def _header_lines(headers: list[tuple[str, ...]]) -> Iterator[str]:
    """Yield a line for each level. Neighbours that agree down to it share a ruled heading."""
    depth = max(map(len, headers), default=1)
    headers = [("",) * (depth - len(header)) + header for header in headers]
    for level in range(1, depth):
        cells, rules, start = [], [], 1
        for above, group in groupby(header[:level] for header in headers):
            span = len(list(group))
            if above[-1]:
                cells.append(rf"\multicolumn{{{span}}}{{c}}{{{_escaped(above[-1])}}}")
                rules.append(rf"\cmidrule(lr){{{start}-{start + span - 1}}}")
            else:
                cells += [""] * span
            start += span
        yield from (" & ".join(cells) + r" \\", " ".join(rules))
    yield " & ".join(_escaped(header[-1]) for header in headers) + r" \\"


def _floated(lines: list[str], caption: str | None, label: str | None) -> list[str]:
    if caption is None and label is None:
        return lines
    if label is not None and not re.fullmatch(r"[\w:.-]+", str(label), re.ASCII):
        raise InputError(
            f"label={label!r} is not allowed; use letters, digits and : . - _, as in 'tab:rmse'."
        )
    above = [rf"\caption{{{_escaped(str(caption or ''))}}}"]
    above += [rf"\label{{{label}}}"] * (label is not None)
    return [r"\begin{table}", r"\centering", *above, *lines, r"\end{table}"]


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a named index into columns, so that no key is lost."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"A {type(table).__name__} is not a table; pass a DataFrame, such as results.summary()."
        )
    if isinstance(table.columns, pd.MultiIndex) or not table.columns.is_unique:
        raise InputError("The table's columns are nested or repeated; give each one its own name.")
    return table.reset_index(drop=not any(table.index.names))


def _escaped(text: str) -> str:
    # Two hyphens in a row would be set as one dash.
    return re.sub("-(?=-)", "-\0", " ".join(text.split())).translate(_LATEX).replace("\0", "{}")


def _math(text: str) -> str:
    if text == MISSING:
        return "--"
    text = re.sub(r"e([+-]\d+)", lambda power: rf" \times 10^{{{int(power[1])}}}", text)
    return "$" + text.replace("±", r"\pm").replace("inf", r"\infty") + "$"


def _delivered(text: str, path: str | os.PathLike[str] | None) -> str:
    if path is not None:
        write_files({require_path("path", path): text.encode()})
    return text
