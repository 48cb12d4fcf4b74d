"""What `make study`, `make figures` and `make verify` run."""

from pathlib import Path

import typer

from cvstudy import InputError
from studies.report import simulate, verification, write
from studies.report.manuscript import UnsupportedConclusions

RESULTS = Path("results")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def run(out: Path = RESULTS, replicates: int | None = None, only: str = "", jobs: int = -1) -> None:
    """Run every study, or --only those named, resuming where it stopped; then write the report."""
    simulate.run_all(out, replicates, only.split(), jobs)
    figures(out)


@app.command()
def figures(out: Path = RESULTS) -> None:
    """Redraw the figures and pages from the saved tables."""
    write.report(out, readme=Path("README.md") if out == RESULTS else None)
    print(f"Wrote {out / 'report.md'}, with report.html and explorer.html beside it.")


@app.command()
def verify(out: Path = RESULTS, full: bool = False) -> None:
    """Recompute each scenario's first replicates, or with --full all, and a slice of the atlas."""
    differences = verification.all_numbers(out) if full else verification.first_replicates(out)
    differences += verification.atlas_slice(out)
    for difference in differences:
        print(difference)
    if differences:
        raise SystemExit(f"{len(differences)} differences from {out}; if meant, run `make study`.")
    print(f"The recomputed numbers match those in {out}.")


if __name__ == "__main__":
    try:
        app()
    except (InputError, UnsupportedConclusions) as problem:
        raise SystemExit(str(problem)) from None
