"""The transform algebra and its JSON, against zarr-indexing and TensorStore."""

import json

import c_abi
import numpy as np
import pytest
import tensorstore as ts
import zarr_indexing as zi
from c_abi import Refused, constant, ffi, lib
from model_cases import Case, any_case, box, cells, points, random_box, random_case

CASES = 600


def test_apply(rng):
    for _ in range(CASES):
        case = any_case(rng)
        assert cells(case.ours()) == cells(case.tensorstore()) == cells(case.zarr_indexing())


def test_a_point_outside_the_domain_is_refused(rng):
    for case in filter(lambda case: case.shape, (any_case(rng) for _ in range(CASES))):
        point, axis = list(case.origin), rng.randrange(len(case.shape))
        point[axis] += rng.choice([-1, case.shape[axis]])
        with pytest.raises(ValueError, match="OUT_OF_RANGE"):
            case.tensorstore()(point)
        with pytest.raises(IndexError):
            case.zarr_indexing().apply(point)
        with pytest.raises(Refused, match=f"OUT_OF_BOUNDS: axis {axis}"):
            c_abi.apply(case.ours(), np.array([point]))


def inspect(transform):
    """What the library says that a transform is made of."""
    origin, shape = c_abi.domain(transform)
    maps, found = [], ffi.new("zarrplan_map *")
    for axis in range(lib.zarrplan_transform_storage_rank(transform)):
        c_abi.call("transform_map", transform, axis, found)
        each = {"offset": found.offset}
        if found.kind == constant("MAP_AFFINE"):
            each |= {"stride": found.stride, "input_dimension": found.request_axis}
        elif found.kind == constant("MAP_ARRAY"):
            extents = tuple(found.shape[0 : len(shape)])
            array = c_abi.matrix(extents, "transform_index_array", transform, axis)
            each |= {"stride": found.stride, "index_array": array}
        maps.append(each)
    return Case(origin, shape, maps)


def test_compose_and_the_maps_of_the_result(rng):
    for _ in range(CASES):
        outer = any_case(rng)
        inner = random_case(rng, outer.origin, outer.shape)
        ours = c_abi.handle("transform", "transform_compose", outer.ours(), inner.ours())
        expected = cells(outer.tensorstore()[inner.tensorstore()])
        assert cells(ours) == expected
        assert cells(inspect(ours).tensorstore()) == expected
        assert cells(inner.zarr_indexing().compose(outer.zarr_indexing())) == expected


def test_compose_refuses_what_leaves_the_domain(rng):
    refusals = 0
    for _ in range(CASES):
        outer = any_case(rng)
        inner = random_case(rng, outer.origin, [extent + 1 for extent in outer.shape])
        try:
            expected = cells(inner.zarr_indexing().compose(outer.zarr_indexing()))
        except IndexError:
            refusals += 1
            with pytest.raises(Refused, match="OUT_OF_BOUNDS"):
                c_abi.handle("transform", "transform_compose", outer.ours(), inner.ours())
        else:
            ours = c_abi.handle("transform", "transform_compose", outer.ours(), inner.ours())
            assert cells(ours) == expected
    assert CASES / 10 < refusals < CASES * 9 / 10


def test_translate_storage(rng):
    for _ in range(CASES):
        case = any_case(rng)
        shift = tuple(rng.randint(-(2**40), 2**40) for _ in case.maps)
        ours = c_abi.derive("translate", case.ours(), shift)
        assert cells(ours) == cells(case.zarr_indexing().translate(shift))


@pytest.mark.parametrize("how", ["by", "to"])
def test_translate_the_domain(rng, how):
    for _ in range(CASES):
        case, verb = any_case(rng), f"translate_domain_{how}"
        values = tuple(rng.randint(-(2**40), 2**40) for _ in case.shape)
        ours = cells(c_abi.derive(verb, case.ours(), values))
        assert ours == cells(getattr(case.zarr_indexing(), verb)(values))
        assert ours == cells(getattr(case.tensorstore(), f"translate_{how}")[values])


def test_permute(rng):
    for _ in range(CASES):
        case = any_case(rng)
        order = rng.sample(range(len(case.shape)), len(case.shape))
        ours = c_abi.derive("permute", case.ours(), order)
        assert cells(ours) == cells(case.tensorstore().transpose(order))


def nearly_invertible_case(rng):
    origin, shape = random_box(rng, rng.randint(0, 3), largest=3)
    axes = [axis for axis in range(len(shape)) for _ in range(rng.choice([0, 1, 1, 1, 1, 1, 2]))]
    maps = [{"input_dimension": axis, "stride": rng.choice([1, -1] * 4 + [2])} for axis in axes]
    maps += [{}] * rng.randint(0, 1)
    rng.shuffle(maps)
    return Case(origin, shape, [each | {"offset": rng.randint(-9, 9)} for each in maps])


def test_invert(rng):
    refusals = 0
    for _ in range(CASES):
        # zarr-indexing inverts only between equal ranks.
        while len((case := nearly_invertible_case(rng)).maps) != len(case.shape):
            pass
        try:
            expected = cells(case.zarr_indexing().inverted())
        except ValueError:
            refusals += 1
            with pytest.raises(Refused, match="INVALID_ARGUMENT.*no inverse"):
                c_abi.handle("transform", "transform_invert", case.ours())
        else:
            assert cells(c_abi.handle("transform", "transform_invert", case.ours())) == expected
    assert CASES / 10 < refusals < CASES * 9 / 10


def test_bounding_box(rng):
    for _ in range(CASES):
        case = any_case(rng)
        axes = list(zip(*cells(case.tensorstore()).storage, strict=True))
        expected = [tuple(map(min, axes)), tuple(max(axis) + 1 - min(axis) for axis in axes)]
        rank = len(case.maps)
        assert c_abi.tuples(2, rank, "transform_bounding_box", case.ours(), rank) == expected


def test_equality_goes_by_cells(rng):
    cases = [random_case(rng, [0], [2]) for _ in range(CASES // 2)]
    cases = [case._replace(origin=(0,) * len(case.shape)) for case in cases]
    pairs = [(case.ours(), cells(case.tensorstore())) for case in cases]
    for ours, theirs in pairs:
        for our_other, their_other in pairs:
            assert lib.zarrplan_transform_equal(ours, our_other) == (theirs == their_other)


@pytest.mark.parametrize("diagonals", [False, True])
def test_intersect(rng, diagonals):
    survivals = 0
    for _ in range(CASES):
        origin, shape = random_box(rng, rng.randint(0, 3), largest=9)
        case = random_case(rng, origin, shape, diagonals)
        origin = [low + rng.randint(-2, 3) for low in origin]
        region, theirs = box(origin, shape), cells(case.tensorstore())
        request = zip(points([0] * len(case.shape), case.shape), theirs.storage, strict=True)
        expected = [(position, cell) for position, cell in request if region.contains(cell)]
        arguments = case.ours(), len(shape), origin, shape
        restricted, positions = c_abi.handles("transform", 2, "transform_intersect", *arguments)
        if not expected:
            assert restricted is None and positions is None
            assert diagonals or case.zarr_indexing().intersect(region) is None
            continue
        survivals += 1
        storage = cells(restricted).storage
        assert sorted(zip(cells(positions).storage, storage, strict=True)) == expected
        if not diagonals:
            their_part, _ = case.zarr_indexing().intersect(region)
            assert sorted(storage) == sorted(cells(their_part).storage)
    assert CASES / 10 < survivals < CASES * 9 / 10


def test_the_peers_read_our_json(rng):
    for _ in range(CASES):
        case = any_case(rng)
        document, expected = json.loads(c_abi.to_json(case.ours())), cells(case.tensorstore())
        assert cells(ts.IndexTransform(json=document)) == expected
        assert cells(zi.IndexTransform.from_json(document)) == expected
        assert zi.normalize_ndsel({"kind": "transform", **document}) == document


@pytest.mark.parametrize("peer", [Case.tensorstore, Case.zarr_indexing])
def test_we_read_the_json_of(rng, peer):
    for _ in range(CASES):
        theirs = peer(any_case(rng))
        assert cells(c_abi.from_json(json.dumps(theirs.to_json()))) == cells(theirs)
