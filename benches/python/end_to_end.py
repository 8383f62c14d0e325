"""Whole reads and writes of a zarr-python array on a memory store, with its default codecs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import zarr
from adapter import Adapter
from inputs import Array, Input, Job
from zarr.storage import MemoryStore

FUSED = "zarr.core.codec_pipeline.FusedCodecPipeline"

# The fused pipeline would otherwise spread chunks over every core.
zarr.config.set({"codec_pipeline.max_workers": 1})

type Opener = Callable[[Input, MemoryStore], Any]
"""Opens the array in a store as something that takes the selection."""


def _adapter(_: Input, store: MemoryStore) -> Any:
    return Adapter(zarr.open_array(store))


def _default(given: Input, store: MemoryStore) -> Any:
    return given.indexer(zarr.open_array(store))


def _fused(given: Input, store: MemoryStore) -> Any:
    return given.indexer(_open_fused(store))


def _open_fused(store: MemoryStore) -> zarr.Array[Any]:
    with zarr.config.set({"codec_pipeline.path": FUSED}):
        return zarr.open_array(store)


def _stored(given: Input) -> tuple[MemoryStore, Array]:
    store, contents = MemoryStore(), given.random_array()
    zarr.create_array(
        store, shape=given.shape, chunks=given.chunks, shards=given.shards, dtype=given.dtype
    )
    _open_fused(store)[...] = contents
    return store, contents


def _read(opener: Opener, given: Input) -> Job:
    store, contents = _stored(given)
    read = partial(opener(given, store).__getitem__, given.selection)
    return Job(read, lambda out: np.array_equal(out, contents[given.selection]))


def _write(opener: Opener, given: Input) -> Job:
    store, contents = _stored(given)
    # Taken from an array, so that a point that is named twice gets one value in any order.
    value = contents[given.selection] = given.random_array(seed=1)[given.selection]
    write = partial(opener(given, store).__setitem__, given.selection, value)
    return Job(write, lambda _: np.array_equal(_open_fused(store)[...], contents))


adapter_read, adapter_write = partial(_read, _adapter), partial(_write, _adapter)
default_read, default_write = partial(_read, _default), partial(_write, _default)
fused_read, fused_write = partial(_read, _fused), partial(_write, _fused)
