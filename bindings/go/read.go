package zarrplan

/*
#include <zarrplan.h>

typedef struct {
	zarrplan_status status;
	zarrplan_step step;
} described;

static described describe(const zarrplan_read *read, int64_t step, zarrplan_error *e) {
	described d = {0};
	d.status = zarrplan_read_step(read, step, &d.step, e);
	return d;
}

typedef struct {
	zarrplan_status status;
	zarrplan_read *next;
	int64_t count;
} advanced;

static advanced advance(const zarrplan_read *read, int64_t step, const uint8_t *bytes, int64_t size,
		int64_t object_size, uint8_t *request, size_t request_size, zarrplan_error *e) {
	advanced a = {0};
	if (object_size >= 0) {
		a.status = zarrplan_read_check_size(read, step, object_size, e);
	}
	if (a.status == ZARRPLAN_OK) {
		a.status = zarrplan_read_advance(read, step, bytes, size, request, request_size, &a.next, e);
	}
	a.count = zarrplan_read_step_count(a.next);
	return a;
}
*/
import "C"

// readSteps takes all the steps of a handle. Those of the first have no key yet; the others are
// about one object, and follow from the bytes that are held.
func (j job) readSteps(read cRead, count int64, key string, held []byte) error {
	if count == 1 {
		return j.readStep(read, 0, key, held)
	}
	return j.each(count, func(j job, number int64) error {
		return j.readStep(read, number, key, held)
	})
}

func (j job) readStep(read cRead, number int64, key string, held []byte) (err error) {
	if err := j.ctx.Err(); err != nil {
		return err
	}
	if key == "" {
		key, err = j.keyOf(func(out *C.char, room C.size_t, length *C.size_t, e *cError) cStatus {
			return C.zarrplan_read_key(read, C.int64_t(number), out, room, length, e)
		})
		if err != nil {
			return err
		}
		lock := j.lockOf(key)
		lock.RLock()
		defer lock.RUnlock()
	}
	var d C.described
	err = call(func(e *cError) cStatus {
		d = C.describe(read, C.int64_t(number), e)
		return d.status
	})
	if err != nil {
		return err
	}
	spare := sparePool.Get().(*[]byte)
	defer sparePool.Put(spare)
	data, objectSize, err := j.bytesOfStep(d.step, key, held, spare)
	if err != nil {
		return err
	}
	var a C.advanced
	err = call(func(e *cError) cStatus {
		a = C.advance(read, C.int64_t(number), cBytes(data), storedSize(data),
			C.int64_t(objectSize), cBytes(j.request), cLen(j.request), e)
		return a.status
	})
	if err != nil || a.next == nil {
		return err
	}
	defer transfer{read: a.next}.free()
	return j.readSteps(a.next, int64(a.count), key, data)
}

func (j job) bytesOfStep(
	step C.zarrplan_step, key string, held []byte, spare *[]byte,
) (data []byte, objectSize int64, err error) {
	to := place{spare: spare, limit: j.limit}
	if step.direct_offset >= 0 {
		to.exact = j.request[step.direct_offset:][:step.result_size:step.result_size]
	}
	if step.kind != C.ZARRPLAN_STEP_DECODE {
		return j.fetch(j.ctx, key, int64(step.offset), int64(step.size), to)
	}
	if step.result_size >= 0 {
		if data, err = to.room("a decoded chunk", int64(step.result_size)); err != nil {
			return nil, -1, err
		}
	}
	data, err = j.chains[step.level].decode(key, data, held[step.offset:][:step.size:step.size])
	return data, -1, err
}

// storedSize is the library's spelling of a length, where nil is what is not stored.
func storedSize(data []byte) C.int64_t {
	if data == nil {
		return -1
	}
	return C.int64_t(len(data))
}
