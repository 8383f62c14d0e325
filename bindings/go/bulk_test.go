package zarrplan

import (
	"context"
	"errors"
	"io/fs"
	"testing"
)

func TestCopy(t *testing.T) {
	const memory = 1 << 20
	source := open(square(gzipCodec))
	columns := Spec{DataType: "float32", Shape: ints{12, 12}, Chunks: ints{12, 1}}
	target := create(struct{ WritableStore }{new(MemoryStore)}, columns)
	for part := range 3 {
		check(CopyPart(ctx, target, source, memory, part, 3))
	}
	equal(t, "cells", must(Read[int32](ctx, target.Converting())), counting(144))

	row := func(d *Dataset, i int64) *Dataset { return must(d.View(must(d.Select(NumPy, Index(i))))) }
	check(Copy(ctx, row(target, 0), row(source, 2), memory))
	equal(t, "a row", must(Read[float32](ctx, target, Range(0, 2), Index(1))), []float32{25, 13})

	failsWith(t, Copy(ctx, target, row(source, 0), memory), ErrShapeMismatch)
	failsWith(t, Copy(ctx, row(source, 1), row(source, 0), memory), ErrInvalidArgument)
	failsWith(t, Copy(ctx, target, new(Dataset), memory), ErrClosed)
	broken := errors.New("broken")
	failsWith(t, Copy(ctx, watched(square(bytesCodec), 2, func(context.Context, string, string) error {
		return broken
	}), source, memory), broken)
}

func TestCreateLike(t *testing.T) {
	spec := Spec{DataType: "int16", Shape: ints{2, 6}, FillValue: 9,
		DimensionNames: []string{"y", "x"}, Attributes: map[string]int{"scale": 2}}
	source, store := create(struct{ WritableStore }{new(MemoryStore)}, spec), new(MemoryStore)
	d := must(CreateLike(ctx, store, "row", must(source.View(must(source.Select(NumPy, Index(1))))), ints{3}, nil, nil))
	equal(t, "text", d.String(), "int16 [6 in 3]")
	equal(t, "fill", must(ReadCell[int16](ctx, d, 0)), 9)
	equal(t, "names", must(d.DimensionNames(ctx)), []string{"x"})
	equal(t, "attribute", must(Attribute[int](ctx, store, "row", "scale")), 2)
}

func TestAppend(t *testing.T) {
	for _, store := range []Store{Dir(t.TempDir()), struct{ WritableStore }{new(MemoryStore)}} {
		d := create(store, Spec{DataType: "int32", Shape: ints{0, 2}, Chunks: ints{2, 2}, Shards: ints{4, 2}})
		brief, cancel := context.WithCancel(ctx)
		a := must(NewAppender(brief, d, 0))
		cancel()
		failsWith(t, errOf(NewAppender(ctx, d, 0)), fs.ErrExist)
		failsWith(t, errOf(NewAppender(ctx, d, 2)), ErrOutOfBounds)
		check(d.Close())

		check(Append(ctx, a, counting(6)))
		check(a.Flush(ctx))
		equal(t, "flushed", must(Read[int32](ctx, open(store))), counting(6))
		failsWith(t, Append(ctx, a, counting(3)), ErrShapeMismatch, "3", "[2]")
		failsWith(t, Append(ctx, a, []float32{6, 7}), ErrInvalidArgument, "int32")
		failsWith(t, Append(brief, a, counting(2)), context.Canceled)
		check(Append(ctx, a, counting(10)[6:]))
		check(a.Close())
		check(a.Close())
		equal(t, "closed", must(Read[int32](ctx, open(store))), counting(10))
		failsWith(t, Append(ctx, a, counting(2)), ErrClosed)
	}
}

func TestClosingAnAppenderReportsALostFrame(t *testing.T) {
	full := errors.New("full")
	store := storeOf(v3("[0]", "[4]", bytesCodec))
	a := must(NewAppender(ctx, watched(store, 1, func(_ context.Context, verb, _ string) error {
		if verb == "put" {
			return full
		}
		return nil
	}), 0))
	check(Append(ctx, a, []byte{1}))
	failsWith(t, a.Close(), full, "c/0")
	equal(t, "shape", open(store).Shape(), ints{0})
}
