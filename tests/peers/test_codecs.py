"""Each built-in codec against numcodecs, which wraps c-blosc. Ours are reached through one chunk."""

import itertools
import json
import lzma
import struct

import numcodecs as nc
import numpy as np
import pytest
import tensorstore as ts
import zarr
from c_abi import NULL, Refused, call, ffi, handle

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")


def opened(root, selection=""):
    store = handle("store", "store_open", str(root).encode(), 0, NULL)
    array = handle("array", "array_open", store, b"")
    return handle("array", "array_select_text", array, selection.encode(), 0)


def read(root, like, selection=""):
    out = np.empty(like.shape, like.dtype.newbyteorder("="))
    call("array_read", opened(root, selection), NULL, ffi.from_buffer(out.view("u1")), out.nbytes)
    return out.astype(like.dtype)


def write(root, values):
    values = values.astype(values.dtype.newbyteorder("="))
    call("array_write", opened(root), NULL, ffi.from_buffer(values.view("u1")), values.nbytes)


def describe(root, values, config):
    """Makes `root` a v2 array of one chunk, which is the file `0`."""
    document = {"zarr_format": 2, "shape": values.shape, "chunks": values.shape, "order": "C"}
    document |= {"dtype": values.dtype.str, "fill_value": None, "filters": None}
    (root / ".zarray").write_text(json.dumps(document | {"compressor": config}))


def sample(dtype, count=20_011):
    """A noisy wave with a flat stretch, and a stretch that repeats from far back."""
    noise = np.random.default_rng(count).random(count)
    values = 60 + 40 * np.sin(np.arange(count) / 300) + 8 * noise
    values[count // 2 :][: count // 10] = 17
    values[count - count // 8 :] = values[: count // 8]
    return values > 60 if dtype == "?" else values.astype(dtype)


def as_bytes(buffer):
    return buffer.tobytes() if isinstance(buffer, np.ndarray) else bytes(buffer)


def both_ways(root, codec, values, rng):
    """Returns what we store, and what numcodecs does."""
    describe(root, values, codec.get_config())
    (root / "0").write_bytes(theirs := as_bytes(codec.encode(values)))
    expected = np.frombuffer(as_bytes(codec.decode(theirs)), values.dtype)
    assert read(root, values).tobytes() == expected.tobytes()
    start, step = rng.randrange(len(values)), rng.choice([1, 7, 1000])
    for stop in (start + 1, rng.randint(start + 1, len(values))):
        part = expected[start:stop:step]
        assert read(root, part, f"{start}:{stop}:{step}").tobytes() == part.tobytes()
    write(root, values)
    ours = (root / "0").read_bytes()
    assert as_bytes(codec.decode(ours)) == expected.tobytes()
    return ours, theirs


def raw_lzma(*filters):
    return nc.LZMA(format=lzma.FORMAT_RAW, filters=list(filters))


DELTA = {"id": lzma.FILTER_DELTA, "dist": 4}
LZMA1 = {"id": lzma.FILTER_LZMA1, "preset": 1, "lc": 1, "lp": 2, "pb": 0}
LZMA2 = {"id": lzma.FILTER_LZMA2, "preset": 1}
COMPRESSORS = [
    *(nc.Zstd(level, level == 1) for level in (-3, 0, 1, 3, 9)),
    *(codec(level) for codec in (nc.GZip, nc.Zlib) for level in (0, 1, 4, 9)),
    *(nc.LZ4(), nc.LZ4(8), nc.BZ2(1), nc.BZ2(9)),
    *(nc.LZMA(check=check, preset=0) for check in (-1, 0, 1, 10)),
    nc.LZMA(),
    nc.LZMA(preset=4 | lzma.PRESET_EXTREME),
    nc.LZMA(format=lzma.FORMAT_ALONE, preset=1),
    raw_lzma(LZMA1),
    raw_lzma(DELTA, {"id": lzma.FILTER_X86}, LZMA2),
]


@pytest.mark.parametrize("codec", COMPRESSORS, ids=repr)
def test_compressors(tmp_path, codec, rng):
    ours, theirs = both_ways(tmp_path, codec, sample("u2", 150_001), rng)
    assert len(ours) <= 1.05 * len(theirs)
    both_ways(tmp_path, codec, sample("u1", 1), rng)


@pytest.mark.parametrize("shuffle", [0, 1, 2, -1])
@pytest.mark.parametrize("name", ["blosclz", "lz4", "lz4hc", "zlib", "zstd"])
def test_blosc(tmp_path, name, shuffle, rng):
    for dtype, block in itertools.product(["u1", "u2", "S3", "f4", "i8", "c16", "U5"], [0, 3000]):
        values = sample(dtype, rng.choice([5, 129, 8192, 20_011]))
        both_ways(
            tmp_path, nc.Blosc(name, rng.choice([0, 1, 5, 5, 8]), shuffle, block), values, rng
        )
    # With so many blocks, the threads of c-blosc store them in any order.
    both_ways(tmp_path, nc.Blosc(name, 1, shuffle), sample("u2", 400_000), rng)
    both_ways(tmp_path, nc.Blosc(name, 5, shuffle), np.frombuffer(rng.randbytes(9000), "u4"), rng)


def test_blosc_blocks_in_any_order(tmp_path):
    values, codec = sample("u2"), nc.Blosc("zstd", 1, 1, 4096)
    frame = codec.encode(values)
    count = -(-values.nbytes // struct.unpack_from("<I", frame, 8)[0])
    starts = struct.unpack_from(f"<{count}I", frame, 16)
    ends = dict(itertools.pairwise([*sorted(starts), len(frame)]))
    blocks = [frame[start : ends[start]] for start in reversed(starts)]
    moved = list(itertools.accumulate(map(len, blocks[:-1]), initial=16 + 4 * count))
    frame = frame[:16] + struct.pack(f"<{count}I", *reversed(moved)) + b"".join(blocks)
    assert count > 2 and codec.decode(frame) == values.tobytes()
    describe(tmp_path, values, codec.get_config())
    (tmp_path / "0").write_bytes(frame)
    assert np.array_equal(read(tmp_path, values), values)
    assert np.array_equal(read(tmp_path, values[::5000], "::5000"), values[::5000])


def test_blosc_with_snappy(tmp_path):
    """numcodecs is built without snappy, and TensorStore with it."""
    values = sample("u2")
    describe(tmp_path, values, {"id": "blosc", "cname": "snappy", "clevel": 5, "shuffle": 1})
    theirs = ts.open({"driver": "zarr", "kvstore": f"file://{tmp_path}"}).result()
    theirs.write(values).result()
    frame = (tmp_path / "0").read_bytes()
    assert frame[2] >> 5 == 2 and len(frame) < values.nbytes
    assert np.array_equal(read(tmp_path, values), values)
    write(tmp_path, values[::-1])
    assert np.array_equal(theirs.read().result(), values[::-1])


CHECKSUMS = (nc.CRC32, nc.CRC32C, nc.Adler32)
EXACT = [
    *(("u1", codec(location=location)) for codec in CHECKSUMS for location in ("start", "end")),
    *((dtype, nc.Fletcher32()) for dtype in ("u1", "f8")),
    *(("c16", nc.Shuffle(size)) for size in (0, 1, 2, 4, 8, 16)),
    *((dtype, nc.Delta(dtype)) for dtype in ("u1", ">i2", "u8", "f2", "f4", "f8")),
    *(("i4", nc.Delta("i4", stored)) for stored in ("i1", "i8")),
    ("u2", nc.Delta("u2", "i4")),
    ("f8", nc.Delta("f8", "f4")),
    *((dtype, nc.BitRound(bits)) for dtype in ("f2", "f4", "f8") for bits in (0, 3, 10)),
    *((dtype, nc.Quantize(digits, dtype)) for dtype in ("f4", "f8") for digits in (-1, 0, 1, 3)),
    (">f8", nc.Quantize(2, ">f8", "f4")),
    *(("f4", nc.FixedScaleOffset(10.1, 3.3, "f4", to)) for to in ("u2", ">i4", "f2", "f4", None)),
    ("f8", nc.FixedScaleOffset(100, 1000, "f8", "i4")),
    ("i4", nc.FixedScaleOffset(10, 1, "i4", "u1")),
    *(("f8", nc.AsType(stored, "f8")) for stored in ("f2", ">f4", "i2", "u8")),
    *(("i2", nc.AsType(stored, "i2")) for stored in ("i1", "i8", "f4", ">i2")),
    ("?", nc.PackBits()),
]


@pytest.mark.parametrize(("dtype", "codec"), EXACT, ids=repr)
def test_filters_and_checksums_store_the_same_bytes(tmp_path, dtype, codec, rng):
    for count in (1, 8, 2011):
        ours, theirs = both_ways(tmp_path, codec, sample(dtype, count), rng)
        assert ours == theirs


def test_fletcher32_where_its_sums_wrap(tmp_path, rng):
    for values in (np.zeros(9, "u1"), np.full(4, 255, "u1"), np.full(3 << 19, 255, "u1")):
        ours, theirs = both_ways(tmp_path, nc.Fletcher32(), values, rng)
        assert ours == theirs


def test_bitround_keeps_special_values_in_either_byte_order(tmp_path):
    special = np.array([0x7F800001, 0xFFFFFFFF, 0x7F800000, 0x80000000], "u4").view("f4")
    values = np.concatenate([special, np.array([1.3], "f4")])
    for dtype in ("<f4", ">f4"):
        describe(tmp_path, values.astype(dtype), {"id": "bitround", "keepbits": 2})
        write(tmp_path, values)
        found = read(tmp_path, values)
        assert found[:4].tobytes() == special.tobytes() and found[4] == 1.25


def named(name, **configuration):
    return {"name": name, "configuration": configuration}


@pytest.mark.parametrize("endian", ["little", "big"])
@pytest.mark.parametrize(
    "array_codec",
    [
        named("numcodecs.bitround", keepbits=5),
        named("numcodecs.quantize", digits=1),
        named("numcodecs.fixedscaleoffset", offset=3, scale=10, astype="int16"),
        named("numcodecs.astype", encode_dtype="float32"),
    ],
    ids=lambda codec: codec["name"],
)
def test_v3_filters_before_bytes(tmp_path, array_codec, endian):
    values = sample("f8")
    options = {"filters": [array_codec], "serializer": named("bytes", endian=endian)}
    theirs = zarr.create_array(tmp_path, data=values, chunks=values.shape, **options)
    expected = theirs[...]
    assert np.array_equal(read(tmp_path, values), expected)
    write(tmp_path, values[::-1])
    assert np.array_equal(theirs[...], expected[::-1])


def test_the_other_packbits_of_v3_is_not_taken_for_that_of_numcodecs(tmp_path):
    zarr.create_array(tmp_path, shape=8, dtype="?")
    document = json.loads((tmp_path / "zarr.json").read_text())
    document["codecs"] = [named("packbits", padding_encoding="first_byte")]
    (tmp_path / "zarr.json").write_text(json.dumps(document))
    with pytest.raises(Refused, match="UNSUPPORTED.*packbits"):
        opened(tmp_path)


def create(root, data_type, **members):
    """With a compressor the array is of v2, and `data_type` is spelled so."""
    store = handle("store", "store_open", str(root).encode(), 0, NULL)
    if "compressor" in members:
        members |= {"zarr_format": 2, "shape": [2011], "chunks": [2011], "dtype": data_type}
        text = json.dumps(members | {"order": "C", "fill_value": 0}).encode()
        handle("array", "array_create_from_json", store, b"", text)
    else:
        shapes, text = (1, [2011], NULL, NULL), json.dumps(members).encode()
        handle("array", "array_create", store, b"", data_type.encode(), *shapes, text)


@pytest.mark.parametrize(
    "members",
    [
        *({"codecs": [name]} for name in ("zstd", "blosc", "gzip", "crc32c")),
        *({"compressor": {"id": name}} for name in ("zstd", "blosc", "gzip", "zlib", "bz2")),
        {"codecs": [named("blosc", shuffle=-1, clevel="3"), named("gzip", level=-1)]},
        {"compressor": {"id": "blosc", "shuffle": "bitshuffle", "typesize": 4}},
        {"compressor": {"id": "zstd", "level": 4.0, "checksum": False}},
    ],
    ids=json.dumps,
)
def test_both_peers_read_what_is_created_with_few_options(tmp_path, members):
    is_v2, values = "compressor" in members, sample("f4", 2011)
    create(tmp_path, "<f4" if is_v2 else "float32", **members)
    write(tmp_path, values)
    spec = {"driver": "zarr" if is_v2 else "zarr3", "kvstore": f"file://{tmp_path}"}
    assert np.array_equal(ts.open(spec).result().read().result(), values)
    assert np.array_equal(zarr.open_array(tmp_path)[...], values)


@pytest.mark.parametrize(
    "name", ["zstd", "blosc", "zlib", "lz4", "bz2", "lzma", "crc32", "fletcher32", "shuffle"]
)
def test_zarr_python_reads_a_codec_of_numcodecs_created_with_no_options(tmp_path, name):
    create(tmp_path, "int16", codecs=[f"numcodecs.{name}"])
    write(tmp_path, values := sample("i2", 2011))
    assert np.array_equal(zarr.open_array(tmp_path)[...], values)


@pytest.mark.parametrize(
    ("codec", "cause"),
    [
        (named("zlib"), 'its name is "numcodecs.zlib"'),
        (named("zstd", level=23), "level: expected an integer"),
        (named("gzip", speed=1), 'no option "speed"'),
        (named("blosc", cname="snappy"), "snappy"),
        (named("blosc", typesize=256), "typesize"),
        (named("crc32c", location="start"), "location"),
        (named("numcodecs.bitround", keepbits=3), "float32"),
        (named("numcodecs.packbits"), "booleans"),
        (named("numcodecs.delta"), "dtype"),
        (named("numcodecs.lzma", filters=[LZMA2]), "format 3"),
    ],
)
def test_what_a_peer_would_refuse_is_not_created(tmp_path, codec, cause):
    with pytest.raises(Refused, match=f"PARSE.*codec {codec['name']}: .*{cause}"):
        create(tmp_path, "int32", codecs=[codec])
    assert not list(tmp_path.iterdir())


def test_a_zstd_checksum_is_not_created_in_v2(tmp_path):
    with pytest.raises(Refused, match="PARSE.*checksum"):
        create(tmp_path, "<f4", compressor={"id": "zstd", "checksum": True})
