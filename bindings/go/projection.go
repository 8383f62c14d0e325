package zarrplan

// #include <zarrplan.h>
import "C"

// Projection is a row as TensorStore and zarr-indexing give it: a chunk, and two transforms over
// one domain, which is the row's cells.
type Projection struct {
	Chunk    []int64 // the chunk's coordinates in the grid
	Spec     ChunkSpec
	Coverage Coverage
	Local    *Transform // to coordinates in the chunk
	Request  *Transform // to coordinates in the request
}

// Projection returns the projection of a row.
func (p *Partition) Projection(row int64) (*Projection, error) {
	var projection *C.zarrplan_projection
	err := p.handle.call(func(partition cPartition, e *cError) cStatus {
		return C.zarrplan_partition_projection(partition, C.int64_t(row), &projection, e)
	})
	if err != nil {
		return nil, err
	}
	defer C.zarrplan_projection_free(projection)

	chunk, spec := make([]int64, p.storageRank), makeChunkSpec(p.storageRank)
	var coverage C.uint8_t
	local, request, err := makeTransformPair(func(local, request *cTransform) error {
		return call(func(e *cError) cStatus {
			status := C.zarrplan_projection_chunk(projection, cLen(chunk), cInts(chunk),
				cInts(spec.Start), cInts(spec.Extent), cInts(spec.CodecExtent), e)
			if status == C.ZARRPLAN_OK {
				status = C.zarrplan_projection_coverage(projection, &coverage, e)
			}
			if status == C.ZARRPLAN_OK {
				status = C.zarrplan_projection_transforms(projection, local, request, e)
			}
			return status
		})
	})
	if err != nil {
		return nil, err
	}
	return &Projection{chunk, spec, Coverage(coverage), local, request}, nil
}

// Close frees both transforms. It always returns nil.
func (p *Projection) Close() error {
	p.Local.Close()
	return p.Request.Close()
}
