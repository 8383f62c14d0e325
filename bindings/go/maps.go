package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"
)

// MapKind tells how a storage coordinate follows from a request cell.
type MapKind int32

const (
	ConstantMap MapKind = C.ZARRPLAN_MAP_CONSTANT // Offset
	AffineMap   MapKind = C.ZARRPLAN_MAP_AFFINE   // Offset + Stride * the coordinate on RequestAxis
	ArrayMap    MapKind = C.ZARRPLAN_MAP_ARRAY    // Offset + Stride * Values[position]
)

func (k MapKind) String() string {
	switch k {
	case ConstantMap:
		return "constant"
	case AffineMap:
		return "affine"
	case ArrayMap:
		return "array"
	}
	return fmt.Sprintf("MapKind(%d)", int32(k))
}

// Map is what a transform says about one storage axis. Fields that the kind does not use are
// ignored, or zero.
type Map struct {
	Kind           MapKind
	Offset, Stride int64
	RequestAxis    int
	// Values is an array in C order. Its Shape has, on each request axis, the request's extent or 1.
	Values, Shape []int64
}

// NewTransformFromMaps returns a transform over a box, with a map for each storage axis. A nil
// origin means zeros.
func NewTransformFromMaps(origin, shape []int64, maps ...Map) (*Transform, error) {
	if err := checkOptional("origin", origin, len(shape)); err != nil {
		return nil, err
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	list := make([]C.zarrplan_map, len(maps))
	for axis, m := range maps {
		list[axis] = C.zarrplan_map{kind: C.int32_t(m.Kind), offset: C.int64_t(m.Offset),
			stride: C.int64_t(m.Stride), request_axis: C.size_t(m.RequestAxis)}
		if m.Kind != ArrayMap {
			continue
		}
		if len(m.Shape) != len(shape) || !fillsShape(len(m.Values), m.Shape) {
			return nil, errorf(ErrShapeMismatch,
				"map %d has %d values and the shape %v, in a request of rank %d",
				axis, len(m.Values), m.Shape, len(shape))
		}
		pinner.Pin(first(m.Values))
		pinner.Pin(first(m.Shape))
		list[axis].dtype = C.ZARRPLAN_DTYPE_INT64
		list[axis].data, list[axis].shape = unsafe.Pointer(first(m.Values)), cInts(m.Shape)
	}
	return makeTransform(func(out *cTransform) error {
		return call(func(e *cError) cStatus {
			return C.zarrplan_transform_create_from_maps(
				cLen(shape), cInts(origin), cInts(shape), cLen(list), first(list), out, e)
		})
	})
}

// Map returns the map of a storage axis.
func (t *Transform) Map(axis int) (Map, error) {
	if err := checkNotNegative("axis", axis); err != nil {
		return Map{}, err
	}
	var result Map
	err := t.handle.call(func(from cTransform, e *cError) cStatus {
		var m C.zarrplan_map
		status := C.zarrplan_transform_map(from, C.size_t(axis), &m, e)
		result = Map{Kind: MapKind(m.kind), Offset: int64(m.offset), Stride: int64(m.stride),
			RequestAxis: int(m.request_axis)}
		if status == C.ZARRPLAN_OK && result.Kind == ArrayMap {
			result.Shape = copyOut[int64](unsafe.Pointer(m.shape), cLen(t.shape))
		}
		return status
	})
	if err != nil || result.Kind != ArrayMap {
		return result, err
	}
	length, err := checkLength("the index array's size", cellCount(result.Shape), 1)
	if err != nil {
		return Map{}, err
	}
	result.Values, err = readInts(t.handle, length,
		func(from cTransform, out []int64, e *cError) cStatus {
			return C.zarrplan_transform_index_array(from, C.size_t(axis), cInts(out), cLen(out), e)
		})
	return result, err
}
