package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"cmp"
	"slices"
)

type cGrid = *C.zarrplan_grid

// Grid divides an array into chunks.
type Grid struct {
	handle                     *handle[cGrid]
	origin, shape, chunkCounts []int64
}

// EdgeRun stands for Count chunks of size Edge along an axis.
type EdgeRun struct{ Edge, Count int64 }

func makeGrid(create func(*cGrid) error) (*Grid, error) {
	h, err := newHandle(func(g cGrid) { C.zarrplan_grid_free(g) }, create)
	if err != nil {
		return nil, err
	}
	grid := &Grid{handle: h}
	err = h.call(func(g cGrid, e *cError) cStatus {
		rank := C.zarrplan_grid_rank(g)
		grid.shape, grid.chunkCounts = make([]int64, rank), make([]int64, rank)
		grid.origin = make([]int64, rank)
		if s := C.zarrplan_grid_origin(g, rank, cInts(grid.origin), nil, e); s != C.ZARRPLAN_OK {
			return s
		}
		return C.zarrplan_grid_shape(g, rank, cInts(grid.shape), cInts(grid.chunkCounts), e)
	})
	if err != nil {
		return nil, err
	}
	return grid, nil
}

// NewGrid returns a regular grid.
func NewGrid(shape, chunkShape []int64) (*Grid, error) {
	if err := checkRank("chunkShape", len(chunkShape), len(shape)); err != nil {
		return nil, err
	}
	return makeGrid(func(out *cGrid) error {
		return call(func(e *cError) cStatus {
			return C.zarrplan_grid_create(cLen(shape), cInts(shape), cInts(chunkShape), out, e)
		})
	})
}

// NewRectilinearGrid returns a grid whose chunks vary in size. The edges of each axis must add up
// to at least its extent.
func NewRectilinearGrid(shape []int64, axes [][]EdgeRun) (*Grid, error) {
	if err := checkRank("axes", len(axes), len(shape)); err != nil {
		return nil, err
	}
	var runCounts []C.size_t
	var edges, repeats []int64
	for _, runs := range axes {
		runCounts = append(runCounts, cLen(runs))
		for _, run := range runs {
			edges, repeats = append(edges, run.Edge), append(repeats, run.Count)
		}
	}
	return makeGrid(func(out *cGrid) error {
		return call(func(e *cError) cStatus {
			return C.zarrplan_grid_create_rectilinear(
				cLen(shape), cInts(shape), first(runCounts), cInts(edges), cInts(repeats), out, e)
		})
	})
}

// NewDaskGrid returns a grid from Dask's chunks: on each axis, sizes that add up to its extent.
// The single size 0 stands for an empty axis.
func NewDaskGrid(shape []int64, chunks [][]int64) (*Grid, error) {
	if err := checkRank("chunks", len(chunks), len(shape)); err != nil {
		return nil, err
	}
	counts := make([]C.size_t, len(chunks))
	for axis, sizes := range chunks {
		counts[axis] = cLen(sizes)
	}
	return makeGrid(func(out *cGrid) error {
		return call(func(e *cError) cStatus {
			return C.zarrplan_grid_create_dask(
				cLen(shape), cInts(shape), first(counts), cInts(slices.Concat(chunks...)), out, e)
		})
	})
}

// Close frees the grid. It always returns nil.
func (g *Grid) Close() error { return g.handle.close() }

// Origin returns the coordinates of the array's first cell.
func (g *Grid) Origin() []int64 { return slices.Clone(g.origin) }

// Shape returns the array's shape.
func (g *Grid) Shape() []int64 { return slices.Clone(g.shape) }

// ChunkCounts returns the number of chunks along each axis.
func (g *Grid) ChunkCounts() []int64 { return slices.Clone(g.chunkCounts) }

// Resize returns the grid of the same array with another shape.
func (g *Grid) Resize(shape []int64) (*Grid, error) {
	return makeGrid(func(out *cGrid) error {
		return g.handle.call(func(grid cGrid, e *cError) cStatus {
			return C.zarrplan_grid_resize(grid, cLen(shape), cInts(shape), out, e)
		})
	})
}

// WithShape is Resize, but refuses a shape that the chunks of a varying axis cannot cover.
func (g *Grid) WithShape(shape []int64) (*Grid, error) {
	return makeGrid(func(out *cGrid) error {
		return g.handle.call(func(grid cGrid, e *cError) cStatus {
			return C.zarrplan_grid_with_shape(grid, cLen(shape), cInts(shape), out, e)
		})
	})
}

// WithOrigin returns the same chunks, where each axis starts at a coordinate and a chunk number of
// any sign. Nil means zeros.
func (g *Grid) WithOrigin(origin, firstChunk []int64) (*Grid, error) {
	err := cmp.Or(checkOptional("origin", origin, len(g.shape)),
		checkOptional("firstChunk", firstChunk, len(g.shape)))
	if err != nil {
		return nil, err
	}
	return makeGrid(func(out *cGrid) error {
		return g.handle.call(func(grid cGrid, e *cError) cStatus {
			return C.zarrplan_grid_with_origin(
				grid, cLen(g.shape), cInts(origin), cInts(firstChunk), out, e)
		})
	})
}

// Equal tells whether two open grids have the same axes. A fixed axis never equals a varying one.
func (g *Grid) Equal(other *Grid) bool {
	return equalObjects(g.handle, other.handle, func(a, b cGrid) bool {
		return C.zarrplan_grid_equal(a, b) != 0
	})
}

// Partition resolves a transform into the chunks that it touches.
func (g *Grid) Partition(t *Transform) (*Partition, error) {
	return makePartition(func(out *cPartition) error {
		return t.handle.use(func(transform cTransform) error {
			return g.handle.call(func(grid cGrid, e *cError) cStatus {
				return C.zarrplan_partition_create(transform, grid, out, e)
			})
		})
	})
}

// Select partitions a selection of the whole array. See [Transform.Select].
func (g *Grid) Select(mode Mode, selectors ...Selector) (*Partition, error) {
	whole, err := NewTransform(g.origin, g.shape)
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	selected, err := whole.Select(mode, selectors...)
	if err != nil {
		return nil, err
	}
	defer selected.Close()
	return g.Partition(selected)
}

// Hyperslab partitions a hyperslab of the whole array, the cheapest way to plan a box.
// See [Transform.Hyperslab].
func (g *Grid) Hyperslab(start, count, step []int64) (*Partition, error) {
	if err := checkHyperslab(start, count, step); err != nil {
		return nil, err
	}
	return makePartition(func(out *cPartition) error {
		return g.handle.call(func(grid cGrid, e *cError) cStatus {
			return C.zarrplan_partition_from_slice(
				grid, cLen(start), cInts(start), cInts(count), cInts(step), out, e)
		})
	})
}
