package zarrplan

import (
	"context"
	"io/fs"
	"math"
	"os"
	"strings"
	"testing"
)

// A listingStore gives every key, since the library ignores those outside the prefix.
type listingStore struct{ *MemoryStore }

func (s listingStore) ListKeys(context.Context, string) ([]string, error) { return s.Keys(), nil }

func TestTheLifeOfADataset(t *testing.T) {
	// A context that can end gives each call a monitor, which no later call may come upon.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, store := range []Store{new(MemoryStore), Dir(t.TempDir()), listingStore{new(MemoryStore)}} {
		check(CreateGroup(ctx, store, "", 0))
		spec := Spec{
			DataType: "float32", Shape: ints{2, 2}, Chunks: ints{1, 2}, Shards: ints{2, 2}, FillValue: math.Inf(-1),
			Codecs:         []Extension{{Name: "bytes"}, {"gzip", `{"level": 1}`}},
			DimensionNames: []string{"time", `"x"`}, Attributes: map[string]any{"units": "°C"},
		}
		d := must(Create(ctx, store, "obs/air", spec, nil))
		equal(t, "text", d.String(), "float32 [2 in 2, 2 in 2], inner chunks [1 2]")
		equal(t, "codec", must(d.Layout().Codecs(1))[0].Name, "gzip")
		equal(t, "units", must(Attribute[string](ctx, store, "obs/air", "units")), "°C")
		failsWith(t, errOf(Create(ctx, store, "obs/air", spec, nil)), fs.ErrExist, "obs/air")

		check(Write(ctx, d, []float32{1, 2, 3, 4}))
		d = must(must(d.Resize(ctx, 1, 2)).Resize(ctx, 2, 2))
		equal(t, "cells", must(Read[float64](ctx, d.Converting(), All(), Index(1))), []float64{2, math.Inf(-1)})
		equal(t, "names", must(d.DimensionNames(ctx)), spec.DimensionNames)

		must(CreateFromJSON(ctx, store, "flags", v3("[4]", "[4]", bytesCodec), nil))
		arrays, groups, err := List(ctx, store, "")
		equal(t, "list", []any{arrays, groups, err}, []any{[]string{"flags"}, []string{"obs"}, nil})
		check(Delete(ctx, store, "obs"))
		equal(t, "keys", must(Keys(ctx, store, "")), []string{"flags/zarr.json", "zarr.json"})
	}
}

func TestAttributes(t *testing.T) {
	store, long := new(MemoryStore), strings.Repeat("x", 100_000)
	check(store.Put(ctx, ".zgroup", []byte(`{"zarr_format": 2}`)))
	check(store.Put(ctx, ".zattrs", []byte(`{"missing": NaN}`)))
	check(SetAttributes(ctx, store, "", map[string]any{"a/~b": ints{1 << 62}, "long": long}))
	equal(t, "NaN", math.IsNaN(must(Attribute[float64](ctx, store, "", "missing"))), true)
	equal(t, "list", must(Attribute[ints](ctx, store, "", "a/~b")), ints{1 << 62})
	equal(t, "long", must(Attribute[string](ctx, store, "", "long")) == long, true)
	failsWith(t, errOf(Attribute[int](ctx, store, "", "long")), ErrInvalidArgument, "long")
	failsWith(t, SetAttributes(ctx, store, "", map[string]any{"f": t.Name}), ErrInvalidArgument)

	check(DeleteAttribute(ctx, store, "", "long"))
	check(DeleteAttribute(ctx, store, "", "a/~b"))
	failsWith(t, errOf(Attribute[string](ctx, store, "", "long")), fs.ErrNotExist, "long")
	equal(t, "all", strings.Join(strings.Fields(string(must(Attributes(ctx, store, "")))), ""), `{"missing":NaN}`)
}

func TestOpeningAGroup(t *testing.T) {
	for format, want := range map[int]error{2: fs.ErrNotExist, 3: ErrParse} {
		store := Dir(t.TempDir())
		check(CreateGroup(ctx, store, "", format))
		must(Create(ctx, store, "rain", Spec{DataType: "int8", Shape: ints{1}}, nil))
		failsWith(t, errOf(Open(ctx, store, "", nil)), want, "group", "rain")
		failsWith(t, errOf(Open(ctx, store, "", nil)), ErrInvalidArgument)
	}
}

func TestStoresThatCannotDoEverything(t *testing.T) {
	memory := new(MemoryStore)
	check(CreateGroup(ctx, memory, "", 3))
	_, _, err := List(ctx, struct{ Store }{memory}, "")
	failsWith(t, err, ErrUnsupported, "list")
	readOnly := FS(os.DirFS(t.TempDir()))
	refused(t, ErrUnsupported, map[string]error{
		"group":      CreateGroup(ctx, readOnly, "", 3),
		"attributes": SetAttributes(ctx, readOnly, "", struct{}{}),
		"attribute":  DeleteAttribute(ctx, readOnly, "", "name"),
		"delete":     Delete(ctx, readOnly, ""),
	})
}
