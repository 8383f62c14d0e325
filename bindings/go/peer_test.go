package zarrplan

import (
	"archive/zip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// peerStores is the folder of the stores that zarr-python wrote. ../stores.py describes them, and
// has zarr-python read them again after the tests.
func peerStores(t *testing.T) string {
	folder := os.Getenv("ZARRPLAN_STORES")
	if folder == "" {
		t.Skip("needs the stores that bindings/check has zarr-python write")
	}
	return folder
}

type peerStore struct {
	folder, name string
	shape        ints
}

// eachLine runs a test for each line of a manifest.
func eachLine(t *testing.T, manifest string, test func(t *testing.T, folder string, fields []string)) {
	folder := peerStores(t)
	text := string(must(os.ReadFile(filepath.Join(folder, manifest))))
	for _, line := range strings.Split(strings.TrimSpace(text), "\n") {
		fields := strings.Fields(line)
		t.Run(fields[0], func(t *testing.T) { test(t, folder, fields) })
	}
}

func listOf(field string) []string {
	if field == "-" {
		return nil
	}
	return strings.Split(field, ",")
}

func shapeOf(field string) ints {
	shape := ints{}
	for _, extent := range listOf(field) {
		shape = append(shape, must(strconv.ParseInt(extent, 10, 64)))
	}
	return shape
}

func TestStoresOfZarrPython(t *testing.T) {
	eachLine(t, "stores.txt", func(t *testing.T, folder string, fields []string) {
		peerTests[fields[1]](t, peerStore{folder, fields[0], shapeOf(fields[2])})
	})
}

func TestStringsOfZarrPython(t *testing.T) {
	eachLine(t, "strings.txt", func(t *testing.T, folder string, fields []string) {
		readAndChange(func(n int64) string {
			if n%10 == 0 {
				return ""
			}
			return strings.Repeat("é", int(n%4)) + strconv.FormatInt(n, 10)
		})(t, peerStore{folder, fields[0], shapeOf(fields[1])})
	})
}

func TestDamagedStores(t *testing.T) {
	statuses := map[string]Status{"PARSE": ErrParse, "UNSUPPORTED": ErrUnsupported, "LIMIT": ErrLimit}
	eachLine(t, "damaged.txt", func(t *testing.T, folder string, fields []string) {
		for _, selectors := range [][]Selector{nil, {Index(0), Index(0)}} {
			d, err := Open(ctx, Dir(folder), "damaged/"+fields[0]+".zarr", nil)
			if err == nil {
				_, err = Read[int32](ctx, d, selectors...)
			}
			failsWith(t, err, statuses[fields[1]], listOf(fields[2])...)
		}
	})
}

func TestNodesOfZarrPython(t *testing.T) {
	eachLine(t, "nodes.txt", func(t *testing.T, folder string, fields []string) {
		location, path := filepath.Join(folder, "read", fields[0]), fields[1]
		stores := []Store{At(location)}
		if filepath.Ext(location) == ".zip" {
			archive := must(zip.OpenReader(location))
			defer archive.Close()
			stores = append(stores, FS(archive))
		}
		for _, store := range stores {
			equal(t, "title", must(Attribute[string](ctx, store, path, "title")), fields[4])
			if fields[2] == "group" {
				arrays, groups, err := List(ctx, store, path)
				check(err)
				equal(t, "names", append(arrays, groups...), listOf(fields[3]))
				continue
			}
			d := must(Open(ctx, store, path, nil))
			equal(t, "names", must(d.DimensionNames(ctx)), listOf(fields[3]))
			equal(t, "cell", must(ReadCell[float32](ctx, d, 12, 9)), 1+129%113)
		}
	})
}

var peerTests = map[string]func(*testing.T, peerStore){
	"uint8":     readAndChange(number[uint8]),
	"uint16":    readAndChange(number[uint16]),
	"int16":     readAndChange(number[int16]),
	"int32":     readAndChange(number[int32]),
	"int64":     readAndChange(number[int64]),
	"float32":   readAndChange(number[float32]),
	"float64":   readAndChange(number[float64]),
	"bool":      readAndChange(func(n int64) bool { return n%2 == 1 }),
	"complex64": readAndChange(func(n int64) complex64 { return complex(float32(n), float32(-n)) }),
}

func number[T Integer | float32 | float64](n int64) T { return T(n) }

func readAndChange[T any](item func(int64) T) func(*testing.T, peerStore) {
	return func(t *testing.T, s peerStore) {
		var original, changed, interior []T
		for n, cell := range cells(s.shape) {
			before, after := item(1+int64(n)%113), item(1+int64(n+51)%113)
			if strings.HasPrefix(s.name, "missing") && cell[0] < 8 {
				before = item(120)
			}
			inside := true
			for axis, i := range cell {
				inside = inside && 0 < i && i < s.shape[axis]-1
			}
			if inside {
				interior = append(interior, after)
			} else {
				after = before
			}
			original, changed = append(original, before), append(changed, after)
		}

		d := must(Open(ctx, FS(os.DirFS(s.folder)), "read/"+s.name+".zarr", nil))
		defer d.Close()
		equal(t, "shape", d.Shape(), s.shape)
		equal(t, "all", must(Read[T](ctx, d)), original)
		for n, cell := range cells(s.shape) {
			equal(t, "cell", must(ReadCell[T](ctx, d, cell...)), original[n])
		}
		onEveryAxis := func(selector Selector) []Selector {
			return slices.Repeat([]Selector{selector}, len(s.shape))
		}
		slices.Reverse(original)
		equal(t, "reversed", must(Read[T](ctx, d, onEveryAxis(Slice(None, None, -1))...)), original)

		d = open(Dir(filepath.Join(s.folder, "change", s.name+".zarr")))
		defer d.Close()
		check(Write(ctx, d, interior, onEveryAxis(Range(1, -1))...))
		equal(t, "changed", must(Read[T](ctx, d)), changed)
	}
}
