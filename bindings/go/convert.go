package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"math"
	"slices"
	"strings"
	"unsafe"
)

// first points to a slice's first element, or is nil: C is given no pointer to nothing.
func first[T any](values []T) *T {
	if len(values) == 0 {
		return nil
	}
	return &values[0]
}

func cInts(values []int64) *C.int64_t { return (*C.int64_t)(unsafe.Pointer(first(values))) }

func cChars(text []byte) *C.char { return (*C.char)(unsafe.Pointer(first(text))) }

// cText ends text with a NUL. [checkText] has made sure that it holds no other.
func cText(text string) *C.char { return cChars(append([]byte(text), 0)) }

func checkText(texts ...string) error {
	for _, text := range texts {
		if strings.ContainsRune(text, 0) {
			return errorf(ErrInvalidArgument, "%q holds a NUL", text)
		}
	}
	return nil
}

// cBytes is for this package's own C functions. Unlike a void pointer, cgo need not check it.
func cBytes(data []byte) *C.uint8_t { return (*C.uint8_t)(first(data)) }

func cLen[T any](values []T) C.size_t { return C.size_t(len(values)) }

// copyOut copies values that the library owns into Go memory.
func copyOut[T any](data unsafe.Pointer, length C.size_t) []T {
	return append([]T{}, unsafe.Slice((*T)(data), length)...)
}

// checkRank guards the C functions that take one length for several arrays.
func checkRank(name string, length, rank int) error {
	if length != rank {
		return errorf(ErrShapeMismatch, "%s has %d entries, but the rank is %d", name, length, rank)
	}
	return nil
}

// checkOptional is checkRank for an array that may be nil.
func checkOptional(name string, values []int64, rank int) error {
	if values == nil {
		return nil
	}
	return checkRank(name, len(values), rank)
}

// checkNotNegative guards a conversion to size_t.
func checkNotNegative[I int | int64](name string, value I) error {
	if value < 0 {
		return errorf(ErrInvalidArgument, "%s is negative: %d", name, value)
	}
	return nil
}

// checkLength returns the length of a slice for count entries of width int64 values each.
func checkLength(name string, count int64, width int) (int, error) {
	if err := checkNotNegative(name, count); err != nil {
		return 0, err
	}
	if limit := int64(min(math.MaxUint32, math.MaxInt/8/max(width, 1))); count > limit {
		return 0, errorf(ErrLimit, "%s is %d, but the limit is %d", name, count, limit)
	}
	return int(count) * width, nil
}

// cellCount multiplies extents. It returns -1 if one is negative, or the product is past int64.
func cellCount(shape []int64) int64 {
	if slices.Contains(shape, 0) {
		return 0
	}
	count := int64(1)
	for _, extent := range shape {
		if extent < 0 || count > math.MaxInt64/extent {
			return -1
		}
		count *= extent
	}
	return count
}

// fillsShape tells whether a shape names exactly the values that there are. The library cannot
// know, and would read past their end.
func fillsShape(length int, shape []int64) bool { return cellCount(shape) == int64(length) }

// readInts calls a C function that fills an array.
func readInts[P any](
	h *handle[P], length int, write func(P, []int64, *cError) cStatus,
) ([]int64, error) {
	values := make([]int64, length)
	err := h.call(func(pointer P, e *cError) cStatus { return write(pointer, values, e) })
	if err != nil {
		return nil, err
	}
	return values, nil
}

// readText calls a C function that works as snprintf does.
func readText[P any](
	h *handle[P], write func(P, *C.char, C.size_t, *C.size_t, *cError) cStatus,
) ([]byte, error) {
	return fitText(64, func(out *C.char, room C.size_t, length *C.size_t) error {
		return h.call(func(pointer P, e *cError) cStatus { return write(pointer, out, room, length, e) })
	})
}

// fitText calls write with more room until its text fits.
func fitText(room int, write func(*C.char, C.size_t, *C.size_t) error) ([]byte, error) {
	var length C.size_t
	for buffer := make([]byte, room); ; buffer = make([]byte, length+1) {
		if err := write(cChars(buffer), cLen(buffer), &length); err != nil {
			return nil, err
		}
		if length < cLen(buffer) {
			return buffer[:length], nil
		}
	}
}
