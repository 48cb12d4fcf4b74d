"""What `make atlas` runs."""

from contextlib import nullcontext
from pathlib import Path

import typer

from cvstudy.engine.running.cluster import connected
from studies.atlas import simulate


def main(out: Path = Path("results/atlas"), scheduler: str | None = None) -> None:
    """Run or resume the atlas, here or on a Dask scheduler's workers."""
    with nullcontext() if scheduler is None else connected(scheduler):
        simulate.run_all(out)
    print(f"Wrote the tables in {out}. `make figures` puts them in the report.")


if __name__ == "__main__":
    typer.run(main)
