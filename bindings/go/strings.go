package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"context"
	"reflect"
	"unsafe"
)

type cStrings = *C.zarrplan_strings

// takePacked frees a list, which may be nil. String i is data[offsets[i]:offsets[i+1]].
func takePacked(list cStrings) (data []byte, offsets []int64) {
	if list == nil {
		return nil, []int64{0}
	}
	defer C.zarrplan_strings_free(list)
	count := C.zarrplan_strings_count(list)
	offsets = copyOut[int64](unsafe.Pointer(C.zarrplan_strings_offsets(list)), count+1)
	return copyOut[byte](unsafe.Pointer(C.zarrplan_strings_data(list)), C.size_t(offsets[count])), offsets
}

// takeStrings frees a list, and returns nil for an empty one.
func takeStrings(list cStrings) []string {
	data, offsets := takePacked(list)
	if len(offsets) == 1 {
		return nil
	}
	all := make([]string, len(offsets)-1)
	unpack(all, data, offsets)
	return all
}

// unpack makes cells, which are strings or slices of bytes, share the data.
func unpack[T any](cells []T, data []byte, offsets []int64) {
	isText := reflect.TypeFor[T]().Kind() == reflect.String
	for i := range cells {
		if cell := data[offsets[i]:offsets[i+1]:offsets[i+1]]; isText {
			*(*string)(unsafe.Pointer(&cells[i])) = unsafe.String(first(cell), len(cell))
		} else {
			*(*[]byte)(unsafe.Pointer(&cells[i])) = cell
		}
	}
}

func pack[T any](cells []T) (data []byte, offsets []int64) {
	// A slice begins as a string does, with its address and its length.
	text := func(i int) string { return *(*string)(unsafe.Pointer(&cells[i])) }
	offsets = make([]int64, len(cells)+1)
	for i := range cells {
		offsets[i+1] = offsets[i] + int64(len(text(i)))
	}
	data = uncleared[byte](offsets[len(cells)])
	for i := range cells {
		copy(data[offsets[i]:], text(i))
	}
	return data, offsets
}

// moveStrings reads or writes all of a view, which has as many cells as the slice.
func moveStrings[T any](ctx context.Context, d *Dataset, way direction, view cArray, cells []T) error {
	if way == writing {
		data, offsets := pack(cells)
		noteWritten(d.session.store, int64(len(data)))
		return d.run(ctx, view, func(view cArray, e *cError) cStatus {
			return C.zarrplan_array_write_strings(view, cLen(cells), cInts(offsets), cChars(data), cLen(data), e)
		})
	}
	var list cStrings
	err := d.run(ctx, view, func(view cArray, e *cError) cStatus {
		return C.zarrplan_array_read_strings(view, &list, e)
	})
	if data, offsets := takePacked(list); err == nil {
		unpack(cells, data, offsets)
	}
	return err
}
