"""What zarr_io fetches, and which files it replaces."""

import os
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from example_programs import program, read, run, succeeded, write, zarr_io
from peer_stores import BYTES, CRC32C, PEERS, ZSTD, counted, create, sharding, snapshot, v3

SIDE, INNER = 256, 32
CHECKED, INNER_SIZE = [BYTES, CRC32C], INNER * INNER * 4 + 4


SPY = """
#include <stdio.h>
#include <sys/stat.h>
int fsync(int file) {
  struct stat is;
  return fstat(file, &is) || printf(S_ISDIR(is.st_mode) ? "folder " : "file:%ld ", is.st_size) < 0;
}
int rename(const char *from, const char *to) { return printf("rename ") < 0; }
"""


def index_size(slots):
    return 16 * slots + 4


def process_reads(store, selection):
    """The read calls that Linux counted for one run, and the bytes that they gave."""
    with subprocess.Popen([program("zarr_io"), "read", store, selection, os.devnull]) as child:
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        lines = Path(f"/proc/{child.pid}/io").read_text().splitlines()
    assert child.returncode == 0
    counters = dict(line.split(": ") for line in lines)
    return np.array([int(counters["syscr"]), int(counters["rchar"])])


def fetched(store, selection):
    return (process_reads(store, selection) - process_reads(store, "0:0")).tolist()


@pytest.mark.parametrize("location", ["start", "end"])
def test_a_read_fetches_the_index_and_merged_ranges(tmp_path, location):
    codecs = [sharding([INNER] * 2, CHECKED, location=location)]
    counted(tmp_path, v3([SIDE] * 2, [SIDE] * 2, codecs))
    assert fetched(tmp_path, "40, 50") == [2, index_size(64) + INNER_SIZE]
    assert fetched(tmp_path, "[0, -1, 0], [0, -1, 1]") == [3, index_size(64) + 2 * INNER_SIZE]
    # zarr-python stores inner chunks in Morton order, so these four lie side by side.
    assert fetched(tmp_path, ":64, :64") == [2, index_size(64) + 4 * INNER_SIZE]


def test_a_read_fetches_only_part_of_a_nested_shard(tmp_path):
    counted(tmp_path, v3([SIDE] * 2, [SIDE] * 2, [sharding([128, 128], [sharding([INNER] * 2)])]))
    assert fetched(tmp_path, "200, 50") == [3, index_size(4) + index_size(16) + 4]


def test_a_read_fetches_only_part_of_an_uncompressed_chunk(tmp_path):
    counted(tmp_path, v3([SIDE] * 2, [SIDE] * 2))
    assert fetched(tmp_path, "200, 50") == [1, 4]
    assert fetched(tmp_path, "[0:2, 50:53]") == [2, 5 * SIDE * 4]


@pytest.mark.parametrize("codecs", [[BYTES, ZSTD], [sharding([2])]])
@pytest.mark.parametrize("selection", ["4:", "[6, 5, 7, 4, 6]"])
def test_a_write_does_not_read_an_object_that_it_covers(tmp_path, codecs, selection):
    counted(tmp_path, v3([8], [4], codecs))
    (tmp_path / "c/1").write_bytes(b"unreadable")
    write(tmp_path, selection, np.int32([9] * (4 if selection == "4:" else 5)))
    assert all(peer.read(tmp_path).tolist() == [1, 2, 3, 4, 9, 9, 9, 9] for peer in PEERS)


def test_a_write_decodes_no_inner_chunk_that_it_covers_or_leaves(tmp_path):
    create(tmp_path, v3([8], [8], [sharding([2], [BYTES, ZSTD], [BYTES])]))
    absent = 2**64 - 1
    index = np.array([[7, 9], [absent, absent], [0, 5], [absent, absent]], "<u8")
    (tmp_path / "c").mkdir()
    (tmp_path / "c/0").write_bytes(b"stale..untouched" + index.tobytes())
    write(tmp_path, "4:7", np.int32([5, 6, 7]))

    assert read(tmp_path, "2:") == np.int32([0, 0, 5, 6, 7, 0]).tobytes()
    shard = (tmp_path / "c/0").read_bytes()
    (offset, size), second, *_ = np.frombuffer(shard[-64:], "<u8").reshape(4, 2).tolist()
    assert (shard[offset : offset + size], second) == (b"untouched", [absent, absent])
    assert b"stale" not in shard


def test_a_write_renames_over_the_objects_that_it_touches_and_no_others(tmp_path):
    counted(tmp_path, v3([6], [2]))
    (tmp_path / "c/1").chmod(0o640)
    before = snapshot(tmp_path)
    with (tmp_path / "c/1").open("rb") as reader:
        write(tmp_path, "2", np.int32(9))
        assert reader.read() == np.array([3, 4], "<i4").tobytes()
    after = snapshot(tmp_path)
    assert [key for key in before | after if before.get(key) != after.get(key)] == ["c/1"]
    assert stat.S_IMODE((tmp_path / "c/1").stat().st_mode) == 0o640


def test_an_object_is_synced_before_its_rename_and_its_folder_after(tmp_path, tmp_path_factory):
    spy = tmp_path_factory.mktemp("spy") / "spy.so"  # where programs may be run
    succeeded(run("cc", "-shared", "-fPIC", "-xc", "-", "-o", spy, input=SPY))
    create(tmp_path, v3([3], [3], dtype="uint8"))
    environment = os.environ | {"LD_PRELOAD": str(spy)}
    done = zarr_io("write", tmp_path, "", "/dev/stdin", input="abc", env=environment)
    assert succeeded(done).split() == ["folder", "file:3", "rename", "folder"]


def test_cells_may_be_piped_and_new_objects_follow_the_umask(tmp_path):
    create(tmp_path, v3([3], [4], dtype="uint8"))
    succeeded(zarr_io("write", tmp_path, "", "/dev/stdin", input="abc", umask=0o027))
    assert stat.S_IMODE((tmp_path / "c/0").stat().st_mode) == 0o640
    assert succeeded(zarr_io("read", tmp_path, "::-1", "/dev/stdout")) == "cba"
    assert "wrong size" in zarr_io("write", tmp_path, "", "/dev/stdin", input="abcd").stderr
