package zarrplan

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type watcher = func(ctx context.Context, verb, key string) error

func watched(store WritableStore, concurrency int, watch watcher) *Dataset {
	return must(Open(ctx, watchedStore{store, watch}, "", &Options{Concurrency: concurrency}))
}

func await(t *testing.T, what string, event <-chan struct{}) {
	select {
	case <-event:
	case <-time.After(time.Minute):
		t.Errorf("gave up waiting for %s", what)
	}
}

// A gauge holds its first callers until there are enough of them, and reports any one too many.
func gauge(t *testing.T, limit int64) func() {
	var active atomic.Int64
	full := make(chan struct{})
	fill := sync.OnceFunc(func() { close(full) })
	return func() {
		defer active.Add(-1)
		if count := active.Add(1); count > limit {
			t.Errorf("%d goroutines are at work, but the limit is %d", count, limit)
		} else if count == limit {
			fill()
		}
		await(t, "the other goroutines", full)
		time.Sleep(50 * time.Microsecond)
	}
}

func TestConcurrencyIsReachedAndBounded(t *testing.T) {
	store := square(sharding("[2, 6]", sharding("[1, 2]", bytesCodec+`, {"name": "crc32c"}`)))
	// With 9, there are more goroutines than objects, so some must work inside shards.
	for _, limit := range []int64{1, 3, 9} {
		var enter func()
		gauged := Codec{
			func(dst, src []byte) ([]byte, error) { enter(); return unchanged.Decode(dst, src) },
			func(src []byte) ([]byte, error) { enter(); return unchanged.Encode(src) },
		}
		d := must(Open(ctx, store, "", &Options{Concurrency: int(limit), Codecs: only("crc32c", gauged)}))
		enter = gauge(t, limit)
		check(Write(ctx, d, counting(144)))
		enter = gauge(t, limit)
		equal(t, "cells", must(Read[int32](ctx, d)), counting(144))
	}
}

func TestFirstErrorCancelsTheRest(t *testing.T) {
	broken := errors.New("broken")
	for _, transfer := range []func(*Dataset) error{
		func(d *Dataset) error { return errOf(Read[int32](ctx, d)) },
		func(d *Dataset) error { return Write(ctx, d, counting(144)) },
	} {
		var started, ended atomic.Int64
		together := gauge(t, 3)
		err := transfer(watched(square(bytesCodec), 3, func(ctx context.Context, _, key string) error {
			started.Add(1)
			defer ended.Add(1)
			if together(); key == "c/0/1" {
				return broken
			}
			await(t, "the cancellation", ctx.Done())
			return ctx.Err()
		}))
		failsWith(t, err, broken, "c/0/1")
		equal(t, "requests started and ended", ints{started.Load(), ended.Load()}, ints{3, 3})
	}
}

func TestDamageCancelsTheRest(t *testing.T) {
	store, together := square(gzipCodec), gauge(t, 2)
	check(store.Put(ctx, "c/0/1", []byte("damaged")))
	d := watched(store, 2, func(ctx context.Context, _, key string) error {
		if together(); key != "c/0/1" {
			await(t, "the cancellation", ctx.Done())
		}
		return ctx.Err()
	})
	err := errOf(Read[int32](ctx, d))
	failsWith(t, err, ErrParse, "c/0/1")
	equal(t, "passes for cancelled", errors.Is(err, context.Canceled), false)
}

func TestProgress(t *testing.T) {
	cancelled, cancel := context.WithCancel(ctx)
	defer cancel()
	var last ints
	tell := func(done, total int64) { last = ints{done, total} }
	d := must(Open(ctx, square(gzipCodec), "", &Options{Concurrency: 1, Progress: func(done, total int64) {
		tell(done, total)
	}}))
	must(Read[int32](ctx, d))
	equal(t, "the end", last, ints{6, 6})
	tell = func(done, _ int64) {
		if done == 2 {
			cancel()
		}
	}
	equal(t, "error", errOf(Read[int32](cancelled, d)), context.Canceled)
	tell = func(int64, int64) { panic(&last) }
	equal(t, "panic", panicOf(func() { must(Read[int32](ctx, d)) }), any(&last))
}

func panicOf(function func()) (value any) {
	defer func() { value = recover() }()
	function()
	return nil
}

func TestAFaultTellsWhereItBegan(t *testing.T) {
	var counts map[string]int
	d := watched(square(bytesCodec), 2, func(_ context.Context, _, key string) error { counts[key] = 1; return nil })
	fault := panicOf(func() { must(Read[int32](ctx, d)) }).(runtime.Error)
	equal(t, fault.Error(), strings.Contains(fault.Error(), "watchedStore.Get"), true)
}

func TestCancellation(t *testing.T) {
	cancelled, cancel := context.WithCancel(ctx)
	requests := 0
	d := watched(square(bytesCodec), 1, func(context.Context, string, string) error {
		requests++
		cancel()
		return nil
	})
	failsWith(t, errOf(Read[int32](cancelled, d)), context.Canceled)
	failsWith(t, errOf(ReadCell[int32](cancelled, d, 0, 0)), context.Canceled)
	failsWith(t, Write(cancelled, d, counting(144)), context.Canceled)
	equal(t, "requests", requests, 1)
	failsWith(t, errOf(ReadCell[int32](cancelled, open(square(bytesCodec)), 0, 0)), context.Canceled)
}

func TestPanicsReachTheCaller(t *testing.T) {
	// The caller's goroutine takes the first object, and another the second.
	for _, faulty := range []string{"c/0/0", "c/0/1"} {
		together := gauge(t, 2)
		d := watched(square(bytesCodec), 2, func(_ context.Context, _, key string) error {
			if together(); key == faulty {
				panic("a bug in the store")
			}
			return nil
		})
		func() {
			defer func() {
				equal(t, "panic", strings.HasPrefix(fmt.Sprint(recover()), "a bug in the store"), true)
			}()
			must(Read[int32](ctx, d))
		}()
	}
}

func TestAnEndedGoroutineIsAnError(t *testing.T) {
	for _, faulty := range []string{"c/0/0", "c/0/1"} {
		together := gauge(t, 2)
		d := watched(square(bytesCodec), 2, func(_ context.Context, _, key string) error {
			if together(); key == faulty {
				runtime.Goexit()
			}
			return nil
		})
		failsWith(t, errOf(Read[int32](ctx, d)), errAbandoned)
	}
}

func TestGoroutinesShareAShard(t *testing.T) {
	store := storeOf(typed(`"int32"`, "-1", "[64]", "[64]", sharding("[4]", gzipCodec)))
	d := watched(store, 2, func(context.Context, string, string) error {
		runtime.Gosched()
		return nil
	})
	var group sync.WaitGroup
	for i := range int64(64) {
		group.Add(1)
		go func() {
			defer group.Done()
			check(Write(ctx, d, []int32{int32(i)}, Index(i)))
			if cell, err := ReadCell[int32](ctx, d, i); cell != int32(i) || err != nil {
				t.Errorf("cell %d is %d: %v", i, cell, err)
			}
		}()
	}
	group.Wait()
	equal(t, "cells", must(Read[int32](ctx, d)), counting(64))
}

func TestCloseLetsAReadFinish(t *testing.T) {
	var d *Dataset
	store := square(sharding("[2, 3]", bytesCodec))
	check(store.Delete(ctx, "c/2/0"))
	d = watched(store, 1, func(context.Context, string, string) error { return d.Close() })
	equal(t, "cells", must(Read[int32](ctx, d, Slice(0, 12, 4), Index(1))), []int32{1, 49, -1})
}
