package zarrplan

/*
#include <zarrplan.h>

static zarrplan_status put(const zarrplan_store *store, const char *key, const uint8_t *bytes,
		size_t size, zarrplan_error *e) {
	return zarrplan_store_put(store, key, bytes, size, e);
}
*/
import "C"

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
)

// Dir returns a store of the files under a folder, which is made when it is first written to. A
// file is replaced by renaming, so no reader sees half of one. Writers take turns on each file,
// even if they are different programs.
func Dir(path string) WritableStore {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return place{location: path}
}

// At returns the store at a location: a folder, a zip file, or an http or https URL. The last two
// can only be read. A fault in the location is reported when the store is first used.
func At(location string) WritableStore { return place{location, new(byte)} }

// A place is a store that the library opens by its location.
type place struct {
	location string
	// It sets apart the results of At, since a zip file may be replaced between one and the next.
	unique *byte
}

// placeOf and isBuiltIn go by the exact type. One that embeds ours may override its methods.
func placeOf(store Store) (location string, isPlace bool) {
	switch store := store.(type) {
	case place:
		return store.location, true
	case readOnlyPlace:
		return placeOf(store.Store)
	}
	return "", false
}

func isBuiltIn(store Store) bool {
	_, isMemory := store.(*MemoryStore)
	_, isPlace := placeOf(store)
	return isMemory || isPlace
}

func (p place) check(key string) error {
	if !fs.ValidPath(key) {
		return errorf(ErrInvalidArgument, "the key %q names no file inside the store", key)
	}
	return nil
}

func (p place) Get(ctx context.Context, key string) ([]byte, error) {
	data, _, err := p.GetRange(ctx, key, 0, -1)
	return data, err
}

func (p place) GetRange(ctx context.Context, key string, offset, size int64) ([]byte, int64, error) {
	if err := p.check(key); err != nil {
		return nil, -1, err
	}
	return getObject(ctx, p, key, offset, size)
}

func (p place) Put(ctx context.Context, key string, value []byte) error {
	if err := p.check(key); err != nil {
		return err
	}
	return putObject(ctx, p, key, value)
}

func (p place) Delete(ctx context.Context, key string) error {
	if err := p.check(key); err != nil {
		return err
	}
	return deleteObject(ctx, p, key)
}

// MemoryStore is a [WritableStore] in memory. The zero value is empty and ready to use.
type MemoryStore struct {
	once   sync.Once
	handle *handle[cStore]
	err    error
}

// unseenBytes counts what was written to memory stores since this package last ran the collector.
var unseenBytes atomic.Int64

func (s *MemoryStore) share() (*handle[cStore], error) {
	s.once.Do(func() {
		// The objects are the library's memory, which gives Go no reason to collect a dropped store.
		if unseenBytes.Load() > 256<<20 {
			unseenBytes.Store(0)
			runtime.GC()
		}
		s.handle, s.err = newHandle(func(s cStore) { C.zarrplan_store_free(s) }, func(out *cStore) error {
			return call(func(e *cError) cStatus { return C.zarrplan_store_memory(out, e) })
		})
	})
	if s.err == nil && !s.handle.acquire() {
		return nil, errClosed()
	}
	return s.handle, s.err
}

// noteWritten tells the count of unseenBytes about a write.
func noteWritten(store Store, size int64) {
	if _, isMemory := store.(*MemoryStore); isMemory {
		unseenBytes.Add(size)
	}
}

// Get returns a copy of an object.
func (s *MemoryStore) Get(ctx context.Context, key string) ([]byte, error) {
	data, _, err := s.GetRange(ctx, key, 0, -1)
	return data, err
}

// GetRange returns a copy of part of an object, and the object's length.
func (s *MemoryStore) GetRange(
	_ context.Context, key string, offset, size int64,
) ([]byte, int64, error) {
	return getObject(context.Background(), s, key, offset, size)
}

// Put stores a copy of the value.
func (s *MemoryStore) Put(_ context.Context, key string, value []byte) error {
	return putObject(context.Background(), s, key, value)
}

// Delete removes an object, if there is one.
func (s *MemoryStore) Delete(_ context.Context, key string) error {
	return deleteObject(context.Background(), s, key)
}

// Keys returns the keys of all objects, sorted.
func (s *MemoryStore) Keys() []string {
	keys, err := Keys(context.Background(), s, "")
	if err != nil {
		panic(err) // Only a lack of memory, or a library of the wrong version, leads here.
	}
	return keys
}

// Keys returns the keys of all objects under a path in a store, at any depth, sorted.
func Keys(ctx context.Context, store Store, path string) ([]string, error) {
	var keys cStrings
	err := onPath(ctx, store, path, nil, func(store cStore, path *C.char, e *cError) cStatus {
		return C.zarrplan_store_keys(store, path, &keys, e)
	})
	return takeStrings(keys), err
}

func getObject(ctx context.Context, store Store, key string, offset, size int64) ([]byte, int64, error) {
	var object cStrings
	var length C.int64_t
	whole := &Options{MaxBuffer: int64(noLimit)}
	err := onPath(ctx, store, key, whole, func(store cStore, key *C.char, e *cError) cStatus {
		return C.zarrplan_store_get(store, key, C.int64_t(offset), C.int64_t(size), &object, &length, e)
	})
	if errors.Is(err, ErrNotFound) {
		err = &fs.PathError{Op: "get", Path: key, Err: fs.ErrNotExist}
	}
	if err != nil {
		return nil, -1, err
	}
	data, _ := takePacked(object)
	return data, int64(length), nil
}

func putObject(ctx context.Context, store Store, key string, value []byte) error {
	defer noteWritten(store, int64(len(value)))
	whole := &Options{MaxBuffer: int64(noLimit)}
	return onPath(ctx, store, key, whole, func(store cStore, key *C.char, e *cError) cStatus {
		return C.put(store, key, cBytes(value), cLen(value), e)
	})
}

func deleteObject(ctx context.Context, store Store, key string) error {
	return onPath(ctx, store, key, nil, func(store cStore, key *C.char, e *cError) cStatus {
		return C.zarrplan_store_delete(store, key, e)
	})
}
