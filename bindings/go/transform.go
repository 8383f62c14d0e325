package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"cmp"
	"slices"
)

type cTransform = *C.zarrplan_transform

// Transform is a view of an array: it maps each cell of a request to a cell of storage. Any
// selection applies to any transform, so views chain. [Grid.Partition] resolves one.
type Transform struct {
	handle        *handle[cTransform]
	origin, shape []int64
	storageRank   int
}

func makeTransform(create func(*cTransform) error) (*Transform, error) {
	h, err := newHandle(func(t cTransform) { C.zarrplan_transform_free(t) }, create)
	if err != nil {
		return nil, err
	}
	result := &Transform{handle: h}
	err = h.call(func(t cTransform, e *cError) cStatus {
		result.storageRank = int(C.zarrplan_transform_storage_rank(t))
		rank := C.zarrplan_transform_request_rank(t)
		result.origin, result.shape = make([]int64, rank), make([]int64, rank)
		return C.zarrplan_transform_domain(t, rank, cInts(result.origin), cInts(result.shape), e)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// makeTransformPair owns the two transforms that create makes, if it makes any.
func makeTransformPair(create func(a, b *cTransform) error) (a, b *Transform, err error) {
	var first, second cTransform
	if err := create(&first, &second); err != nil || first == nil {
		return nil, nil, err
	}
	a, errA := makeTransform(func(out *cTransform) error { *out = first; return nil })
	b, errB := makeTransform(func(out *cTransform) error { *out = second; return nil })
	return a, b, cmp.Or(errA, errB)
}

func (t *Transform) derive(f func(cTransform, *cTransform, *cError) cStatus) (*Transform, error) {
	return makeTransform(func(out *cTransform) error {
		return t.handle.call(func(from cTransform, e *cError) cStatus { return f(from, out, e) })
	})
}

// NewTransform returns the identity over a box. A nil origin means zeros.
func NewTransform(origin, shape []int64) (*Transform, error) {
	if err := checkOptional("origin", origin, len(shape)); err != nil {
		return nil, err
	}
	return makeTransform(func(out *cTransform) error {
		return call(func(e *cError) cStatus {
			return C.zarrplan_transform_create(cLen(shape), cInts(origin), cInts(shape), out, e)
		})
	})
}

// ParseTransform reads an ndsel message or TensorStore's IndexTransform JSON.
func ParseTransform(json []byte) (*Transform, error) {
	return makeTransform(func(out *cTransform) error {
		return call(func(e *cError) cStatus {
			return C.zarrplan_transform_from_json(cChars(json), cLen(json), out, e)
		})
	})
}

// MarshalJSON writes the form that [ParseTransform] and TensorStore read.
func (t *Transform) MarshalJSON() ([]byte, error) {
	return readText(t.handle,
		func(from cTransform, out *C.char, room C.size_t, length *C.size_t, e *cError) cStatus {
			return C.zarrplan_transform_to_json(from, out, room, length, e)
		})
}

// Close frees the transform. It always returns nil.
func (t *Transform) Close() error { return t.handle.close() }

// Origin returns the coordinates of the request's first cell.
func (t *Transform) Origin() []int64 { return slices.Clone(t.origin) }

// Shape returns the request's shape.
func (t *Transform) Shape() []int64 { return slices.Clone(t.shape) }

// StorageRank returns the number of storage axes.
func (t *Transform) StorageRank() int { return t.storageRank }

// Select applies selectors to the axes from the left; axes left over are taken whole. Without
// [Literal], negative indices count from the end and slices are clamped, as in NumPy.
func (t *Transform) Select(mode Mode, selectors ...Selector) (result *Transform, err error) {
	err = withSelectors(selectors, func(list []C.zarrplan_selector) error {
		result, err = t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
			return C.zarrplan_transform_select(
				from, cLen(list), first(list), C.uint32_t(mode), out, e)
		})
		return err
	})
	return result, err
}

// SelectText is Select, spelled as in Python: "10:50, ::-3, [4, 1, 7], ..., None".
func (t *Transform) SelectText(mode Mode, selection string) (*Transform, error) {
	text := []byte(selection)
	return t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
		return C.zarrplan_transform_select_text(
			from, cChars(text), cLen(text), C.uint32_t(mode), out, e)
	})
}

// Hyperslab selects as HDF5 and netCDF do: cell i of an axis is the coordinate start + i*step, for
// i below count. A step may be negative or 0, and nil means ones. Nothing wraps or is clamped.
func (t *Transform) Hyperslab(start, count, step []int64) (*Transform, error) {
	if err := checkHyperslab(start, count, step); err != nil {
		return nil, err
	}
	return t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
		return C.zarrplan_transform_slice(
			from, cLen(start), cInts(start), cInts(count), cInts(step), out, e)
	})
}

// Blocks is HDF5's hyperslab in full: on each axis, count blocks of block cells, whose first cells
// are step apart. Nil for step or block means ones. It costs by the block rather than by the cell.
func (t *Transform) Blocks(start, count, step, block []int64) (*Transform, error) {
	err := cmp.Or(checkHyperslab(start, count, step), checkOptional("block", block, len(start)))
	if err != nil {
		return nil, err
	}
	return t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
		return C.zarrplan_transform_blocks(
			from, cLen(start), cInts(start), cInts(count), cInts(step), cInts(block), out, e)
	})
}

func checkHyperslab(start, count, step []int64) error {
	if err := checkOptional("step", step, len(start)); err != nil {
		return err
	}
	return checkRank("count", len(count), len(start))
}
