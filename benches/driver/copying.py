"""Family C, its neighbours, and awkward work that should cost little more than a plain twin."""

from dataclasses import replace

import numpy as np
from cases import ALL, Case, Mask, cube, key, outer, points, slab, uniform, varying
from model import COST, SPEEDUP, Claim, Family, Measure, Workload
from numpy import s_
from numpy.random import Generator
from tasks import ours, peers

MILLION = points(uniform(10**6))


def _copy(name: str, case: Case, floor: float, of_memcpy: float = 0) -> Workload:
    """Only the whole array is bounded by memcpy, and is a box, which is all that zarrs reads."""
    labels = ["TensorStore into", "TensorStore read", "zarr loop"]
    labels += ["zarrs retrieve", "zarrs views"] if of_memcpy else []
    gather = ours("Gather", case)
    claims = [Claim(gather, SPEEDUP, peers(case, *labels), floor)]
    claims += [Claim(ours(task, case), COST, [gather], 1.3) for task in ("Scatter", "Fill")]
    if of_memcpy:
        claims.append(Claim(gather, COST, peers(case, "memcpy"), of_memcpy))
    if name.startswith("C1"):
        claims.append(Claim(ours("GatherFortran", case), COST, [gather], 3))
    if "-" not in name:
        # Only a transfer swaps bytes.
        claims.append(Claim(ours("ReadSwapped", case), COST, [ours("Read", case)], 1.3))
    return Workload(name, str(case), claims)


def floors() -> Family:
    workloads = [
        _copy("C1", cube(3, 256, 32, slab()), 1.4, 1.7),
        _copy("C2", cube(3, 256, 8, slab()), 7, 3),
        _copy("C3", cube(3, 256, 32, slab(*s_[::2, ::3, ::2])), 2.5),
        _copy("C4", cube(3, 256, 32, outer(128)), 4),
        _copy("C5", cube(3, 256, 32, MILLION), 5),
    ]
    return Family("C", "Copying", workloads)


def neighbours() -> Family:
    volume, image = ((250, 243, 270), (30, 27, 35)), ((3001, 2777), (190, 170))
    workloads = [
        _copy("C1-odd", Case(*volume, slab()), 1.4, 1.7),
        _copy("C1-rank2-f64", Case(*image, slab(), 8), 1.4, 1.7),
        _copy("C2-f64", cube(3, 200, 7, slab(), 8), 7, 3),
        _copy("C3-u16", Case(*volume, slab(*s_[::3, ::2, ::3]), 2), 2.5),
        _copy("C4-u8", Case(*volume, outer(130), 1), 4),
        _copy("C5-rank2-c128", Case(*image, MILLION, 16), 5),
    ]
    return Family("C-neighbours", "Copying other sizes, ranks and items", workloads)


def _twins(name: str, case: Case, twin: Case, *tasks: str, bound: float = 2) -> Workload:
    claims = [
        Claim(ours(task, case), COST, [ours(task, twin, f"plain {task}")], bound) for task in tasks
    ]
    return Workload(name, str(case), claims)


def _shared_list() -> Workload:
    """A shard for each day, and the same 10^5 cells of each."""
    listed = Case((365, 10**7), (1, 10**4), key(ALL, uniform(10**5)), shards=(1, 10**7))
    boxed = ours("Subdivide", replace(listed, pick=key(ALL, s_[: 10**5])), "a box")
    alone = ours("PlanRows", cube(1, 10**7, 10**4, key(uniform(10**5))), "the list")
    of_both = Measure("x the time", COST.of, sums=True)
    claim = Claim(ours("Subdivide", listed), of_both, [boxed, alone], 2)
    return Workload("shared-list", str(listed), [claim])


def twins(rng: Generator) -> Family:
    plain, both = Case((2880, 5760), (360, 360), key(Mask(2, 2))), ("PlanRows", "Gather")
    thin = Case((2880, 1920, 3), (360, 120, 3), key(Mask(3, 2)))
    strided = Case((2880, 11_520), (360, 720), plain.pick, steps=(1, 2))
    mesh = replace(cube(2, 10**5, 1000, outer(4000)), spelling="Mesh")
    months = varying([rng.integers(30, 32, 12_000), np.array([10]), np.array([10])], key(ALL, 5, 5))
    regular = Case((360_000, 10, 10), (30, 10, 10), months.pick)
    fifths, fourths = (cube(2, 4000, 16, slab(*s_[::n, ::n])) for n in (5, 4))
    grown = (varying([rng.integers(1, 101, n)], key()) for n in (20_000, 2000))
    image = cube(2, 4000, 500, key(), 1)
    column = Claim(ours("ScatterColumn", image), COST, [ours("ScatterScalar", image)], 2)
    workloads = [
        _twins("mask-thin", thin, plain, *both),
        _twins("mask-fortran", replace(plain, spelling="Fortran"), plain, *both, bound=3),
        _twins("mask-reversed", replace(plain, steps=(-1, -1)), plain, *both),
        _twins("mask-strided", strided, plain, *both),
        _twins("mask-permuted", replace(plain, shape=(5760, 2880), order=(1, 0)), plain, *both),
        _twins("broadcast-indices", replace(mesh, spelling="Broadcast"), mesh, "PlanRows"),
        _shared_list(),
        _twins("months", months, regular, "GatherCached"),
        _twins("fifths", fifths, fourths, "GatherCached"),
        Workload("broadcast-column", str(image), [column]),
        # Ten times the calls, at twice the cost of each.
        _twins("resize", next(grown), next(grown), "Resize", bound=20),
    ]
    return Family("twins", "Awkward work beside its plain twin", workloads)
