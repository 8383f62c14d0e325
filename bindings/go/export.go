package zarrplan

// Two libraries in one program may each hold a copy of this package. So the one exported symbol is
// weak, and whichever copy provides it only passes the request to the value that it is for.

/*
#include <stdint.h>
#ifdef __ELF__
#pragma weak zarrplan_go_answer
#endif
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

// An answerer is a store, a codec or a monitor that the library calls. The method is exported so
// that the copies agree on its name.
type answerer interface {
	Answer(request unsafe.Pointer) (status int32)
}

// zarrplan_go_answer serves every callback. Without a request, it releases the handle.
//
//export zarrplan_go_answer
func zarrplan_go_answer(handle C.uintptr_t, request unsafe.Pointer) C.int32_t {
	if request == nil {
		cgo.Handle(handle).Delete()
		return 0
	}
	return C.int32_t(cgo.Handle(handle).Value().(answerer).Answer(request))
}
