package zarrplan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

var ctx = context.Background()

const gzipCodec = bytesCodec + `, {"name": "gzip", "configuration": {"level": 1}}`

// typed is v3 with another data type and fill value.
func typed(dataType, fill, shape, chunkShape, codecs string) []byte {
	return bytes.Replace(v3(shape, chunkShape, codecs), []byte(`"uint8", "fill_value": 0`),
		fmt.Appendf(nil, `%s, "fill_value": %s`, dataType, fill), 1)
}

func storeOf(metadata []byte) *MemoryStore {
	store := new(MemoryStore)
	check(store.Put(ctx, "zarr.json", metadata))
	return store
}

func counting(count int) []int32 {
	values := make([]int32, count)
	for i := range values {
		values[i] = int32(i)
	}
	return values
}

// square is an array of 12 x 12 in objects of 4 x 6, whose cells hold their flat index.
func square(codecs string) *MemoryStore {
	store := storeOf(typed(`"int32"`, "-1", "[12, 12]", "[4, 6]", codecs))
	check(Write(ctx, open(store), counting(144)))
	return store
}

func open(store Store) *Dataset { return must(Open(ctx, store, "", nil)) }

func create(store Store, spec Spec) *Dataset { return must(Create(ctx, store, "", spec, nil)) }

// A watchedStore tells a function of each request but those for metadata, and fails if that does.
type watchedStore struct {
	WritableStore
	watch func(ctx context.Context, verb, key string) error
}

func (s watchedStore) Get(ctx context.Context, key string) ([]byte, error) {
	if key != "zarr.json" {
		if err := s.watch(ctx, "get", key); err != nil {
			return nil, err
		}
	}
	return s.WritableStore.Get(ctx, key)
}

func (s watchedStore) GetRange(
	ctx context.Context, key string, offset, size int64,
) ([]byte, int64, error) {
	if err := s.watch(ctx, fmt.Sprintf("range %d+%d", offset, size), key); err != nil {
		return nil, -1, err
	}
	return s.WritableStore.GetRange(ctx, key, offset, size)
}

func (s watchedStore) Put(ctx context.Context, key string, value []byte) error {
	if err := s.watch(ctx, "put", key); err != nil {
		return err
	}
	return s.WritableStore.Put(ctx, key, value)
}

// logged opens an array for one goroutine, and lists its requests.
func logged(store WritableStore, options Options) (*Dataset, *[]string) {
	var log []string
	options.Concurrency = 1
	return must(Open(ctx, watchedStore{store, func(_ context.Context, verb, key string) error {
		log = append(log, verb+" "+key)
		return nil
	}}, "", &options)), &log
}

func failsWith(t *testing.T, err, want error, words ...string) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q should mention %q", err, word)
		}
	}
}
