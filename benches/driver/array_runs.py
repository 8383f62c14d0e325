"""Runs on stored arrays, by the protocol for arrays in README.md."""

import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import numpy as np
import tensorstore as ts
from model import Reading
from stored import Array, Shape, Stored, folder_of_words, let_age, size, words
from workers import SCRATCH, Workers

RESULTS = SCRATCH / "results"


@dataclass(frozen=True)
class Boxes:
    shape: Shape
    starts: Sequence[Sequence[int]] = ((0, 0, 0),)

    def numbers(self) -> list[int]:
        return [number for triple in (self.shape, *self.starts) for number in triple]

    def keys(self) -> list[tuple[slice, ...]]:
        ends = np.add(self.starts, self.shape).tolist()
        return [tuple(map(slice, *corners)) for corners in zip(self.starts, ends, strict=True)]


@dataclass(frozen=True)
class ArrayRun:
    label: str
    program: str

    def ask(self, workers: Workers, fields: Sequence[object], numbers: Sequence[int]) -> float:
        line = "\t".join([*map(str, fields), " ".join(map(str, numbers))])
        return int(workers.ask(self.program, line)) / 1e9

    def ensure(self, is_right: bool) -> None:
        if not is_right:
            sys.exit(f"{self.label} gave a wrong answer")

    def weigh(self, workers: Workers, reading: Reading) -> None:
        reading.peak = workers.peak(self.program)


def repeats(expected: float, turn: float) -> int:
    return max(1, ceil(turn / expected))


def read_back(folder: Path, key: tuple[slice, ...] = ()) -> Array:
    return np.asarray(ts.open(f"file://{folder}/|auto").result()[key].read().result())


@dataclass(frozen=True)
class Read(ArrayRun):
    array: Stored
    boxes: Boxes
    operation: str = "read"
    cache: int = 0
    data_type: str | None = None
    over_http: bool = False

    def check(self, workers: Workers) -> Reading:
        values = self.array.values()
        if self.cache:
            let_age(self.array.folder())
        self._run(workers, 0)
        results = np.memmap(RESULTS, self.data_type or values.dtype, "r")
        self.ensure(results.size == len(self.boxes.starts) * np.prod(self.boxes.shape))
        for key, box in zip(self.boxes.keys(), results.reshape(-1, *self.boxes.shape), strict=True):
            self.ensure(np.array_equal(box, values[key]))
        RESULTS.unlink()
        if not self.over_http:
            return Reading()
        _, requests, moved = map(int, workers.ask("server", "").split())
        return Reading(requests=requests, moved=moved)

    def time(self, workers: Workers, expected: float, turn: float) -> float:
        # It takes up to two passes to fill a cache.
        return self._run(workers, repeats(expected, turn) + (2 if self.cache else 0))

    def _run(self, workers: Workers, count: int) -> float:
        location = str(self.array.folder())
        if self.over_http:
            port = workers.ask("server", "").split()[0]
            location = f"http://127.0.0.1:{port}/{self.array.folder().name}"
        fields = self.operation, self.data_type or self.array.data_type, location, RESULTS
        return self.ask(workers, fields, [count, self.cache, *self.boxes.numbers()])


@dataclass(frozen=True)
class WriteAll(ArrayRun):
    """Each timing starts from an empty array."""

    array: Stored

    def check(self, workers: Workers) -> Reading:
        time, folder = self.time(workers, 0, 0), SCRATCH / self.array.name
        self.ensure(np.array_equal(read_back(folder), self.array.values()))
        return Reading(time, stored=size(folder))

    def time(self, workers: Workers, expected: float, turn: float) -> float:
        folder = SCRATCH / self.array.name
        self.array.create(folder)
        fields = "write", self.array.data_type, folder, self.array.values_file()
        return self.ask(workers, fields, [1, 0, *Boxes(self.array.shape).numbers()])


@dataclass(frozen=True)
class WritePatch(ArrayRun):
    array: Stored
    box: Boxes

    def check(self, workers: Workers) -> Reading:
        folder, (key,) = SCRATCH / self.array.name, self.box.keys()
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.array.folder(), folder)
        expected = np.array(self.array.values())
        expected[key] += 1
        expected[key].tofile(SCRATCH / "patch")
        time = self.time(workers, 1, 0)
        self.ensure(np.array_equal(read_back(folder), expected))
        return Reading(time)

    def time(self, workers: Workers, expected: float, turn: float) -> float:
        fields = "write", self.array.data_type, SCRATCH / self.array.name, SCRATCH / "patch"
        return self.ask(workers, fields, [repeats(expected, turn), 0, *self.box.numbers()])


@dataclass(frozen=True)
class ReadStrings(ArrayRun):
    """With no indices, all are read."""

    count: int
    indices: list[int]

    def check(self, workers: Workers) -> Reading:
        self._run(workers, 0)
        expected = words(self.count)[self.indices or slice(None)]
        self.ensure(RESULTS.read_text().splitlines() == expected.tolist())
        return Reading()

    def time(self, workers: Workers, expected: float, turn: float) -> float:
        return self._run(workers, repeats(expected, turn))

    def _run(self, workers: Workers, count: int) -> float:
        fields = "strings", "string", folder_of_words(self.count), RESULTS
        return self.ask(workers, fields, [count, 0, *self.indices])


@dataclass(frozen=True)
class Copy(ArrayRun):
    """A target that is longer than the source is copied from as many of it, end to end."""

    source: Stored
    target: Stored
    memory: int
    bands: Boxes
    """For peers, which do not bound their memory themselves."""

    def check(self, workers: Workers) -> Reading:
        time = self.time(workers, 0, 0)
        last = slice(self.target.shape[0] - self.source.shape[0], None)
        copied = read_back(SCRATCH / self.target.name, (last,))
        self.ensure(np.array_equal(copied, self.source.values()))
        return Reading(time)

    def time(self, workers: Workers, expected: float, turn: float) -> float:
        target = SCRATCH / self.target.name
        self.target.create(target)
        source = self.source.repeated(self.target.shape[0] // self.source.shape[0])
        fields = "copy", self.source.data_type, source, target
        return self.ask(workers, fields, [1, self.memory, *self.bands.numbers()])


@dataclass(frozen=True)
class Append(ArrayRun):
    """The planes of `frames` are appended in a cycle, to an empty array with its chunks."""

    frames: Stored
    count: int

    def check(self, workers: Workers) -> Reading:
        time, frames = self.time(workers, 0, 0), self.frames.values()
        appended = read_back(SCRATCH / self.frames.name)
        self.ensure(len(appended) == self.count)
        for number, frame in enumerate(appended):
            self.ensure(np.array_equal(frame, frames[number % len(frames)]))
        return Reading(time)

    def time(self, workers: Workers, expected: float, turn: float) -> float:
        folder, plane = SCRATCH / self.frames.name, self.frames.shape[1:]
        replace(self.frames, shape=(0, *plane)).create(folder)
        fields = "append", self.frames.data_type, folder, self.frames.values_file()
        return self.ask(workers, fields, [1, 0, 1, *plane, self.count, 0, 0])
