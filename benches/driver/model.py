"""A family has workloads, a workload has claims, and a claim compares runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

from workers import Workers

MIB = 1 << 20


@dataclass
class Reading:
    """What was measured of a run: its shortest time in seconds, and sizes in bytes."""

    time: float = inf
    peak: int | None = None
    allocations: int | None = None
    requests: int | None = None
    moved: int | None = None
    stored: int | None = None


class Run(Protocol):
    """One program's way to do some work."""

    @property
    def label(self) -> str: ...

    @property
    def program(self) -> str: ...

    def check(self, workers: Workers) -> Reading:
        """Does the work once, and stops the benchmarks if the answer is wrong."""

    def time(self, workers: Workers, expected: float, turn: float) -> float:
        """The shortest time in a turn of about so many seconds."""

    def weigh(self, workers: Workers, reading: Reading) -> None:
        """Adds the run's memory to the reading, once it has been timed."""


@dataclass(frozen=True)
class Measure:
    """A figure from the readings of a claim's subject and of the fastest of its other runs."""

    unit: str
    of: Callable[[Reading, Reading], float]
    is_floor: bool = False
    weighs: bool = False
    sums: bool = False
    """Whether the time of all the other runs together counts, and not that of the fastest."""


def known(value: int | None) -> int:
    assert value is not None
    return value


SPEEDUP = Measure("x as fast", lambda ours, other: other.time / ours.time, is_floor=True)
COST = Measure("x the time", lambda ours, other: ours.time / other.time)
SIZE = Measure("x the size", lambda ours, other: known(ours.stored) / known(other.stored))
PEAK = Measure(" MiB", lambda ours, _: known(ours.peak) / MIB, weighs=True)
GROWTH = Measure(
    "x the memory", lambda ours, other: known(ours.peak) / known(other.peak), weighs=True
)


@dataclass(frozen=True)
class Claim:
    subject: Run
    measure: Measure
    others: Sequence[Run] = ()
    bound: float | None = None

    def meets(self, value: float, bound: float) -> bool:
        return value >= bound if self.measure.is_floor else value <= bound


@dataclass(frozen=True)
class Workload:
    name: str
    text: str
    claims: list[Claim]

    def runs(self) -> list[Run]:
        every = (run for claim in self.claims for run in (claim.subject, *claim.others))
        return list({run.label: run for run in every}.values())


@dataclass(frozen=True)
class Family:
    name: str
    title: str
    workloads: list[Workload] = field(repr=False)
    mean: float | None = None
    """The bound on the geometric mean of its workloads."""
    leading: int = 1
    """How many of each workload's first claims stand for it, in the mean and in the chart."""
