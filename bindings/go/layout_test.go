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
