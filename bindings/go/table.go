package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"fmt"
	"unsafe"
)

// TableKind tells which columns a table has.
type TableKind int32

const (
	Strided TableKind = C.ZARRPLAN_TABLE_STRIDED // an index or a slice on one axis
	Indexed TableKind = C.ZARRPLAN_TABLE_INDEXED // a vector of indices on one axis
	Joint   TableKind = C.ZARRPLAN_TABLE_JOINT   // points, masks and other arrays
)

func (k TableKind) String() string {
	switch k {
	case Strided:
		return "strided"
	case Indexed:
		return "indexed"
	case Joint:
		return "joint"
	}
	return fmt.Sprintf("TableKind(%d)", int32(k))
}

// Table resolves a group of storage axes that vary together. A partition's row is one row of each
// of its tables, and the last table varies fastest.
type Table struct {
	Kind        TableKind
	Rows        int64
	StorageAxes []int64 // k entries, ascending
	// A storage coordinate is offset + stride*index, where the index is ColumnIndex or, in a
	// strided table, the position in the request.
	Offsets, Strides []int64
	RequestAxes      []int64 // m entries, ascending; none for a single index
	RequestShape     []int64 // the request's extents on those axes

	partition *handle[cPartition]
	number    C.size_t
}

// ColumnID names a column of integers.
type ColumnID int32

// Every table has these, with k values for each row.
const (
	ColumnChunk       ColumnID = C.ZARRPLAN_COLUMN_CHUNK
	ColumnChunkStart  ColumnID = C.ZARRPLAN_COLUMN_CHUNK_START
	ColumnChunkExtent ColumnID = C.ZARRPLAN_COLUMN_CHUNK_EXTENT // clipped to the array
	ColumnCodecExtent ColumnID = C.ZARRPLAN_COLUMN_CODEC_EXTENT // as stored
)

// A strided table has these, with one value for each row. For i below the extent, the request
// position origin + i is at localStart + i*stride in the chunk.
const (
	ColumnLocalStart ColumnID = C.ZARRPLAN_COLUMN_LOCAL_START
	ColumnExtent     ColumnID = C.ZARRPLAN_COLUMN_EXTENT
	ColumnOrigin     ColumnID = C.ZARRPLAN_COLUMN_ORIGIN
)

// Indexed and joint tables have these. Row r owns the entries from pointer[r] up to pointer[r+1]
// of the other four.
const (
	ColumnPointer ColumnID = C.ZARRPLAN_COLUMN_POINTER
	// ColumnIndex has the k values of the index arrays.
	ColumnIndex ColumnID = C.ZARRPLAN_COLUMN_INDEX
	// ColumnLocal has the k coordinates inside the chunk.
	ColumnLocal ColumnID = C.ZARRPLAN_COLUMN_LOCAL
	// ColumnPositions has the position in the request, in C order over RequestShape.
	ColumnPositions ColumnID = C.ZARRPLAN_COLUMN_POSITIONS
	// ColumnBlockCoordinates has that position as m coordinates.
	ColumnBlockCoordinates ColumnID = C.ZARRPLAN_COLUMN_BLOCK_COORDINATES
)

// Column is a copy of one column, so it outlives its partition.
type Column struct {
	Values        []int64 // Length entries of Width values each
	Length, Width int
}

// At returns the values of one entry.
func (c Column) At(i int) []int64 { return c.Values[i*c.Width : (i+1)*c.Width : (i+1)*c.Width] }

// Tables describes the partition's tables. An empty request has none.
func (p *Partition) Tables() ([]Table, error) {
	var tables []Table
	err := p.handle.call(func(partition cPartition, e *cError) cStatus {
		var t C.zarrplan_table
		for number := range C.zarrplan_partition_table_count(partition) {
			if s := C.zarrplan_partition_table(partition, number, &t, e); s != C.ZARRPLAN_OK {
				return s
			}
			tables = append(tables, Table{
				Kind:         TableKind(t.kind),
				Rows:         int64(t.rows),
				StorageAxes:  copyOut[int64](unsafe.Pointer(t.storage_axes), t.storage_rank),
				Offsets:      copyOut[int64](unsafe.Pointer(t.offsets), t.storage_rank),
				Strides:      copyOut[int64](unsafe.Pointer(t.strides), t.storage_rank),
				RequestAxes:  copyOut[int64](unsafe.Pointer(t.request_axes), t.request_rank),
				RequestShape: copyOut[int64](unsafe.Pointer(t.request_shape), t.request_rank),
				partition:    p.handle,
				number:       number,
			})
		}
		return C.ZARRPLAN_OK
	})
	return tables, err
}

// Column copies a column out of the partition, which must still be open.
func (t Table) Column(id ColumnID) (Column, error) {
	var column Column
	err := t.borrow(C.int32_t(id), C.ZARRPLAN_DTYPE_INT64, func(c C.zarrplan_column) {
		column = Column{copyOut[int64](c.data, c.length*c.width), int(c.length), int(c.width)}
	})
	return column, err
}

// Full tells for each row whether it selects every data cell of its chunk, on the table's axes,
// exactly once.
func (t Table) Full() ([]bool, error) {
	var full []bool
	err := t.borrow(C.ZARRPLAN_COLUMN_FULL, C.ZARRPLAN_DTYPE_BOOL, func(c C.zarrplan_column) {
		full = copyOut[bool](c.data, c.length)
	})
	return full, err
}

// borrow keeps the partition's memory alive while read looks at a column.
func (t Table) borrow(id, dtype C.int32_t, read func(C.zarrplan_column)) error {
	return t.partition.use(func(partition cPartition) error {
		var column C.zarrplan_column
		err := call(func(e *cError) cStatus {
			return C.zarrplan_partition_column(partition, t.number, id, &column, e)
		})
		if err != nil {
			return err
		}
		if column.dtype != dtype {
			return errorf(ErrInvalidArgument, "column %d does not hold integers", id)
		}
		read(column)
		return nil
	})
}
