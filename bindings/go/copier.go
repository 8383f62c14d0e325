package zarrplan

// #include <zarrplan.h>
import "C"

import "iter"

type cCopier = *C.zarrplan_copier

// Copier binds a partition to an item size and to the memory layouts of chunks and request, for
// [Gather], [Scatter], [Fill] and [Pad]. Goroutines may handle different rows of one request at
// the same time.
type Copier struct {
	handle   *handle[cCopier]
	itemSize int
}

// CopyOptions describes buffers that are not in C order with the codec's shape.
type CopyOptions struct {
	// ChunkOrder lists a chunk's axes from slowest to fastest: see [Layout.ChunkOrder].
	ChunkOrder []int64
	// RequestStrides are in bytes, of any sign. Strides of 0 broadcast a value for Scatter.
	// The request slice always starts at the lowest address.
	RequestStrides []int64
	// ClippedChunks says that chunks at the array's edge are clipped to it, as in N5.
	ClippedChunks bool
}

// NewCopier returns a copier for items of itemSize bytes. The options may be nil.
func NewCopier(p *Partition, itemSize int, options *CopyOptions) (*Copier, error) {
	if err := checkNotNegative("itemSize", itemSize); err != nil {
		return nil, err
	}
	if options == nil {
		options = &CopyOptions{}
	}
	order, strides := options.ChunkOrder, options.RequestStrides
	if err := checkOptional("ChunkOrder", order, p.storageRank); err != nil {
		return nil, err
	}
	if err := checkOptional("RequestStrides", strides, len(p.shape)); err != nil {
		return nil, err
	}
	var flags C.uint32_t
	if options.ClippedChunks {
		flags = C.ZARRPLAN_COPY_CLIPPED_CHUNKS
	}
	h, err := newHandle(func(c cCopier) { C.zarrplan_copier_free(c) }, func(out *cCopier) error {
		return p.handle.call(func(partition cPartition, e *cError) cStatus {
			return C.zarrplan_copier_create(partition, C.size_t(itemSize), C.size_t(p.storageRank),
				cInts(order), cLen(p.shape), cInts(strides), flags, out, e)
		})
	})
	if err != nil {
		return nil, err
	}
	return &Copier{h, itemSize}, nil
}

// Close frees the copier. It always returns nil.
func (c *Copier) Close() error { return c.handle.close() }

// RequestSize returns the size in bytes that the request needs.
func (c *Copier) RequestSize() (size int, err error) {
	err = c.handle.use(func(copier cCopier) error {
		size = int(C.zarrplan_copier_request_size(copier))
		return nil
	})
	return size, err
}

// ChunkSize returns the size in bytes of a row's decoded chunk.
func (c *Copier) ChunkSize(row int64) (int, error) {
	var size C.size_t
	err := c.handle.call(func(copier cCopier, e *cError) cStatus {
		return C.zarrplan_copier_chunk_size(copier, C.int64_t(row), &size, e)
	})
	return int(size), err
}

// Run is Count items of a row. Offsets and strides are in bytes, so with an item size of 1 they
// index slices of any type.
type Run struct {
	Count                        int64
	ChunkOffset, ChunkStride     int64
	RequestOffset, RequestStride int64
}

// Runs yields a row's cells for a caller that copies by itself: to convert types, swap bytes or
// move strings. Copying the runs in order has the effect of [Gather], or of [Scatter]. An error is
// yielded once, and ends the sequence.
func (c *Copier) Runs(row int64) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		var cursor C.int64_t
		var count C.size_t
		batch := make([]C.zarrplan_run, batchSize)
		for {
			err := c.handle.call(func(copier cCopier, e *cError) cStatus {
				return C.zarrplan_copier_runs(
					copier, C.int64_t(row), &cursor, first(batch), cLen(batch), &count, e)
			})
			if err != nil {
				yield(Run{}, err)
			}
			if err != nil || count == 0 {
				return
			}
			for _, r := range batch[:count] {
				run := Run{int64(r.count), int64(r.chunk_offset), int64(r.chunk_stride),
					int64(r.request_offset), int64(r.request_stride)}
				if !yield(run, nil) {
					return
				}
			}
		}
	}
}

// DirectOffset returns the byte offset in the request at which the row's whole chunk can be
// decoded in place, or -1 if it has to be gathered.
func (c *Copier) DirectOffset(row int64) (int64, error) {
	offset := C.int64_t(-1)
	err := c.handle.call(func(copier cCopier, e *cError) cStatus {
		return C.zarrplan_copier_direct_offset(copier, C.int64_t(row), &offset, e)
	})
	return int64(offset), err
}
