package zarrplan

// #include <zarrplan.h>
import "C"

// Compose returns the transform that applies inner and then t. Inner must map into t's domain.
func (t *Transform) Compose(inner *Transform) (result *Transform, err error) {
	err = inner.handle.use(func(inner cTransform) error {
		result, err = t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
			return C.zarrplan_transform_compose(from, inner, out, e)
		})
		return err
	})
	return result, err
}

// Translate adds shift to every storage coordinate.
func (t *Transform) Translate(shift []int64) (*Transform, error) {
	return t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
		return C.zarrplan_transform_translate(from, cLen(shift), cInts(shift), out, e)
	})
}

// TranslateDomainBy adds shift to every request coordinate. Each cell keeps its place in storage.
func (t *Transform) TranslateDomainBy(shift []int64) (*Transform, error) {
	return t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
		return C.zarrplan_transform_translate_domain_by(from, cLen(shift), cInts(shift), out, e)
	})
}

// TranslateDomainTo moves the request's origin. Each cell keeps its place in storage.
func (t *Transform) TranslateDomainTo(origin []int64) (*Transform, error) {
	return t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
		return C.zarrplan_transform_translate_domain_to(from, cLen(origin), cInts(origin), out, e)
	})
}

// Permute reorders the request's axes: new axis i is old axis order[i], as in NumPy's transpose.
func (t *Transform) Permute(order []int64) (*Transform, error) {
	return t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
		return C.zarrplan_transform_permute(from, cLen(order), cInts(order), out, e)
	})
}

// Invert returns the transform from storage back to the request. It exists when every map is a
// constant or has a stride of 1 or -1, and each request axis is read once or has extent 1.
func (t *Transform) Invert() (*Transform, error) {
	return t.derive(func(from cTransform, out *cTransform, e *cError) cStatus {
		return C.zarrplan_transform_invert(from, out, e)
	})
}

// Apply returns the storage coordinates of a request cell.
func (t *Transform) Apply(cell []int64) ([]int64, error) {
	return t.apply(1, len(cell), cell)
}

// ApplyAll is Apply for count cells, whose coordinates stand one cell after another.
func (t *Transform) ApplyAll(count int, cells []int64) ([]int64, error) {
	if !fillsShape(len(cells), []int64{int64(count), int64(len(t.shape))}) {
		return nil, errorf(ErrShapeMismatch,
			"%d coordinates are not %d cells of rank %d", len(cells), count, len(t.shape))
	}
	return t.apply(count, len(t.shape), cells)
}

func (t *Transform) apply(count, rank int, cells []int64) ([]int64, error) {
	length, err := checkLength("count", int64(count), t.storageRank)
	if err != nil {
		return nil, err
	}
	return readInts(t.handle, length, func(from cTransform, out []int64, e *cError) cStatus {
		return C.zarrplan_transform_apply(from, C.size_t(count), C.size_t(rank), cInts(cells),
			C.size_t(t.storageRank), cInts(out), e)
	})
}

// BoundingBox returns the smallest box of storage that holds every selected cell: all zeros for an
// empty request.
func (t *Transform) BoundingBox() (origin, shape []int64, err error) {
	origin, shape = make([]int64, t.storageRank), make([]int64, t.storageRank)
	err = t.handle.call(func(from cTransform, e *cError) cStatus {
		return C.zarrplan_transform_bounding_box(from, cLen(shape), cInts(origin), cInts(shape), e)
	})
	if err != nil {
		return nil, nil, err
	}
	return origin, shape, nil
}

// Intersect returns the request cells that lie in a box of storage, as two transforms over one
// domain: to storage, and to request positions. Both are nil if there are no such cells. A nil
// origin means zeros.
func (t *Transform) Intersect(origin, shape []int64) (restricted, positions *Transform, err error) {
	if err := checkOptional("origin", origin, len(shape)); err != nil {
		return nil, nil, err
	}
	return makeTransformPair(func(restricted, positions *cTransform) error {
		return t.handle.call(func(from cTransform, e *cError) cStatus {
			return C.zarrplan_transform_intersect(
				from, cLen(shape), cInts(origin), cInts(shape), restricted, positions, e)
		})
	})
}

// Equal tells whether two open transforms have one domain and map each cell to the same place.
func (t *Transform) Equal(other *Transform) bool {
	return equalObjects(t.handle, other.handle, func(a, b cTransform) bool {
		return C.zarrplan_transform_equal(a, b) != 0
	})
}
