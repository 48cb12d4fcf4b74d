"""Saving a figure as small files that are the same, byte for byte, every time."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from cvstudy.records.outputs import write_files
from cvstudy.report.drawing import DPI, style
from cvstudy.report.tables import csv_bytes
from cvstudy.report.text import file_stem


class SavedFigure(NamedTuple):
    png: Path
    pdf: Path
    csv: Path | None = None


def save_figure(
    figure: Figure, folder: str | PathLike[str], name: str, data: pd.DataFrame | None = None
) -> SavedFigure:
    """Write <name>.png, <name>.pdf and, from `data` or the figure's own, <name>.csv."""
    files = figure_files(figure, Path(folder), name, data)
    write_files(files)
    return SavedFigure(*files)


def numbers_of(figure: Figure, data: pd.DataFrame | None) -> pd.DataFrame | None:
    return getattr(figure, "data", None) if data is None else data


def figure_files(
    figure: Figure, folder: Path, name: str, data: pd.DataFrame | None
) -> dict[Path, bytes]:
    png, pdf, csv = (folder / f"{file_stem(name)}.{suffix}" for suffix in SavedFigure._fields)
    image, document = BytesIO(), BytesIO()
    with style(), _laid_out(figure):
        _with_palette(_pixels(figure)).save(image, "png", dpi=(DPI, DPI), compress_level=8)
        undated = dict.fromkeys(("CreationDate", "Creator", "Producer"))
        figure.savefig(document, format="pdf", metadata=undated)
    files = {png: image.getvalue(), pdf: document.getvalue()}
    numbers = numbers_of(figure, data)
    return files if numbers is None else files | {csv: csv_bytes(numbers)}


@contextmanager
def _laid_out(figure: Figure) -> Iterator[None]:
    """Lay the figure out once for all formats. Undo that after, as a second layout would drift."""
    engine, dpi = figure.get_layout_engine(), figure.dpi
    before = [(ax, ax.get_position(original=True), ax.get_in_layout()) for ax in figure.axes]
    figure.set_dpi(DPI)
    if engine is not None:
        engine.execute(figure)
    # Not "none", which leaves a placeholder for which savefig draws everything twice.
    figure.set_layout_engine(None)
    try:
        yield
    finally:
        figure.set_dpi(dpi)
        figure.set_layout_engine(engine)
        for ax, position, in_layout in before:
            ax.set_position(position)
            ax.set_in_layout(in_layout)


def _pixels(figure: Figure) -> Image.Image:
    buffer = BytesIO()
    figure.savefig(buffer, format="rgba", dpi=DPI)
    width = figure.canvas.get_width_height(physical=True)[0]
    size = (width, buffer.tell() // (4 * width))
    return Image.frombytes("RGBA", size, buffer.getvalue()).convert("RGB")


def _with_palette(image: Image.Image) -> Image.Image:
    """Return the image in 128 colours, which takes a third of the space."""
    small = image.quantize(128, Image.Quantize.FASTOCTREE)
    # The paper's white was averaged with its neighbours.
    small.putpalette([255 if level > 252 else level for level in small.getpalette() or []])
    return small
