package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"reflect"
	"unsafe"
)

// Gather copies a row's cells from its decoded chunk to their places in the request.
//
// Here and in [Scatter], [Fill] and [Pad], T has the copier's item size or is a byte, and holds no
// pointers; for strings, use [Copier.Runs]. A chunk has exactly the length of its shape, and the
// two slices do not overlap. A call that fails has changed nothing.
func Gather[T any](c *Copier, row int64, request, chunk []T) error {
	if err := checkChunk(c, row, chunk); err != nil {
		return err
	}
	return move(c, request, chunk, func(copier cCopier, to, from buffer, e *cError) cStatus {
		return C.zarrplan_copier_gather(copier, C.int64_t(row),
			unsafe.Pointer(&from.bytes[0]), from.size, unsafe.Pointer(&to.bytes[0]), to.size, e)
	})
}

// Scatter copies a row's cells from the request into its decoded chunk. Where the selection names
// a cell twice, the later one in C order wins.
func Scatter[T any](c *Copier, row int64, chunk, request []T) error {
	if err := checkChunk(c, row, chunk); err != nil {
		return err
	}
	return move(c, chunk, request, func(copier cCopier, to, from buffer, e *cError) cStatus {
		return C.zarrplan_copier_scatter(copier, C.int64_t(row), unsafe.Pointer(&to.bytes[0]), to.size,
			unsafe.Pointer(&from.bytes[0]), from.size, e)
	})
}

// Fill writes an item to the row's cells of the request, for a chunk that is not stored. The item
// is one value, or its bytes if T is a byte.
func Fill[T any](c *Copier, row int64, request []T, item ...T) error {
	if err := checkItem(c, item); err != nil {
		return err
	}
	return move(c, request, item, func(copier cCopier, to, from buffer, e *cError) cStatus {
		return C.zarrplan_copier_fill(copier, C.int64_t(row),
			unsafe.Pointer(&from.bytes[0]), unsafe.Pointer(&to.bytes[0]), to.size, e)
	})
}

// Pad writes an item, given as for [Fill], to the chunk's cells past the array's edge, which
// [Scatter] leaves alone.
func Pad[T any](c *Copier, row int64, chunk []T, item ...T) error {
	if err := checkItem(c, item); err != nil {
		return err
	}
	if err := checkChunk(c, row, chunk); err != nil {
		return err
	}
	return move(c, chunk, item, func(copier cCopier, to, from buffer, e *cError) cStatus {
		return C.zarrplan_copier_pad(copier, C.int64_t(row),
			unsafe.Pointer(&from.bytes[0]), unsafe.Pointer(&to.bytes[0]), to.size, e)
	})
}

// move lends C the memory of two slices.
func move[T any](
	c *Copier, to, from []T, function func(c cCopier, to, from buffer, e *cError) cStatus,
) error {
	return c.handle.use(func(copier cCopier) error {
		if err := checkElement(reflect.TypeFor[T](), c.itemSize); err != nil {
			return err
		}
		return call(func(e *cError) cStatus {
			return function(copier, bufferOf(to), bufferOf(from), e)
		})
	})
}

// A buffer is a slice's memory. It is passed to C as &bytes[0], spelled out in the call: cgo then
// checks only the slice for pointers, rather than the whole object that it may be part of.
type buffer struct {
	bytes []byte // never empty
	size  C.size_t
}

func bufferOf[T any](values []T) buffer {
	size := byteSize(values)
	if size == 0 {
		return buffer{make([]byte, 1), 0}
	}
	return buffer{unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size), C.size_t(size)}
}

func byteSize[T any](values []T) int { return len(values) * int(unsafe.Sizeof(values[0])) }

func checkElement(t reflect.Type, itemSize int) error {
	if holdsPointers(t) {
		return errorf(ErrInvalidArgument,
			"%v holds pointers, which C must not copy: use Copier.Runs", t)
	}
	if int(t.Size()) != itemSize && t.Kind() != reflect.Uint8 {
		return errorf(ErrInvalidArgument,
			"%v has %d bytes, but the copier's items have %d", t, t.Size(), itemSize)
	}
	return nil
}

func holdsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if holdsPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	// The kinds from Bool to Complex128 are the numbers.
	return t.Kind() > reflect.Complex128
}

// The library takes an item without its size.
func checkItem[T any](c *Copier, item []T) error {
	if size := byteSize(item); size != c.itemSize {
		return errorf(ErrInvalidArgument,
			"the item has %d bytes, but the copier's items have %d", size, c.itemSize)
	}
	return nil
}

// The library accepts a chunk that is too long, but such a one is of some other shape or type.
func checkChunk[T any](c *Copier, row int64, chunk []T) error {
	want, err := c.ChunkSize(row)
	if size := byteSize(chunk); err == nil && size != want {
		return errorf(ErrInvalidArgument,
			"the chunk has %d bytes, but that of row %d has %d", size, row, want)
	}
	return err
}
