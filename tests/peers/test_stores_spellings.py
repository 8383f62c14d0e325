"""The same array, spelled in each way that writers do, reads the same in zarr_io."""

import json

import numpy as np
import pytest
from example_programs import read, write
from peer_stores import (
    BYTES,
    PEERS,
    ZSTD,
    counted,
    create,
    extension,
    metadata_file,
    sharding,
    v2,
    v3,
)


def create_with_fill(store, metadata, spelling):
    text = json.dumps(metadata | {"fill_value": "@"}).replace('"@"', spelling)
    metadata_file(store, metadata).write_text(text)


FILL_VALUES = [
    ("bool", "true", True),
    ("bool", "false", False),
    ("bool", "1", True),
    ("int8", "-128", -128),
    ("int16", "-2.0", -2),
    ("int32", "1e3", 1000),
    ("int32", "null", 0),
    ("int64", "-9223372036854775808", -(2**63)),
    ("int64", "9223372036854775807", 2**63 - 1),
    ("int64", "9007199254740993", 2**53 + 1),
    ("uint8", "255", 255),
    ("uint64", "18446744073709551615", 2**64 - 1),
    ("uint64", '"18446744073709551614"', 2**64 - 2),
    ("float32", "0.1", 0.1),
    ("float32", "-3.4028234663852886E+38", np.finfo("f4").min),
    ("float32", '"NaN"', np.nan),
    ("float32", "NaN", np.nan),
    ("float32", '"-Infinity"', -np.inf),
    ("float32", '"0x7fa00001"', np.uint32(0x7FA00001).view("f4")),
    ("float64", "7", 7.0),
    ("float64", "-0.0", -0.0),
    ("float64", "5e-324", 5e-324),
    ("float64", '"Infinity"', np.inf),
    ("float64", "Infinity", np.inf),
    ("float64", "-Infinity", -np.inf),
    ("float64", '"0xFFF8000000000123"', np.uint64(0xFFF8000000000123).view("f8")),
]


@pytest.mark.parametrize(("dtype", "spelling", "value"), FILL_VALUES)
@pytest.mark.parametrize("endian", ["little", "big"])
@pytest.mark.parametrize("version", [2, 3])
def test_fill_values(tmp_path, dtype, spelling, value, endian, version):
    stored = np.dtype(dtype).newbyteorder(endian)
    metadata = v3([3], [2], [extension("bytes", endian=endian)], dtype)
    create_with_fill(tmp_path, metadata if version == 3 else v2([3], [2], stored.str), spelling)
    fill = np.array([value], dtype)
    assert read(tmp_path) == fill.tobytes() * 3
    write(tmp_path, "0", np.zeros(1, dtype))
    chunk = (tmp_path / ("c/0" if version == 3 else "0")).read_bytes()
    assert chunk == bytes(fill.itemsize) + fill.astype(stored).tobytes()


def test_a_null_fill_value_in_v2_is_zero(tmp_path):
    create(tmp_path, v2([3], [2], "<f4", None, filters=[]))
    assert read(tmp_path) == bytes(12)
    assert all(peer.read(tmp_path).tolist() == [0, 0, 0] for peer in PEERS)


DECOYS = {
    "fill_value": 1,
    "codecs": ["gzip"],
    'a "NaN" \\': [float("nan"), -float("inf"), 1e300, True, None, "\\", "température 😀"],
}
SAVED_FORMS = {
    "BOM": lambda metadata: "\ufeff" + json.dumps(metadata),
    "CRLF": lambda metadata: json.dumps(metadata, indent="\t").replace("\n", "\r\n") + "\r\n",
    "compact": lambda metadata: json.dumps(metadata, separators=",:", sort_keys=True),
    "attributes": lambda metadata: json.dumps({"attributes": DECOYS} | metadata),
    "UTF-8": lambda metadata: json.dumps({"attributes": DECOYS} | metadata, ensure_ascii=False),
    "half an emoji": lambda metadata: json.dumps({"attributes": {"cut": "\ud83d"}} | metadata),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize("metadata", [v2([5], [2], fill=9), v3([5], [4], [sharding([2])], fill=9)])
def test_metadata_as_saved(tmp_path, form, metadata):
    PEERS[0].write(create(tmp_path, metadata), np.int32([1, 2, 9, 9, 9]))
    metadata_file(tmp_path, metadata).write_bytes(SAVED_FORMS[form](metadata).encode())
    assert read(tmp_path) == np.int32([1, 2, 9, 9, 9]).tobytes()


def test_bare_names(tmp_path):
    full = v3([5], [4], [sharding([2], [BYTES, ZSTD, {"name": "crc32c"}])], "uint8")
    PEERS[0].write(create(tmp_path, full), np.uint8([1, 2, 3, 4, 5]))
    codecs = [sharding([2], ["bytes", "zstd", "crc32c"], [BYTES, "crc32c"])]
    create(tmp_path, v3([5], [4], codecs, {"name": "uint8"}, chunk_key_encoding="default"))
    write(tmp_path, "1", np.uint8(20))
    assert read(tmp_path) == bytes([1, 20, 3, 4, 5])
    assert PEERS[1].read(create(tmp_path, full)).tolist() == [1, 20, 3, 4, 5]


def frame_without_size(data):
    """A zstd frame (RFC 8878) with a 128 KiB window, no content size and uncompressed blocks."""
    frame = bytes.fromhex("28b52ffd 00 38")
    for start in range(0, len(data), 1000):
        block, last = data[start : start + 1000], start + 1000 >= len(data)
        frame += (len(block) << 3 | last).to_bytes(3, "little") + block
    return frame


SKIPPABLE_FRAME = bytes.fromhex("502a4d18 02000000 abcd")
FRAMINGS = {
    "no content size": frame_without_size,
    "two frames": lambda data: frame_without_size(data[:77]) + frame_without_size(data[77:]),
    "skippable frames": lambda data: SKIPPABLE_FRAME + frame_without_size(data) + SKIPPABLE_FRAME,
}


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("serializer", [BYTES, sharding([10_000])])
def test_zstd_framing(tmp_path, framing, serializer):
    values = counted(tmp_path, v3([50_000], [50_000], [serializer]))
    chunk = tmp_path / "c/0"
    chunk.write_bytes(FRAMINGS[framing](chunk.read_bytes()))
    create(tmp_path, v3([50_000], [50_000], [serializer, ZSTD]))
    assert read(tmp_path) == values.tobytes()
