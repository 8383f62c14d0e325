"""Partitions, against zarr-indexing's projections and tables and the chunks TensorStore reads."""

from collections import Counter
from math import prod
from typing import NamedTuple

import c_abi
import numpy as np
import tensorstore as ts
import zarr_indexing as zi
from c_abi import NULL, constant, ffi, lib
from model_cases import cells, grids, random_box, random_case, random_sizes

CASES = 600


class Row(NamedTuple):
    start: tuple
    data_shape: tuple
    pairs: list  # Each cell's request coordinates and coordinates in the chunk, sorted.


def pairs(request, local):
    return sorted(zip(cells(request).storage, cells(local).storage, strict=True))


def partition_of(case, grid):
    plan = c_abi.handle("plan", "plan_create", case.ours(), grid)
    return c_abi.handle("partition", "plan_partition", plan)


def projections(partition):
    """Each row's chunk, its Row and its coverage, which is checked by counting cells."""
    rank = lib.zarrplan_partition_storage_rank(partition)
    for number in range(c_abi.integer("partition_row_count", partition)):
        projection = c_abi.handle("projection", "partition_projection", partition, number)
        chunk, start, data_shape, _ = c_abi.tuples(4, rank, "projection_chunk", projection, rank)
        local, request = c_abi.handles("transform", 2, "projection_transforms", projection)
        row = Row(start, data_shape, pairs(request, local))
        visits = Counter(cell for _, cell in row.pairs)
        coverage = "FULL" if max(visits.values()) == 1 else "REPEATED"
        coverage = coverage if len(visits) == prod(data_shape) else "PARTIAL"
        found = ffi.new("uint8_t *")
        c_abi.call("projection_coverage", projection, found)
        assert found[0] == constant(f"COVERAGE_{coverage}")
        yield chunk, row, coverage


def random_plans(rng):
    """Our partition and zarr-indexing's plan, which takes no diagonals."""
    shape = [rng.randint(1, 10) for _ in range(rng.randint(0, 3))]
    ours, theirs = grids(shape, [random_sizes(rng, extent) for extent in shape])
    case = random_case(rng, [0] * len(shape), shape, diagonals=False)
    return partition_of(case, ours), zi.plan_chunks(case.zarr_indexing(), theirs.dimensions)


def test_projections_match_zarr_indexing(rng):
    seen = set()
    for _ in range(CASES):
        partition, plan = random_plans(rng)
        ours = sorted(projections(partition))
        theirs = sorted(plan, key=lambda projection: projection.chunk_coords)
        for (chunk, row, coverage), other in zip(ours, theirs, strict=True):
            region = other.chunk_domain
            their_pairs = pairs(other.cell_transform, other.chunk_transform)
            assert (chunk, row) == (other.chunk_coords, (region.origin, region.shape, their_pairs))
            if other.coverage != "unknown":
                assert (other.coverage == "full") == (coverage == "FULL")
            seen.add(coverage)
    assert seen == {"PARTIAL", "FULL", "REPEATED"}


def column(partition, table, name):
    found = ffi.new("zarrplan_column *")
    c_abi.call("partition_column", partition, table, constant(f"COLUMN_{name.upper()}"), found)
    item = "uint8_t" if found.dtype == constant("DTYPE_BOOL") else "int64_t"
    return ffi.unpack(ffi.cast(f"{item} *", found.data), found.length * found.width)


def tables_by_storage_axes(partition):
    tables, found = {}, ffi.new("zarrplan_table *")
    for table in range(lib.zarrplan_partition_table_count(partition)):
        c_abi.call("partition_table", partition, table, found)
        tables[tuple(found.storage_axes[0 : found.storage_rank])] = table, found.kind
    return tables


SHARED_COLUMNS = ["chunk", "chunk_start", "chunk_extent"]
ENTRY_COLUMNS = ["pointer", "index", "local", "positions"]
COLUMNS = {
    zi.StridedSet: [*SHARED_COLUMNS, "local_start", "extent", "origin", "full"],
    zi.IndexedSet: [*SHARED_COLUMNS, *ENTRY_COLUMNS],
    zi.JointSet: [*SHARED_COLUMNS, *ENTRY_COLUMNS, "block_coordinates"],
}


def test_columns_match_zarr_indexing(rng):
    compared = Counter()
    for _ in range(CASES * 2):
        partition, plan = random_plans(rng)
        maps = plan.transform.output
        # zarrplan makes a constant of an array of one element, so its table is strided.
        if any(isinstance(each, zi.ArrayMap) and each.index_array.size == 1 for each in maps):
            continue
        ours, theirs = tables_by_storage_axes(partition), plan.partition()
        assert len(ours) == len(theirs.sets) + len(theirs.joint_sets)
        for other in (*theirs.sets, *theirs.joint_sets):
            joint = isinstance(other, zi.JointSet)
            table, kind = ours[other.output_dimensions if joint else (other.output_dimension,)]
            assert (kind == constant("TABLE_STRIDED")) == isinstance(other, zi.StridedSet)
            for name in COLUMNS[type(other)]:
                assert column(partition, table, name) == getattr(other, name).ravel().tolist(), name
            compared[type(other)] += 1
    assert min(compared[kind] for kind in COLUMNS) > 20


def with_dense_arrays(case):
    """The same cells: TensorStore 0.1.87 can crash on index arrays that share only some axes."""
    if not any("index_array" in each for each in case.maps):
        return case
    storage = np.array(cells(case.tensorstore()).storage)
    return case._replace(maps=[{"index_array": axis.reshape(case.shape)} for axis in storage.T])


def read_with_tensorstore(case, origin, chunk_shape, values):
    """The values that TensorStore selects from a chunked array, and the chunks it asks for."""
    asked = set()

    def read_chunk(region, out, _parameters):
        asked.add((region.origin, region.shape))
        out[...] = values[region.translate_backward_by[origin].index_exp]

    store = ts.virtual_chunked(
        read_chunk,
        dtype=values.dtype,
        domain=ts.IndexDomain(inclusive_min=origin, shape=values.shape),
        chunk_layout=ts.ChunkLayout(grid_origin=origin, read_chunk_shape=chunk_shape),
    )
    return store[with_dense_arrays(case).tensorstore()].read().result(), asked


def test_shifted_grids_and_diagonals_read_as_in_tensorstore(rng):
    for _ in range(CASES):
        rank = rng.randint(1, 3)
        origin, shape = random_box(rng, rank, largest=10)
        chunk_shape = [rng.randint(1, 5) for _ in shape]
        case, values = random_case(rng, origin, shape), np.arange(prod(shape)).reshape(shape)
        expected, asked = read_with_tensorstore(case, origin, chunk_shape, values)

        grid = c_abi.handle("grid", "grid_create", rank, shape, chunk_shape)
        grid = c_abi.handle("grid", "grid_with_origin", grid, rank, origin, NULL)
        rows = [row for _, row, _ in projections(partition_of(case, grid))]
        assert sorted((row.start, row.data_shape) for row in rows) == sorted(asked)
        found = sorted(
            (request, values[tuple(np.add(row.start, local) - origin)])
            for row in rows
            for request, local in row.pairs
        )
        positions = np.ndindex(expected.shape)
        assert found == [(tuple(np.add(at, case.origin)), expected[at]) for at in positions]
