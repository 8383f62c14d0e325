"""The worker that times Python, by the protocol of harness/src/worker.rs."""

import gc
import json
import sys
from pkgutil import resolve_name
from time import perf_counter_ns
from timeit import Timer
from typing import Any

from inputs import Input, Job


def prepare(task: str, given: Input) -> tuple[Timer, dict[str, Any]]:
    """The task names a function, so that a workload imports only the peers that it runs."""
    job: Job = resolve_name(task)(given)
    start = perf_counter_ns()
    answer = job.run()
    outcome = {
        "nanoseconds": perf_counter_ns() - start,
        "traffic": job.traffic(),
    }
    if not job.is_right(answer):
        sys.exit(f"{task} gave a wrong answer")
    # Timer turns the collector off; freezing keeps the collections between timings short.
    gc.freeze()
    return Timer(job.run), outcome


def main() -> None:
    timers: list[Timer] = []
    for line in sys.stdin:
        request = json.loads(line)
        if request["kind"] == "prepare":
            timer, outcome = prepare(request["task"], Input(request["input"]))
            print(json.dumps(outcome | {"job": len(timers)}), flush=True)
            timers.append(timer)
        else:
            seconds = min(timers[request["job"]].repeat(request["samples"], request["iterations"]))
            gc.collect()
            print(round(seconds * 1e9), flush=True)


if __name__ == "__main__":
    main()
