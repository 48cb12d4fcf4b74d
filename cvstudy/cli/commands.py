"""The commands. Each imports what it needs, so that `--help` answers at once."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from cvstudy.advice.command import advise_command
from cvstudy.cli.study_file import load_study, write_starter
from cvstudy.cli.terminal import explanation, plain_messages, plan_text
from cvstudy.errors import InputError, StaleRecordsError

INTERRUPTED = 130


class _Commands(TyperGroup):
    """Turns whatever a command raises into a message and an exit code."""

    def invoke(self, ctx: Any) -> Any:
        try:
            with plain_messages():
                return super().invoke(ctx)
        except KeyboardInterrupt:
            resumes = " `cvstudy run` resumes from whatever it has saved."
            typer.echo(f"Stopped.{resumes if ctx.invoked_subcommand == 'run' else ''}", err=True)
            raise typer.Exit(INTERRUPTED) from None
        except Exception as error:
            is_typers = type(error).__module__.partition(".")[0] in ("click", "typer")
            # A reader that left early, such as `head`, is no error; typer ends quietly then.
            if is_typers or isinstance(error, BrokenPipeError) or ctx.params["traceback"]:
                raise
            typer.echo(explanation(error), err=True)
            raise typer.Exit(1) from None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Replicates = Annotated[
    int | None, typer.Option(metavar="R", help="Draw this many samples, whatever the file says.")
]
Shortcuts = Annotated[
    bool, typer.Option(help="Use fast methods that match scikit-learn, or let it make every fit.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"cvstudy {version('cvstudy')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
    traceback: Annotated[
        bool, typer.Option("--traceback", help="Show the whole traceback of any error.")
    ] = False,
) -> None:
    """Measure the bias and variance of cross-validation against the true error."""


@app.command()
def new(file: Annotated[Path, typer.Argument(help="A new file, such as my_study.py.")]) -> None:
    """Write an example study for you to edit and run."""
    write_starter(file)
    typer.echo(f"Wrote {file}. Run it with: cvstudy run {file}")


@app.command()
def run(
    files: Annotated[list[Path], typer.Argument(help="Python files that define `study`.")],
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", help="Where to save. Each file gets a folder of its name here."
        ),
    ] = Path("results"),
    jobs: Annotated[
        int, typer.Option(metavar="N", help="The number of worker processes; -1 uses every core.")
    ] = -1,
    replicates: Replicates = None,
    precision: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Stop early once each RMSE's standard error is this share of it, such as 0.02.",
        ),
    ] = None,
    shortcuts: Shortcuts = True,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Set the saved results aside and start again.")
    ] = False,
    fresh_if_stale: Annotated[
        bool,
        typer.Option(
            "--fresh-if-stale",
            help="Start again only if the saved results no longer match the study.",
        ),
    ] = False,
    progress: Annotated[bool, typer.Option(help="Show a progress bar in a terminal.")] = True,
) -> None:
    """Run or resume studies, and write their reports."""
    studies = {
        folder: load_study(file, replicates) for folder, file in _folders(files, out).items()
    }
    from cvstudy.engine.running.cluster import connected
    from cvstudy.study import run_studies

    with nullcontext() if scheduler is None else connected(scheduler):
        for folder, study in studies.items():
            runner = partial(run_studies, study) if isinstance(study, dict) else study.run
            start = partial(runner, jobs, folder, shortcuts, precision, progress)
            try:
                results = start(fresh=fresh)
            except StaleRecordsError:
                if not fresh_if_stale:
                    raise
                results = start(fresh=True)
            results.report(folder)
            typer.echo(
                f"{results}\n\n{_written(folder)}\n  records/     the raw results, from which a "
                "run resumes"
            )


@app.command()
def plan(
    file: Annotated[Path, typer.Argument(help="A Python file that defines `study`.")],
    replicates: Replicates = None,
    shortcuts: Shortcuts = True,
) -> None:
    """Estimate the time and disk space that a study needs."""
    study = load_study(file, replicates)
    import pandas as pd

    if isinstance(study, dict):
        plans = {name: one.plan(shortcuts) for name, one in study.items()}
        typer.echo(plan_text(pd.concat(plans, names=["study"]).reset_index(level="study")))
    else:
        typer.echo(plan_text(study.plan(shortcuts)))


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="A study's folder, such as results/my_study.")],
) -> None:
    """Redraw the figures and pages from saved results."""
    from cvstudy.records.store import has_records
    from cvstudy.report.tables import Tables
    from cvstudy.results import load

    tables = load(folder).tables if has_records(folder) else Tables.load(folder)
    from cvstudy.report import write_report

    write_report(tables, folder)
    typer.echo(_written(folder))


app.command("advise")(advise_command)


def main() -> None:
    app(prog_name="cvstudy")


def _folders(files: list[Path], out: Path) -> dict[Path, Path]:
    """Give each file its folder, refusing any that cannot be used before the first study runs."""
    from cvstudy.records.folder import records_folder
    from cvstudy.report.study_page.write import require_room_for_report

    folders: dict[Path, Path] = {}
    for file in files:
        folder = out.expanduser() / file.stem
        if folders.setdefault(folder, file).resolve() != file.resolve():
            raise InputError(
                f"{folders[folder]} and {file} would both be saved in {folder}; rename one, or "
                "run them with different --out."
            )
        if file.is_file():
            records_folder(folder)
            require_room_for_report(folder)
    return folders


def _written(folder: Path) -> str:
    return (
        f"Wrote {folder}\n"
        "  report.html  open this first: the findings (also as report.md)\n"
        "  summary.csv  the main table; the others are in tables/\n"
        "  figures/     each figure, with its numbers"
    )
