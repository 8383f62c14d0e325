"""The C interface through cffi, declared by the header as it ships."""

import os
import re
from pathlib import Path
from typing import Any

import cffi


def _declarations() -> str:
    """The header without what cffi cannot read: C++ guards, and directives but plain numbers."""
    header = (Path(__file__).parents[2] / "include/zarrplan.h").read_text()
    header = re.sub(r"(?s)#ifdef __cplusplus.*?#endif", "", header)
    return re.sub(r"(?m)^#(?!define \w+ \d+$).*", "", header)


ffi: Any = cffi.FFI()
ffi.cdef(_declarations())
lib: Any = ffi.dlopen(os.environ["ZARRPLAN_LIBRARY"])

NONE = -(2**63)

# One is enough for the benchmarks, which call from one thread.
_error = ffi.new("zarrplan_error *")


def call(function: Any, *arguments: Any) -> None:
    if function(*arguments, _error):
        raise ValueError(ffi.string(_error.message).decode())


def create(noun: str, function: Any, *arguments: Any) -> Any:
    """Calls a function whose one output is a handle, which is freed with the Python object."""
    out = ffi.new(f"zarrplan_{noun} **")
    call(function, *arguments, out)
    return ffi.gc(out[0], getattr(lib, f"zarrplan_{noun}_free"))
