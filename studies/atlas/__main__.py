"""What `make atlas` runs."""

from contextlib import nullcontext
from pathlib import Path

import typer

from cvstudy import InputError
from cvstudy.engine.running.cluster import connected
from cvstudy.errors import require_choice
from studies.atlas.simulate import STAGES, run_all

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(out: Path = Path("results"), only: str = "", scheduler: str | None = None) -> None:
    """Run or resume the atlas, or --only its "sweep" or "advice", here or on Dask's workers."""
    require_choice("stage", only, ["", *STAGES])
    with nullcontext() if scheduler is None else connected(scheduler):
        run_all(out / "atlas", [only] if only else STAGES)
    print(f"Wrote the tables in {out / 'atlas'}. `make figures` puts them in the report.")


if __name__ == "__main__":
    try:
        app()
    except InputError as problem:
        raise SystemExit(str(problem)) from None
