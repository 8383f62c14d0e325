package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

type cArray = *C.zarrplan_array

// Dataset is a Zarr array in a store, or a view of one, for [Read] and [Write].
//
// Goroutines may read and write at once, even the same chunk, through one Dataset or through
// several on one store. No write is lost, and a read sees one version of each stored object. In a
// [Dir] that also holds against other programs that use zarrplan.
type Dataset struct {
	array        *handle[cArray]
	session      *session
	path         string
	layout       *Layout
	whole        *Transform
	dataType     Extension
	itemSize     int
	kind         string // see goKind
	holdsStrings bool
	rule         elementRule
	onlyDecoder  string // the name of a codec that cannot encode, if there is one
}

// Open reads the metadata, of Zarr v3 or v2, of the array at a path in a store; "" is its root. If
// there is none, the error matches [fs.ErrNotExist]. The options may be nil.
func Open(ctx context.Context, store Store, arrayPath string, options *Options) (*Dataset, error) {
	arrayPath = path.Clean(strings.Trim(arrayPath, "/"))
	d, err := openWith(ctx, store, arrayPath, options,
		func(store cStore, path *C.char, out *cArray, e *cError) cStatus {
			return C.zarrplan_array_open(store, path, out, e)
		})
	e, isOurs := err.(*Error)
	v3, v2 := path.Join(arrayPath, "zarr.json"), path.Join(arrayPath, ".zarray")
	switch {
	case isOurs && e.Status == ErrNotFound:
		e.Message = strings.Replace(e.Message, "zarr.json, .zarray or .zgroup", v3+" or "+v2, 1)
	case isOurs && e.Status == ErrInvalidArgument && strings.Contains(e.Message, "is a group"):
		// A group of v3 must not pass for absent, or a caller would put an array's metadata over it.
		if _, err := store.Get(ctx, v3); errors.Is(err, fs.ErrNotExist) {
			return nil, alsoMatching(e, fs.ErrNotExist)
		}
		return nil, alsoMatching(e, ErrParse)
	}
	return d, err
}

// openWith makes a Dataset with a C function that opens or creates an array.
func openWith(
	ctx context.Context, store Store, path string, options *Options,
	open func(cStore, *C.char, *cArray, *cError) cStatus,
) (d *Dataset, err error) {
	err = withSession(store, options, func(s *session, own cStore) error {
		d, err = s.newDataset(path, func(out *cArray) error {
			return s.onPath(ctx, own, path, func(store cStore, path *C.char, e *cError) cStatus {
				return open(store, path, out, e)
			})
		})
		return err
	})
	return d, err
}

// newDataset owns the array that create makes. The caller has acquired the session's store.
func (s *session) newDataset(path string, create func(*cArray) error) (*Dataset, error) {
	var monitored cArray
	defer func() { C.zarrplan_array_free(monitored) }()
	if err := create(&monitored); err != nil {
		return nil, err
	}
	shared := s.shared
	free := func(array cArray) { C.zarrplan_array_free(array); shared.release() }
	array, err := newHandle(free, func(out *cArray) error {
		return call(func(e *cError) cStatus { return C.zarrplan_array_with_monitor(monitored, nil, out, e) })
	})
	if err != nil {
		return nil, err
	}
	shared.users.Add(1)
	d := &Dataset{array: array, session: s, path: path}
	if err := d.describe(); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Dataset) describe() (err error) {
	d.layout, err = makeLayout(func(out *cLayout) error {
		return d.array.call(func(a cArray, e *cError) cStatus { return C.zarrplan_array_layout(a, out, e) })
	})
	if err != nil {
		return err
	}
	d.whole, err = makeTransform(func(out *cTransform) error {
		return d.array.call(func(a cArray, e *cError) cStatus { return C.zarrplan_array_transform(a, out, e) })
	})
	if err != nil {
		return err
	}
	if d.dataType, err = d.layout.DataType(); err != nil {
		return err
	}
	// Of the arrays that open, only those of strings of varying length have no size of an item.
	var items C.zarrplan_options
	err = d.layout.handle.call(func(l cLayout, e *cError) cStatus { return C.zarrplan_layout_options(l, &items, e) })
	if err != nil && !errors.Is(err, ErrUnsupported) {
		return err
	}
	d.itemSize, d.kind = int(items.item_size), goKind(d.dataType.Name)
	d.holdsStrings = d.itemSize == 0 || stringType.MatchString(d.dataType.Name)
	return d.makeCodecs()
}

// derive makes another Dataset of the same stored array.
func (d *Dataset) derive(create func(from cArray, out *cArray) error) (derived *Dataset, err error) {
	err = d.array.use(func(from cArray) error {
		derived, err = d.session.newDataset(d.path, func(out *cArray) error { return create(from, out) })
		if err == nil {
			derived.rule = d.rule
		}
		return err
	})
	return derived, err
}

// run calls a C function on the array or on a view of it, under the context.
func (d *Dataset) run(ctx context.Context, array cArray, function func(cArray, *cError) cStatus) error {
	return d.session.run(ctx, func(m *monitor, e *cError) cStatus {
		return m.onArray(array, e, func(array cArray) cStatus { return function(array, e) })
	})
}

// errorf names the array in an error that this package finds.
func (d *Dataset) errorf(status Status, format string, arguments ...any) error {
	name := storeName(d.session.store)
	if d.path != "." && d.path != "" {
		name = strings.TrimSuffix(name, "/") + "/" + d.path
	}
	return d.session.reword(errorf(status, "%s: %s", name, fmt.Sprintf(format, arguments...)))
}

func (d *Dataset) checkWritable() error {
	if d.array == nil {
		return errClosed()
	}
	if d.onlyDecoder != "" {
		return d.errorf(ErrUnsupported,
			"the codec %q only decodes: add one that encodes to Options.Codecs", d.onlyDecoder)
	}
	return checkWritable(d.session.store)
}

// Close frees the library's memory. Reads and writes under way finish. It always returns nil.
func (d *Dataset) Close() error {
	if d.whole != nil {
		d.whole.Close()
	}
	if d.layout != nil {
		d.layout.Close()
	}
	return d.array.close()
}

// Shape returns the shape of the array, or of the view.
func (d *Dataset) Shape() []int64 {
	if d.whole == nil {
		return nil
	}
	return d.whole.Shape()
}

// DataType returns the data type, as [Layout.DataType] does.
func (d *Dataset) DataType() Extension { return d.dataType }

// ItemSize returns the size in bytes of a cell, or 0 for strings of varying length.
func (d *Dataset) ItemSize() int { return d.itemSize }

// Layout returns what the metadata says. It is closed with the Dataset, and must not be before.
func (d *Dataset) Layout() *Layout { return d.layout }

// Select returns a selection of the array, for a [Target] or a view. See [Transform.Select].
func (d *Dataset) Select(mode Mode, selectors ...Selector) (*Transform, error) {
	if d.whole == nil {
		return nil, errClosed()
	}
	selection, err := d.whole.Select(mode, selectors...)
	if e, isOurs := err.(*Error); isOurs && e.Status != ErrClosed {
		e.Message = d.errorf(e.Status, "%s", e.Message).(*Error).Message
	}
	return selection, err
}

// View returns a Dataset of just the cells of a selection, which comes from [Dataset.Select] or is
// derived from such a one. It reads nothing, and is closed on its own.
func (d *Dataset) View(selection *Transform) (*Dataset, error) {
	if selection == nil {
		return nil, errorf(ErrInvalidArgument, "the selection is nil")
	}
	return d.derive(func(from cArray, out *cArray) error {
		return selection.handle.call(func(t cTransform, e *cError) cStatus {
			return C.zarrplan_array_with_transform(from, t, out, e)
		})
	})
}
