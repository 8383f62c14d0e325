package zarrplan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// An outerCase is a random selection, and the coordinates that it names on each axis.
type outerCase struct {
	shape     ints
	partition *Partition
	picked    []ints
}

func randomSelector(r *rand.Rand, extent int64) (Selector, ints) {
	picked := ints{}
	switch r.IntN(4) {
	case 0:
		i := r.Int64N(extent)
		return Index(i - extent*r.Int64N(2)), ints{i}
	case 1:
		start, step := r.Int64N(extent), ints{1, 1, 2, 3, -1, -2}[r.IntN(6)]
		for i := start; 0 <= i && i < extent; i += step {
			picked = append(picked, i)
		}
		return Slice(start, None, step), picked
	case 2:
		for range r.IntN(9) {
			picked = append(picked, r.Int64N(extent))
		}
		return Array(picked), picked
	}
	mask := make([]bool, extent)
	for i := range extent {
		if mask[i] = r.IntN(3) > 0; mask[i] {
			picked = append(picked, i)
		}
	}
	return Mask(mask), picked
}

func randomCase(r *rand.Rand) (c outerCase) {
	var selectors []Selector
	var chunkShape ints
	var edges [][]EdgeRun
	for range r.IntN(4) {
		extent, edge := 1+r.Int64N(8), 1+r.Int64N(4)
		selector, picked := randomSelector(r, extent)
		c.shape, c.picked = append(c.shape, extent), append(c.picked, picked)
		selectors, chunkShape = append(selectors, selector), append(chunkShape, edge)
		edges = append(edges, []EdgeRun{{edge, 1}, {2, extent}})
	}
	grid := must(NewGrid(c.shape, chunkShape))
	if r.IntN(3) == 0 {
		grid = must(NewRectilinearGrid(c.shape, edges))
	}
	c.partition = must(grid.Select(Outer, selectors...))
	return c
}

// selected lists the flat index in the array of each request cell.
func (c outerCase) selected() ints {
	var counts ints
	for _, picked := range c.picked {
		counts = append(counts, int64(len(picked)))
	}
	all := ints{}
	for _, cell := range cells(counts) {
		for axis, i := range cell {
			cell[axis] = c.picked[axis][i]
		}
		all = append(all, flat(cell, c.shape))
	}
	return all
}

func (c outerCase) checkWrite(t *testing.T, row Row) {
	selected, chunk := c.selected(), numbered(row, c.shape)
	request := make(ints, len(selected))
	times, last := map[int64]int{}, map[int64]int64{}
	for i, cell := range selected {
		request[i] = 1000 + int64(i)
		times[cell], last[cell] = times[cell]+1, request[i]
	}
	want, counts := slices.Clone(chunk), []int{}
	for i, cell := range chunk {
		if cell < 0 {
			want[i] = -7
			continue
		}
		if counts = append(counts, times[cell]); times[cell] > 0 {
			want[i] = last[cell]
		}
	}
	coverage := Full
	if slices.Min(counts) == 0 {
		coverage = Partial
	} else if slices.Max(counts) > 1 {
		coverage = Repeated
	}
	equal(t, "coverage", row.Coverage, coverage)

	copier, byRuns := must(NewCopier(c.partition, 8, nil)), slices.Clone(chunk)
	check(Scatter(copier, row.Index, chunk, request))
	for _, run := range must(collect(must(NewCopier(c.partition, 1, nil)).Runs(row.Index))) {
		for i := range run.Count {
			value := request[run.RequestOffset+i*run.RequestStride]
			byRuns[run.ChunkOffset+i*run.ChunkStride] = value
		}
	}
	equal(t, "runs", byRuns, chunk)
	check(Pad(copier, row.Index, chunk, -7))
	equal(t, "scatter and pad", chunk, want)
}

func TestRandomSelections(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := randomCase(rand.New(rand.NewPCG(seed, 0)))
			equal(t, "gather", read(c.partition, c.shape), c.selected())
			for _, row := range must(collect(c.partition.Rows())) {
				c.checkWrite(t, row)
			}
		})
	}
}
