"""Each codec and each kind of data type, in each spelling, goes both ways with zarr-python."""

import bz2
import gzip
import zlib

import numpy as np
import pytest
import tensorstore as ts
from example_programs import read, write
from peer_stores import (
    BYTES,
    CRC32C,
    ZSTD,
    TensorStore,
    ZarrPython,
    counted,
    create,
    extension,
    sharding,
    v2,
    v3,
)

SHAPE, CHUNKS = [30, 40], [20, 24]


def assert_both_ways(store, metadata, values, fill, peer=ZarrPython):
    """Leaves one chunk to the fill value, and then changes part of it and of a stored one."""
    values[20:, 24:] = fill
    peer.write(create(store, metadata), values)
    assert read(store) == values.tobytes()
    values[21:25, 3:37] = values[:4, :34]
    write(store, "24:20:-1, 3:37", values[3::-1, :34])
    assert peer.read(store).astype(values.dtype).tobytes() == values.tobytes()


def ramp(dtype="i4"):
    return np.arange(np.prod(SHAPE)).reshape(SHAPE).astype(dtype)


NUMCODECS = [
    ("blosc", {"cname": "lz4", "clevel": 5, "shuffle": 1, "blocksize": 0}),
    ("blosc", {"cname": "zlib", "clevel": 0, "shuffle": -1, "blocksize": 256}),
    ("bz2", {"level": 1}),
    ("crc32c", {}),
    ("crc32c", {"location": "start"}),
    ("gzip", {"level": 9}),
    ("lz4", {"acceleration": 3}),
    ("zlib", {"level": 0}),
    ("zlib", {}),
    ("zstd", {"level": -2}),
]


@pytest.mark.parametrize(("name", "options"), NUMCODECS)
@pytest.mark.parametrize("version", [2, 3])
def test_numcodecs(tmp_path, name, options, version):
    metadata = v2(SHAPE, CHUNKS, fill=7, compressor={"id": name} | options)
    if version == 3:
        codecs = [BYTES, extension(f"numcodecs.{name}", **options)]
        metadata = v3(SHAPE, CHUNKS, codecs, fill=7)
    assert_both_ways(tmp_path, metadata, ramp(), 7)


def blosc(cname, shuffle, typesize=4):
    return extension(
        "blosc", cname=cname, clevel=3, shuffle=shuffle, typesize=typesize, blocksize=0
    )


GZIP, BZ2, LZ4 = (extension(name) for name in ("numcodecs.gzip", "numcodecs.bz2", "numcodecs.lz4"))
CORE = [extension("gzip", level=5), blosc("zstd", "bitshuffle"), blosc("blosclz", "noshuffle")]
CHAINS = [[BYTES, codec] for codec in CORE] + [[sharding([10, 8], [BYTES, *CORE])]]


@pytest.mark.parametrize("codecs", CHAINS)
@pytest.mark.parametrize("peer", [ZarrPython, TensorStore])
def test_core_codecs(tmp_path, codecs, peer):
    assert_both_ways(tmp_path, v3(SHAPE, CHUNKS, codecs, fill=7), ramp(), 7, peer)


def test_a_compressor_among_the_filters_of_v2(tmp_path):
    metadata = v2(SHAPE, CHUNKS, filters=[{"id": "zlib"}], compressor={"id": "crc32c"})
    assert_both_ways(tmp_path, metadata, ramp(), 0)


@pytest.mark.parametrize("codec", [ZSTD, GZIP, BZ2, LZ4, blosc("lz4hc", "shuffle")])
def test_a_shard_of_unknown_size_that_compresses_a_hundredfold(tmp_path, codec):
    values = np.ones(1 << 16, np.int32)
    metadata = v3([1 << 16], [1 << 16], [sharding([1 << 14]), codec, CRC32C])
    ZarrPython.write(create(tmp_path, metadata), values)
    assert (tmp_path / "c/0").stat().st_size < values.nbytes / 100
    assert read(tmp_path) == values.tobytes()
    values[5] = 2
    write(tmp_path, "5", values[5])
    assert np.array_equal(ZarrPython.read(tmp_path), values)


@pytest.mark.parametrize("codec", [ZSTD, GZIP, BZ2, LZ4, blosc("lz4", "shuffle")])
@pytest.mark.parametrize("size", [1, 100_000])
def test_data_that_does_not_compress(tmp_path, rng, codec, size):
    values = np.frombuffer(rng.randbytes(size), np.uint8)
    write(create(tmp_path, v3([size], [size], [BYTES, codec], "uint8")), "", values)
    assert read(tmp_path) == ZarrPython.read(tmp_path).tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("metadata", "flags", "item_size"),
    [
        (v3([999], [999], [BYTES, blosc("zstd", "bitshuffle", 2)]), 4 << 5 | 4, 2),
        (v3([999], [999], [BYTES, blosc("blosclz", "shuffle")]), 1 << 5 | 1, 4),
        (v3([999], [999], [BYTES, blosc("zlib", "noshuffle")]), 3 << 5, 4),
        (v2([999], [999], compressor={"id": "blosc", "shuffle": 0}), 1 << 5, 4),
        (v2([999], [999], compressor={"id": "blosc", "shuffle": -1}), 1 << 5 | 1, 4),
        (v2([3996], [3996], "|u1", compressor={"id": "blosc", "shuffle": -1}), 1 << 5 | 4, 1),
    ],
)
def test_blosc_follows_its_configuration(tmp_path, metadata, flags, item_size):
    """The flags have the compressor in their top three bits, and the shuffle in bits 0 and 2."""
    write(create(tmp_path, metadata), "", np.ones(999, np.int32))
    header = next(tmp_path.rglob("0")).read_bytes()
    assert (header[2] & 0b11100101, header[3]) == (flags, item_size)


@pytest.mark.parametrize("level", [1, 9])
@pytest.mark.parametrize(("name", "compress"), [("zlib", zlib.compress), ("bz2", bz2.compress)])
def test_the_level_is_followed(tmp_path, name, compress, level):
    metadata = v2(SHAPE, SHAPE, compressor={"id": name, "level": level})
    write(create(tmp_path, metadata), "", ramp())
    header = 2 if name == "zlib" else 4
    assert (tmp_path / "0.0").read_bytes()[:header] == compress(b"", level)[:header]


@pytest.mark.parametrize(("codec", "compress"), [(GZIP, gzip.compress), (BZ2, bz2.compress)])
def test_streams_that_follow_one_another_and_then_padding(tmp_path, codec, compress):
    data = counted(tmp_path, v3([99], [99], [BYTES, codec])).tobytes()
    (tmp_path / "c/0").write_bytes(compress(data[:77]) + compress(data[77:]) + bytes(5))
    assert read(tmp_path) == ZarrPython.read(tmp_path).tobytes() == data


SECONDS = {"unit": "s", "scale_factor": 1}
RECORD = [("a", "<i2"), ("b", "<f8")]
# NumPy's type, its name in v3, the fill value, and that as metadata spells it.
TYPES = [
    ("f2", "float16", 0.1, 0.1),
    ("c8", "complex64", 1.5 - 2j, [1.5, -2]),
    ("c16", "complex128", complex(np.inf, 3), ["Infinity", 3]),
    ("M8[s]", extension("numpy.datetime64", **SECONDS), np.datetime64("NaT", "s"), -(2**63)),
    ("m8[s]", extension("numpy.timedelta64", **SECONDS), 90, 90),
    ("U5", extension("fixed_length_utf32", length_bytes=20), "é😀", "é😀"),
    ("S5", extension("null_terminated_bytes", length_bytes=5), b"ab", "YWI="),
    ("V4", extension("raw_bytes", length_bytes=4), b"abcd", "YWJjZA=="),
]


@pytest.mark.parametrize(("code", "name", "fill", "spelled"), TYPES)
@pytest.mark.parametrize("endian", ["little", "big"])
@pytest.mark.parametrize("version", [2, 3])
def test_data_types(tmp_path, code, name, fill, spelled, endian, version):
    metadata = v3(SHAPE, CHUNKS, [extension("bytes", endian=endian)], name, spelled)
    if version == 2:
        metadata = v2(SHAPE, CHUNKS, np.dtype(code).newbyteorder(endian).str, spelled)
    values = ramp().view(code) if code == "V4" else ramp(code)
    if values.dtype.kind == "c":
        values *= 1 + 2j
    assert_both_ways(tmp_path, metadata, values, fill)


def test_records(tmp_path):
    metadata = v2(SHAPE, CHUNKS, RECORD, "BwAAAAAAAAAEQA==", compressor={"id": "blosc"})
    assert_both_ways(tmp_path, metadata, ramp(RECORD), (7, 2.5))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_types_that_only_tensorstore_has(tmp_path, name):
    values = (ramp() % 100).astype(getattr(ts, name).numpy_dtype)
    metadata = v3(SHAPE, CHUNKS, [extension("bytes", endian="big")], name, 1.5)
    assert_both_ways(tmp_path, metadata, values, 1.5, TensorStore)
