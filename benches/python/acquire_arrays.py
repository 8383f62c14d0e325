"""acquire-zarr's streams, for array_worker.py."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import acquire_zarr as acquire  # type: ignore[import-not-found]
from array_worker import Request


def append(request: Request) -> Callable[[], Any]:
    """It makes its own array, in place of the empty one and with the same shards."""
    metadata = json.loads(Path(request.location, "zarr.json").read_text())
    shards = metadata["chunk_grid"]["configuration"]["chunk_shape"]
    chunks = metadata["codecs"][0]["configuration"]["chunk_shape"]
    dimensions = [
        acquire.Dimension(
            name=name,
            kind=acquire.DimensionType.SPACE,
            array_size_px=extent,
            chunk_size_px=chunk,
            shard_size_chunks=shard // chunk,
        )
        for name, extent, chunk, shard in zip("zyx", metadata["shape"], chunks, shards, strict=True)
    ]
    zstd = acquire.CompressionSettings(
        compressor=acquire.Compressor.ZSTD, codec=acquire.CompressionCodec.ZSTD, level=3, shuffle=0
    )
    frames = request.cells()
    array = acquire.ArraySettings(dimensions=dimensions, data_type=frames.dtype, compression=zstd)
    settings = acquire.StreamSettings(
        store_path=request.location, arrays=[array], max_threads=2, overwrite=True
    )

    def run() -> None:
        stream = acquire.ZarrStream(settings)
        for number in range(request.numbers[3]):
            stream.append(frames[number % len(frames)])
        stream.close()

    return run
