"""The rest of family E: HTTP, strings, types, rechunking, appending, and public datasets."""

from dataclasses import replace
from functools import partial

import numpy as np
from array_runs import Append, Boxes, Copy, Read, ReadStrings
from compressed import OURS, PEERS, TENSORSTORE, ZARR, Runner, arrays, race, reads, scaled
from model import COST, GROWTH, MIB, PEAK, Claim, Family, Run, Workload
from stored import Stored, polynomial, temperature, volume


def over_http(scale: float, seed: int) -> Family:
    workloads = []
    for array in arrays(scale):
        for name in ("planes", "sides", "patches"):
            claim = race(partial(reads(array, seed)[name], over_http=True), [TENSORSTORE])
            workloads.append(Workload(f"http-{array.name}-{name}", str(array), [claim]))
    return Family("E-http", "Reads over HTTP", workloads)


def _weighed(name: str, text: str, claim: Claim, bound: float | None = None) -> Workload:
    return Workload(name, text, [claim, Claim(claim.subject, PEAK, claim.others, bound)])


def _rechunk(scale: float) -> partial[Copy]:
    days, height, width = shape = scaled((365, 360, 720), scale)
    maps = Stored("maps", temperature, shape, (1, height, width))
    series = Stored("series", temperature, shape, (days, 30, 30))
    memory = max(round(100e6 * scale**3), 16 * MIB)
    rows = max(memory // (4 * days * width) // 30, 1) * 30
    bands = Boxes((days, rows, width), [(0, row, 0) for row in range(0, height, rows)])
    return partial(Copy, source=maps, target=series, memory=memory, bands=bands)


def _append(scale: float) -> partial[Append]:
    # One frame more than a chunk holds, so that no chunk has the same frame twice.
    frames = Stored("frames", volume, (33, 512, 512), (32, 128, 128), (256, 512, 512))
    return partial(Append, frames=frames, count=round(2000 * scale))


def _public_datasets(scale: float) -> list[Workload]:
    """Those of the zarrs project's zarr_benchmarks, at a thirty-second of their size."""
    shape, chunks, workloads = scaled((512, 512, 512), scale), (256,) * 3, []
    for text, array in {
        "raw": Stored("public-raw", polynomial, shape, chunks, None, {"compressors": None}),
        "zstd": Stored("public-zstd", polynomial, shape, chunks),
        "zstd in shards": Stored("public-shards", polynomial, shape, (64,) * 3, chunks),
    }.items():
        read = partial(Read, array=array, boxes=Boxes(shape))
        layers = Boxes((256, *shape[1:]), [(plane, 0, 0) for plane in range(0, shape[0], 256)])
        copy = partial(Copy, source=array, target=array, memory=256 * MIB, bands=layers)
        runners: dict[str, Runner] = {"read": read, "copy": copy}
        for name, runner in runners.items():
            about = f"{name.title()} zarr_benchmarks' array, {text}"
            workloads.append(_weighed(f"{array.name}-{name}", about, race(runner, PEERS, None)))
    return workloads


def others(scale: float, seed: int) -> Family:
    count = round(10**6 * scale**3)
    some = np.random.default_rng(seed).integers(count, size=1000).tolist()
    every, picked = (partial(ReadStrings, count=count, indices=each) for each in ([], some))
    cells = arrays(scale)[0]
    cast = partial(Read, array=cells, boxes=Boxes(cells.shape), data_type="float32")
    rechunk = race(_rechunk(scale), [TENSORSTORE], 2)
    bound = _rechunk(scale).keywords["memory"] // MIB + 32
    append = race(_append(scale), [("acquire-zarr", "acquire-zarr")])
    workloads = [
        Workload("strings-all", "Read 10^6 strings of 5 to 30 bytes", [race(every, [ZARR], 3)]),
        Workload("strings-some", "Read 1,000 of them", [race(picked, [ZARR], 3)]),
        Workload("types", "Read the first volume as float32", [race(cast, [TENSORSTORE], 1.5)]),
        _weighed("rechunk", "Rechunk 365 maps of 360x720 to series, in 100 MB", rechunk, bound),
        _weighed("append", "Append 2,000 frames of 512x512 to shards", append),
        *_public_datasets(scale),
    ]
    return Family("E-other", "Other work on arrays", workloads)


def tenfold(scale: float) -> Family:
    """The larger run is in a second process, so that each has a peak of its own."""

    def compare(name: str, larger: Run, smaller: Run) -> Workload:
        claims = [Claim(larger, COST, [smaller], 12), Claim(larger, GROWTH, [smaller], 1.1)]
        return Workload(f"tenfold-{name}", f"Ten times the array to {name}", claims)

    copy, append = _rechunk(scale)(*OURS), _append(scale)(*OURS)
    days, *plane = copy.target.shape
    longer = replace(copy.target, shape=(10 * days, *plane))
    fewer = replace(append, count=append.count // 10)
    workloads = [
        compare("rechunk", replace(copy, label="tenfold", program="C again", target=longer), copy),
        compare("append", replace(append, label="tenfold", program="C again"), fewer),
    ]
    return Family("E-tenfold", "Ten times the array", workloads)
