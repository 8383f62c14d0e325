"""Checks a workload's runs, and times them in turns."""

from collections.abc import Callable
from time import perf_counter

from model import Reading, Run, Workload
from workers import Workers

ROUNDS = 8
FEWEST_TURNS = 2
# A run sits out once it has had its fewest turns and this many seconds, or is this many times as
# slow as another peer. One that takes more than VERY_SLOW seconds is timed only once.
LONG_ENOUGH = 1
HOPELESS = 2
VERY_SLOW = 6

type Readings = dict[str, Reading]


def measure(
    workload: Workload, workers: Workers, seconds: float, wanted: Callable[[Run], bool]
) -> Readings:
    runs = list(filter(wanted, workload.runs()))
    weighing = [claim for claim in workload.claims if claim.measure.weighs]
    weighed = {run.label for claim in weighing for run in (claim.subject, *claim.others)}
    workers.next_session()
    workers.stop(*(run.program for run in runs if run.label in weighed))

    readings = {run.label: run.check(workers) for run in runs}
    spent = dict.fromkeys(readings, 0.0)
    turn = seconds / ROUNDS / max(len(runs), 1)
    for number in range(ROUNDS):
        for run in runs:
            reading = readings[run.label]
            is_done = spent[run.label] > max(LONG_ENOUGH, seconds / len(runs))
            if number >= FEWEST_TURNS and (is_done or _is_hopeless(run, workload, readings)):
                continue
            if VERY_SLOW < reading.time < float("inf"):
                continue
            start = perf_counter()
            reading.time = min(reading.time, run.time(workers, reading.time, turn))
            spent[run.label] += perf_counter() - start

    for run in runs:
        if run.label in weighed:
            run.weigh(workers, readings[run.label])
    return readings


def _is_hopeless(run: Run, workload: Workload, readings: Readings) -> bool:
    peers = [peer.label for peer in workload.claims[0].others if peer.label in readings]
    times = [readings[peer].time for peer in peers]
    return run.label in peers and readings[run.label].time > HOPELESS * min(times)
