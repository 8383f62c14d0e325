"""Family P, its neighbours, and the inputs on which a planner could fall off a cliff."""

from math import expm1, prod

import numpy as np
from cases import Case, Ranges, ascending, cube, mask, outer, points, slab, uniform, varying
from model import COST, GROWTH, SPEEDUP, Claim, Family, Measure, Workload, known
from numpy import s_
from numpy.random import Generator
from stored import Array
from tasks import ours, peers

ALLOCATIONS = Measure(" allocations", lambda it, _: known(it.allocations), weighs=True)

# The peers that do comparable work. zarr's setup does none on a box, and writes nothing for sorted
# indices; elsewhere its walk can only be slower. It has two indexers for a single list.
BOX = "zarr-indexing", "zarr walk", "zarrs subsets"
SORTED = "zarr-indexing", "zarr walk"
GROUPED = "zarr-indexing", "zarr setup"
LIST = *GROUPED, "zarr outer setup"

M = 10**6
MILLION = points(uniform(M))


def _memory(case: Case, count: int) -> Claim:
    """The bound is (16k + 32) n + 8k m bytes, for n points on k axes in m chunks."""
    axes = zip(case.shape, case.chunks, strict=True)
    chunks = prod(len(size) if isinstance(size, list) else -(-n // size) for n, size in axes)
    touched = -chunks * expm1(-count / chunks)
    bound = (16 + 8 * touched / count) * len(case.shape) + 32
    measure = Measure(" B a point", lambda it, _: known(it.peak) / count, weighs=True)
    return Claim(ours("Plan", case), measure, (), round(bound))


def _plan(name: str, case: Case, floor: float, labels: tuple[str, ...], count: int = 0) -> Workload:
    """With a `count` of points, their memory is bounded too."""
    plan = ours("PlanRows" if name.startswith("P12") else "Plan", case)
    claims = [Claim(plan, SPEEDUP, peers(case, *labels), floor)]
    if name == "P5":
        claims.append(Claim(plan, SPEEDUP, peers(case, "zarr setup")))
    return Workload(name, str(case), claims + ([_memory(case, count)] if count else []))


def _slice(name: str, case: Case, floor: float) -> Workload:
    plan = ours("PlanSlice", case)
    claims = [Claim(plan, SPEEDUP, peers(case, *BOX), floor), Claim(plan, ALLOCATIONS, (), 2)]
    return Workload(name, str(case), [*claims, Claim(ours("ReadRows", case), ALLOCATIONS, (), 0)])


def _sparse_matrix(runs: Ranges) -> Case:
    return cube(1, 11_600_000_000, 89_351_824, points(runs.listed))


def floors(rng: Generator) -> Family:
    workloads = [
        _plan("P1", cube(3, 110, 10, slab()), 50, BOX),
        _plan("P2", cube(3, 128, 8, slab()), 40, BOX),
        _plan("P3", cube(2, 1000, 10, points(uniform(10_000))), 6.5, GROUPED),
        _plan("P4", cube(3, 4096, 64, MILLION), 7, GROUPED, M),
        _plan("P5", cube(1, 10**9, 10**5, points(ascending(10 * M))), 1.4, SORTED, 10 * M),
        _plan("P6", cube(1, 10**9, 10**5, points(uniform(10 * M))), 10, LIST, 10 * M),
        _plan("P7", cube(2, 10**5, 1000, outer(1000)), 10, GROUPED),
        _plan("P8", varying([rng.integers(1, 2000, 10**5)], MILLION), 6, LIST, M),
        _plan("P9", cube(2, 4096, 256, mask(1)), 15, GROUPED),
        _plan("P10", cube(2, 4096, 256, mask(50)), 15, GROUPED),
        _slice("P11-1", cube(3, 256, 32, slab(*[s_[40:56]] * 3)), 2.5),
        _slice("P11-8", cube(3, 256, 32, slab(*[s_[48:80]] * 3)), 8),
        _plan("P12", _sparse_matrix(Ranges(1024, 1450)), 3, SORTED),
    ]
    return Family("P", "Planning", workloads)


def neighbours(rng: Generator) -> Family:
    line = 1, 777_777_777, 77_773
    workloads = [
        _plan("P1-rank2", Case((1003, 777), (27, 21), slab()), 50, BOX),
        _plan("P2-rank4", cube(4, 53, 7, slab()), 40, BOX),
        _plan("P3-rank3", cube(3, 215, 11, points(uniform(12_345))), 6.5, GROUPED),
        _plan("P4-rank2", Case((50_021, 40_009), (97, 83), MILLION), 7, GROUPED, M),
        _plan("P4-rank5", cube(5, 150, 13, MILLION), 7, GROUPED, M),
        _plan("P5-odd", cube(*line, points(ascending(7 * M))), 1.4, SORTED, 7 * M),
        _plan("P6-odd", cube(*line, points(uniform(3 * M))), 10, LIST, 3 * M),
        _plan("P7-rank3", cube(3, 30_011, 999, outer(700)), 10, GROUPED),
        _plan("P8-rank2", varying(list(rng.integers(1, 778, (2, 300))), MILLION), 6, GROUPED, M),
        _plan("P9-rank3", Case((201, 303, 275), (25, 50, 61), mask(2)), 15, GROUPED),
        _plan("P10-odd", Case((3001, 2777), (250, 190), mask(40)), 15, GROUPED),
        _slice("P11-rank4", cube(4, 250, 30, slab(*[s_[45:75]] * 4)), 8),
        _plan("P12-short", _sparse_matrix(Ranges(5003, 211)), 3, SORTED),
    ]
    return Family("P-neighbours", "Planning other sizes and ranks", workloads)


def cliffs(rng: Generator) -> Family:
    def beside(name: str, case: Case, dense: Case) -> Workload:
        claim = Claim(ours("Plan", case), COST, [ours("Plan", dense, "a dense grid")], 5)
        return Workload(name, str(case), [claim, _memory(case, M)])

    def tenfold(name: str, smaller: Case, larger: Case) -> Workload:
        plan, tenth = ours("Plan", larger), [ours("Plan", smaller, "a tenth")]
        claims = [Claim(plan, COST, tenth, 20), Claim(plan, GROWTH, tenth, 11)]
        return Workload(name, str(larger), claims)

    edges = np.where(rng.random(10**5) < 0.001, 10**9, rng.integers(1, 10, 10**5))

    def crowded(rng: Generator, _: int) -> Array:
        """Uniform over the chunks, and so crowded into the short ones."""
        chunks = rng.integers(len(edges), size=M)
        return np.asarray(edges.cumsum()[chunks] - 1 - rng.integers(edges[chunks]))

    line, volume = cube(1, 10**8, 1000, MILLION), cube(3, 4096, 64, MILLION)
    workloads = [
        beside("sparse-rank1", cube(1, 1000 << 40, 1000, MILLION), line),
        beside("sparse-rank3", cube(3, 64 << 40, 64, MILLION), volume),
        beside("uneven", varying([edges], MILLION), line),
        beside("uneven-crowded", varying([edges], points(crowded)), line),
        tenfold("tenfold-list", line, cube(1, 10**8, 1000, points(uniform(10 * M)))),
        tenfold("tenfold-points", volume, cube(3, 4096, 64, points(uniform(10 * M)))),
        tenfold("tenfold-mask", *(Case((n, 4096), (256, 256), mask(10)) for n in (1024, 10_240))),
        tenfold("tenfold-box", *(Case((n, 320, 320), (10,) * 3, slab()) for n in (100, 1000))),
    ]
    return Family("cliffs", "Sparse grids, uneven edges and ten times the input", workloads)
