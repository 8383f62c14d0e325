package zarrplan

// #include <zarrplan.h>
import "C"

import "unsafe"

type cShard = *C.zarrplan_shard

// Shard is one row seen as a shard: its inner chunks, and the index that says where they are.
type Shard struct {
	handle *handle[cShard]
	index  IndexInfo
}

// IndexInfo describes a shard's index.
type IndexInfo struct {
	Slots  int64 // one for each inner chunk, touched or not
	Offset int64 // 0 at the shard's start; -Size at its end
	Size   int64 // in bytes
}

// NewShard views a row as a shard. At level 0 the partition is over the layout's grid; at level
// n+1 it is the partition of a shard of level n.
func NewShard(l *Layout, level int, p *Partition, row int64) (*Shard, error) {
	if err := checkNotNegative("level", level); err != nil {
		return nil, err
	}
	h, err := newHandle(func(s cShard) { C.zarrplan_shard_free(s) }, func(out *cShard) error {
		return l.handle.use(func(layout cLayout) error {
			return p.handle.call(func(partition cPartition, e *cError) cStatus {
				return C.zarrplan_shard_create(
					layout, C.size_t(level), partition, C.int64_t(row), out, e)
			})
		})
	})
	if err != nil {
		return nil, err
	}
	var slots, offset, size C.int64_t
	err = h.call(func(shard cShard, e *cError) cStatus {
		return C.zarrplan_shard_index_range(shard, &slots, &offset, &size, e)
	})
	if err != nil {
		return nil, err
	}
	return &Shard{h, IndexInfo{int64(slots), int64(offset), int64(size)}}, nil
}

// Close frees the shard. It always returns nil.
func (s *Shard) Close() error { return s.handle.close() }

// Partition returns the row, subdivided into the shard's inner chunks.
func (s *Shard) Partition() (*Partition, error) {
	return makeInnerPartition(func(out *cPartition) error {
		return s.handle.call(func(shard cShard, e *cError) cStatus {
			return C.zarrplan_shard_partition(shard, out, e)
		})
	})
}

// Slot returns the place in the index of a row of the shard's partition.
func (s *Shard) Slot(row int64) (int64, error) {
	var slot C.int64_t
	err := s.handle.call(func(shard cShard, e *cError) cStatus {
		return C.zarrplan_shard_slots(shard, C.int64_t(row), 1, &slot, e)
	})
	return int64(slot), err
}

// Slots is Slot for count rows from start, in one call.
func (s *Shard) Slots(start, count int64) ([]int64, error) {
	// No shard has more rows than slots, so a count that is absurd is refused before it is allocated.
	if count > s.index.Slots {
		return nil, errorf(ErrOutOfBounds,
			"%d rows are asked for, but the shard has %d slots", count, s.index.Slots)
	}
	length, err := checkLength("count", count, 1)
	if err != nil {
		return nil, err
	}
	return readInts(s.handle, length, func(shard cShard, out []int64, e *cError) cStatus {
		return C.zarrplan_shard_slots(shard, C.int64_t(start), cLen(out), cInts(out), e)
	})
}

// IndexInfo tells which bytes of the shard to read for [Shard.DecodeIndex].
func (s *Shard) IndexInfo() IndexInfo { return s.index }

// DecodeIndex returns each slot's range within the shard. A damaged index, or a range past
// shardSize (-1 if unknown), fails with [ErrParse].
func (s *Shard) DecodeIndex(index []byte, shardSize int64) ([]ByteRange, error) {
	// Checked here too, because metadata can ask for more slots than fit in memory.
	if int64(len(index)) != s.index.Size {
		return nil, errorf(ErrParse,
			"the shard index has %d bytes, but should have %d", len(index), s.index.Size)
	}
	offsets, sizes := make([]int64, s.index.Slots), make([]int64, s.index.Slots)
	err := s.handle.call(func(shard cShard, e *cError) cStatus {
		return C.zarrplan_shard_decode_index(shard, unsafe.Pointer(&index[0]),
			cLen(index), C.int64_t(shardSize), cLen(offsets), cInts(offsets), cInts(sizes), e)
	})
	if err != nil {
		return nil, err
	}
	return joinRanges(offsets, sizes), nil
}

// DecodeSlot returns one slot's range, or [Absent], without decoding the others. It does verify
// the whole index's length and checksum.
func (s *Shard) DecodeSlot(index []byte, shardSize, slot int64) (ByteRange, error) {
	var found [2]C.int64_t
	from := bufferOf(index)
	err := s.handle.call(func(shard cShard, e *cError) cStatus {
		return C.zarrplan_shard_decode_slot(shard, unsafe.Pointer(&from.bytes[0]), from.size,
			C.int64_t(shardSize), C.int64_t(slot), &found[0], &found[1], e)
	})
	return ByteRange{int64(found[0]), int64(found[1])}, err
}

// EncodeIndex returns the bytes of an index with a range, or [Absent], for each slot.
func (s *Shard) EncodeIndex(ranges []ByteRange) ([]byte, error) {
	if int64(len(ranges)) != s.index.Slots {
		return nil, errorf(ErrInvalidArgument,
			"there are %d ranges, but the shard has %d slots", len(ranges), s.index.Slots)
	}
	offsets, sizes := splitRanges(ranges)
	index := make([]byte, s.index.Size)
	err := s.handle.call(func(shard cShard, e *cError) cStatus {
		return C.zarrplan_shard_encode_index(shard, cLen(offsets), cInts(offsets), cInts(sizes),
			unsafe.Pointer(&index[0]), cLen(index), e)
	})
	if err != nil {
		return nil, err
	}
	return index, nil
}
