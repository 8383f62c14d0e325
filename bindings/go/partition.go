package zarrplan

// #include <zarrplan.h>
import "C"

import "slices"

type cPartition = *C.zarrplan_partition

// Partition is a selection resolved on a grid. It is a few small tables, whose product is its rows:
// one for each chunk that the selection touches.
type Partition struct {
	handle      *handle[cPartition]
	storageRank int
	shape       []int64
	inner       bool // its chunks count from a row of another partition
}

func makePartition(create func(*cPartition) error) (*Partition, error) {
	h, err := newHandle(func(p cPartition) { C.zarrplan_partition_free(p) }, create)
	if err != nil {
		return nil, err
	}
	result := &Partition{handle: h}
	err = h.call(func(p cPartition, e *cError) cStatus {
		result.storageRank = int(C.zarrplan_partition_storage_rank(p))
		result.shape = make([]int64, C.zarrplan_partition_request_rank(p))
		return C.zarrplan_partition_domain(p, cLen(result.shape), nil, cInts(result.shape), e)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func makeInnerPartition(create func(*cPartition) error) (*Partition, error) {
	p, err := makePartition(create)
	if err == nil {
		p.inner = true
	}
	return p, err
}

// Close frees the partition. It always returns nil.
func (p *Partition) Close() error { return p.handle.close() }

// Shape returns the request's shape.
func (p *Partition) Shape() []int64 { return slices.Clone(p.shape) }

// RowCount returns the number of chunks touched. Past the range of int64 it fails with
// [ErrOverflow], though the tables remain usable.
func (p *Partition) RowCount() (int64, error) {
	var count C.int64_t
	err := p.handle.call(func(partition cPartition, e *cError) cStatus {
		return C.zarrplan_partition_row_count(partition, &count, e)
	})
	return int64(count), err
}

// Subdivide partitions one row's cells again, by a regular grid that divides the row's codec shape.
// Chunks and storage coordinates count from that row's chunk; the request stays the same.
func (p *Partition) Subdivide(row int64, chunkShape []int64) (*Partition, error) {
	return makeInnerPartition(func(out *cPartition) error {
		return p.handle.call(func(partition cPartition, e *cError) cStatus {
			return C.zarrplan_partition_subdivide(
				partition, C.int64_t(row), cLen(chunkShape), cInts(chunkShape), out, e)
		})
	})
}
