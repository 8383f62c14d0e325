package zarrplan

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"slices"
	"sync"
)

// Store holds objects by key, such as "images/c/1/23". Several goroutines call its methods at once.
// An object that is not stored is an error that matches [fs.ErrNotExist]. The caller does not
// change the bytes that it is given.
type Store interface {
	// Get returns a whole object.
	Get(ctx context.Context, key string) ([]byte, error)
	// GetRange returns size bytes from offset, or those of them that the object has. A negative
	// offset is -size, and asks for the object's last bytes. The whole object's length, which may
	// be -1 for unknown, shows up damage that the range does not.
	GetRange(ctx context.Context, key string, offset, size int64) (data []byte, length int64, err error)
}

// WritableStore is a [Store] that [Write] can change.
type WritableStore interface {
	Store
	// Put replaces an object, wholly or not at all. It may keep the value.
	Put(ctx context.Context, key string, value []byte) error
	// Delete removes an object. It is no error if there is none.
	Delete(ctx context.Context, key string) error
}

// clampRange returns the part of a range that an object of some length has. Size -1 is all of it.
func clampRange(offset, size, length int64) (start, count int64) {
	if offset < 0 {
		offset += length
	}
	start = min(max(offset, 0), length)
	if size < 0 {
		return start, length - start
	}
	return start, min(size, length-start)
}

func rangeOf(object []byte, offset, size int64) []byte {
	start, count := clampRange(offset, size, int64(len(object)))
	return object[start : start+count : start+count]
}

// MemoryStore is a [WritableStore] in memory. The zero value is empty and ready to use.
type MemoryStore struct {
	mutex   sync.RWMutex
	objects map[string][]byte
}

// Get returns an object, which the caller must not change.
func (s *MemoryStore) Get(ctx context.Context, key string) ([]byte, error) {
	data, _, err := s.GetRange(ctx, key, 0, -1)
	return data, err
}

// GetRange returns part of an object, which the caller must not change, and the object's length.
func (s *MemoryStore) GetRange(
	_ context.Context, key string, offset, size int64,
) ([]byte, int64, error) {
	s.mutex.RLock()
	object, stored := s.objects[key]
	s.mutex.RUnlock()
	if !stored {
		return nil, -1, fs.ErrNotExist
	}
	return rangeOf(object, offset, size), int64(len(object)), nil
}

// Put stores a copy of the value.
func (s *MemoryStore) Put(_ context.Context, key string, value []byte) error {
	value = bytes.Clone(value)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.objects == nil {
		s.objects = map[string][]byte{}
	}
	s.objects[key] = value
	return nil
}

// Delete removes an object, if there is one.
func (s *MemoryStore) Delete(_ context.Context, key string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.objects, key)
	return nil
}

// Keys returns the keys of all objects, sorted.
func (s *MemoryStore) Keys() []string {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return slices.Sorted(maps.Keys(s.objects))
}
