package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"sync"
	"syscall"
)

// Status is a kind of failure. Test for one with [errors.Is].
type Status int32

// The library's statuses, and this package's two.
const (
	ErrInvalidArgument Status = C.ZARRPLAN_ERROR_INVALID_ARGUMENT
	ErrOutOfBounds     Status = C.ZARRPLAN_ERROR_OUT_OF_BOUNDS  // no such index, row or level
	ErrShapeMismatch   Status = C.ZARRPLAN_ERROR_SHAPE_MISMATCH // ranks or shapes disagree
	ErrOverflow        Status = C.ZARRPLAN_ERROR_OVERFLOW       // the result does not fit int64
	ErrLimit           Status = C.ZARRPLAN_ERROR_LIMIT          // past a documented limit
	ErrOutOfMemory     Status = C.ZARRPLAN_ERROR_OUT_OF_MEMORY
	ErrParse           Status = C.ZARRPLAN_ERROR_PARSE       // malformed text or damaged stored bytes
	ErrUnsupported     Status = C.ZARRPLAN_ERROR_UNSUPPORTED // an extension that is not implemented
	ErrInternal        Status = C.ZARRPLAN_ERROR_INTERNAL    // a bug in the library
	ErrIO              Status = C.ZARRPLAN_ERROR_IO          // the store failed
	ErrNotFound        Status = C.ZARRPLAN_ERROR_NOT_FOUND   // also matches fs.ErrNotExist
	ErrExists          Status = C.ZARRPLAN_ERROR_EXISTS      // also matches fs.ErrExist

	ErrClosed  Status = -1 // a value was used after Close, or not made by this package
	ErrVersion Status = -2 // the shared library is not a version that this package can use
)

// Callers get the context's own error in place of this one.
const errCancelled Status = C.ZARRPLAN_ERROR_CANCELLED

const errorPrefix = "zarrplan: "

// Is matches the errors of package fs that mean the same.
func (s Status) Is(target error) bool {
	return s == ErrNotFound && target == fs.ErrNotExist || s == ErrExists && target == fs.ErrExist
}

func (s Status) Error() string {
	switch s {
	case ErrClosed:
		return "CLOSED"
	case ErrVersion:
		return "VERSION"
	}
	return C.GoString(C.zarrplan_status_name(C.zarrplan_status(s)))
}

// Error is a failure that the library or this package found. Get at it with [errors.As]. The
// errors of a store, a codec or a context are passed on, and [errors.Is] finds them.
type Error struct {
	Status  Status
	Message string
	// Axis is the axis at fault, or -1.
	Axis int
	// For ErrOutOfBounds, Value is the value as given and [Lower, Upper) the valid coordinates.
	Value, Lower, Upper int64
}

func (e *Error) Error() string { return errorPrefix + e.Message }

// Unwrap returns the Status.
func (e *Error) Unwrap() error { return e.Status }

func errorf(status Status, format string, arguments ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, arguments...), Axis: -1}
}

// causedBy is errorf for a failure that another error explains. Both can be found in the result.
func causedBy(cause error, status Status, format string, arguments ...any) error {
	return fmt.Errorf("%w: %w", errorf(status, format, arguments...), cause)
}

// alsoMatching lets [errors.Is] and [errors.As] find a cause that the message already tells of.
func alsoMatching(err, cause error) error { return fmt.Errorf("%w%.0w", err, cause) }

var osError = regexp.MustCompile(`\(os error (\d+)\)`)

// withErrno makes a failure of the system match its kind, such as [fs.ErrPermission].
func withErrno(e *Error) error {
	if match := osError.FindStringSubmatch(e.Message); match != nil && e.Status == ErrIO {
		// A link to nothing is a file that cannot be read, and must not pass for one that is absent.
		if number, _ := strconv.Atoi(match[1]); !syscall.Errno(number).Is(fs.ErrNotExist) {
			return alsoMatching(e, syscall.Errno(number))
		}
	}
	return e
}

type (
	cError  = C.zarrplan_error
	cStatus = C.zarrplan_status
)

// Whatever cgo is given escapes to the heap, and this struct is large.
var errorPool = sync.Pool{New: func() any { return new(cError) }}

// call runs a C function that returns a status.
func call(function func(*cError) cStatus) error {
	if errLinkedVersion != nil {
		return errLinkedVersion
	}
	e := errorPool.Get().(*cError)
	defer errorPool.Put(e)
	status := function(e)
	if status == C.ZARRPLAN_OK {
		return nil
	}
	return &Error{
		Status:  Status(status),
		Message: C.GoString(&e.message[0]),
		Axis:    int(e.axis),
		Value:   int64(e.value),
		Lower:   int64(e.lower),
		Upper:   int64(e.upper),
	}
}
