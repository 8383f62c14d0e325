package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"cmp"
	"context"
)

// Copy copies an array or a view into another of the same shape, using about memory bytes. The two
// may differ in their stores, chunks, codecs and types of number, and must be different stored
// arrays. The source's Options.Progress is told of the work. A copy that fails can be run again.
func Copy(ctx context.Context, target, source *Dataset, memory int64) error {
	return CopyPart(ctx, target, source, memory, 0, 1)
}

// CopyPart does one of the parts of a [Copy], counted from 0. The parts write different objects, so
// each can go to a program or a machine of its own.
func CopyPart(ctx context.Context, target, source *Dataset, memory int64, part, parts int) error {
	if err := target.checkWritable(); err != nil {
		return err
	}
	return source.array.use(func(from cArray) error {
		noteWritten(target.session.store, cellCount(append(target.Shape(), int64(cmp.Or(target.itemSize, 16)))))
		return target.array.use(func(to cArray) error {
			return source.session.beside(target.session).run(ctx, func(m *monitor, e *cError) cStatus {
				return m.onArray(from, e, func(from cArray) cStatus {
					return C.zarrplan_array_copy(from, to, C.int64_t(memory), C.int64_t(part), C.int64_t(parts), e)
				})
			})
		})
	})
}
