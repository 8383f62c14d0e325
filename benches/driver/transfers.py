"""Whole transfers of uncompressed chunks: F against NumPy, H against HDF5, T against TensorStore."""

from dataclasses import replace

import numpy as np
from cases import (
    ALL,
    Case,
    Mask,
    Pick,
    Ranges,
    ascending,
    blocks,
    boxes,
    cube,
    given,
    key,
    points,
    slab,
    uniform,
)
from model import SPEEDUP, Claim, Family, Measure, Workload
from numpy import s_
from stored import Array, Shape, Stored
from tasks import ours, peers

# NumPy is allowed 2 µs for the calls that chunks take.
OF_NUMPY = Measure("x NumPy's time", lambda it, numpy: it.time / (numpy.time + 2e-6))

# For each array: its shape, chunks and item size, and then selections, or orders of its axes.
FLAT: dict[str, tuple[Shape, Shape, int, dict[str, Pick | Shape]]] = {
    "image": ((2048, 4096, 3), (256, 256, 3), 1, {
        "all": key(),
        "bgr": key(ALL, ALL, s_[::-1]),
        "channels": key(ALL, ALL, given(2, 0)),
        "channel": key(ALL, ALL, 1),
        "halved": key(s_[::2], s_[::2]),
        "mirrored": key(ALL, s_[::-1]),
        "patches": key(Mask(2, 20, radius=64, is_round=False)),
        "mask": key(Mask(3, 30)),
        "planar": (2, 0, 1),
    }),
    "planes": ((3, 2048, 2048), (1, 512, 512), 2, {
        "interleaved": (1, 2, 0),
        "quartered": key(ALL, s_[::4], s_[::4]),
    }),
    "climate": ((720, 180, 360), (24, 45, 90), 4, {
        "map": key(301),
        "series": key(ALL, 100, 200),
        "daily": key(s_[::24]),
        "land": key(ALL, Mask(2, 30, radius=20)),
        "runs": key(Ranges(8, 15).listed),
        "stations": key(ALL, uniform(1000), uniform(1000)),
        "flipped": key(ALL, s_[::-1]),
        "rolled": key(ALL, ALL, lambda _, n: np.roll(np.arange(n), n // 2)),
    }),
    "table": ((262_144, 64), (4096, 64), 8, {
        "batch": key(uniform(512)),
        "shuffle": key(lambda rng, n: rng.permutation(n)),
        "mask": key(Mask(1, 30)),
        "columns": key(ALL, given(3, 17, 42)),
        "transposed": (1, 0),
    }),
    "volume": ((320,) * 3, (32,) * 3, 2, {
        "plane0": key(150),
        "plane1": key(ALL, 150),
        "plane2": key(ALL, ALL, 150),
        "crop": key(*s_[50:250, 70:270, 45:245]),
        "halved": key(*s_[::2, ::2, ::2]),
        "points": key(*[uniform(300_000)] * 3),
        "blobs": key(Mask(3, 25, radius=24)),
    }),
    "vector": ((1 << 24,), (1 << 17,), 4, {
        "reversed": key(s_[::-1]),
        "thirds": key(s_[::3]),
        "random": key(uniform(10**6)),
        "sorted": key(ascending(10**6)),
        "runs": key(Ranges(2000, 1000).listed),
        "sparse": key(Mask(1, 1)),
        "dense": key(Mask(1, 50)),
    }),
}  # fmt: skip


def flat() -> Family:
    workloads = []
    for array, (shape, chunks, item_size, picks) in FLAT.items():
        for name, pick in picks.items():
            case = Case(shape, chunks, key(), item_size)
            case = (
                replace(case, order=pick) if isinstance(pick, tuple) else replace(case, pick=pick)
            )
            claims = [
                Claim(ours(task, case), OF_NUMPY, peers(case, f"NumPy {task.lower()}"), 2.5)
                for task in ("Read", "Write")
            ]
            workloads.append(Workload(f"{array}-{name}", str(case), claims))
    return Family("F", "Everyday selections", workloads, mean=0.58, leading=2)


def _read(name: str, case: Case, floor: float, *labels: str) -> Workload:
    claim = Claim(ours("Read", case), SPEEDUP, peers(case, *labels), floor)
    return Workload(name, str(case), [claim])


def from_memory() -> Family:
    def line(pick: Pick) -> Case:
        return cube(1, 1 << 25, 1 << 16, pick)

    def volume(pick: Pick) -> Case:
        return cube(3, 256, 32, pick)

    workloads = [
        _read("H1", line(blocks(8191, 4096, 1024)), 1.2, "HDF5 blocks", "HDF5 boxes"),
        _read("H2", line(key(Ranges(32, 100_000))), 1, "HDF5 boxes"),
        _read("H3", line(key(Ranges(1024, 1500))), 2, "HDF5 boxes"),
        _read("H4", line(key(Ranges(4096, 16))), 15, "HDF5 boxes"),
        _read("H5", volume(boxes(64, 32)), 2, "HDF5 boxes"),
        _read("H6", volume(boxes(4096, 4)), 5, "HDF5 boxes"),
        _read("H7", volume(slab(*[s_[100:101]] * 3)), 2.5, "HDF5 boxes", "HDF5 elements"),
        _read("H8", volume(slab(*[s_[40:56]] * 3)), 2, "HDF5 boxes"),
        _read("H9", volume(points(uniform(10))), 2.5, "HDF5 elements"),
    ]
    return Family("H", "Reads from memory", workloads)


def numbered(shape: Shape, plane: int) -> Array:
    """Each cell holds its own number in C order."""
    size = shape[1] * shape[2]
    return np.arange(plane * size, (plane + 1) * size, dtype=np.uint32)


def from_files() -> Family:
    array = Stored("raw", numbered, (256, 512, 512), (32,) * 3, (128,) * 3, {"compressors": None})

    def read(name: str, pick: Pick, floor: float) -> Workload:
        case = Case(array.shape, array.chunks, pick, shards=array.shards, stored=array)
        return _read(name, case, floor, "TensorStore")

    workloads = [
        read("T1", key(*s_[24:40, 24:40, 120:136]), 5),
        read("T2", slab(*s_[::64, ::2, ::2]), 5.5),
        read("T3", points(uniform(1000)), 5.5),
        read("T4", boxes(64, 32), 1),
    ]
    return Family("T", "Reads from raw shards", workloads)
