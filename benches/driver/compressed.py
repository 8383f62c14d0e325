"""Family E: compressed arrays in folders, read and written end to end."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import prod

import numcodecs  # type: ignore[import-untyped]
import numpy as np
from array_runs import Boxes, Read, WriteAll, WritePatch
from model import MIB, PEAK, SIZE, SPEEDUP, Claim, Family, Measure, Run, Workload
from stored import Shape, Stored, temperature, volume
from workers import LANGUAGES
from zarr.codecs import BloscCodec

OURS = "zarrplan", "C"
TENSORSTORE = "TensorStore", "TensorStore arrays"
ZARR = "zarr", "zarr arrays"
PEERS = [TENSORSTORE, ("zarrs", "zarrs arrays"), ZARR]

LANGUAGE_NAMES = {"cpp": "C++", "go": "Go", "julia": "Julia", "rust": "Rust"}
PATCH = 16, 64, 64

type Runner = Callable[[str, str], Run]
"""Gives the run for a label and a program."""


def scaled(shape: Shape, scale: float) -> Shape:
    return tuple(max(round(extent * scale), 64) for extent in shape)


def arrays(scale: float) -> list[Stored]:
    cells, field, shard = scaled((192, 768, 768), scale), scaled((360,) * 3, scale), (192, 256, 256)
    bitshuffle = {"compressors": BloscCodec(cname="zstd", clevel=5, shuffle="bitshuffle")}
    lz4 = {"compressors": numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE)}
    zlib = {"compressors": numcodecs.Zlib(4)}
    return [
        Stored("shards-zstd", volume, cells, (32, 32, 32), shard),
        Stored("shards-blosc", volume, cells, (64, 64, 64), shard, bitshuffle),
        Stored("v2-lz4", volume, cells, (64, 256, 256), None, lz4),
        Stored("zstd", temperature, field, (45, 90, 180)),
        Stored("v2-zlib", temperature, field, (45, 90, 180), None, zlib),
    ]


def anywhere(array: Stored, count: int, shape: Shape, seed: int) -> Boxes:
    room = np.subtract(array.shape, shape) + 1
    return Boxes(shape, np.random.default_rng(seed).integers(room, size=(count, 3)).tolist())


def reads(array: Stored, seed: int) -> dict[str, partial[Read]]:
    depth, height, width = array.shape
    read = partial(Read, array=array)
    tile = 1, min(height, 256), min(width, 256)
    scroll = Boxes(tile, [(plane, 0, 0) for plane in range(36, 56)])
    return {
        "all": partial(read, boxes=Boxes(array.shape)),
        "planes": partial(read, boxes=anywhere(array, 8, (1, height, width), seed)),
        "sides": partial(read, boxes=anywhere(array, 2, (depth, height, 1), seed)),
        "cells": partial(read, boxes=anywhere(array, 16, (1, 1, 1), seed)),
        "patches": partial(read, boxes=anywhere(array, 16, PATCH, seed), operation="batch"),
        "scroll": partial(read, boxes=scroll, cache=64 * MIB),
    }


def race(runner: Runner, peers: list[tuple[str, str]], floor: float | None = 1) -> Claim:
    return Claim(runner(*OURS), SPEEDUP, [runner(*peer) for peer in peers], floor)


def languages(scale: float, seed: int) -> Family:
    """Each language may take a tenth longer than C, and 2 µs for each call."""
    present = [language for language in LANGUAGE_NAMES if (LANGUAGES / language).exists()]

    def compare(array: Stored, name: str, read: partial[Read]) -> Workload:
        in_c = read("C", "C")
        calls = 1 if in_c.operation == "batch" else len(in_c.boxes.starts)
        cost = Measure("x C's time", lambda it, c: (it.time - calls * 2e-6) / c.time)
        claims = [Claim(read(language, language), cost, [in_c], 1.1) for language in present]
        return Workload(f"languages-{array.name}-{name}", str(array), claims)

    workloads = [
        compare(array, name, read)
        for array in arrays(scale)
        for name, read in reads(array, seed).items()
    ]
    return Family("E-languages", "Reads from other languages", workloads, leading=len(present))


def families(scale: float, seed: int) -> list[Family]:
    reading, writing = [], []
    for array in arrays(scale):
        for name, read in reads(array, seed).items():
            # Only TensorStore has a cache that checks its files.
            claims = [race(read, [TENSORSTORE] if name == "scroll" else PEERS)]
            if name == "patches" and not array.shards:
                shared = read("zarrs shared", "zarrs arrays", operation="shared batch")
                claims = [replace(claims[0], others=[*claims[0].others, shared])]
            ours = read(*OURS)
            count = len(ours.boxes.starts) if ours.operation == "batch" else 1
            result = count * prod(ours.boxes.shape) * np.dtype(array.data_type).itemsize
            claims.append(Claim(ours, PEAK, (), (result + ours.cache) // MIB + 64))
            reading.append(Workload(f"{array.name}-{name}", str(array), claims))

        write = partial(WriteAll, array=array)
        claims = [race(write, PEERS), Claim(write(*OURS), SIZE, [write(*ZARR)], 1.05)]
        writing.append(Workload(f"{array.name}-write", str(array), claims))
        patch = partial(WritePatch, array=array, box=anywhere(array, 1, PATCH, seed))
        writing.append(Workload(f"{array.name}-update", str(array), [race(patch, PEERS)]))
    return [
        Family("E-read", "Compressed reads", reading, 2),
        Family("E-write", "Compressed writes", writing, 1.5),
    ]
