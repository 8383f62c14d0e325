"""The shared library, called through the declarations of its own header."""

import functools
import os
import re
from pathlib import Path

import numpy as np
from cffi import FFI

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = Path(os.environ.get("ZARRPLAN_LIBRARY", ROOT / "target/release/libzarrplan.so"))


def _declarations():
    """The header, less the directives that cffi cannot read: all but integer constants."""
    header = (ROOT / "include/zarrplan.h").read_text()
    header = re.sub(r"#ifdef __cplusplus.*?#endif", "", header, flags=re.DOTALL)
    return re.sub(r"^#(?!define \w+ \d+$).*", "", header, flags=re.MULTILINE)


ffi = FFI()
ffi.cdef(_declarations())
lib = ffi.dlopen(str(LIBRARY.resolve()))
NULL = ffi.NULL
NONE = -(2**63)


class Refused(Exception):
    """A call failed. The message starts with the status's name."""


@functools.cache
def constant(name):
    return getattr(lib, f"ZARRPLAN_{name}")


def call(name, *arguments):
    error = ffi.new("zarrplan_error *")
    if status := getattr(lib, f"zarrplan_{name}")(*arguments, error):
        texts = lib.zarrplan_status_name(status), error.message
        raise Refused(": ".join(ffi.string(text).decode() for text in texts))


def handles(noun, count, name, *arguments):
    """Calls a function whose outputs are `count` handles. A NULL one becomes None."""
    outputs = [ffi.new(f"zarrplan_{noun} **") for _ in range(count)]
    call(name, *arguments, *outputs)
    free = getattr(lib, f"zarrplan_{noun}_free")
    return [ffi.gc(output[0], free) if output[0] else None for output in outputs]


def handle(noun, name, *arguments):
    return handles(noun, 1, name, *arguments)[0]


def tuples(count, length, name, *arguments):
    """Calls a function whose outputs are `count` arrays of `length` int64 values."""
    outputs = [ffi.new("int64_t[]", length) for _ in range(count)]
    call(name, *arguments, *outputs)
    return [tuple(output) for output in outputs]


def integer(name, *arguments):
    return tuples(1, 1, name, *arguments)[0][0]


def matrix(shape, name, *arguments):
    """Calls a function whose outputs are an int64 buffer and its capacity."""
    out = np.empty(shape, np.int64)
    call(name, *arguments, pointer(out), out.size)
    return out


def pointer(array):
    return ffi.from_buffer("int64_t[]", array)


def flat(lists):
    """The counts and the values by which the header takes a list for each axis."""
    return [len(each) for each in lists], [value for each in lists for value in each]


def from_maps(origin, shape, maps):
    """Each map is the keyword arguments of TensorStore's OutputIndexMap."""
    alive, structs = [], []
    for each in maps:
        struct = {"kind": "CONSTANT", "offset": each["offset"], "stride": each.get("stride", 0)}
        if "input_dimension" in each:
            struct |= {"kind": "AFFINE", "request_axis": each["input_dimension"]}
        elif "index_array" in each:
            struct |= {"kind": "ARRAY", **_array_fields(each["index_array"], alive)}
        structs.append(struct | {"kind": constant(f"MAP_{struct['kind']}")})
    arguments = len(shape), origin, shape, len(maps), structs
    return handle("transform", "transform_create_from_maps", *arguments)


def _array_fields(array, alive):
    alive += [array, shape := ffi.new("int64_t[]", array.shape)]
    dtype = constant(f"DTYPE_{array.dtype.name.upper()}")
    return {"dtype": dtype, "data": ffi.cast("void *", array.ctypes.data), "shape": shape}


def _selector(item, alive):
    if item is None or item is ...:
        return {"kind": constant("SELECTOR_NEWAXIS" if item is None else "SELECTOR_ELLIPSIS")}
    if isinstance(item, int):
        return {"kind": constant("SELECTOR_INDEX"), "start": item}
    if isinstance(item, slice):
        ends = {name: getattr(item, name) for name in ("start", "stop", "step")}
        ends = {name: NONE if end is None else end for name, end in ends.items()}
        return {"kind": constant("SELECTOR_SLICE"), **ends}
    return {"kind": constant("SELECTOR_ARRAY"), "rank": item.ndim, **_array_fields(item, alive)}


def select(transform, key, flags):
    alive = []
    selectors = [_selector(item, alive) for item in key]
    return handle("transform", "transform_select", transform, len(key), selectors, flags)


def derive(verb, transform, values):
    """Calls one of the functions that make a transform from another and a value for each axis."""
    return handle("transform", f"transform_{verb}", transform, len(values), values)


def domain(transform):
    rank = lib.zarrplan_transform_request_rank(transform)
    return tuple(tuples(2, rank, "transform_domain", transform, rank))


def apply(transform, points):
    count, rank = points.shape
    out = np.empty((count, lib.zarrplan_transform_storage_rank(transform)), np.int64)
    call("transform_apply", transform, count, rank, pointer(points), out.shape[1], pointer(out))
    return out


def to_json(transform):
    length = ffi.new("size_t *")
    call("transform_to_json", transform, NULL, 0, length)
    text = ffi.new("char[]", length[0] + 1)
    call("transform_to_json", transform, text, len(text), NULL)
    return ffi.string(text).decode()


def from_json(text):
    return handle("transform", "transform_from_json", text.encode(), len(text.encode()))
