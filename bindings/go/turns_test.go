package zarrplan

import (
	"context"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

// twinStores gives pairs of stores that have the same objects.
func twinStores(t *testing.T) map[string][2]Store {
	memory, folder, other := new(MemoryStore), t.TempDir(), t.TempDir()
	// Each conversion to a Store makes another copy of this struct, which == cannot compare.
	own := watchedStore{new(MemoryStore), func(context.Context, string, string) error {
		runtime.Gosched()
		return nil
	}}
	return map[string][2]Store{
		"memory": {memory, memory}, "own": {own, own},
		"folder": {Dir(folder), At(folder)}, "file system": {Dir(other), FS(os.DirFS(other))},
	}
}

var (
	oneShard = Spec{DataType: "int32", Shape: ints{64}, Chunks: ints{4}, Shards: ints{64}, FillValue: -1}
	unsynced = &Options{NoSync: true}
)

func together(functions ...func()) {
	var group sync.WaitGroup
	for _, function := range functions {
		group.Add(1)
		go func() { defer group.Done(); function() }()
	}
	group.Wait()
}

func TestAReaderBesideAWriterSeesOneVersion(t *testing.T) {
	for name, stores := range twinStores(t) {
		writer := must(Create(ctx, stores[0], "", oneShard, unsynced))
		check(Write(ctx, writer, counting(64)))
		reader, finished := open(stores[1]), make(chan struct{})
		together(func() {
			defer close(finished)
			// Each write moves the other inner chunks, and keeps the shard's size.
			for i := range int64(100) {
				check(Write(ctx, writer, []int32{int32(i * 4 % 64)}, Index(i*4%64)))
			}
		}, func() {
			for i := int64(0); ; i = (i + 5) % 64 {
				if cell, err := ReadCell[int32](ctx, reader, i); cell != int32(i) || err != nil {
					t.Errorf("%s: cell %d is %d: %v", name, i, cell, err)
				}
				select {
				case <-finished:
					return
				default:
				}
			}
		})
	}
}

func TestTwoWritersLoseNothing(t *testing.T) {
	for name, stores := range twinStores(t) {
		if name == "file system" {
			failsWith(t, errOf(Create(ctx, stores[1], "", oneShard, nil)), ErrUnsupported, "read-only")
			continue
		}
		writeHalf := func(d *Dataset, start int32) func() {
			return func() {
				for i := start; i < 64; i += 2 {
					check(Write(ctx, d, []int32{i}, Index(int64(i))))
				}
			}
		}
		together(writeHalf(must(Create(ctx, stores[0], "", oneShard, unsynced)), 0),
			writeHalf(must(Open(ctx, stores[1], "", unsynced)), 1))
		equal(t, name, must(Read[int32](ctx, open(stores[0]))), counting(64))
	}
}

func TestAnOldDatasetKeepsWhatWasAppended(t *testing.T) {
	old := create(new(MemoryStore), Spec{DataType: "uint8", Shape: ints{2}, Chunks: ints{4}})
	grown := must(old.Resize(ctx, 4))
	check(Write(ctx, grown, []byte("abcd")))
	check(Write(ctx, old, []byte("AB")))
	equal(t, "cells", string(must(Read[byte](ctx, grown))), "ABcd")
}

func TestAWaitIsForOneObjectAndEndsWithTheContext(t *testing.T) {
	// With so many objects, any fixed table of locks would have two of them share one.
	const count = 1500
	store := storeOf(typed(`"int32"`, "-1", "[1500]", "[1]", bytesCodec))
	putting, done := make(chan struct{}), make(chan struct{})
	d := watched(store, 1, func(_ context.Context, verb, _ string) error {
		if verb == "put" {
			close(putting)
			await(t, "the reads", done)
		}
		return nil
	})
	together(func() { check(Write(ctx, d, []int32{7}, Index(0))) }, func() {
		defer close(done)
		<-putting
		if !slices.Equal(must(Read[int32](ctx, d, Range(1, count))), slices.Repeat([]int32{-1}, count-1)) {
			t.Error("the other objects are not empty")
		}
		brief, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		defer cancel()
		if _, err := ReadCell[int32](brief, d, 0); err != context.DeadlineExceeded {
			t.Errorf("a read of the object that is being written gave %v", err)
		}
	})
}
