import pandas as pd
import pytest

from cvstudy.advice.reading import Hints, read_dataset


@pytest.fixture
def read(tmp_path):
    """Save text, bytes or a frame under this name, and read it back."""

    def read(content, target="price", name="data.csv", groups=None, time=None, **hints):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            writer = {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}[path.suffix]
            getattr(content, writer)(path, index=False)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dataset(path, target, groups, time, Hints(**hints))

    return read
