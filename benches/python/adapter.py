"""Reads and writes a zarr-python array with zarrplan's tables and zarr's own store and codecs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import zarr
from capi import NONE, call, create, ffi, lib
from numpy.typing import NDArray
from zarr.codecs import ShardingCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import default_buffer_prototype
from zarr.core.buffer.cpu import Buffer, NDBuffer
from zarr.core.chunk_utils import ChunkTransform, encode_or_elide_chunk, evolve_codecs

type Array = NDArray[Any]
type Selection = Sequence[slice | NDArray[np.int64]]
type Encoded = Any
"""A chunk or shard as stored: one of zarr's buffers, or None if it is absent."""


class Adapter:
    """A Zarr v3 array on a regular grid, at the root of a store that has synchronous methods.

    Selections are NumPy's, of slices and contiguous int64 arrays.
    """

    def __init__(self, array: zarr.Array[Any]) -> None:
        self._store: Any = array.store
        self._dtype = array.dtype
        self._rank = array.ndim
        self._blank = np.full(array.chunks, array.fill_value, array.dtype)

        metadata: Any = array.metadata
        text = json.dumps(metadata.to_dict()).encode()
        self._layout = create("layout", lib.zarrplan_layout_from_json, text, len(text))
        self._grid = create("grid", lib.zarrplan_layout_grid, self._layout)
        self._identity = create(
            "transform", lib.zarrplan_transform_create, array.ndim, ffi.NULL, array.shape
        )

        codecs = metadata.codecs
        self._sharded = len(codecs) == 1 and isinstance(codecs[0], ShardingCodec)
        self._spec = ArraySpec(
            array.chunks,
            metadata.data_type,
            array.fill_value,
            array.config,
            default_buffer_prototype(),
        )
        self._codecs = ChunkTransform(
            codecs=evolve_codecs(codecs[0].codecs if self._sharded else codecs, self._spec)
        )

    def __getitem__(self, selection: Selection) -> Array:
        partition, shape = self._partition(selection)
        out = np.empty(shape, self._dtype)
        stored = map(self._fetch, self._keys(partition))
        if not self._sharded:
            self._gather(partition, stored, out)
            return out
        for row, encoded in enumerate(stored):
            shard = Shard(self._layout, partition, row, encoded)
            self._gather(shard.partition, map(shard.chunk, shard.slots), out)
        return out

    def __setitem__(self, selection: Selection, value: Array) -> None:
        partition, shape = self._partition(selection)
        value = np.ascontiguousarray(np.broadcast_to(value, shape), self._dtype)
        keys = self._keys(partition)
        stored = _unless_covered(partition, self._fetch, keys)
        rewrite = self._rewrite_shards if self._sharded else self._scatter
        for key, encoded in zip(keys, rewrite(partition, stored, value), strict=True):
            if encoded is None:
                self._store.delete_sync(key)
            else:
                self._store.set_sync(key, encoded)

    def _partition(self, selection: Selection) -> tuple[Any, list[int]]:
        """The partition, and the shape of the result."""
        selectors = list(map(_selector, selection))
        transform = create(
            "transform",
            lib.zarrplan_transform_select,
            self._identity,
            len(selectors),
            selectors,
            lib.ZARRPLAN_SELECT_NUMPY,
        )
        shape = ffi.new("int64_t[]", lib.zarrplan_transform_request_rank(transform))
        call(lib.zarrplan_transform_domain, transform, len(shape), ffi.NULL, shape)
        plan = create("plan", lib.zarrplan_plan_create, transform, self._grid)
        return create("partition", lib.zarrplan_plan_partition, plan), list(shape)

    def _keys(self, partition: Any) -> list[str]:
        rank, rows = self._rank, _row_count(partition)
        chunks = ffi.new("int64_t[]", rows * rank)
        column = lib.ZARRPLAN_COLUMN_CHUNK
        call(lib.zarrplan_partition_rows, partition, column, 0, rows, chunks, len(chunks))
        # Room for "c", a separator and an int64 for each axis, and the terminator.
        text, length = ffi.new("char[]", 2 + 21 * rank), ffi.new("size_t *")
        keys = []
        for row in range(rows):
            chunk = chunks + row * rank
            call(lib.zarrplan_layout_chunk_key, self._layout, rank, chunk, text, len(text), length)
            keys.append(ffi.string(text).decode())
        return keys

    def _copier(self, partition: Any, request: Array) -> Any:
        layouts = (self._rank, ffi.NULL, request.ndim, ffi.NULL)
        return create(
            "copier", lib.zarrplan_copier_create, partition, request.itemsize, *layouts, 0
        )

    def _fetch(self, key: str) -> Encoded:
        return self._store.get_sync(key, prototype=self._spec.prototype)

    def _decode(self, encoded: Encoded) -> Any:
        return self._codecs.decode_chunk(encoded, self._spec).as_ndarray_like()

    def _gather(self, partition: Any, stored: Iterable[Encoded], out: Array) -> None:
        copier, request = self._copier(partition, out), _bytes(out)
        for row, encoded in enumerate(stored):
            if encoded is None:
                call(lib.zarrplan_copier_fill, copier, row, ffi.from_buffer(self._blank), *request)
            else:
                chunk = np.ascontiguousarray(self._decode(encoded), self._dtype)
                call(lib.zarrplan_copier_gather, copier, row, *_bytes(chunk), *request)

    def _scatter(
        self, partition: Any, stored: Iterable[Encoded], value: Array
    ) -> Iterator[Encoded]:
        """Each row's new chunk. As in zarr, one that holds only the fill value is not stored."""
        copier, request = self._copier(partition, value), _bytes(value)
        for row, encoded in enumerate(stored):
            old = self._blank if encoded is None else self._decode(encoded)
            chunk = old.astype(self._dtype, order="C")
            call(lib.zarrplan_copier_scatter, copier, row, *_bytes(chunk), *request)
            yield encode_or_elide_chunk(NDBuffer(chunk), self._spec, self._codecs.encode_chunk)

    def _rewrite_shards(
        self, partition: Any, stored: Iterable[Encoded], value: Array
    ) -> Iterator[Encoded]:
        for row, encoded in enumerate(stored):
            shard = Shard(self._layout, partition, row, encoded)
            chunks = _unless_covered(shard.partition, shard.chunk, shard.slots)
            yield shard.with_chunks(self._scatter(shard.partition, chunks, value))


class Shard:
    """One row of a partition as a shard: its inner rows, their slots and their stored chunks."""

    def __init__(self, layout: Any, partition: Any, row: int, encoded: Encoded) -> None:
        self._handle = handle = create(
            "shard", lib.zarrplan_shard_create, layout, 0, partition, row
        )
        self.partition = create("partition", lib.zarrplan_shard_partition, handle)
        self.slots = ffi.new("int64_t[]", _row_count(self.partition))
        call(lib.zarrplan_shard_slots, handle, 0, len(self.slots), self.slots)

        index_range = ffi.new("int64_t[3]")
        call(lib.zarrplan_shard_index_range, handle, index_range, index_range + 1, index_range + 2)
        slot_count, self._index_offset, self._index_size = index_range
        self._offsets = ffi.new("int64_t[]", [-1] * slot_count)
        self._sizes = ffi.new("int64_t[]", [-1] * slot_count)
        if encoded is not None:
            self._bytes = encoded.as_numpy_array()
            index = _bytes(self._bytes[self._index_offset :][: self._index_size])
            ranges = (slot_count, self._offsets, self._sizes)
            call(lib.zarrplan_shard_decode_index, handle, *index, len(self._bytes), *ranges)

    def chunk(self, slot: int) -> Encoded:
        body = self._body(slot)
        return None if body is None else Buffer(body)

    def with_chunks(self, chunks: Iterable[Encoded]) -> Encoded:
        """The stored shard with a new chunk for each inner row, or None if it is then empty."""
        bodies = [self._body(slot) for slot in range(len(self._sizes))]
        for slot, chunk in zip(self.slots, chunks, strict=True):
            bodies[slot] = None if chunk is None else chunk.as_numpy_array()
        present = [body for body in bodies if body is not None]
        if not present:
            return None

        index_first = self._index_offset == 0
        offsets, sizes, end = [], [], self._index_size if index_first else 0
        for body in bodies:
            offsets.append(-1 if body is None else end)
            sizes.append(-1 if body is None else len(body))
            end += max(sizes[-1], 0)
        index = np.empty(self._index_size, np.uint8)
        ranges = (len(bodies), offsets, sizes)
        call(lib.zarrplan_shard_encode_index, self._handle, *ranges, *_bytes(index))
        return Buffer(np.concatenate([index, *present] if index_first else [*present, index]))

    def _body(self, slot: int) -> Any:
        offset = self._offsets[slot]
        return None if offset < 0 else self._bytes[offset : offset + self._sizes[slot]]


def _selector(item: slice | NDArray[np.int64]) -> dict[str, Any]:
    if isinstance(item, slice):
        start, stop, step = (NONE if n is None else n for n in (item.start, item.stop, item.step))
        return {"kind": lib.ZARRPLAN_SELECTOR_SLICE, "start": start, "stop": stop, "step": step}
    if item.dtype != np.int64:
        raise TypeError(f"index arrays must be int64, not {item.dtype}")
    return {
        "kind": lib.ZARRPLAN_SELECTOR_ARRAY,
        "dtype": lib.ZARRPLAN_DTYPE_INT64,
        "data": ffi.from_buffer(item),
        "rank": item.ndim,
        "shape": ffi.new("int64_t[]", item.shape),
    }


def _bytes(array: Array) -> tuple[Any, int]:
    return ffi.from_buffer(array), array.nbytes


def _row_count(partition: Any) -> int:
    count = ffi.new("int64_t *")
    call(lib.zarrplan_partition_row_count, partition, count)
    return int(count[0])


def _unless_covered(partition: Any, fetch: Any, names: Sequence[Any]) -> Iterator[Encoded]:
    """Fetches each row by its name, except those that a write replaces whole."""
    coverage = ffi.new("uint8_t[]", len(names))
    call(lib.zarrplan_partition_coverage, partition, 0, len(names), coverage)
    partial = lib.ZARRPLAN_COVERAGE_PARTIAL
    for name, covered in zip(names, coverage, strict=True):
        yield fetch(name) if covered == partial else None
