"""TensorStore on the sharded files that the harness wrote: no cache, and one thread of each kind."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorstore as ts
from inputs import Array, Input, Job

CONTEXT = {
    "cache_pool": {"total_bytes_limit": 0},
    "data_copy_concurrency": {"limit": 1},
    "file_io_concurrency": {"limit": 1},
}


def read(given: Input) -> Job:
    store, selection = _open(given), given.selection
    if given.kind == "boxes":

        def batched() -> list[Any]:
            with ts.Batch() as batch:
                reads = [store[box].read(batch=batch) for box in selection]
            return [box.result() for box in reads]

        run: Callable[[], Any] = batched
        expected = np.stack([_numbers(given, box) for box in selection])
    else:

        def run() -> Any:
            return store[selection].read().result()

        expected = _numbers(given, selection)
    return Job(run, lambda out: np.array_equal(out, expected), _counter("batch_read", "bytes_read"))


def _open(given: Input) -> Any:
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": f"{given.files}/"}}
    return ts.open(spec, context=ts.Context(CONTEXT)).result()


def _numbers(given: Input, key: tuple[Any, ...]) -> Array:
    """Each cell holds its own number in C order."""
    axes = np.indices(given.shape, sparse=True)
    cells = tuple(np.broadcast_to(axis, given.shape)[key] for axis in axes)
    return np.asarray(np.ravel_multi_index(cells, given.shape), np.uint32)


def _counter(requests: str, size: str) -> Callable[[], dict[str, int]]:
    """Gives how far two of the file store's metrics have risen since this call."""

    def now(name: str) -> int:
        metrics = ts.experimental_collect_matching_metrics("/tensorstore/kvstore/file/", True)
        (metric,) = (metric for metric in metrics if metric["name"].endswith(f"/{name}"))
        return int(metric["values"][0]["value"])

    before = now(requests), now(size)
    return lambda: {"requests": now(requests) - before[0], "bytes": now(size) - before[1]}
