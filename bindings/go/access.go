package zarrplan

/*
#include <stdbool.h>
#include <zarrplan.h>

// These join calls, each of which would cost a good part of a small read. They return structs,
// since what Go passes by pointer moves to the heap, and take bytes, which cgo need not check.
typedef struct {
	zarrplan_status status;
	zarrplan_array *view;
	int64_t count; // of cells, or INT64_MAX if there are more
} selection;

static selection select_view(const zarrplan_array *array, size_t count,
		const zarrplan_selector *selectors, zarrplan_error *e) {
	selection s = {.count = 1};
	int64_t shape[ZARRPLAN_MAX_RANK];
	s.status = zarrplan_array_select(array, count, selectors, ZARRPLAN_SELECT_NUMPY, &s.view, e);
	size_t rank = zarrplan_array_rank(s.view);
	zarrplan_array_shape(s.view, rank, shape, NULL);
	for (size_t axis = 0; axis < rank; axis++) {
		if (__builtin_mul_overflow(s.count, shape[axis], &s.count)) {
			s.count = INT64_MAX;
		}
	}
	return s;
}

static zarrplan_status move_view(bool writing, const zarrplan_array *view, const char *data_type,
		uint8_t *cells, size_t size, zarrplan_error *e) {
	return writing ? zarrplan_array_write(view, data_type, cells, size, e)
		: zarrplan_array_read(view, data_type, cells, size, e);
}

static zarrplan_status move_targets(bool writing, const zarrplan_array *array, const char *data_type,
		size_t count, const zarrplan_target *targets, uint8_t *cells, size_t size, zarrplan_error *e) {
	return writing ? zarrplan_array_write_targets(array, data_type, count, targets, cells, size, e)
		: zarrplan_array_read_targets(array, data_type, count, targets, cells, size, e);
}
*/
import "C"

import (
	"context"
	"runtime"
	"slices"
	"strings"
)

// Read returns the cells that NumPy's array[selectors...] would, in C order. Axes without a
// selector are taken whole. Each stored object is visited once, and each chunk is decoded once.
// The first error cancels the rest, and no work outlives the call.
//
// Here and in the other reads and writes, T is of the kind that the data type names: float32 for
// "float32", int64 for dates and durations, and string or []byte for strings. Where Go has none, as
// for "float16" or a record, T is an unsigned integer, or an array or struct without pointers, of
// the item's size. [Dataset.Converting] and [Dataset.Raw] allow other types.
func Read[T any](ctx context.Context, d *Dataset, selectors ...Selector) (cells []T, err error) {
	form, err := elementOf[T](d, reading)
	if err != nil {
		return nil, err
	}
	err = d.withView(selectors, func(view cArray, count int64) error {
		if err := d.session.limit.check("the result", count, form.perCell*sizeOf[T]()); err != nil {
			return err
		}
		if form.isString {
			cells = make([]T, count)
		} else {
			cells = uncleared[T](count * form.perCell)
		}
		return moveView(ctx, d, reading, view, form, cells)
	})
	if err != nil {
		return nil, err
	}
	return cells, nil
}

// ReadInto is [Read] into a slice of exactly the selection's length. After an error, any of its
// elements may have changed.
func ReadInto[T any](ctx context.Context, d *Dataset, cells []T, selectors ...Selector) error {
	return moveSelection(ctx, d, reading, cells, selectors)
}

// ReadCell returns one cell, by its position on every axis. A negative one counts from the end.
func ReadCell[T any](ctx context.Context, d *Dataset, position ...int64) (T, error) {
	var cell [1]T
	selectors := make([]Selector, 0, 8)
	for _, index := range position {
		selectors = append(selectors, Index(index))
	}
	if d.whole != nil && len(position) != len(d.whole.shape) {
		return cell[0], d.errorf(ErrShapeMismatch,
			"the position has %d entries, but the rank is %d", len(position), len(d.whole.shape))
	}
	err := ReadInto(ctx, d, cell[:], selectors...)
	return cell[0], err
}

// Write is NumPy's array[selectors...] = cells, for exactly the selection's cells in C order. The
// store is a [WritableStore]. A wrong argument changes nothing. After any other error, each stored
// object is either as it was or wholly written.
func Write[T any](ctx context.Context, d *Dataset, cells []T, selectors ...Selector) error {
	return moveSelection(ctx, d, writing, cells, selectors)
}

// Target is one selection of an array, and where its cells lie in a slice.
type Target struct {
	Transform *Transform // from [Dataset.Select], or derived from such a one
	// Offset is in bytes, from the slice's start to the selection's first cell.
	Offset int64
	// Strides are in bytes, of any sign; nil means C order. Strides of 0 broadcast in a write.
	Strides []int64
}

// ReadTargets reads any number of selections into one slice, where they must not overlap. A chunk
// that several of them touch is fetched and decoded once.
func ReadTargets[T any](ctx context.Context, d *Dataset, cells []T, targets ...Target) error {
	return moveTargets(ctx, d, reading, cells, targets)
}

// WriteTargets writes any number of selections from one slice, and each stored object once. Where
// they name the same cell, the later one wins.
func WriteTargets[T any](ctx context.Context, d *Dataset, cells []T, targets ...Target) error {
	return moveTargets(ctx, d, writing, cells, targets)
}

type direction bool

const reading, writing direction = false, true

// withView lends function a selection of the array, and its count of cells.
func (d *Dataset) withView(selectors []Selector, function func(cArray, int64) error) error {
	return d.array.use(func(array cArray) error {
		var s C.selection
		err := withSelectors(selectors, func(list []C.zarrplan_selector) error {
			return call(func(e *cError) cStatus {
				s = C.select_view(array, cLen(list), first(list), e)
				return s.status
			})
		})
		if err != nil {
			return d.session.reword(err)
		}
		defer C.zarrplan_array_free(s.view)
		return function(s.view, int64(s.count))
	})
}

func moveSelection[T any](
	ctx context.Context, d *Dataset, way direction, cells []T, selectors []Selector,
) error {
	form, err := elementOf[T](d, way)
	if err != nil {
		return err
	}
	return d.withView(selectors, func(view cArray, count int64) error {
		if length := int64(len(cells)); length/form.perCell != count || length%form.perCell != 0 {
			return d.errorf(ErrShapeMismatch, "the slice has %d elements, but the selection has %.0f",
				length, float64(count)*float64(form.perCell))
		}
		return moveView(ctx, d, way, view, form, cells)
	})
}

func moveView[T any](
	ctx context.Context, d *Dataset, way direction, view cArray, form element, cells []T,
) error {
	if form.isString {
		return moveStrings(ctx, d, way, view, cells)
	}
	data := bytesOf(cells)
	if way == writing {
		noteWritten(d.session.store, int64(len(data)))
	} else if _, isMemory := d.session.store.(*MemoryStore); isMemory && len(cells) == 1 && ctx.Err() == nil {
		// One cell from memory has no wait to cut short, and a monitor would add half to its time.
		ctx = context.Background()
	}
	return d.run(ctx, view, func(view cArray, e *cError) cStatus {
		return C.move_view(C.bool(way), view, form.dataType, cBytes(data), cLen(data), e)
	})
}

func moveTargets[T any](
	ctx context.Context, d *Dataset, way direction, cells []T, targets []Target,
) error {
	form, err := elementOf[T](d, way)
	if err != nil {
		return err
	}
	if form.isString {
		return d.errorf(ErrInvalidArgument, "a Target cannot hold strings: use Dataset.View")
	}
	data := bytesOf(cells)
	if way == writing {
		noteWritten(d.session.store, int64(len(data)))
	}
	err = withTargets(targets, sizeOf[T](), func(list []C.zarrplan_target) error {
		return d.array.use(func(array cArray) error {
			return d.run(ctx, array, func(array cArray, e *cError) cStatus {
				return C.move_targets(
					C.bool(way), array, form.dataType, cLen(list), first(list), cBytes(data), cLen(data), e)
			})
		})
	})
	// The library counts a buffer that targets overrun as an invalid argument.
	if e, isOurs := err.(*Error); isOurs && strings.Contains(e.Message, "the request buffer has") {
		e.Status = ErrShapeMismatch
	}
	return err
}

// withTargets lends function C's form of the targets, with what they point to pinned.
func withTargets(targets []Target, elementSize int64, function func([]C.zarrplan_target) error) error {
	var pinner runtime.Pinner
	list := make([]C.zarrplan_target, 0, len(targets))
	held := make([]*handle[cTransform], 0, len(targets))
	defer func() {
		pinner.Unpin()
		for _, h := range held {
			h.release()
		}
	}()
	for i, target := range targets {
		if err := target.check(i, elementSize); err != nil {
			return err
		}
		h := target.Transform.handle
		if !h.acquire() {
			return errClosed()
		}
		held = append(held, h)
		// A copy, since cgo checks the whole object that a caller's slice is part of.
		strides := cInts(slices.Clone(target.Strides))
		pinner.Pin(strides)
		list = append(list,
			C.zarrplan_target{transform: h.pointer, offset: C.int64_t(target.Offset), strides: strides})
	}
	return function(list)
}

func (t Target) check(number int, elementSize int64) error {
	if t.Transform == nil {
		return errorf(ErrInvalidArgument, "target %d has no Transform", number)
	}
	splits := func(bytes int64) bool { return bytes%elementSize != 0 }
	if splits(t.Offset) || slices.ContainsFunc(t.Strides, splits) {
		return errorf(ErrInvalidArgument,
			"target %d has the offset %d and strides %v, in bytes, but an element has %d",
			number, t.Offset, t.Strides, elementSize)
	}
	return checkOptional("Strides", t.Strides, len(t.Transform.shape))
}
