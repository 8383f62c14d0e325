//go:build !race

// The race detector has pools drop what they are given.

package zarrplan

import "testing"

func TestAllocationsOfOneCell(t *testing.T) {
	for _, name := range []string{"plain", "big-endian", "sharded"} {
		d, cell := open(square(codecLists[name])), make([]int32, 1)
		for call, read := range map[string]func(){
			"ReadCell": func() { must(ReadCell[int32](ctx, d, 5, 7)) },
			"Read":     func() { must(Read[int32](ctx, d, Index(5), Index(7))) },
			"ReadInto": func() { check(ReadInto(ctx, d, cell, Index(5), Index(7))) },
		} {
			if count := testing.AllocsPerRun(100, read); count > 2 {
				t.Errorf("%s of a %s array makes %v allocations", call, name, count)
			}
		}
	}
}
