"""A copy holds its bound and 32 MiB more, whatever its codecs need."""

import re
import sys
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import zarr
from example_programs import run, succeeded

MIB = 2**20
# It has a process of its own, whose peak comes from nothing else.
COPY = """
import re, sys
from c_abi import NULL, call, handle
def kilobytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
store = handle("store", "store_open", sys.argv[1].encode(), 0, NULL)
arrays = [handle("array", "array_open", store, name) for name in (b"a", b"b")]
before = kilobytes("VmRSS")
call("array_copy", *arrays, int(sys.argv[2]), 0, 1)
print((kilobytes("VmHWM") - before) * 1024)
"""


def copy(folder, memory):
    return run(sys.executable, "-c", COPY, folder, memory, cwd=Path(__file__).parent)


@pytest.mark.parametrize(
    ("mebibytes", "is_noise", "codecs"),
    [
        (20, True, [numcodecs.LZ4()]),
        (30, True, [numcodecs.LZ4()]),
        (20, True, [numcodecs.Delta("u4"), numcodecs.Shuffle(4), numcodecs.LZ4()]),
        (30, True, [numcodecs.Delta("u4"), numcodecs.Shuffle(4), numcodecs.LZ4()]),
        (30, True, [numcodecs.Blosc(blocksize=30 * MIB, shuffle=2)]),
        (8, False, [numcodecs.Zstd(19)]),
        (8, False, [numcodecs.Blosc("zstd", 9, blocksize=8 * MIB, shuffle=0)]),
        (8, False, [numcodecs.LZMA()]),
    ],
)
def test_large_chunks_stay_within_the_bound(tmp_path, mebibytes, is_noise, codecs):
    cells = mebibytes * MIB // 4
    values = np.random.default_rng(0).integers(1, 2**32 if is_noise else 2, 3 * cells, "u4")
    options = {"chunks": (cells,), "filters": codecs, "compressors": None, "zarr_format": 2}
    zarr.create_array(tmp_path / "a", data=values, **options)
    zarr.create_array(tmp_path / "b", shape=values.shape, dtype="u4", **options)
    least = int(re.search(r"at least (\d+)", copy(tmp_path, 1).stderr)[1])
    # The second is enough for two threads.
    for memory in least, 2 * least + 20 * MIB:
        assert int(succeeded(copy(tmp_path, memory))) < memory + 32 * MIB
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "b")[...], values)
