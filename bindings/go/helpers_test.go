package zarrplan

import (
	"errors"
	"iter"
	"reflect"
	"testing"
)

type ints = []int64

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func collect[T any](values iter.Seq2[T, error]) (all []T, err error) {
	for value, err := range values {
		if err != nil {
			return all, err
		}
		all = append(all, value)
	}
	return all, nil
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func refused(t *testing.T, want Status, errs map[string]error) {
	t.Helper()
	for what, err := range errs {
		var detail *Error
		if !errors.Is(err, want) || !errors.As(err, &detail) || detail.Message == "" {
			t.Errorf("%s: got %v, want %v", what, err, want)
		}
	}
}

// cells lists a box's positions in C order.
func cells(shape ints) []ints {
	all := []ints{{}}
	for _, extent := range shape {
		var longer []ints
		for _, cell := range all {
			for i := range extent {
				longer = append(longer, append(cell[:len(cell):len(cell)], i))
			}
		}
		all = longer
	}
	return all
}

func flat(cell, shape ints) (index int64) {
	for axis, i := range cell {
		index = index*shape[axis] + i
	}
	return index
}

// numbered is a row's chunk of an array whose cells hold their flat index, and -1 past its edge.
func numbered(row Row, shape ints) (chunk ints) {
	for _, cell := range cells(row.CodecExtent) {
		inside := true
		for axis := range cell {
			inside = inside && cell[axis] < row.ChunkExtent[axis]
			cell[axis] += row.ChunkStart[axis]
		}
		if inside {
			chunk = append(chunk, flat(cell, shape))
		} else {
			chunk = append(chunk, -1)
		}
	}
	return chunk
}

// read gathers a partition of that array.
func read(p *Partition, shape ints) ints {
	copier := must(NewCopier(p, 8, nil))
	defer copier.Close()
	request := make(ints, len(cells(p.Shape())))
	for _, row := range must(collect(p.Rows())) {
		check(Gather(copier, row.Index, request, numbered(row, shape)))
	}
	return request
}
