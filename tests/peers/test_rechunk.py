"""rechunk gives zarr-python the same array in other chunks, alone and on 1 and 3 MPI ranks."""

import os
import pty
import signal
import subprocess

import numpy as np
import pytest
import zarr
from example_programs import mpiexec, program, run, succeeded

VALUES = np.random.default_rng(3).integers(-99, 99, (20, 6, 9)).astype("f4")
NAMES, ATTRIBUTES = ["time", 'la"t', "lön"], {"units": "°C", "big": 2**63 + 1}


def maps(path, version=3, **options):
    named = {"attributes": ATTRIBUTES, "dimension_names": NAMES}
    if version == 2:
        named = {"attributes": ATTRIBUTES | {"_ARRAY_DIMENSIONS": NAMES}}
    zarr.create_array(path, data=VALUES, chunks=(1, 6, 9), zarr_format=version, **named, **options)
    return path


def rechunk(*arguments):
    return run(program("rechunk"), *arguments)


@pytest.mark.parametrize(("version", "ranks"), [(3, 0), (3, 1), (2, 3)])
def test_maps_become_sharded_series(tmp_path, version, ranks):
    source, target = maps(tmp_path / "maps", version, fill_value=-5), tmp_path / "series"
    arguments = source, target, "--chunks", "20,2,3", "--shards", "20,2,9", "--memory", "1K"
    succeeded(mpiexec(ranks, "rechunk", *arguments) if ranks else rechunk(*arguments))
    series = zarr.open_array(target)
    assert (series.chunks, series.shards, series.fill_value) == ((20, 2, 3), (20, 2, 9), -5)
    assert (list(series.metadata.dimension_names), series.attrs.asdict()) == (NAMES, ATTRIBUTES)
    np.testing.assert_array_equal(series[...], VALUES)


def test_v2_stays_v2_and_keeps_its_lack_of_a_fill_value(tmp_path):
    source = maps(tmp_path / "maps", 2, fill_value=None)
    succeeded(rechunk(source, tmp_path / "series", "--chunks", "20,1,1"))
    old, new = zarr.open_array(source), zarr.open_array(tmp_path / "series")
    assert (new.metadata.zarr_format, new.fill_value, new.attrs) == (2, None, old.attrs)
    np.testing.assert_array_equal(new[...], VALUES)


@pytest.mark.parametrize("dtype", ["T", "U3", "M8[s]"])
@pytest.mark.parametrize("shards", [[], ["--shards", "4"]])
def test_other_types(tmp_path, dtype, shards):
    values = np.array([7, 80, 900]).astype(dtype)
    zarr.create_array(tmp_path / "a", data=values, chunks=(1,), zarr_format=2)
    succeeded(rechunk(tmp_path / "a", tmp_path / "b", "--chunks", "2", *shards))
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "b")[...], values, strict=True)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--chunks", "20,6,9", "--memory", "100"], 1, "at least 4320"),
        (["--chunks", "20,6"], 1, "rank"),
        (["--chunks", "20,2,3", "--shards", "20,3,3"], 1, "divide"),
        (["--chunks", "20,0,1"], 2, "20,0,1"),
        (["--chunks", "1,1,1", "--memory", "1Q"], 2, "1Q"),
        ([], 2, "usage"),
    ],
)
def test_a_refusal_leaves_no_array(tmp_path, options, status, cause):
    done = rechunk(maps(tmp_path / "maps"), tmp_path / "series", *options)
    assert done.returncode == status
    assert cause in done.stderr
    assert not [path for path in tmp_path.glob("series/**/*") if path.is_file()]


def test_an_array_that_is_there_is_left_alone(tmp_path):
    done = mpiexec(3, "rechunk", maps(tmp_path / "a"), maps(tmp_path / "b"), "--chunks", "5,5,5")
    assert done.returncode == 1
    assert done.stderr.count("already") == 1
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "b")[...], VALUES)


def test_a_terminal_shows_progress_and_ctrl_c_removes_the_unfinished_array(tmp_path):
    source = tmp_path / "endless"
    zarr.create_array(source, shape=(10**6, 1000), chunks=(10, 10), dtype="f8")
    screen, terminal = pty.openpty()
    command = [program("rechunk"), source, tmp_path / "new", "--chunks", "20,20"]
    with subprocess.Popen(command, stderr=terminal) as child:
        os.close(terminal)
        shown = os.read(screen, 100)
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 128 + signal.SIGINT
    shown += os.read(screen, 10_000)
    os.close(screen)
    assert shown.startswith(b"\r[")
    assert shown.endswith(b"%\r\nrechunk: interrupted\r\n")
    assert not [path for path in tmp_path.glob("new/**/*") if path.is_file()]
