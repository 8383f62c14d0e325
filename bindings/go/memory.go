package zarrplan

import (
	"math"
	"strings"
	"unsafe"
)

// A sizeLimit bounds a buffer whose size comes from a store, since Go cannot recover from running
// out of memory.
type sizeLimit int64

const noLimit sizeLimit = math.MaxInt

// check takes the size as a count of items, so that their product need not fit.
func (limit sizeLimit) check(what string, count, itemSize int64) error {
	if itemSize > 0 && count > int64(limit)/itemSize {
		return errorf(ErrLimit, "%s needs %.0f bytes, but Options.MaxBuffer is %d",
			what, float64(count)*float64(itemSize), int64(limit))
	}
	return nil
}

// uncleared returns a slice that the caller goes on to fill, of a type without pointers. Clearing
// a large one would take a good part of a read's time, and a Builder is what allocates without it.
func uncleared[T any](length int64) []T {
	const wholePages = 64 << 10 // From this size on, Go's memory is aligned for any type.
	if length*sizeOf[T]() < wholePages {
		return make([]T, length)
	}
	var memory strings.Builder
	memory.Grow(int(length * sizeOf[T]()))
	memory.WriteByte(0)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.StringData(memory.String()))), length)
}
