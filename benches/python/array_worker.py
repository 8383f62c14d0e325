"""Times the Python peer that its argument names, by the protocol for arrays in README.md."""

import gc
import sys
from dataclasses import dataclass
from pkgutil import resolve_name
from timeit import Timer

import numpy as np
from inputs import Array


@dataclass(frozen=True)
class Request:
    data_type: str
    location: str
    file: str
    memory: int
    numbers: list[int]

    def boxes(self) -> list[tuple[slice, ...]]:
        shape, *starts = np.reshape(self.numbers, (-1, 3)).tolist()
        return [tuple(slice(i, i + n) for i, n in zip(at, shape, strict=True)) for at in starts]

    def cells(self) -> Array:
        """The boxes in the file, along a new first axis."""
        return np.fromfile(self.file, self.data_type).reshape(-1, *self.numbers[:3])


def answer(peer: str, line: str) -> int:
    """Each operation of a peer gives a function that does the work, and yields any results."""
    operation, data_type, location, file, numbers = line.split("\t")
    repeats, memory, *rest = map(int, numbers.split())
    run = resolve_name(f"{peer}:{operation}")(Request(data_type, location, file, memory, rest))
    if repeats:
        seconds = min(Timer(lambda: all(True for _ in run() or ())).repeat(repeats, 1))
        return round(seconds * 1e9)
    with open(file, "wb") as results:
        for cells in run():
            is_text = operation == "strings"
            results.write(("\n".join(cells) + "\n").encode() if is_text else cells.ravel())
    return 0


if __name__ == "__main__":
    for line in sys.stdin:
        nanoseconds = answer(sys.argv[1], line)
        gc.collect()
        print(nanoseconds, flush=True)
