"""mpi_read gives NumPy's sum on 1 and 3 ranks of this machine, which share the steps among them."""

import re

import numpy as np
import pytest
from example_programs import mpiexec
from peer_stores import BYTES, ZSTD, ZarrPython, counted, create, extension, sharding, v2, v3


def mpi_read(ranks, *arguments):
    return mpiexec(ranks, "mpi_read", *arguments)


SHAPE = [23, 17]
SHARDED = v3(SHAPE, [8, 6], [sharding([4, 3], [extension("bytes", endian="big"), ZSTD])], fill=-3)
CASES = {
    "everything": (SHARDED, [""], np.s_[...], 9),
    "steps": (v2(SHAPE, [5, 4], ">f4", -3, order="F"), ["-2::-3, 1:"], np.s_[-2::-3, 1:], 25),
    "outer": (SHARDED, ["--outer", "[9, 0, 9], [16, 2]"], np.ix_([9, 0, 9], [16, 2]), 4),
    "points": (v3(SHAPE, [[20, 3], 9], fill=-3), ["[22, 21], [0, 16]"], ([22, 21], [0, 16]), 2),
    "nothing": (SHARDED, ["5:5"], np.s_[5:5], 0),
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_sum(tmp_path, case, ranks):
    metadata, (*options, text), index, steps = CASES[case]
    values = np.random.default_rng(5).integers(-1000, 1000, SHAPE)
    values[:12, :9] = metadata["fill_value"]  # whole shards and inner chunks go missing
    ZarrPython.write(create(tmp_path, metadata), values)

    done = mpi_read(ranks, *options, tmp_path, text)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"^sum (.*)$", done.stdout, re.MULTILINE) == [str(values[index].sum())]
    lines = re.findall(r"rank (\d+) of \d+: steps \[(\d+), (\d+)\) add (\S+)", done.stdout)
    rank, first, end, shares = np.array(sorted(lines), int).T
    assert rank.tolist() == list(range(ranks))
    assert [*first, steps] == [0, *end]
    assert np.ptp(end - first) <= 1
    assert shares.sum() == values[index].sum()
    assert (shares != 0).tolist() == (end > first).tolist()


def test_a_type_that_has_no_sum_is_named(tmp_path):
    done = mpi_read(1, create(tmp_path, v2([6], [2], "|S3", "")), "")
    assert (done.returncode, done.stdout) == (1, "")
    assert "|S3" in done.stderr


def test_one_ranks_failure_fails_the_job(tmp_path):
    counted(tmp_path, v3([6], [2], [BYTES]))
    (tmp_path / "c/2").write_bytes(b"cut")
    done = mpi_read(3, tmp_path, "")
    assert done.returncode == 1
    assert re.findall(r"mpi_read: rank (\d): .*c/2: .*truncated", done.stderr) == ["2"]
    assert "sum" not in done.stdout
