"""Runs ../shared/accept, which must be on PYTHONPATH, after mending two faults of its own.

Both fail for any library, before the call that is under test. No check is changed or left out.
"""

import capi
import main
import numcodecs

# `ranges` calls this function, and the suites' header does not declare it.
capi.ffi.cdef("size_t zarrplan_copier_request_size(const zarrplan_copier *);", override=True)

# `faults` has zarr-python write deltas before a shard, which it cannot once they are flattened.
flat_deltas = numcodecs.Delta.encode


def shaped_deltas(codec, values):
    return flat_deltas(codec, values).reshape(values.shape, order="F" if values.flags.fnc else "C")


numcodecs.Delta.encode = shaped_deltas

raise SystemExit(main.main())
