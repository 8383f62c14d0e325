package zarrplan

// #include <zarrplan.h>
import "C"

import (
	"context"
	"encoding/json"
	"strings"
)

// List returns the names of the arrays and of the groups directly inside a group, each sorted. A
// store that cannot list its keys, as over HTTP, needs consolidated metadata.
func List(ctx context.Context, store Store, path string) (arrays, groups []string, err error) {
	var arrayList, groupList cStrings
	err = onPath(ctx, store, path, nil, func(store cStore, path *C.char, e *cError) cStatus {
		return C.zarrplan_store_list(store, path, &arrayList, &groupList, e)
	})
	return takeStrings(arrayList), takeStrings(groupList), err
}

// CreateGroup makes a group, and any that are missing above it. The format is 2 or 3; or 0 for that
// of the nearest group above, and otherwise 3. Nothing is overwritten: that matches [fs.ErrExist].
func CreateGroup(ctx context.Context, store Store, path string, format int) error {
	if int(int32(format)) != format {
		return errorf(ErrInvalidArgument, "the format is %d, but must be 0, 2 or 3", format)
	}
	return changeNode(ctx, store, path, func(store cStore, path *C.char, e *cError) cStatus {
		return C.zarrplan_store_create_group(store, path, C.int32_t(format), e)
	})
}

// Delete removes an array or a group, with everything inside it.
func Delete(ctx context.Context, store Store, path string) error {
	return changeNode(ctx, store, path, func(store cStore, path *C.char, e *cError) cStatus {
		return C.zarrplan_store_delete_node(store, path, e)
	})
}

// Attributes returns those of an array or a group, as the JSON object that is stored. Python may
// have left a bare NaN in it, which package json refuses; [Attribute] can still read each value.
func Attributes(ctx context.Context, store Store, path string) (json.RawMessage, error) {
	return attributesAt(ctx, store, path, "")
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Attribute returns one attribute of an array or a group, as [json.Unmarshal] decodes it. A float64
// can also be NaN or infinite. If there is none of that name, the error matches [fs.ErrNotExist].
func Attribute[T any](ctx context.Context, store Store, path, name string) (value T, err error) {
	if err := checkText(name); err != nil {
		return value, err
	}
	pointer := "/" + pointerEscapes.Replace(name)
	if number, isNumber := any(&value).(*float64); isNumber {
		err = onPath(ctx, store, path, nil, func(store cStore, path *C.char, e *cError) cStatus {
			return C.zarrplan_store_attribute_number(store, path, cText(pointer), (*C.double)(number), e)
		})
		return value, err
	}
	text, err := attributesAt(ctx, store, path, pointer)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(text, &value); err != nil {
		return value, causedBy(err, ErrInvalidArgument, "the attribute %q of %q", name, path)
	}
	return value, nil
}

func attributesAt(ctx context.Context, store Store, path, pointer string) ([]byte, error) {
	// Text that does not fit costs a second request to the store.
	text, err := fitText(64<<10, func(out *C.char, room C.size_t, length *C.size_t) error {
		return onPath(ctx, store, path, nil, func(store cStore, path *C.char, e *cError) cStatus {
			return C.zarrplan_store_attributes(store, path, cText(pointer), out, room, length, e)
		})
	})
	return append([]byte(nil), text...), err
}

// SetAttributes sets each member of a map or a struct, as [json.Marshal] encodes it, as an attribute
// of an array or a group. The others are kept.
func SetAttributes(ctx context.Context, store Store, path string, members any) error {
	text, err := cJSON("the attributes", members)
	if err != nil {
		return err
	}
	return changeNode(ctx, store, path, func(store cStore, path *C.char, e *cError) cStatus {
		return C.zarrplan_store_update_attributes(store, path, text, e)
	})
}

// DeleteAttribute removes one. If there is none of that name, the error matches [fs.ErrNotExist].
func DeleteAttribute(ctx context.Context, store Store, path, name string) error {
	if err := checkText(name); err != nil {
		return err
	}
	return changeNode(ctx, store, path, func(store cStore, path *C.char, e *cError) cStatus {
		return C.zarrplan_store_delete_attribute(store, path, cText(name), e)
	})
}

func changeNode(
	ctx context.Context, store Store, path string, function func(cStore, *C.char, *cError) cStatus,
) error {
	if err := checkWritable(store); err != nil {
		return err
	}
	return onPath(ctx, store, path, nil, function)
}

func cJSON(what string, value any) (*C.char, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, causedBy(err, ErrInvalidArgument, "%s", what)
	}
	return cText(string(text)), nil
}
