package zarrplan

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"runtime/cgo"
	"runtime/debug"
	"sync/atomic"
	"unsafe"
)

// A monitor is Go's side of one call into the library. It passes on the context and the progress,
// and keeps an error or a panic of a store or a codec until the library has returned.
type monitor struct {
	handle   cgo.Handle
	ctx      context.Context
	storeCtx context.Context // It also ends with the first failure.
	cancel   context.CancelFunc
	progress func(done, total int64)
	limit    sizeLimit
	failure  atomic.Pointer[error]
	panicked atomic.Pointer[any]
}

// run calls a C function for a session. The monitor is nil where nothing needs one.
func (s *session) run(ctx context.Context, function func(*monitor, *cError) cStatus) error {
	if ctx.Done() == nil && !s.callsBack && s.progress == nil {
		return s.reword(call(func(e *cError) cStatus { return function(nil, e) }))
	}
	m := newMonitor()
	defer m.handle.Delete()
	return m.run(ctx, s, function)
}

func newMonitor() *monitor {
	m := new(monitor)
	m.handle = cgo.NewHandle(m)
	return m
}

func (m *monitor) start(ctx context.Context, s *session) {
	m.ctx, m.storeCtx, m.cancel, m.progress, m.limit = ctx, ctx, func() {}, s.progress, s.limit
	if s.callsBack {
		m.storeCtx, m.cancel = context.WithCancel(ctx)
	}
}

// run may be called again once it has returned.
func (m *monitor) run(ctx context.Context, s *session, function func(*monitor, *cError) cStatus) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.start(ctx, s)
	defer m.cancel()
	err := s.reword(call(func(e *cError) cStatus { return function(m, e) }))
	failure := m.failure.Swap(nil)
	if value := m.panicked.Swap(nil); value != nil {
		panic(*value)
	}
	switch {
	case failure != nil && (*failure == errAbandoned || errors.Is(err, errCancelled)):
		return *failure
	case failure != nil && err != nil:
		return alsoMatching(err, *failure)
	case errors.Is(err, errCancelled) && ctx.Err() != nil:
		return ctx.Err()
	}
	return err
}

// Answer takes the work that is done and the total. Any result but 0 cancels the call.
func (m *monitor) Answer(request unsafe.Pointer) int32 {
	if counts := (*[2]int64)(request); m.progress != nil && m.failure.Load() == nil {
		if err := m.shield(func() error { m.progress(counts[0], counts[1]); return nil }); err != nil {
			m.fail(err)
		}
	}
	if m.ctx.Err() != nil || m.failure.Load() != nil {
		return 1
	}
	return 0
}

// fail cancels the other requests to a store, and tells whether this failure is the first.
func (m *monitor) fail(err error) bool {
	defer m.cancel()
	return m.failure.CompareAndSwap(nil, &err)
}

var errAbandoned = errors.New(errorPrefix + "a store, a codec or Progress ended its goroutine")

// shield runs the user's code so that it cannot unwind the library's frames, as a panic or
// runtime.Goexit would. Nothing stops the latter, so the code needs a goroutine of its own. That of
// iter.Pull runs on this thread, which spares the two thread switches of a go statement.
func (m *monitor) shield(work func() error) error {
	err := errAbandoned
	next, _ := iter.Pull(func(yield func(struct{}) bool) {
		hasReturned := false
		defer func() {
			if value := recover(); value != nil {
				if fault, isFault := value.(runtime.Error); isFault {
					value = tracedFault{fault, debug.Stack()}
				}
				m.panicked.CompareAndSwap(nil, &value)
			} else if !hasReturned {
				// The goroutine stays here for good, since iter.Pull would pass its Goexit on.
				yield(struct{}{})
			}
		}()
		err, hasReturned = work(), true
	})
	next()
	return err
}

// A tracedFault tells where a run-time panic began, which would be lost when it is raised again.
type tracedFault struct {
	fault runtime.Error
	stack []byte
}

func (f tracedFault) Error() string { return fmt.Sprintf("%v\n\n%s", f.fault, f.stack) }
func (f tracedFault) Unwrap() error { return f.fault }
func (f tracedFault) RuntimeError() {}
