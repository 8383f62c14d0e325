package zarrplan

// #include <zarrplan.h>
import "C"

// ChunkSpec tells where a chunk lies.
type ChunkSpec struct {
	Start       []int64 // its first cell in the array
	Extent      []int64 // its shape, clipped to the array
	CodecExtent []int64 // its shape as stored
}

func makeChunkSpec(rank int) ChunkSpec {
	return ChunkSpec{make([]int64, rank), make([]int64, rank), make([]int64, rank)}
}

// ChunkCount returns the number of chunks that hold data: 1 at rank 0.
func (g *Grid) ChunkCount() (int64, error) {
	var count C.int64_t
	err := g.handle.call(func(grid cGrid, e *cError) cStatus {
		return C.zarrplan_grid_chunk_count(grid, &count, e)
	})
	return int64(count), err
}

// ChunkShape returns the chunks' size along each axis, or -1 along one where it varies.
func (g *Grid) ChunkShape() ([]int64, error) {
	return readInts(g.handle, len(g.shape), func(grid cGrid, out []int64, e *cError) cStatus {
		return C.zarrplan_grid_chunk_shape(grid, cLen(out), cInts(out), e)
	})
}

// FindChunk returns the chunk that holds a cell.
func (g *Grid) FindChunk(cell []int64) ([]int64, error) {
	return readInts(g.handle, len(cell), func(grid cGrid, out []int64, e *cError) cStatus {
		return C.zarrplan_grid_find_chunk(grid, cLen(cell), cInts(cell), cInts(out), e)
	})
}

// FindChunks returns the chunk number of each coordinate along one axis.
func (g *Grid) FindChunks(axis int, coordinates []int64) ([]int64, error) {
	if err := checkNotNegative("axis", axis); err != nil {
		return nil, err
	}
	return readInts(g.handle, len(coordinates), func(grid cGrid, out []int64, e *cError) cStatus {
		return C.zarrplan_grid_axis_find_chunks(
			grid, C.size_t(axis), cLen(out), cInts(coordinates), cInts(out), e)
	})
}

// ChunkSpec tells where a chunk lies.
func (g *Grid) ChunkSpec(chunk []int64) (ChunkSpec, error) {
	spec := makeChunkSpec(len(chunk))
	err := g.handle.call(func(grid cGrid, e *cError) cStatus {
		return C.zarrplan_grid_chunk_spec(grid, cLen(chunk), cInts(chunk),
			cInts(spec.Start), cInts(spec.Extent), cInts(spec.CodecExtent), e)
	})
	if err != nil {
		return ChunkSpec{}, err
	}
	return spec, nil
}

// EdgeRuns returns the chunk sizes along an axis, in the form that [NewRectilinearGrid] and
// rectilinear metadata take.
func (g *Grid) EdgeRuns(axis int) ([]EdgeRun, error) {
	if err := checkNotNegative("axis", axis); err != nil {
		return nil, err
	}
	var count C.size_t
	read := func(edges, repeats []int64) error {
		return g.handle.call(func(grid cGrid, e *cError) cStatus {
			return C.zarrplan_grid_axis_runs(
				grid, C.size_t(axis), cInts(edges), cInts(repeats), cLen(edges), &count, e)
		})
	}
	if err := read(nil, nil); err != nil {
		return nil, err
	}
	edges, repeats := make([]int64, count), make([]int64, count)
	if err := read(edges, repeats); err != nil {
		return nil, err
	}
	runs := make([]EdgeRun, count)
	for i := range runs {
		runs[i] = EdgeRun{edges[i], repeats[i]}
	}
	return runs, nil
}
