"""Serves a folder on the loopback address, and waits 20 ms before each answer.

To each line on stdin it answers with its port, and with the requests and bytes since the last.
"""

import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

METADATA = "zarr.json", ".zarray", ".zattrs", ".zgroup"
sizes: list[int] = []


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        path = Path(sys.argv[1] + self.path)
        if ".." in self.path or not path.is_file():
            self.send_error(404)
            return
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            first, last = self.headers.get("Range", "0-").removeprefix("bytes=").split("-")
            start = int(first) if first else max(size - int(last), 0)
            stop = min(int(last) + 1, size) if first and last else size
            # Opening an array is not timed, so it is not counted either.
            if path.name not in METADATA:
                sizes.append(stop - start)
                time.sleep(0.02)
            self.send_response(206 if "Range" in self.headers else 200)
            if "Range" in self.headers:
                self.send_header("Content-Range", f"bytes {start}-{stop - 1}/{size}")
            self.send_header("Content-Length", str(stop - start))
            self.send_header("ETag", '"1"')
            self.end_headers()
            self.connection.sendfile(file, start, stop - start)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    Thread(target=server.serve_forever, daemon=True).start()
    for _ in sys.stdin:
        print(server.server_port, len(sizes), sum(sizes), flush=True)
        sizes.clear()
