package zarrplan

import (
	"context"
	"unsafe"
)

// Read returns the cells that NumPy's array[selectors...] would, in C order. Axes without a
// selector are taken whole. Each stored object is visited once, and each chunk is decoded once.
// The first error cancels the rest, and no goroutine outlives the call.
//
// Here and in the other reads and writes, T is of the kind that the data type names: float32 for
// "float32", and int64 for dates and durations. Where Go has none, as for "float16" or a record, T
// is an unsigned integer, or an array or struct without pointers, of the item's size. [RawByte]
// serves every data type.
func Read[T any](ctx context.Context, d *Dataset, selectors ...Selector) ([]T, error) {
	if err := checkType[T](d); err != nil {
		return nil, err
	}
	if d.isPlainCell(selectors) {
		cell := make([]T, int64(d.ItemSize())/sizeOf[T]())
		if err := ReadInto(ctx, d, cell, selectors...); err != nil {
			return nil, err
		}
		return cell, nil
	}
	t, err := d.planSelection(reading, selectors)
	if err != nil {
		return nil, err
	}
	defer t.free()
	if err := d.limit.check("the result", t.requestSize); err != nil {
		return nil, err
	}
	cells := make([]T, t.requestSize/sizeOf[T]())
	if err := t.run(ctx, d, bytesOf(cells)); err != nil {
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
	if d.layout != nil && len(position) != d.layout.rank {
		return cell[0], checkRank("position", len(position), d.layout.rank)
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

func sizeOf[T any]() int64 { return int64(unsafe.Sizeof(*(*T)(nil))) }

func moveSelection[T any](
	ctx context.Context, d *Dataset, way direction, cells []T, selectors []Selector,
) error {
	if err := checkType[T](d); err != nil {
		return err
	}
	if way == reading && byteSize(cells) == d.ItemSize() && d.isPlainCell(selectors) {
		if err := d.readPlainCell(ctx, bytesOf(cells), selectors); err != errNeedsTransfer {
			return err
		}
	}
	t, err := d.planSelection(way, selectors)
	if err != nil {
		return err
	}
	defer t.free()
	if needed := t.requestSize / sizeOf[T](); int64(len(cells)) != needed {
		return errorf(ErrShapeMismatch,
			"the slice has %d elements, but the selection has %d", len(cells), needed)
	}
	return t.run(ctx, d, bytesOf(cells))
}

func moveTargets[T any](
	ctx context.Context, d *Dataset, way direction, cells []T, targets []Target,
) error {
	if err := checkType[T](d); err != nil {
		return err
	}
	t, err := d.planTargets(way, targets, sizeOf[T]())
	if err != nil {
		return err
	}
	defer t.free()
	if size := int64(byteSize(cells)); size < t.requestSize {
		return errorf(ErrShapeMismatch,
			"the slice has %d bytes, but the targets need %d", size, t.requestSize)
	}
	return t.run(ctx, d, bytesOf(cells))
}
