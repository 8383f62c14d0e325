package zarrplan

import (
	"encoding/binary"
	"fmt"
	"math"
	"testing"
)

func sharding(innerShape, codec string) string {
	return fmt.Sprintf(`{"name": "sharding_indexed", "configuration": {"chunk_shape": %s,
		"codecs": [%s], "index_codecs": [%s, {"name": "crc32c"}]}}`, innerShape, codec, bytesCodec)
}

func firstShard(metadata []byte, selectors ...Selector) (*Layout, *Shard) {
	layout := must(ParseLayout(metadata))
	p := must(must(layout.Grid()).Select(NumPy, selectors...))
	return layout, must(NewShard(layout, 0, p, 0))
}

func TestReadingAShard(t *testing.T) {
	layout, shard := firstShard(
		v3("[4, 4]", "[4, 4]", sharding("[2, 2]", bytesCodec)), Range(1, 4), Range(2, 4))
	equal(t, "levels", layout.ShardLevels(), 1)
	equal(t, "index", shard.IndexInfo(), IndexInfo{Slots: 4, Offset: -68, Size: 68})

	ranges := []ByteRange{{4, 4}, {0, 4}, Absent(), Absent()}
	index := must(shard.EncodeIndex(ranges))
	equal(t, "first offset", binary.LittleEndian.Uint64(index), 4)
	equal(t, "absent offset", binary.LittleEndian.Uint64(index[32:]), math.MaxUint64)
	stored := append([]byte{3, 4, 7, 8, 1, 2, 5, 6}, index...)
	equal(t, "ranges", must(shard.DecodeIndex(index, int64(len(stored)))), ranges)
	for slot, want := range ranges {
		equal(t, "range", must(shard.DecodeSlot(index, -1, int64(slot))), want)
	}

	inner := must(shard.Partition())
	copier, request := must(NewCopier(inner, 1, nil)), make([]byte, 6)
	equal(t, "request size", must(copier.RequestSize()), 6)
	equal(t, "text", fmt.Sprint(shard, copier), "shard of 4 slots copier of 1-byte items into 6 bytes")
	equal(t, "slots", must(shard.Slots(0, 2)), ints{1, 3})
	for _, row := range must(collect(inner.Rows())) {
		if r := ranges[must(shard.Slot(row.Index))]; r == Absent() {
			check(Fill(copier, row.Index, request, 99))
		} else {
			check(Gather(copier, row.Index, request, stored[r.Offset:][:r.Size]))
		}
	}
	equal(t, "cells", request, []byte{7, 8, 99, 99, 99, 99})

	refused(t, ErrParse, map[string]error{
		"short index":       errOf(shard.DecodeIndex(index[1:], -1)),
		"bad checksum":      errOf(shard.DecodeIndex(append([]byte{5}, index[1:]...), -1)),
		"no index":          errOf(shard.DecodeSlot(nil, -1, 0)),
		"slot past the end": errOf(shard.DecodeSlot(index, 7, 0)),
		"short shard":       errOf(shard.DecodeIndex(index, 7)),
	})
	refused(t, ErrInvalidArgument, map[string]error{
		"few ranges":     errOf(shard.EncodeIndex(ranges[1:])),
		"negative level": errOf(NewShard(layout, -1, inner, 0)),
	})
	refused(t, ErrOutOfBounds, map[string]error{
		"slot":  errOf(shard.DecodeSlot(index, -1, 4)),
		"row":   errOf(shard.Slot(2)),
		"rows":  errOf(shard.Slots(1, 2)),
		"many":  errOf(shard.Slots(0, 1<<60)),
		"level": errOf(NewShard(layout, 1, inner, 0)),
	})
}

func TestNestedShards(t *testing.T) {
	layout, outer := firstShard(
		v3("[12]", "[12]", sharding("[6]", sharding("[2]", bytesCodec))), Index(10))
	inner := must(NewShard(layout, 1, must(outer.Partition()), 0))
	equal(t, "inner shape", must(layout.InnerChunkShape(1)), ints{2})
	equal(t, "slots", ints{must(outer.Slot(0)), must(inner.Slot(0))}, ints{1, 2})
}

func TestHugeIndexIsNotAllocated(t *testing.T) {
	_, shard := firstShard(v3("[1099511627776]", "[1099511627776]", sharding("[1]", bytesCodec)))
	refused(t, ErrParse, map[string]error{"decode": errOf(shard.DecodeIndex(nil, -1))})
	refused(t, ErrInvalidArgument, map[string]error{"encode": errOf(shard.EncodeIndex(nil))})
}

func TestCoalesce(t *testing.T) {
	reads, readOf, err := Coalesce([]ByteRange{{100, 5}, {12, 8}, Absent(), {0, 10}}, 2, 1000)
	check(err)
	equal(t, "reads", reads, []ByteRange{{0, 20}, {100, 5}})
	equal(t, "readOf", readOf, ints{1, 0, -1, 0})
}
