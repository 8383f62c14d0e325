"""Chained selections in literal coordinates, against TensorStore and zarr-indexing."""

import c_abi
import pytest
import tensorstore as ts
from c_abi import Refused, constant
from model_cases import Case, any_case, cells, random_array

CASES = 500


def random_slice(rng, low, extent):
    """It may be empty, run backwards, or reach one past either end of the axis."""
    step = rng.choice([None, 1, 2, 3, -1, -2])
    ends = sorted(rng.randint(low, low + extent) for _ in range(2))
    if rng.random() < 0.1:
        ends[rng.randrange(2)] += rng.choice([-1, 1])
    if step and step < 0:
        ends = [end - 1 for end in reversed(ends)]
    return slice(*(None if rng.random() < 0.3 else end for end in ends), step)


def random_key(rng, origin, shape, kinds):
    key, length = [], rng.randint(2, 3)
    for low, extent in zip(origin, shape, strict=True):
        kind = rng.choice(kinds) if extent else "slice"
        if kind == "index":
            key.append(rng.randrange(low, low + extent))
        elif kind == "slice":
            key.append(random_slice(rng, low, extent))
        else:
            extents = [length] if kind == "list" else [2, 1]
            key.append(random_array(rng, extents, range(low, low + extent)))
    if rng.random() < 0.3:
        start = rng.randint(0, len(key))
        key[start : rng.randint(start, len(key))] = [...]
    if rng.random() < 0.2:
        key.insert(rng.randint(0, len(key)), None)
    return tuple(key)


BASIC, ARRAYS = ["index", "slice", "slice"], ["slice", "list", "list", "column"]
SUBSCRIPTS = [
    ("zarr_indexing", None, "NUMPY", BASIC),
    # Without integers, whose axes it keeps.
    ("zarr_indexing", "oindex", "OUTER", ["slice", "list"]),
    ("zarr_indexing", "vindex", "NUMPY", ["list", "column"]),
    ("tensorstore", None, "NUMPY", BASIC),
    # Without integers, which TensorStore ignores when it places the arrays' axes.
    ("tensorstore", None, "NUMPY", ARRAYS),
    ("tensorstore", "oindex", "OUTER", BASIC + ARRAYS),
    ("tensorstore", "vindex", "VECTORIZED", BASIC + ARRAYS),
]


def select(transform, accessor, key):
    transform = (getattr(transform, accessor) if accessor else transform)[key]
    if isinstance(transform, ts.IndexTransform):
        # Or the next index could pass the bounds of a new axis.
        return transform[ts.d[:].mark_bounds_implicit[False]]
    return transform


@pytest.mark.parametrize(("peer", "accessor", "mode", "kinds"), SUBSCRIPTS)
def test_two_selections_give_the_same_cells_or_both_refuse(rng, peer, accessor, mode, kinds):
    flags = constant(f"SELECT_{mode}") + constant("SELECT_LITERAL")
    agreements = 0
    for _ in range(CASES):
        case = any_case(rng)
        ours, theirs = case.ours(), getattr(case, peer)()
        for _ in range(2):
            key = random_key(rng, *c_abi.domain(ours), kinds)
            if peer == "zarr_indexing" and accessor:  # These take no new axes.
                key = tuple(item for item in key if item is not None)
            try:
                theirs = select(theirs, accessor, key)
            except IndexError:
                with pytest.raises(Refused, match="OUT_OF_BOUNDS|INVALID_ARGUMENT"):
                    c_abi.select(ours, key, flags)
                break
            ours = c_abi.select(ours, key, flags)
            assert cells(ours) == cells(theirs), (case, key)
            agreements += 1
    assert agreements > CASES


@pytest.mark.parametrize("peer", [Case.tensorstore, Case.zarr_indexing])
def test_an_index_never_wraps(rng, peer):
    for case in filter(lambda case: case.shape, (any_case(rng) for _ in range(CASES))):
        index = case.origin[0] + rng.choice([-1, case.shape[0]])
        with pytest.raises(IndexError):
            peer(case)[index]
        with pytest.raises(Refused, match=f"OUT_OF_BOUNDS: axis 0: index {index} "):
            c_abi.select(case.ours(), [index], constant("SELECT_LITERAL"))
