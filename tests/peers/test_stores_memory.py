"""The examples free what they take, and store no byte that they did not set.

Valgrind is slow to start, so it sees one write, which runs every codec both ways.
"""

import shutil

import pytest
from example_programs import SAMPLES, leak_check, program, run, succeeded, zarr_io
from peer_stores import BYTES, CRC32C, ZSTD, counted, extension, sharding, v3


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_zarr_io(tmp_path):
    store, file = tmp_path / "store", tmp_path / "cells"
    others = [extension(f"numcodecs.{name}") for name in ("blosc", "bz2", "gzip", "lz4")]
    inner = sharding([2, 2], [BYTES, ZSTD], location="start")
    counted(store, v3([7, 7], [4, 4], [sharding([2, 4], [inner, CRC32C]), *others]))
    (store / "c/0/0").unlink()
    options = ["-q", "--leak-check=full", "--read-inline-info=no", "--error-exitcode=99"]
    # What is still in use at the exit, through an interior pointer, counts as "possibly lost".
    options.append("--errors-for-leak-kinds=definite,indirect")
    arguments = store, "1:, [6, 0, 3, 6]", file
    succeeded(zarr_io("read", *arguments, env=leak_check()))
    done = run("valgrind", *options, program("zarr_io"), "write", *arguments)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("status", "selection"), [(0, "::-3, [5, 900]"), (1, "1000")])
def test_explain(status, selection):
    done = run(program("explain"), SAMPLES / "sharded/zarr.json", selection, env=leak_check())
    assert done.returncode == status, done.stderr
