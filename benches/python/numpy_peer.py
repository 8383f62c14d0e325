"""NumPy, on the same array in one piece."""

from functools import cache, partial

import numpy as np
from inputs import Array, Input, Job


def read(given: Input) -> Job:
    """`a[key]`, copied into a reused buffer where that is only a view."""
    view, key = _view(given), given.selection
    if any(isinstance(index, np.ndarray) for index in key):
        return Job(lambda: view[key], partial(_holds, view, given))
    out = np.zeros(view[key].shape, given.dtype)
    return Job(lambda: np.copyto(out, view[key]), lambda _: _holds(view, given, out))


def write(given: Input) -> Job:
    view, key = _view(given), given.selection
    # Taken from the array, so that a cell that is named twice gets one value.
    values = np.add(view[key], 1, order="C")
    return Job(partial(view.__setitem__, key, values), lambda _: _holds(view, given, values))


def memcpy(given: Input) -> Job:
    """A plain copy of as many bytes as the array has."""
    source, out = _array(given.shape, given.dtype), np.ones(given.shape, given.dtype)
    return Job(partial(np.copyto, out, source), lambda _: np.array_equal(out, source))


def _view(given: Input) -> Array:
    steps = tuple(slice(None, None, step) for step in given.view["steps"])
    return _array(given.shape, given.dtype).transpose(given.view["order"])[steps]


@cache
def _array(shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> Array:
    """A prime period, so that neighbours on any axis differ."""
    return np.resize(np.random.default_rng(0).integers(1, 250, 100_003).astype(dtype), shape)


def _holds(view: Array, given: Input, request: Array) -> bool:
    """Whether a sample of the request's cells are those that the harness means by the key."""
    factors: list[list[Array]] = []
    after_list = False
    for index in given.selection:
        is_list = isinstance(index, np.ndarray) and index.dtype != bool
        if is_list and after_list:
            factors[-1].append(index)
        elif isinstance(index, slice):
            extent = view.shape[sum(map(len, factors))]
            factors.append([np.arange(*index.indices(extent))])
        elif is_list or isinstance(index, int):
            factors.append([np.atleast_1d(index)])
        else:
            factors.append(list(np.nonzero(index)))
        after_list = is_list
    shape = [len(factor[0]) for factor in factors]
    positions = np.random.default_rng(0).integers(0, shape, (1000, len(shape))).T
    cells = [axis[at] for factor, at in zip(factors, positions, strict=True) for axis in factor]
    return np.array_equal(request.reshape(shape)[*positions], view[*cells])
