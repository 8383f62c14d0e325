"""Array metadata, and stores as zarr-python and TensorStore read and write them."""

import json
import warnings
from contextlib import contextmanager

import numpy as np
import tensorstore as ts
import zarr


def extension(name, **configuration):
    return {"name": name, "configuration": configuration}


BYTES = extension("bytes", endian="little")
ZSTD = extension("zstd", level=1, checksum=False)
CRC32C = {"name": "crc32c"}


def sharding(chunks, codecs=(BYTES,), index_codecs=(BYTES, CRC32C), location="end"):
    return extension(
        "sharding_indexed",
        chunk_shape=list(chunks),
        codecs=list(codecs),
        index_codecs=list(index_codecs),
        index_location=location,
    )


def v3(shape, chunks, codecs=(BYTES,), dtype="int32", fill=0, **fields):
    """A list among `chunks` gives that axis's edges, and makes the grid rectilinear."""
    grid = extension("regular", chunk_shape=list(chunks))
    if any(isinstance(axis, list) for axis in chunks):
        grid = extension("rectilinear", kind="inline", chunk_shapes=list(chunks))
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": list(shape),
        "data_type": dtype,
        "chunk_grid": grid,
        "chunk_key_encoding": {"name": "default"},
        "fill_value": fill,
        "codecs": list(codecs),
    } | fields


def v2(shape, chunks, dtype="<i4", fill=0, **fields):
    return {
        "zarr_format": 2,
        "shape": list(shape),
        "chunks": list(chunks),
        "dtype": dtype,
        "fill_value": fill,
        "order": "C",
        "compressor": None,
        "filters": None,
    } | fields


def metadata_file(store, metadata):
    return store / ("zarr.json" if metadata["zarr_format"] == 3 else ".zarray")


def create(store, metadata):
    store.mkdir(exist_ok=True)
    metadata_file(store, metadata).write_text(json.dumps(metadata))
    return store


def snapshot(store):
    """Every file with its identity and content, and every directory."""
    return {
        str(path.relative_to(store)): (path.stat().st_ino, path.is_file() and path.read_bytes())
        for path in store.rglob("*")
    }


class ZarrPython:
    @staticmethod
    @contextmanager
    def _open(store):
        rectilinear = zarr.config.set({"array.rectilinear_chunks": True})
        with rectilinear, warnings.catch_warnings(action="ignore"):
            yield zarr.open_array(store, mode="r+")

    @classmethod
    def read(cls, store):
        with cls._open(store) as array:
            return np.asarray(array[...])

    @classmethod
    def write(cls, store, values):
        with cls._open(store) as array:
            array[...] = values


class TensorStore:
    @staticmethod
    def _open(store):
        spec = {
            "driver": "zarr3" if (store / "zarr.json").exists() else "zarr",
            "kvstore": {"driver": "file", "path": str(store)},
            "context": {"file_io_sync": False},
        }
        return ts.open(spec).result()

    @classmethod
    def read(cls, store):
        return cls._open(store).read().result()

    @classmethod
    def write(cls, store, values):
        cls._open(store).write(values).result()


PEERS = [ZarrPython, TensorStore]


def counted(store, metadata):
    """Has zarr-python store 1, 2, 3, ... in a new int32 array, and returns those values."""
    shape = metadata["shape"]
    values = np.arange(1, np.prod(shape, dtype=int) + 1, dtype=np.int32).reshape(shape)
    ZarrPython.write(create(store, metadata), values)
    return values
