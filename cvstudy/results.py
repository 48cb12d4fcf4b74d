"""The results of a study."""

import pandas as pd

from cvstudy.records.recording import Recording


class Results:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording

    @property
    def records(self) -> pd.DataFrame:
        return self.recording.records
