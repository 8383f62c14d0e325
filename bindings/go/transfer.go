package zarrplan

/*
#include <stdbool.h>
#include <zarrplan.h>

// The C functions of this package join calls, each of which would cost as much as a small read's
// own work. They return structs, since what Go passes by pointer moves to the heap.
typedef struct {
	zarrplan_status status;
	zarrplan_read *read;
	zarrplan_write *write;
	int64_t count;
	size_t request_size;
} planned;

static planned plan_targets(bool writing, const zarrplan_layout *layout, zarrplan_options options,
		size_t count, const zarrplan_target *targets, zarrplan_error *e) {
	planned p = {0};
	if (writing) {
		p.status = zarrplan_write_create(layout, &options, count, targets, &p.write, e);
		p.count = zarrplan_write_part_count(p.write);
		p.request_size = zarrplan_write_request_size(p.write);
	} else {
		p.status = zarrplan_read_create(layout, &options, count, targets, &p.read, e);
		p.count = zarrplan_read_step_count(p.read);
		p.request_size = zarrplan_read_request_size(p.read);
	}
	return p;
}

static planned plan_selection(bool writing, const zarrplan_layout *layout, zarrplan_options options,
		const zarrplan_transform *whole, size_t count, const zarrplan_selector *selectors,
		zarrplan_error *e) {
	zarrplan_transform *selected;
	planned p = {.status =
		zarrplan_transform_select(whole, count, selectors, ZARRPLAN_SELECT_NUMPY, &selected, e)};
	if (p.status == ZARRPLAN_OK) {
		p = plan_targets(writing, layout, options, 1, &(zarrplan_target){.transform = selected}, e);
		zarrplan_transform_free(selected);
	}
	return p;
}
*/
import "C"

import (
	"context"
	"runtime"
	"slices"
	"sync"
)

type (
	cOptions = C.zarrplan_options
	cRead    = *C.zarrplan_read
	cWrite   = *C.zarrplan_write
)

type direction bool

const reading, writing direction = false, true

// A transfer is a planned read or write. It lives within one call, so it needs no handle.
type transfer struct {
	read        cRead
	write       cWrite
	count       int64 // of steps or parts
	requestSize int64
}

func transferOf(p C.planned) transfer {
	return transfer{p.read, p.write, int64(p.count), int64(p.request_size)}
}

func (t transfer) free() {
	if t.read != nil {
		C.zarrplan_read_free(t.read)
	} else {
		C.zarrplan_write_free(t.write)
	}
}

func (t transfer) run(ctx context.Context, d *Dataset, request []byte) error {
	j := job{Dataset: d, ctx: ctx, request: request}
	if t.read != nil {
		return j.readSteps(t.read, t.count, "", nil)
	}
	return j.writeObjects(t.write, t.count)
}

// transferOptions returns options that point into the layout.
func transferOptions(l *Layout, given *Options) (cOptions, error) {
	var options cOptions
	err := l.handle.call(func(layout cLayout, e *cError) cStatus {
		return C.zarrplan_layout_options(layout, &options, e)
	})
	if given.MaxGap != 0 {
		options.max_gap = C.int64_t(max(given.MaxGap, 0))
	}
	if given.MaxFetch != 0 {
		options.max_fetch = C.int64_t(given.MaxFetch)
	}
	return options, err
}

func (d *Dataset) planSelection(way direction, selectors []Selector) (transfer, error) {
	var p C.planned
	err := withSelectors(selectors, func(list []C.zarrplan_selector) error {
		return d.whole.handle.use(func(whole cTransform) error {
			return d.layout.handle.call(func(layout cLayout, e *cError) cStatus {
				p = C.plan_selection(C.bool(way), layout, d.options, whole, cLen(list), first(list), e)
				return p.status
			})
		})
	})
	return transferOf(p), err
}

func (d *Dataset) planTargets(way direction, targets []Target, elementSize int64) (transfer, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	list := make([]C.zarrplan_target, 0, len(targets))
	held := make([]*handle[cTransform], 0, len(targets))
	defer func() {
		for _, h := range held {
			h.release()
		}
	}()
	for i, target := range targets {
		if err := target.check(i, elementSize); err != nil {
			return transfer{}, err
		}
		h := target.Transform.handle
		if !h.acquire() {
			return transfer{}, errClosed()
		}
		held = append(held, h)
		// A copy, since cgo checks the whole object that a caller's slice is part of.
		strides := cInts(slices.Clone(target.Strides))
		pinner.Pin(strides)
		list = append(list,
			C.zarrplan_target{transform: h.pointer, offset: C.int64_t(target.Offset), strides: strides})
	}
	var p C.planned
	err := d.layout.handle.call(func(layout cLayout, e *cError) cStatus {
		p = C.plan_targets(C.bool(way), layout, d.options, cLen(list), first(list), e)
		return p.status
	})
	return transferOf(p), err
}

func (t Target) check(number int, elementSize int64) error {
	if t.Transform == nil {
		return errorf(ErrInvalidArgument, "target %d has no Transform", number)
	}
	splits := func(bytes int64) bool { return bytes%elementSize != 0 }
	if splits(t.Offset) || slices.ContainsFunc(t.Strides, splits) {
		return errorf(ErrInvalidArgument,
			"target %d has the offset %d and strides %v, in bytes, but an element has %d",
			number, t.Offset, t.Strides, elementSize)
	}
	return checkOptional("Strides", t.Strides, len(t.Transform.shape))
}

// A keyBuffer is in the heap for good, so that a key costs only its string.
type keyBuffer struct {
	text   []byte
	length C.size_t
}

var keyPool = sync.Pool{New: func() any { return &keyBuffer{text: make([]byte, 64)} }}

// keyOf returns the key in the store that a C function writes, as snprintf does.
func (d *Dataset) keyOf(write func(*C.char, C.size_t, *C.size_t, *cError) cStatus) (string, error) {
	b := keyPool.Get().(*keyBuffer)
	defer keyPool.Put(b)
	for ; ; b.text = make([]byte, b.length+1) {
		err := call(func(e *cError) cStatus {
			return write(cChars(b.text), cLen(b.text), &b.length, e)
		})
		if err != nil {
			return "", err
		}
		if b.length < cLen(b.text) {
			return d.prefix + string(b.text[:b.length]), nil
		}
	}
}
