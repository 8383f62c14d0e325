package zarrplan

// #include <zarrplan.h>
import "C"

import "slices"

type cLayout = *C.zarrplan_layout

// Layout is what an array's metadata says: its grid, its chunk keys, the order of
// axes inside a chunk, its shards, its data type and its codecs.
type Layout struct {
	handle            *handle[cLayout]
	rank, shardLevels int
}

// ParseLayout reads the contents of an array's zarr.json (Zarr v3) or .zarray (Zarr v2).
func ParseLayout(metadata []byte) (*Layout, error) {
	return makeLayout(func(out *cLayout) error {
		return call(func(e *cError) cStatus {
			return C.zarrplan_layout_from_json(cChars(metadata), cLen(metadata), out, e)
		})
	})
}

func makeLayout(create func(*cLayout) error) (*Layout, error) {
	h, err := newHandle(func(l cLayout) { C.zarrplan_layout_free(l) }, create)
	if err != nil {
		return nil, err
	}
	layout := &Layout{handle: h}
	err = h.call(func(l cLayout, e *cError) cStatus {
		var grid cGrid
		status := C.zarrplan_layout_grid(l, &grid, e)
		defer C.zarrplan_grid_free(grid)
		layout.rank = int(C.zarrplan_grid_rank(grid))
		layout.shardLevels = int(C.zarrplan_layout_shard_levels(l))
		return status
	})
	if err != nil {
		return nil, err
	}
	return layout, nil
}

// Close frees the layout. It always returns nil.
func (l *Layout) Close() error { return l.handle.close() }

// Grid returns the grid of stored objects: chunks, or the outermost shards.
func (l *Layout) Grid() (*Grid, error) {
	return makeGrid(func(out *cGrid) error {
		return l.handle.call(func(layout cLayout, e *cError) cStatus {
			return C.zarrplan_layout_grid(layout, out, e)
		})
	})
}

// ChunkKey returns the key of a stored object, relative to the array, such as "c/1/23".
func (l *Layout) ChunkKey(chunk []int64) (string, error) {
	key, err := readText(l.handle,
		func(layout cLayout, out *C.char, room C.size_t, length *C.size_t, e *cError) cStatus {
			return C.zarrplan_layout_chunk_key(
				layout, cLen(chunk), cInts(chunk), out, room, length, e)
		})
	return string(key), err
}

// RowKey is ChunkKey for a row of p. It refuses a row whose chunk is no stored object of this
// layout: an inner chunk of a shard, a chunk of another grid, or a row of another partition.
func (l *Layout) RowKey(p *Partition, row Row) (string, error) {
	if p.inner {
		return "", errorf(ErrInvalidArgument,
			"row %d is an inner chunk, which has no key: use that of its outermost shard", row.Index)
	}
	if _, err := p.RowIndex(row); err != nil {
		return "", err
	}
	grid, err := l.Grid()
	if err != nil {
		return "", err
	}
	defer grid.Close()
	spec, err := grid.ChunkSpec(row.Chunk)
	if err != nil {
		return "", err
	}
	if !slices.Equal(spec.Start, row.ChunkStart) || !slices.Equal(spec.CodecExtent, row.CodecExtent) {
		return "", errorf(ErrInvalidArgument,
			"row %d is a chunk of another grid than the layout's, %v", row.Index, grid)
	}
	return l.ChunkKey(row.Chunk)
}

// ChunkOrder returns the axes of an innermost decoded chunk from slowest to fastest, for
// [CopyOptions].
func (l *Layout) ChunkOrder() ([]int64, error) {
	return readInts(l.handle, l.rank, func(layout cLayout, out []int64, e *cError) cStatus {
		return C.zarrplan_layout_chunk_order(layout, cLen(out), cInts(out), e)
	})
}

// ShardLevels returns how deeply shards are nested: 0 for an array without them.
func (l *Layout) ShardLevels() int { return l.shardLevels }

// InnerChunkShape returns the shape of the chunks inside a shard of a level; 0 is the outermost.
func (l *Layout) InnerChunkShape(level int) ([]int64, error) {
	if err := checkNotNegative("level", level); err != nil {
		return nil, err
	}
	return readInts(l.handle, l.rank, func(layout cLayout, out []int64, e *cError) cStatus {
		return C.zarrplan_layout_inner_chunk_shape(
			layout, C.size_t(level), cLen(out), cInts(out), e)
	})
}

// Transform returns the identity over the whole array.
func (l *Layout) Transform() (*Transform, error) {
	return makeTransform(func(out *cTransform) error {
		return l.handle.call(func(layout cLayout, e *cError) cStatus {
			return C.zarrplan_layout_transform(layout, out, e)
		})
	})
}

// Location tells where a cell is stored.
type Location struct {
	Chunk []int64 // that of the stored object, for [Layout.ChunkKey]
	Slots []int64 // its slot in the shard of each level
	Place int64   // counted in items, in the decoded innermost chunk
}

// Locate tells where a cell is stored, without a selection.
func (l *Layout) Locate(cell ...int64) (Location, error) {
	rank, levels := len(cell), l.shardLevels
	found, err := readInts(l.handle, rank+levels+1,
		func(layout cLayout, out []int64, e *cError) cStatus {
			return C.zarrplan_layout_locate(layout, cLen(cell), cInts(cell), cInts(out),
				C.size_t(levels), cInts(out[rank:]), cInts(out[rank+levels:]), e)
		})
	if err != nil {
		return Location{}, err
	}
	return Location{found[:rank:rank], found[rank:][:levels:levels], found[rank+levels]}, nil
}

// Extension is a data type or a codec, as the metadata declares it.
type Extension struct {
	Name          string
	Configuration string // a JSON object; "{}" if there is none
}

func extensionOf(e *C.zarrplan_extension) Extension {
	return Extension{C.GoString(e.name), C.GoString(e.configuration)}
}

// DataType returns the data type by its Zarr v3 name. A v2 dtype that has none keeps its spelling.
func (l *Layout) DataType() (dataType Extension, err error) {
	err = l.handle.call(func(layout cLayout, e *cError) cStatus {
		var out C.zarrplan_extension
		status := C.zarrplan_layout_data_type(layout, &out, e)
		dataType = extensionOf(&out)
		return status
	})
	return dataType, err
}

// Codecs returns those that the library does not undo by itself, in the order in which they
// encode. Level 0 is a stored object, and level [Layout.ShardLevels] is an innermost chunk.
func (l *Layout) Codecs(level int) (codecs []Extension, err error) {
	err = l.handle.call(func(layout cLayout, e *cError) cStatus {
		var out C.zarrplan_extension
		count := C.zarrplan_layout_codec_count(layout, C.size_t(level))
		for i := range count {
			if s := C.zarrplan_layout_codec(layout, C.size_t(level), i, &out, e); s != C.ZARRPLAN_OK {
				return s
			}
			codecs = append(codecs, extensionOf(&out))
		}
		return C.ZARRPLAN_OK
	})
	if err == nil && (level < 0 || level > l.shardLevels) {
		err = errorf(ErrOutOfBounds, "there is no level %d: the last is %d", level, l.shardLevels)
	}
	return codecs, err
}
