package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Coverage tells how much of a chunk is selected. A writer need not read a chunk first unless its
// coverage is Partial, though it must still [Pad] one at the array's edge.
type Coverage uint8

const (
	Partial  Coverage = C.ZARRPLAN_COVERAGE_PARTIAL  // some data cell is not selected
	Full     Coverage = C.ZARRPLAN_COVERAGE_FULL     // every data cell, exactly once
	Repeated Coverage = C.ZARRPLAN_COVERAGE_REPEATED // every data cell, some more than once
)

func (c Coverage) String() string {
	switch c {
	case Partial:
		return "partial"
	case Full:
		return "full"
	case Repeated:
		return "repeated"
	}
	return fmt.Sprintf("Coverage(%d)", uint8(c))
}

// Row is one touched chunk. Its slices have an entry for each storage axis, and may be kept.
type Row struct {
	Index       int64   // the row's number in its partition
	Chunk       []int64 // the chunk's coordinates in the grid
	ChunkStart  []int64 // its first cell in the array
	ChunkExtent []int64 // its shape, clipped to the array
	CodecExtent []int64 // its shape as stored
	Coverage    Coverage

	// Where every table is [Strided], the row's cells are a box: Extent cells from LocalStart in
	// the chunk, a table's stride apart, and from Origin in the request. Otherwise these are nil.
	LocalStart, Extent, Origin []int64
}

// Batches share the cost of a cgo call among many rows, yet keep a walk in constant memory.
const batchSize = 256

// Rows yields every row in order. An error is yielded once, and ends the sequence.
func (p *Partition) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if count, err := p.RowCount(); err != nil {
			yield(Row{}, err)
		} else {
			p.RowRange(0, count)(yield)
		}
	}
}

// RowRange is Rows for count rows from start, so that goroutines can each take a part.
func (p *Partition) RowRange(start, count int64) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for done := int64(0); done != count; {
			rows, err := p.readRows(start+done, min(count-done, batchSize))
			if err != nil {
				yield(Row{}, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
			done += int64(len(rows))
		}
	}
}

// Row returns one row.
func (p *Partition) Row(index int64) (Row, error) {
	rows, err := p.readRows(index, 1)
	if err != nil {
		return Row{}, err
	}
	return rows[0], nil
}

// RowIndex returns the row's Index, for a [Copier] or [Shard] of this partition. It refuses a row
// that differs from the partition's own of that number, as one of another partition may.
func (p *Partition) RowIndex(row Row) (int64, error) {
	own, err := p.Row(row.Index)
	if err != nil && !errors.Is(err, ErrOutOfBounds) {
		return 0, err
	}
	differs := func(f rowField) bool { return !slices.Equal(*f.of(&own), *f.of(&row)) }
	if err != nil || own.Coverage != row.Coverage || slices.ContainsFunc(boxFields, differs) {
		return 0, errorf(ErrInvalidArgument,
			"row %d, of chunk %v, belongs to another partition", row.Index, row.Chunk)
	}
	return row.Index, nil
}

type rowField struct {
	column ColumnID
	of     func(*Row) *[]int64
}

var chunkFields = []rowField{
	{ColumnChunk, func(r *Row) *[]int64 { return &r.Chunk }},
	{ColumnChunkStart, func(r *Row) *[]int64 { return &r.ChunkStart }},
	{ColumnChunkExtent, func(r *Row) *[]int64 { return &r.ChunkExtent }},
	{ColumnCodecExtent, func(r *Row) *[]int64 { return &r.CodecExtent }},
}

var boxFields = slices.Concat(chunkFields, []rowField{
	{ColumnLocalStart, func(r *Row) *[]int64 { return &r.LocalStart }},
	{ColumnExtent, func(r *Row) *[]int64 { return &r.Extent }},
	{ColumnOrigin, func(r *Row) *[]int64 { return &r.Origin }},
})

func (p *Partition) readRows(start, count int64) ([]Row, error) {
	if err := checkNotNegative("count", count); err != nil {
		return nil, err
	}
	tables, err := p.Tables()
	if err != nil {
		return nil, err
	}
	fields := boxFields
	if slices.ContainsFunc(tables, func(t Table) bool { return t.Kind != Strided }) {
		fields = chunkFields
	}
	rows, rank := make([]Row, count), p.storageRank
	for _, field := range fields {
		values := make([]int64, len(rows)*rank)
		err := p.handle.call(func(partition cPartition, e *cError) cStatus {
			return C.zarrplan_partition_rows(partition, C.int32_t(field.column),
				C.int64_t(start), cLen(rows), cInts(values), cLen(values), e)
		})
		if err != nil {
			return nil, err
		}
		for i := range rows {
			*field.of(&rows[i]) = slices.Clip(values[i*rank:][:rank])
		}
	}
	coverage := make([]C.uint8_t, count)
	err = p.handle.call(func(partition cPartition, e *cError) cStatus {
		return C.zarrplan_partition_coverage(
			partition, C.int64_t(start), cLen(coverage), first(coverage), e)
	})
	for i := range rows {
		rows[i].Index, rows[i].Coverage = start+int64(i), Coverage(coverage[i])
	}
	return rows, err
}
