"""The schedule alone, with made-up durations in place of work."""

import heapq
from itertools import count

import pytest
from sklearn.linear_model import Ridge

from cvstudy.engine.running.schedule import LONGEST_JOB, PENDING_PER_WORKER, RETRIES, Schedule
from cvstudy.errors import WorkerError
from tests.runs import Mean, small

# Each learner's seconds a replicate, and its replicates.
WORK = {"fast": (1e-4, 200_000), "medium": (0.01, 2000), "slow": (0.7, 60)}


def schedule_for(workers):
    study = small(learners={"fast": Ridge(), "medium": Mean(), "slow": Mean()})
    scenarios = [one.prepared(True) for one in study.scenarios]
    schedule = Schedule(scenarios)
    schedule.workers = workers
    schedule.add([one.span(range(WORK[one.learner_name][1])) for one in scenarios])
    return schedule


def duration(job):
    return 0.003 + WORK[job.cells[0].learner][0] * len(job.replicates)


def play(schedule):
    """Yield each job as it ends, with the time, keeping two jobs out for each worker."""
    free, out, now, order = [0.0] * schedule.workers, [], 0.0, count()
    while schedule:
        while len(out) < 2 * schedule.workers and (job := schedule.take()):
            end = max(now, heapq.heappop(free)) + duration(job)
            heapq.heappush(free, end)
            heapq.heappush(out, (end, next(order), job))
        now, _, job = heapq.heappop(out)
        schedule.received(job, duration(job))
        yield now, job


@pytest.mark.parametrize("workers", [1, 2, 16])
def test_every_replicate_runs_once_and_the_workers_finish_together(workers):
    ended = list(play(schedule_for(workers)))
    for name, (_, replicates) in WORK.items():
        own = [job for _, job in ended if job.cells[0].learner == name]
        assert sorted(r for job in own for r in job.replicates) == list(range(replicates))
    assert ended[-1][0] < 1.15 * sum(each * many for each, many in WORK.values()) / workers
    assert max(duration(job) for _, job in ended) < 1.1 * LONGEST_JOB


def test_large_jobs_end_with_a_block():
    jobs = [job for _, job in play(schedule_for(2)) if len(job.replicates) > 256]
    ends = {job.replicates.stop for job in jobs} - {200_000, 2000}
    assert ends
    assert all(end % 256 == 0 for end in ends)


def test_the_time_left_is_right_although_costs_differ_a_thousandfold():
    schedule = schedule_for(1)
    guesses = [(now, schedule.seconds_left()) for now, _ in play(schedule) if schedule.is_timed]
    end = guesses[-1][0]
    assert guesses[0][0] < end / 10
    assert all(left == pytest.approx(end - now, rel=0.2, abs=0.1) for now, left in guesses[3:])


def test_no_more_is_handed_out_until_results_are_received():
    schedule = schedule_for(2)
    jobs = list(iter(schedule.take, None))
    assert len(jobs) == 2 * PENDING_PER_WORKER
    schedule.received(jobs[0], 0.1)
    assert schedule.take() is not None


def test_a_lost_job_is_tried_a_bounded_number_of_times():
    schedule = schedule_for(2)
    job = schedule.take()
    for _ in range(RETRIES):
        schedule.lost()
        assert schedule.take() is job
    with pytest.raises(WorkerError, match="learner 'fast'"):
        schedule.lost()
