import random
import tempfile
from pathlib import Path

import pytest

MEMORY = Path("/dev/shm")


@pytest.fixture
def rng(request):
    """Seeded by the test's name, so that a test sees the same cases alone and in the suite."""
    return random.Random(request.node.name)


@pytest.fixture
def tmp_path():
    """In memory where possible: zarr_io syncs each object, which takes a disk milliseconds."""
    with tempfile.TemporaryDirectory(dir=MEMORY if MEMORY.is_dir() else None) as directory:
        yield Path(directory)
