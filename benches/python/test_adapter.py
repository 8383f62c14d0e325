"""The adapter against zarr-python and NumPy, on arrays that the timed cases leave out."""

import numpy as np
import pytest
import zarr
from adapter import Adapter
from zarr.codecs import BytesCodec, ShardingCodec, TransposeCodec
from zarr.storage import MemoryStore

LAYOUTS = {
    "chunks": {"chunks": (4, 3)},
    "shards": {"chunks": (4, 3), "shards": (8, 9)},
    "index first": {"chunks": (4, 3), "shards": {"shape": (8, 9), "index_location": "start"}},
    "transposed, big endian": {
        "chunks": (4, 3),
        "filters": [TransposeCodec(order=(1, 0))],
        "serializer": BytesCodec(endian="big"),
    },
    "compressed shards": {"chunks": (8, 9), "serializer": ShardingCodec(chunk_shape=(4, 3))},
}
SELECTIONS = [
    np.s_[2:15:3, ::-2],
    (np.array([18, 0, 7, 0]), np.array([-1, 4, 9, 4])),
    (np.array([[3], [11]]), slice(5, None)),
    np.s_[:8, :9],
    np.s_[:, :],
]


@pytest.mark.filterwarnings("ignore:Combining a `sharding_indexed` codec")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_agrees_with_zarr_and_numpy(layout):
    stored = {}
    array = zarr.create_array(
        MemoryStore(stored), shape=(19, 20), dtype="int32", fill_value=7, **LAYOUTS[layout]
    )
    adapter, expected = Adapter(array), np.full(array.shape, 7)
    rng = np.random.default_rng(0)
    for selection in SELECTIONS:
        np.testing.assert_array_equal(adapter[selection], expected[selection])
        adapter[selection] = expected[selection] = rng.integers(99, size=expected[selection].shape)
        np.testing.assert_array_equal(array[...], expected)
        np.testing.assert_array_equal(adapter[:, :], expected)

    adapter[:, :] = 7
    assert list(stored) == ["zarr.json"]
