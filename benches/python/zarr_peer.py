"""zarr-python's indexers: built, walked, and driving a NumPy loop over decoded chunks."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from inputs import Array, Input, Job
from zarr.core.chunk_grids import ChunkGrid
from zarr.core.indexing import BasicIndexer, CoordinateIndexer, MaskIndexer, OrthogonalIndexer

INDEXERS: dict[str, Callable[..., Any]] = {
    "slab": BasicIndexer,
    "points": CoordinateIndexer,
    "outer": OrthogonalIndexer,
    "mask": MaskIndexer,
}


def _builder(given: Input, kind: str) -> Callable[[], Any]:
    grid = ChunkGrid.from_sizes(given.shape, given.chunks)
    return partial(INDEXERS[kind], given.selection, given.shape, grid)


def _is_right(given: Input, indexer: Any) -> bool:
    return given.touches([row.chunk_coords for row in indexer])


def setup(given: Input) -> Job:
    return Job(_builder(given, given.kind), partial(_is_right, given))


def outer_setup(given: Input) -> Job:
    return Job(_builder(given, "outer"), partial(_is_right, given))


def walk(given: Input) -> Job:
    build = _builder(given, given.kind)
    return Job(lambda: deque(build(), maxlen=0), lambda _: _is_right(given, build()))


def gather(given: Input) -> Job:
    build = _builder(given, given.kind)
    array = given.random_array()
    chunks = _decoded_chunks(array, given.chunks)
    expected = array[given.numpy_selection()]
    out = np.zeros(expected.shape, given.dtype)

    def run() -> None:
        for chunk, in_chunk, in_request, _ in build():
            out[in_request] = chunks[chunk][in_chunk]

    return Job(run, lambda _: np.array_equal(out, expected))


def _decoded_chunks(array: Array, chunk_shape: tuple[int, ...]) -> dict[tuple[int, ...], Array]:
    """Contiguous chunks that share one buffer, as those of the native workers do."""
    axes = list(zip(array.shape, chunk_shape, strict=True))
    padded = np.pad(array, [(0, -extent % size) for extent, size in axes])
    split = padded.reshape([n for extent, size in axes for n in (-(-extent // size), size)])
    buffer = split.transpose(*range(0, split.ndim, 2), *range(1, split.ndim, 2)).copy()
    return {chunk: buffer[chunk] for chunk in np.ndindex(buffer.shape[: array.ndim])}
