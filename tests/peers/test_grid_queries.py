"""Grid queries, against zarr-indexing."""

import c_abi
import pytest
import zarr_indexing as zi
from c_abi import NULL, Refused, constant, ffi, lib
from model_cases import cut, points, random_grids

CASES = 400


def axis_column(grid, axis, column, count):
    arguments = grid, axis, constant(f"COLUMN_{column}"), 0, count
    return list(c_abi.tuples(1, count, "grid_axis_chunks", *arguments)[0])


def edges_from_runs(grid, axis):
    count = ffi.new("size_t *")
    c_abi.call("grid_axis_runs", grid, axis, NULL, NULL, 0, count)
    edges, repeats = ffi.new("int64_t[]", count[0]), ffi.new("int64_t[]", count[0])
    c_abi.call("grid_axis_runs", grid, axis, edges, repeats, count[0], count)
    return [edge for edge, repeat in zip(edges, repeats, strict=True) for _ in range(repeat)]


def assert_same_axis(ours, axis, theirs, cell_count):
    numbers = range(cell_count)
    for column, query in ("CHUNK_START", theirs.chunk_offset), ("CODEC_EXTENT", theirs.chunk_size):
        assert axis_column(ours, axis, column, cell_count) == list(map(query, numbers))
    assert edges_from_runs(ours, axis) == list(map(theirs.chunk_size, numbers))

    def find(coordinates):
        count = len(coordinates)
        return c_abi.tuples(1, count, "grid_axis_find_chunks", ours, axis, count, coordinates)[0]

    coordinates = list(reversed(range(theirs.extent)))
    assert find(coordinates) == tuple(map(theirs.index_to_chunk, coordinates))
    for outside in -1, theirs.extent:
        with pytest.raises(IndexError):
            theirs.index_to_chunk(outside)
        with pytest.raises(Refused, match="OUT_OF_BOUNDS"):
            find([outside])


def assert_same_grid(ours, theirs):
    rank, axes = theirs.ndim, theirs.dimensions
    assert lib.zarrplan_grid_rank(ours) == rank
    assert lib.zarrplan_grid_is_regular(ours) == theirs.is_regular
    assert c_abi.integer("grid_chunk_count", ours) == theirs.get_nchunks()
    shape = tuple(axis.extent for axis in axes)
    assert c_abi.tuples(2, rank, "grid_shape", ours, rank) == [shape, theirs.grid_shape]
    cell_counts = tuple(axis.ngridcells for axis in axes)
    assert c_abi.tuples(1, rank, "grid_cell_counts", ours, rank) == [cell_counts]
    sizes = tuple(axis.size if isinstance(axis, zi.FixedDimension) else -1 for axis in axes)
    assert c_abi.tuples(1, rank, "grid_chunk_shape", ours, rank) == [sizes]
    for number, axis in enumerate(axes):
        assert_same_axis(ours, number, axis, axis.ngridcells)
        data_sizes = [axis.data_size(cell) for cell in range(axis.ngridcells)]
        assert axis_column(ours, number, "CHUNK_EXTENT", axis.ngridcells) == data_sizes


def test_counts_sizes_and_lookups(rng):
    for _ in range(CASES):
        assert_same_grid(*random_grids(rng))


def test_chunk_specs_inside_and_outside(rng):
    for _ in range(CASES // 4):
        ours, theirs = random_grids(rng)
        rank = theirs.ndim
        for chunk in points([-1] * rank, [count + 2 for count in theirs.grid_shape]):
            if (spec := theirs[chunk]) is None:
                with pytest.raises(Refused, match="OUT_OF_BOUNDS"):
                    c_abi.tuples(3, rank, "grid_chunk_spec", ours, rank, chunk)
                continue
            start = tuple(each.start for each in spec.slices)
            found = c_abi.tuples(3, rank, "grid_chunk_spec", ours, rank, chunk)
            assert found == [start, spec.shape, spec.codec_shape]
            last = [each.stop - 1 for each in spec.slices]
            assert c_abi.tuples(1, rank, "grid_find_chunk", ours, rank, last) == [chunk]


def test_chunks_and_regions_of_a_box(rng):
    for _ in range(CASES):
        ours, theirs = random_grids(rng)
        rank = theirs.ndim
        corner = [rng.randint(-1, count // 2) for count in theirs.grid_shape]
        counts = [rng.randint(0, count + 2) for count in theirs.grid_shape]
        chunks = theirs.all_chunk_coords(origin=corner, selection_shape=counts)
        # Only zarrplan clips the box to the grid.
        chunks = [list(chunk) for chunk in chunks if theirs[chunk] is not None]
        regions = list(theirs.iter_chunk_regions(origin=corner, selection_shape=counts))
        assert c_abi.integer("grid_box_count", ours, rank, corner, counts) == len(chunks)
        for column, expected in {
            "CHUNK": chunks,
            "CHUNK_START": [[each.start for each in region] for region in regions],
            "CHUNK_EXTENT": [[each.stop - each.start for each in region] for region in regions],
        }.items():
            arguments = ours, rank, corner, counts, constant(f"COLUMN_{column}"), 0, len(chunks)
            found = c_abi.matrix((len(chunks), rank), "grid_box_chunks", *arguments)
            assert found.tolist() == expected


def test_resizing_twice(rng):
    for _ in range(CASES):
        ours, theirs = random_grids(rng)
        for _ in range(2):
            shape = tuple(rng.randint(0, 25) for _ in range(theirs.ndim))
            ours = c_abi.handle("grid", "grid_resize", ours, len(shape), shape)
            theirs = theirs.update_shape(shape)
            assert_same_grid(ours, theirs)


def test_a_new_extent_over_the_same_edges(rng):
    refusals = 0
    for _ in range(CASES):
        ours, theirs = random_grids(rng)
        shape = [rng.randint(0, axis.extent + 4) for axis in theirs.dimensions]
        try:
            axes = [axis.with_extent(n) for axis, n in zip(theirs.dimensions, shape, strict=True)]
        except ValueError:
            refusals += 1
            with pytest.raises(Refused, match="INVALID_ARGUMENT"):
                c_abi.handle("grid", "grid_with_shape", ours, len(shape), shape)
            continue
        ours = c_abi.handle("grid", "grid_with_shape", ours, len(shape), shape)
        assert_same_grid(ours, zi.ChunkGrid(tuple(axes)))
    assert 0 < refusals < CASES / 2


def test_dask_chunks(rng):
    for _ in range(CASES):
        shape = [rng.randint(0, 14) for _ in range(rng.randint(1, 3))]
        chunks = [cut(rng, extent) or [0] for extent in shape]
        ours = c_abi.handle("grid", "grid_create_dask", len(shape), shape, *c_abi.flat(chunks))
        # zarr-indexing makes an empty axis fixed, where zarrplan keeps every axis varying.
        axes = zi.dimension_grids_from_chunks(chunks, shape)
        assert not lib.zarrplan_grid_is_regular(ours)
        assert c_abi.tuples(2, len(shape), "grid_shape", ours, len(shape)) == [
            tuple(shape),
            zi.ChunkGrid(axes).grid_shape,
        ]
        if 0 not in shape:
            assert_same_grid(ours, zi.ChunkGrid(axes))
        shape[0] += rng.choice([-1, 1]) if shape[0] else 1
        with pytest.raises(ValueError):
            zi.dimension_grids_from_chunks(chunks, shape)
        with pytest.raises(Refused, match="INVALID_ARGUMENT"):
            c_abi.handle("grid", "grid_create_dask", len(shape), shape, *c_abi.flat(chunks))


def test_an_axis_from_edges_alone(rng):
    for _ in range(CASES):
        edges = cut(rng, rng.randint(1, 40))
        ours = c_abi.handle("grid", "grid_create_from_edges", 1, *c_abi.flat([edges]))
        assert_same_axis(ours, 0, zi.EdgeDimensionGrid(edges), len(edges))


def test_equality_and_hashes(rng):
    pairs = [random_grids(rng) for _ in range(CASES // 2)]
    for ours, theirs in pairs:
        for our_other, their_other in pairs:
            equal = theirs.dimensions == their_other.dimensions
            assert lib.zarrplan_grid_equal(ours, our_other) == equal
            assert not equal or lib.zarrplan_grid_hash(ours) == lib.zarrplan_grid_hash(our_other)
