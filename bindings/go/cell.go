package zarrplan

/*
#include <zarrplan.h>

typedef struct {
	int64_t position[ZARRPLAN_MAX_RANK];
	int64_t slot, place, offset, size;
	size_t key_length;
	char key[256];
} located;

static zarrplan_status locate(const zarrplan_layout *layout, size_t rank, size_t levels, located *l) {
	int64_t chunk[ZARRPLAN_MAX_RANK];
	zarrplan_status status =
		zarrplan_layout_locate(layout, rank, l->position, chunk, levels, &l->slot, &l->place, NULL);
	return status != ZARRPLAN_OK ? status :
		zarrplan_layout_chunk_key(layout, rank, chunk, l->key, sizeof l->key, &l->key_length, NULL);
}

static zarrplan_status find_slot(const zarrplan_shard *shard, const uint8_t *index, size_t size,
		int64_t shard_size, located *l) {
	return zarrplan_shard_decode_slot(
		shard, index, size, shard_size, l->slot, &l->offset, &l->size, NULL);
}
*/
import "C"

import (
	"context"
	"errors"
	"slices"
	"sync"
	"unsafe"
)

// A cellReader reads one cell of an uncompressed array on a regular grid, where the library says
// that it lies. A transfer would cost several times as much as the reading.
type cellReader struct {
	chunkSize int64  // of an innermost chunk, in bytes
	shard     *Shard // any one, for the form of their index; nil without shards
}

// errNeedsTransfer is for a bad position or damaged bytes, which a transfer then puts into words.
var errNeedsTransfer = errors.New("zarrplan: not a plain cell")

// newCellReader returns nil for an array that needs transfers.
func newCellReader(d *Dataset) *cellReader {
	if len(d.chains) > 2 || len(slices.Concat(d.chains...)) > 0 {
		return nil
	}
	grid, err := d.layout.Grid()
	if err != nil {
		return nil
	}
	defer grid.Close()
	shape, err := grid.ChunkShape()
	if err != nil || cellCount(shape) <= 0 {
		return nil
	}
	reader := new(cellReader)
	if d.layout.shardLevels == 1 {
		if shape, err = d.layout.InnerChunkShape(0); err != nil {
			return nil
		}
		corner, err := grid.Select(NumPy, slices.Repeat([]Selector{Index(0)}, len(shape))...)
		if err != nil {
			return nil
		}
		defer corner.Close()
		if reader.shard, err = NewShard(d.layout, 0, corner, 0); err != nil {
			return nil
		}
	}
	if reader.chunkSize = cellCount(append(shape, int64(d.ItemSize()))); reader.chunkSize < 0 {
		return nil
	}
	return reader
}

func (d *Dataset) isPlainCell(selectors []Selector) bool {
	for i := range selectors {
		if selectors[i].kind != C.ZARRPLAN_SELECTOR_INDEX {
			return false
		}
	}
	return d.cells != nil && len(selectors) == d.layout.rank
}

var locatedPool = sync.Pool{New: func() any { return new(C.located) }}

// readPlainCell fills item, for selectors that isPlainCell accepts.
func (d *Dataset) readPlainCell(ctx context.Context, item []byte, selectors []Selector) error {
	if !d.layout.handle.acquire() {
		return errClosed()
	}
	defer d.layout.handle.release()
	l := locatedPool.Get().(*C.located)
	defer locatedPool.Put(l)
	for axis := range selectors {
		index := selectors[axis].start
		if index < 0 {
			index += d.whole.shape[axis]
		}
		l.position[axis] = C.int64_t(index)
	}
	status := C.locate(d.layout.handle.pointer, cLen(selectors), C.size_t(d.layout.shardLevels), l)
	if status != C.ZARRPLAN_OK || l.key_length >= cLen(l.key[:]) || ctx.Err() != nil {
		return errNeedsTransfer
	}
	key := d.prefix + string(unsafe.Slice((*byte)(unsafe.Pointer(&l.key[0])), l.key_length))
	lock := d.lockOf(key)
	lock.RLock()
	defer lock.RUnlock()

	l.offset = 0
	if d.cells.shard != nil {
		if err := d.findInnerChunk(ctx, key, l); err != nil {
			return err
		}
		if l.offset < 0 {
			return d.fillItem(item)
		}
	}
	size := int64(len(item))
	data, length, err := d.fetch(
		ctx, key, int64(l.offset)+int64(l.place)*size, size, place{exact: item, limit: d.limit})
	whole := d.cells.shard == nil
	switch {
	case err != nil:
		return err
	case data == nil && whole:
		return d.fillItem(item)
	case len(data) != len(item), whole && length >= 0 && length != d.cells.chunkSize:
		return errNeedsTransfer
	}
	copy(item, data)
	for group := int(d.options.swap_size); group > 0 && len(item) > 0; item = item[group:] {
		slices.Reverse(item[:group])
	}
	return nil
}

// findInnerChunk sets l.offset, to -1 for a chunk that is not stored.
func (d *Dataset) findInnerChunk(ctx context.Context, key string, l *C.located) error {
	shard := d.cells.shard
	if !shard.handle.acquire() {
		return errClosed()
	}
	defer shard.handle.release()
	spare := sparePool.Get().(*[]byte)
	defer sparePool.Put(spare)
	index, length, err := d.fetch(
		ctx, key, shard.index.Offset, shard.index.Size, place{spare: spare, limit: d.limit})
	if l.offset = -1; err != nil || index == nil {
		return err
	}
	if length >= 0 && shard.index.Offset < 0 {
		length = max(length-shard.index.Size, 0) // the chunks end where the index starts
	}
	status := C.find_slot(shard.handle.pointer, cBytes(index), cLen(index), C.int64_t(length), l)
	firstByte := shard.index.Offset + shard.index.Size
	if status != C.ZARRPLAN_OK ||
		l.offset >= 0 && (int64(l.size) != d.cells.chunkSize || int64(l.offset) < firstByte) {
		return errNeedsTransfer
	}
	return nil
}

func (d *Dataset) fillItem(item []byte) error {
	if d.options.fill == nil {
		clear(item)
	} else {
		copy(item, unsafe.Slice((*byte)(d.options.fill), len(item)))
	}
	return nil
}
