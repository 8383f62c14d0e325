"""explain reports what NumPy and zarr-python find, and stays short on any grid."""

import json
import random
import re
from collections import defaultdict

import numpy as np
import pytest
from example_programs import SAMPLES, program, random_selection, run, succeeded
from peer_stores import BYTES, ZSTD, ZarrPython, create, sharding, v3

MARKS = {"partial": "+", "full": "#", "repeated": "@"}


def explain(metadata, selection, outer=False):
    return succeeded(run(program("explain"), *["--outer"] * outer, metadata, selection))


def keys_of(report):
    return dict(re.findall(r"^  (\S+)  (partial|full|repeated)", report, re.MULTILINE))


def picture_of(report):
    return [line.split() for line in report.partition("\ngrid")[2].splitlines()[1:]]


def test_a_whole_report():
    assert explain(SAMPLES / "rectilinear/zarr.json", "89:20:-1, [170, 3, 170]") == (
        """\
array shape (181, 180), in a grid of (6, 5) chunks
result shape (69, 3)

table 0: strided, 3 rows, array axis 0 -> result axis 0
  chunk 0: cells [30, 29, ..., 21] -> result [59, 60, ..., 68]
  chunk 1: cells [27, 26, ..., 0] -> result [31, 32, ..., 58]
  chunk 2: cells [30, 29, ..., 0] -> result [0, 1, ..., 30]

table 1: indexed, 2 rows, array axis 1 -> result axis 1
  chunk 0: cells [3] -> result [1]
  chunk 4: cells [50, 50] -> result [0, 2]

6 keys touched
  c/0/0  partial
  c/0/4  partial
  c/1/0  partial
  c/1/4  partial
  c/2/0  partial
  c/2/4  partial

a read starts with 6 fetches
  c/0/0  the whole object
  c/0/4  the whole object
  c/1/0  the whole object
  c/1/4  the whole object
  c/2/0  the whole object
  c/2/4  the whole object

grid (# every cell, @ every cell with repeats, + some cells, . none)
  + . . . +
  + . . . +
  + . . . +
  . . . . .
  . . . . .
  . . . . .
"""
    )


def test_points_in_shards():
    report = explain(SAMPLES / "sharded/zarr.json", "[700, 10, 40], [5, 900, 910]")
    assert "table 0: joint, 2 rows, array axes (0, 1) -> result axis 0\n" in report
    assert "  chunk (0, 3): cells [(10, 132), (40, 142)] -> result [1, 2]\n" in report
    assert "  c/0/3  partial, 2 of 64 inner chunks\n" in report
    assert f"  c/0/3  its index, the last {16 * 64 + 4} bytes\n" in report


def test_lists_of_slices():
    report = explain(SAMPLES / "regular/zarr.json", "[0:10, 50:60], 16:32")
    assert "result shape (20, 16)\n" in report
    assert "  chunk 5: cells [0, 1, 2, 3, and 6 more] -> result [10, 11, 12, 13, and 6" in report
    assert keys_of(report) == {"c/0/1": "full", "c/5/1": "full"}


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ({}, "a read starts with 1 fetch\n  c/1  bytes 8:20\n"),
        ({"codecs": [sharding([2], location="start")]}, "  c/1  its index, bytes 0:84\n"),
        ({"dtype": "string", "codecs": ["vlen-utf8"]}, "no read is possible: "),
    ],
)
def test_the_first_fetches(tmp_path, options, lines):
    report = explain(create(tmp_path, v3([20], [10], **options)) / "zarr.json", "12:15")
    assert lines in report
    assert keys_of(report) == {"c/1": "partial"}


@pytest.mark.parametrize("sample", ["regular", "rectilinear", "sharded", "v2"])
def test_the_samples_keys_are_those_that_zarr_python_writes(tmp_path, sample):
    (source,) = (SAMPLES / sample).iterdir()
    metadata = json.loads(source.read_text())
    values = np.full(metadata["shape"], float(metadata["fill_value"]))
    values[40:59, ...] = 1
    ZarrPython.write(create(tmp_path, metadata), values)
    files = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert set(keys_of(explain(source, "40:59"))) == files - {source.name}


@pytest.mark.parametrize("seed", range(100))
def test_keys_coverage_and_picture_agree_with_numpy(tmp_path, seed):
    rng = random.Random(seed)
    rank = seed % 4
    chunks = [rng.randint(1, 3) for _ in range(rank)]
    shape = [rng.randint(1, size * (4 if rank < 3 else 2)) for size in chunks]
    text, outer, cells = random_selection(rng, shape)
    report = explain(create(tmp_path, v3(shape, chunks)) / "zarr.json", text, outer)

    times_selected = np.bincount(cells.ravel(), minlength=np.prod(shape, dtype=int)).reshape(shape)
    by_chunk = defaultdict(list)
    for cell, times in np.ndenumerate(times_selected):
        by_chunk[tuple(c // size for c, size in zip(cell, chunks, strict=True))].append(times)
    keys, marks = {}, []
    for chunk, times in sorted(by_chunk.items()):
        coverage = "partial" if min(times) == 0 else "full" if max(times) == 1 else "repeated"
        marks.append(MARKS[coverage] if any(times) else ".")
        if any(times):
            keys["/".join(["c", *map(str, chunk)])] = coverage

    assert f"result shape ({', '.join(map(str, cells.shape))})\n" in report
    assert keys_of(report) == keys
    across = -(-shape[-1] // chunks[-1]) if rank else 1
    expected = np.reshape(marks, (-1, across)).tolist() if rank in (1, 2) else []
    assert picture_of(report) == expected


@pytest.mark.parametrize(
    ("rank", "selection", "count"),
    [
        (1, "::-1", str(2**61)),
        (2, "", f"more than {2**63 - 1}"),
        (2, "[7, 0], ::2", str(2**62)),
        (3, ":, [1, 9], ::-1", f"more than {2**63 - 1}"),
    ],
)
@pytest.mark.parametrize("sharded", [False, True])
def test_a_huge_grid_is_cut_short(tmp_path, rank, selection, count, sharded):
    codecs = {"codecs": [sharding([1] * rank)]} if sharded else {}
    create(tmp_path, v3([2**62] * rank, [2] * rank, **codecs))
    report = explain(tmp_path / "zarr.json", selection)
    assert f"\n{count} keys touched\n" in report
    assert list(keys_of(report)) == [f"c/{'0/' * (rank - 1)}{i}" for i in range(24)]
    assert len(report.splitlines()) < 80


def test_the_fetches_of_a_huge_read_are_cut_short(tmp_path):
    report = explain(create(tmp_path, v3([2**50], [2], [BYTES, ZSTD])) / "zarr.json", "")
    assert f"a read starts with {2**49} fetches\n" in report
    assert f"  c/7  the whole object\n  ... and {2**49 - 8} more\n" in report


def test_the_picture_of_a_huge_grid_shows_where_the_selection_begins(tmp_path):
    create(tmp_path, v3([10**18, 10**18], [10, 10]))
    report = explain(tmp_path / "zarr.json", "1005:1020, -20:")
    assert f"only the part [100:116, {10**17 - 36}:{10**17}]" in report
    assert [line[-3:] for line in picture_of(report)[:3]] == [[*".++"], [*".##"], [*"..."]]


def test_an_array_without_cells(tmp_path):
    report = explain(create(tmp_path, v3([0, 5], [2, 2])) / "zarr.json", "")
    assert report.endswith("result shape (0, 5)\n\n0 keys touched\n")


@pytest.mark.parametrize(
    ("metadata", "selection", "status", "causes"),
    [
        ("regular/zarr.json", [":, 123"], 1, ["axis 1", "123", "100"]),
        ("regular/zarr.json", ["1:2:3:4"], 1, ["selection"]),
        ("regular/none.json", [""], 1, ["none.json", "No such file"]),
        ("regular", [""], 1, ["regular", "directory"]),
        ("../examples.mk", [""], 1, ["examples.mk", "JSON"]),
        ("regular/zarr.json", [], 2, ["usage: explain"]),
    ],
)
def test_refusals(metadata, selection, status, causes):
    done = run(program("explain"), SAMPLES / metadata, *selection)
    assert (done.returncode, done.stdout) == (status, "")
    assert all(cause in done.stderr for cause in causes), done.stderr
