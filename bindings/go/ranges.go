package zarrplan

// #include <zarrplan.h>
import "C"

// ByteRange is a part of a stored object.
type ByteRange struct{ Offset, Size int64 }

// Absent returns the range of an inner chunk that is not stored.
func Absent() ByteRange { return ByteRange{-1, -1} }

// Coalesce merges ranges, given in any order, into few reads. A range joins a read if the gap is at
// most maxGap and the read stays within maxSize. Range i lies in reads[readOf[i]], and readOf[i] is
// -1 if it is [Absent].
func Coalesce(
	ranges []ByteRange, maxGap, maxSize int64,
) (reads []ByteRange, readOf []int64, err error) {
	offsets, sizes := splitRanges(ranges)
	readOffsets, readSizes := make([]int64, len(ranges)), make([]int64, len(ranges))
	readOf = make([]int64, len(ranges))
	var count C.size_t
	err = call(func(e *cError) cStatus {
		return C.zarrplan_ranges_coalesce(cLen(ranges), cInts(offsets), cInts(sizes),
			C.int64_t(maxGap), C.int64_t(maxSize),
			cInts(readOf), cInts(readOffsets), cInts(readSizes), &count, e)
	})
	if err != nil {
		return nil, nil, err
	}
	return joinRanges(readOffsets[:count], readSizes), readOf, nil
}

func splitRanges(ranges []ByteRange) (offsets, sizes []int64) {
	offsets, sizes = make([]int64, len(ranges)), make([]int64, len(ranges))
	for i, r := range ranges {
		offsets[i], sizes[i] = r.Offset, r.Size
	}
	return offsets, sizes
}

func joinRanges(offsets, sizes []int64) []ByteRange {
	ranges := make([]ByteRange, len(offsets))
	for i := range ranges {
		ranges[i] = ByteRange{offsets[i], sizes[i]}
	}
	return ranges
}
