package zarrplan

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"testing"
)

var cube = ints{3, 4, 5}

func cubeGrid() *Grid { return must(NewGrid(cube, ints{2, 3, 2})) }

func TestSelectors(t *testing.T) {
	type named int16
	pair := Array([]int{2, 0})
	for name, c := range map[string]struct {
		mode          Mode
		selectors     []Selector
		shape, values ints
	}{
		"range": {NumPy, []Selector{Index(-1), Range(1, 3), Index(0)}, ints{2}, ints{45, 50}},
		"ellipsis": {NumPy, []Selector{Index(0), Ellipsis(), Index(4)},
			ints{4}, ints{4, 9, 14, 19}},
		"new axis": {NumPy, []Selector{Index(1), Index(1), NewAxis(), Slice(None, None, -3)},
			ints{1, 2}, ints{29, 26}},
		"numpy": {NumPy, []Selector{Range(1, 2), pair, pair}, ints{1, 2}, ints{32, 20}},
		"outer": {Outer, []Selector{Range(1, 2), pair, pair}, ints{1, 2, 2}, ints{32, 30, 22, 20}},
		"vectorized": {Vectorized, []Selector{Range(1, 2), pair, pair},
			ints{2, 1}, ints{32, 20}},
		"matrix": {NumPy, []Selector{Index(0), Index(0), Array([]named{-1, 0, 1, 1}, 2, 2)},
			ints{2, 2}, ints{4, 0, 1, 1}},
		"points": {NumPy, []Selector{Points([]uint8{2, 3, 4, 0, 0, 1}, 2, 3)},
			ints{2}, ints{59, 1}},
		"mask": {NumPy, []Selector{Mask([]bool{1: true, 10: true, 11: false}, 3, 4), Index(1)},
			ints{2}, ints{6, 51}},
		"nothing": {NumPy, []Selector{All(), Array[int](nil)}, ints{3, 0, 5}, ints{}},
	} {
		p := must(cubeGrid().Select(c.mode, c.selectors...))
		equal(t, name, p.Shape(), c.shape)
		equal(t, name, read(p, cube), c.values)
	}
}

func TestEveryIndexType(t *testing.T) {
	grid := must(NewGrid(ints{200}, ints{7}))
	for i, s := range []Selector{
		Array([]int{-1, 2}), Array([]int8{-1, 2}), Array([]int16{-1, 2}), Array([]int32{-1, 2}),
		Array(ints{-1, 2}), Array([]uint{199, 2}), Array([]uint8{199, 2}), Array([]uint16{199, 2}),
		Array([]uint32{199, 2}), Array([]uint64{199, 2}),
	} {
		equal(t, fmt.Sprint("type ", i), read(must(grid.Select(NumPy, s)), ints{200}), ints{199, 2})
	}
}

func TestViewsChain(t *testing.T) {
	grid, whole := cubeGrid(), must(NewTransform(nil, cube))
	view := must(must(whole.SelectText(NumPy, "1, ::-1, [0, 3]")).Select(NumPy, Index(1)))
	equal(t, "text", read(must(grid.Partition(view)), cube), ints{38, 33, 28, 23})
	view = must(must(view.Hyperslab(ints{1}, ints{2}, ints{2})).Translate(ints{1, 0, 0}))
	equal(t, "hyperslab", read(must(grid.Partition(view)), cube), ints{53, 43})
	view = must(ParseTransform(must(json.Marshal(view))))
	equal(t, "JSON", read(must(grid.Partition(view)), cube), ints{53, 43})
	box := must(grid.Hyperslab(ints{2, 1, 3}, ints{1, 1, 2}, nil))
	equal(t, "box", read(box, cube), ints{48, 49})
}

func TestLiteralCoordinates(t *testing.T) {
	view := must(must(NewTransform(ints{-5}, ints{10})).Select(NumPy|Literal, Range(-3, 2)))
	equal(t, "domain", []ints{view.Origin(), view.Shape()}, []ints{{-3}, {5}})
}

func TestErrorsCarryTheirFields(t *testing.T) {
	err := fmt.Errorf("reading: %w", errOf(cubeGrid().Select(NumPy, All(), Index(9))))
	var detail *Error
	if !errors.As(err, &detail) || !errors.Is(err, ErrOutOfBounds) || errors.Is(err, ErrParse) {
		t.Fatalf("got %v", err)
	}
	equal(t, "fields", *detail, Error{ErrOutOfBounds, detail.Message, 1, 9, 0, 4})
	equal(t, "text", err.Error(), "reading: zarrplan: "+detail.Message)
}

func TestBadSelections(t *testing.T) {
	grid, whole := cubeGrid(), must(NewTransform(nil, cube))
	selecting := func(s Selector) error { return errOf(whole.Select(NumPy, s)) }
	refused(t, ErrShapeMismatch, map[string]error{
		"too few values":  selecting(Array(ints{0, 1}, 3)),
		"too many values": selecting(Array(ints{0, 1, 2, 0}, 2)),
		"no values":       selecting(Mask(nil, 3)),
		"negative shape":  selecting(Array(ints{0, 1}, -1, -2)),
		"wrapping shape":  selecting(Array(ints{}, 1<<32, 1<<32)),
		"short mask":      selecting(Mask([]bool{true})),
		"short origin":    errOf(NewTransform(ints{0}, cube)),
		"short count":     errOf(whole.Hyperslab(cube, ints{1}, nil)),
		"empty step":      errOf(grid.Hyperslab(cube, cube, ints{})),
		"other rank":      errOf(grid.Partition(must(NewTransform(nil, ints{1})))),
	})
	refused(t, ErrInvalidArgument, map[string]error{
		"zero selector": selecting(Selector{}),
		"zero step":     selecting(Slice(0, 1, 0)),
		"unknown mode":  errOf(whole.Select(9)),
	})
	refused(t, ErrOutOfBounds, map[string]error{
		"unsigned": selecting(Array([]uint64{math.MaxUint64})),
	})
	refused(t, ErrParse, map[string]error{
		"text": errOf(whole.SelectText(NumPy, "1:2:3:4")),
		"JSON": errOf(ParseTransform(nil)),
	})
	refused(t, ErrLimit, map[string]error{"rank": errOf(NewTransform(nil, make(ints, 65)))})
}

func TestRangesBlocksAndBits(t *testing.T) {
	grid, whole := must(NewGrid(ints{20}, ints{4})), must(NewTransform(nil, ints{20}))
	cellsOf := func(view *Transform, err error) ints {
		return read(must(grid.Partition(must(view, err))), ints{20})
	}
	ranges := Ranges([][2]int16{{-3, -1}, {5, 5}, {3, 6}})
	equal(t, "ranges", cellsOf(whole.Select(NumPy, ranges)), ints{17, 18, 3, 4, 5})
	equal(t, "no ranges", cellsOf(whole.Select(NumPy, Ranges[int](nil))), ints{})
	equal(t, "blocks", cellsOf(whole.Blocks(ints{1}, ints{3}, ints{6}, ints{2})),
		ints{1, 2, 7, 8, 13, 14})
	bits := []byte{0x1f, 0x01, 0x80}
	equal(t, "bits", cellsOf(whole.Select(NumPy, PackedMask(bits, 4))), ints{0, 4, 19})
	equal(t, "text", ranges.String()+PackedMask(bits, 4).String(), "ranges[3]mask[20]")

	plane := must(must(NewTransform(nil, ints{2, 4})).Select(NumPy, PackedMask([]byte{0x42}, 0, 2, 4)))
	equal(t, "bits of two axes", must(plane.ApplyAll(2, ints{0, 1})), ints{0, 1, 1, 2})
	refused(t, ErrShapeMismatch, map[string]error{
		"few bits":     errOf(whole.Select(NumPy, PackedMask(bits, 5, 20))),
		"negative bit": errOf(whole.Select(NumPy, PackedMask(bits, -1, 20))),
		"past the end": errOf(whole.Select(NumPy, PackedMask(bits, 25))),
		"block":        errOf(whole.Blocks(ints{1}, ints{3}, nil, ints{})),
	})
}
