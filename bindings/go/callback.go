package zarrplan

/*
#include <stdbool.h>
#include <zarrplan.h>

// A context is the number of a cgo.Handle. Go must not hold that in a pointer, so C converts it.
extern int32_t zarrplan_go_answer(uintptr_t handle, void *request);

enum verb { GET, PUT, REMOVE, LIST, DECODE, ENCODE };

typedef struct {
	enum verb verb;
	uintptr_t monitor;
	const char *text; // a key, a prefix or a configuration
	const void *bytes;
	size_t byte_count;
	int64_t offset, size;
	zarrplan_reply *reply;
	zarrplan_error *error;
} request;

#define ASK(verb, ...) zarrplan_go_answer((uintptr_t)context, \
	&(request){verb, (uintptr_t)call, text, .error = error, __VA_ARGS__})

static zarrplan_status on_get(void *context, void *call, const char *text, int64_t offset,
		int64_t size, zarrplan_reply *reply, zarrplan_error *error) {
	return ASK(GET, .offset = offset, .size = size, .reply = reply);
}

static zarrplan_status on_put(void *context, void *call, const char *text, const void *bytes,
		size_t count, zarrplan_error *error) {
	return ASK(PUT, .bytes = bytes, .byte_count = count);
}

static zarrplan_status on_remove(void *context, void *call, const char *text, zarrplan_error *error) {
	return ASK(REMOVE);
}

static zarrplan_status on_list(void *context, void *call, const char *text, zarrplan_reply *reply,
		zarrplan_error *error) {
	return ASK(LIST, .reply = reply);
}

static zarrplan_status on_decode(void *context, void *call, const char *text, const void *bytes,
		size_t count, int64_t size, zarrplan_reply *reply, zarrplan_error *error) {
	return ASK(DECODE, .bytes = bytes, .byte_count = count, .size = size, .reply = reply);
}

static zarrplan_status on_encode(void *context, void *call, const char *text, const void *bytes,
		size_t count, int64_t size, zarrplan_reply *reply, zarrplan_error *error) {
	return ASK(ENCODE, .bytes = bytes, .byte_count = count, .size = size, .reply = reply);
}

static int32_t on_progress(void *context, int64_t done, int64_t total) {
	return zarrplan_go_answer((uintptr_t)context, (int64_t[]){done, total});
}

static void on_release(void *context) { zarrplan_go_answer((uintptr_t)context, NULL); }

static zarrplan_status store_from_go(const char *name, uintptr_t handle, bool writes, bool lists,
		bool has_versions, zarrplan_store **out, zarrplan_error *e) {
	zarrplan_host_store host = {on_get, writes ? on_put : NULL, writes ? on_remove : NULL,
		lists ? on_list : NULL, on_release, (void *)handle,
		ZARRPLAN_HOST_THREAD_SAFE | (has_versions ? ZARRPLAN_HOST_VERSIONS : 0), 0};
	return zarrplan_store_from_host(name, &host, out, e);
}

static zarrplan_status with_go_codec(const zarrplan_store *store, const char *name, uintptr_t handle,
		zarrplan_store **out, zarrplan_error *e) {
	zarrplan_host_codec codec =
		{on_decode, on_encode, on_release, (void *)handle, ZARRPLAN_HOST_THREAD_SAFE};
	return zarrplan_store_with_codec(store, name, &codec, out, e);
}

// These return NULL on failure, since an output that Go passes by pointer moves to the heap.
static zarrplan_store *monitored_store(const zarrplan_store *store, uintptr_t handle, zarrplan_error *e) {
	zarrplan_store *out;
	zarrplan_store_with_monitor(store, &(zarrplan_monitor){on_progress, (void *)handle}, &out, e);
	return out;
}

static zarrplan_array *monitored_array(const zarrplan_array *array, uintptr_t handle, zarrplan_error *e) {
	zarrplan_array *out;
	zarrplan_array_with_monitor(array, &(zarrplan_monitor){on_progress, (void *)handle}, &out, e);
	return out;
}

static zarrplan_status reply_bytes(zarrplan_reply *reply, const uint8_t *bytes, size_t size) {
	return zarrplan_reply_bytes(reply, bytes, size);
}
*/
import "C"

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"runtime/cgo"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"
)

// serve runs a store's or a codec's part of a request. An error gets the status of failure.
func serve(r *C.request, failure cStatus, work func(*monitor) (cStatus, error)) int32 {
	m, status := cgo.Handle(r.monitor).Value().(*monitor), cStatus(C.ZARRPLAN_OK)
	if m.storeCtx.Err() != nil {
		return C.ZARRPLAN_ERROR_CANCELLED
	}
	var text string
	err := m.shield(func() (err error) {
		if status, err = work(m); err != nil {
			text = err.Error()
		}
		return err
	})
	if err == nil {
		return int32(status)
	}
	// A request that was cancelled for another's fault has none of its own.
	if isCollateral := m.storeCtx.Err() != nil && m.ctx.Err() == nil; isCollateral || !m.fail(err) {
		return C.ZARRPLAN_ERROR_CANCELLED
	}
	message := unsafe.Slice((*byte)(unsafe.Pointer(&r.error.message[0])), len(r.error.message))
	message[copy(message[:len(message)-1], strings.TrimPrefix(text, errorPrefix))] = 0
	return int32(failure)
}

// givenBytes is the library's memory, which lasts only as long as the callback.
func givenBytes(r *C.request) []byte {
	if r.byte_count == 0 {
		return []byte{}
	}
	return unsafe.Slice((*byte)(r.bytes), r.byte_count)
}

// A hostStore is a store that is written in Go, as the library sees it.
type hostStore struct{ Store }

func newHostStore(store Store, out *cStore) error {
	_, writes := store.(WritableStore)
	_, lists := store.(ListingStore)
	_, hasVersions := store.(VersionedStore)
	handle := cgo.NewHandle(hostStore{store})
	err := call(func(e *cError) cStatus {
		return C.store_from_go(cText(storeName(store)), C.uintptr_t(handle),
			C.bool(writes), C.bool(lists), C.bool(hasVersions), out, e)
	})
	if err != nil {
		handle.Delete()
	}
	return err
}

func (s hostStore) Answer(request unsafe.Pointer) int32 {
	r := (*C.request)(request)
	return serve(r, C.ZARRPLAN_ERROR_IO, func(m *monitor) (status cStatus, err error) {
		switch key := C.GoString(r.text); r.verb {
		case C.GET:
			status, err = s.get(m, key, r)
		case C.LIST:
			status, err = s.list(m.storeCtx, key, r.reply)
		case C.REMOVE:
			err = s.Store.(WritableStore).Delete(m.storeCtx, key)
		default:
			err = s.Store.(WritableStore).Put(m.storeCtx, key, bytes.Clone(givenBytes(r)))
		}
		if (r.verb == C.GET || r.verb == C.REMOVE) && errors.Is(err, fs.ErrNotExist) {
			return C.ZARRPLAN_ERROR_NOT_FOUND, nil
		}
		return status, err
	})
}

func (s hostStore) get(m *monitor, key string, r *C.request) (status cStatus, err error) {
	var data []byte
	var version string
	offset, size, length := int64(r.offset), int64(r.size), int64(-1)
	whileWatching(r.reply, m.cancel, func() {
		switch store := s.Store.(type) {
		case files:
			data, length, err = store.read(key, offset, size, m.limit)
		case VersionedStore:
			data, length, version, err = store.GetVersioned(m.storeCtx, key, offset, size)
		default:
			if size < 0 {
				data, err = store.Get(m.storeCtx, key)
			} else {
				data, length, err = store.GetRange(m.storeCtx, key, offset, size)
			}
		}
	})
	if err != nil {
		return status, err
	}
	if status = C.reply_bytes(r.reply, cBytes(data), cLen(data)); status == C.ZARRPLAN_OK {
		// In hexadecimal, since a version may hold a NUL.
		status = C.zarrplan_reply_object(r.reply, C.int64_t(length), cText(hex.EncodeToString([]byte(version))))
	}
	return status, nil
}

// whileWatching runs a get, and cancels it if the call stops meanwhile for a fault that the library
// found, such as another chunk's damage. An empty reply then fails.
func whileWatching(reply *C.zarrplan_reply, cancel, get func()) {
	const turn = 20 * time.Millisecond
	var mutex sync.Mutex
	var timer *time.Timer
	mutex.Lock()
	timer = time.AfterFunc(turn, func() {
		mutex.Lock()
		defer mutex.Unlock()
		if reply != nil && C.reply_bytes(reply, nil, 0) != C.ZARRPLAN_OK {
			cancel()
		} else if reply != nil {
			timer.Reset(turn)
		}
	})
	mutex.Unlock()
	defer func() {
		mutex.Lock()
		defer mutex.Unlock()
		timer.Stop()
		reply = nil
	}()
	get()
}

func (s hostStore) list(ctx context.Context, prefix string, reply *C.zarrplan_reply) (cStatus, error) {
	keys, err := s.Store.(ListingStore).ListKeys(ctx, prefix)
	if err == nil {
		err = checkText(keys...)
	}
	status := cStatus(C.ZARRPLAN_OK)
	for i := 0; i < len(keys) && err == nil && status == C.ZARRPLAN_OK; i++ {
		status = C.zarrplan_reply_key(reply, cText(keys[i]))
	}
	return status, err
}

func withHostCodec(store cStore, codec *hostCodec) (out cStore, err error) {
	if err := checkText(codec.name); err != nil {
		return nil, err
	}
	handle := cgo.NewHandle(codec)
	err = call(func(e *cError) cStatus {
		return C.with_go_codec(store, cText(codec.name), C.uintptr_t(handle), &out, e)
	})
	if err != nil {
		handle.Delete()
	}
	return out, err
}

var chunkPool = sync.Pool{New: func() any { return new([]byte) }}

func (c *hostCodec) Answer(request unsafe.Pointer) int32 {
	r, failure := (*C.request)(request), cStatus(C.ZARRPLAN_ERROR_PARSE)
	if r.verb == C.ENCODE {
		failure = C.ZARRPLAN_ERROR_INVALID_ARGUMENT
	}
	return serve(r, failure, func(*monitor) (status cStatus, err error) {
		var data []byte
		switch codec, fault := c.configured(C.GoString(r.text)); {
		case fault != nil:
			err = fault
		case r.verb == C.ENCODE:
			data, err = codec.Encode(givenBytes(r))
		case r.size < 0:
			data, err = codec.Decode(nil, givenBytes(r))
		default:
			chunk := chunkPool.Get().(*[]byte)
			defer chunkPool.Put(chunk)
			*chunk = slices.Grow(*chunk, int(r.size))
			data, err = codec.Decode((*chunk)[:r.size:r.size], givenBytes(r))
		}
		if err != nil {
			return status, err
		}
		return C.reply_bytes(r.reply, cBytes(data), cLen(data)), nil
	})
}

// onStore runs a C function on a store, which reports to the monitor unless that is nil.
func (m *monitor) onStore(store cStore, e *cError, function func(cStore) cStatus) cStatus {
	if m != nil {
		if store = C.monitored_store(store, C.uintptr_t(m.handle), e); store == nil {
			return e.status
		}
		defer C.zarrplan_store_free(store)
	}
	return function(store)
}

// onArray is onStore for an array.
func (m *monitor) onArray(array cArray, e *cError, function func(cArray) cStatus) cStatus {
	if m != nil {
		if array = C.monitored_array(array, C.uintptr_t(m.handle), e); array == nil {
			return e.status
		}
		defer C.zarrplan_array_free(array)
	}
	return function(array)
}
