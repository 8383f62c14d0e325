package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"math"
	"reflect"
	"runtime"
	"slices"
	"sync"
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

// Ranges selects the cells of half-open ranges of one axis, one range after another. It is the
// [Array] of those positions, but costs by the range rather than by the cell.
func Ranges[I Integer](ranges [][2]I) Selector {
	bounds := unsafe.Slice((*I)(unsafe.Pointer(first(ranges))), 2*len(ranges))
	return arraySelector(C.ZARRPLAN_SELECTOR_RANGES, bounds, []int64{int64(len(ranges)), 2})
}

// PackedMask is [Mask] with a bit for each cell, least significant first, as Arrow has them. The
// mask starts at bit number start. Without a shape, it is all the bits from there.
func PackedMask(bits []byte, start int64, shape ...int64) Selector {
	if len(shape) == 0 {
		shape = []int64{8*int64(len(bits)) - start}
	}
	selector := arraySelector(C.ZARRPLAN_SELECTOR_ARRAY, bits, shape)
	selector.dtype, selector.start = C.ZARRPLAN_DTYPE_BIT, start
	return selector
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

// checkLength refuses a shape that would have the library read past the end of the values.
func (s *Selector) checkLength(number int) error {
	if s.dtype == C.ZARRPLAN_DTYPE_BIT {
		bits, cells := 8*int64(s.length), cellCount(s.shape)
		if s.start < 0 || cells < 0 || cells > bits-s.start {
			return errorf(ErrShapeMismatch, "selector %d has %d bits, but the shape %v from bit %d",
				number, bits, s.shape, s.start)
		}
	} else if !fillsShape(s.length, s.shape) {
		return errorf(ErrShapeMismatch,
			"selector %d has %d values, but the shape %v", number, s.length, s.shape)
	}
	return nil
}

var selectorPool = sync.Pool{New: func() any { return new([]C.zarrplan_selector) }}

// withSelectors lends function C's form of the selectors, with what they point to pinned.
func withSelectors(selectors []Selector, function func([]C.zarrplan_selector) error) error {
	var pinner runtime.Pinner
	pooled := selectorPool.Get().(*[]C.zarrplan_selector)
	*pooled = slices.Grow(*pooled, len(selectors))
	list := (*pooled)[:len(selectors)]
	defer func() {
		// cgo would find the pointers, no longer pinned, behind a later and shorter list.
		clear(list)
		selectorPool.Put(pooled)
		pinner.Unpin()
	}()
	for i := range selectors {
		s := &selectors[i]
		if s.shape != nil {
			if err := s.checkLength(i); err != nil {
				return err
			}
			pinner.Pin(s.data)
			pinner.Pin(first(s.shape))
		}
		list[i] = C.zarrplan_selector{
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
	return function(list)
}
