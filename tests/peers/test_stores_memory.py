"""The examples free what they take, after a refusal too."""

import shutil

import pytest
from example_programs import SAMPLES, program, run
from peer_stores import BYTES, CRC32C, ZSTD, counted, sharding, v3

pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")


def assert_clean(status, name, *arguments):
    options = ["-q", "--leak-check=full", "--error-exitcode=99"]
    done = run("valgrind", *options, program(name), *arguments)
    assert done.returncode == status, done.stderr


def test_zarr_io(tmp_path):
    store, file = tmp_path / "store", tmp_path / "cells"
    codecs = [sharding([2, 4], [sharding([2, 2], [BYTES, ZSTD], location="start"), CRC32C])]
    counted(store, v3([7, 7], [4, 4], codecs))
    (store / "c/0/0").unlink()
    arguments = store, "1:, [6, 0, 3, 6]", file
    assert_clean(0, "zarr_io", "read", *arguments)
    assert_clean(0, "zarr_io", "write", *arguments)
    (store / "c/1/1").write_bytes(b"\0" + (store / "c/1/1").read_bytes())
    assert_clean(1, "zarr_io", "read", *arguments)
    assert_clean(1, "zarr_io", "write", *arguments)


@pytest.mark.parametrize(("status", "selection"), [(0, "::-3, [5, 900]"), (1, "1000")])
def test_explain(status, selection):
    assert_clean(status, "explain", SAMPLES / "sharded/zarr.json", selection)
