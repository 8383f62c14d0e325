"""zarr-python's operations on stored arrays, for array_worker.py."""

import asyncio
from collections.abc import Callable
from typing import Any

import numpy as np
import zarr
from array_worker import Request
from zarr.core.sync import sync

# The optional synchronous pipeline is faster than the default one.
zarr.config.set({"codec_pipeline.path": "zarr.core.codec_pipeline.FusedCodecPipeline"})
zarr.config.set({"threading.max_workers": 2, "codec_pipeline.max_workers": 2})


def read(request: Request) -> Callable[[], Any]:
    array, boxes = zarr.open_array(request.location), request.boxes()
    return lambda: (array[box] for box in boxes)


def batch(request: Request) -> Callable[[], Any]:
    array, boxes = zarr.open_array(request.location).async_array, request.boxes()

    async def together() -> Any:
        return await asyncio.gather(*map(array.getitem, boxes))

    return lambda: sync(together())


def strings(request: Request) -> Callable[[], Any]:
    array = zarr.open_array(request.location)
    key: Any = np.array(request.numbers) if request.numbers else slice(None)
    return lambda: [array[key]]


def write(request: Request) -> Callable[[], Any]:
    array, (box,), (cells,) = zarr.open_array(request.location), request.boxes(), request.cells()
    return lambda: array.__setitem__(box, cells)


def copy(request: Request) -> Callable[[], Any]:
    source, target = zarr.open_array(request.location), zarr.open_array(request.file)

    def run() -> None:
        for box in request.boxes():
            target[box] = source[box]

    return run
