"""Has zarr-python write the stores that the bindings' tests use, and read what they changed.

    stores.py write FOLDER...
    stores.py check FOLDER=CODEC,CODEC...

A FOLDER, which tests know as $ZARRPLAN_STORES, holds each store twice: read/NAME.zarr, to be left
alone, and change/NAME.zarr. stores.txt has a line for each: its name, its Zarr v3 data type, its
shape and the codecs that a host needs for it. Lists are joined by commas, and "-" is an empty one.

Cell n, counted in C order from 0, stands for the number 1 + n % 113. A bool is whether the number
is odd, and a complex value is (number, -number). The fill value stands for 120. In a store whose
name starts with "missing", the cells whose first index is below 8 are not stored.

A binding changes every store whose codecs it has, in the same way: cells that are neither first
nor last on any axis (at rank 0, the one cell) become 1 + (n + 51) % 113.
"""

import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import zarr
from zarr.codecs import BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec, TransposeCodec, ZstdCodec

FILL = 120
FIRST_STORED = 8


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

    def write(self, folder: Path) -> None:
        options: dict[str, Any] = {"compressors": None, **self.options}
        array = zarr.create_array(
            folder / f"{self.name}.zarr",
            shape=self.shape,
            chunks=self.chunks,
            dtype=self.dtype,
            fill_value=self.items(FILL)[()],
            **options,
        )
        array[...] = self.contents(changed=False)

    def line(self) -> str:
        shape, codecs = ",".join(map(str, self.shape)), ",".join(self.codecs)
        return f"{self.name} {np.dtype(self.dtype).name} {shape or '-'} {codecs or '-'}\n"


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
    Store("zstd", "int32", (13, 10), (4, 4), {"compressors": ZstdCodec()}, ("zstd",)),
]


def write(folders: list[Path]) -> None:
    original = folders[0] / "read"
    for store in STORES:
        store.write(original)
    for folder in folders:
        if folder / "read" != original:
            shutil.copytree(original, folder / "read")
        shutil.copytree(original, folder / "change")
        (folder / "stores.txt").write_text("".join(store.line() for store in STORES))


def faults(folder: Path, codecs: set[str]) -> list[str]:
    found = []
    for store in STORES:
        path = folder / "change" / f"{store.name}.zarr"
        actual = zarr.open_array(path, mode="r")[...]
        wrong = np.argwhere(actual != store.contents(changed=codecs.issuperset(store.codecs)))
        if len(wrong):
            found.append(f"{path}: {len(wrong)} cells are wrong, first {wrong[0].tolist()}")
    return found


def main(arguments: list[str]) -> str | None:
    match arguments:
        case ["write", *folders] if folders:
            write([Path(folder) for folder in folders])
            return None
        case ["check", *hosts] if hosts:
            found = []
            for host in hosts:
                folder, _, codecs = host.partition("=")
                found += faults(Path(folder), set(codecs.split(",")))
            return "\n".join(found) or None
        case _:
            return __doc__


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
