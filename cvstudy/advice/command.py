"""`cvstudy advise`: from a saved table to a recommendation and a page."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer


def _option(name: str, metavar: str, text: str, panel: str | None = None) -> Any:
    return typer.Option(f"--{name}", metavar=metavar, help=text, rich_help_panel=panel)


def _reading(name: str, metavar: str, text: str) -> Any:
    return _option(name, metavar, text, "Reading the file")


def advise_command(
    data: Annotated[Path, typer.Argument(help="A text, Excel or Parquet table.")],
    target: Annotated[str, _option("target", "COLUMN", "The column to predict.")],
    model: Annotated[
        str | None,
        _option(
            "model",
            "NAME",
            "linear, ridge, logistic, knn, tree, forest, boosting or svm. By default ridge, or "
            "logistic for classes.",
        ),
    ] = None,
    groups: Annotated[
        str | None,
        _option("groups", "COLUMN", "Keep rows with the same value here in the same fold."),
    ] = None,
    time: Annotated[
        str | None,
        _option(
            "time",
            "COLUMN",
            "The column of times. Models train on the past and test on the future.",
        ),
    ] = None,
    task: Annotated[
        str | None, _option("task", "TASK", "regression or classification, if not evident.")
    ] = None,
    metric: Annotated[
        str | None, _option("metric", "NAME", "How to score. By default mse, or error for classes.")
    ] = None,
    positive: Annotated[
        str | None,
        _option(
            "positive",
            "CLASS",
            "Which of two classes is positive. By default 1, or else the rarer.",
        ),
    ] = None,
    seed: Annotated[int, _option("seed", "N", "The random seed of every split and model.")] = 0,
    budget: Annotated[
        float, _option("budget", "SECONDS", "The most time to spend on fitting models.")
    ] = 120,
    out: Annotated[
        Path | None,
        _option("out", "FILE", "The page to write. By default NAME-advice.html in this folder."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")] = False,
    drop: Annotated[
        list[str] | None,
        _reading("drop", "COLUMN", "Leave out this column. Repeat the option for more."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        _reading("keep", "COLUMN", "Use this column, though it looks like an identifier."),
    ] = None,
    categorical: Annotated[
        list[str] | None, _reading("categorical", "COLUMN", "Read this column as categories.")
    ] = None,
    numeric: Annotated[
        list[str] | None, _reading("numeric", "COLUMN", "Read this column as numbers.")
    ] = None,
    missing: Annotated[
        list[str] | None, _reading("missing", "TEXT", "Read this text as a missing value too.")
    ] = None,
    drop_row: Annotated[
        list[int] | None,
        _reading("drop-row", "ROW", "Leave out this row. Repeat the option for more."),
    ] = None,
    keep_row: Annotated[
        list[int] | None, _reading("keep-row", "ROW", "Use this row, though it looks like a total.")
    ] = None,
    header: Annotated[
        int | None,
        _reading(
            "header",
            "ROW",
            "The row with the column names. Use 0 if there is none, to number the columns.",
        ),
    ] = None,
    separator: Annotated[
        str | None, _reading("separator", "NAME", "comma, semicolon, tab, bar or space.")
    ] = None,
    decimal: Annotated[
        str | None, _reading("decimal", "MARK", "point or comma, if not evident.")
    ] = None,
    date_order: Annotated[
        str | None, _reading("date-order", "ORDER", "dmy, mdy or ymd, if not evident.")
    ] = None,
    first_year: Annotated[
        int | None, _reading("first-year", "YEAR", "The earliest year, if years have two digits.")
    ] = None,
    encoding: Annotated[
        str | None, _reading("encoding", "NAME", "The text encoding, such as cp1252.")
    ] = None,
    sheet: Annotated[
        str | None, _reading("sheet", "NAME", "Which sheet of a workbook to read.")
    ] = None,
) -> None:
    """Recommend a cross-validation scheme for a table, and show the evidence."""
    from cvstudy.advice.adviser import advise
    from cvstudy.advice.models import named_model
    from cvstudy.advice.reading import Hints, read_dataset
    from cvstudy.advice.result import check_page_path

    page = out or Path(f"{data.stem}-advice.html")
    check_page_path(page)
    hints = Hints(
        drop=drop or (),
        keep=keep or (),
        categorical=categorical or (),
        numeric=numeric or (),
        missing=missing or (),
        drop_row=drop_row or (),
        keep_row=keep_row or (),
        header=header,
        separator=separator,
        decimal=decimal,
        date_order=date_order,
        first_year=first_year,
        encoding=encoding,
        sheet=sheet,
    )
    dataset = read_dataset(data, target, groups, time, hints)
    chosen = named_model(model, task, dataset)
    advice = advise(
        chosen.estimator,
        chosen.X,
        chosen.y,
        dataset.groups,
        time=dataset.time,
        metric=metric,
        positive=positive,
        seed=seed,
        budget=budget,
    )
    advice = replace(
        advice,
        subject=f"{dataset.y.name} in {data.name}",
        notes=[*dataset.notes, *chosen.notes, *advice.notes],
    )
    typer.echo(json.dumps(advice.to_dict(), indent=2) if as_json else str(advice))
    typer.echo(f"\nWrote {advice.report(page)}", err=as_json)
