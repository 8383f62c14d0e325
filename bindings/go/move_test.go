package zarrplan

import (
	"sync"
	"testing"
	"unsafe"
)

// strip selects cells 1 and 2 of a single chunk of 4, for an array of 3.
func strip(itemSize int) *Copier {
	p := must(must(NewGrid(ints{3}, ints{4})).Select(NumPy, Range(1, 3)))
	return must(NewCopier(p, itemSize, nil))
}

func gatherStrip[T any](chunk ...T) ([]T, error) {
	request := make([]T, 2)
	return request, Gather(strip(int(unsafe.Sizeof(chunk[0]))), 0, request, chunk)
}

func gatherZeros[T any]() error { return errOf(gatherStrip(make([]T, 4)...)) }

func TestElementTypes(t *testing.T) {
	type pixel struct {
		rgb   [3]uint8
		valid bool
	}
	equal(t, "float", must(gatherStrip[float32](1, 2, 3, 4)), []float32{2, 3})
	equal(t, "complex", must(gatherStrip(1i, 2i, 3i, 4i)), []complex128{2i, 3i})
	red := pixel{[3]uint8{255}, true}
	equal(t, "struct", must(gatherStrip(pixel{}, red, pixel{}, red)), []pixel{red, {}})

	type frame struct{ names [1]struct{ name string } }
	refused(t, ErrInvalidArgument, map[string]error{
		"string":    gatherZeros[string](),
		"pointer":   gatherZeros[*int](),
		"unsafe":    gatherZeros[unsafe.Pointer](),
		"slice":     gatherZeros[[]byte](),
		"map":       gatherZeros[map[int]int](),
		"channel":   gatherZeros[chan int](),
		"function":  gatherZeros[func()](),
		"interface": gatherZeros[any](),
		"nested":    gatherZeros[frame](),
		"scatter":   Scatter(strip(8), 0, make([]*int, 4), make([]*int, 2)),
		"fill":      Fill(strip(8), 0, make([]*int, 2), new(int)),
		"pad":       Pad(strip(8), 0, make([]*int, 4), new(int)),
	})
}

func TestBytesStandForAnyItem(t *testing.T) {
	copier, request, chunk := strip(2), make([]byte, 4), []byte("aabbccdd")
	check(Gather(copier, 0, request, chunk))
	equal(t, "gather", string(request), "bbcc")
	check(Fill(copier, 0, request, []byte("xy")...))
	check(Scatter(copier, 0, chunk, request))
	check(Pad(copier, 0, chunk, '-', '+'))
	equal(t, "fill, scatter and pad", string(chunk), "aaxyxy-+")
}

// cgo panics if it is made to check the whole of such an object.
func TestSlicesOfAnObjectWithPointers(t *testing.T) {
	holder := &struct {
		other          *int
		chunk, request [4]int64
	}{other: new(int), chunk: [4]int64{2, 0, 1, 1}}
	check(Gather(strip(8), 0, holder.request[:2], holder.chunk[:]))
	equal(t, "gather", holder.request, [4]int64{0, 1})
	p := must(cubeGrid().Select(NumPy, Array(holder.chunk[:])))
	equal(t, "select", p.Shape(), ints{4, 4, 5})
}

func TestCopyOptions(t *testing.T) {
	p := must(must(NewGrid(ints{2, 3}, ints{2, 4})).Select(NumPy))
	for chunk, c := range map[string]struct {
		options CopyOptions
		want    string
	}{
		"adbecf..": {CopyOptions{ChunkOrder: ints{1, 0}}, "abcdef"},
		"abc.def.": {CopyOptions{RequestStrides: ints{-1, 2}}, "daebfc"},
		"abcdef":   {CopyOptions{ClippedChunks: true}, "abcdef"},
	} {
		request := make([]byte, 6)
		check(Gather(must(NewCopier(p, 1, &c.options)), 0, request, []byte(chunk)))
		equal(t, chunk, string(request), c.want)
	}
	chunk := []byte("........")
	broadcast := must(NewCopier(p, 1, &CopyOptions{RequestStrides: ints{0, 0}}))
	check(Scatter(broadcast, 0, chunk, []byte("x")))
	equal(t, "broadcast", string(chunk), "xxx.xxx.")
	refused(t, ErrShapeMismatch, map[string]error{
		"order":   errOf(NewCopier(p, 1, &CopyOptions{ChunkOrder: ints{0}})),
		"strides": errOf(NewCopier(p, 1, &CopyOptions{RequestStrides: ints{}})),
	})
	refused(t, ErrInvalidArgument, map[string]error{"item size": errOf(NewCopier(p, -1, nil))})
}

func TestBadBuffersChangeNothing(t *testing.T) {
	copier, request, chunk := strip(8), ints{7, 7}, ints{1, 2, 3, 4}
	refused(t, ErrInvalidArgument, map[string]error{
		"short chunk":   Gather(copier, 0, request, chunk[:3]),
		"long chunk":    Gather(copier, 0, request, make(ints, 5)),
		"short request": Gather(copier, 0, request[:1], chunk),
		"nil request":   Scatter(copier, 0, chunk, nil),
		"other type":    Gather(copier, 0, make([]int32, 4), make([]int32, 8)),
		"no item":       Fill(copier, 0, request),
		"two items":     Pad(copier, 0, chunk, 0, 0),
		"overlap":       Gather(copier, 0, chunk[2:], chunk),
	})
	refused(t, ErrOutOfBounds, map[string]error{
		"gather": Gather(copier, 1, request, chunk),
		"runs":   errOf(collect(copier.Runs(-1))),
	})
	equal(t, "buffers", []ints{request, chunk}, []ints{{7, 7}, {1, 2, 3, 4}})
}

func TestDirectOffset(t *testing.T) {
	copier := must(NewCopier(must(must(NewGrid(ints{10}, ints{4})).Select(NumPy)), 2, nil))
	equal(t, "whole chunk", must(copier.DirectOffset(1)), 8)
	equal(t, "edge chunk", must(copier.DirectOffset(2)), -1)
}

func TestRunsSpanBatches(t *testing.T) {
	p := must(must(NewGrid(ints{600, 600}, ints{600, 600})).Select(NumPy, All(), Range(0, 599)))
	var total int64
	for _, run := range must(collect(must(NewCopier(p, 1, nil)).Runs(0))) {
		total += run.Count
	}
	equal(t, "cells", total, 600*599)
}

func TestGoroutinesShareARequest(t *testing.T) {
	shape := ints{40, 40}
	p := must(must(NewGrid(shape, ints{4, 5})).Select(NumPy, Slice(None, None, -1)))
	copier, request := must(NewCopier(p, 8, nil)), make(ints, 1600)
	var group sync.WaitGroup
	for part := range int64(4) {
		group.Add(1)
		go func() {
			defer group.Done()
			for _, row := range must(collect(p.RowRange(part*20, 20))) {
				check(Gather(copier, row.Index, request, numbered(row, shape)))
			}
		}()
	}
	group.Wait()
	for i, value := range request {
		equal(t, "cell", value, int64((39-i/40)*40+i%40))
	}
}
