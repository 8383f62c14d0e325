"""TensorStore's operations on stored arrays, for array_worker.py."""

from collections.abc import Callable
from typing import Any

import tensorstore as ts
from array_worker import Request


def read(request: Request) -> Callable[[], Any]:
    array, boxes = _open(request.location, request.memory), request.boxes()
    if array.dtype.name != request.data_type:
        array = ts.cast(array, request.data_type)
    return lambda: (array[box].read().result() for box in boxes)


def batch(request: Request) -> Callable[[], Any]:
    array, boxes = _open(request.location), request.boxes()

    def run() -> Any:
        with ts.Batch() as together:
            reads = [array[box].read(batch=together) for box in boxes]
        return [read.result() for read in reads]

    return run


def write(request: Request) -> Callable[[], Any]:
    array, (box,), (cells,) = _open(request.location), request.boxes(), request.cells()
    return lambda: array[box].write(cells, can_reference_source_data_indefinitely=True).result()


def copy(request: Request) -> Callable[[], Any]:
    """The boxes are bands that fit in the memory."""
    source, target = _open(request.location), _open(request.file)

    def run() -> None:
        for box in request.boxes():
            band = tuple(slice(*axis.indices(n)) for axis, n in zip(box, source.shape, strict=True))
            cells = source[band].read().result()
            target[band].write(cells, can_reference_source_data_indefinitely=True).result()
            del cells

    return run


def _open(location: str, cache: int = 0) -> Any:
    context = {
        "cache_pool": {"total_bytes_limit": cache},
        "data_copy_concurrency": {"limit": 2},
        "file_io_concurrency": {"limit": 2},
        "file_io_sync": False,
    }
    spec = {
        "driver": "zarr" if "/v2-" in location else "zarr3",
        "kvstore": f"{location}/" if location.startswith("http:") else f"file://{location}/",
        "recheck_cached_data": True,
        "recheck_cached_metadata": "open",
    }
    return ts.open(spec, context=ts.Context(context)).result()
