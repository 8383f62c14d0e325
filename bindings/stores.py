"""Has zarr-python write the stores that the bindings' tests use, and read what they changed.

    stores.py write FOLDER...
    stores.py check FOLDER...

Tests know a FOLDER as $ZARRPLAN_STORES. It has read/, to be left alone, and change/, a copy of it.
Four manifests say what each store must give. Each has a line for a store or node, with spaces
between its fields and commas inside a list. "-" is an empty list.

stores.txt: NAME, DATA TYPE, SHAPE, and CODECS beyond the planner's, of read/NAME.zarr.
    Cell n, counted in C order from 0, stands for the number 1 + n % 113. A bool is whether the
    number is odd, and a complex value is (number, -number). The fill value stands for 120. If the
    name starts with "missing", the cells whose first index is below 8 are not stored. A binding
    changes change/NAME.zarr: the cells that are neither first nor last on any axis (at rank 0, the
    one cell) become 1 + (n + 51) % 113.

strings.txt: NAME and SHAPE of read/NAME.zarr, which a binding reads and changes likewise.
    A number k stands for k % 4 times "é" and then k's digits, but for "" if 10 divides k.

damaged.txt: NAME, STATUS, and WORDS, of damaged/NAME.zarr, an int32 array of shape (8, 8).
    Opening it and reading either all of it or only its first cell must fail with the status, and
    with a message that has each of the words.

nodes.txt: STORE, PATH, KIND, NAMES and TITLE of each node in read/STORE, a folder or a zip file.
    The root's path is "/". The names of a "group" are its arrays and then its groups, each sorted,
    and those of an "array" are its dimension names. The title is its attribute of that name. Each
    array is float32, of shape (13, 10), with the cells of stores.txt.
"""

import json
import shutil
import sys
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numcodecs  # type: ignore[import-untyped]
import numpy as np
import numpy.typing as npt
import zarr
from zarr.codecs import BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec, TransposeCodec, ZstdCodec

FILL = 120
FIRST_STORED = 8


def text(number: int) -> str:
    return f"{'é' * (number % 4)}{number}" if number % 10 else ""


def joined(items: Any) -> str:
    return ",".join(map(str, items)) or "-"


@dataclass(frozen=True)
class Store:
    name: str
    dtype: str
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    options: dict[str, Any] = field(default_factory=dict)
    codecs: tuple[str, ...] = ()

    def items(self, numbers: npt.ArrayLike) -> npt.NDArray[Any]:
        values = np.asarray(numbers)
        if self.dtype in ("str", "variable_length_bytes", "S9", "U6"):
            strings = np.array(np.frompyfunc(text, 1, 1)(values), object)
            if self.dtype in ("str", "U6"):
                return strings
            return np.array(np.frompyfunc(str.encode, 1, 1)(strings), object)
        kind = np.dtype(self.dtype).kind
        if kind == "b":
            values = values % 2
        elif kind == "c":
            values = values * (1 - 1j)
        return np.asarray(values, self.dtype)

    def contents(self, changed: bool) -> npt.NDArray[Any]:
        cells = np.arange(np.prod(self.shape, dtype=int)).reshape(self.shape)
        numbers = np.array(1 + cells % 113)
        if self.name.startswith("missing"):
            numbers[:FIRST_STORED] = FILL
        if changed:
            interior = (slice(1, -1),) * len(self.shape)
            numbers[interior] = 1 + (cells[interior] + 51) % 113
        return self.items(numbers)

    def write(self, folder: Path) -> Path:
        path = folder / f"{self.name}.zarr"
        options: dict[str, Any] = {"compressors": None, **self.options}
        array = zarr.create_array(
            path,
            shape=self.shape,
            chunks=self.chunks,
            dtype=self.dtype,
            fill_value=self.items(FILL)[()],
            **options,
        )
        array[...] = self.contents(changed=False)
        return path

    def line(self) -> str:
        return f"{self.name} {np.dtype(self.dtype).name} {joined(self.shape)} {joined(self.codecs)}"


V2 = {"zarr_format": 2}
BIG = BytesCodec(endian="big")
SHARDS = {"shards": (8, 8)}
NESTED = ShardingCodec(
    chunk_shape=(4, 4),
    codecs=[ShardingCodec(chunk_shape=(2, 2), codecs=[TransposeCodec(order=(1, 0)), BIG])],
    index_location="start",
)
TRANSPOSED = {"filters": [TransposeCodec(order=(2, 0, 1))]}
CRC32C = {"compressors": Crc32cCodec()}
GZIP = {"compressors": GzipCodec(level=1)}
ZLIB = {"compressors": {"id": "zlib", "level": 1}}
ZSTD = {"compressors": ZstdCodec()}
BLOSC: dict[str, Any] = {"cname": "zstd", "clevel": 3, "shuffle": "bitshuffle"}


def v2(codec: str, dtype: str = "int32", role: str = "compressors", /, **options: Any) -> Store:
    chain = V2 | {role: [numcodecs.get_codec({"id": codec, **options})]}
    return Store(f"v2-{codec}", dtype, (13, 10), (8, 8), chain, (codec,))


def v3(codec: str, dtype: str = "int32", role: str = "compressors", **options: Any) -> Store:
    chain = {role: [{"name": codec, "configuration": options}]}
    return Store(codec.replace(".", "-"), dtype, (13, 10), (8, 8), chain, (codec,))


STORES = [
    Store("plain", "int32", (13, 10), (4, 4)),
    Store("v2-f-order", "float64", (7, 6, 5), (3, 4, 2), V2 | {"order": "F"}),
    Store("v2-big-endian", ">u2", (13, 10), (4, 4), V2),
    Store("big-endian", "int64", (13, 10), (4, 4), {"serializer": BIG}),
    Store("transposed", "int16", (7, 6, 5), (3, 4, 2), TRANSPOSED),
    Store("sharded", "float32", (25, 18), (4, 4), SHARDS),
    Store("nested", "int32", (25, 18), (8, 8), {"serializer": NESTED}),
    Store("missing", "int32", (13, 10), (4, 4)),
    Store("missing-sharded", "float64", (25, 18), (4, 4), {"shards": (12, 8)}),
    Store("rank0", "float64", (), ()),
    Store("bytes", "uint8", (300,), (64,)),
    Store("bool", "bool", (13, 10), (4, 4)),
    Store("complex", "complex64", (13, 10), (4, 4), {"serializer": BIG}),
    Store("crc32c", "int32", (13, 10), (4, 4), CRC32C, ("crc32c",)),
    Store("crc32c-sharded", "int32", (25, 18), (4, 4), SHARDS | CRC32C, ("crc32c",)),
    Store("gzip", "float32", (13, 10), (4, 4), GZIP, ("gzip",)),
    Store("gzip-sharded", "int32", (25, 18), (4, 4), SHARDS | GZIP, ("gzip",)),
    Store("v2-zlib", "int32", (13, 10), (4, 4), V2 | ZLIB, ("zlib",)),
    Store("zstd", "int32", (13, 10), (4, 4), ZSTD, ("zstd",)),
    Store("zstd-sharded", "float32", (25, 18), (4, 4), SHARDS | ZSTD, ("zstd",)),
    v3("blosc", **BLOSC),
    v3("numcodecs.lz4"),
    v3("numcodecs.bz2"),
    v3("numcodecs.crc32"),
    v3("numcodecs.fletcher32"),
    v3("numcodecs.shuffle", elementsize=4),
    v3("numcodecs.bitround", "float32", "filters", keepbits=8),
    v2("blosc", cname="lz4", shuffle=1),
    v2("zstd", level=1),
    v2("lzma", preset=0),
    v2("adler32"),
    v2("quantize", "float64", "filters", digits=2, dtype="<f8", astype="<f4"),
    v2("delta", "int32", "filters", dtype="<i4"),
    v2("fixedscaleoffset", "float64", "filters", offset=1, scale=2, dtype="<f8", astype="|u1"),
    v2("astype", "int32", "filters", encode_dtype="<i2", decode_dtype="<i4"),
    v2("packbits", "bool", "filters"),
]

STRINGS = [
    Store("strings", "str", (13, 10), (4, 4), ZSTD),
    Store("strings-sharded", "str", (25, 18), (4, 4), SHARDS | ZSTD),
    Store("missing-strings", "str", (13, 10), (4, 4)),
    Store("v2-strings", "str", (13, 10), (4, 4), V2 | ZLIB),
    Store("byte-strings", "variable_length_bytes", (13, 10), (4, 4)),
    Store("fixed-text", "U6", (13, 10), (4, 4)),
    Store("v2-fixed-bytes", "S9", (13, 10), (4, 4), V2),
]


@dataclass(frozen=True)
class Damaged:
    name: str
    options: dict[str, Any]
    damage: Callable[[bytes], bytes]
    words: tuple[str, ...] = ("c/0/0",)
    key: str = "c/0/0"
    status: str = "PARSE"

    def write(self, folder: Path) -> None:
        path = Store(self.name, "int32", (8, 8), (4, 4), self.options).write(folder) / self.key
        path.write_bytes(self.damage(path.read_bytes()))

    def line(self) -> str:
        return f"{self.name} {self.status} {joined((f'{self.name}.zarr', *self.words))}"


def flipped(at: int) -> Callable[[bytes], bytes]:
    return lambda old: old[:at] + bytes([old[at] ^ 1]) + old[at:][1:]


def members(**changes: Any) -> Callable[[bytes], bytes]:
    return lambda old: json.dumps(json.loads(old) | changes).encode()


def first_chunk_in_index(old: bytes) -> bytes:
    """Points the first entry of an index of four at the shard's last 32 bytes and beyond."""
    return old[:-64] + (len(old) - 32).to_bytes(8, "little") + old[-56:]


CHECKED_ZSTD = {"compressors": ZstdCodec(checksum=True)}
UNCHECKED_INDEX = ShardingCodec(chunk_shape=(2, 2), index_codecs=[BytesCodec()])
HUGE = {"name": "regular", "configuration": {"chunk_shape": [1 << 20, 1 << 20]}}
UNKNOWN = [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "rot13"}]

DAMAGED = [
    Damaged("short", {}, lambda old: old[:-1]),
    Damaged("long", {}, lambda old: old + b"\0"),
    Damaged("empty", ZSTD, lambda old: b""),
    Damaged("bad-crc32c", CRC32C, flipped(20), ("c/0/0", "crc32c")),
    Damaged("bad-gzip", GZIP, flipped(-6), ("c/0/0", "gzip")),
    Damaged("bad-zstd", CHECKED_ZSTD, flipped(-1), ("c/0/0", "zstd")),
    Damaged("cut-blosc", v3("blosc", **BLOSC).options, lambda old: old[:20], ("c/0/0", "blosc")),
    Damaged("bad-index", SHARDS, flipped(-30)),
    Damaged("cut-shard", SHARDS, lambda old: old[:40]),
    Damaged("past-the-end", {"serializer": UNCHECKED_INDEX}, first_chunk_in_index),
    Damaged("cut-metadata", {}, lambda old: old[:-9], (), "zarr.json"),
    Damaged("unknown-codec", {}, members(codecs=UNKNOWN), ("rot13",), "zarr.json", "UNSUPPORTED"),
    Damaged("huge-chunk", ZSTD, members(chunk_grid=HUGE), (), "zarr.json", "LIMIT"),
]

NODES = [
    ("/", "group", ("rain", "température", "inner"), "Weather"),
    ("rain", "array", ("time", "station"), "Rain"),
    ("température", "array", ("time", "station"), "°C"),
    ("inner", "group", ("0",), "Inner"),
    ("inner/0", "array", ("y", "x"), "Level"),
]
DATASETS = ["dataset.zarr", "v2-dataset.zarr", "dataset.zip"]


def write_dataset(path: Path, zarr_format: Literal[2, 3]) -> None:
    cells = Store("", "float32", (13, 10), (8, 8)).contents(changed=False)
    for node, kind, names, title in NODES:
        attributes: dict[str, Any] = {"title": title}
        where: dict[str, Any] = {"path": node.strip("/"), "zarr_format": zarr_format}
        if kind == "group":
            zarr.create_group(path, attributes=attributes, **where)
            continue
        if zarr_format == 2:
            attributes["_ARRAY_DIMENSIONS"] = names
        else:
            where["dimension_names"] = names
        where["name"] = where.pop("path")
        zarr.create_array(path, data=cells, chunks=(8, 8), attributes=attributes, **where)
    zarr.consolidate_metadata(path)


def write_zip(folder: Path, path: Path) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        # Of two entries with one name, the last counts.
        archive.writestr("rain/c/0/0", b"replaced")
        for file in sorted(folder.rglob("*")):
            if file.is_file():
                archive.write(file, file.relative_to(folder))


def write(folders: list[Path]) -> None:
    first, *others = folders
    for store in STORES + STRINGS:
        store.write(first / "read")
    for damaged in DAMAGED:
        damaged.write(first / "damaged")
    v3_dataset, v2_dataset, zipped = (first / "read" / name for name in DATASETS)
    write_dataset(v3_dataset, 3)
    write_dataset(v2_dataset, 2)
    write_zip(v3_dataset, zipped)
    shutil.copytree(first / "read", first / "change")

    manifests = {
        "stores": [store.line() for store in STORES],
        "strings": [f"{store.name} {joined(store.shape)}" for store in STRINGS],
        "damaged": [damaged.line() for damaged in DAMAGED],
        "nodes": [
            f"{dataset} {node} {kind} {joined(names)} {title}"
            for dataset in DATASETS
            for node, kind, names, title in NODES
        ],
    }
    for name, lines in manifests.items():
        (first / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for folder in others:
        shutil.copytree(first, folder, dirs_exist_ok=True)


def faults(folder: Path) -> list[str]:
    found = []
    for store in STORES + STRINGS:
        path = folder / "change" / f"{store.name}.zarr"
        actual = np.asarray(zarr.open_array(path, mode="r")[...]).astype(object)
        wrong = np.argwhere(actual != store.contents(changed=True))
        if len(wrong):
            found.append(f"{path}: {len(wrong)} cells are wrong, first {wrong[0].tolist()}")
    return found


def main(arguments: list[str]) -> str | None:
    # zarr-python warns of each type and codec that is not yet in the v3 specification.
    warnings.simplefilter("ignore")
    match arguments:
        case ["write", *folders] if folders:
            write([Path(folder) for folder in folders])
            return None
        case ["check", *folders] if folders:
            return "\n".join(fault for folder in folders for fault in faults(Path(folder))) or None
        case _:
            return __doc__


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
