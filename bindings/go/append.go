package zarrplan

/*
#include <zarrplan.h>

static zarrplan_status append(zarrplan_appender *appender, int64_t count, const char *data_type,
		const uint8_t *cells, size_t size, zarrplan_error *e) {
	return zarrplan_appender_write(appender, count, data_type, cells, size, e);
}
*/
import "C"

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
)

type cAppender = *C.zarrplan_appender

// Appender grows a stored array along one axis. It keeps what does not yet fill a chunk, so each
// chunk is encoded once and each shard is written once. A reader never sees cells that are not
// stored yet. Goroutines that share one take turns.
type Appender struct {
	handle     *handle[cAppender]
	array      *Dataset // It serves only for its facts, and may be closed.
	frameShape []int64
	mutex      sync.Mutex
	monitor    *monitor // The library keeps it from one call to the next.
}

// NewAppender starts from the shape that is stored. An array has one at a time: a second matches
// [fs.ErrExist].
func NewAppender(ctx context.Context, d *Dataset, axis int) (*Appender, error) {
	if err := cmp.Or(d.checkWritable(), checkNotNegative("axis", axis)); err != nil {
		return nil, err
	}
	grid, err := d.layout.Grid()
	if err != nil {
		return nil, err
	}
	defer grid.Close()
	s, m := d.session, newMonitor()
	free := func(appender cAppender) {
		defer s.shared.release()
		defer m.handle.Delete()
		// This flushes an appender that was left to the finalizer, where no caller could take a panic.
		m.start(context.Background(), s)
		defer m.cancel()
		C.zarrplan_appender_free(appender)
	}
	h, err := newHandle(free, func(out *cAppender) error {
		return d.array.use(func(array cArray) error {
			err := m.run(ctx, s, func(m *monitor, e *cError) cStatus {
				return m.onArray(array, e, func(array cArray) cStatus {
					return C.zarrplan_appender_create(array, C.size_t(axis), out, e)
				})
			})
			if err == nil {
				s.shared.users.Add(1)
			}
			return err
		})
	})
	if err != nil {
		m.handle.Delete()
		return nil, err
	}
	return &Appender{handle: h, array: d, frameShape: slices.Delete(grid.Shape(), axis, axis+1), monitor: m}, nil
}

// Append adds a block of cells in C order. It has the array's shape but for the appender's axis,
// where the slice's length decides. If the store fails or the context ends midway, the array keeps
// the shape that was last stored, and all later calls fail.
func Append[T any](ctx context.Context, a *Appender, cells []T) error {
	if a.handle == nil {
		return errClosed()
	}
	form, err := elementOf[T](a.array, writing)
	if err != nil {
		return err
	}
	if form.isString {
		return a.array.errorf(ErrInvalidArgument, "strings cannot be appended: use Resize and Write")
	}
	length, frame := int64(len(cells)), cellCount(a.frameShape)*form.perCell
	if frame <= 0 || length%frame != 0 {
		return a.array.errorf(ErrShapeMismatch,
			"the slice has %d elements, which is no whole number of frames of the shape %v", length, a.frameShape)
	}
	data := bytesOf(cells)
	noteWritten(a.array.session.store, int64(len(data)))
	return a.run(ctx, func(appender cAppender, e *cError) cStatus {
		return C.append(appender, C.int64_t(length/frame), form.dataType, cBytes(data), cLen(data), e)
	})
}

// Flush stores all that was appended, and then the new shape. Appending can go on.
func (a *Appender) Flush(ctx context.Context) error {
	return a.run(ctx, func(appender cAppender, e *cError) cStatus {
		return C.zarrplan_appender_flush(appender, e)
	})
}

// Close flushes, and frees the appender even if that fails. [Open] then finds the new shape.
func (a *Appender) Close() error {
	defer a.handle.close()
	if err := a.Flush(context.Background()); !errors.Is(err, ErrClosed) {
		return err
	}
	return nil
}

func (a *Appender) run(ctx context.Context, function func(cAppender, *cError) cStatus) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.handle.use(func(appender cAppender) error {
		return a.monitor.run(ctx, a.array.session, func(_ *monitor, e *cError) cStatus {
			return function(appender, e)
		})
	})
}
