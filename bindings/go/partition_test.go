package zarrplan

import (
	"fmt"
	"testing"
)

func TestRows(t *testing.T) {
	p := must(must(NewGrid(ints{7, 4}, ints{5, 4})).Select(NumPy, Range(3, 7)))
	rows := []Row{
		{0, ints{0, 0}, ints{0, 0}, ints{5, 4}, ints{5, 4}, Partial,
			ints{3, 0}, ints{2, 4}, ints{0, 0}},
		{1, ints{1, 0}, ints{5, 0}, ints{2, 4}, ints{5, 4}, Full,
			ints{0, 0}, ints{2, 4}, ints{2, 0}},
	}
	equal(t, "rows", must(collect(p.Rows())), rows)
	equal(t, "row", must(p.Row(1)), rows[1])
	equal(t, "names", fmt.Sprint(Partial, Full, Repeated), "partial full repeated")
	refused(t, ErrOutOfBounds, map[string]error{
		"row":   errOf(p.Row(2)),
		"range": errOf(collect(p.RowRange(1, 2))),
	})
	refused(t, ErrInvalidArgument, map[string]error{"count": errOf(collect(p.RowRange(0, -1)))})

	inner := must(p.Subdivide(1, ints{1, 2}))
	equal(t, "inner rows", must(inner.RowCount()), 4)
	equal(t, "inner origin", must(inner.Row(3)).Origin, ints{3, 2})
}

func TestRowsSpanBatches(t *testing.T) {
	p := must(must(NewGrid(ints{1000}, ints{1})).Select(NumPy))
	rows := must(collect(p.RowRange(10, 2*batchSize+1)))
	equal(t, "count", len(rows), 2*batchSize+1)
	for i, row := range rows {
		equal(t, "row", ints{row.Index, row.Chunk[0]}, ints{int64(i) + 10, int64(i) + 10})
	}
}

func TestRowsAreLazy(t *testing.T) {
	p := must(must(NewGrid(ints{1 << 60}, ints{1})).Select(NumPy))
	seen := 0
	for _, err := range p.Rows() {
		check(err)
		if seen++; seen == 3 {
			break
		}
	}
	equal(t, "rows seen", seen, 3)
	p = must(must(NewGrid(ints{1 << 40, 1 << 40}, ints{1, 1})).Select(NumPy))
	refused(t, ErrOverflow, map[string]error{"rows": errOf(collect(p.Rows()))})
	equal(t, "table rows", must(p.Tables())[1].Rows, 1<<40)
}

func TestTables(t *testing.T) {
	grid := must(NewGrid(ints{7, 6, 4, 4}, ints{4, 2, 2, 2}))
	tables := must(must(grid.Select(Outer,
		Slice(1, None, 2), Array(ints{5, 0, 4}), Points(ints{3, 0, 1, 1, 2, 1}, 3, 2))).Tables())
	equal(t, "kinds", fmt.Sprint(tables[0].Kind, tables[1].Kind, tables[2].Kind),
		"strided indexed joint")
	strided, joint := tables[0], tables[2]
	equal(t, "map", []ints{strided.Offsets, strided.Strides}, []ints{{1}, {2}})
	equal(t, "axes", []ints{joint.StorageAxes, joint.RequestAxes, joint.RequestShape},
		[]ints{{2, 3}, {2}, {3}})
	for i, columns := range []map[ColumnID]ints{
		{
			ColumnChunk: {0, 1}, ColumnChunkStart: {0, 4}, ColumnChunkExtent: {4, 3},
			ColumnCodecExtent: {4, 4}, ColumnLocalStart: {1, 1}, ColumnExtent: {2, 1},
			ColumnOrigin: {0, 2},
		},
		{
			ColumnChunk: {0, 2}, ColumnPointer: {0, 1, 3}, ColumnIndex: {0, 5, 4},
			ColumnLocal: {0, 1, 0}, ColumnPositions: {1, 0, 2},
		},
		{ColumnChunk: {0, 0, 1, 0}, ColumnBlockCoordinates: {1, 0, 2}},
	} {
		for id, want := range columns {
			equal(t, fmt.Sprint("column ", i, id), must(tables[i].Column(id)).Values, want)
		}
	}
	local := must(joint.Column(ColumnLocal))
	equal(t, "local", local, Column{ints{1, 1, 1, 0, 0, 1}, 3, 2})
	equal(t, "entry", local.At(2), ints{0, 1})
	equal(t, "full", must(tables[1].Full()), []bool{false, true})
	refused(t, ErrInvalidArgument, map[string]error{
		"other kind":   errOf(strided.Column(ColumnPointer)),
		"not integers": errOf(strided.Column(ColumnCodecExtent + 1)),
	})
}
