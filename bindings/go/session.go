package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

type cStore = *C.zarrplan_store

// Options tunes a [Dataset]. A field that is zero has its default.
type Options struct {
	// Codecs adds to the library's own, or replaces one of them by its name.
	Codecs Codecs
	// Concurrency is the most threads that compute, or call a store of yours, for one call. The
	// default is GOMAXPROCS; a store of yours that goes across a network wants more.
	Concurrency int
	// Byte ranges of an object that are at most MaxGap apart are fetched as one, up to MaxFetch
	// bytes. For a store of yours the defaults are 1 MiB and 16 MiB, and the built-in stores choose
	// their own. A negative MaxGap allows no gap.
	MaxGap, MaxFetch int64
	// MaxBuffer is the size in bytes of the largest chunk, shard or result of [Read] that is
	// allocated. A larger one fails with [ErrLimit]. The default is 4 GiB.
	MaxBuffer int64
	// StoreFill stores a chunk that holds only the fill value, rather than leave it out.
	StoreFill bool
	// CacheSize is the bytes of shard indexes and decoded chunks to keep, for all of a store's arrays
	// together. The default is 64 MiB, and a negative size keeps nothing.
	CacheSize int64
	// Unchanging promises that only Datasets opened on this same [Store] change it. The cache then
	// goes unchecked, and also serves a store of yours that is no [VersionedStore].
	Unchanging bool
	// NoSync lets a write to a folder return before its files are on the disk.
	NoSync bool
	// Progress is told how much of a call's work is done. To stop the call, cancel its context.
	Progress func(done, total int64)
}

func (o *Options) settings(limit sizeLimit) []C.zarrplan_setting {
	var list []C.zarrplan_setting
	set := func(name C.int32_t, isGiven bool, value int64) {
		if isGiven {
			list = append(list, C.zarrplan_setting{name: name, value: C.int64_t(max(value, 0))})
		}
	}
	set(C.ZARRPLAN_SETTING_THREADS, true, int64(cmp.Or(o.Concurrency, runtime.GOMAXPROCS(0))))
	set(C.ZARRPLAN_SETTING_MAX_BUFFER, true, int64(limit))
	set(C.ZARRPLAN_SETTING_MAX_GAP, o.MaxGap != 0, o.MaxGap)
	set(C.ZARRPLAN_SETTING_MAX_FETCH, o.MaxFetch != 0, o.MaxFetch)
	set(C.ZARRPLAN_SETTING_CACHE_SIZE, o.CacheSize != 0, o.CacheSize)
	set(C.ZARRPLAN_SETTING_STORE_FILL, o.StoreFill, 1)
	set(C.ZARRPLAN_SETTING_UNCHANGING, o.Unchanging, 1)
	set(C.ZARRPLAN_SETTING_SYNC, o.NoSync, 0)
	return list
}

// A session is a store with one set of options.
type session struct {
	store     Store
	shared    *handle[cStore] // Whoever keeps the session acquires it.
	codecs    map[string]*hostCodec
	callsBack bool // into a store or a codec that is written in Go
	limit     sizeLimit
	progress  func(done, total int64)
}

// beside is the session for a call that also uses another's store and codecs.
func (s session) beside(other *session) *session {
	s.callsBack = s.callsBack || other.callsBack
	return &s
}

// withSession lends function the library's form of a store, with the options applied.
func withSession(store Store, options *Options, function func(*session, cStore) error) error {
	if options == nil {
		options = &Options{}
	}
	err := cmp.Or(checkNotNegative("Concurrency", options.Concurrency),
		checkNotNegative("MaxFetch", options.MaxFetch), checkNotNegative("MaxBuffer", options.MaxBuffer))
	if err != nil {
		return err
	}
	s := &session{
		store:     store,
		codecs:    map[string]*hostCodec{},
		callsBack: !isBuiltIn(store),
		limit:     min(sizeLimit(cmp.Or(options.MaxBuffer, 4<<30)), noLimit),
		progress:  options.Progress,
	}
	if s.shared, err = share(store); err != nil {
		return err
	}
	defer s.shared.release()
	var own cStore
	defer func() { C.zarrplan_store_free(own) }()
	err = call(func(e *cError) cStatus {
		settings := options.settings(s.limit)
		return C.zarrplan_store_with_settings(s.shared.pointer, cLen(settings), first(settings), &own, e)
	})
	for name, create := range options.Codecs {
		if without := own; err == nil && create != nil {
			s.codecs[name], s.callsBack = &hostCodec{name: name, create: create}, true
			own, err = withHostCodec(without, s.codecs[name])
			C.zarrplan_store_free(without)
		}
	}
	if err != nil {
		return err
	}
	return function(s, own)
}

// onPath runs a C function on a key or a path in a store.
func onPath(
	ctx context.Context, store Store, path string, options *Options,
	function func(cStore, *C.char, *cError) cStatus,
) error {
	return withSession(store, options, func(s *session, own cStore) error {
		return s.onPath(ctx, own, path, function)
	})
}

func (s *session) onPath(
	ctx context.Context, own cStore, path string, function func(cStore, *C.char, *cError) cStatus,
) error {
	if err := checkText(path); err != nil {
		return err
	}
	return s.run(ctx, func(m *monitor, e *cError) cStatus {
		return m.onStore(own, e, func(store cStore) cStatus { return function(store, cText(path), e) })
	})
}

// sharedStores has a *handle[cStore] for each store in use, so that the arrays of one store have
// the same locks and cache. An entry goes when its last user releases it.
var sharedStores sync.Map

// share returns a handle that it has acquired for the caller.
func share(store Store) (*handle[cStore], error) {
	switch store := store.(type) {
	case nil:
		return nil, errorf(ErrInvalidArgument, "the store is nil")
	case *MemoryStore:
		return store.share()
	}
	key := identity(store)
	for {
		if entry, found := sharedStores.Load(key); found {
			if h := entry.(*handle[cStore]); h.acquire() {
				return h, nil
			}
			sharedStores.CompareAndDelete(key, entry)
		}
		h := new(handle[cStore])
		h.users.Store(1)
		h.free = func(store cStore) {
			sharedStores.CompareAndDelete(key, h)
			C.zarrplan_store_free(store)
		}
		var err error
		if h.pointer, err = openStore(store); err != nil {
			return nil, err
		}
		if _, wasOvertaken := sharedStores.LoadOrStore(key, h); !wasOvertaken {
			return h, nil
		}
		h.release()
	}
}

// identity is equal for equal stores. One that == cannot compare, such as a struct with a map,
// counts as equal to its copies.
func identity(store Store) any {
	value := reflect.ValueOf(store)
	if value.Comparable() && value.Equal(value) {
		return store
	}
	copied := reflect.New(value.Type())
	copied.Elem().Set(value)
	return [2]any{value.Type(), string(unsafe.Slice((*byte)(copied.UnsafePointer()), value.Type().Size()))}
}

func openStore(store Store) (out cStore, err error) {
	place, isPlace := placeOf(store)
	if !isPlace {
		err = newHostStore(store, &out)
	} else if err = checkText(place); err == nil {
		err = call(func(e *cError) cStatus { return C.zarrplan_store_open(cText(place), 0, nil, &out, e) })
	}
	return out, err
}

func checkWritable(store Store) error {
	if _, isWritable := store.(WritableStore); !isWritable && store != nil {
		return errorf(ErrUnsupported, "%s is read-only: it has no Put and Delete", storeName(store))
	}
	return nil
}

// storeName is what messages call a store.
func storeName(store Store) string {
	if location, isPlace := placeOf(store); isPlace {
		if address, err := url.Parse(location); err == nil && address.Host != "" {
			return address.Scheme + "://" + address.Host + address.Path // The rest may hold a secret.
		}
		return location
	}
	switch store := store.(type) {
	case *MemoryStore:
		return "the memory store"
	case files:
		return fmt.Sprintf("the file system %T", store.system)
	}
	return fmt.Sprintf("the store %T", store)
}

var advice = strings.NewReplacer(
	"the setting MAX_BUFFER", "Options.MaxBuffer",
	"register a codec of that name", "add it to Options.Codecs")

// reword puts an error of the library in Go's terms.
func (s *session) reword(err error) error {
	e, isOurs := err.(*Error)
	if !isOurs {
		return err
	}
	// The library joins a store and a key as a path, which reads badly after a mere name.
	name := storeName(s.store)
	_, isPlace := placeOf(s.store)
	if rest, isInside := strings.CutPrefix(e.Message, name+"/"); isInside && !isPlace {
		if key, fault, found := strings.Cut(rest, ": "); found {
			e.Message = fmt.Sprintf("%q in %s: %s", key, name, fault)
		}
	}
	e.Message = advice.Replace(e.Message)
	return withErrno(e)
}
