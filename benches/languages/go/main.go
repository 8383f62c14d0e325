// This program times the Go binding, by the protocol for arrays in ../../README.md.
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"zarrplan"
)

var ctx = context.Background()

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func readEach[T any](array *zarrplan.Dataset, shape, starts []int64, keep func([]T)) {
	for at := range slices.Chunk(starts, 3) {
		keep(must(zarrplan.Read[T](ctx, array, zarrplan.Range(at[0], at[0]+shape[0]),
			zarrplan.Range(at[1], at[1]+shape[1]), zarrplan.Range(at[2], at[2]+shape[2]))))
	}
}

func readBatch[T any](array *zarrplan.Dataset, shape, starts []int64, keep func([]T)) {
	whole := must(array.Select(zarrplan.NumPy))
	defer whole.Close()
	var targets []zarrplan.Target
	var count int64
	for start := range slices.Chunk(starts, 3) {
		box := must(whole.Hyperslab(start, shape, nil))
		defer box.Close()
		targets = append(targets, zarrplan.Target{Transform: box, Offset: count * int64(array.ItemSize())})
		count += shape[0] * shape[1] * shape[2]
	}
	cells := make([]T, count)
	check(zarrplan.ReadTargets(ctx, array, cells, targets...))
	keep(cells)
}

func answer[T any](operation, folder, file string, numbers []int64) time.Duration {
	repeats, cache, shape, starts := numbers[0], numbers[1], numbers[2:5], numbers[5:]
	if cache == 0 {
		cache = -1
	}
	array := must(zarrplan.Open(ctx, zarrplan.Dir(folder), "", &zarrplan.Options{Concurrency: 2, CacheSize: cache}))
	defer array.Close()
	work := readEach[T]
	if operation == "batch" {
		work = readBatch[T]
	}
	if repeats == 0 {
		results := must(os.Create(file))
		work(array, shape, starts, func(cells []T) { check(binary.Write(results, binary.NativeEndian, cells)) })
		check(results.Close())
		return 0
	}
	shortest := time.Duration(math.MaxInt64)
	for range repeats {
		start := time.Now()
		work(array, shape, starts, func([]T) {})
		shortest = min(shortest, time.Since(start))
	}
	return shortest
}

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fields := strings.Split(lines.Text(), "\t")
		var numbers []int64
		for _, word := range strings.Fields(fields[4]) {
			numbers = append(numbers, must(strconv.ParseInt(word, 10, 64)))
		}
		work := answer[float32]
		if fields[1] == "uint16" {
			work = answer[uint16]
		}
		fmt.Println(work(fields[0], fields[2], fields[3], numbers).Nanoseconds())
	}
}
