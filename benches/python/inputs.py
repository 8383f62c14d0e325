"""An array and a selection as the harness sends them, and the jobs that are timed on them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

DTYPES = {1: "uint8", 2: "uint16", 4: "float32", 8: "float64", 16: "complex128"}


@dataclass(frozen=True)
class Job:
    run: Callable[[], Any]
    """The timed work."""
    is_right: Callable[[Any], bool]
    """Judges what the first run returned."""
    traffic: Callable[[], dict[str, int] | None] = lambda: None
    """The requests and bytes of the first run."""


class Input:
    def __init__(self, message: dict[str, Any]) -> None:
        self.shape = tuple(message["shape"])
        self.chunks = tuple(edges[0] if len(edges) == 1 else edges for edges in message["edges"])
        self.shards = message["shards"] and tuple(message["shards"])
        self.dtype = np.dtype(DTYPES[message["item_size"]])
        selection = message["selection"]
        self.kind: str = selection["kind"]
        self.view: dict[str, list[int]] = message["view"]
        self.files: str | None = message["files"]
        self.selection: tuple[Any, ...]
        if self.kind == "slab":
            self.selection = tuple(
                map(_slice, selection["start"], selection["count"], selection["step"])
            )
        elif self.kind == "key":
            self.selection = tuple(map(_index, selection["key"]))
        elif self.kind == "boxes":
            self.selection = tuple(
                tuple(map(_slice, start, selection["count"])) for start in selection["starts"]
            )
        elif self.kind == "mask":
            self.selection = (np.fromfile(selection["file"], bool).reshape(self.shape),)
        else:
            self.selection = tuple(np.fromfile(file, np.int64) for file in selection["files"])

    def indexer(self, array: Any) -> Any:
        """What the selection is given to: the peers spell their modes alike."""
        if self.kind == "slab":
            return array
        return array.oindex if self.kind == "outer" else array.vindex

    def numpy_selection(self) -> tuple[Any, ...]:
        return np.ix_(*self.selection) if self.kind == "outer" else self.selection

    def random_array(self, seed: int = 0) -> Array:
        values = np.random.default_rng(seed).integers(1, 256, self.shape, np.uint8)
        return np.asarray(values, self.dtype)

    def touched_chunks(self) -> Array:
        """The coordinates of the touched chunks, in C order."""
        coordinates = self.selection
        if self.kind == "slab":
            coordinates = tuple(np.arange(axis.start, axis.stop, axis.step) for axis in coordinates)
        elif self.kind == "mask":
            coordinates = np.nonzero(coordinates[0])
        chunks = tuple(map(_chunks_of, coordinates, self.chunks))
        touched = np.zeros([axis.max() + 1 for axis in chunks], bool)
        touched[np.ix_(*chunks) if self.kind in ("slab", "outer") else chunks] = True
        return np.argwhere(touched)

    def touches(self, chunks: Any) -> bool:
        return np.array_equal(chunks, self.touched_chunks())


def _slice(start: int, count: int, step: int = 1) -> slice:
    stop = start + (count - 1) * step + (1 if step > 0 else -1)
    return slice(start, None if stop < 0 else stop, step)


def _index(index: dict[str, Any]) -> Any:
    match index["kind"]:
        case "at":
            return index["at"]
        case "slice":
            return _slice(index["start"], index["count"], index["step"])
        case "list":
            return np.fromfile(index["file"], np.int64)
        case "mask":
            return np.fromfile(index["file"], bool).reshape(index["shape"])
    raise ValueError(f"no Python peer takes {index['kind']}")


def _chunks_of(coordinates: Array, edges: int | list[int]) -> Array:
    if isinstance(edges, int):
        return coordinates // edges
    return np.searchsorted(np.cumsum(edges), coordinates, "right")
