"""Recipes for the inputs of harness/src/input.rs: a grid, and a selection drawn from a seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.random import Generator
from stored import Array, Shape, Stored, times
from workers import SCRATCH

type Json = dict[str, Any]
type Indices = Callable[[Generator, int], Array]
"""Draws a list for an axis of some extent."""
type Term = int | slice | Indices | Mask | Ranges
type Pick = Callable[[Generator, Shape], Json]
"""Draws a selection from a view of some shape."""

ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Case:
    shape: Shape
    chunks: Sequence[int | list[int]]
    """Each axis's chunk size, or all of its edges."""
    pick: Pick
    item_size: int = 4
    shards: Shape | None = None
    order: Shape = ()
    steps: Shape = ()
    spelling: str = "Plain"
    stored: Stored | None = None

    def __str__(self) -> str:
        chunks = ("varying" if isinstance(size, list) else str(size) for size in self.chunks)
        return f"{times(self.shape)} / {'x'.join(chunks)}"

    def draw(self, seed: int) -> Json:
        rank = len(self.shape)
        order, steps = self.order or range(rank), self.steps or (1,) * rank
        view = tuple(-(-self.shape[a] // abs(step)) for a, step in zip(order, steps, strict=True))
        return {
            "shape": self.shape,
            "edges": [size if isinstance(size, list) else [size] for size in self.chunks],
            "shards": self.shards,
            "item_size": self.item_size,
            "view": {"order": list(order), "steps": steps},
            "selection": self.pick(np.random.default_rng(seed), view),
            "spelling": self.spelling,
            "files": self.stored and str(self.stored.folder()),
        }


def cube(rank: int, extent: int, chunk: int, pick: Pick, item_size: int = 4) -> Case:
    return Case((extent,) * rank, (chunk,) * rank, pick, item_size)


def varying(edges: Sequence[Array], pick: Pick) -> Case:
    return Case(tuple(int(axis.sum()) for axis in edges), [axis.tolist() for axis in edges], pick)


def _saved(array: Array) -> str:
    path = SCRATCH / uuid4().hex
    array.tofile(path)
    return str(path)


def uniform(count: int) -> Indices:
    return lambda rng, extent: rng.integers(extent, size=count)


def ascending(count: int) -> Indices:
    return lambda rng, extent: np.sort(rng.integers(extent, size=count))


def given(*indices: int) -> Indices:
    return lambda *_: np.array(indices)


@dataclass(frozen=True)
class Ranges:
    """Ascending and disjoint, at random places."""

    count: int
    length: int

    def starts(self, rng: Generator, extent: int) -> Array:
        skipped = ascending(self.count)(rng, extent - self.count * self.length + 1)
        return skipped + np.arange(self.count) * self.length

    def listed(self, rng: Generator, extent: int) -> Array:
        return np.ravel(self.starts(rng, extent)[:, None] + np.arange(self.length))


@dataclass(frozen=True)
class Mask:
    """Random cells; or balls or cubes at random places, of half the radius to all of it."""

    rank: int
    percent: int
    radius: int = 0
    is_round: bool = True

    def draw(self, rng: Generator, shape: Shape) -> Array:
        if not self.radius:
            return rng.integers(100, size=shape, dtype=np.uint8) < self.percent
        mask, count = np.zeros(shape, bool), 0
        while count * 100 < mask.size * self.percent:
            centre, radius = rng.integers(shape), rng.integers(self.radius // 2, self.radius + 1)
            low, high = np.maximum(centre - radius, 0), np.minimum(centre + radius + 1, shape)
            box = tuple(map(slice, low, high))
            squares = sum((axis - at) ** 2 for axis, at in zip(np.ogrid[box], centre, strict=True))
            new = ((squares <= radius**2) | (not self.is_round)) & ~mask[box]
            mask[box] |= new
            count += int(new.sum())
        return mask


def key(*terms: Term) -> Pick:
    """As in NumPy: lists on neighbouring axes are points, and axes left over are taken whole."""

    def index(term: Term, rng: Generator, shape: Shape) -> Json:
        match term:
            case int():
                return {"kind": "at", "at": term}
            case slice():
                cells = range(shape[0])[term]
                return {"kind": "slice", "start": cells[0], "count": len(cells), "step": cells.step}
            case Mask(rank):
                file = _saved(term.draw(rng, shape[:rank]))
                return {"kind": "mask", "file": file, "shape": shape[:rank]}
            case Ranges(_, length):
                ranges = term.starts(rng, shape[0])[:, None] + [0, length]
                return {"kind": "ranges", "file": _saved(ranges)}
        return {"kind": "list", "file": _saved(term(rng, shape[0]))}

    def draw(rng: Generator, shape: Shape) -> Json:
        indices, remaining = [], iter(terms)
        while shape:
            term = next(remaining, ALL)
            indices.append(index(term, rng, shape))
            shape = shape[term.rank if isinstance(term, Mask) else 1 :]
        return {"kind": "key", "key": indices}

    return draw


def slab(*slices: slice) -> Pick:
    def draw(rng: Generator, shape: Shape) -> Json:
        axes = key(*slices)(rng, shape)["key"]
        parts = {name: [axis[name] for axis in axes] for name in ("start", "count", "step")}
        return {"kind": "slab", **parts}

    return draw


def points(indices: Indices, kind: str = "points") -> Pick:
    return lambda rng, shape: {"kind": kind, "files": [_saved(indices(rng, n)) for n in shape]}


def outer(count: int) -> Pick:
    return points(uniform(count), "outer")


def mask(percent: int) -> Pick:
    return lambda rng, shape: {"kind": "mask", "file": _saved(Mask(0, percent).draw(rng, shape))}


def boxes(count: int, side: int) -> Pick:
    def draw(rng: Generator, shape: Shape) -> Json:
        starts = rng.integers(np.subtract(shape, side) + 1, size=(count, len(shape)))
        return {"kind": "boxes", "starts": starts.tolist(), "count": [side] * len(shape)}

    return draw


def blocks(count: int, step: int, block: int) -> Pick:
    return lambda *_: {"kind": "blocks", "count": count, "step": step, "block": block}
