package zarrplan

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"unsafe"
)

// RawByte is the element type for items of any data type, as their bytes in the machine's order:
// [Dataset.ItemSize] of them to a cell.
type RawByte byte

var (
	coreType = regexp.MustCompile(`^(bool|u?int(8|16|32|64)|float(32|64)|complex(64|128))$`)
	timeType = regexp.MustCompile(`^(numpy\.(datetime|timedelta)64$|[<>|][Mm]8)`)
)

// goKind returns the name of the kind of Go type that means the same as a data type, if any does.
func goKind(dataType string) string {
	switch {
	case coreType.MatchString(dataType):
		return dataType
	case timeType.MatchString(dataType):
		return "int64"
	case dataType == "complex_float32":
		return "complex64"
	case dataType == "complex_float64":
		return "complex128"
	}
	return ""
}

func (d *Dataset) holds(t reflect.Type) bool {
	if t == reflect.TypeFor[RawByte]() {
		return true
	}
	if int(t.Size()) != d.ItemSize() {
		return false
	}
	switch kind := t.Kind(); kind {
	case reflect.Int, reflect.Uint:
		return strings.HasPrefix(d.kind, kind.String())
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return d.kind == kind.String() || d.kind == ""
	case reflect.Array, reflect.Struct:
		return d.kind == "" && !holdsPointers(t)
	default:
		return d.kind == kind.String()
	}
}

func checkType[T any](d *Dataset) error {
	t := reflect.TypeFor[T]()
	if d.layout == nil {
		return errClosed()
	}
	if d.holds(t) {
		return nil
	}
	advice := d.kind
	if advice == "" {
		advice = fmt.Sprintf("[%d]byte", d.ItemSize())
	}
	return errorf(ErrInvalidArgument,
		"the array holds %s, not %v: use %s", d.dataType.Name, t, advice)
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(first(values))), byteSize(values))
}
