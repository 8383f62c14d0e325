package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"math"
	"reflect"
	"runtime"
	"slices"
	"unsafe"
)

// Mode says how index arrays combine. It is one of the first three, optionally with Literal.
type Mode uint32

const (
	// NumPy indexes exactly as a[...] does in NumPy.
	NumPy Mode = C.ZARRPLAN_SELECT_NUMPY
	// Outer applies each selector independently, as oindex does.
	Outer Mode = C.ZARRPLAN_SELECT_OUTER
	// Vectorized broadcasts all arrays together and puts their axes first, as vindex does.
	Vectorized Mode = C.ZARRPLAN_SELECT_VECTORIZED
	// Literal takes indices as coordinates: negative ones do not count from the end, and slices
	// are not clamped.
	Literal Mode = C.ZARRPLAN_SELECT_LITERAL
)

// None is an omitted start, stop or step of a [Slice].
const None = math.MinInt64

// Selector selects along one or more axes. The zero value is not valid.
//
// A selector refers to the slice that it was made from. That slice is read during each call that
// is given the selector, and may be changed afterwards.
type Selector struct {
	kind, dtype       C.int32_t
	start, stop, step int64
	data              unsafe.Pointer
	length            int
	shape             []int64
}

// Index selects one position and drops the axis.
func Index(position int64) Selector {
	return Selector{kind: C.ZARRPLAN_SELECTOR_INDEX, start: position}
}

// Slice is Python's start:stop:step. Each may be [None], and the step may be negative.
func Slice(start, stop, step int64) Selector {
	return Selector{kind: C.ZARRPLAN_SELECTOR_SLICE, start: start, stop: stop, step: step}
}

// Range selects from start up to, but not including, stop.
func Range(start, stop int64) Selector { return Slice(start, stop, None) }

// All selects a whole axis.
func All() Selector { return Slice(None, None, None) }

// Ellipsis stands for all the axes that no other selector takes.
func Ellipsis() Selector { return Selector{kind: C.ZARRPLAN_SELECTOR_ELLIPSIS} }

// NewAxis inserts an axis of extent 1.
func NewAxis() Selector { return Selector{kind: C.ZARRPLAN_SELECTOR_NEWAXIS} }

// Integer is the element type of an index array.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Array selects positions on one axis, in any order and with repeats. They form an array of the
// given shape in C order, or a vector if there is none.
func Array[I Integer](positions []I, shape ...int64) Selector {
	return arraySelector(C.ZARRPLAN_SELECTOR_ARRAY, positions, shape)
}

// Mask selects the true cells of as many axes as its shape has; without a shape, of one axis.
func Mask(cells []bool, shape ...int64) Selector {
	return arraySelector(C.ZARRPLAN_SELECTOR_ARRAY, cells, shape)
}

// Points selects cells of k adjacent axes. The coordinates form an array of shape (..., k) in
// C order: for n points, the shape is n, k.
func Points[I Integer](coordinates []I, shape ...int64) Selector {
	return arraySelector(C.ZARRPLAN_SELECTOR_POINTS, coordinates, shape)
}

func arraySelector[T any](kind C.int32_t, values []T, shape []int64) Selector {
	if len(shape) == 0 {
		shape = []int64{int64(len(values))}
	}
	return Selector{
		kind:   kind,
		dtype:  dtypeOf(reflect.TypeFor[T]()),
		data:   unsafe.Pointer(first(values)),
		length: len(values),
		shape:  slices.Clone(shape),
	}
}

var dtypesBySize = map[uintptr]struct{ signed, unsigned C.int32_t }{
	1: {C.ZARRPLAN_DTYPE_INT8, C.ZARRPLAN_DTYPE_UINT8},
	2: {C.ZARRPLAN_DTYPE_INT16, C.ZARRPLAN_DTYPE_UINT16},
	4: {C.ZARRPLAN_DTYPE_INT32, C.ZARRPLAN_DTYPE_UINT32},
	8: {C.ZARRPLAN_DTYPE_INT64, C.ZARRPLAN_DTYPE_UINT64},
}

func dtypeOf(t reflect.Type) C.int32_t {
	switch {
	case t.Kind() == reflect.Bool:
		return C.ZARRPLAN_DTYPE_BOOL
	case reflect.Zero(t).CanInt():
		return dtypesBySize[t.Size()].signed
	}
	return dtypesBySize[t.Size()].unsigned
}

// fillsShape tells whether the shape names exactly the values that there are. The library cannot
// know, and would read past their end. It divides, because a product could overflow.
func (s Selector) fillsShape() bool {
	if slices.Contains(s.shape, 0) {
		return s.length == 0
	}
	rest := int64(s.length)
	for _, extent := range s.shape {
		if extent < 0 || rest%extent != 0 {
			return false
		}
		rest /= extent
	}
	return rest == 1
}

// cSelectors returns C's form of the selectors, in Go memory, with what they point to pinned.
func cSelectors(selectors []Selector, pinner *runtime.Pinner) ([]C.zarrplan_selector, error) {
	result := make([]C.zarrplan_selector, len(selectors))
	for i, s := range selectors {
		if s.shape != nil {
			if !s.fillsShape() {
				return nil, errorf(ErrShapeMismatch,
					"selector %d has %d values, but the shape %v", i, s.length, s.shape)
			}
			pinner.Pin(s.data)
			pinner.Pin(first(s.shape))
		}
		result[i] = C.zarrplan_selector{
			kind:  s.kind,
			dtype: s.dtype,
			start: C.int64_t(s.start),
			stop:  C.int64_t(s.stop),
			step:  C.int64_t(s.step),
			data:  s.data,
			rank:  cLen(s.shape),
			shape: cInts(s.shape),
		}
	}
	return result, nil
}
