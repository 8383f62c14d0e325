package zarrplan

import (
	"runtime"
	"sync/atomic"
)

// A handle owns one object of the library, to which P points. It counts the calls that are using
// the object, so that whichever comes last, Close or a call, frees it. The public types hold a
// pointer to their handle: their copies share it, and their zero values count as closed.
type handle[P any] struct {
	pointer P
	free    func(P)
	users   atomic.Int64 // calls in progress, plus one until closed
	closed  atomic.Bool
}

// newHandle owns the object that create makes.
func newHandle[P any](free func(P), create func(out *P) error) (*handle[P], error) {
	var pointer P
	if err := create(&pointer); err != nil {
		return nil, err
	}
	h := &handle[P]{pointer: pointer, free: free}
	h.users.Store(1)
	runtime.SetFinalizer(h, (*handle[P]).close)
	return h, nil
}

// use lends the object to function, which must not keep it or anything borrowed from it.
func (h *handle[P]) use(function func(P) error) error {
	if !h.acquire() {
		return errClosed()
	}
	defer h.release()
	return function(h.pointer)
}

func errClosed() error { return errorf(ErrClosed, "use of a closed or zero value") }

// call runs a C function on the object.
func (h *handle[P]) call(function func(P, *cError) cStatus) error {
	return h.use(func(pointer P) error {
		return call(func(e *cError) cStatus { return function(pointer, e) })
	})
}

func (h *handle[P]) acquire() bool {
	for h != nil && !h.closed.Load() {
		if users := h.users.Load(); users > 0 && h.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

func (h *handle[P]) release() {
	if h.users.Add(-1) == 0 {
		h.free(h.pointer)
	}
}

func (h *handle[P]) close() error {
	if h != nil && !h.closed.Swap(true) {
		h.release()
	}
	return nil
}

// equalObjects compares two objects. A closed one equals nothing.
func equalObjects[P any](a, b *handle[P], equal func(P, P) bool) (same bool) {
	err := a.use(func(a P) error {
		return b.use(func(b P) error { same = equal(a, b); return nil })
	})
	return err == nil && same
}
