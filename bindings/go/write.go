package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"unsafe"
)

type cPart = C.zarrplan_part

// A part is a chunk or shard that a write changes, in the stored object of a key.
type part struct {
	cPart
	write  cWrite
	number C.int64_t
	key    string
}

func partOf(write cWrite, number int64, key string) (part, error) {
	var described C.zarrplan_part
	err := call(func(e *cError) cStatus {
		return C.zarrplan_write_part(write, C.int64_t(number), &described, e)
	})
	return part{described, write, C.int64_t(number), key}, err
}

func (d *Dataset) writableStore() (WritableStore, error) {
	store, writable := d.store.(WritableStore)
	if !writable {
		return nil, errorf(ErrUnsupported, "the store is read-only: %T has no Put and Delete", d.store)
	}
	for _, chain := range d.chains {
		for _, codec := range chain {
			if codec.Encode == nil {
				return nil, errorf(ErrUnsupported,
					"the codec %q only decodes: add one that encodes to Options.Codecs", codec.name)
			}
		}
	}
	return store, nil
}

func (j job) writeObjects(write cWrite, count int64) error {
	store, err := j.writableStore()
	if err != nil {
		return err
	}
	return j.each(count, func(j job, number int64) error {
		key, err := j.keyOf(func(out *C.char, room C.size_t, length *C.size_t, e *cError) cStatus {
			return C.zarrplan_write_key(write, C.int64_t(number), out, room, length, e)
		})
		if err != nil {
			return err
		}
		p, err := partOf(write, number, key)
		if err != nil {
			return err
		}
		return j.writeObject(store, p)
	})
}

func (j job) writeObject(store WritableStore, p part) (err error) {
	lock := j.lockOf(p.key)
	lock.Lock()
	defer lock.Unlock()
	if err := j.ctx.Err(); err != nil {
		return err
	}
	var old []byte
	if p.needs_old != 0 {
		if old, _, err = j.fetch(j.ctx, p.key, 0, -1, place{limit: j.limit}); err != nil {
			return err
		}
	}
	object, err := j.rewrite(p, old)
	if err != nil {
		return err
	}
	if err := j.ctx.Err(); err != nil {
		return err
	}
	if object != nil {
		if err := store.Put(j.ctx, p.key, object); err != nil {
			return fmt.Errorf("zarrplan: putting %q: %w", p.key, err)
		}
	} else if err := store.Delete(j.ctx, p.key); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("zarrplan: deleting %q: %w", p.key, err)
	}
	return nil
}

// rewrite returns a part's new encoded bytes from its old ones. Either is nil if not stored.
func (j job) rewrite(p part, old []byte) (decoded []byte, err error) {
	if p.kind == C.ZARRPLAN_PART_CHUNK {
		decoded, err = j.rewriteChunk(p, old)
	} else {
		decoded, err = j.rewriteShard(p, old)
	}
	if err != nil || decoded == nil {
		return nil, err
	}
	return j.chains[p.level].encode(p.key, decoded)
}

func (j job) rewriteChunk(p part, old []byte) ([]byte, error) {
	chunk, err := place{limit: j.limit}.room("a decoded chunk", int64(p.chunk_size))
	if err != nil {
		return nil, err
	}
	var hasOld, isFill C.int32_t
	if old != nil {
		if old, err = j.chains[p.level].decode(p.key, chunk, old); err != nil {
			return nil, err
		}
		if len(old) != len(chunk) {
			return nil, errorf(ErrParse,
				"a chunk of %q has %d bytes, but should have %d", p.key, len(old), len(chunk))
		}
		copy(chunk, old)
		hasOld = 1
	}
	to, from := bufferOf(chunk), bufferOf(j.request)
	err = call(func(e *cError) cStatus {
		return C.zarrplan_write_chunk(p.write, p.number, hasOld, unsafe.Pointer(&to.bytes[0]), to.size,
			unsafe.Pointer(&from.bytes[0]), from.size, &isFill, e)
	})
	if err != nil || isFill != 0 && !j.storeFill {
		return nil, err
	}
	return chunk, nil
}

func (j job) rewriteShard(p part, encoded []byte) ([]byte, error) {
	if err := j.limit.check("a shard index", int64(p.index_size)); err != nil {
		return nil, err
	}
	old, inner, err := j.openShard(p, encoded)
	if err != nil {
		return nil, err
	}
	defer transfer{write: inner}.free()
	bodies := make([][]byte, C.zarrplan_write_part_count(inner))
	err = j.each(int64(len(bodies)), func(j job, number int64) error {
		if err := j.ctx.Err(); err != nil {
			return err
		}
		body, err := partOf(inner, number, p.key)
		if err != nil {
			return err
		}
		var oldBody []byte
		if body.needs_old != 0 {
			oldBody = old[body.offset:][:body.size:body.size]
		}
		bodies[number], err = j.rewrite(body, oldBody)
		return err
	})
	if err != nil {
		return nil, err
	}
	return j.assemble(inner, int(p.index_size), old, bodies)
}

// openShard returns the decoded old shard, and a handle to the parts inside it.
func (j job) openShard(p part, encoded []byte) (old []byte, inner cWrite, err error) {
	if encoded != nil {
		if old, err = j.chains[p.level].decode(p.key, nil, encoded); err != nil {
			return nil, nil, err
		}
	}
	index := bufferOf(rangeOf(old, int64(p.index_offset), int64(p.index_size)))
	err = call(func(e *cError) cStatus {
		return C.zarrplan_write_open(p.write, p.number,
			unsafe.Pointer(&index.bytes[0]), index.size, storedSize(old), &inner, e)
	})
	return old, inner, err
}

func (j job) assemble(inner cWrite, indexSize int, old []byte, bodies [][]byte) ([]byte, error) {
	sizes := make([]C.int64_t, len(bodies))
	for i, body := range bodies {
		sizes[i] = storedSize(body)
	}
	index, segments := make([]byte, indexSize), make([]C.zarrplan_segment, indexSize/16+2)
	var count C.size_t
	err := call(func(e *cError) cStatus {
		return C.zarrplan_write_assemble(inner, cLen(sizes), first(sizes),
			unsafe.Pointer(&index[0]), cLen(index), first(segments), cLen(segments), &count, e)
	})
	if err != nil || count == 0 {
		return nil, err
	}
	pieces, total := make([][]byte, count), int64(0)
	for i, segment := range segments[:count] {
		source := old
		if segment.source == C.ZARRPLAN_SEGMENT_INDEX {
			source = index
		} else if segment.source != C.ZARRPLAN_SEGMENT_OLD {
			source = bodies[segment.source]
		}
		pieces[i] = source[segment.offset:][:segment.size]
		total += int64(segment.size)
	}
	if err := j.limit.check("a shard", total); err != nil {
		return nil, err
	}
	return bytes.Join(pieces, nil), nil
}
