"""Random grids and transforms, each built in zarrplan and in the peers from one description."""

import itertools
from typing import NamedTuple

import c_abi
import numpy as np
import tensorstore as ts
import zarr_indexing as zi


def cut(rng, total):
    """Positive edges that sum to `total`, often with runs of equal ones."""
    edges, edge = [], rng.randint(1, 5)
    while (left := total - sum(edges)) > 0:
        edge = edge if rng.random() < 0.5 else rng.randint(1, 5)
        edges.append(min(edge, left))
    return edges


def random_sizes(rng, extent):
    """A chunk size, or edges that may reach past the extent."""
    size, kind = rng.randint(1, 6), rng.random()
    if kind < 0.4 or extent == 0:
        return size
    if kind < 0.5:
        return [size] * (-(-extent // size) + rng.randint(0, 1))
    return cut(rng, extent + rng.choice([0, 0, 1, 7]))


def grids(shape, sizes):
    """The same grid in zarrplan and in zarr-indexing."""
    theirs = zi.ChunkGrid.from_sizes(shape, sizes)
    if all(isinstance(size, int) for size in sizes) or 0 in shape:
        return c_abi.handle("grid", "grid_create", len(shape), shape, sizes), theirs
    edges = [
        [size] * -(-extent // size) if isinstance(size, int) else size
        for size, extent in zip(sizes, shape, strict=True)
    ]
    arguments = len(shape), shape, *c_abi.flat(edges), c_abi.NULL
    return c_abi.handle("grid", "grid_create_rectilinear", *arguments), theirs


def random_grids(rng):
    shape = [rng.randint(0, 14) for _ in range(rng.randint(0, 3))]
    if 0 in shape:
        return grids(shape, [rng.randint(1, 6) for _ in shape])
    return grids(shape, [random_sizes(rng, extent) for extent in shape])


class Case(NamedTuple):
    """A transform. Each map is the keyword arguments of TensorStore's OutputIndexMap."""

    origin: tuple
    shape: tuple
    maps: list

    def ours(self):
        return c_abi.from_maps(*self)

    def tensorstore(self):
        output = [ts.OutputIndexMap(**each) for each in self.maps]
        domain = ts.IndexDomain(inclusive_min=self.origin, shape=self.shape)
        return ts.IndexTransform(domain, output)

    def zarr_indexing(self):
        def build(each):
            if "index_array" in each:
                return zi.ArrayMap(**each)
            return zi.DimensionMap(**each) if "input_dimension" in each else zi.ConstantMap(**each)

        return zi.IndexTransform(box(self.origin, self.shape), tuple(map(build, self.maps)))


def box(origin, shape):
    return zi.IndexDomain(tuple(origin), tuple(map(sum, zip(origin, shape, strict=True))))


def random_box(rng, rank, largest=6):
    origin = tuple(rng.randint(-6, 6) for _ in range(rank))
    return origin, tuple(rng.randint(1, largest) for _ in range(rank))


def random_array(rng, shape, values):
    return np.array(rng.choices(values, k=int(np.prod(shape))), np.int64).reshape(shape)


def random_case(rng, storage_origin, storage_shape, diagonals=True):
    """A transform into that box of storage, which is not empty.

    Without `diagonals`, no affine map shares its request axis with another map.
    """
    origin, shape = random_box(rng, rng.randint(0, 3), largest=4)
    axes = range(len(shape))
    for_affine = list(axes) if diagonals else [axis for axis in axes if rng.random() < 0.6]
    for_arrays = [axis for axis in axes if diagonals or axis not in for_affine]
    maps = []
    for low, extent in zip(storage_origin, storage_shape, strict=True):
        kind, stride = rng.random(), rng.choice([1, 1, 1, -1, -1, 2, -2, 3])
        if kind < 0.55 and for_affine:
            axis = rng.choice(for_affine)
            if (reach := stride * (shape[axis] - 1)) in range(1 - extent, extent):
                first = rng.randrange(low - min(reach, 0), low + extent - max(reach, 0))
                offset = first - stride * origin[axis]
                maps.append({"input_dimension": axis, "offset": offset, "stride": stride})
                if not diagonals:
                    for_affine.remove(axis)
                continue
        offset = rng.randrange(low, low + extent)
        if kind < 0.85 and for_arrays:
            varying = rng.sample(for_arrays, rng.randint(1, len(for_arrays)))
            values = [i for i in range(-extent, extent) if 0 <= offset + stride * i - low < extent]
            array = random_array(rng, [shape[a] if a in varying else 1 for a in axes], values)
            maps.append({"index_array": array, "offset": offset, "stride": stride})
        else:
            maps.append({"offset": offset})
    return Case(origin, shape, maps)


def any_case(rng, diagonals=True):
    return random_case(rng, *random_box(rng, rng.randint(0, 3), largest=12), diagonals)


class Cells(NamedTuple):
    """All that a transform means: its domain, and where each cell goes, in C order."""

    origin: tuple
    shape: tuple
    storage: list


def points(origin, shape):
    ranges = [range(low, low + extent) for low, extent in zip(origin, shape, strict=True)]
    return list(itertools.product(*ranges))


def cells(transform):
    """Evaluates a transform of any of the three libraries with that library's own code."""
    theirs = isinstance(transform, ts.IndexTransform | zi.IndexTransform)
    domain = theirs and transform.domain
    origin, shape = (domain.origin, domain.shape) if theirs else c_abi.domain(transform)
    request = points(origin, shape)
    if isinstance(transform, ts.IndexTransform):
        return Cells(origin, shape, [tuple(transform(point)) for point in request])
    batch = np.array(request, np.int64).reshape(len(request), len(shape))
    storage = transform.apply_many(batch) if theirs else c_abi.apply(transform, batch)
    return Cells(origin, shape, list(map(tuple, storage.tolist())))
