package zarrplan

import (
	"errors"
	"io"
	"runtime"
	"sync"
	"testing"
	"time"
)

func TestUseAfterClose(t *testing.T) {
	layout, shard := firstShard(v3("[4]", "[4]", sharding("[2]", bytesCodec)))
	grid, view := must(layout.Grid()), must(NewTransform(nil, ints{4}))
	p := must(grid.Partition(view))
	copier, table, copied := must(NewCopier(p, 1, nil)), must(p.Tables())[0], *grid
	for range 2 {
		for _, object := range []io.Closer{layout, shard, grid, view, p, copier, new(Grid)} {
			check(object.Close())
		}
	}
	refused(t, ErrClosed, map[string]error{
		"layout":    errOf(layout.ChunkKey(ints{0})),
		"shard":     errOf(shard.Slot(0)),
		"grid":      errOf(grid.Select(NumPy)),
		"copy":      errOf(copied.Select(NumPy)),
		"transform": errOf(view.Select(NumPy)),
		"argument":  errOf(cubeGrid().Partition(view)),
		"rows":      errOf(collect(p.Rows())),
		"column":    errOf(table.Column(ColumnChunk)),
		"gather":    Gather(copier, 0, make([]byte, 4), make([]byte, 4)),
		"runs":      errOf(collect(copier.Runs(0))),
		"zero":      errOf(new(Partition).Row(0)),
		"no table":  errOf(Table{}.Full()),
	})
}

func TestResultsOutliveTheirSource(t *testing.T) {
	grid, indices := must(NewGrid(ints{9}, ints{3})), ints{8, 1}
	p := must(grid.Select(NumPy, Array(indices)))
	clear(indices)
	check(grid.Close())
	column, copier := must(must(p.Tables())[0].Column(ColumnIndex)), must(NewCopier(p, 1, nil))
	check(p.Close())
	request := []byte("..")
	check(Gather(copier, 1, request, []byte("abc")))
	check(copier.Close())
	equal(t, "gather", string(request), "c.")
	equal(t, "column", column.Values, ints{1, 8})
}

func TestTableKeepsItsPartitionAlive(t *testing.T) {
	table := must(must(cubeGrid().Select(NumPy, Array(ints{2, 0}))).Tables())[0]
	for range 3 {
		runtime.GC()
		equal(t, "column", must(table.Column(ColumnIndex)).Values, ints{0, 2})
	}
}

func TestCloseDuringIteration(t *testing.T) {
	p := must(must(NewGrid(ints{1000}, ints{1})).Select(NumPy))
	var last error
	for _, last = range p.Rows() {
		check(p.Close())
	}
	refused(t, ErrClosed, map[string]error{"rows": last})
}

func TestCloseWaitsForCalls(t *testing.T) {
	frees := 0
	h := must(newHandle(func(int) { frees++ }, func(*int) error { return nil }))
	check(h.use(func(int) error {
		check(h.close())
		equal(t, "frees during a call", frees, 0)
		return nil
	}))
	check(h.close())
	equal(t, "frees", frees, 1)
}

func TestFinalizerFrees(t *testing.T) {
	freed := make(chan struct{})
	func() {
		h := cubeGrid().handle
		free := h.free
		h.free = func(grid cGrid) { free(grid); close(freed) }
	}()
	for range 1000 {
		runtime.GC()
		select {
		case <-freed:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
	t.Fatal("an unreachable grid was not freed")
}

func TestCloseRacesWithUse(t *testing.T) {
	indices := make(ints, 5000)
	for i := range indices {
		indices[i] = int64(i)
	}
	grid := must(NewGrid(ints{5000}, ints{10}))
	for range 100 {
		p := must(grid.Select(NumPy, Array(indices)))
		table := must(p.Tables())[0]
		var started, finished sync.WaitGroup
		for range 3 {
			started.Add(1)
			finished.Add(1)
			go func() {
				defer finished.Done()
				started.Done()
				column, err := table.Column(ColumnIndex)
				for ; err == nil; column, err = table.Column(ColumnIndex) {
					if column.Values[0] != 0 || column.Values[4999] != 4999 {
						t.Error("a column was read from freed memory")
					}
					runtime.Gosched()
				}
				if !errors.Is(err, ErrClosed) || p.Close() != nil {
					t.Errorf("got %v", err)
				}
			}()
		}
		started.Wait()
		check(p.Close())
		finished.Wait()
	}
}
