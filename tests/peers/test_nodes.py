"""What we create, zarr-python and TensorStore open; and the example that copies stations."""

import functools
import http.server
import json
import math
import threading

import numpy as np
import pytest
import tensorstore
import xarray
import zarr
from c_abi import NULL, Refused, call, ffi, handle
from example_programs import leak_check, program, run, succeeded

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


def open_store(root):
    return handle("store", "store_open", str(root).encode(), 0, NULL)


def create(root, version, data_type, **members):
    store = open_store(root)
    call("store_create_group", store, b"", version)
    name = data_type if isinstance(data_type, str) else json.dumps(data_type)
    arguments = name.encode(), 1, [4], [2], NULL, json.dumps(members).encode()
    return handle("array", "array_create", store, b"a", *arguments)


def create_from(root, document):
    text = json.dumps(document).encode()
    return handle("array", "array_create_from_json", open_store(root), b"", text)


def by_tensorstore(path):
    driver = "zarr3" if (path / "zarr.json").exists() else "zarr"
    spec = {"driver": driver, "kvstore": f"file://{path}"}
    return tensorstore.open(spec).result().read().result()


def named(name, **configuration):
    return {"name": name, "configuration": configuration}


NUMBERS = [
    ("bool", ..., False),
    ("bool", 1, True),
    ("int8", -128.0, -128),
    ("uint64", 2**64 - 1, 2**64 - 1),
    (">i4", ..., 0),
    ("<u1", 7, 7),
    ("float16", math.inf, math.inf),
    ("float32", math.nan, math.nan),
    ("float32", "-Infinity", -math.inf),
    ("float64", 10**30, 1e30),
    ("complex64", ..., 0),
    ("complex64", 2, 2),
    ("complex128", [1, math.nan], complex(1, math.nan)),
]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("data_type", "fill", "expected"), NUMBERS)
def test_both_peers_open_numbers(tmp_path, version, data_type, fill, expected):
    array = create(tmp_path, version, data_type, **({} if fill is ... else {"fill_value": fill}))
    values = np.array([1, 1, 1, expected], np.dtype(data_type).newbyteorder("="))
    view = handle("array", "array_select_text", array, b":3", 0)
    call("array_write", view, NULL, ffi.from_buffer(values), values[:3].nbytes)
    for theirs in zarr.open_group(tmp_path, mode="r")["a"], by_tensorstore(tmp_path / "a"):
        np.testing.assert_array_equal(theirs[...], values)
        assert theirs.dtype.name == values.dtype.name
    assert zarr.open_array(tmp_path / "a").metadata.zarr_format == version


RECORD = [("a", "<i2"), ("b", "<f4")]
OTHERS = [
    ("string", ..., "T", ""),
    ("string", "é", "T", "é"),
    ("bytes", "YQ", "O", b"a"),
    ("variable_length_bytes", ..., "O", b""),
    ("<U3", "é", "U3", "é"),
    (named("fixed_length_utf32", length_bytes=8), ..., "U2", ""),
    ("|S3", "YQ==", "S3", b"a"),
    ("|S3", ..., "S3", b""),
    ("|V2", [1, 2], "V2", b"\1\2"),
    ("<M8[s]", ..., "M8[s]", "NaT"),
    ("<m8[10ms]", 3, "m8[10ms]", 3),
    (named("numpy.datetime64", unit="D"), "NaT", "M8[D]", "NaT"),
    (RECORD, ..., RECORD, (0, 0)),
    (RECORD, "AQAAAAAA", RECORD, (1, 0)),
]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(("data_type", "fill", "dtype", "expected"), OTHERS)
def test_zarr_python_opens_other_types(tmp_path, version, data_type, fill, dtype, expected):
    create(tmp_path, version, data_type, **({} if fill is ... else {"fill_value": fill}))
    theirs, values = zarr.open_array(tmp_path / "a", mode="r"), np.array([expected] * 4, dtype)
    assert theirs.dtype == values.dtype
    np.testing.assert_array_equal(theirs[...], values)


@pytest.mark.parametrize(
    ("version", "data_type"),
    [(2, "bfloat16"), (3, "bfloat16"), (3, "float8_e5m2"), (3, "r16"), (2, "|S3")],
)
def test_tensorstore_opens_its_own_types(tmp_path, version, data_type):
    create(tmp_path, version, data_type)
    assert len(by_tensorstore(tmp_path / "a")) == 4


V2 = {"zarr_format": 2, "shape": [4, 6], "chunks": [2, 6], "dtype": "<f4"}
V3 = {
    "zarr_format": 3,
    "shape": [4, 6],
    "data_type": "float32",
    "chunk_grid": named("regular", chunk_shape=[2, 6]),
}
SHARDS = named("sharding_indexed", chunk_shape=[1, 3])
SWAP = named("transpose", order=[1.0, 0])
COMPLETED = [
    V2,
    V2 | {"fill_value": None, "order": "F", "filters": [], "dimension_separator": "/"},
    V2 | {"shape": [4.0, 6.0], "attributes": {"a": math.nan}, "dimension_names": ["y", "x"]},
    *(V2 | {"compressor": {"id": name}} for name in ["zstd", "blosc", "zlib", "gzip", "bz2"]),
    V3,
    V3 | {"data_type": {"name": "float32"}, "chunk_key_encoding": "v2", "fill_value": "0x7fc00000"},
    V3 | {"attributes": None, "dimension_names": None, "storage_transformers": None},
    V3 | {"dimension_names": ["x", "y"], "extra": {"must_understand": False}},
    V3 | {"dimension_names": [None, ""], "codecs": []},
    V3 | {"codecs": [named("endian", endian="big"), named("gzip", level="4"), "crc32c"]},
    V3 | {"codecs": [SWAP, "blosc"]},
    V3 | {"codecs": [SHARDS]},
    V3 | {"codecs": [named("sharding_indexed", chunk_shape=[2, 3], codecs=[SHARDS])]},
    V3 | {"codecs": [named("sharding_indexed", chunk_shape=[1, 3], index_codecs=["bytes"])]},
]


@pytest.mark.parametrize("document", COMPLETED, ids=json.dumps)
def test_a_document_is_completed_for_both_peers(tmp_path, document):
    array, values = create_from(tmp_path, document), np.arange(24, dtype="f4").reshape(4, 6)
    call("array_write", array, NULL, ffi.from_buffer(values), values.nbytes)
    np.testing.assert_array_equal(zarr.open_array(tmp_path, mode="r")[...], values)
    np.testing.assert_array_equal(by_tensorstore(tmp_path), values)


REFUSED = [
    (V2 | {"dtype": "|O"}, "vlen-utf8"),
    (V2 | {"dtype": "|f4"}, "byte order"),
    (V2 | {"dtype": "<M8[fortnight]"}, "fortnight"),
    (V2 | {"fill_value": "0x7fc00000"}, "fill_value"),
    (V2 | {"filters": [{"id": "vlen-utf8"}]}, "vlen-utf8"),
    (V2 | {"compressor": {"id": "zlib", "speed": 1}}, "speed"),
    (V2 | {"attributes": {"_ARRAY_DIMENSIONS": ["x"]}}, "_ARRAY_DIMENSIONS"),
    (V2 | {"shape": [0, 6], "chunks": [0, 6]}, "chunks"),
    (V2 | {"shape": [1] * 33, "chunks": [1] * 33}, "32 axes"),
    (V2 | {"shape": [2**62 + 1, 6]}, "shape"),
    (V3 | {"node_type": "group"}, "node_type"),
    (V3 | {"fill_value": None}, "fill_value"),
    (V3 | {"fill_value": "1.5"}, "fill_value"),
    (V3 | {"data_type": "int8", "fill_value": 0.5}, "0.5"),
    (V3 | {"data_type": "string", "codecs": ["bytes"]}, "vlen-utf8"),
    (V3 | {"dimension_names": ["x", 1]}, "dimension_names"),
    (V3 | {"dimension_names": ["x", "x"]}, "dimension_names"),
    (V3 | {"attributes": []}, "attributes"),
    (V3 | {"attributes": {"dimension_units": "m"}}, "dimension_units"),
    (V3 | {"attributes": {"a": math.nan}}, "NaN"),
    (V3 | {"attributes": {"a": "\ud800"}}, "Unicode"),
    (V3 | {"codecs": ["zstd", "bytes"]}, "bytes"),
    (V3 | {"codecs": ["bytes", "zlib"]}, "numcodecs.zlib"),
    (V3 | {"codecs": [named("bytes", endian="middle")]}, "middle"),
    (V3 | {"codecs": [named("transpose", order="F")]}, "order"),
    (V3 | {"codecs": [SHARDS, "zstd"]}, "zstd"),
    (V3 | {"codecs": [SWAP, named("sharding_indexed", chunk_shape=[3, 2])]}, "transpose"),
]


@pytest.mark.parametrize(("document", "word"), REFUSED, ids=json.dumps)
def test_what_a_peer_would_refuse_is_refused(tmp_path, document, word):
    with pytest.raises(Refused, match=f"^PARSE: .*{word}"):
        create_from(tmp_path / "new", document)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def url(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def save_stations(path, version):
    temperature = np.random.default_rng(1).normal(10, 5, (3, 50)).astype("f4")
    temperature[2, 7] = np.nan
    dataset = xarray.Dataset(
        {"temperature": (("station", "time"), temperature, {"units": '°C "2 m"'})},
        {"station": np.array(["Oslo", "St. John's", "Zürich"], object), "time": np.arange(50)},
    )
    dataset.to_zarr(path, zarr_format=version, encoding={"temperature": {"chunks": (2, 20)}})
    return dataset


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("by_url", [False, True])
def test_xarray_opens_the_stations_that_the_example_copies(tmp_path, url, version, by_url):
    dataset, names = save_stations(tmp_path / "in.zarr", version), ["Zürich", "St. John's"]
    source = f"{url if by_url else tmp_path}/in.zarr"
    options = {} if by_url else {"env": leak_check()}
    done = run(program("stations"), source, tmp_path / "out.zarr", *names, **options)
    assert succeeded(done) == "station\ntemperature\ntime\n"
    result = xarray.open_zarr(tmp_path / "out.zarr", consolidated=False)
    assert sorted(result) == sorted(names)
    for name in names:
        expected = dataset.temperature.sel(station=name, drop=True).drop_vars("time")
        xarray.testing.assert_identical(result[name], expected.astype("f8").rename(name))


@pytest.mark.parametrize("version", [2, 3])
def test_xarray_sees_changes_through_consolidated_metadata(tmp_path, version):
    dataset, store = save_stations(tmp_path, version), open_store(tmp_path)
    succeeded(run(program("stations"), tmp_path, tmp_path, "Oslo"))
    call("store_delete_node", store, b"temperature")
    call("store_set_attribute_text", store, b"", b"title", b"Oslo alone")
    for path in b"Oslo", b"time":
        handle("array", "array_resize", handle("array", "array_open", store, path), 1, [30])
    result = xarray.open_zarr(tmp_path, consolidated=True)
    assert (list(result), result.attrs) == (["Oslo"], {"title": "Oslo alone"})
    np.testing.assert_array_equal(result.Oslo, dataset.temperature[0, :30])
