"""Each refusal of zarr_io exits with 1, names its cause and leaves the store as it was."""

import resource

import numpy as np
import pytest
from example_programs import leak_check, program, read, run, zarr_io
from peer_stores import (
    BYTES,
    CRC32C,
    ZSTD,
    counted,
    create,
    extension,
    sharding,
    snapshot,
    v2,
    v3,
)

SHAPE, CHUNKS = [8, 8], [4, 4]
# Part of each of the four objects, of which the one that the tests damage comes last.
SELECTION, REQUEST_SIZE, LAST = "1:7, 1:7", 6 * 6 * 4, "c/1/1"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def assert_refused(
    store, *causes, verbs=("read", "write"), selection=SELECTION, size=REQUEST_SIZE, **options
):
    file = store.parent / "cells"
    file.write_bytes(b"\x55" * size)
    before = snapshot(store.parent)
    for verb in verbs:
        done = zarr_io(verb, store, selection, file, **options)
        assert (done.returncode, done.stdout) == (1, ""), done.stderr
        assert all(cause in done.stderr for cause in causes), done.stderr
        assert snapshot(store.parent) == before


def damage(store, metadata, change):
    """Also removes the first objects, so that a write makes a directory before it fails."""
    counted(store, metadata)
    for key in ("c/0/0", "c/0/1"):
        (store / key).unlink()
    (store / "c/0").rmdir()
    (store / LAST).write_bytes(change((store / LAST).read_bytes()))


GZIP, UNKNOWN = extension("gzip", level=1), extension("numcodecs.zfpy")
UNSUPPORTED = [
    ("numcodecs.zfpy", v3(SHAPE, CHUNKS, [BYTES, UNKNOWN])),
    ("snappy", v3(SHAPE, CHUNKS, [BYTES, ZSTD, "snappy"])),
    ("numcodecs.categorize", v3(SHAPE, CHUNKS, [extension("numcodecs.categorize"), BYTES])),
    ("reshape", v3(SHAPE, CHUNKS, [extension("reshape", shape=[-1]), BYTES])),
    ("zfp", v3(SHAPE, CHUNKS, [extension("zfp", mode="reversible")])),
    ("zfpy", v3(SHAPE, CHUNKS, [sharding([2, 2]), UNKNOWN])),
    ("zfpy", v3(SHAPE, CHUNKS, [sharding([2, 2], [BYTES, UNKNOWN])])),
    ("zfpy", v3(SHAPE, CHUNKS, [sharding([2, 2], [sharding([1, 1], [BYTES, UNKNOWN])])])),
    ("gzip", v3(SHAPE, CHUNKS, [sharding([2, 2], index_codecs=[BYTES, GZIP])])),
    ("gzip", v3(SHAPE, CHUNKS, [sharding([2, 2], [sharding([1, 1], [BYTES], [BYTES, GZIP])])])),
    ("zfpy", v2(SHAPE, CHUNKS, compressor={"id": "zfpy"})),
    ("categorize", v2(SHAPE, CHUNKS, filters=[{"id": "categorize"}])),
    ("string", v3(SHAPE, CHUNKS, ["vlen-utf8"], "string", "")),
    ("quaternion", v3(SHAPE, CHUNKS, dtype="quaternion")),
    ("|O", v2(SHAPE, CHUNKS, "|O")),
    ("|i4", v2(SHAPE, CHUNKS, "|i4")),
    ("middle", v3(SHAPE, CHUNKS, [extension("bytes", endian="middle")])),
    ("zstd", v3(SHAPE, CHUNKS, [ZSTD, BYTES])),
    ("hexagonal", v3(SHAPE, CHUNKS, chunk_grid={"name": "hexagonal"})),
]


@pytest.mark.parametrize(("name", "metadata"), UNSUPPORTED)
def test_unsupported_metadata(store, name, metadata):
    counted(store, v3(SHAPE, CHUNKS) if metadata["zarr_format"] == 3 else v2(SHAPE, CHUNKS))
    assert_refused(create(store, metadata), name)
    assert_refused(store, name, selection="0:0", size=0)


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        ("bool", 2),
        ("int8", 128),
        ("int8", -129),
        ("uint8", -1),
        ("int32", 0.5),
        ("int32", "NaN"),
        ("int32", "0x10"),
        ("int64", -(2**63) - 1),
        ("uint64", 2**64),
        ("float32", "0x7ff8000000000000"),
        ("float32", "none"),
        ("float32", ""),
        ("float64", [0, 0]),
    ],
)
def test_invalid_fill_value(store, dtype, fill):
    assert_refused(create(store, v3(SHAPE, CHUNKS, dtype=dtype, fill=fill)), "fill_value", dtype)


@pytest.mark.parametrize("selection", ["8", "-9", "[0, 8]", "1, 2, 3", "::0", "1:2:3:4", "[1", "x"])
def test_bad_selection_gives_the_librarys_message(store, selection):
    counted(store, v3(SHAPE, CHUNKS))
    message = run(program("explain"), store / "zarr.json", selection).stderr
    assert message.startswith("explain: selection: ")
    message = message.removeprefix("explain: selection: ")
    assert_refused(store, f"{store}: {message}", selection=selection)


@pytest.mark.parametrize("size", [0, REQUEST_SIZE - 1, REQUEST_SIZE + 1, 2 * REQUEST_SIZE])
def test_file_of_the_wrong_size(store, size):
    counted(store, v3(SHAPE, CHUNKS))
    assert_refused(store, "size", f"{size} bytes", str(REQUEST_SIZE), verbs=["write"], size=size)


def flip(position):
    def change(data):
        changed = bytearray(data)
        changed[position] ^= 1
        return changed

    return change


def last_slot(offset, size):
    return lambda data: data[:-16] + np.array([offset, size], "<u8").tobytes()


CHECKED, UNCHECKED = sharding([2, 2]), sharding([2, 2], index_codecs=[BYTES])
DAMAGE = {
    "index checksum": ([CHECKED], flip(-1), "checksum"),
    "index entry": ([CHECKED], flip(-20), "checksum"),
    "leading index entry": ([sharding([2, 2], location="start")], flip(0), "checksum"),
    "nested index": ([sharding([4, 4], [CHECKED])], flip(-21), "checksum"),
    "range past the end": ([UNCHECKED], last_slot(120, 16), "range"),
    "range past int64": ([UNCHECKED], last_slot(2**63, 16), "slot 3"),
    "range in the index": ([UNCHECKED], last_slot(60, 16), "range"),
    "half-absent slot": ([UNCHECKED], last_slot(2**64 - 1, 16), "slot 3"),
    "empty shard": ([CHECKED], lambda data: b"", "truncated"),
    "shard shorter than its index": ([CHECKED], lambda data: data[:67], "truncated"),
    "shard cut in its index": ([CHECKED], lambda data: data[:-1], "checksum"),
    "shard cut in a body": ([sharding([2, 2], location="start")], lambda data: data[:-1], "range"),
    "checksum after a shard": ([CHECKED, CRC32C], flip(0), "checksum"),
    "zstd after a shard": ([CHECKED, ZSTD], lambda data: data[:-1], "truncated"),
    "empty inner chunk": ([UNCHECKED], last_slot(0, 0), "truncated"),
    "short chunk": ([BYTES], lambda data: data[:-4], "truncated"),
    "empty chunk": ([BYTES], lambda data: b"", "truncated"),
    "long chunk": ([BYTES], lambda data: data + b"\0", "too long"),
    "chunk checksum": ([BYTES, CRC32C], flip(3), "checksum"),
    "chunk shorter than a checksum": ([BYTES, CRC32C], lambda data: data[:3], "truncated"),
    "short zstd chunk": ([BYTES, ZSTD], lambda data: data[:-1], "truncated"),
    "empty zstd chunk": ([BYTES, ZSTD], lambda data: b"", "truncated"),
    "not zstd": ([BYTES, ZSTD], flip(0), "zstd"),
    "endless zstd": ([BYTES, ZSTD], lambda data: data * 5000, "too long"),
}
for name in "blosc", "bz2", "gzip", "lz4", "zlib":
    codecs = [BYTES, extension(f"numcodecs.{name}")]
    DAMAGE[f"short {name} chunk"] = codecs, lambda data: data[:-1], "truncated"
    DAMAGE[f"empty {name} chunk"] = codecs, lambda data: b"", "truncated"
    DAMAGE[f"not {name}"] = codecs, lambda data: b"\xff" * len(data), name
DAMAGE["gzip checksum"] = [BYTES, GZIP], flip(-5), "damaged"
DAMAGE["endless gzip"] = [BYTES, GZIP], lambda data: data * 5000, "too long"
DAMAGE["two chunks in one"] = [BYTES, GZIP], lambda data: data * 2, "too long"


@pytest.mark.parametrize("case", DAMAGE)
def test_damaged_object(store, case):
    codecs, change, cause = DAMAGE[case]
    damage(store, v3(SHAPE, CHUNKS, codecs), change)
    assert_refused(store, LAST, cause, env=leak_check())
    assert read(store, "4:, 0") == np.int32([33, 41, 49, 57]).tobytes()


def test_a_range_in_the_index_of_a_shard_that_is_read_in_part(store):
    damage(store, v3(SHAPE, CHUNKS, [UNCHECKED]), last_slot(60, 16))
    assert_refused(store, LAST, verbs=["read"], selection="7, 7")


@pytest.mark.parametrize("change", [lambda data: data[:-4], lambda data: data * 2])
def test_a_chunk_of_the_wrong_size_that_is_read_in_part(store, change):
    damage(store, v3(SHAPE, CHUNKS), change)
    assert_refused(store, LAST, "not 64", verbs=["read"], selection="[4, 0], [4, 0]")


@pytest.mark.parametrize(
    "options",
    [{"id": "zlib", "level": 77}, {"id": "bz2", "level": 0}, {"id": "blosc", "cname": "x"}],
)
def test_a_configuration_that_cannot_encode(store, options):
    create(store, v2(SHAPE, CHUNKS, compressor=options))
    assert_refused(store, f"codec {options['id']}", list(options)[1], verbs=["write"])


def test_a_directory_in_place_of_a_covered_chunk(store):
    (create(store, v3(SHAPE, CHUNKS)) / LAST).mkdir(parents=True)
    assert_refused(store, LAST, "folder", verbs=["read"], selection="")
    assert_refused(store, LAST, "Is a directory", verbs=["write"], selection="", size=256)


def test_a_file_in_place_of_a_directory(store):
    (create(store, v3(SHAPE, CHUNKS)) / "c").mkdir()
    (store / "c/1").touch()
    assert_refused(store, "c/1/0", "Not a directory", verbs=["write"], selection="", size=256)


def test_the_last_object_cannot_be_written(store):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    create(store, v3([2, 100], [1, [1, 99]]))
    options = {"selection": "0", "size": 400, "preexec_fn": limit_file_size}
    assert_refused(store, "c/0/1", "too large", verbs=["write"], **options)


def test_a_selection_too_large_to_hold(store):
    assert_refused(create(store, v3([2**62, 2**62], [1, 1])), "selection", selection="")


def test_no_array(store):
    assert_refused(store, "zarr.json", ".zarray")
    assert_refused(create(store, {"zarr_format": 3, "node_type": "group"}), "group")


@pytest.mark.parametrize("arguments", [[], ["--outer"], ["copy", "a", "", "b"], ["read", "a", ""]])
def test_usage(arguments):
    done = run(program("zarr_io"), *arguments)
    assert done.returncode == 2
    assert done.stderr.startswith("usage: zarr_io")
