"""Runs the C examples that `make examples` builds."""

import functools
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "examples" / "data"
MPI_ENVIRONMENT = os.environ | {
    "UCX_TLS": "self,sm",  # shared memory only
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


def program(name):
    path = ROOT / "build" / "examples" / name
    assert path.is_file(), f"{path} is missing: run `make examples`"
    return path


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=60, check=False, **options
    )


def mpiexec(ranks, name, *arguments):
    return run("mpiexec", "-n", ranks, program(name), *arguments, env=MPI_ENVIRONMENT)


def succeeded(done):
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@functools.cache
def leak_check():
    """An environment in which a program that leaks, or frees wrongly, exits with 99."""
    runtime = succeeded(run("cc", "-print-file-name=libasan.so")).strip()
    assert Path(runtime).is_file(), "the C compiler has no AddressSanitizer"
    return os.environ | {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "exitcode=99"}


def zarr_io(verb, store, selection, file, outer=False, **options):
    return run(program("zarr_io"), *["--outer"] * outer, verb, store, selection, file, **options)


def read(store, selection="", outer=False):
    with tempfile.NamedTemporaryFile() as file:
        succeeded(zarr_io("read", store, selection, file.name, outer))
        return file.read()


def write(store, selection, values, outer=False):
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(np.asarray(values).tobytes())
        succeeded(zarr_io("write", store, selection, file.name, outer))


class _Ranges(list):
    """The cells of some ranges, spelled as a list of slices."""

    def __init__(self, ranges):
        super().__init__(itertools.chain(*ranges))
        self.text = ", ".join(f"{each.start}:{each.stop}" for each in ranges)

    def __str__(self):
        return f"[{self.text}]"


def _random_ranges(rng, extent, points):
    ranges = []
    while left := points - sum(map(len, ranges)):
        start = rng.randrange(extent)
        ranges.append(range(start, rng.randint(start, min(extent, start + left))))
    return _Ranges(ranges)


def _spell(selector):
    if not isinstance(selector, slice):
        return "..." if selector is ... else str(selector)
    ends = selector.start, selector.stop, selector.step
    return ":".join("" if end is None else str(end) for end in ends)


def _random_selector(rng, extent, points):
    kind = rng.random()
    if extent and kind < 0.15:
        return rng.randrange(-extent, extent)
    if extent and kind < 0.35:
        return [rng.randrange(-extent, extent) for _ in range(points)]
    if extent and kind < 0.45:
        return _random_ranges(rng, extent, points)
    if kind < 0.65:
        return slice(None)
    low, high = rng.randint(0, extent // 2), rng.randint(extent // 2, extent + 2)
    step = rng.choice([1, 1, 2, 3, -1, -2])
    return slice(low, high, step) if step > 0 else slice(high, low or None, step)


def random_selection(rng, shape):
    """Selection text, whether it is for --outer, and NumPy's flat index of each cell selected."""
    cells = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    outer, points = rng.random() < 0.4, rng.randint(1, 9)
    selectors = [_random_selector(rng, extent, points) for extent in shape]
    if outer:
        for axis in reversed(range(len(shape))):
            cells = cells[(slice(None),) * axis + (selectors[axis],)]
    else:
        if shape and shape[0] and rng.random() < 0.1:
            selectors = [[rng.random() < 0.5 for _ in range(shape[0])], ...]
        if rng.random() < 0.2:
            selectors.insert(rng.randint(0, len(selectors)), None)
        cells = cells[tuple(selectors)]
    return ", ".join(map(_spell, selectors)), outer, np.asarray(cells)
