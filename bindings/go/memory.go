package zarrplan

import (
	"math"
	"sync"
)

// A sizeLimit bounds a buffer whose size comes from a store, since Go cannot recover from running
// out of memory.
type sizeLimit int64

const noLimit sizeLimit = math.MaxInt

func (limit sizeLimit) check(what string, size int64) error {
	if size > int64(limit) {
		return errorf(ErrLimit,
			"%s needs %d bytes, but Options.MaxBuffer is %d", what, size, int64(limit))
	}
	return nil
}

var sparePool = sync.Pool{New: func() any { return new([]byte) }}

// A place is where bytes that are on their way should go.
type place struct {
	exact []byte  // for bytes of just this length, if not nil
	spare *[]byte // for any others, if not nil; it grows
	limit sizeLimit
}

func (p place) room(what string, size int64) ([]byte, error) {
	if p.exact != nil && int64(len(p.exact)) == size {
		return p.exact, nil
	}
	if err := p.limit.check(what, size); err != nil {
		return nil, err
	}
	if p.spare == nil {
		return make([]byte, size), nil
	}
	if int64(cap(*p.spare)) < size {
		*p.spare = make([]byte, size)
	}
	return (*p.spare)[:size:size], nil
}
