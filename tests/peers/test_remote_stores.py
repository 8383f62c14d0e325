"""Stores behind a real web server, with and without TLS, and in the archives of real zippers."""

import functools
import gzip
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
import warnings
import zipfile
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import zarr
from c_abi import NULL, Refused, call, ffi, handle

# tools/packages unpacks it here.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zarrplan"
VALUES = np.random.default_rng(1).integers(0, 1000, (64, 64), dtype="int32")
NAME = "sea level/höhe #1"

CONFIG = """
daemon off;
master_process off;
pid {root}/pid;
events {{}}
http {{
    log_format brief '$connection $status $request_uri';
    access_log {root}/access.log brief;
    client_body_temp_path {root}; proxy_temp_path {root}; fastcgi_temp_path {root};
    uwsgi_temp_path {root}; scgi_temp_path {root};
    ssl_certificate {root}/server.pem;
    ssl_certificate_key {root}/server.key;
    gzip on; gzip_types *;
    server {{
        listen 127.0.0.1:{plain};
        listen 127.0.0.1:{secure} ssl;
        ssl_protocols TLSv1.3;
        root {root};
        location /whole/ {{ alias {root}/data/; max_ranges 0; etag off; }}
        location /brief/ {{ alias {root}/data/; keepalive_requests 2; }}
        location /packed/ {{ gzip_static always; }}
        location /up/ {{ rewrite ^/up/(.*) https://127.0.0.1:{secure}/data/$1 redirect; }}
        location /down/ {{ rewrite ^/down/(.*) http://127.0.0.1:{plain}/data/$1 redirect; }}
    }}
    server {{
        listen 127.0.0.1:{older} ssl;
        ssl_protocols TLSv1.2;
        root {root};
    }}
    server {{
        listen 127.0.0.1:{misnamed} ssl;
        ssl_certificate {root}/another.pem;
        ssl_certificate_key {root}/another.key;
    }}
}}
"""


def save(store):
    group = zarr.open_group(store, mode="w")
    group.create_array("sharded", data=VALUES, chunks=(4, 4), shards=(32, 32))
    sparse = group.create_array(NAME, shape=VALUES.shape, dtype="int32", chunks=(16, 16))
    sparse[:32] = VALUES[:32]


def open_array(location, path="sharded"):
    store = handle("store", "store_open", str(location).encode(), 0, NULL)
    return handle("array", "array_open", store, path.encode())


def check_read(array, text="...", expected=VALUES):
    out = np.empty(expected.shape, "int32")
    view = handle("array", "array_select_text", array, text.encode(), 0)
    call("array_read", view, NULL, ffi.from_buffer(out), out.nbytes)
    np.testing.assert_array_equal(out, expected)


def check_dataset(location):
    check_read(open_array(location), "5::9, 40", VALUES[5::9, 40])
    check_read(open_array(location))
    check_read(open_array(location, NAME), "...", VALUES * (np.arange(64) < 32)[:, None])


def certify(root, name, *options):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
    command = ["openssl", "req", "-x509", *key, *files, *options]
    subprocess.run(command, cwd=root, check=True, capture_output=True)


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


@pytest.fixture(scope="module")
def nginx(tmp_path_factory):
    program = shutil.which("nginx", path=CACHE) or shutil.which("nginx")
    assert program, "nginx is missing: run tools/packages"
    root = tmp_path_factory.mktemp("nginx")
    save(root / "data")
    for path in filter(Path.is_file, (root / "data").rglob("*")):
        packed = root / "packed" / f"{path.relative_to(root / 'data')}.gz"
        packed.parent.mkdir(parents=True, exist_ok=True)
        packed.write_bytes(gzip.compress(path.read_bytes()))
    certify(root, "authority")
    certify(root, "stranger")
    signed = ["-CA", "authority.pem", "-CAkey", "authority.key"]
    signed += ["-addext", "basicConstraints=CA:FALSE"]
    certify(root, "server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    certify(root, "another", *signed, "-addext", "subjectAltName=DNS:another.invalid")
    plain, secure, older, misnamed = free_ports(4)
    config = root / "nginx.conf"
    config.write_text(
        CONFIG.format(root=root, plain=plain, secure=secure, older=older, misnamed=misnamed)
    )
    with subprocess.Popen([program, "-p", root, "-c", config, "-e", root / "error.log"]) as server:
        try:
            # It writes this file once it listens.
            while not (root / "pid").exists():
                assert server.poll() is None, (root / "error.log").read_text()
                time.sleep(0.01)
            yield SimpleNamespace(
                root=root,
                plain=f"http://127.0.0.1:{plain}",
                secure=f"https://127.0.0.1:{secure}",
                older=f"https://127.0.0.1:{older}",
                misnamed=f"https://127.0.0.1:{misnamed}",
            )
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def _without_proxies_or_roots(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture
def trust(nginx, monkeypatch):
    return lambda name="authority": monkeypatch.setenv("SSL_CERT_FILE", f"{nginx.root}/{name}.pem")


@pytest.mark.parametrize("folder", ["data", "whole", "brief", "packed"])
@pytest.mark.parametrize("server", ["plain", "secure"])
def test_a_dataset_is_read_from_nginx(nginx, trust, server, folder):
    trust()
    check_dataset(f"{getattr(nginx, server)}/{folder}?token=1")


def test_a_host_is_looked_up(nginx):
    # Only the system's resolver takes this spelling, and it asks no name server for it.
    check_dataset(nginx.plain.replace("127.0.0.1", "127.1") + "/data")


def test_an_older_tls_serves_too(nginx, trust):
    trust()
    check_dataset(f"{nginx.older}/data")


def test_a_certificate_must_be_trusted_and_for_the_host(nginx, trust):
    def refusal(url):
        with pytest.raises(Refused, match="IO") as refused:
            open_array(f"{url}/data?token=hush")
        assert "hush" not in str(refused.value)
        assert "attempts" not in str(refused.value)
        return str(refused.value)

    assert "certificate" in refusal(nginx.secure)
    trust("stranger")
    assert "UnknownIssuer" in refusal(nginx.secure)
    trust("absent")
    assert "SSL_CERT_FILE" in refusal(nginx.secure)
    trust()
    assert "not valid for name" in refusal(nginx.misnamed)
    assert "no secure connection" in refusal(nginx.plain.replace("http", "https"))


def test_a_redirect_may_lead_to_tls_but_not_away_from_it(nginx, trust):
    trust()
    check_read(open_array(f"{nginx.plain}/up"))
    with pytest.raises(Refused, match="from https to http"):
        open_array(f"{nginx.secure}/down")


def test_the_proxy_of_the_environment_is_used(nginx, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/data"
        # nginx serves its own files, whichever host a request names.
        monkeypatch.setenv("http_proxy", nginx.plain)
        check_read(open_array(url))
        monkeypatch.setenv("http_proxy", nginx.plain.replace("http", "socks5"))
        with pytest.raises(Refused, match=r"UNSUPPORTED.*SOCKS"):
            open_array(url)


@pytest.mark.parametrize("server", ["plain", "secure"])
def test_a_forked_child_makes_connections_of_its_own(nginx, trust, server):
    def connections():
        # nginx logs a request before it turns to the next.
        with pytest.raises(Refused, match="NOT_FOUND"):
            open_array(f"{nginx.plain}/absent")
        lines = (nginx.root / "access.log").read_text().splitlines()
        return [line.split()[0] for line in lines if line.endswith(f"?fork={server}")]

    trust()
    array = open_array(f"{getattr(nginx, server)}/data?fork={server}")
    read_cell = functools.partial(check_read, array, "3, 3:4", VALUES[3, 3:4])
    read_cell()
    before = connections()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        try:
            check_read(array)
        finally:
            os._exit(sys.exception() is not None)
    assert os.waitpid(child, 0)[1] == 0
    during = connections()[len(before) :]
    read_cell()
    after = connections()[len(before) + len(during) :]
    assert set(after) == set(before)
    assert during
    assert set(during).isdisjoint(before)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_zarr_pythons_zip_store(tmp_path):
    with zarr.storage.ZipStore(tmp_path / "data.zip", mode="a") as store:
        zarr.create_array(store, name="a", data=VALUES + 1, chunks=(16, 16))[:] = VALUES
    check_read(open_array(tmp_path / "data.zip/a", ""))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zip64(tmp_path, monkeypatch, method):
    save(root := tmp_path / "data")
    # Each size and offset then counts as too large for 32 bits.
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    with zipfile.ZipFile(tmp_path / "data.zip", "w", method) as archive:
        archive.comment = b"a comment"
        for path in root.rglob("*"):
            archive.write(path, path.relative_to(root))
    assert b"PK\x06\x06" in (tmp_path / "data.zip").read_bytes()
    check_dataset(tmp_path / "data.zip")


def test_a_zipped_folder(tmp_path):
    save(tmp_path / "x.zarr")
    archive = shutil.make_archive(tmp_path / "x.zarr", "zip", tmp_path, "x.zarr")
    check_dataset(archive)
    check_dataset(f"{archive}/x.zarr")


def test_info_zips_unicode_names_and_links(tmp_path):
    save(root := tmp_path / "data")
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        for path in filter(Path.is_file, root.rglob("*")):
            name = str(path.relative_to(root))
            entry = zipfile.ZipInfo(name.replace("ö", "_"))
            field = struct.pack("<BI", 1, zlib.crc32(entry.filename.encode())) + name.encode()
            entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
            archive.writestr(entry, path.read_bytes())
        link = zipfile.ZipInfo("link/zarr.json")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "../sharded/zarr.json")
    check_dataset(tmp_path / "data.zip")
    with pytest.raises(Refused, match=r"UNSUPPORTED.*symbolic link"):
        open_array(tmp_path / "data.zip", "link")
