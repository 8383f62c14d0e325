package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"fmt"
	"strconv"
)

// The descriptions are for people, and may change between releases.

// String describes the grid, as in "[90 in [31, 28, 31], 25 in 10]".
func (g *Grid) String() string {
	return textOrError(readText(g.handle,
		func(grid cGrid, out *C.char, room C.size_t, length *C.size_t, e *cError) cStatus {
			return C.zarrplan_grid_to_text(grid, out, room, length, e)
		}))
}

// String describes the transform, as in "{[0, 40)} -> (10 + 1 * x0, 7)".
func (t *Transform) String() string {
	return textOrError(readText(t.handle,
		func(from cTransform, out *C.char, room C.size_t, length *C.size_t, e *cError) cStatus {
			return C.zarrplan_transform_to_text(from, out, room, length, e)
		}))
}

// String describes the partition, as in "request [4 4] in 2 chunks".
func (p *Partition) String() string {
	count, err := p.RowCount()
	return textOrError(fmt.Appendf(nil, "request %v in %d chunks", p.shape, count), err)
}

// String describes the layout, as in "[64 in 32, 64 in 32], inner chunks [8 8]".
func (l *Layout) String() string {
	grid, err := l.Grid()
	if err != nil {
		return textOrError(nil, err)
	}
	defer grid.Close()
	text := []byte(grid.String())
	for level := 0; level < l.shardLevels && err == nil; level++ {
		var shape []int64
		shape, err = l.InnerChunkShape(level)
		text = fmt.Appendf(text, ", inner chunks %v", shape)
	}
	return textOrError(text, err)
}

// String describes the array, as in "float32 [64 in 32, 64 in 32], inner chunks [8 8]".
func (d *Dataset) String() string {
	if d.layout == nil {
		return textOrError(nil, errClosed())
	}
	return d.dataType.Name + " " + d.layout.String()
}

// String describes the shard, as in "shard of 16 slots".
func (s *Shard) String() string { return fmt.Sprintf("shard of %d slots", s.index.Slots) }

// String describes the copier, as in "copier of 4-byte items into 64 bytes".
func (c *Copier) String() string {
	size, err := c.RequestSize()
	return textOrError(fmt.Appendf(nil, "copier of %d-byte items into %d bytes", c.itemSize, size), err)
}

func textOrError(text []byte, err error) string {
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return string(text)
}

func (m Mode) String() string {
	name, known := map[Mode]string{
		NumPy: "NumPy", Outer: "Outer", Vectorized: "Vectorized"}[m&^Literal]
	switch {
	case !known:
		return fmt.Sprintf("Mode(%d)", uint32(m))
	case m&Literal != 0:
		return name + "|Literal"
	}
	return name
}

// String spells the selector as Python does, and gives only the shape of an array.
func (s Selector) String() string {
	switch s.kind {
	case C.ZARRPLAN_SELECTOR_INDEX:
		return strconv.FormatInt(s.start, 10)
	case C.ZARRPLAN_SELECTOR_SLICE:
		text := sliceBound(s.start) + ":" + sliceBound(s.stop)
		if s.step != None {
			text += ":" + sliceBound(s.step)
		}
		return text
	case C.ZARRPLAN_SELECTOR_ELLIPSIS:
		return "..."
	case C.ZARRPLAN_SELECTOR_NEWAXIS:
		return "None"
	case C.ZARRPLAN_SELECTOR_POINTS:
		return fmt.Sprint("points", s.shape)
	case C.ZARRPLAN_SELECTOR_RANGES:
		return fmt.Sprint("ranges", s.shape[:1])
	case C.ZARRPLAN_SELECTOR_ARRAY:
		if s.dtype == C.ZARRPLAN_DTYPE_BOOL || s.dtype == C.ZARRPLAN_DTYPE_BIT {
			return fmt.Sprint("mask", s.shape)
		}
		return fmt.Sprint("array", s.shape)
	}
	return "<zero selector>"
}

func sliceBound(bound int64) string {
	if bound == None {
		return ""
	}
	return strconv.FormatInt(bound, 10)
}
