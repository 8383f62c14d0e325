package zarrplan

import (
	"fmt"
	"math"
	"testing"
)

func TestAlgebra(t *testing.T) {
	whole := must(NewTransform(nil, ints{10, 20}))
	view := must(whole.Select(NumPy, Slice(7, 2, -1), Range(5, 9)))
	equal(t, "apply", must(view.Apply(ints{1, 2})), ints{6, 7})
	equal(t, "batch", must(view.ApplyAll(2, ints{0, 0, 4, 3})), ints{7, 5, 3, 8})
	equal(t, "invert", must(must(view.Invert()).Apply(ints{6, 7})), ints{1, 2})
	equal(t, "permute", must(must(view.Permute(ints{1, 0})).Apply(ints{2, 1})), ints{6, 7})

	moved := must(view.TranslateDomainBy(ints{-1, 3}))
	equal(t, "moved", must(moved.Apply(ints{0, 5})), ints{6, 7})
	equal(t, "moved is equal", moved.Equal(view), false)
	equal(t, "moved back", must(moved.TranslateDomainTo(ints{0, 0})).Equal(view), true)

	inner := must(must(NewTransform(nil, view.Shape())).Select(NumPy, Index(1)))
	equal(t, "storage rank", inner.StorageRank(), 2)
	equal(t, "compose", must(view.Compose(inner)).Equal(must(view.Select(NumPy, Index(1)))), true)

	origin, shape, err := view.BoundingBox()
	check(err)
	equal(t, "box", []ints{origin, shape}, []ints{{3, 5}, {5, 4}})

	restricted, positions, err := view.Intersect(ints{0, 8}, ints{5, 5})
	check(err)
	equal(t, "restricted", must(restricted.ApplyAll(2, ints{0, 0, 1, 0})), ints{4, 8, 3, 8})
	equal(t, "positions", must(positions.ApplyAll(2, ints{0, 0, 1, 0})), ints{3, 3, 4, 3})
	restricted, positions, err = view.Intersect(nil, ints{1, 1})
	equal(t, "disjoint", restricted == nil && positions == nil && err == nil, true)

	refused(t, ErrShapeMismatch, map[string]error{
		"cell":  errOf(view.Apply(ints{1})),
		"cells": errOf(view.ApplyAll(2, ints{0, 0, 1})),
	})
	refused(t, ErrOutOfBounds, map[string]error{
		"cell":    errOf(view.Apply(ints{5, 0})),
		"compose": errOf(view.Compose(whole)),
	})
	refused(t, ErrInvalidArgument, map[string]error{
		"invert": errOf(must(whole.Select(NumPy, Slice(0, 9, 2))).Invert()),
	})
	refused(t, ErrLimit, map[string]error{
		"cells of rank 0": errOf(must(inner.Select(NumPy, Index(0))).ApplyAll(math.MaxInt, nil)),
	})
}

func TestMaps(t *testing.T) {
	maps := []Map{
		{Kind: ConstantMap, Offset: 7},
		{Kind: AffineMap, Offset: 1, Stride: -2, RequestAxis: 1},
		{Kind: ArrayMap, Offset: 100, Stride: 10, Values: ints{4, 1, 3}, Shape: ints{3, 1}},
	}
	view := must(NewTransformFromMaps(nil, ints{3, 2}, maps...))
	equal(t, "apply", must(view.Apply(ints{2, 1})), ints{7, -1, 130})
	for axis, want := range maps {
		equal(t, want.Kind.String(), must(view.Map(axis)), want)
	}
	refused(t, ErrOutOfBounds, map[string]error{"axis": errOf(view.Map(3))})
	array := func(values, shape ints) error {
		return errOf(NewTransformFromMaps(nil, ints{3, 2},
			Map{Kind: ArrayMap, Stride: 1, Values: values, Shape: shape}))
	}
	refused(t, ErrShapeMismatch, map[string]error{
		"few values": array(ints{1, 2}, ints{3, 1}),
		"few axes":   array(ints{1, 2, 3}, ints{3}),
		"extent":     array(ints{1, 2}, ints{2, 1}),
	})
}

func TestProjection(t *testing.T) {
	p := must(must(NewGrid(ints{7}, ints{4})).Select(NumPy, Array(ints{6, 1, 4})))
	projection := must(p.Projection(1))
	equal(t, "chunk", projection.Chunk, ints{1})
	equal(t, "spec", projection.Spec, ChunkSpec{ints{4}, ints{3}, ints{4}})
	equal(t, "coverage", projection.Coverage, Partial)
	equal(t, "local", must(projection.Local.ApplyAll(2, ints{0, 1})), ints{2, 0})
	equal(t, "request", must(projection.Request.ApplyAll(2, ints{0, 1})), ints{0, 2})
	check(projection.Close())
	refused(t, ErrClosed, map[string]error{"local": errOf(projection.Local.Apply(ints{0}))})
	refused(t, ErrOutOfBounds, map[string]error{"row": errOf(p.Projection(2))})
}

func TestStrings(t *testing.T) {
	layout := must(ParseLayout(v3("[64]", "[32]", sharding("[8]", bytesCodec))))
	grid := must(layout.Grid())
	says := func(value any, want string) { equal(t, "text", fmt.Sprint(value), want) }
	says(grid, "[64 in 32]")
	says(layout, "[64 in 32], inner chunks [8]")
	says(must(grid.Select(NumPy, Range(10, 50))), "request [40] in 2 chunks")
	says(must(must(layout.Transform()).Select(NumPy, Range(10, 50))), "{[0, 40)} -> (10 + 1 * x0)")
	says([]Mode{NumPy, Outer | Literal, 3}, "[NumPy Outer|Literal Mode(3)]")
	says([]Selector{Index(-1), Range(2, 5), Slice(None, None, -3), All(), Ellipsis(), NewAxis()},
		"[-1 2:5 ::-3 : ... None]")
	says([]Selector{Array(ints{4, 1}), Mask([]bool{true}), Points(ints{4, 1}, 1, 2)},
		"[array[2] mask[1] points[1 2]]")
	says(new(Grid), "<zarrplan: use of a closed or zero value>")
}
