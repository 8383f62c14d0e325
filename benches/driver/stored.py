"""Arrays in folders. zarr-python writes each once, and it is kept under build/ with its values."""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from workers import DATA

type Array = NDArray[Any]
type Shape = tuple[int, ...]


def times(shape: Shape) -> str:
    return "x".join(map(str, shape))


def _smooth(shape: Shape, plane: int) -> tuple[Array, Array]:
    """One plane of a smooth field, and of noise."""
    y, x = np.ogrid[: shape[1], : shape[2]]
    field = np.sin(plane / 23) * np.cos(y / 41) + np.sin(x / 37 + y / 59)
    return field, np.random.default_rng(plane).standard_normal(shape[1:], np.float32)


def volume(shape: Shape, plane: int) -> Array:
    field, noise = _smooth(shape, plane)
    return np.asarray(2000 + 400 * field + 4 * noise, np.uint16)


def temperature(shape: Shape, plane: int) -> Array:
    """Rounded as an instrument's readings are, or it would hardly compress."""
    field, noise = _smooth(shape, plane)
    return np.asarray(np.round((280 + 15 * field + 0.3 * noise) * 256) / 256, np.float32)


def polynomial(shape: Shape, plane: int) -> Array:
    """The values of the zarrs project's zarr_benchmarks."""
    y, x = np.ogrid[: shape[1], : shape[2]]
    return np.asarray((x + y * y // 32 + plane**3) % 65536, np.uint16)


@dataclass(frozen=True)
class Stored:
    """A name that starts with v2- has that format. `options` are zarr.create_array's."""

    name: str
    planes: Callable[[Shape, int], Array]
    shape: Shape
    chunks: Shape
    shards: Shape | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return " / ".join(map(times, filter(None, (self.shape, self.shards, self.chunks))))

    @property
    def data_type(self) -> str:
        return self.planes((1, 1, 1), 0).dtype.name

    def values_file(self) -> Path:
        def write(path: Path) -> None:
            with path.open("wb") as file:
                for plane in range(self.shape[0]):
                    file.write(self.planes(self.shape, plane).tobytes())

        return kept(f"{self.planes.__name__}-{times(self.shape)}.bin", write)

    def values(self) -> Array:
        return np.memmap(self.values_file(), self.data_type, "r", shape=self.shape)

    def create(self, path: Path) -> zarr.Array[Any]:
        """An empty array, in place of whatever was there."""
        shutil.rmtree(path, ignore_errors=True)
        return zarr.create_array(
            path,
            shape=self.shape,
            chunks=self.chunks,
            shards=self.shards,
            dtype=self.data_type,
            zarr_format=2 if self.name.startswith("v2-") else 3,
            **self.options,
        )

    def folder(self) -> Path:
        name = f"{self.name}-{times(self.shape)}"
        return kept(name, lambda path: self.create(path).__setitem__(..., self.values()))

    def repeated(self, count: int) -> Path:
        """So many of it along the first axis, whose chunks must be single planes."""

        def link(path: Path) -> None:
            replace(self, shape=(count * self.shape[0], *self.shape[1:])).create(path)
            for plane in range(count * self.shape[0]):
                chunks = self.folder() / f"c/{plane % self.shape[0]}"
                shutil.copytree(chunks, path / f"c/{plane}", copy_function=os.link)

        return kept(f"{self.folder().name}-{count}", link) if count > 1 else self.folder()


def kept(name: str, write: Callable[[Path], None]) -> Path:
    path, partial = DATA / name, DATA / f"{name}.partial"
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        write(partial)
        partial.rename(path)
    return path


def let_age(folder: Path) -> None:
    """A checked cache keeps nothing of a file that has only just changed."""
    time.sleep(max(0, folder.stat().st_ctime + 4 - time.time()))


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@cache
def words(count: int) -> Array:
    """Strings of 5 to 30 random letters."""
    rng = np.random.default_rng(0)
    letters = rng.integers(ord("a"), ord("z") + 1, (count, 30), np.uint8)
    letters[np.arange(30) >= rng.integers(5, 31, (count, 1))] = 0
    return letters.view("S30").ravel().astype("T")


def folder_of_words(count: int) -> Path:
    def write(path: Path) -> None:
        zarr.create_array(path, data=words(count), chunks=(1 << 16,), overwrite=True)

    return kept(f"words-{count}", write)
