package zarrplan

// #include <zarrplan.h>
import "C"

type cLayout = *C.zarrplan_layout

// Layout is what an array's metadata says about addressing: its grid, its chunk keys, the order of
// axes inside a chunk, and its shards.
type Layout struct {
	handle            *handle[cLayout]
	rank, shardLevels int
}

// ParseLayout reads the contents of an array's zarr.json (Zarr v3) or .zarray (Zarr v2).
func ParseLayout(metadata []byte) (*Layout, error) {
	h, err := newHandle(func(l cLayout) { C.zarrplan_layout_free(l) }, func(out *cLayout) error {
		return call(func(e *cError) cStatus {
			return C.zarrplan_layout_from_json(cChars(metadata), cLen(metadata), out, e)
		})
	})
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
