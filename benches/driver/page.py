"""The figures of docs/performance.md. Each lies between <!-- figures: NAME --> and <!-- end -->."""

import pickle
import re
import sys
from pathlib import Path
from statistics import geometric_mean

from chart import chart
from compressed import LANGUAGE_NAMES
from model import MIB, SIZE, Family, known
from report import Results, duration, figure, findings, markdown
from workers import BUILD, ROOT

PAGE = ROOT / "docs/performance.md"
SAVED = BUILD / "published.pickle"

# The families of the chart, and their peers.
CHARTED = {
    "E-read": "TensorStore, zarrs, zarr-python",
    "E-write": "TensorStore, zarrs, zarr-python",
    "E-http": "TensorStore",
    "E-other": "Those, and acquire-zarr",
    "F": "NumPy, without chunks",
    "H": "HDF5",
    "T": "TensorStore",
    "P": "zarr-python, zarr-indexing, zarrs",
    "C": "TensorStore, zarr-python, zarrs",
}
PUBLISHED = [*CHARTED, "E-languages"]

ARRAYS = {
    "shards-zstd": "Volume, 32^3 in shards, zstd",
    "shards-blosc": "Volume, 64^3 in shards, blosc zstd",
    "v2-lz4": "Volume, 64x256x256, v2, blosc lz4",
    "zstd": "Field, 45x90x180, zstd",
    "v2-zlib": "Field, 45x90x180, v2, zlib",
}
WORK = "all", "planes", "sides", "cells", "patches", "scroll", "write", "update"


def save(fresh: Results) -> Results:
    """Adds to the results of earlier calls, so that a run that is cut short loses nothing."""
    results = (pickle.loads(SAVED.read_bytes()) if SAVED.exists() else {}) | fresh
    SAVED.write_bytes(pickle.dumps(results))
    return results


def publish(every: list[Family], results: Results) -> None:
    families = {family.name: family for family in every if family.name in PUBLISHED}
    missing = [
        name
        for name, family in families.items()
        if any(w.name not in results for w in family.workloads)
    ]
    if missing:
        sys.exit(f"The results are saved. To finish: benches/run --publish {' '.join(missing)}")

    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1] or ["Two cores"]
    speedups = {name: _speedups(families[name], results) for name in CHARTED}
    rows = [(families[name].title, peers, speedups[name]) for name, peers in CHARTED.items()]
    figures = {
        "compressed": _compressed(families, speedups, results),
        "http": _http(families["E-http"], results),
        "other": _other(families["E-other"], results),
        "languages": _languages(families["E-languages"], results),
        "layers": _layers(rows[4:]),
        "losses": _losses([speedups[name] for name in CHARTED if name.startswith("E-")]),
    }
    marked = r"(?s)(<!-- figures: (\w+) -->).*?(<!-- end -->)"
    PAGE.write_text(
        re.sub(marked, lambda m: f"{m[1]}\n\n{figures[m[2]]}\n{m[3]}", PAGE.read_text())
    )
    PAGE.with_suffix(".svg").write_text(chart(cpu[0], rows))


def _speedups(family: Family, results: Results) -> dict[str, float]:
    speedups = {}
    for workload in family.workloads:
        for found in findings(workload, results)[: family.leading]:
            assert found.value
            suffix = f", {found.claim.subject.label.lower()}" if family.leading > 1 else ""
            is_speedup = found.claim.measure.is_floor
            speedups[workload.name + suffix] = found.value if is_speedup else 1 / found.value
    return speedups


def _times(ratio: float) -> str:
    return f"**{figure(ratio)}x**" if ratio < 1 else f"{figure(ratio)}x"


def _compressed(
    families: dict[str, Family], speedups: dict[str, dict[str, float]], results: Results
) -> str:
    reads, writes = speedups["E-read"], speedups["E-write"]
    rows = [
        [text, *(_times((reads | writes)[f"{array}-{work}"]) for work in WORK)]
        for array, text in ARRAYS.items()
    ]
    written = (found for each in families["E-write"].workloads for found in findings(each, results))
    sizes = [found.value or 0 for found in written if found.claim.measure is SIZE]
    extra = max(
        known(memory.subject.peak) / MIB - (memory.claim.bound or 0) + 64
        for memory in (findings(each, results)[1] for each in families["E-read"].workloads)
    )
    return (
        f"{markdown(['Array', *map(str.title, WORK)], rows)}\n"
        f"The geometric mean is {figure(geometric_mean(reads.values()))}x for reads and "
        f"{figure(geometric_mean(writes.values()))}x for writes. What zarrplan stores is "
        f"{min(sizes):.2f} to {max(sizes):.2f}\ntimes the size of what zarr-python stores. Beside its "
        f"result and its cache, a reading process holds at most {extra:.0f} MiB.\n"
    )


def _http(family: Family, results: Results) -> str:
    rows = []
    for array, text in ARRAYS.items():
        named = (
            each for each in family.workloads if each.name.rsplit("-", 1)[0] == f"http-{array}"
        )
        found = [findings(each, results)[0] for each in named]
        sides = [each.subject for each in found], [each.others[0][1] for each in found]
        requests = (str(sum(known(run.requests) for run in side)) for side in sides)
        sizes = (figure(sum(known(run.moved) for run in side) / 1e6) for side in sides)
        ratios = (_times(each.value or 0) for each in found)
        rows.append([text, *ratios, " / ".join(requests), " / ".join(sizes)])
    return markdown(["Array", "Planes", "Sides", "Patches", "Requests", "MB"], rows)


def _other(family: Family, results: Results) -> str:
    rows = []
    for workload in family.workloads:
        found = findings(workload, results)[0]
        ours, (label, peer) = found.subject, found.others[0]
        peaks = " / ".join(f"{run.peak / MIB:.0f}" for run in (ours, peer) if run.peak)
        name = "zarr-python" if label == "zarr" else label
        rows.append([workload.text, duration(ours.time), name, _times(found.value or 0), peaks])
    return markdown(["Work", "Time", "Fastest peer", "Speed", "Peak MiB"], rows)


def _languages(family: Family, results: Results) -> str:
    costs: dict[str, dict[str, float]] = {}
    for workload in family.workloads:
        for found in findings(workload, results):
            of_language = costs.setdefault(LANGUAGE_NAMES[found.claim.subject.label], {})
            name = workload.name.removeprefix("languages-")
            of_language[name] = found.subject.time / found.others[0][1].time
    rows = []
    for language, ratios in costs.items():
        worst = max(ratios, key=ratios.__getitem__)
        mean = geometric_mean(ratios.values())
        rows.append([language, f"{mean:.2f}", f"{ratios[worst]:.2f} ({worst})"])
    return markdown(["Language", "Geometric mean", "Worst"], rows)


def _layers(families: list[tuple[str, str, dict[str, float]]]) -> str:
    rows = []
    for title, peers, speedups in families:
        ratios, worst = speedups.values(), min(speedups, key=speedups.__getitem__)
        spread = (
            f"{_times(min(ratios))} ({worst})",
            _times(geometric_mean(ratios)),
            _times(max(ratios)),
        )
        rows.append([title, peers, *spread, f"{sum(r < 1 for r in ratios)} of {len(ratios)}"])
    return markdown(["Work", "Against", "Worst", "Geometric mean", "Best", "Slower in"], rows)


def _losses(families: list[dict[str, float]]) -> str:
    ratios = [ratio for speedups in families for ratio in speedups.values()]
    slower = [ratio for ratio in ratios if ratio < 1]
    if not slower:
        return f"No peer is faster in any of the {len(ratios)} workloads on stored arrays.\n"
    return (
        f"A peer is faster in {len(slower)} of the {len(ratios)} workloads on stored arrays. "
        f"At worst, zarrplan takes {figure(1 / min(slower))} times as long.\n"
    )
