package zarrplan

import (
	"fmt"
	"strings"
	"testing"
)

func v3(shape, chunkShape, codecs string) []byte {
	return fmt.Appendf(nil, `{"zarr_format": 3, "node_type": "array", "shape": %s,
		"data_type": "uint8", "fill_value": 0, "chunk_key_encoding": {"name": "default"},
		"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": %s}},
		"codecs": [%s]}`, shape, chunkShape, codecs)
}

const bytesCodec = `{"name": "bytes", "configuration": {"endian": "little"}}`

func TestGrids(t *testing.T) {
	grid := must(NewRectilinearGrid(ints{10, 7}, [][]EdgeRun{{{4, 1}, {6, 1}}, {{2, 4}}}))
	equal(t, "chunks", grid.ChunkCounts(), ints{2, 4})
	grid.Shape()[0] = 99
	equal(t, "shape", grid.Shape(), ints{10, 7})
	equal(t, "chunk shape", must(grid.ChunkShape()), ints{-1, 2})
	equal(t, "runs", must(grid.EdgeRuns(0)), []EdgeRun{{4, 1}, {6, 1}})
	equal(t, "chunk", must(grid.FindChunk(ints{4, 6})), ints{1, 3})
	equal(t, "spec", must(grid.ChunkSpec(ints{1, 3})),
		ChunkSpec{ints{4, 6}, ints{6, 1}, ints{6, 2}})
	refused(t, ErrOutOfBounds, map[string]error{
		"cell":  errOf(grid.FindChunk(ints{10, 0})),
		"chunk": errOf(grid.ChunkSpec(ints{0, 4})),
	})
	equal(t, "resized", must(grid.Resize(ints{15, 7})).ChunkCounts(), ints{3, 4})
	refused(t, ErrShapeMismatch, map[string]error{
		"chunk shape": errOf(NewGrid(ints{4, 4}, ints{2})),
		"axes":        errOf(NewRectilinearGrid(ints{4}, nil)),
		"resize":      errOf(grid.Resize(nil)),
	})
	refused(t, ErrInvalidArgument, map[string]error{"edge": errOf(NewGrid(ints{4}, ints{0}))})
}

func TestLayouts(t *testing.T) {
	layout := must(ParseLayout(v3("[20, 300]", "[10, 10]", bytesCodec)))
	equal(t, "chunks", must(layout.Grid()).ChunkCounts(), ints{2, 30})
	equal(t, "key", must(layout.ChunkKey(ints{1, 23})), "c/1/23")
	equal(t, "order", must(layout.ChunkOrder()), ints{0, 1})
	equal(t, "levels", layout.ShardLevels(), 0)
	refused(t, ErrOutOfBounds, map[string]error{"key": errOf(layout.ChunkKey(ints{2, 0}))})

	layout = must(ParseLayout([]byte(`{"zarr_format": 2, "shape": [20, 300], "chunks": [10, 10],
		"dtype": "<f4", "fill_value": NaN, "order": "F", "compressor": null, "filters": null}`)))
	equal(t, "v2 key", must(layout.ChunkKey(ints{1, 23})), "1.23")
	equal(t, "v2 order", must(layout.ChunkOrder()), ints{1, 0})

	unknown := strings.Replace(string(v3("[1]", "[1]", bytesCodec)), "regular", "hexagonal", 1)
	refused(t, ErrUnsupported, map[string]error{"grid": errOf(ParseLayout([]byte(unknown)))})
	refused(t, ErrParse, map[string]error{"cut short": errOf(ParseLayout([]byte(`{"shape": [`)))})
}

func TestKeysOfEveryLength(t *testing.T) {
	for rank := 1; rank <= 64; rank++ {
		shape := "[" + strings.Repeat("11,", rank-1) + "11]"
		layout := must(ParseLayout(v3(shape, strings.ReplaceAll(shape, "11", "1"), bytesCodec)))
		chunk := make(ints, rank)
		chunk[0] = 10
		equal(t, "key", must(layout.ChunkKey(chunk)), "c/10"+strings.Repeat("/0", rank-1))
	}
}

func TestDerivedGrids(t *testing.T) {
	grid := must(NewDaskGrid(ints{10, 4}, []ints{{3, 7}, {2, 2}}))
	equal(t, "count", must(grid.ChunkCount()), 4)
	equal(t, "chunks", must(grid.FindChunks(0, ints{9, 2, 3})), ints{1, 0, 1})
	equal(t, "shrunk", must(grid.WithShape(ints{3, 4})).ChunkCounts(), ints{1, 2})
	equal(t, "equal", grid.Equal(must(grid.WithShape(ints{10, 4}))), true)
	refused(t, ErrInvalidArgument, map[string]error{
		"grown": errOf(grid.WithShape(ints{11, 4})),
		"sum":   errOf(NewDaskGrid(ints{9}, []ints{{3, 7}})),
	})

	moved := must(grid.WithOrigin(ints{-3, 0}, ints{-1, 0}))
	equal(t, "moved is equal", grid.Equal(moved), false)
	equal(t, "origin", moved.Origin(), ints{-3, 0})
	row := must(must(moved.Select(NumPy, Index(0), Index(3))).Row(0))
	equal(t, "first chunk", []ints{row.Chunk, row.ChunkStart}, []ints{{-1, 1}, {-3, 2}})
	refused(t, ErrShapeMismatch, map[string]error{"origin": errOf(grid.WithOrigin(nil, ints{1}))})
}

func TestRowsOfOtherPartitions(t *testing.T) {
	// With one inner chunk to a shard, an inner row looks just like the first shard's.
	layout := must(ParseLayout(v3("[8]", "[4]", sharding("[4]", bytesCodec))))
	grid := must(layout.Grid())
	p, other := must(grid.Select(NumPy, Range(1, 8))), must(grid.Select(NumPy, Range(2, 4)))
	equal(t, "key", must(layout.RowKey(p, must(p.Row(1)))), "c/1")
	equal(t, "index", must(p.RowIndex(must(p.Row(1)))), 1)

	keyOfFirst := func(p *Partition) error { return errOf(layout.RowKey(p, must(p.Row(0)))) }
	refused(t, ErrInvalidArgument, map[string]error{
		"other cells": errOf(p.RowIndex(must(other.Row(0)))),
		"no such row": errOf(other.RowIndex(must(p.Row(1)))),
		"its key":     errOf(layout.RowKey(p, must(other.Row(0)))),
		"inner":       keyOfFirst(must(must(NewShard(layout, 0, p, 1)).Partition())),
		"subdivided":  keyOfFirst(must(p.Subdivide(1, ints{4}))),
		"other grid":  keyOfFirst(must(must(NewGrid(ints{8}, ints{2})).Select(NumPy))),
	})
}

func TestWhatElseTheMetadataSays(t *testing.T) {
	layout := must(ParseLayout(v3("[12, 12]", "[4, 6]", sharding("[2, 3]", gzipCodec))))
	equal(t, "data type", must(layout.DataType()), Extension{"uint8", "{}"})
	equal(t, "shape", must(layout.Transform()).Shape(), ints{12, 12})
	equal(t, "outer codecs", len(must(layout.Codecs(0))), 0)
	equal(t, "inner codec", must(layout.Codecs(1))[0].Name, "gzip")
	equal(t, "location", must(layout.Locate(7, 8)), Location{ints{1, 1}, ints{2}, 5})
	refused(t, ErrOutOfBounds, map[string]error{
		"level": errOf(layout.Codecs(2)),
		"cell":  errOf(layout.Locate(12, 0)),
	})
	refused(t, ErrShapeMismatch, map[string]error{"rank": errOf(layout.Locate(1))})
}
