package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"unsafe"
)

// RawByte is the element type for items of any data type, as their bytes in the machine's order:
// [Dataset.ItemSize] of them to a cell. [Dataset.Raw] gives the same as a plain []byte.
type RawByte byte

// An elementRule says which element types a Dataset takes, besides that of its data type.
type elementRule int

const (
	ownType elementRule = iota
	anyNumber
	plainBytes
)

// Converting returns the same array, which reads into and writes from slices of any type of number.
// A float takes the nearest value, and any other value that does not fit is [ErrOverflow]. Closing
// either Dataset closes both.
func (d *Dataset) Converting() *Dataset { return d.withRule(anyNumber) }

// Raw returns the same array, which reads into and writes from a []byte, with [Dataset.ItemSize]
// bytes to a cell, in the machine's order. Closing either Dataset closes both.
func (d *Dataset) Raw() *Dataset { return d.withRule(plainBytes) }

func (d Dataset) withRule(rule elementRule) *Dataset {
	d.rule = rule
	return &d
}

var (
	coreType   = regexp.MustCompile(`^(bool|u?int(8|16|32|64)|float(32|64)|complex(64|128))$`)
	timeType   = regexp.MustCompile(`^(numpy\.(datetime|timedelta)64$|[<>|][Mm]8)`)
	stringType = regexp.MustCompile(`^(fixed_length_utf32|null_terminated_bytes|[<>|][SU]\d+)$`)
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

// dataTypes has the library's name for each kind of number.
var dataTypes = func() (names [reflect.Complex128 + 1]*C.char) {
	for kind := reflect.Bool; kind <= reflect.Complex128; kind++ {
		if name := kind.String(); kind == reflect.Int || kind == reflect.Uint {
			names[kind] = cText(fmt.Sprint(name, 8*sizeOf[int]()))
		} else if kind != reflect.Uintptr {
			names[kind] = cText(name)
		}
	}
	return names
}()

// An element tells how the cells of an array lie in a slice.
type element struct {
	dataType *C.char // It is nil for the array's own.
	perCell  int64
	isString bool
}

func elementOf[T any](d *Dataset, way direction) (element, error) {
	if d.array == nil {
		return element{}, errClosed()
	}
	if way == writing {
		if err := d.checkWritable(); err != nil {
			return element{}, err
		}
	}
	return d.element(reflect.TypeFor[T]())
}

func (d *Dataset) element(t reflect.Type) (element, error) {
	switch kind := t.Kind(); {
	case kind == reflect.String, kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		if d.holdsStrings {
			return element{perCell: 1, isString: true}, nil
		}
	case d.itemSize == 0: // Strings of varying length have no other form.
	case t == reflect.TypeFor[RawByte](), d.rule == plainBytes && kind == reflect.Uint8:
		return element{perCell: int64(d.itemSize)}, nil
	case d.rule == anyNumber && isNumber(kind):
		return element{dataType: dataTypes[kind], perCell: 1}, nil
	case kind == reflect.Bool && d.holds(t):
		// A stored bool may be any byte, and the library then makes it 0 or 1.
		return element{dataType: dataTypes[kind], perCell: 1}, nil
	case d.holds(t):
		return element{perCell: 1}, nil
	}
	return element{}, d.errorf(ErrInvalidArgument,
		"the array holds %s, not %v: use %s", d.dataType.Name, t, d.advice(t.Kind()))
}

func isNumber(kind reflect.Kind) bool { return int(kind) < len(dataTypes) && dataTypes[kind] != nil }

func (d *Dataset) holds(t reflect.Type) bool {
	if int(t.Size()) != d.itemSize {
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

// advice names what to use in place of a kind of element that was refused.
func (d *Dataset) advice(refused reflect.Kind) string {
	advice := d.kind
	if d.holdsStrings {
		return "string or []byte"
	} else if advice == "" {
		advice = fmt.Sprintf("[%d]byte", d.itemSize)
	}
	if isNumber(refused) && (d.kind != "" || strings.HasSuffix(d.dataType.Name, "float16")) {
		advice += ", or Dataset.Converting to convert the numbers"
	}
	if refused == reflect.Uint8 {
		advice += ", or Dataset.Raw for the bytes"
	}
	return advice
}

func sizeOf[T any]() int64 { return int64(unsafe.Sizeof(*(*T)(nil))) }

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(first(values))), byteSize(values))
}
