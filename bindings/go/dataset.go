package zarrplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"strings"
	"sync"
)

// Dataset is a Zarr array in a store, for [Read] and [Write].
//
// Goroutines may read and write one Dataset at once, even the same chunk: they take turns on each
// stored object. Nothing guards against other Datasets or programs that change those objects.
type Dataset struct {
	store       Store
	prefix      string
	layout      *Layout
	whole       *Transform
	dataType    Extension
	kind        string // see goKind
	options     cOptions
	chains      []chain     // by level
	cells       *cellReader // may be nil
	concurrency int
	limit       sizeLimit
	storeFill   bool
	locks       *[256]sync.RWMutex // by a hash of the key
}

// Options tunes a [Dataset]. A field that is zero has its default.
type Options struct {
	// Codecs adds to, or replaces, those of the standard library: gzip, zlib, crc32c, crc32, adler32
	// and, for reading only, bz2. Each is also known with "numcodecs." in front.
	Codecs Codecs
	// Concurrency is the most goroutines that work on one call, the caller's included. The default
	// is GOMAXPROCS; a store across a network wants more.
	Concurrency int
	// Byte ranges of an object that are at most MaxGap apart are fetched as one, up to MaxFetch
	// bytes. The defaults are 1 MiB and 16 MiB, and a negative MaxGap allows no gap.
	MaxGap, MaxFetch int64
	// MaxBuffer is the size in bytes of the largest chunk, shard or result of [Read] that this
	// package allocates. A larger one fails with [ErrLimit]. The default is 4 GiB.
	MaxBuffer int64
	// StoreFill stores a chunk that holds only the fill value, rather than leave it out.
	StoreFill bool
}

// Open reads the metadata, of Zarr v3 or v2, of the array at a path in a store; "" is its root. If
// there is none, the error matches [fs.ErrNotExist]. The options may be nil.
func Open(ctx context.Context, store Store, arrayPath string, options *Options) (*Dataset, error) {
	if options == nil {
		options = &Options{}
	}
	err := cmp.Or(checkNotNegative("Concurrency", options.Concurrency),
		checkNotNegative("MaxFetch", options.MaxFetch),
		checkNotNegative("MaxBuffer", options.MaxBuffer), ctx.Err())
	if err != nil {
		return nil, err
	}
	d := &Dataset{
		store:       store,
		concurrency: cmp.Or(options.Concurrency, runtime.GOMAXPROCS(0)),
		limit:       min(sizeLimit(cmp.Or(options.MaxBuffer, 4<<30)), noLimit),
		storeFill:   options.StoreFill,
		locks:       new([256]sync.RWMutex),
	}
	if clean := path.Clean(strings.Trim(arrayPath, "/")); clean != "." {
		d.prefix = clean + "/"
	}
	metadata, err := d.metadata(ctx)
	if err != nil {
		return nil, err
	}
	if d.layout, err = ParseLayout(metadata); err != nil {
		return nil, err
	}
	if err := d.prepare(options); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Dataset) metadata(ctx context.Context) ([]byte, error) {
	v3, v2 := d.prefix+"zarr.json", d.prefix+".zarray"
	for _, key := range []string{v3, v2} {
		text, _, err := d.fetch(ctx, key, 0, -1, place{limit: d.limit})
		if text != nil || err != nil {
			return text, err
		}
	}
	return nil, fmt.Errorf("zarrplan: the store has neither %q nor %q: %w", v3, v2, fs.ErrNotExist)
}

func (d *Dataset) prepare(options *Options) (err error) {
	if d.dataType, err = d.layout.DataType(); err != nil {
		return err
	}
	d.kind = goKind(d.dataType.Name)
	if d.options, err = transferOptions(d.layout, options); err != nil {
		return err
	}
	known := standardCodecs(d.limit)
	maps.Copy(known, options.Codecs)
	d.chains = make([]chain, d.layout.shardLevels+1)
	for level := range d.chains {
		declared, err := d.layout.Codecs(level)
		if err != nil {
			return err
		}
		if d.chains[level], err = newChain(declared, known); err != nil {
			return err
		}
	}
	d.cells = newCellReader(d)
	d.whole, err = d.layout.Transform()
	return err
}

// Close frees the library's memory. Reads and writes under way finish. It always returns nil.
func (d *Dataset) Close() error {
	if d.cells != nil && d.cells.shard != nil {
		d.cells.shard.Close()
	}
	if d.whole != nil {
		d.whole.Close()
	}
	if d.layout != nil {
		d.layout.Close()
	}
	return nil
}

// Shape returns the array's shape.
func (d *Dataset) Shape() []int64 {
	if d.whole == nil {
		return nil
	}
	return d.whole.Shape()
}

// DataType returns the data type, as [Layout.DataType] does.
func (d *Dataset) DataType() Extension { return d.dataType }

// ItemSize returns the size in bytes of a cell.
func (d *Dataset) ItemSize() int { return int(d.options.item_size) }

// Layout returns what the metadata says. It is closed with the Dataset, and must not be before.
func (d *Dataset) Layout() *Layout { return d.layout }

// Select returns a selection of the array, for a [Target]. See [Transform.Select].
func (d *Dataset) Select(mode Mode, selectors ...Selector) (*Transform, error) {
	if d.whole == nil {
		return nil, errClosed()
	}
	return d.whole.Select(mode, selectors...)
}

var lockSeed = maphash.MakeSeed()

// lockOf returns the lock of a stored object. A goroutine holds at most one.
func (d *Dataset) lockOf(key string) *sync.RWMutex {
	return &d.locks[maphash.String(lockSeed, key)%uint64(len(d.locks))]
}

// fetch returns a range of an object, or all of it for size -1, or nil if it is not stored. The
// object's length is -1 if that is not known.
func (d *Dataset) fetch(
	ctx context.Context, key string, offset, size int64, to place,
) (data []byte, length int64, err error) {
	if store, places := d.store.(placingStore); places {
		data, length, err = store.getAt(key, offset, size, to)
	} else if size < 0 {
		data, err = d.store.Get(ctx, key)
		length = int64(len(data))
	} else {
		data, length, err = d.store.GetRange(ctx, key, offset, size)
	}
	switch {
	case err == nil:
		return notNil(data), length, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, -1, nil
	}
	return nil, -1, fmt.Errorf("zarrplan: getting %q: %w", key, err)
}
