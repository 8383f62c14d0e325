package zarrplan

import (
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

func TestStoresOfZarrPython(t *testing.T) {
	folder := peerStores(t)
	list := string(must(os.ReadFile(filepath.Join(folder, "stores.txt"))))
	for _, line := range strings.Split(strings.TrimSpace(list), "\n") {
		fields := strings.Fields(line)
		store, dataType, codecs := peerStore{folder, fields[0], ints{}}, fields[1], fields[3]
		if fields[2] != "-" {
			for _, extent := range strings.Split(fields[2], ",") {
				store.shape = append(store.shape, must(strconv.ParseInt(extent, 10, 64)))
			}
		}
		t.Run(store.name, func(t *testing.T) {
			if codecs == "zstd" {
				_, err := Open(ctx, Dir(folder), "read/"+store.name+".zarr", nil)
				failsWith(t, err, ErrUnsupported, "zstd")
				return
			}
			peerTests[dataType](t, store)
		})
	}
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
