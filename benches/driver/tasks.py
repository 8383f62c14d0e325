"""Runs on uncompressed chunks, by the protocol of harness/src/worker.rs."""

import json
from dataclasses import dataclass, field
from functools import cache
from math import ceil, inf
from typing import Any

from cases import Case, Json
from model import Reading
from workers import Workers

# A sample lasts at least this many seconds, so that reading the clock is no part of it.
SAMPLE = 1e-4


@cache
def _drawn(case: Case, seed: int, session: int) -> Json:
    """The runs of one session share a case's files."""
    return case.draw(seed)


@dataclass
class Task:
    """`name` is a variant of the worker's enum, or for Python a module and a function."""

    label: str
    program: str
    name: str
    case: Case
    job: int = field(default=0, init=False)

    def check(self, workers: Workers) -> Reading:
        outcome = self._ask(workers, kind="prepare", task=self.name, input=self._input(workers))
        self.job = outcome["job"]
        traffic = outcome["traffic"] or {}
        time = outcome.get("nanoseconds", inf) / 1e9
        return Reading(time, requests=traffic.get("requests"), moved=traffic.get("bytes"))

    def time(self, workers: Workers, expected: float, turn: float) -> float:
        iterations = max(1, ceil(SAMPLE / expected))
        samples = max(1, ceil(turn / expected / iterations))
        shortest = self._ask(
            workers, kind="time", job=self.job, iterations=iterations, samples=samples
        )
        return float(shortest / iterations / 1e9)

    def weigh(self, workers: Workers, reading: Reading) -> None:
        """In a process of its own, since counting allocations slows them."""
        footprint = workers.ask("footprint", json.dumps([self.name, self._input(workers)]))
        reading.allocations, reading.peak = map(int, footprint.split())
        workers.stop("footprint")

    def _input(self, workers: Workers) -> Json:
        return _drawn(self.case, workers.seed, workers.session)

    def _ask(self, workers: Workers, **request: Any) -> Any:
        return json.loads(workers.ask(self.program, json.dumps(request)))


def ours(name: str, case: Case, label: str = "") -> Task:
    return Task(label or name, "ours", name, case)


PEERS = {
    "NumPy read": ("Python", "numpy_peer:read"),
    "NumPy write": ("Python", "numpy_peer:write"),
    "memcpy": ("Python", "numpy_peer:memcpy"),
    "TensorStore": ("Python", "tensorstore_files:read"),
    "TensorStore read": ("Python", "tensorstore_peer:read"),
    "TensorStore into": ("Python", "tensorstore_peer:read_into"),
    "zarr setup": ("Python", "zarr_peer:setup"),
    "zarr outer setup": ("Python", "zarr_peer:outer_setup"),
    "zarr walk": ("Python", "zarr_peer:walk"),
    "zarr loop": ("Python", "zarr_peer:gather"),
    "zarr-indexing": ("Python", "zarr_indexing_peer:partition"),
    "zarrs subsets": ("zarrs", "Subsets"),
    "zarrs retrieve": ("zarrs", "Retrieve"),
    "zarrs views": ("zarrs", "Views"),
    "HDF5 boxes": ("HDF5", "EachBox"),
    "HDF5 blocks": ("HDF5", "Blocks"),
    "HDF5 elements": ("HDF5", "Elements"),
}


def peers(case: Case, *labels: str) -> list[Task]:
    return [Task(label, *PEERS[label], case) for label in labels]
