package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"reflect"
	"strings"
)

// Spec describes a new array. Only DataType and Shape are needed.
type Spec struct {
	// DataType is a name of Zarr v3, such as "float32", "string" or "bytes", or a type string of
	// NumPy, such as "<U8" or "<M8[s]".
	DataType string
	Shape    []int64
	// Chunks is the shape of an innermost chunk. By default one holds about 1 MiB.
	Chunks []int64
	// Shards is the shape of a stored object of several chunks. By default there are no shards.
	Shards []int64
	// FillValue is a value for [json.Marshal], or any float or complex number. The default is 0 or "".
	FillValue any
	// Codecs are those of an innermost chunk, in the order in which they encode. The default is
	// "bytes" and "zstd". A Configuration may be empty.
	Codecs         []Extension
	DimensionNames []string
	// Attributes is a map or a struct for [json.Marshal].
	Attributes any
}

// Create makes an array at a path in a store, and any groups that are missing above it. Its format
// is that of the nearest group above, and otherwise Zarr v3. Nothing is overwritten: that matches
// [fs.ErrExist]. The options may be nil.
func Create(ctx context.Context, store Store, path string, spec Spec, options *Options) (*Dataset, error) {
	rank := len(spec.Shape)
	members, err := cJSON("the Spec", spec.members())
	err = cmp.Or(err, checkWritable(store), checkText(spec.DataType),
		checkOptional("Chunks", spec.Chunks, rank), checkOptional("Shards", spec.Shards, rank))
	if err != nil {
		return nil, err
	}
	return openWith(ctx, store, path, options, func(store cStore, path *C.char, out *cArray, e *cError) cStatus {
		return C.zarrplan_array_create(store, path, cText(spec.DataType), C.size_t(rank),
			cInts(spec.Shape), cInts(spec.Chunks), cInts(spec.Shards), members, out, e)
	})
}

func (s Spec) members() map[string]any {
	members := map[string]any{}
	if s.FillValue != nil {
		members["fill_value"] = fillValue(s.FillValue)
	}
	var codecs []any
	for _, codec := range s.Codecs {
		codecs = append(codecs, map[string]any{
			"name": codec.Name, "configuration": json.RawMessage(cmp.Or(codec.Configuration, "{}"))})
		members["codecs"] = codecs
	}
	if s.DimensionNames != nil {
		members["dimension_names"] = s.DimensionNames
	}
	if attributes := reflect.ValueOf(s.Attributes); attributes.IsValid() &&
		!(attributes.Kind() == reflect.Map && attributes.IsNil()) {
		members["attributes"] = s.Attributes
	}
	return members
}

// fillValue spells the numbers that JSON lacks as Zarr does.
func fillValue(value any) any {
	switch v := reflect.ValueOf(value); {
	case v.CanComplex():
		return []any{fillValue(real(v.Complex())), fillValue(imag(v.Complex()))}
	case !v.CanFloat():
	case math.IsNaN(v.Float()):
		return "NaN"
	case math.IsInf(v.Float(), 1):
		return "Infinity"
	case math.IsInf(v.Float(), -1):
		return "-Infinity"
	}
	return value
}

// CreateFromJSON is [Create] from the whole text of a zarr.json or a .zarray.
func CreateFromJSON(
	ctx context.Context, store Store, path string, metadata []byte, options *Options,
) (*Dataset, error) {
	text := string(metadata)
	if strings.ContainsRune(text, 0) {
		return nil, errorf(ErrParse, "the metadata holds a NUL")
	}
	if err := checkWritable(store); err != nil {
		return nil, err
	}
	return openWith(ctx, store, path, options, func(store cStore, path *C.char, out *cArray, e *cError) cStatus {
		return C.zarrplan_array_create_from_json(store, path, cText(text), out, e)
	})
}

// CreateLike makes an array to [Copy] a view into. It has the view's shape, and the data type, fill
// value, attributes and dimension names of its array. The chunks and shards are as in a [Spec].
func CreateLike(
	ctx context.Context, store Store, path string, view *Dataset, chunks, shards []int64, options *Options,
) (d *Dataset, err error) {
	rank := len(view.Shape())
	err = cmp.Or(checkWritable(store), checkText(path),
		checkOptional("chunks", chunks, rank), checkOptional("shards", shards, rank))
	if err != nil {
		return nil, err
	}
	create := func(s *session, own cStore, out *cArray) error {
		return view.array.use(func(array cArray) error {
			return s.beside(view.session).run(ctx, func(m *monitor, e *cError) cStatus {
				return m.onStore(own, e, func(store cStore) cStatus {
					return m.onArray(array, e, func(array cArray) cStatus {
						return C.zarrplan_array_create_like(
							store, cText(path), array, C.size_t(rank), cInts(chunks), cInts(shards), out, e)
					})
				})
			})
		})
	}
	err = withSession(store, options, func(s *session, own cStore) error {
		d, err = s.newDataset(path, func(out *cArray) error { return create(s, own, out) })
		return err
	})
	return d, err
}

// Resize changes the stored array's shape, and returns a new Dataset of all of it. This one keeps
// its shape. Cells that are cut off are erased, so growing again shows the fill value.
func (d *Dataset) Resize(ctx context.Context, shape ...int64) (*Dataset, error) {
	if err := d.checkWritable(); err != nil {
		return nil, err
	}
	return d.derive(func(from cArray, out *cArray) error {
		return d.run(ctx, from, func(from cArray, e *cError) cStatus {
			return C.zarrplan_array_resize(from, cLen(shape), cInts(shape), out, e)
		})
	})
}

// DimensionNames returns the name of each axis of the stored array, or "" where it has none.
func (d *Dataset) DimensionNames(ctx context.Context) ([]string, error) {
	var names cStrings
	err := d.array.use(func(array cArray) error {
		return d.run(ctx, array, func(array cArray, e *cError) cStatus {
			return C.zarrplan_array_dimension_names(array, &names, e)
		})
	})
	return takeStrings(names), err
}
