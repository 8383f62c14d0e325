"""zarr_io reads what the peers write, and they read what it writes, on seeded random arrays."""

import random

import numpy as np
import pytest
from example_programs import random_selection, read, write
from peer_stores import (
    BYTES,
    CRC32C,
    PEERS,
    ZSTD,
    TensorStore,
    ZarrPython,
    counted,
    create,
    extension,
    sharding,
    snapshot,
    v2,
    v3,
)

DTYPES = [np.dtype(code) for code in "?bhiqBHIQfd"]


def random_values(rng, dtype, shape):
    """Any bit pattern, NaNs with payloads included."""
    count = np.prod(shape, dtype=int)
    raw = np.frombuffer(rng.randbytes(count * dtype.itemsize), np.uint8)
    return (raw % 2 if dtype.kind == "b" else raw.copy()).view(dtype).reshape(shape)


def random_byte_codecs(rng):
    zstd = extension("zstd", level=rng.choice([-3, 0, 5]), checksum=rng.random() < 0.5)
    return rng.sample([zstd, CRC32C], rng.randint(0, 2))


def random_endian(rng):
    return extension("bytes", endian=rng.choice(["little", "big"]))


def random_codecs(rng, inner_shapes, rank, transpose_shards=False, encode_shards=False):
    """One shard level for each of `inner_shapes`, which are given outermost first."""
    codecs = []
    while rank and (transpose_shards or not inner_shapes) and rng.random() < 0.5:
        order = rng.sample(range(rank), rank)
        codecs.append(extension("transpose", order=order))
        inner_shapes = [[shape[axis] for axis in order] for shape in inner_shapes]
    if not inner_shapes:
        return [*codecs, random_endian(rng), *random_byte_codecs(rng)]
    inner = random_codecs(rng, inner_shapes[1:], rank, transpose_shards, encode_shards)
    index = [random_endian(rng), CRC32C][: rng.randint(1, 2)]
    codecs.append(sharding(inner_shapes[0], inner, index, rng.choice(["start", "end"])))
    return codecs + (random_byte_codecs(rng) if encode_shards else [])


def random_edges(rng, extent, unit):
    edges = []
    while sum(edges) < extent:
        edges.append(unit * rng.randint(1, 3))
    return edges


def random_metadata(rng, dtype, fill, version=3, levels=0, rectilinear=False, **shard_options):
    rank = rng.randint(1, 3)
    shape = [rng.randint(1, [40, 12, 6][rank - 1]) for _ in range(rank)]
    shapes = [[rng.randint(1, 4) for _ in shape]]
    if version == 2:
        return v2(
            shape,
            shapes[0],
            dtype.newbyteorder(rng.choice("<>")).str,
            fill,
            order=rng.choice("CF"),
            compressor=rng.choice([None, {"id": "zstd", "level": 3}]),
            dimension_separator=rng.choice("./"),
        )
    for _ in range(levels):
        shapes.insert(0, [size * rng.randint(1, 3) for size in shapes[0]])
    chunks = shapes[0]
    if rectilinear:
        units = shapes[1] if levels else [1] * rank
        chunks = [random_edges(rng, *axis) for axis in zip(shape, units, strict=True)]
    codecs = random_codecs(rng, shapes[1:], rank, **shard_options)
    keys = extension(rng.choice(["default", "v2"]), separator=rng.choice("./"))
    return v3(shape, chunks, codecs, dtype.name, fill, chunk_key_encoding=keys)


# TensorStore has no rectilinear grid and no codec after a shard. zarr-python checks an inner shape
# against the shard's shape before any transpose.
FAMILIES = {
    "v2": ({"version": 2}, PEERS),
    "v3": ({}, PEERS),
    "sharded": ({"levels": 1}, PEERS),
    "nested": ({"levels": 2}, PEERS),
    "transposed shards": ({"levels": 1, "transpose_shards": True}, [TensorStore]),
    "transposed nested": ({"levels": 3, "transpose_shards": True}, [TensorStore]),
    "encoded shards": ({"levels": 1, "encode_shards": True}, [ZarrPython]),
    "encoded nested": ({"levels": 2, "encode_shards": True}, [ZarrPython]),
    "rectilinear": ({"rectilinear": True}, [ZarrPython]),
    "rectilinear shards": ({"rectilinear": True, "levels": 1}, [ZarrPython]),
}


def assert_all_read(store, peers, values):
    assert read(store) == values.tobytes()
    for peer in peers:
        assert peer.read(store).astype(values.dtype).tobytes() == values.tobytes(), peer.__name__


@pytest.mark.parametrize("seed", range(len(DTYPES)))
@pytest.mark.parametrize("family", FAMILIES)
def test_both_directions(tmp_path, family, seed):
    rng = random.Random(f"{family} {seed}")
    options, peers = FAMILIES[family]
    dtype = DTYPES[seed % len(DTYPES)]
    fill = {"b": True, "i": -7, "u": 201, "f": rng.choice(["NaN", -2.5])}[dtype.kind]
    metadata = random_metadata(rng, dtype, fill, **options)
    shape = metadata["shape"]
    create(tmp_path, metadata)

    values = np.full(shape, float(fill), dtype)
    if rng.random() < 0.8:
        # The peers store no chunk that holds only the fill value, so the rest goes missing.
        stored = tuple(slice(rng.randint(0, extent // 2), None) for extent in shape)
        values[stored] = random_values(rng, dtype, values[stored].shape)
        if dtype.kind == "f":
            values[np.isnan(values)] = np.nan
        peers[seed % len(peers)].write(tmp_path, values)

    for _ in range(3):
        text, outer, cells = random_selection(rng, shape)
        assert read(tmp_path, text, outer) == values.ravel()[cells].tobytes(), text
        text, outer, cells = random_selection(rng, shape)
        request = random_values(rng, dtype, cells.shape)
        write(tmp_path, text, request, outer)
        values.put(cells, request)
    assert_all_read(tmp_path, peers, values)


@pytest.mark.parametrize("metadata", [v3([], [], [BYTES, ZSTD], fill=4), v2([], [], fill=4)])
@pytest.mark.parametrize("peer", PEERS)
def test_rank_0(tmp_path, metadata, peer):
    assert read(create(tmp_path, metadata)) == np.int32(4).tobytes()
    peer.write(tmp_path, np.int32(5))
    assert read(tmp_path, "..., None") == np.int32(5).tobytes()
    write(tmp_path, "", np.int32(6))
    assert_all_read(tmp_path, PEERS, np.array(6, np.int32))


@pytest.mark.parametrize(("shape", "text"), [([4, 6], "3:1"), ([4, 6], ":, []"), ([0, 6], "")])
def test_an_empty_selection_touches_nothing(tmp_path, shape, text):
    before = snapshot(create(tmp_path, v3(shape, [2, 2])))
    assert read(tmp_path, text) == b""
    write(tmp_path, text, np.int32([]))
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("codecs", [[BYTES], [sharding([2])]])
def test_the_last_of_duplicate_writes_wins(tmp_path, codecs):
    counted(tmp_path, v3([6], [4], codecs))
    write(tmp_path, "[5, 0, 4, 5, -6]", np.int32([10, 20, 30, 40, 50]))
    assert_all_read(tmp_path, PEERS, np.int32([50, 2, 3, 4, 30, 40]))


@pytest.mark.parametrize("codecs", [[BYTES], [sharding([4, 3], [BYTES, ZSTD])]])
def test_lists_of_slices(tmp_path, codecs):
    values = counted(tmp_path, v3([64, 6], [16, 6], codecs))
    assert read(tmp_path, "[0:10, 50:60]") == values[np.r_[0:10, 50:60]].tobytes()
    cells = np.ix_(np.r_[60:64, 0:3], np.r_[4:6, 0:1])
    assert read(tmp_path, "[-4:, 9:9, :3], [4:99, 0:1]", outer=True) == values[cells].tobytes()
    values[np.r_[0:10, 5:20], 2] = request = -np.arange(25, dtype=np.int32)
    write(tmp_path, "[0:10, 5:20], 2", request)
    assert_all_read(tmp_path, PEERS, values)


def test_a_selection_may_begin_with_a_minus_sign(tmp_path):
    values = counted(tmp_path, v3([6, 2], [4, 2]))
    assert read(tmp_path, "-1") == values[-1].tobytes()
    assert read(tmp_path, "-2::-2", outer=True) == values[-2::-2].tobytes()


@pytest.mark.parametrize(("text", "cells"), [("4:", [8, 9, -1, -1]), ("5", [-1, 9, -1, -1])])
def test_edge_chunks_are_padded_with_the_fill_value(tmp_path, text, cells):
    write(create(tmp_path, v3([6], [4], fill=-1)), text, np.int32([c for c in cells if c > 0]))
    assert np.fromfile(tmp_path / "c/1", "<i4").tolist() == cells


def test_any_nonzero_byte_is_stored_as_true(tmp_path):
    write(create(tmp_path, v3([3], [3], dtype="bool", fill=False)), "", np.uint8([0, 1, 200]))
    assert (tmp_path / "c/0").read_bytes() == bytes([0, 1, 1])


def test_a_few_cells_of_a_huge_array(tmp_path):
    create(tmp_path, v3([2**61, 2**61], [4, 4], [sharding([2, 2])], fill=3))
    write(tmp_path, "[-1, 0], [-1, 5]", np.int32([7, 8]))
    assert read(tmp_path, "[0, -1], [5, -1]", outer=True) == np.int32([8, 3, 3, 7]).tobytes()
    assert (tmp_path / f"c/{2**59 - 1}/{2**59 - 1}").is_file()
