"""Run a whole design."""

from joblib import Parallel, delayed

from cvstudy.engine.design import Design
from cvstudy.engine.prepare import prepared, scenarios_of
from cvstudy.engine.side_tables import side_tables
from cvstudy.engine.simulate import simulate
from cvstudy.records.batch import Batch, as_frame
from cvstudy.records.recording import Recording


def run(design: Design, n_jobs: int, shortcuts: bool) -> Recording:
    scenarios = [prepared(scenario, shortcuts) for scenario in scenarios_of(design)]
    everything = range(design.replicates)
    jobs = [
        delayed(simulate)(scenario, everything[at : at + 1024])
        for scenario in scenarios
        for at in everything[::1024]
    ]
    batch = Batch.joined(Parallel(n_jobs)(jobs))
    return Recording(
        as_frame(batch.records, design.order),
        as_frame(batch.intervals, design.order),
        **side_tables(design, scenarios),
    )
