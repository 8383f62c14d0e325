"""TensorStore, reading from a warm cache of decoded chunks with one copy thread."""

from typing import Any

import numpy as np
import tensorstore as ts
from inputs import Array, Input, Job

CONTEXT = {"cache_pool": {"total_bytes_limit": 1 << 32}, "data_copy_concurrency": {"limit": 1}}


def _stored(given: Input) -> tuple[Any, Array]:
    """The store's indexer, and what it must read."""
    array = given.random_array()
    store = ts.open(
        {"driver": "zarr3", "kvstore": "memory://", "recheck_cached_data": "open"},
        create=True,
        dtype=given.dtype,
        shape=given.shape,
        chunk_layout=ts.ChunkLayout(chunk_shape=given.chunks),
        context=ts.Context(CONTEXT),
    ).result()
    store.write(array).result()
    return given.indexer(store), array[given.numpy_selection()]


def read(given: Input) -> Job:
    """Into a new array, which for some selections is faster than into a given one."""
    store, expected = _stored(given)
    selection = given.selection
    return Job(lambda: store[selection].read().result(), lambda out: np.array_equal(out, expected))


def read_into(given: Input) -> Job:
    store, expected = _stored(given)
    selection = given.selection
    out = np.zeros(expected.shape, given.dtype)
    target = ts.array(out, copy=False, write=True)
    return Job(
        lambda: target.write(store[selection]).result(), lambda _: np.array_equal(out, expected)
    )
