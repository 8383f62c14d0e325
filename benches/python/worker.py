"""The worker that times Python, by the protocol of harness/src/worker.rs."""

import gc
import json
import sys
from pkgutil import resolve_name
from time import perf_counter_ns
from timeit import Timer
from typing import Any

from inputs import Input, Job

# By name, so that a workload imports only the peers that it runs.
TASKS = {
    "NumpyRead": "numpy_peer:read",
    "NumpyWrite": "numpy_peer:write",
    "TensorStoreFiles": "tensorstore_files:read",
    "TensorStoreRewrite": "tensorstore_files:rewrite",
    "ZarrSetup": "zarr_peer:setup",
    "ZarrOuterSetup": "zarr_peer:outer_setup",
    "ZarrWalk": "zarr_peer:walk",
    "ZarrLoop": "zarr_peer:gather",
    "ZarrIndexing": "zarr_indexing_peer:partition",
    "Projections": "zarr_indexing_peer:projections",
    "TensorStoreRead": "tensorstore_peer:read",
    "TensorStoreInto": "tensorstore_peer:read_into",
    "AdapterRead": "end_to_end:adapter_read",
    "AdapterWrite": "end_to_end:adapter_write",
    "DefaultRead": "end_to_end:default_read",
    "DefaultWrite": "end_to_end:default_write",
    "FusedRead": "end_to_end:fused_read",
    "FusedWrite": "end_to_end:fused_write",
}


def prepare(task: str, given: Input) -> tuple[Timer, dict[str, Any]]:
    job: Job = resolve_name(TASKS[task])(given)
    start = perf_counter_ns()
    answer = job.run()
    outcome = {
        "kind": "checked",
        "nanoseconds": perf_counter_ns() - start,
        "traffic": job.traffic(),
    }
    if not job.is_right(answer):
        sys.exit(f"{task} gave a wrong answer")
    # Timer turns the collector off; freezing keeps the collections between timings short.
    gc.freeze()
    return Timer(job.run), outcome


def main() -> None:
    timers = []
    for line in sys.stdin:
        request = json.loads(line)
        if request["kind"] == "prepare":
            timer, outcome = prepare(request["task"], Input(request["input"]))
            timers.append(timer)
            print(json.dumps(outcome), flush=True)
        else:
            seconds = min(timers[request["job"]].repeat(request["samples"], request["iterations"]))
            gc.collect()
            print(round(seconds * 1e9), flush=True)


if __name__ == "__main__":
    main()
