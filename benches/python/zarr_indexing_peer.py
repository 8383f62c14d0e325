"""zarr-indexing's partitions."""

from collections.abc import Callable

from inputs import Input, Job
from zarr_indexing import ChunkGrid, ChunkPlan, IndexTransform, plan_chunks


def _planner(given: Input) -> Callable[[], ChunkPlan]:
    grids = ChunkGrid.from_sizes(given.shape, given.chunks).dimensions
    identity = given.indexer(IndexTransform.from_shape(given.shape))
    selection = given.selection
    return lambda: plan_chunks(identity[selection], grids)


def partition(given: Input) -> Job:
    plan = _planner(given)
    return Job(lambda: plan().partition().chunk_coords(), given.touches)
