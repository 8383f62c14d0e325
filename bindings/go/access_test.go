package zarrplan

import (
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"testing"
)

var codecLists = map[string]string{
	"plain":         bytesCodec,
	"big-endian":    `{"name": "bytes", "configuration": {"endian": "big"}}`,
	"gzip":          gzipCodec,
	"two codecs":    gzipCodec + `, {"name": "crc32c"}`,
	"sharded":       sharding("[2, 3]", bytesCodec),
	"nested":        sharding("[2, 6]", sharding("[2, 2]", gzipCodec)),
	"encoded shard": sharding("[2, 3]", bytesCodec) + `, {"name": "numcodecs.zlib"}`,
}

func TestReadAndWrite(t *testing.T) {
	for name, codecs := range codecLists {
		t.Run(name, func(t *testing.T) {
			d := open(square(codecs))
			defer d.Close()
			equal(t, "all", must(Read[int32](ctx, d)), counting(144))
			equal(t, "rows", must(Read[int32](ctx, d, Range(0, 4))), counting(48))
			equal(t, "cell", must(ReadCell[int32](ctx, d, 5, -1)), 71)
			equal(t, "nothing", must(Read[int32](ctx, d, Range(3, 3))), []int32{})
			equal(t, "reversed", must(Read[int32](ctx, d, Slice(9, 0, -4), Array(ints{7, 0}))),
				[]int32{115, 108, 67, 60, 19, 12})
			equal(t, "ranges", must(Read[int32](ctx, d, Index(1), Ranges([][2]int{{5, 8}, {0, 2}}))),
				[]int32{17, 18, 19, 12, 13})
			equal(t, "bits", must(Read[int32](ctx, d, Index(0), PackedMask([]byte{0x14, 0x20}, 2, 12))),
				[]int32{0, 2, 11})

			check(Write(ctx, d, []int32{-5, -6, -7, -8}, Range(3, 5), Range(5, 7)))
			check(Write(ctx, d, []int32{}, Range(3, 3)))
			want, got := counting(144), make([]int32, 144)
			want[41], want[42], want[53], want[54] = -5, -6, -7, -8
			check(ReadInto(ctx, d, got))
			equal(t, "changed", got, want)
		})
	}
}

func TestFillIsLeftOut(t *testing.T) {
	for name, codecs := range codecLists {
		store, fill := square(codecs), slices.Repeat([]int32{-1}, 120)
		check(Write(ctx, open(store), fill, Range(2, 12)))
		equal(t, name, store.Keys(), []string{"c/0/0", "c/0/1", "zarr.json"})
		equal(t, name, must(Read[int32](ctx, open(store))), append(counting(24), fill...))
		check(Write(ctx, must(Open(ctx, store, "", &Options{StoreFill: true})), fill, Range(2, 12)))
		equal(t, name, len(store.Keys()), 7)
	}
}

func TestTargets(t *testing.T) {
	d, log := logged(square(gzipCodec), Options{})
	a := must(d.Select(Outer, Array(ints{0, 2}), Array(ints{1, 3})))
	b := must(d.Select(NumPy, Index(1), Range(0, 3)))
	got := make([]int32, 8)
	check(ReadTargets(ctx, d, got, Target{a, 0, ints{4, 8}}, Target{b, 28, ints{-4}}))
	equal(t, "read", got, []int32{1, 25, 3, 27, 0, 14, 13, 12})
	equal(t, "requests", *log, []string{"get c/0/0"})

	row := must(d.Select(NumPy, Index(1), Range(0, 5)))
	check(WriteTargets(ctx, d, []int32{9, 1, 2, 3}, Target{row, 0, ints{0}}, Target{b, 4, nil}))
	equal(t, "requests", (*log)[1:], []string{"get c/0/0", "put c/0/0"})
	equal(t, "written", must(Read[int32](ctx, d, Index(1), Range(0, 6))), []int32{1, 2, 3, 9, 9, 17})
	check(ReadTargets(ctx, d, got))

	refused(t, ErrInvalidArgument, map[string]error{
		"no transform":    ReadTargets(ctx, d, got, Target{}),
		"half an element": ReadTargets(ctx, d, got, Target{b, 2, nil}),
	})
	refused(t, ErrShapeMismatch, map[string]error{
		"short":   WriteTargets(ctx, d, got, Target{b, 24, nil}),
		"strides": ReadTargets(ctx, d, got, Target{a, 0, ints{4}}),
	})
	check(b.Close())
	failsWith(t, ReadTargets(ctx, d, got, Target{Transform: a}, Target{Transform: b}), ErrClosed)
}

func TestOnlyWantedBytesAreFetched(t *testing.T) {
	store := square(sharding("[2, 3]", bytesCodec))
	index := must(NewShard(open(store).Layout(), 0,
		must(must(open(store).Layout().Grid()).Select(NumPy)), 0)).IndexInfo()
	fetchIndex := fmt.Sprintf("range %d+%d c/0/0", index.Offset, index.Size)
	for name, c := range map[string]struct {
		options Options
		want    []string
	}{
		"merged":  {Options{}, []string{fetchIndex, "range 0+52 c/0/0"}},
		"no gap":  {Options{MaxGap: -1}, []string{fetchIndex, "range 0+4 c/0/0", "range 48+4 c/0/0"}},
		"bounded": {Options{MaxFetch: 40}, []string{fetchIndex, "range 0+4 c/0/0", "range 48+4 c/0/0"}},
	} {
		d, log := logged(store, c.options)
		equal(t, name, must(Read[int32](ctx, d, Slice(0, 4, 2), Index(0))), []int32{0, 24})
		equal(t, name, *log, c.want)
	}
	d, log := logged(store, Options{})
	check(Write(ctx, d, counting(24), Range(0, 4), Range(0, 6)))
	equal(t, "a covered shard", *log, []string{"put c/0/0"})
}

func TestElementsOfDataTypes(t *testing.T) {
	of := func(dataType, fill string) *Dataset {
		return open(storeOf(typed(dataType, fill, "[1]", "[1]", bytesCodec)))
	}
	type kelvin float32
	type pair struct{ A, B uint8 }
	floats, halves := of(`"float32"`, "1.5"), of(`"float16"`, `"0x3c3c"`)
	dates := of(`{"name": "numpy.datetime64", "configuration": {"unit": "s", "scale_factor": 1}}`, "7")
	equal(t, "named", must(Read[kelvin](ctx, floats)), []kelvin{1.5})
	equal(t, "raw", string(bytesOf(must(Read[RawByte](ctx, floats)))), string(bytesOf([]float32{1.5})))
	equal(t, "bits", must(Read[uint16](ctx, halves)), []uint16{0x3c3c})
	equal(t, "struct", must(Read[pair](ctx, halves)), []pair{{0x3c, 0x3c}})
	equal(t, "date", must(Read[int64](ctx, dates)), ints{7})
	equal(t, "int", must(Read[int](ctx, of(fmt.Sprintf(`"int%d"`, 8*sizeOf[int]()), "7"))), []int{7})

	failsWith(t, errOf(Read[int32](ctx, floats)), ErrInvalidArgument, "float32", "int32")
	failsWith(t, Write(ctx, floats, []float64{1}), ErrInvalidArgument, "float32", "float64")
	failsWith(t, errOf(Read[int16](ctx, halves)), ErrInvalidArgument, "float16", "int16")
	refused(t, ErrInvalidArgument, map[string]error{
		"bytes":    errOf(Read[byte](ctx, floats)),
		"unsigned": errOf(Read[uint](ctx, dates)),
		"empty":    errOf(Read[struct{}](ctx, floats)),
		"pointers": errOf(Read[[1]*int](ctx, of(`"r64"`, "[0, 0, 0, 0, 0, 0, 0, 0]"))),
		"targets":  ReadTargets(ctx, floats, []uint32{0}),
	})
}

func TestRawBytes(t *testing.T) {
	d := open(square(codecLists["big-endian"]))
	equal(t, "read", must(Read[byte](ctx, d.Raw(), Index(0), Range(1, 3))), bytesOf([]int32{1, 2}))
	check(Write(ctx, d.Raw(), bytesOf([]int32{-9}), Index(0), Index(1)))
	equal(t, "written", must(ReadCell[int32](ctx, d.Raw(), 0, 1)), -9)
	failsWith(t, Write(ctx, d.Raw(), make([]byte, 5), Index(0), Index(1)), ErrShapeMismatch, "5", "4")
	failsWith(t, errOf(Read[byte](ctx, d)), ErrInvalidArgument, "the memory store", "Dataset.Raw")
}

func TestConverting(t *testing.T) {
	d := open(square(gzipCodec))
	numbers := d.Converting()
	equal(t, "floats", must(Read[float64](ctx, numbers, Index(1), Range(0, 2))), []float64{12, 13})
	check(Write(ctx, numbers, []int{300}, Index(0), Index(0)))
	got := make([]uint16, 2)
	check(ReadTargets(ctx, numbers, got, Target{must(d.Select(NumPy, Range(0, 2), Index(0))), 2, ints{-2}}))
	equal(t, "targets", got, []uint16{12, 300})
	failsWith(t, errOf(Read[uint8](ctx, numbers)), ErrOverflow, "300")
	failsWith(t, Write(ctx, numbers, []float32{0.5}, Index(0), Index(0)), ErrOverflow, "0.5")
	failsWith(t, errOf(Read[float64](ctx, d)), ErrInvalidArgument, "Dataset.Converting")
}

func TestArraysOfStrings(t *testing.T) {
	type name string
	for _, dataType := range []string{"string", "<U6"} {
		d := create(new(MemoryStore), Spec{DataType: dataType, Shape: ints{2, 2}})
		check(Write(ctx, d, []string{"Oslo", "Zürich"}, Index(1)))
		equal(t, "all", must(Read[name](ctx, d)), []name{"", "", "Oslo", "Zürich"})
		equal(t, "cell", must(ReadCell[[]byte](ctx, d, 1, 0)), []byte("Oslo"))
		view := must(d.View(must(d.Select(Outer, Array(ints{1}), Array(ints{1, 0})))))
		equal(t, "view", must(Read[string](ctx, view)), []string{"Zürich", "Oslo"})
		failsWith(t, Write(ctx, d, [][]byte{{0xff}}, Index(0), Index(0)), ErrInvalidArgument, "UTF-8")
		failsWith(t, Write(ctx, d, []string{"one"}), ErrShapeMismatch)
		failsWith(t, errOf(Read[int64](ctx, d)), ErrInvalidArgument, "use string")
		failsWith(t, ReadTargets(ctx, d, []string{""}), ErrInvalidArgument, "View")
	}
	d := create(new(MemoryStore), Spec{DataType: "bytes", Shape: ints{2}})
	check(Write(ctx, d, [][]byte{{0, 0xff}, {7}}))
	cells := must(Read[[]byte](ctx, d))
	equal(t, "grown", append(cells[0], 1), []byte{0, 0xff, 1})
	equal(t, "its neighbour", cells[1], []byte{7})
	failsWith(t, errOf(Read[string](ctx, open(square(bytesCodec)))), ErrInvalidArgument, "int32")
}

func TestALargeResultIsFilled(t *testing.T) {
	d := create(new(MemoryStore), Spec{DataType: "int32", Shape: ints{1 << 16}, Chunks: ints{1 << 14}})
	for range 4 {
		cells := must(Read[int32](ctx, d))
		equal(t, "cells", slices.Equal(cells, make([]int32, 1<<16)), true)
		// The next result is likely to get this memory.
		copy(cells, counting(1<<16))
		runtime.GC()
	}
}

func TestBadArgumentsChangeNothing(t *testing.T) {
	d, log := logged(square(bytesCodec), Options{})
	failsWith(t, Write(ctx, d, counting(13), Index(0)), ErrShapeMismatch, "13", "12")
	failsWith(t, ReadInto(ctx, d, counting(11), Index(0)), ErrShapeMismatch, "11", "12")
	failsWith(t, Write(ctx, d, counting(24), Array(ints{0, 12})), ErrOutOfBounds, "12")
	failsWith(t, errOf(ReadCell[int32](ctx, d, 1)), ErrShapeMismatch, "rank is 2")
	check(d.Close())
	for _, d := range []*Dataset{d, new(Dataset)} {
		refused(t, ErrClosed, map[string]error{
			"read":    errOf(ReadCell[int32](ctx, d, 0, 0)),
			"write":   Write(ctx, d, counting(144)),
			"targets": ReadTargets(ctx, d, counting(1)),
			"select":  errOf(d.Select(NumPy)),
		})
		check(d.Close())
	}
	equal(t, "requests", len(*log), 0)
}

func TestOpen(t *testing.T) {
	store := new(MemoryStore)
	check(store.Put(ctx, "a/b/zarr.json", v3("[4]", "[4]", sharding("[2]", bytesCodec))))
	for _, path := range []string{"a/b", "/a/b/", "./a//b"} {
		d := must(Open(ctx, store, path, nil))
		equal(t, "text", d.String(), "uint8 [4 in 4], inner chunks [2]")
		equal(t, "facts", fmt.Sprint(d.Shape(), d.DataType(), d.ItemSize()), "[4] {uint8 {}} 1")
		check(Write(ctx, d, []byte("text")))
	}
	equal(t, "keys", store.Keys(), []string{"a/b/c/0", "a/b/zarr.json"})
	failsWith(t, errOf(Open(ctx, store, "a", nil)), fs.ErrNotExist, "a/zarr.json", "a/.zarray")
	failsWith(t, errOf(Open(ctx, storeOf(nil), "", nil)), ErrParse)
	failsWith(t, errOf(Open(ctx, storeOf(typed(`"color"`, `""`, "[1]", "[1]", bytesCodec)), "", nil)),
		ErrUnsupported, "color")
	failsWith(t, errOf(Open(ctx, store, "a/b\x00c", nil)), ErrInvalidArgument, "NUL")
	failsWith(t, errOf(Open(ctx, store, "a/b", &Options{Concurrency: -1})),
		ErrInvalidArgument, "Concurrency")
}

func TestLongKeys(t *testing.T) {
	extents := fmt.Sprint("[1", string(slices.Repeat([]byte(", 1"), 63)), "]")
	store := storeOf(v3(extents, extents, bytesCodec))
	check(Write(ctx, open(store), []byte{7}))
	equal(t, "key", len(store.Keys()[0]), 129)
	equal(t, "cell", must(ReadCell[byte](ctx, open(store), make(ints, 64)...)), 7)
}

func TestDamagedObjects(t *testing.T) {
	for name, codecs := range codecLists {
		for _, kept := range []int{0, 9} {
			t.Run(fmt.Sprint(name, kept), func(t *testing.T) {
				store := square(codecs)
				damaged := must(store.Get(ctx, "c/1/1"))[:kept]
				check(store.Put(ctx, "c/1/1", damaged))
				d := open(store)
				failsWith(t, errOf(Read[int32](ctx, d)), ErrParse, "c/1/1")
				failsWith(t, errOf(ReadCell[int32](ctx, d, 7, 7)), ErrParse, "c/1/1")
				failsWith(t, Write(ctx, d, []int32{1}, Index(7), Index(7)), ErrParse, "c/1/1")
				equal(t, "object", string(must(store.Get(ctx, "c/1/1"))), string(damaged))
			})
		}
	}
}

func TestARangeOfAChunkOfAnotherSize(t *testing.T) {
	for _, store := range []WritableStore{new(MemoryStore), Dir(t.TempDir())} {
		check(store.Put(ctx, "zarr.json", v3("[8]", "[8]", bytesCodec)))
		for _, size := range []int{7, 9} {
			check(store.Put(ctx, "c/0", make([]byte, size)))
			failsWith(t, errOf(ReadCell[byte](ctx, open(store), 0)), ErrParse, "c/0")
		}
	}
}

func TestHugeBuffersAreRefused(t *testing.T) {
	store := storeOf(v3("[1000000000000000]", "[1000000000000000]", gzipCodec))
	d := open(store)
	equal(t, "a missing chunk", must(ReadCell[byte](ctx, d, 5)), 0)
	failsWith(t, errOf(Read[byte](ctx, d)), ErrLimit, "MaxBuffer")
	failsWith(t, Write(ctx, d, []byte{1}, Index(5)), ErrLimit, "MaxBuffer")
	check(store.Put(ctx, "c/0", []byte("chunk")))
	failsWith(t, errOf(ReadCell[byte](ctx, d, 5)), ErrLimit, "MaxBuffer")
}
